"""Decides what becomes of each call: a rule computes it, we follow its source, or it just runs."""

import functools
import itertools
import operator
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from types import BuiltinFunctionType, FunctionType, MethodType, ModuleType
from typing import Any

from symcheck.numeric.libraries import Library
from symcheck.tracing import rewriting
from symcheck.tracing.libraries import is_array, libraries_among, package_of
from symcheck.tracing.rules import indexing, table, transforms
from symcheck.tracing.rules.shapes import TorchSize
from symcheck.tracing.sourceless import with_routed_names
from symcheck.tracing.standins import StandIn, exactly, lift, require
from symcheck.tracing.state import current, refuse

_OPERATORS = {
    **{"Add": "add", "Sub": "sub", "Mult": "mul", "Div": "truediv", "FloorDiv": "floordiv"},
    **{"Mod": "mod", "Pow": "pow", "MatMult": "matmul", "LShift": "lshift", "RShift": "rshift"},
    **{"BitAnd": "and", "BitOr": "or", "BitXor": "xor"},
}
# These learn about a stand-in only through its own methods.
_CONTAINERS = ("builtins", "_operator", "itertools", "_functools", "functools", "collections")
_SLOTS = (type(object().__repr__), type(object.__repr__))
_TAKE_A_FUNCTION = (map, filter, functools.reduce, itertools.starmap)
_RANDOM_MODULES = ("random.", "_random.", "secrets.", "numpy.random.")
_RANDOM_IN_TORCH = ("rand", "normal", "bernoulli", "multinomial", "poisson")
_WRAPPERS = ("jax", "jaxlib", "numpy", "functools")  # that compute what they wrap


def route(callee: Any) -> Any:
    """What to call in its place."""
    if type(callee) is StandIn:
        refuse("a call of a size or an array")
    if (rule := table.rule_for(callee)) is not None:
        return rule
    if type(callee) is partial:
        return partial(route(callee.func), *callee.args, **callee.keywords)
    looks_at_its_caller = any(callee is each for each in (super, locals, globals))
    is_ready = isinstance(callee, FunctionType) and rewriting.is_copy(callee)
    if looks_at_its_caller or is_ready or _is_ours(callee) or not callable(callee):
        return callee
    return partial(_call, callee)


def _is_ours(callee: Any) -> bool:
    if isinstance(callee, table.Call | table.Proxy):
        return True
    named = isinstance(callee, FunctionType) and callee.__name__ != "<lambda>"
    return named and package_of(callee) == "symcheck"


def _call(callee: Any, /, *args: Any, **options: Any) -> Any:
    owner = callee.__self__ if isinstance(callee, MethodType | BuiltinFunctionType) else None
    owner = None if isinstance(owner, ModuleType) else owner
    home = callee if owner is None else type(owner)
    name, given = getattr(callee, "__name__", type(callee).__name__), (args, options, owner)
    module = f"{getattr(home, '__module__', '')}."
    is_torch_draw = module == "torch." and name.startswith(_RANDOM_IN_TORCH)
    if is_torch_draw or module.startswith(_RANDOM_MODULES):
        refuse(f"{name}, which draws random numbers; make them an argument")
    if is_array(owner) and table.holds_stand_in(given):
        return getattr(lift(owner), name)(*args, **options)
    is_installed = libraries_among([callee]) or package_of(callee) in sys.stdlib_module_names
    if not (is_installed and table.is_plain(given)) and (followed := _followed(callee)):
        return followed(*args, **options)
    if any(callee is each for each in _TAKE_A_FUNCTION) and args[0] is not None:
        args = (route(args[0]), *args[1:])
    is_record = isinstance(callee, type) and issubclass(callee, tuple | BaseException)
    only_stores = is_record or isinstance(callee, _SLOTS) or package_of(home) == "types"
    if table.holds_stand_in(given) and not (only_stores or package_of(home) in _CONTAINERS):
        refuse(f"{name}, which symcheck has no rule for")
    return callee(*args, **options)


def _followed(callee: Any) -> Any:
    """The Python code behind a callable, if there is some."""
    torch = sys.modules.get("torch")
    match callee:
        case FunctionType():
            if compiled := getattr(callee, "_torchdynamo_orig_callable", None):
                return route(compiled)
            known = transforms.transformed(callee) or rewriting.with_hooks(callee, _HOOKS)
            return known or with_routed_names(callee, route)
        case MethodType(__self__=owner, __func__=function):
            if torch and function is torch.autograd.Function.apply.__func__:
                return table.Call("apply", partial(transforms.applied, owner), Library.TORCH)
            if isinstance(state := getattr(owner, "__dict__", None), dict):
                current().objects.setdefault(id(owner), (state, dict(state)))
            return partial(route(function), owner)
        case type():
            return partial(_constructed, callee) if _is_ordinary(callee) else None
    if package_of(type(callee)) in _WRAPPERS and hasattr(callee, "__wrapped__"):
        if type(callee).__name__.startswith("custom_"):
            transforms.refuse_under_a_gradient("a custom derivative; trace its rule instead")
        return route(callee.__wrapped__)
    call = type(callee).__call__
    if torch and call is torch.nn.Module.__call__:
        return route(_forward_of(callee))
    return route(MethodType(call, callee)) if isinstance(call, FunctionType) else None


def _forward_of(module: Any) -> Any:
    shared = vars(sys.modules["torch.nn.modules.module"])
    for hooks in ("_forward_hooks", "_forward_pre_hooks"):
        if getattr(module, hooks) or shared[f"_global{hooks}"]:
            refuse("a module with forward hooks")
    return module.forward


def _is_ordinary(kind: Any) -> bool:
    is_plainly_made = (
        type(kind).__call__ is type.__call__ and kind.__new__ is vars(object)["__new__"]
    )
    return is_plainly_made and isinstance(kind.__init__, FunctionType)


def _constructed(kind: Any, /, *args: Any, **options: Any) -> Any:
    made = object.__new__(kind)
    route(kind.__init__)(made, *args, **options)
    return made


def _attribute(owner: Any, name: str) -> Any:
    if type(owner) is StandIn:
        return table.member(owner, name)
    found = getattr(type(owner), name, None)
    if type(found) is property and isinstance(found.fget, FunctionType) and not is_array(owner):
        return route(found.fget)(owner)
    return indexing.as_joiner(getattr(owner, name))


def _binary(name: str, a: Any, b: Any) -> Any:
    kinds, are_sequences = (type(a), type(b)), [isinstance(side, list | tuple) for side in (a, b)]
    if name == "Add" and TorchSize in kinds and all(are_sequences):
        return TorchSize((*a, *b))
    if name == "Mult" and StandIn in kinds and any(are_sequences):
        sequence, count = (a, b) if are_sequences[0] else (b, a)
        if count.is_number:
            return sequence * operator.index(count)
    function = getattr(operator, f"__{_OPERATORS[name]}__")
    result = function(lift(a) if type(b) is StandIn and is_array(a) else a, b)
    return result if name in ("FloorDiv", "Mod") else exactly(result, function, a, b)


def _is(a: Any, b: Any) -> bool:
    are_scalars = (not x.rank if type(x) is StandIn else isinstance(x, int | float) for x in (a, b))
    if StandIn in (type(a), type(b)) and all(are_scalars):
        refuse("a test of whether a size or a value is some object")
    return a is b


def _is_open(test: Any) -> bool:
    return type(test) is StandIn and not test.tensor.body.is_Number


def _passes(test: Any, wanted: bool) -> Any:
    """Code that raises unless a test comes out one way is described only where it does."""
    if not _is_open(test):
        return test
    if test.quantifies and test.quantifies[1] == wanted:
        test = test.quantifies[0]
    require(test != 0 if wanted else test == 0)
    return wanted


def _undecided(test: Any, onward: bool) -> Any:
    """In `if a and b: raise`, to rule out b is enough."""
    return onward if _is_open(test) else test


@contextmanager
def _printing() -> Iterator[None]:
    run = current()
    was_printing, run.is_printing = run.is_printing, True
    try:
        yield
    finally:
        run.is_printing = was_printing


_HOOKS = dict(
    zip(rewriting.HOOKS, (route, _attribute, _binary, _is, _passes, _undecided, _printing))
)
