"""Goals that become goals about eigenvalues, one at a time."""

from symcheck.prover.context import Context
from symcheck.prover.goal import Goal, SignGoal
from symcheck.prover.matrices import spectra
from symcheck.prover.matrices.entries import normal_matrix
from symcheck.prover.normal import algebra
from symcheck.prover.normal.polynomial import read
from symcheck.prover.rules import rule
from symcheck.prover.tactics import summands
from symcheck.prover.tactics.squares import columns_in
from symcheck.terms import formulas as f
from symcheck.terms import term as t
from symcheck.terms.term import ONE, ZERO, dimensions, word_entry


@rule("coordinates in an orthonormal basis", notable=True)
def by_coordinates(context: Context, goal: SignGoal) -> bool:
    """Each vector is U·c for some c, where U is square and UᵀU = I."""
    if not goal.is_inequality:
        return False
    for basis in spectra.isometries(context, goal.poly.term):
        rows, size = dimensions(basis)
        words = (part for part in t.subterms(goal.poly.term) if isinstance(part, t.Word))
        beside = columns_in(t.Group(tuple(w for w in words if basis.free <= w.free), None))
        columns = (v for v in beside if context.normal(v.rows) == context.normal(rows))
        equations = []
        for v in columns if context.normal(rows) == context.normal(size) else ():
            c, i = t.Letter(context.fresh(t.Var(None), v), size, ONE), t.fresh_index(size, v)
            solved = t.Solved(t.entry(v, i, ZERO), word_entry((basis, c), i, ZERO), f.TRUE)
            equations.append(f.over(solved, i))
        inner = context.assume(*equations)
        if equations and not basis.free <= (poly := inner.normal(goal.term)).term.free:
            top, below = algebra.numerator(inner, poly)
            if all(inner.has_signs(read(base), f.NONNEGATIVE) for base, _ in below):
                rotated = Goal(inner, f.signed(top.term, goal.allowed), goal.search)
                if summands.by_summand(inner, rotated):
                    return True
    return False


@rule("the signs of the eigenvalues")
def by_eigenvalues(context: Context, goal: Goal[t.Definite]) -> bool:
    """U·diag(λ)·Uᵀ is semidefinite if all λ ≥ 0, and definite if all λ > 0, for orthogonal U."""
    found = spectra.spectrum(context, normal_matrix(context, goal.formula.matrix))
    wanted = f.POSITIVE if goal.formula.is_strict else f.NONNEGATIVE
    return found is not None and goal.shows(f.over(f.signed(found.value, wanted), found.index))
