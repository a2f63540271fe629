"""One matrix of a sequence, such as Σₖ, as a matrix symbol with the facts that hold of each."""

from collections.abc import Iterator
from functools import partial

from symcheck.prover.context import Context
from symcheck.prover.facts.knowledge import Fact, leaves_of
from symcheck.prover.facts.universals import in_range
from symcheck.prover.goal import SignGoal
from symcheck.prover.rules import rule
from symcheck.terms import term as t
from symcheck.terms.term import Term, substitute, subterms


def _members(term: Term) -> Iterator[tuple[t.Matrix, tuple[Term, ...]]]:
    """Each matrix of the elements x[…, i, j], or column of x[…, i], with x and those subscripts."""
    for part in subterms(term):
        if isinstance(part, t.Matrix) and isinstance(body := part.body, t.Element):
            own = tuple(k for k in part.indices if k in body.free)
            leading = body.args[: len(body.args) - len(own)]
            sizes = (k.size for k in part.indices if k not in own)
            is_whole = body.args[len(leading) :] == own and all(size == t.ONE for size in sizes)
            if own and is_whole and t.Group(leading, None).free.isdisjoint(own):
                yield part, leading


def _instances(context: Context, fact: Fact, wanted: set[tuple[Term, ...]]) -> Iterator[Fact]:
    """A fact about every member, at those that the goal holds."""
    if not isinstance(fact.formula, t.All):
        return
    body, k = fact.formula.body, fact.formula.bound
    for _, leading in _members(body):
        for place in (place for place, own in enumerate(leading) if own == k):
            alike = (own for own in wanted if own[0] == leading[0] and len(own) == len(leading))
            for value in sorted({own[place] for own in alike}):
                if in_range(context, k, {k: value}):
                    for leaf in leaves_of(Fact(substitute(body, {k: value}), fact.source)):
                        yield leaf
                        yield from _instances(context, leaf, wanted)


@rule("one matrix of a sequence")
def by_members(context: Context, goal: SignGoal) -> bool:
    """What holds of any matrix with the facts of Σₖ holds of Σₖ."""

    def key(member: Term, leading: tuple[Term, ...]) -> tuple[Term, ...]:
        places = (*leading[1:], *t.dimensions(member))
        return leading[0], *(context.normal(place).term for place in places)

    found = [pair for pair in _members(goal.formula) if pair[0].free <= goal.formula.free]
    if all(t.ONE in t.dimensions(member) for member, _ in found):
        return False
    wanted = {leading for _, leading in found}
    facts = [*context.known.leaves]
    facts += [own for fact in facts for own in _instances(context, fact, wanted)]
    letters: dict[tuple[Term, ...], Term] = {}
    for member, leading in found:
        symbol = context.fresh(t.Var(None), goal.formula, member)
        letter = partial(t.entry, t.Letter(symbol, *t.dimensions(member)))
        letters.setdefault(key(member, leading), t.matrix(letter, *t.dimensions(member)))

    def renamed(formula: Term) -> Term:
        binders = (part for part in subterms(formula) if isinstance(part, t.Binder))
        free = goal.formula.free.difference(*(binder.variables for binder in binders))
        own = ((member, key(member, at)) for member, at in _members(formula) if member.free <= free)
        return t.replace(
            formula, {member: letters[name] for member, name in own if name in letters}
        )

    if (formula := renamed(goal.formula)) == goal.formula:
        return False
    known = (Fact(renamed(fact.formula), fact.source) for fact in dict.fromkeys(facts))
    return goal.shows(formula, context=Context(known, context.mode, context.trace))
