"""Limits at +∞, which every limit has been turned into, and how fast an integrand falls."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from typing import TYPE_CHECKING, TypeVar

from symcheck.errors import Unsupported
from symcheck.prover.analysis.asymptotics import Expander
from symcheck.prover.analysis.scales import CONSTANT, TooCoarse, iterated_log
from symcheck.prover.normal.polynomial import UNIT, Poly, as_term, summed
from symcheck.prover.rules import rule
from symcheck.terms import formulas as f
from symcheck.terms import term as t
from symcheck.terms.term import Term, substitute

if TYPE_CHECKING:
    from symcheck.prover.context import Context
    from symcheck.prover.goal import Goal

T = TypeVar("T")
Value = Poly | f.Signs  # a number, or the sign of an infinite limit

_ORDERS = (2, 4, 7)


def far_point(context: Context, *around: Term) -> Term:
    return context.fresh(t.Point(t.ZERO, t.INFINITY, None), *around)


def _refined(context: Context, far: Term, read: Callable[[Expander], T]) -> T:
    for order in _ORDERS[:-1]:
        with suppress(TooCoarse):
            return read(Expander(context, far, order))
    return read(Expander(context, far, _ORDERS[-1]))


@rule("asymptotic expansion", notable=True)
def limit(context: Context, body: Term, far: Term) -> Value:
    """A sum of scales tends to its constant term, or to ±∞ by its leading term if that grows."""
    poly = context.normal(body)
    with suppress(Unsupported):  # term by term, so that small terms need not be put in order
        parts = [(_limit(context, as_term(m), far), rest) for m, rest in poly.by(far).items()]
        finite = [context.product(value, rest) for value, rest in parts if isinstance(value, Poly)]
        if len(finite) == len(parts):
            return summed(finite)
    whole = context.factored(poly)
    factors = (t.power(base, exponent) for base, exponent in whole.powers)
    return _limit(context, t.mul(t.num(whole.coefficient), *factors), far)


def _limit(context: Context, term: Term, far: Term) -> Value:
    def read(expand: Expander) -> Value:
        value = expand(term)
        if value.terms and expand.compare(value.terms[0][0], CONSTANT) > 0:
            return expand.sign(value.terms[0][1])
        return expand.parts(value)[1]

    return _refined(context, far, read)


@rule("comparison with a power")
def is_integrable(context: Context, body: Term, far: Term) -> bool:
    """∫ g and Σ g converge at +∞ if g = O(1/(X·log²X)), for a g that is continuous there."""

    def read(expand: Expander) -> bool:
        size = expand(context.normal(body).term).size
        bound = expand.times(
            expand.times(CONSTANT, iterated_log(0), -UNIT), iterated_log(1), UNIT * -2
        )
        return size is None or expand.compare(size, bound) <= 0

    return _refined(context, far, read)


def by_growth(context: Context, goal: Goal[t.Diverges]) -> bool:
    value = limit(context, *goal.formula.limit.args)
    return not isinstance(value, Poly) and value == goal.formula.signs


@rule("the sign of the leading term")
def by_eventual_signs(context: Context, goal: Goal[t.Eventually]) -> bool:
    """For all large X, a sum of scales has the sign of its leading term."""
    statement, far = goal.formula.body, goal.formula.point
    return holds_eventually(context, statement, far) or goal.shows(statement)


def holds_eventually(context: Context, statement: Term, far: Term) -> bool:
    with suppress(Unsupported):
        return _refined(context, far, lambda expand: expand.eventually(statement))
    return False


def have_one_body(context: Context, a: t.Binder, b: t.Binder) -> bool:
    return context.is_zero(
        context.normal(t.sub(a.body, substitute(b.body, {b.variable: a.variable})))
    )


@rule("limits of equal functions")
def by_like_limits(context: Context, goal: Goal[t.Alike]) -> bool:
    """Two limits are equal if their bodies are, or if their values are, finite or not."""
    a, b = goal.formula.first, goal.formula.second
    if have_one_body(context, a, b):
        return True
    first, second = limit(context, *a.args), limit(context, *b.args)
    if isinstance(first, Poly) and isinstance(second, Poly):
        return goal.shows(f.equal(first.term, second.term))
    return first == second
