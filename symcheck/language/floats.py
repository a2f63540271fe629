"""What a float means: 0.1 is one tenth, but Python's 1/3 is only known to lie near its digits."""

from fractions import Fraction

import sympy

from symcheck.errors import Unsupported

_MAX_EXPONENT = 5000


def is_rounded(value: sympy.Float) -> bool:
    """Whether a float has more digits than people type."""
    return bool(value._prec <= 53 and float(f"{float(value):.14g}") != float(value))


def decimal(value: sympy.Float) -> Fraction:
    """The number that the digits spell."""
    if abs(value._mpf_[2]) > _MAX_EXPONENT:
        raise Unsupported("a float this large or small")
    return Fraction(repr(float(value)) if value._prec == 53 and float(value) else str(value))
