"""The plots of the HTML page."""

import math

from symcheck.export.chart import Axis, chart
from symcheck.export.sides import Sides, sides
from symcheck.printing.account import Account
from symcheck.printing.boxes import EQUALS, row
from symcheck.printing.layout import Layout
from symcheck.printing.unicode import as_text
from symcheck.printing.web import maths
from symcheck.report import KernelCheck, StepResult


def figures(whole: Account, step: StepResult) -> str:
    if found := sides(step, whole.report.assumptions):
        return _two_sides(found, whole.layout)
    return _finite_differences(step.kernel_check) if step.kernel_check else ""


def _two_sides(found: Sides, layout: Layout) -> str:
    curves = found.before, found.after
    shown = [(x, y) for curve in curves for x, y in curve if math.isfinite(y)]
    across = Axis.around([x for x, _ in shown])
    up = Axis.around(_in_view(sorted(y for _, y in shown), [y for x, y in shown if x == found.at]))
    if not (across.is_drawable and up.is_drawable):
        return ""
    name = as_text(layout(found.variable).box)
    drawing = chart(
        curves,
        across,
        up,
        title=f"both lines against {name}",
        x_label=name,
        dots=bool(found.variable.is_integer),
        mark=found.at,
    )
    held = ", ".join(
        maths(row(layout(symbol).box, EQUALS, layout(value).box), display=False)
        for symbol, value in found.held
    )
    return (
        f'<figure>{drawing}<figcaption><span class="key first">the line above</span> '
        f'<span class="key second">this line</span><br>'
        f"The dotted line marks the counterexample{f'; {held} throughout' * bool(held)}."
        "</figcaption></figure>"
    )


def _in_view(ordered: list[float], marked: list[float]) -> list[float]:
    """The marked heights and the bulk of the others, so that a pole does not flatten the rest."""
    bulk = [ordered[len(ordered) // 5], ordered[-1 - len(ordered) // 5], *marked]
    span = max(bulk) - min(bulk)
    return [y for y in ordered if min(bulk) - span <= y <= max(bulk) + span]


def _finite_differences(check: KernelCheck) -> str:
    """Where the gradient is right, the error falls with the step until rounding takes over."""
    points = [
        (math.log10(size), math.log10(max(error, 1e-17)))
        for size, error in sorted(check.error_by_step_size)
        if size > 0 and math.isfinite(error)
    ]
    if not points:
        return ""
    sizes, errors = zip(*points)
    title = "finite-difference error against step size"
    axes = Axis.around(sizes, True), Axis.around([*errors, 0, min(errors) - 1], True)
    drawing = chart([points], *axes, title=title, x_label="step size", dots=True)
    error = "" if check.gradient_error is None else f" {check.gradient_error:.0e}"
    return (
        f"<details{' open' * (not check.passed)}><summary>finite-difference error{error}</summary>"
        f"<figure>{drawing}<figcaption>The relative {title}.</figcaption></figure></details>"
    )
