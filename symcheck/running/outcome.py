"""What came of checking one file, and what that means for the run."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from enum import IntEnum
from pathlib import Path
from typing import Any

from symcheck.errors import Location
from symcheck.printing.json_report import as_json
from symcheck.printing.tally import standing, tally
from symcheck.python_api.derivation import Derivation
from symcheck.report import FINDINGS, Report, StepResult, Verdict


class Status(IntEnum):
    """Exit statuses. The first that applies is the run's."""

    BAD_INPUT = 2
    FAILED = 1
    FAULT = 4
    UNSETTLED = 3
    PASSED = 0


@dataclass(frozen=True)
class Problem:
    """Why something got no verdict. With the status PASSED, it is only a remark."""

    location: Location
    message: str
    status: Status = Status.BAD_INPUT

    @property
    def is_error(self) -> bool:
        return self.status in (Status.BAD_INPUT, Status.FAULT)

    def __str__(self) -> str:
        return f"{self.location}: {self.message}" if self.location.file else self.message


@dataclass(frozen=True)
class Outcome:
    path: Path
    reports: tuple[Report, ...] = ()
    problems: tuple[Problem, ...] = ()
    reads: frozenset[Path] = frozenset()  # the files that it imported or included
    memory: Mapping[bytes, bytes] = field(default_factory=dict)  # for the job's next round
    unchecked: tuple[Derivation, ...] = ()  # from a job that only collects them


@dataclass(frozen=True)
class Progress:
    """News of a document that is being checked."""

    path: Path
    done: int  # steps
    total: int
    findings: tuple[Report, ...] = ()  # the chains with a finding that are new since the last news


@dataclass(frozen=True)
class Findings:
    """All that a run found."""

    reports: list[Report]
    problems: list[Problem]
    status: Status

    def as_json(self) -> dict[str, Any]:
        problems = [
            {
                "file": p.location.file,
                "line": p.location.line,
                "message": p.message,
                "status": p.status,
            }
            for p in self.problems
        ]
        return {**as_json(self.reports), "problems": problems, "status": self.status}


_STATUS = {
    **dict.fromkeys((Verdict.PROVED, Verdict.GIVEN), Status.PASSED),
    **dict.fromkeys((Verdict.CONDITIONAL, Verdict.UNKNOWN, Verdict.UNREAD), Status.UNSETTLED),
    Verdict.SUSPECT: Status.UNSETTLED,
    Verdict.REFUTED: Status.FAILED,
}


def shortfalls(report: Report, strict: bool) -> list[StepResult]:
    """The steps that keep a run from passing. In a document, only findings unless `strict`."""
    if report.from_document and not strict:
        return [step for step in report.results if standing(step) in FINDINGS]
    return [step for step in report.results if step_status(step) != Status.PASSED]


def step_status(step: StepResult) -> Status:
    return _STATUS[standing(step)]


def run_status(reports: Sequence[Report], problems: Sequence[Problem], strict: bool) -> Status:
    statuses = [
        Status.FAULT if step.fault and not report.from_document else step_status(step)
        for report in reports
        for step in shortfalls(report, strict)
    ]
    statuses += [problem.status for problem in problems]
    return min(statuses, key=list(Status).index, default=Status.PASSED)


def anything_checked(reports: Sequence[Report]) -> bool:
    return len(tally(reports).unchecked_files) < len({report.location.file for report in reports})
