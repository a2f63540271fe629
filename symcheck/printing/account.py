"""A report as rows and remarks: what every format shows, before it has a look."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from pathlib import Path

from sympy import Basic

from symcheck.claim import Relation
from symcheck.errors import Location
from symcheck.language.tree import free_symbols
from symcheck.printing import boxes, legend
from symcheck.printing.authors import as_authored, quotations_of
from symcheck.printing.boxes import Binds, Box, Glyph, row
from symcheck.printing.layout import Layout
from symcheck.printing.names import rows_of
from symcheck.printing.printer import Printer
from symcheck.printing.prose import visible
from symcheck.printing.remarks import Remark, listing, measured, mentioned, remarks
from symcheck.printing.spelling import words
from symcheck.report import FINDINGS, Report, StepResult, Verdict

SIGNS = {
    None: Glyph("?", "?"),
    Relation.EQ: Glyph("=", "="),
    Relation.UP_TO_CONSTANT: Glyph("=", "="),
    Relation.LE: Glyph("≤", r"\le"),
    Relation.LT: Glyph("<", "<"),
    Relation.GE: Glyph("≥", r"\ge"),
    Relation.GT: Glyph(">", ">"),
    Relation.IMPLIES: Glyph("⇒", r"\Rightarrow"),
    Relation.IFF: Glyph("⇔", r"\Leftrightarrow"),
    Relation.PROPORTIONAL: Glyph("∝", r"\propto"),
}
MARKS = {  # so that no verdict rests on colour
    Verdict.PROVED: Glyph("✓", r"\checkmark"),
    Verdict.GIVEN: Glyph("·", r"\text{given}"),
    Verdict.CONDITIONAL: Glyph("!", "!"),
    Verdict.UNREAD: Glyph("?", "?"),
    Verdict.UNKNOWN: Glyph("?", "?"),
    Verdict.SUSPECT: Glyph("~", "?!"),
    Verdict.REFUTED: Glyph("✗", r"\times"),
}
_INSTALLED_IN = Path(__file__).resolve().parents[2]


@dataclass(frozen=True)
class Entry:
    """One step."""

    label: str  # its number, or "goal"
    step: StepResult
    start: Box | None  # the line above, where that is not the row above
    line: Box | None  # None where it could not be read
    remarks: list[Remark]
    correction: Account | None

    @property
    def sign(self) -> Glyph:
        """In LaTeX, only a proved step has a bare sign."""
        sign = SIGNS[self.step.relation]
        if self.step.verdict == Verdict.PROVED:
            return sign
        return Glyph(sign.text, rf"\overset{{{MARKS[self.step.verdict].latex}}}{{{sign.latex}}}")

    @property
    def stand_in(self) -> str:
        """What to show for a line that could not be read."""
        return visible(self.step.source) or "(a line that symcheck cannot handle)"

    @property
    def footnotes(self) -> list[Remark]:
        """The remarks, with what a block of aligned maths has no place for."""
        unread = [Remark("", (self.stand_in,))] * (self.line is None)
        return [*unread, *self.remarks, *measured(self.step)]


@dataclass(frozen=True)
class Account:
    report: Report
    layout: Layout
    preamble: list[Remark]
    entries: list[Entry]
    goal: Entry | None

    @property
    def title(self) -> str:
        return visible(self.report.name)

    def chains(self) -> list[list[Entry]]:
        """The runs of steps in which each follows on from the row above."""
        runs: list[list[Entry]] = []
        for entry in self.entries:
            if entry.start is not None or not runs:
                runs.append([])
            runs[-1].append(entry)
        return runs


def alike(entries: Iterable[Entry], said: Callable[[Entry], object]) -> Iterator[Entry]:
    """Neighbours of which the same is said, as one entry with a label such as "2–4"."""
    for _, run in groupby(entries, lambda entry: (said(entry), entry.correction and entry.label)):
        first, *rest = run
        yield replace(first, label=f"{first.label}–{rest[-1].label}") if rest else first


def without_repeats(entries: Iterable[Entry]) -> Iterator[Entry]:
    """A list of facts or guesses that the step above has too is not spelt out again."""
    above: list[Remark] = []
    for entry in entries:
        said = [
            replace(remark, sentence=("the same",))
            if remark.label in ("uses", "guessed") and remark.sentence[1:] and remark in above
            else remark
            for remark in entry.remarks
        ]
        above = entry.remarks
        yield replace(entry, remarks=said)


def account(report: Report, *, stacked: bool) -> Account:
    report = as_authored(report)
    printer = Printer(dict.fromkeys(lines_of(report)), quotations_of(report))
    layout = printer.stacked if stacked else printer.flat
    whole = _steps(report, layout, ())
    symbols = legend.ranges(layout, _worth_declaring(report, layout))
    before = [Remark("for", listing(symbols))] if symbols else []
    return replace(whole, preamble=[*before, *whole.preamble, *_legend(layout)])


def _worth_declaring(report: Report, layout: Layout) -> list[Basic]:
    """All but the indices: those of sums, and the i of an assumption such as pᵢ > 0."""
    lines = (line for step in report.results for line in (step.before, step.after))
    free = frozenset().union(*(free_symbols(line) for line in lines if line is not None))
    return [
        variable
        for variable in layout.names.variables
        if (variable in free or variable not in layout.names.indices)
        and (variable.is_Matrix or not layout.names.is_quoted(variable))
    ]


def lines_of(report: Report) -> Iterator[Basic]:
    """The chain's own lines first, so that its symbols keep their names."""
    yield from (line for s in report.steps for line in (s.before, s.after) if line is not None)
    yield from report.assumptions
    yield from (statement for _, statement in report.cited)
    for step in report.results:
        yield from mentioned(step)
        if step.correction:
            yield from lines_of(step.correction)


def _steps(report: Report, layout: Layout, assumed: tuple[Basic, ...]) -> Account:
    def entry(label: str, step: StepResult, above: Basic | None) -> Entry:
        start = None if step.before is None or step.before == above else layout(step.before).box
        fixed = step.correction
        correction = _steps(fixed, layout, report.assumptions) if fixed else None
        return Entry(label, step, start, _line(step, layout), remarks(step, layout), correction)

    entries, last = [], None
    for number, step in enumerate(report.steps, 1):
        entries.append(entry(str(number), step, last and _continued_from(last, step)))
        last = step
    new = [(layout(fact).box,) for fact in report.assumptions if fact not in assumed]
    preamble = [Remark("assume", listing(new))] if new else []
    for name, statement in report.cited:
        preamble.append(Remark("given", (f"{visible(name)}: ", layout(statement).box)))
    goal = entry("goal", report.goal, report.goal.before) if report.goal else None
    return Account(report, layout, preamble, entries, goal)


def _continued_from(last: StepResult, step: StepResult) -> Basic | None:
    """The line above, unless its row shows a "+ const" that this step would seem to drop."""
    absorbed = (step.relation, step.variables) == (last.relation, last.variables)
    return last.after if last.relation != Relation.UP_TO_CONSTANT or absorbed else None


def _line(step: StepResult, layout: Layout) -> Box | None:
    if step.after is None:
        return None
    if step.relation == Relation.UP_TO_CONSTANT:
        return row(layout(step.after).closed(Binds.SUM).box, boxes.PLUS, words("const"))
    return layout(step.after).box


def _legend(layout: Layout) -> list[Remark]:
    names, index = layout.names, boxes.plain("i")
    sentences: list[tuple[str | Box, ...]] = [
        (legend.definition(layout, named),) for named in legend.definitions(names)
    ]
    for matrix, name in names.rows.items():
        if rows_of(matrix.name) in names.quotations:
            continue
        one = boxes.Script(name.box, index)
        sentences.append((one, " is row ", index, " of ", layout(matrix).box, ", as a column"))
    for name, primed in names.namesakes:
        sentences.append(
            (primed.box, " is primed, as ", name.box, " would stand for something else")
        )
    return [Remark("and" if k else "where", sentence) for k, sentence in enumerate(sentences)]


def place(location: Location) -> str:
    """file:line, short where the file is under the working directory or came with symcheck."""
    path = Path(location.file)
    if path.match("ipykernel_*/*.py") or location.file.startswith("<ipython-input"):
        return f"line {location.line} of its cell"
    if path.is_relative_to(_INSTALLED_IN / "symcheck"):
        location = replace(location, file=str(path.relative_to(_INSTALLED_IN)))
    elif path.is_absolute() and path.is_relative_to(here := Path.cwd()):
        location = replace(location, file=str(path.relative_to(here)))
    return visible(str(location)) if location.file else ""


def headline(report: Report | None, label: str, step: StepResult) -> str:
    """Such as: notes.md:41  step 3 of "Gaussian MLE" is refuted"""
    subject = "the goal" if label == "goal" else f"step {label}"
    state = f"is {step.verdict}"
    if step.expected and not step.erratum_holds:
        state = "is an erratum that does not hold"
    elif step.verdict == Verdict.PROVED and step.kernel_check and not step.kernel_check.passed:
        state = "fails its kernel check"
    chain = f' of "{visible(report.name)}"' if report else ""
    return f"{place(step.location)}  {subject}{chain} {state}".lstrip()


def alerts(reports: Sequence[Report]) -> Iterator[str]:
    """One line for each finding in documents."""
    for report in (report for report in reports if report.from_document):
        for label, step in enumerate(report.steps, 1):
            if step.verdict in FINDINGS:
                slip = f"; likely slip: {visible(step.slip.description)}" if step.slip else ""
                yield headline(report, str(label), step) + slip
