"""The textbook's formula gives the expert's digits."""

import runpy
from pathlib import Path

import mpmath
import numpy as np
import pytest
from sympy import (
    Determinant,
    IndexedBase,
    Product,
    Sum,
    beta,
    binomial,
    cosh,
    erf,
    exp,
    factorial,
    gamma,
    log,
    pi,
    sinh,
    sqrt,
    symbols,
    tanh,
)

from symcheck import as_written, grad, kernel, logsumexp, matrix, softmax, vector
from symcheck.evaluator import evaluate
from symcheck.language.admit import admit
from symcheck.language.tree import evaluated, free_symbols

IDENTITIES = runpy.run_path(str(Path(__file__).with_name("identities.py")))["IDENTITIES"]
LIBRARY = Path(__file__).parents[2] / "derivations"
n = symbols("n", integer=True, positive=True)
i, k = symbols("i k", integer=True)
z, t = symbols("z t", real=True)
x, p, q = (IndexedBase(name) for name in "xpq")
terms = (i, 1, n)


def close(got, wanted, digits=12):
    np.testing.assert_allclose(np.ravel(got), np.ravel(wanted), rtol=10.0**-digits, atol=1e-300)


@pytest.mark.parametrize("identity", IDENTITIES, ids=lambda identity: identity.name)
def test_each_rewrite_is_proved(identity):
    assert identity.check().verdict == "proved"


def log_likelihood_lines():
    chains = {
        "article_a_3_likelihood.py": [
            "mixture_log_likelihood",
            "mixture_gives_the_objective",
            "log_likelihood",
        ],
        "article_b_3_likelihood.py": ["log_likelihood"],
    }
    for file, names in chains.items():
        module = runpy.run_path(str(LIBRARY / file))
        for chain in map(module.get, names):
            for place, line in enumerate([chain.first, *(step.line for step in chain.steps)]):
                yield pytest.param(line.value, id=f"{chain.name.split()[0]}-{place}")


@pytest.mark.parametrize("form", [lambda line: line, evaluated], ids=["written", "evaluated"])
@pytest.mark.parametrize("line", list(log_likelihood_lines()))
def test_every_log_likelihood_line_is_right_at_extreme_logits(line, form):
    named = {symbol.name: symbol for symbol in free_symbols(line)}
    weights = named.get("w") or named["omega"]
    intercept = [named["b"]] if "b" in named else []
    ours = kernel(form(line), [weights, named["X"], named["y"], *intercept], wrt=weights)
    cases = [
        ([800, -800, 800, -800, 0.25], [1, 1, 0, 0, 1]),
        ([800, -800, 40], [1, 0, 1]),  # every label is right: the loss is 4e-18
        ([-36, 37, 700], [0, 1, 1]),
        ([0, 0], [0, 1]),
    ]
    for logits, labels in cases:
        rows = np.array([[logit, 1 + place] for place, logit in enumerate(logits)], dtype=float)
        with mpmath.workdps(800):
            chances = [1 / (1 + mpmath.exp(-logit)) for logit in logits]
            value = sum(mpmath.log(c if label else 1 - c) for c, label in zip(chances, labels))
            slope = mpmath.matrix(rows).T * (mpmath.matrix(labels) - mpmath.matrix(chances))
        found = ours.value_and_grad([1, 0], rows, labels, *[0] * len(intercept))
        close(found[0], float(value))
        close(found[1], [float(entry) for entry in slope])


def test_a_multiplied_out_likelihood_is_right_at_extreme_logits():
    chance = exp(t) * exp(x[i]) / (1 + exp(t) * exp(x[i]))
    mixture = log(1 - q[i] + (2 * q[i] - 1) * chance)
    for term in (mixture, mixture.expand(), (q[i] * log(chance) + (1 - q[i]) * log(1 - chance))):
        ours = kernel(Sum(term, terms), [x, q, t], wrt=x)
        value, slope = ours.value_and_grad([799, -801, 799, -801], [1, 1, 0, 0], 1)
        close(value, -1600)
        close(slope, [0, 1, -1, 0])


FAR = (-800, -40, -1e-9, 1e-9, 0.5, 40, 800)
POSITIVE = (1e-20, 1e-9, 0.5, 40, 800)


@pytest.mark.parametrize(
    ("line", "points"),
    [
        (lambda: log(1 + exp(z)), FAR),
        (lambda: z - log(1 + exp(z)), FAR),
        (lambda: log(1 + exp(z)) - z, FAR),
        (lambda: exp(z) / (1 + exp(z)), FAR),
        (lambda: 1 - 1 / (1 + exp(-z)), FAR),
        (lambda: 1 - exp(z) / (exp(z) + 1), FAR),
        (lambda: log(1 - 1 / (1 + exp(-z))), FAR),
        (lambda: log(1 / (1 + exp(-z)) / (1 - 1 / (1 + exp(-z)))), FAR),
        (lambda: exp(-z) / (1 + exp(-z)) ** 2, (-800, -40, 0.5, 40, 800)),
        (lambda: log(2 + 3 * exp(z)), FAR),
        (lambda: log(exp(z) + exp(2 * z) + exp(-z)), (-800, 0.5, 800)),
        (lambda: exp(z) / (exp(z) + exp(-z)), FAR),
        (lambda: (exp(z) - exp(-z)) / (exp(z) + exp(-z)), (-800, -1e-9, 0.5, 800)),
        (lambda: exp(z) - 1, FAR[:-1]),
        (lambda: (1 - exp(-z)) / z, (0.5, 800)),
        (lambda: z / (exp(z) - 1), (-800, 0.5, 40, 800)),
        (lambda: exp(z) / (exp(z) - 1), POSITIVE),
        (lambda: log(1 + z), POSITIVE),
        (lambda: log(1 - z**2), (1e-20, 1e-9, 0.5)),
        (lambda: log(exp(z) - 1), POSITIVE),
        (lambda: log(1 - exp(-z)), POSITIVE),
        (lambda: log(cosh(z)), FAR),
        (lambda: log(sinh(z)), POSITIVE),
        (lambda: sinh(z) / cosh(z), (-800, 0.5, 800)),
        (lambda: 1 - tanh(z), (-300, 0.5, 40, 300)),
        (lambda: 1 - tanh(z) ** 2, (-300, 0.5, 40, 300)),
        (lambda: log(1 - tanh(z) ** 2), (-800, 0.5, 40, 800)),
        (lambda: log((1 + erf(z / sqrt(2))) / 2), (-40, -5, 0.5)),
        (lambda: log(exp(-(z**2) / 2) / sqrt(2 * pi)), FAR),
        (lambda: sqrt(exp(z)), FAR),
        (lambda: log(gamma(z)), POSITIVE),
        (lambda: gamma(z + 1) / gamma(z), (0.5, 200)),
        (lambda: log(300**z * exp(-300) / factorial(z)), (0.5, 800)),
        (lambda: 300**z * exp(-300) / factorial(z), (200, 400)),
        (lambda: log(binomial(4000, z)), (3, 1500)),
        (lambda: log(beta(z, 900)), (0.5, 800)),
        (lambda: log(z**400), (-800, 1e-9)),
    ],
    ids=lambda case: str(as_written(case)) if callable(case) else "",
)
def test_a_scalar_formula_and_its_slope_keep_their_digits(line, points):
    line = admit(as_written(line))
    for form in (line, evaluated(line)):
        ours = kernel(form, [z], wrt=z)
        for point in points:
            value, slope = ours.value_and_grad(point)
            close(value, evaluate(line, {z: point}), digits=11)
            wanted = evaluate(grad(line, z), {z: point})
            assert slope == pytest.approx(
                wanted, rel=1e-10, abs=1e-15 * min(abs(value), 1) + 1e-300
            )


def test_softmax_and_log_sum_exp_survive_large_scores():
    v = vector("v", n)
    scores = np.array([800.0, 799.0, -800.0])
    chances = np.array([1, np.exp(-1), 0]) / (1 + np.exp(-1))
    value, slope = kernel(logsumexp(v), [v], wrt=v).value_and_grad(scores)
    close(value, 800 + np.log1p(np.exp(-1)))
    close(slope, chances)
    close(kernel(softmax(v), [v])(scores), chances)
    value, slope = kernel(-log(softmax(v)[k]), [v, k], wrt=v).value_and_grad(scores, 2)
    close(value, 1600 + np.log1p(np.exp(-1)))
    close(slope, chances - [0, 0, 1])


def test_a_mixture_ignores_a_component_of_weight_zero():
    mixture = kernel(log(Sum(p[i] * exp(x[i]), terms)), [x, p], wrt=x)
    value, slope = mixture.value_and_grad([900, -900, -900], [0, 0.25, 0.75])
    close(value, -900)
    close(slope, [0, 0.25, 0.75])


def test_the_log_of_a_long_product_does_not_underflow():
    ours = kernel(log(Product(x[i], terms)), [x], wrt=x)
    value, slope = ours.value_and_grad(np.full(5000, -0.01))
    close(value, 5000 * np.log(0.01))
    close(slope, np.full(5000, -100))
    with pytest.raises(ValueError, match="needs a positive argument"):
        ours(np.full(5001, -0.01))


def test_x_log_x_is_zero_at_zero():
    close(kernel(-Sum(p[i] * log(p[i]), terms), [p])([0, 0.5, 0.5]), np.log(2))
    for divergence in (
        p[i] * log(p[i] / q[i]),
        -p[i] * log(q[i] / p[i]),
        p[i] * (log(p[i]) - log(q[i])),
    ):
        close(kernel(Sum(divergence, terms), [p, q])([0, 0, 1], [0, 0.5, 0.5]), np.log(2))
    bernoulli = Product(p[i] ** x[i] * (1 - p[i]) ** (1 - x[i]), terms)
    for line in (log(bernoulli), Sum(x[i] * log(p[i]) + (1 - x[i]) * log(1 - p[i]), terms)):
        value, slope = kernel(line, [p, x], wrt=p).value_and_grad([0, 1, 0.5], [0, 1, 1])
        close(value, np.log(0.5))
        close(slope, [-1, 1, 2])


def test_a_product_has_its_gradient_at_a_zero_factor():
    close(kernel(Product(x[i], terms), [x], wrt=x).grad([2, 0, 5]), [0, 10, 0])


def test_log_det_does_not_overflow():
    A = matrix("A", n, n)
    value, slope = kernel(log(Determinant(A)), [A], wrt=A).value_and_grad(1e10 * np.eye(100))
    close(value, 1000 * np.log(10))
    close(slope, 1e-10 * np.eye(100))


def test_brackets_are_subtracted_first():
    assert kernel(lambda: z + (t - 10**16), [z, t])(0.5, 1e16) == 0.5


@pytest.mark.parametrize(
    "line",
    [
        lambda X, y: (X.T * X).I * X.T * y,
        lambda X, y: (X.T * X).I * (X.T * y),
        lambda X, y: (y.T * X * (X.T * X).I).T,
        lambda X, y: (X.T * X / n).I * (X.T * y / n),
    ],
)
def test_the_normal_equations_do_not_square_the_condition_number(line):
    X, y = matrix("X", n, symbols("d", integer=True)), vector("y", n)
    design = np.vander(np.arange(30.0), 8)
    coefficients = np.arange(8.0, 0, -1) * 8.0 ** -np.arange(7, -1, -1)
    close(kernel(lambda: line(X, y), [X, y])(design, design @ coefficients), coefficients, digits=9)
