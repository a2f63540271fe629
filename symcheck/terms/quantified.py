"""Statements about all values, and equations that define their left side, as formulas."""

import sympy
from sympy import Basic, Expr

from symcheck.errors import Unsupported
from symcheck.language import arrays, nodes, notation
from symcheck.language.shapes import shape_of
from symcheck.language.tree import free_symbols
from symcheck.terms import formulas as f
from symcheck.terms import term as t
from symcheck.terms.domain import requirements
from symcheck.terms.lower import Scope
from symcheck.terms.statements import formula
from symcheck.terms.term import Term


def every(scope: Scope, node: nodes.ForAll) -> Term:
    """Its guard includes all that the statement needs to be defined."""
    variables = tuple(_variable(scope, node, symbol) for symbol in node.args[1])
    inner = scope.binding(dict(zip(node.args[1], variables)))
    guards: list[Term] = []
    for part in (*node.guards, node.statement):
        needs = requirements(inner, part)
        if not all(need.necessary and not need.owed for need in needs):
            raise Unsupported("a statement about all values whose domain is not plain")
        if any(t.INSIDE in need.formula.free for need in needs):
            raise Unsupported("a statement about all values of a mean that may be undefined")
        guards += [need.formula for need in needs]
        guards += [formula(inner, part)] * (part is not node.statement)
    statement = node.statement
    if not variables:
        return f.when(f.both(*guards), formula(inner, statement))
    defines = isinstance(statement, sympy.Eq) and arrays.is_plain_member(
        notation.unwrapped(statement.lhs)
    )
    body = _solved(inner, *statement.args) if defines else formula(inner, statement)
    return t.Every(t.Guarded(f.both(*guards), body), variables)


def _variable(scope: Scope, node: Basic, symbol: Basic) -> t.Variable:
    kind = t.AnyIndex if symbol.is_integer and not shape_of(symbol) else t.Var
    return kind(scope.names.of((node, symbol), "q"))


def decomposition(scope: Scope, statement: Basic) -> Term | None:
    """An assumption such as A = U·diag(λ)·Uᵀ, which replaces A by its factors."""
    if not isinstance(statement, sympy.Eq) or not isinstance(statement.lhs, sympy.MatrixSymbol):
        return None
    matrix, product = statement.args
    is_plain = matrix not in scope.bound and not any(map(nodes.is_random, free_symbols(statement)))
    if is_plain and product.has(notation.Diag) and matrix not in free_symbols(product):
        return _solved(scope, matrix, product) if 1 not in matrix.shape else None
    return None


def _solved(scope: Scope, subject: Expr, value: Expr) -> Term:
    """Entry by entry."""
    if not shape_of(subject):
        return t.Solved(scope.scalar(subject), scope.scalar(value), f.TRUE)
    left, right = scope.table(subject), scope.table(value)
    indices = (
        t.fresh_index(left.row.size, left, right),
        t.fresh_index(left.column.size, right, left, t.ONE),
    )
    i, j = (t.ZERO if k.size == t.ONE else k for k in indices)
    element = t.entry_of(left, i, j)
    while isinstance(element, t.Entry) and isinstance(table := element.word.letters[0], t.Matrix):
        element = t.entry_of(table, element.row, element.column)
    solved = t.Solved(element, t.entry_of(right, i, j), f.TRUE)
    return f.over(solved, *(k for k in indices if k.size != t.ONE))


def as_equation(formula: Term) -> Term:
    """Without the mark of which side is defined."""
    if isinstance(formula, t.All):
        return t.All(as_equation(formula.body), formula.bound)
    if isinstance(formula, t.Solved):
        return f.when(formula.guard, f.equal(formula.subject, formula.value))
    return formula
