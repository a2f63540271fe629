"""What only PyTorch needs. A generated module gets the text of the parts that it uses."""

from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor as Array
from torch import special


def converted(given: Any, dtype: Any = None, like: Array | None = None) -> Array:
    if isinstance(given, Array):
        return given if dtype is None else cast(given, dtype)
    return torch.as_tensor(given, dtype=dtype, device=None if like is None else like.device)


def cast(x: Array, dtype: Any) -> Array:
    return x if x.dtype == dtype else x.to(dtype)


def as_integers(x: Array) -> Array:
    return x.long()


def is_floating(x: Array) -> bool:
    return bool(x.is_floating_point())


def is_complex(x: Array) -> bool:
    return bool(x.is_complex())


def unit_beside(arrays: Sequence[Array], dtype: Any) -> Array:
    """A scalar on the processor may stand beside arrays on any device."""
    for x in arrays:
        if x.ndim or not x.is_cpu:
            return torch.ones((), dtype=dtype, device=x.device)
    return torch.ones((), dtype=dtype, device="cpu" if arrays else None)


def positions(size: int, like: Array) -> Array:
    return torch.arange(size, device=like.device)


def detached(x: Array) -> Array:
    return x.detach()


def is_concrete(x: Array) -> bool:
    """Whether Python may branch on its value."""
    if torch.compiler.is_compiling() or torch._C._are_functorch_transforms_active():
        return False
    return not (x.is_meta or torch.jit.is_tracing())


def is_transformed() -> bool:
    """By torch.func, or by forward mode."""
    is_forward = torch.autograd.forward_ad._current_level >= 0
    return bool(is_forward or torch._C._are_functorch_transforms_active())


def vectorised(function: Callable[..., Any], axes: tuple[int | None, ...]) -> Any:
    return torch.vmap(function, axes)


def polygamma(order: Any, x: Array) -> Array:
    return special.polygamma(order if isinstance(order, int) else int(order.unique()), x)


def gathered(values: Array, subscripts: Array) -> Array:
    return torch.take_along_dim(values, subscripts, -1)


def scattered(values: Array, subscripts: Array, shape: tuple[int, ...]) -> Array:
    return values.new_zeros(()).expand(shape).scatter_add(-1, subscripts, values)


def solution(matrix: Array, right: Array) -> Array:
    return torch.linalg.solve_ex(matrix, right).result


def differentiable(
    steps: Callable[..., Any], passes: Any, one: Array, arrays: Sequence[Array], sizes: list[int]
) -> Array:
    """By the passes in place where plain autograd asks, and else by steps that it can follow."""
    if not passes or is_transformed() or torch._C._is_any_autocast_enabled():
        return steps([False] * len(arrays), one, one, *arrays, *sizes)[0]
    if torch.is_grad_enabled() and any(x.requires_grad for x in arrays):
        return DerivedPasses.apply(steps, *passes, sizes, one, *arrays)
    return passes[0](one, *arrays, *sizes)[0]


class DerivedPasses(torch.autograd.Function):
    """What is saved has no history, so a backward pass that will be differentiated starts anew."""

    @staticmethod
    def forward(ctx: Any, steps: Any, forward: Any, backward: Any, sizes: Any, *given: Any) -> Any:
        line, saved = forward(*given, *sizes)
        ctx.steps, ctx.derived, ctx.sizes, ctx.count = steps, backward, sizes, len(given)
        ctx.save_for_backward(*given, *saved)
        return line.detach()  # or a view could not be modified by the caller

    @staticmethod
    def backward(ctx: Any, seed: Array) -> Any:
        if not torch._C._is_any_autocast_enabled():
            return None, None, None, None, None, *derived_slopes(ctx, seed)
        with torch.autocast("cpu" if seed.is_meta else seed.device.type, enabled=False):
            return None, None, None, None, None, *derived_slopes(ctx, seed)


def derived_slopes(ctx: Any, seed: Array) -> Any:
    stored, needs = ctx.saved_tensors, ctx.needs_input_grad[5:]
    given, saved = stored[: ctx.count], stored[ctx.count :]
    if torch.compiler.is_compiling() or not is_followed(seed):
        return ctx.derived(needs, seed, saved, *given, *ctx.sizes)
    if torch._C._functorch.is_legacy_batchedtensor(seed):
        return by_autograd(ctx.steps, needs, seed, given, ctx.sizes)
    return ctx.steps(needs, seed, *given, *ctx.sizes)[1]


def is_followed(seed: Array) -> bool:
    """Whether the backward pass is itself being differentiated or batched."""
    is_batched = torch._C._functorch.is_legacy_batchedtensor(seed)
    return bool(torch.is_grad_enabled() or is_transformed() or is_batched)


def by_autograd(steps: Any, needs: Any, seed: Array, given: Sequence[Array], sizes: Any) -> Any:
    """The seeds of `is_grads_batched` pass through few operations but autograd's own."""
    again = torch.is_grad_enabled()
    with torch.enable_grad():
        one, *arrays = (x.view_as(x) for x in given)
        line = steps([False] * len(arrays), one, one, *arrays, *sizes)[0]
        if not line.requires_grad:
            return [None] * len(arrays)
        wanted = [x for x, needed in zip(arrays, needs) if needed]
        found = iter(torch.autograd.grad(line, wanted, seed, create_graph=again, allow_unused=True))
    return [next(found) if needed else None for needed in needs]
