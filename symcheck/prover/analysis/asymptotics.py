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
from symcheck.terms.term import ONE, Term, call

if TYPE_CHECKING:
    from symcheck.prover.context import Context

_BOUNDED = Expansion((), CONSTANT)
_PLACE = Term("var", (), "place")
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
        if formula.op in ("and", "or"):
            return (all if formula.op == "and" else any)(map(self.eventually, formula.args))
        if formula.op == "signed":
            possible = self.eventual_signs(self.context.normal(formula.args[0]).term)
            if f.within(possible, f.allowed(formula)) or not possible & f.allowed(formula):
                return f.within(possible, f.allowed(formula))
            self.sign(self(formula.args[0]).terms[0][1])
        raise Unsupported("a limit of a line with this condition")

    def _of(self, term: Term) -> Expansion:
        if term == self.far:
            return self.constant(UNIT, iterated_log(0))
        x = term.args[0]
        match term.op:
            case "add":
                return self.add(*map(self, term.args))
            case "mul":
                return reduce(self.multiply, map(self, term.args))
            case "pow":
                return self._power(x, term.number)
            case "exp":
                large, stays, small = self.parts(self(x))
                lead = self.constant(
                    self.context.normal(call("exp", stays.term)), self.exponential(large)
                )
                return self.multiply(
                    lead, self.series(lambda j: constant(Fraction(1, factorial(j))), small)
                )
            case "log":
                scale, coefficient, small = self.leading(self(x))
                own = self.series(
                    lambda j: constant(Fraction(-((-1) ** j), j)) if j else NIL, small
                )
                return self.add(self.logarithm(scale), self(call("log", coefficient.term)), own)
            case "abs":
                return self.multiply(self(call("sign", x)), self(x))
            case "sign" | "delta":
                value = self(x)
                return self(
                    call(term.op, t.ZERO if value.size is None else self.leading(value)[1].term)
                )
            case "if":
                return self(term.args[1 if self.eventually(x) else 2])
            case "power" if self.eventually(f.signed(x, f.POSITIVE)):
                return self(call("exp", t.mul(term.args[1], call("log", x))))
            case "parity":
                return _BOUNDED
            case "sum" if all(self.far not in k.free for k in term.args[1:]):
                return self._sum(term)
            case "sin" | "cos" | "atan" | "erf" | "gamma" | "polygamma" | "floor" | "apply":
                if len(term.args) == 1:
                    return self._function(term)
        raise Unsupported(f"a limit of a term of the kind '{term.op}'")

    def _power(self, base: Term, exponent: t.Number) -> Expansion:
        if isinstance(exponent, int) and 0 < exponent <= 8:
            return reduce(self.multiply, [self(base)] * exponent)
        if base.op == "exp":
            return self(call("exp", t.mul(t.num(exponent), base.args[0])))
        scale, coefficient, small = self.leading(self(base))
        size = self.context.normal(t.power(coefficient.term, exponent))
        lead = self.constant(size, self.times(CONSTANT, scale, constant(exponent)))

        def binomial(j: int) -> Fraction:
            return Fraction(prod(exponent - k for k in range(j))) / factorial(j)

        return self.multiply(lead, self.series(lambda j: constant(binomial(j)), small))

    def _sum(self, term: Term) -> Expansion:
        body, indices = self(term.args[0]), term.args[1:]
        scales = (*(scale for scale, _ in body.terms), body.error or CONSTANT)
        if any(_mentions(scale, indices) for scale in scales):
            raise Unsupported("a limit of a sum whose terms grow at different rates")
        totals = (
            (scale, self.context.normal(t.total(c.term, *indices))) for scale, c in body.terms
        )
        return self.made(totals, body.error)

    def _function(self, term: Term) -> Expansion:
        x = term.args[0]
        value = self(x)
        if value.size is not None and self.compare(value.size, CONSTANT) > 0:
            return self._far_out(term, x)
        _, stays, small = self.parts(value)
        if term.op == "gamma" and not stays:
            return self(t.div(call("gamma", t.add(x, ONE)), x))
        slopes = [Term(term.op, (_PLACE,), term.data)]
        smooth = t.substitute(regular(slopes[0], _PLACE, Level.SMOOTH), {_PLACE: stays.term})
        if not self.context.decide(smooth):
            raise Unsupported(f"a limit of {term.op} at this point")
        for degree in range(1, self.order):
            slope = t.div(differentiate(slopes[-1], _PLACE), t.num(degree))
            slopes.append(self.context.normal(slope).term)
        return self.series(
            lambda j: self.context.normal(t.substitute(slopes[j], {_PLACE: stays.term})), small
        )

    def _far_out(self, term: Term, x: Term) -> Expansion:
        """Where the argument may grow."""
        if term.op in ("sin", "cos"):
            return _BOUNDED
        if term.op == "floor":
            return self.add(self(x), _BOUNDED)
        side = t.num(1 if self.sign(self.leading(self(x))[1]) == f.POSITIVE else -1)

        def with_error(main: Term, error: Term) -> Expansion:
            return self.add(self(main), Expansion((), self(error).size))

        match term.op:
            case "atan":
                return self(t.sub(t.mul(side, _HALF, t.PI), call("atan", t.power(x, -1))))
            case "erf":
                tail = t.div(
                    call("exp", t.neg(t.power(x, 2))), t.mul(x, t.power(t.PI, _HALF.number))
                )
                return with_error(t.sub(side, tail), t.mul(tail, t.power(x, -2)))
            case "gamma" if side == ONE:  # Stirling
                root = t.mul(_HALF, call("log", t.mul(t.num(2), t.PI)))
                main = t.add(t.mul(t.sub(x, _HALF), call("log", x)), t.neg(x), root)
                rest = with_error(t.add(ONE, t.div(t.num(Fraction(1, 12)), x)), t.power(x, -2))
                return self.multiply(self(call("exp", main)), rest)
            case "polygamma" if side == ONE and term.number == 0:
                return with_error(t.sub(call("log", x), t.div(_HALF, x)), t.power(x, -2))
        raise Unsupported(f"a limit of {term.op} at infinity")


def _mentions(scale: object, variables: tuple[Term, ...]) -> bool:
    if not isinstance(scale, frozenset):
        return False
    return any(_mentions(b, variables) or not e.free.isdisjoint(variables) for b, e in scale)
