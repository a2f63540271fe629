"""The array libraries. One is only ever imported by the code that is traced, or by request."""

import sys
from collections.abc import Iterable
from contextlib import AbstractContextManager, nullcontext
from enum import StrEnum
from importlib import import_module
from types import ModuleType
from typing import Any

import numpy as np


class Library(StrEnum):
    NUMPY = "numpy"
    TORCH = "torch"
    JAX = "jax"

    @property
    def title(self) -> str:
        return {"numpy": "NumPy", "torch": "PyTorch", "jax": "JAX"}[self]

    @property
    def is_loaded(self) -> bool:
        return sys.modules.get(self) is not None

    @property
    def module(self) -> ModuleType:
        return import_module(self)

    def in_double_precision(self) -> AbstractContextManager[Any]:
        if self is not Library.JAX:
            return nullcontext()
        return self.module.enable_x64(True)  # type: ignore[no-any-return]

    def array(self, values: Any) -> Any:
        """A copy of a NumPy array, of the same type."""
        if self is Library.TORCH:
            return self.module.from_numpy(np.array(values))
        return np.array(values) if self is Library.NUMPY else self.module.numpy.asarray(values)


_PACKAGES = {
    **dict.fromkeys(("numpy", "scipy", "sklearn"), Library.NUMPY),
    **dict.fromkeys(("jax", "jaxlib", "flax", "optax"), Library.JAX),
    "torch": Library.TORCH,
}


def package_of(thing: Any) -> str:
    name = thing.__name__ if isinstance(thing, ModuleType) else getattr(thing, "__module__", "")
    return name.partition(".")[0] if isinstance(name, str) else ""


def libraries_among(things: Iterable[Any]) -> set[Library]:
    return {_PACKAGES[name] for name in map(package_of, things) if name in _PACKAGES}


def is_array(value: Any) -> bool:
    """Whether it is a real array of any library."""
    kinds = [np.ndarray, np.generic]
    kinds += [Library.TORCH.module.Tensor] if Library.TORCH.is_loaded else []
    if issubclass(type(value), tuple(kinds)):
        return True
    return package_of(type(value)) in ("jax", "jaxlib") and hasattr(value, "block_until_ready")


def to_numpy(value: Any) -> Any:
    return np.asarray(value.detach().cpu() if hasattr(value, "detach") else value)
