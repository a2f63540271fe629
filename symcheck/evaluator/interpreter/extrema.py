"""Maxima, minima and the sets where they are attained, where these can be certified.

Samples cannot show that a value is the largest. But if the objective is concave, in its variables
or in the logarithms of the positive ones, a point where its gradient vanishes is a global maximum.
Anything else is left unknown, or where estimates are wanted, to a search.
"""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from random import Random
from typing import Any

import sympy
from flint import arb, fmpq
from sympy import Basic, Expr

from symcheck.evaluator.arithmetic import functions, matrices
from symcheck.evaluator.arithmetic.concavity import Curve, is_unimodal
from symcheck.evaluator.arithmetic.jets import Jet, new_tag, split
from symcheck.evaluator.arithmetic.ranges import Range, range_of_flags
from symcheck.evaluator.arithmetic.reals import (
    HALF,
    ONE,
    ZERO,
    Number,
    compare,
    is_zero,
    midpoint,
    sign,
)
from symcheck.evaluator.errors import Exhausted, Meter, NoValue, Undecided, Undefined, Unsettled
from symcheck.evaluator.interpreter import estimates
from symcheck.evaluator.interpreter.inventory import inventory
from symcheck.evaluator.interpreter.point import Key, Owner, Point, Slot, Variable
from symcheck.evaluator.interpreter.root_finding import Equation, Solver
from symcheck.evaluator.interpreter.scope import Scope, evaluates
from symcheck.language import nodes

_UNCERTIFIED = "a maximum or minimum that samples cannot certify"
_NEARBY = fmpq(1, 2**120)


class Objective:
    """An extremum's body, turned so that larger is better, as a function of its coordinates."""

    def __init__(self, scope: Scope, node: Expr) -> None:
        self.scope, (self.body, self.variables) = scope, node.args
        self.direction = ONE if isinstance(node, nodes.Maximum | nodes.ArgMax) else -ONE
        self.slots: list[Slot] = []  # those of an IndexedBase join as they are read
        self.shapes = {v: scope.shape(*v.shape) for v in self.variables if v.is_Matrix}
        for variable in self.variables:
            if variable in self.shapes:
                rows, columns = self.shapes[variable]
                self.slots += [(variable, (i, j)) for i in range(rows) for j in range(columns)]
            elif isinstance(variable, sympy.Symbol):
                self.slots.append((variable, ()))

    def allowed(self, place: int) -> Range:
        return range_of_flags(self.slots[place][0])

    def at(self, coordinate: Callable[[int], Number], cost: int = 1) -> Number:
        def element(owner: Owner, key: Key) -> Number:
            if (owner, key) not in self.slots:
                self.slots.append((owner, key))
            return coordinate(self.slots.index((owner, key)))

        def bound(owner: Owner) -> Any:
            if owner in self.shapes:
                return matrices.table(*self.shapes[owner], lambda i, j: element(owner, (i, j)))
            return (
                element(owner, ()) if isinstance(owner, sympy.Symbol) else partial(element, owner)
            )

        inner = self.scope.binding({variable: bound(variable) for variable in self.variables})
        inner.cost *= cost
        return self.direction * inner.scalar(self.body)

    def gradient(self, place: Sequence[Number], cost: int = 1) -> list[Number]:
        tag = new_tag()
        value = self.at(lambda k: Jet(tag, place[k], {k: ONE}), cost * (2 + len(place) // 2))
        slopes = split(value, tag)[1]
        return [slopes.get(k, ZERO) for k in range(len(place))]

    def curve(self) -> Number:
        """The objective as a formula, if that shows that it has only one peak."""
        meter = self.scope.point.meter

        def logarithmic(k: int) -> Number:
            allowed, coordinate = self.allowed(k), Curve.coordinate(k, meter)
            return (
                functions.exp(coordinate) if allowed.lower == 0 and allowed.excluded else coordinate
            )

        for coordinate in (partial(Curve.coordinate, meter=meter), logarithmic):
            with suppress(Undecided):
                if is_unimodal(curve := self.at(coordinate, cost=4), len(self.slots)):
                    return curve
        raise Undecided(_UNCERTIFIED)

    def level_point(self) -> list[Number] | None:
        """Where the gradient vanishes: exactly, or somewhere inside the balls."""
        owners = [sympy.Dummy() for _ in self.slots]
        variables = {owner: Variable(self.allowed(k)) for k, owner in enumerate(owners)}

        def gradient(scope: Scope) -> list[Number]:
            return self.gradient([scope.point.at((owner, ())) for owner in owners], scope.cost)

        for start in (ZERO, HALF):
            point = Point(variables, partial(_start, start), self.scope.point.meter)
            try:
                is_level = all(map(is_zero, gradient(Scope(point))))
            except NoValue:
                continue
            if is_level or Solver(point, Random(0)).solve_for_all(Equation(gradient)):
                return [point.values[owner, ()] for owner in owners]
            break
        return None

    def corner(self, curve: Curve) -> list[Number] | None:
        """With one coordinate, a peak at a kink: the slope changes sign in a tiny interval."""
        kinks = sorted(map(midpoint, curve.kinks()))
        for x in (*kinks, *((a + b) / 2 for a, b in pairwise(kinks))):
            around = arb(x) + arb(0, 2 * arb(_NEARBY).upper())
            with suppress(NoValue):
                left, right = (sign(self.gradient([x + step])[0]) for step in (-_NEARBY, _NEARBY))
                if self.allowed(0).contains(around) and left >= 0 >= right:
                    return [around if left or right else x + _NEARBY]
        return None

    def is_strict_peak(self, place: Sequence[Number]) -> bool:
        tag = new_tag()
        slopes = self.gradient([Jet(tag, x, {k: ONE}) for k, x in enumerate(place)], 2)
        rows = [split(slope, tag)[1] for slope in slopes]
        bend = matrices.table(len(place), len(place), lambda i, j: -rows[i].get(j, ZERO))
        return matrices.is_definite(bend, strictly=True)


def _start(wish: fmpq, point: Point, slot: Slot) -> fmpq:
    allowed = point.variables[slot[0]].range
    return next(filter(allowed.contains, (wish, HALF, -HALF)), ZERO)


@dataclass(frozen=True)
class Peak:
    objective: Objective
    place: list[Number]
    height: Number

    def is_reached_at(self, place: Sequence[Number]) -> bool:
        if len(place) != len(self.place):
            raise Undecided("a point of another dimension than the set")
        if not all(self.objective.allowed(k).contains(x) for k, x in enumerate(place)):
            raise Undecided("a point outside the range of an optimisation")
        try:
            return (
                _same(place, self.place)
                or compare(self.objective.at(place.__getitem__), self.height) == 0
            )
        except Undefined:
            raise Undecided("a point outside the domain of an objective") from None
        except Undecided:
            raise Unsettled("a point that may be optimal") from None

    def is_only(self) -> bool:
        with suppress(NoValue):
            return self.objective.is_strict_peak(self.place)
        return False


def _same(a: Sequence[Number], b: Sequence[Number]) -> bool:
    return all(is_zero(x - y) for x, y in zip(a, b))


def peak(scope: Scope, node: Expr) -> Peak | None:
    """The optimum, or None after marking the point as one that takes it on trust."""
    point, meter = scope.point, scope.point.meter
    point.meter = Meter(
        0 if point.assumed else min(point.optimising_work, meter.limit - meter.used)
    )
    edges, point.edges = point.edges, None
    try:
        with suppress(NoValue, Exhausted):
            if (found := _certified(Objective(scope, node))) and not point.assumed:
                return found
    finally:
        meter.used += point.meter.used
        point.meter, point.edges = meter, edges
    found = scope.estimate(_UNCERTIFIED, lambda: _searched(Objective(scope, node)))
    return found if isinstance(found, Peak) else None


def _searched(objective: Objective) -> Peak:
    variables = objective.variables
    if any(isinstance(v, sympy.IndexedBase) or nodes.is_random(v) for v in variables):
        raise Undecided(_UNCERTIFIED)
    ranges = [objective.allowed(k) for k in range(len(objective.slots))]
    fineness = objective.scope.point.fineness
    marks = inventory(objective.body).constants
    place, height = estimates.maximum(
        lambda x: objective.at(x.__getitem__), ranges, marks, fineness
    )
    return Peak(objective, place, height)


def _certified(objective: Objective) -> Peak | None:
    if inventory(objective.body).unsampled:
        return None  # also keeps the coordinates of nested extrema apart
    for variable in objective.variables:
        allowed = range_of_flags(variable)
        is_interval = allowed.lower != allowed.upper or (
            allowed.lower is None and not allowed.excluded
        )
        if allowed.integer or allowed.flags or not is_interval or nodes.is_random(variable):
            return None
    curve = objective.curve()
    has_kinks = type(curve) is Curve and len(objective.slots) == 1
    place = (objective.corner(curve) if has_kinks else None) or objective.level_point()
    return None if place is None else Peak(objective, place, objective.at(place.__getitem__))


@evaluates(nodes.Maximum, nodes.Minimum, costly=True)
def _extremum(scope: Scope, node: Expr) -> Number:
    found = peak(scope, node)
    return found.objective.direction * found.height if found else arb.nan()


@evaluates(nodes.ArgExtremum, costly=True)
def _only_optimiser(scope: Scope, node: Expr) -> Number:
    return scope.unknown("a set of maximisers or minimisers, used as a number")


def _set_peak(scope: Scope, node: Expr) -> Peak:
    if any(isinstance(variable, sympy.IndexedBase) for variable in node.args[1]):
        scope.unknown(_UNCERTIFIED)
    elif found := peak(scope, node):
        return found
    raise Undecided(_UNCERTIFIED)


def _coordinates(scope: Scope, member: Basic) -> list[Number]:
    pieces = member if isinstance(member, sympy.Tuple) else (member,)
    return [entry for piece in pieces for entry in matrices.entries(scope.value(piece))]


def is_optimal(scope: Scope, member: Basic, collection: Expr) -> bool:
    place = _coordinates(scope, member)
    return _set_peak(scope, collection).is_reached_at(place)


def same_set(scope: Scope, a: Basic, b: Basic) -> bool:
    """One side at least is a set. A point stands for the set of that point."""
    if not isinstance(a, nodes.ArgExtremum):
        a, b = b, a
    if isinstance(b, nodes.ArgExtremum):
        first, second = _set_peak(scope, a), _set_peak(scope, b)
        if a.args[1] != b.args[1] and set(a.args[1]) & set(b.args[1]):
            raise Unsettled("optimisers listed in different orders")
        if not first.is_reached_at(second.place) or not second.is_reached_at(first.place):
            return False
        if first.is_only() and second.is_only():
            return True
    else:
        place, first = _coordinates(scope, b), _set_peak(scope, a)
        if not first.is_reached_at(place):
            return False
        if first.is_only():
            return True
        if all(type(x) is fmpq for x in (*place, *first.place)) and not _same(place, first.place):
            return False
    raise Unsettled("an optimum that may not be the only one")


def optimiser(scope: Scope, line: Basic) -> matrices.Matrix:
    """A point of a set of optimisers, or a plain point, as a row."""
    if isinstance(line, nodes.ArgExtremum):
        return [_set_peak(scope, line).place]
    return [_coordinates(scope, line)]
