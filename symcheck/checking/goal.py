"""Whether a chain reaches the goal that it states.

A chain of values proves its goal outright, so the goal may not borrow the first line's domain. A
chain of statements reaches its goal from its first line, which stays a premise. This module only
proposes claims: the one whose verdict is shown always ends in the goal as it was written.
"""

from collections.abc import Callable
from dataclasses import replace

import sympy
from sympy import Basic, Expr
from sympy.core.relational import Relational

from symcheck.checking import gate, sizes
from symcheck.checking.lines import Line
from symcheck.claim import NO_PREMISE, Claim, Relation
from symcheck.language import nodes
from symcheck.language.tree import evaluated, free_symbols, raw
from symcheck.report import SETTLED, Report, StepResult, Verdict

Judge = Callable[[Claim], StepResult]


class _NotReached(Exception):
    """The chain does not lead to the goal. That says nothing of whether the goal is true."""

    def __init__(self, reason: str, step: StepResult | None = None) -> None:
        self.fault = step is not None and step.fault
        self.reason = step.reason if step and step.fault else reason


def check_goal(report: Report, goal: Line, judge: Judge) -> StepResult:
    try:
        if reason := _obstacle(report, goal):
            raise _NotReached(reason)
        result = _Goal(report, goal.value, judge).verdict()
    except _NotReached as gap:
        lines = Relation.IMPLIES, report.conclusion, goal.value
        result = StepResult(Verdict.UNKNOWN, *lines, reason=gap.reason, fault=gap.fault)
    return replace(result, location=goal.location, notes=())


class _Goal:
    def __init__(self, report: Report, wanted: Basic, judge: Judge) -> None:
        self.report, self.wanted, self.judge = report, wanted, judge
        self.first, self.last = report.steps[0].before, report.steps[-1].after
        conditions = (c for c in report.conditions if not isinstance(c, nodes.Exists))
        self.assumptions = (*report.assumptions, *conditions)

    def verdict(self) -> StepResult:
        is_outright = isinstance(self.first, Expr) or _is_implication(self.wanted)
        is_backward = not is_outright and _are_alike(self.first, self.wanted)
        self._require_sizes(has_premise=not (is_outright or is_backward))
        if is_outright:
            domain = self._domain()
            return self._resting(self._from(self.report.conclusion, self.first), domain)
        return self._backward() if is_backward else self._from_premise()

    def _from_premise(self) -> StepResult:
        result = self._from(self.last, self.first)
        if result.verdict != Verdict.REFUTED:
            premise = "where the first line holds: that is a premise"
            return self._resting(replace(result, reason=result.reason or premise))
        # That point may break the premise. One that refutes the goal meets every line.
        lines = (self.first, *(step.after for step in self.report.steps))
        result = self._from(raw(sympy.And, *lines))
        if result.verdict != Verdict.REFUTED:
            raise _NotReached("it does not follow from the last line alone", result)
        return result

    def _backward(self) -> StepResult:
        """The last line simply holds, so the first does, and that gives the goal."""
        steps = self.report.steps
        if any(step.relation != Relation.IFF for step in steps):
            raise _NotReached("the chain starts from its own goal; work back by ⇔")
        claim = Claim(NO_PREMISE, Relation.IMPLIES, self.last, self.assumptions, (self.wanted,))
        if (end := self.judge(claim)).verdict in SETTLED:
            domain = self._domain()
            if (result := self._from(self.first, self.wanted)).verdict in SETTLED:
                result = self._resting(result, domain, end)
                if not domain.conditions:
                    return result
                return self._refutation() or result
        if refuted := self._refutation():
            return refuted
        raise _NotReached(end.reason or "the last line could not be shown to give the goal", end)

    def _refutation(self) -> StepResult | None:
        is_trusted = any(step.verdict == Verdict.GIVEN for step in self.report.steps)
        result = self._from(self.report.conclusion if is_trusted else NO_PREMISE, self.wanted)
        return result if result.verdict == Verdict.REFUTED else None

    def _from(self, premise: Basic, *defined: Basic) -> StepResult:
        return self.judge(Claim(premise, Relation.IMPLIES, self.wanted, self.assumptions, defined))

    def _given_the_assumptions(self, statement: Basic, *defined: Basic) -> StepResult:
        assumptions = self.report.assumptions
        return self.judge(Claim(NO_PREMISE, Relation.IMPLIES, statement, assumptions, defined))

    def _require_sizes(self, has_premise: bool) -> None:
        stated = (self.wanted, self.first) if has_premise else (self.wanted,)
        known = sizes.implied_by((*stated, *self.report.assumptions))
        for needed in sizes.implied_by((self.first, *(step.after for step in self.report.steps))):
            if needed not in known:
                result = self._given_the_assumptions(needed, *stated)
                if result.verdict != Verdict.PROVED:
                    size = needed.args[0]
                    reason = f"only the chain makes {size} a size, and so a positive integer"
                    raise _NotReached(reason, result)

    def _domain(self) -> StepResult:
        """That the first line is defined wherever the goal is."""
        result = self._given_the_assumptions(_tautology(self.first), self.wanted)
        if result.verdict not in SETTLED:
            raise _NotReached("the first line may be undefined where the goal is defined", result)
        return result

    def _resting(self, result: StepResult, *others: StepResult) -> StepResult:
        """With the conditions and givens of the chain, and of the other claims that it needs."""
        if result.verdict not in SETTLED:
            return result
        steps = self.report.steps
        leaning = [name for step in (*steps, *others, result) for name in step.leans_on]
        trusted = ((k, step) for k, step in enumerate(steps, 1) if step.verdict == Verdict.GIVEN)
        leaning += [step.why or f"step {number}" for number, step in trusted]
        result = gate.resting_on(result, (*others, *steps))
        return replace(result, leans_on=tuple(dict.fromkeys(leaning)))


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
