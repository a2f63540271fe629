"""Whether a statement holds at a point: True, False, or `NoValue` raised."""

from collections.abc import Callable, Hashable, Iterable
from functools import lru_cache, partial

import sympy
from flint import fmpq
from sympy import Basic, Expr, Q, S
from sympy.assumptions import AppliedPredicate
from sympy.core.relational import Relational
from sympy.logic.boolalg import BooleanAtom

from symcheck.evaluator.arithmetic import matrices
from symcheck.evaluator.arithmetic.jets import Jet
from symcheck.evaluator.arithmetic.matrices import Matrix, Value
from symcheck.evaluator.arithmetic.reals import ONE, ZERO, Number, compare, sign, whole
from symcheck.evaluator.errors import NoValue, Undecided, Undefined, Unsettled
from symcheck.evaluator.interpreter import estimates
from symcheck.evaluator.interpreter.extrema import is_optimal, same_set
from symcheck.evaluator.interpreter.matrix_rules import determinant
from symcheck.evaluator.interpreter.scope import Scope, evaluates
from symcheck.language import nodes
from symcheck.language.admit import admit
from symcheck.language.tree import evaluated, free_symbols, raw

# For each relation, the signs of left − right at which it holds.
SIGNS = {"==": (0,), "!=": (-1, 1), "<": (-1,), "<=": (-1, 0), ">": (1,), ">=": (0, 1)}
Test = Callable[[], bool]


def every(tests: Iterable[Test]) -> bool:
    """One failure settles it, even if other tests cannot tell. All must be defined."""
    doubt, result = None, True
    for test in tests:
        try:
            result &= test()
        except Unsettled as error:
            doubt = error
    if result and doubt:
        raise doubt
    return result


def some(tests: Iterable[Test]) -> bool:
    """One success settles it, even if other tests are undefined."""
    doubts: list[NoValue] = []
    for test in tests:
        try:
            if test():
                return True
        except NoValue as error:
            doubts.append(error)
    if any(isinstance(doubt, Undecided) for doubt in doubts):
        settled = all(isinstance(doubt, Unsettled) for doubt in doubts)
        raise doubts[0] if settled else Undecided("an alternative that cannot be decided")
    if doubts:
        raise doubts[0]
    return False


def holds(scope: Scope, statement: Basic) -> bool:
    """In every outcome, for one of the signs of ±."""
    free = free_symbols(statement)
    if scope.outcome is None and any(map(nodes.is_random, free)):
        return every(partial(holds, inner, statement) for inner in scope.outcomes())
    if nodes.PLUS_MINUS in free and nodes.PLUS_MINUS not in scope.bindings:
        signed = (scope.binding({nodes.PLUS_MINUS: side}) for side in (ONE, -ONE))
        return some(partial(truth, inner, statement) for inner in signed)
    return truth(scope, statement)


def truth(scope: Scope, statement: Basic, is_branch: bool = False) -> bool:
    """A branch is a condition of a Piecewise: under a derivative, it must not be about to flip."""
    match statement:
        case Relational():
            return _relation(scope, statement, is_branch)
        case BooleanAtom():
            return bool(statement)
        case sympy.And():
            return every(partial(truth, scope, part, is_branch) for part in statement.args)
        case sympy.Or():
            tests = [partial(truth, scope, part, is_branch) for part in statement.args]
            if is_branch:  # a condition is defined where all its parts are
                return not every(partial(_fails, test) for test in tests)
            return some(tests)
        case sympy.Not():
            return not truth(scope, statement.args[0], is_branch)
        case sympy.Contains():
            return _membership(scope, statement, is_branch)
        case AppliedPredicate():
            matrix = scope.matrix(statement.arguments[0])
            if is_branch and Jet in map(type, matrices.entries(matrix)):
                raise Undecided("a derivative across a matrix property")
            return _settling(lambda: _has_property(scope, statement.function, matrix))
        case nodes.ForAll() | nodes.FunctionProperty() if not is_branch:
            from symcheck.evaluator.interpreter.for_all import holds_for_all

            return holds_for_all(scope, statement)
        case nodes.Independent():
            return _independent(scope, statement.args)
    raise Undecided(f"{type(statement).__name__} as a statement")


def _fails(test: Test) -> bool:
    return not test()


def _settling(test: Test) -> bool:
    try:
        return test()
    except Undecided as error:
        raise Unsettled(*error.args) from None


def infinite_sign(node: Basic) -> int:
    """1 for ∞, −1 for −∞, else 0."""
    if isinstance(node, sympy.Mul) and all(factor.is_Number for factor in node.args):
        node = evaluated(node)
    return 1 if node is S.Infinity else -1 if node is S.NegativeInfinity else 0


def side(scope: Scope, node: Basic) -> Value:
    """A whole line, or one side of a relation: it may be ±∞, as a float."""
    if direction := infinite_sign(node):
        return direction * float("inf")
    if isinstance(node, sympy.Tuple):
        return [[entry for part in node for entry in matrices.entries(scope.value(part))]]
    return _limit(scope, node) if isinstance(node, sympy.Limit) else scope.value(node)


def _limit(scope: Scope, node: Expr) -> Number:
    def estimate() -> Number:
        return estimates.limit(scope, node, side(scope, node.args[2]))

    return scope.estimate("a limit", estimate)


@evaluates(sympy.Limit, costly=True)
def _finite_limit(scope: Scope, node: Expr) -> Number:
    value = _limit(scope, node)
    return scope.unknown("arithmetic with infinity") if type(value) is float else value


def order(a: Number, b: Number) -> int:
    if type(a) is float or type(b) is float:
        a, b = (fmpq(0 if type(x) is not float else 1 if x > 0 else -1) for x in (a, b))
    return compare(a, b)


def related(a: Value, b: Value, signs: tuple[int, ...]) -> bool:
    """Matrices are unequal if some entry differs; other relations hold entry by entry."""
    pairs = list(matrices.paired(a, b))
    if signs == SIGNS["!="]:
        return not related(a, b, SIGNS["=="])
    if len(pairs) == 1:
        return _in_order(*pairs[0], signs)
    return every(partial(_in_order, x, y, signs) for x, y in pairs)


def _in_order(a: Number, b: Number, signs: tuple[int, ...]) -> bool:
    try:
        return order(a, b) in signs
    except Undecided as error:
        raise Unsettled(*error.args) from None


def instance(scope: Scope, equation: Basic) -> Hashable:
    """Names one equation at one choice of indices, sign and outcome."""
    free = free_symbols(equation)
    bound = frozenset((key, str(value)) for key, value in scope.bindings.items() if key in free)
    return equation.args, bound, tuple((scope.outcome or {}).items())


def _relation(scope: Scope, statement: Relational, is_branch: bool) -> bool:
    signs = SIGNS[statement.rel_op]
    if any(isinstance(arg, nodes.ArgExtremum) for arg in statement.args):
        if signs not in (SIGNS["=="], SIGNS["!="]):
            raise Undecided("an inequality between sets")
        return same_set(scope, *statement.args) == (0 in signs)
    a, b = (side(scope, arg) for arg in statement.args)
    if float not in (type(a), type(b)):
        scope.note_edges(lambda: [x - y for x, y in matrices.paired(a, b)])
    if is_branch:
        for x, y in matrices.paired(a, b):
            if Jet in (type(x), type(y)) and order(x, y) == 0:
                raise Undecided("a derivative where two pieces meet")
    elif scope.point.granted and instance(scope, statement) in scope.point.granted:
        return 0 in signs
    return related(a, b, signs)


@lru_cache(maxsize=1 << 8)
def spelled_out(membership: sympy.Contains) -> Basic | None:
    """Membership in a finite set or an interval, as relations."""
    member, collection = membership.args
    if isinstance(collection, sympy.FiniteSet):
        return raw(sympy.Or, *(raw(sympy.Eq, member, admit(value)) for value in collection.args))
    if isinstance(collection, sympy.Interval):
        above = raw(sympy.Gt if collection.left_open else sympy.Ge, member, admit(collection.start))
        below = raw(sympy.Lt if collection.right_open else sympy.Le, member, admit(collection.end))
        return raw(sympy.And, above, below)
    return None


def _membership(scope: Scope, statement: sympy.Contains, is_branch: bool) -> bool:
    member, collection = statement.args
    if isinstance(collection, nodes.ArgExtremum):
        return is_optimal(scope, member, collection)
    value = scope.value(member)
    if type(value) is list:
        raise Undecided("a matrix as a member of a set")
    if (relations := spelled_out(statement)) is not None:
        return truth(scope, relations, is_branch)
    if type(value) is Jet and is_branch:
        raise Undecided("a derivative across the integers")
    least = {S.Integers: None, S.Naturals: 1, S.Naturals0: 0}[collection]
    return _settling(lambda: (k := whole(value)) is not None and (least is None or k >= least))


def _has_property(scope: Scope, predicate: Basic, a: Matrix) -> bool:
    scope.spend(len(a) * len(a[0]) * max(len(a), len(a[0])))
    flipped, equal = matrices.transpose(a), SIGNS["=="]
    if predicate in (Q.invertible, Q.fullrank):
        if len(a) != len(flipped):
            a = matrices.times(flipped, a) if len(a) > len(flipped) else matrices.times(a, flipped)
        return sign(determinant(scope, a)) != 0
    if predicate == Q.orthogonal:
        return related(matrices.times(flipped, a), matrices.identity(len(a)), equal)
    if predicate == Q.diagonal:
        return related(
            a, matrices.table(len(a), len(a), lambda i, j: a[i][j] if i == j else ZERO), equal
        )
    if not related(a, flipped, equal):
        return False
    return predicate == Q.symmetric or matrices.is_definite(a, predicate == Q.positive_definite)


def _independent(scope: Scope, owners: tuple[Basic, ...]) -> bool:
    about = [scope.point.variables[owner] for owner in owners]
    grouped = [variable.group for variable in about if not variable.has_independent_elements]
    apart = len(set(grouped)) == len(grouped) and all(
        variable.has_independent_elements
        for owner, variable in zip(owners, about)
        if isinstance(owner, sympy.IndexedBase)
    )
    if (apart or scope.point.is_iid) and not any(variable.definition for variable in about):
        return True
    raise Unsettled("independence")


@evaluates(sympy.Piecewise)
def _piecewise(scope: Scope, node: Expr) -> Number:
    for value, condition in (piece.args for piece in node.args):
        try:
            is_taken = truth(scope, condition, is_branch=True)
        except Unsettled as error:
            raise Undecided(*error.args) from None
        if is_taken:
            return scope.scalar(value)
    raise Undefined("no piece applies")
