"""Definiteness that shows in how a matrix is written, and is lost once it is multiplied out.

(HX)ᵀ(HX) + λI is positive definite for λ > 0, whatever H is.
"""

from functools import reduce

import sympy
from sympy import Expr

from symcheck.language import nodes, notation
from symcheck.language.shapes import shape_of
from symcheck.prover.context import Context
from symcheck.prover.facts import signs
from symcheck.prover.matrices import definite, entries
from symcheck.prover.rules import rule
from symcheck.terms import formulas as f
from symcheck.terms import term as t
from symcheck.terms.lower import Scope
from symcheck.terms.term import Term, dimensions, entry_of


@rule("a sum of Gram matrices")
def as_definite(context: Context, scope: Scope, matrix: Expr) -> Term | None:
    """That a matrix is positive definite, as a sum of terms c·PᵀMP for c ≥ 0 and semidefinite M.

    One term must be definite. A symmetric M with M² = M is semidefinite.
    """
    if _kind(context, scope, matrix) != f.POSITIVE:
        return None
    return t.Definite(scope.table(matrix), True)


def _kind(context: Context, scope: Scope, matrix: Expr) -> f.Signs:
    while isinstance(matrix, nodes.AsMatrix) and isinstance(matrix.args[0], notation.Named):
        matrix = matrix.args[0].args[0]
    found = f.ANY
    if isinstance(matrix, sympy.MatAdd):
        found = reduce(signs.added, (_kind(context, scope, term) for term in matrix.args))
    elif isinstance(matrix, sympy.MatMul):
        factors = [part for part in matrix.args if shape_of(part)]
        scales = (
            context.signs(context.normal(scope.scalar(x))) for x in matrix.args if not shape_of(x)
        )
        found = reduce(signs.multiplied, scales, _of_product(context, scope, factors))
    if found and f.within(found, f.NONNEGATIVE):
        return found | f.POSITIVE
    table = entries.normal_matrix(context, scope.table(matrix))
    found = definite.of_matrix(context, table)
    return f.NONNEGATIVE if found == f.ANY and _is_projection(context, table) else found


def _of_product(context: Context, scope: Scope, factors: list[Expr]) -> f.Signs:
    if len(factors) <= 1:
        return _kind(context, scope, factors[0]) if factors else f.POSITIVE
    first, last = scope.table(factors[0]), scope.table(factors[-1])
    body, i, j = first.body, first.row, first.column
    mirrored = dimensions(first) == dimensions(last)[::-1]
    if not mirrored or not context.is_zero(context.normal(t.sub(body, entry_of(last, j, i)))):
        return f.ANY
    inner = _of_product(context, scope, factors[1:-1])
    return f.NONNEGATIVE if f.within(inner, f.NONNEGATIVE) else f.ANY


def _is_projection(context: Context, table: t.Matrix) -> bool:
    body, i, j = table.body, table.row, table.column
    if not entries.is_symmetric(context, table):
        return False
    k = t.fresh_index(i.size, table)
    square = t.total(t.mul(entry_of(table, i, k), entry_of(table, k, j)), k)
    return context.is_zero(context.normal(t.sub(square, body)))
