"""Classic inequalities, stated for the sums, means and integrals that a goal mentions.

Each is a true formula under the context's facts. The solver then puts them together.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from itertools import combinations, islice, permutations

from symcheck.prover import signs
from symcheck.prover.context import Context
from symcheck.prover.patterns import Universal
from symcheck.prover.polynomial import UNIT, Poly, as_term, single
from symcheck.prover.rules import rule
from symcheck.prover.tactics import summands
from symcheck.prover.tactics.goal import defined_parts
from symcheck.prover.tactics.squares import columns_in
from symcheck.prover.tactics.structure import written_signs
from symcheck.terms import formulas as f
from symcheck.terms import term as t
from symcheck.terms.differentiate import differentiate
from symcheck.terms.regularity import Level, regular
from symcheck.terms.term import ONE, ZERO, Term, call, substitute

_MAX_BODIES = 12
_MAX_LEMMAS = 12


@dataclass(frozen=True)
class Family:
    """Bodies that are totalled over the same ranges. Each total is known to exist."""

    context: Context  # in which the variables are arbitrary
    variables: tuple[Term, ...]
    bodies: tuple[Term, ...]

    def total(self, body: Term) -> Term:
        for variable in reversed(self.variables):
            body = summands.total_over(body, variable)
        return body

    def signs(self, body: Term) -> f.Signs:
        return written_signs(self.context, body)

    @property
    def is_finite(self) -> bool:
        """Whether every total over it exists, as for a sum or a mean."""
        return all(k.op != "point" and t.INFINITY not in k.args for k in self.variables)


def families(context: Context, terms: list[Term]) -> list[Family]:
    totals = [
        part
        for term in terms
        for part in defined_parts(term, context)
        if part.op in summands.TOTALS or t.is_product(part)
    ]
    found: dict[tuple[Term, ...], tuple[Context, dict[Term, Term]]] = {}

    def collect(inner: Context, term: Term, variables: tuple[Term, ...]) -> None:
        for like in summands.ranges_in(inner, term)[:2]:
            if like.op == "point" and signs.length_signs(inner, like) != f.POSITIVE:
                continue
            if like.free.isdisjoint(variables):
                deeper, k = summands.at_any(inner, like, *terms, *variables)
                body, _ = summands.opened(inner, term, k)
                bodies = found.setdefault((*variables, k), (deeper, {}))[1]
                bodies.setdefault(deeper.normal(body).term, body)
                if not variables and (body.op in summands.TOTALS or t.is_product(body)):
                    collect(deeper, body, (k,))

    for total in dict.fromkeys(totals):
        collect(context, total, ())
    return [
        Family(inner, variables, tuple(islice(bodies.values(), _MAX_BODIES)))
        for variables, (inner, bodies) in found.items()
    ]


@rule("a sum of terms of one sign")
def one_sign(context: Context, family: Family, around: Term) -> list[Term] | None:
    """Where no term is negative, the sum is at least 0, and at least any one term."""
    found = []
    for body in family.bodies:
        if f.within(family.signs(body), f.NONNEGATIVE):
            total, k = family.total(body), family.variables[0]
            found.append(f.signed(total, written_signs(context, total) & f.NONNEGATIVE))
            if len(family.variables) == 1 and k.op == "index":
                places = _places(context, body, k, around)
                found += [f.at_most(substitute(body, {k: place}), total) for place in places]
    return found or None


def _places(context: Context, body: Term, k: Term, around: Term) -> Iterator[Term]:
    for values in Universal((k,), body, None).matches(context, around):
        yield values[k]


@rule("Cauchy–Schwarz", notable=True)
def cauchy_schwarz(context: Context, family: Family, around: Term) -> list[Term] | None:
    """(Σc)² ≤ Σa·Σb where a, b ≥ 0 and c² = a·b in every term."""
    inner = family.context
    bodies = [*family.bodies, *([ONE] if family.is_finite else [])]
    squares = {inner.normal(t.power(body, 2)).term: body for body in bodies}
    positive = [body for body in bodies if f.within(family.signs(body), f.NONNEGATIVE)]
    found = []
    for a, b in combinations(positive, 2):
        if (c := squares.get(inner.normal(t.mul(a, b)).term)) is not None:
            found.append(f.at_most(t.power(family.total(c), 2), t.mul(*map(family.total, (a, b)))))
    return found or None


@rule("the triangle inequality", notable=True)
def triangle(context: Context, family: Family, around: Term) -> list[Term] | None:
    """|Σa| ≤ Σb where |a| = b in every term."""
    sizes = {family.context.normal(body).term: body for body in family.bodies}
    found = [
        f.at_most(call("abs", family.total(a)), family.total(b))
        for a in family.bodies
        if (b := sizes.get(family.context.normal(call("abs", a)).term)) not in (None, a)
    ]
    return found or None


@rule("Jensen's inequality", notable=True)
def jensen(context: Context, family: Family, around: Term) -> list[Term] | None:
    """Σw·u/W ≤ log(Σw·exp(u)/W), where every w ≥ 0 and W = Σw > 0."""
    found = []
    for weight, exponent in islice(_weighted(family, around), 4) if family.is_finite else ():
        mass = family.total(weight)
        if not f.within(family.signs(weight), f.NONNEGATIVE):
            continue
        if written_signs(context, mass) != f.POSITIVE:
            continue
        if not signs.is_defined(family.context, family.context.normal(exponent)):
            continue
        mean = t.div(family.total(t.mul(weight, exponent)), mass)
        of_exp = t.div(family.total(t.mul(weight, call("exp", exponent))), mass)
        found += [f.signed(of_exp, f.POSITIVE), f.at_most(mean, call("log", of_exp))]
        found.append(f.at_most(call("exp", mean), of_exp))
    return found or None


@rule("Jensen's inequality for a convex function", notable=True)
def convexity(context: Context, family: Family, around: Term) -> list[Term] | None:
    """g(Σw·x/W) ≤ Σw·g(x)/W, where w ≥ 0, W = Σw > 0, and g″ ≥ 0 on ℝ, or on (0, ∞) with x > 0."""
    found, inner, y = [], family.context, family.context.fresh(Term("var"), around)
    for body in family.bodies if family.is_finite else ():
        for weight, x, g in _as_functions(family, inner.normal(body).term, y):
            mass = family.total(weight)
            if (
                not f.within(family.signs(weight), f.NONNEGATIVE)
                or written_signs(context, mass) != f.POSITIVE
            ):
                continue
            region = (
                context.assume(f.signed(y, f.POSITIVE))
                if family.signs(x) == f.POSITIVE
                else context
            )
            if region.decide(regular(g, y, Level.SMOOTH)):
                bend = region.signs(region.normal(differentiate(differentiate(g, y), y)))
                centre = substitute(g, {y: t.div(family.total(t.mul(weight, x)), mass)})
                if bend & f.NONZERO != f.NONZERO:
                    found.append(
                        f.signed(t.sub(t.div(family.total(body), mass), centre), bend | f.NULL)
                    )
    return found or None


def _as_functions(family: Family, body: Term, y: Term) -> Iterator[tuple[Term, Term, Term]]:
    """(w, x, g) such that the body is w·g with the atom x in the place of y."""
    plain = ("element", "entry", "random")
    moving = [
        p for p in defined_parts(body) if p.op in plain and not p.free.isdisjoint(family.variables)
    ]
    for weight in (ONE, *(p for p in body.args if body.op == "mul" and p in moving)):
        rest = body if weight == ONE else t.mul(*(p for p in body.args if p != weight))
        for x in moving:
            g = t.replace(rest, {x: y})
            if g.free.isdisjoint(family.variables) and y in g.free and g != y:
                yield weight, x, g


def _weighted(family: Family, around: Term) -> Iterator[tuple[Term, Term]]:
    """Guesses at (w, u): from the logarithms that the goal sums, and from each exponential."""
    inner, k, seen = family.context, family.variables[-1], set()
    options: list[tuple[Poly, Poly]] = []
    whole = inner.normal(summands.opened(inner, around, k)[0]) if k == family.variables[0] else UNIT
    for poly in (whole, *map(inner.normal, family.bodies)):
        weights: dict[Poly, Poly] = {}
        for monomial, scale in poly.by(*family.variables).items():
            logs = tuple(pair for pair in monomial if pair[0].op == "log" and pair[1] == 1)
            powers = tuple(pair for pair in monomial if pair[0].op == "exp")
            rest = single(tuple(pair for pair in monomial if pair not in logs + powers))
            if len(logs) == 1 and scale.single:
                weight = rest * single(powers)
                weights[weight] = single(logs, scale.single[1]) + weights.get(weight, UNIT * 0)
            elif powers:
                options.append((rest, inner.normal(call("log", as_term(powers)))))
        for weight, logs_sum in weights.items():
            size = min((abs(c) for _, c in logs_sum), default=1)
            options += [(weight, logs_sum * (sign / size)) for sign in map(Fraction, (-1, 1))]
    totalled = {inner.normal(body) for body in family.bodies} | {UNIT}
    options.sort(
        key=lambda o: inner.normal(t.mul(o[0].term, call("exp", o[1].term))) not in totalled
    )
    for weight, exponent in options:
        if (weight, exponent) not in seen:
            seen.add((weight, exponent))
            yield weight.term, exponent.term


@rule("Cauchy–Schwarz for a semidefinite matrix", notable=True)
def semidefinite_forms(context: Context, around: Term) -> list[Term] | None:
    """uᵀMu ≥ 0 and (uᵀMv)² ≤ uᵀMu·vᵀMv for a semidefinite M; uᵀMu > 0 if definite, u ≠ 0.

    For a definite M also (uᵀv)² ≤ uᵀMu·vᵀM⁻¹v.
    """
    found = []
    for fact in list(context.known.others.values()):
        if fact.formula.op != "definite":
            continue
        table = fact.formula.args[0]
        size = t.dimensions(table)[0]
        i, j = t.fresh_index(size, around, table), t.fresh_index(size, table, around)

        def form(u: Term, v: Term) -> Term:
            entries = t.entry(u, i, ZERO), t.entry_of(table, i, j), t.entry(v, j, ZERO)  # noqa: B023
            return t.total(t.mul(*entries), i, j)  # noqa: B023

        fitting = [
            v for v in columns_in(around) if context.normal(v.args[1]) == context.normal(size)
        ]
        for u in fitting:
            length = context.normal(t.total(t.power(t.entry(u, i, ZERO), 2), i))
            strict = fact.formula.data and context.signs(length) == f.POSITIVE
            found.append(f.signed(form(u, u), f.POSITIVE if strict else f.NONNEGATIVE))
            context.used(fact.source)
        for u, v in permutations(fitting, 2) if fact.formula.data else ():
            inverse = t.total(
                t.mul(
                    t.entry(v, i, ZERO), t.entry(call("inverse", table), i, j), t.entry(v, j, ZERO)
                ),
                i,
                j,
            )
            if t.mentions(around, "inverse"):
                plain = t.total(t.mul(t.entry(u, i, ZERO), t.entry(v, i, ZERO)), i)
                found.append(f.at_most(t.power(plain, 2), t.mul(form(u, u), inverse)))
        for u, v in combinations(fitting, 2):
            found.append(f.at_most(t.power(form(u, v), 2), t.mul(form(u, u), form(v, v))))
    return found or None


def about(context: Context, term: Term, known: list[Term]) -> Iterator[list[Term]]:
    """Lists of lemmas, each list of one kind, that may bear on a goal. `known` are defined terms."""
    poly = context.normal(term).term
    groups = families(context, [term, poly, *known])
    for method in (one_sign, cauchy_schwarz, triangle, jensen, convexity):
        found = [lemma for family in groups for lemma in method(context, family, poly) or ()]
        if found:
            yield list(dict.fromkeys(found))[:_MAX_LEMMAS]
    if found := semidefinite_forms(context, t.call("terms", poly, *known)) or []:
        yield found
