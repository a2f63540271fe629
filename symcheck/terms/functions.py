"""The registry's functions as terms: the primitives directly, and the others by their formulas.

The primitive `log` is log|x|, so it splits over a product with no side condition.
"""

from collections.abc import Callable
from fractions import Fraction
from functools import cache, partial, reduce
from math import factorial

import sympy
from sympy import Expr, S

from symcheck.errors import Unsupported
from symcheck.language.registry import MAX_FALLING, REGISTRY
from symcheck.terms import term as t
from symcheck.terms.formulas import both, choice, less
from symcheck.terms.term import MINUS_ONE, ONE, Term, add, div, mul, num, sub

CONSTANTS = {S.Pi: t.PI, S.EulerGamma: t.EULER, S.Exp1: t.Exp(ONE)}
_HALF = num(Fraction(1, 2))
_MAX_ORDER = 20


def value(kind: type, *args: Term) -> Term:
    if kind in _PRIMITIVES:
        return _PRIMITIVES[kind](*args)
    if formula := REGISTRY[kind].value:
        return _at(formula, *args)
    (arg,) = args
    return t.Special(arg, kind)


def slope(function: t.Special) -> Term:
    """Of a function that is known by its slope alone."""
    formula = REGISTRY[function.function].slope
    assert formula
    return _at(formula, function.arg, function)


def _at(formula: Callable[..., Expr], *args: Term) -> Term:
    symbols, body = _template(formula, len(args))
    return _lowered(body, CONSTANTS | dict(zip(symbols, args)))


@cache
def _template(formula: Callable[..., Expr], count: int) -> tuple[list[Expr], Expr]:
    symbols = [sympy.Dummy() for _ in range(count)]
    return symbols, formula(*symbols)


def _lowered(node: Expr, values: dict[Expr, Term]) -> Term:
    if node in values or node.is_Rational:
        return values.get(node) or num(Fraction(node.p, node.q))
    if node.is_Pow:
        return t.power(_lowered(node.base, values), Fraction(node.exp.p, node.exp.q))
    join = add if node.is_Add else mul if node.is_Mul else partial(value, type(node))
    return join(*(_lowered(arg, values) for arg in node.args))


def _extreme(direction: int, *args: Term) -> Term:
    def of_two(a: Term, b: Term) -> Term:
        return mul(_HALF, add(a, b, mul(num(direction), t.Abs(sub(a, b)))))

    return reduce(of_two, args)


def _heaviside(x: Term, at_zero: Term) -> Term:
    jump = mul(_HALF, add(ONE, t.Sign(x)))
    return add(jump, mul(t.Delta(x), sub(at_zero, _HALF)))


def _binomial(n: Term, k: Term) -> Term:
    if isinstance(k, t.Num) and isinstance(k.value, int) and 0 <= k.value <= MAX_FALLING:
        falling = (sub(n, num(step)) for step in range(k.value))
        return mul(num(Fraction(1, factorial(k.value))), *falling)
    parts = n, k, sub(n, k)
    top, *below = (value(sympy.factorial, x) for x in parts)
    inside = both(*(less(MINUS_ONE, x) for x in parts))
    return choice(inside, div(top, mul(*below)), t.Binomial(n, k))


def _polygamma(order: Term, x: Term) -> Term:
    if (
        not isinstance(order, t.Num)
        or not isinstance(order.value, int)
        or not 0 <= order.value <= _MAX_ORDER
    ):
        raise Unsupported(f"polygamma of an order other than 0 to {_MAX_ORDER}")
    return t.Polygamma(x, order.value)


_PRIMITIVES: dict[type, Callable[..., Term]] = {
    **{
        kind: getattr(t, kind.__name__.capitalize())
        for kind in (
            sympy.exp,
            sympy.log,
            sympy.Abs,
            sympy.sign,
            sympy.sin,
            sympy.cos,
            sympy.atan,
            sympy.floor,
            sympy.gamma,
            sympy.erf,
            sympy.erfinv,
        )
    },
    sympy.Heaviside: _heaviside,
    sympy.Max: partial(_extreme, 1),
    sympy.Min: partial(_extreme, -1),
    sympy.polygamma: _polygamma,
    sympy.binomial: _binomial,
}
