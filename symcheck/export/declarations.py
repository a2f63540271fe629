"""The `% symcheck:` comments with which exported LaTeX reads back to the same steps."""

from collections.abc import Iterator

from sympy import Basic, IndexedBase
from sympy.assumptions import AppliedPredicate

from symcheck.language.nodes import Independent
from symcheck.language.shapes import shape_of
from symcheck.printing import legend
from symcheck.printing.account import Account
from symcheck.printing.boxes import Binds
from symcheck.printing.layout import Layout
from symcheck.printing.prose import for_pdflatex
from symcheck.printing.tex import as_latex

_SAYABLE = ("positive", "negative", "nonnegative", "nonpositive", "nonzero", "integer", "random")


def comment(clause: str) -> str:
    return f"% symcheck: {clause}"


def declarations(whole: Account) -> Iterator[str]:
    layout, names = whole.layout, whole.layout.names
    first = max((step.notation.first for step in whole.report.steps if step.notation), default=0)
    yield f"reset; exact; from {first}"
    if names.quotations:
        return
    # Sizes come before the matrices that have them.
    for variable in sorted(names.variables, key=lambda variable: bool(variable.is_Matrix)):
        yield f"{_latex(layout, variable)} {_kind(layout, variable)}"
    for name in names.functions:
        yield f"{for_pdflatex(as_latex(name.box))} function"
    for named in reversed(legend.definitions(names)):
        yield f"define {for_pdflatex(as_latex(legend.definition(layout, named)))}"
    for fact in (*whole.report.assumptions, *(statement for _, statement in whole.report.cited)):
        yield _assumption(layout, fact)


def heading(whole: Account) -> str:
    """No comment can declare a document's quotations, so such a chain is not read back."""
    return "skip" if whole.layout.names.quotations else f"name {whole.title}"


def variables(layout: Layout, symbols: tuple[Basic, ...]) -> str:
    return "variables " + _latex(layout, *symbols)


def _latex(layout: Layout, *lines: Basic) -> str:
    return for_pdflatex(as_latex(layout.listed(lines)))


def _kind(layout: Layout, variable: Basic) -> str:
    said = [flag for flag in legend.flags(variable) if flag in _SAYABLE]
    if shape := shape_of(variable):
        rows, columns = (for_pdflatex(as_latex(layout(n).closed(Binds.POWER).box)) for n in shape)
        said.append(f"vector {rows}" if shape[1] == 1 else rf"matrix {rows} \times {columns}")
    elif isinstance(variable, IndexedBase):
        said.append("sequence")
    return " ".join(said) or "real"


def _assumption(layout: Layout, fact: Basic) -> str:
    if isinstance(fact, AppliedPredicate):
        name = fact.function.name.replace("_", " ").replace("fullrank", "full rank")
        return f"{_latex(layout, *fact.arguments)} {name}"
    if isinstance(fact, Independent):
        return f"{_latex(layout, *fact.args)} independent"
    return f"assume {_latex(layout, fact)}"
