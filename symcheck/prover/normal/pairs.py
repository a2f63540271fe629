"""An index of size r·m as a pair of indices, as Kronecker products and reshapes use it.

Invariant: no sum runs over an index p whose block ⌊p/m⌋ it mentions, where m divides the size.
So Σ_{p<r·m} a_{⌊p/m⌋}·b_{p mod m} is Σ_{i<r} aᵢ · Σ_{k<m} bₖ.
"""

from __future__ import annotations

from functools import lru_cache
from itertools import permutations
from typing import TYPE_CHECKING, TypeGuard

from symcheck.prover.facts.integers import has_integer_terms
from symcheck.prover.normal.polynomial import UNIT, Poly, atomic
from symcheck.prover.rules import rule
from symcheck.terms import formulas as f
from symcheck.terms import term as t
from symcheck.terms.term import Term, substitute

if TYPE_CHECKING:
    from symcheck.prover.context import Context


def _is_count(context: Context, poly: Poly) -> bool:
    return has_integer_terms(context, poly) and context.has_signs(poly, f.POSITIVE)


def _is_finite(k: Term) -> TypeGuard[t.Index]:
    return isinstance(k, t.Index) and k.size != t.INFINITY


@lru_cache(maxsize=1 << 10)
def _floors(term: Term, p: Term) -> frozenset[t.Floor]:
    """Those that hold the index, also as the subscript of a table."""
    if p not in term.free or not t.mentions(term, t.Floor):
        return frozenset()
    match term:
        case t.Entry(t.Word((t.Matrix() as table,)), row, column):
            return _floors(t.entry_of(table, row, column), p)
    inside = frozenset[t.Floor]().union(*(_floors(part, p) for part in term.args))
    return inside | {term} if isinstance(term, t.Floor) else inside


@rule("an index as a pair")
def as_pair(context: Context, body: Term, p: Term) -> tuple[Term, t.Index, t.Index] | None:
    """p = i·m + k runs once through 0 ≤ p < r·m as i < r and k < m do, for integers r, m > 0."""
    if not _is_finite(p):
        return None
    for floor in sorted(_floors(body, p), key=lambda part: (part.weight, part)):
        line = context.normal(floor.arg).linear_in(p) if floor.free <= body.free else None
        if not line or line[1] or any(isinstance(own, t.Whole) for own in line[0].term.free):
            continue
        if not context.has_signs(line[0], f.POSITIVE):
            continue
        inner, outer = (
            context.reciprocal(line[0]),
            context.product(context.normal(p.size), line[0]),
        )
        if UNIT not in (inner, outer) and _is_count(context, inner) and _is_count(context, outer):
            i = t.fresh_index(outer.term, body, p)
            k = t.fresh_index(inner.term, body, i)
            return substitute(body, {p: t.add(t.mul(i, inner.term), k)}), i, k
    return None


def in_pairs(context: Context, formula: Term) -> Term:
    """A formula for all indices, with each index that stands for a pair replaced by that."""
    if not isinstance(formula, t.All):
        return formula
    body, p = in_pairs(context, formula.body), formula.bound
    return f.over(*(as_pair(context, body, p) or (body, p)))


@rule("the block of a pair")
def block_of(context: Context, x: Poly) -> Poly | None:
    """⌊(a·m + k)/(r·m)⌋ = ⌊a/r⌋ for an index k < m, an integer a and an integer r > 0."""
    for k in filter(_is_finite, x.atoms):
        line, size = x.linear_in(k), context.normal(k.size)
        if not line or not _is_count(context, size) or not context.has_signs(line[0], f.POSITIVE):
            continue
        count = context.reciprocal(context.product(line[0], size))
        if _is_count(context, count) and has_integer_terms(
            context, context.product(line[1], count)
        ):
            return context.normal(t.Floor(line[1].term))
    return None


@rule("equal pairs")
def equal_pairs(context: Context, gap: Poly) -> Poly | None:
    """δ(a·m + k − l) = δ(a)·δ(k − l) for indices k, l < m and an integer a."""
    indices = [k for k in gap.atoms if _is_finite(k)]
    for k, other in permutations(indices, 2) if len(indices) > 2 else ():
        size, within = context.normal(k.size), atomic(k) - atomic(other)
        rest = gap - within
        if size != context.normal(other.size) or not rest.term.free.isdisjoint((k, other)):
            continue
        if size != UNIT and _is_count(context, size):
            blocks = context.product(rest, context.reciprocal(size))
            if has_integer_terms(context, blocks):
                return context.normal(t.mul(*(t.Delta(own.term) for own in (blocks, within))))
    return None
