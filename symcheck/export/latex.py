"""Reports as LaTeX: an `align` block for each chain, with verdicts and reasons in its margin."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from symcheck.export.declarations import comment, declarations, heading, variables
from symcheck.printing import reflow
from symcheck.printing.account import Account, Entry, account, alerts, alike
from symcheck.printing.boxes import Box
from symcheck.printing.prose import for_pdflatex, tex_prose, visible
from symcheck.printing.remarks import Remark, Sentence
from symcheck.printing.tally import badge, tally
from symcheck.printing.tex import as_latex
from symcheck.printing.unchecked import short_account
from symcheck.report import Report, Verdict

_PREAMBLE = r"""\documentclass[fleqn]{article}
\usepackage[margin=1in]{geometry}
\usepackage{amsmath, amssymb, graphicx, color}
\definecolor{proved}{rgb}{0, 0.42, 0.18}
\definecolor{given}{rgb}{0.05, 0.33, 0.6}
\definecolor{open}{rgb}{0.68, 0.38, 0}
\definecolor{refuted}{rgb}{0.78, 0.05, 0.05}
\setlength{\mathindent}{1em}
\allowdisplaybreaks
\begin{document}"""
_FRAGMENT = (
    r"% Needs \usepackage{amsmath, amssymb, graphicx}." + "\n" + r"\begingroup\allowdisplaybreaks"
)
_OPEN = (Verdict.CONDITIONAL, Verdict.UNKNOWN, Verdict.UNREAD, Verdict.SUSPECT)
_MARGIN = 0.23  # of the line's width
_LONGEST_IN_MARGIN = 110  # characters; a longer reason goes below the block
_SAME_PAGE = r" \\*"  # ends a row that the next one must follow
_LONG_WORD = re.compile(r"\S{18}(?=\S)")


@dataclass(frozen=True)
class Page:
    width: float  # in em
    coloured: bool

    @property
    def room(self) -> float:
        """For a formula, beside its sign and the margin."""
        return self.width * (1 - _MARGIN) - 3.6

    def verdict(self, word: str, verdict: Verdict) -> str:
        said = word if verdict == Verdict.PROVED else rf"\textbf{{{word}}}"
        colour = "open" if verdict in _OPEN else verdict.value
        return rf"\textcolor{{{colour}}}{{{said}}}" if self.coloured else said


def render(reports: Sequence[Report], fragment: bool) -> str:
    # A fragment must fit the narrow page of a plain article.
    page = Page(34.5, coloured=False) if fragment else Page(46.9, coloured=True)
    lines = [_FRAGMENT] if fragment else [_PREAMBLE, *_summary(reports, page)]
    for report in reports:
        lines += _derivation(account(report, stacked=True), page)
    return "\n".join([*lines, r"\endgroup" if fragment else r"\end{document}"]) + "\n"


def _summary(reports: Sequence[Report], page: Page) -> Iterator[str]:
    total = tally(reports)
    counts = ", ".join(page.verdict(*count) for count in total.counts)
    outcome = " ".join(page.verdict(_prose(said), verdict) for said, verdict in total.outcome)
    details = "".join(f" {_prose(detail)}." for detail in total.details)
    yield r"\section*{Derivations checked by symcheck}"
    coverage = "".join(rf"\textbf{{{said}}} " for said in total.coverage)
    yield rf"{{\raggedright {coverage}{outcome}\par\smallskip"
    yield from (_paragraph(_prose(line)) + r"\smallskip" for line in alerts(reports))
    for number, (count, said) in enumerate(short_account(reports)):
        yield from [r"Not checked:\par"] * (not number)
        yield _paragraph(rf"\makebox[2.78em][l]{{\quad {count}}}{_prose(said)}") + r"\smallskip"
    yield rf"{total.heading}{': ' * bool(counts)}{counts}.{details}\par\smallskip"
    yield rf"\small {total.key}\par}}"


def _derivation(whole: Account, page: Page) -> Iterator[str]:
    verdict = page.verdict(*badge(whole.report))
    yield ""
    title = _prose(whole.title)
    yield rf"\subsection*{{\raggedright {title} \quad {{\normalfont\small {verdict}}}}}"
    yield from map(comment, declarations(whole))
    yield from _body(whole, page, heading(whole))


def _body(whole: Account, page: Page, instruction: str) -> Iterator[str]:
    for remark in whole.preamble:
        said = _sentence(remark.sentence, page, r"\displaystyle ")
        yield _paragraph(rf"\makebox[3.7em][l]{{\textit{{{remark.label}}}}}{said}", "5em")
        yield r"\nopagebreak"
    for chain in whole.chains():
        yield comment(instruction)
        if symbols := next((e.step.variables for e in chain if e.step.variables), ()):
            yield comment(variables(whole.layout, symbols))
        yield from _block(chain, page)
        for entry in alike(chain, _remarks):
            yield from _notes(entry, page)
    if goal := whole.goal:
        verdict = page.verdict(goal.step.verdict, goal.step.verdict)
        stated = _sentence((goal.line or goal.stand_in,), page)
        yield _paragraph(rf"\smallskip\textit{{goal}}\enspace {stated}\quad {verdict}")
        yield from _notes(goal, page)


def _block(chain: list[Entry], page: Page) -> Iterator[str]:
    start = _rows(chain[0].start, r"\quad", page) if chain[0].start else []
    rows = [(row, _SAME_PAGE, "") for row in start]
    for entry in chain:
        if entry.line:
            first, *rest = _rows(entry.line, entry.sign.latex, page)
        else:
            first, rest = rf"&{entry.sign.latex} \text{{(not read)}}", []
        trust = f" {comment('given')}" * (entry.step.verdict == Verdict.GIVEN)
        # The margin goes with the last row, or a long reason would push the rows apart.
        formula = [(first, _SAME_PAGE, trust), *((row, _SAME_PAGE, "") for row in rest)]
        last, _, remark = formula.pop()
        rows += [*formula, (f"{last} {_margin(entry, page)}", r" \\", remark)]
    yield r"\vspace{-0.8\baselineskip}\begin{align*}"
    for number, (row, end, remark) in enumerate(rows, 1):
        yield "  " + row + end * (number < len(rows)) + remark
    yield r"\end{align*}\par"


def _rows(line: Box, sign: str, page: Page) -> list[str]:
    first, *rest = reflow.rows(line, page.room)
    later = (rf"&\qquad {{}} {_fitted(row, page.room - reflow.INDENT)}" for row in rest)
    return [f"&{sign} {_fitted(first, page.room)}", *later]


def _fitted(row: Box, room: float) -> str:
    """What cannot break, such as a wide matrix, shrinks if LaTeX's own measure calls for it."""
    formula = for_pdflatex(as_latex(row)).strip()
    if reflow.width(row) <= room:
        return formula
    size = rf"\ifdim\width>{room:.1f}em {room:.1f}em\else\width\fi"
    return rf"\resizebox{{{size}}}{{!}}{{\ensuremath{{\displaystyle {formula}}}}}"


def _margin(entry: Entry, page: Page) -> str:
    step = entry.step
    said = f"({entry.label}) {page.verdict(step.verdict, step.verdict)}"
    if step.why and _fits_margin(entry):
        said += f": {_prose(step.why)}"
    return rf"\tag*{{\parbox[t]{{{_MARGIN}\linewidth}}{{\footnotesize\raggedright {said}\strut}}}}"


def _fits_margin(entry: Entry) -> bool:
    return len(_prose(entry.step.why)) <= _LONGEST_IN_MARGIN


def _remarks(entry: Entry) -> list[Remark]:
    return [Remark("", (entry.step.why,))] * (not _fits_margin(entry)) + entry.footnotes


def _notes(entry: Entry, page: Page) -> Iterator[str]:
    remarks = _remarks(entry)
    said = (f"{r.label}: " * bool(r.label) + _remark(r, page) for r in remarks)
    if remarks:
        yield _paragraph(rf"\small\makebox[3em][l]{{({entry.label})}}" + r" \newline ".join(said))
    if entry.correction:
        yield _paragraph(rf"\smallskip\textit{{Step {entry.label}, corrected:}}") + r"\nopagebreak"
        yield from _body(entry.correction, page, "skip")


def _remark(remark: Remark, page: Page) -> str:
    """In what is to be copied, two hyphens must not become a dash."""
    said = _sentence(remark.sentence, page)
    return rf"\texttt{{{said.replace('--', '-{}-')}}}" if remark.verbatim else said


def _paragraph(content: str, indent: str = "2.78em") -> str:
    return rf"{{\raggedright\noindent\hangindent={indent}\lineskip=3pt {content}\par}}"


def _sentence(sentence: Sentence, page: Page, style: str = "") -> str:
    return "".join(_prose(p) if isinstance(p, str) else _inline(p, page, style) for p in sentence)


def _inline(box: Box, page: Page, style: str) -> str:
    r"""\ensuremath, not dollars: reading back, a remark's formula must not count as a step."""
    first, *rest = (_fitted(row, page.room) for row in reflow.rows(box, page.room))
    return " ".join(
        rf"\ensuremath{{{style}{row}}}" for row in (first, *("{}" + row for row in rest))
    )


def _prose(words: str) -> str:
    """A path or an address may break anywhere."""
    parts = _LONG_WORD.sub("\\g<0>\n", visible(words)).split("\n")
    return r"\allowbreak{}".join(map(tex_prose, parts))
