"""Equality up to a constant term or factor, by comparing two values of the variables.

a − b is free of x if a(x) − b(x) = a(x′) − b(x′) for any x and x′ at which the facts hold.
"""

import sympy

from symcheck.claim import Claim, Relation
from symcheck.errors import Unsupported
from symcheck.language.shapes import shape_of
from symcheck.language.tree import free_symbols, is_variable
from symcheck.prover.context import Context
from symcheck.prover.facts.knowledge import Fact
from symcheck.terms import formulas as f
from symcheck.terms import term as t
from symcheck.terms.lower import Scope
from symcheck.terms.term import Term


def up_to_constant(context: Context, scope: Scope, claim: Claim) -> tuple[Context, Term]:
    """The facts at both points, and the goal."""
    if not all(map(is_variable, claim.variables)):
        raise Unsupported("a constant that is free of anything but whole symbols")
    for assumption in claim.assumptions:
        symbols = {s for s in free_symbols(assumption) if not getattr(s, "is_integer", False)}
        if isinstance(assumption, sympy.Eq) and symbols - set(claim.variables) not in (
            set(),
            symbols,
        ):
            raise Unsupported("a constant, where an assumed equation ties symbols to the variables")
    variables = map(scope.names.variable, claim.variables)
    primed = {variable: t.Var(f"{variable.name}′") for variable in variables}
    moved = (fact for fact in context.facts if not fact.formula.free.isdisjoint(primed))
    both = context.extended(*(Fact(t.substitute(x.formula, primed), x.source) for x in moved))
    a, b = scope.value(claim.before), scope.value(claim.after)
    places: list[tuple[t.Index, ...]] = [(), ()]
    if shape_of(claim.before):
        if not all(size.free.isdisjoint(primed) for size in t.dimensions(a)):
            raise Unsupported("a constant that is free of a size")
        places = [
            tuple(t.Index(size, f"{name}{k}") for k, size in enumerate(t.dimensions(a)))
            for name in ("here", "there" if claim.relation == Relation.PROPORTIONAL else "here")
        ]
    (a, b), (c, d) = (
        [t.entry_of(x, *at) if isinstance(x, t.Matrix) else x for x in (a, b)] for at in places
    )
    c, d = t.substitute(c, primed), t.substitute(d, primed)
    if claim.relation == Relation.UP_TO_CONSTANT:
        return both, f.for_all(f.equal(t.sub(a, b), t.sub(c, d)), *places[0])
    first, second = f.signed(a, f.NULL), f.signed(b, f.NULL)
    same_zeros = f.both(f.when(first, second), f.when(second, first))
    return both, f.for_all(
        f.both(f.equal(t.mul(a, d), t.mul(b, c)), same_zeros), *places[0], *places[1]
    )
