"""Sets the prover's verdict on one step against what is known without the prover."""

import traceback
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from random import Random

from sympy import Basic, Eq, Indexed
from sympy.matrices.expressions.matexpr import MatrixElement

from symcheck.claim import Claim
from symcheck.errors import InputError, Unsupported
from symcheck.evaluator import Effort, Evidence, explore
from symcheck.language.shapes import shape_of
from symcheck.language.tree import free_symbols, raw, walk
from symcheck.prover import Proof, prove
from symcheck.prover.proof import Depths
from tests.soundness.corruptions import cuts
from tests.soundness.notation import SCALARS, Step
from tests.soundness.numerics import compare, is_analytic, values_for
from tests.soundness.steps import NORMAL, Case, Truth, generate


@dataclass(frozen=True)
class Outcome:
    verdict: str  # proved, conditional, contradictory, unknown, or rejected (it is no step)
    fault: str = ""
    detail: str = ""
    tested: bool = False  # the verdict was checked at a point where both lines have values
    rules: tuple[str, ...] = ()


def _crash(verdict: str, part: str, error: Exception) -> Outcome:
    frames = traceback.extract_tb(error.__traceback__)
    frame = next((own for own in reversed(frames) if "symcheck" in own.filename), frames[-1])
    place = f"{Path(frame.filename).name}:{frame.name}"
    return Outcome(verdict, f"{part} crash: {type(error).__name__} in {place}", str(error)[:200])


def claim_of(step: Step) -> Claim | None:
    """None where a random edit has left something that is no step."""
    try:
        return (replace(step, after="0") if step.after == NORMAL else step).claim()
    except (InputError, Unsupported):
        return None


def evidence_on(claim: Claim, effort: Effort) -> Evidence:
    return compare(claim, effort) if is_analytic(claim) else explore(claim, effort, shrink=False)


def at_edges(claim: Claim, random: Random) -> Iterator[Claim]:
    """The claim with its symbols held at 0, ±1 or 2, where ranges are empty and signs vanish."""
    lines = (claim.before, claim.after, *claim.assumptions)
    # An equation for a subscript of an assumption would narrow that assumption.
    elements = (part for fact in claim.assumptions for part in walk(fact) if _is_element(part))
    symbols = set().union(*map(free_symbols, lines)).difference(*map(free_symbols, elements))
    ordinary = [symbol for symbol in SCALARS if symbol in symbols]
    for reach in (1, 3) if ordinary and not claim.variables else ():
        pins = (
            raw(Eq, symbol, random.choice(values_for(symbol)[:reach]))
            for symbol in ordinary
            if random.random() < 0.85
        )
        yield replace(claim, assumptions=(*claim.assumptions, *pins))


def _is_element(part: Basic) -> bool:
    return isinstance(part, Indexed | MatrixElement)


def _evidence(claim: Claim, effort: Effort, patient: bool, random: Random) -> Evidence:
    evidence = evidence_on(claim, effort if patient else Effort.GLANCE)
    if not patient and effort is not Effort.GLANCE and _is_usual(evidence):
        evidence = evidence_on(claim, effort)
    for edge in at_edges(claim, random) if effort is not Effort.GLANCE else ():
        found = evidence_on(edge, Effort.GLANCE)
        evidence = replace(
            evidence,
            counterexample=evidence.counterexample or found.counterexample,
            undefined=found.undefined if evidence.undefined is None else evidence.undefined,
            satisfiable=evidence.satisfiable or (found.satisfiable and not found.assumed_defined),
        )
    return evidence


def _fault(verdict: str, truth: Truth, evidence: Evidence) -> tuple[str, str]:
    example = evidence.counterexample
    if example and truth is Truth.HOLDS:
        return "false refutation", str(example)
    if verdict in ("proved", "conditional") and (example or truth is Truth.FALSE):
        return "false proof", str(example or "known to be false")
    if verdict == "proved" and (evidence.undefined is not None or truth is Truth.PARTIAL):
        return "proved but undefined", str(evidence.undefined)
    if verdict == "contradictory" and evidence.satisfiable and not evidence.assumed_defined:
        return "false contradiction", ""
    return "", ""


def _is_usual(evidence: Evidence) -> bool:
    return evidence.witness and evidence.premise_holds and not evidence.counterexample


def verdict_of(proof: Proof) -> str:
    return "contradictory" if proof.contradictory else str(proof.verdict)


def run(case: Case, budget: int, effort: Effort, patient: bool = True) -> Outcome:
    """Unless patient, a step for which a glance finds no point at all gets no more than that."""
    try:
        claim = claim_of(case.step)
    except Exception as error:
        return _crash("unknown", "language", error)
    if claim is None:
        return Outcome("rejected")
    try:
        if case.step.after == NORMAL:
            reduced = prove(claim, budget=4 * budget, depths=Depths(1, 0)).leftover
            fits = reduced is not None and shape_of(reduced) == shape_of(claim.before)  # n may be 1
            claim = replace(claim, after=reduced) if fits else claim
        proof = prove(claim, budget=budget)
    except InputError:
        return Outcome("rejected")
    except Exception as error:
        return _crash("unknown", "prover", error)
    verdict = verdict_of(proof)
    if verdict == "unknown" and not (case.truth is Truth.HOLDS and effort is Effort.SEARCH):
        return Outcome(verdict)
    try:
        evidence = _evidence(claim, effort, patient, Random(str(case.step)))
    except Exception as error:
        return _crash(verdict, "evaluator", error)
    fault, detail = _fault(verdict, case.truth, evidence)
    if fault and case.step.after == NORMAL:
        detail += f" with normal = {claim.after}"
    return Outcome(verdict, fault, detail, evidence.agreeing > 0, proof.rules)


def budget_of(seed: int, family: str) -> int:
    """Most proofs take less than 1,000 units, and a step with no proof spends all that it has."""
    least = {"rules": 10_000, "matrices": 4_000, "optimisation": 20_000, "spectra": 8_000}.get(
        family, 1_000
    )
    return max(least, 30_000 if seed % 201 == 0 else 4_000 if seed % 13 == 0 else 0)


def of_seed(seed: int) -> Outcome:
    """The long search costs as much as twenty steps, so it goes mostly to those in doubt."""
    case = generate(seed)
    usual, period = (Effort.RECHECK, 37) if case.truth is Truth.OPEN else (Effort.GLANCE, 197)
    effort = usual if seed % period else Effort.SEARCH
    return run(case, budget_of(seed, case.family), effort, patient=seed % 8 == 0)


def shrunk(case: Case, fails: Callable[[Case], bool]) -> Case:
    """A shorter case that fails likewise. A cut may make a step true, so its truth is forgotten."""
    for step in cuts(case.step):
        smaller = Case(case.family, step, Truth.OPEN)
        if len(str(step)) < len(str(case.step)) and fails(smaller):
            return shrunk(smaller, fails)
    return case
