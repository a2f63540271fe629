"""One round of checking: from the options to everything that was found."""

import sys
from argparse import Namespace
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass

from symcheck.errors import Location
from symcheck.report import Report
from symcheck.running.job import FileJob, Job, if_unchecked
from symcheck.running.outcome import Outcome, Problem, Status, run_status
from symcheck.running.pool import core_count, run_jobs
from symcheck.running.projects import by_main_file
from symcheck.running.sources import Source, default_paths, find_sources
from symcheck.running.watchdog import Limits


@dataclass(frozen=True)
class Findings:
    reports: list[Report]
    problems: list[Problem]
    status: Status


def limits_of(options: Namespace) -> Limits:
    return Limits(options.time_limit, options.memory_limit)


def sources_of(options: Namespace) -> tuple[list[Source], list[Problem]]:
    return find_sources(options.paths or default_paths(), options.allow)


def file_jobs(sources: Sequence[Source], options: Namespace) -> list[FileJob]:
    joined = by_main_file(sources, limits_of(options))
    return [FileJob(source, tuple(options.keywords)) for source in joined]


def outcomes_of(
    jobs: Sequence[Job],
    options: Namespace,
    *,
    traced: bool = False,
    on_arrival: Callable[[Outcome], None] = lambda outcome: None,
) -> list[Outcome]:
    """In the order of the jobs."""
    by_path, processes = {}, options.jobs or core_count()
    with closing(run_jobs(jobs, limits_of(options), processes, traced=traced)) as arriving:
        shown = _with_progress(arriving, len(jobs)) if sys.stderr.isatty() else arriving
        with closing(shown):
            for outcome in shown:
                by_path[outcome.path] = outcome
                on_arrival(outcome)
    return [by_path[job.path] for job in jobs]


def gather(
    outcomes: Sequence[Outcome], problems: Sequence[Problem], options: Namespace
) -> Findings:
    reports = [report for outcome in outcomes for report in outcome.reports]
    # Files that import the same broken file all meet the same error.
    found = list(dict.fromkeys([*problems, *(p for outcome in outcomes for p in outcome.problems)]))
    if not reports and not any(problem.status for problem in found):
        words = " or ".join(f'"{word}"' for word in options.keywords)
        cause = f"no derivation has {words} in its name" if words else "no derivation was found"
        found.append(Problem(Location(), cause))
    elif not any(problem.status for problem in found):  # a folder of files with nothing to check
        found += if_unchecked(reports, Location())
    return Findings(reports, found, run_status(reports, found, options.strict))


def _with_progress(outcomes: Iterator[Outcome], total: int) -> Generator[Outcome]:
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress

    # No refreshing thread and no redirection: workers are forked while the bar shows.
    bar = Progress(
        *("checking", BarColumn(), MofNCompleteColumn(), "files"),
        console=Console(stderr=True),
        transient=True,
        auto_refresh=False,
        redirect_stdout=False,
        redirect_stderr=False,
        disable=total < 2,
    )
    with bar:
        task = bar.add_task("", total=total)
        for outcome in outcomes:
            bar.update(task, advance=1, refresh=True)
            yield outcome
