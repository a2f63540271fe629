"""Sequences of scalars, vectors or matrices, such as the iterates of a method."""

from dataclasses import dataclass
from typing import Any

from sympy import Expr, IndexedBase, Symbol

from symcheck.language import arrays
from symcheck.language.admit import admit
from symcheck.language.nodes import RandomScalar
from symcheck.language.shapes import Shape, require_scalar
from symcheck.language.tree import as_count, tidied


def sequence(name: str, rows: Any = None, columns: Any = 1, random: bool = False) -> "Sequence":
    """w[0], w[1], …: scalars, or with sizes, vectors or matrices. `for_all` states a recurrence.

    >>> from symcheck.printing import text
    >>> text(sequence("w", 3)[Symbol("t", integer=True) + 1])
    'wₜ₊₁'
    """
    base = IndexedBase((RandomScalar if random else Symbol)(name, real=True), real=True)
    return Sequence(base, () if rows is None else (as_count(rows), as_count(columns)))


@dataclass(frozen=True)
class Sequence:
    base: IndexedBase
    shape: Shape

    __iter__ = None  # it has no end

    def __getitem__(self, time: Any) -> Expr:
        subscript = tidied(require_scalar(admit(time), "a subscript"))
        if self.shape in ((), (1, 1)):
            return self.base[subscript]
        return arrays.member(self.base, (subscript,), *self.shape)
