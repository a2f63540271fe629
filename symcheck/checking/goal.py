"""Whether a chain reaches the goal that it states.

A chain of values proves its goal outright, so the goal may not borrow the first line's domain. A
chain of statements reaches its goal from its first line, which stays a premise.
"""

from collections.abc import Callable
from dataclasses import replace

import sympy
from sympy import Basic, Expr
from sympy.core.relational import Relational

from symcheck.checking import sizes
from symcheck.claim import NO_PREMISE, Claim, Relation
from symcheck.derivation import Line
from symcheck.language import nodes
from symcheck.language.tree import evaluated, free_symbols, raw
from symcheck.report import SETTLED, Report, StepResult, Verdict


def check_goal(report: Report, goal: Line, judge: Callable[[Claim], StepResult]) -> StepResult:
    wanted, first, last = goal.value, report.steps[0].before, report.steps[-1].after
    unknown = StepResult(
        Verdict.UNKNOWN, Relation.IMPLIES, report.conclusion, wanted, location=goal.location
    )
    if reason := _obstacle(report, goal):
        return replace(unknown, reason=reason)
    assumptions = (
        *report.assumptions,
        *(c for c in report.conditions if not isinstance(c, nodes.Exists)),
    )
    claim = Claim(report.conclusion, Relation.IMPLIES, wanted, assumptions, (first,))
    conditions, premise = report.conditions, ""
    stated = (wanted,) if isinstance(first, Expr) or _is_implication(wanted) else (wanted, first)
    known = sizes.implied_by((*stated, *report.assumptions))
    for needed in sizes.implied_by((first, *(step.after for step in report.steps))):
        sized = Claim(NO_PREMISE, Relation.IMPLIES, needed, report.assumptions, stated)
        if needed not in known and judge(sized).verdict != Verdict.PROVED:
            reason = f"only the chain makes {needed.args[0]} a size, and so a positive integer"
            return replace(unknown, reason=reason)
    if isinstance(first, Expr) or _is_implication(wanted):
        domain = judge(
            Claim(NO_PREMISE, Relation.IMPLIES, _tautology(first), report.assumptions, (wanted,))
        )
        if domain.verdict not in SETTLED:
            return replace(
                unknown, reason="the first line may be undefined where the goal is defined"
            )
        conditions = (*domain.conditions, *conditions)
    elif not _are_alike(first, wanted):
        claim, premise = (
            replace(claim, before=last),
            "where the first line holds: that is a premise",
        )
    elif all(step.relation == Relation.IFF for step in report.steps):
        claim = replace(claim, before=NO_PREMISE, after=last, defined=(wanted,))  # it simply holds
    else:
        return replace(unknown, reason="the chain starts from its own goal; work back by ⇔")
    result = judge(claim)
    if result.verdict in SETTLED and conditions:
        conditions = tuple(dict.fromkeys((*conditions, *result.conditions)))
        result = replace(result, verdict=Verdict.CONDITIONAL, conditions=conditions)
    leaning = [name for step in (*report.steps, result) for name in step.leans_on]
    trusted = ((k, step) for k, step in enumerate(report.steps, 1) if step.verdict == Verdict.GIVEN)
    leaning += [step.why or f"step {number}" for number, step in trusted]
    return replace(
        result,
        leans_on=tuple(dict.fromkeys(leaning)),
        location=goal.location,
        notes=(),
        reason=result.reason or premise,
        after=wanted,
    )


def _obstacle(report: Report, goal: Line) -> str:
    if goal.value is None:
        return f"symcheck cannot handle {goal.obstacle}"
    if any(step.verdict in (Verdict.UNKNOWN, Verdict.REFUTED) for step in report.steps):
        return "the chain does not reach it: a step is not proved"
    if report.conclusion is None:
        return "the chain concludes nothing: its relations do not compose"
    if _is_implication(goal.value) and nodes.PLUS_MINUS in free_symbols(report.steps[0].before):
        return "a goal cannot restate a premise that holds ±"
    return ""


def _is_implication(goal: Basic) -> bool:
    return isinstance(goal, sympy.Or) and any(isinstance(part, sympy.Not) for part in goal.args)


def _tautology(line: Basic) -> Basic:
    """A statement that holds just where the line is defined."""
    if isinstance(line, Expr):
        return raw(sympy.Eq, line, line)
    return raw(sympy.Or, line, raw(sympy.Not, line))


def _are_alike(a: Basic, b: Basic) -> bool:
    """Whether two statements differ only in how they were typed."""
    if not isinstance(a, Relational) or not isinstance(b, Relational):
        return bool(a == b)
    sides = [tuple(map(evaluated, own.args)) for own in (a, b)]
    same = type(a) is type(b) and sides[0] == sides[1]
    return same or (a.rel_op.translate(_MIRROR) == b.rel_op and sides[0] == sides[1][::-1])


_MIRROR = str.maketrans("<>", "><")
