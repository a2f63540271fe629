"""Rigorous enclosures of constants such as π, log 2 and e^½."""

from collections.abc import Callable
from fractions import Fraction
from functools import lru_cache, reduce
from operator import add, mul

from flint import arb, ctx, fmpq

from symcheck.terms import formulas as f
from symcheck.terms import term as t
from symcheck.terms.term import Term

_PRECISION = 400
_LARGEST_ARGUMENT = 10**6

_FUNCTIONS: dict[type[Term], Callable[..., arb]] = {
    t.Add: lambda *parts: reduce(add, parts),
    t.Mul: lambda *parts: reduce(mul, parts),
    t.Pi: arb.pi,
    t.Euler: arb.const_euler,
    t.Abs: abs,
    t.Log: lambda x: abs(x).log(),
    **{
        own: getattr(arb, own.kind)
        for own in (t.Exp, t.Sin, t.Cos, t.Atan, t.Erf, t.Erfinv, t.Gamma)
    },
}


def _ball(term: Term) -> arb:
    match term:
        case t.Num(value):
            return arb(fmpq(value.numerator, value.denominator))
        case t.Pow(base, exponent):
            return _ball(base) ** _ball(t.num(exponent))
    if type(term) not in _FUNCTIONS:
        return arb.nan()
    args = [_ball(arg) for arg in term.args]
    if isinstance(term, (t.Exp, t.Gamma)) and not abs(args[0]) < _LARGEST_ARGUMENT:
        return arb.nan()
    return _FUNCTIONS[type(term)](*args)


def signs(term: Term) -> f.Signs:
    """A ball around 0 settles nothing."""
    with ctx.workprec(_PRECISION):
        ball = _ball(term)
        return f.POSITIVE if ball > 0 else f.NEGATIVE if ball < 0 else f.ANY


@lru_cache(maxsize=256)
def enclosure(term: Term) -> tuple[Fraction, Fraction] | None:
    """Rationals strictly below and above a constant of moderate size."""
    with ctx.workprec(_PRECISION):
        scaled = _ball(term) * 2**30
        if not (abs(scaled) < 2**90 and scaled.rad() < 1):
            return None
        middle = int(scaled.mid().floor().unique_fmpz())
    return Fraction(middle - 2, 2**30), Fraction(middle + 3, 2**30)
