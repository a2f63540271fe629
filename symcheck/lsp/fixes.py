"""Quick fixes. Each is offered only after the edited text has been read again and checked."""

import re
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager
from dataclasses import replace
from itertools import islice

from sympy import Basic
from sympy.core.relational import Relational

from symcheck.documents.argument.steps import Step
from symcheck.documents.sources.project import LATEX
from symcheck.documents.sources.tokens import Unreadable, tokenize
from symcheck.documents.verdicts.outcomes import Outcome, comment
from symcheck.errors import InputError
from symcheck.lsp.corrections import proposals
from symcheck.lsp.lines import Lines, changed
from symcheck.lsp.messages import Change, Fix, Job
from symcheck.lsp.reading import Reading
from symcheck.lsp.rounds import Memory, Revision, Round
from symcheck.lsp.units import Spellings, units_of
from symcheck.printing import Printer
from symcheck.printing.authors import restated
from symcheck.report import StepResult, Verdict

Attended = Callable[[bytes], AbstractContextManager[None]]
_SECONDS = 5.0  # after which only the last and boldest proposal is tried
_NEIGHBOURS = 40  # formulas that show the author's spelling
_RELATIONS = {"<=": r"\le", ">=": r"\ge", "<": "<", ">": ">"}
_OPPOSITES = str.maketrans("lg<>≤≥", "gl><≥≤")
_MARGIN = re.compile(r"[ \t>]*")
_SETTLING = (Verdict.PROVED, Verdict.GIVEN, Verdict.REFUTED)


class _Trial(Round):
    """Checks one step afresh, and takes the others as they were. It leaves no trace."""

    def __init__(self, memory: Memory, attended: Attended) -> None:
        super().__init__(Memory(dict(memory.entries), dict(memory.answers), memory.blocks))
        self.attended = attended
        self.step: Step | None = None

    def accepts(self, step: Step, key: bytes) -> bool:
        return step is not self.step

    def attempt(self, step: Step, key: bytes, check: Callable[[], Outcome]) -> Outcome | None:
        if step is not self.step:
            return None
        with self.attended(key):
            return check()

    def result(self, part: Revision, step: Step) -> StepResult:
        self.step = step
        part.reports(lambda place: place == step.block.formula.place)
        return part.results[step]


def fixes_for(job: Job, memory: Memory, attended: Attended) -> list[Fix]:
    """For the step at the job's place."""
    trial, lines = _Trial(memory, attended), Lines(job.buffer.text)
    steps = Reading(job, trial).steps()
    assert job.place
    end = lines.span(job.place)[1]
    number = next((k for k, (_, s) in enumerate(steps) if lines.span(s.after.place)[1] == end), -1)
    if number < 0:
        return []
    part, step = steps[number]
    result = trial.result(part, step)

    def verdict_after(changes: Iterable[Change]) -> Verdict | None:
        again = _Trial(memory, attended)
        try:
            edited = Reading(job, again, changed(lines.text, changes)).steps()
        except InputError:
            return None
        return again.result(*edited[number]).verdict if len(edited) == len(steps) else None

    fixes = []
    candidates = _corrections(part, step, result, lines)
    if found := next((c for c in _in_time(candidates) if verdict_after(c) == Verdict.PROVED), None):
        fixes.append(Fix(_title(found, step, result, lines), found, is_correction=True))
    for remark in _comments(result):
        for change in _insertions(remark, step, lines, job.buffer.path.suffix.lower() in LATEX):
            if (verdict := verdict_after([change])) in _SETTLING and verdict != result.verdict:
                fixes.append(Fix(f"Add {remark} (the step is then {verdict})", (change,), False))
                break
    return fixes


def _in_time(candidates: list[tuple[Change, ...]]) -> Iterator[tuple[Change, ...]]:
    deadline = time.process_time() + _SECONDS
    yield from (each for each in candidates[:-1] if time.process_time() < deadline)
    yield from candidates[-1:]


def _corrections(
    part: Revision, step: Step, result: StepResult, lines: Lines
) -> list[tuple[Change, ...]]:
    if not result.slip or result.after is None:
        return []
    corrected, block = result.slip.corrected, step.block
    blocks = [b for b in part.page.blocks.values() if b.formula.place.file == result.location.file]
    blocks.sort(key=lambda other: abs(other.formula.place.line - step.after.place.line))
    formulas = [b.formula.tokens for b in islice(blocks, _NEIGHBOURS) if b.formula.place.column]
    try:
        spellings = Spellings((f for f in formulas if all(t.place.column for t in f)), lines)
        if isinstance(corrected, Relational) and corrected.args == (result.before, result.after):
            return [(_turned(_RELATIONS[corrected.rel_op], step, lines, spellings),)]
        start, end = lines.span(result.location)
        spans = ((token, lines.span(token.place)) for token in block.formula.tokens)
        source = units_of([token for token, (a, b) in spans if a < end and start < b], lines)
        shown = [restated(line, result.notation) for line in (result.after, corrected)]
        wrong, right = map(_printer(shown, result).latex, shown)
        return list(proposals(source, wrong, right, lines.text, spellings))
    except Unreadable:
        return []


def _printer(lines: list[Basic], result: StepResult) -> Printer:
    return Printer(lines, result.notation.quotations if result.notation else None)


def _turned(relation: str, step: Step, lines: Lines, spellings: Spellings) -> Change:
    r"""\leq becomes \geq, not \ge."""
    start, end = lines.span(step.link.place)
    mirrored = re.sub(r"^\\?.", lambda found: found[0].translate(_OPPOSITES), lines.text[start:end])
    wanted, mirror = (units_of(tokenize(text)) for text in (relation, mirrored))
    is_mirrored = [unit.key for unit in mirror] == [wanted[0].key]
    text = mirrored if is_mirrored else next(spellings.applied(wanted)).text
    return Change(start, end, text + " " * (text[-1] + lines.text[end : end + 1]).isalpha())


def _title(changes: tuple[Change, ...], step: Step, result: StepResult, lines: Lines) -> str:
    start, end = lines.span(result.location)
    start = min(start, *(change.start for change in changes))
    end = max(end, *(change.end for change in changes))
    moved = [replace(each, start=each.start - start, end=each.end - start) for each in changes]
    line = " ".join(changed(lines.text[start:end], moved).split())
    assert result.slip
    return f"Change to {line}" if len(line) <= 70 else f"Correct {result.slip.description}"


def _comments(result: StepResult) -> list[str]:
    found = [result.declaration]
    if (missing := result.missing_assumption) is not None:
        shown = restated(missing, result.notation)
        clause = f"assume {_printer([shown], result).latex(shown)}"
        found.append(comment(clause, result.location))
    return [remark for remark in dict.fromkeys(found) if remark]


def _insertions(remark: str, step: Step, lines: Lines, is_latex: bool) -> Iterator[Change]:
    """On a line above the formula; in running Markdown, just before it."""
    place = step.block.formula.place
    start, at = lines.bounds(place.line)[0], lines.span(place)[0]
    margin = _MARGIN.match(lines.text, start)
    assert margin
    if is_latex or margin.end() >= at:
        yield Change(
            start, start, margin[0].replace(">", ">" * (not is_latex)) + remark + lines.ending
        )
    if margin.end() < at:
        yield Change(at, at, remark + (lines.ending if is_latex else " "))
