"""A part of a line times a factor, written as its author would have written it."""

from collections.abc import Iterable

import sympy
from sympy import Expr, S

from symcheck.derive.matrices import multiple
from symcheck.derive.scalars import fraction
from symcheck.derive.summands import product_of
from symcheck.diagnosis.sites import Site
from symcheck.diagnosis.wording import Edit
from symcheck.language.shapes import shape_of
from symcheck.language.tree import (
    evaluated,
    raw,
)

# The roles that take a sign or a factor.
SCALED = ("line", "side", "term", "summand", "argument", "exponent")


def takes_a_factor(site: Site) -> bool:
    return site.role in SCALED and isinstance(site.node, Expr) and not _is_zero(site.node)


def _is_zero(value: Expr) -> bool:
    return value is S.Zero or isinstance(value, sympy.ZeroMatrix)


def with_factor(site: Site, *parts: Expr) -> Edit:
    """The site times the product of the parts."""
    pieces = [piece for part in parts for piece in sympy.Mul.make_args(part) if piece != 1]
    factor = fraction(pieces) if len(pieces) != 1 or pieces[0].is_Pow else pieces[0]
    old, new = site.node, scaled(site.node, product_of(pieces))
    had, has, added = coefficient(old), coefficient(new), _powers(pieces)
    if old.is_Number and new.is_Number:
        return Edit(site, new, "{part} should be {new}")
    if not added and 1 not in (abs(had), abs(has)):
        return Edit(site, new, "the coefficient of {place}: {0}, not {1}", (has, had))
    own = _powers(flat(old))
    if all(own.get(base) == -power for base, power in added.items()) and abs(has) in (1, abs(had)):
        return Edit(site, new, "an extra factor {0} in {place}", (1 / evaluated(factor),))
    return Edit(site, new, "a missing factor {0} in {place}", (factor,))


def scaled(value: Expr, factor: Expr) -> Expr:
    """factor · value, with numbers and powers of the same base merged."""
    parts = [*flat(factor), *flat(value)]
    numbers = [part for part in parts if part.is_Rational]
    if type(value) is sympy.Mul and factor.is_Rational:  # it still prints in SymPy's order
        return sympy.Mul._from_args(
            [*{sympy.Mul(*numbers)} - {1}, *(part for part in parts if not part.is_Rational)], True
        )
    powers = [b if e == 1 else raw(sympy.Pow, b, e) for b, e in _powers(parts).items() if e != 0]
    return multiple([*numbers, *powers], [part for part in parts if shape_of(part)])


def coefficient(value: Expr) -> Expr:
    return sympy.Mul(*(part for part in flat(value) if part.is_Rational))


def flat(value: Expr) -> list[Expr]:
    if isinstance(value, sympy.Mul):
        return [part for factor in value.args for part in flat(factor)]
    is_divisor = value.is_Pow and value.exp == -1 and value.base.is_Rational and value.base != 0
    return [1 / value.base if is_divisor else value]


def _powers(factors: Iterable[Expr]) -> dict[Expr, Expr]:
    """The exponent of each scalar base that is not a number."""
    powers: dict[Expr, Expr] = {}
    for part in (part for part in factors if not shape_of(part) and not part.is_Rational):
        base, exponent = part.args if part.is_Pow and part.exp.is_Rational else (part, S.One)
        powers[base] = powers.get(base, S.Zero) + exponent
    return powers
