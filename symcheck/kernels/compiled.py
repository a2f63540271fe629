"""`kernel`: from a line to NumPy functions."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from types import FunctionType
from typing import Any

import sympy
from sympy import Basic

from symcheck.derivation import Derivation, Line
from symcheck.errors import InputError, Unsupported
from symcheck.kernels import source
from symcheck.kernels.signature import default_symbols
from symcheck.language.admit import admit
from symcheck.language.tree import free_symbols, is_variable
from symcheck.language.written import as_written

_SUMMARY = ["A NumPy kernel made by symcheck. It runs without symcheck or SymPy."]


class Kernel:
    """Runs `source`, and nothing else."""

    def __init__(self, code: str, args: Sequence[str]) -> None:
        self.source = code
        self.args = tuple(args)

    @cached_property
    def _module(self) -> dict[str, Any]:
        namespace: dict[str, Any] = {"__name__": "kernel"}
        exec(compile(self.source, "<kernel>", "exec"), namespace)
        return namespace

    def __call__(self, /, *arrays: Any, **named: Any) -> Any:
        """The value of the line."""
        return self._module["value"](*arrays, **named)

    def value_and_grad(self, /, *arrays: Any, **named: Any) -> tuple[Any, Any]:
        """The value and the gradient, as `scipy.optimize.minimize(..., jac=True)` takes them."""
        if "value_and_grad" not in self._module:
            raise InputError("this kernel has no gradient: make it with wrt=")
        return self._module["value_and_grad"](*arrays, **named)

    def grad(self, /, *arrays: Any, **named: Any) -> Any:
        """The gradient alone."""
        return self.value_and_grad(*arrays, **named)[1]

    def __reduce__(self) -> tuple:
        return Kernel, (self.source, self.args)

    def __repr__(self) -> str:
        return f"<kernel of {', '.join(self.args) or 'no argument'}>"


def kernel(expr: Any, args: Any = None, wrt: Any = None, assume: Any = ()) -> Kernel:
    """Fast and stable NumPy code for a line, or for the last line of a derivation.

    `args` lists the symbols in the order that the arrays will come; sizes are read off the arrays.
    `wrt` is one of them, or a list. Each call checks its data against `assume`.

    >>> from sympy import Sum, exp, log, symbols
    >>> from symcheck import dot, matrix, vector
    >>> n, d, i = symbols("n d i", integer=True)
    >>> X, y, w = matrix("X", n, d), vector("y", n), vector("w", d)
    >>> z = dot(w, X[i])
    >>> k = kernel(Sum(log(1 + exp(z)) - y[i] * z, (i, 0, n - 1)), args=[w, X, y], wrt=w)
    >>> k.value_and_grad([800], [[1], [-1]], [0, 0])
    (800.0, array([1.]))
    """
    assumptions = [_admitted(fact) for fact in _listed(assume)]
    remarks: tuple[str, ...] = ()
    if isinstance(expr, Derivation):
        assumptions += [fact.value for fact in expr.assumptions if fact.value is not None]
        remarks = (f"The last line of the derivation: {expr.name}",)
        line = computable(_last_line(expr))
    else:
        line = computable(_admitted(expr))
    variables = tuple(_listed(wrt))
    symbols = tuple(default_symbols([line], variables) if args is None else _listed(args))
    for variable in variables:
        if not isinstance(variable, Basic) or variable not in symbols:
            raise InputError(f"wrt={variable} must be one of args")
    several = isinstance(wrt, list | tuple)
    formula = source.Formula(line, symbols, variables, tuple(assumptions), several, remarks)
    code = source.module(_SUMMARY, source.functions(formula, source.FunctionNames()))
    return Kernel(code, [symbol.name for symbol in symbols])


def computable(line: Basic) -> Basic:
    """Of a solved equation such as β = (XᵀX)⁻¹XᵀY, the solution; any other line as it is."""
    if isinstance(line, sympy.Eq):
        for unknown, solution in (line.args, line.args[::-1]):
            if _is_unknown(unknown) and unknown not in free_symbols(solution):
                return solution
    return line


def _is_unknown(side: Basic) -> bool:
    return is_variable(side) or side.is_Pow and is_variable(side.base) and side.exp.is_Integer


def _last_line(derivation: Derivation) -> Basic:
    step = derivation.steps[-1] if derivation.steps else None
    if step and step.expected == "refuted":
        if isinstance(step.correction, Derivation):
            return _last_line(step.correction)
        if step.correction is None:
            raise InputError("the last line is a declared erratum", step.line.location)
    last = derivation.first if step is None else step.line
    if step and step.expected == "refuted" and isinstance(step.correction, Line):
        last = step.correction
    if last is None:
        raise InputError(f'"{derivation.name}" has no line', derivation.location)
    if last.value is None:
        raise Unsupported(last.obstacle)
    return last.value


def _admitted(value: Any) -> Basic:
    return admit(as_written(value) if isinstance(value, FunctionType) else value)


def _listed(items: Any) -> list:
    if items is None:
        return []
    return (
        [items] if isinstance(items, Basic | str) or not isinstance(items, Iterable) else [*items]
    )
