"""The largest entry of a column: an upper bound that is attained."""

from symcheck.prover.context import Context
from symcheck.prover.goal import SignGoal, defined_parts
from symcheck.prover.rules import rule
from symcheck.terms import formulas as f
from symcheck.terms import term as t
from symcheck.terms.term import ZERO, Term, entry_of


def _mark(maximum: Term) -> Term:
    return t.Mark(f"largest {t.fingerprint(maximum)}")


@rule("the largest entry", notable=True)
def by_largest_entry(context: Context, goal: SignGoal) -> bool:
    """Where max v is defined it is vₖ for some index k, and no entry is larger."""
    places = {
        part: context.fresh(part.column.row, goal.formula, part)
        for part in defined_parts(goal.poly.term)
        if isinstance(part, t.Largest) and _mark(part) not in context.known.formulas
    }
    facts = []
    for maximum, k in places.items():
        column, j = maximum.column, t.fresh_index(k.size, maximum)
        facts += [_mark(maximum), f.signed(k.size, f.POSITIVE)]
        facts += [f.for_all(f.at_most(entry_of(column, j, ZERO), maximum), j)]
        facts += [f.at_most(maximum, entry_of(column, k, ZERO))]
        fitting = (other for other in places.values() if other.size == k.size)
        facts += [f.at_most(entry_of(column, other, ZERO), maximum) for other in fitting]
    return bool(facts) and goal.shows(goal.formula, context=context.assume(*facts))
