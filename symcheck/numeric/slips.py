"""Guesses what is wrong with a gradient, by trying repairs against the measured slopes."""

import math
from collections.abc import Iterator, Sequence
from fractions import Fraction

import numpy as np

from symcheck.numeric.parameters import Input, Parameters, Vector
from symcheck.numeric.probes import Finding, Probe

WHOLE = slice(None)
MATCH = 1e-6  # how closely a repair must fit, beyond the error of the measurement


def likely_slip(parameters: Parameters, gradient: Vector, probes: Sequence[Probe]) -> str:
    measured = [probe for probe in probes if probe.is_measured]
    wrong = [probe for probe in measured if probe.finding == Finding.DIFFERS]
    places = [probe.direction.start for probe in wrong if probe.direction.is_single]
    scopes = [("the whole gradient", WHOLE)]
    if len(parameters.inputs) > 1:
        scopes += [(f"the gradient by {one.name}", one.span) for one in parameters.inputs]
    if len(places) == 1 < gradient.size:
        scopes += [(parameters.component(places[0]), slice(places[0], places[0] + 1))]

    for name, span in scopes:
        if fitted := _fitted(measured, _only(gradient, span)):
            factor, error = 1 + fitted[0], fitted[1]
            if _simple(factor, error) is not None or gradient[span].size > 1:
                return factor_slip(name, factor, error)
    for one in parameters.inputs:
        for description, repaired in _rearranged(one, gradient[one.span]):
            if _repairs(measured, gradient, one, repaired):
                return description
    if len(places) > 1 and (among := _among(parameters, gradient, measured, places)):
        return among
    if len(places) == 1 < gradient.size:
        return f"one component, {parameters.component(places[0])}; the others agree"
    for name, span in scopes:
        x, inside = parameters.start, [i for i in parameters.inputs if span in (WHOLE, i.span)]
        variable = inside[0].name if len(inside) == 1 else "x"
        terms = {
            f"·{variable}, as from an L2 penalty": x,
            f"·sign({variable}), as from an L1 penalty": np.sign(x),
            ", the same in every component": np.ones_like(x),
        }
        for wording, term in terms.items():
            if x[span].size > 1 and (fitted := _fitted(measured, _only(term, span))):
                return f"{name} lacks the term {fitted[0]:.6g}{wording}"
    return "a missing or wrong term: no sign, factor or transpose explains the difference"


def reads_one_triangle(
    parameters: Parameters, gradient: Vector, probes: Sequence[Probe]
) -> str | None:
    """A symmetric input of which f reads half, as Cholesky does, if that explains every slope."""
    measured = [probe for probe in probes if probe.is_measured]
    for one in parameters.inputs:
        if one.array.ndim == 2 and len(one.array) == len(one.array.T):
            claimed = gradient[one.span].reshape(one.array.shape)
            if not np.allclose(one.array, one.array.T, rtol=MATCH, atol=0):
                continue
            whole = claimed + claimed.T - np.diag(np.diag(claimed))
            for half in (np.tril(whole), np.triu(whole)):
                symmetric = np.linalg.norm(claimed - claimed.T) <= MATCH * np.linalg.norm(claimed)
                if symmetric and _repairs(measured, gradient, one, half.ravel()):
                    return one.name
    return None


def _repairs(probes: Sequence[Probe], gradient: Vector, one: Input, repaired: Vector) -> bool:
    shift = np.zeros_like(gradient)
    shift[one.span] = repaired - gradient[one.span]
    return _fits(probes, shift)


def _among(
    parameters: Parameters, gradient: Vector, probes: Sequence[Probe], places: list[int]
) -> str | None:
    """A slip that only the components that differ share: a sign, a factor, or their order."""
    if fitted := _fitted(probes, _only(gradient, places)):
        return factor_slip("each of these components", 1 + fitted[0], fitted[1])
    singles = (probe for probe in probes if probe.direction.is_single)
    slopes = {p.direction.start: p.measured / p.direction.weights[0] for p in singles}
    shift = np.zeros_like(gradient)
    shift[sorted(places, key=slopes.__getitem__)] = np.sort(gradient[places])
    if _fits(probes, shift - _only(gradient, places)):
        names = " and ".join(map(parameters.component, places))
        return f"the order: {names} are swapped" if len(places) == 2 else "the order of components"
    return None


def _only(values: Vector, span: slice | list[int]) -> Vector:
    kept = np.zeros_like(values)
    kept[span] = values[span]
    return kept


def _fitted(probes: Sequence[Probe], term: Vector) -> tuple[float, float] | None:
    """The multiple of the term that repairs the gradient, if one does, and its error."""
    slopes = [(probe, probe.direction.along(term)) for probe in probes]
    usable = [(p, slope) for p, slope in slopes if slope and p.finding == Finding.DIFFERS]
    if not usable:
        return None
    probe, slope = min(usable, key=lambda pair: pair[0].error / abs(pair[1]))
    multiple, error = (probe.measured - probe.claimed) / slope, probe.error / abs(slope)
    return (multiple, error) if _fits(probes, multiple * term) else None


def _fits(probes: Sequence[Probe], shift: Vector) -> bool:
    return all(
        abs(probe.claimed + (moved := probe.direction.along(shift)) - probe.measured)
        <= 2 * probe.error + MATCH * abs(moved)
        for probe in probes
    )


def _simple(factor: float, error: float) -> Fraction | None:
    """A whole number, its reciprocal or a ratio of small numbers, if the factor is one."""
    if not math.isfinite(factor):
        return None
    guesses = [Fraction(factor).limit_denominator(4)]
    if abs(factor) > 1e-12:
        guesses += [1 / Fraction(whole)] if (whole := round(1 / factor)) else []
    fitting = (g for g in guesses if g != 1 and abs(g - factor) <= error + MATCH * abs(factor))
    return next(fitting, None)


def factor_slip(name: str, factor: float, error: float) -> str:
    exact = _simple(factor, error)
    if exact == -1:
        return f"the sign of {name}"
    if exact == 0:
        return f"{name} should be 0: f does not depend on it"
    slip = f"a factor: {name} should be multiplied by {f'{factor:.9g}' if exact is None else exact}"
    if exact is not None and exact.denominator == 1 and abs(exact) > 2:
        return f"{slip} (a mean where a sum belongs?)"
    if exact is not None and abs(exact.numerator) == 1 and exact.denominator > 2:
        return f"{slip} (a sum where a mean belongs?)"
    return slip


def _rearranged(one: Input, gradient: Vector) -> Iterator[tuple[str, Vector]]:
    if one.array.ndim != 2:
        return
    rows, columns = one.array.shape
    transposed = gradient.reshape(columns, rows).T.ravel()
    if rows != columns:
        yield f"the gradient by {one.name} was reshaped where it needs a transpose", transposed
        return
    yield f"a transpose: the gradient G by {one.name} should be Gᵀ", transposed
    for wording, weight in (("G + Gᵀ", 1.0), ("(G + Gᵀ)/2", 0.5)):
        repaired = weight * (gradient + transposed)
        yield f"a transpose: the gradient G by {one.name} should be {wording}", repaired
