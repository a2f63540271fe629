"""The reports on a page. Its steps are checked on their own, and then settled in order.

Settling keeps to "one mistake, one finding": a step that used a line found to be wrong is checked
again without it, and one that only carries the slip down points to it.
"""

from collections.abc import Iterator
from dataclasses import replace

from symcheck.checking import gate
from symcheck.documents.argument.steps import Step
from symcheck.documents.argument.walk import Display, Walk
from symcheck.documents.semantics.facts import Fact
from symcheck.documents.symbols.page import Page
from symcheck.documents.verdicts.checker import Checker
from symcheck.documents.verdicts.outcomes import Outcome
from symcheck.errors import Unsupported
from symcheck.report import FINDINGS, SETTLED, Report, StepResult, Verdict

_BLANK = StepResult(Verdict.UNKNOWN)
_UNPROVED = " (not proved)"


class Document:
    def __init__(self, page: Page) -> None:
        self.page, walk = page, Walk(page)
        self.displays, self.known = walk.displays(), walk.known
        steps = (step for display in self.displays for step in display.steps)
        self.steps = sorted(steps, key=lambda step: step.time)
        stated = (fact for step in self.steps for fact in (*step.facts, step.from_head) if fact)
        self._facts = {fact.start: fact for fact in (*self.known.facts, *stated)}
        self._results: dict[Step, StepResult] = {}
        self._wrong: dict[Fact, StepResult] = {}  # each with the finding that it goes back to
        self._leans: dict[Fact, tuple[str, ...]] = {}  # of the claimed facts

    def check(self, step: Step, start: Step | None = None, again: bool = False) -> Outcome:
        """A fault of ours costs this step alone."""
        try:
            return Checker(
                self.page, self.known, step, self._wrong if again else (), start
            ).outcome()
        except Unsupported as obstacle:
            reason, fault = str(obstacle), False
        except Exception as error:
            reason, fault = f"a fault of symcheck: {type(error).__name__}: {error}"[:200], True
        place, source = step.after.place, step.after.source
        return Outcome(
            StepResult(Verdict.UNKNOWN, location=place, source=source, reason=reason, fault=fault)
        )

    def reports(self) -> list[Report]:
        for step in self.steps:
            self.settle(step, self.check(step))
        return [report for display in self.displays for report in self._report(display)]

    def settle(self, step: Step, outcome: Outcome) -> StepResult:
        """Takes the steps in the order of `steps`."""
        slipped = self._slip_above(step)
        carried = [self._wrong[fact] for fact in self._used(outcome) if fact in self._wrong]
        result, origin = outcome.result, None
        if step.premise:
            pass
        elif slipped and (carried or result.verdict not in SETTLED):
            outcome = self._after_slip(step, slipped, outcome)
        elif carried:
            again = self.check(step, again=True)
            if result.verdict in SETTLED and again.result.verdict not in SETTLED:
                origin = carried[0]
                again = Outcome(_carrying(result, origin))
            outcome = again
        elif slipped:
            note = f"it carries on from the slip in {self._name(self._results[slipped])}"
            outcome = replace(outcome, result=replace(result, notes=(*result.notes, note)))
        result = replace(outcome.result, leans_on=self._leaning(outcome))
        if outcome.repeats and (open_ := [s for s in result.leans_on if s.endswith(_UNPROVED)]):
            reason = f"it rests on {open_[0].removesuffix(_UNPROVED)}, which is not proved"
            result = _without_verdict(result, reason)
        self._results[step] = result
        self._record(step, result, origin, None if outcome.rejoins else slipped)
        return result

    def _after_slip(self, step: Step, slipped: Step, first: Outcome) -> Outcome:
        """A line is not blamed for the one above it: it is taken from the last good line."""
        again = self.check(step, start=slipped, again=True)
        where = self._name(self._results[slipped])
        if again.result.verdict in SETTLED:
            note = f"it follows from the line before the slip in {where}"
            return replace(again, result=replace(again.result, notes=(note,)), rejoins=True)
        if again.result.verdict in FINDINGS and first.result.verdict in FINDINGS:
            return self.check(step, again=True) if self._used(first) & self._wrong.keys() else first
        reason = f"it could not be checked, because of the slip in {where}"
        return Outcome(_without_verdict(first.result, reason))

    def _slip_above(self, step: Step) -> Step | None:
        """The first link of the run of wrong lines that ends at the line above."""
        found, above = None, step.above
        while above and (above.from_head or next(iter(above.facts), None)) in self._wrong:
            found = above if self._results.get(above, _BLANK).verdict in FINDINGS else found
            above = above.above
        return found

    def _record(
        self, step: Step, result: StepResult, origin: StepResult | None, slipped: Step | None
    ) -> None:
        origin = result if result.verdict in FINDINGS else origin
        own = self.page.source(result.location)
        leans = result.leans_on if result.verdict == Verdict.PROVED else (own + _UNPROVED,)
        for fact in step.facts:
            if origin:
                self._wrong[fact] = origin
            if fact.claimed:
                self._leans[fact] = leans if result.verdict != Verdict.GIVEN else (own,)
        if (whole := step.from_head) and step.above:
            upper = step.above.from_head or next(iter(step.above.facts), None)
            links = [fact for fact in (upper, *step.facts[:1]) if fact]
            self._leans[whole] = tuple(source for fact in links for source in self._basis(fact))
            if origin := origin or (self._results[slipped] if slipped else None):
                self._wrong[whole] = origin

    def _used(self, outcome: Outcome) -> set[Fact]:
        return {self._facts[time] for time in outcome.used if time in self._facts}

    def _leaning(self, outcome: Outcome) -> tuple[str, ...]:
        """The premises, and the claims without a proof, that a verdict rests on."""
        sources = {source for fact in self._used(outcome) for source in self._basis(fact)}
        return tuple(sorted(sources, key=lambda source: (len(source), source)))

    def _basis(self, fact: Fact) -> tuple[str, ...]:
        if fact.claimed:
            return self._leans.get(fact, (fact.source + _UNPROVED,))
        return () if fact.assumed or fact.condition else (fact.source,)

    def _name(self, result: StepResult) -> str:
        return self.page.source(result.location)

    def _report(self, display: Display) -> Iterator[Report]:
        place = display.block.formula.place
        results = [self._results[step] for step in display.steps if self._is_shown(step)]
        if display.fault:
            reason = f"cannot read {display.fault}"
            results.append(StepResult(Verdict.UNREAD, location=place, reason=reason))
        if results:
            yield gate.audited(Report(display.title, tuple(results), place, from_document=True))

    def _is_shown(self, step: Step) -> bool:
        result = self._results[step]
        alone = result.verdict in (*SETTLED, Verdict.REFUTED) and not result.leans_on
        return not step.optional or alone


def _carrying(result: StepResult, origin: StepResult) -> StepResult:
    return _without_verdict(
        result, f"it carries down line {origin.line}, which is {origin.verdict}"
    )


def _without_verdict(result: StepResult, reason: str) -> StepResult:
    lines = result.relation, result.before, result.after, result.variables, result.location
    return StepResult(Verdict.UNKNOWN, *lines, reason=reason, source=result.source)
