"""check_gradient accepts right gradients at any scale, and says what is wrong with the others."""

import runpy
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import optimize

from symcheck import InputError, check_gradient

families = runpy.run_path(str(Path(__file__).parents[2] / "benchmarks/check_gradient.py"))[
    "families"
]
random = np.random.default_rng(0)
X, y, w0 = random.normal(size=(40, 3)), random.normal(size=40), random.normal(size=3)
B = random.normal(size=(3, 3))


def loss(w, b=0.0):
    return np.sum((X @ w + b - y) ** 2)


def slope(w, b=0.0):
    return 2 * X.T @ (X @ w + b - y)


def square(x):
    return np.sum(x**2)


@pytest.mark.parametrize("seed", range(6))
def test_right_gradients_raise_no_alarm_and_wrong_ones_never_pass(seed):
    right, wrong = {}, {}
    for name, (f, grad, x) in families(np.random.default_rng(seed)):
        right[name] = check_gradient(f, grad, x).verdict
        factor = (-1, 2, 1.1)[seed % 3]
        if np.any(grad(x)):
            wrong[name] = check_gradient(f, lambda w: factor * grad(w), x).verdict  # noqa: B023
    assert "differs" not in right.values() and "agrees" not in wrong.values()
    for verdicts in (right, wrong):
        assert list(verdicts.values()).count("inconclusive") <= 3, verdicts


@pytest.mark.parametrize(
    ("f", "grad", "x"),
    [
        (np.exp, np.exp, 700.0),
        (np.exp, np.exp, -700.0),
        (np.log, np.reciprocal, 1e-200),
        (np.square, lambda x: 2 * x, 1e150),
        (lambda x: x @ ([1e6, 1e-6] * x), lambda x: [2e6, 2e-6] * x, [1, 2]),
        (lambda x: 1e9 + square(x), lambda x: 2 * x, [1, 2]),
    ],
)
def test_extreme_scales_get_a_verdict_either_way(f, grad, x):
    assert check_gradient(f, grad, x).verdict == "agrees"
    assert check_gradient(f, lambda x: -grad(x), x).verdict == "differs"


def test_a_component_far_below_the_others_is_still_examined():
    def f(x):
        return x @ ([1e12, 1e-12] * x)

    assert check_gradient(f, lambda x: [2e12, 2e-12] * x, [1, 2])
    assert not check_gradient(f, lambda x: [2e12, -2e-12] * x, [1, 2])


def test_an_error_in_the_ninth_digit_is_caught():
    assert check_gradient(loss, lambda w: slope(w) * (1 + 1e-9), w0).verdict == "differs"


@pytest.mark.parametrize(
    ("f", "grad", "x"),
    [
        (optimize.rosen, optimize.rosen_der, np.ones(4)),
        (loss, slope, np.linalg.lstsq(X, y)[0]),
        (lambda x: x**3, lambda x: 3 * x**2, 0),
        (lambda x: x * abs(x), lambda x: 2 * abs(x), 0),
        (lambda x: 3, np.zeros_like, [1, 2]),
    ],
)
def test_a_gradient_of_zero_agrees(f, grad, x):
    assert check_gradient(f, grad, x).verdict == "agrees"


@pytest.mark.parametrize("claimed", [-1.0, 0.0, 1.0, 5.0])
@pytest.mark.parametrize(
    ("f", "why"),
    [
        (abs, "kink"),
        (lambda x: max(x, 0), "kink"),
        (lambda x: np.exp(x) + 1e-4 * abs(x), "kink"),
        (lambda x: float(x >= 0), "jumps"),
        (np.cbrt, "infinitely steep"),
        (np.sqrt, "not defined on both sides"),
    ],
)
def test_where_there_is_no_slope_nothing_is_concluded(f, why, claimed):
    outcome = check_gradient(f, lambda x: claimed, 0.0)
    assert outcome.verdict == "inconclusive" and why in outcome.summary and not outcome


def test_a_kink_in_one_component_does_not_hide_an_error_in_another():
    outcome = check_gradient(lambda x: abs(x[0]) + x[1] ** 2, lambda x: x, [0, 1])
    (component,) = outcome.components
    assert (component.name, component.claimed) == ("x[1]", 1)
    assert component.measured == pytest.approx(2)


@pytest.mark.parametrize(
    ("f", "grad", "x", "slip"),
    [
        (loss, lambda w: -slope(w), w0, "the sign of the whole gradient"),
        (loss, lambda w: slope(w) / 2, w0, "multiplied by 2"),
        (lambda w: loss(w) / 40, slope, w0, "1/40 (a sum where a mean belongs?)"),
        (lambda w: loss(w) + 0.3 * square(w), slope, w0, "0.6·w, as from an L2 penalty"),
        (lambda w: loss(w) + 2 * np.abs(w).sum(), slope, w0, "2·sign(w), as from an L1 penalty"),
        (loss, lambda w: slope(w) * [1, -1, 1], w0, "the sign of w[1]"),
        (loss, lambda w: slope(w) * [-1, -1, 1], w0, "the sign of each of these components"),
        (loss, lambda w: slope(w)[[2, 1, 0]], w0, "w[0] and w[2] are swapped"),
        (lambda A: np.trace(A @ B), lambda A: B, B + 1, "by A should be Gᵀ"),
        (lambda A: np.trace(A @ A), lambda A: 2 * A, B, "by A should be Gᵀ"),
        (np.sin, np.sin, 1, "a missing or wrong term"),
    ],
)
def test_the_likely_slip_is_named(f, grad, x, slip):
    assert slip in check_gradient(f, grad, x).slip


def test_several_inputs_go_by_the_names_that_f_gives_them():
    def gradients(w, b):
        return slope(w, b), np.sum(X @ w + b - y)

    outcome = check_gradient(loss, gradients, (w0, 0.5))
    assert [component.name for component in outcome.components] == ["b"]
    assert outcome.slip == "a factor: the gradient by b should be multiplied by 2"
    by_key = check_gradient(
        lambda p: loss(**p), lambda p: dict(zip("wb", gradients(**p))), {"w": w0, "b": 0.5}
    )
    assert [component.name for component in by_key.components] == ["p['b']"]


def test_extra_arguments_and_a_function_that_returns_its_gradient():
    assert check_gradient(loss, slope, w0, args=(0.5,))
    assert check_gradient(lambda w: (loss(w), slope(w)), True, w0)
    assert check_gradient(lambda w: (loss(w), -slope(w)), True, w0).verdict == "differs"


def test_pandas_components_go_by_their_labels():
    start = pd.Series([1, 2, 3], index=["age", "dose", "weight"])
    outcome = check_gradient(square, lambda x: (x * [2, 1, 2])[::-1], start)
    assert [component.name for component in outcome.components] == ["x['dose']"]


def test_float32_inputs_stay_float32():
    def f(x):
        assert x.dtype == np.float32
        return np.sum(np.tanh(x))

    x = w0.astype(np.float32)
    assert check_gradient(f, lambda x: 1 - np.tanh(x) ** 2, x).verdict == "agrees"
    assert check_gradient(f, lambda x: 1 - np.tanh(x), x).verdict == "differs"


def test_a_function_that_reads_one_triangle_is_checked_among_symmetric_matrices():
    def log_det(A):
        return 2 * np.log(np.diag(np.linalg.cholesky(A))).sum()

    A = B @ B.T + np.eye(3)
    assert "stays symmetric" in str(outcome := check_gradient(log_det, np.linalg.inv, A))
    assert outcome.verdict == "agrees"
    assert check_gradient(log_det, lambda A: 2 * np.linalg.inv(A), A).verdict == "differs"


def test_one_wrong_component_among_many_is_found_in_few_calls():
    x, calls = random.normal(size=100_000), []

    def f(x):
        calls.append(1)
        return square(x)

    assert check_gradient(f, lambda x: 2 * x, x).verdict == "agrees"
    assert len(calls) < 200
    outcome = check_gradient(f, lambda x: np.where(np.arange(x.size) == 12345, -2, 2) * x, x)
    assert outcome.slip == "the sign of x[12345]" and len(calls) < 1500


def test_inputs_are_never_modified_even_by_functions_that_write_to_them():
    def f(x):
        x *= x
        return x.sum()

    x = np.array([1.0, 2.0])
    assert check_gradient(f, lambda x: np.multiply(x, 2, out=x), x)
    assert x.tolist() == [1, 2]


@pytest.mark.parametrize(
    ("f", "grad", "x", "message"),
    [
        (square, square, [1, np.nan], "x0 is nan at x[1]"),
        (square, square, [], "no numbers"),
        (square, square, ["a"], "real numbers"),
        (square, square, [1j], "real numbers"),
        (square, square, np.ones(2, np.float16), "float16 is too coarse"),
        (square, square, [1, 2], "shape (2,), but its gradient has shape ()"),
        (square, lambda x: x.T, np.ones((2, 3)), "transposed"),
        (square, lambda x: x * np.nan, [1, 2], "the gradient is nan at x[0]"),
        (square, lambda x: None, 1, "not NoneType"),
        (square, 3, 1, "grad must be a function"),
        (square, True, 1, "its value and its gradient"),
        (np.square, square, [1, 2], "one number"),
        (np.log, np.reciprocal, -1, "f is nan at x0"),
        (loss, slope, (w0, 1.0), "2 gradients"),
    ],
)
def test_bad_input_is_named(f, grad, x, message):
    with pytest.raises(InputError) as raised:
        check_gradient(f, grad, x)
    assert message in str(raised.value)


def test_checking_a_gradient_does_not_load_sympy():
    code = "import sys; from symcheck import check_gradient; sys.exit('sympy' in sys.modules)"
    assert (
        subprocess.run([sys.executable, "-c", code], cwd=Path(__file__).parents[2]).returncode == 0
    )
