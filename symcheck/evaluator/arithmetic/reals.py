"""Real numbers: exact rationals where possible, else balls that contain the true value.

A question about a number gets a certain answer, or raises `Undecided`.
"""

from abc import ABC, abstractmethod
from fractions import Fraction
from typing import Any

import sympy
from flint import arb, fmpq

from symcheck.evaluator.arithmetic.jets import Jet, plain
from symcheck.evaluator.errors import Undecided, Undefined

Number = Any  # fmpq, arb, a Formal, or a Jet of these

ZERO, ONE, HALF = fmpq(0), fmpq(1), fmpq(1, 2)
MAX_BITS = 8192  # a longer rational becomes a ball
_HUGE = arb(2) ** MAX_BITS
_TINY = 1 / _HUGE


class Formal(ABC):
    """A number that is kept as a formula. It adds and multiplies with the others."""

    @abstractmethod
    def enclosure(self) -> Number:
        """A rational or a ball, or `Undecided`."""

    @abstractmethod
    def apply(self, function: type) -> Number:
        """One of the functions of one argument."""

    @abstractmethod
    def power(self, exponent: Number) -> Number: ...

    @abstractmethod
    def __add__(self, other: Number) -> Number: ...

    @abstractmethod
    def __mul__(self, other: Number) -> Number: ...

    def __radd__(self, other: Number) -> Number:
        return self + other

    def __rmul__(self, other: Number) -> Number:
        return self * other

    def __neg__(self) -> Number:
        return self * -ONE

    def __sub__(self, other: Number) -> Number:
        return self + -other

    def __rsub__(self, other: Number) -> Number:
        return -self + other


def enclosure(number: Number) -> fmpq | arb:
    number = plain(number)
    return number if type(number) in (fmpq, arb) else number.enclosure()


def sign(number: Number) -> int:
    number = enclosure(number)
    if number == 0:  # fmpq.is_zero() is always False in python-flint 0.9
        return 0
    if number > 0:
        return 1
    if number < 0:
        return -1
    raise Undecided("a value too close to zero")


def compare(a: Number, b: Number) -> int:
    """The sign of a − b. One ball stands for one number, so it equals itself."""
    return 0 if a is b else sign(a - b)


def is_zero(number: Number) -> bool:
    """Exactly zero, with no derivatives."""
    return type(number) in (fmpq, arb) and number == 0


def whole(number: Number) -> int | None:
    """The number as an integer, or None if it certainly is none."""
    number = enclosure(number)
    if type(number) is fmpq:
        return int(number.p) if number.q == 1 else None
    if number.is_finite() and not number.contains_integer():
        return None
    if number.is_exact() and abs(number) < _HUGE:
        return int(number.unique_fmpz())
    raise Undecided("a value too close to an integer")


def integer(number: Number, role: str) -> int:
    """A subscript, size or limit."""
    if type(number) is Jet:
        raise Undecided(f"a derivative by {role}")
    value = whole(number)
    if value is None:
        raise Undefined(f"{role} is not an integer")
    return value


def tamed(number: Number) -> Number:
    """The same number, in bounded space."""
    if type(number) is fmpq:
        return number if number.height_bits() <= MAX_BITS else arb(number)
    if type(number) is Jet and type(value := plain(number)) is fmpq:
        return number if value.height_bits() <= MAX_BITS else number * arb(1)
    return number


def midpoint(number: Number) -> fmpq:
    """A rational near the number."""
    number = enclosure(number)
    if type(number) is fmpq:
        return number
    if not abs(number) < _HUGE:
        raise Undecided("a value too large")
    middle = number.mid()
    return ZERO if abs(middle) < _TINY else middle.fmpq()


def nearest_fraction(number: fmpq, largest_denominator: int) -> fmpq:
    near = Fraction(int(number.p), int(number.q)).limit_denominator(largest_denominator)
    return fmpq(near.numerator, near.denominator)


def to_sympy(number: fmpq) -> sympy.Rational:
    return sympy.Rational(int(number.p), int(number.q))


def of_float(number: sympy.Float, is_widened: bool) -> Number:
    """The decimal that was typed, widened by whatever rounding may have done to it."""
    _, _, exponent, length = number._mpf_
    if abs(exponent) > MAX_BITS:
        raise Undecided("a float with an enormous exponent")
    rational = sympy.Rational(number)
    exact = fmpq(rational.p, rational.q)
    if length <= min(number._prec // 2, 24) and -24 <= exponent <= 24:
        return exact  # 0.5 and 2.0 were not rounded
    if not is_widened:
        decimal = sympy.Rational(
            repr(float(number)) if number._prec == 53 and abs(exponent) < 900 else str(number)
        )
        return fmpq(decimal.p, decimal.q)
    radius = abs(exact) / 2 ** max(min(number._prec, 53) - 6, 1)
    if len(f"{float(number):.15e}".split("e")[0].strip("-0")) > 13:
        # So many digits come from arithmetic, such as 1 − 0.999999, which may have cancelled.
        radius += abs(exact) / 10**9 + fmpq(1, 10**14)
    return arb(exact) + arb(0, arb(radius).upper())
