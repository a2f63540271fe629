"""A refuted step gets the small edit that its author meant, and only if that is proved."""

from dataclasses import replace

import pytest
from sympy import (
    Eq,
    Identity,
    IndexedBase,
    Product,
    Rational,
    Sum,
    Trace,
    exp,
    log,
    pi,
    sqrt,
    symbols,
)

from symcheck import (
    Derivation,
    define,
    dot,
    equation,
    grad,
    hessian,
    matrix,
    norm,
    random,
    variance,
    vector,
)
from symcheck.checking.step import judge, proves
from symcheck.diagnosis import find_slip
from symcheck.diagnosis.edits import edits
from symcheck.evaluator import at_a_glance
from symcheck.printing import text

n, d = symbols("n d", integer=True, positive=True)
i, j, k = symbols("i j k", integer=True)
a, b, z, mu = symbols("a b z mu", real=True)
s, lam = symbols("sigma lambda", positive=True)
x, F = IndexedBase("x", real=True), IndexedBase("F", real=True)
X, y, w = matrix("X", n, d), vector("y", n), vector("w", d)
A, B = matrix("A", d, d), matrix("B", d, d)
U, V = random("U"), random("V")
data, rss, ridge = (i, 1, n), norm(y - X * w) ** 2, X.T * X + lam * Identity(d)
gaussian = Sum(-log(s) - (x[i] - mu) ** 2 / (2 * s**2), data)

SLIPS = {
    "the sign of the whole line": (grad(rss, w), "eq", 2 * X.T * (y - X * w)),
    "the sign of the term −b²": ((a - b) ** 2, "eq", lambda: a**2 - 2 * a * b - b**2),
    "the sign of the argument of exp(z)": (1 - 1 / (1 + exp(z)), "eq", 1 / (1 + exp(z))),
    "a missing factor n in the term a": (Sum(x[i] + a, data), "eq", Sum(x[i], data) + a),
    "a missing factor 1/σ² in the whole line": (grad(rss / (2 * s**2), w), "eq", X.T * (X * w - y)),
    "a missing factor a in the whole line": (grad(exp(a * z), z), "eq", exp(a * z)),
    "a missing factor 1/√π in the whole line": (1 / sqrt(pi * s**2), "eq", 1 / s),
    "an extra factor 2 in the whole line": (grad(z**2 / 2, z), "eq", lambda: 2 * z),
    "the coefficient of the term 7a: 3/11, not 7": (a * Rational(3, 11) + b, "eq", 7 * a + b),
    "a missing transpose on B": (grad(Trace(A * B), A), "eq", B),
    "the order of Aᵀ and Bᵀ": (lambda: (A * B).T, "eq", A.T * B.T),
    "the wrong index: the subscript j in xⱼ should be k": (
        Sum(F[j, i] * x[i], data),
        "eq",
        Sum(F[j, k] * x[j], (k, 1, n)),
    ),
    "the limit 1 in ∑ᵢ₌₁ⁿ⁻¹ xᵢ₊₁ is off by one: it should be 0": (
        Sum(x[i], data),
        "eq",
        Sum(x[i + 1], (i, 1, n - 1)),
    ),
    "a missing exponent n on λ in λ ∏ᵢ₌₁ⁿ xᵢ": (
        Product(lam * x[i], data),
        "eq",
        lam * Product(x[i], data),
    ),
    "a missing term 2ab": ((a + b) ** 2, "eq", a**2 + b**2),
    "a missing term 2λw": (grad(rss + lam * dot(w, w), w), "eq", 2 * X.T * (X * w - y)),
    "a missing term 2 Cov(U, V)": (variance(U + V), "eq", variance(U) + variance(V)),
    "an extra term 1": (grad(z**2 + 1, z), "eq", 2 * z + 1),
    "the term 2AB should be AB + BA": ((A + B) ** 2, "eq", A**2 + 2 * A * B + B**2),
    "log(λ)/log(σ) where log(λ) − log(σ) belongs": (log(lam / s), "eq", log(lam) / log(s)),
    "a dropped term λI_d: XᵀX should be XᵀX + λI_d": (
        equation(ridge * w, X.T * y),
        "implies",
        equation(w, (X.T * X).I * X.T * y),
    ),
    "a missing factor (XᵀX + λI_d)⁻¹ in the right side": (
        equation(ridge * w, X.T * y),
        "implies",
        equation(w, X.T * y),
    ),
    "a missing factor xᵢ in each term of ∑ᵢ₌₁ⁿ (xᵢ − a)": (
        Sum(x[i] ** 2, data) - a * Sum(x[i], data),
        "eq",
        Sum(x[i] - a, data),
    ),
    "a missing factor 1/n in the right side": (
        Eq(Sum(x[i] - mu, data), 0),
        "implies",
        Eq(mu, Sum(x[i], data)),
    ),
    "a lost root: b should be ±b": (Eq(a**2, b**2), "implies", Eq(a, b)),
    "the direction of the inequality": (-2 * a < b, "iff", a < -b / 2),
    "the term 2 is off by one: it should be 1": (exp(a), "ge", a + 2),
}


@pytest.mark.parametrize("description", SLIPS)
def test_the_slip_is_named_and_its_repair_is_proved(claim, description):
    wrong = claim(*SLIPS[description])
    slip = find_slip(wrong, proves)
    assert slip.description == description
    assert judge(replace(wrong, after=slip.corrected)).verdict == "proved"


def test_a_step_up_to_a_constant_may_drop_only_constants(claim):
    wrong = claim(exp(-((z - mu) ** 2)), "propto", exp(mu * z - z**2), wrt=(z,))
    assert text(find_slip(wrong, proves).corrected) == "exp(2μz − z²)"
    squares = -Sum((x[i] - mu) ** 2, data) / (2 * s**2)
    wrong = claim(gaussian, "eq_up_to_constant", squares, wrt=(s,))
    assert find_slip(wrong, proves).description == "a missing term −n log(σ)"


@pytest.mark.parametrize(
    ("step", "description", "corrected"),
    [
        ((exp(a), "le", a + 1), "the direction of the inequality", "exp(a) ≥ a + 1"),
        ((a**2 + b**2, "gt", 2 * a * b), "a strict inequality", "a² + b² ≥ 2ab"),
        ((grad(dot(w, A * w), w), "eq", 2 * A * w), "taking the gradient", "Aw + Aᵀw"),
        ((hessian(rss, w), "eq", Identity(d)), "taking the Hessian", "2XᵀX"),
    ],
)
def test_the_right_relation_or_derivative_is_shown(claim, step, description, corrected):
    slip = find_slip(claim(*step), proves)
    assert description in slip.description and text(slip.corrected) == corrected


@pytest.mark.parametrize(
    "step",
    [
        (log(lam + s), "eq", log(lam) + log(s)),
        ((A + B).I, "eq", A.I + B.I),
        (Eq(a * z, b * z), "implies", Eq(a, b)),  # a = a follows, but says nothing
        (a**2, "ge", 1),  # so does a² ≥ −1
    ],
)
def test_no_slip_is_made_up(claim, step):
    assert find_slip(claim(*step), proves) is None


def test_a_definition_keeps_its_meaning(claim):
    centred, mean = define("f", lambda t: t - mu), define("m", Sum(x[i], data) / n)
    assert text(find_slip(claim(2 * a - mu, "eq", centred(a)), proves).corrected) == "f(2a)"
    assert "f(2μ)" not in [text(line) for _, line in edits(centred(mu))]
    other = IndexedBase("z", real=True)
    assert find_slip(claim(Sum(other[i], data) / n, "eq", mean), proves) is None


def test_nothing_is_shown_that_the_prover_rejects(claim):
    asked = []
    assert find_slip(claim(grad(rss, w), "eq", 2 * X.T * (y - X * w)), asked.append) is None
    assert 0 < len(asked) <= 4


def test_most_corruptions_of_a_true_step_are_undone(claim):
    true = claim(grad(gaussian, s), "eq", Sum((x[i] - mu) ** 2, data) / s**3 - n / s)
    wrong = [replace(true, after=line) for _, line in list(edits(true.after))[::4]]
    slips = [find_slip(step, proves) for step in wrong if at_a_glance(step) is False]
    assert len(slips) > 15 and all(slips)
    assert sum("a mistake in taking" in slip.description for slip in slips) < len(slips) / 4


def test_a_derivation_reports_the_slip():
    (step,) = Derivation("square").start((a + b) ** 2).eq(a**2 + a * b + b**2).check().steps
    assert step.slip.description == "a missing factor 2 in the term ab"
