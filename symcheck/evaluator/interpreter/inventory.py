"""What occurs in a line, and in which role."""

from collections.abc import Iterator
from dataclasses import dataclass, field

import sympy
from flint import fmpq
from sympy import Basic, S
from sympy.core.function import AppliedUndef
from sympy.matrices.expressions.matexpr import MatrixElement

from symcheck.evaluator.interpreter.point import Owner
from symcheck.language import nodes
from symcheck.language.notation import meaning
from symcheck.language.tree import by_identity, free_symbols

_UNSAMPLED = (sympy.Integral, sympy.Limit, nodes.Extremum)
_KINKED = (
    *(sympy.Abs, sympy.sign, sympy.Heaviside, sympy.Max, sympy.Min, sympy.floor, sympy.ceiling),
    *(sympy.Piecewise, sympy.KroneckerDelta, sympy.binomial, sympy.atan, nodes.Largest),
)
_SHAPED = (sympy.MatrixSymbol, sympy.Identity, sympy.ZeroMatrix, sympy.OneMatrix)


@dataclass(frozen=True)
class Inventory:
    owners: dict[Owner, None] = field(default_factory=dict)  # in order of appearance
    dimensions: set[Basic] = field(default_factory=set)
    widths: set[Basic] = field(default_factory=set)  # numbers of columns
    limits: set[Basic] = field(default_factory=set)
    indices: set[Basic] = field(default_factory=set)
    matrix_indices: set[Basic] = field(default_factory=set)
    ends: dict[Basic, None] = field(default_factory=dict)  # limits of sums, and subscripts
    constants: dict[fmpq, None] = field(default_factory=dict)
    calls: list[Basic] = field(default_factory=list)  # of undefined functions
    kinks: list[Basic] = field(default_factory=list)  # nodes that are not analytic
    unsampled: list[Basic] = field(default_factory=list)  # nodes that a point cannot evaluate


def parts(line: Basic) -> Iterator[Basic]:
    """Each distinct node that a value is computed from, with notations unfolded."""
    seen: dict[int, Basic] = {}
    pending = [line]
    while pending:
        node = pending.pop()
        if id(node) not in seen:
            seen[id(node)] = node
            yield node
            pending.extend(reversed(children(node)))


def children(node: Basic) -> tuple[Basic, ...]:
    if isinstance(node, nodes.Notation):
        return (meaning(node),)
    if isinstance(node, sympy.MatrixSymbol):
        return tuple(node.args[1:])
    if isinstance(node, nodes.FunctionProperty) and isinstance(node.args[2], AppliedUndef):
        return tuple(node.args[2:])  # it is decided from the function's coefficients
    if isinstance(node, sympy.Limit):
        return tuple(node.args[:3])
    return () if isinstance(node, sympy.IndexedBase) else node.args


@by_identity
def inventory(line: Basic) -> Inventory:
    found = Inventory()
    for node in parts(line):
        if isinstance(node, sympy.Symbol | sympy.IndexedBase | sympy.MatrixSymbol):
            found.owners[node] = None
        if isinstance(node, sympy.Symbol):
            continue
        if isinstance(node, _KINKED) or (isinstance(node, sympy.Pow) and not node.exp.is_Integer):
            found.kinks.append(node)
        if node.is_Number:
            _note_number(found, node)
        elif isinstance(node, AppliedUndef):
            found.owners[node.func] = None
            found.calls.append(node)
        elif isinstance(node, _UNSAMPLED):
            found.unsampled.append(node)
        elif isinstance(node, (*_SHAPED, nodes.Table)):
            found.dimensions.update(*map(free_symbols, node.shape))
            if node.shape[0] != node.shape[1]:
                found.widths.add(node.shape[1])
        elif isinstance(node, sympy.Sum | sympy.Product):
            found.limits.update(*map(free_symbols, node.args[1][1:]))
            found.ends.update(dict.fromkeys(node.args[1][1:]))
        elif isinstance(node, sympy.Indexed):
            found.indices.update(*map(free_symbols, node.args[1:]))
            found.ends.update(dict.fromkeys(node.args[1:]))
        elif isinstance(node, MatrixElement):
            found.matrix_indices.update(*map(free_symbols, node.args[1:]))
    return found


def has_mean(line: Basic) -> bool:
    return any(isinstance(part, nodes.Expect) for part in parts(line))


def _note_number(found: Inventory, number: Basic) -> None:
    if number in (S.Infinity, S.NegativeInfinity):
        found.unsampled.append(number)
    elif number.is_Rational:
        if abs(number.p) + number.q > 3:
            found.constants[fmpq(number.p, number.q)] = None
    elif not number.is_zero and abs(number._mpf_[2]) < 2000:
        decimal = sympy.Rational(str(number))
        found.constants[fmpq(decimal.p, decimal.q)] = None
