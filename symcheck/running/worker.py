"""The life of a worker process: take a job, send its outcome, wait for the next."""

import multiprocessing
import os
import pickle
import sys
from collections.abc import MutableSequence
from contextlib import suppress
from dataclasses import dataclass, replace
from multiprocessing.connection import Connection, wait
from pathlib import Path
from typing import Any

from symcheck.errors import Location
from symcheck.running.advice import explain_failed_check
from symcheck.running.job import Host, Job
from symcheck.running.outcome import Outcome
from symcheck.running.processes import settle_in
from symcheck.running.relay import print_into
from symcheck.running.spread import Spread
from symcheck.running.transport import pack
from symcheck.running.watchdog import Limits, Overdue, Watchdog, watched


@dataclass(frozen=True)
class Loss:
    """A step that passed a limit."""

    step: int
    reason: str


def serve(
    line: Connection,
    board: MutableSequence[float],
    share: MutableSequence[int],
    limits: Limits,
    traced: bool,
    output: str,
) -> None:
    """`share` holds the number of cores that a job may use at present."""
    settle_in(limits)
    print_into(output)
    opened = _record_opened_files() if traced else {}  # the hook slows every call of id()
    parent = multiprocessing.parent_process()
    assert parent is not None

    def report_loss(step: int, reason: str) -> None:
        line.send(Loss(step, reason))

    host = Host(Spread(limits, lambda: share[0]), lambda news: line.send_bytes(pack(news)))
    with suppress(EOFError, ConnectionError):
        while parent.sentinel not in wait([line, parent.sentinel]):
            job, lost = pickle.loads(line.recv_bytes())
            opened.clear()
            message = _answer(job, Watchdog(limits, lost, report_loss, board), host, opened)
            sys.stderr.flush()
            line.send_bytes(message)


def _answer(job: Job, watchdog: Watchdog, host: Host, opened: dict[str, bool]) -> bytes:
    try:
        with watched(watchdog):
            outcome = job.run(watchdog.limits, host)
        reads = frozenset(_source_of(file) for file, written in opened.items() if not written)
        return pack(replace(outcome, reads=reads))
    except (Exception, Overdue, KeyboardInterrupt) as error:
        problem = explain_failed_check(error, Location(str(job.path)), watchdog.limits)
        return pack(Outcome(job.path, problems=(problem,)))


def _record_opened_files() -> dict[str, bool]:
    """File → whether it was written. One hook sees both imports and a document's \\input."""
    opened: dict[str, bool] = {}

    def note(event: str, args: tuple[Any, ...]) -> None:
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
