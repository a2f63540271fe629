"""One trial: draw a point in some style, steer it, and examine the claim there."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from enum import Enum, auto

import sympy
from flint import ctx, fmpq

from symcheck.claim import Claim, Relation
from symcheck.evaluator.arithmetic.closed_forms import closed_forms
from symcheck.evaluator.arithmetic.reals import HALF, ONE, ZERO
from symcheck.evaluator.errors import TOO_MUCH_WORK, Exhausted, NoValue
from symcheck.evaluator.interpreter.point import Slot
from symcheck.evaluator.interpreter.scope import Scope
from symcheck.evaluator.sampling.problem import Problem
from symcheck.evaluator.sampling.quantifiers import Condition
from symcheck.evaluator.sampling.random_values import Style
from symcheck.evaluator.sampling.sampler import Sampler
from symcheck.evaluator.search.findings import BETWEEN_STATEMENTS, Finding, examine
from symcheck.evaluator.search.up_to_constant import UP_TO_A_CONSTANT, compare_with_second_point
from symcheck.language.tree import raw

_OPPOSITE = {
    **{Relation.LE: sympy.Gt, Relation.GE: sympy.Lt},
    **{Relation.LT: sympy.Eq, Relation.GT: sympy.Eq},
}
_CLOSED_COST = 50  # SymPy's arithmetic, against ours
_EDGE_GOALS = (
    ZERO,
    ZERO,
    ZERO,
    ZERO,
    ONE,
    -ONE,
    fmpq(1, 1000),
    fmpq(-1, 1000),
    fmpq(1, 10**50),
    fmpq(-1, 10**50),
)


class Aim(Enum):
    """What to steer a point towards, once it meets the assumptions."""

    NOTHING = auto()
    PREMISE = auto()  # the statement above holds
    CONCLUSION = auto()  # the new statement holds: the other half of ⇔
    FAILURE = auto()  # the relation fails
    EDGE = auto()  # a kink or a pole, or just beside one
    DOMAIN = auto()  # the line above is defined


@dataclass(frozen=True)
class Trial:
    style: Style
    aim: Aim = Aim.PREMISE
    seed: int = 0
    uses_closed_forms: bool = False


def run(
    claim: Claim, problem: Problem, trial: Trial, given: Mapping[Slot, fmpq] | None = None
) -> Finding:
    """`given` values are where the point starts from; repairs may still change them."""
    sampler = Sampler(problem, trial.style, trial.seed)
    sampler.point.values.update(given or {})
    sampler.solver.uses_closed_forms = trial.uses_closed_forms
    with ctx.workprec(trial.style.precision):
        try:
            if not sampler.start() or not _steer(claim, sampler, trial.aim):
                return Finding(sampler, obstacle=sampler.doubt)
            meter = sampler.point.meter
            start, finding = meter.used, examine(claim, sampler)
            if finding.is_unsettled and trial.uses_closed_forms and finding.is_certain:
                meter.spend(_CLOSED_COST * (meter.used - start))
                with closed_forms():
                    finding = examine(claim, sampler)
            if claim.relation in UP_TO_A_CONSTANT:
                with suppress(NoValue, Exhausted):
                    compare_with_second_point(claim, finding, trial.seed + 1_000_003)
            return finding
        except NoValue as error:
            return Finding(sampler, obstacle=str(error))
        except (Exhausted, RecursionError):
            return Finding(sampler, is_exhausted=True, obstacle=TOO_MUCH_WORK)


def _steer(claim: Claim, sampler: Sampler, aim: Aim) -> bool:
    is_statement = claim.relation in BETWEEN_STATEMENTS
    premise = [Condition(claim.before)] if is_statement else []
    lines = (*claim.defined, claim.before)
    match aim:
        case Aim.PREMISE if is_statement:
            return sampler.meet(*premise)
        case Aim.CONCLUSION:
            return sampler.meet(Condition(claim.after))
        case Aim.FAILURE if is_statement:
            pair = [claim.before, claim.after]
            if claim.relation == Relation.IFF:
                sampler.chance.shuffle(pair)
            return sampler.meet(Condition(pair[0]), Condition(raw(sympy.Not, pair[1])))
        case Aim.FAILURE if claim.relation in _OPPOSITE:
            failure = raw(_OPPOSITE[claim.relation], claim.before, claim.after)
            return sampler.meet(Condition(failure))
        case Aim.EDGE:
            both = (claim.before, claim.after)
            if not (count := len(sampler.edges(both, Scope(sampler.point)))):
                return False
            place, goal = sampler.chance.randrange(count), sampler.chance.choice(_EDGE_GOALS)
            if not sampler.move_edge(
                both, place, ZERO if sampler.solver.uses_closed_forms else goal
            ):
                return False
            return sampler.meet(*(premise if claim.relation == Relation.IMPLIES else ()))
        case Aim.DOMAIN:
            for _ in range(8):
                if examine(claim, sampler).before_defined:
                    break
                last = len(sampler.edges(lines, Scope(sampler.point))) - 1
                if last < 0 or not sampler.move_edge(lines, last, HALF):
                    return False
            return sampler.meet()
    return True
