"""The values that one symbol, or each element of one array, may take."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from random import Random

import sympy
from flint import fmpq
from sympy import Basic

from symcheck.evaluator.arithmetic.reals import ONE, ZERO, Number, enclosure, to_sympy

# For each flag, the signs at which it is true.
_SIGNS = {
    **{"positive": {1}, "negative": {-1}, "zero": {0}},
    **{"nonnegative": {0, 1}, "nonpositive": {-1, 0}, "nonzero": {-1, 1}},
}
_TRUE_OF_REALS = {"real", "complex", "finite", "commutative", "hermitian"}
_FALSE_OF_REALS = {"imaginary", "infinite", "antihermitian"}
_TRUE_OF_INTEGERS = {"integer", "rational", "algebraic"}
_FALSE_OF_INTEGERS = {"noninteger", "irrational", "transcendental"}
_SHARES = tuple(fmpq(p, q) for p, q in ((1, 2), (1, 3), (3, 4), (1, 5), (2, 3), (1, 10), (6, 7)))


@dataclass(frozen=True)
class Range:
    lower: fmpq | None = None
    upper: fmpq | None = None
    excluded: tuple[fmpq, ...] = ()  # open ends among them
    integer: bool = False
    choices: tuple[fmpq, ...] | None = None
    flags: tuple[tuple[str, bool], ...] = ()  # the rarer ones, such as even and prime

    @property
    def is_discrete(self) -> bool:
        return self.integer or self.choices is not None

    def at_least(self, bound: fmpq) -> "Range":
        return (
            self if self.lower is not None and self.lower >= bound else replace(self, lower=bound)
        )

    def at_most(self, bound: fmpq) -> "Range":
        return (
            self if self.upper is not None and self.upper <= bound else replace(self, upper=bound)
        )

    def without(self, value: fmpq) -> "Range":
        return replace(self, excluded=(*self.excluded, value))

    def among(self, values: Sequence[fmpq]) -> "Range":
        kept = (value for value in values if self.choices is None or value in self.choices)
        return replace(self, choices=tuple(kept))

    def contains(self, value: Number) -> bool:
        """Whether the rational, or all of the ball, certainly lies in the range."""
        if self is _EVERYTHING:
            return True
        value = enclosure(value)
        if self.lower is not None and not value >= self.lower:
            return False
        if self.upper is not None and not value <= self.upper:
            return False
        if type(value) is not fmpq:
            apart = all(value < hole or value > hole for hole in self.excluded)
            return apart and not self.is_discrete and not self.flags
        if value in self.excluded or (self.integer and value.q != 1):
            return False
        if self.choices is not None and value not in self.choices:
            return False
        return all(getattr(to_sympy(value), f"is_{flag}") is truth for flag, truth in self.flags)

    def near(self, wish: fmpq, chance: Random) -> fmpq | None:
        """The wished value if it is allowed, else one in its spirit."""
        if self.contains(wish):
            return wish
        if self.choices is not None:
            allowed = [value for value in self.choices if self.contains(value)]
            return chance.choice(allowed) if allowed else None
        for step in range(24):
            value = self._moved_inside(abs(wish) + step, chance)
            if self.contains(value):
                return value
        return None

    def _moved_inside(self, distance: fmpq, chance: Random) -> fmpq:
        if self.lower is not None and self.upper is not None:
            value = self.lower + (self.upper - self.lower) * chance.choice(_SHARES)
            return fmpq(value.round()) if self.integer else value
        if self.upper is not None:
            value = self.upper - distance
            return fmpq(value.floor()) if self.integer else value
        value = distance + (self.lower or ZERO)
        if self.integer:
            return fmpq(value.ceil())
        return value + ONE / 2 if self.flags and chance.random() < 0.5 else value


_EVERYTHING = Range()


@lru_cache(maxsize=1 << 10)
def range_of_flags(symbol: Basic) -> Range:
    """What a symbol's flags allow."""
    if isinstance(symbol, sympy.MatrixSymbol):
        return _EVERYTHING
    flags = dict(symbol.assumptions0 if isinstance(symbol, Basic) else symbol.default_assumptions)
    if isinstance(symbol, sympy.IndexedBase):
        flags |= symbol.label.assumptions0
    integer, signs, rare = bool(flags.get("integer")), {-1, 0, 1}, []
    for flag, truth in sorted(flags.items()):
        name = flag.removeprefix("extended_")
        if truth is None or name in _TRUE_OF_REALS | _FALSE_OF_REALS:
            continue
        if name in _SIGNS:
            signs = signs & _SIGNS[name] if truth else signs - _SIGNS[name]
        elif name in ("prime", "composite") and not truth and flags.get("positive") is False:
            continue
        elif not (integer and name in _TRUE_OF_INTEGERS | _FALSE_OF_INTEGERS):
            rare.append((flag, truth))
    allowed = Range(
        lower=None if -1 in signs else ZERO,
        upper=None if 1 in signs else ZERO,
        excluded=() if 0 in signs else (ZERO,),
        integer=integer,
        flags=tuple(rare),
    )
    return _EVERYTHING if allowed == _EVERYTHING else allowed
