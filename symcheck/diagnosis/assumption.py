"""Finds the assumption that a refuted step takes for granted."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import chain

import sympy
from sympy import Basic, Expr
from sympy.core.relational import Relational

from symcheck.claim import Claim
from symcheck.diagnosis.hypotheses import Family, Hypotheses
from symcheck.diagnosis.screen import Screen
from symcheck.diagnosis.sites import sites
from symcheck.evaluator import differs
from symcheck.language.tree import free_symbols, raw

MAX_LADDERS = 12  # of one family
MAX_TESTS = 60
MAX_PROOFS = 10


def find_assumption(claim: Claim, proves: Callable[[Claim], bool]) -> Basic | None:
    """The weakest of the usual assumptions under which `proves` accepts the claim.

    It can be met, and it does not make the step true by emptying it.

    >>> from symcheck.checking.step import proves
    >>> from symcheck.claim import Relation
    >>> a = sympy.Symbol("a", real=True)
    >>> find_assumption(Claim(sympy.Abs(a), Relation.EQ, a), proves)
    a >= 0
    """
    search, hypotheses = _Search(claim, proves), Hypotheses(claim)
    # A step that holds at most points is not about labels or rotations, even if it holds for them.
    structure = hypotheses.structure() if differs(claim) else ()
    for family in chain(hypotheses.regularity(), structure):
        if 0 < len(family) <= MAX_LADDERS:
            for facts in search.sufficient(family):
                if not _empties(claim, facts):
                    return raw(sympy.And, *facts) if len(facts) > 1 else facts[0]
    return None


def _assuming(claim: Claim, facts: Sequence[Basic]) -> Claim:
    return replace(claim, assumptions=(*claim.assumptions, *facts))


class _Search:
    def __init__(self, claim: Claim, proves: Callable[[Claim], bool]) -> None:
        self._claim, self._proves = claim, proves
        self._tests = self._proofs = 0

    def sufficient(self, family: Family) -> Iterator[list[Basic]]:
        strongest = [ladder[-1] for ladder in family]
        if self._fails(strongest):
            return
        if self._is_proved(strongest):
            yield self._weakened(family)
        elif len(family) > 1 and not Screen(_assuming(self._claim, strongest)).can_see:
            # Together they contradict what was assumed.
            for ladder in family:
                if self._suffices([ladder[-1]]):
                    yield self._weakened([ladder])

    def _weakened(self, family: Family) -> list[Basic]:
        """With each fact dropped, or else made as weak as it can be."""
        kept = {ladder: ladder[-1] for ladder in family}
        for ladder in reversed(family):
            others = [fact for key, fact in kept.items() if key is not ladder]
            if others and self._suffices(others):
                del kept[ladder]
        for ladder in kept:
            for fact in ladder[:-1]:
                if self._suffices([*(kept | {ladder: fact}).values()]):
                    kept[ladder] = fact
                    break
        return list(kept.values())

    def _suffices(self, facts: Sequence[Basic]) -> bool:
        return not self._fails(facts) and self._is_proved(facts)

    def _fails(self, facts: Sequence[Basic]) -> bool:
        self._tests += 1
        spent = self._tests > MAX_TESTS or self._proofs >= MAX_PROOFS
        return spent or differs(_assuming(self._claim, facts))

    def _is_proved(self, facts: Sequence[Basic]) -> bool:
        self._proofs += 1
        return self._proves(_assuming(self._claim, facts))


def _empties(claim: Claim, facts: Sequence[Basic]) -> bool:
    """Whether the facts restate the step, rule its premise out, or wipe out a part of it."""
    if any(isinstance(f, Relational) and {*f.args} == {claim.before, claim.after} for f in facts):
        return True
    screen = Screen(_assuming(claim, facts))
    if not screen.can_see:
        return True
    if not isinstance(claim.after, Expr):
        return screen.is_empty(claim.after)
    may_pin = any(isinstance(fact, sympy.Eq) for fact in facts) and _has_data(claim.after)
    if may_pin and any(map(screen.is_constant, (claim.before, claim.after))):
        return True
    parts = (site for site in sites(claim.after) if site.role in ("line", "term", "factor"))
    closed = (site.node for site in parts if not site.bound and free_symbols(site.node))
    return any(map(screen.vanishes, closed))


def _has_data(line: Basic) -> bool:
    return not all(symbol.is_Symbol and symbol.is_integer for symbol in free_symbols(line))
