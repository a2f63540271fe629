"""Draws the values of a point, in a given style. Whatever is drawn is checked afterwards."""

from collections.abc import Sequence
from dataclasses import dataclass
from random import Random
from typing import Literal

import sympy
from flint import fmpq

from symcheck.evaluator import matrices
from symcheck.evaluator.matrices import Matrix, table
from symcheck.evaluator.point import WEIGHT, Owner, Point, Slot, Variable
from symcheck.evaluator.reals import ONE, ZERO
from symcheck.evaluator.signals import Undecided

Pool = tuple[fmpq, ...]


def pool(*values: int | fmpq) -> Pool:
    return tuple(map(fmpq, values))


def signed(values: Pool) -> Pool:
    return (*values, *(-value for value in values))


def scaled(values: Pool, factor: int | fmpq) -> Pool:
    return tuple(value * factor for value in values)


POSITIVE = tuple(fmpq(p, q) for q in (3, 4, 5, 7) for p in range(1, 3 * q) if p % q)
GENERIC = signed(POSITIVE)
UNIT = tuple(value for value in POSITIVE if value < 1)
SQUARES = (*pool(1, 4, 9), fmpq(1, 4), fmpq(4, 9), fmpq(9, 4), fmpq(1, 9), fmpq(16, 25))


@dataclass(frozen=True)
class Style:
    sizes: tuple[int, ...]  # for the first size, the second, and so on round
    values: Pool = GENERIC
    matrices: Literal["any", "definite", "singular"] = "any"
    at_bounds: bool = False  # prefer the ends of ranges, and equality in ≤
    outcomes: int = 3
    is_iid: bool = False
    precision: int = 256
    work: int = 400_000


class Drawer:
    def __init__(self, style: Style, chance: Random, sizes: Sequence[Owner]) -> None:
        self.style = style
        self.chance = chance
        self.sizes = sizes

    def __call__(self, point: Point, slot: Slot) -> fmpq:
        owner, key = slot
        about = point.variables[owner]
        if "diagonal" in about.properties and key[0] != key[1]:
            return ZERO
        if key == (0, 0) and owner in point.shapes and not about.is_random:
            self._fill(point, owner, about)
            if slot in point.values:
                return point.values[slot]
        value = about.range.near(self._wish(point, slot, about), self.chance)
        if value is None:
            raise Undecided(f"no value of {owner} fits its flags and bounds")
        return value

    def redraw(self, point: Point, slot: Slot) -> None:
        """Another value. A size gets any that is near the style's."""
        owner, about = slot[0], point.variables[slot[0]]
        if about.is_size:
            wish = fmpq(self.chance.randint(1, max(self.style.sizes) + 2))
            if (value := about.range.near(wish, self.chance)) is not None:
                point.values[slot] = value
        elif about.properties - {"symmetric"}:
            for other in [other for other in point.values if other[0] == owner]:
                if other not in point.fixed:
                    del point.values[other]
        else:
            point.values.pop(slot, None)

    def _wish(self, point: Point, slot: Slot, about: Variable) -> fmpq:
        chance, style, allowed = self.chance, self.style, about.range
        if slot[0] is WEIGHT:
            # With these, a variable of two outcomes has a rational standard deviation.
            return fmpq(chance.choice((1, 1, 4) if point.outcomes == 2 else (1, 1, 2, 3)))
        if slot[0] in self.sizes:
            size = style.sizes[self.sizes.index(slot[0]) % len(style.sizes)]
            return fmpq(max(size, 1) if about.is_dimension else size)
        if style.at_bounds and chance.random() < 0.5:
            ends = [end for end in (allowed.lower, allowed.upper) if end is not None]
            if ends:
                return chance.choice(ends)
        if about.is_index or about.is_size:
            return fmpq(self._index(point, about))
        wish = chance.choice(style.values)
        if point.is_iid and allowed.lower == 0 and allowed.upper is None:
            wish = chance.choice(SQUARES)  # it may be a variance
        if allowed.integer and wish.q != 1:
            return fmpq((2 * wish).round())
        return -wish if allowed.lower == 0 and wish < 0 else wish

    def _index(self, point: Point, about: Variable) -> int:
        sizes = [int(point.at((size, ())).floor()) for size in self.sizes] or [3]
        size, first = max(self.chance.choice(sizes), 1), 0 if about.is_matrix_index else 1
        if self.chance.random() < 0.2:
            return self.chance.choice((first - 1, size + first, 0, -1))
        return self.chance.randrange(first, size + first)

    def _fill(self, point: Point, owner: Owner, about: Variable) -> None:
        """Draw a whole matrix at once, if its entries must fit together."""
        assert isinstance(owner, sympy.MatrixSymbol)
        rows, columns = point.shapes[owner]
        kind, properties = self.style.matrices, about.properties
        if not properties - {"symmetric"} and (kind == "any" or min(rows, columns) == 1):
            return
        point.meter.spend(3 * max(rows, columns) ** 3)
        if "orthonormal" in properties:
            square = self._orthogonal(max(rows, columns), about)
            matrix = [row[:columns] for row in square[:rows]]
        elif "idempotent" in properties:
            matrix = self._projection(rows, about)
        elif "definite" in properties or (kind != "singular" and rows == columns):
            if "semidefinite" not in properties and kind == "any":
                return
            matrix = self._gram(rows)
        elif kind == "singular":
            rank = self.chance.randint(min(rows, columns) > 1, min(rows, columns) - 1)
            left = self._any(rows, max(rank, 1))
            right = (
                matrices.transpose(left) if about.is_symmetric else self._any(len(left[0]), columns)
            )
            matrix = matrices.times(matrices.times(left, right), ONE if rank else ZERO)
        else:
            return
        for i, row in enumerate(matrix):
            for j, entry in enumerate(row):
                kept = i == j or "diagonal" not in properties
                if kept and about.range.contains(entry):
                    point.values.setdefault((owner, point.stored_key(about, (i, j))), entry)

    def _any(self, rows: int, columns: int) -> Matrix:
        return table(rows, columns, lambda i, j: self.chance.choice(self.style.values))

    def _gram(self, size: int) -> Matrix:
        lower = self._any(size, size)
        for i, row in enumerate(lower):
            row[i:] = [ONE if row[i] == 0 else row[i]] + [ZERO] * (size - i - 1)
        return matrices.times(lower, matrices.transpose(lower))

    def _signs(self, size: int, values: tuple[int, int]) -> Matrix:
        return table(size, size, lambda i, j: fmpq(self.chance.choice(values) if i == j else 0))

    def _rotation(self, size: int) -> Matrix:
        """The Cayley transform of a skew matrix."""
        seed, unit = self._any(size, size), matrices.identity(size)
        skew = table(size, size, lambda i, j: seed[min(i, j)][max(i, j)] * ((i > j) - (i < j)))
        backward = matrices.plus(unit, matrices.times(skew, -ONE))
        return matrices.times(backward, matrices.inverse(matrices.plus(unit, skew)))

    def _conjugate(self, middle: Matrix, about: Variable) -> Matrix:
        if "diagonal" in about.properties:
            return middle
        size = len(middle)
        basis = self._rotation(size) if about.is_symmetric else self._gram(size)
        return matrices.times(matrices.times(basis, middle), matrices.inverse(basis))

    def _orthogonal(self, size: int, about: Variable) -> Matrix:
        signs = self._signs(size, (1, 1) if "semidefinite" in about.properties else (1, -1))
        if about.is_symmetric:
            return self._conjugate(signs, about)
        return matrices.times(self._rotation(size), signs)

    def _projection(self, size: int, about: Variable) -> Matrix:
        return self._conjugate(self._signs(size, (0, 1)), about)
