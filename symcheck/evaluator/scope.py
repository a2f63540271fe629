"""Evaluates an admitted line at a point, node by node, exactly as it was written."""

from collections.abc import Callable, Iterator, Mapping
from functools import reduce
from itertools import combinations_with_replacement
from operator import add, mul
from typing import Any

import sympy
from flint import arb, fmpq
from sympy import Basic, Expr, S
from sympy.core.function import AppliedUndef
from sympy.matrices.expressions.matexpr import MatrixElement

from symcheck.evaluator import functions, matrices
from symcheck.evaluator.closed import remembered
from symcheck.evaluator.functions import FUNCTION_RULES
from symcheck.evaluator.jets import Jet, new_tag, split
from symcheck.evaluator.matrices import Matrix, Value, as_matrix, each, table
from symcheck.evaluator.point import WEIGHT, Factor, Key, Owner, Point
from symcheck.evaluator.ranges import range_of_flags
from symcheck.evaluator.reals import ONE, ZERO, Number, integer, of_float, tamed, whole
from symcheck.evaluator.signals import Exhausted, Undecided, Undefined
from symcheck.language import nodes
from symcheck.language.notation import meaning
from symcheck.language.shapes import shape_of
from symcheck.language.tree import free_symbols, walk

_NOTHING: frozenset[Basic] = frozenset()


class Scope:
    """A point, and the values of the variables that are bound at one place in a line.

    A costly node is computed once, in the outermost scope that gives it the same value.
    """

    __slots__ = ("bindings", "changed", "cost", "known", "outcome", "parent", "point")

    def __init__(self, point: Point) -> None:
        self.point = point
        self.parent: Scope | None = None
        self.bindings: dict[Basic, Any] = {}
        self.changed = _NOTHING
        self.outcome: dict[Factor, int] | None = None
        self.cost = 1  # of one operation, which grows with each derivative
        self.known: dict[int, tuple[Basic, Value]] = {}

    def binding(self, values: Mapping[Basic, Any]) -> "Scope":
        inner = Scope(self.point)
        inner.parent, inner.changed = self, frozenset(values)
        inner.bindings = {**self.bindings, **values}
        inner.outcome, inner.cost = self.outcome, self.cost
        return inner

    def value(self, node: Basic) -> Value:
        meter = self.point.meter
        meter.used += self.cost
        if meter.used > meter.limit:
            raise Exhausted
        rule, is_costly = _RULES.get(type(node)) or _rule_for(type(node))
        if not is_costly:
            return rule(self, node)
        home = self._home(node)
        if (found := home.known.get(id(node))) is None:
            found = home.known[id(node)] = node, rule(home, node)
        return found[1]

    def _home(self, node: Basic) -> "Scope":
        home = self
        if home.parent:
            free, is_mean = free_symbols(node), type(node) is nodes.Expect
            while home.parent and (
                home.changed.isdisjoint(free)
                or (is_mean and home.outcome is not home.parent.outcome)
            ):
                home = home.parent
        return home

    def scalar(self, node: Basic) -> Number:
        value = self.value(node)
        return value[0][0] if type(value) is list else value

    def matrix(self, node: Basic) -> Matrix:
        return as_matrix(self.value(node))

    def integer(self, node: Basic, role: str) -> int:
        if node.is_Integer:
            return node.p
        value = self.scalar(node)
        return int(value) if type(value) is fmpq and value.q == 1 else integer(value, role)

    def shape(self, rows: Basic, columns: Basic) -> tuple[int, int]:
        sizes = self.integer(rows, "a size"), self.integer(columns, "a size")
        if min(sizes) < 1:
            raise Undecided("an empty matrix")
        self.spend(sizes[0] * sizes[1])
        return sizes

    def spend(self, operations: int) -> None:
        self.point.meter.spend(operations * self.cost)

    def note_edges(self, edges: Callable[..., Any], *args: Any) -> None:
        if self.point.edges is not None:
            self.point.edges.extend(edges(*args))

    def element(self, owner: Owner, key: Key) -> Number:
        """The point's own value of a symbol or an element, whatever is bound."""
        point = self.point
        variable = point.variables[owner]
        if variable.definition:
            return self._defined(variable.definition, key)
        stored = point.stored_key(variable, key) if key else key
        if variable.is_windowed and stored != key:
            point.beyond.add((owner, key))
        if not variable.is_random:
            return point.at((owner, stored))
        if self.outcome is None:
            raise Undecided("a random symbol outside an expectation")
        return point.at((owner, (*stored, self.outcome.setdefault(point.factor(owner, key), 0))))

    def _defined(self, definition: tuple[tuple[Basic, ...], Basic], key: Key) -> Number:
        subscripts, body = definition
        top = Scope(self.point)
        top.outcome, top.cost = self.outcome, self.cost
        value = top.binding(dict(zip(subscripts, map(fmpq, key)))).value(body)
        return value[key[0]][key[1]] if type(value) is list else value

    def outcomes(self) -> Iterator["Scope"]:
        """Each outcome of the factors that get read in it. Read them before asking for the next."""
        point = self.point
        if not point.randoms.isdisjoint(self.bindings):
            raise Undecided("a mean over a symbol that is also bound")
        path: list[tuple[Factor, int]] = []
        while True:
            yield self.in_outcome(outcome := dict(path))
            path = list(outcome.items())
            while path and path[-1][1] == point.outcomes - 1:
                path.pop()
            if not path:
                return
            path[-1] = path[-1][0], path[-1][1] + 1

    def in_outcome(self, outcome: dict[Factor, int]) -> "Scope":
        inner = self.binding({})
        inner.outcome, inner.changed = outcome, self.point.randoms
        return inner

    def unknown(self, what: str) -> Number:
        """A value that samples cannot give. It is taken to exist."""
        self.point.assumed = self.point.assumed or what
        return arb.nan()


Rule = Callable[[Scope, Any], Value]
_RULES: dict[type, tuple[Rule, bool]] = {}
_DECLARED: dict[type, tuple[Rule, bool]] = {}


def evaluates(*kinds: type, costly: bool = False) -> Callable[[Rule], Rule]:
    """Make a function the rule for these classes and their subclasses."""

    def declare(rule: Rule) -> Rule:
        _DECLARED.update(dict.fromkeys(kinds, (rule, costly)))
        return rule

    return declare


def _rule_for(kind: type) -> tuple[Rule, bool]:
    for ancestor in kind.__mro__:
        if ancestor in _DECLARED:
            return _RULES.setdefault(kind, _DECLARED[ancestor])
    raise Undecided(f"the SymPy class {kind.__name__}")


@evaluates(sympy.Rational)
def _rational(scope: Scope, node: Expr) -> Number:
    return fmpq(node.p, node.q)


@evaluates(sympy.Float)
def _float(scope: Scope, node: Expr) -> Number:
    return of_float(node, scope.point.rounds_floats)


@evaluates(type(S.Pi), type(S.Exp1), type(S.EulerGamma))
def _constant(scope: Scope, node: Expr) -> Number:
    balls = {S.Pi: arb.pi, S.Exp1: arb.const_e, S.EulerGamma: arb.const_euler}
    return remembered(balls[node](), lambda: node)


@evaluates(type(S.Infinity), type(S.NegativeInfinity))
def _infinity(scope: Scope, node: Expr) -> Number:
    return scope.unknown("arithmetic with infinity")


@evaluates(sympy.Symbol)
def _symbol(scope: Scope, node: Expr) -> Number:
    bound = scope.bindings.get(node)
    return scope.element(node, ()) if bound is None else bound


def _key(scope: Scope, subscripts: tuple[Basic, ...]) -> Key:
    return tuple([scope.integer(subscript, "a subscript") for subscript in subscripts])


@evaluates(sympy.Indexed)
def _indexed(scope: Scope, node: Expr) -> Number:
    base, key = node.args[0], _key(scope, node.args[1:])
    bound = scope.bindings.get(base)
    return scope.element(base, key) if bound is None else bound(key)


@evaluates(sympy.MatrixSymbol, costly=True)
def _matrix_symbol(scope: Scope, node: Expr) -> Matrix:
    if (bound := scope.bindings.get(node)) is not None:
        return bound
    shape = scope.shape(*node.args[1:])
    if scope.point.shapes.setdefault(node, shape) != shape:
        raise Undecided("a matrix whose size varies")
    return table(*shape, lambda i, j: scope.element(node, (i, j)))


@evaluates(MatrixElement)
def _matrix_element(scope: Scope, node: Expr) -> Number:
    matrix, (i, j) = scope.matrix(node.args[0]), _key(scope, node.args[1:])
    if not (0 <= i < len(matrix) and 0 <= j < len(matrix[0])):
        raise Undefined("a subscript out of range")
    return matrix[i][j]


@evaluates(sympy.Add)
def _add(scope: Scope, node: Expr) -> Number:
    return reduce(add, map(scope.scalar, node.args))


@evaluates(sympy.Mul)
def _multiply(scope: Scope, node: Expr) -> Number:
    return tamed(reduce(mul, map(scope.scalar, node.args)))


@evaluates(sympy.Pow)
def _power(scope: Scope, node: Expr) -> Number:
    base, exponent = node.args
    x = scope.scalar(base)
    if scope.point.edges is not None and not (exponent.is_Integer and exponent.p > 0):
        scope.point.edges.append(x)
    if exponent.is_Integer:
        return functions.integer_power(x, exponent.p)
    return functions.power(x, scope.scalar(exponent))


@evaluates(*FUNCTION_RULES)
def _function(scope: Scope, node: Expr) -> Number:
    rule, args = FUNCTION_RULES[type(node)], [scope.scalar(arg) for arg in node.args]
    scope.spend(len(args) ** 2 if type(node) is not sympy.binomial else 20)
    scope.note_edges(rule.edges, *args)
    return rule.value(*args)


@evaluates(sympy.KroneckerDelta)
def _delta(scope: Scope, node: Expr) -> Number:
    a, b = map(scope.scalar, node.args)
    scope.note_edges(lambda: [a - b])
    return functions.delta(a, b)


def monomials(arguments: int) -> list[Key]:
    """An undefined function is a polynomial with these terms, each a list of its factors."""
    degree = {1: 6, 2: 4, 3: 3}.get(arguments, 2)
    places = range(arguments)
    return [term for k in range(degree + 1) for term in combinations_with_replacement(places, k)]


@evaluates(AppliedUndef)
def _undefined_function(scope: Scope, node: Expr) -> Number:
    args = [entry for arg in node.args for entry in matrices.entries(scope.value(arg))]
    scope.spend(4 * len(args) ** 2 + 40)
    total = ZERO
    for term in monomials(len(args)):
        coefficient = scope.point.at((node.func, (len(args), *term)))
        total = total + reduce(mul, (args[place] for place in term), coefficient)
    allowed = range_of_flags(node.func)
    if allowed.integer or allowed.flags or allowed.lower == allowed.upper == 0:
        raise Undecided(f"the flags of the function {node.func}")
    return tamed(within_flags(node.func, total))


def within_flags(function: Owner, polynomial: Any) -> Any:
    """The polynomial, made to keep the sign that the function's flags give it."""
    allowed = range_of_flags(function)
    if allowed.lower is None and allowed.upper is None and not allowed.excluded:
        return polynomial
    positive = polynomial * polynomial + len(allowed.excluded)
    return positive if allowed.upper is None else -positive


@evaluates(nodes.AsScalar)
def _as_scalar(scope: Scope, node: Expr) -> Number:
    return scope.scalar(node.args[0])


@evaluates(nodes.AsMatrix)
def _as_matrix(scope: Scope, node: Expr) -> Matrix:
    value = scope.value(node.args[0])
    if type(value) is list:
        return value
    return table(*scope.shape(*node.args[1:]), lambda i, j: value)  # an empty sum, or unknown


@evaluates(nodes.Notation, costly=True)
def _notation(scope: Scope, node: Expr) -> Value:
    return scope.value(meaning(node))


@evaluates(sympy.Identity)
def _identity(scope: Scope, node: Expr) -> Matrix:
    return matrices.identity(scope.shape(*node.shape)[0])


@evaluates(sympy.ZeroMatrix, sympy.OneMatrix)
def _filled(scope: Scope, node: Expr) -> Matrix:
    entry = ZERO if isinstance(node, sympy.ZeroMatrix) else ONE
    return table(*scope.shape(*node.shape), lambda i, j: entry)


@evaluates(sympy.MatAdd, costly=True)
def _matrix_sum(scope: Scope, node: Expr) -> Matrix:
    terms = [scope.matrix(term) for term in node.args]
    scope.spend(len(terms) * len(terms[0]) * len(terms[0][0]))
    return reduce(matrices.plus, terms)


@evaluates(sympy.MatMul, costly=True)
def _matrix_product(scope: Scope, node: Expr) -> Matrix:
    product, *factors = map(scope.value, node.args)
    for factor in factors:
        left, right = as_matrix(product), as_matrix(factor)
        scope.spend(len(left) * max(len(left[0]), len(right)) * len(right[0]))
        product = matrices.times(product, factor)
    return each(tamed, product)


@evaluates(sympy.Transpose)
def _transpose(scope: Scope, node: Expr) -> Matrix:
    return matrices.transpose(scope.matrix(node.args[0]))


@evaluates(sympy.MatPow, costly=True)
def _matrix_power(scope: Scope, node: Expr) -> Matrix:
    base = scope.matrix(node.args[0])
    exponent = -ONE if isinstance(node, sympy.Inverse) else scope.scalar(node.args[1])
    count = None if type(exponent) is Jet else whole(exponent)
    if count is None or count.bit_length() > 20:
        raise Undecided("a matrix to a power other than a modest integer")
    scope.spend(2 * count.bit_length() * len(base) ** 3)
    if count < 0:
        scope.note_edges(lambda: [determinant(scope, base)])
    return matrices.matrix_power(base, count)


def determinant(scope: Scope, matrix: Matrix) -> Number:
    scope.spend(len(matrix) ** (3 if matrices.is_exact(matrix) else 4))
    return matrices.determinant(matrix)


@evaluates(sympy.Determinant, costly=True)
def _determinant(scope: Scope, node: Expr) -> Number:
    return determinant(scope, scope.matrix(node.args[0]))


@evaluates(sympy.Trace)
def _trace(scope: Scope, node: Expr) -> Number:
    return matrices.trace(scope.matrix(node.args[0]))


@evaluates(sympy.ImmutableDenseMatrix, costly=True)
def _explicit(scope: Scope, node: Expr) -> Matrix:
    listed, (rows, columns) = node.args[2], scope.shape(*node.args[:2])
    return table(rows, columns, lambda i, j: scope.scalar(listed[i * columns + j]))


@evaluates(sympy.BlockMatrix, costly=True)
def _blocks(scope: Scope, node: Expr) -> Matrix:
    rows = []
    for band in node.blocks.tolist():
        blocks = [scope.matrix(block) for block in band]
        if len(set(map(len, blocks))) > 1:
            raise Undecided("shapes that do not fit")
        rows += [reduce(add, pieces) for pieces in zip(*blocks)]
    if len(set(map(len, rows))) > 1:
        raise Undecided("shapes that do not fit")
    return rows


@evaluates(nodes.Table, costly=True)
def _table(scope: Scope, node: Expr) -> Matrix:
    body, i, j, rows, columns = node.args
    return table(
        *scope.shape(rows, columns),
        lambda row, column: scope.binding({i: fmpq(row), j: fmpq(column)}).scalar(body),
    )


@evaluates(sympy.Sum, sympy.Product, costly=True)
def _ranged(scope: Scope, node: Expr) -> Value:
    body, (index, *ends) = node.args
    if any(end.has(S.Infinity, S.NegativeInfinity) for end in ends if not end.is_Symbol):
        return scope.unknown("an infinite sum or product")
    lower, upper = (scope.integer(end, "a limit of a sum") for end in ends)
    if upper < lower - 1:
        raise Undefined("a sum whose upper limit is below its lower")
    scope.spend(2 * (upper - lower + 1))
    terms = (scope.binding({index: fmpq(k)}).value(body) for k in range(lower, upper + 1))
    if isinstance(node, sympy.Product):
        return reduce(lambda product, factor: tamed(product * factor), terms, ONE)
    if upper < lower:
        return ZERO
    return reduce(lambda total, term: each(tamed, matrices.plus(total, term)), terms)


@evaluates(sympy.Integral)
def _integral(scope: Scope, node: Expr) -> Number:
    for end in node.args[1][1:]:
        if not end.is_infinite:
            scope.value(end)
    return scope.unknown("an integral")


@evaluates(sympy.Limit)
def _limit(scope: Scope, node: Expr) -> Number:
    return scope.unknown("a limit")


@evaluates(nodes.At, costly=True)
def _at(scope: Scope, node: Expr) -> Value:
    body, variables, places = node.args
    if any(map(nodes.is_random, free_symbols(places))) and _has_mean(body):
        raise Undecided("a random value put inside a mean")
    values = {}
    for variable, place in zip(variables, places):
        if isinstance(variable, sympy.IndexedBase):
            raise Undecided("a value for a whole IndexedBase")
        value = scope.matrix(place) if shape_of(variable) else scope.scalar(place)
        values[variable] = each(tamed, value)
    return scope.binding(values).value(body)


def _has_mean(node: Basic) -> bool:
    return any(
        type(part) is nodes.Expect
        or (isinstance(part, nodes.Notation) and _has_mean(meaning(part)))
        for part in walk(node)
    )


@evaluates(nodes.Expect, costly=True)
def _mean(scope: Scope, node: Expr) -> Value:
    weights = [scope.point.at((WEIGHT, (k,))) for k in range(scope.point.outcomes)]
    (chances,) = matrices.times([weights], functions.reciprocal(reduce(add, weights)))

    def weighted(inner: Scope) -> Value:
        value, outcome = inner.value(node.args[0]), inner.outcome or {}
        inner.spend(4 + len(outcome))
        return matrices.times(value, reduce(mul, (chances[k] for k in outcome.values()), ONE))

    return reduce(matrices.plus, map(weighted, scope.outcomes()))


@evaluates(nodes.Diff, costly=True)
def _derivative(scope: Scope, node: Expr) -> Value:
    body, variable = node.args
    tag = new_tag()
    owner, moving, keys = _seeded(scope, variable, tag)
    inner = scope.binding({owner: moving})
    inner.cost = scope.cost * (2 + sum(map(len, keys)) // 2)
    value = inner.value(body)
    if scope.point.assumed and body.has(*_UNSAMPLED):
        value = each(lambda entry: Jet(tag, entry, dict.fromkeys(sum(keys, []), arb.nan())), value)

    def slope(entry: Number, key: Key) -> Number:
        return split(entry, tag)[1].get(key, ZERO)

    if not isinstance(variable, sympy.MatrixSymbol) or variable.shape == (1, 1):
        return each(lambda entry: slope(entry, keys[0][0]), value)
    if type(value) is not list:
        return [[slope(value, key) for key in row] for row in keys]
    return [[slope(entry, key) for (key,) in keys] for (entry,) in value]


_UNSAMPLED = (sympy.Integral, sympy.Limit, nodes.Extremum, S.Infinity, S.NegativeInfinity)


def _seeded(scope: Scope, variable: Expr, tag: int) -> tuple[Owner, Any, list[list[Key]]]:
    """The variable's owner, its value as jets, and the entries that move, each on its own."""
    if isinstance(variable, sympy.Symbol):
        return variable, Jet(tag, scope.scalar(variable), {(): ONE}), [[()]]
    if isinstance(variable, sympy.Indexed):
        base, chosen = variable.args[0], _key(scope, variable.args[1:])
        outer = scope.bindings.get(base)

        def moving(key: Key) -> Jet:
            value = scope.element(base, key) if outer is None else outer(key)
            return Jet(tag, value, {key: ONE} if key == chosen else {})

        return base, moving, [[chosen]]
    owner = variable.args[0] if isinstance(variable, MatrixElement) else variable
    matrix = scope.matrix(owner)
    shape = len(matrix), len(matrix[0])
    if owner is variable:
        jets = table(*shape, lambda i, j: Jet(tag, matrix[i][j], {(i, j): ONE}))
        return owner, jets, table(*shape, lambda i, j: (i, j))
    scope.value(variable)  # its subscripts must be in range
    entry = _key(scope, variable.args[1:])
    jets = table(
        *shape, lambda i, j: Jet(tag, matrix[i][j], {entry: ONE} if (i, j) == entry else {})
    )
    return owner, jets, [[entry]]
