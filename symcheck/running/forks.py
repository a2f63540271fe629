"""Carries out small tasks on several cores, in order, so that one that hangs costs only itself.

The caller cuts the tasks into runs. Each run has a new process, which starts from the caller's
state. So what a task finds in the caches depends on its run alone, never on the number of cores or
on which process was quicker.
"""

import importlib
import pickle
import sys
from collections import deque
from collections.abc import Callable, Generator, Iterable, MutableSequence, Sequence
from contextlib import suppress
from multiprocessing.connection import Connection, wait
from typing import Any, Generic, TypeVar

from symcheck.hooks.step_limits import OverLimit
from symcheck.running.processes import CONTEXT, POLL, Fate, Overseer, settle_in, undisturbed
from symcheck.running.transport import pack
from symcheck.running.watchdog import NO_STEP, Limits, Overdue, Watchdog, watched

_Result = TypeVar("_Result")
_AHEAD = 32  # runs a core that may be finished while an earlier one is not
_loaded_late: set[str] = set()  # by a process of ours; the next one should find them loaded


def in_forks(
    runs: Iterable[Sequence[Callable[[], _Result]]], limits: Limits, cores: Callable[[], int]
) -> Generator[_Result | OverLimit]:
    """Each task's result, or why it has none. Closing the iterator ends every process.

    A task has `limits.file_seconds` for itself and all its steps.
    """
    waiting = iter(runs)
    queue: deque[_Run[_Result]] = deque()
    try:
        while True:
            busy = [run for run in queue if run.tasks]
            while len(busy) < cores() and len(queue) < _AHEAD * cores():
                if not (tasks := next(waiting, None)):
                    break
                with undisturbed():
                    queue.append(_Run(tasks, limits))
                busy.append(queue[-1])
            if not queue:
                return
            wait([run.line for run in busy], POLL)
            for run in busy:
                run.listen()
            while queue and (queue[0].results or not queue[0].tasks):
                if queue[0].results:
                    yield queue[0].results.popleft()
                else:
                    queue.popleft()
    finally:
        with undisturbed():
            for run in queue:
                run.stop()


class _Run(Generic[_Result]):
    def __init__(self, tasks: Sequence[Callable[[], _Result]], limits: Limits) -> None:
        self.tasks, self.limits = deque(tasks), limits
        self.results: deque[_Result | OverLimit] = deque()
        self._start()

    def _start(self) -> None:
        for module in sorted(_loaded_late.difference(sys.modules)):
            with suppress(ImportError):
                importlib.import_module(module)
        _loaded_late.clear()
        self.overseer = Overseer(self.limits)
        self.line, far_end = CONTEXT.Pipe(duplex=False)
        setup = (list(self.tasks), far_end, self.overseer.board, self.limits)
        self.process = CONTEXT.Process(target=_work, args=setup)
        self.process.start()
        far_end.close()

    def listen(self) -> None:
        try:
            while self.line.poll():
                result, is_last, modules = pickle.loads(self.line.recv_bytes())
                _loaded_late.update(modules)
                self._take(result, is_last)
                if is_last:
                    return
            fate = self.overseer.overstay(self.process.pid)
        except (EOFError, OSError):
            fate = Fate.CRASHED
        if fate and (fate is Fate.CRASHED or not self.line.poll()):
            reason = fate.of_whole if self.overseer.step == NO_STEP else fate.of_step
            self._take(OverLimit(reason(self.limits)), is_last=True)

    def _take(self, result: _Result | OverLimit, is_last: bool) -> None:
        self.results.append(result)
        self.tasks.popleft()
        self.overseer.begin()
        if is_last:
            with undisturbed():
                self.stop()
                if self.tasks:
                    self._start()

    def stop(self) -> None:
        if not self.line.closed:
            self.process.kill()
            self.process.join()
            self.process.close()
            self.line.close()


def _work(
    tasks: Sequence[Callable[[], Any]],
    line: Connection,
    board: MutableSequence[float],
    limits: Limits,
) -> None:
    """It ends after a task that was interrupted, which may have left a cache half written."""
    settle_in(limits)
    inherited, losses = set(sys.modules), dict[int, str]()
    for number, task in enumerate(tasks, 1):
        try:
            with watched(Watchdog(limits, on_loss=losses.__setitem__, board=board, renews=False)):
                result = task()
        except Overdue:
            result = OverLimit(limits.file_overdue)
        except MemoryError:
            result = OverLimit(f"the {limits.unit} {limits.out_of_memory}")
        is_last = bool(losses) or isinstance(result, OverLimit) or number == len(tasks)
        modules = sys.modules.keys() - inherited if is_last else ()
        try:
            line.send_bytes(pack((result, is_last, modules)))
        except ConnectionError:
            return
        if is_last:
            return
