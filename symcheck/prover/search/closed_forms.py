"""The values of integrals, series, limits and extrema, for an evaluator that can only sample."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

import sympy
from sympy import Basic, S

from symcheck.errors import InputError, Unsupported
from symcheck.language import build
from symcheck.language.shapes import collapse
from symcheck.prover.analysis import limits
from symcheck.prover.budget import OutOfBudget, allowance
from symcheck.prover.context import Context
from symcheck.prover.facts.background import background, with_signs_chosen
from symcheck.prover.normal.polynomial import Poly
from symcheck.prover.normal.readback import as_line
from symcheck.prover.search import strategy
from symcheck.prover.tactics import optima
from symcheck.terms import formulas as f
from symcheck.terms import term as t
from symcheck.terms.domain import requirements
from symcheck.terms.lower import Scope
from symcheck.terms.premises import Premises
from symcheck.terms.statements import formula
from symcheck.terms.term import mentions

_BUDGET = 60_000
_MAX_WEIGHT = 2000


@dataclass(frozen=True)
class ClosedForm:
    """A value is defined wherever the assumptions hold, and equals `form` if there is one."""

    form: Basic | None


def closed_form(
    value: Basic, lines: Sequence[Basic], assumptions: Sequence[Basic]
) -> ClosedForm | None:
    """None unless the value is shown to be defined. The lines say what kinds the symbols are."""
    result = None
    with suppress(Unsupported, InputError, OutOfBudget, RecursionError), allowance(_BUDGET):
        scope = Scope()
        context = Context(
            background(Premises(scope, lines, [*map(with_signs_chosen, assumptions)]))
        )
        for need in requirements(scope, value):
            if not strategy.proves(context, need.formula):
                return None
            context = context.assume(need.formula)
        result = ClosedForm(None)
        if isinstance(value, sympy.Expr) and (form := _form(context, scope, value)) is not None:
            result = ClosedForm(form)
    return result


def _form(context: Context, scope: Scope, value: Basic) -> Basic | None:
    term = scope.value(value)
    if isinstance(term, t.Limit) and not isinstance(far := limits.limit(context, *term.args), Poly):
        return S.Infinity if far == f.POSITIVE else S.NegativeInfinity
    if mentions(term, t.Extremum):
        context = optima.with_best_values(
            context, lambda inner, goal: strategy.proves(inner, goal, 8)
        )
    form = as_line(context, scope, term, _MAX_WEIGHT)
    if form is None or form.has(sympy.Integral, S.Infinity):
        return None
    # SymPy built the form, so it is read back and compared.
    form = collapse(form)
    needs = (need.formula for need in requirements(scope, form))
    same = f.both(*needs, formula(scope, build.relation(sympy.Eq, value, form)))
    return form if strategy.proves(context, same, 5) else None
