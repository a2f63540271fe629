"""Each function that a line may use: its value in primitives, its domain, and where it is smooth.

The primitive `log` is log|x|, so it splits over a product with no side condition.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import partial, reduce
from itertools import combinations
from math import factorial

import sympy
from sympy import Basic, Expr, S

from symcheck.errors import Unsupported
from symcheck.language.tree import raw
from symcheck.terms.formulas import both, choice, less
from symcheck.terms.term import (
    MINUS_ONE,
    ONE,
    Term,
    add,
    call,
    div,
    mul,
    neg,
    num,
    power,
    sub,
)

Conditions = Callable[..., Sequence[Basic]]
HALF = Fraction(1, 2)
_MAX_FALLING = 20  # up to here a binomial coefficient is written as a polynomial


def _everywhere(*args: Expr) -> Sequence[Basic]:
    return ()


@dataclass(frozen=True)
class FunctionRule:
    value: Callable[..., Term]
    domain: Conditions = _everywhere
    smooth: Conditions = _everywhere  # on top of the domain
    is_smooth_elsewhere: bool = False  # then `smooth` is enough, but not needed


def whole(x: Expr) -> Basic:
    return raw(sympy.Contains, x, S.Integers)


def _above(bound: int, strictly: bool = True) -> Conditions:
    return lambda x: [raw(sympy.Gt if strictly else sympy.Ge, x, S(bound))]


def _inside_unit(x: Expr) -> Sequence[Basic]:
    return [raw(sympy.Gt, x, S.NegativeOne), raw(sympy.Lt, x, S.One)]


def _nonzero(x: Expr, *rest: Expr) -> Sequence[Basic]:
    return [raw(sympy.Ne, x, S.Zero)]


def _no_ties(*args: Expr) -> Sequence[Basic]:
    return [raw(sympy.Ne, a, b) for a, b in combinations(args, 2)]


def _fractional(x: Expr) -> Sequence[Basic]:
    return [raw(sympy.Not, whole(x))]


def _no_pole(*args: Expr) -> Sequence[Basic]:
    return [raw(sympy.Or, raw(sympy.Gt, x, S.Zero), *_fractional(x)) for x in args]


def _shifted(x: Expr, *others: Expr) -> Expr:
    return raw(sympy.Add, x, *others)


def _binomial_domain(n: Expr, k: Expr) -> Sequence[Basic]:
    return [raw(sympy.Or, whole(k), *_no_pole(_shifted(n, S.One)))]


def _binomial_smooth(n: Expr, k: Expr) -> Sequence[Basic]:
    if k.is_Integer and 0 <= k <= _MAX_FALLING:
        return []
    return [raw(sympy.Gt, x, S.NegativeOne) for x in (n, k, _shifted(n, raw(sympy.Mul, -S.One, k)))]


exp, log, absolute, gamma = (partial(call, op) for op in ("exp", "log", "abs", "gamma"))


def _sinh(x: Term) -> Term:
    return mul(num(HALF), sub(exp(x), exp(neg(x))))


def _cosh(x: Term) -> Term:
    return mul(num(HALF), add(exp(x), exp(neg(x))))


def _extreme(direction: int) -> Callable[..., Term]:
    def of_two(a: Term, b: Term) -> Term:
        return mul(num(HALF), add(a, b, mul(num(direction), absolute(sub(a, b)))))

    return lambda *args: reduce(of_two, args)


def _heaviside(x: Term, at_zero: Term) -> Term:
    jump = mul(num(HALF), add(ONE, call("sign", x)))
    return add(jump, mul(call("delta", x), sub(at_zero, num(HALF))))


def _factorial(x: Term) -> Term:
    return gamma(add(x, ONE))


def _binomial(n: Term, k: Term) -> Term:
    if k.op == "num" and isinstance(k.number, int) and 0 <= k.number <= _MAX_FALLING:
        falling = (sub(n, num(step)) for step in range(k.number))
        return mul(num(Fraction(1, factorial(k.number))), *falling)
    rest = sub(n, k)
    inside = both(*(less(MINUS_ONE, x) for x in (n, k, rest)))
    ratio = div(_factorial(n), mul(_factorial(k), _factorial(rest)))
    return choice(inside, ratio, call("binomial", n, k))


def _polygamma(order: Term, x: Term) -> Term:
    if order.op != "num" or not isinstance(order.number, int) or not 0 <= order.number <= 20:
        raise Unsupported("polygamma of an order other than 0 to 20")
    return Term("polygamma", (x,), order.number)


FUNCTION_RULES: dict[type, FunctionRule] = {
    sympy.exp: FunctionRule(exp),
    sympy.log: FunctionRule(log, _above(0)),
    sympy.Abs: FunctionRule(absolute, smooth=_nonzero),
    sympy.sign: FunctionRule(partial(call, "sign"), smooth=_nonzero),
    sympy.Heaviside: FunctionRule(_heaviside, smooth=_nonzero),
    sympy.Max: FunctionRule(_extreme(1), smooth=_no_ties),
    sympy.Min: FunctionRule(_extreme(-1), smooth=_no_ties),
    sympy.sinh: FunctionRule(_sinh),
    sympy.cosh: FunctionRule(_cosh),
    sympy.tanh: FunctionRule(lambda x: div(_sinh(x), _cosh(x))),
    sympy.asinh: FunctionRule(lambda x: log(add(x, power(add(power(x, 2), ONE), HALF)))),
    sympy.acosh: FunctionRule(
        lambda x: log(add(x, power(sub(power(x, 2), ONE), HALF))), _above(1, False), _above(1)
    ),
    sympy.atanh: FunctionRule(
        lambda x: mul(num(HALF), log(div(add(ONE, x), sub(ONE, x)))), _inside_unit
    ),
    sympy.sin: FunctionRule(partial(call, "sin")),
    sympy.cos: FunctionRule(partial(call, "cos")),
    sympy.tan: FunctionRule(
        lambda x: div(call("sin", x), call("cos", x)), lambda x: _nonzero(raw(sympy.cos, x))
    ),
    sympy.atan: FunctionRule(partial(call, "atan")),
    sympy.floor: FunctionRule(partial(call, "floor"), smooth=_fractional),
    sympy.ceiling: FunctionRule(lambda x: neg(call("floor", neg(x))), smooth=_fractional),
    sympy.gamma: FunctionRule(gamma, _no_pole),
    sympy.loggamma: FunctionRule(lambda x: log(gamma(x)), _above(0)),
    sympy.polygamma: FunctionRule(_polygamma, lambda order, x: _no_pole(x)),
    sympy.factorial: FunctionRule(_factorial, lambda x: _no_pole(_shifted(x, S.One))),
    sympy.binomial: FunctionRule(_binomial, _binomial_domain, _binomial_smooth, True),
    sympy.beta: FunctionRule(
        lambda a, b: div(mul(gamma(a), gamma(b)), gamma(add(a, b))),
        lambda a, b: _no_pole(a, b, _shifted(a, b)),
    ),
    sympy.erf: FunctionRule(partial(call, "erf")),
    sympy.erfc: FunctionRule(lambda x: sub(ONE, call("erf", x))),
    sympy.erfinv: FunctionRule(partial(call, "erfinv"), _inside_unit),
}
