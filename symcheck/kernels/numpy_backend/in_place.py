"""Arithmetic in place on a block's own matrices, so that few of them compete for the cache.

A matrix is overwritten only if the block made it, and no code that has yet to run reads it. Such
code may be a view of it, or an expression that waits to be written into a later line.
"""

import re
from collections import Counter
from collections.abc import Sequence

from symcheck.kernels.graph.nodes import Op, Tensor
from symcheck.kernels.numpy_backend.schedule import Schedule, Step
from symcheck.kernels.numpy_backend.syntax import NUMPY
from symcheck.kernels.writing.expressions import Code


class Scratch:
    """Is told of each step in the order that they are written."""

    def __init__(self, schedule: Schedule) -> None:
        self._inputs = schedule.inputs
        self._readers_left = Counter(schedule.uses)
        self._reads: dict[Step, set[Step]] = {}  # a step that made an array reads itself

    def spare(self, step: Step) -> list[int]:
        """The places of those operands whose memory this step may take over."""
        inputs = self._inputs[step]
        left = self._readers_left - Counter(inputs)
        needed = set().union(*(reads for each, reads in self._reads.items() if left[each]))
        return [
            place
            for place, each in enumerate(inputs)
            if each in self._reads.get(each, set()) - needed
        ]

    def written(self, step: Step, has_run: bool) -> None:
        self._readers_left.subtract(self._inputs[step])
        if step.tensor.op is Op.REQUIRE:
            return
        if has_run and _makes_an_array(step.tensor):
            self._reads[step] = {step}
        else:
            self._reads[step] = set().union(*(self._reads.get(s, ()) for s in self._inputs[step]))


def _makes_an_array(tensor: Tensor) -> bool:
    """A new one, of floats. Other operations may hand back their operand, or a view of it."""
    if tensor.op is Op.CALL:
        return bool(
            re.fullmatch(
                r"np\.(?!logical)\w+\(\{0}\)",
                NUMPY.template(tensor.detail.array, len(tensor.operands)),
            )
        )
    if tensor.op in (Op.ADD, Op.MUL):
        return len(tensor.operands) > 1
    return tensor.op in (Op.CONTRACT, Op.SUM, Op.PRODUCT, Op.LARGEST)


def in_place(tensor: Tensor, operands: Sequence[Code], place: int) -> str | None:
    """A statement that leaves the tensor in the operand at this place."""
    target = operands[place]
    if tensor.op not in (Op.ADD, Op.MUL) or len(target.axes) != tensor.rank or len(operands) < 2:
        return None
    others = [code for at, code in enumerate(operands) if at != place]
    numbers = [*tensor.detail]
    own = numbers.pop(place)
    other = NUMPY.arranged(others[0], target.axes).text
    match tensor.op, own, numbers:
        case Op.ADD, 1, [1 | -1 as sign]:
            return f"{target.text} {'+' if sign == 1 else '-'}= {other}"
        case Op.ADD, -1, [1]:
            return f"np.subtract({other}, {target.text}, out={target.text})"
        case Op.MUL, 1, [-1]:
            return f"{target.text} /= {other}"
        case Op.MUL, 1, _ if max(numbers) > 0:
            return f"{target.text} *= {NUMPY.product(numbers, others, target.axes).text}"
    return None
