"""Small dense matrices, as lists of rows, over any of our numbers."""

from collections.abc import Callable, Iterator
from functools import reduce
from operator import add, mul

from flint import arb, fmpq, fmpq_mat

from symcheck.evaluator.arithmetic.functions import reciprocal
from symcheck.evaluator.arithmetic.reals import ONE, ZERO, Number, enclosure, sign, tamed
from symcheck.evaluator.errors import Undecided, Undefined

Matrix = list[list[Number]]
Value = Number  # or a Matrix


def table(rows: int, columns: int, entry: Callable[[int, int], Number]) -> Matrix:
    return [[entry(i, j) for j in range(columns)] for i in range(rows)]


def identity(size: int) -> Matrix:
    return table(size, size, lambda i, j: ONE if i == j else ZERO)


def as_matrix(value: Value) -> Matrix:
    return value if type(value) is list else [[value]]


def entries(value: Value) -> Iterator[Number]:
    return (entry for row in as_matrix(value) for entry in row)


def each(function: Callable[[Number], Number], value: Value) -> Value:
    if type(value) is not list:
        return function(value)
    return [[function(entry) for entry in row] for row in value]


def paired(a: Value, b: Value) -> Iterator[tuple[Number, Number]]:
    a, b = as_matrix(a), as_matrix(b)
    _require_same_shape(a, b)
    return zip(entries(a), entries(b))


def _require_same_shape(a: Matrix, b: Matrix) -> None:
    if len(a) != len(b) or len(a[0]) != len(b[0]):
        raise Undecided("shapes that do not fit")


def plus(a: Value, b: Value) -> Value:
    if type(a) is not list and type(b) is not list:
        return a + b
    a, b = as_matrix(a), as_matrix(b)
    _require_same_shape(a, b)
    return [list(map(add, p, q)) for p, q in zip(a, b)]


def times(a: Value, b: Value) -> Value:
    if type(a) is not list:
        return each(lambda entry: a * entry, b)
    if type(b) is not list:
        return each(lambda entry: entry * b, a)
    return product(a, b)


def product(a: Matrix, b: Matrix) -> Matrix:
    if len(a[0]) != len(b):
        raise Undecided("shapes that do not fit")
    columns = list(zip(*b))
    return [[reduce(add, map(mul, row, column)) for column in columns] for row in a]


def transpose(a: Matrix) -> Matrix:
    return [list(column) for column in zip(*a)]


def trace(a: Matrix) -> Number:
    return reduce(add, (row[i] for i, row in enumerate(a)))


def is_exact(a: Matrix) -> bool:
    return all(type(entry) is fmpq for row in a for entry in row)


def determinant(a: Matrix) -> Number:
    """By Bird's method, which never divides, and so has a derivative at singular matrices too."""
    if is_exact(a):
        return tamed(fmpq_mat(a).det())
    size, current = len(a), a
    for _ in range(size - 1):
        upper, below = [], ZERO
        for i in reversed(range(size)):
            upper.append([ZERO] * i + [-below] + current[i][i + 1 :])
            below = below + current[i][i]
        current = times(upper[::-1], a)
    return current[0][0] if size % 2 else -current[0][0]


def inverse(a: Matrix) -> Matrix:
    if is_exact(a):
        try:
            return as_matrix(each(tamed, fmpq_mat(a).inv().tolist()))
        except ZeroDivisionError:
            raise Undefined("the inverse of a singular matrix") from None
    size = len(a)
    rows = [row + unit for row, unit in zip(a, identity(size))]
    for k in range(size):
        best = max(range(k, size), key=lambda i: arb(enclosure(rows[i][k])).abs_lower())
        if all(sign(rows[i][k]) == 0 for i in (best, *range(k, size))):
            raise Undefined("the inverse of a singular matrix")
        rows[k], rows[best] = rows[best], rows[k]
        if sign(rows[k][k]) == 0:
            raise Undecided("a pivot too close to zero")
        scale = reciprocal(rows[k][k])
        pivot = [entry * scale for entry in rows[k]]
        rows = [[entry - row[k] * p for entry, p in zip(row, pivot)] for row in rows]
        rows[k] = pivot
    return [row[size:] for row in rows]


def matrix_power(a: Matrix, exponent: int) -> Matrix:
    if exponent < 0:
        return matrix_power(inverse(a), -exponent)
    if exponent <= 1:
        return a if exponent else identity(len(a))
    half = matrix_power(each(tamed, times(a, a)), exponent // 2)
    return times(half, a) if exponent % 2 else half


def is_definite(a: Matrix, strictly: bool) -> bool:
    """Whether a symmetric matrix is positive (semi)definite, by completing squares."""
    while a:
        (pivot, *first), *rest = a
        side = sign(pivot)
        if side < 0 or (side == 0 and (strictly or any(map(sign, first)))):
            return False
        scale = reciprocal(pivot) if side else ZERO
        a = [[entry - row[0] * scale * top for entry, top in zip(row[1:], first)] for row in rest]
    return True
