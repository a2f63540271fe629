"""A set of facts, and the normal form of terms under them.

Invariant: `normal(t)` equals t wherever the facts hold and t is defined, and every atom in it is
defined there too. So x/x is 1: whether x may be 0 is the business of `terms.domain`.

An index carries its range, so whatever is concluded about a term holds for the indices in it, in
their ranges. Nothing learnt from an index is stored under a term that does not mention it: its
range may be empty.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar

from symcheck.errors import Unsupported
from symcheck.prover import algebra, deciding, expectation, matrices, scalars, signs, sums
from symcheck.prover.budget import spend
from symcheck.prover.facts import Fact, Knowledge
from symcheck.prover.polynomial import UNIT, Factored, Poly, atomic, constant, summed
from symcheck.prover.words import Relations
from symcheck.terms import formulas as f
from symcheck.terms.term import Term

T = TypeVar("T")

_FRESH = "fresh"


@dataclass(frozen=True)
class Mode:
    """Choices between equally sound normal forms. The search tries them in turn."""

    opaque_tables: bool = False  # diag(w) and its like stay letters of words
    split_matrix_sums: bool = False  # det(A + B) = det A · det(I + A⁻¹B); also (A + uvᵀ)⁻¹
    completed: bool = False  # overlapping relations between matrices have been resolved
    unroll: int = 1  # sums of up to this many terms are written out


@dataclass
class Trace:
    """What one proof has used, across all its contexts."""

    rules: dict[str, None] = field(default_factory=dict)
    sources: dict[Hashable, None] = field(default_factory=dict)
    behind: dict[Hashable, dict[Hashable, None]] = field(default_factory=dict)
    obstacle: str = ""
    doubts: dict[Term, None] = field(default_factory=dict)  # terms whose sign would have helped

    @contextmanager
    def reading(self, source: Hashable) -> Iterator[None]:
        """What is used to read a fact counts only if that fact is used."""
        outer, self.sources = self.sources, self.behind.setdefault(source, {})
        try:
            yield
        finally:
            self.sources = outer

    def all_sources(self) -> set[Hashable]:
        found = [None, *self.sources]
        for source in found:
            found += [other for other in self.behind.get(source, ()) if other not in found]
        return set(found)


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
        self.settled: dict[Hashable, bool] = {}  # the search's own record of its goals
        self._memory: dict[Hashable, Any] = {}
        self._provisional: dict[Hashable, Any] = {}
        self._pending: set[Hashable] = set()
        self._cycles = 0
        self._children: dict[Hashable, Context] = {}
        self.known.load(new)

    def assume(self, *formulas: Term) -> Context:
        return self.extended(*map(Fact, formulas))

    def extended(self, *facts: Fact) -> Context:
        if not (new := tuple(fact for fact in facts if fact.formula not in self.known.formulas)):
            return self
        if new not in self._children:
            loose = (k for fact in new for k in fact.formula.free if k.op in ("index", "point"))
            if not all(str(k.data).startswith(_FRESH) for k in loose):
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

    def fresh(self, like: Term, *around: Term) -> Term:
        """A variable with the same range, which neither a fact nor these terms mention."""
        name = Term("name", (like, *around), len(self.facts))
        return Term(like.op, like.args, f"{_FRESH}{name % 2**128:x}")

    def used(self, source: Hashable) -> None:
        if source is not None:
            self.trace.sources[source] = None

    def forget(self) -> None:
        """More is known now, so earlier normal forms, though right, may not be the simplest."""
        self._memory.clear()
        self._provisional.clear()

    def remember(self, key: Hashable, compute: Callable[[], T], on_cycle: T) -> T:
        """Compute once. A question that leads back to itself gets the safe answer `on_cycle`."""
        if key in self._memory:
            return self._memory[key]
        if key in self._pending or key in self._provisional:
            self._cycles += 1
            return self._provisional.get(key, on_cycle)
        cycles = self._cycles
        self._pending.add(key)
        try:
            spend(3)
            result = compute()
        finally:
            self._pending.discard(key)
        if not self._pending:
            self._provisional.clear()
        (self._provisional if self._pending and cycles != self._cycles else self._memory)[key] = (
            result
        )
        return result

    def listed(self, find: Callable[[Context, Any], Iterable[T]], subject: Hashable) -> list[T]:
        """What a function finds about a subject, remembered; nothing while it is still looking."""
        nothing: list[T] = []
        return self.remember((find, subject), lambda: list(find(self, subject)), nothing)

    def normal(self, term: Term) -> Poly:
        if (result := self._memory.get(term)) is None:
            spend(4)
            result = self._memory[term] = self._normal(term)
        return result

    def _normal(self, term: Term) -> Poly:
        match term.op:
            case "num":
                return constant(term.number)
            case "add":
                return summed([self.normal(arg) for arg in term.args])
            case "mul":
                return self.product(*map(self.normal, term.args))
            case "pow":
                return algebra.rational_power(self, term.args[0], term.number)
            case "sum" | "prod":
                return sums.ranged(self, term)
            case "omitting":
                return sums.omitting(self, *term.args)
            case "unread":  # a sum that could not be worked on where it was met
                return self.normal(term.args[0])
            case "settled":  # an atom that is normal already
                return self.atom(term.args[0])
            case "mean":
                return expectation.mean(self, self.normal(term.args[0]))
            case "entry" | "trace" | "det" | "adjugate":
                return matrices.normal(self, term)
        return scalars.normal(self, term)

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
        if not algebra.is_small(poly):
            poly = algebra.in_clusters(self, poly)
        top = algebra.numerator(self, poly)[0]
        if len(top) > 1 and any(atom.op == "delta" for atom in top.atoms):
            top = algebra.numerator(self, scalars.at_deltas(self, top))[0]
        return not top

    def signs(self, poly: Poly) -> f.Signs:
        """The signs that a polynomial may take, as far as quick reasoning can tell."""
        return signs.of(self, poly)

    def has_signs(self, poly: Poly, allowed: f.Signs) -> bool:
        return f.within(self.signs(poly), allowed)

    def decide(self, formula: Term) -> bool | None:
        return deciding.decide(self, formula)
