"""A set of facts, and the one handle through which a rule asks about terms under them.

The work is done elsewhere: `facts.knowledge` and `matrices.words` store what is known,
`normal.forms` normalises, `cache` keeps answers, and `trace` records what a proof has used.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass, replace
from typing import Any, TypeVar

from symcheck.errors import Unsupported
from symcheck.prover.budget import spend
from symcheck.prover.cache import Cache
from symcheck.prover.facts import decisions, signs
from symcheck.prover.facts.knowledge import Fact, Knowledge
from symcheck.prover.matrices.words import Relations
from symcheck.prover.normal import algebra, forms
from symcheck.prover.normal.polynomial import UNIT, Factored, Poly, atomic
from symcheck.prover.trace import Trace
from symcheck.terms import formulas as f
from symcheck.terms import term as t
from symcheck.terms.term import Term

T = TypeVar("T")
V = TypeVar("V", bound=t.Variable)

_FRESH = "fresh"


@dataclass(frozen=True)
class Mode:
    """Choices between equally sound normal forms. The search tries them in turn."""

    opaque_tables: bool = False  # diag(w) and its like stay letters of words
    split_matrix_sums: bool = False  # det(A + B) = det A · det(I + A⁻¹B); also (A + uvᵀ)⁻¹
    completed: bool = False  # overlapping relations between matrices have been resolved
    unroll: int = 1  # sums of up to this many terms are written out


class Context:
    def __init__(
        self,
        facts: Iterable[Fact] = (),
        mode: Mode | None = None,
        trace: Trace | None = None,
        parent: Context | None = None,
    ) -> None:
        """With a parent, the facts are added to what that knows."""
        new = tuple(dict.fromkeys(facts))
        self.facts: tuple[Fact, ...] = (*parent.facts, *new) if parent else new
        self.mode, self.trace = mode or Mode(), trace or Trace()
        self.relations: Relations = Relations(self, parent.relations if parent else None)
        self.known: Knowledge = Knowledge(self, parent.known if parent else None)
        self.cache = Cache()
        self.goals: dict[Hashable, bool] = {}  # those that the search has tried here
        self._children: dict[Hashable, Context] = {}
        self.known.load(new)

    def assume(self, *formulas: Term) -> Context:
        return self.extended(*map(Fact, formulas))

    def extended(self, *facts: Fact) -> Context:
        if not (new := tuple(fact for fact in facts if fact.formula not in self.known.formulas)):
            return self
        if new not in self._children:
            loose = (
                k for fact in new for k in fact.formula.free if isinstance(k, (t.Whole, t.Point))
            )
            if not all(str(k.name).startswith(_FRESH) for k in loose):
                raise Unsupported("a case split inside a sum")  # its index may be bound elsewhere
            self._children[new] = Context(new, self.mode, self.trace, self)
        return self._children[new]

    def in_mode(self, **changes: Any) -> Context:
        mode = replace(self.mode, **changes)
        if mode != self.mode and mode not in self._children:
            same_forms = replace(mode, completed=self.mode.completed) == self.mode
            facts, parent = ((), self) if same_forms else (self.facts, None)
            self._children[mode] = Context(facts, mode, self.trace, parent)
        return self._children.get(mode, self)

    def fresh(self, like: V, *around: Term) -> V:
        """A variable with the same range, which neither a fact nor these terms mention."""
        return like.renamed(_FRESH + t.fingerprint(like, *around, salt=len(self.facts)))

    def listed(self, find: Callable[[Context, Any], Iterable[T]], subject: Hashable) -> list[T]:
        """What a function finds about a subject, remembered; nothing while it is still looking."""
        nothing: list[T] = []
        return self.cache.answer((find, subject), lambda: list(find(self, subject)), nothing)

    def normal(self, term: Term) -> Poly:
        if (result := self.cache.normal_forms.get(term)) is None:
            spend(4)
            result = self.cache.normal_forms[term] = forms.normal(self, term)
        return result

    def atom(self, term: Term) -> Poly:
        """An atom whose parts are normal, or what an assumed equation makes of it."""
        value = self.known.value_of(term)
        return atomic(term) if value is None else self.normal(value)

    def product(self, *factors: Poly) -> Poly:
        result = UNIT
        for part in sorted(factors, key=len):
            result = part if result is UNIT else algebra.tidy(self, result * part)
        return result

    def factored(self, poly: Poly) -> Factored:
        return algebra.factored(self, poly)

    def reciprocal(self, poly: Poly) -> Poly:
        """1/p. The caller knows that p is not 0."""
        return algebra.expanded(self, self.factored(poly), -1)

    def is_zero(self, poly: Poly) -> bool:
        return forms.is_zero(self, poly)

    def signs(self, poly: Poly) -> f.Signs:
        """The signs that a polynomial may take, as far as quick reasoning can tell."""
        return signs.of(self, poly)

    def has_signs(self, poly: Poly, allowed: f.Signs) -> bool:
        return f.within(self.signs(poly), allowed)

    def decide(self, formula: Term) -> bool | None:
        return decisions.decide(self, formula)
