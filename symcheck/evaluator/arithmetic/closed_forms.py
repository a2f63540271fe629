"""Closed forms, for the rare question that balls cannot settle: is log 2 − log 2 zero?

A closed form is a ball together with the SymPy constant that it encloses. SymPy is asked only to
multiply out and collect, which is sound on constants whose domains the balls have checked.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

import sympy
from flint import arb, fmpq
from sympy import Expr

from symcheck.evaluator.arithmetic.jets import Jet
from symcheck.evaluator.arithmetic.reals import Formal, Number, enclosure, to_sympy

_MAX_PARTS = 60
_MAX_BITS = 40
_keeping = ContextVar("keeping closed forms", default=False)


@contextmanager
def closed_forms() -> Iterator[None]:
    """Meanwhile, irrational values remember their formulas."""
    token = _keeping.set(True)
    try:
        yield
    finally:
        _keeping.reset(token)


class Closed(Formal):
    def __init__(self, ball: arb, formula: Expr) -> None:
        self.ball = ball
        self.formula = formula

    def enclosure(self) -> Number:
        return self.ball

    def apply(self, function: type) -> Number:
        return NotImplemented

    def power(self, exponent: Number) -> Number:
        return NotImplemented

    def __add__(self, other: Number) -> Number:
        return self._with(other, sympy.Add, arb.__add__)

    def __mul__(self, other: Number) -> Number:
        return self._with(other, sympy.Mul, arb.__mul__)

    def _with(self, other: Number, formula: type, operation: Callable[[arb, arb], arb]) -> Number:
        if type(other) is int:
            other = fmpq(other)
        if isinstance(other, Jet | Formal) and type(other) is not Closed:
            return NotImplemented
        return remembered(operation(self.ball, arb(enclosure(other))), formula, self, other)


def remembered(ball: arb, build: Callable[..., Expr], *args: Number) -> Number:
    """The ball, which encloses build(*args), with that formula if it is wanted and small."""
    if not _keeping.get() or not all(map(_is_small, args)):
        return ball
    parts = (arg.formula if type(arg) is Closed else to_sympy(arg) for arg in args)
    formula = build(*parts)
    if _size(formula) > _MAX_PARTS:
        return ball
    if not any(power.exp.is_Rational and abs(power.exp) > 4 for power in formula.atoms(sympy.Pow)):
        formula = sympy.expand(formula, power_exp=False)
    if formula.is_Rational:
        exact = fmpq(formula.p, formula.q)
        return exact if ball.overlaps(arb(exact)) else ball
    return Closed(ball, formula)


def logarithm(x: Expr) -> Expr:
    """log 6 as log 2 + log 3, so that equal sums of logarithms look alike."""
    if not x.is_Rational:
        return sympy.log(x)
    factors = sympy.factorrat(x, limit=1000)
    return sympy.Add(*(count * sympy.log(prime) for prime, count in factors.items()))


def _is_small(number: Number) -> bool:
    if type(number) is Closed:
        return bool(abs(number.ball) < 1000)
    return type(number) is fmpq and number.height_bits() <= _MAX_BITS and abs(number) < 1000


def _size(formula: Expr) -> int:
    return 1 + sum(map(_size, formula.args))
