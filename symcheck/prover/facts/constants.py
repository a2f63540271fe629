"""Rigorous enclosures of constants such as π, log 2 and e^½."""

from collections.abc import Callable
from fractions import Fraction
from functools import lru_cache, reduce
from operator import add, mul

from flint import arb, ctx, fmpq

from symcheck.terms import formulas as f
from symcheck.terms.term import Term

_PRECISION = 400
_LARGEST_ARGUMENT = 10**6

_FUNCTIONS: dict[str, Callable[..., arb]] = {
    "add": lambda *parts: reduce(add, parts),
    "mul": lambda *parts: reduce(mul, parts),
    "pi": arb.pi,
    "euler": arb.const_euler,
    "abs": abs,
    "log": lambda x: abs(x).log(),
    **{
        name: getattr(arb, name) for name in ("exp", "sin", "cos", "atan", "erf", "erfinv", "gamma")
    },
}


def _ball(term: Term) -> arb:
    if term.op not in ("num", "pow", *_FUNCTIONS):
        return arb.nan()
    args = [_ball(arg) for arg in term.args]
    if term.op in ("exp", "gamma") and not abs(args[0]) < _LARGEST_ARGUMENT:
        return arb.nan()
    if term.op in _FUNCTIONS:
        return _FUNCTIONS[term.op](*args)
    number = arb(fmpq(term.number.numerator, term.number.denominator))
    return args[0] ** number if args else number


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
