"""Lines and reports, as people read them."""

from typing import Any

from symcheck.language.admit import as_sympy
from symcheck.printing.printer import Printer

__all__ = ["Printer", "latex", "text"]


def text(line: Any) -> str:
    """A line as one line of Unicode text.

    >>> from sympy import MatrixSymbol
    >>> X, Y, beta = MatrixSymbol("X", 5, 2), MatrixSymbol("Y", 5, 1), MatrixSymbol("beta", 2, 1)
    >>> text(X.T * (Y - X * beta))
    'Xᵀ(Y − Xβ)'
    """
    line = as_sympy(line)
    return Printer([line]).text(line)


def latex(line: Any) -> str:
    r"""A line as LaTeX, for amsmath and amssymb.

    >>> from sympy import Symbol
    >>> print(latex(1 / (1 - Symbol("beta_hat"))))
    \frac{1}{1 - \hat{\beta}}
    """
    line = as_sympy(line)
    return Printer([line]).latex(line)
