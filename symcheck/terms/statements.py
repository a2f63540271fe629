"""The formula of an admitted statement, given that all its parts are defined."""

import sympy
from sympy import Basic, Expr, Q, S
from sympy.assumptions import AppliedPredicate
from sympy.core.relational import Relational

from symcheck.errors import Unsupported
from symcheck.language import build, nodes
from symcheck.language.admit import admit
from symcheck.language.notation import Named, SquaredNorm
from symcheck.language.shapes import shape_of
from symcheck.language.tree import evaluated, free_symbols, raw
from symcheck.terms import formulas as f
from symcheck.terms import term as t
from symcheck.terms.lower import Scope, cuts
from symcheck.terms.term import ONE, ZERO, Term, entry_of, mul, sub

RELATION_SIGNS = {
    **{"==": f.NULL, "!=": f.NONZERO, "<": f.NEGATIVE},
    **{"<=": f.NONPOSITIVE, ">": f.POSITIVE, ">=": f.NONNEGATIVE},
}
_INFINITE = {S.Infinity: f.POSITIVE, S.NegativeInfinity: f.NEGATIVE}


def formula(scope: Scope, statement: Basic) -> Term:
    if statement in (S.true, S.false):
        return f.TRUE if statement else f.FALSE
    match statement:
        case Relational():
            return _relation(scope, statement.lhs, statement.rhs, RELATION_SIGNS[statement.rel_op])
        case sympy.And():
            return f.both(*(formula(scope, part) for part in statement.args))
        case sympy.Or():
            return f.either(*(formula(scope, part) for part in statement.args))
        case sympy.Not():
            return f.negation(formula(scope, statement.args[0]))
        case sympy.Contains():
            return _membership(scope, *statement.args)
        case AppliedPredicate():
            return _property(scope, statement.function, statement.arguments[0])
        case nodes.ForAll():
            from symcheck.terms.quantified import every

            return every(scope, statement)
        case nodes.FunctionProperty():
            inputs = map(scope.symbol, sorted(free_symbols(statement), key=sympy.srepr))
            return t.Property(tuple(inputs), scope.names.of(statement, "p"))
        case nodes.Independent():
            return t.Independent(tuple(map(scope.names.variable, statement.args)))
    raise Unsupported(f"{type(statement).__name__} as a statement")


def _relation(scope: Scope, a: Expr, b: Expr, signs: f.Signs) -> Term:
    from symcheck.terms import optima

    for one, other in ((a, b), (b, a)):
        if (best := optima.as_set(one)) and signs == f.NULL:
            return optima.equality(scope, best, other)
    if not shape_of(a):
        return _comparison(scope, a, b, signs)
    if signs == f.NONZERO:
        difference = a if b.is_ZeroMatrix else build.minus(a, b)
        return f.signed(scope.scalar(SquaredNorm(difference)), f.POSITIVE)
    left, right = scope.table(a), scope.table(b)
    rows, columns = (max(cuts(a, axis), cuts(b, axis), key=len) for axis in (0, 1))
    return f.both(
        *(
            f.over(f.equal(entry_of(left, i, j), entry_of(right, i, j)), *down, *across)
            for i, down in scope.places(rows, left, right)
            for j, across in scope.places(columns, right, left, ONE)
        )
    )


def _comparison(scope: Scope, a: Expr, b: Expr, signs: f.Signs) -> Term:
    if _is_infinite(a) and not _is_infinite(b):
        return _comparison(scope, b, a, f.flipped(signs))
    if not _is_infinite(b):
        left, right = scope.scalar(a), scope.scalar(b)
        if signs == f.NULL and isinstance(left, t.Limit) and isinstance(right, t.Limit):
            return t.Alike(left, right)  # they may be infinite
        return f.signed(sub(left, right), signs)
    direction = _INFINITE[evaluated(b)]
    while isinstance(a, Named):
        a = a.args[0]
    if isinstance(a, sympy.Limit) and signs == f.NULL:
        return f.both(*(t.Diverges(limit, direction) for limit in scope.limits(a)))
    if a.has(sympy.Limit, sympy.Integral, S.Infinity, S.NegativeInfinity):
        raise Unsupported("this comparison with infinity")
    return f.TRUE if f.flipped(direction) & signs else f.FALSE


def _is_infinite(value: Expr) -> bool:
    return value in _INFINITE


def _membership(scope: Scope, member: Expr, collection: Basic) -> Term:
    from symcheck.terms import optima

    if best := optima.as_set(collection):
        return optima.membership(scope, member, best)
    if shape_of(member) or not isinstance(collection, sympy.Set):
        raise Unsupported("membership in this set")
    if isinstance(collection, sympy.FiniteSet):
        return f.either(*(_comparison(scope, member, admit(v), f.NULL) for v in collection.args))
    if isinstance(collection, sympy.Interval):
        above = f.POSITIVE if collection.left_open else f.NONNEGATIVE
        below = f.NEGATIVE if collection.right_open else f.NONPOSITIVE
        ends = ((collection.start, above), (collection.end, below))
        return f.both(*(_comparison(scope, member, admit(end), signs) for end, signs in ends))
    value = scope.scalar(member)
    least = {S.Naturals: f.POSITIVE, S.Naturals0: f.NONNEGATIVE}.get(collection)
    return f.both(f.integer(value), f.signed(value, least) if least else f.TRUE)


def _property(scope: Scope, predicate: Basic, matrix: Expr) -> Term:
    transposed = raw(sympy.Transpose, matrix)
    grams = raw(sympy.MatMul, transposed, matrix), raw(sympy.MatMul, matrix, transposed)

    def invertible(square: Expr) -> Term:
        return f.signed(scope.determinant(square), f.NONZERO)

    if predicate == Q.invertible or (predicate == Q.fullrank and matrix.is_square):
        return invertible(matrix)
    if predicate == Q.fullrank:
        rows, columns = map(scope.size, matrix.shape)
        tall, wide = f.at_most(columns, rows), f.at_most(rows, columns)
        return f.both(f.when(tall, invertible(grams[0])), f.when(wide, invertible(grams[1])))
    if predicate == Q.orthogonal:
        identity, det = sympy.Identity(matrix.shape[0]), scope.determinant(matrix)
        products = (_relation(scope, gram, identity, f.NULL) for gram in grams)
        return f.both(*products, f.equal(mul(det, det), ONE), invertible(matrix))
    symmetric, table = _relation(scope, matrix, transposed, f.NULL), scope.table(matrix)
    if predicate == Q.symmetric:
        return symmetric
    if predicate == Q.diagonal:
        body, i, j = table.body, table.row, table.column
        off_diagonal = mul(sub(ONE, t.Delta(sub(i, j))), body)
        return f.both(symmetric, t.All(f.over(f.equal(off_diagonal, ZERO), j), i))
    return f.both(symmetric, t.Definite(table, predicate == Q.positive_definite))
