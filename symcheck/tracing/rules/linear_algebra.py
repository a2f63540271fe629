"""Products, solves and determinants."""

import operator
from collections.abc import Callable
from functools import reduce
from string import ascii_letters
from typing import Any

import sympy
from sympy import Dummy, Expr, MatrixSymbol, Q
from sympy.matrices.expressions.matexpr import MatrixElement

from symcheck.errors import ShapeError
from symcheck.language import build
from symcheck.language.arrays import Indicator
from symcheck.language.nodes import Table
from symcheck.language.shapes import same_size
from symcheck.language.tree import raw
from symcheck.tensors import constructors
from symcheck.tracing.entries import ZERO
from symcheck.tracing.rules import arithmetic as each
from symcheck.tracing.rules import shapes
from symcheck.tracing.rules.reductions import axes_of, total
from symcheck.tracing.rules.table import ARRAYS, LINALG, NUMPY_LIKE, TORCH_LIKE, rule
from symcheck.tracing.standins import (
    StandIn,
    common_sizes,
    lift,
    require,
    require_defined,
    sharing,
    stretched,
    table,
)
from symcheck.tracing.state import Kind, refuse

SOLVERS = f"{LINALG} scipy.linalg jax.linalg"


@rule("einsum", "np jnp torch")
def einsum(subscripts: Any, *operands: Any, optimize: Any = None) -> StandIn:
    if not isinstance(subscripts, str):
        refuse("einsum with lists of axes")
    given = shapes.listed(operands)
    arrays = [lift(x) for x in given]
    inputs, arrow, output = subscripts.replace(" ", "").partition("->")
    terms = inputs.split(",")
    if len(terms) != len(arrays):
        raise ShapeError(f'"{subscripts}" needs {len(terms)} arrays')
    ranks = [x.rank - len(term) + 3 if "..." in term else 0 for term, x in zip(terms, arrays)]
    batch = "".join(c for c in ascii_letters if c not in subscripts)[: max(ranks)]
    if not arrow:
        output = "..." + "".join(sorted(c for c in inputs if c.isalpha() and inputs.count(c) == 1))
    terms = [term.replace("...", batch[len(batch) - rank :]) for term, rank in zip(terms, ranks)]
    if [len(term) for term in terms] != [x.rank for x in arrays]:
        raise ShapeError(f'"{subscripts}" does not fit the shapes {[x.sizes for x in arrays]}')
    sizes: dict[str, tuple[Expr, ...]] = {}
    for letter, size in (pair for term, x in zip(terms, arrays) for pair in zip(term, x.sizes)):
        sizes[letter] = common_sizes(sizes.get(letter, ()), (size,))
    tensors = [
        stretched(x.tensor, tuple(sizes[c][0] for c in term)) for term, x in zip(terms, arrays)
    ]
    value = constructors.einsum(f"{','.join(terms)}->{output.replace('...', batch)}", *tensors)
    if (kind := max(x.kind for x in arrays)) is Kind.BOOL:
        refuse("a product of two masks; convert one to numbers")
    return sharing(value, given[0]) if len(arrays) == 1 else StandIn(value, kind)


def _require_fit(a: StandIn, b: StandIn, first: int, second: int) -> None:
    if not a.rank or not b.rank or not same_size(a.sizes[first], b.sizes[second]):
        raise ShapeError(f"cannot multiply the shapes {a.sizes} and {b.sizes}")


@rule("matmul mm bmm mv", f"{ARRAYS} {LINALG}")
def matmul(x: Any, other: Any) -> StandIn:
    a, b = lift(x), lift(other)
    _require_fit(a, b, -1, -min(b.rank, 2))
    rows, columns = "i" * (a.rank > 1), "j" * (b.rank > 1)
    return einsum(f"...{rows}k,...k{columns}->...{rows}{columns}", a, b)


@rule("tensordot", "np jnp torch")
def tensordot(x: Any, other: Any, axis: Any = 2) -> StandIn:
    a, b = lift(x), lift(other)
    pairs = (range(-axis, 0), range(axis)) if isinstance(axis, int) else axis
    left, right = list(ascii_letters[: a.rank]), list(ascii_letters[26 : 26 + b.rank])
    for i, j in zip(
        *(axes_of(p, x.rank) if p != range(0) else [] for p, x in zip(pairs, (a, b))), strict=True
    ):
        _require_fit(a, b, i, j)
        right[j] = left[i]
    kept = [c for c in left + right if (c in left) != (c in right)]
    return einsum(f"{''.join(left)},{''.join(right)}->{''.join(kept)}", a, b)


@rule("dot")
def dot(x: Any, other: Any) -> StandIn:
    if not lift(x).rank or not lift(other).rank:
        return each.multiply(x, other)
    return tensordot(x, other, (-1, -min(lift(other).rank, 2)))


rule("inner")(lambda x, other: tensordot(x, other, (-1, -1)))
rule("vdot")(lambda x, other: matmul(shapes.reshape(x, -1), shapes.reshape(other, -1)))
rule("vecdot", f"np jnp {LINALG}")(
    lambda x, y, *, axis=-1: (
        total(each.multiply(x, y), axis)
        if lift(x).rank == lift(y).rank or axis < 0
        else refuse("vecdot of these shapes")
    )
)
rule("outer ger")(lambda x, other: shapes.reshape(x, -1, 1) * shapes.reshape(other, 1, -1))
rule("multi_dot", LINALG)(lambda arrays: reduce(matmul, arrays))
rule("addmm addmv baddbmm", TORCH_LIKE)(
    lambda x, a, b, *, beta=1, alpha=1: each.add(each.multiply(beta, x), matmul(a, b), alpha=alpha)
)
rule("trace", TORCH_LIKE)(lambda x: total(shapes.diagonal(x, 0, 1)))
rule("trace", NUMPY_LIKE)(
    lambda x, *, axis1=0, axis2=1: total(shapes.diagonal(x, axis1, axis2), -1)
)
rule("diagonal", LINALG)(lambda x: shapes.diagonal(x, -2, -1))


def of_each_matrix(x: Any, own_axes: int, entry: Callable[..., Expr]) -> StandIn:
    """The entry takes a matrix, and a subscript for each of the result's own axes."""
    x = lift(x)
    if x.rank < 2 or not same_size(*x.sizes[-2:]):
        raise ShapeError(f"an array of shape {x.sizes} holds no square matrices")
    batch, size = x.sizes[:-2], x.sizes[-1]

    def at(*places: Expr) -> Expr:
        i, j = Dummy("i", integer=True), Dummy("j", integer=True)
        body = x.tensor.entry(*places[: len(batch)], i, j)
        is_whole = isinstance(body, MatrixElement) and body.args[1:] == (i, j)
        if is_whole and isinstance(body.parent, MatrixSymbol) and body.parent.shape == (size, size):
            return entry(body.parent, *places[len(batch) :])
        return entry(Table(body, i, j, size, size), *places[len(batch) :])

    return StandIn(table((*batch, *[size] * own_axes), at))


@rule("inv", SOLVERS)
@rule("inverse", TORCH_LIKE)
def inverse(x: Any) -> StandIn:
    require_defined(of_each_matrix(x, 0, lambda m: build.element(build.inverse(m), ZERO, ZERO)))
    return of_each_matrix(x, 2, lambda m, i, j: build.element(build.inverse(m), i, j))


@rule("det", f"{SOLVERS} {TORCH_LIKE}")
def determinant(x: Any) -> StandIn:
    return of_each_matrix(x, 0, build.determinant)


class _SignedLog(tuple[StandIn, StandIn]):
    sign = property(lambda pair: pair[0])
    logabsdet = property(lambda pair: pair[1])


rule("logdet", TORCH_LIKE)(lambda x: each.log(determinant(x)))
rule("slogdet", f"{LINALG} {TORCH_LIKE}")(
    lambda x: _SignedLog((each.sign(determinant(x)), each.log(abs(determinant(x)))))
)


def require_definite(x: Any) -> None:
    def holds(matrix: Expr) -> Expr:
        return Indicator(raw(sympy.AppliedPredicate, Q.positive_definite, matrix))

    require(of_each_matrix(x, 0, holds))


def solve(x: Any, b: Any) -> StandIn:
    if lift(x).rank > 2 and lift(b).rank == lift(x).rank - 1:
        refuse("solve with a batch of vectors, which the libraries read in different ways")
    return matmul(inverse(x), b)


@rule("matrix_power", f"{LINALG} {TORCH_LIKE}")
def _matrix_power(x: Any, n: Any) -> StandIn:
    if (count := operator.index(n)) == 0:
        refuse("a matrix to the power 0")
    factor = lift(x) if count > 0 else inverse(x)
    return sharing(reduce(matmul, [factor] * abs(count)).tensor, factor)


@rule("pinv", SOLVERS)
def _pseudoinverse(x: Any) -> StandIn:
    """Only for independent columns."""
    transposed = shapes.swap(x, -1, -2)
    return matmul(inverse(matmul(transposed, x)), transposed)


@rule("kron", "np jnp torch")
def _kronecker(x: Any, other: Any) -> StandIn:
    (m, n), (p, q) = shapes.shape(x), shapes.shape(other)
    return shapes.reshape(einsum("ij,kl->ikjl", x, other), m * p, n * q)
