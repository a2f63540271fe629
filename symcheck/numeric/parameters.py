"""A user's inputs, however they are nested, as one flat vector and back."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from symcheck.errors import InputError, ShapeError
from symcheck.numeric.libraries import Library, as_numpy, library_of

Vector = NDArray[np.float64]


def real_array(value: Any, name: str) -> NDArray[np.floating]:
    """Floats keep their precision; integers become float64."""
    try:
        array = as_numpy(value)
        if array.dtype.kind in "biuO" and value is not None:
            array = array.astype(np.float64)
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} must hold real numbers: {error}") from None
    if array.dtype.kind != "f":
        found = array.dtype.name if array.ndim else type(value).__name__
        raise InputError(f"{name} must hold real numbers, not {found}")
    return array


def precision(array: NDArray[np.floating]) -> float:
    return max(float(np.finfo(array.dtype).eps), float(np.finfo(np.float64).eps))


@dataclass(frozen=True)
class Input:
    """One array among the inputs."""

    path: tuple[Any, ...]
    given: Any
    array: NDArray[np.floating]
    start: int
    name: str

    @property
    def span(self) -> slice:
        return slice(self.start, self.start + self.array.size)

    def component(self, place: int) -> str:
        index = np.unravel_index(place - self.start, self.array.shape)
        axes = _labels(self.given) or [range(size) for size in self.array.shape]
        keys = ", ".join(repr(axis[at : at + 1][0]) for axis, at in zip(map(_listed, axes), index))
        return f"{self.name}[{keys}]" if index else self.name

    def filled(self, flat: Vector, library: Library) -> Any:
        """A new value of the kind that the user gave."""
        array = flat[self.span].astype(self.array.dtype).reshape(self.array.shape)
        if library is not Library.NUMPY:
            return library.array(array, like=self.given)
        if axes := _labels(self.given):
            return type(self.given)(array, *axes)
        return array if isinstance(self.given, np.ndarray) or array.ndim else array[()]

    def read(self, gradient: Any) -> NDArray[np.floating]:
        """This input's part of a gradient, in the order of the input's own entries."""
        axes, theirs = _labels(self.given), _labels(gradient)
        if axes and [set(axis) for axis in axes] == [set(axis) for axis in theirs]:
            gradient = gradient.reindex(**dict(zip(("index", "columns"), axes)))
        array = real_array(gradient, f"the gradient by {self.name}")
        if array.squeeze().shape != self.array.squeeze().shape:
            hint = ": is it transposed?" if array.shape == self.array.shape[::-1] else ""
            raise ShapeError(
                f"{self.name} has shape {self.array.shape}, "
                f"but its gradient has shape {array.shape}{hint}"
            )
        return array.ravel()


def _labels(value: Any) -> list[Any]:
    """The index, and columns, of a pandas object."""
    return list(value.axes) if hasattr(value, "iloc") else []


def _listed(axis: Any) -> Any:
    return axis if isinstance(axis, range) else axis.tolist()


class Parameters:
    def __init__(self, x0: Any, f: Callable[..., Any], args: tuple[Any, ...] = ()) -> None:
        self._given, self._args = x0, args
        self._several = _is_group(x0) or isinstance(x0, tuple) and _needs_several(f, x0, args)
        self.inputs: list[Input] = []
        size = 0
        for path, given in self._leaves(x0, ()):
            array = real_array(given, "x0")
            if array.dtype.itemsize < 4:
                raise InputError(f"{array.dtype} is too coarse for finite differences: use float32")
            self.inputs.append(Input(path, given, array, size, self._name(f, path)))
            size += array.size
        if size == 0:
            raise InputError("x0 holds no numbers")
        self.start = np.concatenate([one.array.ravel() for one in self.inputs], dtype=np.float64)
        self.precision = max(precision(one.array) for one in self.inputs)
        self.require_finite(self.start, "x0")
        kinds = (library_of(one.given) for one in self.inputs)
        self.library = next((kind for kind in kinds if kind is not Library.NUMPY), Library.NUMPY)

    def _name(self, f: Callable[..., Any], path: tuple[Any, ...]) -> str:
        """An input as the function itself calls it."""
        names = _parameter_names(f)
        head = names[0] if names else "x"
        if path and _takes(f, self._given, self._args):
            if isinstance(self._given, Mapping):
                head, path = path[0], path[1:]
            elif len(self._given) <= len(names):
                head, path = names[path[0]], path[1:]
        return head + "".join(f"[{key!r}]" for key in path)

    def require_finite(self, flat: Vector, name: str) -> None:
        if (bad := np.flatnonzero(~np.isfinite(flat))).size:
            raise InputError(f"{name} is {flat[bad[0]]} at {self.component(bad[0])}")

    def component(self, place: int) -> str:
        return next(one for one in self.inputs if place < one.span.stop).component(place)

    def rounded(self, flat: Vector) -> Vector:
        """The nearest point that the inputs' own types can hold."""
        if self.precision == np.finfo(np.float64).eps:
            return flat
        parts = [flat[one.span].astype(one.array.dtype) for one in self.inputs]
        return np.concatenate(parts, dtype=np.float64)

    def arrays(self, flat: Vector) -> list[Any]:
        """New ones each time, so that a function cannot spoil any."""
        return [one.filled(flat, self.library) for one in self.inputs]

    def arranged(self, arrays: Sequence[Any]) -> Any:
        """As x0 is."""
        return self._rebuilt(self._given, iter(arrays), top=True)

    def caller(self, function: Callable[..., Any]) -> Callable[[Sequence[Any]], Any]:
        """The function of a list of arrays, one for each input."""
        spread = self._several and _takes(function, self._given, self._args)

        def call(arrays: Sequence[Any]) -> Any:
            value = self.arranged(arrays)
            if not spread:
                return function(value, *self._args)
            return function(**value) if isinstance(value, dict) else function(*value, *self._args)

        return call

    def flattened(self, gradient: Any) -> tuple[Vector, float]:
        """A gradient as one vector, and the precision that it came in."""
        parts = [one.read(self._part(gradient, one)) for one in self.inputs]
        return np.concatenate(parts, dtype=np.float64), max(map(precision, parts))

    def _part(self, gradient: Any, one: Input) -> Any:
        given = self._given
        for key in one.path:
            if isinstance(given, Mapping):
                fits = isinstance(gradient, Mapping) and gradient.keys() >= given.keys()
                wanted = f"a dict with the keys {list(given)}"
            else:
                listed = isinstance(gradient, tuple | list) or np.ndim(gradient) > 0
                fits, wanted = listed and len(gradient) == len(given), f"{len(given)} gradients"
            if not fits:
                raise ShapeError(f"grad must return {wanted}, as x0 has")
            given, gradient = given[key], gradient[key]
        return gradient

    def _leaves(self, value: Any, path: tuple[Any, ...]) -> Iterator[tuple[tuple[Any, ...], Any]]:
        if not (_is_group(value) or self._several and not path):
            yield path, value
            return
        for key, part in value.items() if isinstance(value, Mapping) else enumerate(value):
            yield from self._leaves(part, (*path, key))

    def _rebuilt(self, value: Any, leaves: Iterator[Any], top: bool = False) -> Any:
        if not (_is_group(value) or self._several and top):
            return next(leaves)
        if isinstance(value, Mapping):
            return {key: self._rebuilt(part, leaves) for key, part in value.items()}
        return getattr(value, "_make", type(value))([self._rebuilt(part, leaves) for part in value])


def _is_group(value: Any) -> bool:
    """Several inputs, as opposed to one array that is written as nested lists."""
    if isinstance(value, Mapping) or hasattr(value, "_fields"):
        return True
    if isinstance(value, tuple):
        return not all(map(np.isscalar, value))
    return isinstance(value, list) and any(_is_group(p) or getattr(p, "ndim", 0) for p in value)


def _binds(function: Callable[..., Any], *args: Any, **named: Any) -> bool:
    try:
        inspect.signature(function).bind(*args, **named)
    except (TypeError, ValueError):
        return False
    return True


def _parameter_names(function: Callable[..., Any]) -> list[str]:
    try:
        parameters = inspect.signature(function).parameters.values()
    except (TypeError, ValueError):
        return []
    return [one.name for one in parameters if one.kind <= one.POSITIONAL_OR_KEYWORD]


def _takes(function: Callable[..., Any], inputs: Any, args: tuple[Any, ...]) -> bool:
    """Whether the function has a parameter for each input, rather than one for them all."""
    if isinstance(inputs, Mapping):
        named = not args and all(isinstance(key, str) for key in inputs)
        return named and _binds(function, **inputs)
    whole = not isinstance(inputs, tuple) and _binds(function, inputs, *args)
    return _binds(function, *inputs, *args) and not whole


def _needs_several(
    function: Callable[..., Any], numbers: tuple[Any, ...], args: tuple[Any, ...]
) -> bool:
    return _binds(function, *numbers, *args) and not _binds(function, numbers, *args)
