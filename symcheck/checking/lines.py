"""What there is to check: the lines and steps of a chain, however they were written."""

from __future__ import annotations

from dataclasses import dataclass

from sympy import Basic

from symcheck.claim import Relation
from symcheck.errors import Location
from symcheck.report import Verdict


@dataclass(frozen=True)
class Line:
    """An admitted expression, or the reason why there is none."""

    value: Basic | None
    location: Location
    obstacle: str = ""
    failed: bool = False  # with an error, which the runner reports
    axes: tuple[tuple[Basic, Basic], ...] = ()  # of a tensor's entry: each index, with its size


@dataclass(frozen=True)
class Step:
    relation: Relation
    line: Line
    why: str = ""
    variables: tuple[Basic, ...] = ()
    given: bool = False
    expected: Verdict | None = None
    correction: Line | Chain | None = None


@dataclass(frozen=True)
class Given:
    name: str
    statement: Line


class Chain:
    """The contents of a `Derivation`, which adds the methods that write them."""

    name: str
    location: Location
    assumptions: tuple[Line, ...]
    using: tuple[Chain | Given, ...]
    goal: Line | None
    first: Line | None
    steps: tuple[Step, ...]
