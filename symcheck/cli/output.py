"""Shows findings: results on standard output, problems on standard error."""

import json
import sys
from argparse import Namespace
from collections.abc import Sequence

from rich.console import Console

from symcheck.cli.github import annotations
from symcheck.printing import terminal
from symcheck.printing.prose import visible
from symcheck.report import Report
from symcheck.running.log_text import inert_json, print_verbatim
from symcheck.running.outcome import Findings, Problem, Status, shortfalls


class _Console(Console):
    def on_broken_pipe(self) -> None:
        raise BrokenPipeError  # rich would exit with 1, which here means "refuted"


def table_for(options: Namespace) -> terminal.Table:
    return terminal.Table(_Console(), options.verbose, options.quiet)


def show(findings: Findings, options: Namespace, table: terminal.Table | None = None) -> None:
    if options.format == "json":
        print_verbatim(inert_json(json.dumps(findings.as_json())))
    elif findings.reports:
        errors = sum(problem.is_error for problem in findings.problems)
        (table or table_for(options)).show(findings.reports, errors)
    if options.format == "github":
        for annotation in annotations(findings, options.strict):
            print_verbatim(annotation)
    show_problems(findings.problems)


def show_problems(problems: Sequence[Problem]) -> None:
    sys.stdout.flush()
    for problem in problems:
        label = "error" if problem.status != Status.PASSED else "skipped"
        print(f"{label}: {visible(str(problem))}", file=sys.stderr)


def show_shortfalls(reports: Sequence[Report], strict: bool) -> None:
    for report in reports:
        for step in shortfalls(report, strict):
            print(terminal.explain(report, step), file=sys.stderr)
