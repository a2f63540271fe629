"""What max, min, argmax and argmin say, as formulas about every point.

p ∈ argmax f is: p is in the domain of f, and f(u) ≤ f(p) for every u in it. A minimum is read as
the maximum of −f. Bound variables are named by place and shape, so like ones can be matched.
"""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

import sympy
from sympy import Basic, IndexedBase, S, Tuple

from symcheck.errors import ShapeError, Unsupported
from symcheck.language import build, nodes, notation
from symcheck.language.shapes import shape_of
from symcheck.terms import formulas as f
from symcheck.terms import statements
from symcheck.terms import term as t
from symcheck.terms.flags import flags, signs_of
from symcheck.terms.lower import Scope
from symcheck.terms.term import Term, substitute

_INEXPRESSIBLE_FLAGS = ("prime", "composite", "rational", "irrational", "algebraic")


@dataclass(frozen=True)
class Objective:
    """A value to maximise over the variables, where the domain holds."""

    value: Term
    domain: Term
    variables: tuple[t.Variable, ...]

    @staticmethod
    def of(scope: Scope, node: nodes.Extremum) -> Objective:
        from symcheck.terms.domain import as_guard, requirements

        body, symbols = node.args
        kinds = ((k, shape_of(s), isinstance(s, IndexedBase)) for k, s in enumerate(symbols))
        variables = tuple(t.Var(scope.names.of(kind, "u")) for kind in kinds)
        if any(not value.free.isdisjoint(variables) for value in scope.bound.values()):
            raise Unsupported("an extremum inside another")
        if any(map(_has_inexpressible_flags, symbols)):
            raise Unsupported("an extremum over a symbol with these flags")
        inner = scope.binding(dict(zip(symbols, variables)))
        needs = requirements(inner, body)
        if not all(need.necessary for need in needs):
            raise Unsupported("an extremum of a limit or an improper integral")
        allowed = (flags(symbol, variable, body) for symbol, variable in zip(symbols, variables))
        region = f.both(*allowed, *(as_guard(scope, need.formula) for need in needs))
        return Objective(_oriented(node, inner.scalar(body)), region, variables)

    def at(self, point: Sequence[Term]) -> tuple[Term, Term]:
        """(domain, value) at a point."""
        values = dict(zip(self.variables, point))
        return substitute(self.domain, values), substitute(self.value, values)

    def bounded_by(self, bound: Term) -> Term:
        return f.for_all(f.when(self.domain, f.at_most(self.value, bound)), *self.variables)

    def same_as(self, other: Objective) -> Term:
        """One domain, and equal values on it."""
        domains = f.when(self.domain, other.domain), f.when(other.domain, self.domain)
        values = f.when(self.domain, f.equal(self.value, other.value))
        return f.for_all(f.both(*domains, values), *self.variables)

    def best_at(self, point: Sequence[Term]) -> Term:
        inside, value = self.at(point)
        return f.both(inside, self.bounded_by(value))


def _has_inexpressible_flags(symbol: Basic) -> bool:
    stated = getattr(getattr(symbol, "label", symbol), "_assumptions_orig", {})
    return any(flag in stated for flag in _INEXPRESSIBLE_FLAGS) or nodes.is_random(symbol)


def _oriented(node: Basic, value: Term) -> Term:
    return value if isinstance(node, nodes.Maximum | nodes.ArgMax) else t.neg(value)


def as_set(line: Basic) -> nodes.ArgExtremum | None:
    while isinstance(line := notation.unwrapped(line), notation.Named):
        line = line.args[0]
    return line if isinstance(line, nodes.ArgExtremum) else None


def attained(scope: Scope, node: nodes.Extremum) -> Term:
    """attained(objective(best, value, domain, *the symbols' own values), *variables)"""
    goal, best = Objective.of(scope, node), _oriented(node, scope.scalar(node))
    own = map(scope.symbol, node.args[1])
    return t.Attained(t.Best(best, goal.value, goal.domain, tuple(own)), tuple(goal.variables))


def _coordinates(node: nodes.ArgExtremum, point: Basic) -> tuple[Basic, ...]:
    parts = tuple(point) if isinstance(point, Tuple) else (point,)
    if any(isinstance(symbol, IndexedBase) for symbol in node.args[1]):
        raise Unsupported("a point of an argmax over an IndexedBase")
    if len(parts) != len(node.args[1]):
        raise ShapeError(f"{point} is not a point in {len(node.args[1])} variables")
    return tuple(build.fit(symbol, part, "compare")[1] for symbol, part in zip(node.args[1], parts))


def _point(scope: Scope, node: nodes.ArgExtremum, point: Basic) -> list[Term]:
    at = nodes.At(S.Zero, node.args[1], Tuple(*_coordinates(node, point)))
    return list(scope.values_at(at)[1].values())


def membership(scope: Scope, point: Basic, node: nodes.ArgExtremum) -> Term:
    return Objective.of(scope, node).best_at(_point(scope, node, point))


def equality(scope: Scope, node: nodes.ArgExtremum, other: Basic) -> Term:
    """Two sets are the same, or a set is one point."""
    goal = Objective.of(scope, node)
    if second := as_set(other):
        if (rival := Objective.of(scope, second)).variables != goal.variables:
            raise Unsupported("two sets of optima over different kinds of variables")
        anywhere = [t.Var(f"{variable.name}*") for variable in goal.variables]
        a, b = goal.best_at(anywhere), rival.best_at(anywhere)
        return f.for_all(f.both(f.when(a, b), f.when(b, a)), *anywhere)
    point = _point(scope, node, other)
    elsewhere = f.both(goal.domain, f.either(*map(_differs, goal.variables, point)))
    inside, best = goal.at(point)
    worse = f.for_all(f.when(elsewhere, f.less(goal.value, best)), *goal.variables)
    return f.both(inside, goal.bounded_by(best), worse)


def same_problem(scope: Scope, a: Basic, b: Basic) -> Term | None:
    """Enough for two sets of optima to be equal."""
    if not (first := as_set(a)) or not (second := as_set(b)):
        return None
    one, other = Objective.of(scope, first), Objective.of(scope, second)
    return one.same_as(other) if one.variables == other.variables else None


def _differs(variable: Term, value: Term) -> Term:
    if not isinstance(value, t.Matrix):
        return f.signed(t.sub(variable, value), f.NONZERO)
    body, i, j = value.body, value.row, value.column
    gap = t.sub(t.entry(t.Letter(variable, *t.dimensions(value)), i, j), body)
    return f.signed(t.total(t.power(gap, 2), i, j), f.POSITIVE)


def consequences(scope: Scope, statement: Basic) -> Term:
    """An optimum beats the symbols' own values, and inside the domain its gradient is 0."""
    from symcheck.terms.domain import as_guard, requirements

    if not isinstance(statement, sympy.Eq | sympy.Contains):
        return f.TRUE
    point, collection = sorted(statement.args, key=lambda side: as_set(side) is not None)
    node = as_set(collection)
    if node is None or as_set(point):
        return f.TRUE
    (body, symbols), goal = node.args, Objective.of(scope, node)
    coordinates, values = _coordinates(node, point), _point(scope, node, point)
    inside, own = goal.at([scope.symbol(symbol) for symbol in symbols])
    found = [f.when(inside, f.at_most(own, goal.at(values)[1]))]
    for symbol, value in zip(symbols, values):
        if symbol.is_integer is not None and not shape_of(symbol):
            continue
        with suppress(Unsupported):
            slope = build.at(build.derivative(body, symbol), dict(zip(symbols, coordinates)))
            smooth = [as_guard(scope, need.formula) for need in requirements(scope, slope)]
            if not shape_of(symbol) and signs_of(symbol) != f.ANY:
                smooth.append(f.signed(value, f.NONZERO))
            flat = statements.formula(scope, build.relation(sympy.Eq, slope, S.Zero))
            found.append(f.when(f.both(*smooth), flat))
    return f.both(*found)
