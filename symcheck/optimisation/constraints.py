"""The Lagrangian of a constrained problem, and the conditions at its optimum."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import reduce
from typing import Any

import sympy
from sympy import Basic, Eq, Expr, Ge, Le, S

from symcheck.errors import InputError
from symcheck.language import build
from symcheck.language.admit import admit
from symcheck.language.calculus import grad
from symcheck.language.notation import named
from symcheck.language.shapes import require_scalar, shape_of, shown
from symcheck.language.tree import free_symbols, raw
from symcheck.optimisation.functions import inner, written


@dataclass(frozen=True)
class Lagrangian:
    value: Expr
    feasible: tuple[Basic, ...]  # the constraints, and the signs of the multipliers
    slack: tuple[Basic, ...]  # complementary slackness

    def stationary(self, *variables: Any) -> Basic:
        """That the gradient by each of these variables is 0."""
        if not variables:
            raise InputError("say by which variables the Lagrangian is stationary")
        levels = [build.relation(Eq, grad(self.value, own), S.Zero) for own in variables]
        return raw(sympy.And, *levels) if levels[1:] else levels[0]

    def kkt(self, *variables: Any) -> tuple[Basic, ...]:
        """The Karush–Kuhn–Tucker conditions, for `assume=`."""
        return self.stationary(*variables), *self.feasible, *self.slack


def lagrangian(objective: Any, *constraints: tuple[Any, ...], name: str = "L") -> Lagrangian:
    """For a minimum: the objective plus a multiplier times g, for each g ≤ 0 or g = 0.

    A constraint is (multiplier, statement), or (multiplier, statement, (i, first, last)) for one
    at each i.

    >>> from symcheck.printing import text
    >>> x, mu = sympy.symbols("x mu", real=True)
    >>> [text(fact) for fact in lagrangian(x**2, (mu, x >= 1)).kkt(x)]
    ['∂L/∂x = 0', 'x ≥ 1', 'μ ≥ 0', 'μ(1 − x) = 0']
    """
    terms, feasible, slack = [require_scalar(written(objective), "an objective")], [], []
    for multiplier, statement, *ranges in map(_parts, constraints):
        if not isinstance(statement, Eq | Le | Ge):
            raise InputError(f"the constraint {shown(statement)} is not an equation, ≤ or ≥")
        left, right = statement.args[:: -1 if isinstance(statement, Ge) else 1]
        excess = left if right == 0 else build.minus(left, right)
        term = inner(*build.fit(multiplier, excess, "pair"))
        feasible.append(statement)
        if not isinstance(statement, Eq):
            feasible.append(build.relation(Ge, multiplier, S.Zero))
            slack.append(build.relation(Eq, term, S.Zero))
        for index, first, last in ranges:
            if shape_of(index) or index not in free_symbols(multiplier):
                raise InputError(f"the multiplier {shown(multiplier)} lacks the subscript {index}")
            term = build.summation(term, index, first, last)
        terms.append(term)
    return Lagrangian(named(name, reduce(build.plus, terms)), tuple(feasible), tuple(slack))


def _parts(constraint: Any) -> Iterable[Any]:
    if not isinstance(constraint, tuple) or len(constraint) < 2:
        raise InputError("a constraint is (multiplier, statement), with any ranges after those")
    ranges = (tuple(map(admit, limits)) for limits in constraint[2:])
    return admit(constraint[0]), written(constraint[1]), *ranges
