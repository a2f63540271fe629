"""An overflow, underflow or cancellation inside a line leaves an ordinary value alone.

For a longer campaign at extreme inputs: python tests/kernels/test_audit.py FIRST_SEED COUNT
"""

import runpy
import subprocess
import sys
from collections import Counter
from pathlib import Path
from random import Random

import mpmath
import numpy as np
import pytest
from scipy import special
from sympy import (
    Determinant,
    Heaviside,
    Identity,
    KroneckerDelta,
    Piecewise,
    Product,
    Rational,
    Sum,
    asinh,
    atan,
    beta,
    binomial,
    ceiling,
    cos,
    erf,
    exp,
    floor,
    gamma,
    log,
    loggamma,
    pi,
    polygamma,
    sign,
    sqrt,
    symbols,
    tanh,
)

from symcheck import as_written, dot, grad, kernel, logsumexp, matrix, norm, softmax, vector
from symcheck.errors import Unsupported
from symcheck.evaluator import Undecided, Undefined, evaluate
from symcheck.kernels import Kernel
from symcheck.language.admit import admit
from symcheck.language.tree import free_symbols

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

FUZZ = runpy.run_path(str(Path(__file__).with_name("test_fuzz.py")))

n, d = symbols("n d", integer=True, positive=True)
i, j, m = symbols("i j m", integer=True)
a, b = symbols("a b", real=True)
A, X, u, v, w = matrix("A", n, n), matrix("X", n, d), vector("u", n), vector("v", n), vector("w", d)
rows, columns = (i, 0, n - 1), (j, 0, n - 1)
off_diagonal = Sum(Sum((1 - KroneckerDelta(i, j)) * exp(A[i, j]), columns), rows)
cosine = dot(u, v) / (norm(u) * norm(v))


def Phi(z):
    return (1 + erf(z / sqrt(2))) / 2


def close(got, wanted, rtol=1e-11):
    np.testing.assert_allclose(np.ravel(got), np.ravel(wanted), rtol=rtol, atol=1e-300)


def centred(term):
    return Sum((term(i) - Sum(term(j), columns) / n) ** 2, rows) / n


CASES = {
    "a mask": (lambda: off_diagonal, {A: [[60, 1], [2, 900]]}),
    "pairs": (
        lambda: Sum(Sum((1 - KroneckerDelta(i, j)) * u[i] * u[j], columns), rows),
        {u: [1e20, 1e-20]},
    ),
    "a root of a product": (lambda: Product(u[i], rows) ** (1 / n), {u: [1e-30] * 20}),
    "a ratio of products": (
        lambda: Product(u[i], rows) / Product(v[i], rows),
        {u: [1e200] * 2, v: [3e200] * 2},
    ),
    "a product that comes back": (lambda: Product(u[i], rows), {u: [1e200, 1e200, 1e-250]}),
    "a huge norm": (lambda: cosine, {u: [3e170, 4e170], v: [1, 2]}),
    "a tiny norm": (lambda: cosine, {u: [3e-170, 4e-170], v: [1, 2]}),
    "a norm near the least float": (lambda: norm(u), {u: [3e-161, 4e-161]}),
    "a mean": (lambda: Sum(u[i], rows) / n, {u: [1.5e308, 1.4e308]}),
    "a sum": (lambda: Sum(u[i], rows), {u: [1e17, 1, -1e17]}),
    "a ratio": (lambda: a * b / (a**2 + b**2), {a: 1e200, b: 3e200}),
    "log gamma": (lambda: loggamma(a + b) - loggamma(a), {a: 1e15, b: 0.25}),
    "gamma": (lambda: gamma(a + Rational(1, 3)) / gamma(a), {a: 1e40}),
    "beta": (lambda: log(beta(a, b)), {a: 4e5, b: 0.5}),
    "binomial": (lambda: binomial(a, b) / a**b, {a: 1e9, b: 50.5}),
    "a binomial near 1": (lambda: log(binomial(2 * a, a)), {a: 1e-9}),
    "digamma": (lambda: log(a) - polygamma(0, a), {a: 1e12}),
    "upper tails": (lambda: log(Phi(b - a) - Phi(-a)), {a: -45, b: 1}),
    "a thin slice": (lambda: Phi(a + b) - Phi(a), {a: 0.3, b: 1e-13}),
    "sigmoids": (lambda: 1 / (1 + exp(-a - b)) - 1 / (1 + exp(-a)), {a: 50, b: 1e-9}),
    "tanh": (lambda: tanh(a) - tanh(b), {a: 30, b: 31}),
    "roots": (lambda: sqrt(a + 1) - sqrt(a), {a: 1e200}),
    "cosine": (lambda: (1 - cos(a)) / a**2, {a: 1e-9}),
    "second order": (lambda: (exp(a) - 1 - a) / a**2, {a: 1e-100}),
    "arctangent": (lambda: pi / 2 - atan(a), {a: 1e18}),
    "a log of what rounds to 0": (lambda: log(a + sqrt(a**2 + 1)) + asinh(b), {a: -1e12, b: 1}),
    "a divisor that rounds to 0": (lambda: 1 / (sqrt(1 + a) - 1), {a: 1e-30}),
    "centring": (lambda: log(centred(lambda k: (u[k] ** a - 1) / a)), {a: -6, u: [2e4, 9e4, 3e5]}),
    "moments": (lambda: dot(u, u) / n - (Sum(u[i], rows) / n) ** 2, {u: [1e9 + 0.5, 1e9, 1e9 + 2]}),
    "a sure softmax": (lambda: -log(softmax(u)[0]), {u: [90, 1, 2]}),
    "equal scores": (lambda: logsumexp(u) - u[1], {u: [1e18, 1e18]}),
    "a determinant": (lambda: Determinant(A), {A: [[1e8 + 1, 1e8], [1e8, 1e8 - 1]]}),
}


@pytest.mark.parametrize("name", CASES)
def test_a_line_and_its_gradient_keep_their_digits(name):
    written, point = CASES[name]
    line, first = admit(as_written(written)), next(iter(point))
    arrays = {
        s: np.array(x, float).reshape(len(x), -1) if s.is_Matrix else x for s, x in point.items()
    }
    close(kernel(line, [*point])(*point.values()), evaluate(line, arrays))
    if name != "a product that comes back":  # whose gradient is too large for a float
        found = kernel(line, [*point], wrt=first).grad(*point.values())
        close(found, evaluate(grad(line, first), arrays))


@pytest.mark.parametrize(
    "ratio", [Rational(7, 100), Rational(1, 49), Rational(29, 100), Rational(5, 3)]
)
def test_a_jump_at_an_exact_rational_is_on_the_right_side(ratio):
    counts = np.arange(-3, 12) * ratio.q
    for step in (floor, ceiling):
        found = kernel(lambda: step(ratio * m))(counts)  # noqa: B023
        assert found.tolist() == [int(step(ratio * count)) for count in counts]
    tie = ratio * m - a
    for line, wanted in [
        (sign(tie), 0),
        (Heaviside(tie), 0.5),
        (Piecewise((1, tie > 0), (2, True)), 2),
    ]:
        assert (kernel(line, [m, a])(counts, counts // ratio.q * ratio.p) == wanted).all()


def test_a_divisor_that_is_exactly_zero_is_refused_though_floats_miss_it():
    with pytest.raises(ValueError, match="divides by 0"):
        kernel(lambda: 1 / (Rational(7, 100) * a - 7))(100)


def test_noise_that_is_too_large_for_a_float_is_no_infinity():
    assert kernel(Determinant(u * u.T))([3e170, 7e170, 1.1e170]) == 0


@pytest.mark.parametrize("count", [5, 5000])
def test_a_huge_ridge_does_not_swamp_the_data(count):
    design, targets = np.split(np.random.default_rng(0).random((count, 4)), [3], axis=1)
    ours = kernel((X.T * X + a * Identity(d)).I * X.T * u, [X, u, a])
    close(ours(design, targets, 1e30), design.T @ targets / 1e30)


def test_large_data_keeps_its_digits():
    count = 150_000
    huge = np.ones(count)
    huge[-777] = 1e200
    close(kernel(1 - cosine, [u, v])(huge, np.ones(count)), 1 - count**-0.5)
    close(kernel(Product(u[i], rows) ** (1 / n))(np.full(count, 0.25)), 0.25, 1e-9)
    close(kernel(off_diagonal)(60 * np.eye(700)), 700 * 699)
    scores = np.zeros(count)
    scores[777] = -8
    probit = kernel(Sum(log(Phi(1 - u[i]) - Phi(-u[i])), rows))
    middle, tail = special.ndtr(1) - 0.5, special.ndtr(-8) - special.ndtr(-9)
    close(probit(scores), (count - 1) * np.log(middle) + np.log(tail))
    offsets = 1e9 + np.arange(count) % 2
    close(kernel(dot(u, u) / n - (Sum(u[i], rows) / n) ** 2)(offsets), 0.25)


def test_fitting_a_model_to_many_rows_needs_no_decimals():
    chance = np.random.default_rng(0)
    z = dot(w, X[i])
    for count in (2000, 20_000):
        design, weights = chance.normal(size=(count, 10)), chance.normal(size=10)
        scores = design @ weights
        for line, targets, at in [
            (Sum((u[i] - z) ** 2, rows), scores, weights),  # a perfect fit
            (Sum(log(1 + exp(z)) - u[i] * z, rows), special.expit(scores), weights),
            (Sum(log(1 + exp(z)) - u[i] * z, rows), scores > 0, 1000 * weights),
            (Sum(exp(z) - u[i] * z, rows), np.ones(count), 1000 * weights),  # overflows
        ]:
            ours = kernel(line, [w, X, u], wrt=w)
            without = Kernel(ours.source + "\nin_decimals = None\n", ours.args)
            assert without.value_and_grad(at, design, targets)[0] == ours(at, design, targets)


def test_a_result_that_is_too_costly_to_repair_comes_with_a_warning():
    ours = kernel(Sum(u[i], rows))
    with pytest.warns(RuntimeWarning, match="rounding"):
        Kernel(ours.source + "\nDECIMAL_BUDGET = 0\n", ours.args)([1e17, 1, -1e17])


def test_an_exported_module_repairs_a_result_with_numpy_alone(tmp_path):
    (tmp_path / "model.py").write_text(kernel(-log(softmax(u)[0])).source, encoding="utf-8")
    script = (
        "import sys, model; print(model.value([100, 0]));"
        "print({'sympy', 'symcheck', 'scipy', 'mpmath'} & set(sys.modules))"
    )
    printed = subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, timeout=60)
    assert printed.split() == [repr(float(mpmath.exp(-100))).encode(), b"set()"]


def extreme_point(seed):
    """Each array is scaled, moved far from 0, or spread over many orders of magnitude."""
    chance, point = np.random.default_rng(seed), FUZZ["random_point"](seed)
    for symbol, value in point.items():
        far = 10.0 ** chance.choice([1.5, 3, 9, 17, 170])
        spread = value * 10.0 ** chance.integers(-20, 20, np.shape(value))
        if symbol != FUZZ["label"]:
            choices = [value, value, value * far, value / far, value + min(far, 1e9), spread]
            point[symbol] = choices[chance.integers(len(choices))]
    return point


def agrees(call, arrays, wanted):
    """False for a matrix that is singular as far as floats can tell."""
    try:
        close(call(*arrays), wanted, 1e-9)
    except ValueError as refusal:
        assert "invertible" in str(refusal)
        return False
    return True


def extreme_trial(seed, in_decimals=False):
    exactly, every = FUZZ["exactly"], FUZZ["ARGS"]
    point = (FUZZ["random_point"] if in_decimals else extreme_point)(seed)
    try:
        line = FUZZ["Lines"](seed).line()
        wanted = exactly(line, point)
    except (Undefined, Undecided, Unsupported, ValueError):
        return "no value"
    if not np.abs(wanted).max() < 1e300:
        return "no value"
    used = [symbol for symbol in every[:-2] if symbol in free_symbols(line)]
    wrt = Random(seed).choice(used) if used and not line.is_Matrix else None
    ours, arrays = kernel(line, every, wrt=wrt), [point[symbol] for symbol in every]
    if in_decimals:
        ours = Kernel(ours.source + "\nis_doubtful = lambda *_: True\n", ours.args)
    if not agrees(ours, arrays, wanted):
        return "singular"
    try:
        slope = exactly(grad(line, wrt), point) if wrt is not None else np.inf
    except (Undefined, Undecided):
        return "value"
    if not np.abs(slope).max() < 1e300:
        return "value"
    return "gradient" if agrees(ours.grad, arrays, slope) else "singular"


@pytest.mark.parametrize("in_decimals", [False, True], ids=["extreme", "in decimals"])
def test_random_lines_agree_with_the_evaluator(in_decimals):
    outcomes = Counter(extreme_trial(seed, in_decimals) for seed in range(120))
    assert outcomes["value"] > 15 and outcomes["gradient"] > 20


if __name__ == "__main__":
    start, count = map(int, sys.argv[1:])
    tally = Counter()
    for seed in range(start, start + count):
        try:
            tally[extreme_trial(seed)] += 1
        except Exception as error:
            tally["failed"] += 1
            print(seed, " ".join(repr(error).split())[:300])
    print(dict(tally))
