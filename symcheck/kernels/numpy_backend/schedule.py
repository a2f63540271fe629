"""Orders the work, and cuts sums over the samples into blocks of rows.

All the sums that do not wait for each other share one loop. Each block of X is then still in the
cache when the gradient reads it again, and no temporary is longer than a block.
"""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from sympy import Expr

from symcheck.kernels.graph.nodes import Op, Tensor
from symcheck.kernels.planning.contractions import SOLVE

_REDUCTIONS = (Op.SUM, Op.CONTRACT, Op.PRODUCT, Op.LARGEST, Op.SCATTER, Op.REQUIRE)


class Step(NamedTuple):
    """A whole tensor, or one block along its `axis`, inside the given loop."""

    tensor: Tensor
    axis: int | None = None
    loop: int = 0


class Schedule:
    def __init__(self, roots: Sequence[Tensor], rows: Expr | None) -> None:
        self._rows = rows
        self._whole: set[Tensor] = set()
        self._build(roots)
        # What must exist whole is sliced rather than computed a second time.
        blocked = {step.tensor for step in self.steps if step.axis is not None}
        self._whole = {step.tensor for step in self.steps if step.axis is None}
        if any(tensor.operands for tensor in self._whole & blocked):
            self._build(roots)

    def _build(self, roots: Sequence[Tensor]) -> None:
        self._stages: dict[tuple[Tensor, int | None], int] = {}
        self._wide: dict[tuple[Tensor, int], bool] = {}
        self.inputs: dict[Step, list[Step]] = {}
        self.steps: list[Step] = []
        self.uses: Counter[Step] = Counter()
        for root in roots:
            self._visit(Step(root))

    def _visit(self, step: Step) -> None:
        self.uses[step] += 1
        if step not in self.inputs:
            loop = self.loop_of(step)
            below = self._below(step.tensor, step.axis)
            self.inputs[step] = [Step(t, axis, 0 if axis is None else loop) for t, axis in below]
            for each in self.inputs[step]:
                self._visit(each)
            self.steps.append(step)

    def loop_of(self, step: Step) -> int:
        """The loop that computes the step, or 0."""
        if step.axis is None and self.looped_label(step.tensor) is not None:
            return self.stage(step.tensor, None)
        return step.loop

    def stage(self, tensor: Tensor, axis: int | None) -> int:
        """How many loops must have run before this is known."""
        if (tensor, axis) not in self._stages:
            stage = max((self.stage(*below) for below in self._below(tensor, axis)), default=0)
            loops = axis is None and self.looped_label(tensor) is not None
            self._stages[tensor, axis] = stage + loops
        return self._stages[tensor, axis]

    def looped_label(self, tensor: Tensor) -> int | None:
        """The label of the samples, if the tensor is made from one block of rows after another.

        The blocks are added up if the label is bound, and laid end to end if it is not.
        """
        if self._rows is None or tensor.op not in _REDUCTIONS:
            return None
        for label in tensor.bound:
            if tensor.sizes[label] == self._rows and self._reads_matrix(tensor, label):
                return label
        if tensor.shape == (self._rows,) and not tensor.own:
            wide = (each for each, labels in tensor.operands if each.rank > 1 and 0 in labels)
            if any(each.operands and each not in self._whole for each in wide):
                return 0
        return None

    def is_slice(self, tensor: Tensor, axis: int) -> bool:
        """Whether a block is cut from the whole, rather than made from blocks of the operands."""
        factorises_samples = tensor.op is Op.SOLVE and (
            tensor.detail is not SOLVE or self._rows in tensor.sizes[tensor.rank :]
        )
        return (
            axis in tensor.own
            or tensor.op in (Op.DIAGONAL, Op.CHAIN)
            or factorises_samples
            or tensor in self._whole
        )

    def _reads_matrix(self, tensor: Tensor, label: int) -> bool:
        if (tensor, label) not in self._wide:
            self._wide[tensor, label] = any(
                operand.rank > 1 or not self.is_slice(operand, 0) and self._reads_matrix(operand, 0)
                for operand, labels in tensor.operands
                if label in labels
            )
        return self._wide[tensor, label]

    def _below(self, tensor: Tensor, axis: int | None) -> list[tuple[Tensor, int | None]]:
        if axis is not None and self.is_slice(tensor, axis):
            return [(tensor, None)]
        label = self.looped_label(tensor) if axis is None else axis
        return [
            (operand, labels.index(label) if label in labels else None)
            for operand, labels in tensor.operands
        ]
