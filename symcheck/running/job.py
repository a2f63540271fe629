"""Checks one file, whatever goes wrong in it."""

import os
import pickle
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from symcheck.checking.lines import Line
from symcheck.errors import Location, Unsupported
from symcheck.hooks.step_limits import Runner, guard
from symcheck.language.settings import standard_settings
from symcheck.python_api.derivation import Derivation
from symcheck.report import FINDINGS, Report
from symcheck.running.advice import explain_failed_check
from symcheck.running.imports import uses_symcheck
from symcheck.running.memory import Memory, Recalling
from symcheck.running.outcome import Outcome, Problem, Progress, Status, anything_checked
from symcheck.running.python_file import has_a_step_left, load
from symcheck.running.sources import Source
from symcheck.running.transport import pack
from symcheck.running.watchdog import Limits, Overdue

_SYMPYS_LATE_IMPORTS = ("sympy.tensor.tensor", "sympy.sets.setexpr")  # its first sum loads them
DOCUMENT_MODULES = ("symcheck.documents", *_SYMPYS_LATE_IMPORTS)
_SIGNS_OF_MATHS = re.compile(rb"\$\$|\\\[|\\begin\{|```\{?math|symcheck:")


@dataclass(frozen=True)
class Host:
    """What a worker offers to its job."""

    runner: Runner = Runner()
    tell: Callable[[Progress], None] = lambda news: None


_ALONE = Host()


@dataclass(frozen=True)
class FileJob:
    source: Source
    keywords: tuple[str, ...] = ()
    memory: Mapping[bytes, bytes] | None = None  # of its last round, if there are rounds
    checks: bool = True  # else a Python file's derivations are only collected

    @property
    def path(self) -> Path:
        return self.source.path

    @property
    def runs_code(self) -> bool:
        return self.source.is_python

    @property
    def needs(self) -> tuple[str, ...]:
        """Modules to import once, before the workers fork."""
        if not self.source.is_python:
            return DOCUMENT_MODULES
        return ("symcheck.checking.chain", "symcheck.numeric.steps", *_SYMPYS_LATE_IMPORTS)

    def run(self, limits: Limits, host: Host = _ALONE) -> Outcome:
        if not self.source.is_python:
            recalling = Recalling(host.runner, self.memory or {})
            host = host if self.memory is None else replace(host, runner=recalling)
            outcome = check_document(self.source, limits, host, self.selects)
            selected = tuple(filter(self.selects, outcome.reports))
            return replace(outcome, reports=selected, memory=recalling.new)
        derivations, problems = find_derivations(self.source, limits)
        if not self.checks and _can_travel(derivations):
            return Outcome(self.path, problems=tuple(problems), unchecked=tuple(derivations))
        check, memory = partial(check_derivation, limits=limits), Memory(self.memory or {})
        if self.memory is not None:
            check = partial(memory.recall, check=check)
        checked = [
            result
            for chain in filter(self.selects, derivations)
            for result in _sparing_other_steps(chain, check)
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
    runs_code = False

    def run(self, limits: Limits, host: Host = _ALONE) -> Outcome:
        from symcheck import documents

        try:
            report = documents.check_formula(self.latex, list(self.assumptions))
        except (Exception, Overdue) as error:
            return Outcome(self.path, problems=(explain_failed_check(error, Location(), limits),))
        return Outcome(self.path, (report,), if_unchecked([report], Location()))


Job = FileJob | FormulaJob


def find_derivations(source: Source, limits: Limits) -> tuple[list[Derivation], list[Problem]]:
    """A file that was only found in a folder is not run unless it uses symcheck."""
    if not source.named and not uses_symcheck(source.path):
        return [], [_nothing_in(source, "not run, as it does not import symcheck")]
    derivations, problems = load(source.path, limits)
    if not derivations and not problems:
        cause = 'no derivation: running this file makes no Derivation("...")'
        problems.append(_nothing_in(source, cause))
    return derivations, problems


def check_derivation(derivation: Derivation, limits: Limits) -> Report | Problem:
    try:
        with standard_settings():
            return _with_kernel_checks(derivation.check())
    except (Exception, Overdue) as error:
        return explain_failed_check(error, derivation.location, limits)


def _can_travel(derivations: list[Derivation]) -> bool:
    """Not if they hold a class of the file's own, which no other process knows."""
    try:
        return bool(pack(derivations))
    except (pickle.PicklingError, AttributeError, TypeError):
        return False


def _sparing_other_steps(
    derivation: Derivation, check: Callable[[Derivation], Report | Problem]
) -> Iterator[Report | Problem]:
    """A line that does not fit the one above gets its error, and the rest is checked without it."""
    while True:
        yield (result := check(derivation))
        if isinstance(result, Problem) and result.status == Status.FAULT:
            with suppress(Exception):  # if the fault was in a kernel check, the verdicts stand
                yield derivation.check()
            return
        if isinstance(result, Report) or not _drop_line(derivation, result.location):
            return
        if not has_a_step_left(derivation):
            return


def _drop_line(derivation: Derivation, place: Location) -> bool:
    """By identity, since several lines may stand on one line of the file."""
    steps = derivation.steps
    for number, step in enumerate(steps):
        if step.line.location is place and not step.line.failed:
            line = Line(None, place, "a line that does not fit the one above", failed=True)
            derivation.steps = (*steps[:number], replace(step, line=line), *steps[number + 1 :])
            return True
    return False


def _with_kernel_checks(report: Report) -> Report:
    from symcheck.numeric.steps import with_kernel_checks

    try:
        with guard():
            return with_kernel_checks(report)
    except Unsupported as obstacle:
        note = f"kernels not checked: {obstacle}"
        steps = (replace(step, notes=(*step.notes, note)) for step in report.steps)
        return replace(report, steps=tuple(steps))


def check_document(
    source: Source,
    limits: Limits,
    host: Host = _ALONE,
    selects: Callable[[Report], bool] = lambda report: True,
) -> Outcome:
    from symcheck.documents.checks import passages_in, reports_on

    def on_step(done: int, total: int, reports: Sequence[Report]) -> None:
        found = (r for r in reports if r.verdict in FINDINGS)
        host.tell(Progress(source.path, done, total, tuple(filter(selects, found))))

    where = Location(str(source.path))
    try:
        passages = passages_in(source.path, source.allowed, source.text)
        reports = reports_on(passages, host.runner, on_step, partial(is_asked_for, source))
    except Exception as error:  # but being overdue is for whoever set the limit
        problem = explain_failed_check(error, where, limits)
        if not source.named and not _may_hold_maths(source):
            problem = replace(problem, status=Status.PASSED)
        return Outcome(source.path, problems=(problem,))
    if not reports:
        cause = "nothing was checked: no chain of equations was found between maths delimiters"
        return Outcome(source.path, problems=(_nothing_in(source, cause),))
    problems = if_unchecked(reports, where) if source.named else ()
    return Outcome(source.path, tuple(reports), problems)


def is_asked_for(source: Source, place: Location) -> bool:
    return not source.parts or Path(os.path.realpath(place.file)) in source.parts


def _may_hold_maths(source: Source) -> bool:
    """Of a document that could not be read. If it does not, it is none of our business."""
    try:
        with source.path.open("rb") as file:
            start = file.read(1 << 24).replace(b"\0", b"")
    except OSError:
        return False
    return bool(_SIGNS_OF_MATHS.search(start))


def _nothing_in(source: Source, cause: str) -> Problem:
    status = Status.BAD_INPUT if source.named else Status.PASSED
    return Problem(Location(str(source.path)), cause, status)


def if_unchecked(reports: list[Report], where: Location) -> tuple[Problem, ...]:
    cause = "nothing was checked, so this is no pass; --verbose shows how each line was read"
    return () if anything_checked(reports) else (Problem(where, cause, Status.UNSETTLED),)
