"""The verdict on one step of a document, as a report shows it."""

import re
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

import sympy
from sympy import Basic

from symcheck.claim import Relation
from symcheck.documents.parsing.statements import Side
from symcheck.documents.parsing.syntax import ZERO, stem_of
from symcheck.documents.semantics.facts import Fact, givens_of
from symcheck.documents.verdicts.doubt import Doubt, Readings, Trial
from symcheck.documents.verdicts.proving import Found, Search
from symcheck.documents.verdicts.roles import Standing
from symcheck.documents.verdicts.setting import FAULTS, Choice, Posed, Question, Setting
from symcheck.errors import ShapeError
from symcheck.evaluator import Undecided, Undefined, evaluate
from symcheck.printing import latex
from symcheck.report import StepResult, Verdict


@dataclass(frozen=True)
class Checked:
    result: StepResult
    facts: tuple[Fact, ...] = ()
    repeats: Fact | None = None
    telling: bool = False

    @property
    def is_settled(self) -> bool:
        return self.result.verdict in (Verdict.PROVED, Verdict.CONDITIONAL, Verdict.REFUTED)


class Step:
    """One question, at one place."""

    def __init__(self, setting: Setting, question: Question, side: Side) -> None:
        self.setting, self.question = setting, question
        self.blank = StepResult(
            Verdict.UNKNOWN, question.relation, location=side.place, source=side.source
        )
        self.written: Posed | None = None
        self.fault: Exception | None = None
        for choice in (Choice(), Choice(transposed=not setting.page.exact)):
            try:
                self.written, self.fault = setting.pose(question, choice), None
                break
            except FAULTS as fault:
                self.fault = self.fault or fault
        if claim := self.written and self.written.claim:
            self.blank = replace(
                self.blank, before=claim.before, after=claim.after, variables=claim.variables
            )
        self.search = Search(setting, question)

    def proof(self) -> Checked | None:
        found = self.search.run()
        return self._reported(found) if found else None

    @property
    def is_rounded(self) -> bool:
        """Whether the new line is a decimal, and the line above rounds to it."""
        after = self.question.after
        digits = after.parts[0] if after.kind == "sum" and after.text == "-" else after
        if (
            not self.written
            or self.written.symbols
            or digits.kind != "number"
            or "." not in digits.text
        ):
            return False
        claim = self.written.claim
        try:
            gap = abs(evaluate(claim.before, {}) - evaluate(claim.after, {}))
        except (Undecided, Undefined):
            return False
        unit = 10.0 ** -len(digits.text.partition(".")[2])
        return claim.relation == Relation.EQ and unit * 1e-6 < gap < unit

    @property
    def is_of_unknowns(self) -> bool:
        """Whether it holds something that the page does not define."""
        try:
            choice = Choice(self.search.selector.closure())
            return bool(self.setting.pose(self.question, choice).meaning.opaque)
        except FAULTS:
            return True

    def is_identity(self) -> bool:
        return self.search.attempt(Choice()) is not None

    def turned_extremum(self, negated: Question) -> Checked:
        """max f = min(−f) has the right optimiser, and the wrong sign."""
        if not Search(self.setting, negated).run():
            return self.unknown()
        reason = "min(−f) is −max f, not max f: only the optimiser is the same"
        objective = negated.before.parts[0]
        for relation in (Relation.LT, Relation.GT):
            signed = replace(negated, before=objective, relation=relation, after=ZERO)
            found = Search(self.setting, signed).run()
            if found and found.result.verdict == Verdict.PROVED:
                reason += "; f is never 0, so the two differ wherever they exist"
                return Checked(replace(self.blank, verdict=Verdict.REFUTED, reason=reason))
        return self.unknown(Doubt(reason, "given"))

    def given(self, note: str = "", clause: str = "") -> Checked:
        if not self.written:
            return self.unread()
        notes = (note,) * bool(note)
        declaration = self.comment(clause)
        return Checked(
            replace(self.blank, verdict=Verdict.GIVEN, notes=notes, declaration=declaration)
        )

    def unread(self) -> Checked:
        reason = getattr(self.fault, "cause", str(self.fault))
        if isinstance(self.fault, ShapeError):
            reason = f"no shapes were found that fit: {reason}"
        else:
            reason = f"cannot read {reason}"
        return Checked(replace(self.blank, verdict=Verdict.UNREAD, reason=reason))

    def unknown(self, doubt: Doubt | None = None) -> Checked:
        if not self.written:
            return self.unread()
        failure = self.search.failure
        result = replace(
            self.blank, reason="no proof was found", guesses=self._guesses(self.written)
        )
        if doubt:
            result = replace(result, reason=doubt.reason, declaration=self.comment(doubt.clause))
        elif failure:
            agree, reason = failure.samples_agree, failure.reason or result.reason
            result = replace(result, reason=reason, leftover=failure.leftover, samples_agree=agree)
        return Checked(result)

    def refutation(
        self, standing: Standing, readings: Readings, note: str = ""
    ) -> Checked | Doubt | None:
        if not self.written:
            return self.misshapen() if standing >= Standing.CLAIM else None
        standing = Standing.DECLARED if self._all_free() else standing
        found = Trial(self.search, standing, note).verdict(readings)
        return self._reported(found) if isinstance(found, Found) else found

    def _all_free(self) -> bool:
        assert self.written
        vocabulary, meaning = self.setting.vocabulary, self.written.meaning
        keys = meaning.keys - vocabulary.indices - vocabulary.size_names
        free = ("free" in vocabulary.said(stem_of(key)).flags for key in keys)
        return self.setting.page.exact or bool(keys) and all(free)

    def misshapen(self) -> Checked | None:
        """Shapes that cannot fit are a mistake if the page states every one of them."""
        setting, vocabulary = self.setting, self.setting.vocabulary
        if not isinstance(self.fault, ShapeError) or not self.question.is_about_values:
            return None
        meaning = setting.meaning(self.question, Choice())
        try:
            before = meaning.line(self.question.before)
        except FAULTS:
            if not setting.page.exact or self.question.earlier:
                return None
            before = None
        with suppress(*FAULTS):
            meaning.line(self.question.after)
        keys = {*meaning.keys, *setting.names_of(self.question.after)} - vocabulary.size_names
        said = [vocabulary.said(key) for key in keys]
        broadcast = "a scalar" in self.fault.cause or "compare" in self.fault.cause
        if len({*re.findall(r"which is ([^\s,;]+)", self.fault.cause)}) == 1:
            return None  # uv may be meant entry by entry
        if not all(each.sizes or each.kind == "scalar" for each in said):
            return None
        if (
            broadcast
            and not setting.page.exact
            and ("scalar" in self.fault.cause or self._derives())
        ):
            return None
        reason = f"the declared shapes do not fit: {self.fault.cause}"
        return Checked(replace(self.blank, verdict=Verdict.REFUTED, before=before, reason=reason))

    def _derives(self) -> bool:
        return bool(self.question.differentiated_by)

    def _reported(self, found: Found) -> Checked:
        result, posed, facts = found.result, found.posed, found.facts
        own = found.question is self.question and not posed.choice.sizes and self.written
        shown = self.written if own or found.question is not self.question else None
        lines = shown.claim if shown else posed.claim
        unfolded = (posed.claim.before, posed.claim.after) != (lines.before, lines.after)
        stated = [fact for fact in facts if not fact.custom]
        rules = [each for each in result.facts if isinstance(each, str)]
        assumed = [line for line in result.facts if line in posed.sources]
        assumed = [line for line in assumed if not posed.sources[line].custom]
        rewrites = [f for f in stated if f in posed.meaning.used and not f.folded]
        leans = [
            fact
            for fact in givens_of(stated)
            if not (fact.assumed or fact.custom or fact.condition)
        ]
        customs = [fact.source for fact in (*facts, *givens_of(stated)) if fact.custom]
        slip = result.slip
        if slip and unfolded:
            result = replace(
                result,
                notes=(
                    *result.notes,
                    f"likely slip, with the definitions written out: {slip.description}",
                ),
            )
        return Checked(
            replace(
                result,
                before=lines.before,
                after=lines.after,
                location=self.blank.location,
                source=self.blank.source,
                facts=(*dict.fromkeys(fact.source for fact in rewrites), *assumed, *rules),
                leans_on=tuple(dict.fromkeys(fact.source for fact in sorted(leans, key=_line))),
                guesses=tuple(dict.fromkeys((*customs, *self._guesses(posed)))),
                slip=None if unfolded else slip,
                declaration=self.comment("; ".join(map(_clause, result.conditions))),
            ),
            tuple(facts),
            telling=found.telling,
        )

    def _guesses(self, posed: Posed) -> tuple[str, ...]:
        meaning = posed.meaning
        about = self.setting.vocabulary.guesses(meaning.keys, meaning.averages)
        positive = ["probabilities are positive"] * bool(meaning.densities)
        return tuple(filter(None, (posed.choice.guess, *about, *meaning.guesses, *positive)))

    def comment(self, clause: str) -> str:
        suffix = Path(self.blank.location.file).suffix.lower()
        if not clause or not suffix:
            return clause and f"--assume '{clause.replace('assume ', '')}'"
        return (
            f"% symcheck: {clause}"
            if suffix in (".tex", ".ltx", ".latex")
            else f"<!-- symcheck: {clause} -->"
        )


def _line(fact: Fact) -> tuple[int, str]:
    return len(fact.source), fact.source


def _clause(condition: Basic) -> str:
    if isinstance(condition, sympy.assumptions.AppliedPredicate):
        return f"{latex(condition.arguments[0])} {condition.function.name.replace('_', ' ')}"
    return f"assume {latex(condition)}"
