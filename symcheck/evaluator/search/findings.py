"""What one point, which meets the assumptions, shows about a claim."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product
from typing import Any

import sympy
from sympy import Basic

from symcheck.claim import COMPARISONS, Claim, Relation
from symcheck.evaluator.arithmetic import matrices
from symcheck.evaluator.arithmetic.matrices import Value
from symcheck.evaluator.arithmetic.reals import ONE, enclosure
from symcheck.evaluator.errors import Undecided, Undefined, Unsettled
from symcheck.evaluator.interpreter.extrema import optimiser
from symcheck.evaluator.interpreter.inventory import inventory
from symcheck.evaluator.interpreter.point import Outcome
from symcheck.evaluator.interpreter.scope import Scope
from symcheck.evaluator.interpreter.statements import SIGNS, holds, related, side
from symcheck.evaluator.sampling.quantifiers import UNEXTENDED
from symcheck.evaluator.sampling.recurrences import runs_for_ever
from symcheck.evaluator.sampling.sampler import Sampler
from symcheck.language import nodes
from symcheck.language.tree import free_symbols, raw

SIGNS_OF = {relation: SIGNS[kind.rel_op] for relation, kind in COMPARISONS.items()}
BETWEEN_STATEMENTS = (Relation.IMPLIES, Relation.IFF)


@dataclass
class Finding:
    sampler: Sampler
    before_defined: bool = False
    after_defined: bool = False
    after_undefined: bool = False
    premise_holds: bool = False
    fails: bool = False
    is_unsettled: bool = False  # closed forms might tell more
    is_exhausted: bool = False
    obstacle: str = ""
    before: Any = None  # a value or a truth; None if it is unknown
    after: Any = None
    outcome: Outcome | None = None  # where random lines differ
    second: "Finding | None" = None  # ∝ and "+ const" fail between two points

    @property
    def is_certain(self) -> bool:
        return not self.sampler.point.assumed

    @property
    def is_admissible(self) -> bool:
        sampler = self.sampler
        return self.is_certain and not sampler.problem.is_lenient and sampler.point.is_in_range

    @property
    def can_refute(self) -> bool:
        """An estimate never does."""
        point = self.sampler.point
        return self.is_admissible and not point.fineness and not point.is_partial

    @property
    def refutes(self) -> bool:
        return self.fails and self.can_refute


def examine(claim: Claim, sampler: Sampler) -> Finding:
    finding, point = Finding(sampler), sampler.point
    scope, point.checked = point.checked or Scope(point), None
    try:
        for line in claim.defined:
            read(scope, line)
        if isinstance(claim.before, nodes.ArgExtremum) or isinstance(
            claim.after, nodes.ArgExtremum
        ):
            _compare_sets(claim, scope, finding)
        else:
            _compare_lines(claim, scope, finding)
    except Undefined:
        finding.after_undefined = finding.premise_holds and finding.before is not None
    except Undecided as error:
        finding.obstacle, finding.is_unsettled = str(error), True
    if not all(condition.extends(scope) for condition in sampler.problem.conditions) or not all(
        runs_for_ever(scope, about) for about in point.variables.values() if about.recurrence
    ):
        point.assumed = point.assumed or UNEXTENDED
    return finding


Reading = list[tuple[Outcome | None, list[Value]]]  # in each outcome, the value for each sign of ±


def read(scope: Scope, line: Basic) -> Reading | bool | None:
    """None stands for a line that is defined, or taken to be, and whose value is unknown."""
    try:
        if not isinstance(line, sympy.Expr | sympy.Tuple):
            return holds(scope, line)
        if isinstance(line, nodes.ArgExtremum):
            optimiser(scope, line)
            return None
        return list(_values(scope, line))
    except Unsettled:
        return None
    except Undecided:
        if scope.point.assumed and inventory(line).unsampled:
            return None
        raise


def _values(scope: Scope, line: Basic) -> Iterator[tuple[Outcome | None, list[Value]]]:
    free = free_symbols(line)
    is_random = any(map(nodes.is_random, free))
    for inner in scope.outcomes() if is_random else (scope,):
        if nodes.PLUS_MINUS in free:
            values = [side(inner.binding({nodes.PLUS_MINUS: s}), line) for s in (ONE, -ONE)]
        else:
            values = [side(inner, line)]
        if not scope.point.assumed and not all(map(_is_known, values)):
            raise Undecided("a value too large to compute")
        yield inner.outcome, values


def _is_known(value: Value) -> bool:
    """A ball that is NaN may hide a pole."""
    numbers = (enclosure(x) for x in matrices.entries(value) if type(x) is not float)
    return all(number == number or number.is_finite() for number in numbers)


def _compare_sets(claim: Claim, scope: Scope, finding: Finding) -> None:
    lines = claim.before, claim.after
    are_same = read(scope, raw(sympy.Eq, *lines))
    finding.before_defined = finding.after_defined = finding.premise_holds = True
    if are_same is False and claim.relation == Relation.EQ and not scope.point.assumed:
        finding.fails = True
        finding.before, finding.after = ([(None, [optimiser(scope, line)])] for line in lines)
        scope.point.notes["one point of each set is shown"] = None


def _compare_lines(claim: Claim, scope: Scope, finding: Finding) -> None:
    before = finding.before = read(scope, claim.before)
    finding.before_defined, finding.premise_holds = True, before is not False
    after = finding.after = read(scope, claim.after)
    finding.after_defined = True
    if before is None or after is None:
        finding.is_unsettled = True
    elif isinstance(before, bool) or isinstance(after, bool):
        finding.fails = before != after and (before is True or claim.relation == Relation.IFF)
    elif claim.relation in SIGNS_OF:
        for (here, left), (there, right) in product(before, after):
            outcome = {**(here or {}), **(there or {})}
            if any(outcome[factor] != k for factor, k in (here or {}).items()):
                continue
            finding.sampler.point.meter.spend(1)
            try:
                if not any(related(a, b, SIGNS_OF[claim.relation]) for a in left for b in right):
                    finding.before, finding.after = [(here, left)], [(there, right)]
                    finding.fails, finding.outcome = True, outcome
                    return
            except Unsettled:
                finding.is_unsettled |= 0 not in SIGNS_OF[claim.relation]
