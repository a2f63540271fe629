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
        self._is_drawn = sys.stderr.isatty()
        self._period = _REDRAWN if self._is_drawn else period
        self._shown = time.monotonic()

    def show(self, done: float, total: float | None, words: str) -> None:
        if self._period is None or time.monotonic() - self._shown < self._period:
            return
        self._shown = time.monotonic()
        if not self._is_drawn:
            print(words, file=sys.stderr, flush=True)
            return
        self._bar = self._bar or _new_bar()
        self._bar.update(0, completed=done, total=total, description=words, refresh=True)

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
