"""Lines and reports, as people read them."""

from typing import Any

from symcheck.language.admit import as_sympy
from symcheck.printing.authors import current_notation, restated
from symcheck.printing.printer import Printer

__all__ = ["Printer", "latex", "text"]


def text(line: Any, is_subscript: bool = False) -> str:
    """A line as one line of Unicode text.

    >>> from sympy import MatrixSymbol
    >>> X, Y, beta = MatrixSymbol("X", 5, 2), MatrixSymbol("Y", 5, 1), MatrixSymbol("beta", 2, 1)
    >>> text(X.T * (Y - X * beta))
    'Xᵀ(Y − Xβ)'
    """
    printer, line = _prepared(line, is_subscript)
    return printer.text(line)


def latex(line: Any) -> str:
    r"""A line as LaTeX, for amsmath and amssymb.

    >>> from sympy import Symbol
    >>> print(latex(1 / (1 - Symbol("beta_hat"))))
    \frac{1}{1 - \hat{\beta}}
    """
    printer, line = _prepared(line, is_subscript=False)
    return printer.latex(line)


def _prepared(line: Any, is_subscript: bool) -> tuple[Printer, Any]:
    """While a step of a document is checked, a line is printed in its author's notation."""
    notation = current_notation(line := as_sympy(line))
    line = restated(line, notation, is_subscript)
    return Printer([line], notation.quotations if notation else None), line
