"""Goals about the largest value of an objective, through a point at which it is attained."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import combinations
from typing import Any

from symcheck.prover.context import Context
from symcheck.prover.facts import definedness
from symcheck.prover.goal import Goal, SignGoal
from symcheck.prover.matrices.entries import normal_matrix
from symcheck.prover.normal.polynomial import NIL, read
from symcheck.prover.rules import rule
from symcheck.prover.tactics.squares import stationary_point
from symcheck.terms import formulas as f
from symcheck.terms import term as t
from symcheck.terms.optima import Objective
from symcheck.terms.term import INSIDE, Term, add, mentions, mul

_OPENED, _RESCALED = t.Mark("best points"), t.Mark("rescaled")


def _read(attained: t.Attained) -> tuple[Term, Objective, list[Term]]:
    """The best value, the objective, and the values that its symbols have outside it."""
    best, value, domain, *own = attained.body.args
    return best, Objective(value, domain, attained.variables), own


def _best_point(attained: t.Attained) -> list[Term]:
    return [t.Var(f"{v.name} at {attained % 2**128:x}") for v in attained.variables]


def _known(context: Context) -> list[t.Attained]:
    """Not those that hold in every outcome: their best point differs from one to the next."""
    return [own for own, _ in context.known.stated(t.Attained) if INSIDE not in own.free]


def _points(context: Context, attained: t.Attained) -> Iterator[list[Term]]:
    """Where the objective might be best: where a like one is, or where its gradient is 0."""
    _, objective, _ = _read(attained)
    for other in _known(context):
        if other != attained and other.variables == objective.variables:
            yield _best_point(other)
    yield from _stationary(context, objective)


def _stationary(context: Context, objective: Objective) -> Iterator[list[Term]]:
    guess = stationary_point(context.assume(objective.domain), objective.value, objective.variables)
    point = [
        normal_matrix(context, value) if isinstance(value, t.Matrix) else context.normal(value).term
        for value in guess or ()
    ]
    entries = (value.body if isinstance(value, t.Matrix) else value for value in point)
    if point and all(definedness.is_defined(context, read(entry)) for entry in entries):
        yield point


def _with_best_points(context: Context) -> Context:
    """A maximum that exists is the value at some point, which no other point beats."""
    added = []
    for attained in _known(context):
        best, objective, own = _read(attained)
        point = _best_point(attained)
        value = objective.at(point)[1]
        added += [objective.best_at(point), f.equal(best, value)]
        for other in (own, *_points(context, attained)):
            inside, rival = objective.at(other)
            added.append(f.when(inside, f.at_most(rival, value)))
    return context.assume(_OPENED, *added)


@rule("the definition of an extremum", notable=True)
def by_best_points(context: Context, goal: SignGoal) -> bool:
    """max f = f(p) for some p in the domain, and f(u) ≤ f(p) for every u in it."""
    if _OPENED in context.known.formulas or not _known(context):
        return False
    if not mentions(goal.poly.term, t.Extremum):
        return False
    pinned = with_best_values(context, goal.search)
    if pinned is not context and goal.shows(goal.formula, context=pinned):
        return True
    return goal.shows(goal.formula, context=_with_best_points(context))


def with_best_values(context: Context, shows: Callable[[Context, Term], bool]) -> Context:
    """Knows each maximum that can be shown to lie at a point that can be written down."""
    values = []
    for attained in _known(context):
        best, objective, _ = _read(attained)
        for point in _stationary(context, objective):
            if shows(context, objective.best_at(point)):
                values.append(f.equal(best, objective.at(point)[1]))
    return context.assume(*values)


@rule("a maximum is attained")
def by_exhibiting(context: Context, goal: Goal[t.Attained]) -> bool:
    """max f exists if f(u) ≤ f(p) for some p in the domain, and every u in it."""
    objective, inner = _read(goal.formula)[1], _with_best_points(context)
    points = _points(context, goal.formula)
    return any(goal.shows(objective.best_at(point), context=inner) for point in points)


@rule("the optimum of a rescaled objective", notable=True)
def by_rescaling(context: Context, goal: Goal[Any]) -> bool:
    """max (a·f + b) = a·max f + b over one domain, where a > 0; one exists if the other does."""
    known = _known(context)
    if isinstance(goal.formula, t.Attained):
        return any(_rescaled(context, goal, goal.formula, own) is not None for own in known)
    if _RESCALED in context.known.formulas or not mentions(goal.poly.term, t.Extremum):
        return False
    links = list(filter(None, (_rescaled(context, goal, *pair) for pair in combinations(known, 2))))
    return bool(links) and goal.shows(goal.formula, context=context.assume(_RESCALED, *links))


def _rescaled(
    context: Context, goal: Goal[Term], one: t.Attained, other: t.Attained
) -> Term | None:
    """The equation between two best values, if one objective is the other rescaled."""
    (best, a, _), (other_best, b, _) = _read(one), _read(other)
    if a.variables != b.variables:
        return None
    first, second = (context.normal(own.value).by(*a.variables) for own in (a, b))
    key = max(first, default=())
    if not key or key not in second or not context.has_signs(second[key], f.NONZERO):
        return f.equal(best, other_best) if goal.shows(a.same_as(b)) else None
    scale = context.product(first[key], context.reciprocal(second[key]))
    shift = first.get((), NIL) - context.product(scale, second.get((), NIL))
    if not all(definedness.is_defined(context, part) for part in (scale, shift)):
        return None

    def moved(value: Term) -> Term:
        return add(mul(scale.term, value), shift.term)

    if goal.shows(f.signed(scale.term, f.POSITIVE), a.same_as(replace(b, value=moved(b.value)))):
        return f.equal(best, moved(other_best))
    return None
