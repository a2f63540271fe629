"""The values of sums, products, means and derivatives: nodes that vary something in a body."""

from functools import reduce
from operator import add, mul
from typing import Any

import sympy
from flint import arb
from sympy import Expr, S
from sympy.matrices.expressions.matexpr import MatrixElement

from symcheck.evaluator import functions, matrices
from symcheck.evaluator.inventory import has_mean, inventory
from symcheck.evaluator.jets import Jet, new_tag, split
from symcheck.evaluator.matrices import Value, each, table
from symcheck.evaluator.point import WEIGHT, Key, Owner
from symcheck.evaluator.reals import ONE, ZERO, Number, tamed
from symcheck.evaluator.scope import Scope, evaluates
from symcheck.evaluator.signals import Undecided, Undefined
from symcheck.language import nodes
from symcheck.language.shapes import shape_of
from symcheck.language.tree import free_symbols


@evaluates(sympy.Sum, sympy.Product, costly=True)
def _ranged(scope: Scope, node: Expr) -> Value:
    body, (index, *ends) = node.args
    if any(end.has(S.Infinity, S.NegativeInfinity) for end in ends if not end.is_Symbol):
        return scope.unknown("an infinite sum or product")
    lower, upper = (scope.integer(end, "a limit of a sum") for end in ends)
    if upper < lower - 1:
        raise Undefined("a sum whose upper limit is below its lower")
    terms = (inner.value(body) for inner in scope.across(index, lower, upper))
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
    tag = new_tag()
    owner, moving, keys = _seeded(scope, variable, tag)
    inner = scope.binding({owner: moving})
    inner.cost = scope.cost * (2 + (scope.cost > 1) + sum(map(len, keys)) // 2)
    value = inner.value(body)
    if scope.point.assumed and inventory(body).unsampled:
        value = each(lambda entry: Jet(tag, entry, dict.fromkeys(sum(keys, []), arb.nan())), value)

    def slope(entry: Number, key: Key) -> Number:
        return split(entry, tag)[1].get(key, ZERO)

    if not isinstance(variable, sympy.MatrixSymbol) or variable.shape == (1, 1):
        return each(lambda entry: slope(entry, keys[0][0]), value)
    if type(value) is not list:
        return [[slope(value, key) for key in row] for row in keys]
    return [[slope(entry, key) for (key,) in keys] for (entry,) in value]


def _seeded(scope: Scope, variable: Expr, tag: int) -> tuple[Owner, Any, list[list[Key]]]:
    """The variable's owner, its value as jets, and the entries that move, each on its own."""
    if isinstance(variable, sympy.Symbol):
        return variable, Jet(tag, scope.scalar(variable), {(): ONE}), [[()]]
    if isinstance(variable, sympy.Indexed):
        base, chosen = variable.args[0], scope.key(variable.args[1:])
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
    entry = scope.key(variable.args[1:])
    jets = table(
        *shape, lambda i, j: Jet(tag, matrix[i][j], {entry: ONE} if (i, j) == entry else {})
    )
    return owner, jets, [[entry]]
