"""Keeps a result in floats if magnified rounding errors leave it alone, or else uses decimals."""

import decimal
import warnings
from collections.abc import Callable, Sequence
from contextlib import suppress
from math import prod
from typing import Any

import numpy as np

from symcheck.kernels.numpy_backend.audit.decimals import ShakenDecimals
from symcheck.kernels.numpy_backend.audit.floats import (
    LARGEST_FLOAT,
    MAGNIFIED_ROUNDING,
    ShakenArguments,
    ShakenFloats,
)
from symcheck.kernels.numpy_backend.audit.replay import Arithmetic, KernelPlan, replay_plan

# Sizes are those of the plan's largest step, in operations.
SMALL_PLAN = 2_000  # gets its digits even if the last bits of the data decide them
LARGE_PLAN = 100_000  # is audited on some of its samples
MOST_FLOATS_HELD = 50_000_000
AUDITED_SAMPLES = 48
AUDITED_AXIS = 1000  # of the other sizes
MOST_DIGITS = 5000
DECIMAL_BUDGET = 30_000_000  # in additions of short decimals, for each run


def audited(
    in_floats: Callable[..., list[Any]],
    plan_for: Callable[..., KernelPlan],
    arguments: Sequence[Any],
    samples: int | None = None,
    entrywise: bool = False,
    stable: bool = False,
) -> list[Any]:
    """The line and its gradients. `samples` is the place of the argument that counts them.

    A `stable` line cancels only as far as the last bits of its data decide its value.
    """
    events: set[str] = set()
    try:
        with np.errstate(over="call", under="call", call=lambda event, _: events.add(event)):
            found = in_floats(*arguments)
    except ValueError:  # a part that rounds to 0, or past it, can seem to leave the domain
        plan, copies = plan_for(*arguments), np.size(arguments[0]) if entrywise else 1
        if not may_be_defined(plan, arguments, copies):
            raise
        if exact := in_decimals(plan, arguments, copies):
            return exact
        raise
    stable = stable and not events and any(np.size(x) > SMALL_PLAN for x in arguments)
    if stable and all(np.isfinite(x).all() and x.any() for x in map(np.asarray, found)):
        return found
    plan = plan_for(*arguments)
    if entrywise:
        return audited_entries(found, plan, arguments)

    size = max(prod(step.sizes) for step in plan.steps)
    if size > LARGE_PLAN and samples is not None and not left_the_range(found, plan, events):
        fewer = [min(x, AUDITED_AXIS) if isinstance(x, int) else x for x in arguments]
        solved = {step.sizes[0] for step in plan.steps if step.op == "solve"} - {arguments[samples]}
        fewer[samples] = min(
            arguments[samples], AUDITED_SAMPLES + min(max([0, *solved]), AUDITED_AXIS)
        )
        with suppress(ValueError, IndexError):  # the line may make no sense on so few
            thin = plan_for(*fewer)
            if not is_doubtful(replay_plan(thin, fewer, Arithmetic()), thin, fewer, size):
                return found
    if plan.floats_held > MOST_FLOATS_HELD:
        return with_a_warning(found) if samples is not None else found
    try:
        if not is_doubtful(found, plan, arguments, size):
            return found
    except ValueError:  # noise has made a matrix singular, so the data's last bits matter
        if size > SMALL_PLAN:
            return found
    return in_decimals(plan, arguments) or with_a_warning(found)


def may_be_defined(plan: KernelPlan, arguments: Sequence[Any], copies: int) -> bool:
    """Whether a refusal is worth a second look."""
    held = plan.floats_held * copies
    if held > MOST_FLOATS_HELD or any(size < 0 for step in plan.steps for size in step.sizes):
        return False
    if not all(np.isfinite(x).all() for x in arguments):
        return False
    if held <= 10 * SMALL_PLAN:
        return True
    for sign in (1, -1):
        with suppress(ValueError, OverflowError):
            return bool(replay_plan(plan, arguments, ShakenFloats(sign), checks=True))
    return False


def left_the_range(found: list[Any], plan: KernelPlan, events: set[str]) -> bool:
    """Tails underflow all the time, and do no harm that a few samples would not show."""
    if "overflow" in events or not all(np.isfinite(x).all() for x in found):
        return True
    is_long = any(step.op in ("product", "others", "matrix") for step in plan.steps)
    return not np.any(found[0]) or bool(events) and is_long


def spreads_of(
    found: list[Any], plan: KernelPlan, arguments: Sequence[Any], small: bool
) -> list[Any]:
    """How far magnified rounding errors move each entry. A jump may lie on either side."""
    spreads: list[Any] = [0.0] * len(found)
    for sign in (1, -1):
        try:
            shaken = replay_plan(plan, arguments, ShakenFloats(sign, wary=small))
        except OverflowError:  # of a constant
            return [np.full(np.shape(x), np.inf) for x in found]
        for place, (x, y) in enumerate(zip(found, shaken)):
            if not small:
                y = np.where(abs(y) > 0.8 * LARGEST_FLOAT, y * np.inf, y)
            spreads[place] = np.maximum(spreads[place], np.where(x == y, 0, abs(x - y)))
        if not plan.jumps and all(spread.all() for spread in spreads):
            break
    return spreads


def lost_digits(spread: Any, scale: Any, growth: float) -> Any:
    """Where rounding errors have grown by more than this."""
    return ~(spread <= growth * MAGNIFIED_ROUNDING * np.minimum(scale, LARGEST_FLOAT) + 1e-308)


def is_doubtful(found: list[Any], plan: KernelPlan, arguments: Sequence[Any], size: int) -> bool:
    small, growth = size <= SMALL_PLAN, 2.0**12 if size <= SMALL_PLAN else 2.0**18
    spreads, moved = spreads_of(found, plan, arguments, small), None
    for place, (x, spread) in enumerate(zip(found, spreads)):
        if lost_digits(spread, abs(x) if small else np.abs(x).max(initial=0), growth).any():
            if small or not np.isfinite(spread).all():
                return True
            # A gradient cancels at an optimum, but by no more than the data's own rounding.
            moved = moved or replay_plan(plan, arguments, ShakenArguments())
            if not spread.max() <= 1024 * np.abs(moved[place] - x).max():
                return True
        if not np.isfinite(found[0]).any():
            break  # an infinite line has no gradient
    return False


def audited_entries(found: list[Any], plan: KernelPlan, arguments: Sequence[Any]) -> list[Any]:
    """For a line of scalars, only the doubtful entries are computed again."""
    doubtful = np.zeros(np.shape(arguments[0]), dtype=bool)
    for x, spread in zip(found, spreads_of(found, plan, arguments, small=True)):
        doubtful |= lost_digits(spread, abs(x), 2.0**12)
    if not doubtful.any():
        return found
    found = [np.array(np.broadcast_to(x, doubtful.shape)) for x in found]
    places = np.flatnonzero(doubtful)
    for some in np.array_split(places, 1 + len(places) // 64):
        if not (exact := in_decimals(plan, [x.flat[some] for x in arguments], len(some))):
            return with_a_warning(found)
        for x, entries in zip(found, exact):
            x.flat[some] = entries
    return found


def with_a_warning(found: list[Any]) -> list[Any]:
    if np.isfinite(found[0]).any():
        warning = "rounding may have spoiled this result, and it cannot be computed more exactly"
        warnings.warn(warning, RuntimeWarning, stacklevel=4)
    return found


def in_decimals(plan: KernelPlan, arguments: Sequence[Any], copies: int = 1) -> list[Any] | None:
    """With ever more digits, until rounding leaves the floats alone. None if that is too costly."""
    sizes = [(step.op, prod(step.sizes), step) for step in plan.steps]
    plain = sum(
        size * (max(step.sizes) if op in ("matrix", "solve") else 1 if op == "contract" else 8)
        for op, size, step in sizes
        if op != "chain"
    )
    calls = sum(size for op, size, step in sizes if op == "call" and step.detail.kind != "selects")
    may_tie = any(step.op == "call" and step.detail.kind == "jumps" for step in plan.steps)
    # Both runs could lose a whole term beside an argument that is huge.
    largest = max([1, *(float(np.max(np.abs(x), initial=1)) for x in arguments)])
    digits, unsettled = 40 + int(np.log10(largest)), False
    while copies * (plain * digits / 40 + 100 * calls * (digits / 40) ** 2) <= DECIMAL_BUDGET:
        if digits > MOST_DIGITS:
            break
        wide = decimal.Context(digits, Emin=decimal.MIN_EMIN, Emax=decimal.MAX_EMAX, traps=[])
        with decimal.localcontext(wide):
            try:
                found = settled_outputs(plan, arguments, may_tie, unsettled and may_tie)
            except ImportError:  # mpmath, for a function that `decimal` lacks
                return None
        if found:
            return found
        if not may_tie or digits < 1000 or unsettled:
            digits, unsettled = 3 * digits, False
        else:
            unsettled = True
    return None


def settled_outputs(
    plan: KernelPlan, arguments: Sequence[Any], may_tie: bool, ties: bool
) -> list[Any] | None:
    """The outputs, if noise in the last digits changes none. Raises a refusal that is as steady."""

    def outcome(sign: int) -> list[Any] | ValueError:
        try:
            return replay_plan(plan, arguments, ShakenDecimals(sign, ties), checks=True)
        except ValueError as refusal:
            return refusal

    found = outcome(0)
    for sign in (1, -1):
        shaken = outcome(sign)
        if isinstance(found, ValueError) or isinstance(shaken, ValueError):
            if type(found) is not type(shaken):
                return None
        elif not all(np.all(np.frompyfunc(same_float, 2, 1)(*pair)) for pair in zip(found, shaken)):
            return None
        elif not may_tie and all(
            0 < abs(float(x)) < np.inf for each in found for x in np.ravel(each)
        ):
            break
    if isinstance(found, ValueError):
        raise found from None
    return [np.asarray(x, dtype=float) for x in found]


def same_float(a: decimal.Decimal, b: decimal.Decimal) -> bool:
    """Compared as decimals, since mere noise may be too large for a float."""
    if not (a.is_finite() and b.is_finite()):
        return a == b or a.is_nan() and b.is_nan()
    return abs(a - b) <= abs(a).scaleb(-14) + decimal.Decimal("1e-320")
