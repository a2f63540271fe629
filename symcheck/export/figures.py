"""The plots of the HTML page."""

import math

from symcheck.export.chart import Axis, chart
from symcheck.printing.account import Account
from symcheck.report import KernelCheck, StepResult


def figures(whole: Account, step: StepResult) -> str:
    return _finite_differences(step.kernel_check) if step.kernel_check else ""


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
