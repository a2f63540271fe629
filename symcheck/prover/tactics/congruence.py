"""Binders with equal bodies are equal. Sums, means and products are in `summands`.

The bodies are compared at a new variable, of which no fact speaks. Both binders are defined, by
hypothesis or by a need that was shown, so only an objective's domain is left to compare.
"""

from itertools import combinations

from symcheck.prover.analysis import convergence, limits
from symcheck.prover.context import Context
from symcheck.prover.goal import Goal, defined_parts
from symcheck.prover.rules import rule
from symcheck.terms import formulas as f
from symcheck.terms import term as t
from symcheck.terms.term import Term


def _have_equal_bodies(context: Context, goal: Goal[Term], a: t.Binder, b: t.Binder) -> bool:
    x, y = a.variable, b.variable
    if type(a) is not type(b) or any(
        p != q and not _are_equal(context, p, q) for p, q in zip(x.args, y.args)
    ):
        return False
    z = context.fresh(x, a, b)
    same = f.equal(t.substitute(a.body, {x: z}), t.substitute(b.body, {y: z}))
    return goal.shows(same) or (
        isinstance(a, t.Limit) and limits.holds_eventually(context, same, z)
    )


def _are_equal(context: Context, a: Term, b: Term) -> bool:
    return t.Infinity not in (type(a), type(b)) and context.is_zero(context.normal(t.sub(a, b)))


@rule("existence by an equal body")
def by_existing_twin(context: Context, goal: Goal[t.Exists]) -> bool:
    """An integral, series or limit exists if one with the same range and an equal body does."""
    return any(
        all(_have_equal_bodies(context, goal, *pair) for pair in pairs)
        for pairs in convergence.existing_like(context, goal.formula)
    )


@rule("limits with equal bodies")
def by_equal_limits(context: Context, goal: Goal[Term]) -> bool:
    """lim f = lim g where f = g near the point and both exist; a line may treat them as one."""
    if isinstance(goal.formula, t.Alike):
        return _have_equal_bodies(context, goal, goal.formula.first, goal.formula.second)
    found = [part for part in defined_parts(goal.formula, context) if isinstance(part, t.Limit)]
    values: dict[Term, Term] = {}
    for a, b in combinations(found if isinstance(goal.formula, t.Signed) else (), 2):
        if b not in values and _have_equal_bodies(context, goal, a, b):
            name = t.Extremum(tuple(sorted(a.free)), int(a))  # any value at all
            values[b] = values.setdefault(a, name)
    return bool(values) and goal.shows(t.replace(goal.formula, values))
