"""Normal forms as lines that a user can read."""

from contextlib import suppress

import sympy
from sympy import Basic

from symcheck.claim import Claim, Relation
from symcheck.errors import InputError, Unsupported
from symcheck.language.admit import admit
from symcheck.prover.budget import OutOfBudget
from symcheck.prover.context import Context
from symcheck.prover.matrices.entries import normal_matrix
from symcheck.prover.normal import algebra
from symcheck.terms import term as t
from symcheck.terms.lift import Lifter
from symcheck.terms.lower import Scope
from symcheck.terms.term import Term

_MAX_LEFTOVER = 400
_COSTLY = (t.Gamma, t.Polygamma, t.Binomial, t.Floor, t.Power, t.Pow)


def as_line(context: Context, scope: Scope, term: Term, heaviest: float) -> Basic | None:
    """The normal form of a term as a line, unless it is too long to read."""
    if isinstance(term, t.Matrix):
        normal: Term = normal_matrix(context, term)
    else:
        normal = algebra.simplest(context, context.normal(term)).term
    if normal.weight > heaviest or _is_costly_to_build(normal):
        return None
    return admit(Lifter(scope.names, lambda part: context.signs(context.normal(part)))(normal))


def _is_costly_to_build(term: Term) -> bool:
    """SymPy would work out Γ(10⁹) digit by digit."""
    calls = (part for part in t.subterms(term) if isinstance(part, _COSTLY) and not part.free)
    parts = (part for own in calls for part in t.subterms(own))
    numbers = (
        p.value if isinstance(p, t.Num) else p.exponent
        for p in parts
        if isinstance(p, (t.Num, t.Pow))
    )
    return any(abs(int(number)) > 1000 for number in numbers)


def leftover(context: Context, scope: Scope, claim: Claim) -> Basic | None:
    """The difference of the two sides, after they cancel."""
    sides: tuple[Basic, ...] = (claim.before, claim.after)
    if claim.relation in (Relation.IMPLIES, Relation.IFF):
        sides = claim.after.args if isinstance(claim.after, sympy.Rel) else ()
    with suppress(Unsupported, InputError, OutOfBudget, TypeError, ValueError):
        a, b = map(scope.value, sides)
        if not isinstance(a, t.Matrix) or not isinstance(b, t.Matrix):
            return as_line(context, scope, t.sub(a, b), _MAX_LEFTOVER)

        def gap(i: Term, j: Term) -> Term:
            return t.sub(t.entry_of(a, i, j), t.entry_of(b, i, j))

        return as_line(context, scope, t.matrix(gap, *t.dimensions(a)), _MAX_LEFTOVER)
    return None
