"""A line as Python functions, and such functions as a standalone module."""

import ast
import inspect
import re
import textwrap
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache

from sympy import Basic, IndexedBase, S

from symcheck import printing
from symcheck.errors import InputError, Unsupported
from symcheck.kernels.graph.differentiate import derivatives
from symcheck.kernels.graph.functions import INVERSE
from symcheck.kernels.graph.nodes import upward
from symcheck.kernels.lowering.assumptions import flags_of, require_assumptions, require_flags
from symcheck.kernels.lowering.lines import Complaint, Scope, is_computed
from symcheck.kernels.lowering.signature import (
    Argument,
    Axes,
    require_values,
    signature,
    with_axes_bound,
)
from symcheck.kernels.numpy_backend import arguments, runtime
from symcheck.kernels.numpy_backend.audit import decimals, floats, replay, verdict
from symcheck.kernels.numpy_backend.audit.benign import is_backward_stable
from symcheck.kernels.numpy_backend.audit.steps import plan_lines
from symcheck.kernels.numpy_backend.statements import Body, Output
from symcheck.kernels.planning.lookups import with_lookups_shared
from symcheck.kernels.planning.planner import sample_size
from symcheck.kernels.writing.expressions import as_tuple
from symcheck.kernels.writing.names import Names, docstring
from symcheck.printing import legend
from symcheck.printing.unicode import as_text

_INDENT = "    "
_WIDTH = 92


@dataclass(frozen=True)
class Formula:
    """All that a kernel is made from. The expressions are admitted."""

    line: Basic
    symbols: tuple[Basic, ...]
    wrt: tuple[Basic, ...] = ()
    assumptions: tuple[Basic, ...] = ()
    several: bool = False  # whether the gradients come as a tuple
    remarks: tuple[str, ...] = ()
    axes: Axes = ()  # where the line is an entry of a tensor


@dataclass(frozen=True)
class FunctionNames:
    value: str = "value"
    value_and_grad: str = "value_and_grad"
    arguments: str = "checked_arguments"
    plan: str = "plan_of_value"
    plan_with_grad: str = "plan_of_value_and_grad"


def functions(formula: Formula, called: FunctionNames) -> list[str]:
    try:
        return _Writer(formula, called).functions()
    except RecursionError:
        raise Unsupported("a line that is nested too deep for a kernel") from None


def module(summary: list[str], definitions: Sequence[str]) -> str:
    """The definitions, with the imports and the parts of `runtime` that they need."""
    code = re.sub(r'(?s)""".*?(?<!\\)(?:\\\\)*"""', "", "\n".join(definitions))
    support = map(_support_source, _support(code + " product_of_others( running_totals("))
    imports, audit = _audit_source()
    if "special." in code:
        imports += "\nfrom scipy import special"
    head = "\n".join([*docstring(summary, ""), "", imports])
    return "\n\n\n".join([head, *definitions, *support, AUDIT_HEADING + audit]) + "\n"


AUDIT_HEADING = (
    "# The audit: it finds results that rounding has spoiled, and computes them again.\n\n"
)
_AUDIT = (replay, floats, decimals, verdict)
AUDIT_NAMES = frozenset(name for part in _AUDIT for name in vars(part))


@cache
def _audit_source() -> tuple[str, str]:
    """What the audit imports from outside symcheck, and the rest of its text."""
    imports, texts = set(), []
    for text in map(inspect.getsource, _AUDIT):
        heads = [s for s in ast.parse(text).body if isinstance(s, ast.Import | ast.ImportFrom)]
        for head in heads:
            source = getattr(head, "module", "")
            if not source.startswith("symcheck"):
                start = f"from {source} import" if source else "import"
                imports |= {f"{start} {ast.unparse(name)}" for name in head.names}
        texts.append("\n".join(text.splitlines()[heads[-1].end_lineno :]).strip())
    return "\n".join(sorted(imports)), "\n\n\n".join(texts)


def _support(code: str) -> list[str]:
    needed = [code]
    found: set[str] = set()
    while needed:
        new = {*re.findall(r"(?<![\w.])(\w+)\(", needed.pop())} & _SUPPORT.keys() - found
        found |= new
        needed += map(_support_source, new)
    return [name for name in _SUPPORT if name in found]


_SUPPORT = {name: value for name, value in vars(runtime).items() if inspect.isfunction(value)}


@cache
def _support_source(name: str) -> str:
    return inspect.getsource(_SUPPORT[name]).rstrip()


def _brief(line: Basic, longest: int) -> str:
    return textwrap.shorten(printing.text(line), longest, placeholder=" …")


def _defined(line: Basic) -> Iterator[str]:
    """The line, and what its names stand for."""
    printer = printing.Printer([line])
    yield textwrap.shorten(printer.text(line), 600, placeholder=" …")
    for named in legend.definitions(printer.names):
        meaning = as_text(legend.definition(printer.flat, named))
        yield "where " + textwrap.shorten(meaning, 300, placeholder=" …")


def _wording(complaint: Complaint) -> str:
    return complaint.sentence.replace("{}", _brief(complaint.subject, 120))


def _definition(name: str, parameters: list[str], about: list[str], body: list[str]) -> str:
    header = f"def {name}({', '.join(parameters)}):"
    return "\n".join(
        [header, *docstring(about, _INDENT), *(line and _INDENT + line for line in body)]
    )


class _Writer:
    def __init__(self, formula: Formula, called: FunctionNames) -> None:
        self.formula, self.called = formula, called
        whole = with_axes_bound(formula.line, formula.axes)
        self.layout = signature([whole], formula.symbols, formula.wrt)
        require_values(whole, self.layout)
        self.scope = Scope(self.layout)
        require_flags(self.scope)
        flags = dict(self.scope.requirements)
        inner, outer = self.scope, []
        for index, size in formula.axes:
            inner, own = inner.running(index, S.Zero, size - 1)
            outer.append(own)
        grid = inner.grid(formula.line).fresh()
        self.indices = (*(index for index in outer if index is not None), *grid.indices)
        self.grid = grid._replace(term=with_lookups_shared(grid.term))
        domain = dict(self.scope.requirements)
        self.scope.requirements.clear()
        self.checked = require_assumptions(self.scope, formula.assumptions, [self.grid.term.tensor])
        self.requirements = flags | self.scope.requirements | domain | flags
        for tensor in upward([self.grid.term.tensor]):
            if tensor.detail is INVERSE:  # the solve that the line needs anyway will tell
                self.requirements.pop(is_computed(tensor.term()).tensor, None)
        if formula.wrt and self.indices:
            raise InputError(
                "wrt= needs a scalar line; for a vector, take the kernel of jacobian()"
            )

        self.names = Names(frozenset(vars(called).values()))
        self.parameters = [self.names.of(symbol) for symbol in formula.symbols]
        self.sizes = [self.names.of(each.size) for each in self.layout.measurements]
        self.names.whole_numbers = {each.size for each in self.layout.measurements}
        tensors = list(upward([self.grid.term.tensor, *self.requirements]))
        self.entrywise = not (
            self.indices
            or not self.parameters
            or any(tensor.sizes for tensor in tensors)
            or any(argument.shape for argument in self.layout.arguments.values())
        )

    def functions(self) -> list[str]:
        called = self.called
        pairs = [self._function(called.value, called.plan, ())]
        if self.formula.wrt:
            pairs += [
                self._function(called.value_and_grad, called.plan_with_grad, self.formula.wrt)
            ]
        made = [function for function, _ in pairs]
        if self.parameters and not self.entrywise:
            body = arguments.statements(self.layout, self.formula.wrt, self.names)
            about = ["The arguments as arrays, and the sizes that they show."]
            lines = [*body, f"return {', '.join(self.parameters + self.sizes)}"]
            made.append(_definition(self.called.arguments, self.parameters, about, lines))
        return made + [plan for _, plan in pairs]

    def _function(self, name: str, plan: str, wrt: Sequence[Basic]) -> tuple[str, str]:
        """The function, and the one that gives its plan to the audit."""
        names = self.names.copy()
        variables = [self.scope.array(symbol).term for symbol in wrt]
        outputs: list[Output] = [("line", self.grid.term, self.indices)]
        for symbol, variable, slope in zip(wrt, variables, derivatives(self.grid.term, variables)):
            outputs.append((f"grad_{symbol.name}", slope, variable.indices))
        rows = sample_size(self.layout, self.formula.wrt)
        shapes = [names.new(f"{symbol.name}_shape") for symbol in wrt]
        lines = [f"{shape} = np.shape({names.of(symbol)})" for shape, symbol in zip(shapes, wrt)]
        column = self._column_test(names, lines)
        matrices = [s for s, each in self.layout.arguments.items() if len(each.axes) > 1]
        body = Body(outputs, names, rows, self.requirements, _wording, self.scope.names, matrices)

        given = ", ".join(self.parameters)
        if self.entrywise:
            keywords = ", ".join(f"{each}={each}" for each in self.parameters)
            lines.append(f"[{given}] = as_entries({keywords})")
        elif given:
            lines.append(
                f"{', '.join(self.parameters + self.sizes)} = {self.called.arguments}({given})"
            )
        inputs, in_floats = self.parameters + self.sizes, names.new("in_floats")
        inner = [*body.lines, f"return [{', '.join(body.results)}]"]
        lines += ["", f"def {in_floats}({', '.join(inputs)}):"]
        lines += [*(line and _INDENT + line for line in inner), ""]
        results = [names.new("found" if place else "found_line") for place in range(len(outputs))]
        options = ", entrywise=True" * self.entrywise
        for place, each in enumerate(self.layout.measurements):
            if rows is not None and rows.free_symbols == {each.size}:
                options = f", samples={len(self.parameters) + place}"
        if not self.entrywise and all(is_backward_stable(term) for _, term, _ in outputs):
            options += ", stable=True"
        call = f"audited({in_floats}, {plan}, [{', '.join(inputs)}]{options})"
        lines.append(f"[{', '.join(results)}] = {call}")
        value, *slopes = results
        if self.entrywise:
            value, *slopes = map(self._to_every_entry, results, outputs)
        elif any(size == 1 for _, size in self.formula.axes):
            key = ("None" if size == 1 else ":" for _, size in self.formula.axes)
            value = f"np.asarray({value})[{', '.join(key)}]"
        elif self.grid.row is None and self.grid.column is not None:
            value = f"({value})[None, :]"
        returned = f"result({value}{column})"
        if wrt:
            slopes = [
                f"gradient({slope}, {shape}, {results[0]})" for slope, shape in zip(slopes, shapes)
            ]
            returned += f", {as_tuple(slopes)}" if self.formula.several else f", {slopes[0]}"
        lines.append(f"return {returned}")
        definition = _definition(name, self.parameters, self._description(wrt), lines)
        about = [f"The steps of `{name}`, for the audit."]
        steps = _definition(plan, inputs, about, plan_lines(body, inputs, names))
        return f'@np.errstate(all="ignore")\n{definition}', steps

    def _to_every_entry(self, text: str, output: Output) -> str:
        if any(
            tensor.detail in self.layout.arguments
            for tensor in upward([output[1].tensor])
            if not tensor.operands
        ):
            return text
        return f"np.full({self.parameters[0]}.shape, {text})"

    def _column_test(self, names: Names, lines: list[str]) -> str:
        """A vector comes back as a column if the vectors came in as columns."""
        vectors = [names.of(s) for s, each in self.layout.arguments.items() if len(each.axes) == 1]
        if not vectors or self.grid.row is None or self.grid.column is not None:
            return ""
        name = names.new("column")
        lines.append(f"{name} = " + " and ".join(f"np.ndim({vector}) == 2" for vector in vectors))
        return f", {name}"

    def _description(self, wrt: Sequence[Basic]) -> list[str]:
        formula = self.formula
        if wrt:
            by = ", ".join(map(self.names.of, wrt))
            return [f"`{self.called.value}` and its gradient by {by}, shaped as {by} was given."]
        lines = [part for text in _defined(formula.line) for part in textwrap.wrap(text, _WIDTH)]
        lines = lines or [""]
        for remark in formula.remarks:
            lines += ["", *textwrap.wrap(remark, _WIDTH)]
        if self.parameters:
            lines += ["", *map(self._describe, self.layout.arguments.values())]
        for assumption in formula.assumptions:
            verb = "Assumes, and checks:" if assumption in self.checked else "Assumes, unchecked:"
            lines += [""] * (assumption is formula.assumptions[0]) + [
                f"{verb} {_brief(assumption, 200)}"
            ]
        shape = [size for _, size in formula.axes] or self.grid.shape
        sizes = [self.names.size(size, False) for size in shape]
        returns = "a float" + ", or an array if an argument is one" * self.entrywise
        if self.indices:
            returns = (
                f"shape ({sizes[0]},)"
                if self.grid.column is None and not formula.axes
                else f"shape ({', '.join(sizes)})"
            )
        return [*lines, "", f"Returns {returns}."]

    def _describe(self, argument: Argument) -> str:
        symbol = argument.symbol
        facts = [
            f"shape {arguments.shape(argument, self.names)}" if argument.axes else "a number",
            *flags_of(symbol),
        ]
        if isinstance(symbol, IndexedBase):
            starts = ", ".join(self.names.size(start, False) for start in argument.starts)
            facts.append(f"its first entry is {self.names.of(symbol)}[{starts}]")
        return f"{self.names.of(symbol)}: {', '.join(facts)}"
