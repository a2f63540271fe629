"""Runs the kernels of a chain's lines at the evaluator's sample points.

The code is what `kernel` would write, less its docstrings and the checks on its arguments.
"""

import importlib
import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from sympy import Basic, Expr, IndexedBase

from symcheck.errors import Unsupported
from symcheck.evaluator import Sample
from symcheck.kernels.graph.nodes import Tensor, upward
from symcheck.kernels.lowering.lines import Scope
from symcheck.kernels.lowering.signature import Argument, default_symbols, signature
from symcheck.kernels.numpy_backend import runtime
from symcheck.kernels.numpy_backend.statements import Body
from symcheck.kernels.numpy_backend.syntax import RESERVED
from symcheck.kernels.planning.plan import Plan
from symcheck.kernels.planning.planner import sample_size
from symcheck.kernels.writing.names import Names

Point = dict[Basic, np.ndarray | int]

_MOST_ENTRIES = 10**6


class _Special:
    """scipy.special takes as long to import as a hundred checks, so the commonest are Python's."""

    gamma = staticmethod(np.vectorize(math.gamma, otypes=[float]))
    gammaln = staticmethod(np.vectorize(math.lgamma, otypes=[float]))

    def beta(self, a: np.ndarray, b: np.ndarray) -> Any:
        return self.gamma(a) * self.gamma(b) / self.gamma(a + b)

    def betaln(self, a: np.ndarray, b: np.ndarray) -> Any:
        return self.gammaln(a) + self.gammaln(b) - self.gammaln(a + b)

    def gammasgn(self, x: np.ndarray) -> Any:
        return np.sign(self.gamma(np.minimum(x, 1)))

    def __getattr__(self, name: str) -> Any:
        return getattr(importlib.import_module("scipy.special"), name)


class Runner:
    def __init__(self, lines: Sequence[Basic]) -> None:
        self.layout = signature(lines, default_symbols(lines))
        self._scope = Scope(self.layout, checks_domain=False)
        self._rows = sample_size(self.layout, ())
        self._sizes = [each.size for each in self.layout.measurements]
        self._names = Names(RESERVED)
        self._names.whole_numbers = set(self._sizes)
        self._symbols = [*self.layout.arguments, *self._sizes]
        self._parameters = ", ".join(map(self._names.of, self._symbols))
        self._compiled: dict[tuple[Any, ...], Callable[..., np.ndarray]] = {}
        self._by_line: dict[Basic, Callable[..., np.ndarray]] = {}

    def has_kernel(self, line: Basic) -> bool:
        try:
            self._scope.grid(line)
        except Unsupported:
            return False
        return True

    def value(self, line: Basic, point: Point) -> np.ndarray:
        """With an axis for each size that is not fixed at 1. Raises ValueError if not finite."""
        if (function := self._by_line.get(line)) is None:
            function = self._by_line[line] = self._function(line, point)
        value = np.asarray(function(*[point[symbol] for symbol in self._symbols]))
        if not np.isfinite(value).all():
            raise ValueError("no finite value")
        return value

    def _function(self, line: Basic, point: Point) -> Callable[..., np.ndarray]:
        grid = self._scope.grid(line)
        places = [
            grid.term.indices.index(i) if i in grid.term.indices else None for i in grid.indices
        ]
        if (key := (grid.term.tensor, grid.shape, *places)) not in self._compiled:
            _require_small(grid.term.tensor, point)
            output = ("line", grid.term, grid.indices)
            body = Body(Plan([output], self._rows), self._names.copy())
            code = "\n ".join(
                [f"def _({self._parameters}):", *body.lines, f"return {body.results[0]}"]
            )
            namespace = {**vars(runtime), "special": _Special()}
            exec(code, namespace)
            self._compiled[key] = namespace["_"]
        return self._compiled[key]

    def point(self, sample: Sample) -> Point:
        """What the sample leaves open does not matter to the lines."""
        known = {symbol: value for symbol, value in sample.values.items() if type(value) is int}
        point: Point = {size: known.setdefault(size, 2) for size in self._sizes}
        for each in self.layout.measurements:
            base = each.argument.symbol
            if each.size not in sample.values and base in sample.starts:
                end = sample.starts[base][each.axis] + sample.values[base].shape[each.axis]
                point[each.size] = known[each.size] = max(
                    end - _whole(each.argument.starts[each.axis], known), 1
                )
        for symbol, argument in self.layout.arguments.items():
            shape = [_whole(size, known) for size in argument.axes]
            if math.prod(shape) > _MOST_ENTRIES:
                raise Unsupported("a sample that is too large")
            if symbol not in sample.values:
                point[symbol] = np.ones(shape)
            elif isinstance(symbol, IndexedBase):
                point[symbol] = _window(sample, argument, known).reshape(shape)
            else:
                point[symbol] = np.asarray(sample.values[symbol], dtype=float).reshape(shape)
        return point


def _whole(size: Expr, known: dict[Basic, int]) -> int:
    value = known[size] if size in known else size.xreplace(known)
    if not isinstance(value, int) and not value.is_Integer:
        raise Unsupported(f"the size {size}")
    return int(value)


def _window(sample: Sample, argument: Argument, known: dict[Basic, int]) -> Any:
    """The entries that the kernel takes. NaN stands for those that the sample lacks."""
    values = sample.values[argument.symbol]
    for axis, first in enumerate(sample.starts[argument.symbol]):
        start, length = (_whole(size[axis], known) for size in (argument.starts, argument.shape))
        places = np.arange(length) + start - first
        lacking = (places < 0) | (places >= values.shape[axis])
        values = np.take(values, places, axis, mode="clip")
        np.moveaxis(values, axis, 0)[lacking] = np.nan
    return values


def _require_small(root: Tensor, point: Point) -> None:
    known = {symbol: int(value) for symbol, value in point.items() if not np.ndim(value)}
    for sizes in {tensor.sizes for tensor in upward([root])}:
        if math.prod(_whole(size, known) for size in sizes) > _MOST_ENTRIES:
            raise Unsupported("a sample that is too large")
