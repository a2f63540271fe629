"""Solves, and the Cholesky factor L of A = L·Lᵀ.

No line holds L. Its entries are placeholders, which must all have gone by the end of the trace:

    Σₖ Lᵢₖ Lⱼₖ = Aᵢⱼ     Σₖ log Lₖₖ = ½ log det A     Σₖ (L⁻¹b)ₖ (L⁻¹c)ₖ = bᵀA⁻¹c     L⁻ᵀL⁻¹b = A⁻¹b
"""

from functools import reduce
from typing import Any

import sympy
from sympy import Basic, Dummy, Expr

from symcheck.language import build
from symcheck.language.nodes import ONE, Node, Table
from symcheck.language.shapes import same_size
from symcheck.language.tree import free_symbols, raw, rebuild, substitute, walk
from symcheck.tensors.tensor import summed
from symcheck.tracing import entries
from symcheck.tracing.rules import linear_algebra, shapes
from symcheck.tracing.rules.linear_algebra import SOLVERS, of_each_matrix
from symcheck.tracing.rules.table import LINALG, TORCH_LIKE, rule
from symcheck.tracing.rules.transforms import refuse_under_a_gradient
from symcheck.tracing.standins import StandIn, lift, table
from symcheck.tracing.state import refuse

_SCIPY = "scipy.linalg jax.linalg"


class Factor(Node):
    """Factor(A, i, j): an entry of L."""


class Whitened(Node):
    """Whitened(A, b, k): an entry of L⁻¹b, for a column b."""


@rule("cholesky", f"{LINALG} {TORCH_LIKE}")
def _factor(x: Any, *, upper: Any = False) -> StandIn:
    refuse_under_a_gradient("a Cholesky factor")
    linear_algebra.require_definite(x)
    return of_each_matrix(x, 2, lambda m, i, j: Factor(m, j, i) if upper else Factor(m, i, j))


rule("cholesky", _SCIPY)(lambda x, lower=False: _factor(x, upper=not lower))


class _Triangle:
    """What `cho_factor` gives: its other half holds anything, so only `cho_solve` may read it."""

    def __init__(self, factor: StandIn) -> None:
        self.factor = factor


rule("cho_factor", _SCIPY)(lambda x, lower=False: (_Triangle(_factor(x, upper=not lower)), lower))


def _recognised(x: StandIn) -> tuple[Expr, bool] | None:
    """A, and whether this one matrix is L, or else Lᵀ."""
    tensor, body = x.tensor, x.tensor.body
    if (
        x.rank != 2
        or not isinstance(body, Factor)
        or free_symbols(body.args[0]) & {*tensor.indices}
    ):
        return None
    is_whole = all(same_size(size, body.args[0].shape[0]) for size in x.sizes)
    if not is_whole or {*body.args[1:]} != {*tensor.indices}:
        return None
    return body.args[0], body.args[1:] == tensor.indices


def _whitened(entry: Expr, index: Expr, matrix: Expr) -> Expr | None:
    """b, if the entry is (L⁻¹b) at the index."""
    if (
        not isinstance(entry, Whitened)
        or entry.args[2] != index
        or not _is_same(entry.args[0], matrix)
    ):
        return None
    return (
        None
        if index in free_symbols(entry.args[0]) | free_symbols(entry.args[1])
        else entry.args[1]
    )


def _is_same(a: Expr, b: Expr) -> bool:
    if not isinstance(a, Table) or not isinstance(b, Table):
        return bool(a == b)
    return (
        a.shape == b.shape
        and substitute(a.args[0], dict(zip(a.args[1:3], b.args[1:3]))) == b.args[0]
    )


def _solved(matrix: Expr, column: Expr, row: Expr) -> Expr:
    k = Dummy("k", integer=True)
    term = build.times(build.element(build.inverse(matrix), row, k), _entry(column, k))
    return summed(term, [k], column.shape[:1])


def _entry(column: Expr, row: Expr) -> Expr:
    return substitute(column.args[0], {column.args[1]: row})


@rule("solve", SOLVERS)
def solve(x: Any, b: Any, *, assume_a: Any = None) -> StandIn:
    x, b = lift(x), lift(b)
    if assume_a in ("pos", "positive definite"):
        return _solve_by_factor(_factor(x), b, True)
    if assume_a not in (None, "gen", "general"):
        refuse(f"solve with assume_a={assume_a}")
    if (found := _recognised(x)) is None or b.rank > 2:
        return linear_algebra.solve(x, b)
    (matrix, is_lower), size = found, x.sizes[0]
    linear_algebra.matmul(x, b)  # checks the shapes

    def entry(row: Expr, *rest: Expr) -> Expr:
        k = Dummy("k", integer=True)
        own = b.tensor.entry(k, *rest)
        if is_lower:
            return Whitened(matrix, Table(own, k, Dummy("j", integer=True), size, ONE), row)
        column = _whitened(own, k, matrix)
        return _refuse() if column is None else _solved(matrix, column, row)

    return StandIn(table(b.sizes, entry))


@rule("solve_triangular", _SCIPY)
def _solve_triangular(x: Any, b: Any, trans: Any = 0, lower: Any = False) -> StandIn:
    found = _recognised(lift(x))
    if found is None or found[1] != bool(lower):
        x = shapes.lower(x) if lower else shapes.upper(x)
    return solve(x if trans in (0, "N") else shapes.swap(x, -1, -2), b)


rule("solve_triangular", "torch.linalg")(
    lambda x, b, *, upper: _solve_triangular(x, b, 0, not upper)
)


def _solve_by_factor(x: Any, b: Any, lower: Any) -> StandIn:
    x = x.factor if isinstance(x, _Triangle) else x
    first, second = ("N", "T") if lower else ("T", "N")
    return _solve_triangular(x, _solve_triangular(x, b, first, lower), second, lower)


rule("cho_solve", _SCIPY)(lambda pair, b: _solve_by_factor(pair[0], b, pair[1]))
rule("cholesky_solve", TORCH_LIKE)(
    lambda b, factor, upper=False: _solve_by_factor(factor, b, not upper)
)


def eliminated(entry: Expr) -> Expr:
    """The same value, with no placeholder."""
    done: dict[Basic, Basic] = {}

    def visit(node: Basic) -> Basic:
        if node not in done:
            inner = rebuild(node, map(visit, node.args)) if node.args else node
            done[node] = _summed(inner) if isinstance(inner, sympy.Sum) else inner
        return done[node]

    if not _has_placeholder(entry):
        return entry
    return _refuse() if _has_placeholder(result := visit(entry)) else result


def _has_placeholder(entry: Basic) -> bool:
    return any(isinstance(part, Factor | Whitened) for part in walk(entry))


def _refuse() -> Any:
    refuse("this use of a Cholesky factor; solves, sums of squares and log-determinants are known")


def _summed(total: Expr) -> Expr:
    term, (k, first, last) = total.args
    if isinstance(term, sympy.Sum) and k not in free_symbols(term.args[1]):
        inside = raw(sympy.Sum, term.args[0], total.args[1])
        found = _summed(inside)
        return total if found is inside else raw(sympy.Sum, found, term.args[1])
    moving = [each for each in _factors(term) if k in free_symbols(each)]
    fixed = [each for each in _factors(term) if each not in moving]
    inner = next(
        (p for each in moving for p in walk(each) if isinstance(p, Factor | Whitened)), None
    )
    if inner is None or k in free_symbols(matrix := inner.args[0]):
        return total
    is_whole = first == 0 and same_size(last + 1, matrix.shape[0])
    value = _contracted(moving, k, matrix) if is_whole else None
    return total if value is None else reduce(build.times, fixed, value)


def _contracted(factors: list[Expr], k: Expr, matrix: Expr) -> Expr | None:
    """The sum of their product over k, if it is one of the three that we know."""
    if factors == [raw(sympy.log, Factor(matrix, k, k))]:
        return build.divide(entries.log(build.determinant(matrix)), sympy.S(2))
    if len(factors) != 2:
        return None
    b, c = (_whitened(each, k, matrix) for each in factors)
    if b is not None and c is not None:
        return summed(build.times(_entry(b, k), _solved(matrix, c, k)), [k], matrix.shape[:1])
    rows = [
        f.args[1]
        for f in factors
        if isinstance(f, Factor) and f.args[2] == k and _is_same(f.args[0], matrix)
    ]
    if len(rows) != 2 or any(k in free_symbols(row) for row in rows):
        return None
    return build.element(matrix, *rows)


def _factors(term: Expr) -> list[Expr]:
    if isinstance(term, sympy.Mul):
        return [factor for arg in term.args for factor in _factors(arg)]
    return _factors(term.base) * 2 if isinstance(term, sympy.Pow) and term.exp == 2 else [term]
