"""Estimates of what no point can certify: limits, series, integrals, maxima and slopes at kinks.

Each is a ball whose radius is a generous guess at the error, so it is compared like any other
number. A method raises `Undecided` unless its values have plainly settled, and `Undefined` where
they plainly diverge. Nothing here is certain: an estimate may withdraw a verdict, never give one.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import lru_cache
from itertools import accumulate, pairwise
from math import inf, isfinite
from operator import add, mul
from random import Random

import sympy
from flint import arb, ctx, fmpq
from sympy import Basic, Expr, S

from symcheck.evaluator.arithmetic import matrices
from symcheck.evaluator.arithmetic.jets import Jet
from symcheck.evaluator.arithmetic.matrices import Value
from symcheck.evaluator.arithmetic.ranges import Range
from symcheck.evaluator.arithmetic.reals import ZERO, Number, enclosure, sign
from symcheck.evaluator.errors import Exhausted, Meter, NoValue, Undecided, Undefined
from symcheck.evaluator.interpreter.inventory import inventory
from symcheck.evaluator.interpreter.scope import Scope

ROUGH, THOROUGH = 1, 5  # each degree of fineness doubles the effort
COARSE_STEP, FINE_STEP = fmpq(1, 2**10), fmpq(1, 2**80)  # of quotients of estimates, and of values

_UNSETTLED = "an estimate that does not settle"
_SAFETY = 4  # an error is taken to be this many times the latest change
_NOISE = 1e-9
_REACH = 3.6  # of the variable t of double-exponential quadrature
_OFFSET = 0.0137  # keeps its nodes off the midpoint, where a removable pole is likely
_WIDEST_SCALE = 100  # beyond this, a constant may place a peak between any nodes
_FARTHEST = 10**5  # a search that gets here has run away
_FINEST = fmpq(1, 2**18)  # its last step

Function = Callable[[Number], arb]
Height = Callable[[Sequence[fmpq]], float]


def _ball(value: Value) -> arb:
    if type(value) in (list, Jet, float) or not (ball := arb(enclosure(value))).is_finite():
        raise Undecided(_UNSETTLED)
    return ball


def _around(centre: arb, radius: arb | float) -> arb:
    return centre + arb(0, arb(radius).abs_upper())


def _along(scope: Scope, body: Basic, variable: Basic) -> Function:
    return lambda x: _ball(scope.binding({variable: x}).value(body))


def _persists(values: Sequence[arb]) -> bool:
    """Whether the values keep one sign, and do not shrink."""
    return all(later / earlier > 1 - _NOISE for earlier, later in pairwise(values))


def _settled(values: Sequence[arb]) -> arb:
    """The limit of a sequence whose steps shrink at least geometrically."""
    steps = [abs(later - earlier) for earlier, later in pairwise(values)]
    if any(later > 0.7 * earlier for earlier, later in pairwise(steps[-3:])):
        raise Undecided(_UNSETTLED)
    return _around(values[-1], _SAFETY * steps[-1] + _NOISE * (1 + abs(values[-1])))


@contextmanager
def _share_of_work(scope: Scope) -> Iterator[None]:
    """Half of what is left, so that another method can be tried if this one costs too much."""
    point, meter = scope.point, scope.point.meter
    point.meter = Meter((meter.limit - meter.used) // 2)
    try:
        yield
    except Exhausted:
        raise Undecided(_UNSETTLED) from None
    finally:
        meter.used += point.meter.used
        point.meter = meter


def limit(scope: Scope, node: Expr, target: Number) -> Number:
    """From values at ever farther points, of alternating parity. It may be ±∞, as a float."""
    body, variable, _, sides = node.args
    if any(isinstance(part, sympy.Limit) for part in inventory(body).unsampled):
        raise Undecided("a limit of a limit")  # the inner one would have to outrun the outer
    if variable.is_integer and type(target) is not float:
        raise Undecided("a limit of an integer")
    function, fineness = _along(scope, body, variable), scope.point.fineness

    def value(distance: int, direction: int) -> arb:
        far = fmpq(distance) if variable.is_integer else fmpq(10 * distance, 7)
        place = direction * far if type(target) is float else target + direction / far
        try:
            return function(place if distance < 2**64 and variable.is_integer else _ball(place))
        except Undefined:  # perhaps only this far from the target
            raise Undecided(_UNSETTLED) from None

    def from_side(direction: int) -> Number:
        # The bits of each distance. Powers, and sums of many terms, allow only the nearer ones.
        farthest = [2 ** (3 + fineness + k) for k in range(4)]
        for ladder in (farthest, [7, 15, 30, 60], [2 + fineness + k for k in range(4)]):
            try:
                with ctx.workprec(256 + 6 * ladder[-1]), _share_of_work(scope):
                    values = [value(2**bits + k % 2, direction) for k, bits in enumerate(ladder)]
            except Undecided:
                continue
            if ladder[-1] > 50 and _grows(values):
                return sign(values[-1]) * inf
            return _settled(values)
        raise Undecided(_UNSETTLED)

    if type(target) is float:
        return from_side(1 if target > 0 else -1)
    found = [from_side(1 if side == "+" else -1) for side in str(sides)]
    kinds = {value if type(value) is float else 0 for value in found}
    if len(kinds) > 1 or (kinds == {0} and not found[0].overlaps(found[-1])):
        raise Undefined("a limit that differs between its sides")
    return found[0]


def _grows(values: Sequence[arb]) -> bool:
    steps = [later - earlier for earlier, later in pairwise(values)]
    return _persists(steps) and abs(values[-1]) > 30 and values[-1] * steps[-1] > 0


def series(scope: Scope, node: Expr) -> arb:
    """From partial sums or products, of lengths that double and alternate in parity."""
    body, (index, lower, upper) = node.args
    if upper is not S.Infinity or lower.has(S.Infinity, S.NegativeInfinity):
        raise Undecided(_UNSETTLED)
    first, term = scope.integer(lower, "a limit of a sum"), _along(scope, body, index)
    lengths = [2 ** (2 + scope.point.fineness + k) + k % 2 for k in range(4)]
    terms = (term(fmpq(first + k)) for k in range(lengths[-1]))
    partial = list(accumulate(terms, add if isinstance(node, sympy.Sum) else mul))
    with suppress(Undecided):
        return _settled([partial[length - 1] for length in lengths])
    if isinstance(node, sympy.Sum):
        with _share_of_work(scope):
            places = [2**bits + bits % 2 for bits in (33, 42, 51, 60)]
            far = [term(fmpq(k)) for k in places]
        if _persists([k * t for k, t in zip(places, far)]) or _persists(list(map(abs, far))):
            raise Undefined("a series that diverges")
    raise Undecided(_UNSETTLED)


def integral(scope: Scope, node: Expr, lower: Number, upper: Number) -> Number:
    """By double-exponential quadrature, which copes with poles at the ends and infinite ranges."""
    body, (variable, *_) = node.args
    if any(max(abs(c), abs(1 / c)) > _WIDEST_SCALE for c in inventory(body).constants):
        raise Undecided(_UNSETTLED)
    function, fineness = _along(scope, body, variable), scope.point.fineness
    if type(lower) is not float and type(upper) is not float:
        start, width = _ball(lower), _ball(upper - lower)
        if width == 0:
            return ZERO
        return width * _quadrature(lambda u: function(start + width * u), True, fineness)

    def to_infinity(start: Number, end: float) -> arb:
        origin, direction = _ball(start), 1 if end > 0 else -1
        return direction * _quadrature(lambda u: function(origin + direction * u), False, fineness)

    if type(lower) is not float:
        return to_infinity(lower, upper)
    if type(upper) is not float:
        return -to_infinity(upper, lower)
    return to_infinity(ZERO, upper) - to_infinity(ZERO, lower)


@lru_cache
def _nodes(is_finite: bool, fineness: int) -> list[tuple[arb, arb, arb]]:
    """On (0, 1) or (0, ∞): each place, its weight, and its distance from the nearer end."""
    step, found = 0.25 / 2**fineness, []
    count = int(_REACH / step)
    with ctx.workprec(256):
        for k in range(-count, count + 1):
            t = arb(k * step + _OFFSET)
            speed, u = step * arb.pi() / 2 * t.cosh(), (arb.pi() / 2 * t.sinh()).exp()
            if is_finite:
                u = (u * u / (1 + u * u)).mid()
                found.append((u, 2 * speed * u * (1 - u), u.min(1 - u)))
            else:
                found.append((u.mid(), speed * u, u))
    return found


def _quadrature(function: Function, is_finite: bool, fineness: int) -> arb:
    nodes = _nodes(is_finite, fineness)
    values = [function(place) for place, _, _ in nodes]
    scaled = [value * distance for value, (_, _, distance) in zip(values, nodes)]
    outer = len(nodes) // 12
    if _persists(scaled[-outer:]) or _persists(scaled[:outer][::-1]):
        raise Undefined("an integral that diverges")
    terms = [value * weight for value, (_, weight, _) in zip(values, nodes)]
    total, mass = sum(terms, arb(0)), sum(map(abs, terms), arb(0))
    coarser = (2, 4) if fineness > ROUGH else (2,)
    change = sum((abs(total - k * sum(terms[::k], arb(0))) for k in coarser), arb(0))
    error = change + 2**fineness * 16 * (abs(terms[0]) + abs(terms[-1]))
    if not error < mass / 20:
        raise Undecided(_UNSETTLED)
    return _around(total, (_SAFETY if fineness > ROUGH else 0.25) * error + _NOISE * mass)


def derivative(left: Value, centre: Value, right: Value, step: fmpq) -> Value:
    """From values a step apart, if the quotients on the two sides agree."""

    def slope(before: Value, at: Value, after: Value) -> arb:
        back, forth = _ball(at - before) / step, _ball(after - at) / step
        mean, gap = (back + forth) / 2, abs(forth - back)
        size = 1 + abs(mean.mid())
        if not (gap.mid() < size / 20 and size * size * step < 1):  # a kink, or a jump
            raise Undecided(_UNSETTLED)
        return _around(mean, gap + size * (arb(step) + _NOISE))

    if type(centre) is not list:
        return slope(left, centre, right)
    return matrices.table(
        len(centre), len(centre[0]), lambda i, j: slope(left[i][j], centre[i][j], right[i][j])
    )


def maximum(
    objective: Callable[[Sequence[fmpq]], Number],
    ranges: Sequence[Range],
    landmarks: Iterable[fmpq],
    fineness: int,
) -> tuple[list[Number], arb]:
    """Where a compass search from several starts ends, and the height there.

    In several dimensions it may stall on a ridge, so there the height is only a lower bound.
    """

    def height(place: Sequence[fmpq]) -> float:
        if all(allowed.contains(x) for allowed, x in zip(ranges, place)):
            with suppress(NoValue):
                return float(_ball(objective(place)))
        return -inf

    marked = ([turn * mark] * len(ranges) for mark in (ZERO, *landmarks) for turn in (1, -1))
    starts = sorted((*marked, *_starts(ranges, fineness)), key=height, reverse=True)[: fineness**2]
    best, place, is_peak = max(_climb(height, start, ranges, fineness) for start in starts)
    if not is_peak or not isfinite(best):
        raise Undecided(_UNSETTLED)
    slack = 1e-4 * (1 + abs(best))
    if len(ranges) == 1:
        near = place if ranges[0].integer else [_around(arb(place[0]), 1e-4)]
        return list(near), _around(arb(best), slack)
    above = 1e8 * slack
    return [_around(arb(x), _FARTHEST) for x in place], _around(arb(best + above), above + slack)


def _starts(ranges: Sequence[Range], fineness: int) -> Iterator[list[fmpq]]:
    """Points on every scale."""
    chance, count = Random(0), 3 * 2**fineness
    for k in range(count):
        scale = 10 ** (-1 + (2 + fineness / 2) * k / count)
        place = [fmpq(int(64 * scale * chance.uniform(0.7, 1.3)), 64) for _ in ranges]
        place = [fmpq(x.ceil()) if allowed.integer else x for x, allowed in zip(place, ranges)]
        signs = [1, *(chance.choice((1, -1)) if k % 2 else 1 for _ in ranges[1:])]
        yield from ([x * s * turn for x, s in zip(place, signs)] for turn in (1, -1))


def _climb(
    height: Height, place: list[fmpq], ranges: Sequence[Range], fineness: int
) -> tuple[float, list[fmpq], bool]:
    """The height and place at the end, and whether the search came to rest at a peak."""
    best, step = height(place), fmpq(1)
    for _ in range(60 * fineness if isfinite(best) else 0):
        steps = (fmpq(step.ceil()) if allowed.integer else step for allowed in ranges)
        moves = [_moved(place, k, turn * own) for k, own in enumerate(steps) for turn in (1, -1)]
        highest, move = max(zip(map(height, moves), moves))
        if highest > best:
            best, place, step = highest, move, 2 * step
            if max(map(abs, place)) > _FARTHEST:
                break
        elif step > _FINEST:
            step /= 4
        else:
            return best, place, _is_peak(height, place, ranges)
    return best, place, False


def _is_peak(height: Height, place: list[fmpq], ranges: Sequence[Range]) -> bool:
    """Not a pole, an open edge, or a plateau: there the bound may never be attained."""
    best = height(place)
    for k, (x, allowed) in enumerate(zip(place, ranges)):
        beside = min(height(_moved(place, k, step)) for step in (_FINEST, -_FINEST))
        if not (allowed.integer or x == 0 or best - beside < 1e-4 * (1 + abs(best))):
            return False
        if abs(x) > 4 and height(_moved(place, k, x)) >= best:
            return False
    return True


def _moved(place: list[fmpq], axis: int, step: fmpq) -> list[fmpq]:
    return [x + step if k == axis else x for k, x in enumerate(place)]
