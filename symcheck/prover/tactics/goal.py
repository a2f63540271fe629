"""What a tactic works on."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from symcheck.prover.context import Context
from symcheck.prover.facts import signs
from symcheck.prover.normal.polynomial import Poly
from symcheck.terms import formulas as f
from symcheck.terms.term import VARIABLES, Term


@dataclass(frozen=True)
class Goal:
    """A formula to show wherever the context's facts hold and the formula is defined."""

    context: Context
    formula: Term
    search: Callable[[Context, Term], bool]  # for subgoals, with what depth is left

    def shows(self, *formulas: Term, context: Context | None = None) -> bool:
        return all(self.search(context or self.context, formula) for formula in formulas)

    @property
    def term(self) -> Term:
        """Of a `signed` goal, as it was written."""
        return self.formula.args[0]

    @property
    def allowed(self) -> f.Signs:
        """NULL, NONZERO, NONNEGATIVE or POSITIVE: the search has turned the others round."""
        return f.allowed(self.formula)

    @property
    def poly(self) -> Poly:
        return self.context.normal(self.term)

    @property
    def is_inequality(self) -> bool:
        return self.allowed in (f.NONNEGATIVE, f.POSITIVE)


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
        if part.op not in (*VARIABLES, "if", "limit", "matrix", "word", "extremum", "omitting"):
            if part.op not in ("sum", "prod", "mean", "integral", "series"):
                pending.extend(part.args)
            elif term.free.isdisjoint(part.args[1:]) and (
                context is None
                or not signs.of_total(context, f.POSITIVE, *(k for k in part.args[1:] if k.args))
                & f.NULL
            ):
                pending.append(part.args[0])
