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
    match formula.op:
        case "all":
            return is_trivially_true(context, formula.args[0])
        case "and" | "or":
            parts = (is_trivially_true(context, part) for part in formula.args)
            return all(parts) if formula.op == "and" else any(parts)
        case "signed":
            return f.within(_outward_signs(context, formula.args[0]), f.allowed(formula))
    return formula.op == "integer" and bool(formula.data) and formula.args[0].op == "index"


def _outward_signs(context: Context, term: Term) -> f.Signs:
    parts = (_outward_signs(context, part) for part in term.args)
    match term.op:
        case "exp":
            return f.POSITIVE
        case "add" | "mul":
            return reduce(signs.added if term.op == "add" else signs.multiplied, parts)
        case "pow" if isinstance(term.number, int):
            return signs.powered(next(parts), term.number)
        case "sum":
            return signs.of_total(context, next(parts), *term.args[1:])
        case "prod" | "power":
            return f.POSITIVE if next(parts) == f.POSITIVE else f.ANY
        case "num" | "var" | "pi":
            return context.signs(context.normal(term))
    return f.ANY


@rule("scaling both sides")
def are_multiples(context: Context, a: Term, b: Term) -> bool:
    """p = 0 ⇔ c·p = 0 where c ≠ 0, and p ≥ 0 ⇔ c·p ≥ 0 where c > 0; also entry by entry."""
    first, second = Universal.of(a, None), Universal.of(b, None)
    ranges = ([k.args for k in each.variables] for each in (first, second))
    if first.body.op != "signed" or second.body.op != "signed" or next(ranges) != next(ranges):
        return False
    if any(k.op != "index" for k in first.variables + second.variables):
        return False
    other = t.substitute(second.body, dict(zip(second.variables, first.variables)))
    p, q = (context.factored(context.normal(body.args[0])) for body in (first.body, other))
    if not p.coefficient or not q.coefficient:
        return False
    ratio, divisors = p * q**-1, {base for base, e in p.powers + q.powers if e < 0}
    possible = signs.of_number(ratio.coefficient)
    for base, exponent in ratio.powers:
        own = signs.of_base(context, base) & (f.NONZERO if base in divisors else f.ANY)
        if own & f.NULL:
            return False
        possible = signs.multiplied(possible, signs.powered(own, exponent))
    same, turned = (
        f.allowed(first.body) == s for s in (f.allowed(other), f.flipped(f.allowed(other)))
    )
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
        if part.op == "pow":
            return int(part.number) * length(part.args[0])
        return sum(map(length, part.args)) if part.op == "mul" else int(part.op == "add")

    return length(term) > 5
