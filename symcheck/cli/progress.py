"""Shows on standard error how far a run has come."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

_REDRAWN = 0.1  # seconds


class Meter:
    """A bar on a terminal. Elsewhere, a line every `period` seconds, if that is given."""

    def __init__(self, period: float | None = None) -> None:
        self._bar: Any = None
        self._period, self._shown = period, time.monotonic()

    def show(self, done: float, total: float | None, words: str) -> None:
        waited = time.monotonic() - self._shown
        if sys.stderr.isatty():
            is_due = waited >= _REDRAWN or not self._bar
            self._bar = self._bar or _new_bar()
            self._bar.update(0, completed=done, total=total, description=words, refresh=is_due)
        elif is_due := self._period is not None and waited >= self._period:
            print(words, file=sys.stderr, flush=True)
        if is_due:
            self._shown = time.monotonic()

    def say(self, line: str) -> None:
        """A line that stays, above the bar."""
        if self._bar:
            self._bar.console.out(line, highlight=False)
        else:
            print(line, file=sys.stderr, flush=True)

    def close(self) -> None:
        if self._bar:
            self._bar.stop()


@contextmanager
def metered(period: float | None = None) -> Iterator[Meter]:
    meter = Meter(period)
    try:
        yield meter
    finally:
        meter.close()


def _new_bar() -> Any:
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn

    # No refreshing thread and no redirection: workers are forked while the bar shows.
    bar = Progress(
        *("checking", BarColumn(), TextColumn("{task.description}", markup=False)),
        TimeElapsedColumn(),
        console=Console(stderr=True),
        transient=True,
        auto_refresh=False,
        redirect_stdout=False,
        redirect_stderr=False,
    )
    bar.add_task("")
    bar.start()
    return bar
