"""Splitting a goal into cases that together cover everything."""

from collections.abc import Iterator

from symcheck.prover.context import Context
from symcheck.prover.facts import definedness, integers
from symcheck.prover.facts.knowledge import Fact
from symcheck.prover.goal import Goal, SignGoal, defined_parts
from symcheck.prover.normal.polynomial import read
from symcheck.prover.rules import rule
from symcheck.terms import formulas as f
from symcheck.terms import term as t
from symcheck.terms.term import Term

Cases = tuple[Fact, ...]

_MAX_VALUES = 8
_EACH_SIGN = (f.POSITIVE, f.NEGATIVE, f.NULL)
_SPLITS = {
    t.Abs: (f.NONNEGATIVE, f.NEGATIVE),
    t.Delta: (f.NULL, f.NONZERO),
    **dict.fromkeys((t.Sign, t.Power), _EACH_SIGN),
}


@rule("cases", notable=True)
def by_cases(context: Context, goal: SignGoal) -> bool:
    """A goal holds if it does in each of some cases, one of which always applies."""
    cases = next(_splits(context, goal), None)
    return cases is not None and _each(context, goal, cases)


@rule("cases of an assumption")
def by_assumed_cases(context: Context, goal: Goal[Term]) -> bool:
    """A goal holds if it does under each part of a disjunction that is known."""
    clauses = [*context.known.clauses.values(), *context.known.instances(goal.formula)]
    related = [
        fact
        for fact in clauses
        if t.INSIDE not in fact.formula.free  # it may hold by another part in each outcome
        if isinstance(fact.formula, t.Or) and len(context.known.open_parts(fact.formula) or ()) > 1
    ]
    related.sort(key=lambda fact: -len(fact.formula.free & goal.formula.free))
    for clause in related[:1]:
        if _each(context, goal, tuple(map(Fact, clause.formula.args))):
            context.trace.used(clause.source)
            return True
    return False


@rule("cases on a parameter")
def by_parameter_signs(context: Context, goal: Goal[Term]) -> bool:
    """A goal holds if it does for each sign of a term that is known to be defined."""
    cases = next(_of_parameters(context, goal.formula), None)
    return cases is not None and _each(context, goal, cases)


def _of_parameters(context: Context, around: Term) -> Iterator[Cases]:
    for term in list(context.trace.wanted_signs):
        if term.free <= around.free and definedness.is_defined(context, context.normal(term)):
            yield from _by_sign(context, context.normal(term).term, _EACH_SIGN)


def _each(context: Context, goal: Goal[Term], cases: Cases) -> bool:
    return all(goal.shows(goal.formula, context=context.extended(case)) for case in cases)


def _splits(context: Context, goal: SignGoal) -> Iterator[Cases]:
    parts = sorted(defined_parts(goal.poly.term), key=lambda part: (part.weight, part))
    for part in parts:
        is_plain = isinstance(part, (t.Var, t.Element, t.Entry, t.Random))
        if is_plain and (values := context.known.values_of(part)):
            yield tuple(Fact(f.equal(part, t.num(value))) for value in values)
    for part in parts:
        if isinstance(part, t.Index) and part.size != t.INFINITY:
            count = context.normal(part.size).constant
            if isinstance(count, int) and count <= _MAX_VALUES:
                yield tuple(Fact(f.equal(part, t.num(value))) for value in range(count))
        elif isinstance(part, t.If):
            yield Fact(part.condition), Fact(f.negation(part.condition))
        elif isinstance(part, t.Function) and type(part) in _SPLITS:
            yield from _by_sign(context, part.arg, _SPLITS[type(part)])
    for part in t.subterms(goal.poly.term):  # a power whose exponent is summed over
        if isinstance(part, t.Power) and part.arg in parts:
            yield from _by_sign(context, part.arg, _EACH_SIGN)
    yield from _of_parameters(context, goal.poly.term)
    for part in parts:  # an integer between two numbers
        if isinstance(part, t.Var) and integers.is_integer(context, read(part)):
            yield from _between(context, part)


def _by_sign(context: Context, term: Term, options: tuple[f.Signs, ...]) -> Iterator[Cases]:
    possible = context.signs(read(term))
    cases = [option & possible for option in options if option & possible]
    if len(cases) > 1 and (options[0] != f.NONNEGATIVE or possible & f.POSITIVE):
        yield tuple(Fact(f.signed(term, case)) for case in cases)


def _between(context: Context, variable: Term) -> Iterator[Cases]:
    ends = [
        -line[1].offset / line[0].offset
        for fact in context.known.about(variable)
        if (line := fact.poly.linear_in(variable)) and None not in (p.constant for p in line)
        if line[0].constant
    ]
    if len(ends) > 1 and max(ends) - min(ends) < _MAX_VALUES:
        low, high = int(min(ends)) - 1, int(max(ends)) + 1
        if context.decide(
            f.both(f.at_most(t.num(low), variable), f.at_most(variable, t.num(high)))
        ):
            cases = (f.equal(variable, t.num(value)) for value in range(low, high + 1))
            yield tuple(Fact(case) for case in cases if context.decide(case) is not False)
