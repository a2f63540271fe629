"""A line as PyTorch or JAX functions, and such functions as a standalone module.

`steps` is made of operations that the library can differentiate, batch and compile. It also holds
the derived gradients. PyTorch gets the same again as a forward and a backward pass in place.
"""

from collections.abc import Sequence
from functools import partial

from sympy import Basic, Dummy, S

from symcheck.errors import Unsupported
from symcheck.kernels.autodiff_backend.in_place import InPlace
from symcheck.kernels.autodiff_backend.planner import (
    AutodiffPlanner,
    labels_in,
    with_weights_inside,
)
from symcheck.kernels.autodiff_backend.statements import Statements
from symcheck.kernels.autodiff_backend.syntax import Library, library_named
from symcheck.kernels.graph.algebra import mul, spread, symbol, total
from symcheck.kernels.graph.differentiate import derivatives
from symcheck.kernels.graph.nodes import Op, node, upward
from symcheck.kernels.lowering.formula import Lowered
from symcheck.kernels.planning.plan import Output, Plan
from symcheck.kernels.planning.planner import sample_size
from symcheck.kernels.writing import arguments, modules
from symcheck.kernels.writing.expressions import as_tuple
from symcheck.kernels.writing.modules import definition
from symcheck.kernels.writing.names import Names
from symcheck.language.tree import free_symbols

_SEED = Dummy("seed")  # the gradient of whatever follows, by the line
_OURS = (
    *("torch", "jax", "jnp", "special", "Array", "Any", "Callable", "Sequence"),
    *("one", "seed", "needs", "valid", "dtype", "arrays", "sizes", "saved", "found", "slopes"),
)
_TYPING = "from collections.abc import Callable, Sequence\nfrom typing import Any\n\n"


class AutodiffBackend:
    def __init__(self, name: str) -> None:
        self._library = library_named(name)
        self.title = self._library.title
        self.global_names = frozenset([*_OURS, *self._library.runtime.texts])

    def functions(self, lowered: Lowered, value: str, with_grad: str, taken: Names) -> list[str]:
        called = {part: taken.new(f"{value}_{part}") for part in _PARTS}
        names = Names(self.global_names, [value, with_grad, *called.values()])
        return _Writer(self._library, lowered, names, called).functions(value, with_grad)

    def module(self, summary: list[str], definitions: Sequence[str]) -> str:
        library = self._library
        support = library.runtime.needed_by(definitions)
        own = [text.replace("xp.", f"{library.syntax.library}.") for text in support]
        return modules.module(summary, _TYPING + library.imports, [*definitions, *own])


_PARTS = ("arguments", "steps", "forward", "backward")


class _Writer:
    def __init__(
        self, library: Library, lowered: Lowered, names: Names, called: dict[str, str]
    ) -> None:
        self.library, self.lowered, self.names, self.called = library, lowered, names, called
        self.line = with_weights_inside(lowered.grid.term)
        self.parameters = [names.of(each) for each in lowered.formula.symbols]
        layout, roots = lowered.layout, [self.line.tensor, *lowered.requirements]
        lengths = {size for tensor in upward(roots) for size in tensor.sizes}
        lengths |= {index.size for index in lowered.indices}
        lengths |= {size for argument in layout.arguments.values() for size in argument.shape}
        counts = set().union(*map(free_symbols, lengths))
        self.given_sizes = [each for each in layout.arguments if each in counts]
        self.arrays = [each for each in layout.arguments if each not in counts]
        sizes = [*self.given_sizes, *(each.size for each in layout.measurements)]
        self.labels, names.whole_numbers = labels_in(roots) - {*sizes}, {*sizes}
        self.sizes = [names.of(each) for each in sizes]
        self.inputs = ["one", *map(names.of, self.arrays), *self.sizes]
        names.fix(_SEED, "seed")
        if stray := {*lowered.formula.wrt}.difference(self.arrays):
            raise Unsupported(f"a derivative by the size {stray.pop()}")

    def functions(self, value: str, with_grad: str) -> list[str]:
        lowered, called, wrt = self.lowered, self.called, self.lowered.formula.wrt
        is_torch = self.library.syntax.library == "torch"
        # JAX needs forward mode too, which a gradient gives only for a scalar.
        wanted = self.arrays if is_torch or not lowered.indices else []
        try:
            outputs = self._outputs(wanted)
        except Unsupported:  # the library may still have a rule
            wanted, outputs = [], self._outputs(wrt)
        passes = self._passes(outputs) if wanted and is_torch else []
        derived = f"({called['forward']}, {called['backward']})" if passes else str(bool(wanted))
        ranks = [len(lowered.layout.arguments[each].axes) for each in self.arrays]
        start = f"dtype, one, arrays, sizes = {called['arguments']}({', '.join(self.parameters)})"
        shared = f"one, arrays, {ranks}, sizes"
        lines = [start, f"found = evaluated({called['steps']}, {derived}, {shared})"]
        about = modules.description(lowered, self.names, "a scalar")
        made = [definition(value, self.parameters, about, [*lines, f"return {self._result()}"])]
        if wrt:
            places = [(wanted or wrt).index(each) for each in wrt]
            slopes = [
                f"shaped_as({self.names.of(each)}, cast(slopes[{place}], dtype))"
                for place, each in enumerate(wrt)
            ]
            gradients = as_tuple(slopes) if lowered.formula.several else slopes[0]
            call = f"with_gradients({called['steps']}, {places}, {shared})"
            lines = [start, f"found, *slopes = {call}", f"return {self._result()}, {gradients}"]
            about = modules.gradient_description(lowered, self.names, value)
            made.append(definition(with_grad, self.parameters, about, lines))
        return [*made, self._arguments(), self._steps(outputs), *passes]

    def _outputs(self, symbols: Sequence[Basic]) -> list[Output]:
        """The line, and the gradients of its inner product with the seed."""
        indices = self.lowered.indices
        whole = node(Op.HOLD, [spread(self.line, indices)])
        weighted = total(mul(symbol(_SEED, indices), whole), indices)
        variables = [self.lowered.scope.array(each).term for each in symbols]
        slopes = derivatives(weighted, variables, stores=True)
        return [
            ("line", self.line, indices),
            *((f"grad_{s.name}", x, v.indices) for s, x, v in zip(symbols, slopes, variables)),
        ]

    def _plan(self, outputs: list[Output], guarded: bool) -> Plan:
        lowered, integers = self.lowered, self.labels | self.names.whole_numbers
        planner = partial(AutodiffPlanner, integers=integers, guarded=guarded)
        rows = sample_size(lowered.layout, lowered.formula.wrt)
        return Plan(outputs, rows, lowered.requirements, lowered.scope.names, planner)

    def _steps(self, outputs: list[Output]) -> str:
        body = Statements(self._plan(outputs, True), self.library.syntax, self.names.copy())
        (first, line), (second, slopes) = body.for_line(), body.for_gradients()
        about = ["The line, and the seed's product with its derivative by each array in `needs`."]
        lines = [*first, *second, f"return {line}, {slopes}"]
        return definition(self.called["steps"], ["needs", "seed", *self.inputs], about, lines)

    def _passes(self, outputs: list[Output]) -> list[str]:
        integers = self.labels | self.names.whole_numbers
        body = InPlace(self._plan(outputs, False), self.library.syntax, self.names.copy(), integers)
        first, line = body.for_line()
        saved = f"[{', '.join(['valid', *(body.codes[tensor].text for tensor in body.saved)])}]"
        second, slopes = body.for_gradients()
        return [
            definition(
                self.called["forward"],
                self.inputs,
                ["The line, and what the backward pass needs. Autograd must not see this."],
                [*first, f"return {line}, {saved}"],
            ),
            definition(
                self.called["backward"],
                ["needs", "seed", "saved", *self.inputs],
                ["The first derivatives. Autograd must not see this."],
                [f"{saved} = saved", *second, f"return {slopes}"],
            ),
        ]

    def _arguments(self) -> str:
        lowered, names = self.lowered, self.names
        arrays = [names.of(each) for each in self.arrays]
        listed, named = ", ".join(arrays), ", ".join(f"{name!r}: {name}" for name in arrays)
        labels = sorted(map(names.of, self.labels))
        lines = [f"{name} = as_size({name!r}, {name})" for name in map(names.of, self.given_sizes)]
        lines.append(f"dtype, one, [{listed}] = as_arrays({{{named}}}, labels={labels})")
        if lowered.is_entrywise:
            lines.append(f"one, {listed} = as_entries(one, {{{named}}})")
        else:
            lines += arguments.statements(lowered.layout, lowered.formula.wrt, names)
        lines.append(f"return dtype, one, [{listed}], [{', '.join(self.sizes)}]")
        return definition(self.called["arguments"], self.parameters, [arguments.ABOUT], lines)

    def _result(self) -> str:
        lowered, text = self.lowered, "cast(found, dtype)"
        if any(lowered.unit_axes):
            return (
                f"{text}[..., {', '.join('None' if unit else ':' for unit in lowered.unit_axes)}]"
            )
        vectors = [each for each in lowered.layout.arguments.values() if len(each.axes) == 1]
        if lowered.is_column and vectors and all(each.shape[1:] == (S.One,) for each in vectors):
            return f"as_given({text}, [{', '.join(self.names.of(v.symbol) for v in vectors)}])"
        return text
