"""Looks for a reading of a step, and a few facts, under which it is proved."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice

from symcheck.checking.step import judge
from symcheck.claim import Claim, Relation
from symcheck.documents.facts import Fact
from symcheck.documents.selection import Selector
from symcheck.documents.setting import FAULTS, Choice, Posed, Question, Setting
from symcheck.documents.syntax import Tree, binding, free_names, walk
from symcheck.documents.vocabulary import shown
from symcheck.errors import Unsupported
from symcheck.evaluator import differs
from symcheck.prover import Proof, prove
from symcheck.report import StepResult, Verdict
from symcheck.running.watchdog import guard

_SETS_OF_RULES = 7
_PROOFS_TRIED = 5
_BUDGET = 30_000


@dataclass(frozen=True)
class Found:
    result: StepResult
    posed: Posed
    question: Question

    @property
    def facts(self) -> list[Fact]:
        assumed = (fact for line, fact in self.posed.sources.items() if line in self.result.facts)
        return list(dict.fromkeys((*self.posed.meaning.used, *assumed)))


class Search:
    def __init__(self, setting: Setting, question: Question) -> None:
        self.setting, self.question = setting, question
        self.selector = Selector(setting, question)
        self.failure: Proof | None = None  # of the first reading that samples did not reject
        self._tried: set[Claim] = set()
        self._proofs = 0

    def run(self) -> Found | None:
        """A proof if there is one, or else a conditional one."""
        best = None
        for choice in self._choices():
            found = self.attempt(choice)
            if found and found.result.verdict == Verdict.PROVED:
                return found
            best = best or found
            if self._proofs >= _PROOFS_TRIED:
                break
        inner = None if best else _inside(self.question)
        if inner and (found := Search(self.setting, inner).run()):
            note = "the two lines differ only inside one operator, and were compared there"
            proved = found.result.verdict == Verdict.PROVED
            return replace(found, result=replace(found.result, notes=(note,))) if proved else None
        return best

    def _choices(self) -> Iterator[Choice]:
        yield Choice()
        selector = self.selector
        likely = selector.likely()[:_SETS_OF_RULES]
        closure = selector.closure()
        yield from (Choice(rules) for rules in (*likely[:3], closure, *likely[3:]))
        for rules in dict.fromkeys([(), *likely[:1], closure]):
            equations = list(islice(selector.equations(rules), 3))
            yield from (Choice(rules, (fact,)) for fact in equations)
            yield from [Choice(rules, tuple(equations))] * (len(equations) > 1)
        for rules in dict.fromkeys([(), *likely[:1]]):
            yield from other_choices(self.setting, self.question, Choice(rules))

    def attempt(self, choice: Choice) -> Found | None:
        try:
            posed = self.setting.pose(self.question, choice)
        except FAULTS:
            return None
        if posed.claim in self._tried:
            return None
        self._tried.add(posed.claim)
        try:
            with guard():
                if differs(posed.claim):
                    return None
                self._proofs += 1
                proof = prove(posed.claim, budget=_BUDGET * (3 if self._proofs == 1 else 1))
        except Unsupported as obstacle:
            proof, self._proofs = Proof(Verdict.UNKNOWN, reason=str(obstacle)), _PROOFS_TRIED
        if proof.verdict == Verdict.UNKNOWN:
            self.failure = self.failure or proof
            return None
        with suppress(*FAULTS):
            result = judge(posed.claim, diagnose=False)
            if result.verdict in (Verdict.PROVED, Verdict.CONDITIONAL):
                return Found(result, posed, self.question)
            self.failure = self.failure or Proof(Verdict.UNKNOWN, reason=result.reason)
        return None


def other_choices(setting: Setting, question: Question, choice: Choice) -> Iterator[Choice]:
    """The same facts under another convention, or with a name for a size that has none."""
    vocabulary = setting.vocabulary
    derivatives = any(part.kind == "derivative" for side in question.sides for part in walk(side))
    if derivatives and not setting.page.exact:
        yield replace(choice, transposed=True, guess="a gradient is laid out as a row")
    with suppress(*FAULTS):
        posed = setting.pose(question, choice)
        if posed.meaning.could_hold:
            yield replace(choice, holding=True, guess="a derivative holds the other symbols fixed")
        unnamed = sorted(posed.symbols & vocabulary.unnamed_sizes, key=str)
        keys = sorted(filter(vocabulary.could_be_size, posed.meaning.keys))
        named = [vocabulary.scalar(key) for key in keys]
        named += sorted(posed.symbols & {*map(vocabulary.scalar, vocabulary.size_names)}, key=str)
        for size, symbol in [(a, b) for a in unnamed for b in dict.fromkeys(named)][:6]:
            whole = type(symbol)(symbol.name, integer=True, positive=True)
            guess = f"the size {size} is {shown(symbol.name)}"
            yield replace(choice, sizes=((size, whole), (symbol, whole)), guess=guess)


def _inside(question: Question) -> Question | None:
    """If both lines are one tree but for the body of one sum, integral or extremum: the bodies."""
    a, b = question.sides
    while question.relation == Relation.EQ and a != b and _outline(a) == _outline(b):
        apart = [(x, y) for x, y in zip(a.parts, b.parts) if x != y]
        if len(apart) != 1 or a.kind in ("derivative", "at", "primed") or a.text == "lim":
            break
        if a.kind in ("big", "integral", "moment") and a.parts[0] != b.parts[0]:
            bound = question.bound.union(*map(free_names, binding(a)))
            return Question(a.parts[0], Relation.EQ, b.parts[0], cited=question.cited, bound=bound)
        a, b = apart[0]
    return None


def _outline(tree: Tree) -> tuple[str, str, int]:
    return tree.kind, tree.text, len(tree.parts)
