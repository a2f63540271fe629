"""PyTorch's and JAX's arrays, as NumPy's and back. Neither is imported before the user has."""

import inspect
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext, suppress
from enum import StrEnum
from typing import Any

import numpy as np
from numpy.typing import NDArray


class Library(StrEnum):
    NUMPY = "numpy"
    TORCH = "torch"
    JAX = "jax"

    def array(self, values: NDArray[Any] | np.generic, like: Any = None) -> Any:
        """A new one. A tensor is on the device of `like`, and wants a gradient if that does."""
        if self is Library.NUMPY:
            return values
        if self is Library.JAX:
            return sys.modules["jax"].numpy.array(values)
        tensor = sys.modules["torch"].tensor(values, device=getattr(like, "device", None))
        return tensor.requires_grad_(getattr(like, "requires_grad", False))

    def doubles(self) -> AbstractContextManager[Any]:
        """In which float64 stays float64."""
        return sys.modules["jax"].enable_x64() if self is Library.JAX else nullcontext()

    def gradients(self, function: Callable[[list[Any]], Any], arrays: Sequence[Any]) -> list[Any]:
        """By the library's reverse mode. The seed is not 1, so a pass that ignores it shows."""
        if self is Library.JAX:
            slopes = sys.modules["jax"].grad(lambda own: -2 * function(own))(list(arrays))
        else:
            torch = sys.modules["torch"]
            with torch.enable_grad():
                leaves = [array.detach().requires_grad_() for array in arrays]
                value = -2 * function([leaf.clone() for leaf in leaves]) + 0 * leaves[0].sum()
                slopes = torch.autograd.grad(value, leaves, materialize_grads=True)
        return [slope / -2 for slope in slopes]


def library_of(value: Any) -> Library:
    for library, kind in ((Library.TORCH, "Tensor"), (Library.JAX, "Array")):
        if isinstance(value, getattr(sys.modules.get(library), kind, ())):
            return library
    return Library.NUMPY


def as_callable(function: Any) -> Any:
    """A subclass of torch.autograd.Function is called through `apply`."""
    is_class = isinstance(function, type) and hasattr(function, "backward")
    return getattr(function, "apply", function) if is_class else function


def likely_libraries(function: Any) -> list[Library]:
    """Those that are loaded; first the one that the function names, and else NumPy."""
    inner = inspect.unwrap(getattr(function, "func", function))
    parts = [inner, getattr(inner, "__self__", None)]
    if inspect.isfunction(inner):
        with suppress(ValueError):  # a variable of the closure is not yet assigned
            found = inspect.getclosurevars(inner)
            parts += [*found.globals.values(), *found.nonlocals.values()]
        parts += inner.__annotations__.values()
    named = {name for part in parts for name in _packages(part)}
    loaded = (library for library in Library if sys.modules.get(library))
    return sorted(loaded, key=lambda library: library is Library.NUMPY or library not in named)


def _packages(value: Any) -> Iterator[str]:
    """That a module, function, class, object or annotation comes from."""
    kinds = (value if isinstance(value, type) else type(value)).__mro__
    own = value.__name__ if inspect.ismodule(value) else getattr(value, "__module__", "")
    names = [value if isinstance(value, str) else own, *(kind.__module__ for kind in kinds)]
    for name in (*names, getattr(value, "backend", "")):
        yield str(name).partition(".")[0].removesuffix("lib")


def accepting(libraries: Sequence[Library], call: Callable[[Library], Any]) -> Library | None:
    """The first on whose arrays a function runs. JAX's own functions take NumPy's arrays too."""
    for library in libraries:
        with suppress(Exception), library.doubles():
            found = call(library)
            found = found[0] if isinstance(found, tuple) else found
            return Library.JAX if library_of(found) is Library.JAX else library
    return None


def as_numpy(value: Any) -> NDArray[Any]:
    """NumPy lacks bfloat16, whose precision is nearest to that of float16."""
    if isinstance(value, list | tuple) and any(library_of(x) is Library.TORCH for x in value):
        value = list(map(as_numpy, value))
    if library_of(value) is Library.TORCH:
        value = value.half() if "bfloat16" in str(value.dtype) else value
        return np.asarray(value.to_dense().numpy(force=True))
    array = np.asarray(value)
    return array.astype(np.float16) if array.dtype.name == "bfloat16" else array
