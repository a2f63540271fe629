"""What there is to say about a step, in the words that every format uses."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from sympy import Basic

from symcheck.claim import Relation
from symcheck.printing import boxes
from symcheck.printing.boxes import Box
from symcheck.printing.layout import Layout
from symcheck.printing.prose import visible
from symcheck.report import Counterexample, KernelCheck, StepResult, Verdict

Sentence = tuple[str | Box, ...]  # prose and maths
_MINUS = re.compile(r"(?<![a-z])-")


@dataclass(frozen=True)
class Remark:
    label: str
    sentence: Sentence
    urgent: bool = False  # else it is background, and is set more quietly
    verbatim: bool = False  # source code, to be copied


def listing(items: Iterable[Sentence], separator: str = "; ") -> Sentence:
    return tuple(part for item in items for part in (separator, *item))[1:]


def mentioned(step: StepResult) -> Iterator[Basic]:
    """Every expression that a step or its remarks show."""
    point = step.counterexample.point if step.counterexample else ()
    parts = (
        *(step.before, step.after, *step.variables, *step.facts, *step.conditions),
        *(step.missing_assumption, step.leftover, step.slip and step.slip.corrected),
        *(part for setting in point for part in setting),
    )
    return (part for part in parts if isinstance(part, Basic))


def remarks(step: StepResult, layout: Layout) -> list[Remark]:
    """The most useful first. The author's `why` is not among them."""

    def shown(*items: Basic | str | None, separator: str = "; ") -> Sentence:
        present = (item for item in items if item is not None and item != "")
        parts = (visible(item) if isinstance(item, str) else layout(item).box for item in present)
        return listing(((part,) for part in parts), separator)

    slip = step.slip and (visible(step.slip.description),)
    constant = "a factor" if step.relation == Relation.PROPORTIONAL else "a term"
    where = " above the formula" * bool(step.location.file)
    found = [
        Remark("", _counterexample(step.counterexample, layout), urgent=True),
        Remark("", shown(step.reason), urgent=True),
        Remark("likely slip", slip or (), urgent=True),
        Remark("proved if it reads", shown(step.slip and step.slip.corrected), urgent=True),
        Remark("proved if you assume", shown(step.missing_assumption), urgent=True),
        Remark("holds if", shown(*step.conditions), urgent=True),
        Remark("left after cancelling", shown(step.leftover), urgent=True),
        Remark("", shown(_SAMPLES[step.samples_agree] * (step.verdict == Verdict.UNKNOWN))),
        Remark("", shown(_trust(step))),
        Remark("erratum", shown(_erratum(step)), urgent=not step.erratum_holds),
        Remark("kernel check fails", shown(_kernel_failure(step.kernel_check)), urgent=True),
        Remark(f"up to {constant} free of", shown(*step.variables, separator=", ")),
        Remark("uses", shown(*step.facts)),
        Remark("leans on the given", shown(*step.leans_on), urgent=True),
        Remark("guessed", shown(*step.guesses)),
        *(Remark("note", shown(note)) for note in step.notes),
        Remark(f"to settle it, add{where}", shown(step.declaration), urgent=True, verbatim=True),
    ]
    return [remark for remark in found if remark.sentence]


def measured(step: StepResult) -> list[Remark]:
    """For formats that have no column or figure for the finite-difference error."""
    error = step.kernel_check.gradient_error if step.kernel_check else None
    return [] if error is None else [Remark("finite-difference error", (f"{error:.0e}",))]


_SAMPLES = {
    True: "samples agree, which proves nothing",
    False: "samples disagree, but none is a certified counterexample",
    None: "",
}


def _counterexample(example: Counterexample | None, layout: Layout) -> Sentence:
    if example is None:
        return ()
    settings = (
        (boxes.row(layout(name).box, boxes.EQUALS, layout(value).box),)
        for name, value in example.point
    )
    point = ("at ", *listing(settings, ", ")) if example.point else ()
    where = (" " * bool(point) + f"({visible(example.where)})",) if example.where else ()
    before, after = (_MINUS.sub("−", visible(value)) for value in (example.before, example.after))
    values = f"the line above is {before}, this line is {after}"
    return (*point, *where, ": " * bool(point or where) + values)


def _trust(step: StepResult) -> str:
    kind = f"{step.premise}: " if step.premise else ""
    return f"{kind}taken on trust, not checked" * (step.verdict == Verdict.GIVEN)


def _erratum(step: StepResult) -> str:
    if step.expected is None:
        return ""
    if step.verdict != step.expected:
        return f"declared {step.expected}, but it is {step.verdict}"
    if not step.erratum_holds:
        return f"{step.verdict} as declared, but its correction is not proved"
    return f"a known mistake, {step.verdict} as declared"


def _kernel_failure(check: KernelCheck | None) -> str:
    if check is None or check.passed:
        return ""
    figures = (
        ("the two lines' kernels differ by", check.agreement),
        ("the finite-difference error is", check.gradient_error),
    )
    measured = "; ".join(f"{name} {value:.1e}" for name, value in figures if value)
    return check.note or measured or "the kernels disagree"
