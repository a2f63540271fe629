"""The sums, means and integrals that a goal mentions, grouped by their ranges."""

from dataclasses import dataclass
from itertools import islice

from symcheck.prover.context import Context
from symcheck.prover.facts import signs
from symcheck.prover.goal import defined_parts
from symcheck.prover.tactics import summands
from symcheck.prover.tactics.structure import written_signs
from symcheck.terms import formulas as f
from symcheck.terms import term as t
from symcheck.terms.term import Term

_MAX_BODIES = 12


@dataclass(frozen=True)
class Family:
    """Bodies that are totalled over the same ranges. Each total is known to exist."""

    context: Context  # in which the variables are arbitrary
    variables: tuple[t.Variable, ...]
    bodies: tuple[Term, ...]

    def total(self, body: Term) -> Term:
        for variable in reversed(self.variables):
            body = variable.total(body)
        return body

    def signs(self, body: Term) -> f.Signs:
        return written_signs(self.context, body)

    @property
    def is_finite(self) -> bool:
        """Whether every total over it exists, as for a sum or a mean."""
        return all(not isinstance(k, t.Point) and t.INFINITY not in k.args for k in self.variables)


def families(context: Context, terms: list[Term]) -> list[Family]:
    totals = [
        part
        for term in terms
        for part in defined_parts(term, context)
        if isinstance(part, t.Total) or t.is_product(part)
    ]
    found: dict[tuple[t.Variable, ...], tuple[Context, dict[Term, Term]]] = {}

    def collect(inner: Context, term: Term, variables: tuple[t.Variable, ...]) -> None:
        for like in summands.ranges_in(inner, term)[:2]:
            if isinstance(like, t.Point) and signs.length_signs(inner, like) != f.POSITIVE:
                continue
            if like.free.isdisjoint(variables):
                deeper, k = summands.at_any(inner, like, *terms, *variables)
                body, _ = summands.opened(inner, term, k)
                bodies = found.setdefault((*variables, k), (deeper, {}))[1]
                bodies.setdefault(deeper.normal(body).term, body)
                if not variables and (isinstance(body, t.Total) or t.is_product(body)):
                    collect(deeper, body, (k,))

    for total in dict.fromkeys(totals):
        collect(context, total, ())
    return [
        Family(inner, variables, tuple(islice(bodies.values(), _MAX_BODIES)))
        for variables, (inner, bodies) in found.items()
    ]
