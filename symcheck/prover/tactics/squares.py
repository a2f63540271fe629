"""Completing the square in a vector or a scalar, and finding where a gradient is 0."""

from collections.abc import Iterator
from contextlib import suppress
from fractions import Fraction

from symcheck.errors import Unsupported
from symcheck.prover.context import Context
from symcheck.prover.facts import definedness, equations
from symcheck.prover.goal import SignGoal
from symcheck.prover.matrices import definite, entries, inverses
from symcheck.prover.rules import rule
from symcheck.terms import formulas as f
from symcheck.terms import term as t
from symcheck.terms.differentiate import differentiate
from symcheck.terms.term import ONE, ZERO, Term, entry_of, subterms

_HALF = t.num(Fraction(1, 2))


def columns_in(term: Term) -> list[t.Letter]:
    """The column symbols that a term mentions, as letters."""
    letters = (
        part for part in subterms(term) if isinstance(part, t.Letter) and part.free <= term.free
    )
    return [
        letter for letter in letters if letter.columns == ONE and isinstance(letter.symbol, t.Var)
    ]


def quadratic(context: Context, term: Term, v: t.Letter) -> tuple[t.Matrix, t.Matrix] | None:
    """(M, b), if the term is vᵀMv − 2·bᵀv + c for the column v. Both are normal matrices."""
    size, variable = v.rows, v.symbol
    with suppress(Unsupported):
        slope = t.matrix(lambda i, j: differentiate(term, t.entry(v, i, ZERO)), size, ONE)

        def bend(i: Term, j: Term) -> Term:
            return t.mul(_HALF, differentiate(entry_of(slope, i, ZERO), t.entry(v, j, ZERO)))

        curvature = entries.normal_matrix(context, t.matrix(bend, size, size))
        if variable in curvature.free or curvature.body == ZERO:
            return None
        at_zero = t.substitute(slope, {variable: t.matrix(lambda i, j: ZERO, size, ONE)})
        pull = t.matrix(lambda i, j: t.mul(t.neg(_HALF), entry_of(at_zero, i, ZERO)), size, ONE)
        return curvature, entries.normal_matrix(context, pull)
    return None


def _solution(context: Context, curvature: t.Matrix, pull: t.Matrix) -> Iterator[t.Matrix]:
    """M⁻¹b, if M is invertible."""
    size = t.dimensions(curvature)[0]
    if inverses.is_invertible(context, curvature):
        k, inverse = t.fresh_index(size, curvature, pull), t.Inverse(curvature)
        yield t.matrix(
            lambda i, j: t.total(t.mul(t.entry(inverse, i, k), entry_of(pull, k, ZERO)), k),
            size,
            ONE,
        )


def _centres(
    context: Context, term: Term, v: t.Letter, curvature: t.Matrix, pull: t.Matrix
) -> Iterator[t.Matrix]:
    size = v.rows
    yield from _solution(context, curvature, pull)
    known = [letter for fact in context.facts for letter in columns_in(fact.formula)]
    for other in dict.fromkeys([*columns_in(term), *known]):
        if other != v and other.rows == size:
            for sign in (ONE, t.MINUS_ONE):
                yield t.matrix(lambda i, j: t.mul(sign, t.entry(other, i, ZERO)), size, ONE)  # noqa: B023
    yield t.matrix(lambda i, j: ZERO, size, ONE)


@rule("completing the square", notable=True)
def by_completing_the_square(context: Context, goal: SignGoal) -> bool:
    """p ≥ p − (v − z)ᵀM(v − z) for a semidefinite M; strictly for a definite M and v ≠ z."""
    if not goal.is_inequality:
        return False
    for v in columns_in(goal.poly.term):
        if not (found := quadratic(context, goal.poly.term, v)):
            continue
        curvature, (i, j) = found[0], (t.fresh_index(v.rows, goal.term, x) for x in (v, ONE))
        if not f.within(kind := definite.of_matrix(context, curvature), f.NONNEGATIVE):
            continue
        for centre in _centres(context, goal.poly.term, v, *found):
            gap_i, gap_j = (t.sub(t.entry(v, k, ZERO), entry_of(centre, k, ZERO)) for k in (i, j))
            square = context.normal(t.total(t.mul(gap_i, entry_of(curvature, i, j), gap_j), i, j))
            rest = goal.poly - square
            if v.symbol in rest.term.free and not context.known.has_equations:
                continue
            if not all(
                definedness.is_defined(context, context.normal(m.body)) for m in (curvature, centre)
            ):
                continue
            if goal.shows(f.signed(rest.term, goal.allowed)):
                return True
            apart = f.signed(t.total(t.power(gap_i, 2), i), f.POSITIVE)
            if kind == f.POSITIVE == goal.allowed and goal.shows(
                apart, f.signed(rest.term, f.NONNEGATIVE)
            ):
                return True
    return False


def stationary_point(
    context: Context, term: Term, variables: tuple[Term, ...]
) -> list[Term] | None:
    """A guess at where the gradient is 0, one variable after another."""
    point: dict[Term, Term] = {}
    for variable in variables:
        if (value := _stationary(context, t.substitute(term, point), variable)) is None:
            return None
        point = {old: t.substitute(own, {variable: value}) for old, own in point.items()}
        point[variable] = value
    return list(point.values())


def _stationary(context: Context, term: Term, variable: Term) -> Term | None:
    if column := next((v for v in columns_in(term) if v.symbol == variable), None):
        found = quadratic(context, term, column)
        if found and not inverses.is_invertible(context, found[0]):
            return None
        return found and next(_solution(context, *found))
    if any(
        isinstance(part, (t.Letter, t.Element)) and part.symbol == variable
        for part in subterms(term)
    ):
        return None
    slope = context.factored(context.normal(differentiate(term, variable)))
    zeros = (base for base, exponent in slope.powers if exponent > 0 and variable in base.free)
    return next(filter(None, (equations.root(context, zero, variable) for zero in zeros)), None)
