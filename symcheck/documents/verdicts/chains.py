"""The chains of one formula: which row follows from which, and what becomes a fact.

Only a proved or given step becomes a fact, and only after it has been checked.
"""

from dataclasses import dataclass, field, replace

from symcheck.documents.parsing import cues
from symcheck.documents.parsing.outline import Block
from symcheck.documents.parsing.statements import Side, Statement
from symcheck.documents.parsing.syntax import NOTHING, Tree, items
from symcheck.documents.semantics import conventions
from symcheck.documents.semantics.facts import Fact, Knowledge, givens_of, is_atom, is_number
from symcheck.documents.symbols.page import Page, is_range
from symcheck.documents.symbols.prose import is_supposed
from symcheck.documents.verdicts import questions
from symcheck.documents.verdicts.links import Links
from symcheck.documents.verdicts.roles import Standing
from symcheck.documents.verdicts.steps import Checked, Step
from symcheck.report import StepResult, Verdict

_ESTABLISHED = (Verdict.PROVED, Verdict.GIVEN)
_CONDITIONS = (r"\in", r"\ne", r"\succ", r"\succeq")


@dataclass
class Marks:
    """What comments say of the next display."""

    name: str = ""
    given: bool = False
    variables: tuple[Tree, ...] = ()


@dataclass
class Row:
    """A statement that is being checked, and may be the premise of the next."""

    statement: Statement
    sentence: int | None  # its facts hold only there
    facts: dict[Tree, Fact] = field(default_factory=dict)
    follows: bool = False  # it was proved from the row above alone
    leads: bool = False  # the row below was proved from it alone


class Chains:
    def __init__(
        self, page: Page, known: Knowledge, block: Block, marks: Marks, last: Row | None
    ) -> None:
        """`last` is the last row of the display before."""
        self.page, self.known, self.block, self.last = page, known, block, last
        self.links = Links(page, known, block, marks.given, marks.variables)
        self._results: dict[Side, StepResult] = {}
        self._failing: list[tuple[Checked, Row, Row]] = []  # rows that the row above denies

    def steps(self) -> list[StepResult]:
        statements = questions.joined(self.block.statements)
        asides = [s for s in statements if cues.WHERE.match(s.lead) or _is_conditional(s)]
        for statement in asides:
            self._row(statement, None, None)
        main = [statement for statement in statements if statement not in asides]
        above = self.last if self.block.display else None
        for place, statement in enumerate(main):
            premise = above if statement.arrow or place and statement.begins_row else None
            above = self._row(statement, premise, next(iter(main[place + 1 :]), None))
        self._reconsider_stack()
        self.last = above if self.block.display else self.last
        sides = (side for statement in statements for side in statement.sides)
        return [self._results[side] for side in sides if side in self._results]

    def _row(self, statement: Statement, above: Row | None, below: Statement | None) -> Row:
        lasts = self._lasts(statement, above, below)
        row = Row(statement, None if lasts else self.block.sentence)
        if is_range(statement):
            return row
        if above and statement.links and not any(side.fault for side in statement.sides[:2]):
            self._draw(row, above)
        if self.page.exact and below and below.arrow and not statement.arrow:
            return row  # the first line of a chain of statements
        whole: list[Fact] | None = []  # the links so far, while all are established equations
        for place, after in enumerate(statement.sides[1:]):
            fact = self._link(row, place, above, below)
            if whole is None or not fact or fact.statement.text != "=":
                whole = None
                continue
            whole.append(fact)
            if place and (after is statement.sides[-1] or is_atom(after.tree)):
                self._compose(row, whole, after)
        return row

    def _lasts(self, statement: Statement, above: Row | None, below: Statement | None) -> bool:
        """Whether what a statement says holds beyond its sentence."""
        block = self.block
        hypothesis = below and below.arrow and not below.begins_row and not statement.arrow
        ungrounded = statement.arrow and above and (not above.facts or above.sentence is not None)
        if is_supposed(block) or _is_conditional(statement) or hypothesis or ungrounded:
            return False
        if block.display or block.explains or statement.relations[:1] != ["="]:
            return True
        first, last = statement.sides[0].tree, statement.sides[-1].tree
        return bool(cues.PREMISE.search(block.lead)) or is_atom(first) and not is_number(last)

    def _link(
        self, row: Row, place: int, above: Row | None, below: Statement | None
    ) -> Fact | None:
        statement, exact = row.statement, self.page.exact
        link, (before, after) = statement.links[place], statement.sides[place : place + 2]
        tree = Tree("relation", questions.sign_of(link), (before.tree, after.tree))
        if after in self._results:
            return row.facts.get(tree)
        if len(subjects := items(before.tree)) > 1 and link.relation != r"\sim":  # a, b > 0
            for subject in subjects if tree.text != "=" else ():
                self._learn(tree._replace(parts=(subject, after.tree)), None, row, after)
            return None
        if link.relation == r"\sim" and not exact:
            for moment, value in conventions.of_law(statement.sides[0].tree, after.tree):
                self.known.add(self._fact(Tree("relation", "=", (moment, value)), row, after))
        elif link.relation in _CONDITIONS and not exact:
            if link.relation == r"\ne" and self.block.display and NOTHING not in tree.parts:
                self._results[after] = self.links.inequation(tree, after)
            return self._learn(tree, None, row, after)
        elif link.relation in questions.RELATIONS:
            if not self.block.display and questions.is_aside(statement, place):
                return self._learn(tree, None, row, after)
            earlier = above or (self.last if self.links.restates else None)
            checked = self.links.check(
                statement, place, earlier.statement if earlier else None, below
            )
            chained = self.block.display or statement.relations.count("=") > 1
            if chained or checked.is_settled and not checked.result.leans_on:
                self._results[after] = checked.result
            if checked.result.verdict in _ESTABLISHED:
                return self._learn(tree, checked, row, after)
        return None

    def _fact(self, tree: Tree, row: Row, side: Side) -> Fact:
        block, defines = self.block, ":=" in row.statement.relations
        return Fact(
            tree,
            self.page.source(side.place),
            tuple(block.labels),
            sentence=row.sentence,
            section=block.section,
            condition=not block.display and tree.text != "=",
            explicit=bool(defines or block.explains or cues.DEFINING.search(block.lead)),
            chain=row.statement,
        )

    def _learn(self, tree: Tree, checked: Checked | None, row: Row, side: Side) -> Fact | None:
        approximate = r"\approx" in row.statement.relations or questions.has_constant(tree)
        if NOTHING in tree.parts or tree.text not in questions.FACTUAL or approximate:
            return None
        fact = self._fact(tree, row, side)
        if checked and checked.result.verdict == Verdict.PROVED:
            fact.proof = givens_of(checked.facts)
        if checked and checked.repeats:
            fact = checked.repeats
        elif fact.proof != frozenset() and not self.page.exact:  # the prover needs no identity
            self.known.add(fact)
        row.facts[tree] = fact
        return fact

    def _compose(self, row: Row, links: list[Fact], side: Side) -> None:
        """The first line of a chain equals a later one."""
        head = row.statement.sides[0].tree
        fact = self._fact(Tree("relation", "=", (head, side.tree)), row, side)
        fact.proof, row.facts[fact.statement] = givens_of(links), fact
        if not self.page.exact and (fact.proof or is_atom(head)):
            self.known.add(fact)

    def _draw(self, row: Row, above: Row) -> None:
        """Checks a row's first relation as a consequence of the row above."""
        statement, arrow, side = row.statement, row.statement.arrow, row.statement.sides[1]
        if not arrow and (self.block.theorem or self.page.exact):
            return
        first: Step | None = None
        for premise, question in questions.of_rows(above.statement, statement):
            step = self.links.step(question, side)
            if not step.written or not arrow and not step.search.selector.is_closed():
                continue
            first = first or step
            if arrow and self.links.is_trusted(arrow, statement.sides[0]):
                self._place(step.given(), row)
                self._learn(questions.first_relation(statement), None, row, side)
                return
            if not arrow and self._as_values(statement).is_identity():
                return
            if proof := step.proof():
                self._place(proof, row)
                others = any(fact.chain in self.block.statements for fact in proof.facts)
                row.follows = above.leads = not others
                if proof.result.verdict == Verdict.PROVED and (basis := above.facts.get(premise)):
                    drawn = replace(proof, facts=(*proof.facts, basis))
                    self._learn(questions.first_relation(statement), drawn, row, side)
                return
        if first and not self._skips(row, above):
            self._unproved(first, row, above)

    def _skips(self, row: Row, above: Row) -> bool:
        """Whether a row follows from the one before a doubtful row, which is then out of line."""
        earlier = [premise for _, premise, failing in self._failing if failing is above]
        for premise in earlier:
            for _, question in questions.of_rows(premise.statement, row.statement):
                proof = self.links.step(question, row.statement.sides[1]).proof()
                if proof and not any(fact in above.facts.values() for fact in proof.facts):
                    self._place(proof, row)
                    row.follows = above.leads = True
                    return True
        return False

    def _unproved(self, step: Step, row: Row, above: Row) -> None:
        if not row.statement.arrow:
            if questions.keeps_symbols(step.question):
                outcome = step.refutation(Standing.CLAIM, [])
                self._failing += [(outcome, above, row)] if isinstance(outcome, Checked) else []
        elif self.page.exact or not self._as_values(row.statement).proof():
            outcome = step.refutation(Standing.CLAIM, [])
            if isinstance(outcome, Checked):
                self._place(outcome, row)
            elif self.page.exact or questions.keeps_symbols(step.question):
                self._place(step.unknown(outcome), row)

    def _as_values(self, statement: Statement) -> Step:
        return self.links.step(questions.of_link(statement, 0), statement.sides[1])

    def _place(self, checked: Checked, row: Row) -> None:
        first, second = row.statement.sides[:2]
        source = f"{first.source} {row.statement.relations[0]} {second.source}"
        self._results[second] = replace(checked.result, location=first.place, source=source)

    def _reconsider_stack(self) -> None:
        """Rows may be a list of premises, but not beside rows that follow from each other."""
        for refuted, above, row in self._failing:
            result = self._results.get(row.statement.sides[1])
            continues = (
                above.follows and refuted.telling and not questions.starts_over(row.statement)
            )
            derived = row.leads or continues or questions.solves(above.statement, row.statement)
            if result and result.verdict == Verdict.GIVEN and derived:
                self._place(refuted, row)
                for fact in row.facts.values():
                    fact.withdrawn = True


def _is_conditional(statement: Statement) -> bool:
    return statement.lead.startswith(("if", "for"))
