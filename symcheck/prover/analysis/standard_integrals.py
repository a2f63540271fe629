"""The Gaussian, gamma and beta integrals.

Each is G(α, β) = ∫ exp(α·u(x) + β·v(x) + …) dx, and a factor u(x) or v(x) is a derivative of G.
"""

from __future__ import annotations

from dataclasses import dataclass
from fractions import Fraction
from typing import TYPE_CHECKING

from symcheck.prover.normal.polynomial import NIL, Monomial, Poly, as_term, read, single
from symcheck.prover.rules import rule
from symcheck.terms import formulas as f
from symcheck.terms import term as t
from symcheck.terms.differentiate import differentiate
from symcheck.terms.term import ONE, ZERO, Term

if TYPE_CHECKING:
    from symcheck.prover.context import Context

_ALPHA, _BETA = t.Var("alpha"), t.Var("beta")
_MAX_DERIVATIVES = 12


@dataclass(frozen=True)
class _Integrand:
    """±Π factors · exp(Σ coefficient·key)."""

    sign: int
    factors: Monomial
    exponent: dict[Term, Poly]

    def value(self, context: Context, generating: Term, keys: dict[Term, Term]) -> Poly | None:
        """`keys` says which key each parameter of the generating function multiplies."""
        parameters = {key: parameter for parameter, key in keys.items()}
        for atom, count in self.factors:
            if atom not in parameters or not 0 < count <= _MAX_DERIVATIVES:
                return None
            for _ in range(int(count)):
                generating = differentiate(generating, parameters[atom])
                if count > 1 and not t.mentions(generating, t.Gamma):
                    generating = context.normal(generating).term
        values = {parameter: self.exponent.get(key, NIL).term for parameter, key in keys.items()}
        return context.normal(t.substitute(generating, values)) * self.sign


def tabled(context: Context, monomial: Monomial, x: t.Point) -> Poly | None:
    """The integral of one monomial over the range of x, if a table shows that it converges."""
    whole_line = x.args == (t.MINUS_INFINITY, t.INFINITY)
    if not whole_line and x.lower != ZERO:
        return None
    factors = tuple(p for p in monomial if (p[0] == x if whole_line else isinstance(p[0], t.Log)))
    rest = tuple(pair for pair in monomial if pair not in factors)
    if (sign := context.signs(single(rest))) not in (f.POSITIVE, f.NEGATIVE):
        return None
    groups = context.normal(t.Log(as_term(rest))).by(x)
    if () in groups:
        return None
    exponent = {as_term(key): coefficient for key, coefficient in groups.items()}
    integrand = _Integrand(1 if sign == f.POSITIVE else -1, factors, exponent)
    if whole_line:
        return _gaussian(context, integrand, x)
    keys = {*exponent, *(atom for atom, _ in factors)} - {t.Log(x)}
    if len(keys) != 1:
        return None
    key = keys.pop()
    if isinstance(key, t.Log):
        return _beta(context, integrand, x, key)
    return _gamma(context, integrand, x, key)


def _are_positive(context: Context, *terms: Term) -> bool:
    for value in map(context.normal, terms):
        if not context.has_signs(value, f.POSITIVE):
            context.trace.wanted_signs[value.term] = None
            return False
    return True


def _degree(context: Context, power: Term, x: Term) -> Term | None:
    """p, if the term is xᵖ, and the sign of p is known."""
    if not context.has_signs(context.normal(power), f.POSITIVE):
        return None
    groups = context.normal(t.Log(power)).by(x)
    degree = groups.pop(((t.Log(x), 1),), NIL)
    return degree.term if not groups and context.signs(degree) in (f.POSITIVE, f.NEGATIVE) else None


def _to_the(base: Term, exponent: Term) -> Term:
    return t.Exp(t.mul(exponent, t.Log(base)))


@rule("the Gaussian integral", notable=True)
def _gaussian(context: Context, integrand: _Integrand, x: Term) -> Poly | None:
    """∫ exp(α·x − a·x²) dx = √(π/a)·exp(α²/(4a)) over the whole line, where a > 0."""
    square = t.power(x, 2)
    if not set(integrand.exponent) <= {x, square} or square not in integrand.exponent:
        return None
    if not _are_positive(context, a := (-integrand.exponent[square]).term):
        return None
    peak = t.Exp(t.div(t.power(_ALPHA, 2), t.mul(t.num(4), a)))
    return integrand.value(
        context, t.mul(t.power(t.div(t.PI, a), Fraction(1, 2)), peak), {_ALPHA: x}
    )


@rule("the gamma integral", notable=True)
def _gamma(context: Context, integrand: _Integrand, x: t.Point, key: Term) -> Poly | None:
    """∫₀^∞ x^α·exp(−b·xᵖ) dx = Γ(s)/(|p|·bˢ), where b > 0 and s = (α + 1)/p > 0."""
    if x.upper != t.INFINITY or (p := _degree(context, key, x)) is None:
        return None
    b, s, log_x = (-integrand.exponent[key]).term, t.div(t.add(_ALPHA, ONE), p), t.Log(x)
    if not _are_positive(
        context, b, t.substitute(s, {_ALPHA: integrand.exponent.get(log_x, NIL).term})
    ):
        return None
    generating = t.div(t.Gamma(s), t.mul(t.Abs(p), _to_the(b, s)))
    return integrand.value(context, generating, {_ALPHA: log_x})


@rule("the beta integral", notable=True)
def _beta(context: Context, integrand: _Integrand, x: t.Point, key: t.Log) -> Poly | None:
    """∫ x^α·|c + d·xᵖ|^β dx = |c|^β·|c/d|ˢ·B(s, r)/|p|, where s = (α + 1)/p > 0 and r > 0.

    From 0 to the root of c + d·xᵖ, p > 0 and r = β + 1. From 0 to ∞, c/d > 0 and r = −β − s.
    """
    groups = read(key.arg).by(x)
    c = groups.pop((), NIL).term
    if len(groups) != 1 or c == ZERO:
        return None
    ((power, d),) = groups.items()
    if (p := _degree(context, as_term(power), x)) is None:
        return None
    s, log_x = t.div(t.add(_ALPHA, ONE), p), t.Log(x)
    if x.upper == t.INFINITY:
        r, needs = t.neg(t.add(_BETA, s)), [t.mul(c, d.term)]
    else:
        r, needs = t.add(_BETA, ONE), [p, t.neg(t.mul(c, d.term))]
        if not context.is_zero(context.normal(t.substitute(key.arg, {x: x.upper}))):
            return None
    keys: dict[Term, Term] = {_ALPHA: log_x, _BETA: key}
    actual = {parameter: integrand.exponent.get(own, NIL).term for parameter, own in keys.items()}
    if not _are_positive(context, *needs, *(t.substitute(value, actual) for value in (s, r))):
        return None
    beta = t.div(t.mul(t.Gamma(s), t.Gamma(r)), t.Gamma(t.add(s, r)))
    scale = t.div(t.mul(_to_the(c, _BETA), _to_the(t.div(c, d.term), s)), t.Abs(p))
    return integrand.value(context, t.mul(scale, beta), keys)
