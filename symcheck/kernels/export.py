"""`symcheck export -o model.py`: one standalone module for all that was verified."""

import re
from collections.abc import Iterator, Sequence

from sympy import Basic, Expr

from symcheck.claim import Relation
from symcheck.errors import InputError, Unsupported
from symcheck.kernels import source
from symcheck.kernels.compiled import computable
from symcheck.kernels.names import Names
from symcheck.kernels.signature import default_symbols
from symcheck.language.nodes import Diff, Extremum
from symcheck.language.shapes import shape_of
from symcheck.language.tree import free_symbols, is_variable, walk
from symcheck.report import Report, StepResult, Verdict


def module_source(reports: Sequence[Report]) -> str:
    """A function for the last line of each verified chain, named after the chain.

    A scalar line also gets `NAME_and_grad`, by the symbols that the derivations differentiate by.
    """
    taken = Names()
    definitions, listed, omitted = [], [], []
    for report in reports:
        try:
            formula = _formula(report, _parameters(reports, report.location.file))
            stem = taken.new(re.sub(r"['*]", "", report.name).lower())
            called = source.FunctionNames(stem, *(taken.new(f"{stem}_{end}") for end in _ENDINGS))
            definitions += source.functions(formula, called)
            listed += [f"    {stem}", *[f"    {called.value_and_grad}"] * bool(formula.wrt)]
        except (Unsupported, InputError) as obstacle:
            omitted.append(f"    {report.name}: {obstacle}")
    if not definitions:
        reasons = "; ".join(line.strip() for line in omitted[:3])
        raise InputError(f"no verified chain ends in a number or an array ({reasons})")
    summary = ["NumPy kernels made by symcheck from verified derivations.", "", *listed]
    return source.module(summary + ["", "Left out:", *omitted] * bool(omitted), definitions)


_ENDINGS = ("and_grad", "arguments")


def _formula(report: Report, parameters: list[Basic]) -> source.Formula:
    steps = list(_effective(report))
    if unverified := [step for step in steps if not _is_verified(step)]:
        raise InputError(f"a step is {unverified[0].verdict}")
    lines = [step.after for step in steps if step.after is not None and step is not report.goal]
    if not lines or not isinstance(line := computable(lines[-1]), Expr):
        raise InputError("its last line is a statement, not a value")
    used = [symbol for symbol in parameters if symbol in free_symbols(line)]
    wrt = () if shape_of(line) else tuple(used)
    conditions = (condition for step in steps for condition in step.conditions)
    assumptions = tuple(dict.fromkeys([*report.assumptions, *conditions]))
    remarks = [f"The last line of the derivation: {report.name}"]
    if any(step.verdict == Verdict.GIVEN or step.leans_on for step in steps):
        remarks.append("It rests on a step or theorem that was given, not proved.")
    relations = {step.relation for step in steps}
    if line is lines[-1] and relations != {Relation.EQ}:
        remarks.append("It need not equal the first line: not every step is an equality.")
    symbols = tuple(default_symbols([line], used))
    return source.Formula(line, symbols, wrt, assumptions, len(wrt) > 1, tuple(remarks))


def _effective(report: Report) -> Iterator[StepResult]:
    """The steps, where a correction stands in for an erratum that ends the chain."""
    for step in report.results:
        if step.erratum_holds and step.correction and step is report.steps[-1]:
            yield from _effective(step.correction)
        else:
            yield step


def _is_verified(step: StepResult) -> bool:
    runs = step.kernel_check is None or step.kernel_check.passed
    return runs and step.verdict in (Verdict.PROVED, Verdict.CONDITIONAL, Verdict.GIVEN)


def _parameters(reports: Sequence[Report], file: str) -> list[Basic]:
    """What the file's derivations differentiate or optimise by."""
    found: dict[Basic, None] = {}
    for step in (s for report in reports if report.location.file == file for s in report.steps):
        found |= dict.fromkeys(step.variables)
        for node in (
            node for line in (step.before, step.after) if line is not None for node in walk(line)
        ):
            if isinstance(node, Diff | Extremum):
                found |= dict.fromkeys(node.args[1:] if isinstance(node, Diff) else node.args[1])
    return [symbol for symbol in found if is_variable(symbol)]
