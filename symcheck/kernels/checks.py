"""Runs the kernels of each verified step, as a second opinion in floating point.

One sample point serves a whole chain, and agreement there settles a step. Disagreement settles
nothing: the step gets points of its own, and fails only if it is wrong at all of them, by far more
than rounding can explain.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from sympy import Basic, Expr

from symcheck.claim import Relation
from symcheck.errors import Unsupported
from symcheck.evaluator import sample_points
from symcheck.kernels import differences
from symcheck.kernels.differences import Differences, Site
from symcheck.kernels.runner import Point, Runner
from symcheck.language.nodes import is_random
from symcheck.language.tree import free_symbols
from symcheck.report import KernelCheck, Report, StepResult, Verdict

_AGREEMENT = 1e-9
_GRADIENT_ERROR = 1e-6
_POINTS_FOR_AN_ALARM = 4
_DIRECTIONS = {Relation.EQ: 0, Relation.LE: 1, Relation.LT: 1, Relation.GE: -1, Relation.GT: -1}
_NO_VALUE = (Unsupported, ValueError, RecursionError)


@dataclass(frozen=True)
class _Task:
    step: StepResult
    pair: tuple[Basic, ...]  # the two lines, if their values can be compared
    gradients: tuple[tuple[Site, Basic | None], ...]  # each with the line that claims to be it

    @property
    def lines(self) -> list[Basic]:
        claimed = (formula for _, formula in self.gradients if formula is not None)
        return [*self.pair, *claimed, *(line for site, _ in self.gradients for line in site.lines)]


def with_kernel_checks(report: Report) -> Report:
    """The report, with a `kernel_check` on each verified step whose lines have kernels.

    >>> from sympy import Symbol, exp, log
    >>> from symcheck import Derivation, grad
    >>> z = Symbol("z", real=True)
    >>> slope = Derivation("Softplus").start(grad(log(1 + exp(z)), z)).eq(1 / (1 + exp(-z)))
    >>> check = with_kernel_checks(slope.check()).steps[0].kernel_check
    >>> check.passed, check.gradient_error < 1e-9
    (True, True)
    """
    tasks = {place: task for place, task in enumerate(_tasks(report.steps)) if task.lines}
    checks = {}
    with np.errstate(all="ignore"), suppress(*_NO_VALUE):
        if tasks:
            checks = _Checker(report, list(tasks.values())).checks(tasks)
    steps = (replace(step, kernel_check=checks.get(k)) for k, step in enumerate(report.steps))
    return replace(report, steps=tuple(steps))


def _tasks(steps: Sequence[StepResult]) -> Iterator[_Task]:
    equal_to: Site | None = None  # the derivative that the chain's current line is known to equal
    previous = None
    for step in steps:
        before, after = step.before, step.after
        verified = step.verdict in (Verdict.PROVED, Verdict.CONDITIONAL)
        if before is None or after is None or not verified or _is_random(before, after):
            equal_to = None
            yield _Task(step, (), ())
            continue
        # What follows from a given need not hold at a point that knows nothing of it.
        comparable = step.relation in _DIRECTIONS and not step.leans_on
        comparable &= isinstance(before, Expr) and isinstance(after, Expr)
        gradients: list[tuple[Site, Basic | None]]
        if comparable and step.relation == Relation.EQ:
            equal_to = equal_to or differences.whole_site(before)
            gradients = [(equal_to, after)] if equal_to else []
            if not equal_to and (equal_to := differences.whole_site(after)):
                gradients = [(equal_to, before)]
        else:
            equal_to, gradients = None, []
        if not gradients:
            new_lines = [after] if before is previous else [before, after]
            gradients = [(site, None) for line in new_lines for site in differences.sites(line)]
        previous = after
        yield _Task(step, (before, after) if comparable else (), tuple(gradients))


def _is_random(*lines: Basic) -> bool:
    return any(is_random(symbol) for line in lines for symbol in free_symbols(line))


class _Checker:
    def __init__(self, report: Report, tasks: list[_Task]) -> None:
        self.report = report
        self.runner = Runner(list(dict.fromkeys(line for task in tasks for line in task.lines)))
        self.numeric = differences.Differencer(self.runner)

    def checks(self, tasks: dict[int, _Task]) -> dict[int, KernelCheck | None]:
        tasks = {k: task for k in tasks if (task := self._runnable(tasks[k])).lines}
        if not tasks:
            return {}
        # Sampling costs more than a kernel. Where the last line is defined, the others mostly are.
        lines: list[Basic] = []
        for line in reversed([line for task in tasks.values() for line in task.lines]):
            if not lines or not free_symbols(line) <= set().union(*map(free_symbols, lines)):
                lines.append(line)
        shared = self._points(lines, self.report.conditions, 1)
        return {place: self._check(task, shared) for place, task in tasks.items()}

    def _runnable(self, task: _Task) -> _Task:
        runs = self.runner.has_kernel
        gradients = tuple(
            (site, formula)
            for site, formula in task.gradients
            if all(map(runs, site.lines)) and (formula is None or runs(formula))
        )
        return _Task(task.step, task.pair if all(map(runs, task.pair)) else (), gradients)

    def _points(self, lines: list, conditions: Sequence[Basic], count: int) -> list[Point]:
        points = []
        values = dict.fromkeys(side for line in lines if line is not None for side in _sides(line))
        with suppress(*_NO_VALUE):
            for sample in sample_points(
                values, (*self.report.assumptions, *conditions), count=count
            ):
                with suppress(*_NO_VALUE):
                    points.append(self.runner.point(sample))
        return points

    def _check(self, task: _Task, shared: list[Point]) -> KernelCheck | None:
        for check, _ in self._trials(task, shared):
            if check.passed:
                return check
        earlier = self.report.steps[: self.report.steps.index(task.step) + 1]
        lines = [earlier[0].before, task.step.before, task.step.after]
        conditions = [condition for step in earlier for condition in step.conditions]
        alarms = []
        for check, certain in self._trials(
            task, self._points(lines, conditions, _POINTS_FOR_AN_ALARM)
        ):
            if check.passed:
                return check
            alarms += [check] * certain()
        return alarms[0] if 2 * len(alarms) > _POINTS_FOR_AN_ALARM else None

    def _trials(
        self, task: _Task, points: list[Point]
    ) -> Iterator[tuple[KernelCheck, Callable[[], bool]]]:
        """What each point shows, and a way to ask whether a failure there is beyond doubt."""
        for point in points:
            try:
                gap = self._gap(task, point) if task.pair else None
                found = [self.numeric.compare(*each, point) for each in task.gradients]
            except _NO_VALUE:
                continue
            worst = max(found, key=lambda each: each.error, default=None)
            check = KernelCheck(
                (gap or 0) <= _AGREEMENT and (worst is None or worst.error <= _GRADIENT_ERROR),
                gap if task.step.relation == Relation.EQ or gap else None,
                worst.error if worst else None,
                worst.error_by_step_size if worst else (),
            )
            yield check, partial(self._is_certain, task, point, gap, worst)

    def _gap(self, task: _Task, point: Point) -> float:
        """By how much the relation fails, relative to the lines' size."""
        before, after = (self.runner.value(line, point) for line in task.pair)
        direction = _DIRECTIONS[task.step.relation or Relation.EQ]
        gap = np.max(
            direction * (before - after) if direction else np.abs(before - after), initial=0
        )
        size = max(np.abs(before).max(initial=0), np.abs(after).max(initial=0))
        return float(gap if size < 1e-12 else gap / size)

    def _is_certain(
        self, task: _Task, point: Point, gap: float | None, worst: Differences | None
    ) -> bool:
        if not gap or gap <= _AGREEMENT:
            return bool(worst and worst.error > 1000 * worst.spread)
        # Rounding, an ill-conditioned point and a jump all show when the inputs move a little.
        before, after = (self.runner.value(line, point) for line in task.pair)
        try:
            noise = max(
                np.abs(self.runner.value(line, _nudged(point, nudge)) - value).max()
                for line, value in zip(task.pair, (before, after))
                for nudge in (1e-13, -1e-13)
            )
        except _NO_VALUE:
            return False
        return bool(np.abs(before - after).max() > max(1000 * noise, 1e-11))


def _sides(line: Basic) -> list[Basic]:
    """The values in a line: itself, or those that a statement relates."""
    if isinstance(line, Expr):
        return [line]
    return [side for part in line.args if isinstance(part, Basic) for side in _sides(part)]


def _nudged(point: Point, nudge: float) -> Point:
    """Whole numbers may be labels or sizes, and stay."""
    moved = dict(point)
    for place, (symbol, value) in enumerate(point.items()):
        if isinstance(value, np.ndarray):
            wobble = np.cos(place + np.arange(value.size) ** 2).reshape(value.shape)
            moved[symbol] = np.where(value % 1 == 0, value, value * (1 + nudge * wobble))
    return moved
