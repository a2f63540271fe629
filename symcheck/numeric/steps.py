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
from symcheck.evaluator import Sample, Undecided, Undefined, evaluate, sample_points
from symcheck.language.nodes import is_random
from symcheck.language.tree import free_symbols
from symcheck.numeric import differences
from symcheck.numeric.differences import Site
from symcheck.numeric.runner import Point, Runner
from symcheck.report import SETTLED, KernelCheck, Report, StepResult

_AGREEMENT = 1e-9
_GRADIENT_ERROR = 1e-6
_POINTS_FOR_AN_ALARM = 4
_DIRECTIONS = {Relation.EQ: 0, Relation.LE: 1, Relation.LT: 1, Relation.GE: -1, Relation.GT: -1}
_NO_VALUE = (Unsupported, Undecided, Undefined, ValueError, OverflowError, RecursionError)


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
    with np.errstate(all="ignore"), suppress(Exception):  # a second opinion is never worth a crash
        if tasks:
            checks = _Checker(report, list(tasks.values())).checks(tasks)
    steps = (replace(step, kernel_check=checks.get(k)) for k, step in enumerate(report.steps))
    return replace(report, steps=tuple(steps))


def _tasks(steps: Sequence[StepResult]) -> Iterator[_Task]:
    equal_to: Site | None = None  # the derivative that the chain's current line is known to equal
    previous = None
    for step in steps:
        before, after = step.before, step.after
        verified = step.verdict in SETTLED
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
        self.differencer = differences.Differencer(self.runner)

    def checks(self, tasks: dict[int, _Task]) -> dict[int, KernelCheck | None]:
        tasks = {k: task for k in tasks if (task := self._runnable(tasks[k])).lines}
        if not tasks:
            return {}
        # Sampling costs more than a kernel. Where the last line is defined, the others mostly are.
        lines: list[Basic] = []
        for line in reversed([line for task in tasks.values() for line in task.lines]):
            if not lines or not free_symbols(line) <= set().union(*map(free_symbols, lines)):
                lines.append(line)
        shared, checks = [], {}
        with suppress(Exception):
            shared = [point for _, point in self._points(lines, self.report.conditions, 1)]
        for place, task in tasks.items():
            with suppress(Exception):
                checks[place] = self._check(place, task, shared)
        return checks

    def _runnable(self, task: _Task) -> _Task:
        runs = self.runner.has_kernel
        gradients = tuple(
            (site, formula)
            for site, formula in task.gradients
            if all(map(runs, site.lines)) and (formula is None or runs(formula))
        )
        return _Task(task.step, task.pair if all(map(runs, task.pair)) else (), gradients)

    def _points(
        self, lines: Sequence[Basic | None], conditions: Sequence[Basic], count: int
    ) -> Iterator[tuple[Sample, Point]]:
        values = dict.fromkeys(side for line in lines if line is not None for side in _sides(line))
        for sample in sample_points(values, (*self.report.assumptions, *conditions), count=count):
            with suppress(*_NO_VALUE):
                yield sample, self.runner.point(sample)

    def _check(self, place: int, task: _Task, shared: list[Point]) -> KernelCheck | None:
        for point in shared:
            if (check := self._trial(task, point)) and check.passed:
                return check
        earlier = self.report.steps[: place + 1]
        lines = [earlier[0].before, task.step.before, task.step.after]
        conditions = [condition for step in earlier for condition in step.conditions]
        alarms = []
        for sample, point in self._points(lines, conditions, _POINTS_FOR_AN_ALARM):
            if (check := self._trial(task, point)) and check.passed:
                return check
            with suppress(*_NO_VALUE):
                alarms += [check] if check and self._is_certain(task, sample, point) else []
        return alarms[0] if 2 * len(alarms) > _POINTS_FOR_AN_ALARM else None

    def _trial(self, task: _Task, point: Point) -> KernelCheck | None:
        try:
            gap = self._gap(task, point) if task.pair else None
            curves = [self.differencer.errors(*each, point) for each in task.gradients]
        except _NO_VALUE:
            return None
        error, curve = max(((min(e for _, e in c), c) for c in curves), default=(None, ()))
        passed = (gap or 0) <= _AGREEMENT and (error or 0) <= _GRADIENT_ERROR
        shown = gap if task.step.relation == Relation.EQ or not passed else None
        return KernelCheck(passed, shown, error, curve)

    def _gap(self, task: _Task, point: Point) -> float:
        """By how much the relation fails, relative to the lines' size."""
        before, after = (self.runner.value(line, point) for line in task.pair)
        direction = _DIRECTIONS[task.step.relation or Relation.EQ]
        excess = direction * (before - after) if direction else np.abs(before - after)
        size = max(np.abs(before).max(initial=0), np.abs(after).max(initial=0))
        return float(np.max(excess, initial=0) / (1 if size < 1e-12 else size))

    def _is_certain(self, task: _Task, sample: Sample, point: Point) -> bool:
        """Differences in floats can be the ones at fault, so the evaluator has the last word."""
        for site, formula in task.gradients:
            claimed = partial(self.differencer.claimed, site, formula)
            if _differs(claimed, point, evaluate(site.written, sample)):
                return True
        if not task.pair or self._gap(task, point) <= _AGREEMENT:
            return False
        exact = [evaluate(line, sample) for line in task.pair]
        kernels = [partial(self.runner.value, line) for line in task.pair]
        return any(_differs(kernel, point, value) for kernel in kernels for value in exact)


def _differs(kernel: Callable[[Point], np.ndarray], point: Point, exact: object) -> bool:
    """Rounding, an ill-conditioned point and a jump all show when the inputs move a little."""
    value = kernel(point)
    noise = max(np.abs(kernel(_nudged(point, by)) - value).max() for by in (1e-13, -1e-13, 1e-8))
    error = np.abs(np.ravel(value) - np.ravel(np.asarray(exact))).max()
    return bool(error > max(30 * noise, 1e-6 * np.abs(value).max(), 1e-9))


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
