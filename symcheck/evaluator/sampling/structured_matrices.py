"""Matrices with a property, such as orthogonal or positive definite, built exactly in rationals."""

from collections.abc import Sequence, Set
from random import Random

import sympy
from flint import fmpq
from sympy import Basic, Q
from sympy.assumptions import AppliedPredicate

from symcheck.evaluator.arithmetic.matrices import (
    Matrix,
    identity,
    inverse,
    plus,
    product,
    table,
    times,
    transpose,
)
from symcheck.evaluator.arithmetic.reals import ONE, ZERO
from symcheck.language import nodes, notation

_PROPERTIES = {
    Q.symmetric: {"symmetric"},
    Q.diagonal: {"symmetric", "diagonal"},
    Q.orthogonal: {"orthonormal"},
    Q.positive_definite: {"symmetric", "semidefinite", "definite"},
    nodes.positive_semidefinite: {"symmetric", "semidefinite"},
}


def stated_properties(statement: Basic) -> tuple[Basic, set[str]] | None:
    """The matrix, and the properties, that a statement is about."""
    if isinstance(statement, AppliedPredicate) and statement.function in _PROPERTIES:
        return statement.arguments[0], _PROPERTIES[statement.function]
    if not isinstance(statement, sympy.Eq):
        return None
    for left, right in (statement.args, statement.args[::-1]):
        factors = _factors(left)
        owner = factors[0].args[0] if isinstance(factors[0], sympy.Transpose) else factors[0]
        if not isinstance(owner, sympy.MatrixSymbol):
            continue
        flipped, is_unit = sympy.Transpose(owner), right == 1 or isinstance(right, sympy.Identity)
        if factors == (flipped,) and right == owner:
            return owner, {"symmetric"}
        if factors in ((flipped, owner), (owner, flipped)) and is_unit:
            return owner, {"orthonormal"}
        if factors == (owner, owner) and right == owner:
            return owner, {"idempotent"}
    return None


def _factors(node: Basic) -> tuple[Basic, ...]:
    if isinstance(node, notation.Norm) and node.args[1] == 2:
        node = notation.SquaredNorm(node.args[0])
    while isinstance(node, nodes.Notation | nodes.AsScalar):
        node = notation.meaning(node) if isinstance(node, nodes.Notation) else node.args[0]
    if isinstance(node, sympy.MatPow) and node.args[1] == 2:
        return node.args[0], node.args[0]
    return node.args if isinstance(node, sympy.MatMul) else (node,)


class Builder:
    """Builds matrices from random entries."""

    def __init__(self, chance: Random, values: Sequence[fmpq]) -> None:
        self.chance = chance
        self.values = values

    def having(self, properties: Set[str], rows: int, columns: int, is_singular: bool) -> Matrix:
        """Singular if that is asked for and the properties allow it."""
        if "orthonormal" in properties:
            size = max(rows, columns)
            signs = self._diagonal(size, (1,) if "semidefinite" in properties else (1, -1))
            if "symmetric" in properties:
                return self._conjugate(signs, properties)
            return [row[:columns] for row in times(self._rotation(size), signs)[:rows]]
        if "idempotent" in properties:
            return self._conjugate(self._diagonal(rows, (0, 1)), properties)
        if is_singular and "definite" not in properties:
            matrix = self._low_rank(rows, columns, "symmetric" in properties)
        elif "semidefinite" in properties:
            matrix = self._definite(rows)
        else:
            matrix = self._any(rows, columns)
        if "diagonal" in properties:
            return table(rows, columns, lambda i, j: matrix[i][j] if i == j else ZERO)
        if "symmetric" in properties:
            return table(rows, columns, lambda i, j: matrix[min(i, j)][max(i, j)])
        return matrix

    def _any(self, rows: int, columns: int) -> Matrix:
        return table(rows, columns, lambda i, j: self.chance.choice(self.values))

    def _diagonal(self, size: int, values: tuple[int, ...]) -> Matrix:
        return table(size, size, lambda i, j: fmpq(self.chance.choice(values) if i == j else 0))

    def _low_rank(self, rows: int, columns: int, is_symmetric: bool) -> Matrix:
        if min(rows, columns) == 1:
            return table(rows, columns, lambda i, j: ZERO)
        left = self._any(rows, rank := self.chance.randrange(1, min(rows, columns)))
        return product(left, transpose(left) if is_symmetric else self._any(rank, columns))

    def _definite(self, size: int) -> Matrix:
        """LLᵀ"""
        lower = self._any(size, size)
        for i, row in enumerate(lower):
            row[i:] = [ONE if row[i] == 0 else row[i]] + [ZERO] * (size - i - 1)
        return product(lower, transpose(lower))

    def _rotation(self, size: int) -> Matrix:
        """The Cayley transform of a skew matrix."""
        seed, unit = self._any(size, size), identity(size)
        skew = table(size, size, lambda i, j: seed[min(i, j)][max(i, j)] * ((i > j) - (i < j)))
        return product(plus(unit, times(skew, -ONE)), inverse(plus(unit, skew)))

    def _conjugate(self, middle: Matrix, properties: Set[str]) -> Matrix:
        if "diagonal" in properties:
            return middle
        basis = (self._rotation if "symmetric" in properties else self._definite)(len(middle))
        return product(times(basis, middle), inverse(basis))
