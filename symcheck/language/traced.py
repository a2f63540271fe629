"""Marks the part of a line that was traced from code, so that a refutation can be tried on it."""

from __future__ import annotations

from collections.abc import Iterable
from itertools import count
from typing import Any, Protocol

from sympy import Basic, Expr, Rational, S
from sympy.core.symbol import Str

from symcheck.claim import Claim
from symcheck.language import build
from symcheck.language.floats import decimal
from symcheck.language.nodes import Notation, Transparent
from symcheck.language.tree import rename, walk
from symcheck.report import Counterexample

_serials = count()


class Replay(Protocol):
    """The real function, which can be run on numbers."""

    def doubt(self, claim: Claim, example: Counterexample, output: int) -> str:
        """Why a counterexample to a claim about one output is none for the function, if so."""


class Origin(Str):
    """One output of a traced function. A copy in another process has only its name."""

    name: str
    serial: int
    replay: Replay | None
    output: int

    def __new__(cls, name: str, replay: Replay | None = None, output: int = 0) -> Origin:
        origin: Origin = super().__new__(cls, name)
        origin.name, origin.serial, origin.replay, origin.output = (
            name,
            next(_serials),
            replay,
            output,
        )
        return origin

    def _hashable_content(self) -> tuple[str, int]:
        return self.name, self.serial

    def __reduce_ex__(self, protocol: Any) -> tuple[Any, ...]:
        return Origin, (self.name,)


class Computed(Notation):
    """Computed(value, origin, zero): the value, wherever the code's own conditions define the 0."""

    def unfolded(self) -> Expr:
        value, _, zero = self.args
        return value if zero is S.Zero else build.plus(value, zero)


class Meant(Transparent):
    """Meant(constant, digits): a constant that the code has to a few digits."""


def as_typed(line: Basic, like: Basic | None = None) -> Basic:
    """With the code's own digits for its constants; or only for those that `like` has so too."""
    constants = {part: part.args[1] for part in walk(line) if isinstance(part, Meant)}
    if constants and like is not None:
        numbers = _numbers_in(like)
        constants = {part: digits for part, digits in constants.items() if digits in numbers}
    return rename(line, constants)


def _numbers_in(line: Basic) -> set[Basic]:
    line = rename(line, {part: part.args[0] for part in walk(line) if isinstance(part, Meant)})
    exact = (Rational(decimal(p)) if p.is_Float else p for p in walk(line) if p.is_Number)
    return set(map(abs, exact))


def origins_in(lines: Iterable[Basic]) -> list[Origin]:
    found = (part for line in lines for part in walk(line) if isinstance(part, Origin))
    return list(dict.fromkeys(found))
