"""Shortens a list of terms: sums out Kronecker deltas, then adds up like terms."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

import sympy
from sympy import Basic, Expr, KroneckerDelta, S
from sympy.functions.elementary.piecewise import ExprCondPair

from symcheck.derive.facts import Facts
from symcheck.derive.scalars import Simplifier
from symcheck.derive.summands import Range, Summand, factors_of, product_of, reindex
from symcheck.language.tree import evaluated, free_symbols, raw, rebuild


def collected(
    terms: Iterable[Summand], free: list[Basic], facts: Facts, sigmoid: str
) -> list[Summand]:
    """`free` holds the subscripts of the result; `sigmoid` is the name to give 1/(1 + e⁻ᵗ)."""
    simplifier = Simplifier(sigmoid)
    shared: dict[tuple[Any, ...], Range] = {}

    def gather(terms: Iterable[Summand]) -> Iterator[Summand]:
        groups: dict[tuple[Range, ...], list[Summand]] = defaultdict(list)
        for term in terms:
            term = _with_shared_indices(_contracted(term, facts), free, shared)
            groups[term.sums].append(replace(term, factors=(*map(facts.oriented, term.factors),)))
        for sums, group in groups.items():
            for factors in simplifier.added(group):
                yield Summand(factors, sums, tuple(name for term in group for name in term.names))

    # Cancelling can free a sum of its index, and so make two more terms alike.
    once = list(gather(terms))
    again = [_contracted(term, facts) for term in once]
    return once if [t.sums for t in once] == [t.sums for t in again] else list(gather(again))


def _contracted(term: Summand, facts: Facts) -> Summand:
    """Without the sums that have a closed form, innermost first."""
    term = replace(term, factors=tuple(p for factor in term.factors for p in factors_of(factor)))
    for over in reversed(term.sums):
        rest = tuple(other for other in term.sums if other != over)
        inside = [factor for factor in term.factors if over.index in free_symbols(factor)]
        outside = [factor for factor in term.factors if factor not in inside]
        for factor in inside:
            if (point := _picked(factor, over.index)) is not None:
                inside.remove(factor)
                picked = Summand((*outside, *inside), rest, term.names).reindexed(
                    {over.index: point}
                )
                return _contracted(_guarded(picked, point, over, facts.within(*rest)), facts)
        total = facts.total(product_of(inside), over) if inside else over.size
        if total is not None and not any(over.index in other.needs for other in rest):
            return _contracted(Summand((total, *outside), rest, term.names), facts)
    return replace(term, factors=tuple(map(_decided, term.factors)))


def _decided(value: Expr) -> Expr:
    if isinstance(value, KroneckerDelta) and (gap := _gap(value)).is_Number:
        return S(int(gap == 0))
    if isinstance(value, sympy.Add | sympy.Mul):
        return rebuild(value, map(_decided, value.args))
    return value


def _gap(delta: Expr) -> Expr:
    return evaluated(delta.args[0]) - evaluated(delta.args[1])


def _picked(factor: Expr, index: Expr) -> Expr | None:
    """The one value of the index at which a Kronecker delta is not 0."""
    if isinstance(factor, KroneckerDelta):
        for point in (index - _gap(factor), index + _gap(factor)):
            if index not in free_symbols(point):
                return point
    return None


def _guarded(term: Summand, point: Expr, over: Range, facts: Facts) -> Summand:
    """The term where the point lies in the range, and 0 elsewhere."""
    ends = [(over.lower, point), (point, over.upper)]
    ends = [(low, high) for low, high in ends if not facts.is_nonnegative(high - low)]
    if not ends:
        return term
    if any(facts.is_nonnegative(low - high - 1) for low, high in ends):
        return Summand((S.Zero,))
    tests = [raw(sympy.Le, low, high) for low, high in ends]
    outside = [f for f in term.factors if isinstance(f, KroneckerDelta) or f.is_Atom]
    inside = product_of(factor for factor in term.factors if factor not in outside)
    test = raw(sympy.And, *tests) if len(tests) > 1 else tests[0]
    cases = raw(ExprCondPair, inside, test), raw(ExprCondPair, S.Zero, S.true)
    return Summand((*outside, raw(sympy.Piecewise, *cases)), term.sums)


def _with_shared_indices(
    term: Summand, free: list[Basic], shared: dict[tuple[Any, ...], Range]
) -> Summand:
    """Name each index by its distance from the free ones, so that like terms come out equal."""
    sums = list(term.sums)
    if not any(outer.index in inner.needs for outer in sums for inner in sums):
        reached, links = list(free), [free_symbols(factor) for factor in term.factors]
        for index in reached:
            near = frozenset().union(*(link for link in links if index in link))
            reached += [r.index for r in sums if r.index in near and r.index not in reached]
        order = {index: place for place, index in enumerate(reached)}
        sums.sort(key=lambda over: order.get(over.index, len(order)))
    names: dict[Basic, Basic] = {}
    for place, over in enumerate(sums):
        ends = reindex(over.lower, names), reindex(over.upper, names)
        new = Range(sympy.Dummy(over.index.name, integer=True), *ends, over.written)
        sums[place] = shared.setdefault((place, *ends), new)
        names[over.index] = sums[place].index
    return replace(term.reindexed(names), sums=tuple(sums))
