"""Canonical names for bound variables, so that equal binders are one term.

Invariant: a bound variable is named by the height of its binder and by its place, so Σᵢ xᵢ and
Σⱼ xⱼ are one atom. Of the orders of a multiple sum's indices, the least is kept.
"""

from __future__ import annotations

from collections.abc import Iterator
from itertools import chain, groupby, islice, permutations, product
from typing import TYPE_CHECKING

from symcheck.prover.normal.polynomial import NIL, Monomial, Poly, as_term, single
from symcheck.terms.term import Term, substitute

if TYPE_CHECKING:
    from symcheck.prover.context import Context

_MAX_ORDERS = 120
_MARK = Term("var", (), "mark")


def _names(context: Context, body: Term, variables: tuple[Term, ...]) -> dict[Term, Term]:
    height = body.height + 1
    outside = {variable.data for variable in body.free.difference(variables)}
    while any(f"b{height}.{place}" in outside for place in range(len(variables))):
        height += 1
    return {
        variable: Term(
            variable.op, tuple(_end(context, e) for e in variable.args), f"b{height}.{k}"
        )
        for k, variable in enumerate(variables)
    }


def _end(context: Context, end: Term) -> Term:
    return end if end.op == "infinity" else context.normal(end).term


def canonical(context: Context, op: str, body: Poly, *variables: Term) -> Term:
    """The binder, with its variables renamed and kept in order."""
    names = _names(context, body.term, variables)
    return Term(op, (context.normal(substitute(body.term, names)).term, *names.values()))


def canonical_sum(context: Context, monomial: Monomial, indices: tuple[Term, ...]) -> Poly:
    """A sum over indices of one monomial. If two orders differ by a factor, the sum is 0."""
    body = as_term(monomial)
    seen: dict[tuple[Monomial, tuple[Term, ...]], Poly] = {}
    for order in islice(_orders(context, monomial, indices), _MAX_ORDERS):
        names = _names(context, body, order)
        renamed = context.normal(substitute(body, names))
        term = renamed.single
        if term is None or any(atom.free.isdisjoint(names.values()) for atom, _ in term[0]):
            return context.normal(Term("sum", (renamed.term, *names.values())))
        if seen.setdefault((term[0], tuple(names.values())), renamed) != renamed:
            return NIL
    (least, bound), renamed = min(seen.items(), key=lambda item: item[0])
    return context.atom(Term("sum", (single(least).term, *bound))) * renamed.terms[least]


def _orders(
    context: Context, monomial: Monomial, indices: tuple[Term, ...]
) -> Iterator[tuple[Term, ...]]:
    """Indices sorted by how they are used; only ties are permuted."""

    def usage(k: Term) -> tuple:
        users = (
            ((substitute(atom, {k: _MARK}) if atom.op in ("element", "entry") else atom) >> 128, e)
            for atom, e in monomial
            if k in atom.free
        )
        return context.normal(k.args[0]).term, sorted(users)

    if len(indices) == 1:
        return iter([indices])
    ties = [tuple(group) for _, group in groupby(sorted(indices, key=usage), usage)]
    choices = (islice(permutations(tie), _MAX_ORDERS) for tie in ties)
    return (tuple(chain(*parts)) for parts in product(*choices))
