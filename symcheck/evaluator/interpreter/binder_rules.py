"""The values of sums, products, means and derivatives: nodes that vary something in a body."""

from collections.abc import Callable
from functools import partial, reduce
from operator import add, mul
from typing import Any

import sympy
from flint import arb, fmpq
from sympy import Expr, S
from sympy.matrices.expressions.matexpr import MatrixElement

from symcheck.evaluator.arithmetic import functions, matrices
from symcheck.evaluator.arithmetic.jets import Jet, new_tag, split
from symcheck.evaluator.arithmetic.matrices import Value, each, table
from symcheck.evaluator.arithmetic.reals import ONE, ZERO, Number, tamed
from symcheck.evaluator.errors import Undecided, Undefined
from symcheck.evaluator.interpreter import estimates
from symcheck.evaluator.interpreter.inventory import has_mean, inventory
from symcheck.evaluator.interpreter.point import WEIGHT, Key, Owner
from symcheck.evaluator.interpreter.scope import Scope, evaluates
from symcheck.evaluator.interpreter.statements import side
from symcheck.language import nodes
from symcheck.language.shapes import shape_of
from symcheck.language.tree import free_symbols


@evaluates(sympy.Sum, sympy.Product, costly=True)
def _ranged(scope: Scope, node: Expr) -> Value:
    return scope.once_per_index(node, partial(_accumulated, scope, node))


def _accumulated(scope: Scope, node: Expr) -> Value:
    body, (index, *ends) = node.args
    if any(end.has(S.Infinity, S.NegativeInfinity) for end in ends if not end.is_Symbol):
        return scope.estimate("an infinite sum or product", partial(estimates.series, scope, node))
    lower, upper = (scope.integer(end, "a limit of a sum") for end in ends)
    if upper < lower - 1:
        raise Undefined("a sum whose upper limit is below its lower")
    terms = (inner.value(body) for inner in scope.across(index, lower, upper))
    if isinstance(node, sympy.Product):
        return reduce(lambda product, factor: tamed(product * factor), terms, ONE)
    if upper < lower:
        return ZERO
    return reduce(lambda total, term: each(tamed, matrices.plus(total, term)), terms)


@evaluates(sympy.Integral, costly=True)
def _integral(scope: Scope, node: Expr) -> Number:
    lower, upper = (side(scope, end) for end in node.args[1][1:])
    return scope.estimate("an integral", partial(estimates.integral, scope, node, lower, upper))


@evaluates(nodes.At, costly=True)
def _at(scope: Scope, node: Expr) -> Value:
    body, variables, places = node.args
    if any(map(nodes.is_random, free_symbols(places))) and has_mean(body):
        raise Undecided("a random value put inside a mean")
    values = {}
    for variable, place in zip(variables, places):
        if isinstance(variable, sympy.IndexedBase):
            raise Undecided("a value for a whole IndexedBase")
        value = scope.matrix(place) if shape_of(variable) else scope.scalar(place)
        values[variable] = each(tamed, value)
    return scope.binding(values).value(body)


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
    if not scope.point.fineness or scope.point.assumed:
        keys, slopes = _by_jets(scope, body, variable)
    elif inventory(body).unsampled:
        keys, slopes = _by_quotients(scope, body, variable, estimates.COARSE_STEP)
    else:
        try:
            keys, slopes = _by_jets(scope, body, variable)
        except Undecided:  # a kink that the variable may not pass through
            keys, slopes = _by_quotients(scope, body, variable, estimates.FINE_STEP)
            scope.point.is_at_kink = True
    if not isinstance(variable, sympy.MatrixSymbol) or variable.shape == (1, 1):
        return slopes(keys[0][0])
    columns = [[slopes(key) for key in row] for row in keys]
    if type(columns[0][0]) is not list:
        return columns
    return matrices.transpose([list(matrices.entries(column)) for (column,) in columns])


# The entries of a variable that move, each on its own, and the body's derivative by each.
Slopes = tuple[list[list[Key]], Callable[[Key], Value]]


def _by_jets(scope: Scope, body: Expr, variable: Expr) -> Slopes:
    tag = new_tag()
    owner, moving, keys = _moved(
        scope, variable, lambda value, key: Jet(tag, value, {} if key is None else {key: ONE})
    )
    inner = scope.binding({owner: moving})
    inner.cost = scope.cost * (2 + (scope.cost > 1) + sum(map(len, keys)) // 2)
    value = inner.value(body)
    if scope.point.assumed and inventory(body).unsampled:
        value = each(lambda entry: Jet(tag, entry, dict.fromkeys(sum(keys, []), arb.nan())), value)
    return keys, lambda key: each(lambda entry: split(entry, tag)[1].get(key, ZERO), value)


def _by_quotients(scope: Scope, body: Expr, variable: Expr, step: fmpq) -> Slopes:
    centre = scope.value(body)

    def beside(chosen: Key, shift: fmpq) -> Value:
        owner, moving, _ = _moved(scope, variable, lambda x, key: x + shift if key == chosen else x)
        try:
            return scope.binding({owner: moving}).value(body)
        except Undefined:
            raise Undecided("a derivative near the edge of a domain") from None

    def slope(key: Key) -> Value:
        return estimates.derivative(beside(key, -step), centre, beside(key, step), step)

    return _moved(scope, variable, lambda x, key: x)[2], slope


def _moved(
    scope: Scope, variable: Expr, move: Callable[[Number, Key | None], Number]
) -> tuple[Owner, Any, list[list[Key]]]:
    """The variable's owner, its value with `move` applied to each entry, and the entries' keys.

    An entry that the derivative is not by has the key None.
    """
    if isinstance(variable, sympy.Symbol):
        return variable, move(scope.scalar(variable), ()), [[()]]
    if isinstance(variable, sympy.Indexed):
        base, chosen = variable.args[0], scope.key(variable.args[1:])
        outer = scope.bindings.get(base)

        def moving(key: Key) -> Number:
            value = scope.element(base, key) if outer is None else outer(key)
            return move(value, key if key == chosen else None)

        return base, moving, [[chosen]]
    owner = variable.args[0] if isinstance(variable, MatrixElement) else variable
    matrix = scope.matrix(owner)
    shape = len(matrix), len(matrix[0])
    if owner is variable:
        moved = table(*shape, lambda i, j: move(matrix[i][j], (i, j)))
        return owner, moved, [[(i, j) for j in range(shape[1])] for i in range(shape[0])]
    scope.value(variable)  # its subscripts must be in range
    entry = scope.key(variable.args[1:])
    moved = table(*shape, lambda i, j: move(matrix[i][j], entry if (i, j) == entry else None))
    return owner, moved, [[entry]]
