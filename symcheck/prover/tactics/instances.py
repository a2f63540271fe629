"""The instances of facts about all values that may bear on a goal.

Which are tried is search. Each is true: its variables get values that are known to be defined, and
its guard is shown. "f is convex" gives f(w*) ≥ f(wₜ) + ∇f(wₜ)ᵀ(w* − wₜ) if the goal mentions both.
"""

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache, partial
from itertools import combinations, islice, product

from symcheck.prover.budget import spend
from symcheck.prover.context import Context
from symcheck.prover.facts import definedness, integers
from symcheck.prover.facts.knowledge import Fact, leaves_of
from symcheck.prover.goal import Goal
from symcheck.prover.normal.polynomial import read
from symcheck.prover.normal.scalars import argument
from symcheck.terms import formulas as f
from symcheck.terms import term as t
from symcheck.terms.term import ONE, ZERO, Term, substitute, subterms

_MAX_VALUES = 6  # of one variable
_MAX_INSTANCES = 30  # of one fact


@dataclass(frozen=True)
class General:
    variables: tuple[t.Variable, ...]
    guard: Term
    body: Term
    source: Hashable

    @property
    def core(self) -> Term:
        """The body, for one entry if it is about a matrix."""
        part = self.body
        while isinstance(part, t.All):
            part = part.args[0]
        return part


def generals(context: Context) -> list[General]:
    stated = context.known.stated(t.Every)
    return [General(own.bound, own.body.guard, own.body.formula, source) for own, source in stated]


def holds_plainly(context: Context, goal: Goal[Term], guard: Term) -> bool:
    answer = context.decide(guard)
    return goal.shows(guard, context=context) if answer is None else answer


def instances(
    context: Context, goal: Goal[Term], facts: Sequence[General], terms: Sequence[Term]
) -> Iterator[Fact]:
    """At the points and subscripts of these terms, and at the points that the facts name."""
    sought = t.Group(tuple(terms), None)
    named = t.Group(tuple(fact.body for fact in facts), None)
    fixed = named.free.difference(*(fact.variables for fact in facts))
    for fact in facts:
        if t.INSIDE in fact.body.free or _order(fact.body) > max(_order(sought), 1):
            continue
        options = [list(_values(context, fact, v, sought, named, fixed)) for v in fact.variables]
        for values in islice(product(*options), _MAX_INSTANCES):
            if len(set(values)) < len(values) and isinstance(values[0], t.Matrix):
                continue
            spend(fact.body.weight / 20)
            chosen = dict(zip(fact.variables, values))
            if holds_plainly(context, goal, substitute(fact.guard, chosen)):
                yield from leaves_of(Fact(substitute(fact.body, chosen), fact.source))


@lru_cache(maxsize=1 << 8)
def _order(term: Term) -> int:
    """Of its highest derivative of an unknown function."""
    return max((len(part.taken) for part in subterms(term) if isinstance(part, t.Apply)), default=0)


def _values(
    context: Context,
    fact: General,
    variable: Term,
    sought: Term,
    named: Term,
    fixed: frozenset[Term],
) -> Iterator[Term]:
    if isinstance(variable, t.Whole):
        values = _subscripts(context, fact.body, variable, sought)
    else:
        letters = (
            p for p in subterms(fact.body) if isinstance(p, t.Letter) and p.args[0] == variable
        )
        shape = next((tuple(map(context.normal, t.dimensions(own))) for own in letters), None)
        slots = {slot for slot, given in _arguments(fact.body) if variable in given.free}
        found = [given for slot, given in _arguments(sought) if slot in slots]
        found = [given for given in found if given.free <= sought.free]
        found += [g for slot, g in _arguments(named) if slot in slots and g.free <= fixed]
        values = (
            argument(context, value)
            for value in (found if slots else _plain_values(sought))
            if shape
            == (
                tuple(map(context.normal, t.dimensions(value)))
                if isinstance(value, t.Matrix)
                else None
            )
        )
    usable = (value for value in dict.fromkeys(values) if t.INSIDE not in value.free)
    return islice((v for v in usable if definedness.is_defined(context, read(v))), _MAX_VALUES)


@lru_cache(maxsize=1 << 8)
def _arguments(term: Term) -> list[tuple[Hashable, Term]]:
    calls = (part for part in subterms(term) if isinstance(part, t.Apply))
    return [((call.name, place), given) for call in calls for place, given in enumerate(call.args)]


def _plain_values(sought: Term) -> Iterator[Term]:
    """For a variable that is no function's argument: symbols, and differences of two."""
    parts = [part for part in subterms(sought) if part.free <= sought.free]
    yield from (p.args[0] for p in parts if isinstance(p, (t.Exp, t.Log, t.Abs, t.Sin, t.Cos)))
    owners = {p.args[0] for p in subterms(sought) if isinstance(p, (t.Letter, t.Element, t.Random))}
    yield from (p for p in parts if isinstance(p, (t.Var, t.Element, t.Random)) and p not in owners)
    tables = [p for p in parts if isinstance(p, t.Matrix) and isinstance(p.args[0], t.Element)]
    for letter in (part for part in parts if isinstance(part, t.Letter)):
        tables.append(t.matrix(partial(t.entry, letter), *t.dimensions(letter)))
    yield from tables
    for a, b in combinations(tables, 2):
        if t.dimensions(a) == t.dimensions(b) and t.dimensions(a)[1] == ONE:
            yield _difference(a, b)


def _difference(a: t.Matrix, b: t.Matrix) -> Term:
    return t.matrix(
        lambda i, j: t.sub(t.entry_of(a, i, ZERO), t.entry_of(b, i, ZERO)), *t.dimensions(a)
    )


@lru_cache(maxsize=1 << 8)
def places(term: Term) -> list[tuple[Hashable, Term]]:
    """Each subscript in a term, with the sequence or matrix and the axis that it belongs to."""
    found: list[tuple[Hashable, Term]] = []
    for part in subterms(term):
        if isinstance(part, t.Element):
            found += [((owner_of(part), k), place) for k, place in enumerate(part.args[1:])]
        elif isinstance(part, t.Entry):
            ends = zip((part.args[0].args[0], part.args[0].args[-1]), part.args[1:])
            found += [
                (owner_of(letter), place)
                for letter, place in ends
                if not isinstance(letter, t.Matrix)
            ]
        elif isinstance(part, (t.Sum, t.Power)):
            found.append((part.kind, part.index.size if isinstance(part, t.Sum) else part.exponent))
    return list(dict.fromkeys(found))


def owner_of(part: Term) -> Term:
    while isinstance(part, (t.Element, t.Random, t.Letter, t.Transposed)):
        part = part.args[0]
    return part


def _subscripts(context: Context, body: Term, variable: Term, sought: Term) -> Iterator[Term]:
    """The values at which a subscript of the body is one of those sought."""
    for slot, pattern in places(body):
        if variable in pattern.free and pattern.free <= body.free:
            offset = context.normal(t.sub(pattern, variable))
            for other, place in places(sought) if variable not in offset.term.free else ():
                if other == slot and place.free <= sought.free:
                    value = context.normal(place) - offset
                    if integers.is_integer(context, value) and offset.term.free <= sought.free:
                        yield value.term
    if not any(variable in pattern.free for _, pattern in places(body)):
        yield from (
            v for v in sorted(sought.free) if isinstance(v, t.Var) and context.decide(f.integer(v))
        )
