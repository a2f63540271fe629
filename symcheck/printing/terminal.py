"""The proof table, and the short report on documents.

Rows are laid out here and handed to rich as segments: its tables measure every cell several times,
and would break a formula anywhere. Segments are never read as markup.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from rich.cells import cell_len
from rich.console import Console
from rich.segment import Segment, Segments
from rich.style import Style

from symcheck.printing.account import (
    MARKS,
    Account,
    Entry,
    account,
    headline,
    place,
    without_repeats,
)
from symcheck.printing.breaking import wrap
from symcheck.printing.prose import visible
from symcheck.printing.remarks import Remark, Sentence
from symcheck.printing.tally import badge, counted, standing, tally
from symcheck.printing.unchecked import listed_places, short_account
from symcheck.printing.unicode import as_text
from symcheck.report import FINDINGS, Report, StepResult, Verdict

Line = list[tuple[str, str]]  # (text, style)

COLOURS = {
    Verdict.PROVED: "green",
    Verdict.GIVEN: "cyan",
    Verdict.CONDITIONAL: "yellow",
    Verdict.UNREAD: "yellow",
    Verdict.UNKNOWN: "yellow",
    Verdict.SUSPECT: "magenta",
    Verdict.REFUTED: "bold red",
}
NARROWEST, WIDEST = 44, 110
_MARGIN = 7  # a step's number and sign
_VERDICT = 14
_ERROR = 9
_LABEL = 9


@dataclass
class Table:
    console: Console
    verbose: bool = False  # documents get their whole table too, each line with its source
    quiet: bool = False  # only the derivations that need attention
    _ready: dict[int, tuple[Report, list[Line]]] = field(default_factory=dict)  # by identity

    def prepare(self, reports: Sequence[Report]) -> None:
        """Lay out reports that will be shown later."""
        for report in reports:
            wanted = not self.quiet or any(_needs_attention(report, s) for s in report.results)
            if wanted and not self._is_brief(report) and id(report) not in self._ready:
                lines = [*_report(report, _width(self.console), self.verbose), []]
                self._ready[id(report)] = report, lines

    def show(self, reports: Sequence[Report], errors: int = 0) -> None:
        """Each derivation, then the summary."""
        self.prepare(reports)
        for report in reports:
            if id(report) in self._ready:
                _write(self._ready[id(report)][1], self.console)
        width = _width(self.console)
        brief = [report for report in reports if self._is_brief(report)]
        lines: list[Line] = [[("─" * width, "dim")]] * (len(brief) < len(reports))
        for sentence in tally(reports).coverage:
            lines += _paragraph(sentence, "bold", 0, width)
        lines += [line for report in brief for line in _findings(report, width)]
        lines += [[]] * bool(brief)
        for report in reports if len(reports) > 1 else ():
            for label, step in _labelled(report):
                if _needs_attention(report, step) and not self._is_brief(report):
                    lines += _headline(headline(report, label, step), step, 0, width)
        if not self.quiet:
            lines += _open_steps(reports, bool(brief), width)
        _write([*lines, *_summary(reports, errors, width)], self.console)

    def _is_brief(self, report: Report) -> bool:
        return report.from_document and not self.verbose


def show_report(report: Report, console: Console) -> None:
    _write(list(_report(report, _width(console), verbose=False)), console)


def _findings(report: Report, width: int) -> Iterator[Line]:
    """Each stands alone, with the definitions that it needs."""
    for label, step in _labelled(report):
        if step.verdict not in FINDINGS:
            continue
        whole = account(replace(report, steps=(step,)), stacked=False)
        (entry,) = whole.entries
        yield []
        yield from _headline(headline(report, label, step), step, 0, width)
        yield from _rows(entry, "", width)
        if entry.line and step.source:
            yield from _paragraph(f"written as: {visible(step.source)}", "dim", _MARGIN, width)
        yield from _remarks(entry, width)
        where = [remark for remark in whole.preamble if remark.label in ("where", "and")]
        yield from _preamble(replace(whole, preamble=where), _MARGIN, width)


def _open_steps(reports: Sequence[Report], is_brief: bool, width: int) -> Iterator[Line]:
    """Of documents: the claims that were not checked, and those that need a condition."""
    steps = (step for report in reports if report.from_document for step in report.steps)
    places = [step.location for step in steps if step.verdict == Verdict.CONDITIONAL]
    needs = f"needs a condition that the page does not state ({listed_places(places, reports)})"
    sections = {
        "Not checked": short_account(reports),
        "Conditional": [(len(places), needs)] * bool(places and is_brief),
    }
    for title, rows in sections.items():
        yield from [[(title, "bold")]] * bool(rows)
        for count, words in rows:
            first, *rest = wrap(words, width - _MARGIN, 2)
            yield [(f"{count}  ".rjust(_MARGIN), "yellow"), (first, "")]
            yield from ([(" " * _MARGIN + line, "")] for line in rest)
    if any(sections.values()):
        advice = "--verbose shows each step, as it was read, and why it is open."
        yield from _paragraph(advice, "dim", 0, width) * is_brief
        yield []


def _summary(reports: Sequence[Report], errors: int, width: int) -> list[Line]:
    """`errors` counts what got no report. A run that has any never ends in words of success."""
    total = tally(reports)
    lines: list[Line] = []
    counts: Line = [(total.heading + ":" * bool(total.counts), "bold")]
    for number, (count, verdict) in enumerate(total.counts, 1):
        said = f" {count}" + "," * (number < len(total.counts))
        if sum(cell_len(text) for text, _ in counts) + len(said) > width:
            lines.append(counts)
            counts = [(" ", "")]
        counts.append((said, COLOURS[verdict]))
    lines.append(counts)
    for detail in total.details:
        lines += _paragraph(detail, "", 0, width)
    outcome = [last for last in total.outcome if not errors or last[1] != Verdict.PROVED]
    if errors:
        outcome.append(
            (f"Not everything was checked: {counted(errors, 'error')}.", Verdict.REFUTED)
        )
    for sentence, verdict in outcome:
        lines += _paragraph(sentence, f"bold {COLOURS[verdict]}", 0, width)
    return lines


def explain(report: Report, step: StepResult) -> str:
    """Where a step is, what became of it and what to try, as plain text."""
    whole = account(report, stacked=False)
    entries = filter(None, (*whole.entries, whole.goal))
    entry = next(entry for entry, own in zip(entries, report.results) if own is step)
    lines = [headline(report, entry.label, step)]
    if entry.step.before is not None:
        lines.append(f"    {as_text(whole.layout(entry.step.before).box)}")
    lines.append(f"  {entry.sign.text} {as_text(entry.line) if entry.line else entry.stand_in}")
    where = [remark for remark in whole.preamble if remark.label in ("where", "and")]
    return "\n".join([*lines, *(f"  {_said(remark)}" for remark in (*entry.remarks, *where))])


def _width(console: Console) -> int:
    return max(NARROWEST, min(console.width, WIDEST))


def _write(lines: list[Line], console: Console) -> None:
    segments = []
    for line in lines:
        segments += [Segment(text, Style.parse(style) if style else None) for text, style in line]
        segments.append(Segment.line())
    console.print(Segments(segments), crop=False, end="")


def _labelled(report: Report) -> Iterator[tuple[str, StepResult]]:
    for number, step in enumerate(report.results, 1):
        yield "goal" if number > len(report.steps) else str(number), step


def _needs_attention(report: Report, step: StepResult) -> bool:
    """In a document, an open step is everyday."""
    calm = (Verdict.PROVED, Verdict.GIVEN)
    return standing(step) in FINDINGS or not (report.from_document or standing(step) in calm)


def _report(report: Report, width: int, verbose: bool) -> Iterator[Line]:
    whole, (word, verdict) = account(report, stacked=False), badge(report)
    *first, last = wrap(whole.title, width - len(word) - 4)
    yield from ([(line, "bold")] for line in first)
    rule = "─" * (width - cell_len(last) - len(word) - 2)
    yield [(last, "bold"), (f" {rule} ", "dim"), (word, COLOURS[verdict])]
    measured = any(_gradient_error(step) for step in report.steps)
    if (where := place(report.location)) or measured:
        heading = "fd error".rjust(width - cell_len(where)) if measured else ""
        fits = cell_len(where) < width - _ERROR
        yield [(where + heading * fits, "dim")]
    yield from _preamble(whole, 2, width)
    for entry in without_repeats(filter(None, (*whole.entries, whole.goal))):
        yield from _entry(whole, entry, width, verbose)


def _preamble(whole: Account, indent: int, width: int) -> Iterator[Line]:
    for remark in whole.preamble:
        label = remark.label
        for line in wrap(_sentence(remark.sentence), width - indent - _LABEL + 2, 2):
            yield [(" " * indent + label.ljust(_LABEL - 2), "dim"), (line, "")]
            label = ""


def _entry(whole: Account, entry: Entry, width: int, verbose: bool) -> Iterator[Line]:
    step = entry.step
    yield from _rows(entry, entry.label, width)
    if verbose and step.source and entry.line:
        source = f"read from line {step.line}: {visible(step.source)}"
        yield from _paragraph(source, "dim", _MARGIN, width)
    if step.why:
        yield from _paragraph(visible(step.why), "dim italic", _MARGIN, width)
    if _needs_attention(whole.report, step):
        said = headline(whole.report, entry.label, step)
        if cell_len(said) > width - _MARGIN:  # the name is just above
            said = headline(None, entry.label, step)
        yield from _headline(said, step, _MARGIN, width)
    elif standing(step) not in (Verdict.PROVED, Verdict.GIVEN) and place(step.location):
        yield [(" " * _MARGIN + place(step.location), "dim")]
    yield from _remarks(entry, width)
    if correction := entry.correction:
        yield [(" " * _MARGIN + "corrected:", "cyan")]
        yield from _preamble(correction, _MARGIN, width)
        for inner in correction.entries:
            same_start = inner is correction.entries[0] and inner.step.before == step.before
            yield from _rows(inner, "", width, with_start=not same_start)
            yield from _remarks(inner, width)


def _rows(entry: Entry, label: str, width: int, with_start: bool = True) -> Iterator[Line]:
    step, room = entry.step, width - _MARGIN - _VERDICT - _ERROR + 2
    if entry.start and with_start:
        yield from _paragraph(as_text(entry.start), "", _MARGIN, width - _ERROR)
    line = as_text(entry.line) if entry.line else entry.stand_in
    first, *rest = wrap(line, room - 1, 2, later=width - _MARGIN)
    sign = " " if label == "goal" else entry.sign.text
    verdict, error = f"{MARKS[step.verdict].text} {step.verdict}", _gradient_error(step)
    yield [
        (label.rjust(4), "dim"),
        (f" {sign} {first}{' ' * (room - cell_len(first))}", ""),
        (verdict, COLOURS[step.verdict]),
        (error.rjust(_VERDICT + _ERROR - 2 - len(verdict)) if error else "", "dim"),
    ]
    yield from ([(" " * _MARGIN + line, "")] for line in rest)


def _gradient_error(step: StepResult) -> str:
    error = step.kernel_check and step.kernel_check.gradient_error
    return "" if error is None else f"{error:.0e}" if error else "0"


def _headline(text: str, step: StepResult, indent: int, width: int) -> list[Line]:
    """file:line is never broken, so that it can be clicked."""
    where, style = place(step.location), COLOURS[standing(step)]
    if cell_len(text) <= width - indent or not where:
        return _paragraph(text, style, indent, width)
    rest = _paragraph(text.removeprefix(where).lstrip(), style, indent + 2, width)
    return [[(" " * indent + where, style)], *rest]


def _remarks(entry: Entry, width: int) -> Iterator[Line]:
    for remark in entry.remarks:
        if remark.verbatim:
            yield [(f"{' ' * _MARGIN}{remark.label}:", "")]
            yield [(" " * (_MARGIN + 2) + _sentence(remark.sentence), "bold")]
        else:
            yield from _paragraph(_said(remark), "" if remark.urgent else "dim", _MARGIN, width)


def _paragraph(text: str, style: str, indent: int, width: int) -> list[Line]:
    return [[(" " * indent + line, style)] for line in wrap(text, width - indent, 2)]


def _said(remark: Remark) -> str:
    return f"{remark.label}: " * bool(remark.label) + _sentence(remark.sentence)


def _sentence(sentence: Sentence) -> str:
    return "".join(part if isinstance(part, str) else as_text(part) for part in sentence)
