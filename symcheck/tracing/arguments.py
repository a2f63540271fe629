"""The symbols that a function is traced at, nested in lists, tuples and dicts as it takes them."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from sympy import Basic, Indexed, IndexedBase, MatrixBase, MatrixSymbol

from symcheck.errors import InputError
from symcheck.language import build
from symcheck.language.admit import operand
from symcheck.language.arrays import Indicator
from symcheck.language.nodes import ONE, is_random
from symcheck.language.shapes import shape_of
from symcheck.language.tree import free_symbols
from symcheck.tensors.tensor import Tensor, as_tensor
from symcheck.tracing.standins import table
from symcheck.tracing.state import Kind


@dataclass(frozen=True)
class Argument:
    value: Tensor
    kind: Kind

    @property
    def symbols(self) -> frozenset[Basic]:
        inside = free_symbols(self.value.body).difference(self.value.indices)
        return inside.union(*map(free_symbols, self.axes))

    @property
    def axes(self) -> set[Basic]:
        """The sizes of its own axes, and of those of the arrays that it is made from."""
        arrays = (s for s in free_symbols(self.value.body) if isinstance(s, _ARRAYS))
        return {*self.value.shape, *(size for array in arrays for size in array.shape or ())}

    @property
    def untyped(self) -> Basic | None:
        """The array symbol that it is, if that may hold reals, labels or a mask."""
        owner = next(iter(self.value.body.args), None)
        return owner if isinstance(owner, _ARRAYS) and self.kind is Kind.REAL else None


_ARRAYS = (MatrixSymbol, IndexedBase)


def as_argument(value: Any) -> Any:
    """What is no line stays as it is."""
    if isinstance(value, IndexedBase):
        if value.shape is None:
            raise InputError(f"{value} has no shape; write tensor({value.name!r}, n, …)")
        tensor = table(value.shape, lambda *at: value[at])
    elif isinstance(value, Basic | MatrixBase) and shape_of(operand(value)) == (1, 1):
        tensor = table([ONE], lambda i: build.element(operand(value), i, i))
    elif isinstance(value, Tensor | Basic | MatrixBase):
        tensor = as_tensor(value)
    else:
        return value
    body = tensor.body
    if any(map(is_random, free_symbols(body))):
        raise InputError("trace() takes no random symbols")
    if isinstance(body, Indicator):
        return Argument(tensor, Kind.BOOL)
    is_whole = (body.base if isinstance(body, Indexed) else body).is_integer
    return Argument(tensor, Kind.INT if is_whole else Kind.REAL)


def symbolic(arguments: Any) -> list[Argument]:
    return [each for each in leaves(arguments) if isinstance(each, Argument)]


def leaves(tree: Any) -> list[Any]:
    """Those of a dict by key, since JAX sorts them."""
    if isinstance(tree, dict):
        return leaves([tree[key] for key in sorted(tree, key=str)])
    if isinstance(tree, list | tuple):
        return [leaf for item in tree for leaf in leaves(item)]
    return [] if tree is None else [tree]


def mapped(change: Callable[..., Any], tree: Any, *others: Any) -> Any:
    """At each leaf. One of the other trees may stop short, and then holds for all below."""

    def at(key: Any) -> Any:
        below = (o[key] if isinstance(o, list | tuple | dict) else o for o in others)
        return mapped(change, tree[key], *below)

    if isinstance(tree, dict):
        return {key: at(key) for key in tree}
    if isinstance(tree, list | tuple):
        rebuilt = list if isinstance(tree, list) else getattr(tree, "_make", tuple)
        return rebuilt(map(at, range(len(tree))))
    return None if tree is None else change(tree, *others)
