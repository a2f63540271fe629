"""Named definitions, which stay folded in print and are expanded in proofs."""

from collections.abc import Callable
from inspect import signature
from typing import Any

from sympy import Basic, Dummy, Expr, MatrixSymbol

from symcheck.language.admit import admit
from symcheck.language.nodes import Composite
from symcheck.language.notation import named
from symcheck.language.shapes import shape_of
from symcheck.language.tree import fresh_like, is_variable, substitute
from symcheck.language.written import as_written


def define(label: str, body: Any) -> Any:
    """Give a name to a value, or to a function that prints as z[i] → zᵢ or pi(x) → π(x).

    The label is read as a symbol's name is: "beta^*", "xbar", "sigma^2".

    >>> from sympy import Symbol, exp
    >>> sigma = define("sigma", lambda t: 1 / (1 + exp(-t)))
    >>> sigma(Symbol("z")).free_symbols
    {z}
    """
    if callable(body) and not isinstance(body, Basic):
        if signature(body).parameters:
            return Definition(label, body)
        body = as_written(body)
    return body.named(label) if isinstance(body, Composite) else named(label, admit(body))


class Definition:
    """A named function. On a matrix, use `elementwise(definition, M)`."""

    def __init__(self, label: str, body: Callable[..., Any]) -> None:
        self.label = label
        self._body = body
        self._values: dict[tuple[Expr, ...], Expr] = {}

    def __call__(self, *arguments: Any) -> Expr:
        arguments = tuple(map(admit, arguments))
        return named(self.label, self._value(arguments), arguments=arguments)

    def __getitem__(self, key: Any) -> Expr:
        subscripts = tuple(map(admit, key if isinstance(key, tuple) else (key,)))
        return named(self.label, self._value(subscripts), subscripts=subscripts)

    def _value(self, arguments: tuple[Expr, ...]) -> Expr:
        if arguments not in self._values:
            # Stand-ins first, so that a sum in the body cannot capture an argument's index.
            stand_ins = [_stand_in(argument) for argument in arguments]
            body = admit(as_written(self._body, *stand_ins))
            self._values[arguments] = substitute(body, dict(zip(stand_ins, arguments)))
        return self._values[arguments]


def _stand_in(argument: Expr) -> Expr:
    if is_variable(argument):
        return fresh_like(argument)
    shape = shape_of(argument)
    return fresh_like(MatrixSymbol("M", *shape)) if shape else Dummy("t", real=True)
