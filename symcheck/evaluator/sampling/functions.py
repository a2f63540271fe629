"""Proposes quadratic functions with stated properties. They are checked afterwards."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import lru_cache
from random import Random

import sympy
from flint import fmpq
from sympy import Basic, S
from sympy.core.function import AppliedUndef

from symcheck.errors import InputError, Unsupported
from symcheck.evaluator.arithmetic.reals import HALF, ONE, ZERO, is_zero, midpoint
from symcheck.evaluator.errors import NoValue
from symcheck.evaluator.interpreter.for_all import curvature_bounds
from symcheck.evaluator.interpreter.inventory import inventory
from symcheck.evaluator.interpreter.point import Slot
from symcheck.evaluator.interpreter.scope import Scope
from symcheck.evaluator.interpreter.statements import truth
from symcheck.language import build, nodes
from symcheck.language.quantifiers import conjuncts_of
from symcheck.language.shapes import same_shape, shape_of
from symcheck.language.tree import free_symbols, raw, walk

_SHARES = (ZERO, ZERO, ONE, ONE, HALF, fmpq(1, 4), fmpq(4, 5))  # bounds are tight at the ends


def coefficient(
    scope: Scope, slot: Slot, facts: Sequence[Basic], pool: Sequence[fmpq], chance: Random
) -> fmpq:
    function, (size, *term) = slot
    own = [fact for fact in facts if function in inventory(fact).owners]
    named = [fact for fact in own if isinstance(fact, nodes.FunctionProperty)]
    if len(term) < 2:
        limits = [fact.args[3] for fact in named if fact.args[1].name == "Lipschitz"]
        if term and limits:
            return midpoint(scope.scalar(limits[0])) * chance.choice((1, -1, HALF)) / size
        return chance.choice(pool)
    bounds = [curvature_bounds(scope, fact) for fact in named]
    low = max((midpoint(low) for low, _ in bounds if low is not None), default=None)
    high = min((midpoint(high) for _, high in bounds if high is not None), default=None)
    if low is None and high is None:
        scalars = [s for fact in own for s in inventory(fact).owners if s in free_symbols(fact)]
        plain = [s for s in scalars if type(s) is sympy.Symbol and not s.is_integer]
        likely = [ZERO, abs(chance.choice(pool)), *(midpoint(scope.scalar(s)) for s in plain * 3)]
        return chance.choice(likely) * HALF
    width = abs(chance.choice(pool))
    low = high - width if low is None else low
    return (low + (width if high is None else high - low) * chance.choice(_SHARES)) * HALF


def tangency(scope: Scope, fact: Basic) -> Basic | None:
    """An equation that the fact needs and that fails here: a gap is level where it vanishes."""
    for gap, level in _tangencies(fact):
        with suppress(NoValue):
            if is_zero(scope.scalar(gap)) and not truth(scope, level):
                return level
    return None


@lru_cache(maxsize=1 << 8)
def _tangencies(fact: Basic) -> tuple[tuple[Basic, Basic], ...]:
    if (
        isinstance(fact, nodes.FunctionProperty)
        and fact.args[1].name in nodes.FunctionProperty.AT_A_POINT
    ):
        return _tangencies(conjuncts_of(fact.args[0])[0])
    if not isinstance(fact, nodes.ForAll) or len(fact.args[1]) != 1 or fact.guards:
        return ()
    if not isinstance(fact.statement, sympy.Le | sympy.Ge):
        return ()
    return tuple(_levels(build.minus(*fact.statement.args), fact.args[1][0]))


def _levels(gap: Basic, variable: Basic) -> Iterator[tuple[Basic, Basic]]:
    calls = (part for part in walk(gap) if isinstance(part, AppliedUndef))
    for point in dict.fromkeys(point for call in calls for point in call.args):
        is_fixed = free_symbols(point) <= free_symbols(gap) - {variable}
        if is_fixed and same_shape(shape_of(point), shape_of(variable)):
            with suppress(InputError, Unsupported):
                slope = build.at(build.derivative(gap, variable), {variable: point})
                yield build.at(gap, {variable: point}), raw(sympy.Eq, *build.fit(slope, S.Zero, ""))
