"""∝ and "+ const" fail between two points that differ only in the claim's variables."""

from itertools import combinations

import sympy
from sympy import Basic

from symcheck.claim import Claim, Relation
from symcheck.evaluator.arithmetic import matrices
from symcheck.evaluator.arithmetic.reals import Number, enclosure, is_zero
from symcheck.evaluator.interpreter.inventory import has_mean, inventory
from symcheck.evaluator.interpreter.point import Slot
from symcheck.evaluator.interpreter.scope import Scope
from symcheck.evaluator.sampling.sampler import Sampler
from symcheck.evaluator.search.findings import Finding, examine
from symcheck.language.tree import free_symbols

UP_TO_A_CONSTANT = (Relation.PROPORTIONAL, Relation.UP_TO_CONSTANT)
Pairs = list[tuple[Number, Number]]


def compare_with_second_point(claim: Claim, first: Finding, seed: int) -> None:
    """Mark the finding as failing, if no constant fits both it and another point."""
    if not (here := _pairs(first)):
        return
    if claim.relation == Relation.PROPORTIONAL and _no_factor(here):
        first.fails = True
        return
    old = first.sampler.point
    if any(about.recurrence for about in old.variables.values()):
        return  # its elements would move with the variables, and the constant may depend on them
    varying = _varying(claim, first.sampler)
    sampler = Sampler(first.sampler.problem, first.sampler.style, seed)
    point = sampler.point
    point.values = {slot: value for slot, value in old.values.items() if slot not in varying}
    point.fixed, point.meter = set(point.values), old.meter
    point.window, point.has_window = old.window, old.has_window
    point.granted = {name: read for name, read in old.granted.items() if read <= point.fixed}
    if not varying or not sampler.start():
        return
    second = examine(claim, sampler)
    if not second.is_certain or len(there := _pairs(second)) != len(here):
        return
    if claim.relation == Relation.PROPORTIONAL:
        first.fails = _no_factor(here + there)
    else:
        first.fails = any(_is_nonzero((a - b) - (c - d)) for (a, b), (c, d) in zip(here, there))
    first.second = second if first.fails else None


def _pairs(finding: Finding) -> Pairs:
    """The entries of the two lines, side by side, in the first outcome."""
    if not finding.after_defined or finding.before is None or finding.after is None:
        return []
    (_, before), (_, after) = finding.before[0], finding.after[0]
    if len(before) + len(after) > 2 or float in (type(before[0]), type(after[0])):
        return []
    return list(matrices.paired(before[0], after[0]))


def _is_nonzero(number: Number) -> bool:
    number = enclosure(number)
    return bool(number > 0 or number < 0)


def _no_factor(pairs: Pairs) -> bool:
    if any(is_zero(a) and _is_nonzero(b) or is_zero(b) and _is_nonzero(a) for a, b in pairs):
        return True
    return any(_is_nonzero(a * d - b * c) for (a, b), (c, d) in combinations(pairs[:40], 2))


def _varying(claim: Claim, sampler: Sampler) -> set[Slot]:
    """The slots of which the constant is certainly free."""
    point, slots = sampler.point, set()
    for variable in claim.variables:
        owner = _owner(variable)
        if owner not in point.variables or point.variables[owner].is_dimension:
            continue
        if point.variables[owner].is_random and any(map(has_mean, (claim.before, claim.after))):
            continue
        if owner is variable or not isinstance(variable, sympy.Indexed):
            slots |= {slot for slot in point.values if slot[0] == owner}
        elif not point.variables[owner].is_windowed and set(inventory(variable).owners) <= set(
            point.variables
        ):
            scope = Scope(point)
            slots.add((owner, tuple(scope.integer(i, "a subscript") for i in variable.indices)))
    return slots


def _owner(variable: Basic) -> Basic | None:
    if isinstance(variable, sympy.Indexed):
        return variable.base
    if isinstance(variable, sympy.Symbol | sympy.MatrixSymbol | sympy.IndexedBase):
        return variable
    free = free_symbols(variable)  # a quantity such as σ² varies with its one symbol
    return next(iter(free)) if len(free) == 1 and next(iter(free)).is_Symbol else None
