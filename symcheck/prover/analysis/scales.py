"""Sums of scales, such as 2·X − ½ + O(1/X), as X goes to +∞.

A scale is exp(Σ c·b), where each base b is X, log X, log log X, … or itself a scale that grows.
Invariant: the function is the sum of the terms plus O(error), and the terms strictly fall in size.
Where an order depends on the sign of a parameter, that parameter is noted, and nothing follows.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cmp_to_key
from typing import TYPE_CHECKING, TypeAlias

from symcheck.errors import Unsupported
from symcheck.prover.budget import spend
from symcheck.prover.normal import algebra
from symcheck.prover.normal.polynomial import NIL, UNIT, Poly, read
from symcheck.terms import formulas as f
from symcheck.terms.term import ONE, Term

if TYPE_CHECKING:
    from symcheck.prover.context import Context

Base: TypeAlias = "int | Scale"  # the integer k is the k-fold logarithm of X
Scale: TypeAlias = "frozenset[tuple[Base, Term]]"

CONSTANT: Scale = frozenset()


def iterated_log(times: int) -> Scale:
    return frozenset([(times + 1, ONE)])


def _as_scale(base: Base) -> Scale:
    return iterated_log(base) if isinstance(base, int) else base


def _as_base(scale: Scale) -> Base:
    (base, exponent), *others = scale
    return base - 1 if isinstance(base, int) and base and exponent == ONE and not others else scale


class TooCoarse(Unsupported):
    """All known terms cancelled; more of them may help."""


@dataclass(frozen=True)
class Expansion:
    terms: tuple[tuple[Scale, Poly], ...]
    error: Scale | None = None

    @property
    def size(self) -> Scale | None:
        """The function is O(size); None if it is 0."""
        return self.terms[0][0] if self.terms else self.error


class Growth:
    """Arithmetic on expansions of at most `order` terms."""

    def __init__(self, context: Context, order: int) -> None:
        self.context, self.order = context, order

    def sign(self, value: Poly, wanted: tuple[f.Signs, ...] = (f.POSITIVE, f.NEGATIVE)) -> f.Signs:
        if (possible := self.context.signs(value)) not in wanted:
            self.context.trace.wanted_signs[value.term] = None
            raise Unsupported("a limit that depends on the sign of a parameter")
        return possible

    def times(self, a: Scale, b: Scale, exponent: Poly = UNIT) -> Scale:
        """a·bᵉ."""
        exponents = {base: read(own) for base, own in a}
        for written, own in b:
            base = next((old for old in exponents if self._is_one_base(old, written)), written)
            total = exponents.get(base, NIL) + self.context.product(read(own), exponent)
            exponents[base] = algebra.simplest(self.context, total)
        return frozenset((base, own.term) for base, own in exponents.items() if own)

    def _is_one_base(self, a: Base, b: Base) -> bool:
        if a == b or (isinstance(a, int) and isinstance(b, int)):
            return a == b
        return self.is_one_scale(_as_scale(a), _as_scale(b))

    def is_one_scale(self, a: Scale, b: Scale) -> bool:
        """Equal scales may be written differently, as X^(√2 − 1) and X^(1/(1 + √2)) are."""
        return a == b or not self.times(a, b, -UNIT)

    def compare(self, a: Scale, b: Scale) -> int:
        spend(2)
        if not (ratio := self.times(a, b, -UNIT)):
            return 0
        exponents = dict(ratio)
        exponent = exponents[max(exponents, key=cmp_to_key(self._compare_bases))]
        return 1 if self.sign(read(exponent)) == f.POSITIVE else -1

    def _compare_bases(self, a: Base, b: Base) -> int:
        if isinstance(a, int) and isinstance(b, int):
            return b - a
        return self.compare(_as_scale(a), _as_scale(b))

    def made(self, terms: Iterable[tuple[Scale, Poly]], *errors: Scale | None) -> Expansion:
        by_size = cmp_to_key(self.compare)
        error = max((scale for scale in errors if scale is not None), key=by_size, default=None)
        sums: dict[Scale, Poly] = {}
        for written, coefficient in terms:
            alike = (old for old in sums if self.is_one_scale(old, written))
            scale = written if written in sums else next(alike, written)
            sums[scale] = sums.get(scale, NIL) + coefficient
        simple = ((scale, algebra.simplest(self.context, c)) for scale, c in sums.items())
        kept = [(s, c) for s, c in simple if c and (error is None or self.compare(s, error) > 0)]
        kept.sort(key=lambda term: by_size(term[0]), reverse=True)
        return Expansion(
            tuple(kept[: self.order]), kept[self.order][0] if kept[self.order :] else error
        )

    def constant(self, value: Poly, scale: Scale = CONSTANT) -> Expansion:
        return Expansion(((scale, value),) if value else ())

    def add(self, *parts: Expansion) -> Expansion:
        return self.made((term for part in parts for term in part.terms), *(p.error for p in parts))

    def multiply(self, a: Expansion, b: Expansion) -> Expansion:
        if a.size is None or b.size is None:
            return Expansion(())
        product = self.context.product
        terms = ((self.times(s, r), product(x, y)) for s, x in a.terms for r, y in b.terms)
        errors = ((a.size, b.error), (b.size, a.error))
        return self.made(terms, *(self.times(s, error) for s, error in errors if error is not None))

    def series(self, coefficient: Callable[[int], Poly], small: Expansion) -> Expansion:
        """A power series that converges near 0, at a function that tends to 0."""
        total, power = [self.constant(coefficient(0))], self.constant(UNIT)
        if small.size is None:
            return total[0]
        for degree in range(1, self.order):
            power = self.multiply(power, small)
            total.append(self.multiply(self.constant(coefficient(degree)), power))
        rest = self.times(CONSTANT, small.size, UNIT * self.order)
        return self.add(*total, Expansion((), rest))

    def leading(self, value: Expansion) -> tuple[Scale, Poly, Expansion]:
        """(s, c, ε) with the value c·s·(1 + ε), where c ≠ 0 and ε tends to 0."""
        if not value.terms:
            raise TooCoarse("a limit in which too many terms cancel")
        scale, coefficient = value.terms[0]
        self.sign(coefficient, (f.POSITIVE, f.NEGATIVE, f.NONZERO))
        divisor = self.constant(
            self.context.reciprocal(coefficient), self.times(CONSTANT, scale, -UNIT)
        )
        return scale, coefficient, self.multiply(Expansion(value.terms[1:], value.error), divisor)

    def parts(self, value: Expansion) -> tuple[Expansion, Poly, Expansion]:
        """What grows, what stays, and what tends to 0."""
        if value.error is not None and self.compare(value.error, CONSTANT) >= 0:
            raise TooCoarse("a limit that cannot be told from the leading terms")
        sized = [(self.compare(term[0], CONSTANT), term) for term in value.terms]
        large, small = (tuple(term for side, term in sized if side == s) for s in (1, -1))
        return (
            Expansion(large),
            next((c for side, (_, c) in sized if not side), NIL),
            Expansion(small, value.error),
        )

    def exponential(self, large: Expansion) -> Scale:
        return frozenset((_as_base(scale), c.term) for scale, c in large.terms)

    def logarithm(self, scale: Scale) -> Expansion:
        return self.made((_as_scale(base), read(exponent)) for base, exponent in scale)
