"""Writes elements of sequences in terms of earlier ones.

Invariant: each rewrite is an instance of an assumed equation, used only where its guard holds. With
wₜ₊₁ = wₜ − γ·gₜ, a goal about wₜ₊₂ and wₜ becomes one about wₜ, gₜ and gₜ₊₁.
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from symcheck.prover.context import Context
from symcheck.prover.facts import integers
from symcheck.prover.facts.knowledge import Fact
from symcheck.prover.facts.universals import Universal
from symcheck.prover.goal import Goal
from symcheck.prover.normal.polynomial import Poly
from symcheck.prover.tactics.instances import General, generals, holds_plainly, owner_of, places
from symcheck.terms import formulas as f
from symcheck.terms import term as t
from symcheck.terms.term import Term, substitute

_MAX_STEPS = 6


@dataclass(frozen=True)
class Definition:
    fact: General
    time: Term  # the variable in the first subscript
    shift: Poly

    @property
    def base(self) -> Term:
        return owner_of(self.fact.core.args[0])

    @property
    def reads(self) -> frozenset[Term]:
        return self.fact.core.args[1].free

    def at(self, time: Term | None, guard: Term) -> Fact:
        """At one time, or at all."""
        fact, entries = self.fact, Universal.of(self.fact.body, None).variables
        others = [variable for variable in fact.variables if time is None or variable != self.time]
        solved = f.over(t.Solved(fact.core.args[0], fact.core.args[1], guard), *others, *entries)
        return Fact(solved if time is None else substitute(solved, {self.time: time}), fact.source)


def definitions(context: Context) -> list[Definition]:
    found = []
    for fact in generals(context):
        if isinstance(fact.core, t.Solved) and all(
            isinstance(variable, t.Whole) for variable in fact.variables
        ):
            element = fact.core.args[0]
            for time in (
                variable for variable in fact.variables if variable in element.args[1].free
            ):
                shift = context.normal(t.sub(element.args[1], time))
                if isinstance(shift.constant, int) and {*fact.variables} <= element.free:
                    found.append(Definition(fact, time, shift))
    return found


def unrollings(context: Context, goal: Goal[Term], terms: list[Term]) -> Iterator[Context]:
    """Contexts in which the late elements of these terms are written out, further each time."""
    every = definitions(context)
    explicit = _explicit(every)
    seen = set()
    for closed in [explicit, []] if any(d.base in d.reads for d in every) else [explicit]:
        recursive = [own for own in every if all(own.base != other.base for other in closed)]
        always = [own.at(None, own.fact.guard) for own in closed]
        for depth in (0, 1):
            steps = (*always, *_steps(context, goal, recursive, closed, terms, depth))
            if steps not in seen:
                seen.add(steps)
                yield context.extended(*steps)


def _explicit(every: list[Definition]) -> list[Definition]:
    """Those that can be written out at every subscript, since none leads back to itself."""
    chosen: list[Definition] = []
    for own in sorted(every, key=lambda own: own.shift.offset):
        reached = set(own.reads)
        for _ in chosen:
            reached.update(*(other.reads for other in chosen if other.base in reached))
        rivals = (other for other in chosen if other.base == own.base)
        if own.base not in reached and all(
            other.fact.source == own.fact.source for other in rivals
        ):
            chosen.append(own)
    return chosen


def _steps(
    context: Context,
    goal: Goal[Term],
    recursive: list[Definition],
    closed: list[Definition],
    terms: list[Term],
    depth: int,
) -> Iterator[Fact]:
    """Down to the earliest element that is mentioned, or to the start if the times are numbers."""
    sought = t.Group(tuple(terms), None)
    bases = {own.base for own in (*recursive, *closed)}
    offsets: dict[Poly, set[int]] = defaultdict(set)
    for slot, place in places(sought):
        if slot in {(base, 0) for base in bases} and place.free <= sought.free:
            at = context.normal(place)
            if integers.has_integer_terms(context, at):
                offsets[at - at.offset].add(int(at.offset))
    for origin, own in offsets.items():
        first = max(min(own) + 1 - depth if origin else 0, max(own) - _MAX_STEPS)
        for offset in range(first, max(own) + 1):
            done: dict[Term, object] = {}
            for rule in recursive:
                if done.get(rule.base, rule.fact.source) != rule.fact.source:
                    continue
                time = (origin + offset - rule.shift).term
                guard = rule.fact.guard
                if len(rule.fact.variables) == 1 and t.INSIDE not in guard.free:
                    if not holds_plainly(context, goal, substitute(guard, {rule.time: time})):
                        continue
                    guard = f.TRUE
                done[rule.base] = rule.fact.source
                yield rule.at(time, guard)
