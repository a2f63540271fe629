"""The process that checks. It takes one job at a time, and gives up one that is stale."""

import math
import os
import signal
import sys
import time
from collections.abc import Iterator, MutableSequence
from contextlib import contextmanager, suppress
from multiprocessing.connection import Connection
from typing import Any

from symcheck.errors import Location
from symcheck.lsp.messages import ERROR, Fix, Job, Note, View
from symcheck.lsp.notes import note_on, plain_note
from symcheck.lsp.workspace import Slow, Stale, Workspace
from symcheck.running.advice import explain_failed_check
from symcheck.running.job import DOCUMENT_MODULES, FileJob
from symcheck.running.outcome import Problem
from symcheck.running.pool import run_jobs
from symcheck.running.processes import SOON_NEEDED, preload, settle_in
from symcheck.running.sources import Source
from symcheck.running.watchdog import Limits, Overdue, Watchdog, watched

_TICK = 0.05
_PATIENCE = 0.3  # seconds for which a step of a stale job may go on, as it may still be of use


class _Interrupter:
    """A timer interrupts Python code. What ignores it is left to the scheduler."""

    def __init__(self, stale: Any, current: Any) -> None:
        self.stale, self.current = stale, current
        self._started, self._seconds = math.inf, math.inf
        if hasattr(signal, "setitimer"):
            signal.signal(signal.SIGVTALRM, self._on_tick)
            signal.setitimer(signal.ITIMER_VIRTUAL, _TICK, _TICK)

    def poll(self) -> None:
        if self.stale.value:
            raise Stale

    @contextmanager
    def during(self, key: bytes, seconds: float = math.inf) -> Iterator[None]:
        self.poll()
        try:
            self.current.raw, self._seconds, self._started = key, seconds, time.process_time()
            yield
        finally:
            self._started = math.inf
            self.current.raw = bytes(len(key))

    def _on_tick(self, *_: object) -> None:
        spent = time.process_time() - self._started
        if spent > self._seconds or spent > _PATIENCE and self.stale.value:
            self._started += _PATIENCE  # so that it rings again only if this is swallowed
            raise Stale if self.stale.value else Slow


def serve(
    line: Connection, board: MutableSequence[float], stale: Any, current: Any, limits: Limits
) -> None:
    """`stale` is set when the job is not wanted, and `current` names the step at hand."""
    os.dup2(sys.stderr.fileno(), 1)  # standard input and output are the editor's
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    preload((*DOCUMENT_MODULES, *SOON_NEEDED))
    settle_in(limits)
    interrupter = _Interrupter(stale, current)
    workspace = Workspace(interrupter)
    with suppress(EOFError, ConnectionError):
        line.send(None)
        while True:
            job = line.recv()
            if job.buffer.is_python:
                line.send(_view_of_python(job, limits))
            else:
                line.send(_answer(job, workspace, Watchdog(limits, board=board)))


def _answer(job: Job, workspace: Workspace, watchdog: Watchdog) -> View | list[Fix] | None:
    try:
        with watched(watchdog):
            return workspace.fixes(job) if job.place else workspace.view(job)
    except (Stale, Slow):
        return None
    except (Exception, Overdue) as error:
        if job.place:
            return []
        where = Location(str(job.buffer.path))
        problem = explain_failed_check(error, where, watchdog.limits)
        reads = frozenset(other.path for other in job.others)
        return View((_note_on_problem(problem, where, "nothing was checked: "),), reads)


def _view_of_python(job: Job, limits: Limits) -> View:
    """The file as it was saved. It is run only if it imports symcheck."""
    where = Location(str(job.buffer.path))
    (outcome,) = run_jobs([FileJob(Source(job.buffer.path, named=False))], limits, 1)
    notes = [_note_on_problem(problem, where) for problem in outcome.problems if problem.is_error]
    for report in outcome.reports:
        own = (step for step in report.results if step.location.file == where.file)
        notes += [note_on(step, report) for step in own]
    return View(tuple(notes))


def _note_on_problem(problem: Problem, file: Location, lead: str = "") -> Note:
    if problem.location.file in (file.file, ""):
        return plain_note(problem.location, ERROR, lead + problem.message)
    return plain_note(file, ERROR, lead + str(problem))
