"""SymPy functions that are plain formulas in the others. Each keeps its name in print."""

from collections.abc import Callable

import sympy
from sympy import Expr, S

from symcheck.language import build, notation
from symcheck.language.nodes import ONE


def _ratio(top: type | None, bottom: type) -> Callable[[Expr], Expr]:
    return lambda x: build.divide(build.apply(top, x) if top else ONE, build.apply(bottom, x))


def _arcsine(x: Expr) -> Expr:
    cosine = build.power(build.minus(ONE, build.power(x, S(2))), S.Half)
    return build.times(S(2), build.apply(sympy.atan, build.divide(x, build.plus(ONE, cosine))))


def _harmonic(n: Expr) -> Expr:
    if n.is_integer:
        k = sympy.Dummy("k", integer=True)
        return build.summation(build.divide(ONE, k), k, ONE, n)
    return build.plus(build.apply(sympy.polygamma, S.Zero, build.plus(n, ONE)), S.EulerGamma)


def _remainder(a: Expr, b: Expr) -> Expr:
    return build.minus(a, build.times(b, build.apply(sympy.floor, build.divide(a, b))))


_FORMULAS: dict[tuple[type, int], Callable[..., Expr]] = {
    (sympy.sech, 1): _ratio(None, sympy.cosh),
    (sympy.csch, 1): _ratio(None, sympy.sinh),
    (sympy.coth, 1): _ratio(sympy.cosh, sympy.sinh),
    (sympy.sec, 1): _ratio(None, sympy.cos),
    (sympy.csc, 1): _ratio(None, sympy.sin),
    (sympy.cot, 1): _ratio(sympy.cos, sympy.sin),
    (sympy.asin, 1): _arcsine,
    (sympy.acos, 1): lambda x: build.minus(S.Pi / 2, _arcsine(x)),
    (sympy.harmonic, 1): _harmonic,
    (sympy.Mod, 2): _remainder,
}
SYNONYMS = frozenset(function for function, _ in _FORMULAS)


def spelled_out(function: type, *args: Expr) -> Expr | None:
    formula = _FORMULAS.get((function, len(args)))
    return notation.named(function.__name__, formula(*args), arguments=args) if formula else None
