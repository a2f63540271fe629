"""What a tactic works on."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Generic, TypeVar

from symcheck.prover.context import Context
from symcheck.prover.facts import signs
from symcheck.prover.normal.polynomial import Poly
from symcheck.terms import formulas as f
from symcheck.terms import term as t
from symcheck.terms.term import Term

F = TypeVar("F", bound=Term, covariant=True)


@dataclass(frozen=True)
class Goal(Generic[F]):
    """A formula to show wherever the context's facts hold and the formula is defined."""

    context: Context
    formula: F
    search: Callable[[Context, Term], bool]  # for subgoals, with what depth is left

    def shows(self, *formulas: Term, context: Context | None = None) -> bool:
        return all(self.search(context or self.context, formula) for formula in formulas)

    @property
    def term(self: SignGoal) -> Term:
        """As it was written."""
        return self.formula.arg

    @property
    def allowed(self: SignGoal) -> f.Signs:
        """NULL, NONZERO, NONNEGATIVE or POSITIVE: the search has turned the others round."""
        return self.formula.allowed

    @property
    def poly(self: SignGoal) -> Poly:
        return self.context.normal(self.term)

    @property
    def is_inequality(self: SignGoal) -> bool:
        return self.allowed in (f.NONNEGATIVE, f.POSITIVE)


SignGoal = Goal[t.Signed]


def defined_parts(term: Term, context: Context | None = None) -> Iterator[Term]:
    """The subterms that have a value wherever the term has, parents first.

    Those that mention a bound variable, or lie in a branch that may not be taken, are left out.
    A term that is not in normal form needs the context: its ranges may be empty.
    """
    seen, pending = set(), [term]
    while pending:
        if (part := pending.pop()) in seen:
            continue
        seen.add(part)
        if part.free <= term.free:
            yield part
        if not isinstance(
            part, (t.Variable, t.If, t.Limit, t.Matrix, t.Word, t.Extremum, t.Omitting)
        ):
            if not isinstance(part, (t.Total, t.Prod)):
                pending.extend(part.args)
            elif term.free.isdisjoint(part.variables) and (
                context is None
                or not signs.of_total(context, f.POSITIVE, *(k for k in part.variables if k.args))
                & f.NULL
            ):
                pending.append(part.body)
