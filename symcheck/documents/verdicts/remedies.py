"""Tries each comment that a report would suggest, and drops those that settle nothing.

A trial reads the whole document again, with the comment above the step's formula. So their number
is counted out, findings first, and a comment that was not tried is not suggested.
"""

from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace
from functools import partial
from itertools import islice

from symcheck.documents.argument.steps import Step
from symcheck.documents.parsing.outline import parts_of
from symcheck.documents.sources.tokens import Comment, Formula, Passage
from symcheck.documents.symbols.page import Page
from symcheck.documents.verdicts.document import Document
from symcheck.documents.verdicts.outcomes import clause_in
from symcheck.errors import InputError
from symcheck.hooks.step_limits import Runner
from symcheck.report import FINDINGS, Verdict

_BUDGET, _STEP = 240, 40  # in formulas read: for all the open steps, and for checking one
_FINDINGS = 12  # that are tried in any case
_SHORT = 20  # formulas


def keep_working_remedies(
    passages: Sequence[Passage], documents: Sequence[Document], runner: Runner
) -> None:
    formulas = sum(isinstance(passage, Formula) for passage in passages)
    offered = [
        (number, step, result)
        for number, document in enumerate(documents)
        for step, result in document.results.items()
        if result.declaration
    ]
    findings, others = [], []
    for number, step, result in sorted(
        offered, key=lambda each: each[2].verdict == Verdict.UNKNOWN
    ):
        documents[number].results[step] = replace(result, declaration="")
        clause = clause_in(result.declaration, result.location)
        if result.verdict in FINDINGS:
            findings.append((number, step, result, clause))
        elif formulas <= _SHORT or not clause.endswith(" free"):  # that only earns a refutation
            others.append((number, step, result, clause))
    chosen = findings[:_FINDINGS] + others[: _BUDGET // (formulas + _STEP)]
    trials = [
        partial(_verdict_with, clause, passages, number, documents[number], step)
        for number, step, _, clause in chosen
    ]
    with closing(runner.results(trials)) as verdicts:
        for (number, step, result, _), verdict in zip(chosen, verdicts):
            if verdict in (Verdict.PROVED, Verdict.GIVEN, Verdict.REFUTED):
                notes = (*result.notes, f"with the comment that is suggested, it is {verdict}")
                documents[number].results[step] = replace(result, notes=notes)


def _verdict_with(
    clause: str, passages: Sequence[Passage], number: int, document: Document, step: Step
) -> Verdict | None:
    """`document` is part `number` of the passages."""
    formula = step.block.formula
    at = next((k for k, passage in enumerate(passages) if passage is formula), None)
    if at is None:
        return None
    edited = [*passages[:at], Comment(clause, formula.place), *passages[at:]]
    try:
        again = Document(Page(next(islice(parts_of(edited), number, None))))
    except InputError:
        return None
    if [each.after.source for each in again.steps] != [s.after.source for s in document.steps]:
        return None
    outcome = again.check(again.steps[document.steps.index(step)])
    if outcome.repeats or again.sources_of(outcome) & document.wrong_sources - {*_own(step)}:
        return None
    return outcome.result.verdict


def _own(step: Step) -> list[str]:
    """The comment stands at its formula's place, and so shares a name with the step's facts."""
    return [fact.source for fact in step.facts]
