"""All that a kernel is made from, and the graph that every backend starts with."""

from dataclasses import dataclass

from sympy import Basic, S

from symcheck.errors import InputError
from symcheck.kernels.graph.functions import INVERSE
from symcheck.kernels.graph.lookups import with_lookups_shared
from symcheck.kernels.graph.nodes import upward
from symcheck.kernels.lowering.assumptions import require_assumptions, require_flags
from symcheck.kernels.lowering.lines import Scope, is_computed
from symcheck.kernels.lowering.signature import Axes, require_values, signature, with_axes_bound


@dataclass(frozen=True)
class Formula:
    """The expressions are admitted."""

    line: Basic
    symbols: tuple[Basic, ...]
    wrt: tuple[Basic, ...] = ()
    assumptions: tuple[Basic, ...] = ()
    several: bool = False  # whether the gradients come as a tuple
    remarks: tuple[str, ...] = ()
    axes: Axes = ()  # where the line is an entry of a tensor


class Lowered:
    """`grid.term` is the line, over `indices`. `requirements` are in the order of their checks."""

    def __init__(self, formula: Formula) -> None:
        self.formula = formula
        whole = with_axes_bound(formula.line, formula.axes)
        self.layout = signature([whole], formula.symbols, formula.wrt)
        require_values(whole, self.layout)
        self.scope = Scope(self.layout)
        require_flags(self.scope)
        flags = dict(self.scope.requirements)
        inner, outer = self.scope, []
        for index, size in formula.axes:
            inner, own = inner.running(index, S.Zero, size - 1)
            outer.append(own)
        grid = inner.grid(formula.line).fresh()
        self.indices = (*(index for index in outer if index is not None), *grid.indices)
        self.grid = grid._replace(term=with_lookups_shared(grid.term))
        line = self.grid.term.tensor
        domain = dict(self.scope.requirements)
        self.scope.requirements.clear()
        self.checked = require_assumptions(self.scope, formula.assumptions, [line])
        self.requirements = flags | self.scope.requirements | domain | flags
        for tensor in upward([line]):
            if tensor.detail is INVERSE:  # the solve that the line needs anyway will tell
                self.requirements.pop(is_computed(tensor.term()).tensor, None)
        if formula.wrt and self.indices:
            raise InputError(
                "wrt= needs a scalar line; for a vector, take the kernel of jacobian()"
            )
        # A line of scalars takes arrays, and acts on each entry.
        self.is_entrywise = not (
            self.indices
            or not formula.symbols
            or any(tensor.sizes for tensor in upward([line, *self.requirements]))
            or any(argument.shape for argument in self.layout.arguments.values())
        )

    @property
    def is_column(self) -> bool:
        return self.grid.row is not None and self.grid.column is None

    @property
    def unit_axes(self) -> list[bool]:
        """For each axis of the result, whether it has the fixed size 1, which the graph lacks."""
        if self.formula.axes:
            return [size == 1 for _, size in self.formula.axes]
        return [True, False] if self.grid.row is None and self.grid.column is not None else []
