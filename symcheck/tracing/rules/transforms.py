"""Functions of functions, and the helpers with which the libraries prepare their arguments."""

import inspect
import sys
from collections.abc import Callable
from functools import partial
from types import FunctionType
from typing import Any

import numpy as np
from sympy import Dummy, Expr

from symcheck.errors import ShapeError
from symcheck.language import nudging
from symcheck.language.shapes import same_size
from symcheck.language.tree import free_symbols, substitute
from symcheck.tensors.tensor import summed
from symcheck.tracing import entries
from symcheck.tracing.arguments import mapped
from symcheck.tracing.rules import creation, shapes
from symcheck.tracing.rules.table import JAX, TORCH, Call, rule
from symcheck.tracing.standins import StandIn, lift, sharing, table
from symcheck.tracing.state import Kind, Run, current, refuse


def _routed(function: Any) -> Any:
    from symcheck.tracing.routing import route

    return route(function)


@rule("jit checkpoint remat named_call", "jax")
@rule("compile", "torch")
def _compiled(function: Any = None, **options: Any) -> Any:
    return _routed if function is None else _routed(function)


rule("map tree_map", "jax")(lambda f, *trees: sys.modules[JAX].tree.map(_routed(f), *trees))
rule("leaves tree_leaves", "jax")(lambda tree: sys.modules[JAX].tree.leaves(tree))


@rule("vmap", "jax")
def _vectorised(function: Any, in_axes: Any = 0, out_axes: Any = 0) -> Call:
    def call(*args: Any) -> Any:
        """The function runs once, on the slices at an index that stays free until it returns."""
        index, sizes, run = Dummy("b", integer=True), [], current()

        def sliced(x: Any, axis: Any) -> Any:
            if axis is None:
                return x
            x = shapes.move_axis(x, axis, 0)
            sizes.append(x.sizes[0])
            return StandIn(table(x.sizes[1:], partial(x.tensor.entry, index)), x.kind).lock()

        def joined(x: Any, axis: Any) -> StandIn:
            x = lift(x)
            whole = table(
                (sizes[0], *x.sizes), lambda b, *at: substitute(x.tensor.entry(*at), {index: b})
            )
            return shapes.move_axis(
                StandIn(whole, x.kind).lock(),
                0,
                refuse("vmap with no axis for a result") if axis is None else axis,
            )

        slices = mapped(sliced, args, in_axes)
        if not sizes or not all(same_size(size, sizes[0]) for size in sizes):
            raise ShapeError(f"the mapped axes have the sizes {sizes}")
        result = _routed(function)(*slices)
        run.requirements[:] = [
            summed(zero, [index], sizes[:1]) if index in free_symbols(zero) else zero
            for zero in run.requirements
        ]
        return mapped(joined, result, out_axes)

    return Call("vmap", call)


rule("vmap", "torch torch.func")(
    lambda func, in_dims=0, out_dims=0: _vectorised(func, in_dims, out_dims)
)


def refuse_under_a_gradient(what: str) -> None:
    if current().is_differentiating:
        refuse(f"a gradient through {what}")


def _slope(function: Callable[[Any], Any], x: Any) -> StandIn:
    """Of a scalar, by one array: one entry at a time is nudged, wherever it is."""
    x, step, run = lift(x), nudging.new_step(), current()
    chosen = [Dummy("p", integer=True) if size != 1 else entries.ZERO for size in x.sizes]
    nudged = table(
        x.sizes, lambda *at: entries.plus(x.tensor.entry(*at), nudging.only_at(step, at, chosen))
    )
    was_differentiating, run.is_differentiating, earlier = (
        run.is_differentiating,
        True,
        len(run.requirements),
    )
    value = lift(function(StandIn(nudged)))
    run.is_differentiating = was_differentiating
    del run.requirements[earlier:]  # the plain call has made them too
    if value.rank:
        raise ShapeError(f"a gradient needs a scalar, not the shape {value.sizes}")
    slope = nudging.slope_at_zero(value.tensor.body, step)

    def entry(*at: Expr) -> Expr:
        return substitute(slope, {p: i for p, i in zip(chosen, at) if p.is_Dummy})

    return StandIn(table(x.sizes, entry))


@rule("value_and_grad", "jax")
def _value_and_gradient(function: Any, argnums: Any = 0) -> Call:
    def call(*args: Any, **options: Any) -> Any:
        compute = partial(_routed(function), **options)
        args = mapped(lambda x: x + 0 if type(x) is StandIn and x.kind is Kind.REAL else x, args)

        def by(place: int) -> Any:
            def by_leaf(leaf: Any) -> StandIn:
                if type(leaf) is not StandIn:
                    refuse("a gradient at a fixed number")

                def swapped(new: StandIn) -> Any:
                    return mapped(lambda x: new if x is leaf else x, args[place])

                return _slope(
                    lambda new: compute(*args[:place], swapped(new), *args[place + 1 :]), leaf
                )

            return mapped(by_leaf, args[place])

        return compute(*args), mapped(by, argnums)

    return Call("grad", call)


@rule("grad", "jax torch.func")
def _gradient(function: Any, argnums: Any = 0) -> Call:
    both = _value_and_gradient(function, argnums)
    return Call("grad", lambda *args, **options: both(*args, **options)[1])


def transformed(function: FunctionType) -> Call | None:
    """What `jax.grad` or `jax.vmap` has made before the trace began."""
    if function.__globals__.get("__name__") != "jax._src.api":
        return None
    made_from = inspect.getclosurevars(function).nonlocals
    match function.__code__.co_name:
        case "grad_f":
            both = _routed(made_from["value_and_grad_f"])
            return Call("grad", lambda *args, **options: both(*args, **options)[1], JAX)
        case "value_and_grad_f" if not made_from["has_aux"]:
            return _value_and_gradient(made_from["fun"], made_from["argnums"])
        case "vmap_f":
            return _vectorised(made_from["fun"], made_from["in_axes"], made_from["out_axes"])
    return None


class _Context:
    """What PyTorch hands to the two passes of an `autograd.Function`."""

    def __init__(self, args: tuple[Any, ...], run: Run) -> None:
        self.needs_input_grad = tuple(any(x is each for each in run.tracked) for x in args)

    def save_for_backward(self, *tensors: Any) -> None:
        self.saved_tensors = tensors


def applied(function: Any, *args: Any) -> Any:
    """`Function.apply`: the forward pass, whose result remembers the backward one."""
    run = current()
    refuse_under_a_gradient("a custom derivative; trace its rule instead")
    context = _Context(args, run)
    if function.setup_context is sys.modules[TORCH].autograd.Function.setup_context:
        result = _routed(function.forward)(context, *args)
    else:
        result = _routed(function.forward)(*args)
        _routed(function.setup_context)(context, args, result)
    if type(result) is StandIn:
        result = sharing(result.tensor, result)
        run.backward[result.tensor] = args, partial(_routed(function.backward), context)
    return result


@rule("requires_grad_", "Tensor")
def _tracked(x: StandIn, flag: Any = True) -> StandIn:
    if not flag:
        refuse("requires_grad_(False)")
    current().tracked.append(x)
    return x


@rule("grad", "autograd")
def _backward_pass(outputs: Any, inputs: Any, grad_outputs: Any = None) -> tuple[StandIn, ...]:
    (output, *others), wanted = shapes.listed([outputs]), shapes.listed([inputs])
    args, backward = current().backward.get(output.tensor, ((), None))
    tracked = [x for x in args if any(x is each for each in current().tracked)]
    is_computed = any(
        type(x) is StandIn and not x.is_number and not isinstance(x.tensor.body, entries.ELEMENTS)
        for x in args
    )
    if others or is_computed or not all(sum(x is each for each in tracked) == 1 for x in wanted):
        refuse("autograd.grad, other than of one Function.apply by that call's own arguments")
    upstream = creation.full(shapes.shape(output), 1.0) if grad_outputs is None else grad_outputs
    slopes = shapes.listed([backward(*shapes.listed([upstream]))])
    return tuple(next(slope for x, slope in zip(args, slopes) if x is each) for each in wanted)


def _reals(*args: Any) -> list[StandIn]:
    return [creation.copy(x, float) for x in args]


def _ensured(name: str, *args: Any) -> Any:
    return creation.cast(args[0]) if len(args) == 1 else tuple(map(creation.cast, args))


rule("promote_args_inexact", "jax.internal")(lambda name, *args: _reals(*args))
rule("promote_dtypes_inexact", "jax.internal")(_reals)
rule("ensure_arraylike", "jax.internal")(_ensured)
rule("check_arraylike", "jax.internal")(lambda *args, **options: None)
rule("_const", "jax.internal")(lambda example, value: creation.copy(value, lift(example).dtype))
rule("array_namespace", "array_api")(lambda *args, **options: np)
rule("get_namespace", "array_api")(lambda *args, **options: (np, False))
