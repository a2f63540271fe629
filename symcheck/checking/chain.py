"""Checks a derivation: each step, its errata, its goal, and the results that it leans on."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from weakref import WeakKeyDictionary

import sympy
from sympy import Basic, Expr, S

from symcheck.checking import gate, sizes
from symcheck.checking.conclusion import composed, statement
from symcheck.checking.goal import check_goal
from symcheck.checking.lines import Chain, Given, Line, Step
from symcheck.checking.step import EmptyClaim, judge
from symcheck.claim import COMPARISONS, Claim, Relation
from symcheck.errors import InputError, Location
from symcheck.language import build
from symcheck.prover.proof import BUDGET, Lemma
from symcheck.report import SETTLED, Report, StepResult, Verdict
from symcheck.terms.optima import as_set
from symcheck.terms.premises import holds_throughout

_reports: WeakKeyDictionary[Chain, tuple[tuple[Step, ...], Report]] = WeakKeyDictionary()
_underway: set[Chain] = set()
_WITHOUT_GIVENS = 3_000  # the budget for trying, where a proof has used one


def check_chain(derivation: Chain) -> Report:
    if derivation in _underway:
        raise InputError(f'"{derivation.name}" is used in its own proof', derivation.location)
    _underway.add(derivation)
    try:
        report = gate.audited(_Checker(derivation).report())
    finally:
        _underway.discard(derivation)
    _reports[derivation] = derivation.steps, report
    return report


def _earlier(derivation: Chain) -> Report:
    steps, report = _reports.get(derivation, (None, None))
    return report if report and steps is derivation.steps else check_chain(derivation)


@dataclass
class _Sources:
    """What a step may lean on, besides the assumptions."""

    lemmas: list[Lemma] = field(default_factory=list)
    trusted: dict[str, tuple[str, ...]] = field(default_factory=dict)  # lemma → its own givens
    givens: dict[Basic, str] = field(default_factory=dict)
    local: dict[Basic, Lemma] = field(default_factory=dict)  # givens that hold at one index only
    unsampled: list[str] = field(default_factory=list)  # lemmas whose givens no sample respects
    notes: list[str] = field(default_factory=list)

    def add(self, source: Chain | Given) -> None:
        if isinstance(source, Given):
            if source.statement.value is None:
                self.notes.append(f'"{source.name}" is not used: {source.statement.obstacle}')
                self.unsampled.append(source.name)
            else:
                self.givens[source.statement.value] = source.name
            return
        report = _earlier(source)
        verdicts = {step.verdict for step in report.steps}
        if not verdicts <= {Verdict.PROVED, Verdict.GIVEN} or report.conclusion is None:
            self.notes.append(f'"{source.name}" is not used, because it proves no conclusion')
            return
        assert source.first is not None and source.first.value is not None
        needed = (*report.assumptions, *sizes.implied_by(step.after for step in report.steps))
        self.givens |= {said: name for name, said in report.cited}
        leaning = [name for step in report.steps for name in step.leans_on]
        if Verdict.GIVEN in verdicts or not set(leaning) <= set(self.givens.values()):
            self.unsampled.append(source.name)
        cited = None if source.name in self.unsampled else tuple(said for _, said in report.cited)
        self.lemmas.append(Lemma(source.name, report.conclusion, needed, source.first.value, cited))
        own = (*leaning, *[source.name] * (Verdict.GIVEN in verdicts))
        self.trusted[source.name] = (*self.trusted.get(source.name, ()), *own)  # names may repeat


class _Checker:
    def __init__(self, derivation: Chain) -> None:
        self.derivation = derivation
        if derivation.first is None or not derivation.steps:
            raise InputError(f'"{derivation.name}" has no step to check', derivation.location)
        self.first = derivation.first
        self.assumptions = _statements(derivation.assumptions, "an assumption")
        self.sources = _Sources()
        for source in derivation.using:
            self.sources.add(source)
        self.cited = tuple((name, said) for said, name in self.sources.givens.items())

    def report(self) -> Report:
        derivation, results, above = self.derivation, [], self.first
        for number, step in enumerate(derivation.steps, 1):
            results.append(result := self._step(above, step))
            if result.verdict == Verdict.GIVEN and step.relation in COMPARISONS:
                said = statement(result.before, step.relation, result.after)
                self.sources.givens[said] = name = step.why or f"step {number}"
                if holds_throughout(said):  # as an assumption; as a step it speaks of one place
                    self.sources.local[said] = Lemma(name, said, (), S.Zero)
                    self.sources.trusted[name] = (*self.sources.trusted.get(name, ()), name)
            above = step.line
        relation = composed([step.relation for step in derivation.steps])
        conclusion = None
        if relation and self.first.value is not None and above.value is not None:
            ends = _fitted(self.first.value, relation, above.value, above.location)
            conclusion = statement(ends[0], relation, ends[1])
        report = Report(
            derivation.name, tuple(results), derivation.location, self.assumptions, self.cited
        )
        report = replace(report, conclusion=conclusion)
        if derivation.goal is None:
            return report
        _statements([derivation.goal], "a goal")
        return replace(report, goal=check_goal(report, derivation.goal, self._judged))

    def _step(self, above: Line, step: Step) -> StepResult:
        line = step.line
        result = StepResult(Verdict.UNKNOWN, step.relation, above.value, line.value, step.variables)
        unread = (part.obstacle for part in (above, line, *self.derivation.assumptions))
        if obstacle := next(filter(None, unread), ""):
            result = replace(result, reason=f"symcheck cannot handle {obstacle}")
        else:
            assert above.value is not None and line.value is not None
            before, after = _fitted(above.value, step.relation, line.value, line.location)
            if step.given:
                result = replace(result, verdict=Verdict.GIVEN, before=before, after=after)
            else:
                defined = (
                    () if above is self.first or self.first.value is None else (self.first.value,)
                )
                claim = Claim(
                    before, step.relation, after, self.assumptions, defined, step.variables
                )
                result = self._judged(claim, is_first=above is self.first)
        correction = self._correction(above, step) if step.correction else None
        return replace(
            result,
            location=line.location,
            why=step.why,
            expected=step.expected,
            correction=correction,
        )

    def _judged(self, claim: Claim, is_first: bool = False) -> StepResult:
        """A step leans on the givens unless it is also proved without them."""
        sources = self.sources
        try:
            lemmas = [lemma for lemma in sources.lemmas if not sources.trusted[lemma.name]]
            wider = replace(claim, assumptions=(*claim.assumptions, *sources.givens))
            result = judge(wider, lemmas=sources.lemmas)
            if result.verdict == Verdict.REFUTED and sources.unsampled:
                trusting = sources.unsampled[0]
                reason = f'it fails at a point, which may break what "{trusting}" takes on trust'
                result = gate.unknown(claim, reason)
            elif sources.givens or len(lemmas) < len(sources.lemmas):
                names = self._givens_among(result.facts)
                budget = _WITHOUT_GIVENS if names else BUDGET
                alone = (
                    judge(claim, False, lemmas, budget)
                    if result.verdict != Verdict.REFUTED
                    else result
                )
                if alone.verdict != Verdict.PROVED and sources.local and result.verdict in SETTLED:
                    result = self._with_local_givens(claim)
                    names = self._givens_among(result.facts)
                is_final = alone.verdict == Verdict.PROVED or alone.fault
                result = alone if is_final else self._leaning(result, names)
        except EmptyClaim as error:
            places = (
                line.location for line in self.derivation.assumptions if line.value == error.blamed
            )
            place = next(places, self.first.location if is_first else None)
            if place is not None:
                raise InputError(error.cause, place) from None
            result = gate.unknown(claim, error.cause)
        notes = sources.notes if result.verdict != Verdict.PROVED else []
        if claim.before == claim.after and result.verdict == Verdict.PROVED:
            notes = ["both lines are the same; if SymPy has simplified one, write it as a lambda"]
        return replace(result, notes=(*result.notes, *notes))

    def _with_local_givens(self, claim: Claim) -> StepResult:
        """Samples take them at every index. That serves for a witness, but not for a proof."""
        sources = self.sources
        general = (said for said in sources.givens if said not in sources.local)
        wider = replace(claim, assumptions=(*claim.assumptions, *general))
        lemmas = [*sources.lemmas, *sources.local.values()]
        result = judge(wider, False, lemmas, narrowing=tuple(sources.local))
        if result.verdict in SETTLED or result.fault:
            return result
        reason = "it needs a given step at other indices or outcomes: cite that with given()"
        return gate.unknown(claim, reason)

    def _givens_among(self, facts: Iterable[Basic | str]) -> list[str]:
        givens, trusted = self.sources.givens, self.sources.trusted
        own = ([givens[f]] if f in givens else trusted.get(f, ()) for f in facts)
        return [name for names in own for name in names]

    def _leaning(self, result: StepResult, names: list[str]) -> StepResult:
        givens = self.sources.givens
        if result.verdict not in SETTLED:
            return result
        names = names or self._givens_among([*givens, *self.sources.trusted])
        own = tuple(fact for fact in result.facts if fact not in givens)
        return replace(result, facts=own, leans_on=tuple(dict.fromkeys(names)))

    def _correction(self, above: Line, step: Step) -> Report:
        if isinstance(step.correction, Chain):
            return _earlier(step.correction)
        assert step.correction is not None
        fixed = self._step(above, Step(step.relation, step.correction, variables=step.variables))
        return Report(self.derivation.name, (fixed,), step.correction.location, self.assumptions)


def _statements(lines: Sequence[Line], role: str) -> tuple[Basic, ...]:
    for line in lines:
        if isinstance(line.value, Expr):
            cause = f"{role} must be a statement, such as x > 0, not a value"
            raise InputError(cause, line.location)
    return tuple(line.value for line in lines if line.value is not None)


def _fitted(
    before: Basic, relation: Relation, after: Basic, where: Location
) -> tuple[Basic, Basic]:
    """Two statements, or two values of one shape."""
    logical = relation in (Relation.IMPLIES, Relation.IFF)
    values = [isinstance(line, Expr | sympy.Tuple) for line in (before, after)]
    if logical and any(values):
        raise InputError(f".{relation} joins statements; between values use .eq or .le", where)
    if not logical and not all(values) and not {before, after} & {S.true, S.false}:
        raise InputError(
            f".{relation} joins values; between statements use .implies or .iff", where
        )
    if not all(values) or as_set(before) or as_set(after):
        return before, after
    try:
        if relation in COMPARISONS:
            left, right = build.relation(COMPARISONS[relation], before, after).args
            return left, right
        return build.fit(before, after, "compare")
    except InputError as error:
        raise type(error)(error.cause, where) from None
