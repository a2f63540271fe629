"""What the last round of --watch found, so that a save checks only what it changed.

Of a document, that is the answers about its claims: see `hooks.recall`.

A report is reused only for a derivation with the very same lines, assumptions, marks and sources.
Two things may differ, as no verdict depends on them: where in the file each line stands, and the
serial numbers of stand-in variables.
"""

import hashlib
import io
import pickle
import re
from collections.abc import Callable, Generator, Hashable, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Any, TypeVar

from sympy import Dummy

from symcheck.claim import Claim
from symcheck.errors import Location
from symcheck.hooks.recall import Answers, recalling
from symcheck.hooks.step_limits import OverLimit, Runner
from symcheck.printing.authors import current_notation
from symcheck.python_api.derivation import Derivation
from symcheck.report import Notation, Report
from symcheck.running.outcome import Problem
from symcheck.running.transport import Verbatim, pack

_Result = TypeVar("_Result")
_ANSWERS = b"answers"
_SERIAL = re.compile(r"(?<=')\d{6,}")  # in the name of a stand-in matrix


@dataclass
class Memory:
    old: Mapping[bytes, bytes]  # a derivation's digest → its report
    new: dict[bytes, bytes] = field(default_factory=dict)

    def recall(
        self, derivation: Derivation, check: Callable[[Derivation], Report | Problem]
    ) -> Report | Problem:
        digest, places = _outline(derivation)
        if digest in self.old:
            self.new[digest] = self.old[digest]
            return _load(self.old[digest], list(places))
        if isinstance(result := check(derivation), Report):
            self.new[digest] = _dump(
                result, lambda part: places.get(part) if isinstance(part, Location) else None
            )
        return result


@dataclass
class Recalling(Runner):
    """Lends the last round's answers to each step, wherever it runs, and gathers this round's."""

    runner: Runner
    old: Mapping[bytes, bytes]
    _needed: Answers = field(default_factory=dict)

    def results(self, steps: Sequence[Callable[[], _Result]]) -> Generator[_Result | OverLimit]:
        tasks = [partial(_with_answers, step, self._known) for step in steps]
        with closing(self.runner.results(tasks)) as results:
            for result in results:
                if isinstance(result, OverLimit):
                    yield result
                else:
                    self._needed |= result[1]
                    yield result[0]

    @cached_property
    def _known(self) -> Answers:
        return pickle.loads(self.old[_ANSWERS]) if _ANSWERS in self.old else {}

    @property
    def new(self) -> dict[bytes, bytes]:
        return {_ANSWERS: pack(self._needed)} if self._needed else {}


def _with_answers(step: Callable[[], _Result], known: Answers) -> tuple[_Result, Answers]:
    with recalling(known, notation_of) as answers:
        return step(), answers


def notation_of(claim: Claim) -> Notation | None:
    """A slip is worded in the author's notation."""
    return current_notation(claim.before, claim.after, *claim.assumptions)


def _outline(derivation: Derivation) -> tuple[bytes, dict[Location, int]]:
    """Its digest, and a number for each of its places."""
    places: dict[Location, int] = {}
    serials: dict[str, int] = {}

    def numbered(serial: str) -> str:
        return str(serials.setdefault(serial, len(serials)))

    def stand_in(part: Any) -> Hashable:
        if isinstance(part, Location):
            return places.setdefault(part, len(places))
        if isinstance(part, Dummy):
            flags = sorted(part.assumptions0.items())
            return (part.name, numbered(str(part.dummy_index)), repr(flags))
        if type(part) is str and _SERIAL.search(part):
            return _SERIAL.sub(lambda found: numbered(found[0]), part)
        return None

    return hashlib.sha256(_dump(derivation, stand_in, shared=False)).digest(), places


def _dump(value: object, stand_in: Callable[[Any], Hashable], shared: bool = True) -> bytes:
    """Without `shared`, equal trees give equal bytes, whichever parts are one object."""

    class Writer(Verbatim):
        def persistent_id(self, part: Any) -> Hashable:
            return stand_in(part)

    writer = Writer(buffer := io.BytesIO(), pickle.HIGHEST_PROTOCOL)
    writer.fast = not shared
    writer.dump(value)
    return buffer.getvalue()


def _load(data: bytes, places: list[Location]) -> Report:
    class Reader(pickle.Unpickler):
        def persistent_load(self, number: int) -> Location:
            return places[number]

    report: Report = Reader(io.BytesIO(data)).load()
    return report
