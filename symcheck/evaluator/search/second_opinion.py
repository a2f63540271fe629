"""Objections to a verdict about a limit, integral, series, extremum or a derivative at a kink.

No certified point can check those, so they are estimated. A rough estimate is cheap; it objects
only if a thorough one, at the same point, agrees with it.
"""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

import sympy
from flint import ctx
from sympy import Basic

from symcheck.claim import Claim
from symcheck.evaluator.arithmetic import matrices
from symcheck.evaluator.errors import Exhausted, Meter, NoValue, Undefined
from symcheck.evaluator.interpreter.estimates import ROUGH, THOROUGH
from symcheck.evaluator.interpreter.inventory import inventory, parts
from symcheck.evaluator.interpreter.scope import Scope
from symcheck.evaluator.interpreter.statements import SIGNS, related
from symcheck.evaluator.sampling.problem import LastIndex, pose
from symcheck.evaluator.sampling.quantifiers import free_indices
from symcheck.evaluator.sampling.random_values import GENERIC, POSITIVE, UNIT, Style, pool
from symcheck.evaluator.search.counterexamples import Site
from symcheck.evaluator.search.findings import BETWEEN_STATEMENTS, Finding, Reading, read
from symcheck.evaluator.search.presentation import counterexample, settings
from symcheck.evaluator.search.schedule import SMALL
from symcheck.evaluator.search.trials import Aim, Trial, run
from symcheck.language import nodes

_WORK = {ROUGH: 12_000, THOROUGH: 400_000}  # at one point
_PATIENCE = 2_500  # no further point is tried after this much work, once one has been compared
_TRIAL_WORK = 60
_STYLES = (
    Style((2, 2), GENERIC, outcomes=2),
    Style((3, 2), UNIT, outcomes=2),
    Style((1, 1), pool(0), outcomes=2),
    Style((2, 1), POSITIVE, "definite", outcomes=2),
    Style((2, 2), pool(1), outcomes=2),
    Style((1, 2), GENERIC, outcomes=2),
    Style((2, 2), SMALL, outcomes=2),
    Style((2, 3), GENERIC, outcomes=2),
)


def dissent(claim: Claim, must_be_defined: bool) -> str:
    """Where estimates say that a claim fails, if they do. Silence says nothing.

    >>> from sympy import Limit, S, Symbol, oo
    >>> x = Symbol("x", real=True)
    >>> dissent(Claim(Limit(1 / x, x, oo), "eq", S.One), must_be_defined=True)
    'the line above is about 0, this line about 1'
    """
    if not any(map(_needs_estimates, (claim.before, claim.after))):
        return ""
    lines = (*claim.defined, claim.before, claim.after)
    problem = pose(lines, claim.assumptions, LastIndex.LAST_ONLY)  # as a proof reads it

    def objects(finding: Finding) -> bool:
        # At a kink, a quotient may exist where the derivative is not taken to be defined.
        is_hole = finding.after_undefined and not finding.sampler.point.is_at_kink
        return (finding.fails or (must_be_defined and is_hole)) and finding.is_admissible

    work, is_compared = 0, False
    for trial in _trials(claim, has_variables=len(problem.variables) > 1):
        finding = run(claim, problem, trial)
        if objects(finding):
            style = replace(trial.style, fineness=THOROUGH, work=_WORK[THOROUGH])
            again = replace(trial, style=style, aim=Aim.NOTHING)
            if objects(finding := run(claim, problem, again, finding.sampler.point.values)):
                return _described(claim, finding)
        work += finding.sampler.point.meter.used + _TRIAL_WORK
        is_compared |= finding.after_defined and finding.is_certain
        if work > _PATIENCE * (1 if is_compared else 2):
            break
    return ""


def _needs_estimates(line: Basic) -> bool:
    for part in parts(line):
        match part:
            case sympy.Integral() | sympy.Limit() | nodes.Extremum():
                return True
            case sympy.Sum() | sympy.Product() if inventory(part).unsampled:
                return True
            case nodes.Diff() if inventory(part.args[0]).kinks:
                return True
    return False


def _trials(claim: Claim, has_variables: bool) -> Iterator[Trial]:
    aim = Aim.FAILURE if claim.relation in BETWEEN_STATEMENTS else Aim.NOTHING
    for seed, style in enumerate(_STYLES if has_variables else _STYLES[:1]):
        style = replace(style, fineness=ROUGH, work=_WORK[ROUGH])
        yield Trial(style, Aim.NOTHING if seed == 2 else aim, seed)


def _described(claim: Claim, finding: Finding) -> str:
    point = settings(finding.sampler.point, finding.sampler.problem.sizes)
    shown = (f"{name} = {value.tolist() if value.is_Matrix else value}" for name, value in point)
    where = f"at {', '.join(shown)}, " * bool(point)
    if not finding.fails:
        return f"{where}the new line seems to have no value"
    example = counterexample(claim, finding)
    if isinstance(finding.before, bool):
        return f"{where}the line above seems {example.before}, this line {example.after}"
    return f"{where}the line above is about {example.before}, this line about {example.after}"


def dissent_at(claim: Claim, site: Site) -> str:
    """How the claim, as it is written, fails to bear out a counterexample to a stand-in for it."""
    if site.claim == claim:
        return ""
    written = site.instance or claim
    for finding in filter(None, (site.finding, site.finding.second)):
        if _objection(written, finding, ROUGH) and (said := _objection(written, finding, THOROUGH)):
            return said
    return ""


def _objection(claim: Claim, finding: Finding, fineness: int) -> str:
    old = finding.sampler.point
    variables = pose((*claim.defined, claim.before, claim.after), claim.assumptions).variables
    checks: list[tuple[str, Basic, Reading | bool | None]] = [
        *(("an assumption", fact, True) for fact in claim.assumptions if not free_indices(fact)),
        *(("an earlier line", line, None) for line in claim.defined),
        ("the line above", claim.before, finding.before),
        ("this line", claim.after, finding.after),
    ]
    for name, line, expected in checks:
        point = replace(old, variables=variables | old.variables, values=dict(old.values))
        point.fineness, point.meter = fineness, Meter(_WORK[fineness])
        with ctx.workprec(finding.sampler.style.precision), suppress(NoValue, Exhausted):
            try:
                found = read(Scope(point), line)
            except Undefined:
                return f"{name} seems to have no value there"
            if not point.assumed and _differ(found, expected):
                return f"{name} seems to have another value there"
    return ""


def _differ(found: Reading | bool | None, expected: Reading | bool | None) -> bool:
    if found is None or expected is None:
        return False
    if isinstance(found, bool) or isinstance(expected, bool):
        return found != expected
    if len(found) > 1 or len(expected) > 1:  # the outcomes of random lines need not be paired
        return False
    pairs = zip(found[0][1], expected[0][1])
    return any(
        not related(matrices.as_matrix(a), matrices.as_matrix(b), SIGNS["=="]) for a, b in pairs
    )
