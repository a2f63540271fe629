"""Whether a normal form is an integer, or a subscript in range, wherever the facts hold."""

from __future__ import annotations

from typing import TYPE_CHECKING

from symcheck.prover.normal.polynomial import (
    Poly,
    atomic,
    read,
)
from symcheck.terms import term as t
from symcheck.terms.formulas import NONNEGATIVE
from symcheck.terms.term import Term

if TYPE_CHECKING:
    from symcheck.prover.context import Context


def has_integer_terms(context: Context, poly: Poly) -> bool:
    return all(
        coefficient.denominator == 1
        and all(e > 0 and e.denominator == 1 and _is_integer_atom(context, a) for a, e in monomial)
        for monomial, coefficient in poly
    )


def _is_integer_atom(context: Context, atom: Term) -> bool:
    if isinstance(atom, (t.Whole, t.Sign, t.Delta, t.Floor, t.Parity)):
        return True
    match atom:
        case t.Ranged(inner) | t.Abs(inner) if has_integer_terms(context, read(inner)):
            return True
    if t.is_product(atom) and context.known.has_finite_sets:
        spelled = t.spelled_out(atom)
        if has_integer_terms(context, context.normal(spelled.body)):
            return True
    values = context.known.values_of(atom)
    if values and all(value.denominator == 1 for value in values):
        return True
    return context.known.is_integer(atomic(atom)) is True


def is_integer(context: Context, poly: Poly) -> bool | None:
    if has_integer_terms(context, poly - poly.offset):
        return poly.offset.denominator == 1
    return context.known.is_integer(poly)


def is_subscript(context: Context, value: Poly, size: Term) -> bool:
    """Whether the value is an integer in [0, size)."""
    if isinstance(value.term, t.Whole) and value.term.args == (size,):
        return True
    return (
        is_integer(context, value) is True
        and context.has_signs(value, NONNEGATIVE)
        and (size == t.INFINITY or context.has_signs(context.normal(size) - value - 1, NONNEGATIVE))
    )
