"""A derivation as HTML with MathML, for the exported page and for notebooks."""

from collections.abc import Callable
from html import escape
from importlib.resources import files

from symcheck.printing import reflow
from symcheck.printing.account import MARKS, SIGNS, Account, Entry, place, without_repeats
from symcheck.printing.boxes import Box
from symcheck.printing.mathml import as_mathml
from symcheck.printing.prose import visible
from symcheck.printing.remarks import Remark
from symcheck.printing.tally import badge
from symcheck.report import StepResult, Verdict

Figures = Callable[[Account, StepResult], str]

_PHONE, _DESK = 16, 40  # widths, in em


def style() -> str:
    return files(__package__).joinpath("report.css").read_text(encoding="utf-8")


def maths(box: Box, display: bool = True) -> str:
    """Browsers do not break MathML, so each piece is an element that they can wrap."""
    return "<wbr>".join(as_mathml(part, display) for part in reflow.lines(box, _PHONE, _DESK))


def verdict_label(word: str, verdict: Verdict) -> str:
    return f'<span class="verdict {verdict}">{MARKS[verdict].text} {escape(word)}</span>'


def section(whole: Account, figures: Figures = lambda whole, step: "", anchor: str = "") -> str:
    return (
        f"<section{f' id={anchor}' * bool(anchor)}>"
        f"<header><h2>{escape(whole.title)}</h2>{verdict_label(*badge(whole.report))}</header>"
        f'<p class="place">{escape(place(whole.report.location))}</p>'
        f"{_chain(whole, figures)}</section>"
    )


def _chain(whole: Account, figures: Figures) -> str:
    facts = "".join(
        f"<dt>{remark.label}</dt><dd>{_sentence(remark, display=True)}</dd>"
        for remark in whole.preamble
    )
    steps = without_repeats(filter(None, (*whole.entries, whole.goal)))
    entries = (_entry(whole, entry, figures) for entry in steps)
    return f"<dl>{facts}</dl>" * bool(facts) + "\n".join(entries)


def _entry(whole: Account, entry: Entry, figures: Figures) -> str:
    step = entry.step
    start = (
        f'<div class="row start"><div class="line">{maths(entry.start)}</div></div>'
        if entry.start
        else ""
    )
    line = maths(entry.line) if entry.line else f"<code>{escape(entry.stand_in)}</code>"
    sign = "" if entry.label == "goal" else escape(SIGNS[step.relation].text)
    notes = [f'<p class="why">{escape(visible(step.why))}</p>'] * bool(step.why)
    if step.verdict not in (Verdict.PROVED, Verdict.GIVEN) and step.location.file:
        notes.append(f'<p class="place">{escape(place(step.location))}</p>')
    notes += map(_remark, entry.remarks)
    notes.append(figures(whole, step))
    if entry.correction:
        corrected = _chain(entry.correction, figures)
        notes.append(f'<div class="correction"><p class="label">corrected</p>{corrected}</div>')
    return (
        f'{start}<div class="row step {step.verdict}"><span class="number">{entry.label}</span>'
        f'<span class="sign">{sign}</span><div class="line">{line}</div>'
        f"{verdict_label(step.verdict, step.verdict)}"
        f'<div class="notes">{"".join(notes)}</div></div>'
    )


def _remark(remark: Remark) -> str:
    label = f'<span class="label">{remark.label}:</span> ' * bool(remark.label)
    said = f"<code>{_sentence(remark)}</code>" if remark.verbatim else _sentence(remark)
    return f'<p class="{"urgent" if remark.urgent else "quiet"}">{label}{said}</p>'


def _sentence(remark: Remark, display: bool = False) -> str:
    return "".join(
        escape(part) if isinstance(part, str) else maths(part, display) for part in remark.sentence
    )
