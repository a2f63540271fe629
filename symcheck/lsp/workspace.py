"""Does the jobs of one worker, and keeps what it knows of each open document.

An edit gets a quick round, which checks only the steps whose fingerprint is new. Once the author
pauses, a thorough round reads every step afresh, and recalls only the answers about its claims.
"""

import math
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, field, replace
from typing import Protocol

from symcheck.documents.argument.steps import Step
from symcheck.documents.verdicts.document import or_lost
from symcheck.documents.verdicts.outcomes import Outcome
from symcheck.errors import Location
from symcheck.hooks.step_limits import OverLimit
from symcheck.lsp.fixes import fixes_for
from symcheck.lsp.messages import ERROR, WAITING, Fix, Job, Note, View
from symcheck.lsp.notes import note_on, plain_note
from symcheck.lsp.reading import Reading
from symcheck.lsp.rounds import SPARE, Memory, Round
from symcheck.report import Cause, Obstacle, StepResult

QUICK_ROUND = 3.0  # seconds of checking after which what is known so far is shown
QUICK_STEP = 1.5  # a step that needs more waits for the thorough round


class Stale(BaseException):
    """The job is no longer wanted."""


class Slow(BaseException):
    """The step is past the time that it was given."""


class Interrupter(Protocol):
    """Whoever runs the workspace, and can interrupt it."""

    def poll(self) -> None:
        """Raises Stale."""

    def during(self, key: bytes, seconds: float = math.inf) -> AbstractContextManager[None]:
        """Raises Stale or Slow inside the step."""


class Uninterrupted:
    def poll(self) -> None:
        pass

    @contextmanager
    def during(self, key: bytes, seconds: float = math.inf) -> Iterator[None]:
        yield


@dataclass
class _Folder:
    memory: Memory = field(default_factory=Memory)
    slow: set[bytes] = field(default_factory=set)
    overdue: set[bytes] = field(default_factory=set)  # not to be tried again while they stand
    notes: dict[StepResult, Note] = field(default_factory=dict)  # by result, without its place


class _Round(Round):
    def __init__(self, job: Job, folder: _Folder, interrupter: Interrupter) -> None:
        super().__init__(folder.memory)
        self.job, self.folder, self.interrupter = job, folder, interrupter
        self.keys: set[bytes] = set()
        self.spent, self.is_whole = 0.0, True

    def accepts(self, step: Step, key: bytes) -> bool:
        self.interrupter.poll()
        self.keys.add(key)
        return not self.job.is_thorough or key in self.folder.overdue

    def attempt(self, step: Step, key: bytes, check: Callable[[], Outcome]) -> Outcome | None:
        job, folder, interrupter = self.job, self.folder, self.interrupter
        interrupter.poll()
        self.keys.add(key)
        if key in job.lost:
            return or_lost(step, OverLimit(job.lost[key]))
        if not job.is_thorough:
            if key in folder.slow or key in job.slow:
                return None
            if self.spent > QUICK_ROUND:
                self.is_whole = False
                return None
        started = time.process_time()
        try:
            with interrupter.during(key, math.inf if job.is_thorough else QUICK_STEP):
                outcome = check()
        except Slow:
            folder.slow.add(key)
            return None
        finally:
            self.spent += time.process_time() - started
        if outcome.result.cause == Cause(Obstacle.LIMIT):
            folder.overdue.add(key)
        return outcome


class Workspace:
    def __init__(self, interrupter: Interrupter | None = None) -> None:
        self._interrupter = interrupter or Uninterrupted()
        self._folders: dict[str, _Folder] = {}
        self.checked = 0  # steps, in the last round

    def view(self, job: Job) -> View:
        """Raises InputError."""
        folder = self._folder(job)
        round_ = _Round(job, folder, self._interrupter)
        if folder.memory.needed:  # rounds that were dropped have left their outcomes
            folder.memory.trim(SPARE + folder.memory.needed)
        reading = Reading(job, round_)
        reports = [report for part in reading.parts for report in part.reports(reading.holds)]
        round_.end()
        self.checked = round_.checked
        folder.slow &= round_.keys
        folder.overdue &= round_.keys
        known, folder.notes, notes = folder.notes, {}, []
        for result in (each for report in reports for each in report.steps):
            if not reading.holds(result.location):  # a row that a display inputs
                continue
            if result.location in round_.waiting:
                notes.append(plain_note(result.location, WAITING, result.reason))
                continue
            placeless = replace(result, location=Location())
            note = folder.notes[placeless] = known.get(placeless) or _note_on(placeless)
            notes.append(replace(note, place=result.location))
        is_final = job.is_thorough or not (round_.recalled or round_.waiting)
        return View(tuple(notes), reading.reads, round_.is_whole, is_final)

    def fixes(self, job: Job) -> list[Fix]:
        return fixes_for(job, self._folder(job).memory, self._interrupter.during)

    def _folder(self, job: Job) -> _Folder:
        """Those of closed documents are thrown away."""
        uris = [buffer.uri for buffer in (job.buffer, *job.others)]
        self._folders = {uri: self._folders.get(uri) or _Folder() for uri in uris}
        return self._folders[job.buffer.uri]


def _note_on(result: StepResult) -> Note:
    try:
        return note_on(result)
    except Exception as error:
        cause = f"{result.verdict}, but a fault of symcheck hides the rest: {error!r}"
        return plain_note(result.location, ERROR, cause)
