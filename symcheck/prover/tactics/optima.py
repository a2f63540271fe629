"""Goals about the largest value of an objective, through a point at which it is attained."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import combinations

from symcheck.prover.context import Context
from symcheck.prover.facts import definedness
from symcheck.prover.facts.knowledge import Fact
from symcheck.prover.matrices.entries import normal_matrix
from symcheck.prover.normal.polynomial import NIL, read
from symcheck.prover.rules import rule
from symcheck.prover.tactics.goal import Goal
from symcheck.prover.tactics.squares import stationary_point
from symcheck.terms import formulas as f
from symcheck.terms.optima import Objective
from symcheck.terms.term import INSIDE, Term, add, mentions, mul

_OPENED, _RESCALED = f.mark("best points"), f.mark("rescaled")


def _read(attained: Term) -> tuple[Term, Objective, list[Term]]:
    """The best value, the objective, and the values that its symbols have outside it."""
    best, value, domain, *own = attained.args[0].args
    return best, Objective(value, domain, attained.args[1:]), own


def _best_point(attained: Term) -> list[Term]:
    return [Term("var", (), f"{v.data} at {attained % 2**128:x}") for v in attained.args[1:]]


def _known(context: Context) -> list[Fact]:
    """Not those that hold in every outcome: their best point differs from one to the next."""
    facts = (fact for fact in context.known.others.values() if INSIDE not in fact.formula.free)
    return [fact for fact in facts if fact.formula.op == "attained"]


def _points(context: Context, attained: Term) -> Iterator[list[Term]]:
    """Where the objective might be best: where a like one is, or where its gradient is 0."""
    _, objective, _ = _read(attained)
    for fact in _known(context):
        if fact.formula != attained and fact.formula.args[1:] == objective.variables:
            yield _best_point(fact.formula)
    yield from _stationary(context, objective)


def _stationary(context: Context, objective: Objective) -> Iterator[list[Term]]:
    guess = stationary_point(context.assume(objective.domain), objective.value, objective.variables)
    point = [
        normal_matrix(context, value) if value.op == "matrix" else context.normal(value).term
        for value in guess or ()
    ]
    entries = (value.args[0] if value.op == "matrix" else value for value in point)
    if point and all(definedness.is_defined(context, read(entry)) for entry in entries):
        yield point


def _with_best_points(context: Context) -> Context:
    """A maximum that exists is the value at some point, which no other point beats."""
    added = []
    for fact in _known(context):
        best, objective, own = _read(fact.formula)
        point = _best_point(fact.formula)
        value = objective.at(point)[1]
        added += [objective.best_at(point), f.equal(best, value)]
        for other in (own, *_points(context, fact.formula)):
            inside, rival = objective.at(other)
            added.append(f.when(inside, f.at_most(rival, value)))
    return context.assume(_OPENED, *added)


@rule("the definition of an extremum", notable=True)
def by_best_points(context: Context, goal: Goal) -> bool:
    """max f = f(p) for some p in the domain, and f(u) ≤ f(p) for every u in it."""
    if _OPENED in context.known.formulas or not _known(context):
        return False
    if not mentions(goal.poly.term, "extremum"):
        return False
    pinned = with_best_values(context, goal.search)
    if pinned is not context and goal.shows(goal.formula, context=pinned):
        return True
    return goal.shows(goal.formula, context=_with_best_points(context))


def with_best_values(context: Context, shows: Callable[[Context, Term], bool]) -> Context:
    """Knows each maximum that can be shown to lie at a point that can be written down."""
    values = []
    for fact in _known(context):
        best, objective, _ = _read(fact.formula)
        for point in _stationary(context, objective):
            if shows(context, objective.best_at(point)):
                values.append(f.equal(best, objective.at(point)[1]))
    return context.assume(*values)


@rule("a maximum is attained")
def by_exhibiting(context: Context, goal: Goal) -> bool:
    """max f exists if f(u) ≤ f(p) for some p in the domain, and every u in it."""
    objective, inner = _read(goal.formula)[1], _with_best_points(context)
    points = _points(context, goal.formula)
    return any(goal.shows(objective.best_at(point), context=inner) for point in points)


@rule("the optimum of a rescaled objective", notable=True)
def by_rescaling(context: Context, goal: Goal) -> bool:
    """max (a·f + b) = a·max f + b over one domain, where a > 0; one exists if the other does."""
    known = [fact.formula for fact in _known(context)]
    if goal.formula.op == "attained":
        return any(_rescaled(context, goal, goal.formula, own) is not None for own in known)
    if _RESCALED in context.known.formulas or not mentions(goal.poly.term, "extremum"):
        return False
    links = list(filter(None, (_rescaled(context, goal, *pair) for pair in combinations(known, 2))))
    return bool(links) and goal.shows(goal.formula, context=context.assume(_RESCALED, *links))


def _rescaled(context: Context, goal: Goal, one: Term, other: Term) -> Term | None:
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
