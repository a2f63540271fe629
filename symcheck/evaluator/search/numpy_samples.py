"""Points as NumPy arrays, and the value of a line at given numbers."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import islice, product
from math import inf
from typing import Any

import sympy
from flint import arb, ctx, fmpq
from sympy import Basic, S

from symcheck.claim import Claim, Relation
from symcheck.evaluator.arithmetic import matrices
from symcheck.evaluator.arithmetic.reals import Number, enclosure
from symcheck.evaluator.errors import TOO_MUCH_WORK, Exhausted, Meter, NoValue, Undecided
from symcheck.evaluator.interpreter.point import WEIGHT, Key, Point, Slot
from symcheck.evaluator.interpreter.scope import Scope
from symcheck.evaluator.interpreter.statements import holds, side
from symcheck.evaluator.sampling.problem import pose
from symcheck.evaluator.sampling.random_values import scaled
from symcheck.evaluator.search import schedule
from symcheck.evaluator.search.trials import Aim, run

_WORK = 5_000_000
_UNDERFLOW = arb(2) ** -1100
_SIZES = ((4, 3, 2), (3, 2, 4), (2, 3, 4))


@dataclass(frozen=True)
class Sample:
    values: dict[Basic, Any]  # int, float or ndarray; a MatrixSymbol's is 2-D
    starts: dict[Basic, Key] = field(default_factory=dict)  # the first subscripts of an IndexedBase


def sample_points(
    expressions: Iterable[Basic],
    assumptions: Iterable[Basic] = (),
    *,
    count: int = 3,
    sizes: Mapping[Basic, int] | None = None,
    scale: float = 1,
    seed: int = 0,
) -> list[Sample]:
    """Up to `count` points where the assumptions hold and every expression is defined.

    The values are rounded to floats, so an assumed equation holds only up to that rounding.

    >>> from sympy import Symbol, log
    >>> p = Symbol("p")
    >>> [0 < sample.values[p] < 1 for sample in sample_points([log(p)], [p < 1], count=2)]
    [True, True]
    """
    pinned = (sympy.Eq(symbol, size, evaluate=False) for symbol, size in (sizes or {}).items())
    claim = Claim(S.Zero, Relation.EQ, S.Zero, (*assumptions, *pinned), tuple(expressions))
    problem, samples, work = pose(claim.defined, claim.assumptions), [], 0
    for trial in islice(schedule.ordinary(), 21 + 10 * count):
        style = replace(trial.style, work=_WORK, at_bounds=False)
        if trial.seed < 14 + 7 * count:
            if trial.style.at_bounds:
                continue
            style = replace(style, sizes=_SIZES[trial.seed % 3])
        style = replace(style, values=scaled(style.values, _rational(scale)))
        aim = Aim.DOMAIN if trial.seed > 5 else Aim.NOTHING
        finding = run(
            claim, problem, replace(trial, style=style, aim=aim, seed=trial.seed + 1009 * seed)
        )
        if finding.before_defined:
            with suppress(NoValue, Exhausted):
                samples.append(_as_sample(finding.sampler.point))
        work += finding.sampler.point.meter.used
        if len(samples) >= count or work > (_WORK if samples or sizes else _WORK // 10):
            break
    return samples


def _as_sample(point: Point) -> Sample:
    import numpy

    scope, sample = Scope(point), Sample({})
    for owner in dict.fromkeys(
        owner for owner, _ in (*point.values, *sorted(point.beyond, key=str)) if owner is not WEIGHT
    ):
        about = point.variables[owner]
        if about.is_random or not isinstance(owner, Basic):
            raise Undecided("a random symbol or an undefined function has no single value")
        if isinstance(owner, sympy.IndexedBase):
            keys = [key for other, key in (*point.values, *point.beyond) if other == owner]
            axes = [range(min(axis), max(axis) + 1) for axis in zip(*keys)]
            point.meter.spend(int(numpy.prod([float(len(axis)) for axis in axes])))
            listed = [_rounded(scope.element(owner, key)) for key in product(*axes)]
            sample.values[owner] = numpy.array(listed).reshape([len(axis) for axis in axes])
            sample.starts[owner] = tuple(axis[0] for axis in axes)
        elif isinstance(owner, sympy.MatrixSymbol):
            sample.values[owner] = numpy.array(matrices.each(_rounded, scope.matrix(owner)))
        else:
            value = point.values[owner, ()]
            sample.values[owner] = int(value) if about.range.integer else _rounded(value)
    return sample


def _rounded(number: Number) -> float:
    if type(number) is fmpq:
        try:
            return int(number.p) / int(number.q)
        except OverflowError:
            return inf if number > 0 else -inf
    return number if type(number) is float else float(enclosure(number).mid())


def _rational(value: Any) -> fmpq:
    if isinstance(value, sympy.Rational):
        return fmpq(value.p, value.q)
    try:
        return fmpq(*(value.item() if hasattr(value, "item") else value).as_integer_ratio())
    except (OverflowError, ValueError):
        raise Undecided(f"the value {value}") from None


def evaluate(
    expression: Basic,
    point: Sample | Mapping[Basic, Any],
    starts: Mapping[Basic, Any] | None = None,
) -> Any:
    """The value as a float, a 2-D array or a truth. Raises `Undefined` or `Undecided`.

    Floats in the point are exact. The precision rises until the result is right to the last bit.

    >>> from sympy import Symbol, exp, log
    >>> z = Symbol("z")
    >>> evaluate(log(1 + exp(z)), {z: -700.0})
    9.85967654375977e-305
    """
    import numpy

    if isinstance(point, Sample):
        starts, point = point.starts, point.values
    arrays = {owner: numpy.asarray(value) for owner, value in point.items()}
    for owner, array in list(arrays.items()):
        if isinstance(owner, sympy.MatrixSymbol):
            if array.ndim < 2:
                array = arrays[owner] = array.reshape((1, -1) if owner.shape[0] == 1 else (-1, 1))
            for size, length in zip(owner.shape, array.shape):
                arrays.setdefault(size, numpy.asarray(length))

    def look_up(_: Point, slot: Slot) -> fmpq:
        owner, key = slot
        first = (starts or {}).get(owner, 1) if isinstance(owner, sympy.IndexedBase) else 0
        place = tuple(numpy.subtract(key, first)) if key else ()
        if owner not in arrays or not (
            len(place) == arrays[owner].ndim
            and all(0 <= k < n for k, n in zip(place, arrays[owner].shape))
        ):
            raise Undecided(f"no value for {owner}{list(key) if key else ''}")
        return _rational(arrays[owner][place])

    exact = Point(pose([expression], ()).variables, look_up, Meter(20 * _WORK))
    exact.rounds_floats, exact.optimising_work = False, _WORK
    for precision in (192, 1536, 12288):
        with ctx.workprec(precision):
            try:
                result = _settled(Scope(exact), expression)
            except Exhausted:
                raise Undecided(TOO_MUCH_WORK) from None
            except Undecided:
                if precision > 10_000 or exact.assumed:
                    raise
            else:
                return numpy.array(result) if type(result) is list else result
    raise AssertionError


def _settled(scope: Scope, expression: Basic) -> Any:
    if not isinstance(expression, sympy.Expr):
        return holds(scope, expression)
    value = side(scope, expression)
    if scope.point.assumed:
        raise Undecided(scope.point.assumed)
    for number in matrices.entries(value):
        if (
            type(number) is arb
            and number.rel_accuracy_bits() < 60
            and not number.rad() < _UNDERFLOW
        ):
            raise Undecided("a value that cancels beyond our precision")
    return matrices.each(_rounded, value)
