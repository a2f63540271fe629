"""The slope of a function of one variable at 0, with a bound on its error that is measured.

Central differences are taken on a ladder of shrinking steps, and each run of four is extrapolated
to step 0. What the extrapolation leaves unexplained at a rung, or at any finer one, counts as
noise there. So truncation, rounding, randomness and a nearby kink all widen the bound, and no step
size or tolerance has to be guessed.
"""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import pairwise

RATIO = 2.6459  # not a simple fraction, so that no period fits every rung
ORDER = 4
WITNESSES = 3  # finer rungs that must bear an estimate out
SAFETY = 12.0


@dataclass(frozen=True)
class Estimate:
    slope: float
    error: float
    step: float
    secant: float  # the steeper of the two one-sided slopes over that step


@dataclass(frozen=True)
class Rung:
    step: float
    above: float  # f(step) − f(0)
    below: float  # f(−step) − f(0)
    rounding: float  # the least error that those differences can have

    @property
    def change(self) -> float:
        return max(abs(self.above), abs(self.below))

    @property
    def slope(self) -> float:
        """The central difference."""
        return (self.above - self.below) / (2 * self.step)


def rung_of(
    f: Callable[[float], float],
    start: float,
    step: float,
    precision: float,
    shortfall: Callable[[float], float] = lambda step: 0.0,
) -> Rung | None:
    """`start` is f(0), and `shortfall` what f lacks because its point was rounded.

    There is none if f is not finite on both sides.
    """
    changes, largest = [], abs(start)
    for signed in (step, -step):
        if not math.isfinite(value := f(signed)):
            return None
        largest = max(largest, abs(value))
        changes.append(value - start + shortfall(signed) if value != start else 0.0)
    return Rung(step, changes[0], changes[1], max(precision * largest, 5e-324))


def steps(top: float, reach: float, precision: float) -> Iterator[float]:
    """From the top down to the last digits of a variable whose size is `reach`."""
    step, bottom = top, 32 * precision * reach if reach else precision**2
    while step > max(bottom, 1e-305):
        yield step
        step /= RATIO
        if step < precision and 0 < reach < step / 1e3:
            step = 100 * reach


class Ladder:
    def __init__(self) -> None:
        self.rungs: list[Rung] = []
        self.quantum = 0.0  # of a function that moves in jumps
        self._runs: list[tuple[Rung, float, float, float]] = []

    def add(self, rung: Rung) -> None:
        self.rungs.append(rung)
        if len(run := self.rungs[-ORDER:]) == ORDER:
            sizes = [other.step / rung.step for other in run]
            odd, odd_rest = _extrapolated(sizes, [(r.above - r.below) / 2 for r in run], 1)
            _, even_rest = _extrapolated(sizes, [(r.above + r.below) / 2 for r in run], 2)
            self._runs.append((rung, odd / rung.step, odd_rest, even_rest))

    def restart(self) -> None:
        """Forget the wider steps, which have crossed a gap in the domain."""
        self.rungs, self._runs = [], []

    def estimates(self) -> list[Estimate]:
        """From the widest step to the finest."""
        found, noise = [], self.quantum
        for finer, (rung, slope, odd_rest, even_rest) in enumerate(reversed(self._runs)):
            noise = max(noise, odd_rest, even_rest)
            error = SAFETY * max(noise, rung.rounding) / rung.step
            if finer >= WITNESSES and math.isfinite(slope + error):
                found.append(Estimate(slope, error, rung.step, rung.change / rung.step))
        return found[::-1]

    def has_kink(self) -> bool:
        """Whether the slopes on the two sides stay apart for as long as they can be measured."""
        gaps = [rest / rung.step for rung, _, _, rest in self._runs]
        least = min((estimate.error for estimate in self.estimates()), default=0.0)
        runs = (gaps[start : start + ORDER] for start in range(len(gaps) - ORDER + 1))
        steady = (run[0] for run in runs if 0 < max(run) < 1.05 * min(run))
        return any(0.5 < least / SAFETY / gap < 2 for gap in steady)

    def steepens(self) -> bool:
        """Whether the secants grow without bound, as they do at a jump or a vertical tangent."""
        finest = self.rungs[-2 * ORDER :]
        growth = [b.change / b.step / (a.change / a.step or math.inf) for a, b in pairwise(finest)]
        return min(growth) > 1.05 and max(growth) < 1.01 * min(growth)


def _extrapolated(sizes: list[float], values: list[float], power: int) -> tuple[float, float]:
    """The limit of value/size^power as a series in size², and what the last order changed."""
    table = [value / size**power for size, value in zip(sizes, values)]
    previous = table[-1]
    for order in range(1, len(table)):
        previous = table[-1]
        table = [
            fine + (fine - coarse) / ((wide / narrow) ** 2 - 1)
            for coarse, fine, wide, narrow in zip(table, table[1:], sizes, sizes[order:])
        ]
    shrink = (sizes[0] / sizes[-1]) ** 2  # of noise, by the last order's own weight
    return table[0], abs(table[0] - previous) * shrink


def jump(change: Callable[[float], float], still: float, moved: float) -> float:
    """How far a function moves just past the last step at which it has not moved at all."""
    size = change(moved)
    for _ in range(12):
        middle = (still + moved) / 2
        if (found := change(middle)) > 0:
            moved, size = middle, found
        else:
            still = middle
    return size
