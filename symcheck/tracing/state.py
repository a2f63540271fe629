"""What one run of a function on stand-ins has found, and the ways in which it stops."""

import inspect
import sysconfig
from collections.abc import Iterable, Iterator
from contextvars import ContextVar
from dataclasses import dataclass, field
from enum import IntEnum
from types import FrameType
from typing import Any, NoReturn

from sympy import Basic, Expr

from symcheck.errors import InputError, Location
from symcheck.numeric.libraries import Library

_INSTALLED = tuple(sysconfig.get_path(name) for name in ("stdlib", "purelib", "platlib"))


class Untraceable(InputError):
    """Code that no single line describes, or that symcheck cannot follow."""


class Kind(IntEnum):
    """The type of an array's entries. Arithmetic gives the larger one."""

    BOOL = 0
    INT = 1
    REAL = 2


class Stop(BaseException):
    """Ends a run. It is no Exception, so that the traced code does not catch it."""


@dataclass
class Run:
    library: Library
    kinds: dict[Basic, Kind]  # of the array symbols whose use decides it; it outlives the run
    sizes: frozenset[Basic]  # the symbols that are positive integers
    requirements: list[Expr] = field(default_factory=list)  # each is 0 where it is defined
    squeezed: set[Basic] = field(default_factory=set)  # sizes that were taken not to be 1
    objects: dict[int, tuple[Any, Any]] = field(default_factory=dict)  # attributes, and their past
    tracked: list[Any] = field(default_factory=list)  # arrays that PyTorch takes gradients by
    backward: dict[Any, Any] = field(default_factory=dict)  # of the results of custom functions
    operations: int = 0
    names_its_library: bool = False
    is_printing: bool = False
    is_differentiating: bool = False
    refusal: Untraceable | None = None
    has_raised: bool = False  # an error that a check of its arguments might raise
    is_misread: bool = False  # an argument is of another kind, or another library


ACTIVE: ContextVar[Run | None] = ContextVar("run", default=None)


def current() -> Run:
    if (run := ACTIVE.get()) is None:
        raise InputError("this value is left over from trace(), and stands for no number")
    return run


def refuse(cause: str) -> NoReturn:
    """The run keeps its first refusal, so that not even a bare `except` gets past one."""
    run = current()
    run.refusal = run.refusal or located(cause, _callers())
    raise Stop


def _callers() -> Iterator[tuple[FrameType, int]]:
    frame = inspect.currentframe()
    while frame and frame.f_globals.get("__name__") != "symcheck.tracing.execution":
        yield frame, frame.f_lineno
        frame = frame.f_back


def is_ours(frame: FrameType) -> bool:
    return str(frame.f_globals.get("__name__")).startswith("symcheck.")


def located(cause: str, frames: Iterable[tuple[FrameType, int]]) -> Untraceable:
    """At the innermost line of the author's own code; the frames come innermost first."""
    places = [Location(f.f_code.co_filename, line) for f, line in frames if not is_ours(f)]
    own = next((place for place in places if not place.file.startswith(_INSTALLED)), None)
    if own and own != places[0]:
        cause = f"{cause} (in {places[0]})"
    return Untraceable(f"cannot trace {cause}", own or next(iter(places), None))
