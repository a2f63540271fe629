"""Real arithmetic by z3, with each atom an unknown.

Invariant: the true values of the atoms satisfy everything asserted, so "unsatisfiable" is a proof.
Only polynomials that are known to be defined come here. Of exp and log z3 is told one thing: the
graph of exp lies above each of its tangents.
"""

from __future__ import annotations

from fractions import Fraction
from functools import reduce
from itertools import permutations
from math import lcm
from operator import mul

import z3

from symcheck.prover import constants, integers, signs
from symcheck.prover.budget import spend
from symcheck.prover.context import Context
from symcheck.prover.polynomial import NIL, UNIT, Monomial, Poly, read, single
from symcheck.prover.tactics.goal import defined_parts
from symcheck.terms import formulas as f
from symcheck.terms.term import Number, Term, call, subterms

_WORK = 150_000  # z3's own count, which repeats from run to run
_WORK_PER_UNIT = 20
_BACKSTOP_MS = 4000
_MAX_DEGREE = 16
_MAX_TANGENTS = 7
_COMPARISONS = {
    **{f.NULL: "__eq__", f.NONZERO: "__ne__", f.NEGATIVE: "__lt__"},
    **{f.NONPOSITIVE: "__le__", f.POSITIVE: "__gt__", f.NONNEGATIVE: "__ge__"},
}


class _TooHard(Exception):
    pass


class Problem:
    def __init__(self, context: Context) -> None:
        self.context, self.z3 = context, z3.main_ctx()
        self.formulas: list[Term] = []
        self.asserted: list[z3.BoolRef] = []
        self.unknowns: dict[Term, z3.ArithRef] = {}
        self.roots: dict[Term, int] = {}  # the unknown stands for this root of the atom
        self.graph: dict[Poly, Poly] = {}  # u → exp u

    def assume(self, formula: Term) -> None:
        self.formulas.append(formula)

    def notice(self, *terms: Term) -> None:
        """Exponentials and logarithms as they were written, before the normal form split them."""
        normal = self.context.normal
        for part in (part for term in terms for part in defined_parts(term, self.context)):
            if part.op == "exp":
                self.graph.setdefault(normal(part.args[0]), normal(part))
            elif part.op == "log" and part.free:
                self.graph.setdefault(normal(part), normal(call("abs", *part.args)))

    def shows(self, goal: Term) -> bool:
        formulas = [self._in_normal_form(x) for x in (f.negation(goal), *self.formulas)]
        try:
            self._find_roots(*formulas, *(p.term for pair in self.graph.items() for p in pair))
            stated = [self._formula(formula) for formula in formulas]
            stages = self._tangents()
        except _TooHard:
            return False
        return any(self._is_impossible([*stated, *self.asserted, *stage]) for stage in stages)

    def _in_normal_form(self, formula: Term) -> Term:
        if formula.op == "signed":
            return f.signed(self.context.normal(formula.args[0]).term, f.allowed(formula))
        return Term(formula.op, tuple(map(self._in_normal_form, formula.args)))

    def _find_roots(self, *terms: Term) -> None:
        for part in (part for term in terms for part in subterms(term) if part.op == "pow"):
            atom = part.args[0]
            self.roots[atom] = lcm(self.roots.get(atom, 1), part.number.denominator)

    def _is_impossible(self, constraints: list[z3.BoolRef]) -> bool:
        spend(300)
        solver = z3.Tactic("qfnra-nlsat", self.z3).solver()
        solver.set(rlimit=_WORK, timeout=_BACKSTOP_MS)
        solver.add(constraints)
        answer = solver.check()
        if answer == z3.unknown:
            spend(_WORK / _WORK_PER_UNIT)
        return answer == z3.unsat

    def _formula(self, formula: Term) -> z3.BoolRef:
        if formula.op != "signed":
            parts = [self._formula(part) for part in formula.args]
            return (z3.And if formula.op == "and" else z3.Or)(*parts, self.z3)
        return self._has_signs(read(formula.args[0]), f.allowed(formula))

    def _has_signs(self, poly: Poly, allowed: f.Signs) -> z3.BoolRef:
        if allowed in (0, f.ANY):
            return z3.BoolVal(bool(allowed), self.z3)
        if len(poly) and integers.has_integer_terms(self.context, poly):
            value = self._poly(poly)
            options = {f.NEGATIVE: value <= -1, f.NULL: value == 0, f.POSITIVE: value >= 1}
            return z3.Or([option for sign, option in options.items() if sign & allowed])
        top, below = self._fraction(poly)
        # p/q has the sign of p·q.
        odd = [
            self._power(*pair) for pair in self._odd(below) if allowed not in (f.NULL, f.NONZERO)
        ]
        return getattr(reduce(mul, odd, top), _COMPARISONS[allowed])(0)

    def _odd(self, below: Monomial) -> list[tuple[Term, Number]]:
        unsure = ((a, e) for a, e in below if signs.of_base(self.context, a) & f.NEGATIVE)
        return [(atom, 1) for atom, exponent in unsure if exponent % 2]

    def _fraction(self, poly: Poly) -> tuple[z3.ArithRef, Monomial]:
        lowest: dict[Term, Number] = {}
        for atom, exponent in (pair for monomial in poly.terms for pair in monomial):
            lowest[atom] = max(lowest.get(atom, 0), -exponent)
        below = tuple(sorted((atom, e) for atom, e in lowest.items() if e))
        self.asserted += [self._unknown(atom) != 0 for atom, _ in below]
        terms = [
            reduce(mul, (self._power(*pair) for pair in monomial), self._number(coefficient))
            for monomial, coefficient in poly * single(below)
        ]
        spend(5 * len(terms))
        return z3.Sum(terms) if terms else self._number(0), below

    def _poly(self, poly: Poly) -> z3.ArithRef:
        top, below = self._fraction(poly)
        if not below:
            return top
        value = z3.FreshReal(ctx=self.z3)
        self.asserted.append(reduce(mul, (self._power(*pair) for pair in below), value) == top)
        return value

    def _number(self, value: Number) -> z3.ArithRef:
        if max(abs(value.numerator), value.denominator).bit_length() > 2000:
            raise _TooHard
        return z3.RealVal(str(value), self.z3)

    def _power(self, atom: Term, exponent: Number) -> z3.ArithRef:
        unknown, degree = self._unknown(atom), Fraction(exponent * self.roots[atom])
        if degree.denominator != 1 or degree > _MAX_DEGREE:
            raise _TooHard
        return reduce(mul, [unknown] * int(degree))

    def _unknown(self, atom: Term) -> z3.ArithRef:
        if atom not in self.unknowns:
            self.roots.setdefault(atom, 1)
            if atom.op == "add":
                self.unknowns[atom] = self._poly(read(atom))
            else:
                self.unknowns[atom] = z3.Real(f"x{len(self.unknowns)}", self.z3)
                self._describe(atom)
        return self.unknowns[atom]

    def _describe(self, atom: Term) -> None:
        """What the kind of an atom says of its value."""
        context, value, say = self.context, self._power(atom, 1), self.asserted.append
        possible = f.NONNEGATIVE if atom.op == "abs" else signs.of_base(context, atom)
        if possible not in (0, f.ANY):
            say(getattr(self.unknowns[atom], _COMPARISONS[possible])(0))
        if not atom.free and (ends := constants.enclosure(atom)):
            say(z3.And(value > self._number(ends[0]), value < self._number(ends[1])))
        if atom.op in ("abs", "sign", "delta"):
            x = self._poly(read(atom.args[0]))
            meaning = {
                "abs": z3.Or(z3.And(x >= 0, value == x), z3.And(x < 0, value == -x)),
                "sign": z3.Or(
                    [z3.And(test, value == s) for test, s in ((x > 0, 1), (x < 0, -1), (x == 0, 0))]
                ),
                "delta": z3.Or(z3.And(x == 0, value == 1), z3.And(x != 0, value == 0)),
            }
            say(meaning[atom.op])
            return
        if atom.op == "sin":
            cosine = self._poly(context.normal(call("cos", *atom.args)))
            say(value * value + cosine * cosine == 1)
        elif atom.op == "parity":
            say(value * value == 1)
        elif atom.op == "exp":
            self.graph.setdefault(read(atom.args[0]), read(atom))
        elif atom.op == "log" and atom.free:
            self.graph.setdefault(read(atom), context.normal(call("abs", *atom.args)))
        for bound, allowed in signs.bounds(context, atom):
            say(self._has_signs(bound, allowed))
        if values := context.known.values_of(atom):
            say(z3.Or([value == self._number(own) for own in values]))

    def _tangents(self) -> list[list[z3.BoolRef]]:
        """Stages of growing cost: nothing; tangents at 0, and order; tangents everywhere."""
        graph = [(u, y) for u, y in self.graph.items() if u.term.free][:_MAX_TANGENTS]
        if not graph:
            return [[]]
        near: list[z3.BoolRef] = []
        everywhere: list[z3.BoolRef] = []
        for (u, y), (v, w) in permutations([(NIL, UNIT), *graph], 2):
            gap = self._has_signs(u - v, f.NULL)
            above = y - self.context.product(w, u - v + 1)
            tangent = z3.Or(
                self._has_signs(above, f.POSITIVE), z3.And(gap, self._has_signs(y - w, f.NULL))
            )
            (near if not u or not v else everywhere).append(tangent)
            near.append(self._has_signs(u - v, f.POSITIVE) == self._has_signs(y - w, f.POSITIVE))
        return [near, *([near + everywhere] if everywhere else [])]
