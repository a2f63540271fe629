"""Reading and writing at subscripts.

Every key becomes *coordinates*: for each axis of the array, a tensor of subscripts in the shape of
the result. Reading puts them in, and writing solves for them.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import sympy
from sympy import Expr, S

from symcheck.errors import ShapeError
from symcheck.language.nodes import ONE
from symcheck.language.shapes import same_size
from symcheck.language.tree import free_symbols, is_polynomial, substitute, tidied
from symcheck.tensors.tensor import Sizes, Tensor, same_sizes, summed
from symcheck.tracing import entries
from symcheck.tracing.entries import ZERO, statement
from symcheck.tracing.rules import arithmetic as each
from symcheck.tracing.rules import shapes
from symcheck.tracing.rules.creation import arange, copy, eye, full
from symcheck.tracing.rules.reductions import axis_of
from symcheck.tracing.rules.table import JAX, NUMPY, NUMPY_LIKE, TORCH, TORCH_LIKE, Call, rule
from symcheck.tracing.standins import (
    StandIn,
    View,
    as_size,
    common_sizes,
    entry_at,
    is_selected_by,
    lift,
    of_kind,
    require,
    size_of,
    stretched,
    table,
)
from symcheck.tracing.state import Kind, current, refuse


@dataclass(frozen=True)
class _Coordinates:
    sizes: Sizes
    places: list[Tensor]
    is_view: bool


def labels(value: Any, size: Expr) -> StandIn:
    """Subscripts of an axis. The libraries differ on those outside it, so there the line is
    undefined; but a fixed negative one counts from the end."""
    places = lift(of_kind(value, Kind.INT, "subscripts"))
    tensor, length = places.tensor, size_of(size)
    if statement(sympy.Lt, tensor.body, ZERO) is S.true:
        places = places + length
    elif not free_symbols(tensor.body) - {*tensor.indices} and not is_polynomial(tensor.body):
        places = each.where(places < 0, places + length, places)
    if not _is_within(places.tensor, size):
        require(places >= 0)
        require(places < length)
    return places


def _is_within(places: Tensor, size: Expr) -> bool:
    """A subscript that grows evenly with one index is checked at both ends."""
    own = [
        pair for pair in zip(places.indices, places.shape) if pair[0] in free_symbols(places.body)
    ]
    if len(own) != 1 or not is_polynomial(places.body):
        return False
    (index, length), body = own[0], tidied(places.body)
    ends = (body.subs(index, end) for end in (0, length - 1))
    return bool(body.diff(index).is_Integer) and all(
        statement(sympy.Ge, gap, ZERO) is S.true for end in ends for gap in (end, size - 1 - end)
    )


def _sliced(part: slice, size: Expr) -> tuple[Expr, Expr, Expr]:
    """The first subscript, the step and the count."""
    step = ONE if part.step is None else as_size(part.step)
    ends = [None if end is None else as_size(end) for end in (part.start, part.stop)]
    if all(n is None or n.is_Integer for n in (size, step, *ends)):
        places = range(size)[slice(ends[0], ends[1], step)]
        return S(places.start), step, S(len(places)) if places else refuse("an empty slice")
    if step == -1 and ends == [None, None]:
        return size - 1, step, size
    if statement(sympy.Gt, step, ZERO) is not S.true:
        refuse("a slice that runs backwards over part of an axis")
    start, stop = (
        default if end is None else end + size if statement(sympy.Lt, end, ZERO) is S.true else end
        for end, default in zip(ends, (ZERO, size))
    )
    for gap in (start, stop - start, size - stop):  # or the slice is cut short
        require(StandIn(gap, Kind.INT) >= 0)
    return start, step, stop - start if step == 1 else sympy.ceiling((stop - start) / step)


def _coordinates(sizes: Sizes, key: Any) -> _Coordinates:
    given = list(key) if isinstance(key, tuple) else [key]
    spare = len(sizes) - sum(part is not None and part is not ... for part in given)
    gaps = [place for place, part in enumerate(given) if part is ...]
    if spare < 0 or gaps[1:]:
        raise ShapeError(f"an array of shape {sizes} cannot take these subscripts")
    parts = [
        p
        for q in (given if gaps else [*given, ...])
        for p in ([slice(None)] * spare if q is ... else [q])
    ]
    axes = iter(range(len(sizes)))
    layout: list[tuple[int | None, Expr, Expr, Expr] | None] = []  # None: where the labels are
    picks: dict[int, StandIn] = {}
    for part in parts:
        if part is None:
            layout.append((None, ZERO, ONE, ONE))
        elif isinstance(part, slice):
            layout.append((axis := next(axes), *_sliced(part, sizes[axis])))
        else:
            if lift(part).kind is Kind.BOOL:
                refuse("a mask among other subscripts; use where")
            picks[axis] = labels(part, sizes[axis := next(axes)])
            # PyTorch takes single subscripts first. To NumPy they are labels like any other.
            layout += [None] * (current().library is not TORCH or picks[axis].rank > 0)
    block = common_sizes(*(pick.sizes for pick in picks.values()))
    marks = [place for place, item in enumerate(layout) if item is None]
    is_parted = (
        bool(gaps)
        and not spare
        and _has_labels(given[: gaps[0]])
        and _has_labels(given[gaps[0] + 1 :])
    )
    if is_parted and block:
        refuse("labels on both sides of an empty ellipsis")
    first = marks[0] if marks and marks[-1] - marks[0] == len(marks) - 1 else 0
    runs = [item for item in layout if item is not None]
    result = (*(run[3] for run in runs[:first]), *block, *(run[3] for run in runs[first:]))

    def place(axis: int) -> Tensor:
        if axis in picks:
            return table(
                result, lambda *at: entry_at(picks[axis].tensor, at[first : first + len(block)])
            )
        number, (_, start, step, _) = next((k, run) for k, run in enumerate(runs) if run[0] == axis)
        return table(result, lambda *at: start + step * at[number + len(block) * (number >= first)])

    is_view = all(not pick.rank for pick in picks.values())
    return _Coordinates(result, [place(axis) for axis in range(len(sizes))], is_view)


def _has_labels(parts: Sequence[Any]) -> bool:
    return any(part is not None and not isinstance(part, slice) for part in parts)


def _read(tensor: Tensor, at: _Coordinates) -> Tensor:
    return table(at.sizes, lambda *own: tensor.entry(*(tidied(p.entry(*own)) for p in at.places)))


def _written(old: Tensor, at: _Coordinates, values: Tensor, adds: bool = False) -> Tensor:
    """An index of the values that a coordinate gives away is solved for. Over any other the values
    are added up, or must all be the same."""
    extra = max(values.rank - len(at.sizes), 0)
    if extra and all(size == 1 for size in values.shape[:extra]):
        values = table(values.shape[extra:], lambda *own, v=values: v.entry(*[ZERO] * extra, *own))
    values = stretched(values, at.sizes)
    lengths = {i: n for i, n in zip(values.indices, values.shape) if n != 1}
    places = [place.entry(*values.indices) for place in at.places]

    def entry(*here: Expr) -> Expr:
        solved: dict[sympy.Basic, Expr] = {}
        conditions, left = [], []
        for place, target, size in zip(places, here, old.shape):
            own = [i for i in lengths if i in free_symbols(place)]
            offset = tidied(place - own[0]) if len(own) == 1 and is_polynomial(place) else None
            if offset is None or own[0] in solved or own[0] in free_symbols(offset):
                left.append((place, target))
                continue
            solved[own[0]], end = target - offset, offset + lengths[own[0]]
            conditions += [statement(sympy.Ge, target, offset)] * (offset != 0)
            conditions += [statement(sympy.Lt, target, end)] * (not same_size(end, size))
        pairs = [(substitute(place, solved), target) for place, target in left]
        hit = entries.conjunction(*conditions, *(statement(sympy.Eq, *pair) for pair in pairs))
        choose = partial(entries.choose, guards_subscripts=bool(conditions))
        value, before = substitute(values.body, solved), old.entry(*here)
        rest = [i for i in lengths if i not in solved]
        if adds:
            return entries.plus(
                before, summed(choose(hit, value, ZERO), rest, [lengths[i] for i in rest])
            )
        # Where it is hit, a label is the subscript: so P[i, y[i]] - 1 is P[i, j] - 1.
        value = substitute(value, {p: t for p, t in pairs if isinstance(p, entries.ELEMENTS)})
        if free_symbols(value).intersection(rest):
            refuse("storing different values at subscripts that may repeat")
        if rest:
            hits = summed(entries.indicator(hit), rest, [lengths[i] for i in rest])
            hit = statement(sympy.Gt, hits, ZERO)
        if (
            isinstance(value, sympy.Add)
            and value.args[:-1] in (before.args, (before,))
            and (isinstance(before, sympy.Add) or value.args[:-1] == (before,))
        ):
            return entries.plus(before, choose(hit, value.args[-1], ZERO))
        return choose(hit, value, before)

    return table(old.shape, entry)


def _mask_in(key: Any) -> StandIn | None:
    key = key[0] if isinstance(key, tuple) and len(key) == 1 else key
    return lift(key) if type(key) is StandIn and key.kind is Kind.BOOL else None


@rule("getitem", "np")
def get_item(x: StandIn, key: Any) -> StandIn:
    x = lift(x)
    if (mask := _mask_in(key)) is not None:
        if not x.rank or not same_sizes(mask.sizes, x.sizes):
            refuse("the rows that a mask picks, whose number depends on values; use where")
        picked = StandIn(x.tensor, x.kind)
        picked.selection = mask.tensor
        return picked
    at = _coordinates(x.sizes, key)
    result = StandIn(_read(x.tensor, at), x.kind)
    if at.is_view and result.is_mutable:

        def write(values: Tensor) -> None:
            x.assign(StandIn(_written(x.tensor, at, values), x.kind))

        result.shared = View(x, x.tensor, lambda: _read(x.tensor, at), write)
    return result


def updated(x: Any, key: Any, values: Any, adds: bool = False) -> StandIn:
    x, values = lift(x), each.stored_as(x, values)
    if (mask := _mask_in(key)) is None:
        return StandIn(
            _written(x.tensor, _coordinates(x.sizes, key), lift(values).tensor, adds), x.kind
        )
    if not same_sizes(mask.sizes, x.sizes[: mask.rank]):
        raise ShapeError(f"a mask of shape {mask.sizes} for an array of shape {x.sizes}")
    if values.rank and not (is_selected_by(values, mask.tensor) and mask.rank == x.rank):
        refuse("storing an array in the entries that a mask picks; use where")
    values = StandIn(values.tensor, values.kind)
    return each.where(
        mask[(..., *[None] * (x.rank - mask.rank))], x + values if adds else values, x
    )


@rule("setitem", "np")
def set_item(x: StandIn, key: Any, values: Any) -> None:
    view = values.shared if type(values) is StandIn else None
    if view and view.read and view.parent is x and _mask_in(key) is None:
        there = _read(x.tensor, _coordinates(x.sizes, key))
        if (
            same_sizes(there.shape, values.sizes)
            and values.tensor.entry(*there.indices) == there.body
        ):
            return  # the last step of x[0] += 1
    x.assign(updated(x, key, values))


@dataclass(frozen=True)
class _At:
    """JAX's x.at[key]."""

    array: StandIn
    key: Any = None

    def __getitem__(self, key: Any) -> "_At":
        return _At(self.array, key)

    def __getattr__(self, name: str) -> Any:
        x, key = self.array, self.key
        methods: dict[str, Any] = {
            "get": lambda: x[key],
            "set": lambda values: updated(x, key, values),
            "add": lambda values: updated(x, key, values, adds=True),
            "subtract": lambda values: updated(x, key, -lift(values), adds=True),
        }
        return Call(name, methods[name], JAX) if name in methods else refuse(f".at[…].{name}")


rule("at", "ndarray", attribute=True)(lambda x: _At(x))


@rule("add.at", "np")
def _add_at(x: Any, key: Any, values: Any) -> None:
    lift(x).assign(updated(x, key, values, adds=True))


rule("subtract.at", "np")(lambda x, key, values: _add_at(x, key, -lift(values)))


def _key_along(places: Any, axis: Any, sizes: Sizes) -> tuple[Any, ...]:
    """The subscripts along one axis, and every subscript below these sizes along the others."""
    rank = lift(places).rank
    if rank != len(sizes):
        raise ShapeError("the array and its subscripts need the same number of axes")
    return tuple(
        places if k == axis_of(axis, rank) else arange(size_of(n))[(..., *[None] * (rank - 1 - k))]
        for k, n in enumerate(sizes)
    )


@rule("take_along_axis take_along_dim")
def take_along(x: Any, indices: Any, axis: Any = None) -> StandIn:
    if axis is None:
        refuse("take_along_axis with no axis")
    return get_item(x, _key_along(indices, axis, lift(x).sizes))


def _torch_key(index: Any, axis: Any) -> tuple[Any, ...]:
    return _key_along(index, axis, lift(index).sizes)


def _scatter(adds: bool) -> Any:
    def compute(x: Any, axis: Any, index: Any, src: Any = None, *, value: Any = None) -> StandIn:
        values = lift(value if src is None else src)
        if values.rank:
            values = values[tuple(slice(n) for n in shapes.shape(index))]
        return updated(x, _torch_key(index, axis), values, adds)

    return compute


def _leading(x: Any, axis: Any, key: Any) -> tuple[Any, ...]:
    return (*[slice(None)] * axis_of(axis, lift(x).rank), key)


rule("gather", TORCH_LIKE)(lambda x, axis, index: get_item(x, _torch_key(index, axis)))
rule("scatter", TORCH_LIKE)(_scatter(adds=False))
rule("scatter_add", TORCH_LIKE)(_scatter(adds=True))
rule("put_along_axis", "np")(
    lambda x, indices, values, axis: set_item(x, _key_along(indices, axis, x.sizes), values)
)
rule("index_select", TORCH_LIKE)(lambda x, axis, index: copy(shapes.along(x, axis, index)))
rule("index_add", TORCH_LIKE)(
    lambda x, axis, index, source, *, alpha=1: updated(
        x, _leading(x, axis, index), each.multiply(alpha, source), True
    )
)
rule("take", NUMPY_LIKE)(
    lambda x, indices, axis=None: copy(
        shapes.along(
            shapes.reshape(x, -1) if axis is None else x,
            axis or 0,
            of_kind(indices, Kind.INT, "subscripts") + 0,
        )
    )
)
rule("embedding", "F")(lambda x, weight: copy(get_item(weight, x)))
rule("masked_select", TORCH_LIKE)(lambda x, mask: get_item(x, each.as_mask(mask)))


def _on_diagonal(x: StandIn, value: Any) -> StandIn:
    if x.rank != 2 or lift(value).rank:
        refuse("filling a diagonal, other than that of a matrix with one number")
    return x.assign(each.where(eye(*shapes.shape(x)), each.stored_as(x, value), x))


rule("fill_diagonal", "np")(_on_diagonal)
rule("fill_diagonal_", "Tensor")(_on_diagonal)


@rule("one_hot", "nn")
def _marks(x: Any, num_classes: Any, *, axis: Any = -1) -> StandIn:
    """A label that is out of range has no mark."""
    return copy(shapes.move_axis(lift(x)[..., None] == arange(num_classes), -1, axis), float)


@rule("one_hot", "F")
def one_hot(x: Any, num_classes: Any = -1) -> StandIn:
    if (size := as_size(num_classes)) == -1:
        refuse("one_hot with no num_classes, whose shape depends on the labels")
    return copy(_marks(labels(x, size), num_classes), int)


@dataclass(frozen=True)
class _Joiner:
    """np.c_ or np.r_"""

    join: Callable[[Any], StandIn]

    def __getitem__(self, parts: Any) -> Any:
        return Call("np.c_ or np.r_", self.join, NUMPY)(shapes.listed([parts]))


def as_joiner(value: Any) -> Any:
    if value is np.c_:
        return _Joiner(shapes.column_stack)
    return _Joiner(shapes.end_to_end) if value is np.r_ else value


@rule("diag_indices", "np jnp")
def _diagonal_places(n: Any) -> tuple[StandIn, StandIn]:
    return arange(n), arange(n)


@rule("diag_indices_from", "np jnp")
def _diagonal_places_of(x: Any) -> tuple[StandIn, StandIn]:
    rows, columns = shapes.shape(x)
    require(lift(rows) == columns)
    return _diagonal_places(rows)


@rule("segment_sum", "jax")
def _segment_sum(data: Any, segment_ids: Any, num_segments: Any) -> StandIn:
    zeros = copy(full((num_segments, *shapes.shape(data)[1:]), False), lift(data).dtype)
    return updated(zeros, segment_ids, data, adds=True)


def _padded(x: Any, widths: Sequence[Any], value: Any) -> StandIn:
    """With a pair of widths for each axis."""
    pairs = list(zip(shapes.shape(x), widths, strict=True))
    whole = full(
        [size + before + after for size, (before, after) in pairs], each.stored_as(x, value)
    )
    inside = tuple(slice(before, before + size) for size, (before, _) in pairs)
    for width in (width for pair in widths for width in pair):
        require(lift(width) >= 0)
    return updated(copy(whole, lift(x).dtype), inside, x)


@rule("pad", "np jnp")
def _pad(x: Any, pad_width: Any, mode: Any = "constant", *, constant_values: Any = 0) -> StandIn:
    if mode != "constant" or lift(constant_values).rank:
        refuse("padding with anything but one number")
    given = shapes.listed([pad_width])
    pairs = given if isinstance(given[0], list | tuple) else [given]
    pairs = [(*pair, *pair)[:2] for pair in pairs]
    return _padded(x, pairs * (lift(x).rank if len(pairs) == 1 else 1), constant_values)


@rule("pad", "F")
def _pad_last_axes(x: Any, pad: Any, mode: Any = "constant", value: Any = None) -> StandIn:
    pairs = [*zip(pad[::2], pad[1::2], strict=True), *[(0, 0)] * (lift(x).rank - len(pad) // 2)]
    return _pad(x, pairs[::-1], mode, constant_values=0 if value is None else value)
