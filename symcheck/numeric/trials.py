"""Inputs that satisfy a formula's assumptions: ordinary ones first, then extreme ones."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import sympy
from numpy.typing import NDArray
from sympy import Basic

from symcheck.evaluator import Sample, Undecided, Undefined, evaluate, sample_points
from symcheck.language.tree import free_symbols
from symcheck.numeric.reference import Reference

ORDINARY, EXTREME = 8, 4  # inputs of each kind
SCALES = {"large": 40, "very large": 800, "huge": 1e6, "tiny": 1e-8}


@dataclass(frozen=True)
class Trial:
    sample: Sample
    expected: NDArray[np.float64]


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
            batch = self._batch(f"{name} inputs", self._samples(EXTREME, scale))
            yield replace(batch, magnitude=scale)
        constrained = frozenset().union(*map(free_symbols, self.reference.assumptions))
        samples = [trial.sample for trial in ordinary.trials[:EXTREME]]
        far = float(np.finfo(self.dtype).eps) ** -0.5
        for symbol in (s for s in self.arguments if s not in constrained and not _is_integer(s)):
            # A positive factor keeps whatever sign the symbol's flags give it.
            for name in ("very large", "tiny"):
                moved = [_moved(sample, symbol, SCALES[name], 0) for sample in samples]
                yield replace(self._batch(f"{name} {symbol.name}", moved), magnitude=SCALES[name])
            flags = symbol.assumptions0
            if not flags.get("nonzero"):
                yield self._batch(f"{symbol.name} = 0", [_moved(s, symbol, 0, 0) for s in samples])
            if not flags.get("nonpositive"):
                moved = [_moved(sample, symbol, 1, far) for sample in samples]
                yield self._batch(f"{symbol.name} far from 0", moved)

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

    def _samples(self, count: int, scale: float) -> list[Sample]:
        lines, facts = self.reference.lines, self.reference.assumptions
        arrays = [s for s in self.arguments if not isinstance(s, sympy.IndexedBase)]
        return sample_points([*lines, *arrays], facts, count=count, sizes=self.sizes, scale=scale)

    def _batch(self, kind: str, samples: Sequence[Sample]) -> Batch:
        """Those samples at which every line is defined, and the result fits the type."""
        trials = []
        for sample in map(self._rounded, samples):
            expected, *others = (_value(line, sample) for line in self.reference.lines)
            if expected is not None and np.max(np.abs(expected)) < np.finfo(self.dtype).max:
                trials += [Trial(sample, expected)] * all(other is not None for other in others)
        return Batch(kind, trials)

    def _rounded(self, sample: Sample) -> Sample:
        def rounded(value: Any) -> Any:
            return value if isinstance(value, int) else self.dtype.type(value).astype(float)

        return replace(sample, values={s: rounded(value) for s, value in sample.values.items()})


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
