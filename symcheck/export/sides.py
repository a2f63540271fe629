"""The two lines of a refuted step as curves in one variable, around the counterexample."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

from sympy import Basic, Expr, Symbol

from symcheck.claim import COMPARISONS
from symcheck.errors import Unsupported
from symcheck.evaluator import Undecided, Undefined, evaluate
from symcheck.export.chart import Point
from symcheck.language.nodes import is_random
from symcheck.language.shapes import shape_of
from symcheck.language.tree import free_symbols
from symcheck.report import StepResult

_POINTS = 80  # on each side of the counterexample
_NO_VALUE = (Undefined, Undecided, Unsupported, OverflowError)


@dataclass(frozen=True)
class Sides:
    variable: Symbol
    at: float  # its value in the counterexample
    held: tuple[tuple[Basic, Basic], ...]  # the other symbols, which stay at theirs
    before: list[Point]
    after: list[Point]


def sides(step: StepResult, assumptions: tuple[Basic, ...]) -> Sides | None:
    """None unless the lines are numbers that depend on scalar symbols alone."""
    lines = [line for line in (step.before, step.after) if isinstance(line, Expr)]
    if not step.counterexample or step.relation not in COMPARISONS or len(lines) < 2:
        return None
    free = frozenset().union(*map(free_symbols, lines))
    settings = {
        name: value
        for name, value in step.counterexample.point
        if isinstance(name, Symbol) and value.is_number and not is_random(name)
    }
    if not free or not free <= settings.keys() or any(map(shape_of, lines)):
        return None
    variable = min(filter(free.__contains__, settings), key=lambda name: bool(name.is_integer))
    point = {name: float(value) for name, value in settings.items()}
    if not all(math.isfinite(_value(line, point)) for line in lines):
        return None
    facts = [fact for fact in assumptions if variable in free_symbols(fact)]
    before, after = [], []
    for x in _around(point[variable], variable):
        here = {**point, variable: x}
        allowed = all(_value(fact, here) == 1 for fact in facts)
        before.append((x, _value(lines[0], here) if allowed else math.nan))
        after.append((x, _value(lines[1], here) if allowed else math.nan))
    held = tuple((name, settings[name]) for name in settings if name in free - {variable})
    return Sides(variable, point[variable], held, before, after)


def _around(centre: float, variable: Symbol) -> list[float]:
    """The values nearby that the symbol's flags allow."""
    if variable.is_integer:
        stride = 2 if variable.is_even or variable.is_odd else 1
        values = [centre + k * stride for k in range(-6, 7)]
    else:
        reach = max(2.5, 2 * abs(centre)) if abs(centre) > 0.1 or not centre else 4 * abs(centre)
        values = [centre + reach * k / _POINTS for k in range(-_POINTS, _POINTS + 1)]
    barred = {-1: variable.is_nonnegative, 0: variable.is_nonzero, 1: variable.is_nonpositive}
    return [x for x in values if not barred[(x > 0) - (x < 0)]]


def _value(line: Basic, point: Mapping[Basic, float]) -> float:
    try:
        return float(evaluate(line, point))
    except _NO_VALUE:
        return math.nan
