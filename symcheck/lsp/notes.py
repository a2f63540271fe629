"""What a diagnostic and a hover say about a step, in the words of every other report."""

import re
from dataclasses import replace

from symcheck.errors import Location
from symcheck.lsp.messages import Note
from symcheck.printing.account import SIGNS, account
from symcheck.printing.prose import visible
from symcheck.printing.remarks import Remark
from symcheck.printing.tally import standing
from symcheck.printing.unicode import as_text
from symcheck.report import Report, StepResult

_MARKUP = re.compile(r"[\\`*_\[\]<>$&~|]|^[#+-]|(?<=\w):(?=//)")


def note_on(step: StepResult, whole: Report | None = None) -> Note:
    """`whole` lends its assumptions. A comment to add is left to a quick fix, which tries it."""
    steps = (replace(step, declaration=""),)
    told = account(replace(whole or Report("", ()), steps=steps, goal=None), stacked=False)
    entry, state = told.entries[0], standing(step).value
    heading = f"{step.verdict} ({step.premise})" if step.premise else step.verdict.value
    reading = [as_text(entry.start)] if entry.start else []
    if entry.line:
        reading += [f"{SIGNS[step.relation].text} " * bool(reading) + as_text(entry.line)]
    reading = reading or [visible(step.source)] * bool(step.source)
    urgent = [_plain(remark) for remark in entry.remarks if remark.urgent]
    gist = f"likely slip: {visible(step.slip.description)}" if step.slip else "".join(urgent[:1])
    said = [*entry.remarks, *told.preamble]
    fence = _fence(" ".join(reading), 3)
    code = [f"{fence}text\n" + "\n".join(reading) + f"\n{fence}"] * bool(reading)
    return Note(
        step.location,
        state,
        "; ".join(filter(None, (heading, gist))),
        "\n".join([f"symcheck: {heading}", *reading, *map(_plain, said)]),
        "\n\n".join([f"symcheck: **{heading}**", *code, *map(_markdown, said)]),
        may_be_fixed=bool(step.slip or step.declaration) or step.missing_assumption is not None,
    )


def plain_note(place: Location, state: str, message: str) -> Note:
    text = f"symcheck: {visible(message)}"
    return Note(place, state, visible(message), text, _escaped(text))


def _plain(remark: Remark) -> str:
    parts = (part if isinstance(part, str) else as_text(part) for part in remark.sentence)
    return _labelled(remark, "".join(parts))


def _markdown(remark: Remark) -> str:
    def shown(text: str, is_code: bool) -> str:
        return f"{_fence(text, 1)} {text} {_fence(text, 1)}" if is_code else _escaped(text)

    parts = (
        shown(part, remark.verbatim) if isinstance(part, str) else shown(as_text(part), False)
        for part in remark.sentence
    )
    return _labelled(remark, "".join(parts))


def _labelled(remark: Remark, text: str) -> str:
    gap = " " if remark.label in ("for", "where", "and") else ": "
    return remark.label + gap + text if remark.label else text


def _escaped(text: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", text)


def _fence(text: str, least: int) -> str:
    return "`" * max([least, *(len(run) + 1 for run in re.findall("`+", text))])
