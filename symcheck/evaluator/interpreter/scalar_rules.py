"""The values of numbers, symbols, arithmetic and functions."""

from collections.abc import Callable
from functools import reduce
from operator import add, mul

import sympy
from flint import arb, fmpq
from sympy import Expr, S

from symcheck.evaluator.arithmetic import functions
from symcheck.evaluator.arithmetic.closed_forms import remembered
from symcheck.evaluator.arithmetic.functions import FUNCTION_RULES
from symcheck.evaluator.arithmetic.matrices import Value
from symcheck.evaluator.arithmetic.reals import Number, of_float, tamed
from symcheck.evaluator.interpreter.scope import Scope, evaluates
from symcheck.language import nodes
from symcheck.language.notation import meaning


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


@evaluates(sympy.Indexed)
def _indexed(scope: Scope, node: Expr) -> Number:
    base, key = node.args[0], scope.key(node.args[1:])
    bound = scope.bindings.get(base)
    return scope.element(base, key) if bound is None else bound(key)


@evaluates(sympy.Add)
def _add(scope: Scope, node: Expr) -> Number:
    return _combined(add, scope, node.args)


@evaluates(sympy.Mul)
def _multiply(scope: Scope, node: Expr) -> Number:
    return tamed(_combined(mul, scope, node.args))


def _combined(
    operation: Callable[[Number, Number], Number], scope: Scope, args: tuple[Expr, ...]
) -> Number:
    if len(args) <= 8:
        return reduce(operation, map(scope.scalar, args))
    return reduce(lambda so_far, x: tamed(operation(so_far, x)), map(scope.scalar, args))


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


@evaluates(nodes.Notation, costly=True)
def _notation(scope: Scope, node: Expr) -> Value:
    return scope.value(meaning(node))
