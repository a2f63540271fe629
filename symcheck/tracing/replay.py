"""Runs the real function on numbers, beside the evaluator's value of the lines traced from it."""

import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import redirect_stdout, suppress
from dataclasses import dataclass
from io import StringIO
from itertools import cycle
from math import prod
from typing import Any, Self

import numpy as np
import sympy
from sympy import Basic, Indexed, IndexedBase, MatrixSymbol

from symcheck.claim import Claim, Relation
from symcheck.evaluator import evaluate
from symcheck.evaluator.errors import NoValue
from symcheck.language.nodes import ONE
from symcheck.language.traced import as_typed
from symcheck.language.tree import free_symbols
from symcheck.numeric.libraries import Library, as_numpy
from symcheck.report import Counterexample
from symcheck.tensors.tensor import Tensor
from symcheck.tracing.arguments import Argument, leaves, mapped, symbolic
from symcheck.tracing.execution import Execution
from symcheck.tracing.state import Kind

Point = dict[Basic, Any]  # a matrix has a 2-D array
TOLERANCE = 1e-4  # much code drops to single precision somewhere
_LOST_IN_ROUNDING = "they differ only by rounding, as a mask of -1e9 does from one of -inf"
_UNEQUAL = (3, 2, 4, 5)
_MOST_ENTRIES = 150


def shape_at(sizes: Sequence[Basic], point: Point) -> tuple[int, ...]:
    plain = {symbol: value for symbol, value in point.items() if type(value) is int}
    return tuple(int(sympy.S(size).subs(plain)) for size in sizes)


def values_of(line: Tensor | Basic, point: Point) -> Any:
    starts = dict.fromkeys(point, 0)
    if not isinstance(line, Tensor):
        return np.asarray(evaluate(line, point, starts))
    shape = shape_at(line.shape, point)
    if min(shape, default=1) < 1:
        raise NoValue("an empty array")
    flat = line.reshape(prod(line.shape[:-1], start=ONE), line.shape[-1]) if line.rank > 2 else line
    return np.reshape(evaluate(flat.matrix if line.rank else line.body, point, starts), shape)


@dataclass(frozen=True)
class Replay:
    function: Callable[..., Any]
    library: Library
    arguments: tuple[Any, ...]  # nested as the function takes them
    kinds: Mapping[Basic, Kind]
    sizes: tuple[Basic, ...]
    outputs: tuple[Tensor, ...]
    squeezes: bool = False

    @classmethod
    def of(cls, found: Execution) -> Self:
        run, given = found.run, symbolic(found.arguments)
        sizes = sorted({s for each in given for n in each.axes for s in free_symbols(n)}, key=str)
        inputs = found.function, run.library, found.arguments, run.kinds, tuple(sizes)
        return cls(*inputs, found.outputs, bool(run.squeezed))

    @property
    def symbols(self) -> list[Basic]:
        found = {symbol for each in symbolic(self.arguments) for symbol in each.symbols}
        return sorted(found.difference(self.sizes), key=str)

    def size_choices(self) -> list[Point]:
        """Unequal, equal, all 1, and each 1 on its own."""
        unequal = dict(zip(self.sizes, cycle(_UNEQUAL)))
        arrays = [s for s in self.symbols if isinstance(s, MatrixSymbol | IndexedBase)]
        if any(prod(shape_at(s.shape, unequal)) > _MOST_ENTRIES for s in arrays):
            unequal = dict(zip(self.sizes, cycle(_UNEQUAL[1::-1])))
        equal, ones = (dict.fromkeys(self.sizes, n) for n in (2, 1))
        choices = [unequal, equal, ones, *(equal | {size: 1} for size in self.sizes)]
        return [choice for place, choice in enumerate(choices) if choice not in choices[:place]]

    def points(self, sizes: Point) -> Iterator[Point]:
        """Each meets more of the conditions that lines usually have."""
        random = np.random.default_rng(0)
        for style in range(6):
            yield sizes | {s: self._drawn(s, sizes, style, random) for s in self.symbols}

    def _drawn(self, symbol: Basic, sizes: Point, style: int, random: Any) -> Any:
        shape = shape_at(getattr(symbol, "shape", ()), sizes)
        is_signed = symbol.is_nonnegative or symbol.is_nonpositive
        if symbol.is_integer or self.kinds.get(symbol, Kind.REAL) < Kind.REAL:
            values = random.integers(0, 2 if style < 2 else 1, shape) + bool(symbol.is_nonzero)
        elif style == 5:
            values = random.integers(0, 2, shape) + float(bool(symbol.is_nonzero))
        elif style == 0 and not is_signed:
            values = random.normal(size=shape).round(3)
        else:
            values = random.uniform(0.1, 0.9, shape).round(3) * (1, 1, 1, 0.2, 1)[style] + (
                style == 4
            )
            if style == 2 and len(shape) > 1 and shape[-1] == shape[-2]:
                values = values @ values.swapaxes(-1, -2) + np.eye(shape[-1])
        values = -values if symbol.is_nonpositive else values
        return values if shape else np.asarray(values).item()

    def disagreement(self, point: Point, outputs: Sequence[int] | None = None) -> str:
        """Raises NoValue where the lines have none."""
        chosen = range(len(self.outputs)) if outputs is None else outputs
        expected = {k: values_of(self.outputs[k], point) for k in chosen}
        if not all(np.all(np.isfinite(values)) for values in expected.values()):
            raise NoValue("an overflow")
        try:
            found = self.results(point)
        except Exception as error:
            return f"it raises {type(error).__name__}: {error}"
        if len(found) != len(self.outputs):
            return f"it returns {len(found)} values, and the trace {len(self.outputs)}"
        return next(filter(None, (self.difference(found[k], expected[k]) for k in chosen)), "")

    def difference(self, found: Any, expected: Any) -> str:
        if self.squeezes:
            found, expected = found.squeeze(), expected.squeeze()
        if found.shape != expected.shape:
            return f"it gives the shape {found.shape}, and the trace {expected.shape}"
        gaps = np.nan_to_num(np.abs(found - expected), nan=np.inf)
        if gaps.max() <= TOLERANCE * max(np.abs(expected).max(), 0.1):
            return ""
        worst = gaps.argmax()
        return f"it gives {found.flat[worst]:.6g}, and the trace {expected.flat[worst]:.6g}"

    def results(self, point: Point) -> list[Any]:
        """Code may want its scalars as numbers or as arrays, and all in single precision."""
        inputs = mapped(
            lambda x: (
                _Input(values_of(x.value, point), self.kinds.get(x.untyped, x.kind))
                if isinstance(x, Argument)
                else x
            ),
            self.arguments,
        )
        errors = []
        for real in ("float64", "float32"):
            for is_boxed in (False, True):
                try:
                    return self._run(inputs, real, is_boxed)
                except Exception as error:
                    errors.append(error)
        raise errors[0]

    def _run(self, inputs: Any, real: str, is_boxed: bool) -> list[Any]:
        def passed(x: Any) -> Any:
            if not isinstance(x, _Input):
                return x
            values = x.values.astype(("bool", "int64", real)[x.kind])
            is_array = values.ndim or is_boxed and x.kind is Kind.REAL
            return self.library.array(np.array(values)) if is_array else values.item()

        with (
            self.library.doubles(),
            warnings.catch_warnings(),
            redirect_stdout(StringIO()),
        ):
            warnings.simplefilter("ignore")
            returned = self.function(*mapped(passed, inputs))
            return [as_numpy(value).astype(float) for value in leaves(returned)]

    def failure(self) -> str:
        """Why the lines are not to be trusted, if so."""
        replayed, obstacle = False, ""
        for sizes in self.size_choices():
            for point in self.points(sizes):
                try:
                    problem = self.disagreement(point)
                except NoValue as error:
                    obstacle = str(error)
                    continue
                if problem:
                    at = ", ".join(f"{size} = {value}" for size, value in sizes.items())
                    return f"the real function disagrees{f' at {at}' * bool(at)}: {problem}"
                replayed |= 1 not in sizes.values()
                break
        return "" if replayed else f"no input was found to replay it on ({obstacle})"

    def doubt(self, claim: Claim, example: Counterexample, output: int) -> str:
        """Why a counterexample to a claim about one output is none for the function, if so."""
        problem = "it cannot be run there"
        try:
            for point in self._completed(example.point):
                with suppress(NoValue):
                    if not (problem := self.disagreement(point, [output])):
                        return _LOST_IN_ROUNDING * _are_indistinct(claim, point)
        except IndexError as error:
            return str(error)
        return problem

    def _completed(self, settings: Sequence[tuple[Basic, Basic]]) -> Iterator[Point]:
        """Points that have a counterexample's values, and others where it has none."""
        given = dict(settings)
        for point in self.points({size: int(given.get(size, 1)) for size in self.sizes}):
            for name, value in settings:
                if isinstance(name, Indexed) and name.base in point:
                    place, array = tuple(map(int, name.indices)), point[name.base]
                    if not all(0 <= k < n for k, n in zip(place, array.shape, strict=True)):
                        raise IndexError(f"{name} lies outside the array, which counts from 0")
                    array[place] = float(value)
                elif isinstance(name, MatrixSymbol | sympy.Symbol):
                    with suppress(TypeError):  # a random value
                        point[name] = (
                            np.array(value, float)
                            if value.is_Matrix
                            else int(value)
                            if value.is_Integer
                            else float(value)
                        )
            yield point


def _are_indistinct(claim: Claim, point: Point) -> bool:
    """With each constant as the code has it."""
    try:
        before, after = (values_of(as_typed(line), point) for line in (claim.before, claim.after))
    except NoValue:
        return False
    is_comparison = claim.relation in (Relation.EQ, Relation.LE, Relation.GE)
    return is_comparison and np.allclose(before, after, rtol=1e-13, atol=1e-300)


@dataclass(frozen=True)
class _Input:
    values: Any
    kind: Kind
