"""Where checking marks one step, so that whoever runs it can limit that step's time and memory.

Checking knows only `guard`. The limits themselves are a runner's business: see `running.watchdog`.
"""

from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import TypeVar

from symcheck.errors import Unsupported

_Result = TypeVar("_Result")
Limiter = Callable[[], AbstractContextManager[None]]

_limiters: list[Limiter] = [nullcontext]


class OverLimit(Unsupported):
    """A step ran out of time or memory, or took its process down."""


class Runner:
    """Carries out steps that need nothing from each other. This one takes them one by one."""

    def results(self, steps: Sequence[Callable[[], _Result]]) -> Generator[_Result | OverLimit]:
        """In the order of the steps."""
        for step in steps:
            yield attempt(step)


def attempt(step: Callable[[], _Result]) -> _Result | OverLimit:
    try:
        with guard():
            return step()
    except OverLimit as loss:
        return OverLimit(str(loss))


@contextmanager
def limited_by(limiter: Limiter) -> Iterator[None]:
    """Meanwhile, each step runs inside `limiter()`."""
    _limiters.append(limiter)
    try:
        yield
    finally:
        _limiters.pop()


@contextmanager
def guard() -> Iterator[None]:
    """Run one step. Raises OverLimit if it passes a limit; does nothing outside a run.

    A step inside a step is a part of it, and has no limits of its own.

    >>> with guard():
    ...     1 + 1
    2
    """
    with _limiters[-1]():
        yield
