"""What a page has established so far, and the rewrites that its equations allow."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import lru_cache

from symcheck.documents.parsing.syntax import (
    ONE,
    TWO,
    ZERO,
    Tree,
    binding,
    free_names,
    letter_of,
    marks_of,
    node,
    unmarked,
    walk,
)

ATOMS = ("name", "element", "call", "primed")


@dataclass(eq=False)
class Fact:
    """A relation of the page. With no `proof`, it is taken on trust."""

    statement: Tree
    source: str  # what a report calls it, such as "line 12"
    labels: tuple[str, ...] = ()
    proof: frozenset[Fact] | None = None  # the givens that it rests on
    sentence: int | None = None  # it holds only there
    section: int | None = None
    condition: bool = False  # a range or property that the prose states: no given, but a premise
    explicit: bool = False  # the author calls it a definition
    folded: bool = False  # it is always unfolded, and prints under its name
    assumed: bool = False  # a comment assumes it
    custom: bool = False  # it is not on the page, but is the usual meaning of a notation
    chain: object = None
    withdrawn: bool = False  # a later premise gives its subject another value
    rules: list[Rule] = field(default_factory=list)

    @property
    def givens(self) -> frozenset[Fact]:
        return frozenset([self]) if self.proof is None else self.proof

    def holds_in(self, sentence: int) -> bool:
        standing = (not g.withdrawn and g.sentence in (None, sentence) for g in self.givens)
        return self.sentence in (None, sentence) and all(standing)


@dataclass(frozen=True, eq=False)
class Rule:
    pattern: Tree
    value: Tree
    parameters: frozenset[str]
    fact: Fact
    forward: bool  # it reads the equation from left to right

    def match(self, tree: Tree) -> dict[str, Tree] | None:
        """What the parameters stand for, where they are not themselves."""
        if tree == self.pattern:
            return {}
        found: dict[str, Tree] = {}
        if not _matches(self.pattern, tree, self.parameters | _bound_in(self.pattern), found):
            return None
        return {
            p: value
            for p, value in found.items()
            if p in self.parameters and value != ("name", p, ())
        }


@lru_cache(maxsize=1 << 12)
def _bound_in(tree: Tree) -> frozenset[str]:
    sums = (part for part in walk(tree) if part.kind == "big" and part.parts[1].text == "=")
    return frozenset(index.text for part in sums for index in binding(part)) - free_names(tree)


def _matches(pattern: Tree, tree: Tree, open_names: frozenset[str], found: dict[str, Tree]) -> bool:
    if pattern.kind == "name" and pattern.text in open_names:
        return found.setdefault(pattern.text, tree) == tree
    if head_of(pattern) != head_of(tree):
        return False
    for wanted, part in zip(pattern.parts, tree.parts):
        if pattern.kind == "call" and _is_square(wanted) and not _is_square(part):
            part = node("power", node("power", part, node("fraction", ONE, TWO)), TWO)
        if not _matches(wanted, part, open_names, found):
            return False
    if pattern.kind == "big":  # an index may be renamed, but not so as to capture another
        old, new = ([index.text for index in binding(each)] for each in (pattern, tree))
        others = (found.get(text, Tree("name", text)) for text in free_names(pattern))
        return old == new or not any(free_names(other) & {*new} for other in others)
    return True


def _is_square(tree: Tree) -> bool:
    return tree.kind == "power" and tree.parts[1] == TWO


def head_of(tree: Tree) -> tuple[str, str, int]:
    return tree.kind, "" if tree.kind in ("product", "transpose") else tree.text, len(tree.parts)


def is_atom(tree: Tree) -> bool:
    """Whether it names one quantity: x, xᵢ, f(x), σ², |Σ|, E[X] or ∂L/∂w."""
    if tree.kind in ATOMS:
        return True
    if tree.kind == "moment":
        return True
    if _is_square(tree) or tree.kind in ("derivative", "bars"):
        return (
            is_atom(tree.parts[0])
            or tree.parts[0].text == "log"
            and is_atom(tree.parts[0].parts[0])
        )
    return False


def has_domain(tree: Tree) -> bool:
    """Whether it may be undefined somewhere."""
    partial = ("fraction", "power")
    return any(
        part.text == "log" or part.kind in partial and part.parts[1].kind != "number"
        for part in walk(tree)
    )


def is_number(tree: Tree) -> bool:
    return all(part.kind not in (*ATOMS, "special", "moment") for part in walk(tree))


def _parameters(pattern: Tree, value: Tree, indices: set[str]) -> frozenset[str]:
    """f(x) = x² holds for every x, and xᵢ = … for every i; f(x) = 0 is about one x."""
    found = free_names(pattern) & indices
    if pattern.kind == "element" and pattern.text in free_names(value):
        return frozenset()  # a recurrence would unfold its own result
    call = pattern
    while call.kind in ("primed", "function"):
        call = call.parts[0]
    if call.kind != "call":
        return found
    arguments = [part.parts[0] if _is_square(part) else part for part in call.parts]
    plain = {a.text for a in arguments if a.kind == "name" and unmarked(a.text) == a.text}
    plain = {text for text in plain if "bar" not in marks_of(text)}
    uniform = letter_of(call.text) in ("p", "q") and value != ZERO and len(call.parts) == 1
    plain = plain if uniform and is_number(value) else plain & free_names(value)
    # Skew(X) = (E X³ − μ³)/σ³ is about one X, whose mean is μ.
    functional = any(part.kind == "moment" for part in walk(value))
    if functional and free_names(value) - plain - found and any(t[0].isupper() for t in plain):
        return found
    return found | plain


def is_model(rule: Rule) -> bool:
    """y = Xβ + ε does not make y a function of β."""
    noise = (term for term in rule.value.parts[1:] if term.kind in ("name", "element"))
    letters = {"epsilon", "e", "E", "u", "xi", "eta", "noise"}
    return rule.value.kind == "sum" and any(letter_of(term.text) in letters for term in noise)


class Knowledge:
    def __init__(self, indices: set[str]) -> None:
        self.facts: list[Fact] = []
        self._indices = indices
        self._rules: dict[tuple, list[Rule]] = defaultdict(list)

    def add(self, fact: Fact) -> Fact:
        self.facts.append(fact)
        if fact.statement.kind != "relation" or fact.statement.text != "=":
            return fact
        left, right = fact.statement.parts
        for pattern, value, forward in ((left, right, True), (right, left, False)):
            usable = forward or is_atom(pattern) or is_number(value)
            if not usable or is_number(pattern) or pattern in walk(value):
                continue
            if any(part.text in ("±", "∓") or part.kind == "dots" for part in walk(fact.statement)):
                continue
            if any(part.kind == "sum" and {*part.text} - {*"+-"} for part in walk(fact.statement)):
                continue
            parameters = _parameters(pattern, value, self._indices)
            rule = Rule(pattern, value, parameters, fact, forward)
            if forward and fact.proof is None and fact.sentence is None and not fact.custom:
                self._withdraw_rivals(rule)
            fact.rules.append(rule)
            self._rules[head_of(pattern)].append(rule)
        return fact

    def _withdraw_rivals(self, rule: Rule) -> None:
        for fact in self.facts[-200:]:  # the y of y ∈ {0, 1} is not that of a later y = σ(z)
            if fact.statement.text == r"\in" and fact.statement.parts[0] == rule.pattern:
                fact.withdrawn |= not fact.assumed and fact.chain is not rule.fact.chain
        for old in self._rules[head_of(rule.pattern)]:
            rival = old.forward and old.fact.proof is None and old.fact.chain is not rule.fact.chain
            if rival and old.value != rule.value and rule.match(old.pattern) is not None:
                old.fact.withdrawn |= not old.fact.assumed

    def rules_for(self, tree: Tree) -> Iterator[Rule]:
        """The latest first, whether or not they still hold."""
        rules = reversed(self._rules.get(head_of(tree), ()))
        return (rule for rule in rules if rule.match(tree) is not None)


def givens_of(facts: Iterable[Fact]) -> frozenset[Fact]:
    return frozenset().union(*(fact.givens for fact in facts))
