"""Binders with equal bodies are equal. Sums, means and products are in `summands`.

The bodies are compared at a new variable, of which no fact speaks. Both binders are defined, by
hypothesis or by a need that was shown, so only an objective's domain is left to compare.
"""

from itertools import combinations

from symcheck.prover.analysis import convergence, limits
from symcheck.prover.context import Context
from symcheck.prover.rules import rule
from symcheck.prover.tactics.goal import Goal, defined_parts
from symcheck.terms import formulas as f
from symcheck.terms import term as t
from symcheck.terms.term import Term


def _have_equal_bodies(context: Context, goal: Goal, a: Term, b: Term) -> bool:
    (first, x), (second, y) = a.args, b.args
    if a.op != b.op or any(
        p != q and not _are_equal(context, p, q) for p, q in zip(x.args, y.args)
    ):
        return False
    z = context.fresh(x, a, b)
    same = f.equal(t.substitute(first, {x: z}), t.substitute(second, {y: z}))
    return goal.shows(same) or (a.op == "limit" and limits.holds_eventually(context, same, z))


def _are_equal(context: Context, a: Term, b: Term) -> bool:
    return "infinity" not in (a.op, b.op) and context.is_zero(context.normal(t.sub(a, b)))


@rule("existence by an equal body")
def by_existing_twin(context: Context, goal: Goal) -> bool:
    """An integral, series or limit exists if one with the same range and an equal body does."""
    return any(
        all(_have_equal_bodies(context, goal, *pair) for pair in pairs)
        for pairs in convergence.existing_like(context, goal.formula)
    )


@rule("limits with equal bodies")
def by_equal_limits(context: Context, goal: Goal) -> bool:
    """lim f = lim g where f = g near the point and both exist; a line may treat them as one."""
    if goal.formula.op == "alike":
        return _have_equal_bodies(context, goal, *goal.formula.args)
    found = [part for part in defined_parts(goal.formula, context) if part.op == "limit"]
    values: dict[Term, Term] = {}
    for a, b in combinations(found if goal.formula.op == "signed" else (), 2):
        if b not in values and _have_equal_bodies(context, goal, a, b):
            name = Term("extremum", tuple(sorted(a.free)), int(a))  # any value at all
            values[b] = values.setdefault(a, name)
    return bool(values) and goal.shows(t.replace(goal.formula, values))
