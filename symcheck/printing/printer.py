"""Prints lines that belong together, so that a name means one thing throughout."""

from collections.abc import Iterable, Mapping

from sympy import Basic

from symcheck.printing import arrays, operators, probability, statements, values
from symcheck.printing.layout import Layout
from symcheck.printing.names import Names, Quotation
from symcheck.printing.prose import for_pdflatex
from symcheck.printing.tex import as_latex
from symcheck.printing.unicode import as_text

RULES = values.RULES | operators.RULES | statements.RULES | probability.RULES | arrays.RULES


class Printer:
    """Distinct symbols that share a name are told apart across all the lines given.

    >>> from sympy import Symbol
    >>> x, other = Symbol("x"), Symbol("x", positive=True)
    >>> Printer([x, other]).text(other)
    'x′'
    """

    def __init__(
        self, lines: Iterable[Basic], quotations: Mapping[str, Quotation] | None = None
    ) -> None:
        self.names = Names(lines, quotations)
        self.flat = Layout(self.names, RULES, stacked=False)
        self.stacked = Layout(self.names, RULES, stacked=True)

    def text(self, line: Basic) -> str:
        return as_text(self.flat(line).box)

    def latex(self, line: Basic) -> str:
        return for_pdflatex(as_latex(self.stacked(line).box))
