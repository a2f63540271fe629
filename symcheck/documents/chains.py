"""Walks through a page: finds each formula's steps, checks them, and keeps what they establish."""

import re
from dataclasses import dataclass, field, replace
from pathlib import Path

from symcheck.claim import Relation
from symcheck.documents import cues, customs, questions, roles
from symcheck.documents.comments import Clause
from symcheck.documents.conditions import having
from symcheck.documents.declarations import PROPERTIES, SIGNS
from symcheck.documents.doubt import Doubt, Standing
from symcheck.documents.facts import Fact, Knowledge, givens_of, is_atom, is_number
from symcheck.documents.outline import Block
from symcheck.documents.page import Page, is_range
from symcheck.documents.prose import is_supposed
from symcheck.documents.setting import Question, Setting
from symcheck.documents.statements import Link, Side, Statement
from symcheck.documents.steps import Checked, Step
from symcheck.documents.syntax import NOTHING, ZERO, Tree, free_names, items
from symcheck.errors import Location, ShapeError
from symcheck.report import Report, StepResult, Verdict

_ESTABLISHED = (Verdict.PROVED, Verdict.GIVEN)


@dataclass
class _Row:
    """A statement that has been checked, and may be the premise of the next."""

    statement: Statement
    facts: dict[Tree, Fact] = field(default_factory=dict)
    follows: bool = False  # it was proved from the row above
    leads: bool = False  # the row below was proved from it


@dataclass
class _Marks:
    """What comments say of the next display."""

    name: str = ""
    given: bool = False
    variables: tuple[Tree, ...] = ()


class Walk:
    def __init__(self, page: Page) -> None:
        self.page, self.known = page, Knowledge(page.naming.indices)
        self._reports: dict[int, Report] = {}
        self._marks = _Marks()
        self._last: tuple[Block, _Row] | None = None  # of the latest display
        self._done: set[Block] = set()

    def reports(self) -> list[Report]:
        page, waiting = self.page, list[tuple[Block, _Marks]]()
        for place, entry in enumerate(page.part.entries):
            if not isinstance(entry, Block):
                self._obey(place, page.clauses[place])
                continue
            marks = self._marks if entry.display else _Marks()
            if entry.display:
                self._marks = _Marks(variables=marks.variables)
            if (
                waiting
                and entry.section != waiting[0][0].section
                or waiting
                and self._leaves(entry, waiting[0][0])
            ):
                self._conclude(waiting)
            if entry in page.skipped or entry in self._done:
                continue
            for later in (
                page.part.entries[place + 1 : page.horizon(entry) + 1] if entry.display else ()
            ):
                if (
                    isinstance(later, Block)
                    and later.explains is entry
                    and later not in page.skipped
                ):
                    self._check(later, _Marks())
            if entry.theorem and not marks.given:
                waiting.append((entry, marks))
            else:
                self._check(entry, marks)
        self._conclude(waiting)
        return [self._reports[place] for place in sorted(self._reports)]

    def _leaves(self, block: Block, conclusion: Block) -> bool:
        """Whether a formula lies past the proof of a theorem."""
        begun = any(done.proof == conclusion.theorem for done in self._done)
        return begun and block.proof != conclusion.theorem

    def _conclude(self, waiting: list[tuple[Block, _Marks]]) -> None:
        """A theorem's statement is checked after its proof, so it is never a fact there."""
        for block, marks in waiting:
            self._check(block, marks)
        waiting.clear()

    def _obey(self, place: int, clause: Clause) -> None:
        self._state(place, None, clause.comment.place, assumed=True)
        if clause.verb == "name":
            self._marks.name = clause.words
        elif clause.verb == "given":
            self._marks.given = True
        elif clause.verb == "variables" and clause.block:
            self._marks.variables = items(clause.block.statements[0].sides[0].tree)
        elif clause.verb in ("assume", "define") and clause.block:
            for tree in questions.asserted(clause.block.statements):
                defines = clause.verb == "define"
                source = _source(clause.comment.place, self.page)
                self.known.add(Fact(tree, source, explicit=True, folded=defines, assumed=True))

    def _state(self, place: int, block: Block | None, at: Location, assumed: bool = False) -> None:
        """Properties of whole formulas, and those that hold for one sentence."""
        for said in self.page.stated.get(place, ()):
            if said.subject.kind == "list":
                trees = [Tree("property", "independent", said.subject.parts)]
            else:
                trees = [having(said.subject, f) for f in sorted(said.flags & (SIGNS | PROPERTIES))]
            sentence = block.sentence if block and is_supposed(block) else None
            for tree in trees:
                self.known.add(
                    Fact(tree, _source(at, self.page), sentence=sentence, assumed=assumed)
                )

    def _check(self, block: Block, marks: _Marks) -> None:
        self._done.add(block)
        place = self.page.places[id(block)]
        self._state(place, block, block.formula.place)
        if block.fault and block.display:
            unread = StepResult(Verdict.UNREAD, location=block.formula.place, reason=block.fault)
            steps = [unread]
        elif any(statement.links for statement in block.statements):
            steps = Formula(self, block, marks).steps()
        else:
            steps = []
        if steps:
            cell = f"cell {block.formula.cell}" if block.formula.cell else ""
            own = next(iter(block.labels), "") or cell or f"line {block.formula.place.line}"
            title = marks.name or ": ".join(filter(None, (block.heading, own)))
            self._reports[place] = Report(
                title, tuple(steps), block.formula.place, from_document=True
            )


def _source(place: Location, page: Page) -> str:
    if not place.line:
        return "--assume"
    files = {block.formula.place.file for block in page.blocks.values()}
    return f"{Path(place.file).name}:{place.line}" if len(files) > 1 else f"line {place.line}"


class Formula:
    """The steps of one display or inline formula."""

    def __init__(self, walk: Walk, block: Block, marks: _Marks) -> None:
        self.walk, self.block, self.marks = walk, block, marks
        self.page, self.known = walk.page, walk.known
        self._setting: Setting | None = None
        self._trusted = {c.place.line for c in block.comments() if c.text == "given"}
        self._cited = frozenset(re.findall(r"\\(?:eq)?ref\s*\{([^{}]*)\}", block.lead))
        self._results: dict[Side, StepResult] = {}
        self._stacked: list[tuple[Checked, _Row, _Row, bool]] = []

    @property
    def setting(self) -> Setting:
        if not self._setting:
            vocabulary = self.page.vocabulary_at(self.block)
            self._setting = Setting(self.page, self.block, vocabulary, self.known)
        return self._setting

    def steps(self) -> list[StepResult]:
        block, statements = self.block, questions.joined(self.block.statements)
        asides = [
            s for s in statements if cues.WHERE.match(s.lead) or s.lead.startswith(("if", "for"))
        ]
        last = self.walk._last
        above = last[1] if last and block.display else None
        for statement in asides:
            self._statement(statement, None, None)
        main = [statement for statement in statements if statement not in asides]
        for place, statement in enumerate(main):
            premise = above if statement.arrow or place and statement.begins_row else None
            above = self._statement(statement, premise, next(iter(main[place + 1 :]), None))
        self._reconsider_stack()
        if block.display and above:
            self.walk._last = block, above
        sides = (side for statement in statements for side in statement.sides)
        return [self._results[side] for side in sides if side in self._results]

    def _step(self, question: Question, side: Side) -> Step:
        step = Step(self.setting, question, side)
        if isinstance(step.fault, ShapeError) and not step.written and not self.page.exact:
            own = Setting(self.page, self.block, self.page.vocabulary_of(self.block), self.known)
            step.fallback = Step(own, question, side)
        return step

    def _statement(self, statement: Statement, above: _Row | None, below: Statement | None) -> _Row:
        row, sides = _Row(statement), statement.sides
        leads_on = bool(below and below.arrow)
        supposed = is_supposed(self.block) or statement.lead.startswith(("if", "for"))
        supposed |= leads_on and not (below and below.begins_row) and not statement.arrow
        supposed |= bool(statement.arrow and above and not above.facts)
        passing = not self.block.display and not self._defines(statement)
        sentence = self.block.sentence if supposed or passing else None
        if is_range(statement):
            return row
        if above and self.block.display and statement.relations[:1] != [r"\sim"]:
            self._draw(row, above, sentence)
        whole: list[Fact] | None = []  # the links so far, while they are all established equations
        for place, link in enumerate(statement.links):
            before, after = sides[place : place + 2]
            tree = Tree("relation", questions.sign_of(link), (before.tree, after.tree))
            fact = row.facts.get(tree)
            if link.relation == r"\sim" and not self.page.exact:
                self._distributed(sides[0].tree, after, sentence)
            elif link.relation in questions.RELATIONS and after not in self._results:
                if self.page.exact and leads_on and not statement.arrow:
                    continue
                checked = self._link(statement, place, above, below)
                if checked and self._is_shown(statement, checked):
                    self._results[after] = checked.result
                if not checked or checked.result.verdict in _ESTABLISHED:
                    fact = self._learn(tree, checked, statement, after, sentence)
            elif link.relation in (r"\in", r"\ne", r"\succ", r"\succeq") and not self.page.exact:
                if (
                    link.relation == r"\ne"
                    and self.block.display
                    and not before.fault + after.fault
                ):
                    self._results[after] = self._inequation(tree, after)
                fact = self._learn(tree, None, statement, after, sentence)
            if fact:
                row.facts[tree] = fact
            whole = [*whole, fact] if whole is not None and fact and tree.text == "=" else None
            if whole and place and (place + 1 == len(statement.links) or is_atom(after.tree)):
                ends = tree._replace(parts=(sides[0].tree, after.tree))
                row.facts[ends] = self._compose(ends, whole, statement, after, sentence)
        return row

    def _inequation(self, tree: Tree, side: Side) -> StepResult:
        question = Question(tree, Relation.IMPLIES, tree)
        result = self._step(question, side).given().result
        return replace(result, before=None, relation=None)

    def _defines(self, statement: Statement) -> bool:
        """Whether an inline formula holds beyond its sentence."""
        if statement.relations[:1] != ["="] or self.block.explains:
            return True
        first, last = statement.sides[0].tree, statement.sides[-1].tree
        return bool(cues.PREMISE.search(self.block.lead)) or is_atom(first) and not is_number(last)

    def _is_shown(self, statement: Statement, checked: Checked) -> bool:
        if self.block.display or len(statement.links) > 1 and statement.relations.count("=") > 1:
            return True
        return checked.is_settled and not checked.result.leans_on

    def _distributed(self, variable: Tree, law: Side, sentence: int | None) -> None:
        for moment, value in customs.of_law(variable, law.tree):
            source = _source(law.place, self.page)
            self.known.add(
                Fact(Tree("relation", "=", (moment, value)), source, sentence=sentence, chain=law)
            )

    def _learn(
        self,
        tree: Tree,
        checked: Checked | None,
        statement: Statement,
        side: Side,
        sentence: int | None,
    ) -> Fact | None:
        if (
            NOTHING in tree.parts
            or tree.text not in questions.FACTUAL
            or questions.has_constant(tree)
        ):
            return None
        proved = checked and checked.result.verdict == Verdict.PROVED
        explicit = (
            self.block.explains
            or cues.DEFINING.search(self.block.lead)
            or ":=" in statement.relations
        )
        fact = Fact(tree, _source(side.place, self.page), tuple(self.block.labels), chain=statement)
        fact.sentence, fact.explicit = sentence, bool(explicit)
        fact.proof = givens_of(checked.facts) if checked and proved else None
        if checked and checked.repeats:
            return checked.repeats
        return fact if fact.proof == frozenset() or self.page.exact else self.known.add(fact)

    def _compose(
        self, ends: Tree, links: list[Fact], statement: Statement, side: Side, sentence: int | None
    ) -> Fact:
        fact = Fact(
            ends, _source(side.place, self.page), tuple(self.block.labels), givens_of(links)
        )
        fact.sentence, fact.explicit, fact.chain = sentence, links[0].explicit, statement
        return (
            fact
            if self.page.exact or not fact.proof and not is_atom(ends.parts[0])
            else self.known.add(fact)
        )

    def _link(
        self, statement: Statement, place: int, above: _Row | None, below: Statement | None
    ) -> Checked | None:
        """None for an inline definition or condition, which is only a fact."""
        link, (before, after) = statement.links[place], statement.sides[place : place + 2]
        if not self.block.display and not self.page.exact and questions.is_aside(statement, place):
            return None
        if faulty := next((side for side in (after, before) if side.fault), None):
            reason = f"cannot read {faulty.fault}" + " in the line above" * (faulty is before)
            relation = questions.RELATIONS[link.relation]
            return Checked(
                StepResult(
                    Verdict.UNREAD,
                    relation,
                    location=after.place,
                    source=after.source,
                    reason=reason,
                )
            )
        cited = frozenset(re.findall(r"\\ref\{([^{}]*)\}|\((\w+)\)", link.note))
        cited = frozenset(filter(None, (text for pair in cited for text in pair))) or self._cited
        question = questions.of_link(statement, place, self.marks.variables, cited)
        step = self._step(question, after)
        if self._is_trusted(link, after):
            return step.given()
        if link.relation == r"\approx":
            return step.given("an approximation")
        if step.is_rounded:
            return step.given("it is right to the digits shown")
        if repeated := self._repeated(question):
            return replace(step.given(f"it repeats {repeated.source}"), repeats=repeated)
        if proof := step.proof():
            partly = proof.result.conditions and proof.result.leans_on
            names = not place and question.before.kind in ("name", "element")
            return (
                step.given("it follows from the page where it is defined")
                if partly and names
                else proof
            )
        if step.fallback and step.fallback.written and not step.is_misshapen:
            step = step.fallback
            return step.proof() or (step.given() if not place else step.unknown())
        if special := questions.turns_extremum(question):
            return step.turned_extremum(special)
        standing = self._standing(step, statement, place, below)
        readings = questions.other_readings(question, before, after, self.page.naming)
        outcome = step.refutation(standing, readings, re.sub(r"\\ref\{.*?\}", "", link.note))
        if isinstance(outcome, Checked):
            return outcome
        if not place and (restated := self._restated(step, statement, above)):
            return restated
        if self.page.exact:
            return step.unknown(outcome)
        if self.block.theorem:
            return step.unknown(
                Doubt("it is a theorem's statement, which its proof was not seen to reach")
            )
        premise = standing < Standing.CLAIM or link.relation == r"\propto" and not place
        if premise or not place and not outcome or roles.is_from_outside(step.search.selector):
            hint = outcome.clause if outcome and standing == Standing.LIKELY else ""
            return step.given(clause=hint)
        return step.unknown(outcome)

    def _is_trusted(self, link: Link, side: Side) -> bool:
        marked = self.marks.given or bool(self._trusted & {link.place.line, side.place.line})
        said = "given" in link.note.lower().replace(")", " ").split()[-1:] or link.note == "given"
        return marked or link.relation == ":=" or said and self.page.exact

    def _repeated(self, question: Question) -> Fact | None:
        """A premise that is stated again is not proved by itself."""
        for fact in self.setting.facts():
            if fact.proof is None and {*fact.statement.parts} == {*question.sides}:
                if questions.RELATIONS.get(fact.statement.text) == question.relation:
                    same = fact.statement.parts == question.sides or fact.statement.text == "="
                    return fact if same and not fact.assumed else None
        return None

    def _standing(
        self, step: Step, statement: Statement, place: int, below: Statement | None
    ) -> Standing:
        question = step.question
        if self.page.exact:
            return Standing.DECLARED
        if (
            self.block.theorem
            or is_supposed(self.block)
            or question.relation == Relation.PROPORTIONAL
            and not question.variables
        ):
            return Standing.PREMISE
        if not place:
            solved = bool(below and below.links and (below.arrow or below.begins_row))
            solved &= bool(below and free_names(below.sides[0].tree) & free_names(question.before))
            first = roles.of_first_link(step.search.selector, len(statement.links) > 1, solved)
            return (
                first
                if self.block.display or len(statement.links) > 1
                else min(first, Standing.LIKELY)
            )
        head = statement.sides[0].tree
        sets = question.after == ZERO and place + 1 == len(statement.links)
        if sets and (
            head.kind in ("derivative", "primed")
            or below
            and below.arrow
            or cues.EQUATING.search(self.block.lead)
        ):
            return Standing.PREMISE
        return roles.of_later_link(step.search.selector)

    def _restated(self, step: Step, statement: Statement, above: _Row | None) -> Checked | None:
        """X = new, just after X = old: the step is from old to new."""
        last = self.walk._last
        stacked = above is not None
        if not stacked and last and self.block.display and roles.restates(self.setting):
            above = last[1]
        if not above or self.block.theorem or step.question.relation != Relation.EQ:
            return None
        old = above.statement
        if old.sides[0].tree != step.question.before or {*old.relations} != {"="}:
            return None
        question = replace(step.question, before=old.sides[-1].tree)
        again = self._step(question, statement.sides[1])
        readings = list(
            questions.other_readings(question, old.sides[-1], statement.sides[1], self.page.naming)
        )
        outcome = again.refutation(Standing.LIKELY, readings) if again.written else None
        return outcome if isinstance(outcome, Checked) else None

    def _draw(self, row: _Row, above: _Row, sentence: int | None) -> None:
        """Checks a row's first relation as a consequence of the row above."""
        statement = row.statement
        if not statement.links or any(side.fault for side in statement.sides[:2]):
            return
        if self.block.theorem and not statement.arrow:
            return
        side, steps = statement.sides[1], []
        if statement.arrow and self._is_trusted(statement.arrow, side) and not self.page.exact:
            return
        for premise, question in questions.of_rows(above.statement, statement):
            step = self._step(question, side)
            if not step.written:
                continue
            steps.append(step)
            if statement.arrow and self._is_trusted(statement.arrow, statement.sides[0]):
                self._results[side] = step.given().result
                return
            if not statement.arrow and not step.search.selector.is_closed():
                continue
            if (
                not statement.arrow
                and self._step(questions.of_link(statement, 0), side).is_identity()
            ):
                return
            if proof := step.proof():
                self._results[side] = self._placed(proof.result, statement)
                row.follows = above.leads = not any(
                    f.chain in self.block.statements for f in proof.facts
                )
                basis = above.facts.get(premise)
                if basis and proof.result.verdict == Verdict.PROVED:
                    tree = questions.first_relation(statement)
                    drawn = replace(proof, facts=(*proof.facts, basis))
                    if fact := self._learn(tree, drawn, statement, side, sentence):
                        row.facts[tree] = fact
                return
        if steps and statement.arrow:
            self._unproved_arrow(steps[0], statement, side)
        elif steps and questions.keeps_symbols(question := steps[0].question):
            outcome = steps[0].refutation(Standing.CLAIM, [])
            if isinstance(outcome, Checked):
                self._stacked.append((outcome, above, row, questions.solves(question)))

    def _placed(self, result: StepResult, statement: Statement) -> StepResult:
        first, second = statement.sides[:2]
        source = f"{first.source} {statement.links[0].relation} {second.source}"
        return replace(result, location=first.place, source=source)

    def _unproved_arrow(self, step: Step, statement: Statement, side: Side) -> None:
        if not self.page.exact and self._step(questions.of_link(statement, 0), side).proof():
            return
        outcome = step.refutation(Standing.CLAIM, [])
        if isinstance(outcome, Checked):
            self._results[side] = self._placed(outcome.result, statement)
        elif self.page.exact or questions.same_symbols(step.question):
            self._results[side] = self._placed(step.unknown(outcome).result, statement)

    def _reconsider_stack(self) -> None:
        """Rows may be a list of premises. Between rows that follow from each other, they are not."""
        for refuted, above, row, solves in self._stacked:
            side = row.statement.sides[1]
            given = side in self._results and self._results[side].verdict == Verdict.GIVEN
            if given and (
                solves or row.leads or above.follows and not questions.starts_over(row.statement)
            ):
                self._results[side] = self._placed(refuted.result, row.statement)
                for fact in row.facts.values():
                    fact.withdrawn = True
