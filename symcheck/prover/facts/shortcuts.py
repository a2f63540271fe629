"""Shortcuts for the commonest goals, which would otherwise cost a normal form or a new context."""

from functools import reduce

from symcheck.prover.context import Context
from symcheck.prover.facts import signs
from symcheck.prover.facts.universals import Universal
from symcheck.prover.normal import algebra
from symcheck.prover.rules import rule
from symcheck.terms import formulas as f
from symcheck.terms import term as t
from symcheck.terms.term import Term


def is_trivially_true(context: Context, formula: Term) -> bool:
    """By the form of a term alone: 1 + exp(z) is positive, whatever z is."""
    match formula:
        case t.All():
            return is_trivially_true(context, formula.body)
        case t.And() | t.Or():
            parts = (is_trivially_true(context, part) for part in formula.args)
            return all(parts) if isinstance(formula, t.And) else any(parts)
        case t.Signed():
            return f.within(_outward_signs(context, formula.arg), formula.allowed)
    return (
        isinstance(formula, t.Integer) and bool(formula.holds) and isinstance(formula.arg, t.Whole)
    )


def _outward_signs(context: Context, term: Term) -> f.Signs:
    parts = (_outward_signs(context, part) for part in term.args)
    match term:
        case t.Exp():
            return f.POSITIVE
        case t.Add() | t.Mul():
            return reduce(signs.added if isinstance(term, t.Add) else signs.multiplied, parts)
        case t.Pow() if isinstance(term.exponent, int):
            return signs.powered(next(parts), term.exponent)
        case t.Sum():
            return signs.of_total(context, next(parts), *term.indices)
        case t.Prod() | t.Power():
            return f.POSITIVE if next(parts) == f.POSITIVE else f.ANY
        case t.Num() | t.Var() | t.Pi():
            return context.signs(context.normal(term))
    return f.ANY


@rule("scaling both sides")
def are_multiples(context: Context, a: Term, b: Term) -> bool:
    """p = 0 ⇔ c·p = 0 where c ≠ 0, and p ≥ 0 ⇔ c·p ≥ 0 where c > 0; also entry by entry."""
    first, second = Universal.of(a, None), Universal.of(b, None)
    ranges = ([k.args for k in each.variables] for each in (first, second))
    if (
        not isinstance(first.body, t.Signed)
        or not isinstance(second.body, t.Signed)
        or next(ranges) != next(ranges)
    ):
        return False
    if any(not isinstance(k, t.Whole) for k in first.variables + second.variables):
        return False
    other = t.substitute(second.body, dict(zip(second.variables, first.variables)))
    p, q = (context.factored(context.normal(body.arg)) for body in (first.body, other))
    if not p.coefficient or not q.coefficient:
        return False
    ratio, divisors = p * q**-1, {base for base, e in p.powers + q.powers if e < 0}
    possible = signs.of_number(ratio.coefficient)
    for base, exponent in ratio.powers:
        own = signs.of_base(context, base) & (f.NONZERO if base in divisors else f.ANY)
        if own & f.NULL:
            return False
        possible = signs.multiplied(possible, signs.powered(own, exponent))
    same, turned = (first.body.allowed == s for s in (other.allowed, f.flipped(other.allowed)))
    return (
        (same or not possible & f.POSITIVE)
        and (turned or not possible & f.NEGATIVE)
        and (same or turned)
    )


@rule("equal factors")
def have_equal_factors(context: Context, a: Term, b: Term) -> bool:
    """Two products of the same factors are equal, and need not be multiplied out."""
    if not all(_is_long_product(side) for side in (a, b)):
        return False
    return algebra.factors_of(context, a) == algebra.factors_of(context, b)


def _is_long_product(term: Term) -> bool:
    def length(part: Term) -> int:
        if isinstance(part, t.Pow):
            return int(part.exponent) * length(part.arg)
        return (
            sum(map(length, part.args)) if isinstance(part, t.Mul) else int(isinstance(part, t.Add))
        )

    return length(term) > 5
