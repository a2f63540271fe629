"""Spreads jobs over worker processes, and kills those that overstay."""

import gc
import importlib
import math
import multiprocessing
import os
import pickle
import signal
import sys
import time
from collections import deque
from collections.abc import Generator, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from multiprocessing.connection import wait
from typing import Any

import psutil

from symcheck.errors import Location
from symcheck.running.job import Job
from symcheck.running.outcome import Outcome, Problem
from symcheck.running.relay import Relay
from symcheck.running.watchdog import DEADLINE, NO_STEP, STEP, Limits
from symcheck.running.worker import STOP_SIGNALS, Loss, serve

_GRACE = 1.0  # seconds of processor time in which a worker may still stop an overdue step by itself
_POLL = 0.1
_PROCESSES: Any = multiprocessing.get_context("fork" if sys.platform == "linux" else "spawn")


def core_count() -> int:
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


def preload(modules: Iterable[str]) -> None:
    """Import once what every forked worker needs. Frozen, it is neither scanned nor copied."""
    gc.disable()
    try:
        for module in modules:
            importlib.import_module(module)
    finally:
        gc.freeze()
        gc.enable()


@dataclass
class _Task:
    job: Job
    lost: dict[int, str] = field(default_factory=dict)


class _Worker:
    def __init__(self, limits: Limits, traced: bool) -> None:
        self.limits = limits
        self.board = _PROCESSES.RawArray("d", [math.inf, NO_STEP])
        self.line, far_end = _PROCESSES.Pipe()
        self.relay = Relay()
        setup = (far_end, self.board, limits, traced, self.relay.path)
        self.process = _PROCESSES.Process(target=serve, args=setup)
        self.process.start()
        far_end.close()

    def begin(self, task: _Task) -> None:
        self.task, self.slept, self.looked = task, 0.0, time.monotonic()
        with suppress(ConnectionError):  # its death shows when we listen
            self.line.send((task.job, task.lost))

    @property
    def is_clean(self) -> bool:
        """A user's code may have changed anything in its process, and an interrupted step may
        have left a cache or an import half done."""
        return not self.task.job.runs_code and not self.task.lost and self.process.is_alive()

    def listen(self) -> Outcome | _Task | None:
        """The outcome; or the task, to start again without its last step; or nothing yet."""
        self.relay.forward()
        try:
            while self.line.poll():
                message = pickle.loads(self.line.recv_bytes())
                if not isinstance(message, Loss):
                    return message
                self.task.lost[message.step] = message.reason
        except (EOFError, ConnectionError):
            crash = f"crashed, or {self.limits.out_of_memory}"
            return self._bury(f"the step {crash}", f"the file ended its process: it {crash}")
        with suppress(psutil.NoSuchProcess):  # its death shows when we listen again
            return self._enforce_limits(psutil.Process(self.process.pid))
        return None

    def _enforce_limits(self, process: psutil.Process) -> Outcome | _Task | None:
        """A worker that waits its turn for the processor neither uses it nor sleeps."""
        limits, used = self.limits, process.cpu_times()
        if used.user + used.system > self.board[DEADLINE] + _GRACE:
            return self._bury(limits.step_overdue, limits.file_overdue)
        earlier, self.looked = self.looked, time.monotonic()
        if process.status() == psutil.STATUS_SLEEPING:
            self.slept += min(self.looked - earlier, 2 * _POLL)  # we may have been held up too
        if self.slept > limits.idle_seconds:
            return self._bury(f"the step {limits.idle}", f"the file {limits.idle}")
        return None

    def _bury(self, in_step: str, in_file: str) -> Outcome | _Task:
        self.process.kill()
        self.process.join()
        if (step := int(self.board[STEP])) != NO_STEP:
            self.task.lost[step] = in_step
            return self.task
        path = self.task.job.path
        return Outcome(path, problems=(Problem(Location(str(path)), in_file),))

    def stop(self) -> None:
        self.process.kill()
        self.process.join()
        self.line.close()
        self.relay.close()


def run_jobs(
    jobs: Sequence[Job], limits: Limits, processes: int, *, traced: bool = False
) -> Generator[Outcome]:
    """Outcomes as they arrive. Closing the iterator, or an exception in it, ends every worker.

    With `traced`, each outcome names the files that its job read.
    """
    preload(dict.fromkeys(module for job in jobs for module in job.needs))
    waiting = deque(map(_Task, sorted(jobs, key=_size, reverse=True)))
    workers: list[_Worker] = []
    try:
        while waiting or workers:
            while waiting and len(workers) < processes:
                with _undisturbed():
                    workers.append(_Worker(limits, traced))
                workers[-1].begin(waiting.popleft())
            wait([worker.line for worker in workers], _POLL)
            for worker in workers[:]:
                if (news := worker.listen()) is None:
                    continue
                if isinstance(news, _Task):
                    waiting.appendleft(news)
                if waiting and worker.is_clean:
                    worker.begin(waiting.popleft())
                else:
                    with _undisturbed():
                        workers.remove(worker)
                        worker.stop()
                if isinstance(news, Outcome):
                    yield news
    finally:
        with _undisturbed():
            for worker in workers:
                worker.stop()


def _size(job: Job) -> int:
    """Large files go first, so that the workers finish together."""
    return os.path.getsize(job.path) if os.path.isfile(job.path) else 0


@contextmanager
def _undisturbed() -> Iterator[None]:
    """Hold Ctrl-C back, so that no worker exists that we do not know of."""
    if sys.platform == "win32":
        yield
        return
    mask = signal.pthread_sigmask(signal.SIG_BLOCK, STOP_SIGNALS)
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, mask)
