"""Runs trials on a claim, within a budget of work, and sums up what they show."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from enum import Enum
from itertools import count, islice

from symcheck.claim import Claim, Relation
from symcheck.evaluator import schedule
from symcheck.evaluator.examining import Finding
from symcheck.evaluator.problem import Problem, pose
from symcheck.evaluator.showing import Settings, counterexample, settings
from symcheck.evaluator.shrinking import shrunk
from symcheck.evaluator.trials import Aim, Trial, run
from symcheck.report import Counterexample

_TRIAL_WORK = 100  # what a trial costs besides its arithmetic
_ORDINARY_TRIALS = 42
_ORDINARY_WORK = 600_000


class Effort(Enum):
    """(generic points wanted, trials in corners, the work that those may take)"""

    GLANCE = (1, 0, 0)
    RECHECK = (2, 1, 1)
    SEARCH = (4, 300, 150_000)


@dataclass(frozen=True)
class Evidence:
    counterexample: Counterexample | None = None
    satisfiable: bool = False  # a point meets the assumptions, with `before` and `defined` defined
    witness: bool = False  # `after` is defined there too
    premise_holds: bool = False  # and `before`, if it is a statement, held at such a point
    undefined: Settings | None = None  # such a point, where `after` is certainly undefined
    agreeing: int = 0  # points at which both lines had values and no failure was seen
    obstacle: str = ""  # what could not be evaluated
    assumed_defined: bool = False  # the three flags take a limit, integral or the like on trust


class _Search:
    def __init__(self, claim: Claim) -> None:
        self.claim = claim
        self.problem: Problem = pose((*claim.defined, claim.before, claim.after), claim.assumptions)
        self.findings: list[tuple[Trial, Finding]] = []
        self.work = 0
        self.useful = 0

    def trials(self, effort: Effort) -> Iterator[Trial]:
        wanted, corners, budget = effort.value
        for trial in islice(
            schedule.ordinary(), 7 if effort is Effort.GLANCE else _ORDINARY_TRIALS
        ):
            if self.useful >= wanted or self.work > _ORDINARY_WORK:
                break
            if self.useful and trial.seed >= 7 and effort is not Effort.SEARCH:
                break
            yield trial
            if self.claim.relation == Relation.IFF and trial.aim is Aim.PREMISE:
                yield replace(trial, aim=Aim.CONCLUSION)
        if self.useful and not any(finding.is_certain for _, finding in self.findings):
            corners = min(corners, 30)  # only a maximum might yet be certified
        if not self.useful and effort is Effort.RECHECK:
            corners, budget = 60, 30_000
        budget += self.work
        for seed in islice(count(), corners):
            if self.work >= budget or (effort is Effort.RECHECK and seed and self.useful):
                break
            yield schedule.corner(self.claim, self.problem, seed)

    def refutation(self, effort: Effort) -> tuple[Trial, Finding] | None:
        for trial in self.trials(effort):
            finding = run(self.claim, self.problem, trial)
            self.findings.append((trial, finding))
            self.work += finding.sampler.point.meter.used + _TRIAL_WORK
            self.useful += finding.after_defined and finding.premise_holds
            if finding.refutes:
                return trial, finding
        return None


def _is_undefined(finding: Finding) -> bool:
    return finding.after_undefined and finding.is_certain


def explore(claim: Claim, effort: Effort = Effort.SEARCH, shrink: bool = True) -> Evidence:
    """Evaluate a claim at points that meet its assumptions. The result is always the same.

    >>> from sympy import Abs, Symbol
    >>> a = Symbol("a", real=True)
    >>> explore(Claim(Abs(a), Relation.EQ, a)).counterexample
    Counterexample(point=((a, -1),), before='1', after='-1', where='')
    """
    search = _Search(claim)
    example = undefined = None
    if refutation := search.refutation(effort):
        found = shrunk(claim, search.problem, *refutation, lambda f: f.refutes) if shrink else None
        example = counterexample(claim, found or refutation[1])
    if gap := next((pair for pair in search.findings if _is_undefined(pair[1])), None):
        small = shrink and not refutation
        found = shrunk(claim, search.problem, *gap, _is_undefined) if small else gap[1]
        undefined = settings(found.sampler.point)
    findings = [finding for _, finding in search.findings]
    met = [finding for finding in findings if finding.before_defined]
    witnesses = [finding for finding in met if finding.after_defined]
    certain = [finding for finding in witnesses if finding.is_certain]
    obstacles = (f.sampler.point.assumed or f.obstacle for f in (*witnesses, *met, *findings))
    return Evidence(
        example,
        satisfiable=bool(met),
        witness=bool(witnesses),
        premise_holds=any(finding.premise_holds for finding in met),
        undefined=undefined,
        agreeing=sum(not finding.fails for finding in certain),
        obstacle="" if certain else next(filter(None, obstacles), ""),
        assumed_defined=bool(met) and not any(f.is_certain for f in witnesses or met),
    )


def differs(claim: Claim) -> bool:
    """Whether the claim certainly fails at the first generic point. False says nothing.

    >>> from sympy.abc import a, b
    >>> differs(Claim((a + b) ** 2, Relation.EQ, a**2 + b**2))
    True
    """
    return _Search(claim).refutation(Effort.GLANCE) is not None
