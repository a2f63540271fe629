"""Findings as GitHub Actions workflow commands, which it shows at their file and line."""

import os
from collections.abc import Iterator
from pathlib import Path

from symcheck.errors import Location
from symcheck.printing.terminal import explain
from symcheck.running.log_text import inert
from symcheck.running.outcome import Findings, Status, shortfalls, step_status

_IN_MESSAGE = {"%": "%25", "\r": "%0D", "\n": "%0A"}
_IN_PROPERTY = {**_IN_MESSAGE, ":": "%3A", ",": "%2C"}


def annotations(findings: Findings, strict: bool) -> Iterator[str]:
    """One for everything that keeps the run from passing."""
    for problem in findings.problems:
        if problem.status != Status.PASSED:
            yield _annotation("error", problem.location, "symcheck", problem.message)
    for report in findings.reports:
        for step in shortfalls(report, strict):
            level = "error" if step_status(step) == Status.FAILED else "warning"
            headline, _, details = explain(report, step).partition("\n")
            title = headline.rpartition(f":{step.line}  ")[2]
            yield _annotation(level, step.location, title, details)


def _annotation(level: str, location: Location, title: str, message: str) -> str:
    properties = {"file": _in_repository(location.file), "line": location.line, "title": title}
    listed = ",".join(
        f"{key}={str(value).translate(str.maketrans(_IN_PROPERTY))}"
        for key, value in properties.items()
        if value
    )
    return "::" + inert(f"{level} {listed}::{message.translate(str.maketrans(_IN_MESSAGE))}")


def _in_repository(file: str) -> str:
    root, path = Path(os.environ.get("GITHUB_WORKSPACE", "")).resolve(), Path(file).resolve()
    return path.relative_to(root).as_posix() if file and path.is_relative_to(root) else file
