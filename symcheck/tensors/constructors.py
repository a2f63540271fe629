"""Tensors from formulas and from other tensors; Kronecker products and stop-gradients."""

import re
from collections.abc import Callable
from functools import reduce
from typing import Any

import sympy
from sympy import Dummy, Expr, S

from symcheck.errors import InputError, ShapeError
from symcheck.language import arrays, build, nudging
from symcheck.language.admit import admit
from symcheck.language.shapes import require_scalar, same_size
from symcheck.language.written import as_written
from symcheck.tensors.tensor import Tensor, as_tensor, built, entrywise, sizes_of, summed


def tabulate(entry: Callable[..., Any], *shape: Any) -> Any:
    """The tensor with entries f(i, j, …). If they are statements it is a mask, of 1 and 0.

    >>> n = sympy.Symbol("n", integer=True, positive=True)
    >>> tabulate(lambda i, j: j <= i, n, n)
    <tensor (n, n): [j ≤ i]>
    """

    def value(*at: Expr) -> Expr:
        found = admit(as_written(entry, *at))
        return (
            require_scalar(found, "an entry")
            if isinstance(found, Expr)
            else arrays.Indicator(found)
        )

    return built(sizes_of(shape), value)


def einsum(subscripts: str, *operands: Any) -> Any:
    """As NumPy's, with an arrow and without `...`.

    >>> from symcheck import tensor
    >>> einsum("ij,j->i", tensor("A", 2, 3), tensor("x", 3)).shape
    (2,)
    """
    found = re.fullmatch(r"([a-zA-Z,]*)->([a-zA-Z]*)", subscripts.replace(" ", ""))
    if not found:
        raise InputError(
            f'einsum takes letters and an arrow, as in "ij,jk->ik", not "{subscripts}"'
        )
    inputs, output, tensors = found[1].split(","), found[2], [as_tensor(each) for each in operands]
    if [len(letters) for letters in inputs] != [each.rank for each in tensors]:
        raise ShapeError(f'"{subscripts}" does not fit the shapes {[t.shape for t in tensors]}')
    sizes: dict[str, Expr] = {}
    for letters, each in zip(inputs, tensors):
        for letter, size in zip(letters, each.shape):
            if not same_size(sizes.setdefault(letter, size), size):
                raise ShapeError(
                    f'in "{subscripts}", {letter} has the sizes {sizes[letter]} and {size}'
                )
    if len(set(output)) != len(output) or not sizes.keys() >= set(output):
        raise InputError(
            f'each letter after the arrow of "{subscripts}" must be new there, and known'
        )

    def entry(*at: Expr) -> Expr:
        inner = {letter: Dummy(letter, integer=True) for letter in sizes if letter not in output}
        places = inner | dict(zip(output, at))
        factors = (t.entry(*map(places.__getitem__, own)) for own, t in zip(inputs, tensors))
        return summed(reduce(build.times, factors), [*inner.values()], [sizes[k] for k in inner])

    return built([sizes[letter] for letter in output], entry)


def where(mask: Any, then: Any, otherwise: Any) -> Any:
    """`then` where the mask is not 0. Only the entry that is taken need be defined."""

    def entry(test: Expr, a: Expr, b: Expr) -> Expr:
        is_indicator = isinstance(test, arrays.Indicator)
        holds = test.args[0] if is_indicator else build.relation(sympy.Ne, test, S.Zero)
        return arrays.either(holds, a, b)

    return entrywise(entry, mask, then, otherwise)


def stop_gradient(value: Any) -> Any:
    """The same value, which a derivative takes for a constant."""
    if isinstance(value, Tensor):
        return entrywise(nudging.frozen, value)
    return nudging.frozen(admit(value))


def kronecker(first: Any, second: Any) -> Expr:
    """A ⊗ B, the matrix of the blocks Aᵢⱼ·B."""
    return arrays.kronecker(admit(first), admit(second))


def vec(values: Any) -> Expr:
    """The columns of a matrix, one above the other."""
    return arrays.vec(admit(values))


def largest(values: Any) -> Expr:
    """The largest entry of a column."""
    return arrays.largest(admit(values))
