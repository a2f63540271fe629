"""Time and memory limits for one step.

A timer interrupts Python code. flint ignores signals, so each deadline is also posted where the
parent process can read it, and the parent kills a process that stays past it. A document's steps
have processes of their own (see `forks`). A Python file starts again with that step marked as lost:
its steps are known by their order, which must repeat from run to run.

Limits and deadlines are in processor time, so that a busy machine gives the same report.
"""

import math
import signal
import threading
import time
from collections.abc import Callable, Iterator, Mapping, MutableSequence
from contextlib import contextmanager
from dataclasses import dataclass, field

from symcheck.hooks.step_limits import OverLimit, limited_by

DEADLINE, STEP = range(2)  # the places on a worker's board
NO_STEP = 0


@dataclass(frozen=True)
class Limits:
    seconds: float = 10  # for one step
    megabytes: int = 2048  # for one worker
    record_seconds: float | None = None  # in a batch, for all of one record

    @property
    def unit(self) -> str:
        return "file" if self.record_seconds is None else "record"

    @property
    def file_seconds(self) -> float:
        """For running a Python file, and for any other work between two steps."""
        return self.record_seconds or max(3 * self.seconds, 5)

    @property
    def idle_seconds(self) -> float:
        """For a worker that is asleep, as when it waits for input, and so uses no processor."""
        return max(self.file_seconds, 30)

    @property
    def step_overdue(self) -> str:
        return f"the step ran past its time limit of {self.seconds:g} s"

    @property
    def file_overdue(self) -> str:
        if self.record_seconds:
            return f"the record ran past its time limit of {self.record_seconds:g} s"
        return f"the file was stopped after {self.file_seconds:g} s; does it loop for ever?"

    @property
    def idle(self) -> str:
        return f"was stopped after it had slept for {self.idle_seconds:g} s; what does it wait for?"

    @property
    def out_of_memory(self) -> str:
        return f"ran past the memory limit of {self.megabytes} MB"

    @property
    def crashed(self) -> str:
        return f"crashed, or {self.out_of_memory}"


class Overdue(BaseException):
    """Raised by the timer. No `except Exception` on its way can swallow it."""


class _Exhausted(BaseException):
    """A MemoryError in a part of a step, on its way to the step itself."""


@dataclass
class Watchdog:
    """The limits on checking one file."""

    limits: Limits
    lost: Mapping[int, str] = field(default_factory=dict)  # step → why it is not tried again
    on_loss: Callable[[int, str], None] = lambda step, reason: None
    board: MutableSequence[float] = field(default_factory=lambda: [math.inf, NO_STEP])
    steps: int = 0
    renews: bool = True  # whether the end of a step starts the file's time afresh
    ending: bool = False  # a step is over, and the file's time is being posted

    def allow(self, seconds: float) -> None:
        self.board[DEADLINE] = time.process_time() + seconds
        if _has_timer():
            # It repeats, because an exception raised inside a finaliser is dropped.
            signal.setitimer(signal.ITIMER_PROF, max(seconds, 1e-3), 0.25)

    def on_alarm(self, *_: object) -> None:
        if not self.ending:  # else it will ring again
            raise Overdue

    @contextmanager
    def step(self) -> Iterator[None]:
        if self.board[STEP] != NO_STEP:
            try:
                yield
            except MemoryError:
                raise _Exhausted from None
            return
        self.steps += 1
        if self.steps in self.lost:
            raise OverLimit(self.lost[self.steps])
        left, started = self.board[DEADLINE] - time.process_time(), time.process_time()
        if left < 0:
            raise Overdue
        try:
            try:
                self.allow(self.limits.seconds)
                self.board[STEP] = self.steps
                yield
                left -= time.process_time() - started
            finally:
                self.ending = True
                self.allow(self.limits.file_seconds if self.renews else left)
        except (Overdue, MemoryError, _Exhausted) as error:
            self.ending = True
            self.allow(self.limits.file_seconds if self.renews else left)
            overdue = isinstance(error, Overdue)
            reason = (
                self.limits.step_overdue if overdue else f"the step {self.limits.out_of_memory}"
            )
            self.on_loss(self.steps, reason)
            raise OverLimit(reason) from None
        finally:
            self.board[STEP], self.ending = NO_STEP, False


_on_duty: list[Watchdog] = []


def renew_allowance() -> None:
    """For a step that another process took: its end starts the file's time afresh too."""
    for watchdog in _on_duty[-1:]:
        watchdog.allow(watchdog.limits.file_seconds)


@contextmanager
def one_allowance() -> Iterator[None]:
    """Steps taken meanwhile earn no more time, so that a loop around `check()` ends too."""
    for watchdog in _on_duty:
        watchdog.renews = False
    try:
        yield
    finally:
        for watchdog in _on_duty:
            watchdog.renews = True
            watchdog.allow(watchdog.limits.file_seconds)


@contextmanager
def watched(watchdog: Watchdog) -> Iterator[None]:
    """Enforce the limits meanwhile. Work outside any step is ended by Overdue."""
    if timed := _has_timer():
        handler = signal.signal(signal.SIGPROF, watchdog.on_alarm)
        timer = signal.getitimer(signal.ITIMER_PROF)
    _on_duty.append(watchdog)
    try:
        watchdog.allow(watchdog.limits.file_seconds)
        with limited_by(watchdog.step):
            yield
    finally:
        if timed:
            signal.setitimer(signal.ITIMER_PROF, *timer)
            signal.signal(signal.SIGPROF, handler)
        watchdog.board[DEADLINE] = math.inf
        _on_duty.pop()


def _has_timer() -> bool:
    return hasattr(signal, "setitimer") and threading.current_thread() is threading.main_thread()
