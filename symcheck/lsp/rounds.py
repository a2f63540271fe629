"""Checks a page with what earlier rounds found, so that an edit costs only what it affects.

A step's whole outcome is found by its fingerprint, if every fact that it cites is unchanged.
A step that is checked again still recalls the answers about its claims. Settling is never recalled.
"""

import re
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Callable, Generator, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any, TypeVar

from symcheck.documents.argument.steps import Step
from symcheck.documents.semantics.facts import Fact
from symcheck.documents.symbols.page import Page
from symcheck.documents.verdicts.document import Document, or_lost
from symcheck.documents.verdicts.outcomes import Outcome
from symcheck.errors import Location
from symcheck.hooks.recall import Answers, recalling
from symcheck.hooks.step_limits import OverLimit, Runner, attempt
from symcheck.lsp.blocks import Blocks
from symcheck.lsp.fingerprints import Fingerprints, Task, digest
from symcheck.report import StepResult
from symcheck.running.memory import notation_of

_Result = TypeVar("_Result")
SPARE = 50  # outcomes that are kept though the last round did not need them, as for an undo


@dataclass(frozen=True)
class Citation:
    """A fact that an outcome uses or names."""

    signature: bytes
    offset: int  # from the step, among the facts that say the same
    standing: tuple[object, ...]
    start: int
    source: str


@dataclass(frozen=True)
class Entry:
    outcome: Outcome
    line: int
    citations: tuple[Citation, ...]
    is_pinned: bool  # it names a line that holds no fact, so it cannot move
    answers: Answers


@dataclass
class Memory:
    """Of one document."""

    entries: dict[bytes, Entry] = field(default_factory=dict)  # the latest last
    answers: Answers = field(default_factory=dict)  # those of the entries
    blocks: Blocks = field(default_factory=Blocks)
    needed: int = 0  # by the last round that reached the end

    def trim(self, spare: int = SPARE) -> None:
        self.entries = dict(list(self.entries.items())[-self.needed - spare :])
        self.blocks.trim()
        self.answers = {}
        for entry in self.entries.values():
            self.answers |= entry.answers


class Round:
    """One pass over a document. This one checks every step, and so equals a fresh run."""

    def __init__(self, memory: Memory) -> None:
        self.memory = memory
        self.seen: Counter[bytes] = Counter()
        self.recalled = self.checked = 0
        self.waiting: set[Location] = set()  # the steps that were put off

    def accepts(self, step: Step, key: bytes) -> bool:
        """Whether an earlier outcome will do."""
        return False

    def attempt(self, step: Step, key: bytes, check: Callable[[], Outcome]) -> Outcome | None:
        """None puts the step off."""
        return check()

    def end(self) -> None:
        self.memory.needed = self.seen.total()
        self.memory.trim()


class _Unguarded(Runner):
    """`Revision.check` sets the limits itself, so that it can remember that one was passed."""

    def results(self, steps: Sequence[Callable[[], _Result]]) -> Generator[_Result | OverLimit]:
        return (step() for step in steps)


class Revision(Document):
    def __init__(self, page: Page, round_: Round) -> None:
        super().__init__(page, _Unguarded())
        self._round, self._fingerprints = round_, Fingerprints(page, self.known)

    def check(self, step: Step, start: Step | None = None, again: bool = False) -> Outcome:
        round_, memory = self._round, self._round.memory
        task = Task(step, start, self._wrong if again else None)
        round_.seen[fingerprint := self._fingerprints.of(task)] += 1
        key = digest(
            fingerprint, round_.seen[fingerprint]
        )  # twin steps may differ in what the fingerprint leaves out
        if entry := memory.entries.pop(key, None):
            memory.entries[key] = entry
        if entry and round_.accepts(step, key) and (moved := self._moved(entry, task)):
            round_.recalled += 1
            return moved
        with recalling(memory.answers, notation_of) as answers:
            check = partial(attempt, partial(super().check, step, start, again))
            outcome = round_.attempt(step, key, lambda: or_lost(step, check()))
        memory.answers |= answers
        if outcome is None:
            round_.waiting.add(step.after.place)
            return or_lost(step, OverLimit("it is still being checked"))
        round_.checked += 1
        memory.entries[key] = self._entry(task, outcome, answers)
        return outcome

    def _entry(self, task: Task, outcome: Outcome, answers: Answers) -> Entry:
        cited = set(self._used(outcome))
        named = {name for text in _texts(outcome.result) for name in self._naming.findall(text)}
        if named := named - {fact.source for fact in cited}:
            cited |= {fact for fact in self._facts.values() if fact.source in named}
        citations = []
        for fact in cited:
            signature, standing = (
                self._fingerprints.signature(fact),
                self._fingerprints.standing(fact, task),
            )
            twins = self._twins[signature]
            offset = twins.index(fact) - _position(twins, task.step)
            citations.append(Citation(signature, offset, standing, fact.start, fact.source))
        is_pinned = bool(named - {fact.source for fact in cited})
        return Entry(outcome, task.step.after.place.line, tuple(citations), is_pinned, answers)

    def _moved(self, entry: Entry, task: Task) -> Outcome | None:
        """The outcome with today's lines; None if a fact that it cites has changed."""
        shift = task.step.after.place.line - entry.line
        starts: dict[int, int] = {}
        sources: dict[str, str] = {}
        for cited in entry.citations:
            twins = self._twins.get(cited.signature, [])
            position = _position(twins, task.step) + cited.offset
            if not 0 <= position < len(twins):
                return None
            fact = twins[position]
            if self._fingerprints.standing(fact, task) != cited.standing:
                return None
            if sources.setdefault(cited.source, fact.source) != fact.source:
                return None
            starts[cited.start] = fact.start
        if shift and entry.is_pinned or len(set(sources.values())) < len(sources):
            return None
        result, sources = entry.outcome.result, {a: b for a, b in sources.items() if a != b}
        if shift or sources:
            changes = {
                name: self._renamed(value, sources, shift)
                for name, value in vars(result).items()
                if name != "source" and type(value) in (Location, tuple, str)
            }
            result = replace(result, **changes)
        used = tuple(starts[start] for start in entry.outcome.used if start in starts)
        return replace(entry.outcome, result=result, used=used)

    def _renamed(self, value: Any, sources: dict[str, str], shift: int) -> Any:
        if isinstance(value, Location):
            return value.lowered(shift)
        if type(value) is tuple and sources:
            return tuple(self._renamed(each, sources, shift) for each in value)
        if type(value) is str and sources:
            return self._naming.sub(lambda found: sources.get(found[0], found[0]), value)
        return value

    @cached_property
    def _twins(self) -> dict[bytes, list[Fact]]:
        twins = defaultdict(list)
        for start in sorted(self._facts):
            twins[self._fingerprints.signature(self._facts[start])].append(self._facts[start])
        return twins

    @cached_property
    def _naming(self) -> re.Pattern[str]:
        """Finds what `Page.source` gives."""
        files = {block.formula.place.file for block in self.page.blocks.values()}
        names = sorted((re.escape(f"{Path(file).name}:") for file in files), key=len, reverse=True)
        return re.compile(rf"(?:{'|'.join([*names, 'line '])})\d+")


def _position(twins: list[Fact], step: Step) -> int:
    return bisect_left(twins, step.time, key=lambda fact: fact.start)


def _texts(result: StepResult) -> Iterator[str]:
    for name, value in vars(result).items():
        values = value if isinstance(value, tuple) else (value,)
        yield from (each for each in values if isinstance(each, str) and name != "source")
