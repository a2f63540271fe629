"""Intervals that may be unbounded: enough to show that a formula is defined for ever.

Each operation raises `Undecided` unless it is defined throughout its arguments.
"""

from dataclasses import dataclass
from fractions import Fraction
from math import inf

from flint import arb, fmpq

from symcheck.evaluator.arithmetic.ranges import Range
from symcheck.evaluator.arithmetic.reals import Number, enclosure
from symcheck.evaluator.errors import Undecided

End = Fraction | float  # a float is ±∞
_LARGEST = 2**1000  # beyond this, arithmetic with ±∞ would overflow


@dataclass(frozen=True)
class Interval:
    lower: End = -inf
    upper: End = inf
    avoids_zero: bool = False  # even if an end is zero

    @staticmethod
    def around(number: Number) -> "Interval":
        value = enclosure(number)
        if not abs(value) < _LARGEST or (value != 0 and abs(value) * _LARGEST < 1):
            raise Undecided("a value too large or too small")
        if type(value) is arb:
            return Interval(_end(value.lower().fmpq()), _end(value.upper().fmpq()))
        return Interval(_end(value), _end(value))

    @staticmethod
    def of(allowed: Range) -> "Interval":
        lower = -inf if allowed.lower is None else _end(allowed.lower)
        upper = inf if allowed.upper is None else _end(allowed.upper)
        return Interval(lower, upper, fmpq(0) in allowed.excluded)

    @property
    def is_nonzero(self) -> bool:
        return self.avoids_zero or self.lower > 0 or self.upper < 0

    @property
    def is_positive(self) -> bool:
        return self.lower >= 0 and self.is_nonzero

    def is_within(self, allowed: Range) -> bool:
        outer = Interval.of(allowed)
        return (outer.lower <= self.lower and self.upper <= outer.upper) and all(
            self.is_nonzero if hole == 0 else not self.lower <= _end(hole) <= self.upper
            for hole in allowed.excluded
        )

    def __add__(self, other: "Interval") -> "Interval":
        are_alike = min(self.lower, other.lower) >= 0 or max(self.upper, other.upper) <= 0
        avoids_zero = are_alike and (self.is_nonzero or other.is_nonzero)
        return Interval(self.lower + other.lower, self.upper + other.upper, avoids_zero)

    def __mul__(self, other: "Interval") -> "Interval":
        pairs = ((a, b) for a in (self.lower, self.upper) for b in (other.lower, other.upper))
        ends = [a * b if a and b else Fraction(0) for a, b in pairs]
        return Interval(min(ends), max(ends), self.is_nonzero and other.is_nonzero)

    def __abs__(self) -> "Interval":
        least = max(self.lower, -self.upper, Fraction(0))
        return Interval(least, max(-self.lower, self.upper), self.is_nonzero)

    def __pow__(self, exponent: "Interval") -> "Interval":
        if exponent.lower == exponent.upper and (count := int(exponent.lower)) == exponent.lower:
            if count < 0 and not self.is_nonzero:
                raise Undecided("a divisor that may be zero")
            if count % 2 and self.lower < 0:
                return Interval(avoids_zero=self.is_nonzero)
            return abs(self)._power(exponent)
        if not self.is_positive and not (self.lower >= 0 and exponent.lower >= 0):
            raise Undecided("a power that may be undefined")
        return self._power(exponent)

    def _power(self, exponent: "Interval") -> "Interval":
        """Of a nonnegative base. Only a base in [0, 1] gives an upper bound."""
        upper: End = inf
        if self.upper <= 1 and exponent.lower >= 0:
            upper = self.upper if exponent.lower >= 1 else Fraction(1)
        least = Fraction(self.lower >= 1 and exponent.lower >= 0)
        return Interval(least, upper, self.is_nonzero)


def _end(value: fmpq) -> Fraction:
    return Fraction(int(value.p), int(value.q))
