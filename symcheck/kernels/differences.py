"""Compares a derivative with central differences of its objective's kernel."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
from sympy import Basic, Indexed, Tuple
from sympy.matrices.expressions.matexpr import MatrixElement

from symcheck.kernels.runner import Point, Runner
from symcheck.language import nodes
from symcheck.language.notation import DiffBy, Named
from symcheck.language.tree import bound_by, free_symbols, is_variable

_STEP_SIZES = [10.0**-power for power in range(1, 10)]


@dataclass(frozen=True)
class Site:
    """A derivative in a line, and the values that the line gives to its variables."""

    derivative: Basic
    values: tuple[tuple[Tuple, Tuple], ...] = ()

    @property
    def lines(self) -> list[Basic]:
        return [self.derivative, *(value for _, values in self.values for value in values)]


@dataclass(frozen=True)
class Differences:
    error_by_step_size: tuple[tuple[float, float], ...]
    spread: float  # the least relative change between the estimates of neighbouring step sizes

    @property
    def error(self) -> float:
        return min(error for _, error in self.error_by_step_size)


@dataclass(frozen=True)
class _Estimates:
    point: Point
    weights: np.ndarray  # of the derivative's entries, to give the slope along the direction
    sizes: list[float]
    slopes: np.ndarray  # by step size and output
    least_scale: float


def whole_site(line: Basic) -> Site | None:
    """The derivative that a line consists of, if it is one."""
    values = []
    while isinstance(line, nodes.AsMatrix | nodes.AsScalar | nodes.At | Named | DiffBy):
        if isinstance(line, nodes.At):
            values.append(line.args[1:])
        line = line.args[0]
    return Site(line, tuple(values)) if isinstance(line, nodes.Diff) else None


def sites(line: Basic) -> Iterator[Site]:
    """The outermost derivatives that hold no bound variable."""
    seen, pending = set(), [(line, frozenset[Basic]())]
    while pending:
        node, bound = pending.pop()
        if node.args and not is_variable(node) and id(node) not in seen:
            seen.add(id(node))
            if site := whole_site(node):
                if bound.isdisjoint(free_symbols(node)):
                    yield site
            else:
                parts = node.args[:1] if isinstance(node, Named | DiffBy) else node.args
                pending += [(part, bound.union(bound_by(node))) for part in parts]


class Differencer:
    """The lines of a chain all claim to be the same derivative, so its estimates are kept."""

    def __init__(self, runner: Runner) -> None:
        self._runner = runner
        self._known: dict[Site, tuple[Point, _Estimates]] = {}

    def compare(self, site: Site, formula: Basic | None, point: Point) -> Differences:
        """The formula, or else the derivative's own kernel, along one direction."""
        if site not in self._known or self._known[site][0] is not point:
            self._known[site] = point, self._estimates(site, point)
        found = self._known[site][1]
        if formula is None:
            slope = self._runner.value(site.derivative, found.point)
        else:
            slope = self._runner.value(formula, point)
        terms = slope.reshape(-1, found.weights.size) * found.weights
        # At a stationary point the gradient has no size of its own to measure an error against.
        scale = max(np.abs(terms).sum(axis=1).max(), found.least_scale) or 1.0
        errors = np.abs(found.slopes - terms.sum(axis=1)).max(axis=1) / scale
        spread = np.abs(np.diff(found.slopes, axis=0)).max(axis=1).min() / scale
        return Differences(tuple(zip(found.sizes, errors.tolist())), float(spread))

    def _estimates(self, site: Site, point: Point) -> _Estimates:
        runner = self._runner
        for variables, values in site.values:
            point = point | {old: runner.value(new, point) for old, new in zip(variables, values)}
        objective, variable = site.derivative.args
        if isinstance(variable, MatrixElement | Indexed):
            owner, direction, weights = variable.args[0], _unit(runner, variable, point), np.ones(1)
        else:
            owner, weights = variable, np.cos(1 + np.arange(np.size(point[variable])) ** 2)
            direction = weights.reshape(np.shape(point[owner]))
        sizes, ends = [], []
        for size in _STEP_SIZES:
            with suppress(ValueError):  # a long step may leave the domain
                moved = (point | {owner: point[owner] + h * direction} for h in (size, -size))
                ends.append([runner.value(objective, each).ravel() for each in moved])
                sizes.append(size)
        if len(sizes) < 3:
            raise ValueError("the objective is not defined around this point")
        pairs = np.array(ends)
        slopes = (pairs[:, 0] - pairs[:, 1]) / (2 * np.array(sizes))[:, None]
        least = max(1e-3 * np.abs(pairs).max(), np.abs(slopes[len(sizes) // 2]).max())
        return _Estimates(point, weights, sizes, slopes, least)


def _unit(runner: Runner, element: Basic, point: Point) -> np.ndarray:
    argument = runner.layout.arguments[element.args[0]]
    unit = np.ones(())
    for subscript, start, size in zip(element.args[1:], argument.starts, argument.shape):
        place = runner.value(subscript, point) - runner.value(start, point)
        unit = np.multiply.outer(unit, np.arange(runner.value(size, point)) == place)
    if not unit.any():
        raise ValueError("the element is out of range")
    return unit.reshape(np.shape(point[element.args[0]]))
