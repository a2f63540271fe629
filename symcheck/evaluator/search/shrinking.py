"""Makes a counterexample small: first its sizes, then its values."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from itertools import count

from flint import arb, fmpq

from symcheck.claim import Claim, Relation
from symcheck.evaluator.arithmetic.reals import HALF, Number, midpoint
from symcheck.evaluator.interpreter.point import WEIGHT, Slot
from symcheck.evaluator.sampling.problem import Problem
from symcheck.evaluator.sampling.random_values import pool
from symcheck.evaluator.search.findings import Finding
from symcheck.evaluator.search.schedule import SMALL
from symcheck.evaluator.search.trials import Aim, Trial, run

_WORK = 60_000
_EXPONENTS = (1, 2, 3, 4, 6, 9, 12, 16, 20, 30, 50, 100)
_SIMPLEST = (*pool(0, 1, -1, 2), HALF)


class _Shrinker:
    def __init__(
        self,
        claim: Claim,
        problem: Problem,
        trial: Trial,
        found: Finding,
        shows: Callable[[Finding], bool],
    ) -> None:
        self.claim, self.problem, self.shows = claim, problem, shows
        self.trial, self.best = trial, found
        self.work = found.sampler.point.meter.used // 4

    def offer(self, trial: Trial, given: dict[Slot, fmpq] | None = None) -> bool:
        if self.work > _WORK:
            return False
        work = min(trial.style.work, 4 * self.best.sampler.point.meter.used + 2000)
        limited = replace(trial, style=replace(trial.style, work=work))
        found = run(self.claim, self.problem, limited, given)
        self.work += found.sampler.point.meter.used + 50
        if not self.shows(found) or self.cost(found) >= self.cost(self.best):
            return False
        self.trial, self.best = trial, found
        return True

    def cost(self, found: Finding) -> tuple[int, int, int]:
        point = found.sampler.point
        sizes = sum(abs(int(point.values[size, ()]) - 1) for size in self.problem.sizes)
        values = [
            *point.values.values(),
            *(found.second.sampler.point.values.values() if found.second else ()),
        ]
        return sizes, point.outcomes if self.problem.is_random else 0, sum(map(_ugliness, values))

    def values(self) -> dict[Slot, fmpq]:
        return {slot: midpoint(value) for slot, value in self.best.sampler.point.values.items()}

    def lower_sizes(self) -> None:
        """Afresh at smaller sizes, and with small integers."""
        seeds = count()
        for sizes in self._smaller():
            for turn, values in enumerate(
                (pool(0, 1), SMALL, SMALL[1:], SMALL, self.trial.style.values)
            ):
                seed = next(seeds)
                outcomes = 2 if turn < 3 else self.trial.style.outcomes
                style = replace(self.trial.style, sizes=sizes, values=values, outcomes=outcomes)
                if self.offer(replace(self.trial, style=style, seed=seed)):
                    return

    def sizes(self) -> tuple[int, ...]:
        return tuple(int(self.best.sampler.point.values[size, ()]) for size in self.problem.sizes)

    def bisect_sizes(self) -> None:
        """For a step that fails only from some length on."""
        for place in range(len(self.problem.sizes)):
            low, high = 0, self.sizes()[place]
            while high - low > 1 and high > 8:
                middle, now = (low + high) // 2, self.sizes()
                style = replace(self.trial.style, sizes=(*now[:place], middle, *now[place + 1 :]))
                is_lower = self.offer(replace(self.trial, style=style))
                low, high = (low, middle) if is_lower else (middle, high)

    def _smaller(self) -> Iterator[tuple[int, ...]]:
        now = self.sizes()
        if not now:
            yield from [(1,)] * 3
            return
        found = {(1,) * len(now), now}
        for place, size in enumerate(now):
            for value in {*range(1, min(size, 8)), size // 2, size - 1} - {0, -1}:
                for cap in (1, 2, 3):
                    found.add(
                        tuple(value if k == place else min(s, cap) for k, s in enumerate(now))
                    )
        yield from sorted(found, key=lambda sizes: (sum(sizes), sizes))[:12]
        yield now

    def resting(self) -> Trial:
        """A trial that leaves given values as they are, if they already show the failure."""
        aim = self.trial.aim
        if aim not in (Aim.PREMISE, Aim.CONCLUSION):
            is_converse = self.claim.relation == Relation.IFF and self.best.before is False
            aim = Aim.CONCLUSION if is_converse else Aim.PREMISE
        return replace(self.trial, aim=aim)

    def simplify_values(self) -> None:
        trial = self.resting()
        for slot in list(self.values()):
            about = self.problem.variables[slot[0]]
            if self.work > _WORK:
                return
            if slot[0] in self.problem.sizes:
                continue
            for candidate in _simpler(self.values().get(slot), slot[0] is WEIGHT):
                if about.range.contains(candidate):
                    given = {**self.values(), slot: candidate}
                    if self.offer(trial, given):
                        break


def _ugliness(value: Number) -> int:
    if type(value) is not fmpq:
        return 10_000 if type(value) is arb else 100
    return (
        2 * abs(int(value.p)).bit_length() + bool(value < 0) + 4 * (int(value.q) - 1).bit_length()
    )


def _simpler(value: fmpq | None, is_weight: bool) -> list[fmpq]:
    if value is None:
        return []
    rounded = (fmpq(value.floor()), fmpq(value.ceil()), fmpq((10 * value).round(), 10))
    powers: Iterable[fmpq] = ()
    if value != 0 and not fmpq(1, 10) < abs(value) < 10:
        base, side = fmpq(10) if abs(value) > 1 else fmpq(1, 10), 1 if value > 0 else -1
        powers = (side * base**exponent for exponent in _EXPONENTS)
    candidates = dict.fromkeys((*_SIMPLEST, *powers, *rounded))
    return [
        c for c in candidates if _ugliness(c) < _ugliness(value) and (not is_weight or c.q == 1)
    ]


def shrunk(
    claim: Claim, problem: Problem, trial: Trial, found: Finding, shows: Callable[[Finding], bool]
) -> Finding:
    """A finding that `shows` the same, at a point that is no larger."""
    shrinker = _Shrinker(claim, problem, trial, found, shows)
    shrinker.lower_sizes()
    shrinker.bisect_sizes()
    shrinker.simplify_values()
    if any(type(value) is arb for value in shrinker.best.sampler.point.values.values()):
        shrinker.offer(replace(shrinker.resting(), uses_closed_forms=True), shrinker.values())
    return shrinker.best
