"""A step that only lacks an assumption names the weakest that will do, and never an empty one."""

import pytest
from sympy import (
    Abs,
    Contains,
    Eq,
    FiniteSet,
    IndexedBase,
    KroneckerDelta,
    Min,
    Q,
    Sum,
    Trace,
    exp,
    log,
    sign,
    sqrt,
    symbols,
)

from symcheck import Derivation, dot, expectation, grad, matrix, norm, random, variance, vector
from symcheck.checking.step import proves
from symcheck.diagnosis import find_assumption
from symcheck.printing import text

n, d, m = symbols("n d m", integer=True, positive=True)
i = symbols("i", integer=True)
a, b, c, t, mu = symbols("a b c t mu", real=True)
x, y, p = (IndexedBase(name, real=True) for name in "xyp")
A, B, C, u = matrix("A", n, n), matrix("B", n, n), matrix("C", d, d), vector("u", n)
X, w, v = matrix("X", n, d), vector("w", d), vector("v", n)
U, V = random("U"), random("V")


def total(term):
    return Sum(term, (i, 1, n))


ASSUMPTIONS = {
    "a ≥ 0": (sqrt(a**2), "eq", a),
    "a ≠ 0": (sign(a) ** 2, "eq", 1),
    "c > 0": (a * c < b * c, "iff", a < b),
    "c ≠ 0": (Eq(a * c, b * c), "implies", Eq(a, b)),
    "a ≥ 0 and b ≥ 0": (Eq(a**2, b**2), "implies", Eq(a, b)),
    "a − b ≥ 0": (Abs(a - b), "eq", a - b),
    "a ≤ 100": (exp(Min(a, 100)), "eq", exp(a)),
    "0 ≤ a and a ≤ 1": (a**2, "le", a),
    "m ≤ n": (total(KroneckerDelta(i, m)), "eq", 1),
    "yᵢ ∈ {0, 1}": (total(y[i] ** 2), "eq", total(y[i])),
    "t ∈ {−1, 1}": ((t - a) ** 2, "eq", (1 - t * a) ** 2),
    "∑ᵢ₌₁ⁿ pᵢ = 1": (total(p[i] * (x[i] + c)), "eq", total(p[i] * x[i]) + c),
    "∑ᵢ₌₁ⁿ xᵢ = 0": (total(x[i] * (y[i] - c)), "eq", total(x[i] * y[i])),
    "A is symmetric": (grad(dot(u, A * u), u), "eq", 2 * A * u),
    "A is positive semidefinite": (dot(u, A * u), "ge", 0, Q.symmetric(A)),
    "A is invertible": (Eq(A * u, A * v), "implies", Eq(u, v)),
    "A is orthogonal": (norm(A * u) ** 2, "eq", norm(u) ** 2),
    "XᵀX = I_d": (norm(X * w) ** 2, "eq", norm(w) ** 2),
    "AB = BA": ((A + B) ** 2, "eq", A**2 + 2 * A * B + B**2),
    "n = d": (Trace(X * (X.T * X).I * X.T), "eq", n),
    "U, V are independent": (variance(U + V), "eq", variance(U) + variance(V)),
    "E[U] = 0": (variance(U), "eq", expectation(U**2)),
}


@pytest.mark.parametrize("expected", ASSUMPTIONS)
def test_the_assumption_is_named(claim, expected):
    assert text(find_assumption(claim(*ASSUMPTIONS[expected]), proves)) == expected


@pytest.mark.parametrize(
    "step",
    [
        (log(a + b), "eq", log(a) + log(b)),
        (Trace(A * B) + Trace(C), "eq", Trace(A) * Trace(B)),
        (Abs(a), "eq", a, a < 0),  # a ≥ 0 contradicts what is assumed
        (a, "ge", 0),  # a ≥ 0 is the step itself
        (total(x[i]) / n, "eq", total(x[i])),  # Σx = 0 leaves 0 = 0
        (Eq(total(x[i] - mu), 0), "implies", Eq(mu, total(x[i]))),
        (t * a, "eq", a, Contains(t, FiniteSet(0, 1))),  # t ≠ 0 leaves only t = 1
        (grad(t**3, t), "eq", 3 * t),  # a variable of differentiation is no label
    ],
)
def test_no_assumption_contradicts_or_empties_the_step(claim, step):
    assert find_assumption(claim(*step), proves) is None


def test_nothing_is_shown_that_the_prover_rejects(claim):
    assert find_assumption(claim(sqrt(a**2), "eq", a), lambda claim: False) is None


def test_assuming_it_proves_the_step():
    def step(*assume):
        chain = Derivation("quadratic", assume=assume).start(grad(dot(u, A * u), u))
        return chain.eq(2 * A * u).check().steps[0]

    assert step(step().missing_assumption).verdict == "proved"
