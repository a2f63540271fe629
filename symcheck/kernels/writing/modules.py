"""Generated functions as a module that stands alone, and their documentation."""

import ast
import textwrap
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from pathlib import Path

from sympy import Basic, IndexedBase

from symcheck import printing
from symcheck.kernels.lowering.assumptions import flags_of
from symcheck.kernels.lowering.formula import Lowered
from symcheck.kernels.lowering.lines import Complaint
from symcheck.kernels.lowering.signature import Argument
from symcheck.kernels.writing import arguments
from symcheck.kernels.writing.names import Names, docstring
from symcheck.printing import legend
from symcheck.printing.unicode import as_text

INDENT = "    "
_WIDTH = 92


class Runtime:
    """The functions and classes of some files, as text. Of two with one name, the later counts."""

    def __init__(self, *paths: Path) -> None:
        self.texts: dict[str, str] = {}
        for text in (path.read_text(encoding="utf-8") for path in paths):
            lines = text.splitlines()
            for part in ast.parse(text).body:
                if isinstance(part, ast.FunctionDef | ast.ClassDef):
                    self.texts[part.name] = "\n".join(lines[part.lineno - 1 : part.end_lineno])

    def needed_by(self, definitions: Iterable[str], also: Iterable[str] = ()) -> list[str]:
        found: set[str] = set()
        pending = {*also}.union(*map(names_in, definitions))
        while new := pending & self.texts.keys() - found:
            found |= new
            pending = set().union(*(names_in(self.texts[name]) for name in new))
        return [text for name, text in self.texts.items() if name in found]


@lru_cache(maxsize=256)
def names_in(code: str) -> set[str]:
    return {part.id for part in ast.walk(ast.parse(code)) if isinstance(part, ast.Name)}


def module(summary: list[str], imports: str, parts: Sequence[str]) -> str:
    return "\n\n\n".join(["\n".join([*docstring(summary, ""), "", imports]), *parts]) + "\n"


def indented(lines: Iterable[str]) -> list[str]:
    return [line and INDENT + line for line in lines]


def definition(name: str, parameters: Sequence[str], about: list[str], body: list[str]) -> str:
    header = f"def {name}({', '.join(parameters)}):"
    return "\n".join([header, *docstring(about, INDENT), *indented(body)])


def wording(complaint: Complaint) -> str:
    return complaint.sentence.replace("{}", _brief(complaint.subject, 120))


def description(lowered: Lowered, names: Names, number: str) -> list[str]:
    """The line, its arguments, assumptions and result. `number` says what a scalar comes as."""
    formula, grid = lowered.formula, lowered.grid
    lines = [part for text in _defined(formula.line) for part in textwrap.wrap(text, _WIDTH)] or [
        ""
    ]
    for remark in formula.remarks:
        lines += ["", *textwrap.wrap(remark, _WIDTH)]
    if formula.symbols:
        lines += ["", *(_described(each, names) for each in lowered.layout.arguments.values())]
    lines += [""] * bool(formula.assumptions)
    for assumption in formula.assumptions:
        verb = "Assumes, and checks:" if assumption in lowered.checked else "Assumes, unchecked:"
        lines.append(f"{verb} {_brief(assumption, 200)}")
    sizes = [names.size(size, False) for size in [size for _, size in formula.axes] or grid.shape]
    returns = number + ", or an array if an argument is one" * lowered.is_entrywise
    if lowered.indices:
        is_vector = grid.column is None and not formula.axes
        returns = f"shape ({sizes[0]},)" if is_vector else f"shape ({', '.join(sizes)})"
    return [*lines, "", f"Returns {returns}."]


def gradient_description(lowered: Lowered, names: Names, value: str) -> list[str]:
    by = ", ".join(map(names.of, lowered.formula.wrt))
    return [f"`{value}` and its gradient by {by}, shaped as {by} was given."]


def _brief(line: Basic, longest: int) -> str:
    return textwrap.shorten(printing.text(line), longest, placeholder=" …")


def _defined(line: Basic) -> Iterator[str]:
    """The line, and what its names stand for."""
    printer = printing.Printer([line])
    yield textwrap.shorten(printer.text(line), 600, placeholder=" …")
    for named in legend.definitions(printer.names):
        meaning = as_text(legend.definition(printer.flat, named))
        yield "where " + textwrap.shorten(meaning, 300, placeholder=" …")


def _described(argument: Argument, names: Names) -> str:
    symbol = argument.symbol
    facts = [f"shape {arguments.shape(argument, names)}" if argument.axes else "a number"]
    facts += flags_of(symbol)
    if isinstance(symbol, IndexedBase):
        starts = ", ".join(names.size(start, False) for start in argument.starts)
        facts.append(f"its first entry is {names.of(symbol)}[{starts}]")
    return f"{names.of(symbol)}: {', '.join(facts)}"
