"""The verdict on one step. The prover and the evaluator each check the other."""

from collections.abc import Sequence
from dataclasses import replace

from sympy import Basic

from symcheck.checking import hints
from symcheck.checking.evidence import Sampling
from symcheck.claim import NO_PREMISE, Claim, Relation
from symcheck.errors import InputError, InternalError, Unsupported
from symcheck.evaluator import Effort, Evidence, explore
from symcheck.language.nodes import Exists
from symcheck.prover import Proof, prove
from symcheck.prover.emptiness import impossible
from symcheck.prover.proof import BUDGET, Depths, Lemma
from symcheck.report import SETTLED, StepResult, Verdict
from symcheck.step_limits import guard

_CROSS_CHECK = 1_500  # enough for the prover to object to a counterexample by a normal form
_SHALLOW = Depths(relation=5, needs=2)
_FIRST_TRY = 30_000  # before a longer search for a counterexample


class EmptyClaim(InputError):
    """No point meets the assumptions and the line above."""

    blamed: Basic | None = None


def judge(
    claim: Claim, diagnose: bool = True, lemmas: Sequence[Lemma] = (), budget: float = BUDGET
) -> StepResult:
    """Raises InputError if it can be shown that the step is about no point at all."""
    step = StepResult(Verdict.UNKNOWN, claim.relation, claim.before, claim.after, claim.variables)
    if reason := hints.collapsed(claim):
        return replace(step, reason=reason)
    try:
        with guard():
            step = _Trial(claim, step, diagnose, lemmas, budget).verdict()
    except Unsupported as obstacle:
        step = replace(step, reason=str(obstacle))
    return replace(step, notes=(*step.notes, *hints.notes(claim, step.verdict)))


def proves(claim: Claim) -> bool:
    """Whether a quick attempt proves a claim, with no condition."""
    try:
        return judge(claim, diagnose=False, budget=_FIRST_TRY).verdict == Verdict.PROVED
    except InputError:
        return False


class _Trial:
    def __init__(
        self, claim: Claim, step: StepResult, diagnose: bool, lemmas: Sequence[Lemma], budget: float
    ) -> None:
        self.claim, self.step, self.diagnose = claim, step, diagnose
        self.lemmas, self.budget = lemmas, budget
        self.sampling = Sampling(claim, shrink=diagnose)

    def verdict(self) -> StepResult:
        """Cheap things first: a few points, a short search for a proof, then more of each."""
        evidence = self.sampling.explore(Effort.RECHECK)
        searched = evidence.assumed_defined and not evidence.counterexample
        if searched:
            evidence = self.sampling.explore(Effort.SEARCH)
        if evidence.counterexample:
            return self._refuted(evidence, prove(self.claim, (), _CROSS_CHECK, Depths(0, 0)))
        proof = prove(self.claim, (), min(self.budget, _FIRST_TRY), _SHALLOW)
        if proof.is_total and not evidence.witness:  # too large to sample, but any point would do
            return self._settled(proof, replace(evidence, witness=True, premise_holds=True))
        if proof.verdict == Verdict.UNKNOWN and self.budget <= _FIRST_TRY and not self.diagnose:
            return self._unknown(proof, evidence)
        if not searched and (proof.verdict == Verdict.UNKNOWN or not self._is_witnessed(evidence)):
            evidence = self.sampling.explore(Effort.SEARCH)
            if evidence.counterexample:
                return self._refuted(evidence, proof)
        if proof.contradictory or not self._is_witnessed(evidence):
            self._refuse_if_empty()
        if proof.verdict == Verdict.UNKNOWN or not all(map(self._can_fail, proof.conditions)):
            second = prove(self.claim, self.lemmas, self.budget)
            proof = second if second.verdict in SETTLED or proof.verdict not in SETTLED else proof
        if proof.verdict in SETTLED:
            return self._settled(proof, evidence)
        return self._unknown(proof, evidence, blame=not evidence.witness)

    def _can_fail(self, condition: Basic) -> bool:
        """If a sample breaks a condition, no longer search will prove it."""
        claim = self.claim
        if isinstance(condition, Exists):
            return False
        premise = claim.before if claim.relation == Relation.IMPLIES else NO_PREMISE
        defined = (*claim.defined, claim.before)
        asked = Claim(premise, Relation.IMPLIES, condition, claim.assumptions, defined)
        return explore(asked, Effort.SEARCH, shrink=False).counterexample is not None

    def _unknown(self, proof: Proof, evidence: Evidence, blame: bool = False) -> StepResult:
        reason = self._no_witness(evidence) if blame else proof.reason
        agree = True if evidence.agreeing else None
        leftover = None if blame and evidence.satisfiable else proof.leftover
        return replace(self.step, reason=reason, leftover=leftover, samples_agree=agree)

    def _settled(self, proof: Proof, evidence: Evidence) -> StepResult:
        if not self._is_witnessed(evidence):
            return replace(self.step, reason=self._no_witness(evidence, proof))
        if proof.verdict == Verdict.PROVED and evidence.undefined is not None:
            raise InternalError(f"proved, yet the new line is undefined at {evidence.undefined}")
        return replace(
            self.step, verdict=proof.verdict, conditions=proof.conditions, facts=proof.facts
        )

    def _is_witnessed(self, evidence: Evidence) -> bool:
        return evidence.witness and evidence.premise_holds and not evidence.assumed_defined

    def _refuted(self, evidence: Evidence, proof: Proof) -> StepResult:
        example = evidence.counterexample
        if proof.verdict in SETTLED or proof.contradictory:
            raise InternalError(f"a step was both proved and refuted, at {example}")
        step = replace(self.step, verdict=Verdict.REFUTED, counterexample=example)
        if not self.diagnose:
            return step
        from symcheck.diagnosis import find_assumption, find_slip

        plain = self.sampling.refuted
        slip = find_slip(plain, proves)
        return replace(step, slip=slip, missing_assumption=find_assumption(plain, proves))

    def _refuse_if_empty(self) -> None:
        claim = self.claim
        lines = (*claim.defined, claim.before)
        if (blamed := impossible(claim.assumptions, lines, holding=True)) is not None:
            error = EmptyClaim(hints.emptiness(claim, blamed))
            error.blamed = blamed
            raise error

    def _no_witness(self, evidence: Evidence, proof: Proof | None = None) -> str:
        claim = self.claim
        if evidence.satisfiable and not evidence.witness:
            lines = (*claim.defined, claim.before, claim.after)
            if (blamed := impossible(claim.assumptions, lines, holding=False)) is not None:
                return f"the new line is defined nowhere: {hints.unmet(blamed)}"
        if not evidence.satisfiable:
            missing = "the assumptions hold and the line above is defined"
        elif not evidence.witness or evidence.assumed_defined:
            missing = "both lines are defined"
        else:
            missing = "the line above holds"
        obstacle = f" ({evidence.obstacle})" if evidence.obstacle else ""
        lead = "a proof was found, but it may be about nothing: " if proof else ""
        return f"{lead}no point was found at which {missing}{obstacle}"
