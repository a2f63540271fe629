"""Decompositions of a matrix. Each names its factors, and lists the relations to assume."""

from dataclasses import dataclass
from typing import Any

import sympy
from sympy import Basic, Eq, Expr, Identity, S

from symcheck.errors import ShapeError
from symcheck.language import build
from symcheck.language.admit import admit
from symcheck.language.algebra import diag
from symcheck.language.build import relation, times, transpose
from symcheck.language.nodes import Array
from symcheck.language.quantifiers import quantified, stand_in
from symcheck.language.shapes import require_square, shape_of, shown
from symcheck.language.tree import as_count, raw


@dataclass(frozen=True)
class Decomposition:
    """matrix = left · diag(values) · rightᵀ, where `facts` hold."""

    left: Array
    values: Array
    right: Array
    facts: tuple[Basic, ...]

    @property
    def diagonal(self) -> Expr:
        return diag(self.values)

    def descending(self) -> Basic:
        """The assumption that the values are sorted, with the largest at subscript 0."""
        return ordered(self.values, sympy.Ge)


def ordered(values: Expr, order: type) -> Basic:
    i, j = stand_in("i", integer=True), stand_in("j", integer=True)
    guards = [relation(sympy.Le, *pair) for pair in ((S.Zero, i), (i, j))]
    guards += [relation(sympy.Lt, k, S(values.shape[0])) for k in (i, j)]
    return quantified([i, j], relation(order, values[i], values[j]), guards)


def eigendecomposition(matrix: Any, vectors: str = "U", values: str = "lambda") -> Decomposition:
    """A symmetric matrix as U·diag(λ)·Uᵀ, with U orthogonal.

    >>> from symcheck.printing import text
    >>> [text(fact) for fact in eigendecomposition(Array("A", 3, 3)).facts]
    ['A = U diag(λ) Uᵀ', 'U is orthogonal']
    """
    require_square(matrix := _matrix(matrix), "an eigendecomposition")
    size = matrix.shape[0]
    basis, spectrum = Array(vectors, size, size), Array(values, size, 1)
    return _decomposed(matrix, basis, spectrum, basis)


def svd(
    matrix: Any, left: str = "U", values: str = "sigma", right: str = "V", rank: Any = None
) -> Decomposition:
    """A matrix of this rank as U·diag(σ)·Vᵀ, with orthonormal columns in U and V, and σ > 0.

    By default the rank is the number of columns.
    """
    rows, columns = (matrix := _matrix(matrix)).shape
    rank = columns if rank is None else as_count(rank)
    spectrum = Array(values, rank, 1)
    positive = relation(sympy.Gt, spectrum[sympy.Dummy("i", integer=True)], S.Zero)
    return _decomposed(
        matrix, Array(left, rows, rank), spectrum, Array(right, columns, rank), positive
    )


def _decomposed(
    matrix: Expr, left: Array, values: Array, right: Array, *more: Basic
) -> Decomposition:
    product = times(times(left, diag(values)), transpose(right))
    bases = map(orthonormal, dict.fromkeys((left, right)))
    return Decomposition(left, values, right, (relation(Eq, matrix, product), *bases, *more))


def orthonormal(basis: Expr) -> Basic:
    """That the columns are."""
    if basis.is_square:
        return raw(sympy.AppliedPredicate, sympy.Q.orthogonal, basis)
    return relation(Eq, times(transpose(basis), basis), Identity(basis.shape[1]))


def _matrix(value: Any) -> Expr:
    if not shape_of(matrix := admit(value)):
        raise ShapeError(f"only a matrix can be decomposed, and {shown(matrix)} is a scalar")
    return matrix


def pseudo_inverse(matrix: Any) -> Expr:
    """The Moore–Penrose inverse A⁺."""
    return build.pseudo_inverse(admit(matrix))


def loewner(smaller: Any, larger: Any, strictly: bool = False) -> Basic:
    """smaller ⪯ larger: their difference is symmetric and positive semidefinite, or definite."""
    return build.semidefinite(build.minus(admit(larger), admit(smaller)), strictly)
