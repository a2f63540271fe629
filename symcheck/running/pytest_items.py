"""Derivations as pytest's collectors and items.

They run in pytest's own process, under the timer but with no worker to kill.
"""

from collections import Counter
from collections.abc import Iterator
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any

import pytest

from symcheck.derivation import Derivation
from symcheck.printing.terminal import explain
from symcheck.report import Report
from symcheck.running.job import check_derivation, check_document, find_derivations
from symcheck.running.outcome import Problem, Status, anything_checked, shortfalls
from symcheck.running.sources import SUFFIXES, Source
from symcheck.running.watchdog import Limits, Watchdog, watched

_LIMITS = Limits()
_PYTESTS_OWN = ("conftest.py", "__*__.py")


def collectors(
    path: Path, parent: pytest.Collector, others: list[pytest.Collector]
) -> list[pytest.Collector]:
    """Ours, and those of other plugins that would not merely run the file a second time."""
    tests = (*_PYTESTS_OWN, *parent.config.getini("python_files"))
    if path.suffix.lower() not in SUFFIXES or any(map(path.match, tests)):
        return others
    has_doctests = path.suffix == ".py" and b">>>" in path.read_bytes()
    kept = [other for other in others if has_doctests or not isinstance(other, pytest.Module)]
    return [*kept, DerivationFile.from_parent(parent, path=path)]


def _within_limits() -> AbstractContextManager[None]:
    return watched(Watchdog(_LIMITS))


class DerivationFile(pytest.File):
    def collect(self) -> Iterator[pytest.Item]:
        """A problem is a failing test, not a collection error, so that the rest still run."""
        seen: Counter[str] = Counter()
        for subject in self._subjects():
            name = "(file)" if isinstance(subject, Problem) else subject.name
            seen[name] += 1
            name += f" #{seen[name]}" if seen[name] > 1 else ""
            yield DerivationItem.from_parent(self, name=name, subject=subject)

    def _subjects(self) -> list[Derivation | Report | Problem]:
        source = Source(self.path, named=self.session.isinitpath(self.path))
        chains: list[Derivation] | list[Report]
        with _within_limits():
            if source.is_python:
                chains, problems = find_derivations(source, _LIMITS)
            else:
                outcome = check_document(source, _LIMITS)
                chains, problems = list(outcome.reports), list(outcome.problems)
        return [*chains, *(problem for problem in problems if problem.status != Status.PASSED)]


class DerivationItem(pytest.Item):
    def __init__(self, *, subject: Derivation | Report | Problem, **options: Any) -> None:
        super().__init__(**options)
        self.subject = subject

    def runtest(self) -> None:
        result = self.subject
        if isinstance(result, Derivation):
            with _within_limits():
                result = check_derivation(result, _LIMITS)
        if isinstance(result, Problem):
            pytest.fail(str(result), pytrace=False)
        if steps := shortfalls(result, self.config.getoption("symcheck_strict")):
            pytest.fail("\n\n".join(explain(result, step) for step in steps), pytrace=False)
        if result.from_document and not anything_checked([result]):
            pytest.skip("no step of this chain was proved or refuted")

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, max(self.subject.location.line - 1, 0), self.name
