"""Reports as JSON. docs/reports.md lists the fields."""

import math
from collections.abc import Sequence
from typing import Any

from sympy import Basic

from symcheck.printing import legend
from symcheck.printing.account import lines_of
from symcheck.printing.authors import as_authored, quotations_of
from symcheck.printing.printer import Printer
from symcheck.printing.tally import tally
from symcheck.printing.unchecked import cause_of, gaps
from symcheck.printing.unicode import as_text
from symcheck.report import Cause, KernelCheck, Report, StepResult, Verdict


def as_json(reports: Sequence[Report]) -> dict[str, Any]:
    """Plain data for `json.dumps`. Every step has every field, empty or null where unused."""
    total = tally(reports)
    return {
        "derivations": [
            _derivation(report, _printer(report)) for report in map(as_authored, reports)
        ],
        "summary": {
            **{verdict.value: total.verdicts[verdict] for verdict in Verdict},
            "errata": total.errata,
            "cited": total.cited,
            "failures": total.failures,
            "checked": total.checked,
            "unchecked": total.unchecked,
            "causes": [{**_cause(gap.cause), "count": len(gap.places)} for gap in gaps(reports)],
            "unchecked_files": list(total.unchecked_files),
        },
    }


def _printer(report: Report) -> Printer:
    return Printer(lines_of(report), quotations_of(report))


def _cause(cause: Cause) -> dict[str, str]:
    return {"obstacle": cause.obstacle.value, "subject": cause.subject}


def _derivation(report: Report, printer: Printer) -> dict[str, Any]:
    definitions = legend.definitions(printer.names)
    return {
        "name": report.name,
        "file": report.location.file,
        "line": report.location.line,
        "verdict": report.verdict.value,
        "from_document": report.from_document,
        "assumptions": [printer.text(fact) for fact in report.assumptions],
        "definitions": [as_text(legend.definition(printer.flat, named)) for named in definitions],
        "cited": [{"name": name, "statement": printer.text(fact)} for name, fact in report.cited],
        "conditions": [printer.text(condition) for condition in report.conditions],
        "conclusion": None if report.conclusion is None else printer.text(report.conclusion),
        "goal": report.goal and _step(report.goal, printer),
        "steps": [_step(step, printer) for step in report.steps],
    }


def _step(step: StepResult, printer: Printer) -> dict[str, Any]:
    def text(item: Basic | str | None) -> str | None:
        return item if item is None or isinstance(item, str) else printer.text(item)

    example, slip, cause = step.counterexample, step.slip, cause_of(step)
    return {
        "verdict": step.verdict.value,
        "line": step.line,
        "column": step.location.column or None,
        "end_line": step.location.end_line or None,
        "end_column": step.location.end_column or None,
        "file": step.location.file,
        "relation": step.relation and step.relation.value,
        "before": text(step.before),
        "after": text(step.after),
        "latex": None if step.after is None else printer.latex(step.after),
        "variables": list(map(text, step.variables)),
        "why": step.why,
        "facts": list(map(text, step.facts)),
        "leans_on": list(step.leans_on),
        "conditions": list(map(text, step.conditions)),
        "counterexample": example
        and {
            "point": {text(name): text(value) for name, value in example.point},
            "before": example.before,
            "after": example.after,
            "where": example.where,
        },
        "slip": slip and {"description": slip.description, "corrected": text(slip.corrected)},
        "missing_assumption": text(step.missing_assumption),
        "reason": step.reason,
        "fault": step.fault,
        "leftover": text(step.leftover),
        "samples_agree": step.samples_agree,
        "notes": list(step.notes),
        "kernel_check": step.kernel_check and _kernel_check(step.kernel_check),
        "erratum": step.expected and {"expected": step.expected.value, "holds": step.erratum_holds},
        "correction": step.correction and _derivation(step.correction, printer),
        "premise": step.premise and step.premise.value,
        "cause": cause and _cause(cause),
        "source": step.source,
        "guesses": list(step.guesses),
        "declaration": step.declaration,
    }


def _kernel_check(check: KernelCheck) -> dict[str, Any]:
    return {
        "passed": bool(check.passed),
        "agreement": _finite(check.agreement),
        "gradient_error": _finite(check.gradient_error),
        "error_by_step_size": [list(map(_finite, pair)) for pair in check.error_by_step_size],
        "note": check.note,
    }


def _finite(value: float | None) -> float | None:
    """JSON has no NaN or infinity."""
    return float(value) if value is not None and math.isfinite(value) else None
