"""Sets of the indices 0, …, n − 1. A sum over one has a weight of 0 or 1 in each term."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import sympy
from sympy import Basic, Dummy, Expr, KroneckerDelta, S

from symcheck.language import arrays, build
from symcheck.language.admit import admit
from symcheck.language.nodes import ONE, TensorBase
from symcheck.language.shapes import require_statement
from symcheck.language.tree import raw, tidied
from symcheck.language.written import as_written
from symcheck.tensors.tensor import sizes_of


@dataclass(frozen=True)
class IndexSet:
    universe: Expr
    _weight: Callable[[Expr], Expr]

    def indicator(self, index: Any) -> Expr:
        """1 if the index belongs to the set, and else 0."""
        return self._weight(tidied(admit(index)))

    def sum(self, term: Callable[[Any], Any]) -> Expr:
        """Σ term(i) over the members. The terms may be matrices."""
        i = Dummy("i", integer=True)
        body = arrays.restricted(admit(as_written(term, i)), self._weight(i), i)
        return build.summation(body, i, S.Zero, self.universe - 1)

    @property
    def size(self) -> Expr:
        i = Dummy("i", integer=True)
        return arrays.Cardinality(build.summation(self._weight(i), i, S.Zero, self.universe - 1))

    def __and__(self, other: "IndexSet") -> "IndexSet":
        return IndexSet(self.universe, lambda i: build.times(self._weight(i), other._weight(i)))

    def __invert__(self) -> "IndexSet":
        return IndexSet(self.universe, lambda i: build.minus(ONE, self._weight(i)))

    def __or__(self, other: "IndexSet") -> "IndexSet":
        return ~(~self & ~other)


def subset(name: str, universe: Any) -> IndexSet:
    """Any set of indices below `universe`, which may be empty. `&`, `|` and `~` combine sets."""
    (size,) = sizes_of([universe])
    marks = TensorBase(f"in_{name}", shape=(size,), integer=True)
    return IndexSet(size, lambda i: arrays.belongs(raw(KroneckerDelta, marks[i], ONE), i, name))


def such_that(condition: Callable[[Any], Any], universe: Any) -> IndexSet:
    """The indices below `universe` that meet a condition, such as `lambda j: j != i`."""
    return IndexSet(
        sizes_of([universe])[0],
        lambda i: arrays.Indicator(require_statement(admit(as_written(condition, i)))),
    )


class Partition:
    """Each index below `universe` has a label below `parts`. Part k has those with the label k."""

    def __init__(self, name: str, universe: Any, parts: Any) -> None:
        self._name, (self._universe, self._parts) = name, sizes_of([universe, parts])
        self.labels = TensorBase(f"{name}_label", shape=(self._universe,), integer=True)

    def __getitem__(self, part: Any) -> IndexSet:
        k = tidied(admit(part))
        return IndexSet(
            self._universe,
            lambda i: arrays.belongs(raw(KroneckerDelta, self.labels[i], k), i, self._name, (k,)),
        )

    @property
    def covers(self) -> Basic:
        """The assumption that every index lies in one of the parts."""
        label = self.labels[Dummy("i", integer=True)]
        return raw(sympy.And, raw(sympy.Ge, label, S.Zero), raw(sympy.Lt, label, self._parts))


def partition(name: str, universe: Any, parts: Any) -> Partition:
    """Disjoint sets C[0], C[1], … of indices. Assume `C.covers` where none may be left out."""
    return Partition(name, universe, parts)
