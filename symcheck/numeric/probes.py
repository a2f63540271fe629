"""Compares a claimed gradient with the function's measured slope along one direction."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from enum import StrEnum
from functools import cache, partial
from typing import Any

import numpy as np

from symcheck.errors import InputError, ShapeError
from symcheck.numeric.parameters import Parameters, Vector, precision, real_array
from symcheck.numeric.richardson import SAFETY, Estimate, Ladder, Rung, jump, rung_of, steps

RESOLVED = 0.02  # a slope that is known less well than this confirms nothing
TOP, WIDE_TOP, WIDEST_TOP = 0.9, 1e7, 1e24  # the widest step, against the size of the variable or 1


class Finding(StrEnum):
    AGREES = "agrees"
    DIFFERS = "differs"
    KINK = "f has a kink"
    JUMP = "f jumps or is infinitely steep"
    EDGE = "f is not defined on both sides"
    SCALES = "the slope depends on the step size"
    BLURRED = "noise or rounding hides the slope"


@dataclass(frozen=True)
class Direction:
    """A move of the parameters from `start` on, one for each weight."""

    start: int
    weights: Vector

    @property
    def places(self) -> slice:
        return slice(self.start, self.start + self.weights.size)

    @property
    def is_single(self) -> bool:
        return self.weights.size == 1

    def along(self, gradient: Vector) -> float:
        return float(gradient[self.places] @ self.weights)

    def halves(self) -> tuple["Direction", "Direction"]:
        half = self.weights.size // 2
        first, second = self.weights[:half], self.weights[half:]
        return Direction(self.start, first), Direction(self.start + half, second)


@dataclass(frozen=True)
class Probe:
    direction: Direction
    finding: Finding
    claimed: float
    measured: float = math.nan
    error: float = math.inf
    step: float = 0.0  # at which the slope was measured best

    @property
    def is_measured(self) -> bool:
        return self.finding in (Finding.AGREES, Finding.DIFFERS)


class Prober:
    def __init__(
        self, f: Callable[[Vector], Any], grad: Callable[[Vector], Any], parameters: Parameters
    ) -> None:
        """Both functions take a flat vector."""
        self.parameters, self._f, self._grad, self._x = parameters, f, grad, parameters.start
        result = self._f(self._x)
        if isinstance(result, tuple):
            raise ShapeError(
                f"f must return one number, not a tuple of {len(result)}; "
                "if it returns its gradient too, pass grad=True"
            )
        value = real_array(result, "the value of f")
        if value.size != 1:
            raise ShapeError(f"f must return one number, not an array of shape {value.shape}")
        self._value, self._f_precision = float(value.item()), precision(value)
        if not math.isfinite(self._value):
            raise InputError(f"f is {self._value} at x0")
        self.gradient, self._grad_precision = self.parameters.flattened(self._grad(self._x))
        self.parameters.require_finite(self.gradient, "the gradient")
        self.precision = max(self._f_precision, self._grad_precision, self.parameters.precision)

    def probe(self, direction: Direction) -> Probe:
        probe = self._measured(direction, TOP)
        if probe.finding != Finding.BLURRED:
            return probe
        # Wide steps see past a large offset, but may stride over detail: they can only confirm.
        unseen = self._f_precision * abs(self._value) / (abs(probe.claimed) or math.inf)
        wide = self._measured(direction, min(max(WIDE_TOP, WIDE_TOP * unseen), WIDEST_TOP))
        if wide.finding == Finding.DIFFERS and wide.error < RESOLVED * abs(wide.measured):
            return replace(probe, finding=Finding.SCALES)
        is_sharp = wide.finding == Finding.AGREES and wide.error < RESOLVED * abs(wide.claimed)
        return wide if is_sharp else probe

    def mismatch(self, direction: Direction, step: float) -> float:
        """How far one central difference is from the claim: a cheap guide, never a finding."""
        rung = self._rung(direction, step)
        slope = rung.slope if rung else math.nan
        return abs(slope - direction.along(self.gradient))

    def _measured(self, direction: Direction, top: float) -> Probe:
        claimed = direction.along(self.gradient)
        sizes = np.abs(self.gradient[direction.places] * direction.weights)
        slack = 32 * self._grad_precision * (abs(claimed) + _norm(sizes))
        ladder = self._climbed(direction, top, claimed, slack)
        if not (estimates := ladder.estimates()):
            return Probe(direction, Finding.EDGE, claimed)
        is_flat = ladder.rungs[-1].change == 0
        wider = estimates[: len(estimates) // 2 + 1]
        if is_flat and claimed == 0 and any(estimate.secant == 0 for estimate in wider):
            return Probe(direction, Finding.AGREES, claimed, 0.0, 0.0)
        best = _chosen(estimates, claimed, slack)
        gap = abs(best.slope - claimed)
        if gap > best.error + slack:
            slack += self._gradient_noise(direction, claimed)
        error = best.error + slack
        steepest = max(rung.change / rung.step for rung in ladder.rungs) if claimed == 0 else 0.0
        if ladder.has_kink():
            finding = Finding.KINK
        elif ladder.steepens():
            finding = Finding.JUMP
        elif gap > error and not self._is_cancelled(direction, claimed, best):
            finding = Finding.DIFFERS
        elif gap <= error <= RESOLVED * max(abs(claimed), best.secant, steepest):
            finding = Finding.AGREES
        else:
            finding = Finding.BLURRED
        return Probe(direction, finding, claimed, best.slope, error, best.step)

    def _steps(self, direction: Direction, top: float) -> list[float]:
        reach = float(np.max(np.abs(self._x[direction.places] / direction.weights)))
        return list(steps(top, reach, self.parameters.precision))

    def _climbed(self, direction: Direction, top: float, claimed: float, slack: float) -> Ladder:
        """Down the ladder, until finer steps could not change the finding."""
        ladder = Ladder()
        for step in self._steps(direction, top):
            if not (rung := self._rung(direction, step)):
                ladder.restart()
                continue
            if rung.change == 0 and ladder.rungs and ladder.rungs[-1].change > 0:
                wider = ladder.rungs[-1].step
                ladder.quantum = jump(lambda h: self._change(direction, h), step, wider)
            ladder.add(rung)
            if estimates := ladder.estimates():
                best = min(estimates, key=lambda estimate: estimate.error)
                gap, scale = abs(best.slope - claimed), max(abs(claimed), best.secant)
                settled = estimates[-1].error > 2 * best.error or best.error < slack
                confirmed = gap <= best.error + slack <= RESOLVED * scale
                if settled and (confirmed or rung.rounding / step > max(gap, best.error)):
                    break
        return ladder

    def _moved(self, direction: Direction, step: float) -> Vector:
        point = self._x.copy()
        point[direction.places] += step * direction.weights
        return self.parameters.rounded(point)

    def _at(self, point: Vector) -> float:
        """NaN outside the domain, however f says so."""
        try:
            return float(real_array(self._f(point), "f").item())
        except Exception:
            return math.nan

    def _change(self, direction: Direction, step: float) -> float:
        return max(abs(self._at(self._moved(direction, h)) - self._value) for h in (step, -step))

    def _rung(self, direction: Direction, step: float) -> Rung | None:
        moved = cache(partial(self._moved, direction))

        def shortfall(signed: float) -> float:
            taken = moved(signed)[direction.places] - self._x[direction.places]
            return float((signed * direction.weights - taken) @ self.gradient[direction.places])

        return rung_of(
            lambda h: self._at(moved(h)), self._value, step, self._f_precision, shortfall
        )

    def _gradient_noise(self, direction: Direction, claimed: float) -> float:
        """The rounding error of grad, from the first changes that it shows as x moves."""

        def change(step: float) -> float:
            try:
                gradient, _ = self.parameters.flattened(self._grad(self._moved(direction, step)))
            except Exception:
                return 0.0
            return float(np.nan_to_num(abs(direction.along(gradient) - claimed), posinf=0.0))

        ladder = self._steps(direction, TOP)
        moves = (size for step in reversed(ladder) if (size := max(change(step), change(-step))))
        first = next(moves, 0.0)
        # A jump as large as grad's whole range is the edge of a linear piece, not rounding.
        is_rounding = first <= 1e-3 * max(change(ladder[0]), change(-ladder[0]), abs(claimed))
        is_rounding |= first <= 8 * self.precision * _norm(direction.weights)
        return SAFETY * (max(change(0.0), change(0.0)) + (first if is_rounding else 0.0))

    def _is_cancelled(self, direction: Direction, claimed: float, best: Estimate) -> bool:
        """Whether one side is 0 just as 1 − σ(50) is, or because f is too large to move."""
        if best.secant == 0:
            unseen = 1e3 * self.precision * max(abs(self._value), 1)
            return abs(claimed) <= unseen * _norm(direction.weights)
        return claimed == 0 and abs(best.slope) <= 8 * self.precision * _norm(direction.weights)


def _norm(values: Vector) -> float:
    largest = float(np.max(np.abs(values)))
    return largest * float(np.linalg.norm(values / largest)) if largest else 0.0


def _chosen(estimates: list[Estimate], claimed: float, slack: float) -> Estimate:
    """The sharpest estimate, unless one that contradicts it bears the claim out.

    That happens where fine steps miss a float32 part of f, or wide steps miss a ripple.
    """
    best = min(estimates, key=lambda estimate: estimate.error)
    gap = abs(best.slope - claimed)
    rivals = [e for e in estimates if abs(e.slope - claimed) <= e.error + slack and e.error < gap]
    rivals = [e for e in rivals if abs(e.slope - best.slope) > e.error / 4 + best.error]
    return min(rivals, key=lambda estimate: estimate.error, default=best)
