"""check_function accepts sound code, and shows an input on which the other kind goes wrong."""

import numpy as np
import pytest
from scipy import special
from sympy import (
    Abs,
    Contains,
    Determinant,
    Eq,
    FiniteSet,
    Identity,
    IndexedBase,
    Integral,
    Q,
    Sum,
    exp,
    log,
    symbols,
)

from symcheck import (
    Derivation,
    InputError,
    check_function,
    derive_gradient,
    dot,
    equation,
    matrix,
    softmax,
    vector,
)

n, d = symbols("n d", integer=True, positive=True)
i, j = symbols("i j", integer=True)
z, q = symbols("z q", real=True)
lam = symbols("lambda", positive=True)
X, y, w, A = matrix("X", n, d), vector("y", n), vector("w", d), matrix("A", d, d)
x = IndexedBase("x", real=True)
logistic = Sum(log(1 + exp(dot(X[i], w))) - y[i] * dot(X[i], w), (i, 0, n - 1))
variance = Sum((x[i] - Sum(x[j], (j, 1, n)) / n) ** 2, (i, 1, n)) / n
gradient = derive_gradient(logistic, w)
probability = {"assume": [q > 0, q < 1]}


def right_gradient(w, X, y):
    return X.T @ (special.expit(X @ w) - y)


def ridge(X, y, lam):
    return np.linalg.solve(X.T @ X + lam * np.eye(X.shape[1]), X.T @ y)


@pytest.mark.parametrize(
    ("function", "formula", "options"),
    [
        (lambda z: np.logaddexp(0, z), log(1 + exp(z)), {}),
        (lambda w, X, y: np.sum(np.logaddexp(0, X @ w) - y * (X @ w)), logistic, {}),
        (right_gradient, gradient, {}),
        (right_gradient, gradient, {"dtype": np.float32}),
        (ridge, (X.T * X + lam * Identity(d)).I * X.T * y, {}),
        (np.var, variance, {"args": [x]}),
        (special.softmax, softmax(w), {"args": [w]}),
        (lambda q: -np.log1p(-q), -log(1 - q), probability),
        (lambda n: n * (n + 1) // 2, Sum(i, (i, 1, n)), {}),
        (lambda w: w[4], w[4], {"sizes": {d: 5}}),
    ],
)
def test_sound_code_agrees(function, formula, options):
    outcome = check_function(function, formula, **options)
    assert outcome.verdict == "agrees" and outcome


@pytest.mark.parametrize(
    ("function", "formula", "assumption"),
    [
        (
            lambda w, X, y: np.sum(np.logaddexp(0, (1 - 2 * y) * (X @ w))),
            logistic,
            Contains(y[i], FiniteSet(0, 1)),
        ),
        (lambda A: A.T, A.I, Q.orthogonal(A)),
        (
            lambda A: np.log(np.linalg.eigvalsh(A)).sum(),
            log(Determinant(A)),
            Q.positive_definite(A),
        ),
        (lambda x: 1.0, Sum(x[i], (i, 1, n)), Eq(Sum(x[i], (i, 1, n)), 1)),
        (lambda z: z, Abs(z), z >= 0),
    ],
)
def test_code_may_rely_on_the_assumptions_and_on_nothing_else(function, formula, assumption):
    assert check_function(function, formula, assume=assumption, extreme=False).verdict == "agrees"
    assert check_function(function, formula, extreme=False).verdict == "differs"


@pytest.mark.parametrize(
    ("function", "formula", "options", "kind"),
    [
        (lambda z: np.log(1 + np.exp(z)), log(1 + exp(z)), {}, "huge inputs"),
        (lambda w: np.exp(w) / np.exp(w).sum(), softmax(w), {}, "very large inputs"),
        (lambda x: np.mean(x**2) - np.mean(x) ** 2, variance, {}, "x far from 0"),
        (lambda q: -np.log(q + 1e-12), -log(q), probability, "tiny inputs"),
        (lambda q: -np.log(max(1 - q, 1e-7)), -log(1 - q), probability, "only just meet q < 1"),
    ],
)
def test_unstable_code_differs_only_on_extreme_inputs(function, formula, options, kind):
    outcome = check_function(function, formula, **options)
    assert outcome.verdict == "differs" and outcome.summary.endswith(kind)
    assert check_function(function, formula, extreme=False, **options).verdict == "agrees"


@pytest.mark.parametrize(
    ("shifted_back", "sound", "formula"),
    [
        (
            lambda w: special.logsumexp(w) - w[1],
            lambda w: -special.log_softmax(w)[1],
            -log(softmax(w)[1]),
        ),
        (lambda w: np.exp(w - special.logsumexp(w)), lambda w: special.softmax(w), softmax(w)),
        (
            lambda z, q: np.logaddexp(z, q) - z,
            lambda z, q: np.logaddexp(np.float32(0), q - z),
            log(exp(z) + exp(q)) - z,
        ),
    ],
)
def test_single_precision_shows_a_loss_at_large_equal_inputs(shifted_back, sound, formula):
    assert check_function(shifted_back, formula, dtype=np.float32).verdict == "differs"
    assert check_function(shifted_back, formula).verdict == "agrees"
    assert check_function(sound, formula, dtype=np.float32).verdict == "agrees"


def test_large_equal_inputs_raise_no_false_alarm():
    bias, single = vector("bias", d), {"dtype": np.float32}
    assert check_function(lambda w, bias: special.softmax(w + bias), softmax(w + bias), **single)
    assert check_function(np.var, variance, [x], **single)


def test_without_an_absolute_tolerance_tiny_results_must_be_right_too():
    assert check_function(lambda z: np.exp(z) - 1, exp(z) - 1)
    assert not check_function(lambda z: np.exp(z) - 1, exp(z) - 1, atol=0, rtol=1e-12)
    assert check_function(np.expm1, exp(z) - 1, [z], atol=0, rtol=1e-12)


@pytest.mark.parametrize(
    ("function", "formula", "slip"),
    [
        (lambda w, X, y: -right_gradient(w, X, y), gradient, "the sign of the result"),
        (lambda w, X, y: right_gradient(w, X, y) / len(y), gradient, "multiplied by n"),
        (lambda x: np.var(x, ddof=1), variance, "divided by n/(n − 1)"),
        (lambda A: np.linalg.inv(A), A.I.T, "transposed"),
        (lambda w, X, y: X, gradient, "has shape"),
    ],
)
def test_the_likely_slip_is_named(function, formula, slip):
    assert slip in check_function(function, formula).slip


def test_the_failing_input_can_be_replayed_even_if_the_function_spoils_it():
    def spoiler(w):
        w *= 3
        return w @ w

    outcome = check_function(spoiler, dot(w, w))
    (given,) = outcome.inputs.values()
    assert outcome.expected == pytest.approx(given @ given)
    assert outcome.returned == pytest.approx(9 * given @ given)


def test_an_exception_in_the_function_is_shown():
    assert "raises ZeroDivisionError" in str(check_function(lambda z: 1 // 0, z))


def test_a_solved_equation_gives_its_solution_and_its_assumptions():
    solved = (
        Derivation("normal equations", assume=[Q.invertible(X.T * X)])
        .start(equation(X.T * X * w, X.T * y))
        .implies(equation(w, (X.T * X).I * X.T * y))
    )
    assert check_function(lambda X, y: np.linalg.lstsq(X, y)[0], solved)


@pytest.mark.parametrize(
    "options", [{"formula": Integral(z * q, (q, 0, 1))}, {"formula": z, "assume": [z > 1, z < 0]}]
)
def test_with_no_input_to_try_nothing_is_concluded(options):
    assert check_function(lambda z: z, **options).verdict == "inconclusive"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((lambda z: z, Derivation("wrong").start(z + 1).eq(z)), '"wrong" is refuted'),
        ((lambda theta, X, y: 0, logistic), "which symbol the parameter theta is"),
        ((lambda X, y: 0, logistic), "depends on w"),
        ((lambda z: z, z, [q]), "q, which is not a symbol of the formula"),
        ((lambda z: z, z > 0), "not the statement"),
        ((z, lambda z: z), "the function comes first"),
    ],
)
def test_bad_input_is_named(arguments, message):
    with pytest.raises(InputError, match=message):
        check_function(*arguments)


def test_an_array_that_may_start_at_0_or_at_1_raises_no_alarm():
    size, place = symbols("size", integer=True, positive=True), symbols("place", integer=True)
    series = IndexedBase("series", shape=(size,))
    found = check_function(
        lambda series: series[1:].sum(), Sum(series[place], (place, 1, size - 1))
    )
    assert found.verdict == "inconclusive" and "by its shape" in found.summary
