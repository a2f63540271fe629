"""Vectors, matrices and sums that SymPy cannot build, or builds unfaithfully."""

from collections.abc import Callable
from typing import Any

import sympy
from sympy import Expr, S

from symcheck.errors import InputError
from symcheck.language import build, notation
from symcheck.language.admit import admit, operand
from symcheck.language.nodes import ONE, PLUS_MINUS, Array, Composite, Table
from symcheck.language.shapes import (
    require_scalar,
    require_square,
    require_vector,
    shape_of,
    with_shape,
)
from symcheck.language.tree import as_count, evaluated, raw
from symcheck.language.written import as_written


def vector(name: str, length: Any) -> Array:
    """A column vector w whose entries are w[j], counted from 0."""
    return Array(name, length, 1)


def matrix(name: str, rows: Any, columns: Any) -> Array:
    """A matrix X whose rows are X[i], as column vectors, and whose entries are X[i, j]."""
    return Array(name, rows, columns)


def scalar(value: Any) -> Expr:
    """A 1×1 matrix as a true scalar."""
    return require_scalar(admit(value), "the argument of scalar")


def dot(u: Any, v: Any) -> Expr:
    """uᵀv, as a true scalar.

    >>> w, x = vector("w", 3), vector("x", 3)
    >>> (dot(w, x) + 1).is_Add
    True
    """
    u, v = operand(u), operand(v)
    for side in (u, v):
        require_vector(side, "each argument of dot")
    build.fit(u, v, "take the dot product of")
    return notation.Dot(u, v)


def norm(value: Any, order: int = 2) -> Expr:
    """The Euclidean norm of a vector, the Frobenius norm of a matrix, or the 1-norm."""
    if order not in (1, 2):
        raise InputError("the order of a norm must be 1 or 2")
    value = admit(value)
    return notation.Norm(value, S(order)) if shape_of(value) else build.apply(sympy.Abs, value)


def row(values: Any, index: Any) -> Expr:
    """Row i of a matrix as the column vector xᵢ, or entry i of a vector. Counts from 0."""
    return build.subscript(operand(values), index)


def total(term: Any, *limits: tuple[Any, ...]) -> Expr:
    """A sum whose terms may be matrices; the limits are those of `Sum`."""
    return admit(raw(sympy.Sum, admit(term), *(sympy.Tuple(*limit) for limit in limits)))


def diag(values: Any) -> Expr:
    """The diagonal matrix of a column vector, or the diagonal of a square matrix."""
    values = operand(values)
    rows, columns = shape_of(values) or (ONE, ONE)
    if columns == 1:
        return with_shape(notation.Diag(values), (rows, rows))
    require_square(values, "diag")
    return with_shape(notation.Diagonal(values), (rows, ONE))


def hadamard(a: Any, b: Any) -> Expr:
    """The product entry by entry."""
    return build.hadamard(admit(a), admit(b))


def elementwise(function: Callable[[Any], Any], values: Any) -> Expr:
    """A scalar function, such as `exp` or a definition, applied to each entry."""
    if isinstance(values, Composite):
        return values.map(function)
    return build.elementwise(lambda entry: admit(as_written(function, entry)), admit(values))


def entries(entry: Callable[..., Any], rows: Any, columns: Any = None) -> Expr:
    """The column with entries f(i), or the matrix with entries f(i, j), counted from 0."""
    i, j = sympy.symbols("i j", cls=sympy.Dummy, integer=True)
    value = as_written(entry, i) if columns is None else as_written(entry, i, j)
    sizes = (evaluated(as_count(size)) for size in (rows, 1 if columns is None else columns))
    return Table(require_scalar(admit(value), "an entry"), i, j, *sizes)


def logsumexp(values: Any) -> Expr:
    """log Σ exp(vᵢ)."""
    require_vector(values := operand(values), "the argument of logsumexp")
    return notation.LogSumExp(values)


def softmax(values: Any) -> Expr:
    """The column exp(vᵢ) / Σ exp(vⱼ)."""
    length = require_vector(values := operand(values), "the argument of softmax")
    return with_shape(notation.Softmax(values), (length, ONE))


def one_hot(label: Any, length: Any) -> Expr:
    """The column with a 1 at the label, counted from 0, and 0 elsewhere."""
    length = evaluated(as_count(length))
    return with_shape(notation.OneHot(scalar(label), length), (length, ONE))


def plus_minus(value: Any) -> Expr:
    """±value. The equation that holds it is true for one of the two signs."""
    return build.times(PLUS_MINUS, admit(value))


def equation(left: Any, right: Any) -> sympy.Basic:
    """left = right, never turned into True or False. 0 takes any shape.

    >>> equation(vector("w", 3), 0)
    Eq(w, 0)
    """
    return build.relation(sympy.Eq, admit(left), admit(right))


def nonzero(value: Any) -> sympy.Basic:
    """value ≠ 0; for a matrix, some entry is not 0."""
    return build.relation(sympy.Ne, admit(value), S.Zero)


def member(point: Any, collection: Any) -> sympy.Basic:
    """point ∈ collection, where that may be an `argmin` or `argmax`."""
    return admit(raw(sympy.Contains, admit(point), collection))
