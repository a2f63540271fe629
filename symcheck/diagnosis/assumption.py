"""Finds the assumption that a refuted step takes for granted."""

from collections.abc import Callable
from dataclasses import replace
from itertools import chain

import sympy
from sympy import Basic, Expr
from sympy.core.relational import Relational

from symcheck.claim import Claim
from symcheck.diagnosis.hypotheses import Family, Hypotheses
from symcheck.diagnosis.screen import Screen, survives
from symcheck.diagnosis.sites import sites
from symcheck.evaluator.sampling.problem import conjuncts
from symcheck.language.tree import free_symbols, raw

MAX_LADDERS = 12  # of one family
MAX_TESTS = 60
MAX_FAILED_PROOFS = 3

Facts = tuple[Basic, ...]


def find_assumption(claim: Claim, proves: Callable[[Claim], bool]) -> Basic | None:
    """The weakest of the usual assumptions under which `proves` accepts the claim.

    It can be met, and it does not make the step true by emptying it.

    >>> from symcheck.checking.step import proves
    >>> from symcheck.claim import Relation
    >>> a = sympy.Symbol("a", real=True)
    >>> find_assumption(Claim(sympy.Abs(a), Relation.EQ, a), proves)
    a >= 0
    """
    if claim.before.is_Atom and claim.after.is_Atom:
        return None  # any assumption would only restate a ≥ 0
    search, hypotheses = _Search(claim, proves), Hypotheses(claim)
    # A step that holds at most points is not about labels or rotations, even if it holds for them.
    structure = hypotheses.structure() if Screen(claim, only_failing=True).can_see else ()
    for family in chain(hypotheses.regularity(), structure):
        if 0 < len(family) <= MAX_LADDERS and (facts := search.sufficient(family)):
            parts = [part for fact in facts for part in conjuncts(fact)]
            return raw(sympy.And, *parts) if len(parts) > 1 else parts[0]
    return None


def _assuming(claim: Claim, facts: Facts) -> Claim:
    return replace(claim, assumptions=(*claim.assumptions, *facts))


class _Search:
    def __init__(self, claim: Claim, proves: Callable[[Claim], bool]) -> None:
        self._claim, self._proves = claim, proves
        self._survived: dict[Facts, bool] = {}
        self._proved: dict[Facts, bool] = {}

    def sufficient(self, family: Family) -> Facts | None:
        strongest = tuple(ladder[-1] for ladder in family)
        if not self._survives(strongest):
            # Together they may contradict what was assumed.
            if len(family) > 1 and self._claim.assumptions and not self._can_hold(strongest):
                return next(filter(None, (self.sufficient([ladder]) for ladder in family)), None)
            return None
        likely = _weakened(family, self._survives)
        if _empties(self._claim, likely):
            others = [ladder for ladder in family if set(ladder).isdisjoint(likely)]
            return self.sufficient(others) if others else None
        if self._is_proved(likely):
            return likely
        # Samples miss a failure at one point, so let the prover say what is needed.
        needed = _weakened(family, self._is_proved) if self._is_proved(strongest) else None
        return None if not needed or _empties(self._claim, needed) else needed

    def _can_hold(self, facts: Facts) -> bool:
        return Screen(_assuming(self._claim, facts)).can_see

    def _survives(self, facts: Facts) -> bool:
        if facts not in self._survived and len(self._survived) < MAX_TESTS:
            self._survived[facts] = survives(_assuming(self._claim, facts))
        return self._survived.get(facts, False)

    def _is_proved(self, facts: Facts) -> bool:
        failures = sum(not proved for proved in self._proved.values())
        if facts not in self._proved and failures < MAX_FAILED_PROOFS and self._survives(facts):
            self._proved[facts] = self._proves(_assuming(self._claim, facts))
        return self._proved.get(facts, False)


def _weakened(family: Family, suffices: Callable[[Facts], bool]) -> Facts:
    """The strongest fact of each ladder, dropped or else made as weak as it can be."""
    kept = {ladder: ladder[-1] for ladder in family}
    for ladder in reversed(family):
        others = tuple(fact for key, fact in kept.items() if key is not ladder)
        if others and suffices(others):
            del kept[ladder]
    for ladder in kept:
        weaker = (fact for fact in ladder[:-1] if suffices((*(kept | {ladder: fact}).values(),)))
        kept[ladder] = next(weaker, ladder[-1])
    return tuple(kept.values())


def _empties(claim: Claim, facts: Facts) -> bool:
    """Whether the facts restate the step, rule its premise out, or wipe out a part of it."""
    if any(isinstance(f, Relational) and {*f.args} == {claim.before, claim.after} for f in facts):
        return True
    screen = Screen(_assuming(claim, facts))
    if not screen.can_see:
        return True
    sides = claim.after.args if isinstance(claim.after, Relational) else (claim.before, claim.after)
    may_pin = any(isinstance(fact, sympy.Eq) for fact in facts) and all(map(_has_data, sides))
    if may_pin and any(screen.is_constant(side) for side in sides if isinstance(side, Expr)):
        return True
    if not isinstance(claim.after, Expr):
        return screen.needs_premise(claim.after) is not True
    parts = (site for site in sites(claim.after) if site.role in ("line", "term", "factor"))
    closed = (site.node for site in parts if not site.bound and free_symbols(site.node))
    return any(map(screen.vanishes, closed))


def _has_data(line: Basic) -> bool:
    return not all(symbol.is_Symbol and symbol.is_integer for symbol in free_symbols(line))
