"""Work is counted, not timed, so a verdict is the same on a busy machine.

One unit is about one product of two monomials.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from typing import TypeVar

T = TypeVar("T")


class OutOfBudget(Exception):
    """The work allowed has been spent."""


@dataclass
class _Account:
    left: float
    ran_out: bool = False


_account: ContextVar[_Account] = ContextVar("account", default=_Account(float("inf")))  # noqa: B039


def spend(units: float) -> None:
    """Pay before working, so that a huge product is refused rather than started."""
    account = _account.get()
    if units > account.left:
        account.left, account.ran_out = account.left * (units > 1000), True
        raise OutOfBudget
    account.left -= units


@contextmanager
def allowance(units: float) -> Iterator[_Account]:
    """At most this much work, paid from the allowance around it."""
    outer = _account.get()
    inner = _Account(granted := min(units, outer.left))
    token = _account.set(inner)
    try:
        yield inner
    finally:
        _account.reset(token)
        outer.left -= granted - inner.left
        outer.ran_out |= inner.ran_out


def attempt(work: Callable[[], T], share: float = 0.5) -> T | None:
    """The result, or None if it takes more than a share of what is left."""
    left = _account.get().left
    try:
        with allowance(left * share if left < float("inf") else 10**6):
            return work()
    except (OutOfBudget, RecursionError):
        return None
