"""New arrays, copies and changes of type. Every floating-point type holds the same real number."""

import sys
from typing import Any

import numpy as np
import sympy
from sympy import S

from symcheck.language import build
from symcheck.tracing import entries
from symcheck.tracing.libraries import is_array
from symcheck.tracing.rules import arithmetic as each
from symcheck.tracing.rules.shapes import TorchSize, listed, shape, sizes_from, triangle
from symcheck.tracing.rules.table import NUMPY, TORCH, TORCH_LIKE, example_of, rule, unrouted
from symcheck.tracing.standins import (
    StandIn,
    as_size,
    entrywise,
    lift,
    of_kind,
    require,
    sharing,
    stretched,
    table,
)
from symcheck.tracing.state import Kind, current, refuse

_FUNCTIONS = "np jnp torch"
_METHODS = "ndarray Tensor"
_SHORT_INTEGERS = ("int8", "int16", "uint8", "uint16", "uint32", "uint64")


def name_of(dtype: Any) -> str:
    dtype = unrouted(dtype)
    if type(dtype).__module__ == "torch":
        return str(dtype).removeprefix("torch.")
    try:
        return str(np.dtype(dtype).name)
    except TypeError:
        refuse(f"the type {dtype}")


def kind_of(dtype: Any, default: Kind = Kind.REAL) -> Kind:
    if dtype is None:
        return default
    if (name := name_of(dtype)) in _SHORT_INTEGERS:
        refuse(f"the type {name}, whose arithmetic wraps around")
    kinds = {"bool": Kind.BOOL, "int": Kind.INT, "float": Kind.REAL, "bfloat": Kind.REAL}
    kind = kinds.get(name.rstrip("0123456789"))
    return refuse(f"the type {name}") if kind is None else kind


def _converted(x: Any, kind: Kind) -> StandIn:
    x = lift(x, selected=True)
    if kind >= x.kind:
        return entrywise(lambda a: a, x, kind=kind)
    if kind is Kind.BOOL:
        truths: StandIn = x != 0
        return truths
    body = x.tensor.body
    if isinstance(body, entries.ELEMENTS) and body.args[0] in current().kinds:
        of_kind(x, kind, "labels")

    def whole_part(a: sympy.Expr) -> sympy.Expr:
        if a.is_Rational:
            return S(int(a))
        towards_zero = build.apply(sympy.floor, a), build.apply(sympy.ceiling, a)
        return entries.choose(entries.statement(sympy.Ge, a, entries.ZERO), *towards_zero)

    return entrywise(whole_part, x, kind=kind)


def copy(x: Any, dtype: Any = None) -> StandIn:
    made = _converted(x, kind_of(dtype, lift(x, selected=True).kind))
    made.is_number = False
    return made


def cast(x: Any, dtype: Any = None) -> StandIn:
    """Of the same kind, it is the same array or a copy, as the precision decides."""
    made = copy(x, dtype)
    if made.kind != lift(x, selected=True).kind or made.selection is not None:
        return made
    is_itself = type(x) is StandIn and not x.is_number and dtype is None
    return x if is_itself else sharing(made.tensor, x)


@rule("array tensor", _FUNCTIONS)
@rule("astype", "np jnp ndarray")
def _copy_unless_told(x: Any, dtype: Any = None, *, copy: Any = True) -> StandIn:
    made = cast(x, dtype)
    return entrywise(lambda a: a, made) if copy else made


rule("copy clone", f"{_FUNCTIONS} {_METHODS}")(lambda x, *, memory_format=None: copy(x))
rule("copy deepcopy", "python")(
    lambda x: entrywise(lambda a: a, x) if type(x) is StandIn else refuse("a copy of this object")
)
rule("asarray asanyarray as_tensor", _FUNCTIONS)(
    lambda x, dtype=None, *, copy=None: _copy_unless_told(x, dtype, copy=copy)
)
rule("ascontiguousarray", "np")(lambda x: sharing(lift(x).tensor, x))
rule("contiguous cpu", "Tensor")(lambda x: sharing(x.tensor, x))
rule("real", _METHODS, attribute=True)(lambda x: x)
rule("block_until_ready", "ndarray")(lambda x: x)
rule("type_as", "Tensor")(lambda x, other: cast(x, other.dtype))
rule("type", "Tensor")(lambda x, dtype: cast(x, dtype))
rule("convert_element_type", "lax")(lambda x, new_dtype: cast(x, new_dtype))
for _name, _type in {"float double half bfloat16": float, "long int": int, "bool": bool}.items():
    rule(_name, "Tensor")(lambda x, *, _to=_type: cast(x, _to))
for _name in ("float64", "float32", "int64", "int32"):
    rule(_name, "np jnp")(lambda x, *, _to=_name: copy(x, _to))


@rule("to", "Tensor")
def _to(x: StandIn, *targets: Any, dtype: Any = None, copy: Any = False) -> StandIn:
    for target in targets:
        if type(target) is StandIn or is_array(target):
            dtype = target.dtype
        elif type(target).__name__ == "dtype":
            dtype = target
    return _copy_unless_told(x, dtype, copy=copy)


@rule("detach", TORCH_LIKE)
@rule("stop_gradient", "lax")
def _stop_gradient(x: Any) -> StandIn:
    return sharing(entrywise(entries.frozen, x).tensor, x)


rule("data", "Tensor", attribute=True)(lambda x: _stop_gradient(x))
for _name in ("dtype", "device", "is_cuda", "is_sparse", "is_nested", "layout", "is_meta"):
    rule(_name, _METHODS, attribute=True)(lambda x, *, _of=_name: getattr(example_of(x), _of))
rule("is_floating_point", TORCH_LIKE)(lambda x: lift(x).kind is Kind.REAL)
rule("is_complex iscomplexobj")(lambda x: False)
rule("is_tensor", "torch")(lambda x: is_instance(x, sys.modules[TORCH].Tensor))
rule("has_torch_function has_torch_function_unary has_torch_function_variadic", "torch.overrides")(
    lambda *values: False
)


def is_instance(x: Any, kinds: Any) -> bool:
    """An array has its library's type. Sizes and NumPy's scalars may reach code in several."""
    if isinstance(kinds, tuple):
        return any(is_instance(x, kind) for kind in kinds)
    kinds = unrouted(kinds)
    if type(x) is TorchSize and kinds is sys.modules[TORCH].Size:
        return True
    if type(x) is not StandIn:
        return isinstance(x, kinds)
    example = example_of(x)
    if x.is_number and x.kind is Kind.REAL:
        return isinstance(0.0, kinds)
    if x.rank or not x.is_number and current().library is not NUMPY:
        return isinstance(example, kinds)
    numbers = [(bool, int, float)[x.kind](), np.zeros((), name_of(example.dtype))[()]]
    if any(isinstance(each, kinds) for each in (*numbers, *[example] * (x.kind is Kind.REAL))):
        refuse("isinstance of a size or a number")
    return False


def _examples(args: tuple[Any, ...]) -> list[Any]:
    return [
        x
        if type(x) is not StandIn
        else (bool, int, float)[x.kind]()
        if x.is_number
        else example_of(x)
        for x in args
    ]


def _by_type_alone(name: str, place: str, module: str) -> None:
    def compute(*args: Any, **options: Any) -> Any:
        return getattr(sys.modules[module], name)(*_examples(args), **options)

    rule(name, place)(compute)


for _place, _module in {"np": "numpy", "torch": "torch", "jnp": "jax.numpy"}.items():
    _by_type_alone("result_type", _place, _module)
for _name in ("dtype", "result_type", "is_weakly_typed"):
    _by_type_alone(_name, "jax.internal", "jax._src.dtypes")


@rule("full", f"{_FUNCTIONS} lax")
def full(shape: Any, fill_value: Any, dtype: Any = None) -> StandIn:
    value, sizes = copy(fill_value, dtype), sizes_from(shape)
    for size in sizes:
        require(StandIn(size, Kind.INT) >= 0)
    return StandIn(stretched(value.tensor, sizes), value.kind)


def _like(x: Any, fill_value: Any, dtype: Any = None, *, memory_format: Any = None) -> StandIn:
    kind = kind_of(dtype, lift(x).kind)
    if entries.infinities(lift(fill_value).tensor.body) and kind < Kind.REAL:
        refuse("an infinity in an array of integers")
    return full(shape(x), _converted(fill_value, kind))


def _filled(name: str, value: float) -> None:
    def of_shape(shape: Any, dtype: Any = None) -> StandIn:
        return full(shape, value, dtype)

    def of_sizes(*sizes: Any, size: Any = None, dtype: Any = None) -> StandIn:
        return full(listed(sizes) if size is None else size, value, dtype)

    rule(name, "np jnp")(of_shape)
    rule(name, "torch")(of_sizes)
    rule(f"{name}_like", _FUNCTIONS)(
        lambda x, dtype=None, *, memory_format=None: _like(x, value, dtype)
    )
    rule(f"new_{name}", "Tensor")(
        lambda x, *sizes, dtype=None: of_sizes(*sizes, dtype=dtype or x.dtype)
    )


_filled("zeros", 0.0)
_filled("ones", 1.0)
_filled("empty", float("nan"))  # an entry is undefined until it is set
rule("full_like", f"{_FUNCTIONS} lax")(_like)
rule("new_full", "Tensor")(
    lambda x, size, fill_value, dtype=None: full(size, fill_value, dtype or x.dtype)
)
rule("new_tensor", "Tensor")(lambda x, values, dtype=None: copy(values, dtype or x.dtype))
rule("fill", TORCH_LIKE)(lambda x, value: _like(x, value))
rule("fill", "ndarray")(lambda x, value: x.assign(_like(x, value)))
rule("zero", "Tensor")(lambda x: _like(x, 0))
rule("copy_", "Tensor")(lambda x, source: x.assign(each.stored_as(x, source)))


@rule("arange", _FUNCTIONS)
def arange(start: Any, stop: Any = None, step: Any = 1, dtype: Any = None) -> StandIn:
    start, stop = (0, start) if stop is None else (start, stop)
    first, last, stride = map(as_size, (start, stop, step))
    if not stride.is_Integer or stride < 1:
        refuse("a range whose step is no fixed positive integer")
    require(lift(stop) >= start)
    count = last - first if stride == 1 else sympy.ceiling((last - first) / stride)
    return copy(StandIn(table([count], lambda k: first + stride * k), Kind.INT), dtype)


@rule("eye identity", _FUNCTIONS)
def eye(n: Any, m: Any = None, *, k: Any = 0, dtype: Any = None) -> StandIn:
    return triangle(full((n, n if m is None else m), 1.0, dtype), k, sympy.Eq)


rule("tri", "np jnp")(
    lambda n, m=None, k=0, dtype=None: triangle(
        full((n, n if m is None else m), 1.0, dtype), k, sympy.Le
    )
)
