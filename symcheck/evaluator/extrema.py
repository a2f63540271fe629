"""Maxima and minima."""

from sympy import Basic, Expr

from symcheck.evaluator.reals import Number
from symcheck.evaluator.scope import Scope, evaluates
from symcheck.evaluator.signals import Undecided
from symcheck.language import nodes


@evaluates(nodes.Extremum, costly=True)
def _extremum(scope: Scope, node: Expr) -> Number:
    return scope.unknown("a maximum or minimum")


def same_set(scope: Scope, a: Basic, b: Basic) -> bool:
    scope.unknown("a set of maximisers or minimisers")
    raise Undecided("a set of maximisers or minimisers")


def is_optimal(scope: Scope, member: Basic, collection: Basic) -> bool:
    return same_set(scope, member, collection)
