"""Goes through a page in the order in which its formulas become facts."""

from dataclasses import replace

from symcheck.documents.parsing.outline import Block
from symcheck.documents.parsing.syntax import Tree, items
from symcheck.documents.semantics.conditions import having
from symcheck.documents.semantics.facts import Fact, Knowledge
from symcheck.documents.symbols.comments import Clause
from symcheck.documents.symbols.declarations import PROPERTIES, SIGNS
from symcheck.documents.symbols.page import Page
from symcheck.documents.symbols.prose import is_supposed
from symcheck.documents.verdicts import questions
from symcheck.documents.verdicts.chains import Chains, Marks, Row
from symcheck.report import Report, StepResult, Verdict


class Walk:
    """A "where" comes before its display, and a theorem's statement after its proof."""

    def __init__(self, page: Page) -> None:
        self.page, self.known = page, Knowledge(page.naming.indices)
        self._reports: dict[int, Report] = {}
        self._marks = Marks()
        self._last: Row | None = None  # of the latest display
        self._done: set[Block] = set()
        self._waiting: list[tuple[Block, Marks]] = []
        self._proofs: set[int] = set()  # those that have begun

    def reports(self) -> list[Report]:
        for place, entry in enumerate(self.page.part.entries):
            if isinstance(entry, Block):
                self._visit(place, entry)
            else:
                self._obey(place, self.page.clauses[place])
        self._conclude(None)
        return [self._reports[place] for place in sorted(self._reports)]

    def _visit(self, place: int, block: Block) -> None:
        page, marks = self.page, Marks()
        if block.display:
            marks, self._marks = self._marks, Marks(variables=self._marks.variables)
        self._conclude(block)
        self._proofs.add(block.proof)
        if block in page.skipped or block in self._done:
            return
        for later in page.part.entries[place + 1 : page.horizon(block) + 1]:
            if isinstance(later, Block) and later.explains is block and later not in page.skipped:
                self._check(later, Marks())
        if block.theorem and not marks.given:
            self._waiting.append((block, marks))
        else:
            self._check(block, marks)

    def _conclude(self, here: Block | None) -> None:
        """Checks the statements whose proofs have ended."""
        for entry in list(self._waiting):
            block = entry[0]
            left = here and block.theorem in self._proofs and here.proof != block.theorem
            if not here or left or here.section != block.section:
                self._waiting.remove(entry)
                self._check(*entry)

    def _obey(self, place: int, clause: Clause) -> None:
        source = self.page.source(clause.comment.place)
        self._state(place, Fact(Tree("nothing"), source, assumed=True))
        if clause.verb == "name":
            self._marks.name = clause.words
        elif clause.verb == "given":
            self._marks.given = True
        elif clause.verb == "variables" and clause.block:
            self._marks.variables = items(clause.block.statements[0].sides[0].tree)
        elif clause.verb in ("assume", "define") and clause.block:
            for tree in questions.asserted(clause.block.statements):
                defines = clause.verb == "define"
                self.known.add(Fact(tree, source, explicit=True, folded=defines, assumed=True))

    def _state(self, place: int, model: Fact) -> None:
        """Properties of whole formulas, and those that hold for one sentence."""
        for said in self.page.stated.get(place, ()):
            trees = [having(said.subject, f) for f in sorted(said.flags & (SIGNS | PROPERTIES))]
            if said.subject.kind == "list":
                trees = [Tree("property", "independent", said.subject.parts)]
            for tree in trees:
                self.known.add(replace(model, statement=tree, rules=[], condition=True))

    def _check(self, block: Block, marks: Marks) -> None:
        self._done.add(block)
        place, at = self.page.places[id(block)], block.formula.place
        sentence = block.sentence if is_supposed(block) else None
        self._state(place, Fact(Tree("nothing"), self.page.source(at), sentence=sentence))
        steps = []
        if block.fault:
            steps = [StepResult(Verdict.UNREAD, location=at, reason=f"cannot read {block.fault}")]
        elif any(statement.links for statement in block.statements):
            chains = Chains(self.page, self.known, block, marks, self._last)
            steps, self._last = chains.steps(), chains.last
        if steps:
            cell = f"cell {block.formula.cell}" if block.formula.cell else ""
            own = next(iter(block.labels), "") or cell or f"line {at.line}"
            title = marks.name or ": ".join(filter(None, (block.heading, own)))
            self._reports[place] = Report(title, tuple(steps), at, from_document=True)
