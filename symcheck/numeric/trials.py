"""Inputs that satisfy a formula's assumptions: ordinary ones first, then extreme ones."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import sympy
from numpy.typing import NDArray
from sympy import Basic

from symcheck.evaluator import Sample, Undecided, Undefined, evaluate, sample_points
from symcheck.language.shapes import shape_of
from symcheck.language.tree import free_symbols, raw
from symcheck.numeric.reference import Reference
from symcheck.printing import text

ORDINARY, EXTREME = 8, 4  # inputs of each kind
SCALES = {"large": 40, "very large": 800, "huge": 1e6, "tiny": 1e-10}
TIE = 2.0**27  # about 1e8, where float32 counts in steps of 16


@dataclass(frozen=True)
class Trial:
    sample: Sample
    expected: NDArray[np.float64]
    is_exact: bool = False  # the last bits of its inputs excuse no error


@dataclass(frozen=True)
class Batch:
    kind: str
    trials: list[Trial]
    magnitude: float = 0.0  # of the inputs, where it sets the scale of the result too


@dataclass(frozen=True)
class Inputs:
    reference: Reference
    arguments: Sequence[Basic]
    sizes: Mapping[Basic, int] | None
    dtype: np.dtype

    def ordinary(self) -> Batch:
        return self._batch("ordinary inputs", self._samples(ORDINARY, 1))

    def extreme(self, ordinary: Batch) -> Iterator[Batch]:
        for name, scale in SCALES.items():
            yield self._batch(f"{name} inputs", self._samples(EXTREME, scale), scale)
        eps = float(np.finfo(self.dtype).eps)
        for fact in self.reference.assumptions:
            for edge in _edges(fact, eps**0.6):
                yield self._batch(
                    f"inputs that only just meet {text(fact)}", self._samples(2, 1, edge)
                )
        samples = [trial.sample for trial in ordinary.trials[:EXTREME]]
        for symbol in self._unconstrained:
            name, flags = symbol.name, symbol.assumptions0
            for size in ("very large", "tiny"):
                moved = [_moved(sample, symbol, SCALES[size], 0) for sample in samples]
                yield self._batch(f"{size} {name}", moved, SCALES[size])
            if not flags.get("nonzero"):
                yield self._batch(f"{name} = 0", [_moved(s, symbol, 0, 0) for s in samples])
            # An offset in a whole matrix defeats even sound methods, through its condition number.
            if not flags.get("nonpositive") and (shape_of(symbol) or (1, 1))[1] == 1:
                moved = [_moved(sample, symbol, 1, eps**-0.5) for sample in samples]
                yield self._batch(f"{name} far from 0", moved)
        signed = [symbol for symbol in self._unconstrained if not _has_sign(symbol)]
        for group in [[symbol] for symbol in signed] + [signed] * (len(signed) > 1):
            trials = [trial for sample in samples for trial in self._ties(sample, group, signed)]
            yield Batch(f"large and equal values of {', '.join(s.name for s in group)}", trials)

    def _ties(self, sample: Sample, group: list[Basic], signed: list[Basic]) -> Iterator[Trial]:
        """Equal inputs, where their common value cancels from the formula, as in a softmax."""
        values, shape = dict(sample.values), np.shape(sample.values.get(group[0], 0))
        for other in signed:  # what may be added to them is added without rounding
            if other in values and np.shape(values[other]) == shape:
                values[other] = 32 * np.ceil(values[other])
        tied = [replace(sample, values=values)] * 3
        for symbol in group:
            tied = [_moved(each, symbol, 0, at) for each, at in zip(tied, (1, TIE, -TIE))]
        trials = self._batch("", tied).trials
        cancels = all(np.allclose(t.expected, trials[0].expected, 1e-12, 0) for t in trials)
        if len(trials) == 3 and cancels and trials[0].expected.any():
            yield from (replace(trial, is_exact=True) for trial in trials[1:])

    @property
    def _unconstrained(self) -> list[Basic]:
        """The real arguments of which nothing is assumed, beyond a sign among their flags."""
        constrained = frozenset().union(*map(free_symbols, self.reference.assumptions))
        return [s for s in self.arguments if s not in constrained and not _is_integer(s)]

    def sensitivity(self, trial: Trial, precision: float) -> float:
        """How far the formula moves when the inputs change in their last few bits."""
        random, moves = np.random.default_rng(0), [0.0]
        for _ in range(3):
            nearby = trial.sample
            for symbol in (s for s in self.arguments if not _is_integer(s)):
                noise = random.uniform(-256, 256, np.shape(nearby.values.get(symbol, 0)))
                nearby = _moved(nearby, symbol, 1 + precision * noise, 0)
            if (value := _value(self.reference.formula, nearby)) is not None:
                moves.append(float(np.max(np.abs(value - trial.expected))))
        return max(moves)

    def _samples(self, count: int, scale: float, *facts: Basic) -> list[Sample]:
        """Every other one is followed by a copy with some signs flipped, where that is allowed."""
        arrays = [s for s in self.arguments if not isinstance(s, sympy.IndexedBase)]
        lines, facts = [*self.reference.lines, *arrays], (*self.reference.assumptions, *facts)
        drawn = sample_points(lines, facts, count=count, sizes=self.sizes, scale=scale)
        signed = [s for s in self._unconstrained if not _has_sign(s)]
        random, samples = np.random.default_rng(0), []
        for place, sample in enumerate(drawn):
            samples.append(sample)
            if signed and place % 2:
                for symbol in signed:
                    signs = random.choice((-1, 1), np.shape(sample.values.get(symbol, 0)))
                    sample = _moved(sample, symbol, -1 if place == 1 else signs, 0)
                samples.append(sample)
        return samples

    def _batch(self, kind: str, samples: Sequence[Sample], magnitude: float = 0.0) -> Batch:
        """Those samples at which every line is defined, and the result fits the type."""
        trials = []
        for sample in map(self._rounded, samples):
            expected, *others = (_value(line, sample) for line in self.reference.lines)
            if expected is not None and np.max(np.abs(expected)) < np.finfo(self.dtype).max:
                trials += [Trial(sample, expected)] * all(other is not None for other in others)
        return Batch(kind, trials, magnitude)

    def _rounded(self, sample: Sample) -> Sample:
        def rounded(value: Any) -> Any:
            return value if isinstance(value, int) else self.dtype.type(value).astype(float)

        return replace(sample, values={s: rounded(value) for s, value in sample.values.items()})


def _edges(fact: Basic, gap: float) -> Iterator[Basic]:
    """For a bound such as p < 1: that p is within the gap of it, and on it if it may be."""
    if isinstance(fact, sympy.And):
        yield from (edge for part in fact.args for edge in _edges(part, gap))
    elif isinstance(fact, sympy.Lt | sympy.Le | sympy.Gt | sympy.Ge):
        low, high, margin = fact.lts, fact.gts, sympy.Rational(gap)
        if not all(map(_is_integer, free_symbols(fact))):
            if high.is_Rational:
                yield raw(sympy.Gt, low, high - margin)
            elif low.is_Rational:
                yield raw(sympy.Lt, high, low + margin)
            if isinstance(fact, sympy.Le | sympy.Ge):
                yield raw(sympy.Eq, low, high)


def _has_sign(symbol: Basic) -> bool:
    return bool(symbol.assumptions0.get("nonnegative") or symbol.assumptions0.get("nonpositive"))


def _is_integer(symbol: Basic) -> bool:
    return bool(symbol.assumptions0.get("integer"))


def _moved(sample: Sample, symbol: Basic, factor: Any, shift: float) -> Sample:
    if symbol not in sample.values:
        return sample
    return replace(sample, values={**sample.values, symbol: sample.values[symbol] * factor + shift})


def _value(line: Basic, sample: Sample) -> NDArray[np.float64] | None:
    try:
        value = np.asarray(evaluate(line, sample), dtype=np.float64)
    except (Undefined, Undecided, OverflowError):
        return None
    return value if np.isfinite(value).all() else None
