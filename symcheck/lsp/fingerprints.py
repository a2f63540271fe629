"""A step's fingerprint: a digest of what its outcome mainly depends on, with no line number.

It holds the step's trees, role and wording, the rows that it may be drawn from, and the
declarations and premises of its symbols. It leaves out what the whole page only implies, such as a
shape that follows from use, so an outcome that is found by it stands until a thorough round.
"""

import hashlib
import re
from collections import Counter, defaultdict
from collections.abc import Container, Iterator
from dataclasses import dataclass
from functools import lru_cache

from symcheck.documents.argument.steps import Step
from symcheck.documents.parsing.outline import MARK, Block
from symcheck.documents.parsing.syntax import Tree, stem_of, walk
from symcheck.documents.semantics.facts import Fact, Knowledge
from symcheck.documents.symbols.page import Page
from symcheck.errors import Location

_MOVING = ("end", "source", "sentence", "section", "chain", "rules", "guards")


@dataclass(frozen=True)
class Task:
    """The arguments of one check."""

    step: Step
    start: Step | None
    doubted: Container[Fact] | None


def digest(*parts: object) -> bytes:
    return hashlib.blake2b(ascii(parts).encode(), digest_size=16).digest()


@lru_cache(maxsize=1 << 12)
def _outline(tree: Tree) -> tuple[int, frozenset[str]]:
    """A step's fingerprint: a digest of a tree, and its symbols."""
    named = (part for part in walk(tree) if part.kind in ("name", "element", "call"))
    return int.from_bytes(digest(tree)), frozenset(stem_of(part.text) for part in named)


def _stems(tree: Tree) -> frozenset[str]:
    return _outline(tree)[1]


def _plain(value: object, line: int) -> object:
    if isinstance(value, Tree):
        return _outline(value)[0]
    if isinstance(value, Location):
        return value.line - line, value.column, value.end_line - line, value.end_column
    if type(value) is tuple:
        return [_plain(each, line) for each in value]
    return sorted(map(str, value)) if isinstance(value, frozenset) else value


def _fields(value: object, line: int = 0, but: Container[str] = ()) -> list[object]:
    """Every field, so that a new one counts too. Places are counted from `line`."""
    fields = vars(value).items() if value else ()
    return [field and _plain(field, line) for name, field in fields if name not in but]


class Fingerprints:
    def __init__(self, page: Page, known: Knowledge) -> None:
        self._page = page
        self._signatures: dict[Fact, bytes] = {}
        self._wordings: dict[Block, bytes] = {}
        self._unbound = {"e", "pi"} | page.naming.indices
        said: dict[str, set[str]] = defaultdict(set)
        for _, declaration in page.declarations:
            for stem in _stems(declaration.subject):
                said[stem].add(str(_fields(declaration)))
        self._declared = {stem: digest(sorted(each)) for stem, each in said.items()}
        premises = [fact for fact in known.facts if not fact.claimed]
        counts = Counter(stem for fact in premises for stem in _stems(fact.statement))
        # The first kind brings its symbols into a step. The second needs them all to be there
        # already, so it is filed under the rarest.
        self._bringing: dict[str, list[Fact]] = defaultdict(list)
        self._limiting: dict[str, list[Fact]] = defaultdict(list)
        for fact in premises:
            stems = self._subjects(fact.statement)
            self._limiting[min(stems, key=counts.__getitem__, default="")].append(fact)
            if fact.defines:
                defined = fact.defines.pattern
                stems = frozenset([stem_of(defined.text)]) & stems or self._subjects(defined)
            for stem in stems if fact.defines or fact.assumed else ():
                self._bringing[stem].append(fact)

    def of(self, task: Task) -> bytes:
        step = task.step
        links = list(_links(task.start or step, step))
        trees = [side.tree for link in links for side in (link.before, link.after)]
        trees += [ground.question.before for ground in step.grounds]
        facts, stems = self._premises(step, frozenset().union(*map(_stems, trees)))
        return digest(
            list(map(_own, links)),
            self._wording(step.block),
            [(_fields(g.question), g.stated, self.standing(g.fact, task)) for g in step.grounds],
            [self._declared.get(stem) for stem in sorted(stems)],
            [self.standing(fact, task) for fact in sorted(facts, key=lambda fact: fact.start)],
            task.doubted is None,
        )

    def signature(self, fact: Fact) -> bytes:
        """What a fact says, wherever it stands."""
        if fact not in self._signatures:
            guards = [self.signature(guard) for guard in fact.guards]
            times = [name for name, value in vars(fact).items() if type(value) is int]
            self._signatures[fact] = digest(_fields(fact, but={*_MOVING, *times}), guards)
        return self._signatures[fact]

    def standing(self, fact: Fact, task: Task) -> tuple[object, ...]:
        """What a fact is to one step."""
        step = task.step
        return (
            self.signature(fact),
            [each.holds_at(step.time, step.block.sentence) for each in (fact, *fact.guards)],
            fact.section in (None, step.block.section),
            task.doubted is not None and fact in task.doubted,
        )

    def _subjects(self, tree: Tree) -> frozenset[str]:
        return _stems(tree) - self._unbound or _stems(tree)

    def _premises(self, step: Step, written: frozenset[str]) -> tuple[set[Fact], set[str]]:
        facts, stems, pending = set[Fact](), set(written), list(written)
        moment = step.time, step.block.sentence
        while pending:
            for fact in self._bringing.get(pending.pop(), ()):
                if fact.holds_at(*moment):
                    facts.add(fact)
                    pending += _stems(fact.statement) - stems
                    stems |= _stems(fact.statement)
        near = (f for stem in stems for f in self._limiting.get(stem, ()) if f.holds_at(*moment))
        return facts.union(f for f in near if self._subjects(f.statement) <= stems), stems

    def _wording(self, block: Block) -> bytes:
        if block not in self._wordings:
            page, place = self._page, block.formula.place
            self._wordings[block] = digest(
                [MARK.sub("", words) for words in (block.lead, block.trail)],
                list(map(bool, (block.display, block.theorem, block.proof, block.explains))),
                (page.exact, page.origin, place.file, re.sub(r"\d+$", "", page.source(place))),
            )
        return self._wordings[block]


def _links(first: Step, last: Step) -> Iterator[Step]:
    while first is not last and first.below:
        yield first
        first = first.below
    yield last


def _own(step: Step) -> list[object]:
    line, parts = step.after.place.line, (step.before, step.link, step.after, step.question)
    role = step.premise, step.fault, step.derived, step.optional, bool(step.above)
    return [[_fields(part, line, but=("words",)) for part in parts], role]
