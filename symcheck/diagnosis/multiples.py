"""Names a number from its values at a few points: −2, 1/n, √(2π), 2ab."""

import math
from collections.abc import Iterable, Iterator, Sequence
from fractions import Fraction

import sympy
from sympy import Expr, S

from symcheck.language.tree import raw

TOLERANCE = 1e-10  # relative
MAX_DENOMINATOR = 1000
Values = Sequence[float]  # one for each point

_MOST_ALIKE = 8  # of the powers that vary alike, tried as the first of two factors
_POWERS = (S.One, S.NegativeOne, S(2), S(-2), S.Half, -S.Half)
_UNITS = (
    *((S.One, 1.0), (sympy.pi, math.pi), (1 / sympy.pi, 1 / math.pi)),
    *((sympy.log(2), math.log(2)), (1 / sympy.log(2), 1 / math.log(2))),
    (sympy.log(2 * sympy.pi), math.log(2 * math.pi)),
)


def constant(values: Values) -> Expr | None:
    """The value, if it is everywhere the same simple multiple of 1, π or a log, or a root."""
    first = values[0]
    if not 1e-9 < abs(first) < 1e9 or not all(is_close(first, value) for value in values):
        return None
    for unit, size in _UNITS:
        if (multiple := _fraction(first / size)) is not None:
            return multiple * unit
    for unit, size in _UNITS[:3]:
        if (multiple := _fraction(first**2 / size)) is not None:
            return int(math.copysign(1, first)) * sympy.sqrt(multiple * unit)
    return None


def is_close(a: float, b: float) -> bool:
    return math.isclose(a, b, rel_tol=TOLERANCE)


def _fraction(value: float) -> Expr | None:
    near = Fraction(value).limit_denominator(MAX_DENOMINATOR)
    is_simple = near.denominator == 1 or abs(near.numerator) <= MAX_DENOMINATOR
    return sympy.Rational(near) if is_simple and is_close(float(near), value) else None


class Monomials:
    """Products of at most two powers of some known quantities, looked up by how they vary."""

    def __init__(self, quantities: Iterable[tuple[Expr, Values]]) -> None:
        self._powers: dict[tuple[float, ...], list[tuple[Expr, Expr, Values]]] = {}
        usable = [(quantity, values) for quantity, values in quantities if all(values)]
        for exponent in _POWERS:
            for quantity, values in usable:
                if (exponent.is_Integer or min(values) > 0) and _is_moderate(values):
                    powers = [value ** float(exponent) for value in values]
                    self._powers.setdefault(_trend(powers), []).append((quantity, exponent, powers))

    def named(self, values: Values, most: int = 2) -> tuple[Expr, ...] | None:
        """A constant, and up to `most` powers, whose product has these values."""
        if not all(values) or not _is_moderate(values):
            return None
        if number := constant(values):
            return (number,)
        alike = self._powers.get(_trend(values), []) if most else []
        for factor, rest in self._divided(values, alike):
            if number := constant(rest):
                return number, factor
        for powers in self._powers.values() if most > 1 else ():
            rest = [value / power for value, power in zip(values, powers[0][2])]
            if _trend(rest) in self._powers:
                for factor, rest in self._divided(values, powers[:_MOST_ALIKE]):
                    if others := self.named(rest, most - 1):
                        return others[0], factor, *others[1:]
        return None

    @staticmethod
    def _divided(
        values: Values, powers: Iterable[tuple[Expr, Expr, Values]]
    ) -> Iterator[tuple[Expr, Values]]:
        for quantity, exponent, sizes in powers:
            factor = quantity if exponent == 1 else raw(sympy.Pow, quantity, exponent)
            yield factor, [value / size for value, size in zip(values, sizes)]


def _is_moderate(values: Values) -> bool:
    return all(1e-50 < abs(value) < 1e50 for value in values)


def _trend(values: Values) -> tuple[float, ...]:
    """The same for any two lists that differ by a constant factor."""
    return tuple(round(math.log(abs(value / values[0])), 6) for value in values[1:])
