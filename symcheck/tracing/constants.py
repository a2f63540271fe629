"""The real number that a float in code stands for.

>>> [meant_by(digits) for digits in ("0.3333333333333333", "0.044715", "0.33")]
[1/3, 8943/200000, 33/100]
>>> meant_by("0.7978845608").unfolded()
sqrt(2)/sqrt(pi)
"""

from decimal import Decimal
from fractions import Fraction
from functools import lru_cache
from math import frexp

from sympy import E, EulerGamma, Expr, Float, Rational, S, log, pi, sqrt

from symcheck.language.floats import is_rounded
from symcheck.language.traced import Meant

FEWEST_DIGITS = 5  # with fewer, too many numbers lie near some constant
_FULL_DIGITS = 15
_ROUNDING = 3e-15  # of a few operations on floats

_UNDER_ROOT = (S.One, pi, 1 / pi, pi**2, pi**-2)
_FACTORS = (
    *(S.One, pi, 1 / pi, pi**2, E, 1 / E, EulerGamma),
    *(log(2), 1 / log(2), log(10), 1 / log(10), log(pi), log(2 * pi), 1 + log(2 * pi)),
)
# q·c or √(q·c), for a simple fraction q
_FORMS = [(c, float(c), n) for n, among in ((1, _FACTORS), (2, _UNDER_ROOT)) for c in among]


@lru_cache(maxsize=1 << 12)
def meant_by(digits: str) -> Expr:
    """The simplest constant that rounds to these digits, and else the number that they spell."""
    value = float(digits)
    if value < 0:
        return -meant_by(digits[1:])
    if not value.is_integer() and (constant := _constant_near(Decimal(digits))) is not None:
        is_short = len(Decimal(digits).as_tuple().digits) < _FULL_DIGITS
        return Meant(constant, Rational(Fraction(digits))) if is_short else constant
    if not is_rounded(Float(value)):
        return Rational(Fraction(digits))
    is_exact = value.is_integer() or frexp(value)[0] == 0.5
    return Rational(Fraction(value)) if is_exact else Float(value)


def _constant_near(typed: Decimal) -> Expr | None:
    value, count = float(typed), len(typed.as_tuple().digits)
    if count < FEWEST_DIGITS or not 1e-8 < value < 1e8:
        return None
    unit = 10.0 ** (typed.adjusted() - count + 1)
    below, above = (_ROUNDING * value,) * 2 if count >= _FULL_DIGITS else (unit / 2, unit)
    tallest = int(12 * 10 ** (count / 2 - 3)) + 3  # so a chance fit is rare at every length
    found = []
    for constant, size, power in _FORMS:
        q = Fraction(value**power / size).limit_denominator(tallest)
        height = q.numerator * q.denominator
        if 0 < height <= tallest and -below <= (q * size) ** (1 / power) - value < above:
            found.append((height, Rational(q) * constant if power == 1 else sqrt(q * constant)))
    best = min(found, key=lambda pair: pair[0], default=(0, None))[1]
    if best is not None and best.is_Rational and 10**_FULL_DIGITS % best.q == 0:
        # 0.99999 is no way to write 1, though 0.30000000000000004 is Python's 3/10.
        return best if count >= _FULL_DIGITS and best.q > 1 else None
    return best
