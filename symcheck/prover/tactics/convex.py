"""Jensen's inequality, as lemmas for the solver."""

from collections.abc import Iterator
from fractions import Fraction
from itertools import islice

from symcheck.prover.context import Context
from symcheck.prover.facts import definedness
from symcheck.prover.goal import defined_parts
from symcheck.prover.normal.polynomial import UNIT, Poly, as_term, single
from symcheck.prover.rules import rule
from symcheck.prover.tactics import summands
from symcheck.prover.tactics.families import Family
from symcheck.prover.tactics.structure import written_signs
from symcheck.terms import formulas as f
from symcheck.terms import term as t
from symcheck.terms.differentiate import differentiate
from symcheck.terms.regularity import Level, regular
from symcheck.terms.term import ONE, Term, substitute


@rule("Jensen's inequality", notable=True)
def jensen(context: Context, family: Family, around: Term) -> list[t.Signed] | None:
    """Σw·u/W ≤ log(Σw·exp(u)/W), where every w ≥ 0 and W = Σw > 0."""
    found = []
    for weight, exponent in islice(_weighted(family, around), 4) if family.is_finite else ():
        mass = family.total(weight)
        if not f.within(family.signs(weight), f.NONNEGATIVE):
            continue
        if written_signs(context, mass) != f.POSITIVE:
            continue
        if not definedness.is_defined(family.context, family.context.normal(exponent)):
            continue
        mean = t.div(family.total(t.mul(weight, exponent)), mass)
        of_exp = t.div(family.total(t.mul(weight, t.Exp(exponent))), mass)
        found += [f.signed(of_exp, f.POSITIVE), f.at_most(mean, t.Log(of_exp))]
        found.append(f.at_most(t.Exp(mean), of_exp))
    return found or None


@rule("Jensen's inequality for a convex function", notable=True)
def convexity(context: Context, family: Family, around: Term) -> list[t.Signed] | None:
    """g(Σw·x/W) ≤ Σw·g(x)/W, where w ≥ 0, W = Σw > 0, and g″ ≥ 0 on ℝ, or on (0, ∞) with x > 0."""
    found, inner, y = [], family.context, family.context.fresh(t.Var(None), around)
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
    simple = (t.Element, t.Entry, t.Random)
    inside = [
        p
        for p in defined_parts(body)
        if isinstance(p, simple) and not p.free.isdisjoint(family.variables)
    ]
    for weight in (ONE, *(p for p in body.args if isinstance(body, t.Mul) and p in inside)):
        rest = body if weight == ONE else t.mul(*(p for p in body.args if p != weight))
        for x in inside:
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
            logs = tuple(pair for pair in monomial if isinstance(pair[0], t.Log) and pair[1] == 1)
            powers = tuple(pair for pair in monomial if isinstance(pair[0], t.Exp))
            rest = single(tuple(pair for pair in monomial if pair not in logs + powers))
            if len(logs) == 1 and scale.single:
                weight = rest * single(powers)
                weights[weight] = single(logs, scale.single[1]) + weights.get(weight, UNIT * 0)
            elif powers:
                options.append((rest, inner.normal(t.Log(as_term(powers)))))
        for weight, logs_sum in weights.items():
            size = min((abs(Fraction(c)) for _, c in logs_sum), default=Fraction(1))
            options += [(weight, logs_sum * (sign / size)) for sign in map(Fraction, (-1, 1))]
    totalled = {inner.normal(body) for body in family.bodies} | {UNIT}
    options.sort(key=lambda o: inner.normal(t.mul(o[0].term, t.Exp(o[1].term))) not in totalled)
    for weight, exponent in options:
        if (weight, exponent) not in seen:
            seen.add((weight, exponent))
            yield weight.term, exponent.term
