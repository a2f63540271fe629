"""Planned terms as the statements of a Python function."""

from collections.abc import Iterator, Sequence

from sympy import Basic, Expr

from symcheck.kernels.graph.nodes import Op
from symcheck.kernels.numpy_backend.in_place import Scratch, in_place
from symcheck.kernels.numpy_backend.schedule import Schedule, Step
from symcheck.kernels.numpy_backend.syntax import NUMPY, contraction
from symcheck.kernels.planning.plan import Plan
from symcheck.kernels.writing.expressions import Binds, Code, relabelled
from symcheck.kernels.writing.modules import wording
from symcheck.kernels.writing.names import Names

_LONGEST_INLINE = 50
_JOINS = {Op.PRODUCT: "np.multiply", Op.LARGEST: "np.maximum"}


class Body:
    """`lines` compute the plan's outputs, whose expressions are `results`.

    Numbers and vectors must arrive as finite floats. `matrices` may be of any real type, and the
    lines refuse a NaN in them.
    """

    def __init__(self, plan: Plan, names: Names, matrices: Sequence[Basic] = ()) -> None:
        self._plan, self._names, self._matrices = plan, names, matrices
        self._rows, self._hints = plan.rows, plan.names
        self._schedule = Schedule([*plan.checks, *(out for out, _ in plan.outputs)], plan.rows)
        self._witnesses = self._chosen_witnesses()
        self._codes: dict[Step, Code] = {}
        self.lines = list(self._preparations())
        self._write()
        self.results = [
            NUMPY.arranged(self._codes[Step(tensor)], axes).text for tensor, axes in plan.outputs
        ]

    def _chosen_witnesses(self) -> dict[Basic, Step]:
        """A NaN in X shows in any sum or product over X, so that is searched in place of X."""
        chosen, schedule = {}, self._schedule
        for symbol in self._matrices:
            carriers = {step for step in schedule.steps if step.tensor.detail == symbol}
            in_blocks, witnesses = any(step.loop for step in carriers), []
            for step in schedule.steps:
                tensor, inputs = step.tensor, schedule.inputs[step]
                if carriers.isdisjoint(inputs):
                    continue
                if tensor.op in (Op.SOLVE, Op.MATRIX):
                    break  # a factorisation would meet the NaN first
                if tensor.op is Op.ADD or tensor.op is Op.MUL and min(tensor.detail) > 0:
                    carriers.add(step)
                elif tensor.op in (Op.CONTRACT, Op.SUM) and (in_blocks or not step.loop):
                    witnesses.append(step)
            else:
                if witnesses:
                    chosen[symbol] = min(witnesses, key=lambda step: (step.loop, step.tensor.rank))
        return chosen

    def _preparations(self) -> Iterator[str]:
        for symbol in self._matrices:
            name = self._names.of(symbol)
            if any(
                read.axis is None and read.tensor.detail == symbol != step.tensor.detail
                for step, inputs in self._schedule.inputs.items()
                for read in inputs
            ):
                yield f"{name} = np.asarray({name}, dtype=float)"
            if symbol not in self._witnesses:
                yield f"require_finite({name!r}, {name}, {name}.sum())"

    def _write(self) -> None:
        schedule = self._schedule
        loops = {step: schedule.loop_of(step) for step in schedule.steps}
        self._named = {*self._witnesses.values()}.union(
            operand
            for step, loop in loops.items()
            for operand in schedule.inputs[step]
            if loop and operand.axis is None
        )
        # Loop k runs after the whole steps of stage k − 1, and before those of stage k.
        times: dict[int, list[Step]] = {}
        for step, loop in loops.items():
            time = 2 * loop - 1 if loop else 2 * schedule.stage(step.tensor, None)
            times.setdefault(time, []).append(step)
        for time, steps in sorted(times.items()):
            if time % 2:
                self._write_loop(steps)
                continue
            for step in steps:
                self._codes[step] = self._step(step, self.lines)
                self.lines += self._searches(step)

    def _write_loop(self, steps: list[Step]) -> None:
        """A function of one block of rows, and the call that joins its results."""
        assert self._rows is not None
        inside: list[str] = []
        after: list[str] = []
        names, parts, joins = [], [], []
        scratch = Scratch(self._schedule)
        for step in steps:
            tensor, written = step.tensor, len(inside)
            code = self._overwrite(step, scratch, inside) or self._step(step, inside)
            scratch.written(step, has_run=len(inside) > written)
            if not step.loop and tensor.op is not Op.REQUIRE:
                name = self._names.new(self._hints.get(tensor, "total"))
                if self._schedule.looped_label(tensor) in tensor.bound:
                    names.append(name)
                    parts.append(code.text)
                    joins.append(_JOINS.get(tensor.op, "np.add"))
                else:
                    self.lines.append(f"{name} = np.empty({self._names.size(self._rows)})")
                    inside.append(f"{name}[rows] = {code.text}")
                code = Code(name, code.axes)
            self._codes[step] = code
            (inside if step.loop else after).extend(self._searches(step))
        block, count = self._names.new("block"), self._names.size(self._rows)
        options = f"width={self._width(steps)}, threads={self._may_share(steps)}"
        if data := [self._names.of(s.tensor.detail) for s in steps if _is_data(s)]:
            options += f", data=[{', '.join(dict.fromkeys(data))}]"
        scatters = (s.tensor for s in steps if s.tensor.op is Op.SCATTER and not s.loop)
        if tables := {self._names.size(tensor.sizes[tensor.own[0]]) for tensor in scatters}:
            options += f", groups={' + '.join(sorted(tables))}"
        call = f"over_blocks({block}, [{', '.join(joins)}], {count}, {options})"
        body = ["    " + line for line in [*inside, f"return [{', '.join(parts)}]"]]
        self.lines += ["", f"def {block}(rows):", *body, ""]
        self.lines += [f"[{', '.join(names)}] = {call}" if names else call, *after]

    def _may_share(self, steps: list[Step]) -> str:
        """Whether threads may share the blocks. BLAS spreads a large product by itself."""
        tests = set()
        for tensor in (step.tensor for step in steps):
            if tensor.op in (Op.SOLVE, Op.MATRIX):
                return "False"
            if len(tensor.sizes) > 2:
                short = [size for size in tensor.sizes if size != self._rows]
                if tensor.op is not Op.CONTRACT or len(short) != 2 or len(tensor.sizes) != 3:
                    return "False"
                tests.add(f"{' * '.join(sorted(map(self._factor, short)))} < 1024")
        return " and ".join(sorted(tests)) or "True"

    def _width(self, steps: list[Step]) -> str:
        """About how many numbers a loop holds for each row."""
        widths = {
            " * ".join(
                self._factor(size)
                for axis, size in enumerate(step.tensor.shape)
                if axis != step.axis
            )
            for step in steps
            if step.loop
        }
        return " + ".join(sorted(widths - {""})) or "1"

    def _factor(self, size: Expr) -> str:
        return self._names.size(size) if size.is_Atom else f"({self._names.size(size)})"

    def _searches(self, step: Step) -> Iterator[str]:
        for symbol, witness in self._witnesses.items():
            if witness == step:
                name = self._names.of(symbol)
                yield f"require_finite({name!r}, {name}, {self._codes[step].text})"

    def _step(self, step: Step, lines: list[str]) -> Code:
        tensor, schedule = step.tensor, self._schedule
        below = [self._codes[each] for each in schedule.inputs[step]]
        if step.axis is not None and schedule.is_slice(tensor, step.axis):
            return self._block(step, below[0], lines)
        if tensor.op is Op.INPUT:
            name = self._names.of(tensor.detail)
            is_int = tensor.detail in self._names.whole_numbers
            return Code(f"np.float64({name})" if is_int else name, tensor.own)
        if tensor.op is Op.REQUIRE:
            lines.append(f"require({below[0].text}, {wording(tensor.detail)!r})")
            return Code("")
        looped = schedule.looped_label(tensor) if step.axis is None else None
        block = step.axis if looped is None else looped

        def size(label: int) -> str:
            if label == block:
                return "rows.stop - rows.start"
            return self._names.size(tensor.sizes[label])

        operands = self._operands(step)
        if tensor.op is Op.CONTRACT:
            code = contraction(tensor.bound, operands[0], operands[1], block)
        else:
            code = NUMPY.expression(tensor, operands, size)
        if looped is not None or not self._deserves_a_name(step, code):
            return code
        name = self._names.new(self._plan.name_for(tensor))
        lines.append(f"{name} = {code.text}")
        return Code(name, code.axes)

    def _operands(self, step: Step) -> list[Code]:
        return relabelled(step.tensor, (self._codes[each] for each in self._schedule.inputs[step]))

    def _overwrite(self, step: Step, scratch: Scratch, lines: list[str]) -> Code | None:
        """Vectors are too short to gain, and what the user named keeps its name."""
        if step.axis is None or step.tensor.rank < 2 or step.tensor in self._hints:
            return None
        for place in scratch.spare(step):
            operands = self._operands(step)
            if statement := in_place(step.tensor, operands, place):
                lines.append(statement)
                return operands[place]
        return None

    def _block(self, step: Step, whole: Code, lines: list[str]) -> Code:
        """A matrix of integers is turned into floats one block at a time."""
        text = f"{whole.within(Binds.ATOM)}[{':, ' * whole.axes.index(step.axis)}rows]"
        if not _is_data(step):
            return Code(text, whole.axes)
        name = self._names.new(f"{whole.text}_rows")
        if self._meets_long_rows(step):
            lines.append(f"{name} = np.ascontiguousarray({text}.T, dtype=float)")
            return Code(name, whole.axes[::-1])
        lines.append(f"{name} = np.asarray({text}, dtype=float)")
        return Code(name, whole.axes)

    def _meets_long_rows(self, block: Step) -> bool:
        """A product such as W @ X.T has the samples last. So should Y, if it is of that shape."""
        products = [
            inputs
            for step, inputs in self._schedule.inputs.items()
            if step.tensor.op is Op.CONTRACT and step.loop == block.loop
            if step.tensor.shape in (block.tensor.shape, block.tensor.shape[::-1])
        ]
        is_plain = block.axis == 0 and block.tensor.rank == 2
        return is_plain and bool(products) and not any(block in inputs for inputs in products)

    def _deserves_a_name(self, step: Step, code: Code) -> bool:
        if code.text.lstrip("-").replace(".", "").isdigit() or code.text == "-np.inf":
            return False
        if self._schedule.uses[step] > 1 or step in self._named or step.tensor in self._hints:
            return True
        return len(code.text) > _LONGEST_INLINE


def _is_data(block: Step) -> bool:
    return block.tensor.op is Op.INPUT and block.tensor.rank > 1
