"""The one place where a step becomes proved, conditional or refuted.

Everything else proposes: a claim, a proof, a point. Each of those verdicts leaves here with a seal
of the lines that it is about, and `audited` lets no report out with a verdict that lacks one. Other
modules may weaken a verdict, and add remarks.
"""

from collections.abc import Sequence
from dataclasses import replace

from symcheck.claim import Claim
from symcheck.errors import InternalError, ShapeError
from symcheck.evaluator import Evidence, dissent, dissent_at
from symcheck.prover import Proof
from symcheck.report import DECIDED, SETTLED, Report, Seal, StepResult, Verdict

_OPPOSITE = "min(−f) is −max f, not max f: only the optimiser is the same"


def unknown(claim: Claim, reason: str) -> StepResult:
    lines = claim.relation, claim.before, claim.after, claim.variables
    return StepResult(Verdict.UNKNOWN, *lines, reason=reason)


def settle(claim: Claim, proof: Proof, evidence: Evidence) -> StepResult:
    """Proved or conditional: there is a proof, it is about some point, and no point objects."""
    if proof.verdict not in SETTLED or not evidence.is_witnessed:
        raise InternalError("a step was put forward without a proof and a witness")
    if evidence.counterexample:
        raise InternalError(f"a step was both proved and refuted, at {evidence.counterexample}")
    if not proof.conditions and evidence.undefined is not None:
        raise InternalError(f"proved, yet the new line is undefined at {evidence.undefined}")
    if objection := dissent(claim, must_be_defined=not proof.conditions):
        reason = f"a proof was found, but a numerical estimate disagrees: {objection}"
        return replace(unknown(claim, reason), samples_agree=False)
    step = replace(unknown(claim, ""), conditions=proof.conditions, facts=proof.facts)
    return _sealed(step, Verdict.CONDITIONAL if proof.conditions else Verdict.PROVED)


def refute(claim: Claim, proof: Proof, evidence: Evidence) -> StepResult:
    """Refuted: the point is certified, no proof objects, and the lines as written bear it out."""
    if evidence.counterexample is None or evidence.site is None:
        raise InternalError("a step was put forward without a counterexample")
    if proof.verdict in SETTLED or proof.contradictory:
        raise InternalError(f"a step was both proved and refuted, at {evidence.counterexample}")
    if objection := dissent_at(claim, evidence.site):
        return unknown(claim, f"a closed form fails at a point, but numerically {objection}")
    step = replace(unknown(claim, ""), counterexample=evidence.counterexample)
    return _sealed(step, Verdict.REFUTED)


def resting_on(step: StepResult, supports: Sequence[StepResult]) -> StepResult:
    """A settled step whose premise comes from other steps: it takes on their conditions."""
    admitted = (*SETTLED, Verdict.GIVEN)
    if step.verdict not in SETTLED or any(other.verdict not in admitted for other in supports):
        raise InternalError("a step rests on one that is not settled")
    every = tuple(map(_audited, (*supports, step)))
    conditions = tuple(dict.fromkeys(need for other in every for need in other.conditions))
    verdict = Verdict.CONDITIONAL if conditions else Verdict.PROVED
    return _sealed(replace(step, conditions=conditions), verdict)


def misshapen(step: StepResult, clash: ShapeError) -> StepResult:
    """Refuted with no point: the declared shapes leave a line without any value."""
    reason = f"the declared shapes do not fit: {clash.cause}"
    return _sealed(replace(step, reason=reason), Verdict.REFUTED)


def opposite_extrema(step: StepResult, negated: StepResult, signed: StepResult) -> StepResult:
    """max f = min g is refuted where g = −f and f is never 0, for then min g = −max f ≠ max f."""
    if any(_audited(each).verdict != Verdict.PROVED for each in (negated, signed)):
        return replace(step, reason=_OPPOSITE)
    reason = f"{_OPPOSITE}; f is never 0, so the two differ wherever they exist"
    return _sealed(replace(step, reason=reason), Verdict.REFUTED)


def audited(report: Report) -> Report:
    """The same report. Raises InternalError if a verdict in it is not as it left this module."""
    for step in report.results:
        _audited(step)
        if step.correction:
            audited(step.correction)
    return report


def _audited(step: StepResult) -> StepResult:
    if step.verdict in DECIDED and step.seal != _seal(step, step.verdict):
        raise InternalError(f"a step is called {step.verdict}, but was not judged so")
    return step


def _seal(step: StepResult, verdict: Verdict) -> Seal:
    return Seal(verdict, step.relation, step.before, step.after, step.variables, step.conditions)


def _sealed(step: StepResult, verdict: Verdict) -> StepResult:
    return replace(step, verdict=verdict, seal=_seal(step, verdict))
