"""`symcheck run --watch`: after a save, check again what it has changed.

It polls: that works on every file system, and needs no thread in a process that forks.
"""

import os
import sys
import time
from argparse import Namespace
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NoReturn

from rich.console import Console

from symcheck.cli.output import show
from symcheck.cli.session import file_jobs, gather, outcomes_of, sources_of
from symcheck.running.job import FileJob
from symcheck.running.outcome import Outcome, Problem, run_status
from symcheck.running.processes import SOON_NEEDED, preload

_POLL = 0.05
Stamps = dict[Path, tuple[int, int] | None]


@dataclass(frozen=True)
class _Checked:
    outcome: Outcome
    job: FileJob
    stamps: Stamps  # of the file and all that it read

    def is_stale(self, job: FileJob, files_came_or_went: bool) -> bool:
        # A new file may be the import that this one was missing.
        retry = files_came_or_went and bool(self.outcome.problems)
        return retry or job != self.job or _stamps(self.stamps) != self.stamps


def watch(options: Namespace) -> NoReturn:
    checked: dict[Path, _Checked] = {}
    previous: object = None
    previous_stamps: object = None
    jobs: list[FileJob] = []
    preload(SOON_NEEDED)
    while True:
        sources, problems = found = sources_of(options)
        moved, previous = found != previous, found
        # A save may change which file inputs which.
        stamps = _stamps(file.path for file in (*sources, *(job.source for job in jobs)))
        if moved or stamps != previous_stamps:
            earlier, jobs, previous_stamps = jobs, file_jobs(sources, options), stamps
            moved = moved or jobs != earlier
        stale = [
            job for job in jobs if job.path not in checked or checked[job.path].is_stale(job, moved)
        ]
        if stale or moved:
            checked |= _check(stale, checked, options)
            fresh = [checked[job.path].outcome for job in stale]
            _show_round(fresh, [checked[job.path].outcome for job in jobs], problems, options)
        time.sleep(_POLL)


def _stamps(paths: Iterable[Path]) -> Stamps:
    return {path: _stamp(path) for path in paths}


def _stamp(path: Path) -> tuple[int, int] | None:
    try:
        status = os.stat(path)
    except OSError:
        return None
    return status.st_mtime_ns, status.st_size


def _check(
    jobs: Sequence[FileJob], checked: dict[Path, _Checked], options: Namespace
) -> dict[Path, _Checked]:
    """Files are stamped first, so that a save during the check brings another round."""
    known = [path for entry in checked.values() for path in entry.stamps]
    before = _stamps({*known, *(job.path for job in jobs)})
    memories = {job.path: checked[job.path].outcome.memory for job in jobs if job.path in checked}
    remembering = [replace(job, memory=memories.get(job.path, {})) for job in jobs]
    return {
        outcome.path: _Checked(
            # A save with a syntax error should not cost all that was known.
            outcome if outcome.memory else replace(outcome, memory=memories.get(outcome.path, {})),
            job,
            {path: before.get(path, _stamp(path)) for path in (outcome.path, *outcome.reads)},
        )
        for job, outcome in zip(jobs, outcomes_of(remembering, options, traced=True), strict=True)
    }


def _show_round(
    fresh: list[Outcome], every: list[Outcome], problems: list[Problem], options: Namespace
) -> None:
    """What was just checked, then which files still fail."""
    if options.format == "table":
        Console().clear()
    selected = any(run_status([], outcome.problems, False) or outcome.reports for outcome in fresh)
    show(
        gather(fresh if selected and options.format != "json" else every, problems, options),
        options,
    )
    failing = [
        str(outcome.path)
        for outcome in every
        if run_status(outcome.reports, outcome.problems, options.strict)
    ]
    state = f"not passing: {', '.join(failing)}" if failing else "no file fails"
    sys.stdout.flush()
    print(f"{time.strftime('%X')}  {state}. Watching; Ctrl-C stops.", file=sys.stderr, flush=True)
