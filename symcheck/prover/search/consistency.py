"""Shows that no point meets a claim's hypotheses, and finds the one that is to blame."""

from collections.abc import Iterator, Sequence
from contextlib import suppress

from sympy import Basic, Expr

from symcheck.errors import Unsupported
from symcheck.prover.budget import OutOfBudget, allowance, attempt
from symcheck.prover.context import Context
from symcheck.prover.facts.background import background, with_signs_chosen
from symcheck.prover.facts.knowledge import Fact, leaves_of
from symcheck.prover.search import strategy
from symcheck.terms import formulas as f
from symcheck.terms import term as t
from symcheck.terms.domain import asserted, assumable, requirements
from symcheck.terms.lower import Scope
from symcheck.terms.premises import Premises
from symcheck.terms.term import Term

_BUDGET = 40_000


def impossible(assumptions: Sequence[Basic], lines: Sequence[Basic], holding: bool) -> Basic | None:
    """The first assumption, need of a line, or statement if it is `holding`, that cannot be met."""
    scope = Scope()
    with suppress(Unsupported, OutOfBudget, RecursionError), allowance(_BUDGET):
        read = [with_signs_chosen(part) for part in assumptions]
        lines = [with_signs_chosen(line) for line in lines]
        facts = background(Premises(scope, lines, read))
        steps = [(fact.source, fact.formula) for fact in facts]
        for line in lines:
            steps += [
                (need.shown, own) for need, own in assumable(scope, requirements(scope, line))
            ]
        if holding and not isinstance(lines[-1], Expr):
            steps.append((lines[-1], asserted(scope, lines[-1])))
        if not _is_contradictory([formula for _, formula in steps]):
            return None
        for count, (blamed, _) in enumerate(steps[:-1], 1):
            if blamed is not None and _is_contradictory([formula for _, formula in steps[:count]]):
                return blamed
        return steps[-1][0]
    return None


def _is_contradictory(formulas: list[Term]) -> bool:
    def work() -> bool:
        context = Context(map(Fact, formulas))
        context = context.assume(*(own for whole in formulas for own in _instances(context, whole)))
        existing = (leaf.formula for fact in context.facts for leaf in leaves_of(fact))
        return strategy.proves(context, f.FALSE, 5) or any(
            _does_not_exist(context, formula)
            for formula in existing
            if isinstance(formula, t.Exists)
        )

    return bool(attempt(work, 0.4))


def _does_not_exist(context: Context, formula: Term) -> bool:
    with suppress(Unsupported):
        values = [context.normal(side) for side in formula.args]
        if t.UNDEFINED in values[0].atoms:
            return True
        return context.has_signs(values[0] - values[-1], f.NONZERO)
    return False


def _instances(context: Context, formula: Term) -> Iterator[Term]:
    """What holds at every index holds at the first and the last."""
    for leaf in leaves_of(Fact(formula)):
        if isinstance(leaf.formula, t.All) and isinstance(k := leaf.formula.variable, t.Whole):
            places = [t.ONE]
            if isinstance(k, t.Index):
                if k.size == t.INFINITY or not context.decide(f.signed(k.size, f.POSITIVE)):
                    continue
                places = [t.ZERO, t.sub(k.size, t.ONE)]
            for place in places:
                yield (instance := t.substitute(leaf.formula.body, {k: place}))
                yield from _instances(context, instance)
