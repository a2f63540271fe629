"""Sums, means, moments and extremes along axes."""

import operator
from collections.abc import Callable
from dataclasses import replace
from functools import reduce
from math import inf, prod
from typing import Any, NamedTuple

from sympy import Dummy, Expr, S
from sympy.core.relational import Relational

from symcheck.errors import ShapeError
from symcheck.language import build
from symcheck.language.nodes import ONE
from symcheck.language.tree import substitute
from symcheck.tensors.tensor import summed
from symcheck.tracing import entries
from symcheck.tracing.entries import ZERO
from symcheck.tracing.rules import arithmetic as each
from symcheck.tracing.rules.table import ARRAYS, LINALG, NUMPY_LIKE, TORCH, TORCH_LIKE, Call, rule
from symcheck.tracing.standins import StandIn, entrywise, lift, require, size_of, table
from symcheck.tracing.state import Kind, current, refuse


def axis_of(axis: Any, rank: int) -> int:
    if not -max(rank, 1) <= (place := operator.index(axis)) < max(rank, 1):
        raise ShapeError(f"an array of {rank} axes has no axis {place}")
    return place % max(rank, 1)


def axes_of(axes: Any, rank: int) -> list[int]:
    is_listed = isinstance(axes, list | tuple | range)
    if axes is None or is_listed and not axes and current().library is TORCH:
        return list(range(rank))
    return [axis_of(axis, rank) for axis in (axes if is_listed else [axes])][: None if rank else 0]


def _reducing(x: Any, axis: Any, keepdims: Any) -> tuple[StandIn, list[int], bool]:
    if not isinstance(keepdims, int) or isinstance(axis, bool):
        refuse("a reduction with these arguments; name them")
    return lift(x), axes_of(axis, lift(x).rank), bool(keepdims)


def _unselected(x: Any, axis: Any, keepdims: Any, where: Any) -> tuple[Any, Any, Any]:
    """x[mask] as x, with all axes and that mask."""
    if type(x) is not StandIn or x.selection is None:
        return x, axis, where
    if keepdims or where is not None:
        refuse("this reduction of the entries that a mask picks")
    return StandIn(x.tensor, x.kind), None, StandIn(x.selection, Kind.BOOL)


@rule("sum")
def total(x: Any, axis: Any = None, keepdims: Any = False, *, where: Any = None) -> StandIn:
    x, axis, where = _unselected(x, axis, keepdims, where)
    x, axes, keepdims = _reducing(x if where is None else each.where(where, x, 0), axis, keepdims)
    return StandIn(x.tensor.sum(axes, keepdims), max(x.kind, Kind.INT))


def count(x: StandIn, axis: Any) -> Any:
    return size_of(prod((x.sizes[a] for a in axes_of(axis, x.rank)), start=ONE))


@rule("mean")
def mean(x: Any, axis: Any = None, keepdims: Any = False, *, where: Any = None) -> StandIn:
    x, axis, where = _unselected(x, axis, keepdims, where)
    if where is None:
        return each.divide(total(x, axis, keepdims), count(lift(x), axis))
    taken = total(entrywise(lambda a, b: b, x, where, kind=Kind.INT), axis, keepdims)
    return each.divide(total(x, axis, keepdims, where=where), taken)


@rule("average", "np jnp")
def _average(x: Any, axis: Any = None, weights: Any = None, *, keepdims: Any = False) -> StandIn:
    if weights is None:
        return mean(x, axis, keepdims)
    x, weights = lift(x), lift(weights)
    if weights.rank != x.rank:
        weights = weights[(..., *[None] * (x.rank - 1 - axis_of(axis, x.rank)))]
    weights = entrywise(lambda a, b: b, x, weights, kind=Kind.REAL)
    return each.divide(total(x * weights, axis, keepdims), total(weights, axis, keepdims))


@rule("prod", f"{ARRAYS} math")
def product(x: Any, axis: Any = None, keepdims: Any = False) -> Any:
    if isinstance(x, list | tuple) and not keepdims and not any(lift(item).rank for item in x):
        return reduce(each.multiply, x, lift(1))
    x, axes, keepdims = _reducing(x, axis, keepdims)
    value = x.tensor._reduced(
        axes, keepdims, lambda body, k, n: build.product(body, k, ZERO, n - 1)
    )
    return StandIn(value, max(x.kind, Kind.INT))


@rule("var", NUMPY_LIKE)
def variance(
    x: Any, axis: Any = None, *, ddof: Any = 0, keepdims: Any = False, correction: Any = None
) -> StandIn:
    x = lift(x)
    freedom = each.subtract(count(x, axis), ddof if correction is None else correction)
    require(freedom >= 0)  # below that, the libraries divide by 0
    return each.divide(total((x - mean(x, axis, True)) ** 2, axis, keepdims), freedom)


@rule("var", TORCH_LIKE)
def _sample_variance(
    x: Any, axis: Any = None, unbiased: Any = True, keepdims: Any = False, *, correction: Any = None
) -> StandIn:
    axis, unbiased = (None, axis) if isinstance(axis, bool) else (axis, unbiased)
    return variance(x, axis, ddof=int(unbiased), keepdims=keepdims, correction=correction)


def _after(moment: Callable[..., StandIn], finish: Callable[..., Any]) -> Callable[..., Any]:
    def compute(x: Any, *args: Any, **options: Any) -> Any:
        return finish(Call("var", moment)(x, *args, **options), x, args, options)

    return compute


def _mean_too(spread: StandIn, x: Any, args: tuple[Any, ...], options: dict[str, Any]) -> Any:
    axis = (
        args[0]
        if args and not isinstance(args[0], bool)
        else options.get("dim", options.get("axis"))
    )
    return spread, mean(x, axis, spread.rank == lift(x).rank)


rule("std", NUMPY_LIKE)(_after(variance, lambda v, *_: each.sqrt(v)))
rule("std", TORCH_LIKE)(_after(_sample_variance, lambda v, *_: each.sqrt(v)))
rule("var_mean", "torch")(_after(_sample_variance, _mean_too))
rule("std_mean", "torch")(
    _after(_sample_variance, lambda v, *given: _mean_too(each.sqrt(v), *given))
)


@rule("max amax")
def largest(x: Any, axis: Any = None, keepdims: Any = False, *, initial: Any = None) -> StandIn:
    x, axes, keepdims = _reducing(x, axis, keepdims)
    if entries.infinities(x.tensor.body) == {-1}:
        # Any entry that is not masked can stand in for those that are, and so can a lower bound.
        finite, values = each.is_finite(x), entrywise(entries.finite_part, x)
        if (filler := _unmasked_entry(x, axes)) is None:
            require(total(finite, axes) > 0)
            filler = smallest(values, axes, True)
        x = each.where(finite, values, filler)
    found = StandIn(x.tensor.max(axes, keepdims), x.kind)
    return found if initial is None else each.maximum(found, initial)


def _unmasked_entry(x: StandIn, axes: list[int]) -> StandIn | None:
    """One of each row that is finite at all sizes: on a diagonal, or at an end."""
    tensor = x.tensor
    if len(axes) != 1:
        return None
    index, size = tensor.indices[axes[0]], tensor.shape[axes[0]]
    others = [i for i, n in zip(tensor.indices, tensor.shape) if n == size and i != index]
    natural = {i: Dummy(integer=True, nonnegative=True) for i in tensor.indices}
    for place in (*others, ZERO, size - 1):
        entry = substitute(tensor.body, {index: place})
        while (split := entries.cases(entry)) and isinstance(split[0], Relational):
            holds = entries.statement(type(split[0]), *substitute(split[0], natural).args)
            if holds not in (S.true, S.false):
                break
            entry = split[1 if holds else 2]
        if not entries.infinities(entry):
            return StandIn(replace(tensor, body=entry), x.kind)
    return None


@rule("min amin")
def smallest(x: Any, axis: Any = None, keepdims: Any = False, *, initial: Any = None) -> StandIn:
    found = -largest(-lift(x), axis, keepdims, initial=None if initial is None else -initial)
    return StandIn(found.tensor, lift(x).kind)


class _Places:
    """Where an extreme is attained, which code may name but not use."""

    def __getattr__(self, name: str) -> Any:
        refuse("the place of a largest or smallest entry")

    def __bool__(self) -> bool:
        refuse("the place of a largest or smallest entry")

    def __eq__(self, other: object) -> bool:
        return bool(self)


class _Extreme(NamedTuple):
    values: StandIn
    indices: _Places


def _torch_extreme(
    along: Callable[..., StandIn], between: Callable[..., StandIn]
) -> Callable[..., Any]:
    def compute(x: Any, axis: Any = None, keepdims: Any = False, *, other: Any = None) -> Any:
        if other is not None or axis is not None and not isinstance(axis, int):
            return between(x, axis if other is None else other)
        return along(x) if axis is None else _Extreme(along(x, axis, keepdims), _Places())

    return compute


rule("max", TORCH_LIKE)(_torch_extreme(largest, each.maximum))
rule("min", TORCH_LIKE)(_torch_extreme(smallest, each.minimum))


def _quantifier(is_all: bool) -> Callable[..., StandIn]:
    def compute(x: Any, axis: Any = None, keepdims: Any = False) -> StandIn:
        truths = lift(x) != 0
        exceptions = each.logical_not(truths) if is_all else truths
        found = total(exceptions, axis, keepdims)
        if exceptions.tensor.body is ZERO:
            found = StandIn(table(found.sizes, lambda *at: ZERO), Kind.INT)
        result: StandIn = found == 0 if is_all else found > 0
        result.quantifies = None if result.rank else (truths, is_all)
        return result

    return compute


rule("all")(_quantifier(True))
rule("_is_all_true", "torch")(_quantifier(True))
rule("any")(_quantifier(False))
rule("count_nonzero")(lambda x, axis=None, *, keepdims=False: total(lift(x) != 0, axis, keepdims))


@rule("cumsum")
def _running_total(x: Any, axis: Any = None) -> StandIn:
    x = lift(x) if axis is not None else lift(x).reshape(-1)
    place = axis_of(axis or 0, x.rank)

    def entry(*at: Expr) -> Expr:
        k = Dummy("k", integer=True)
        return summed(x.tensor.entry(*at[:place], k, *at[place + 1 :]), [k], [at[place] + 1])

    return StandIn(table(x.sizes, entry), max(x.kind, Kind.INT))


@rule("vector_norm", "torch.linalg")
def vector_norm(x: Any, ord: Any = 2, axis: Any = None, keepdims: Any = False) -> StandIn:
    x = lift(x)
    if ord == 2:
        return each.sqrt(total(x**2, axis, keepdims))
    if ord in (inf, -inf):
        return (largest if ord > 0 else smallest)(abs(x), axis, keepdims)
    if ord <= 0:
        refuse(f"a norm of order {ord}")
    powers = total(abs(x) if ord == 1 else abs(x) ** ord, axis, keepdims)
    return powers if ord == 1 else each.power(powers, each.divide(1, ord))


@rule("norm", f"{LINALG} scipy.linalg")
def _norm(x: Any, ord: Any = None, axis: Any = None, keepdims: Any = False) -> StandIn:
    if ord is not None and ord != "fro" and len(axes_of(axis, lift(x).rank)) != 1:
        refuse(f"a matrix norm of order {ord}")
    return vector_norm(x, 2 if ord is None or ord == "fro" else ord, axis, keepdims)


rule("vector_norm", "np.linalg jnp.linalg")(
    lambda x, *, axis=None, keepdims=False, ord=2: vector_norm(x, ord, axis, keepdims)
)
rule("norm", TORCH_LIKE)(
    lambda x, p="fro", axis=None, keepdims=False: vector_norm(
        x, 2 if p == "fro" else p, axis, keepdims
    )
)
