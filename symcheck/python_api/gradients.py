"""A derivative worked out for the user, as a derivation of one step."""

import sys
from dataclasses import replace
from typing import Any

from sympy import Basic, Expr, Indexed, Le, Product, Sum, Symbol

from symcheck.checking.lines import Line, Step
from symcheck.claim import Relation
from symcheck.derive.formulas import worked_out
from symcheck.errors import InputError, Location, ShapeError, Unsupported
from symcheck.language.admit import admit, operand
from symcheck.language.calculus import grad
from symcheck.language.shapes import describe, require_scalar, shape_of
from symcheck.language.tree import evaluated, free_symbols, raw, walk
from symcheck.language.written import admit_written
from symcheck.python_api.derivation import Derivation


class Derived(Derivation):
    """A derivation that starts with a derivative. `formula` is the line found for it."""

    formula: Expr


def derive_gradient(objective: Any, variable: Any, assume: Any = ()) -> Derived:
    """The gradient, shaped like its variable, as a step that `check()` proves.

    For a column of outputs it is the Jacobian. More steps may follow, as on any derivation.

    >>> from symcheck import matrix, norm, vector
    >>> from symcheck.printing import text
    >>> X, y, w = matrix("X", 5, 2), vector("y", 5), vector("w", 2)
    >>> gradient = derive_gradient(norm(y - X * w) ** 2, w)
    >>> print(gradient.check().verdict, text(gradient.formula))
    proved −2Xᵀ(y − Xw)
    """
    return _derived("Gradient", objective, variable, assume, order=1)


def derive_hessian(objective: Any, variable: Any, assume: Any = ()) -> Derived:
    """The second derivatives of a scalar by a column or a scalar, as a step that `check()` proves.

    >>> from symcheck import matrix, norm, vector
    >>> X, w = matrix("X", 5, 2), vector("w", 2)
    >>> derive_hessian(norm(X * w) ** 2, w).formula
    2*X.T*X
    """
    return _derived("Hessian", objective, variable, assume, order=2)


def gradient_of(body: Any, variable: Any, assume: Any = ()) -> Expr:
    """The formula of `derive_gradient` alone, unchecked.

    >>> from sympy import Determinant, MatrixSymbol, log
    >>> A = MatrixSymbol("A", 3, 3)
    >>> gradient_of(log(Determinant(A)), A)
    (A**(-1)).T
    """
    return _formula(body, variable, assume, order=1)[1]


def hessian_of(body: Any, variable: Any, assume: Any = ()) -> Expr:
    """The formula of `derive_hessian` alone, unchecked.

    >>> t = Symbol("t")
    >>> hessian_of(t**3, t)
    6*t
    """
    return _formula(body, variable, assume, order=2)[1]


def _derived(name: str, objective: Any, variable: Any, assume: Any, order: int) -> Derived:
    caller = sys._getframe(2)
    here = Location(caller.f_code.co_filename, caller.f_lineno)
    try:
        start, found, assumptions = _formula(objective, variable, assume, order)
    except InputError as error:
        raise type(error)(error.cause, here) from None
    derivation = Derived(f"{name} by {variable}", assume=assumptions)
    derivation.assumptions = tuple(replace(line, location=here) for line in derivation.assumptions)
    derivation.location, derivation.first, derivation.formula = here, Line(start, here), found
    derivation.steps = (Step(Relation.EQ, Line(found, here), why="derived by symcheck"),)
    return derivation


def _formula(body: Any, variable: Any, assume: Any, order: int) -> tuple[Expr, Expr, list[Basic]]:
    """The derivative, its formula, and the assumptions under which the two are equal."""
    try:
        body, variable = admit_written(body), operand(variable)
        assumptions = list(
            map(admit_written, assume if isinstance(assume, list | tuple) else [assume])
        )
        if not isinstance(body, Expr):
            raise InputError(f"only a value has a derivative, not the statement {body}")
        if order == 2:
            require_scalar(body, "the objective of a Hessian")
            if (shape := shape_of(variable)) and shape[1] != 1:
                raise ShapeError(f"a Hessian needs a column, but {variable} is {describe(shape)}")
        assumptions += _index_ranges(body, variable, assumptions)
        start = grad(body, variable, order)
        return start, admit(worked_out(start, assumptions)), assumptions
    except Unsupported as obstacle:
        raise InputError(f"cannot differentiate by {variable}: no rule for {obstacle}") from None


def _index_ranges(body: Expr, variable: Expr, assumptions: list[Basic]) -> list[Basic]:
    """By w[k], with nothing said of k, means for each k that the objective's sums run over."""
    if not isinstance(variable, Indexed):
        return []
    mentioned = frozenset().union(*map(free_symbols, assumptions))
    limits = {n.args[1][0]: n.args[1][1:] for n in walk(body) if isinstance(n, Sum | Product)}
    elements = [n for n in walk(body) if isinstance(n, Indexed) and n.base == variable.base]
    found = []
    for place, index in enumerate(variable.indices):
        used = {evaluated(e.indices[place]) for e in elements if e.rank == variable.rank}
        ranges = {limits[subscript] for subscript in used if subscript in limits}
        shifted = any(s not in limits and s.free_symbols & limits.keys() for s in used)
        if (
            isinstance(index, Symbol)
            and index not in mentioned
            and len(ranges) == 1
            and not shifted
        ):
            ((lower, upper),) = ranges
            if (free_symbols(lower) | free_symbols(upper)).isdisjoint(limits):
                found += [raw(Le, lower, index), raw(Le, index, upper)]
    return found
