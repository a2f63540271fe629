"""What a function shows of the library that it is written for, before it runs."""

import inspect
import sys
from collections.abc import Iterable, Iterator
from functools import partial
from importlib import import_module
from types import ModuleType
from typing import Any

import numpy as np

from symcheck.errors import InputError
from symcheck.numeric.libraries import Library, library_of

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
    """Whether it is a real array of any library. A stand-in is not asked."""
    if package_of(type(value)) == "symcheck":
        return False
    return isinstance(value, np.ndarray | np.generic) or library_of(value) is not Library.NUMPY


def source_of(function: Any) -> Any:
    """The Python function behind wrappers, if there is one."""
    while isinstance(function, partial):
        function = function.func
    if getattr(function, "__name__", "") == "apply":
        function = getattr(function, "__self__", function)
    function = inspect.unwrap(getattr(function, "forward", function))
    return getattr(function, "__func__", function)


def declared(function: Any) -> set[Library]:
    """By the types of its arguments, or by its own."""
    source = source_of(function)
    names, hints = getattr(source, "__globals__", {}), getattr(source, "__annotations__", {})
    types = [names.get(h.partition(".")[0]) if isinstance(h, str) else h for h in hints.values()]
    return libraries_among([*types, *type(function).__mro__, source])


def imported(function: Any) -> set[Library]:
    return libraries_among(getattr(source_of(function), "__globals__", {}).values())


def candidates(function: Any, chosen: str | None) -> Iterator[Library]:
    """The likeliest first. One that the function imports as it runs is then loaded too."""
    if chosen is None:
        hints = declared(function), {Library.NUMPY}, imported(function)
        ranked = sorted(Library, key=lambda library: [library not in hint for hint in hints])
        return (library for library in ranked if sys.modules.get(library))
    if chosen not in tuple(Library):
        raise InputError(f'the library is "numpy", "torch" or "jax", not "{chosen}"')
    try:
        import_module(chosen)
    except ImportError:
        raise InputError(f'{chosen} is missing: pip install "symcheck[{chosen}]"') from None
    return iter([Library(chosen)])
