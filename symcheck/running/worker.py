"""The life of a worker process: take a job, send its outcome, wait for the next."""

import gc
import multiprocessing
import os
import pickle
import signal
import sys
from collections.abc import MutableSequence
from contextlib import suppress
from dataclasses import dataclass, replace
from multiprocessing.connection import Connection, wait
from pathlib import Path

from symcheck.errors import Location
from symcheck.running.advice import explain_failed_check
from symcheck.running.job import Job
from symcheck.running.outcome import Outcome
from symcheck.running.relay import print_into
from symcheck.running.transport import pack
from symcheck.running.watchdog import Limits, Overdue, Watchdog, watched

STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM)
_YOUNG_OBJECTS = 100_000  # between collections: a proof makes many objects, and few cycles


@dataclass(frozen=True)
class Loss:
    """A step that passed a limit."""

    step: int
    reason: str


def serve(
    line: Connection, board: MutableSequence[float], limits: Limits, traced: bool, output: str
) -> None:
    _leave_stopping_to_the_parent()
    print_into(output)
    _cap_memory(limits.megabytes)
    gc.set_threshold(_YOUNG_OBJECTS)
    opened = _record_opened_files() if traced else {}  # the hook slows every call of id()
    parent = multiprocessing.parent_process()
    assert parent is not None

    def report_loss(step: int, reason: str) -> None:
        line.send(Loss(step, reason))

    with suppress(EOFError, ConnectionError):
        while parent.sentinel not in wait([line, parent.sentinel]):
            job, lost = pickle.loads(line.recv_bytes())
            opened.clear()
            message = _answer(job, Watchdog(limits, lost, report_loss, board), opened)
            sys.stderr.flush()
            line.send_bytes(message)


def _answer(job: Job, watchdog: Watchdog, opened: dict[str, bool]) -> bytes:
    try:
        with watched(watchdog):
            outcome = job.run(watchdog.limits)
        reads = frozenset(_source_of(file) for file, written in opened.items() if not written)
        return pack(replace(outcome, reads=reads))
    except (Exception, Overdue, KeyboardInterrupt) as error:
        problem = explain_failed_check(error, Location(str(job.path)), watchdog.limits)
        return pack(Outcome(job.path, problems=(problem,)))


def _leave_stopping_to_the_parent() -> None:
    signal.signal(signal.SIGINT, lambda *_: None)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    if hasattr(signal, "pthread_sigmask"):
        signal.pthread_sigmask(signal.SIG_UNBLOCK, STOP_SIGNALS)


def _cap_memory(megabytes: int) -> None:
    """Only Linux enforces a cap. It is on data, as libraries reserve addresses they never use."""
    if sys.platform == "linux":
        import resource

        limits = (megabytes << 20, *resource.getrlimit(resource.RLIMIT_DATA))
        cap = min(limit for limit in limits if limit != resource.RLIM_INFINITY)
        resource.setrlimit(resource.RLIMIT_DATA, (cap, limits[-1]))


def _record_opened_files() -> dict[str, bool]:
    """File → whether it was written. One hook sees both imports and a document's \\input."""
    opened: dict[str, bool] = {}

    def note(event: str, args: tuple) -> None:
        if event == "open" and isinstance(args[0], str | Path):
            file = os.path.abspath(args[0])
            opened[file] = opened.get(file) or bool(args[2] & (os.O_WRONLY | os.O_RDWR))

    sys.addaudithook(note)
    return opened


def _source_of(file: str) -> Path:
    path = Path(file)
    if path.parent.name == "__pycache__":
        path = path.parent.with_name(path.name.partition(".")[0] + ".py")
    return path
