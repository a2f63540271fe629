"""Fractions, powers and absolute values of polynomials.

Invariant: a sum is an atom only in a denominator, and then it is irreducible; abs(p) has an
exponent in (0, 2), and in (0, 1) if the sign of p is known. So √(x²·y) is |x|·|y|^½.
"""

from __future__ import annotations

from fractions import Fraction
from math import comb, floor, prod
from typing import TYPE_CHECKING

import flint

from symcheck.prover.budget import spend
from symcheck.prover.normal.polynomial import (
    NIL,
    UNIT,
    Factored,
    Monomial,
    Poly,
    atomic,
    factor,
    raised,
    read,
    single,
    summed,
    times,
    without,
)
from symcheck.prover.rules import rule
from symcheck.terms import formulas as f
from symcheck.terms import term as t
from symcheck.terms.term import UNDEFINED, Number, Term, num

if TYPE_CHECKING:
    from symcheck.prover.context import Context

_MAX_FACTORED_INTEGER = 10**24
_FEW_DENOMINATORS = 4


def tidy(context: Context, poly: Poly) -> Poly:
    """Restore the invariant after monomials have been multiplied."""
    changed = []
    for monomial, coefficient in poly:
        for atom, exponent in monomial:
            if exponent == 1 and not isinstance(atom, (t.Add, t.Abs)):
                continue
            if (value := _reduced_power(context, atom, exponent)) is not None:
                rest = single(without(monomial, atom), coefficient)
                changed.append(tidy(context, rest * value) - single(monomial, coefficient))
                break
    return summed([poly, *changed]) if changed else poly


def _reduced_power(context: Context, atom: Term, exponent: Number) -> Poly | None:
    match atom:
        case t.Add() if exponent > 0:
            return whole_power(context, read(atom), int(exponent))
        case t.Abs():
            return _power_of_absolute(context, atom, exponent)
        case t.Sign():
            return atomic(atom) if exponent % 2 else UNIT - context.normal(t.Delta(atom.arg))
        case t.Delta():
            return atomic(atom)
        case t.Parity():
            return atomic(atom, exponent % 2)
        case t.Sin() if exponent > 1:
            return atomic(atom, exponent - 2) * (UNIT - atomic(t.Cos(atom.arg), 2))
    return _power_of_finite(context, atom, exponent) if context.known.has_finite_sets else None


@rule("whole powers of an absolute value")
def _power_of_absolute(context: Context, atom: t.Abs, exponent: Number) -> Poly | None:
    """|p|² = p², and |p| = ±p where the sign of p is known."""
    if 0 < exponent < 1:
        return None
    base = atom.arg
    signs = context.signs(read(base))
    period = 1 if f.within(signs, f.NONNEGATIVE) or f.within(signs, f.NONPOSITIVE) else 2
    if not (whole := floor(exponent / period) * period):
        return None
    value = Factored(base.value) if isinstance(base, t.Num) else Factored(1, ((base, 1),))
    sign = -1 if signs & f.NEGATIVE and whole % 2 else 1
    return expanded(context, value, whole) * atomic(atom, exponent - whole) * sign


@rule("powers on a finite set")
def _power_of_finite(context: Context, atom: Term, exponent: Number) -> Poly | None:
    """Π (y − v) = 0, where y takes only the values v; so y² = y on {0, 1}."""
    values = context.known.values_of(atom) if exponent > 1 and not isinstance(atom, t.Exp) else None
    if not values or exponent < len(values):
        return None
    vanishing = atomic(atom, exponent - len(values))
    for value in values:
        vanishing = vanishing * (atomic(atom) - value)
    return atomic(atom, exponent) - vanishing


def whole_power(context: Context, poly: Poly, exponent: int) -> Poly:
    if len(poly) <= 1:
        return expanded(context, factor(poly), exponent)
    result = UNIT
    for _ in range(exponent):
        result = context.product(result, poly)
    return result


def expanded(context: Context, value: Factored, exponent: int = 1) -> Poly:
    if not value.coefficient:
        return NIL if exponent > 0 else UNIT if exponent == 0 else atomic(UNDEFINED)
    value = value**exponent
    return tidy(context, single(value.powers) * value.coefficient)


def numerator(context: Context, poly: Poly) -> tuple[Poly, Monomial]:
    """(N, D) with poly = N·D, and no sum in a denominator of N."""
    lowest: dict[Term, Number] = {}
    for monomial in poly.terms:
        for atom, exponent in monomial:
            if exponent < 0 and isinstance(atom, (t.Add, t.Sin)):
                lowest[atom] = min(lowest.get(atom, 0), exponent)
    if not lowest:
        return poly, ()
    common = tuple(sorted(lowest.items()))
    spend(_cost_of_clearing(common))
    return tidy(context, poly * single(raised(common, -1))), common


def _cost_of_clearing(denominators: Monomial) -> float:
    """About the number of terms in their product, paid first: it may be astronomical."""
    atoms = {atom for base, _ in denominators for atom in read(base).atoms}
    if len(denominators) <= 3:
        return 0
    terms = prod(comb(len(read(base)) - 1 + int(-e), int(-e)) for base, e in denominators)
    degree = sum(int(-exponent) for _, exponent in denominators)
    return min(terms, comb(len(atoms) + 2 * degree, len(atoms)), 10**12) * len(denominators)


def is_small(poly: Poly) -> bool:
    """Whether it is cheap to put over one denominator."""
    return sum(isinstance(atom, t.Add) for atom in poly.atoms) <= _FEW_DENOMINATORS


def in_clusters(context: Context, poly: Poly) -> Poly:
    """Cancels among the terms that share denominators, without one denominator for all."""
    clusters: list[tuple[set[Term], list[Poly]]] = []
    for monomial, coefficient in poly:
        below = {atom for atom, _ in monomial if isinstance(atom, t.Add)}
        joined = [own for own in clusters if own[0] & below or own[0] == below]
        clusters = [own for own in clusters if own not in joined]
        terms = [single(monomial, coefficient), *(term for _, own in joined for term in own)]
        clusters.append((below.union(*(own for own, _ in joined)), terms))
    spend(len(poly) * len(clusters) / 10)
    simple = (
        expanded(context, factored(context, summed(terms))) if below else summed(terms)
        for below, terms in clusters
    )
    return summed(
        part if (proper := divided_out(context, part)) is None else proper for part in simple
    )


def factored(context: Context, poly: Poly) -> Factored:
    if len(poly) <= 1:
        return factor(poly)
    top, denominators = numerator(context, poly)
    return factor(top) * Factored(1, denominators)


def factors_of(context: Context, term: Term) -> Factored:
    """Follows a product as it is written, so that it is never multiplied out."""
    if isinstance(term, t.Mul):
        result = Factored(1)
        for part in term.args:
            result *= factors_of(context, part)
        return result
    if isinstance(term, t.Pow) and isinstance(term.exponent, int):
        base = factors_of(context, term.arg)
        return (
            base**term.exponent
            if base.coefficient
            else factor(expanded(context, base, term.exponent))
        )
    return factored(context, context.normal(term))


def rational_power(context: Context, base: Term, exponent: Number) -> Poly:
    if not isinstance(exponent, int):
        return absolute_power(context, factors_of(context, base), exponent)
    if exponent < 0:
        return expanded(context, factors_of(context, base), exponent)
    return whole_power(context, context.normal(base), exponent)


def primes(value: Number) -> list[tuple[int, int]]:
    """|value| as powers of integers: of primes, where factoring is quick."""
    found = []
    for part, direction in ((abs(value.numerator), 1), (value.denominator, -1)):
        spend(part.bit_length() / 8)
        whole = flint.fmpz(part)
        pieces = whole.factor() if part < _MAX_FACTORED_INTEGER else whole.factor_smooth(10)
        found += [(int(prime), int(count) * direction) for prime, count in pieces]
    return found


@rule("a root of a product")
def absolute_power(context: Context, value: Factored, exponent: Number) -> Poly:
    """|a·b|^q = |a|^q·|b|^q. A fractional power is defined only where its base is not negative."""
    if not value.coefficient:
        return NIL if exponent > 0 else atomic(UNDEFINED)
    result: Monomial = ()
    pairs = [(num(prime), count) for prime, count in primes(value.coefficient)]
    for base, own in (*pairs, *value.powers):
        if isinstance(base, t.Parity):
            continue
        atom = base if isinstance(base, (t.Exp, t.Abs, t.Delta)) else t.Abs(base)
        result = times(result, raised(((atom, own),), exponent))
    plain = tuple(pair for pair in result if not isinstance(pair[0], t.Abs))
    roots = (_root(context, atom, e) for atom, e in result if isinstance(atom, t.Abs))
    return context.product(tidy(context, single(plain)), *roots)


def _root(context: Context, atom: t.Abs, exponent: Number) -> Poly:
    if context.signs(read(atom.arg)) == f.NULL:
        return NIL if exponent > 0 else atomic(UNDEFINED)
    return tidy(context, atomic(atom, exponent))


@rule("division with remainder")
def divided_out(context: Context, poly: Poly, variable: Term | None = None) -> Poly | None:
    """x/(1 + x) = 1 − 1/(1 + x): p·p⁻¹ = 1, solved for the leading term of p, if that is not 0.

    With a variable, only denominators that depend on it are divided by.
    """
    leads = {
        atom: _ends(context, atom, variable)
        for atom in poly.atoms
        if isinstance(atom, t.Add) and (variable is None or variable in atom.free)
    }
    if not any(leads.values()):
        return None
    done = []
    while poly:
        remaining = []
        for monomial, coefficient in poly:
            step = next(
                filter(None, (_divided(monomial, d, ends) for d, ends in leads.items())), None
            )
            if step is None:
                done.append(single(monomial, coefficient))
            else:
                remaining.append(tidy(context, step * coefficient))
        poly = summed(remaining)
    return summed(done)


_End = tuple[Term, Number, bool, Monomial, Number]  # main atom, degree, is leading, the term


def _ends(context: Context, denominator: Term, variable: Term | None) -> list[_End]:
    """The highest and the lowest term in the main atom, where we may divide by its coefficient."""
    poly = read(denominator)
    main = max(atom for atom in poly.atoms if variable is None or variable in atom.free)
    if isinstance(main, (t.Abs, t.Sign, t.Delta, t.Parity, t.Sin)) or context.known.values_of(main):
        return []
    groups = poly.collect(lambda atom: atom == main)
    ends = []
    for key, leading in ((max(groups), True), ((), False)):
        if (term := groups[key].single) and context.has_signs(groups[key], f.NONZERO):
            ends.append((main, key[0][1] if key else 0, leading, times(key, term[0]), term[1]))
    return ends


def _divided(monomial: Monomial, denominator: Term, ends: list[_End]) -> Poly | None:
    powers = dict(monomial)
    for main, degree, leading, end, coefficient in ends if denominator in powers else ():
        if powers.get(main, 0) >= degree if leading else powers.get(main, 0) < 0:
            quotient = single(times(monomial, raised(end, -1)), Fraction(1) / coefficient)
            others = read(denominator) - single(end, coefficient)
            return quotient * (atomic(denominator) - others)
    return None


def simplest(context: Context, poly: Poly) -> Poly:
    """One form for equal fractions: over one denominator, in lowest terms."""
    if len(poly) > 1 and any(isinstance(atom, t.Add) for atom in poly.atoms):
        if not is_small(poly):
            return in_clusters(context, poly)
        return expanded(context, factored(context, poly))
    return poly
