"""One round of checking: from the options to everything that was found."""

import sys
from argparse import Namespace
from collections.abc import Callable, Sequence
from contextlib import closing
from pathlib import Path

from symcheck.cli.progress import metered
from symcheck.errors import InputError, Location
from symcheck.printing.account import alerts
from symcheck.running.job import FileJob, Job, if_unchecked
from symcheck.running.outcome import Findings, Outcome, Problem, Progress, run_status
from symcheck.running.pool import run_jobs
from symcheck.running.processes import core_count
from symcheck.running.projects import by_main_file
from symcheck.running.sources import Source, default_paths, find_sources
from symcheck.running.watchdog import Limits

_STDIN = Path("-")
_LONG = 50  # steps, from which a document's findings are also printed as they come


def limits_of(options: Namespace) -> Limits:
    return Limits(options.time_limit, options.memory_limit)


def sources_of(options: Namespace) -> tuple[list[Source], list[Problem]]:
    paths = options.paths or default_paths()
    sources, problems = find_sources([path for path in paths if path != _STDIN], options.allow)
    return [_piped(options), *sources] if _STDIN in paths else sources, problems


def _piped(options: Namespace) -> Source:
    if getattr(options, "watch", False):
        raise InputError("--watch needs files: standard input cannot be read twice")
    try:
        text = sys.stdin.buffer.read().decode("utf-8")
    except UnicodeDecodeError:
        raise InputError("standard input is not UTF-8 text") from None
    return Source.of_text(text, "stdin", tuple(options.allow))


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
    by_path: dict[Path, Outcome] = {}
    begun: dict[Path, Progress] = {}

    def show_progress() -> None:
        done, total = sum(p.done for p in begun.values()), sum(p.total for p in begun.values())
        words = [f"{len(by_path)} of {len(jobs)} files"] * (len(jobs) > 1)
        words += [f"{done} of {total} steps"] * bool(total)
        files = len(by_path) + sum(news.done / news.total for news in begun.values())
        if words:
            meter.show(files, len(jobs), ", ".join(words))

    def on_progress(news: Progress) -> None:
        begun[news.path] = news
        if news.total >= _LONG and getattr(options, "format", "json") != "json":
            for line in alerts(news.findings):
                meter.say(line)
        show_progress()

    limits, processes = limits_of(options), options.jobs or core_count()
    arriving = run_jobs(jobs, limits, processes, traced=traced, on_progress=on_progress)
    with metered() as meter, closing(arriving):
        for outcome in arriving:
            by_path[outcome.path] = outcome
            begun.pop(outcome.path, None)
            show_progress()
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
