"""Decides what the worker does next, drops what is stale, and replaces a worker that hangs."""

import multiprocessing
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import dataclass, field
from enum import IntEnum
from pathlib import Path
from typing import Any

from symcheck.errors import Location
from symcheck.lsp.messages import ERROR, Buffer, Fix, Job, Note, View
from symcheck.running.processes import Fate, Overseer
from symcheck.running.watchdog import Limits

_SPAWN = multiprocessing.get_context("spawn")  # a process with threads must not fork
_POLL = 0.05
_PAUSE = 0.3  # seconds without an edit, before a thorough round
_DEAF = 3.0  # seconds of a stale job, after which its worker is replaced
_KEY_BYTES = 16
_STRIKES = 100  # steps that are remembered to have ended a worker


class Urgency(IntEnum):
    EDITED = 0
    FIX = 1
    AFFECTED = 2  # by another file, or not yet gone through
    THOROUGH = 3


@dataclass(eq=False)
class _Task:
    uri: str
    urgency: Urgency
    place: Location | None = None
    fixes: Future[list[Fix]] = field(default_factory=Future)
    made: float = field(default_factory=time.monotonic)


def _serve(*setup: Any) -> None:
    """So that the server itself never imports SymPy."""
    from symcheck.lsp.worker import serve

    serve(*setup)


class _Worker:
    def __init__(self, limits: Limits) -> None:
        self.overseer = Overseer(limits)
        self.stale, self.current = _SPAWN.RawValue("b"), _SPAWN.RawArray("c", _KEY_BYTES)
        self.line, far_end = _SPAWN.Pipe()
        setup = (far_end, self.overseer.board, self.stale, self.current, limits)
        self.process = _SPAWN.Process(target=_serve, args=setup)
        self.process.start()
        self.is_ready = False
        far_end.close()

    def do(self, job: Job) -> View | list[Fix] | Fate | None:
        """None if it dropped the job, and IDLE if it would not."""
        try:
            if not self.is_ready:
                self.line.recv()
                self.is_ready = True
            self.line.send(job)
            wanted = time.monotonic()
            while not self.line.poll(_POLL):
                if not self.stale.value or job.buffer.is_python:  # which has its own limits
                    wanted = time.monotonic()
                if self.current.raw.strip(b"\0") and time.monotonic() > wanted + _DEAF:
                    return Fate.IDLE
                if fate := self.overseer.overstay(self.process.pid or 0, may_sleep=True):
                    return fate
            answer: View | list[Fix] | None = self.line.recv()
            return answer
        except (EOFError, OSError):
            return Fate.CRASHED

    def stop(self) -> None:
        self.process.kill()
        self.process.join()
        self.line.close()


class Scheduler:
    """Its methods may be called from any thread, and never wait. `show` is called from its own."""

    def __init__(self, limits: Limits, show: Callable[[Buffer, View], None]) -> None:
        self._limits, self._show = limits, show
        self._buffers: dict[str, Buffer] = {}
        self._reads: dict[str, frozenset[Path]] = {}
        self._tasks: list[_Task] = []
        self._running: _Task | None = None
        self._lost: dict[bytes, str] = {}
        self._slow: list[bytes] = []
        self._worker: _Worker | None = None
        self._is_stopped = False
        self._changed = threading.Condition()
        self._thread = threading.Thread(target=self._work, daemon=True)

    def update(self, buffer: Buffer, is_checked: bool = True) -> None:
        """A buffer that is not checked itself, such as a .sty file, may still be read."""
        with self._changed:
            self._buffers[buffer.uri] = buffer
            self._affect(buffer.path)
            if is_checked:
                self._reads.setdefault(buffer.uri, frozenset())
                self._renew(buffer.uri, Urgency.EDITED)

    def close(self, uri: str) -> None:
        with self._changed:
            self._drop(uri)
            self._reads.pop(uri, None)
            if buffer := self._buffers.pop(uri, None):
                self._affect(buffer.path)

    def saved(self, but: str = "") -> None:
        """Any file on disk may hold a preamble, or be an input that was missing."""
        with self._changed:
            for uri in self._reads.keys() - {but}:
                self._renew(uri, Urgency.AFFECTED)

    def fixes(self, uri: str, place: Location) -> Future[list[Fix]]:
        with self._changed:
            self._add(task := _Task(uri, Urgency.FIX, place))
        return task.fixes

    def stop(self) -> None:
        with self._changed:
            self._is_stopped = True
            self._changed.notify()
            if self._worker:
                self._worker.process.kill()
        if self._thread.is_alive():
            self._thread.join()

    def _affect(self, path: Path) -> None:
        for uri, reads in self._reads.items():
            if path in reads or path.resolve() in reads:
                self._renew(uri, Urgency.AFFECTED)

    def _renew(self, uri: str, urgency: Urgency) -> None:
        self._drop(uri)
        self._add(_Task(uri, urgency))

    def _drop(self, uri: str) -> None:
        for task in [task for task in self._tasks if task.uri == uri]:
            self._finish(task, [])

    def _finish(self, task: _Task, fixes: list[Fix]) -> None:
        self._tasks.remove(task)
        task.fixes.set_result(fixes)
        if task is self._running and self._worker:
            self._worker.stale.value = True

    def _add(self, task: _Task) -> None:
        self._tasks.append(task)
        if self._running and self._worker and task.urgency < self._running.urgency:
            self._worker.stale.value = True
        if not self._thread.ident:
            self._thread.start()
        self._changed.notify()

    def _next(self) -> _Task | None:
        while not self._is_stopped:
            task = min(self._tasks, key=lambda task: (task.urgency, -task.made), default=None)
            pause = task.made + _PAUSE - time.monotonic() if task else None
            if task and (task.urgency < Urgency.THOROUGH or (pause or 0) <= 0):
                return task
            self._changed.wait(pause)
        return None

    def _work(self) -> None:
        while True:
            with self._changed:
                if not (task := self._next()):
                    break
                worker = self._worker = self._worker or _Worker(self._limits)
                self._running, worker.stale.value = task, False
                job = self._job(task)
            answer = worker.do(job)
            with self._changed:
                self._running = None
                if isinstance(answer, Fate):
                    answer = self._bury(worker, answer, job)
                if task in self._tasks and answer is not None and not self._is_stopped:
                    self._take(task, job, answer)
        if self._worker:
            self._worker.stop()

    def _job(self, task: _Task) -> Job:
        others = tuple(each for each in self._buffers.values() if each.uri != task.uri)
        is_thorough, slow = task.urgency == Urgency.THOROUGH, frozenset(self._slow)
        buffer = self._buffers[task.uri]
        return Job(buffer, others, is_thorough, task.place, dict(self._lost), slow)

    def _take(self, task: _Task, job: Job, answer: View | list[Fix]) -> None:
        self._finish(task, answer if isinstance(answer, list) else [])
        if isinstance(answer, View):
            self._reads[task.uri] = answer.reads
            self._show(job.buffer, answer)
            if not answer.is_final:
                self._add(
                    _Task(task.uri, Urgency.THOROUGH if answer.is_whole else Urgency.AFFECTED)
                )

    def _bury(self, worker: _Worker, fate: Fate, job: Job) -> View | list[Fix] | None:
        """None if the job is worth another try, without the step that ended the worker."""
        key, self._worker = worker.current.raw, None
        worker.stop()
        if fate is Fate.IDLE:
            self._slow = [*self._slow[-_STRIKES:], key]
        elif job.place:
            return []
        elif key.strip(b"\0") and len(self._lost) < _STRIKES:
            self._lost[key] = fate.of_step(self._limits)
        else:
            cause = f"nothing was checked: {fate.of_whole(self._limits)}"
            return View((Note(Location(), ERROR, cause),))
        return None
