"""Sends each kind of term to the module that knows its normal form.

Invariant: the normal form equals the term wherever the facts hold and the term is defined, and
every atom in it is defined there too. So x/x is 1: whether x may be 0 is for `terms.domain` to say.

An index carries its range, so whatever is concluded about a term holds for the indices in it, in
their ranges. Nothing learnt from an index is stored under a term that does not mention it: its
range may be empty.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from symcheck.prover.matrices import entries
from symcheck.prover.normal import algebra, expectation, scalars, sums
from symcheck.prover.normal.polynomial import Poly, constant, summed
from symcheck.terms import term as t
from symcheck.terms.term import Term

if TYPE_CHECKING:
    from symcheck.prover.context import Context


def normal(context: Context, term: Term) -> Poly:
    match term:
        case t.Num():
            return constant(term.value)
        case t.Add():
            return summed([context.normal(arg) for arg in term.args])
        case t.Mul():
            return context.product(*map(context.normal, term.args))
        case t.Pow():
            return algebra.rational_power(context, term.arg, term.exponent)
        case t.Ranged():
            return sums.ranged(context, term)
        case t.Omitting():
            return sums.omitting(context, term.product, term.place)
        case t.Unread():
            return context.normal(term.arg)
        case t.Settled():
            return context.atom(term.arg)
        case t.Mean():
            return expectation.mean(context, context.normal(term.body))
        case t.Largest():
            return entries.largest(context, term.column)
        case t.Entry() | t.Trace() | t.Det() | t.Adjugate():
            return entries.normal(context, term)
    return scalars.normal(context, term)


def is_zero(context: Context, poly: Poly) -> bool:
    """Equal fractions may have different normal forms, so this clears the denominators."""
    if not algebra.is_small(poly):
        poly = algebra.in_clusters(context, poly)
    top = algebra.numerator(context, poly)[0]
    if len(top) > 1 and any(isinstance(atom, t.Delta) for atom in top.atoms):
        top = algebra.numerator(context, scalars.at_deltas(context, top))[0]
    return not top
