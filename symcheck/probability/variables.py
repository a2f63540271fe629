"""Symbols that know what they range over, for derivations in Python."""

from typing import Any

from sympy import Basic, Expr, S, Symbol

from symcheck.language.nodes import Array
from symcheck.probability import spaces


class Ranging(Symbol):
    """A scalar variable with its space."""

    __slots__ = ("space",)
    space: spaces.Space

    def __new__(cls, name: str, space: spaces.Space) -> "Ranging":
        flags = {"integer" if space.is_discrete else "real": True}
        symbol: Ranging = Symbol.__xnew__(cls, name, **flags)
        symbol.space = space
        return symbol

    def _hashable_content(self) -> tuple[Any, ...]:
        return (*super()._hashable_content(), self.space)

    def __getnewargs_ex__(self) -> tuple[tuple[Any, ...], dict[str, Any]]:
        return (self.name, self.space), {}


class WeightedVector(Array):
    """A column that has a density by some measure."""


class EuclideanVector(Array):
    """A column that ranges over all of ℝᵈ."""


def counting(size: Expr) -> spaces.Space:
    if size is S.Infinity:
        return spaces.COUNTS
    return spaces.BINARY if size == 2 else spaces.Integers(S.Zero, size - 1)


def space_of(symbol: Basic) -> spaces.Space | None:
    if isinstance(symbol, WeightedVector):
        return spaces.weighted(symbol.name, symbol)
    if isinstance(symbol, EuclideanVector):
        return spaces.Vectors()
    return symbol.space if isinstance(symbol, Ranging) else None
