"""Spreads jobs over worker processes, and kills those that overstay."""

import os
import pickle
from collections import deque
from collections.abc import Callable, Generator, MutableSequence, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from multiprocessing.connection import wait

from symcheck.errors import Location
from symcheck.running.job import Job
from symcheck.running.outcome import Outcome, Problem, Progress
from symcheck.running.processes import CONTEXT, POLL, Fate, Overseer, preload, undisturbed
from symcheck.running.relay import Relay
from symcheck.running.watchdog import NO_STEP, Limits
from symcheck.running.worker import Loss, serve


@dataclass
class _Task:
    job: Job
    lost: dict[int, str] = field(default_factory=dict)


class _Worker:
    def __init__(self, limits: Limits, traced: bool, share: MutableSequence[int]) -> None:
        self.limits, self.overseer = limits, Overseer(limits)
        self.line, far_end = CONTEXT.Pipe()
        self.relay = Relay()
        setup = (far_end, self.overseer.board, share, limits, traced, self.relay.path)
        self.process = CONTEXT.Process(target=serve, args=setup)
        self.process.start()
        far_end.close()

    def begin(self, task: _Task) -> None:
        self.task = task
        self.overseer.begin()
        with suppress(ConnectionError):  # its death shows when we listen
            self.line.send((task.job, task.lost))

    @property
    def is_clean(self) -> bool:
        """A user's code may have changed anything in its process, and an interrupted step may
        have left a cache or an import half done."""
        return not self.task.job.runs_code and not self.task.lost and self.process.is_alive()

    def listen(self, on_progress: Callable[[Progress], None]) -> Outcome | _Task | None:
        """The outcome; or the task, to start again without its last step; or nothing yet."""
        self.relay.forward()
        while True:
            try:
                if not self.line.poll():
                    break
                message = pickle.loads(self.line.recv_bytes())
            except (EOFError, OSError):
                return self._bury(Fate.CRASHED)
            if isinstance(message, Outcome):
                return message
            if isinstance(message, Loss):
                self.task.lost[message.step] = message.reason
            else:
                on_progress(message)
        # A document's worker sleeps while its steps are checked.
        fate = self.overseer.overstay(self.process.pid, may_sleep=not self.task.job.runs_code)
        return fate and self._bury(fate)

    def _bury(self, fate: Fate) -> Outcome | _Task:
        self.process.kill()
        self.process.join()
        if self.overseer.step != NO_STEP:
            self.task.lost[self.overseer.step] = fate.of_step(self.limits)
            return self.task
        path = self.task.job.path
        return Outcome(path, problems=(Problem(Location(str(path)), fate.of_whole(self.limits)),))

    def stop(self) -> None:
        self.process.kill()
        self.process.join()
        self.line.close()
        self.relay.close()


def run_jobs(
    jobs: Sequence[Job],
    limits: Limits,
    processes: int,
    *,
    traced: bool = False,
    on_progress: Callable[[Progress], None] = lambda news: None,
) -> Generator[Outcome]:
    """Outcomes as they arrive. Closing the iterator, or an exception in it, ends every worker.

    With `traced`, each outcome names the files that its job read.
    """
    preload(dict.fromkeys(module for job in jobs for module in job.needs))
    waiting = deque(map(_Task, sorted(jobs, key=_size, reverse=True)))
    workers: list[_Worker] = []
    share = CONTEXT.RawArray("i", [1])
    try:
        while waiting or workers:
            share[0] = -(-processes // (len(waiting) + len(workers)))
            while waiting and len(workers) < processes:
                with undisturbed():
                    workers.append(_Worker(limits, traced, share))
                workers[-1].begin(waiting.popleft())
            wait([worker.line for worker in workers], POLL)
            for worker in workers[:]:
                if (news := worker.listen(on_progress)) is None:
                    continue
                if isinstance(news, _Task):
                    waiting.appendleft(news)
                if waiting and worker.is_clean:
                    worker.begin(waiting.popleft())
                else:
                    with undisturbed():
                        workers.remove(worker)
                        worker.stop()
                if isinstance(news, Outcome):
                    yield news
    finally:
        with undisturbed():
            for worker in workers:
                worker.stop()


def _size(job: Job) -> int:
    """Large files go first, so that the workers finish together."""
    return os.path.getsize(job.path) if os.path.isfile(job.path) else 0
