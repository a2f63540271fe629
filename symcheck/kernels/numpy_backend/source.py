"""A line as NumPy functions, and such functions as a standalone module."""

import ast
import inspect
from collections.abc import Sequence
from functools import cache

from sympy import Basic

from symcheck.kernels.graph.differentiate import derivatives
from symcheck.kernels.graph.nodes import upward
from symcheck.kernels.lowering.formula import Lowered
from symcheck.kernels.numpy_backend.audit import decimals, floats, replay, verdict
from symcheck.kernels.numpy_backend.audit.backward_stability import is_backward_stable
from symcheck.kernels.numpy_backend.audit.steps import plan_lines
from symcheck.kernels.numpy_backend.statements import Body
from symcheck.kernels.numpy_backend.syntax import RESERVED, RUNTIME
from symcheck.kernels.planning.plan import Output, Plan
from symcheck.kernels.planning.planner import sample_size
from symcheck.kernels.writing import arguments, modules
from symcheck.kernels.writing.expressions import as_tuple
from symcheck.kernels.writing.modules import definition, indented
from symcheck.kernels.writing.names import Names

AUDIT_HEADING = (
    "# The audit: it finds results that rounding has spoiled, and computes them again.\n\n"
)
_AUDIT = (replay, floats, decimals, verdict)


class NumPyBackend:
    title = "NumPy"
    global_names = RESERVED.union(*map(vars, _AUDIT))

    def functions(self, lowered: Lowered, value: str, with_grad: str, taken: Names) -> list[str]:
        return _Writer(lowered, value, with_grad, taken).functions()

    def module(self, summary: list[str], definitions: Sequence[str]) -> str:
        support = RUNTIME.needed_by(definitions, also=("product_of_others", "running_totals"))
        imports, audit = _audit_source()
        if any("special" in modules.names_in(code) for code in definitions):
            imports += "\nfrom scipy import special"
        return modules.module(summary, imports, [*definitions, *support, AUDIT_HEADING + audit])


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


class _Writer:
    def __init__(self, lowered: Lowered, value: str, with_grad: str, taken: Names) -> None:
        self.lowered, self.formula, self.layout = lowered, lowered.formula, lowered.layout
        self.value, self.with_grad = value, with_grad
        self.checker = taken.new(f"{value}_arguments")
        self.plans = {name: taken.new(f"{name}_plan") for name in (value, with_grad)}
        self.names = Names(RESERVED, [value, with_grad, self.checker, *self.plans.values()])
        self.parameters = [self.names.of(symbol) for symbol in self.formula.symbols]
        self.sizes = [self.names.of(each.size) for each in self.layout.measurements]
        self.names.whole_numbers = {each.size for each in self.layout.measurements}

    def functions(self) -> list[str]:
        lowered, names = self.lowered, self.names
        pairs = [self._function(self.value, (), modules.description(lowered, names, "a float"))]
        if wrt := self.formula.wrt:
            about = modules.gradient_description(lowered, names, self.value)
            pairs.append(self._function(self.with_grad, wrt, about))
        made = [function for function, _ in pairs]
        if self.parameters and not lowered.is_entrywise:
            body = arguments.statements(self.layout, wrt, names)
            lines = [*body, f"return {', '.join(self.parameters + self.sizes)}"]
            made.append(definition(self.checker, self.parameters, [arguments.ABOUT], lines))
        return made + [plan for _, plan in pairs]

    def _function(self, name: str, wrt: Sequence[Basic], about: list[str]) -> tuple[str, str]:
        """The function, and the one that gives its plan to the audit."""
        lowered, names, entrywise = self.lowered, self.names.copy(), self.lowered.is_entrywise
        line, variables = lowered.grid.term, [lowered.scope.array(symbol).term for symbol in wrt]
        outputs: list[Output] = [("line", line, lowered.indices)]
        for symbol, variable, slope in zip(wrt, variables, derivatives(line, variables)):
            outputs.append((f"grad_{symbol.name}", slope, variable.indices))
        rows = sample_size(self.layout, self.formula.wrt)
        shapes = [names.new(f"{symbol.name}_shape") for symbol in wrt]
        lines = [f"{shape} = np.shape({names.of(symbol)})" for shape, symbol in zip(shapes, wrt)]
        column = self._column_test(names, lines)
        matrices = [s for s, each in self.layout.arguments.items() if len(each.axes) > 1]
        plan = Plan(outputs, rows, lowered.requirements, lowered.scope.names)
        body = Body(plan, names, matrices)

        given, inputs = ", ".join(self.parameters), self.parameters + self.sizes
        if entrywise:
            keywords = ", ".join(f"{each}={each}" for each in self.parameters)
            lines.append(f"[{given}] = as_entries({keywords})")
        elif given:
            lines.append(f"{', '.join(inputs)} = {self.checker}({given})")
        in_floats = names.new("in_floats")
        lines += ["", f"def {in_floats}({', '.join(inputs)}):"]
        lines += indented([*body.lines, f"return [{', '.join(body.results)}]", ""])
        results = [names.new("found" if place else "found_line") for place in range(len(outputs))]
        options = ", entrywise=True" * entrywise
        for place, each in enumerate(self.layout.measurements):
            if rows is not None and rows.free_symbols == {each.size}:
                options = f", samples={len(self.parameters) + place}"
        if not entrywise and all(is_backward_stable(term) for _, term, _ in outputs):
            options += ", stable=True"
        call = f"audited({in_floats}, {self.plans[name]}, [{', '.join(inputs)}]{options})"
        lines.append(f"[{', '.join(results)}] = {call}")
        value, *slopes = map(self._to_every_entry, results, outputs) if entrywise else results
        if any(lowered.unit_axes):
            key = ("None" if is_unit else ":" for is_unit in lowered.unit_axes)
            value = f"np.asarray({value})[{', '.join(key)}]"
        returned = f"result({value}{column})"
        if wrt:
            slopes = [
                f"gradient({slope}, {shape}, {results[0]})" for slope, shape in zip(slopes, shapes)
            ]
            returned += f", {as_tuple(slopes)}" if self.formula.several else f", {slopes[0]}"
        function = definition(name, self.parameters, about, [*lines, f"return {returned}"])
        about = [f"The steps of `{name}`, for the audit."]
        steps = definition(self.plans[name], inputs, about, plan_lines(plan, inputs, names))
        return f'@np.errstate(all="ignore")\n{function}', steps

    def _to_every_entry(self, text: str, output: Output) -> str:
        leaves = (tensor for tensor in upward([output[1].tensor]) if not tensor.operands)
        if any(tensor.detail in self.layout.arguments for tensor in leaves):
            return text
        return f"np.full({self.parameters[0]}.shape, {text})"

    def _column_test(self, names: Names, lines: list[str]) -> str:
        """A vector comes back as a column if the vectors came in as columns."""
        vectors = [names.of(s) for s, each in self.layout.arguments.items() if len(each.axes) == 1]
        if not vectors or not self.lowered.is_column:
            return ""
        name = names.new("column")
        lines.append(f"{name} = " + " and ".join(f"np.ndim({vector}) == 2" for vector in vectors))
        return f", {name}"
