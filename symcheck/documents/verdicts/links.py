"""The verdict on one relation sign between two values."""

import re
from dataclasses import replace
from functools import cached_property

from symcheck.claim import Relation
from symcheck.documents.parsing import cues
from symcheck.documents.parsing.outline import Block
from symcheck.documents.parsing.statements import Link, Side, Statement
from symcheck.documents.parsing.syntax import Tree
from symcheck.documents.semantics.facts import Fact, Knowledge, is_atom
from symcheck.documents.symbols.page import Page
from symcheck.documents.verdicts import questions, roles
from symcheck.documents.verdicts.doubt import Doubt
from symcheck.documents.verdicts.roles import Standing
from symcheck.documents.verdicts.setting import Question, Setting
from symcheck.documents.verdicts.steps import Checked, Step
from symcheck.errors import ShapeError
from symcheck.report import StepResult, Verdict

_REFERENCE = re.compile(r"\\(?:eq)?ref\s*\{([^{}]*)\}|\(\s*(\w+)\s*\)")
_UNREACHED = "it is a statement to be proved, and its proof was not seen to reach it"


class Links:
    """Checks the links of one formula."""

    def __init__(
        self, page: Page, known: Knowledge, block: Block, given: bool, variables: tuple[Tree, ...]
    ) -> None:
        self.page, self.known, self.block = page, known, block
        self._given, self._variables = given, variables
        self._trusted = {c.place.line for c in block.comments() if c.text == "given"}

    @cached_property
    def setting(self) -> Setting:
        return Setting(self.page, self.block, self.page.vocabulary_at(self.block), self.known)

    @cached_property
    def _own_setting(self) -> Setting:
        """For a formula that uses the page's letters with other shapes."""
        return Setting(self.page, self.block, self.page.vocabulary_of(self.block), self.known)

    @property
    def restates(self) -> bool:
        """Whether the words before a display say that it follows from the one before."""
        lead = self.block.lead.replace("definition of", "")
        premise = cues.DEFINING.search(lead) or cues.SUPPOSING.search(lead)
        return self.block.display and bool(cues.CONSEQUENCE.search(lead)) and not premise

    def step(self, question: Question, side: Side) -> Step:
        return Step(self.setting, question, side)

    def is_trusted(self, link: Link, side: Side) -> bool:
        marked = self._given or bool(self._trusted & {link.place.line, side.place.line})
        exported = self.page.exact and bool(re.match(r"given|.*\) ?given", link.note))
        return marked or exported or link.relation == ":="

    def inequation(self, tree: Tree, side: Side) -> StepResult:
        result = self.step(Question(tree, Relation.IMPLIES, tree), side).given().result
        return replace(result, before=None, relation=None)

    def check(
        self, statement: Statement, place: int, above: Statement | None, below: Statement | None
    ) -> Checked:
        link, (before, after) = statement.links[place], statement.sides[place : place + 2]
        if before.fault or after.fault:
            return _unread(before, link, after)
        cited = _references(link.note) or _references(self.block.lead)
        question = questions.of_link(statement, place, self._variables, cited)
        step = self.step(question, after)
        if taken := self._taken_on_trust(step, link, after):
            return taken
        if proof := step.proof():
            defines = not place and question.before.kind in ("name", "element")
            if defines and proof.result.conditions and proof.result.leans_on:
                return step.given("it follows from the page wherever it is defined")
            return proof
        if isinstance(step.fault, ShapeError) and not self.page.exact and not step.misshapen():
            own = Step(self._own_setting, question, after)
            if own.written:
                return own.proof() or (own.unknown() if place else own.given())
        if negated := questions.turns_extremum(question):
            return step.turned_extremum(negated)
        standing = roles.standing(step.search.selector, statement, place, below)
        readings = questions.other_readings(question, before, after, self.page.naming)
        outcome = step.refutation(standing, readings, _REFERENCE.sub("", link.note))
        if isinstance(outcome, Checked):
            return outcome
        restated = None if place or not above else self._restated(question, above, after)
        if not restated and not place and self._has_value(step):
            readings = questions.other_readings(question, before, after, self.page.naming)
            again = step.refutation(Standing.LIKELY, readings, link.note)
            restated = again if isinstance(again, Checked) and again.telling else None
        return restated or self._unsettled(step, standing, outcome, place)

    def _taken_on_trust(self, step: Step, link: Link, after: Side) -> Checked | None:
        if self.is_trusted(link, after):
            return step.given()
        if link.relation == r"\approx":
            return step.given("an approximation")
        if step.is_rounded:
            return step.given("it is right to the digits shown")
        if repeated := self._repeated(step.question):
            return replace(step.given(f"it repeats {repeated.source}"), repeats=repeated)
        return None

    def _repeated(self, question: Question) -> Fact | None:
        """A premise that is stated again is not proved by itself."""
        for fact in self.setting.facts():
            sign, sides = fact.statement.text, fact.statement.parts
            same = sides == question.sides or sign == "=" and sides[::-1] == question.sides
            premise = fact.proof is None and not fact.assumed
            if same and premise and questions.RELATIONS.get(sign) == question.relation:
                return fact
        return None

    def _has_value(self, step: Step) -> bool:
        """Whether the text derives a new form for something that already has a value."""
        head = step.question.before
        derived = self.restates and not self.block.theorem and is_atom(head)
        return derived and bool(self.setting.definitions(head))

    def _restated(self, question: Question, old: Statement, side: Side) -> Checked | None:
        """X = new, just after X = old: the step is from old to new."""
        same = old.sides[0].tree == question.before and {*old.relations} == {"="}
        if not same or self.block.theorem or question.relation != Relation.EQ:
            return None
        question = replace(question, before=old.sides[-1].tree)
        step = self.step(question, side)
        if not step.written or old.sides[-1].fault:
            return None
        readings = questions.other_readings(question, old.sides[-1], side, self.page.naming)
        outcome = step.refutation(Standing.LIKELY, readings)
        return outcome if isinstance(outcome, Checked) else None

    def _unsettled(
        self, step: Step, standing: Standing, doubt: Doubt | None, place: int
    ) -> Checked:
        if self.page.exact:
            return step.unknown(doubt)
        if self.block.theorem and not place:
            return step.unknown(Doubt(_UNREACHED))
        if standing == Standing.LIKELY:
            return step.given(clause=doubt.clause if doubt else "")
        if self.block.theorem:
            return step.unknown(doubt)
        if standing == Standing.CLAIM and not place and roles.is_slope(step.question.before):
            return step.given() if step.is_of_unknowns else step.unknown(doubt)
        cited = not place and not doubt or roles.is_from_outside(step.search.selector)
        return step.given() if standing == Standing.PREMISE or cited else step.unknown(doubt)


def _references(text: str) -> frozenset[str]:
    return frozenset(found[1] or found[2] for found in _REFERENCE.finditer(text))


def _unread(before: Side, link: Link, after: Side) -> Checked:
    reason = f"cannot read {after.fault or f'{before.fault} in the line above'}"
    relation = questions.RELATIONS[link.relation]
    return Checked(
        StepResult(
            Verdict.UNREAD, relation, location=after.place, source=after.source, reason=reason
        )
    )
