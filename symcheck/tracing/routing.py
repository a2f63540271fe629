"""Decides what becomes of each call: a rule computes it, we follow its source, or it just runs."""

import builtins
import dis
import functools
import itertools
import operator
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from types import BuiltinFunctionType, CellType, FunctionType, MethodType, ModuleType
from typing import Any

from symcheck.language.recovery.source import global_names, with_nested
from symcheck.tracing import rewriting
from symcheck.tracing.libraries import Library, is_array, libraries_among, package_of
from symcheck.tracing.rules import table, transforms
from symcheck.tracing.rules.python import exactly
from symcheck.tracing.rules.shapes import TorchSize
from symcheck.tracing.standins import StandIn, lift, require
from symcheck.tracing.state import current, refuse

_OPERATORS = {
    **{"Add": "add", "Sub": "sub", "Mult": "mul", "Div": "truediv", "FloorDiv": "floordiv"},
    **{"Mod": "mod", "Pow": "pow", "MatMult": "matmul", "LShift": "lshift", "RShift": "rshift"},
    **{"BitAnd": "and", "BitOr": "or", "BitXor": "xor"},
}
# These learn about a stand-in only through its own methods.
_CONTAINERS = (
    "builtins",
    "_operator",
    "itertools",
    "_functools",
    "functools",
    "collections",
    "types",
)
_TAKE_A_FUNCTION = (map, filter, functools.reduce, itertools.starmap)
_RANDOM = ("random", "_random", "secrets", "time", "numpy.random")
_TORCH_RANDOM = ("rand", "normal", "bernoulli", "multinomial", "poisson", "uniform")


def route(callee: Any) -> Any:
    """What to call in its place."""
    if type(callee) is StandIn:
        refuse("a call of a size or an array")
    if (rule := table.rule_for(callee)) is not None:
        return rule
    if not callable(callee) or _is_ready(callee):
        return callee
    if type(callee) is partial:
        return partial(route(callee.func), *callee.args, **callee.keywords)
    if callee is super or callee is locals or callee is globals:  # they look at their caller
        return callee
    return partial(_call, callee)


def _is_ready(callee: Any) -> bool:
    if isinstance(callee, FunctionType):
        return rewriting.is_copy(callee) or callee.__globals__.get("__name__", "").startswith(
            "symcheck.tracing"
        )
    return isinstance(callee, table.Call | _Routed)


def _call(callee: Any, /, *args: Any, **options: Any) -> Any:
    owner = (
        getattr(callee, "__self__", None)
        if isinstance(callee, MethodType | BuiltinFunctionType)
        else None
    )
    given = (args, options, None if isinstance(owner, ModuleType) else owner)
    _refuse_chance(callee, owner)
    if is_array(owner) and table.holds_stand_in(given):
        return getattr(table.outside(owner), callee.__name__)(*args, **options)
    is_installed = libraries_among([callee]) or package_of(callee) in sys.stdlib_module_names
    if not (is_installed and table.is_plain(given)) and (followed := _followed(callee)):
        return followed(*args, **options)
    if any(callee is each for each in _TAKE_A_FUNCTION) and args[0] is not None:
        args = (route(args[0]), *args[1:])
    home = package_of(
        type(owner) if owner is not None and not isinstance(owner, ModuleType) else callee
    )
    is_record = isinstance(callee, type) and issubclass(callee, tuple | BaseException)
    is_slot = isinstance(callee, type(object().__init__) | type(object.__init__))
    if table.holds_stand_in(given) and not (home in _CONTAINERS or is_record or is_slot):
        refuse(
            f"{getattr(callee, '__name__', type(callee).__name__)}, which symcheck has no rule for"
        )
    return callee(*args, **options)


def _refuse_chance(callee: Any, owner: Any) -> None:
    source = callee if owner is None or isinstance(owner, ModuleType) else type(owner)
    module, name = f"{getattr(source, '__module__', '')}.", getattr(callee, "__name__", "")
    if (
        module.startswith(tuple(f"{each}." for each in _RANDOM))
        and not module.startswith("time.")
        or (module == "torch." and name.startswith(_TORCH_RANDOM))
    ):
        refuse(f"{name}, which draws random numbers; make them an argument")


def _followed(callee: Any) -> Callable[..., Any] | None:
    """The Python code behind a callable."""
    if isinstance(callee, FunctionType):
        if original := getattr(callee, "_torchdynamo_orig_callable", None):
            return route(original)  # type: ignore[no-any-return]
        if transformed := transforms.transformed(callee):
            return transformed
        return rewriting.with_hooks(callee, _HOOKS) or _with_routed_names(callee)
    if isinstance(callee, MethodType):
        if (
            Library.TORCH.is_loaded
            and callee.__func__ is Library.TORCH.module.autograd.Function.apply.__func__
        ):
            return table.Call("apply", partial(transforms.applied, callee.__self__), Library.TORCH)
        _remember(callee.__self__)
        return partial(route(callee.__func__), callee.__self__)
    if isinstance(callee, type):
        is_ordinary = type(callee).__call__ is type.__call__ and callee.__new__ is object.__new__
        return (
            partial(_constructed, callee)
            if is_ordinary and isinstance(callee.__init__, FunctionType)
            else None
        )  # type: ignore[misc]
    if package_of(type(callee)) in ("jax", "jaxlib", "numpy", "functools") and hasattr(
        callee, "__wrapped__"
    ):
        if current().is_differentiating and type(callee).__name__.startswith("custom_"):
            refuse("a gradient through a custom derivative; trace its rule instead")
        return route(callee.__wrapped__)  # type: ignore[no-any-return]
    call = type(callee).__call__
    if Library.TORCH.is_loaded and call is Library.TORCH.module.nn.Module.__call__:
        hooks = vars(sys.modules["torch.nn.modules.module"])
        if any(
            vars(callee).get(n) or hooks.get(f"_global{n}")
            for n in ("_forward_hooks", "_forward_pre_hooks")
        ):
            refuse("a module with forward hooks")
        return route(callee.forward)  # type: ignore[no-any-return]
    return route(MethodType(call, callee)) if isinstance(call, FunctionType) else None


def _constructed(kind: Any, /, *args: Any, **options: Any) -> Any:
    made = object.__new__(kind)
    route(kind.__init__)(made, *args, **options)
    return made


def _remember(owner: Any) -> None:
    """So that no stand-in stays behind in a layer's cache."""
    if isinstance(state := getattr(owner, "__dict__", None), dict):
        current().objects.setdefault(id(owner), (owner, dict(state)))


class _Routed(table.Proxy):
    """For code with no source: a module or a function, whose calls are routed."""

    def __call__(self, /, *args: Any, **options: Any) -> Any:
        plain = [table.unrouted(arg) for arg in args]
        return route(self.real)(*plain, **{key: table.unrouted(v) for key, v in options.items()})

    def __getattr__(self, name: str) -> Any:
        return _routed(getattr(self.real, name))


def _routed(value: Any) -> Any:
    if type(value) is StandIn or value is super:
        return value
    if isinstance(value, type) and (issubclass(value, BaseException) or not table.rule_for(value)):
        return value
    return (
        _Routed(value)
        if isinstance(value, ModuleType | FunctionType | type)
        or table.rule_for(value)
        or isinstance(value, BuiltinFunctionType)
        or hasattr(value, "__wrapped__")
        else value
    )


def _with_routed_names(function: FunctionType) -> FunctionType:
    """Without source we route what a function names. Its other calls meet stand-ins as they are."""
    code, names = function.__code__, dict(function.__globals__)
    for part in with_nested(code):
        for earlier, step in itertools.pairwise(dis.get_instructions(part)):
            if (
                step.opname == "STORE_GLOBAL"
                or step.opname == "IS_OP"
                and earlier.argval is not None
            ):
                refuse(
                    f"`is` or `global` in {code.co_name}, whose source is missing or has changed"
                )
    for name in global_names(code):
        if name in names or hasattr(builtins, name):
            names[name] = _routed(names[name] if name in names else getattr(builtins, name))
    names["__builtins__"] = vars(builtins) | {"__import__": lambda *a: _Routed(__import__(*a))}
    cells = list(function.__closure__ or ())
    for place, cell in enumerate(cells):
        with suppress(ValueError):  # an empty cell
            if (routed := _routed(cell.cell_contents)) is not cell.cell_contents:
                cells[place] = CellType(routed)
    return rewriting.like(function, code, names, tuple(cells))


def _attribute(owner: Any, name: str) -> Any:
    found = getattr(type(owner), name, None) if type(owner) is not StandIn else None
    if type(owner) is StandIn and name in vars(owner).keys() | vars(StandIn).keys():
        raise AttributeError(name)
    if type(found) is property and isinstance(found.fget, FunctionType) and not is_array(owner):
        return route(found.fget)(owner)
    return getattr(owner, name)


def _binary(name: str, a: Any, b: Any) -> Any:
    if (
        name == "Add"
        and TorchSize in (type(a), type(b))
        and all(isinstance(x, tuple) for x in (a, b))
    ):
        return TorchSize((*a, *b))
    if type(b) is StandIn and is_array(a):
        a = lift(a)
    elif StandIn in (type(a), type(b)) and any(isinstance(side, list | tuple) for side in (a, b)):
        sequence, other = (a, b) if type(b) is StandIn else (b, a)
        if other.is_number and not isinstance(sequence, str):
            return sequence * operator.index(other)
    function = getattr(operator, f"__{_OPERATORS[name]}__")
    return exactly(function(a, b), function, a, b)


def _is(a: Any, b: Any) -> bool:
    if type(a) is StandIn or type(b) is StandIn:
        if all(type(x) is StandIn and not x.rank or isinstance(x, int | float) for x in (a, b)):
            refuse("a test of whether a size or a value is some object")
    return a is b


def _passes(test: Any, wanted: bool) -> Any:
    """Code that raises unless a test comes out one way is described only where it does."""
    if type(test) is not StandIn or test.tensor.body.is_Number:
        return test
    if test.quantifies and test.quantifies[1] == wanted:
        test = test.quantifies[0]
    require(test != 0 if wanted else test == 0)
    return wanted


def _undecided(test: Any, onward: bool) -> Any:
    """In `if a and b: raise`, to rule out b is enough."""
    return onward if type(test) is StandIn and not test.tensor.body.is_Number else test


@contextmanager
def _printing() -> Iterator[None]:
    run = current()
    was_printing, run.is_printing = run.is_printing, True
    try:
        yield
    finally:
        run.is_printing = was_printing


_HOOKS = dict(
    zip(
        rewriting.HOOKS,
        (route, _attribute, _binary, _is, _passes, _undecided, _printing),
        strict=True,
    )
)
