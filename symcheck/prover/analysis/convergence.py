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
from symcheck.terms.term import UNDEFINED, Term, call, substitute

if TYPE_CHECKING:
    from symcheck.prover.context import Context
    from symcheck.prover.tactics.goal import Goal


def closed_form(context: Context, term: Term) -> Poly:
    body, variable = term.args
    if term.op == "limit":
        if not isinstance(value := limits.limit(context, body, variable), Poly):
            raise Unsupported("arithmetic with an infinite limit")
        return value
    ends = tuple(e if e.op == "infinity" else context.normal(e).term for e in variable.args)
    x = context.fresh(Term(variable.op, ends), term)
    if term.op == "series":
        value, rest = series.endless_sum(
            context, context.normal(substitute(body, {variable: x})), x
        )
        return value + _open(context, "series", rest, x)
    direction = signs.length_signs(context, x)
    if direction == f.NULL:
        return NIL
    if direction == f.NEGATIVE:
        turned = Term("point", ends[::-1], x.data)
        return -context.normal(call("integral", substitute(body, {variable: turned}), turned))
    if direction != f.POSITIVE:
        context.trace.wanted_signs[context.normal(t.sub(ends[1], ends[0])).term] = None
    integrand = context.normal(substitute(body, {variable: x}))
    if (halves := integrals.split_at_kink(context, integrand, x)) is not None:
        return context.normal(halves)
    try:
        value, rest = integrals.integrate(context, integrand, x)
    except integrals.Divergent:
        return atomic(UNDEFINED)
    return value + _open(context, "integral", rest, x)


@rule("linearity of integrals and series")
def _open(context: Context, op: str, body: Poly, x: Term) -> Poly:
    """∫ (a·f + g) = a·∫f + ∫g where ∫f converges; ∫ a·f = a·∫f where a ≠ 0."""
    taken, rest = [], NIL
    groups = body.by(x)
    for monomial, coefficient in groups.items():
        atom = binders.canonical(context, op, single(monomial), x)
        if len(groups) > 1 and _converges(context, atom):
            taken.append(context.product(coefficient, context.atom(atom)))
        else:
            rest += single(monomial) * coefficient
    if rest:
        (monomial, scale), *others = rest.by(x).items()
        alone = binders.canonical(context, op, single(monomial), x)
        if not others and (context.has_signs(scale, f.NONZERO) or _converges(context, alone)):
            taken.append(context.product(scale, context.atom(alone)))
        else:
            whole = binders.canonical(context, op, rest * (1 / content(rest)), x)
            taken.append(context.atom(whole) * content(rest))
    return summed(taken)


def _assumed(context: Context) -> list[Term]:
    return [fact.formula for fact in context.known.others.values() if fact.formula.op == "exists"]


def _convergent(context: Context, op: str) -> Iterator[Term]:
    totals = (fact.args[0] for fact in _assumed(context) if fact.args[0].op == op)
    return (part for total in totals for part in context.normal(total).atoms)


def _converges(context: Context, atom: Term) -> bool:
    if atom in context.known.rewrites or atom in context.listed(_convergent, atom.op):
        return True
    body, x = atom.args
    try:
        if atom.op == "integral":
            return integrals.converges(context, body, x)
        far = limits.far_point(context, atom)
        return limits.is_integrable(context, substitute(body, {x: far}), far)
    except Unsupported:
        return False


def existing_like(context: Context, wanted: Term) -> Iterator[list[tuple[Term, Term]]]:
    """Pairs of a binder that exists and a wanted one, which exists if their bodies are equal."""
    for fact in _assumed(context):
        pairs = list(zip(fact.args, wanted.args))
        fits = len(pairs) == len(wanted.args) and (fact.data == "finite" or wanted.data is None)
        # The limit of a sequence says nothing of the function between the integers.
        if fits and all(a.op == b.op and (b.data or not a.data) for a, b in pairs):
            yield pairs


@rule("existence of integrals, series and limits")
def by_convergence(context: Context, goal: Goal) -> bool:
    """A closed form shows existence; so does an equal integrand, or equal one-sided limits."""
    first, *other = goal.formula.args
    if first.op != "limit":
        atoms = context.normal(first).atoms
        open_ones = (atom for atom in atoms if atom.op in ("integral", "series"))
        return UNDEFINED not in atoms and all(_converges(context, atom) for atom in open_ones)
    for pairs in existing_like(context, goal.formula):
        if all(limits.have_one_body(context, *pair) for pair in pairs):
            return True
    above, *below = (limits.limit(context, *side.args) for side in (first, *other))
    if t.mentions(above.term, "undefined") if isinstance(above, Poly) else goal.formula.data:
        return False
    return all(
        context.is_zero(above - value)
        if isinstance(above, Poly) and isinstance(value, Poly)
        else above == value
        for value in below
    )


@rule("a divergent integral")
def by_divergence(context: Context, goal: Goal) -> bool:
    """The facts are contradictory if an integral diverges that they say exists."""
    totals = (fact.args[0] for fact in _assumed(context) if fact.args[0].op != "limit")
    return any(UNDEFINED in context.normal(total).atoms for total in totals)
