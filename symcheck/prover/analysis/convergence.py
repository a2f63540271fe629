"""Normal forms of integrals, series and limits, and whether they exist.

Invariant: an `integral` or `series` atom converges wherever the term that it came from does. So a
sum of integrands is split only into parts that are known to converge. A limit is never an atom,
because it might be infinite.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from symcheck.errors import Unsupported
from symcheck.prover.analysis import integrals, limits, series
from symcheck.prover.facts import signs
from symcheck.prover.normal import binders
from symcheck.prover.normal.polynomial import NIL, Poly, atomic, content, single, summed
from symcheck.prover.rules import rule
from symcheck.terms import formulas as f
from symcheck.terms import term as t
from symcheck.terms.term import UNDEFINED, Term, substitute

if TYPE_CHECKING:
    from symcheck.prover.context import Context
    from symcheck.prover.goal import Goal


def closed_form(context: Context, term: t.Limit | t.Series | t.Integral) -> Poly:
    if isinstance(term, t.Limit):
        if not isinstance(value := limits.limit(context, term.body, term.point), Poly):
            raise Unsupported("arithmetic with an infinite limit")
        return value
    if isinstance(term, t.Series):
        k = context.fresh(binders.normal_domain(context, term.index), term)
        summand = context.normal(substitute(term.body, {term.index: k}))
        value, rest = series.endless_sum(context, summand, k)
        return value + _open(context, rest, k)
    body, variable = term.body, term.point
    x = context.fresh(binders.normal_domain(context, variable), term)
    direction = signs.length_signs(context, x)
    if direction == f.NULL:
        return NIL
    if direction == f.NEGATIVE:
        turned = t.Point(x.upper, x.lower, x.name)
        return -context.normal(t.Integral(substitute(body, {variable: turned}), turned))
    if direction != f.POSITIVE:
        context.trace.wanted_signs[context.normal(t.sub(x.upper, x.lower)).term] = None
    integrand = context.normal(substitute(body, {variable: x}))
    if (halves := integrals.split_at_kink(context, integrand, x)) is not None:
        return context.normal(halves)
    try:
        value, rest = integrals.integrate(context, integrand, x)
    except integrals.Divergent:
        return atomic(UNDEFINED)
    return value + _open(context, rest, x)


@rule("linearity of integrals and series")
def _open(context: Context, body: Poly, x: t.Variable) -> Poly:
    """∫ (a·f + g) = a·∫f + ∫g where ∫f converges; ∫ a·f = a·∫f where a ≠ 0."""
    taken, rest = [], NIL
    groups = body.by(x)
    for monomial, coefficient in groups.items():
        atom = binders.canonical(context, x.total(single(monomial).term))
        if len(groups) > 1 and _converges(context, atom):
            taken.append(context.product(coefficient, context.atom(atom)))
        else:
            rest += single(monomial) * coefficient
    if rest:
        (monomial, scale), *others = rest.by(x).items()
        alone = binders.canonical(context, x.total(single(monomial).term))
        if not others and (context.has_signs(scale, f.NONZERO) or _converges(context, alone)):
            taken.append(context.product(scale, context.atom(alone)))
        else:
            whole = binders.canonical(context, x.total((rest * (1 / content(rest))).term))
            taken.append(context.atom(whole) * content(rest))
    return summed(taken)


def _assumed(context: Context) -> list[t.Exists]:
    return [
        fact.formula for fact in context.known.others.values() if isinstance(fact.formula, t.Exists)
    ]


def _convergent(context: Context, _: None) -> Iterator[Term]:
    totals = (
        fact.binders[0] for fact in _assumed(context) if not isinstance(fact.binders[0], t.Limit)
    )
    return (part for total in totals for part in context.normal(total).atoms)


def _converges(context: Context, atom: t.Total) -> bool:
    if atom in context.known.rewrites or atom in context.listed(_convergent, None):
        return True
    body, x = atom.body, atom.variable
    try:
        if isinstance(atom, t.Integral):
            return integrals.converges(context, body, atom.point)
        far = limits.far_point(context, atom)
        return limits.is_integrable(context, substitute(body, {x: far}), far)
    except Unsupported:
        return False


def _is_weaker(known: t.Binder, wanted: t.Binder) -> bool:
    """The limit of a sequence says nothing of the function between the integers."""
    match known, wanted:
        case t.Limit(is_of_sequence=True), t.Limit(is_of_sequence=False):
            return True
    return False


def existing_like(context: Context, wanted: t.Exists) -> Iterator[list[tuple[t.Binder, t.Binder]]]:
    """Pairs of a binder that exists and a wanted one, which exists if their bodies are equal."""
    for fact in _assumed(context):
        pairs = list(zip(fact.binders, wanted.binders))
        fits = len(pairs) == len(wanted.binders) and (fact.is_finite or not wanted.is_finite)
        if fits and all(type(a) is type(b) and not _is_weaker(a, b) for a, b in pairs):
            yield pairs


@rule("existence of integrals, series and limits")
def by_convergence(context: Context, goal: Goal[t.Exists]) -> bool:
    """A closed form shows existence; so does an equal integrand, or equal one-sided limits."""
    first, *other = goal.formula.binders
    if not isinstance(first, t.Limit):
        atoms = context.normal(first).atoms
        open_ones = (atom for atom in atoms if isinstance(atom, (t.Integral, t.Series)))
        return UNDEFINED not in atoms and all(_converges(context, atom) for atom in open_ones)
    for pairs in existing_like(context, goal.formula):
        if all(limits.have_one_body(context, *pair) for pair in pairs):
            return True
    above, *below = (limits.limit(context, *side.args) for side in (first, *other))
    if t.mentions(above.term, t.Undefined) if isinstance(above, Poly) else goal.formula.is_finite:
        return False
    return all(
        context.is_zero(above - value)
        if isinstance(above, Poly) and isinstance(value, Poly)
        else above == value
        for value in below
    )


@rule("a divergent integral")
def by_divergence(context: Context, goal: Goal[Term]) -> bool:
    """The facts are contradictory if an integral diverges that they say exists."""
    totals = (
        fact.binders[0] for fact in _assumed(context) if not isinstance(fact.binders[0], t.Limit)
    )
    return any(UNDEFINED in context.normal(total).atoms for total in totals)
