"""Checks a user's gradient against finite differences of their function."""

import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from typing import Any, Literal

import numpy as np

from symcheck.errors import InputError, ShapeError
from symcheck.numeric.libraries import Library, accepting, as_callable, library_of, likely_libraries
from symcheck.numeric.outcome import Agreement, Component, GradientCheck
from symcheck.numeric.parameters import Parameters, Vector
from symcheck.numeric.probes import Direction, Finding, Probe, Prober
from symcheck.numeric.slips import likely_slip, reads_one_triangle

MAX_ONE_BY_ONE = 200  # parameters; more are checked along random directions
SAMPLED = 8  # components that are then also checked on their own, once a direction differs


def check_gradient(
    f: Callable[..., Any],
    grad: Callable[..., Any] | Literal[True] | None = None,
    x0: Any = None,
    *,
    args: Any = (),
) -> GradientCheck:
    """Whether `grad` is the gradient of `f` at `x0`: "agrees", "differs" or "inconclusive".

    `x0` is a number, an array, a list, a pandas object, or a tuple or dict of these; `grad`
    returns the same arrangement. The functions take one argument, or one for each input, and then
    `args`. With `grad=True`, `f` returns its value and its gradient. Without `grad`, what is
    checked is the backward pass that PyTorch or JAX takes through `f`.

    >>> print(check_gradient(lambda x: x @ x, lambda x: 2 * x, [1, 2]).verdict)
    agrees
    >>> check_gradient(lambda x: x @ x, lambda x: x, [1, 2]).slip
    'a factor: the whole gradient should be multiplied by 2'
    """
    f, args = as_callable(f), args if isinstance(args, tuple) else (args,)
    for name, function in (("f", f), ("grad", f if grad is True or grad is None else grad)):
        if not callable(function):
            advice = "; a point goes in x0=" * (name == "grad" and x0 is None)
            raise InputError(f"{name} must be a function, not a {type(function).__name__}{advice}")
    parameters = Parameters(x0, f, args)
    with np.errstate(all="ignore"), warnings.catch_warnings(), ExitStack() as settings:
        warnings.simplefilter("ignore")  # steps may leave the domain
        if parameters.library is Library.NUMPY:
            parameters.library = _library_of(f, parameters, needs_autodiff=grad is None)
            settings.enter_context(parameters.library.doubles())
        prober = _prober(f, grad, parameters)
        x = prober.parameters.start
        if x.size <= MAX_ONE_BY_ONE:
            probes = [prober.probe(_coordinate(x, place)) for place in range(x.size)]
            scope = f"{x.size} component{'s' * (x.size > 1)}"
        else:
            probes = list(map(prober.probe, _random_directions(prober)))
            scope = f"{len(probes)} directions through {x.size:,} components"
            probes += _located(prober, probes)
        return _concluded(prober, probes, scope)


def _library_of(f: Any, parameters: Parameters, needs_autodiff: bool) -> Library:
    """Where x0 does not tell."""

    def call(library: Library) -> Any:
        return parameters.caller(f)(
            [x.filled(parameters.start, library) for x in parameters.inputs]
        )

    libraries = [x for x in likely_libraries(f) if not (needs_autodiff and x is Library.NUMPY)]
    if libraries == [Library.NUMPY]:
        return Library.NUMPY
    if (found := accepting(libraries, call)) is None and needs_autodiff:
        raise InputError("without grad, f must be a PyTorch or JAX function, and x0 its arrays")
    return found or libraries[0]


def _prober(f: Any, grad: Any, parameters: Parameters) -> Prober:
    value, arrays, library = parameters.caller(f), parameters.arrays, parameters.library
    if grad is None:

        def scalar(given: Sequence[Any]) -> Any:
            return _weighted_sum(value(given), library)

        def slopes(x: Vector) -> Any:
            return parameters.arranged(library.gradients(scalar, arrays(x)))

        return Prober(lambda x: scalar(arrays(x)), slopes, parameters)
    if grad is not True:
        slope = parameters.caller(grad)
        return Prober(lambda x: value(arrays(x)), lambda x: slope(arrays(x)), parameters)
    if not isinstance(pair := value(arrays(parameters.start)), tuple | list) or len(pair) != 2:
        raise ShapeError("with grad=True, f must return its value and its gradient")
    return Prober(lambda x: value(arrays(x))[0], lambda x: value(arrays(x))[1], parameters)


def _weighted_sum(outputs: Any, library: Library) -> Any:
    """One number as it is, and several with fixed weights that follow no pattern."""
    outputs = outputs if isinstance(outputs, tuple | list) else [outputs]
    if strays := [type(x).__name__ for x in outputs if library_of(x) is not library]:
        raise InputError(f"without grad, f must return arrays of {library}, not a {strays[0]}")
    flat, total = [x.reshape(-1) for x in outputs], 0
    if len(flat) == 1 and len(flat[0]) == 1:
        return flat[0][0]
    random = np.random.default_rng(0)
    for x in flat:
        weights = random.uniform(0.5, 1.5, len(x)) * random.choice((-1, 1), len(x))
        total += (x * library.array(weights.astype(np.float32), like=x)).sum()
    return total


def _coordinate(x: Vector, place: int) -> Direction:
    return Direction(int(place), np.array([max(abs(x[place]), 1.0)]))


def _random_directions(prober: Prober) -> Iterator[Direction]:
    """Through each input: steps in proportion to its entries, which keep their signs, and not."""
    random = np.random.default_rng(0)
    for one in (one for one in prober.parameters.inputs if one.array.size):
        sizes = np.abs(prober.parameters.start[one.span])
        typical = float(np.median(sizes[sizes > 0])) if sizes.any() else 1.0
        own = np.where(sizes > 0, sizes, typical)
        yield Direction(one.start, np.copysign(own, prober.gradient[one.span]))
        for scales in (own, own, np.maximum(sizes, typical), np.maximum(sizes, 1.0)):
            signs = random.choice((-1.0, 1.0), own.size)
            yield Direction(one.start, signs * scales * random.uniform(0.5, 1.0, own.size))


def _located(prober: Prober, probes: Sequence[Probe]) -> list[Probe]:
    """Single components, from the direction that differs most: a sample, or else by halving it."""
    wrong = [probe for probe in probes if probe.finding == Finding.DIFFERS]
    if not wrong:
        return []
    worst = max(wrong, key=lambda p: abs(p.measured - p.claimed) / (p.error or 1))
    direction, x = worst.direction, prober.parameters.start
    size = direction.weights.size
    sample = np.random.default_rng(0).choice(size, min(SAMPLED, size), replace=False)
    found = [prober.probe(_coordinate(x, direction.start + place)) for place in sorted(sample)]
    if any(probe.finding == Finding.DIFFERS for probe in found):
        return found
    while not direction.is_single:
        direction = max(direction.halves(), key=lambda half: prober.mismatch(half, worst.step))
    return [*found, prober.probe(_coordinate(x, direction.start))]


def _concluded(prober: Prober, probes: Sequence[Probe], scope: str) -> GradientCheck:
    measured = [probe for probe in probes if probe.is_measured]
    error = max(map(_relative_difference, measured), default=0.0)
    if wrong := [probe for probe in measured if probe.finding == Finding.DIFFERS]:
        if name := reads_one_triangle(prober.parameters, prober.gradient, probes):
            summary = (
                f"the gradient is the slope of f in {scope}, as long as {name} stays symmetric"
            )
            return GradientCheck(Agreement.AGREES, f"{summary} (f reads only one triangle)")
        wrong.sort(key=lambda probe: -float(f"{_relative_difference(probe):.2g}"))
        components = tuple(_component(prober, p) for p in wrong if p.direction.is_single)
        one_by_one = prober.gradient.size <= MAX_ONE_BY_ONE
        count = len(wrong) if one_by_one else len(wrong) - len(components)
        summary = f"the gradient is not the slope of f in {count} of {scope}"
        slip = likely_slip(prober.parameters, prober.gradient, probes)
        return GradientCheck(Agreement.DIFFERS, summary, components, slip, error)

    steepest = max((abs(probe.claimed) for probe in measured), default=0.0)
    negligible = prober.precision ** (1 / 3) * steepest
    unsure = [probe for probe in probes if probe.finding != Finding.AGREES]
    for probe in unsure:
        if probe.finding != Finding.BLURRED or probe.error > negligible:
            where = prober.parameters.component(probe.direction.start)
            summary = (
                f"{probe.finding} along {where if probe.direction.is_single else 'a direction'}"
                + (f"; {len(measured)} of {scope} agree" if measured else "")
                + ". Try another point"
            )
            return GradientCheck(Agreement.INCONCLUSIVE, summary, error=error)
    summary = f"the gradient is the slope of f in {scope}"
    if unsure:
        summary += f", of which {len(unsure)} moved f too little to be measured"
    return GradientCheck(Agreement.AGREES, summary, error=error)


def _relative_difference(probe: Probe) -> float:
    """0 where both slopes are 0 as far as can be told."""
    size = max(abs(probe.claimed), abs(probe.measured))
    return abs(probe.claimed - probe.measured) / size if size > probe.error else 0.0


def _component(prober: Prober, probe: Probe) -> Component:
    place, weight = probe.direction.start, float(probe.direction.weights[0])
    name, claimed = prober.parameters.component(place), float(prober.gradient[place])
    return Component(name, claimed, probe.measured / weight, probe.error / abs(weight))
