"""Turns whatever SymPy built into the nodes listed in `nodes`, or says why it cannot."""

from functools import lru_cache, reduce
from typing import Any

import sympy
from sympy import Basic, Expr, MatMul, Q, S, Tuple
from sympy.assumptions import AppliedPredicate
from sympy.core.function import AppliedUndef
from sympy.core.relational import Relational
from sympy.core.symbol import Str
from sympy.functions.elementary.piecewise import ExprCondPair
from sympy.logic.boolalg import BooleanAtom
from sympy.matrices.expressions.applyfunc import ElementwiseApplyFunction
from sympy.matrices.expressions.matexpr import MatrixElement

from symcheck.errors import InputError, ShapeError, Unsupported
from symcheck.language import build, nodes, notation
from symcheck.language.nodes import ONE, AsMatrix, AsScalar, Table
from symcheck.language.registry import REGISTRY
from symcheck.language.shapes import (
    collapse,
    require_scalar,
    require_square,
    require_statement,
    same_size,
    shape_of,
    with_shape,
)
from symcheck.language.tree import raw, rebuild, substitute

MAX_DEPTH = 100
MAX_NODES = 50_000
MAX_ORDER = 20

_CONSTANTS = (S.Pi, S.Exp1, S.EulerGamma, S.Infinity, S.NegativeInfinity)
_SIGNS = {
    Q.positive: sympy.Gt,
    Q.nonnegative: sympy.Ge,
    Q.negative: sympy.Lt,
    Q.nonpositive: sympy.Le,
    Q.nonzero: sympy.Ne,
    Q.zero: sympy.Eq,
}
_RELATIONS = {
    **{Q.eq: sympy.Eq, Q.ne: sympy.Ne, Q.lt: sympy.Lt},
    **{Q.le: sympy.Le, Q.gt: sympy.Gt, Q.ge: sympy.Ge},
}
_SETS = (sympy.FiniteSet, sympy.Interval, type(S.Integers), type(S.Naturals))


def admit(value: Any) -> Basic:
    """A checked line. Raises InputError where it is wrong, Unsupported where we fall short."""
    line = as_sympy(value)
    _check_size(line)
    return collapse(_admit(line))


def operand(value: Any) -> Basic:
    """As `admit`, for a part of a line: a 1×1 matrix stays a matrix."""
    part = as_sympy(value)
    _check_size(part)
    return _admit(part)


def as_sympy(value: Any) -> Basic:
    if isinstance(value, nodes.Composite):
        line, indices = value.as_line()
        if indices:
            raise ShapeError(f"a tensor of {len(indices)} axes is no matrix; take a slice of it")
        return line
    if isinstance(value, sympy.MatrixBase):
        return value.as_immutable()
    try:
        return sympy.sympify(value, strict=True)
    except sympy.SympifyError:
        raise InputError(f"expected a SymPy expression, not a {type(value).__name__}") from None


def derivative_order(count: Any) -> int:
    count = as_sympy(count)
    if not count.is_Integer or count > MAX_ORDER:
        raise Unsupported(f"a derivative of symbolic order, or of order above {MAX_ORDER}")
    if count < 1:
        raise InputError(f"the order of a derivative must be 1 or more, not {count}")
    return int(count)


def _check_size(line: Basic) -> None:
    """Count level by level, so that neither depth nor sharing can make the count itself slow."""
    level, total = {id(line): (line, 1)}, 0
    for _ in range(MAX_DEPTH):
        below: dict[int, tuple[Basic, int]] = {}
        for node, count in level.values():
            total += count
            for arg in node.args:
                below[id(arg)] = arg, count + below.get(id(arg), (arg, 0))[1]
        if total > MAX_NODES:
            raise Unsupported(f"a line of more than {MAX_NODES:,} nodes")
        if not (level := below):
            return
    raise Unsupported(f"a line nested more than {MAX_DEPTH} deep")


@lru_cache(maxsize=1 << 14, typed=True)
def _admit(node: Basic) -> Basic:
    if node.is_Rational or node.is_Float or node in _CONSTANTS:
        return node
    if isinstance(node, sympy.Symbol | sympy.IndexedBase):
        return _real_symbol(node)
    if isinstance(node, sympy.MatrixExpr):
        return _matrix(node)
    if isinstance(node, nodes.Node):
        return _own(node)
    if isinstance(node, Expr):
        return _scalar(node)
    return _statement(node)


def _real_symbol(symbol: Basic) -> Basic:
    flags = symbol.assumptions0
    if flags.get("commutative") is False:
        raise Unsupported(f"the noncommutative symbol {symbol}: use a MatrixSymbol")
    if not flags.get("real") and (flags.get("complex") or flags.get("real") is False):
        raise Unsupported(f"the complex symbol {symbol}: values are real")
    return symbol


def _own(node: nodes.Node) -> Basic:
    """Our nodes are admitted when built, but SymPy's `subs` may since have changed their parts."""
    if isinstance(node, nodes.Diff):
        return notation.unwrapped(build.derivative(_admit(node.args[0]), node.args[1]))
    return rebuild(node, map(_admit, node.args))


def _scalar(node: Expr) -> Basic:
    match node:
        case sympy.Indexed():
            indices = (require_scalar(_admit(index), "a subscript") for index in node.indices)
            return rebuild(node, (_admit(node.base), *indices))
        case sympy.Idx():
            if node.lower is not None:
                raise Unsupported(f"the Idx {node}, which has a range: use an integer Symbol")
            return (
                sympy.Symbol(str(node.label), integer=True) if node.label.is_Symbol else node.label
            )
        case sympy.re() | sympy.conjugate() | sympy.transpose():
            return _admit(node.args[0])  # values are real
        case MatrixElement():
            return build.element(*map(_admit, node.args))
        case sympy.UnevaluatedExpr():
            return _admit(node.args[0])
        case sympy.Add():
            return _sum_of(node)
        case sympy.Mul():
            return _product_of(node)
        case sympy.Pow():
            return build.power(*map(_admit, node.args))
        case sympy.Trace():
            return build.trace(_admit(node.arg))
        case sympy.Determinant():
            return build.determinant(_admit(node.arg))
        case sympy.Sum() | sympy.Product() | sympy.Integral():
            return _ranged(node)
        case sympy.Limit():
            body, variable, point, side = node.args
            return build.limit(_admit(body), variable, _admit(point), str(side))
        case sympy.Derivative():
            for _, count in node.variable_count:
                derivative_order(count)
            if any(isinstance(variable, AppliedUndef) for variable in node.variables):
                raise Unsupported("a derivative by an undefined function")
            return reduce(build.derivative, map(_admit, node.variables), _admit(node.expr))
        case sympy.Subs():
            return build.at(_admit(node.expr), dict(zip(node.variables, map(_admit, node.point))))
        case sympy.Piecewise():
            pieces = (
                raw(ExprCondPair, require_scalar(_admit(value), "a piece"), _admit(condition))
                for value, condition in (piece.args for piece in node.args)
            )
            return raw(sympy.Piecewise, *pieces)
        case sympy.KroneckerDelta() if len(node.args) == 2:
            return rebuild(node, map(_admit, node.args))
        case sympy.digamma() | sympy.trigamma():
            order = S(int(isinstance(node, sympy.trigamma)))
            return build.apply(sympy.polygamma, order, _admit(node.args[0]))
        case AppliedUndef():
            return build.apply(node.func, *map(_admit, node.args))
    if type(node) in REGISTRY:
        args = [require_scalar(_admit(arg), f"the argument of {node.func}") for arg in node.args]
        return build.apply(node.func, *args)
    if node in (S.ComplexInfinity, S.NaN):
        raise InputError(f"the line holds {node}: it is defined nowhere")
    if node is S.ImaginaryUnit:
        raise Unsupported("the imaginary unit I: values are real; the identity is Identity(n)")
    return _foreign(node)


def _foreign(node: Basic) -> Basic:
    """sympy.stats is slow to import, so its classes are known by name."""
    name = type(node).__name__
    if type(node).__module__.startswith("sympy.stats"):
        if name == "RandomSymbol" and type(node.pspace).__name__ == "PSpace":
            return nodes.RandomScalar(node.symbol.name, real=True)
        if name == "RandomSymbol":
            raise Unsupported(f"the distribution of {node}: use symcheck.random and its moments")
        args = [require_scalar(_admit(arg), f"the argument of {name}") for arg in node.args[:2]]
        kind = {("Expectation", 1): nodes.Expect, ("Variance", 1): notation.Var}
        if known := (kind | {("Covariance", 2): notation.Cov}).get((name, len(node.args))):
            return known(*args)
    raise Unsupported(f"the SymPy class {name}")


def _sum_of(node: Expr) -> Expr:
    terms = [collapse(_admit(term)) for term in node.args]
    for term in terms[1:]:
        build.fit(terms[0], term, "add")
    kept = isinstance(node, nodes.KeptAdd | nodes.KeptMatAdd)
    if shape := next(filter(None, map(shape_of, terms)), None):
        terms = [term if shape_of(term) else sympy.ZeroMatrix(*shape) for term in terms]
        return raw(nodes.KeptMatAdd if kept else sympy.MatAdd, *terms)
    if node.is_Matrix:
        return raw(type(node), *map(build.as_matrix, terms))
    return raw(type(node), *terms)


def _product_of(node: Expr) -> Expr:
    written = [part for factor in node.args for part in _repeated(factor)]
    factors = [_admit(old) if old.is_Matrix else collapse(_admit(old)) for old in written]
    matrices = [factor for factor in factors if shape_of(factor)]
    if not matrices:
        return raw(nodes.KeptMul if node.is_Matrix else type(node), *factors)
    disguised = any(shape_of(new) and not old.is_Matrix for old, new in zip(written, factors))
    if disguised and len(matrices) > 1:
        raise ShapeError(
            "SymPy takes a Derivative or Sum for a scalar and reorders the product; "
            "use symcheck.grad or symcheck.total, which carry a shape"
        )
    chain: list[Expr] = []
    for factor in factors:
        chain = _extend(chain, factor)
    return raw(MatMul, *chain)


def _repeated(factor: Expr) -> list[Expr]:
    """SymPy turns (wᵀw)·w into wᵀ·w²."""
    merged = type(factor) is sympy.MatPow and not same_size(*factor.base.shape)
    return [factor.base] * 2 if merged and factor.exp == 2 else [factor]


def _extend(chain: list[Expr], factor: Expr) -> list[Expr]:
    """SymPy flattens (wᵀx)·w into wᵀ·x·w: find the 1×1 run again, and make it a scalar."""
    places = [place for place, earlier in enumerate(chain) if shape_of(earlier)]
    shape = shape_of(factor)
    if not shape or not places or same_size(chain[places[-1]].shape[1], shape[0]):
        return [*chain, factor]
    if chain[places[-1]].shape[1] == 1:
        for start in reversed(places):
            if chain[start].shape[0] == 1:
                return _extend([*chain[:start], AsScalar(raw(MatMul, *chain[start:]))], factor)
    if shape == (1, 1):
        return [*chain, AsScalar(factor)]
    return [build.times(raw(MatMul, *chain) if len(chain) > 1 else chain[0], factor)]


def _ranged(node: Expr) -> Expr:
    make = {sympy.Sum: build.summation, sympy.Product: build.product}.get(node.func, build.integral)
    body = _admit(node.args[0])
    for limit in node.args[1:]:
        if len(limit) != 3 and node.func is not sympy.Integral:
            raise InputError("the range of a sum or product is (index, first, last)")
        if len(limit) != 3:
            raise Unsupported("an integral without both limits; differentiate the other side")
        body = make(body, *map(_admit, limit))
    return body


def _matrix(node: Expr) -> Expr:
    match node:
        case sympy.MatrixSymbol() | sympy.Identity() | sympy.ZeroMatrix() | sympy.OneMatrix():
            return node
        case AsMatrix():
            return rebuild(node, (notation.unwrapped(_admit(node.args[0])), *node.shape))
        case Table():
            return rebuild(node, (require_scalar(_admit(node.args[0]), "an entry"), *node.args[1:]))
        case sympy.MatAdd():
            return _sum_of(node)
        case MatMul():
            return _product_of(node)
        case sympy.Inverse():
            return build.inverse(_admit(node.arg))
        case sympy.MatPow():
            return build.power(*map(_admit, node.args))
        case sympy.Transpose() | sympy.Adjoint():
            return build.transpose(_admit(node.arg))
        case sympy.BlockMatrix():
            return build.blocks([[_admit(block) for block in row] for row in node.blocks.tolist()])
        case sympy.MatrixBase():
            entries = [require_scalar(_admit(entry), "an entry") for entry in node]
            return sympy.ImmutableDenseMatrix(*node.shape, entries)
        case sympy.HadamardProduct():
            return reduce(build.hadamard, map(_admit, node.args))
        case sympy.HadamardPower() if not node.exp.is_Matrix:
            return build.elementwise(lambda t: build.power(t, _admit(node.exp)), _admit(node.base))
        case ElementwiseApplyFunction():
            (variable,), body = node.function.variables, _admit(node.function.expr)
            return build.elementwise(lambda t: substitute(body, {variable: t}), _admit(node.expr))
        case sympy.FunctionMatrix():
            entry = require_scalar(_admit(node.lamda.expr), "an entry")
            return Table(entry, *node.lamda.variables, *node.shape)
        case sympy.matrices.expressions.MatrixSlice():
            key = (slice(*node.rowslice), slice(*node.colslice))
            return build.subscript(_admit(node.parent), key)
        case sympy.DiagMatrix():
            vector = _admit(node.args[0])
            column = vector if vector.shape[1] == 1 else build.transpose(vector)
            return with_shape(notation.Diag(column), node.shape)
        case sympy.DiagonalOf() | sympy.DiagonalMatrix() if node.args[0].is_square:
            size = node.shape[0]
            column = with_shape(notation.Diagonal(_admit(node.args[0])), (size, ONE))
            if isinstance(node, sympy.DiagonalOf):
                return column
            return with_shape(notation.Diag(column), (size, size))
    return _foreign(node)


def _statement(node: Basic) -> Basic:
    match node:
        case BooleanAtom() | Str() | nodes.Independent():
            return node
        case Relational():
            return build.relation(type(node), *map(_admit, node.args))
        case nodes.ForAll() | nodes.FunctionProperty():
            return node  # admitted when built
        case Tuple():
            return rebuild(node, map(_admit, node.args))
        case sympy.Not() if node.has(nodes.PLUS_MINUS):
            raise Unsupported("± under a negation, or in the premise of Implies; write it with Or")
        case sympy.And() | sympy.Or() | sympy.Not():
            return rebuild(node, (require_statement(_admit(arg)) for arg in node.args))
        case sympy.Implies():
            return _admit(raw(sympy.Or, raw(sympy.Not, node.args[0]), node.args[1]))
        case sympy.Contains() if isinstance(node.args[1], (*_SETS, nodes.ArgExtremum)):
            return rebuild(node, (collapse(_admit(node.args[0])), node.args[1]))
        case AppliedPredicate():
            return _predicate(node)
    return _foreign(node)


def _predicate(node: AppliedPredicate) -> Basic:
    predicate, args = node.function, [_admit(arg) for arg in node.arguments]
    if predicate in _SIGNS:
        return build.relation(_SIGNS[predicate], args[0], S.Zero)
    if predicate in _RELATIONS:
        return build.relation(_RELATIONS[predicate], *args)
    if predicate in (Q.real, Q.integer):
        return raw(sympy.Contains, args[0], S.Integers if predicate == Q.integer else S.Reals)
    if predicate == Q.is_true:
        return args[0]
    if predicate not in nodes.MATRIX_PROPERTIES:
        raise Unsupported(f"the predicate {predicate}")
    if predicate != Q.fullrank:
        require_square(args[0], predicate.name)
    return raw(AppliedPredicate, predicate, build.as_matrix(args[0]))
