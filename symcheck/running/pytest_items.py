"""Derivations as pytest's collectors and items.

A file is run or read in a worker, so that nothing it sets reaches pytest or another file. The steps
of a Python derivation are checked in pytest's own process, under the timer alone.
"""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import pytest

from symcheck.printing.prose import visible
from symcheck.printing.terminal import explain
from symcheck.python_api.derivation import Derivation
from symcheck.report import Report
from symcheck.running.job import FileJob, check_derivation, is_asked_for
from symcheck.running.log_text import inert
from symcheck.running.outcome import Outcome, Problem, Status, anything_checked, shortfalls
from symcheck.running.pool import run_jobs
from symcheck.running.projects import through_main_file
from symcheck.running.sources import SUFFIXES, Source, reason_to_skip
from symcheck.running.watchdog import Limits, Watchdog, watched

_LIMITS = Limits()
_PYTESTS_OWN = ("conftest.py", "__*__.py")
_OUTCOMES = pytest.StashKey[dict[Path, Outcome]]()  # a project is read once for all its files
_OWNERS = pytest.StashKey[dict[int, Path]]()  # a report or problem → the file whose test it is


def collectors(
    path: Path, parent: pytest.Collector, others: list[pytest.Collector]
) -> list[pytest.Collector]:
    """Ours, and those of other plugins that would not merely run the file a second time."""
    tests = (*_PYTESTS_OWN, *parent.config.getini("python_files"))
    if path.suffix.lower() not in SUFFIXES or any(map(path.match, tests)):
        return others
    has_doctests = others and path.suffix == ".py" and b">>>" in path.read_bytes()
    kept = [other for other in others if has_doctests or not isinstance(other, pytest.Module)]
    return [*kept, DerivationFile.from_parent(parent, path=path)]


class DerivationFile(pytest.File):
    def collect(self) -> Iterator[pytest.Item]:
        """A problem is a failing test, not a collection error, so that the rest still run."""
        seen: Counter[str] = Counter()
        for subject in self._subjects():
            name = "(file)" if isinstance(subject, Problem) else inert(visible(subject.name))
            seen[name] += 1
            name += f" #{seen[name]}" if seen[name] > 1 else ""
            yield DerivationItem.from_parent(self, name=name, subject=subject)

    def _subjects(self) -> list[Derivation | Report | Problem]:
        named = self.session.isinitpath(self.path)
        allowed = tuple(map(Path, self.config.getoption("symcheck_allow")))
        source = Source(self.path, named, allowed if named else (*allowed, self._folder()))
        if reason_to_skip(source, self._folder()):
            return []
        source = through_main_file(source, _LIMITS)
        outcomes = self.config.stash.setdefault(_OUTCOMES, {})
        if source.real not in outcomes:
            job = FileJob(replace(source, parts=frozenset()), checks=False)
            (outcomes[source.real],) = run_jobs([job], _LIMITS, 1)
        outcome, owners = outcomes[source.real], self.config.stash.setdefault(_OWNERS, {})
        subjects: list[Derivation | Report | Problem] = [
            *outcome.unchecked,
            *(report for report in outcome.reports if is_asked_for(source, report.location)),
            *(problem for problem in outcome.problems if problem.status != Status.PASSED),
        ]
        return [each for each in subjects if owners.setdefault(id(each), self.path) == self.path]

    def _folder(self) -> Path:
        """The one that was named. pytest follows links from there, perhaps out of the project."""
        return next(filter(self.session.isinitpath, self.path.parents), self.config.rootpath)


class DerivationItem(pytest.Item):
    def __init__(self, *, subject: Derivation | Report | Problem, **options: Any) -> None:
        super().__init__(**options)
        self.subject = subject

    def runtest(self) -> None:
        result = self.subject
        if isinstance(result, Derivation):
            with watched(Watchdog(_LIMITS)):
                result = check_derivation(result, _LIMITS)
        if isinstance(result, Problem):
            pytest.fail(inert(visible(str(result))), pytrace=False)
        if steps := shortfalls(result, self.config.getoption("symcheck_strict")):
            pytest.fail(inert("\n\n".join(explain(result, step) for step in steps)), pytrace=False)
        if result.from_document and not anything_checked([result]):
            pytest.skip("no step of this chain was proved or refuted")

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, max(self.subject.location.line - 1, 0), self.name
