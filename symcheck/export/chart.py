"""A small line chart as inline SVG, styled by the page."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from html import escape
from itertools import groupby

Point = tuple[float, float]  # a NaN for y leaves a gap

_WIDTH, _HEIGHT = 380, 210
_LEFT, _RIGHT, _TOP, _BOTTOM = 48, 362, 10, 172
_CURVES = ("first", "second")


@dataclass(frozen=True)
class Axis:
    low: float
    high: float
    logarithmic: bool = False  # the values are then powers of ten

    @classmethod
    def around(cls, values: Sequence[float], logarithmic: bool = False) -> "Axis":
        low, high = min(values), max(values)
        pad = (high - low) * 0.06 or max(abs(high) * 0.1, 1)
        return cls(low - pad, high + pad, logarithmic)

    @property
    def is_drawable(self) -> bool:
        """Whether labels of four digits can tell its ticks apart."""
        return max(abs(self.low), abs(self.high), 1e-290) / 200 < self.high - self.low < 1e300

    def share(self, value: float) -> float:
        return (value - self.low) / (self.high - self.low)

    def ticks(self) -> list[tuple[float, str]]:
        """At most six round values, with their labels."""
        span = self.high - self.low
        unit = 10.0 ** math.floor(math.log10(span / 6))
        step = next(unit * factor for factor in (1, 2, 5, 10) if span / (unit * factor) <= 6)
        step = max(step, 1) if self.logarithmic else step
        counts = range(math.ceil(self.low / step), math.floor(self.high / step) + 1)
        values = [count * step for count in counts]
        labels = (f"1e{value:.0f}" if self.logarithmic else f"{value:.4g}" for value in values)
        return [(value, label.replace("-", "−")) for value, label in zip(values, labels)]


def chart(
    curves: Sequence[Sequence[Point]],
    across: Axis,
    up: Axis,
    *,
    title: str,
    x_label: str,
    dots: bool = False,
    mark: float | None = None,
) -> str:
    """Up to two curves, and perhaps a vertical line at one x."""

    def x(value: float) -> str:
        return f"{_LEFT + across.share(value) * (_RIGHT - _LEFT):.1f}"

    def y(value: float) -> str:
        return f"{_BOTTOM - up.share(value) * (_BOTTOM - _TOP):.1f}"

    parts = [
        f'<text x="{(_LEFT + _RIGHT) / 2}" y="205" text-anchor="middle">{escape(x_label)}</text>'
    ]
    for value, label in across.ticks():
        parts.append(f'<path class="grid" d="M{x(value)} {_TOP}V{_BOTTOM}"/>')
        parts.append(f'<text x="{x(value)}" y="{_BOTTOM + 16}" text-anchor="middle">{label}</text>')
    for value, label in up.ticks():
        parts.append(f'<path class="grid" d="M{_LEFT} {y(value)}H{_RIGHT}"/>')
        parts.append(
            f'<text x="{_LEFT - 5}" y="{y(value)}" dy="4" text-anchor="end">{label}</text>'
        )
    if mark is not None:
        parts.append(f'<path class="mark" d="M{x(mark)} {_TOP}V{_BOTTOM}"/>')
    for name, curve in zip(_CURVES, curves):
        runs = _runs(curve, lambda value: up.low <= value <= up.high)
        path = "".join("M" + " ".join(f"{x(a)},{y(b)}" for a, b in run) for run in runs)
        marked = [(a, b) for run in runs for a, b in run if dots or a == mark or len(run) == 1]
        circles = "".join(f'<circle cx="{x(a)}" cy="{y(b)}" r="3"/>' for a, b in marked)
        parts.append(f'<g class="{name}"><path class="curve" d="{path}"/>{circles}</g>')
    size = f'viewBox="0 0 {_WIDTH} {_HEIGHT}"'
    return f'<svg {size} role="img" aria-label="{escape(title)}">{"".join(parts)}</svg>'


def _runs(curve: Sequence[Point], in_view: Callable[[float], bool]) -> list[list[Point]]:
    return [list(run) for shown, run in groupby(curve, lambda point: in_view(point[1])) if shown]
