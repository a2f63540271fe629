"""Forward differentiation: a value with its first derivatives, nested for higher ones.

Each differentiation has its own tag, and a later tag wraps the earlier ones, so nested
derivatives never mix. A slope that is absent is zero. A jet stays a jet even when all its slopes
vanish, so that a kink under a derivative is always noticed.
"""

from itertools import count
from typing import Any

new_tag = count().__next__


class Jet:
    __slots__ = ("slopes", "tag", "value")

    def __init__(self, tag: int, value: Any, slopes: dict[Any, Any]) -> None:
        self.tag = tag
        self.value = value
        self.slopes = slopes

    def chain(self, value: Any, slope: Any) -> "Jet":
        """f(self), given f and f′ at this jet's value."""
        return Jet(self.tag, value, {key: slope * own for key, own in self.slopes.items()})

    def __add__(self, other: Any) -> "Jet":
        if type(other) is not Jet or other.tag < self.tag:
            return Jet(self.tag, self.value + other, self.slopes)
        if other.tag > self.tag:
            return other + self
        slopes = self.slopes.copy()
        for key, slope in other.slopes.items():
            slopes[key] = slopes[key] + slope if key in slopes else slope
        return Jet(self.tag, self.value + other.value, slopes)

    def __mul__(self, other: Any) -> "Jet":
        if type(other) is not Jet or other.tag < self.tag:
            return self.chain(self.value * other, other)
        if other.tag > self.tag:
            return other * self
        product = self.chain(self.value * other.value, other.value)
        slopes = product.slopes
        for key, slope in other.slopes.items():
            term = self.value * slope
            slopes[key] = slopes[key] + term if key in slopes else term
        return product

    __radd__ = __add__
    __rmul__ = __mul__

    def __neg__(self) -> "Jet":
        return Jet(self.tag, -self.value, {key: -slope for key, slope in self.slopes.items()})

    def __sub__(self, other: Any) -> "Jet":
        return self.__add__(-other)

    def __rsub__(self, other: Any) -> "Jet":
        return (-self).__add__(other)


def plain(number: Any) -> Any:
    """The value without any derivatives."""
    while type(number) is Jet:
        number = number.value
    return number


def split(number: Any, tag: int) -> tuple[Any, dict[Any, Any]]:
    """The value and the slopes for the latest differentiation."""
    if type(number) is Jet and number.tag == tag:
        return number.value, number.slopes
    return number, {}
