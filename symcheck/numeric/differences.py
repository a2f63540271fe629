"""Finds the derivatives in a line, and measures each along one direction of its variable."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
from sympy import Basic, Indexed, Tuple
from sympy.matrices.expressions.matexpr import MatrixElement

from symcheck.language import nodes
from symcheck.language.notation import DiffBy, Named
from symcheck.language.tree import bound_by, free_symbols, is_variable
from symcheck.numeric.richardson import Rung, rung_of
from symcheck.numeric.runner import Point, Runner

Errors = tuple[tuple[float, float], ...]  # (step size, relative error along one direction)

_STEP_SIZES = [10.0**-power for power in range(1, 10)]


@dataclass(frozen=True)
class Site:
    """A derivative in a line, and the values that the line gives to its variables."""

    written: Basic
    derivative: Basic
    values: tuple[tuple[Tuple, Tuple], ...] = ()

    @property
    def lines(self) -> list[Basic]:
        return [self.derivative, *(value for _, values in self.values for value in values)]


@dataclass(frozen=True)
class _Estimates:
    weights: np.ndarray  # of the derivative's entries, to give the slope along the direction
    rungs: list[Rung]
    least_scale: float


def whole_site(line: Basic) -> Site | None:
    """The derivative that a line consists of, if it is one."""
    written, values = line, []
    while isinstance(line, nodes.AsMatrix | nodes.AsScalar | nodes.At | Named | DiffBy):
        if isinstance(line, nodes.At):
            values.append(line.args[1:])
        line = line.args[0]
    return Site(written, line, tuple(values)) if isinstance(line, nodes.Diff) else None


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

    def claimed(self, site: Site, formula: Basic | None, point: Point) -> np.ndarray:
        """The value of the formula, or else of the derivative's own kernel."""
        if formula is None:
            return self._runner.value(site.derivative, self._inside(site, point))
        return self._runner.value(formula, point)

    def errors(self, site: Site, formula: Basic | None, point: Point) -> Errors:
        if site not in self._known or self._known[site][0] is not point:
            self._known[site] = point, self._estimates(site, self._inside(site, point))
        found = self._known[site][1]
        terms = self.claimed(site, formula, point).ravel() * found.weights
        # At a stationary point the gradient has no size of its own to measure an error against.
        scale, claimed = max(np.abs(terms).sum(), found.least_scale) or 1.0, terms.sum()
        return tuple((r.step, float(abs(r.slope - claimed) / scale)) for r in found.rungs)

    def _inside(self, site: Site, point: Point) -> Point:
        for variables, values in site.values:
            point = point | {v: self._runner.value(new, point) for v, new in zip(variables, values)}
        return point

    def _estimates(self, site: Site, point: Point) -> _Estimates:
        runner = self._runner
        objective, variable = site.derivative.args
        if isinstance(variable, MatrixElement | Indexed):
            owner, direction, weights = variable.args[0], _unit(runner, variable, point), np.ones(1)
        else:
            owner, weights = variable, np.cos(1 + np.arange(np.size(point[variable])) ** 2)
            direction = weights.reshape(np.shape(point[owner]))
        start = runner.value(objective, point).ravel()
        outputs = 1 + np.sin(np.arange(start.size) ** 2) / 2

        def weighted(step: float) -> float:
            with suppress(ValueError):  # a long step may leave the domain
                moved = point | {owner: point[owner] + step * direction}
                return float(outputs @ runner.value(objective, moved).ravel())
            return np.nan

        found = (rung_of(weighted, float(outputs @ start), step, 0.0) for step in _STEP_SIZES)
        if len(rungs := list(filter(None, found))) < 3:
            raise ValueError("the objective is not defined around this point")
        size = max(np.abs(start).max(), rungs[0].change)
        least = max(1e-3 * size, abs(rungs[len(rungs) // 2].slope))
        return _Estimates(np.outer(outputs, weights).ravel(), rungs, least)


def _unit(runner: Runner, element: Basic, point: Point) -> np.ndarray:
    argument = runner.layout.arguments[element.args[0]]
    unit = np.ones(())
    for subscript, start, size in zip(element.args[1:], argument.starts, argument.shape):
        place = runner.value(subscript, point) - runner.value(start, point)
        unit = np.multiply.outer(unit, np.arange(int(runner.value(size, point))) == place)
    if not unit.any():
        raise ValueError("the element is out of range")
    return unit.reshape(np.shape(point[element.args[0]]))
