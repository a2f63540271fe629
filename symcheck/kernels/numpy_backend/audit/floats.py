"""Floats whose rounding errors are magnified, so that their effect on a result shows.

This is stochastic arithmetic with fixed noise. A cancellation magnifies the noise as it does the
real errors. What underflows to 0 or overflows is put at the other end of the range it may lie in.
"""

from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np

from symcheck.kernels.numpy_backend.audit.replay import Arithmetic, PlanFunction

MAGNIFIED_ROUNDING = 2.0**-40
LARGEST_FLOAT = np.finfo(float).max


@cache
def fixed_noise() -> Any:
    """Between 1/4 and 1 in size, so that no step is spared."""
    draws = np.cos(np.arange(1.0, 2**13) ** 2)
    return np.copysign(0.25, draws) + 0.75 * draws


class NoiseSource:
    def __init__(self) -> None:
        self.used = 0

    def like(self, values: Any) -> Any:
        values = np.asarray(values)
        noise, size = fixed_noise(), values.size
        self.used = start = (self.used + 37) % 4096
        part = noise[start : start + size] if size < 4096 else np.resize(noise[start:], size)
        return part.reshape(values.shape)


class ShakenArguments(Arithmetic):
    """Shows what the last bits of the data decide. Whole numbers are taken to be exact."""

    def __init__(self) -> None:
        self.noise = NoiseSource()

    def argument(self, values: Any) -> Any:
        x = self.numbers(values)
        return np.where(x == np.rint(x), x, x + x * MAGNIFIED_ROUNDING * self.noise.like(x))


class ShakenFloats(Arithmetic):
    """If `wary`, elimination may spill the errors of a matrix's large entries on its small ones."""

    def __init__(self, sign: int, wary: bool = False) -> None:
        self.noise, self.wary = NoiseSource(), wary
        self.size = sign * MAGNIFIED_ROUNDING
        self.whole: dict[int, tuple[Any, float]] = {}  # exact whole numbers, with a bound on them

    def exact(self, x: Any) -> Any:
        if (x == np.rint(x)).all() and (largest := abs(x).max(initial=0)) < 2**53:
            self.whole[id(x if x.base is None else x.base)] = x, largest
        return x

    def bound(self, x: Any) -> float:
        return self.whole.get(id(x if x.base is None else x.base), (x, np.inf))[1]

    def argument(self, values: Any) -> Any:
        return self.exact(np.array(values, dtype=float))

    def stirred(self, operand: Any) -> Any:
        if self.bound(operand) < 2**20:
            return operand
        return operand * (1 + self.size * self.noise.like(operand))

    def add(self, a: Any, b: Any) -> Any:
        if self.bound(a) + self.bound(b) < 2**53:
            return self.exact(a + b)
        return self.rounded(np.add, a, b)

    def multiply(self, a: Any, b: Any) -> Any:
        bounds = self.bound(a), self.bound(b)
        if bounds[0] * bounds[1] < 2**53:
            return self.exact(a * b)
        return a * b if min(bounds) <= 1 else self.rounded(np.multiply, a, b)

    def scaled(self, weight: int | str, x: Any) -> Any:
        if weight == -1 and self.bound(x) < np.inf:
            return self.exact(-x)
        return super().scaled(weight, x)

    def ratio(self, top: int, bottom: int) -> Any:
        if bottom == 1:
            return self.argument(top)
        return self.rounded(np.copy, self.numbers(top / bottom))

    def call(self, function: PlanFunction, *operands: Any) -> Any:
        found = np.asarray(function.in_floats(*operands))
        if function.kind == "selects" or found.dtype == bool:
            is_whole = found.dtype != bool and all(
                x.dtype == bool or self.bound(x) < np.inf for x in operands
            )
            return self.exact(found) if is_whole else found
        if function.kind == "jumps":
            return self.exact(found)
        if function.kind in ("loose", "loose log"):
            slack = self.size * (1 + sum(map(abs, operands))) * self.noise.like(found)
            found = found + np.clip(slack, -0.5, 0.5) * (found if function.kind == "loose" else 1)
        return self.disturbed(found, lambda: np.all(np.broadcast_arrays(*operands), axis=0))

    def rounded(self, operation: Callable[..., Any], *operands: Any) -> Any:
        def may_be_inexact() -> Any:
            if operation is np.add:
                return np.isinf(found)
            return operation(*((x != 0) * 1.0 for x in operands)) != 0

        found = np.asarray(operation(*operands))
        return self.disturbed(found, may_be_inexact)

    def of_matrices(self, function: PlanFunction, *operands: Any) -> Any:
        if function.in_decimals is None:
            return np.asarray(function.in_floats(*operands))
        matrix, *others = operands
        sizes = abs(matrix)
        if self.wary:
            sizes = np.maximum(*(sizes.max(axis, keepdims=True, initial=0) for axis in (-1, -2)))
        matrix = matrix + self.size * sizes * (matrix != 0) * self.noise.like(matrix)
        found = np.asarray(function.in_floats(matrix, *map(self.stirred, others)))
        return self.disturbed(found, lambda: np.all(list(map(np.any, operands))))

    def disturbed(self, found: Any, may_be_inexact: Callable[[], Any]) -> Any:
        noise, sizes = self.noise.like(found), abs(found)
        if found.size and not (sizes.min() > 1e-310 and sizes.max() < np.inf):
            ends = np.clip(sizes + 1e-321 * (2 + noise), 0, LARGEST_FLOAT * (0.9 + 0.05 * noise))
            found = np.where(may_be_inexact(), np.copysign(ends, found), found)
        return found * (1 + self.size * noise)
