"""Planned terms as the statements of a Python function."""

from collections.abc import Callable, Sequence

from sympy import Basic, Expr

from symcheck.kernels.algebra import spread
from symcheck.kernels.expressions import Binds, Code, arranged, expression
from symcheck.kernels.lower import Complaint
from symcheck.kernels.names import Names
from symcheck.kernels.planner import Planner
from symcheck.kernels.schedule import Schedule, Step
from symcheck.kernels.tensors import Index, Op, Tensor, Term, node

Output = tuple[str, Term, Sequence[Index]]  # a name for it, the term, and the array's axes

_LONGEST_INLINE = 50
_ACCUMULATORS = {
    Op.PRODUCT: ("1.0", "{0} *= {1}"),
    Op.LARGEST: ("-np.inf", "{0} = np.maximum({0}, {1})"),
}
_STEMS = {Op.ADD: "u", Op.MUL: "p", Op.CONTRACT: "z", Op.SUM: "total", Op.LARGEST: "largest"}


class Body:
    """`lines` compute the outputs, whose expressions are `results`."""

    def __init__(
        self,
        outputs: Sequence[Output],
        requirements: dict[Tensor, Complaint],
        names: Names,
        rows: Expr | None,
        hints: dict[Tensor, str],
        wording: Callable[[Complaint], str],
        finds_nan: bool = True,
    ) -> None:
        self.lines: list[str] = []
        self.seen_finite: set[Basic] = set()  # matrices whose NaNs the lines themselves find
        self._names, self._rows, self._wording = names, rows, wording
        self._codes: dict[Step, Code] = {}
        self._finds_nan = finds_nan

        planner = Planner([*requirements, *(term.tensor for _, term, _ in outputs)], rows, hints)
        checks = []
        for tensor, complaint in requirements.items():
            condition = planner.planned(tensor.term())
            checks.append(node(Op.REQUIRE, [condition], complaint, bound=condition.indices))
        terms = [spread(planner.planned(term), axes) for _, term, axes in outputs]
        self._hints = {t.tensor: name for t, (name, _, _) in zip(terms, outputs)} | planner.names
        self._schedule = Schedule([term.tensor for term in checks + terms], rows)
        self._write()
        self.results = [
            arranged(self._codes[Step(term.tensor)], [term.indices.index(i) for i in axes]).text
            for term, (_, _, axes) in zip(terms, outputs)
        ]

    def _write(self) -> None:
        schedule = self._schedule
        loops = {step: schedule.loop_of(step) for step in schedule.steps}
        self._outlives = {
            operand
            for step, loop in loops.items()
            for operand in schedule.inputs[step]
            if loop and operand.axis is None
        }
        # Loop k runs after the whole steps of stage k − 1, and before those of stage k.
        times = {
            step: 2 * loop - 1 if loop else 2 * schedule.stage(step.tensor, None)
            for step, loop in loops.items()
        }
        for time in sorted({*times.values()}):
            steps = [step for step in schedule.steps if times[step] == time]
            inside: list[str] = []
            for step in steps:
                self._codes[step] = self._step(step, inside if time % 2 else self.lines, time % 2)
            if inside:
                self.lines.append(f"for rows in row_blocks({self._block_arguments(steps)}):")
                self.lines += ["    " + line for line in inside]

    def _block_arguments(self, steps: list[Step]) -> str:
        assert self._rows is not None
        widths = {
            " * ".join(
                text if size.is_Atom else f"({text})"
                for axis, size in enumerate(step.tensor.shape)
                if axis != step.axis and (text := self._names.size(size))
            )
            for step in steps
            if step.axis is not None
        }
        return f"{self._names.size(self._rows)}, width={' + '.join(sorted(widths - {''})) or 1}"

    def _step(self, step: Step, lines: list[str], in_loop: int) -> Code:
        tensor, schedule = step.tensor, self._schedule
        below = [self._codes[each] for each in schedule.inputs[step]]
        if step.axis is not None and schedule.is_slice(tensor, step.axis):
            slots = ":, " * below[0].axes.index(step.axis) + "rows"
            return Code(f"{below[0].within(Binds.ATOM)}[{slots}]", below[0].axes)
        if tensor.op is Op.INPUT:
            name = self._names.of(tensor.detail)
            is_int = tensor.detail in self._names.whole_numbers
            return Code(f"np.float64({name})" if is_int else name, tensor.own)
        if tensor.op is Op.REQUIRE:
            lines.append(f"require({below[0].text}, {self._wording(tensor.detail)!r})")
            return Code("")
        block = schedule.summed_label(tensor) if step.axis is None else step.axis

        def size(label: int) -> str:
            return (
                "rows.stop - rows.start"
                if label == block
                else self._names.size(tensor.sizes[label])
            )

        operands = [
            code._replace(axes=tuple([labels[axis] for axis in code.axes]))
            for code, (_, labels) in zip(below, tensor.operands)
        ]
        code = expression(tensor, operands, size, block)
        unchecked = self._unchecked_matrices(tensor)
        if in_loop and step.axis is None:
            name = self._name(tensor)
            start, update = _ACCUMULATORS.get(tensor.op, ("0.0", "{0} += {1}"))
            self.lines.append(f"{name} = {start}")
            lines.append(update.format(name, code.text))
        elif unchecked or self._deserves_a_name(step, code):
            name = self._name(tensor)
            lines.append(f"{name} = {code.text}")
        else:
            return code
        for place in unchecked:
            symbol = tensor.operands[place][0].detail
            lines.append(f"require_finite({self._names.of(symbol)!r}, {below[place].text}, {name})")
        return Code(name, code.axes)

    def _unchecked_matrices(self, tensor: Tensor) -> list[int]:
        """A NaN in X shows in X @ w, so that smaller product is checked in place of X."""
        places = []
        if tensor.op is Op.CONTRACT and self._finds_nan:
            for place, (operand, _) in enumerate(tensor.operands):
                if operand.op is Op.INPUT and operand.rank > 1:
                    if operand.detail not in self.seen_finite:
                        self.seen_finite.add(operand.detail)
                        places.append(place)
        return places

    def _deserves_a_name(self, step: Step, code: Code) -> bool:
        if len(code.text) < 8 and code.text.lstrip("-")[:1].isdigit() and " " not in code.text:
            return False
        shared = self._schedule.uses[step] > 1 or step in self._outlives
        return shared or step.tensor in self._hints or len(code.text) > _LONGEST_INLINE

    def _name(self, tensor: Tensor) -> str:
        stem = getattr(tensor.detail, "name", None) or _STEMS.get(tensor.op, tensor.op.name.lower())
        return self._names.new(self._hints.get(tensor, stem))
