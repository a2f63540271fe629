"""Turns a step, with some of the page's facts, into a claim for the prover."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace

from sympy import Basic, Expr

from symcheck.claim import COMPARISONS, Claim, Relation
from symcheck.documents.parsing.outline import Block
from symcheck.documents.parsing.syntax import (
    NOTHING,
    ONE,
    Tree,
    free_names,
    key_of,
    label,
    letter_of,
    name,
    stem_of,
    walk,
)
from symcheck.documents.semantics import conventions
from symcheck.documents.semantics.conditions import having
from symcheck.documents.semantics.facts import Fact, Knowledge, Rule, has_domain
from symcheck.documents.semantics.meaning import Meaning, Reading
from symcheck.documents.semantics.ranges import index_ranges
from symcheck.documents.sources.tokens import Unreadable
from symcheck.documents.symbols.declarations import PROPERTIES, SIGNS, Kind
from symcheck.documents.symbols.page import Page
from symcheck.documents.symbols.randomness import has_moments
from symcheck.documents.symbols.vocabulary import Vocabulary, shown
from symcheck.errors import InputError, Unsupported
from symcheck.language import build
from symcheck.language.shapes import require_scalar
from symcheck.language.tree import free_symbols, rename

FAULTS = (Unreadable, InputError, Unsupported)
_RECENT_FACTS = 150


@dataclass(frozen=True)
class Question:
    """One step, as trees."""

    before: Tree
    relation: Relation
    after: Tree
    earlier: tuple[Tree, ...] = ()  # lines of the chain that are known to be defined
    variables: tuple[Tree, ...] = ()
    cited: frozenset[str] = frozenset()  # labels of equations
    bound: frozenset[str] = frozenset()  # the variables of an operator around both lines

    @property
    def sides(self) -> tuple[Tree, Tree]:
        return self.before, self.after

    @property
    def differentiated_by(self) -> frozenset[str]:
        parts = (part for tree in self.sides for part in walk(tree) if part.kind == "derivative")
        return frozenset().union(*(free_names(by) for part in parts for by in part.parts[1:]))

    @property
    def is_about_values(self) -> bool:
        return self.relation not in (Relation.IMPLIES, Relation.IFF)


@dataclass(frozen=True)
class Choice:
    """One way to read a step, and the facts to use on it."""

    rules: tuple[Rule, ...] = ()
    assumed: tuple[Fact, ...] = ()
    defined: tuple[Fact, ...] = ()  # only that their sides have values
    sizes: tuple[tuple[Expr, Expr], ...] = ()  # unnamed sizes, and what they are taken to be
    transposed: bool = False
    holding: bool = False
    guess: str = ""


@dataclass
class Posed:
    claim: Claim
    meaning: Meaning
    choice: Choice
    sources: dict[Basic, Fact] = field(default_factory=dict)  # of the assumptions

    @property
    def symbols(self) -> frozenset[Basic]:
        return free_symbols(self.claim.before) | free_symbols(self.claim.after)


class Setting:
    """What holds at one formula of a page."""

    def __init__(self, page: Page, block: Block, vocabulary: Vocabulary, known: Knowledge) -> None:
        self.page, self.block, self.vocabulary, self.known = page, block, vocabulary, known
        trees = [side.tree for statement in block.statements for side in statement.sides]
        self.random = has_moments(*trees) or page.exact
        parts = (part for tree in trees for part in walk(tree))
        measures = {part.parts[-1] for part in parts if part.kind == "moment"} - {NOTHING}
        self.measure = measures.pop() if len(measures) == 1 else NOTHING
        self._traits = list(self._trait_facts())
        self._customs: dict[object, list[Rule]] = {}

    def _trait_facts(self) -> Iterator[Fact]:
        vocabulary = self.vocabulary
        for key in sorted({*vocabulary.keys, *vocabulary.traits}):
            if key.endswith(")"):
                continue
            count = int(key[-2]) if key.endswith("]") else 0
            kind = "element" if count else "name"
            subject = Tree(kind, stem_of(key), (name("i"), name("j"), name("k"))[:count])
            flags = vocabulary.flags(key)
            if letter_of(key) in ("Sigma", "Lambda") and not vocabulary.exact and not flags:
                crossed = len({*stem_of(key).partition("_")[2]} - {","}) > 1
                if not crossed and not vocabulary.said(key).stated:
                    flags = {"positive definite": "by custom"}
            for flag, source in flags.items():
                matrix = flag in PROPERTIES and vocabulary.kind(key) == Kind.MATRIX
                if flag == "probability":
                    below = Tree("relation", "<", (subject, ONE))
                    yield Fact(
                        below, f"{shown(key)} < 1 ({source})", proof=frozenset(), custom=True
                    )
                elif matrix or flag in SIGNS and count and vocabulary.owner_of(key):
                    guess = f"{shown(key)} is {flag} ({source})" * bool(source)
                    yield Fact(having(subject, flag), guess, proof=frozenset(), custom=bool(source))
        marked = [key for key, said in vocabulary.traits.items() if "independent" in said.flags]
        by_stem = {stem_of(key): key for key in marked if stem_of(key) in vocabulary.random}
        for group in [[key] for key in by_stem.values() if "[" in key] + [
            [key for key in by_stem.values() if "[" not in key]
        ]:
            subjects = (
                Tree("element", stem_of(key), (name("i"),)) if "[" in key else name(key)
                for key in group
            )
            if len(group) > 1 or group and "[" in group[0]:
                yield Fact(Tree("property", "independent", tuple(subjects)), "", proof=frozenset())

    def rules_for(self, tree: Tree) -> list[Rule]:
        """Those that hold here, the latest first; else what the notation usually means."""
        rules = self.known.rules_for(tree)
        holding = [rule for rule in rules if rule.fact.holds_in(self.block.sentence)]
        if self.page.exact or any(rule.forward for rule in holding):
            return holding
        return holding + self._customary(tree)

    def definitions(self, tree: Tree) -> list[Rule]:
        return [rule for rule in self.rules_for(tree) if rule.forward and not rule.fact.custom]

    def _customary(self, tree: Tree) -> list[Rule]:
        if tree.kind not in ("call", "name", "power"):
            return []
        if tree not in self._customs:
            known = Knowledge(set())
            self._customs[tree] = [known.add(fact).rules[0] for fact in self._usual_facts(tree)]
        return self._customs[tree]

    def _usual_facts(self, tree: Tree) -> Iterator[Fact]:
        vocabulary = self.vocabulary
        if tree.kind == "call":
            keys = (
                key_of(part) for part in walk(tree.parts[0]) if part.kind in ("name", "element")
            )
            joint = any(vocabulary.kind(key) != Kind.SCALAR for key in keys)
            joint &= any(
                vocabulary.kind(text) == Kind.MATRIX for text in free_names(tree.parts[-1])
            )
            if "function" not in vocabulary.said(stem_of(tree.text)).flags:
                yield from conventions.of_call(tree, joint)
            return
        subject = tree.parts[0] if tree.kind == "power" else tree
        if subject.kind != "name" or "free" in vocabulary.said(subject.text).flags:
            return
        sample = "sample" in self.page.text and subject.text.startswith("s_")
        family = subject.text[2] if sample else subject.text.replace(" bar", "")
        if count := vocabulary.count_of(family):
            if sample and (equation := conventions.sample_moment(tree, count)):
                yield Fact(equation, f"{label(tree)} is a sample moment, over n − 1", custom=True)
            elif tree.kind == "name" and (equation := conventions.mean_of(tree.text, count)):
                yield Fact(
                    equation, f"{shown(tree.text)} is the mean of the {shown(family)}ᵢ", custom=True
                )

    def facts(self) -> list[Fact]:
        """Those that hold here, the latest first."""
        recent = self.known.facts[-_RECENT_FACTS:]
        lasting = [fact for fact in self.known.facts[:-_RECENT_FACTS] if fact.assumed]
        return [f for f in reversed(lasting + recent) if f.holds_in(self.block.sentence)]

    def afterthoughts(self) -> Iterator[Fact]:
        """The inline relations just after the formula, as in "the last step uses a + b = 1"."""
        place = self.page.places[id(self.block)]
        for later in self.page.part.entries[place + 1 : place + 20]:
            if isinstance(later, Block):
                if later.display or later.sentence > self.block.sentence + 3:
                    return
                for statement in later.statements:
                    for link, a, b in zip(statement.links, statement.sides, statement.sides[1:]):
                        if link.relation in ("=", "<", ">", r"\le", r"\ge"):
                            tree = Tree("relation", link.relation, (a.tree, b.tree))
                            yield Fact(tree, f"line {link.place.line}")

    def names_of(self, tree: Tree) -> frozenset[str]:
        """Without sizes and indices, unless there is nothing else."""
        names = free_names(tree) - {"pi", "e"}
        return names - self.vocabulary.size_names - self.vocabulary.indices or names

    def coordinates(self, question: Question) -> frozenset[str]:
        """What a step differentiates by, where a change of variables defines it both ways."""

        def uses(text: str) -> frozenset[str]:
            return frozenset().union(*(free_names(r.value) for r in self.definitions(name(text))))

        by = question.differentiated_by
        return frozenset(text for text in by if any(text in uses(other) for other in uses(text)))

    def meaning(self, question: Question, choice: Choice) -> Meaning:
        brought = [rule.value for rule in choice.rules] + [f.statement for f in choice.assumed]
        reading = Reading(
            self.vocabulary,
            self.definitions,
            choice.rules,
            self.random or has_moments(*question.sides, *brought),
            self.measure,
            self.coordinates(question),
            choice.transposed,
            choice.holding,
            question.bound,
            facts=tuple(self.facts()),
            sides=question.sides,
        )
        return Meaning(reading)

    def pose(self, question: Question, choice: Choice) -> Posed:
        meaning = self.meaning(question, choice)
        if question.is_about_values:
            before, after = meaning.lines(*question.sides)
            if not isinstance(before, Expr) or not isinstance(after, Expr):
                raise Unreadable("a statement where a value should be")
            before, after = build.fit(before, after, "compare")
            if question.relation in COMPARISONS and question.relation != Relation.EQ:
                require_scalar(before, "each side of an inequality")
        else:
            before, after = map(meaning.line, question.sides)
        variables = tuple(map(meaning.line, question.variables))
        names = {stem_of(key) for key in meaning.keys} | self.vocabulary.size_names
        aside = Meaning(meaning.reading)
        facts = [*self._conditions(names), *choice.assumed]
        facts = [f for f in facts if meaning.averages or f.statement.text != "independent"]
        # What is known of a variable says nothing of the values that an operator runs over.
        outside = [
            f
            for f in facts
            if not (f.source and free_names(f.statement) & question.bound - self.vocabulary.indices)
            or f.custom
        ]
        sources = dict(_read(aside, outside))
        if any(fact not in sources.values() for fact in choice.assumed):
            raise Unreadable("a fact that cannot be read here")
        if not self.page.exact or self.page.origin:  # an export states every range
            within = Fact(NOTHING, "subscripts are in range", proof=frozenset(), custom=True)
            sources = dict.fromkeys(index_ranges((before, after)), within) | sources
        for line, reason in meaning.assumed.items():
            sources[line] = Fact(NOTHING, reason, proof=frozenset(), custom=bool(reason))
        defined = list(dict.fromkeys(meaning.defined))
        aside.used |= dict.fromkeys(choice.defined)
        for tree in (*question.earlier, *(t for f in choice.defined for t in f.statement.parts)):
            with suppress(*FAULTS):
                if has_domain(tree):
                    defined.append(aside.line(tree))
        meaning.used |= aside.used
        claim = Claim(before, question.relation, after, tuple(sources), tuple(defined), variables)
        if choice.sizes:
            sizes = dict(choice.sizes)
            sources = {rename(line, sizes): fact for line, fact in sources.items()}
            lines = [rename(line, sizes) for line in (before, after, *defined)]
            claim = Claim(lines[0], claim.relation, lines[1], tuple(sources), tuple(lines[2:]))
            claim = replace(claim, variables=tuple(rename(each, sizes) for each in variables))
        return Posed(claim, meaning, choice, sources)

    def _conditions(self, names: set[str]) -> list[Fact]:
        """The inequalities and properties that speak only of these names, and what is assumed."""
        facts = [*self._traits, *self.facts()]
        stated = [fact for fact in facts if fact.assumed and not fact.folded]
        for _ in stated:  # an assumption may reach the step through another
            touching = [f for f in stated if self.names_of(f.statement) & names]
            if names == (names := names.union(*(free_names(f.statement) for f in touching))):
                break
        chosen, bounded = [], set()
        for fact in facts:
            statement, own = fact.statement, self.names_of(fact.statement)
            if fact.assumed and not fact.folded:
                chosen += [fact] * bool(own & names or self.page.exact and not own)
            elif own and own <= names | self.vocabulary.indices and _is_condition(fact):
                side = (statement.parts[0], statement.text, not free_names(statement.parts[-1]))
                if side not in bounded:
                    bounded.add(side)
                    chosen.append(fact)
        return chosen


def _is_condition(fact: Fact) -> bool:
    if fact.statement.text == "=":
        return not fact.source
    return fact.proof is None or not fact.source or fact.custom or bool(fact.proof)


def _read(meaning: Meaning, facts: Sequence[Fact]) -> Iterable[tuple[Basic, Fact]]:
    for fact in facts:
        # An equation is not rewritten by itself.
        rules = tuple(rule for rule in meaning.reading.rules if rule.fact is not fact)
        own = Meaning(replace(meaning.reading, rules=rules))
        with suppress(*FAULTS):
            line = own.line(fact.statement)
            meaning.used |= own.used
            yield line, fact
