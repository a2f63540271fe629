"""The patterns of einops, such as "b t (h d) -> b h t d"."""

import re
from collections.abc import Callable
from math import prod
from typing import Any

from symcheck.errors import ShapeError
from symcheck.tracing.rules import reductions, shapes
from symcheck.tracing.rules.table import rule
from symcheck.tracing.standins import StandIn, lift
from symcheck.tracing.state import refuse

_REDUCTIONS: dict[str, Callable[..., StandIn]] = {
    **{"sum": reductions.total, "mean": reductions.mean},
    **{"max": reductions.largest, "min": reductions.smallest},
}


def _groups(side: str, batch: list[str]) -> list[list[str]]:
    """The names that make up each axis."""
    parts = re.findall(r"\([^)]*\)|[^\s()]+", side.replace("...", " ".join(batch)))
    return [[name for name in part.strip("()").split() if name != "1"] for part in parts]


@rule("reduce", "einops")
def _reduce(x: Any, pattern: str, reduction: Any, /, **lengths: Any) -> StandIn:
    left, _, right = pattern.partition("->")
    batch = [f"#{k}" for k in range(lift(x).rank - len(_groups(left, [])))] * ("..." in left)
    old, new = _groups(left, batch), _groups(right, batch)
    names, wanted = sum(old, []), sum(new, [])
    if len(old) != lift(x).rank or any(name.isdigit() for name in names + wanted):
        raise ShapeError(f'"{pattern}" does not name each axis of the shape {lift(x).sizes}')
    for group, size in zip(old, shapes.shape(x)):
        for name in (name for name in group if name not in lengths):
            lengths[name] = size // prod(lengths[other] for other in group if other != name)
        shapes.reshape(shapes.broadcast_to(0, size), [lengths[name] for name in group])
    x = shapes.reshape(x, [lengths[name] for name in names])
    if dropped := [place for place, name in enumerate(names) if name not in wanted]:
        x = (_REDUCTIONS.get(reduction) or refuse(f"the reduction {reduction}"))(x, dropped)
    x = shapes.permute(
        x, [[n for n in names if n in wanted].index(n) for n in wanted if n in names]
    )
    if added := [place for place, name in enumerate(wanted) if name not in names]:
        x = shapes.broadcast_to(shapes.expand_dims(x, added), [lengths[name] for name in wanted])
    return shapes.reshape(x, [prod(lengths[name] for name in group) for group in new])


rule("rearrange repeat", "einops")(
    lambda x, pattern, /, **lengths: _reduce(x, pattern, None, **lengths)
)
