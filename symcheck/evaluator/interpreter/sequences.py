"""Runs sequences: "for all t ≥ 1, wₜ = …" gives those elements their values.

It then holds at every index by construction, provided that each element is computed from earlier
ones. An element for which the right side is undefined stays free.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from graphlib import CycleError, TopologicalSorter

import sympy
from flint import fmpq
from sympy import Basic, Expr, S

from symcheck.evaluator.arithmetic import matrices
from symcheck.evaluator.arithmetic.matrices import Value
from symcheck.evaluator.arithmetic.reals import Number, tamed
from symcheck.evaluator.errors import Exhausted, Undecided, Undefined
from symcheck.evaluator.interpreter.inventory import children
from symcheck.evaluator.interpreter.point import Key
from symcheck.evaluator.interpreter.scope import Scope
from symcheck.evaluator.interpreter.statements import truth
from symcheck.language import arrays, nodes, notation
from symcheck.language.shapes import shape_of
from symcheck.language.tree import evaluated, free_symbols

_LONGEST_RUN = 40


@dataclass(frozen=True)
class Definition:
    fact: nodes.ForAll
    base: Basic
    indices: tuple[Basic, ...]  # the first is the time
    shifts: tuple[int, ...]  # the left side is at the indices plus these

    def element(self, scope: Scope, key: Key) -> Number | None:
        shape, count = shape_of(self.fact.statement.args[0]), len(self.indices)
        if len(key) != count + sum(size != 1 for size in shape or ()):
            return None
        top = scope
        while top.parent:
            top = top.parent
        place = (self.base, key[:count], id(scope.outcome))
        if place not in top.repeated:
            top.repeated[place] = scope.outcome, self._value(top, scope, key[:count])
        if (value := top.repeated[place][1]) is None:
            return None
        rows = matrices.as_matrix(value)
        rows = matrices.transpose(rows) if shape and shape[0] == 1 else rows
        i, j = (*key[count:], 0, 0)[:2]
        if not (0 <= i < len(rows) and 0 <= j < len(rows[0])):
            return None
        if not scope.point.about(self.base).range.contains(rows[i][j]):
            raise Undecided("a recurrence that leaves the range of its sequence")
        return rows[i][j]

    def _value(self, top: Scope, asking: Scope, key: Key) -> Value | None:
        if abs(key[0]) > _LONGEST_RUN:
            raise Exhausted
        inner = top.in_outcome(asking.outcome) if asking.outcome is not None else top
        values = (fmpq(k - shift) for k, shift in zip(key, self.shifts))
        inner = inner.binding(dict(zip(self.indices, values)))
        try:
            if all(truth(inner, guard) for guard in self.fact.guards):
                return matrices.each(tamed, inner.value(self.fact.statement.args[1]))
        except Undefined:
            pass
        return None

    @property
    def start(self) -> int | None:
        """A time before which no element is computed."""
        bounds = []
        for guard in self.fact.guards:
            if (
                isinstance(guard, sympy.Le | sympy.Lt | sympy.Ge | sympy.Gt)
                and guard.gts == self.indices[0]
                and guard.lts.is_Integer
            ):
                bounds.append(int(guard.lts) + isinstance(guard, sympy.Lt | sympy.Gt))
        return max(bounds) + self.shifts[0] if bounds else None


def definitions_among(facts: Sequence[Basic]) -> dict[Basic, Definition]:
    """For each sequence, the first fact that defines it from what comes earlier."""
    found: dict[Basic, Definition] = {}
    candidates = filter(None, map(_as_definition, facts))
    for own in sorted(candidates, key=lambda own: isinstance(own.fact, nodes.Consequence)):
        if own.base not in found and _is_well_founded(more := found | {own.base: own}):
            found = more
    return found


def _as_definition(fact: Basic) -> Definition | None:
    if not isinstance(fact, nodes.ForAll) or not isinstance(fact.statement, sympy.Eq):
        return None
    left = notation.unwrapped(fact.statement.args[0])
    if not arrays.is_plain_member(left):
        return None
    base, subscripts = (left.base, left.indices) if left.is_Indexed else left.args[1:]
    shifts, indices = zip(*(evaluated(subscript).as_coeff_Add() for subscript in subscripts))
    if len(indices) != len(fact.args[1]) or {*indices} != {*fact.args[1]}:
        return None
    if not all(part.is_integer for part in (*shifts, *indices)):
        return None
    free = free_symbols(fact)
    if any(map(nodes.is_random, free)) and not nodes.is_random(base):
        return None
    if any(free_symbols(time) & free for _, time in _reads(fact.args[0], {})):
        return None  # a free subscript stands for every index
    return Definition(fact, base, indices, tuple(map(int, shifts)))


def _is_well_founded(definitions: dict[Basic, Definition]) -> bool:
    """No element reads a later one, and those of one time can be put in order."""
    same_time: dict[Basic, set[Basic]] = {base: set() for base in definitions}
    for own in definitions.values():
        parts = (own.fact.statement.args[1], *own.fact.guards)
        for base, time in (read for part in parts for read in _reads(part, {})):
            if base not in definitions:
                continue
            lag, start = own.indices[0] + own.shifts[0] - time, definitions[base].start
            if time.is_Integer and start is not None and time < start:
                continue
            if not lag.is_Integer or lag < 0 or lag > 0 and own.start is None is start:
                return False
            same_time[own.base] |= {base} if lag == 0 else set()
    try:
        TopologicalSorter(same_time).prepare()
    except CycleError:
        return False
    return True


def _reads(node: Basic, ends: dict[Basic, Expr]) -> Iterator[tuple[Basic, Expr]]:
    """Each sequence that a value reads, and the latest time; `ends` are those of sums around it."""
    if isinstance(node, sympy.Indexed):
        shift, time = evaluated(node.indices[0]).as_coeff_Add()
        yield node.base, ends.get(time, time) + shift
    if isinstance(node, sympy.Sum | sympy.Product):
        index, _, upper = node.args[1]
        shift, last = evaluated(S(upper)).as_coeff_Add()
        ends = ends | {index: ends.get(last, last) + shift}
    for child in children(node):
        yield from _reads(child, ends)
