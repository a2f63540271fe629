"""The expansion of a normal form as its variable X goes to +∞, function by function.

log(1 + 1/X) is 1/X − 1/(2X²) + O(1/X³). It holds where the term is defined.
"""

from __future__ import annotations

from fractions import Fraction
from functools import reduce
from math import factorial, prod
from typing import TYPE_CHECKING

from symcheck.errors import Unsupported
from symcheck.prover.analysis.scales import CONSTANT, Expansion, Growth, iterated_log
from symcheck.prover.normal.polynomial import NIL, UNIT, constant
from symcheck.terms import formulas as f
from symcheck.terms import term as t
from symcheck.terms.differentiate import differentiate
from symcheck.terms.regularity import Level, regular
from symcheck.terms.term import ONE, Term

if TYPE_CHECKING:
    from symcheck.prover.context import Context

_BOUNDED = Expansion((), CONSTANT)
_PLACE = t.Var("place")
_HALF = t.num(Fraction(1, 2))


class Expander(Growth):
    def __init__(self, context: Context, far: Term, order: int) -> None:
        super().__init__(context, order)
        self.far = far
        self._done: dict[Term, Expansion] = {}

    def __call__(self, term: Term) -> Expansion:
        if self.far not in term.free:
            return self.constant(self.context.normal(term))
        if term not in self._done:
            self._done[term] = self._of(term)
        return self._done[term]

    def eventual_signs(self, term: Term) -> f.Signs:
        if (value := self(term)).size is None:
            return f.NULL
        return self.context.signs(self.leading(value)[1])

    def eventually(self, formula: Term) -> bool:
        """Whether a formula holds for all large X; if not, it fails for all large X."""
        if (answer := self.context.decide(formula)) is not None:
            return answer
        if isinstance(formula, (t.And, t.Or)):
            return (all if isinstance(formula, t.And) else any)(map(self.eventually, formula.args))
        if isinstance(formula, t.Signed):
            possible = self.eventual_signs(self.context.normal(formula.arg).term)
            if f.within(possible, formula.allowed) or not possible & formula.allowed:
                return f.within(possible, formula.allowed)
            self.sign(self(formula.arg).terms[0][1])
        raise Unsupported("a limit of a line with this condition")

    def _of(self, term: Term) -> Expansion:
        if term == self.far:
            return self.constant(UNIT, iterated_log(0))
        x = term.arg if isinstance(term, t.Function) else term
        match term:
            case t.Add():
                return self.add(*map(self, term.args))
            case t.Mul():
                return reduce(self.multiply, map(self, term.args))
            case t.Pow():
                return self._power(x, term.exponent)
            case t.Exp():
                large, stays, small = self.parts(self(x))
                lead = self.constant(
                    self.context.normal(t.Exp(stays.term)), self.exponential(large)
                )
                return self.multiply(
                    lead, self.series(lambda j: constant(Fraction(1, factorial(j))), small)
                )
            case t.Log():
                scale, coefficient, small = self.leading(self(x))
                own = self.series(
                    lambda j: constant(Fraction(-((-1) ** j), j)) if j else NIL, small
                )
                return self.add(self.logarithm(scale), self(t.Log(coefficient.term)), own)
            case t.Abs():
                return self.multiply(self(t.Sign(x)), self(x))
            case t.Sign() | t.Delta():
                value = self(x)
                return self(
                    type(term)(t.ZERO if value.size is None else self.leading(value)[1].term)
                )
            case t.If():
                return self(term.then if self.eventually(term.condition) else term.otherwise)
            case t.Power() if self.eventually(f.signed(x, f.POSITIVE)):
                return self(t.Exp(t.mul(term.exponent, t.Log(x))))
            case t.Parity():
                return _BOUNDED
            case t.Sum() if all(self.far not in k.free for k in term.indices):
                return self._sum(term)
            case (
                t.Sin()
                | t.Cos()
                | t.Atan()
                | t.Erf()
                | t.Gamma()
                | t.Polygamma()
                | t.Floor()
                | t.Apply()
            ):
                if len(term.args) == 1:
                    return self._function(term)
        raise Unsupported(f"a limit of a term of the kind '{term.kind}'")

    def _power(self, base: Term, exponent: t.Number) -> Expansion:
        if isinstance(exponent, int) and 0 < exponent <= 8:
            return reduce(self.multiply, [self(base)] * exponent)
        if isinstance(base, t.Exp):
            return self(t.Exp(t.mul(t.num(exponent), base.arg)))
        scale, coefficient, small = self.leading(self(base))
        size = self.context.normal(t.power(coefficient.term, exponent))
        lead = self.constant(size, self.times(CONSTANT, scale, constant(exponent)))

        def binomial(j: int) -> Fraction:
            return Fraction(prod(exponent - k for k in range(j))) / factorial(j)

        return self.multiply(lead, self.series(lambda j: constant(binomial(j)), small))

    def _sum(self, term: t.Sum) -> Expansion:
        body, indices = self(term.body), term.indices
        scales = (*(scale for scale, _ in body.terms), body.error or CONSTANT)
        if any(_mentions(scale, indices) for scale in scales):
            raise Unsupported("a limit of a sum whose terms grow at different rates")
        totals = (
            (scale, self.context.normal(t.total(c.term, *indices))) for scale, c in body.terms
        )
        return self.made(totals, body.error)

    def _function(self, term: Term) -> Expansion:
        (x,) = term.args
        value = self(x)
        if value.size is not None and self.compare(value.size, CONSTANT) > 0:
            return self._far_out(term, x)
        _, stays, small = self.parts(value)
        if isinstance(term, t.Gamma) and not stays:
            return self(t.div(t.Gamma(t.add(x, ONE)), x))
        slopes = [term.with_args((_PLACE,))]
        smooth = t.substitute(regular(slopes[0], _PLACE, Level.SMOOTH), {_PLACE: stays.term})
        if not self.context.decide(smooth):
            raise Unsupported(f"a limit of {term.kind} at this point")
        for degree in range(1, self.order):
            slope = t.div(differentiate(slopes[-1], _PLACE), t.num(degree))
            slopes.append(self.context.normal(slope).term)
        return self.series(
            lambda j: self.context.normal(t.substitute(slopes[j], {_PLACE: stays.term})), small
        )

    def _far_out(self, term: Term, x: Term) -> Expansion:
        """Where the argument may grow."""
        if isinstance(term, (t.Sin, t.Cos)):
            return _BOUNDED
        if isinstance(term, t.Floor):
            return self.add(self(x), _BOUNDED)
        side = t.num(1 if self.sign(self.leading(self(x))[1]) == f.POSITIVE else -1)

        def with_error(main: Term, error: Term) -> Expansion:
            return self.add(self(main), Expansion((), self(error).size))

        match term:
            case t.Atan():
                return self(t.sub(t.mul(side, _HALF, t.PI), t.Atan(t.power(x, -1))))
            case t.Erf():
                tail = t.div(t.Exp(t.neg(t.power(x, 2))), t.mul(x, t.power(t.PI, _HALF.value)))
                return with_error(t.sub(side, tail), t.mul(tail, t.power(x, -2)))
            case t.Gamma() if side == ONE:  # Stirling
                root = t.mul(_HALF, t.Log(t.mul(t.num(2), t.PI)))
                main = t.add(t.mul(t.sub(x, _HALF), t.Log(x)), t.neg(x), root)
                rest = with_error(t.add(ONE, t.div(t.num(Fraction(1, 12)), x)), t.power(x, -2))
                return self.multiply(self(t.Exp(main)), rest)
            case t.Polygamma() if side == ONE and term.order == 0:
                return with_error(t.sub(t.Log(x), t.div(_HALF, x)), t.power(x, -2))
        raise Unsupported(f"a limit of {term.kind} at infinity")


def _mentions(scale: object, variables: tuple[Term, ...]) -> bool:
    if not isinstance(scale, frozenset):
        return False
    return any(_mentions(b, variables) or not e.free.isdisjoint(variables) for b, e in scale)
