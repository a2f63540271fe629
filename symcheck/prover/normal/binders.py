"""Canonical names for bound variables, so that equal binders are one term.

Invariant: a bound variable is named by the height of its binder and by its place, so Σᵢ xᵢ and
Σⱼ xⱼ are one atom. Of the orders of a multiple sum's indices, the least is kept.
"""

from __future__ import annotations

from collections.abc import Iterator
from itertools import chain, groupby, islice, permutations, product
from typing import TYPE_CHECKING, TypeVar

from symcheck.prover.normal.polynomial import NIL, Monomial, Poly, as_term, single
from symcheck.terms import term as t
from symcheck.terms.term import Term, substitute

if TYPE_CHECKING:
    from symcheck.prover.context import Context

V = TypeVar("V", bound=t.Variable)
B = TypeVar("B", bound=t.Binder)
_MAX_ORDERS = 120
_MARK = t.Var("mark")


def _names(context: Context, body: Term, variables: tuple[V, ...]) -> dict[V, V]:
    height = body.height + 1
    outside = {
        variable.name
        for variable in body.free.difference(variables)
        if isinstance(variable, t.Variable)
    }
    while any(f"b{height}.{place}" in outside for place in range(len(variables))):
        height += 1
    return {
        own: normal_domain(context, own).renamed(f"b{height}.{k}")
        for k, own in enumerate(variables)
    }


def normal_domain(context: Context, variable: V) -> V:
    """A nameless variable over the same domain, with its ends in normal form."""
    ends = (e if isinstance(e, t.Infinity) else context.normal(e).term for e in variable.args)
    return variable.with_args(tuple(ends)).renamed(None)


def canonical(context: Context, binder: B) -> B:
    """A binder whose body is in normal form, with its variables renamed and kept in order."""
    names = _names(context, binder.body, binder.variables)
    return binder.with_args((context.normal(substitute(binder.body, names)).term, *names.values()))


def canonical_sum(context: Context, monomial: Monomial, indices: tuple[t.Index, ...]) -> Poly:
    """A sum over indices of one monomial. If two orders differ by a factor, the sum is 0."""
    body = as_term(monomial)
    seen: dict[tuple[Monomial, tuple[t.Index, ...]], Poly] = {}
    for order in islice(_orders(context, monomial, indices), _MAX_ORDERS):
        names = _names(context, body, order)
        renamed = context.normal(substitute(body, names))
        term = renamed.single
        if term is None or any(atom.free.isdisjoint(names.values()) for atom, _ in term[0]):
            return context.normal(t.Sum(renamed.term, tuple(names.values())))
        if seen.setdefault((term[0], tuple(names.values())), renamed) != renamed:
            return NIL
    (least, bound), renamed = min(seen.items(), key=lambda item: item[0])
    return context.atom(t.Sum(single(least).term, bound)) * renamed.terms[least]


def _orders(
    context: Context, monomial: Monomial, indices: tuple[t.Index, ...]
) -> Iterator[tuple[t.Index, ...]]:
    """Indices sorted by how they are used; only ties are permuted."""

    def usage(k: t.Index) -> tuple[Term, list[tuple[int, t.Number]]]:
        users = (
            (
                (substitute(atom, {k: _MARK}) if isinstance(atom, (t.Element, t.Entry)) else atom)
                >> 128,
                e,
            )
            for atom, e in monomial
            if k in atom.free
        )
        return context.normal(k.size).term, sorted(users)

    if len(indices) == 1:
        return iter([indices])
    ties = [tuple(group) for _, group in groupby(sorted(indices, key=usage), usage)]
    choices = (islice(permutations(tie), _MAX_ORDERS) for tie in ties)
    return (tuple(chain(*parts)) for parts in product(*choices))
