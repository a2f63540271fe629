"""`squeeze()` is a branch on sizes. Where one of them is 1, the code must be proved to compute the
same line, apart from axes of size 1."""

from itertools import combinations

import sympy
from sympy import Basic, S

from symcheck.checking.step import proves
from symcheck.claim import Claim, Relation
from symcheck.language.admit import admit
from symcheck.language.nodes import ONE
from symcheck.language.tree import raw
from symcheck.tensors.tensor import Tensor
from symcheck.tracing.execution import Execution, execute
from symcheck.tracing.standins import table

_MOST_SIZES = 4


def doubt(general: Execution) -> str:
    sizes = sorted(general.run.squeezed, key=str)
    if len(sizes) > _MOST_SIZES:
        return "squeeze may drop too many axes; name the axis"
    for count in range(len(sizes)):
        for ones in combinations(sizes, count + 1):
            if not _holds_at(general, ones):
                at = " = ".join(map(str, ones))
                return f"at {at} = 1 squeeze drops another axis, which may change the result"
    return ""


def _holds_at(general: Execution, ones: tuple[Basic, ...]) -> bool:
    special = execute(general.function, general.arguments, general.run.library, ones)
    if len(special.outputs) != len(general.outputs) or special.run.squeezed - general.run.squeezed:
        return False
    return all(_are_equal(*pair, ones) for pair in zip(general.outputs, special.outputs))


def _are_equal(general: Tensor, special: Tensor, ones: tuple[Basic, ...]) -> bool:
    there = table([size.subs(dict.fromkeys(ones, ONE)) for size in general.shape], general.entry)
    axes = {index: size for index, size in zip(there.indices, there.shape) if size != 1}
    if list(axes.values()) != [size for size in special.shape if size != 1]:
        return False
    places = iter(axes)
    after = special.entry(*(S.Zero if size == 1 else next(places) for size in special.shape))
    facts = [raw(sympy.Eq, size, ONE) for size in ones]
    facts += [raw(sympy.And, i >= 0, i < size) for i, size in axes.items()]
    return proves(Claim(admit(there.body), Relation.EQ, admit(after), tuple(map(admit, facts))))
