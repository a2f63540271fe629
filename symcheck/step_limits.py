"""Where checking marks one step, so that whoever runs it can limit that step's time and memory.

Checking knows only `guard`. The limits themselves are a runner's business: see `running.watchdog`.
"""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext

Limiter = Callable[[], AbstractContextManager[None]]

_limiters: list[Limiter] = [nullcontext]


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
    """Run one step. Raises Unsupported if it passes a limit; does nothing outside a run.

    A step inside a step is a part of it, and has no limits of its own.

    >>> with guard():
    ...     1 + 1
    2
    """
    with _limiters[-1]():
        yield
