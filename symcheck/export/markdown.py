"""Reports as Markdown, in the dialect of maths that GitHub renders."""

import re
from collections.abc import Iterator, Sequence

from symcheck.export.declarations import declarations, heading, variables
from symcheck.printing import reflow
from symcheck.printing.account import MARKS, Account, Entry, account, alerts, alike
from symcheck.printing.boxes import Box
from symcheck.printing.prose import visible
from symcheck.printing.remarks import Sentence
from symcheck.printing.tally import badge, tally
from symcheck.printing.tex import as_latex
from symcheck.printing.unchecked import short_account
from symcheck.report import Report, Verdict

_ROOM = 36  # em
_MARKUP = re.compile(r"[\\`*_\[\]<>&$|~#]")
_OPERATOR = re.compile(r"\\operatorname\*?\{(\w+)\}")


def render(reports: Sequence[Report], fragment: bool) -> str:
    blocks = [] if fragment else ["# Derivations checked by symcheck", *_summary(reports)]
    for report in reports:
        whole = account(report, stacked=True)
        blocks += [f"## {_prose(whole.title)}", _verdict(*badge(report))]
        blocks += [
            "\n".join(map(_comment, declarations(whole))),
            *_body(whole, heading(whole)),
        ]
    return "\n\n".join(blocks) + "\n"


def _summary(reports: Sequence[Report]) -> Iterator[str]:
    total = tally(reports)
    outcome = (f"**{_prose(said)}**" for said, _ in total.outcome)
    details = (f"{detail}." for detail in total.details)
    yield " ".join([*total.coverage, total.sentence, *details, *outcome])
    if findings := [f"- at {_prose(line)}" for line in alerts(reports)]:
        yield "\n".join(findings)
    if gaps := [f"- {count}: {_prose(said)}" for count, said in short_account(reports)]:
        yield from ("Not checked:", "\n".join(gaps))
    yield total.key


def _comment(clause: str) -> str:
    return f"<!-- symcheck: {clause.replace('-->', '-- >').replace('--!>', '--! >')} -->"


def _body(whole: Account, instruction: str) -> Iterator[str]:
    if whole.preamble:
        yield "\n".join(f"- *{r.label}* {_sentence(r.sentence)}" for r in whole.preamble)
    for chain in whole.chains():
        yield _comment(instruction)
        if symbols := next((e.step.variables for e in chain if e.step.variables), ()):
            yield _comment(variables(whole.layout, symbols))
        yield _block(chain)
        runs = alike(chain, lambda entry: (entry.step.verdict, entry.step.why, entry.footnotes))
        if items := [_item(entry, "") for entry in runs if entry.step.why or entry.footnotes]:
            yield "\n".join(items)
        for entry in chain:
            if entry.correction:
                yield f"Step {entry.label}, corrected:"
                yield from _body(entry.correction, "skip")
    if goal := whole.goal:
        yield _item(goal, f" {_sentence((goal.line or goal.stand_in,))}")


def _block(chain: list[Entry]) -> str:
    rows = _rows(chain[0].start, r"\quad") if chain[0].start else []
    for entry in chain:
        sign = entry.sign.latex
        first, *rest = _rows(entry.line, sign) if entry.line else [rf"&{sign} \text{{(not read)}}"]
        rows += [rf"{first} && \text{{({entry.label}) {entry.step.verdict}}}", *rest]
    body = _for_github(" \\\\\n".join(rows))
    return f"```math\n\\begin{{aligned}}\n{body}\n\\end{{aligned}}\n```"


def _rows(line: Box, sign: str) -> list[str]:
    first, *rest = map(as_latex, reflow.rows(line, _ROOM))
    return [f"&{sign} {first}", *(rf"&\qquad {{}} {latex}" for latex in rest)]


def _item(entry: Entry, subject: str) -> str:
    step = entry.step
    why = f": {_prose(step.why)}" * bool(step.why)
    lines = [f"- ({entry.label}){subject} {_verdict(step.verdict, step.verdict)}{why}"]
    for remark in entry.footnotes:
        said = f"{remark.label}: " * bool(remark.label) + _sentence(remark.sentence)
        # Text that opens an item could also open a list or a rule.
        lines.append("  - " + re.sub(r"^(\d*)([-+.)])", r"\1\\\2", said))
    return "\n".join(lines)


def _verdict(word: str, verdict: Verdict) -> str:
    return f"{MARKS[verdict].text} " + (word if verdict == Verdict.PROVED else f"**{word}**")


def _sentence(sentence: Sentence) -> str:
    return "".join(
        _prose(part) if isinstance(part, str) else f"$`{_for_github(as_latex(part)).strip()}`$"
        for part in sentence
    )


def _for_github(latex: str) -> str:
    r"""GitHub refuses \operatorname, and may take < for the start of a tag."""
    latex = _OPERATOR.sub(r"\\mathop{\\mathrm{\1}}", latex)
    return latex.replace("<", r"\lt ").replace(">", r"\gt ")


def _prose(words: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", visible(words))
