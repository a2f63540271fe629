"""Sums with a closed form: powers, geometric, binomial and exponential series.

Each is G(m) = Σ w(k)·exp(k·m) for a known weight w; a factor kʲ is j derivatives of G by m.
"""

from __future__ import annotations

from dataclasses import dataclass
from fractions import Fraction
from typing import TYPE_CHECKING

import flint

from symcheck.prover import algebra
from symcheck.prover.polynomial import NIL, Monomial, Poly, as_term, read, single
from symcheck.prover.rules import rule
from symcheck.terms import formulas as f
from symcheck.terms import term as t
from symcheck.terms.differentiate import differentiate
from symcheck.terms.term import Term, call

if TYPE_CHECKING:
    from symcheck.prover.context import Context

_MAX_DEGREE = 20
_RATE = Term("var", (), "rate")


@dataclass(frozen=True)
class _Summand:
    """kʲ · (±exp(rate))ᵏ · weight(k)."""

    degree: int
    rate: Poly
    alternates: bool
    weight: Monomial

    @staticmethod
    def of(monomial: Monomial, k: Term) -> _Summand:
        degree, rate, alternates, weight = 0, NIL, False, []
        for atom, exponent in monomial:
            line = read(atom.args[0]).linear_in(k) if atom.op == "exp" else None
            if atom == k and 0 < exponent <= _MAX_DEGREE:
                degree = int(exponent)
            elif line and not line[1]:
                rate += line[0] * exponent
            elif atom == call("parity", k):
                alternates = True
            else:
                weight.append((atom, exponent))
        return _Summand(degree, rate, alternates, tuple(weight))

    @property
    def ratio(self) -> Term:
        return t.mul(t.num(-1 if self.alternates else 1), call("exp", _RATE))

    def value(self, context: Context, generating: Term) -> Poly:
        for _ in range(self.degree):
            generating = context.normal(differentiate(generating, _RATE)).term
        return context.normal(t.substitute(generating, {_RATE: self.rate.term}))


def finite_sum(context: Context, monomial: Monomial, k: Term) -> Poly | None:
    if any(atom.op in ("element", "entry", "sum") for atom, _ in monomial):
        return None
    summand = _Summand.of(monomial, k)
    for method in (_powers, _geometric, _binomial, _log_factorial):
        if (value := method(context, summand, k)) is not None:
            return value
    return None


@rule("sums of powers", notable=True)
def _powers(context: Context, summand: _Summand, k: Term) -> Poly | None:
    """Σ_{k<n} kʲ = (Bⱼ₊₁(n) − Bⱼ₊₁(0))/(j + 1), with Bernoulli's polynomials."""
    if summand.weight or summand.rate or summand.alternates:
        return None
    coefficients = flint.fmpq_poly.bernoulli_poly(summand.degree + 1).coeffs()
    terms = (
        t.mul(t.num(Fraction(int(c.p), int(c.q) * (summand.degree + 1))), t.power(k.args[0], e))
        for e, c in enumerate(coefficients)
        if e
    )
    return context.normal(t.add(*terms))


@rule("the geometric series", notable=True)
def _geometric(context: Context, summand: _Summand, k: Term) -> Poly | None:
    """Σ_{k<n} rᵏ = (rⁿ − 1)/(r − 1), where r ≠ 1."""
    if summand.weight or not (summand.alternates or context.has_signs(summand.rate, f.NONZERO)):
        return None
    size = k.args[0]
    last = t.mul(
        call("parity", size) if summand.alternates else t.ONE, call("exp", t.mul(size, _RATE))
    )
    return summand.value(context, t.div(t.sub(last, t.ONE), t.sub(summand.ratio, t.ONE)))


def _has_weight(context: Context, summand: _Summand, *factorials: Term) -> bool:
    if not summand.weight or any(atom.op != "gamma" for atom, _ in summand.weight):
        return False
    wanted = t.power(t.mul(*(call("gamma", x) for x in factorials)), -1)
    return context.normal(wanted) == single(summand.weight)


@rule("the binomial theorem", notable=True)
def _binomial(context: Context, summand: _Summand, k: Term) -> Poly | None:
    """Σ_{k≤n} rᵏ/(k!·(n − k)!) = (1 + r)ⁿ/n!, where r > 0 and n ≥ 0."""
    size = k.args[0]
    if summand.alternates or not _has_weight(context, summand, t.add(k, t.ONE), t.sub(size, k)):
        return None
    if not context.has_signs(context.normal(size), f.POSITIVE):
        return None
    power = call("exp", t.mul(t.sub(size, t.ONE), call("log", t.add(t.ONE, summand.ratio))))
    return summand.value(context, t.div(power, call("gamma", size)))


@rule("a rising factorial")
def _log_factorial(context: Context, summand: _Summand, k: Term) -> Poly | None:
    """Σ_{k<n} log(k + a) = log Γ(n + a) − log Γ(a), where a > 0."""
    atom = as_term(summand.weight)
    if atom.op != "log" or summand.degree or summand.rate or summand.alternates:
        return None
    line = read(atom.args[0]).linear_in(k)
    if not line or not (slope := line[0].constant):
        return None
    size, start = k.args[0], line[1] * (1 / Fraction(slope))
    if not context.has_signs(start, f.POSITIVE):  # then the terms may fall towards it instead
        start = -start - context.normal(size) + 1
        if not context.has_signs(start, f.POSITIVE):
            return None
    ends = (call("log", call("gamma", x)) for x in (t.add(size, start.term), start.term))
    return context.normal(t.add(t.sub(*ends), t.mul(size, call("log", t.num(slope)))))


@rule("an endless geometric or exponential series", notable=True)
def endless_sum(context: Context, body: Poly, k: Term) -> Poly | None:
    """Σ rᵏ = 1/(1 − r) where |r| < 1, and Σ rᵏ/k! = eʳ. Each term's series converges."""
    result = NIL
    for monomial, rest in (algebra.divided_out(context, body, k) or body).by(k).items():
        summand = _Summand.of(monomial, k)
        if not summand.weight and context.has_signs(summand.rate, f.NEGATIVE):
            generating = t.power(t.sub(t.ONE, summand.ratio), -1)
        elif _has_weight(context, summand, t.add(k, t.ONE)):
            generating = call("exp", summand.ratio)
        else:
            return None
        result += context.product(rest, summand.value(context, generating))
    return result
