"""Shapes, and operations that only move entries."""

import operator
from collections.abc import Sequence
from itertools import accumulate
from math import prod
from typing import Any

import sympy
from sympy import Expr, S

from symcheck.errors import ShapeError
from symcheck.language.nodes import ONE
from symcheck.language.tree import is_polynomial, tidied
from symcheck.tensors.tensor import Sizes, same_sizes
from symcheck.tracing import entries
from symcheck.tracing.entries import ZERO
from symcheck.tracing.rules import arithmetic as each
from symcheck.tracing.rules.reductions import axes_of, axis_of, count
from symcheck.tracing.rules.table import ARRAYS, NUMPY_LIKE, TORCH, TORCH_LIKE, Rule, rule
from symcheck.tracing.standins import (
    StandIn,
    as_size,
    common_sizes,
    lift,
    require,
    sharing,
    size_of,
    stacked,
    stretched,
    table,
)
from symcheck.tracing.state import Kind, current, refuse


class TorchSize(tuple[Any, ...]):
    def numel(self) -> Any:
        return prod(self)

    def __getitem__(self, key: Any) -> Any:
        found = super().__getitem__(key)
        return TorchSize(found) if isinstance(key, slice) else found


@rule("shape", "np jnp")
def shape(x: Any) -> tuple[Any, ...]:
    return (TorchSize if current().library is TORCH else tuple)(map(size_of, lift(x).sizes))


def _size(x: Any, axis: Any = None) -> Any:
    return count(lift(x), axis)


_METHODS = "ndarray Tensor"
rule("shape", _METHODS, attribute=True)(lambda x: shape(x))
rule("ndim", _METHODS, attribute=True)(lambda x: lift(x).rank)
rule("size", "ndarray", attribute=True)(lambda x: _size(x))
rule("ndim dim ndimension", "np jnp")(lambda x: lift(x).rank)
rule("dim ndimension", "Tensor")(lambda x: lift(x).rank)
rule("size numel", "np jnp torch")(_size)
rule("numel nelement", "Tensor")(_size)
rule("size", "Tensor")(lambda x, axis=None: shape(x) if axis is None else shape(x)[axis])
rule("Size", "torch")(lambda sizes=(): TorchSize(sizes))


def listed(args: Sequence[Any]) -> Sequence[Any]:
    """f(a, b) or f((a, b))."""
    return args[0] if len(args) == 1 and isinstance(args[0], list | tuple | range) else args


def sizes_from(*args: Any) -> Sizes:
    return tuple(map(as_size, listed(args)))


@rule("reshape")
@rule("view", "Tensor")
def reshape(x: Any, *args: Any, shape: Any = None) -> StandIn:
    tensor, sizes = lift(x).tensor, list(sizes_from(*(args if shape is None else [shape])))
    if S.NegativeOne in sizes:
        rest = sympy.cancel(prod(tensor.shape, start=ONE) / -prod(sizes))
        if not is_polynomial(rest) or rest.as_content_primitive()[0].q != 1:
            raise ShapeError(f"{rest} is no whole size; declare the size as a product, such as h*k")
        sizes[sizes.index(S.NegativeOne)] = sympy.factor(rest)
    if any(size.has(sympy.floor) for size in sizes) and not any(
        n.has(sympy.floor) for n in tensor.shape
    ):
        raise ShapeError("a size that may not divide another; declare it as a product, such as h*k")
    return sharing(tensor.reshape(*sizes), x)


def _reshaped(x: Any, sizes: Sequence[Expr]) -> StandIn:
    return reshape(x, [size_of(size) for size in sizes])


rule("ravel")(lambda x: reshape(x, -1))
rule("flatten", "ndarray")(lambda x: StandIn(reshape(x, -1).tensor, x.kind))
rule("view_as reshape_as", "Tensor")(lambda x, other: reshape(x, shape(other)))
rule("atleast_1d")(lambda x: _reshaped(x, (ONE,) * (1 - lift(x).rank) + lift(x).sizes))
rule("atleast_2d")(lambda x: _reshaped(x, (ONE,) * (2 - lift(x).rank) + lift(x).sizes))


@rule("flatten", TORCH_LIKE)
def _flatten(x: Any, start_dim: Any = 0, end_dim: Any = -1) -> StandIn:
    sizes = lift(x).sizes
    first, last = (axis_of(axis, len(sizes)) for axis in (start_dim, end_dim))
    return _reshaped(
        x, (*sizes[:first], prod(sizes[first : last + 1], start=ONE), *sizes[last + 1 :])
    )


@rule("unflatten", TORCH_LIKE)
def _unflatten(x: Any, axis: Any, sizes: Any) -> StandIn:
    place = axis_of(axis, lift(x).rank)
    return reshape(x, (*shape(x)[:place], *sizes, *shape(x)[place + 1 :]))


@rule("expand_dims unsqueeze", f"{ARRAYS} lax")
def expand_dims(x: Any, axis: Any) -> StandIn:
    rank, old = lift(x).rank + len(listed([axis])), iter(lift(x).sizes)
    new = axes_of(axis, rank)
    return _reshaped(x, [ONE if place in new else next(old) for place in range(rank)])


@rule("squeeze")
def squeeze(x: Any, axis: Any = None) -> StandIn:
    """What this does depends on which sizes are 1, so those cases are traced as well."""
    sizes, run = lift(x).sizes, current()
    axes = axes_of(axis, len(sizes))
    for size in (sizes[place] for place in axes if sizes[place] != 1):
        if axis is not None and run.library is not TORCH:
            raise ShapeError(f"an axis of size {size} cannot be dropped")
        if entries.statement(sympy.Gt, size, ONE) is not S.true:
            if not all(factor in run.sizes for factor in sympy.Mul.make_args(size)):
                refuse(f"squeeze, which drops the axis of size {size} when that is 1")
            run.squeezed.update(size.free_symbols)
    return _reshaped(x, [n for place, n in enumerate(sizes) if n != 1 or place not in axes])


@rule("transpose permute_dims", NUMPY_LIKE)
@rule("permute", TORCH_LIKE)
def permute(x: Any, *args: Any, axis: Any = None) -> StandIn:
    order, rank = listed(args) if args and args[0] is not None else axis, lift(x).rank
    order = reversed(range(rank)) if order is None else map(operator.index, order)
    return sharing(lift(x).tensor.permute(*order), x)


@rule("swapaxes swapdims")
@rule("transpose", TORCH_LIKE)
def swap(x: Any, dim0: Any, dim1: Any) -> StandIn:
    a, b = (axis_of(axis, lift(x).rank) for axis in (dim0, dim1))
    return permute(x, [{a: b, b: a}.get(axis, axis) for axis in range(lift(x).rank)])


rule("T", _METHODS, attribute=True)(lambda x: permute(x))
rule("mT", _METHODS, attribute=True)(lambda x: swap(x, -1, -2))
rule("t", TORCH_LIKE)(lambda x: permute(x))
rule("matrix_transpose", "np jnp")(lambda x: swap(x, -1, -2))


@rule("moveaxis movedim")
def move_axis(x: Any, source: Any, destination: Any) -> StandIn:
    rank = lift(x).rank
    moved = dict(zip(axes_of(destination, rank), axes_of(source, rank), strict=True))
    rest = (axis for axis in range(rank) if axis not in moved.values())
    return permute(x, [moved[place] if place in moved else next(rest) for place in range(rank)])


@rule("broadcast_to")
@rule("expand", "Tensor")
def broadcast_to(x: Any, *args: Any, shape: Any = None) -> StandIn:
    tensor, sizes = lift(x).tensor, sizes_from(*(args if shape is None else [shape]))
    kept = (tensor.shape[k - len(sizes)] if n == -1 else n for k, n in enumerate(sizes))
    return sharing(stretched(tensor, tuple(kept)), x)


@rule("broadcast_arrays broadcast_tensors")
def broadcast_arrays(*arrays: Any) -> tuple[StandIn, ...]:
    sizes = common_sizes(*(lift(x).sizes for x in arrays))
    return tuple(sharing(stretched(lift(x).tensor, sizes), x) for x in arrays)


rule("expand_as", "Tensor")(lambda x, other: broadcast_to(x, shape(other)))
rule("broadcast_shapes", "np jnp torch lax")(
    lambda *shapes: tuple(map(size_of, common_sizes(*map(sizes_from, shapes))))
)


@rule("tile")
@rule("repeat", "Tensor")
def _tile(x: Any, *args: Any) -> StandIn:
    counts = sizes_from(*args)
    sizes = (ONE,) * (len(counts) - lift(x).rank) + lift(x).sizes
    counts = (ONE,) * (len(sizes) - len(counts)) + counts
    spread = _reshaped(x, [n for size in sizes for n in (ONE, size)]).tensor
    whole = stretched(spread, tuple(n for pair in zip(counts, sizes) for n in pair))
    return StandIn(whole.reshape(*map(operator.mul, counts, sizes)), lift(x).kind)


@rule("repeat", NUMPY_LIKE)
@rule("repeat_interleave", TORCH_LIKE)
def _repeat(x: Any, repeats: Any, axis: Any = None) -> StandIn:
    x = lift(x) if axis is not None else reshape(x, -1)
    place, times = axis_of(axis or 0, x.rank), as_size(repeats)
    before, size, after = x.sizes[:place], x.sizes[place], x.sizes[place + 1 :]
    whole = stretched(expand_dims(x, place + 1).tensor, (*before, size, times, *after))
    return StandIn(whole.reshape(*before, size * times, *after), x.kind)


@rule("stack", "np jnp torch")
def stack(arrays: Any, axis: Any = 0) -> StandIn:
    moved = move_axis(stacked(list(map(lift, arrays))), 0, axis)
    return StandIn(moved.tensor, moved.kind)


@rule("concatenate concat cat", "np jnp torch")
def concatenate(arrays: Any, axis: Any = 0) -> StandIn:
    parts = [lift(x) if axis is not None else reshape(x, -1) for x in arrays]
    place = axis_of(axis or 0, parts[0].rank)
    others = [part.sizes[:place] + part.sizes[place + 1 :] for part in parts]
    if not all(same_sizes(others[0], other) for other in others):
        raise ShapeError(f"cannot join the shapes {[part.sizes for part in parts]}")
    ends = list(accumulate((part.sizes[place] for part in parts), initial=ZERO))

    def entry(*at: Expr) -> Expr:
        value = None
        for part, start, stop in reversed(list(zip(parts, ends, ends[1:]))):
            own = part.tensor.entry(*at[:place], tidied(at[place] - start), *at[place + 1 :])
            inside = entries.statement(sympy.Lt, at[place], stop)
            value = (
                own if value is None else entries.choose(inside, own, value, guards_subscripts=True)
            )
        return value

    sizes = (*others[0][:place], ends[-1], *others[0][place:])
    return StandIn(table(sizes, entry), max(part.kind for part in parts))


def _at_least(arrays: Any, rank: int) -> list[StandIn]:
    return [_reshaped(x, (ONE,) * (rank - lift(x).rank) + lift(x).sizes) for x in arrays]


def end_to_end(arrays: Any) -> StandIn:
    return concatenate(_at_least(arrays, 1))


rule("vstack", "np jnp torch")(lambda arrays: concatenate(_at_least(arrays, 2)))
rule("hstack", "np jnp torch")(
    lambda arrays: concatenate(_at_least(arrays, 1), int(lift(arrays[0]).rank > 1))
)
column_stack = rule("column_stack", "np jnp torch")(
    lambda arrays: concatenate([x if lift(x).rank > 1 else reshape(x, -1, 1) for x in arrays], 1)
)


def along(x: Any, axis: Any, key: Any) -> Any:
    return lift(x)[(*[slice(None)] * axis_of(axis, lift(x).rank), key)]


def _pieces(x: Any, axis: Any, cuts: Sequence[Any]) -> list[StandIn]:
    return [along(x, axis, slice(a, b)) for a, b in zip([None, *cuts], [*cuts, None])]


@rule("split", "np jnp")
@rule("chunk", TORCH_LIKE)
def _split_evenly(x: Any, parts: Any, axis: Any = 0) -> list[StandIn]:
    if isinstance(parts, list | tuple):
        return _pieces(x, axis, parts)
    size = lift(shape(x)[axis])
    require(size % parts == 0)
    return _pieces(x, axis, [size // parts * k for k in range(1, parts)])


@rule("split", TORCH_LIKE)
def _split_by_size(x: Any, sizes: Any, axis: Any = 0) -> list[StandIn]:
    if isinstance(sizes, list | tuple):
        require(lift(sum(sizes)) == shape(x)[axis])
        return _pieces(x, axis, list(accumulate(sizes[:-1])))
    return (
        _split_evenly(x, operator.index(lift(shape(x)[axis]) // sizes), axis)
        if not lift(shape(x)[axis]) % sizes
        else refuse("split into unequal parts")
    )


rule("unbind", TORCH_LIKE)(lambda x, axis=0: tuple(move_axis(x, axis, 0)))
rule("diff")(lambda x, *, axis=-1: along(x, axis, slice(1, None)) - along(x, axis, slice(None, -1)))


@rule("flip")
def _flip(x: Any, axis: Any = None) -> StandIn:
    axes = axes_of(axis, lift(x).rank)
    flipped = lift(x)[tuple(slice(None, None, -1 if k in axes else 1) for k in range(lift(x).rank))]
    return sharing(flipped.tensor, x)


def triangle(x: Any, offset: Any, relation: Any) -> StandIn:
    shift = as_size(offset)
    sizes = lift(x).sizes[-2:] if lift(x).rank > 1 else lift(x).sizes * 2
    inside = table(sizes, lambda i, j: entries.indicator(entries.statement(relation, j, i + shift)))
    return each.where(StandIn(inside, Kind.BOOL), x, False)


lower: Rule = rule("tril")(lambda x, k=0, *, diagonal=0: triangle(x, k + diagonal, sympy.Le))
upper: Rule = rule("triu")(lambda x, k=0, *, diagonal=0: triangle(x, k + diagonal, sympy.Ge))


def diagonal(x: Any, first: Any, second: Any) -> StandIn:
    """As the last axis."""
    moved = move_axis(x, (first, second), (-2, -1))
    size = as_size(each.minimum(*shape(moved)[-2:]))
    return sharing(table((*moved.sizes[:-2], size), lambda *at: moved.tensor.entry(*at, at[-1])), x)


@rule("diagonal")
def _main_diagonal(
    x: Any, offset: Any = 0, axis1: Any = 0, axis2: Any = 1, *, dim1: Any = None, dim2: Any = None
) -> StandIn:
    if offset:
        refuse("a diagonal other than the main one")
    return diagonal(x, axis1 if dim1 is None else dim1, axis2 if dim2 is None else dim2)


@rule("diag_embed", TORCH_LIKE)
def _on_diagonal(x: Any) -> StandIn:
    return triangle(broadcast_to(expand_dims(x, -1), (*shape(x), shape(x)[-1])), 0, sympy.Eq)


rule("diag")(lambda x: _on_diagonal(x) if lift(x).rank == 1 else diagonal(x, 0, 1))
