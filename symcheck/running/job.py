"""Checks one file, whatever goes wrong in it."""

import ast
import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from symcheck.derivation import Derivation
from symcheck.errors import Location, Unsupported
from symcheck.report import Report
from symcheck.running.advice import explain, explain_failed_check
from symcheck.running.memory import Memory
from symcheck.running.outcome import Outcome, Problem, Status, anything_checked
from symcheck.running.python_file import load
from symcheck.running.sources import Source
from symcheck.running.watchdog import Limits, Overdue
from symcheck.step_limits import guard

_SYMPYS_LATE_IMPORTS = ("sympy.tensor.tensor", "sympy.sets.setexpr")  # its first sum loads them


@dataclass(frozen=True)
class FileJob:
    source: Source
    keywords: tuple[str, ...] = ()
    memory: Mapping[bytes, bytes] | None = None  # of its last round, if there are rounds

    @property
    def path(self) -> Path:
        return self.source.path

    @property
    def needs(self) -> tuple[str, ...]:
        """Modules to import once, before the workers fork."""
        reader = "kernels.checks" if self.source.is_python else "documents"
        return ("symcheck.checking.chain", f"symcheck.{reader}", *_SYMPYS_LATE_IMPORTS)

    def run(self, limits: Limits) -> Outcome:
        if not self.source.is_python:
            outcome = check_document(self.source, limits)
            return replace(outcome, reports=tuple(filter(self.selects, outcome.reports)))
        derivations, problems = find_derivations(self.source, limits)
        check, memory = partial(check_derivation, limits=limits), Memory(self.memory or {})
        checked = [
            check(chain) if self.memory is None else memory.recall(chain, check)
            for chain in filter(self.selects, derivations)
        ]
        problems += [result for result in checked if isinstance(result, Problem)]
        reports = [result for result in checked if isinstance(result, Report)]
        return Outcome(self.path, tuple(reports), tuple(problems), memory=memory.new)

    def selects(self, chain: Derivation | Report) -> bool:
        names = (chain.name.casefold(), self.path.name.casefold())
        words = [word.casefold() for word in self.keywords]
        return not words or any(word in name for word in words for name in names)


@dataclass(frozen=True)
class FormulaJob:
    latex: str
    assumptions: tuple[str, ...]
    path = Path("formula")
    needs = ("symcheck.documents",)

    def run(self, limits: Limits) -> Outcome:
        from symcheck import documents

        try:
            report = documents.check_formula(self.latex, list(self.assumptions))
        except (Exception, Overdue) as error:
            return Outcome(self.path, problems=(explain_failed_check(error, Location(), limits),))
        return Outcome(self.path, (report,), _if_unchecked([report], Location()))


Job = FileJob | FormulaJob


def find_derivations(source: Source, limits: Limits) -> tuple[list[Derivation], list[Problem]]:
    """A file that was only found in a folder is not run unless it speaks of derivations."""
    if not source.named:
        try:
            code = source.path.read_bytes()
            if not re.search(rb"symcheck|Derivation", code):
                ast.parse(code, str(source.path))
                return [], [_nothing_in(source, "not run, as it does not mention symcheck")]
        except (OSError, SyntaxError, ValueError) as error:
            return [], [explain(error, source.path, limits)]
    derivations, problems = load(source.path, limits)
    if not derivations and not problems:
        cause = 'no derivation: running this file makes no Derivation("...")'
        if b"__main__" in source.path.read_bytes():
            cause += ' (code under `if __name__ == "__main__"` is not run)'
        problems.append(_nothing_in(source, cause))
    return derivations, problems


def check_derivation(derivation: Derivation, limits: Limits) -> Report | Problem:
    try:
        return _with_kernel_checks(derivation.check())
    except (Exception, Overdue) as error:
        return explain_failed_check(error, derivation.location, limits)


def _with_kernel_checks(report: Report) -> Report:
    from symcheck.kernels.checks import with_kernel_checks

    try:
        with guard():
            return with_kernel_checks(report)
    except Unsupported as obstacle:
        note = f"kernels not checked: {obstacle}"
        steps = (replace(step, notes=(*step.notes, note)) for step in report.steps)
        return replace(report, steps=tuple(steps))


def check_document(source: Source, limits: Limits) -> Outcome:
    from symcheck import documents

    where = Location(str(source.path))
    try:
        reports = documents.check_document(source.path)
    except (Exception, Overdue) as error:
        return Outcome(source.path, problems=(explain_failed_check(error, where, limits),))
    if not reports:
        cause = "nothing was checked: no chain of equations was found"
        return Outcome(source.path, problems=(_nothing_in(source, cause),))
    return Outcome(source.path, tuple(reports), _if_unchecked(reports, where))


def _nothing_in(source: Source, cause: str) -> Problem:
    status = Status.BAD_INPUT if source.named else Status.PASSED
    return Problem(Location(str(source.path)), cause, status)


def _if_unchecked(reports: list[Report], where: Location) -> tuple[Problem, ...]:
    cause = "nothing was checked, so this is no pass; --verbose shows how each line was read"
    return () if anything_checked(reports) else (Problem(where, cause, Status.UNSETTLED),)
