"""Real arithmetic by z3, with each atom an unknown. The problem is written in SMT-LIB.

Invariant: the true values of the atoms satisfy everything asserted, so "unsatisfiable" is a proof.
Only polynomials that are known to be defined come here. Of exp and log z3 is told one thing: the
graph of exp lies above each of its tangents.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from fractions import Fraction
from itertools import permutations
from math import lcm

from symcheck.prover.budget import spend
from symcheck.prover.context import Context
from symcheck.prover.facts import constants, integers, signs
from symcheck.prover.goal import defined_parts
from symcheck.prover.normal.polynomial import NIL, UNIT, Monomial, Poly, atomic, read, single
from symcheck.terms import formulas as f
from symcheck.terms import term as t
from symcheck.terms.term import Number, Term, subterms

_WORK = 150_000  # z3's own count, which repeats from run to run
_WORK_PER_UNIT = 20
_BACKSTOP_MS = 4000
_MAX_DEGREE = 16
_MAX_TANGENTS = 7
_COMPARISONS = {
    **{f.NULL: "=", f.NONZERO: "distinct", f.NEGATIVE: "<"},
    **{f.NONPOSITIVE: "<=", f.POSITIVE: ">", f.NONNEGATIVE: ">="},
}
_MEANINGS = {
    t.Abs: "(or (and (>= {x} 0) (= {y} {x})) (and (< {x} 0) (= {y} (- {x}))))",
    t.Sign: "(or (and (> {x} 0) (= {y} 1)) (and (< {x} 0) (= {y} (- 1))) (= {x} {y} 0))",
    t.Delta: "(or (and (= {x} 0) (= {y} 1)) (and (distinct {x} 0) (= {y} 0)))",
}
_NEUTRAL = {"and": "true", "or": "false", "+": "0", "*": "1"}


class _TooHard(Exception):
    pass


def _joined(op: str, parts: Iterable[str]) -> str:
    return f"({op} {_NEUTRAL[op]} {' '.join(parts)})"


def _number(value: Number) -> str:
    if max(abs(value.numerator), value.denominator).bit_length() > 2000:
        raise _TooHard
    size = f"(/ {abs(value.numerator)} {value.denominator})"
    return f"(- {size})" if value < 0 else size


class Problem:
    def __init__(self, context: Context) -> None:
        self.context = context
        self.formulas: list[Term] = []
        self.asserted: dict[str, None] = {}
        self.declared: list[str] = []
        self.unknowns: dict[Term, str] = {}
        self.roots: dict[Term, int] = {}  # the unknown stands for this root of the atom
        self.graph: dict[Poly, Poly] = {}  # u → exp u

    def assume(self, formula: Term) -> None:
        self.formulas.append(formula)

    def notice(self, *terms: Term) -> None:
        """Exponentials and logarithms as they were written, before the normal form split them."""
        normal = self.context.normal
        for part in (part for term in terms for part in defined_parts(term, self.context)):
            if isinstance(part, t.Exp):
                self.graph.setdefault(normal(part.arg), normal(part))
            elif isinstance(part, t.Log) and part.free:
                self.graph.setdefault(normal(part), normal(t.Abs(part.arg)))

    def shows(self, goal: Term) -> bool:
        formulas = [self._in_normal_form(x) for x in (f.negation(goal), *self.formulas)]
        self._find_roots(*formulas, *(p.term for pair in self.graph.items() for p in pair))
        try:
            for formula in formulas:
                self._say(self._formula(formula))
            return any(self._is_impossible() for _ in self._stages())
        except _TooHard:
            return False

    def _is_impossible(self) -> bool:
        import z3

        spend(300)
        solver = z3.Tactic("qfnra-nlsat").solver()
        solver.set(rlimit=_WORK, timeout=_BACKSTOP_MS)
        declarations = "".join(f"(declare-const {name} Real)" for name in self.declared)
        solver.from_string(declarations + "".join(f"(assert {x})" for x in self.asserted))
        answer = solver.check()
        if answer == z3.unknown:
            spend(_WORK / _WORK_PER_UNIT)
        return bool(answer == z3.unsat)

    def _say(self, statement: str) -> None:
        self.asserted[statement] = None

    def _declare(self) -> str:
        self.declared.append(name := f"x{len(self.declared)}")
        return name

    def _in_normal_form(self, formula: Term) -> Term:
        if isinstance(formula, t.Signed):
            return f.signed(self.context.normal(formula.arg).term, formula.allowed)
        return formula.with_args(tuple(map(self._in_normal_form, formula.args)))

    def _find_roots(self, *terms: Term) -> None:
        for part in (part for term in terms for part in subterms(term) if isinstance(part, t.Pow)):
            atom = part.arg
            self.roots[atom] = lcm(self.roots.get(atom, 1), part.exponent.denominator)

    def _formula(self, formula: Term) -> str:
        if not isinstance(formula, t.Signed):
            return _joined(
                "and" if isinstance(formula, t.And) else "or", map(self._formula, formula.args)
            )
        return self._has_signs(read(formula.arg), formula.allowed)

    def _has_signs(self, poly: Poly, allowed: f.Signs) -> str:
        if allowed in (0, f.ANY):
            return "true" if allowed else "false"
        top, below = self._fraction(poly)
        if integers.has_integer_terms(self.context, poly):
            options = {f.NEGATIVE: "(<= {} (- 1))", f.NULL: "(= {} 0)", f.POSITIVE: "(>= {} 1)"}
            return _joined("or", (own.format(top) for s, own in options.items() if s & allowed))
        # p/q has the sign of p·q.
        odd = (
            atom for atom, e in below if e % 2 and signs.of_base(self.context, atom) & f.NEGATIVE
        )
        factors = [] if allowed in (f.NULL, f.NONZERO) else [self._power(atom, 1) for atom in odd]
        return f"({_COMPARISONS[allowed]} {_joined('*', [top, *factors])} 0)"

    def _fraction(self, poly: Poly) -> tuple[str, Monomial]:
        lowest: dict[Term, Number] = {}
        for atom, exponent in (pair for monomial in poly.terms for pair in monomial):
            lowest[atom] = max(lowest.get(atom, 0), -exponent)
        below = tuple(sorted((atom, e) for atom, e in lowest.items() if e))
        for atom, _ in below:
            self._say(f"(distinct {self._unknown(atom)} 0)")
        terms = (self._monomial(m, _number(c)) for m, c in poly * single(below))
        return _joined("+", terms), below

    def _monomial(self, monomial: Monomial, coefficient: str) -> str:
        return _joined("*", [coefficient, *(self._power(*pair) for pair in monomial)])

    def _poly(self, poly: Poly) -> str:
        top, below = self._fraction(poly)
        if not below:
            return top
        value = self._declare()
        self._say(f"(= {self._monomial(below, value)} {top})")
        return value

    def _power(self, atom: Term, exponent: Number) -> str:
        unknown, degree = self._unknown(atom), Fraction(exponent * self.roots[atom])
        if degree.denominator != 1 or degree > _MAX_DEGREE:
            raise _TooHard
        return _joined("*", [unknown] * int(degree))

    def _unknown(self, atom: Term) -> str:
        if atom not in self.unknowns:
            self.roots.setdefault(atom, 1)
            self.unknowns[atom] = (
                self._poly(read(atom)) if isinstance(atom, t.Add) else self._declare()
            )
            for statement in self._description(atom) if not isinstance(atom, t.Add) else ():
                self._say(statement)
        return self.unknowns[atom]

    def _description(self, atom: Term) -> Iterator[str]:
        """What the kind of an atom says of its value."""
        context, value = self.context, self._power(atom, 1)
        possible = f.NONNEGATIVE if isinstance(atom, t.Abs) else signs.of_base(context, atom)
        if possible not in (0, f.ANY):
            yield f"({_COMPARISONS[possible]} {self.unknowns[atom]} 0)"
        if not atom.free and (ends := constants.enclosure(atom)):
            yield f"(< {_number(ends[0])} {value} {_number(ends[1])})"
        if isinstance(atom, t.Function) and type(atom) in _MEANINGS:
            yield _MEANINGS[type(atom)].format(x=self._poly(read(atom.arg)), y=value)
            return
        if isinstance(atom, t.Sin):
            cosine = self._poly(context.normal(t.Cos(atom.arg)))
            yield f"(= (+ (* {value} {value}) (* {cosine} {cosine})) 1)"
        elif isinstance(atom, t.Parity):
            yield f"(= (* {value} {value}) 1)"
        elif isinstance(atom, t.Exp):
            self.graph.setdefault(read(atom.arg), atomic(atom))
        elif isinstance(atom, t.Log) and atom.free:
            self.graph.setdefault(atomic(atom), context.normal(t.Abs(atom.arg)))
        yield from (self._has_signs(*bound) for bound in signs.bounds(context, atom))
        if values := context.known.values_of(atom):
            yield _joined("or", (f"(= {value} {_number(own)})" for own in values))

    def _stages(self) -> Iterator[None]:
        """Says more each time: the order of the points and the tangents at 0, then all tangents."""
        graph = [(u, y) for u, y in self.graph.items() if u.term.free][:_MAX_TANGENTS]
        pairs = list(permutations([(NIL, UNIT), *graph], 2))
        for (u, y), (v, w) in pairs:
            self._say(
                f"(= {self._has_signs(u - v, f.POSITIVE)} {self._has_signs(y - w, f.POSITIVE)})"
            )
            if not u or not v:
                self._say(self._tangent(u, y, v, w))
        yield
        if len(graph) > 1:
            for (u, y), (v, w) in pairs:
                self._say(self._tangent(u, y, v, w))
            yield

    def _tangent(self, u: Poly, y: Poly, v: Poly, w: Poly) -> str:
        """y = exp u lies above the tangent at w = exp v, or is that point."""
        above = self._has_signs(y - self.context.product(w, u - v + 1), f.POSITIVE)
        return (
            f"(or {above} (and {self._has_signs(u - v, f.NULL)} {self._has_signs(y - w, f.NULL)}))"
        )
