"""Derivatives that carry a shape, values at a point, and extrema."""

from functools import reduce
from typing import Any

import sympy
from sympy import Dummy, Expr, Indexed, IndexedBase, MatrixSymbol, S, Symbol, Tuple
from sympy.matrices.expressions.matexpr import MatrixElement
from sympy.utilities.iterables import has_dups

from symcheck.errors import InputError
from symcheck.language import build, nodes
from symcheck.language.admit import admit, derivative_order, operand
from symcheck.language.notation import DiffBy, Named, unwrapped
from symcheck.language.shapes import require_scalar, shape_of, shown, with_shape
from symcheck.language.tree import (
    as_count,
    free_symbols,
    fresh_like,
    is_variable,
    raw,
    substitute,
    walk,
)


def grad(body: Any, *variables: Any) -> Expr:
    """The derivative, shaped like its variable; by several, one after the other.

    The variable may also be a quantity such as σ², Σ⁻¹ or a definition, or a whole IndexedBase.
    A list of scalars and columns gives their gradients, one above the other.

    >>> from symcheck import matrix, norm, vector
    >>> n, d = sympy.symbols("n d", integer=True, positive=True)
    >>> X, w = matrix("X", n, d), vector("w", d)
    >>> grad(norm(X * w) ** 2, w).shape
    (d, 1)
    """
    if len(variables) == 1 and isinstance(variables[0], list):
        return build.blocks([[grad(body, variable)] for variable in variables[0]])
    if any(isinstance(variable, nodes.Composite) for variable in variables):
        return reduce(_by_either, variables, body)
    if isinstance(body, nodes.Composite):
        return body.slope_by(lambda entry: grad(entry, *variables))
    result, steps = admit(body), []
    for variable in variables:
        if isinstance(variable, tuple | Tuple):
            steps += [variable[0]] * derivative_order(variable[1])
        elif isinstance(variable, int | sympy.Integer):
            steps += steps[-1:] * (derivative_order(variable) - 1)
        else:
            steps.append(variable)
    if not steps:
        raise InputError("say which variable to differentiate by")
    for variable in map(operand, steps):
        result = _by(result, variable)
    return result


def _by_either(body: Any, variable: Any) -> Any:
    is_tensor = isinstance(variable, nodes.Composite)
    return variable.gradient_of(body) if is_tensor else grad(body, variable)


def jacobian(outputs: Any, variable: Any) -> Expr:
    """The matrix of derivatives of a column by a column, one row per output."""
    result = grad(outputs, variable)
    return result if shape_of(admit(outputs)) else build.transpose(result)


def hessian(body: Any, variable: Any) -> Expr:
    """The matrix of second derivatives of a scalar by a column, or in blocks by a list."""
    if isinstance(variable, list):
        slopes = [grad(require_scalar(admit(body), "the argument of hessian"), v) for v in variable]
        return build.blocks([[jacobian(slope, v) for v in variable] for slope in slopes])
    return grad(require_scalar(admit(body), "the argument of hessian"), variable, variable)


def _by(body: Expr, variable: Expr) -> Expr:
    owner = variable.parent if isinstance(variable, MatrixElement) else variable
    if isinstance(owner, Symbol | Indexed | MatrixSymbol):
        return build.derivative(body, variable)
    value = (_by_family if isinstance(variable, IndexedBase) else _by_quantity)(body, variable)
    return with_shape(DiffBy(value, body, variable), shape_of(value))


def _by_family(body: Expr, base: IndexedBase) -> Expr:
    ranges = {
        tuple(node.args[1][1:])
        for node in walk(body)
        if isinstance(node, sympy.Sum | sympy.Product)
        if any(part == base[node.args[1][0]] for part in walk(node.args[0]))
    }
    if len(ranges) != 1:
        raise InputError(f"cannot tell the length of {base}: sum it over one range")
    lower, upper = map(as_count, ranges.pop())
    k = Dummy("k", integer=True)
    entry = build.derivative(require_scalar(body, "the body of a gradient"), base[k + lower])
    return nodes.Table(entry, k, Dummy(), sympy.expand(upper - lower + 1), nodes.ONE)


def _by_quantity(body: Expr, quantity: Expr) -> Expr:
    """Write the body in terms of a new variable for the quantity, and differentiate by that."""
    shape = shape_of(quantity)
    new = fresh_like(MatrixSymbol("V", *shape)) if shape else Dummy("v", real=True)
    inner = quantity
    while isinstance(unwrapped(inner), Named):
        inner = unwrapped(inner).args[0]
    parts = free_symbols(inner)
    for node in walk(body):
        is_inside = isinstance(node, nodes.Diff) and not parts.isdisjoint(
            s for s in free_symbols(node.args[1]) if not s.is_integer
        )
        if is_inside or (isinstance(node, nodes.Expect) and any(map(nodes.is_random, parts))):
            raise InputError(
                f"cannot differentiate by {shown(quantity)}: it lies inside a derivative or mean "
                "that it takes part in; work that out first"
            )
    rewritten = substitute(body, {quantity: new, inner: new, **_solved(inner, new)})
    if new not in free_symbols(rewritten):
        raise InputError(
            f"cannot differentiate by {shown(quantity)}: it does not occur; define() it"
        )
    values = {s for s in free_symbols(inner) if not s.is_integer}
    if values and values <= free_symbols(rewritten):
        raise InputError(
            f"cannot differentiate by {shown(quantity)}: its parts also occur on their own"
        )
    return build.at(build.derivative(rewritten, new), {new: quantity})


def _solved(quantity: Expr, new: Expr) -> dict[Expr, Expr]:
    """Where the quantity is a one-to-one function of one variable, that variable in terms of it."""
    if isinstance(quantity, sympy.Inverse) and is_variable(quantity.arg):
        return {quantity.arg: build.inverse(new)}
    if isinstance(quantity, sympy.log) and is_variable(quantity.args[0]):
        return {quantity.args[0]: build.apply(sympy.exp, new)}
    if isinstance(quantity, sympy.Pow) and quantity.exp.is_Rational and quantity.exp != 0:
        base, exponent = quantity.args
        root = build.power(new, 1 / exponent)
        if isinstance(base, sympy.Pow) and base.exp.is_Integer and exponent.is_Integer:
            return _solved(raw(sympy.Pow, base.base, base.exp * exponent), new)
        if is_variable(base) and (base.is_positive or exponent is S.NegativeOne):
            return {base: root}
    return {}


def at(body: Any, values: dict[Any, Any]) -> Expr:
    """The body at a point. Its derivatives are taken first."""
    if not all(isinstance(variable, Symbol | MatrixSymbol) for variable in values):
        raise InputError("at() gives values to symbols and matrix symbols only")
    return build.at(admit(body), {variable: admit(value) for variable, value in values.items()})


def _extremum(kind: type, body: Any, variables: tuple[Any, ...]) -> Expr:
    if not variables or not all(map(is_variable, variables)) or has_dups(variables):
        raise InputError("name the symbols to optimise over, each once")
    return kind(require_scalar(admit(body), "an objective"), Tuple(*variables))


def maximum(body: Any, *variables: Any) -> Expr:
    """The largest value of the body over the variables. It must be attained."""
    return _extremum(nodes.Maximum, body, variables)


def minimum(body: Any, *variables: Any) -> Expr:
    """The least value of the body over the variables. It must be attained."""
    return _extremum(nodes.Minimum, body, variables)


def argmax(body: Any, *variables: Any) -> Expr:
    """The set of maximisers."""
    return _extremum(nodes.ArgMax, body, variables)


def argmin(body: Any, *variables: Any) -> Expr:
    """The set of minimisers."""
    return _extremum(nodes.ArgMin, body, variables)
