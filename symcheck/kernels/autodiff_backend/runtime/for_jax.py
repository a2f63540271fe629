"""What only JAX needs. A generated module gets the text of the parts that it uses."""

from collections.abc import Callable, Sequence
from typing import Any

import jax
import jax.numpy as jnp
from jax import Array
from jax.scipy import special


def converted(given: Any, dtype: Any = None, like: Array | None = None) -> Array:
    return jnp.asarray(given, dtype)


def cast(x: Array, dtype: Any) -> Array:
    return x.astype(dtype)


def as_integers(x: Array) -> Array:
    return x.astype(int)


def is_floating(x: Array) -> bool:
    return bool(jnp.issubdtype(x.dtype, jnp.floating))


def is_complex(x: Array) -> bool:
    return bool(jnp.iscomplexobj(x))


def unit_beside(arrays: Sequence[Array], dtype: Any) -> Array:
    """It is on no device in particular, and so follows the data."""
    return jnp.ones((), dtype)


def positions(size: int, like: Array) -> Array:
    return jnp.arange(size)


def detached(x: Array) -> Array:
    return jax.lax.stop_gradient(x)


def is_concrete(x: Array) -> bool:
    """Whether Python may branch on its value."""
    return not isinstance(x, jax.core.Tracer)


def vectorised(function: Callable[..., Any], axes: tuple[int | None, ...]) -> Any:
    return jax.vmap(function, axes)


def polygamma(order: Any, x: Array) -> Array:
    return special.polygamma(jnp.asarray(order).astype(int), x)


def gathered(values: Array, subscripts: Array) -> Array:
    return jnp.take_along_axis(values, subscripts, -1)


def scattered(values: Array, subscripts: Array, shape: tuple[int, ...]) -> Array:
    rows = jnp.indices(subscripts.shape, sparse=True)[:-1]
    return jnp.zeros(shape, values.dtype).at[(*rows, subscripts)].add(values)


def solution(matrix: Array, right: Array) -> Array:
    return jnp.linalg.solve(matrix, right)


def differentiable(
    steps: Callable[..., Any], derived: bool, one: Array, arrays: Sequence[Array], sizes: list[int]
) -> Array:
    """With the derived gradient, if there is one: it keeps digits that autodiff would lose."""

    def line(one: Array, *arrays: Array) -> Array:
        return steps([False] * len(arrays), one, one, *arrays, *sizes)[0]

    def with_tangent(given: Sequence[Array], tangents: Sequence[Any]) -> tuple[Array, Array]:
        one, still = given[0], jax.custom_derivatives.SymbolicZero
        needs = [is_floating(t) and not isinstance(t, still) for t in tangents[1:]]
        found, slopes = steps(needs, one, *given, *sizes)
        moves = [slope * t for slope, t, needed in zip(slopes, tangents[1:], needs) if needed]
        totals = [move.sum(tuple(range(one.ndim, move.ndim))) for move in moves]
        return found, sum(totals[1:], totals[0]) if totals else jnp.zeros_like(found)

    if not derived:
        return line(one, *arrays)
    function = jax.custom_jvp(line)
    function.defjvp(with_tangent, symbolic_zeros=True)
    return function(one, *arrays)
