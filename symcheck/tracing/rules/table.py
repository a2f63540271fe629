"""Which rule stands for which function or method, and the keywords that all rules share."""

import inspect
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from enum import Enum
from functools import cache, partial
from types import BuiltinFunctionType, MethodType
from typing import Any, TypeVar

import numpy as np

from symcheck.numeric.libraries import Library
from symcheck.tracing.libraries import is_array, package_of
from symcheck.tracing.standins import Range, StandIn, exactly, lift, require_defined
from symcheck.tracing.state import Kind, Stop, current, refuse

NUMPY, TORCH, JAX = Library
Rule = Callable[..., StandIn]
Function = TypeVar("Function", bound=Callable[..., Any])

# A place is a word for some modules. `ndarray` and `Tensor` are places too, for methods.
_MODULES: dict[str, tuple[Library | None, tuple[str, ...]]] = {
    "python": (None, ("builtins", "copy")),
    "math": (None, ("math",)),
    "np": (NUMPY, ("numpy",)),
    "np.linalg": (NUMPY, ("numpy.linalg",)),
    "special": (NUMPY, ("scipy.special",)),
    "scipy.linalg": (NUMPY, ("scipy.linalg",)),
    "stats": (NUMPY, ("scipy.stats",)),
    "distance": (NUMPY, ("scipy.spatial.distance",)),
    "einops": (None, ("einops",)),
    "array_api": (NUMPY, ("scipy._lib._array_api", "sklearn.utils._array_api")),
    "torch": (TORCH, ("torch",)),
    "torch.linalg": (TORCH, ("torch.linalg",)),
    "torch.special": (TORCH, ("torch.special",)),
    "autograd": (TORCH, ("torch.autograd",)),
    "torch.func": (TORCH, ("torch.func",)),
    "torch.overrides": (None, ("torch.overrides",)),
    "F": (TORCH, ("torch.nn.functional",)),
    "jax": (JAX, ("jax", "jax.tree", "jax.tree_util", "jax.ops")),
    "jnp": (JAX, ("jax.numpy",)),
    "jnp.linalg": (JAX, ("jax.numpy.linalg",)),
    "lax": (JAX, ("jax.lax",)),
    "nn": (JAX, ("jax.nn",)),
    "jax.special": (JAX, ("jax.scipy.special",)),
    "jax.linalg": (JAX, ("jax.scipy.linalg",)),
    "jax.internal": (JAX, ("jax._src.numpy.util", "jax._src.lax.lax", "jax._src.dtypes")),
}
ARRAYS = "np jnp torch ndarray Tensor"
NUMPY_LIKE = "np jnp ndarray"
TORCH_LIKE = "torch Tensor"
SPECIAL = "special jax.special torch.special"
LINALG = "np.linalg jnp.linalg torch.linalg"

_ALIASES = {"keepdim": "keepdims", "input": "x", "a": "x"}
_ALIASES |= dict.fromkeys(("dim", "dims", "axes"), "axis")
_NO_MATTER = {"device", "precision", "requires_grad", "non_blocking", "check_finite"}
_NO_MATTER |= {"_dot_general", "_stacklevel"}
_IF_UNSET = {"where", "initial", "out_sharding", "preferred_element_type", "like", "order"}
_GIVE_ARRAYS = {"array", "asarray", "asanyarray", "zeros", "ones", "full", "empty", "where"}
_GIVE_ARRAYS |= {"copy", "reshape", "squeeze", "tensordot", "broadcast_to"}
_NEVER_RUN = ("errstate", "eval", "exec")  # as they are, whatever their arguments
_COUNTS = ("size", "numel")  # functions that give a Python number
_rules: dict[tuple[str, str], Callable[..., Any]] = {}
_attributes: set[Callable[..., Any]] = set()


def rule(
    names: str, places: str = ARRAYS, attribute: bool = False
) -> Callable[[Function], Function]:
    """The function computes what has one of these names, in those of the places that have it."""

    def enter(function: Function) -> Function:
        _rules.update({(at, name): function for at in places.split() for name in names.split()})
        _attributes.update([function] * attribute)
        return function

    return enter


@dataclass(frozen=True)
class Call:
    name: str
    compute: Callable[..., Any]
    library: Library | None = None
    real: Callable[..., Any] | None = None

    def __call__(self, /, *args: Any, **options: Any) -> Any:
        run, given = current(), (args, options)
        self._note_library(any(type(x) is StandIn and x.rank for x in _leaves(given)))
        earlier, is_concrete = run.refusal, self.real is not None and is_plain(given)
        if self.real and is_concrete and package_of(self.real) == "math":
            return exactly(self.real(*args, **options), self.compute, *args)
        try:
            return self._checked(args, dict(options))
        except Stop:
            if not self.real or not is_concrete or self.name in _NEVER_RUN:
                raise
            run.refusal = earlier
            return self.real(*args, **options)

    def _note_library(self, has_arrays: bool) -> None:
        run = current()
        if self.library not in (None, NUMPY, run.library):
            run.is_misread = True
            refuse(f"{self.library} and {run.library} in one function")
        if (
            run.is_differentiating
            and run.library is TORCH
            and not sys.modules[TORCH].is_grad_enabled()
        ):
            refuse("no_grad under a gradient")
        run.names_its_library |= self.library is run.library and (
            has_arrays or run.library is not NUMPY
        )
        run.operations += 1

    def _checked(self, args: tuple[Any, ...], options: dict[str, Any]) -> Any:
        """No error of ours may reach the code, which could catch it and go another way."""
        try:
            return self._with_shared_keywords(args, options)
        except Exception as error:
            if self.real and package_of(self.real) == "builtins" and not holds_stand_in(args):
                raise
            refuse(f"{self.name}: {error}")

    def _with_shared_keywords(self, args: tuple[Any, ...], options: dict[str, Any]) -> Any:
        from symcheck.tracing.rules.creation import copy, kind_of

        own = _signature(self.compute).parameters
        if any(each.kind is each.VAR_KEYWORD for each in own.values()):
            return self.compute(*args, **options)
        options = {key if key in own else _ALIASES.get(key, key): v for key, v in options.items()}
        shared = {key: options.pop(key) for key in list(options) if key not in own}
        out, dtype = shared.pop("out", None), shared.pop("dtype", None)
        out = args[0] if shared.pop("inplace", False) else out
        for key, value in shared.items():
            is_unset = value is None or isinstance(value, str) and value.upper() == "C"
            if key not in _NO_MATTER and not (key in _IF_UNSET and is_unset):
                refuse(f"{self.name} with {key}=")
        _signature(self.compute).bind(*args, **options)
        if dtype is not None:  # the type in which it is carried out
            if any(type(x) is StandIn and x.kind > kind_of(dtype) for x in _leaves(args)):
                refuse(f"{self.name} in a narrower type")
            args = tuple(copy(x, dtype) if type(x) is StandIn and x.rank else x for x in args)
        result = self.compute(*args, **options)
        is_number = type(result) is StandIn and result.is_number
        if dtype is not None or self.library and is_number and self.name not in _COUNTS:
            result = copy(result, dtype)
        if type(result) is StandIn and result.is_number:  # Python raises, even if it is not used
            require_defined(result)
        elif type(result) is StandIn and self.name.removesuffix("_like") in _GIVE_ARRAYS:
            result.is_boxed = True
        return result if out is None else lift(out, selected=True).assign(result)


_signature = cache(inspect.signature)


def rule_for(callee: Any) -> Call | None:
    modules = (name for _, names in _MODULES.values() for name in names)
    rules = _by_identity(tuple(filter(sys.modules.get, modules)))
    if (id(callee), "") in rules or not isinstance(callee, MethodType | BuiltinFunctionType):
        return rules.get((id(callee), ""))
    return rules.get((id(callee.__self__), callee.__name__))


@cache
def _by_identity(loaded: tuple[str, ...]) -> dict[tuple[int, str], Call]:
    found: dict[tuple[int, str], Call] = {}
    for (place, name), compute in _rules.items():
        library, modules = _MODULES.get(place, (None, ()))
        for module in set(modules).intersection(loaded):
            owner, _, method = name.partition(".")
            if callable(real := vars(sys.modules[module]).get(owner)):
                call = Call(name, compute, library, getattr(real, method, None) if method else real)
                found.setdefault((id(real), method), call)
    return found


@dataclass(frozen=True, eq=False)
class Proxy:
    """Code with no source sees one in the place of `float`, also where it means the type."""

    real: Any

    def __eq__(self, other: object) -> bool:
        return bool(self.real == unrouted(other))

    def __hash__(self) -> int:
        return hash(self.real)


def unrouted(value: Any) -> Any:
    return value.real if isinstance(value, Proxy) else value


def operate(name: str, *args: Any) -> Any:
    """An operator of a stand-in."""
    if name in ("equal", "not_equal") and any(
        x is None or isinstance(x, str | tuple) and _is_number(args) for x in args
    ):
        return name == "not_equal"
    return Call(name, _rules["np", name])(*args)


def _is_number(args: tuple[Any, ...]) -> bool:
    return any(type(x) is StandIn and x.is_number for x in args)


def member(array: StandIn, name: str) -> Any:
    """An attribute or method, as the arrays of the run's library have it."""
    library = current().library
    if array.is_number and array.kind < Kind.REAL:
        refuse(f".{name} of a size")
    if not hasattr(example_of(array), name):
        raise AttributeError(f"an array of {library} has no {name}")
    place = "Tensor" if library is TORCH else "ndarray"
    if compute := _rules.get((place, name)):
        if compute in _attributes:
            return Call(name, compute)(array)
        return partial(_method, Call(name, compute), array)
    if not name.endswith("_") or not (compute := _rules.get((place, name[:-1]))):
        refuse(f".{name}, which symcheck has no rule for")
    return partial(_in_place, Call(name, compute), array)


def _method(call: Call, /, *args: Any, **options: Any) -> Any:
    if current().library is NUMPY and options.keys() & {"axis", "keepdims", "ddof"}:
        current().names_its_library = True
    return call(*args, **options)


def _in_place(call: Call, array: StandIn, /, *args: Any, **options: Any) -> StandIn:
    result = call(array, *args, **options)
    if result.shared or result is array:
        refuse(f".{call.name}, which changes an array's shape or history in place")
    return array.assign(result)


def example_of(array: StandIn) -> Any:
    """A real array of the same library and type."""
    return _example(current().library, ("bool", "int64", "float64")[array.kind])


@cache
def _example(library: Library, dtype: str) -> Any:
    return library.array(np.zeros((1, 1), dtype))


def _leaves(value: Any) -> Iterator[Any]:
    if type(value) is StandIn or not isinstance(value, list | tuple | dict | slice):
        yield value
    elif isinstance(value, slice):
        yield from (value.start, value.stop, value.step)
    else:
        for item in value.values() if isinstance(value, dict) else value:
            yield from _leaves(item)


def holds_stand_in(value: Any) -> bool:
    return any(type(leaf) in (StandIn, Range) for leaf in _leaves(value))


def is_plain(value: Any) -> bool:
    """Whether nothing in it could hide a stand-in."""
    simple = (int, float, str, bytes, type, range, np.dtype, Enum, type(None), type(...))
    return all(
        isinstance(leaf, simple) or is_array(leaf) or type(leaf).__name__ in ("dtype", "device")
        for leaf in _leaves(value)
    )
