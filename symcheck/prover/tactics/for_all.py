"""Goals that follow from facts about all values: properties of functions, and recurrences."""

from collections.abc import Iterator, Sequence

from symcheck.prover.context import Context
from symcheck.prover.facts import definedness
from symcheck.prover.facts.knowledge import Fact
from symcheck.prover.goal import Goal, SignGoal, defined_parts
from symcheck.prover.normal.polynomial import UNIT, Poly, single
from symcheck.prover.rules import rule
from symcheck.prover.tactics import calculus, summands
from symcheck.prover.tactics.combination import Gap, Proposals, by_combination
from symcheck.prover.tactics.instances import General, generals, instances, places
from symcheck.prover.tactics.multipliers import is_parameter
from symcheck.prover.tactics.recurrences import definitions, unrollings
from symcheck.terms import formulas as f
from symcheck.terms import term as t
from symcheck.terms.quantified import as_equation
from symcheck.terms.term import Term, subterms

_INSTANTIATED = t.Mark("facts instantiated")


@rule("a recurrence", notable=True)
def by_unrolling(context: Context, goal: SignGoal) -> bool:
    """An element of a sequence equals what its recurrence gives, at a subscript in its range."""
    if not definitions(context) or not t.mentions(goal.term, t.Element):
        return False
    for inner in unrollings(context, goal, [goal.term]):
        if inner is not context and inner.normal(goal.term) != goal.poly:
            if goal.allowed & f.NULL and inner.is_zero(inner.normal(goal.term)):
                return True
            if inner.decide(goal.formula):
                return True
    return False


@rule("a fact about all values", notable=True)
def by_instances(context: Context, goal: SignGoal) -> bool:
    """It holds at any values that are defined and meet its guard; so a sum of instances holds."""
    if _INSTANTIATED in context.known.formulas or all(map(is_parameter, goal.poly.atoms)):
        return False
    facts = [fact for fact in generals(context) if not isinstance(fact.core, t.Solved)]
    if not goal.is_inequality or not (generals(context) or t.mentions(goal.term, t.Apply)):
        return False
    for unrolled in unrollings(context, goal, [goal.term]):
        inner = unrolled.assume(_INSTANTIATED)
        for terms in _widening(inner, goal, facts):
            if inner.goals.get(hopeless := ("no combination", *terms)):
                continue
            gaps = [*_known_gaps(inner), *_gaps(inner, goal, facts, terms, nesting=2)]
            if by_combination(inner, goal, found := Proposals(inner, goal.term, gaps)):
                return True
            inner.goals[hopeless] = not found.made
    return False


def _widening(context: Context, goal: SignGoal, facts: list[General]) -> Iterator[list[Term]]:
    """The goal; then also the facts about particular points, and the points that instances name."""
    yield (terms := [goal.term, context.normal(goal.term).term])
    stated = [fact.formula for fact in context.known.leaves if isinstance(fact.formula, t.Signed)]
    simple = [fact for fact in facts if len(fact.variables) == 1]
    brought = [fact.formula for fact in instances(context, goal, simple, terms)]
    if more := [term for term in (*stated, *brought) if t.mentions(term, t.Apply, t.Element)]:
        yield terms + [term for term in more if t.INSIDE not in term.free]


def _known_gaps(context: Context) -> Iterator[Gap]:
    for fact in list(context.known.leaves):
        if t.INSIDE not in fact.formula.free and not all(map(is_parameter, fact.formula.args)):
            yield from _as_gaps(context, fact)


def _as_gaps(context: Context, fact: Fact) -> Iterator[Gap]:
    if isinstance(fact.formula, t.Signed):
        allowed, poly = fact.formula.allowed, context.normal(fact.formula.args[0])
        for direction, wrong in ((1, f.NEGATIVE), (-1, f.POSITIVE)):
            if not allowed & wrong:
                yield Gap(poly * direction, fact.source)
                yield from _squared(context, poly * direction, fact)


def _squared(context: Context, poly: Poly, fact: Fact) -> Iterator[Gap]:
    """a ≥ b ≥ 0 gives a² ≥ b², which frees a bound on a norm of its root."""
    if len(poly) == 2 and any(isinstance(atom, t.Abs) for atom in poly.atoms):
        parts = [single(*part) for part in poly]
        for a, b in (parts, parts[::-1]):
            if context.has_signs(b, f.NONPOSITIVE):
                yield Gap(context.product(a, a) - context.product(b, b), fact.source)


def _gaps(
    context: Context, goal: SignGoal, facts: Sequence[General], terms: list[Term], nesting: int
) -> Iterator[Gap]:
    """Of the instances at these terms, and of their totals over the ranges in the first."""
    sought = t.Group(tuple(terms), None)
    for fact in (*instances(context, goal, facts, terms), *context.known.instances(sought)):
        if t.INSIDE not in fact.formula.free:
            yield from _as_gaps(context, fact)
    for like, totals in _ranges(context, terms[0]).items() if nesting else ():
        inner, k = summands.at_any(context, like, sought)
        bodies = [summands.opened(context, total, k)[0] for total in totals]
        own = [fact for fact in generals(inner) if not isinstance(fact.core, t.Solved)]
        gaps = [*_gaps(inner, goal, own, [t.add(*bodies), *terms], nesting - 1)]
        gaps += _known_gaps(inner) if isinstance(k, t.Outcome) else ()
        for weight in _weights(inner, bodies, k):
            for gap in (gap for gap in gaps if k in gap.poly.term.free):
                total = k.total(t.mul(weight.term, gap.poly.term))
                yield Gap(context.normal(total), gap.source)


def _ranges(context: Context, term: Term) -> dict[t.Variable, list[Term]]:
    """The means and the sums over time in a term, by their ranges. Each is known to exist."""
    found: dict[t.Variable, list[Term]] = {}
    for part in defined_parts(term, context):
        if isinstance(part, t.Mean) or isinstance(part, t.Sum) and _is_over_time(part):
            for like in summands.ranges_in(context, part)[:1]:
                found.setdefault(like, []).append(part)
    return found


def _is_over_time(total: Term) -> bool:
    """As against the sum in an inner product."""
    inside = (part for part in subterms(total) if isinstance(part, t.Matrix))
    times = (place for slot, place in places(total) if isinstance(slot, tuple) and not slot[1])
    return any(total.args[1] in part.free for part in (*times, *inside))


def _weights(context: Context, bodies: list[Term], k: Term) -> list[Poly]:
    """1, and the parameters by which the summands are multiplied, such as ηₖ."""
    found = [UNIT]
    for body in bodies:
        for scale in context.normal(body).collect(lambda atom: not is_parameter(atom)).values():
            for monomial in filter(None, scale.by(k)):
                weight = single(monomial)
                if context.has_signs(weight, f.NONNEGATIVE):
                    found += [weight] * definedness.is_defined(context, weight)
    return list(dict.fromkeys(found))[:3]


@rule("instances as facts")
def by_assuming_instances(context: Context, goal: Goal[Term]) -> bool:
    """Instances of facts about all values may be assumed, for any other rule to use."""
    if _INSTANTIATED in context.known.formulas or not generals(context):
        return False
    facts = [fact for fact in generals(context) if not isinstance(fact.core, t.Solved)]
    for unrolled in unrollings(context, goal, [goal.formula]):
        written_out = (
            [unrolled.normal(goal.formula.arg).term] if isinstance(goal.formula, t.Signed) else []
        )
        found = instances(unrolled, goal, facts, [goal.formula, *written_out])
        own = (Fact(as_equation(fact.formula), fact.source) for fact in found)
        if goal.shows(goal.formula, context=unrolled.extended(Fact(_INSTANTIATED), *own)):
            return True
    return False


def by_induction_over_time(context: Context, goal: SignGoal) -> bool:
    """Induction comes early where a fact speaks of every subscript."""
    indexed = any(isinstance(v, t.Whole) for fact in generals(context) for v in fact.variables)
    is_open = _INSTANTIATED not in context.known.formulas and t.mentions(goal.term, t.Element)
    return indexed and is_open and calculus.by_induction(context, goal)


@rule("an arbitrary value")
def by_generalising(context: Context, goal: Goal[t.Every]) -> bool:
    """A statement holds at all values if it does at one of which only its guard is known."""
    guard, body, variables = goal.formula.body.guard, goal.formula.body.formula, goal.formula.bound
    fresh = {old: context.fresh(t.Var(None), goal.formula, old) for old in variables}
    whole = (f.integer(new) for old, new in fresh.items() if isinstance(old, t.Whole))
    inner = context.assume(*whole, t.substitute(guard, fresh))
    return goal.shows(t.substitute(as_equation(body), fresh), context=inner)
