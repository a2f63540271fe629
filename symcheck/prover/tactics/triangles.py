"""A sum under a triangular mask is one over part of the range."""

from symcheck.prover.context import Context
from symcheck.prover.goal import SignGoal
from symcheck.prover.normal.polynomial import read
from symcheck.prover.rules import rule
from symcheck.terms import formulas as f
from symcheck.terms import term as t
from symcheck.terms.term import Term, substitute


@rule("a mask cuts a sum short")
def by_cutting_sums(context: Context, goal: SignGoal) -> bool:
    """Σ_{k<n} sign(k − i)·g(k) = Σ_{k<n} g(k) − 2·Σ_{k<i} g(k) − g(i), for another index i < n."""
    term = goal.poly.term
    sums = (part for part in t.subterms(term) if isinstance(part, t.Sum) and len(part.indices) == 1)
    outer = (whole for whole in sums if whole.free <= term.free)
    cuts = {whole: cut for whole in outer if (cut := _cut(whole)) is not None}
    return bool(cuts) and goal.shows(f.signed(t.replace(term, cuts), goal.allowed))


def _cut(whole: t.Sum) -> Term | None:
    k = whole.index
    factors = whole.body.args if isinstance(whole.body, t.Mul) else (whole.body,)
    for place, factor in enumerate(factors):
        line = read(factor.arg).linear_in(k) if isinstance(factor, t.Sign) else None
        if not line or line[0].constant not in (1, -1):
            continue
        i = (-line[1] * line[0]).term
        if isinstance(i, t.Index) and i.size == k.size:
            g, j = t.mul(*factors[:place], *factors[place + 1 :]), t.fresh_index(i, whole)
            head = t.mul(t.num(2), t.total(substitute(g, {k: j}), j))
            return t.mul(line[0].term, t.sub(t.total(g, k), t.add(head, substitute(g, {k: i}))))
    return None
