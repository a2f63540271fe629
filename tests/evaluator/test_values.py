"""Values, domains and derivatives at given points, against mpmath, NumPy and SymPy."""

import math
from random import Random

import numpy as np
import pytest
import sympy
from sympy import (
    Abs,
    BlockMatrix,
    Derivative,
    Determinant,
    Eq,
    Heaviside,
    Identity,
    IndexedBase,
    Integral,
    Inverse,
    KroneckerDelta,
    Max,
    OneMatrix,
    Piecewise,
    Pow,
    Product,
    Q,
    Rational,
    Sum,
    Trace,
    exp,
    log,
    sqrt,
    symbols,
)

import symcheck as sc
from symcheck.evaluator import FUNCTION_RULES, Undecided, Undefined, evaluate
from symcheck.language.admit import admit
from symcheck.language.build import apply

a, b, t = symbols("a b t", real=True)
n, d = symbols("n d", integer=True, positive=True)
i, k = symbols("i k", integer=True)
x = IndexedBase("x", real=True)
A, X, u, w = sc.matrix("A", n, n), sc.matrix("X", n, d), sc.vector("u", n), sc.vector("w", d)

A0 = np.array([[2.0, 1, 0], [-1, 3, 1], [0.5, 0, 1]])
X0 = np.array([[1.0, 2], [0.5, -1], [3, 0.25]])
u0, w0 = np.array([[1.0], [-2], [0.5]]), np.array([[0.5], [-0.25]])
POINT = {A: A0, X: X0, u: u0, w: w0, x: [3, 1, 4], a: 2, b: -0.5, k: 2}
SOFT = np.exp(u0) / np.exp(u0).sum()


def value(expression, point=POINT):
    return evaluate(admit(expression), point)


def applied(function, argument):
    others = {sympy.polygamma: (2,), sympy.binomial: (Rational(7, 2),), sympy.beta: (3,)}
    others |= {sympy.Max: (Rational(1, 5),), sympy.Min: (Rational(1, 5),)}
    return apply(function, *map(sympy.S, others.get(function, ())), argument)


@pytest.mark.parametrize("function", FUNCTION_RULES, ids=lambda function: function.__name__)
def test_each_function_and_its_first_two_derivatives_agree_with_mpmath(function):
    import mpmath

    place = 1.375 if function is sympy.acosh else 0.375
    line = applied(function, t)
    inverses = {"erfinv": mpmath.erfinv, "erfcinv": lambda x: mpmath.erfinv(1 - x)}
    reference = sympy.lambdify(t, line, [inverses, "mpmath"])
    for order in range(3):
        with mpmath.workdps(40):
            expected = float(mpmath.diff(reference, place, order))
        derivative = sc.grad(line, t, order) if order else line
        assert value(derivative, {t: place}) == pytest.approx(expected, rel=1e-12, abs=1e-15)


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        (X.T * Inverse(A) * u, X0.T @ np.linalg.inv(A0) @ u0),
        (A**-2 + a * Identity(n), np.linalg.matrix_power(A0, -2) + 2 * np.eye(3)),
        (A**5 * OneMatrix(n, 1), np.linalg.matrix_power(A0, 5) @ np.ones((3, 1))),
        (Determinant(exp(a) * A + Identity(n)), np.linalg.det(math.exp(2) * A0 + np.eye(3))),
        (Inverse(sqrt(a) * A + Identity(n)), np.linalg.inv(math.sqrt(2) * A0 + np.eye(3))),
        (BlockMatrix([[X, u]]), np.hstack([X0, u0])),
        (Trace(A * A.T), (A0 * A0).sum()),
        (sc.norm(X) + sc.norm(u, 1), np.linalg.norm(X0) + 3.5),
        (sc.hadamard(A, A.T) * sc.diag(u), A0 * A0.T @ np.diag(u0.ravel())),
        (sc.total(X[i] * X[i].T, (i, 0, n - 1)), X0.T @ X0),
        (sc.total(X[i] * X[i].T, (i, 0, -1)), np.zeros((2, 2))),
        (A[1:, :2], A0[1:, :2]),
        (sc.one_hot(k, n), [[0], [0], [1]]),
        (sc.softmax(u), SOFT),
        (Product(x[i] + i, (i, 1, n)), 4 * 3 * 7),
        (sc.grad(log(Determinant(A)), A), np.linalg.inv(A0).T),
        (sc.grad(Trace(Inverse(A)), A), -np.linalg.matrix_power(A0, -2).T),
        (sc.grad(X * w, w), X0),
        (sc.hessian(sc.logsumexp(u), u), np.diag(SOFT.ravel()) - SOFT @ SOFT.T),
        (sc.grad(Sum(x[i] ** 3, (i, 1, n)), x[k], x[k]), 6),
        (sc.grad(sc.norm(u) ** 2, u[k]), 1),
        (sc.at(sc.grad(t**3 * a, t), {t: a + 1}), 54),
        (sc.grad(a * sc.grad(a**2, a), a), 8),
        (sc.minimum(sc.norm(u - X * w) ** 2, w), np.linalg.lstsq(X0, u0)[1][0]),
    ],
    ids=str,
)
def test_values(expression, expected):
    np.testing.assert_allclose(value(expression), expected, rtol=1e-12, atol=1e-14)


def test_the_determinant_has_a_gradient_at_a_singular_matrix():
    gradient = value(sc.grad(Determinant(A), A), {A: [[1, 2], [2, 4]]})
    assert gradient.tolist() == [[4, -2], [-2, 1]]


@pytest.mark.parametrize(
    ("base", "exponent", "expected"),
    [
        (0, 0, 1),
        (0, 0.5, 0),
        (-2, 3, -8),
        (-2, -2, 0.25),
        (4, 1.5, 8),
        (0, -1, None),
        (-8, 0.5, None),
    ],
)
def test_the_domain_of_a_power(base, exponent, expected):
    if expected is None:
        with pytest.raises(Undefined):
            value(a**b, {a: base, b: exponent})
    else:
        assert value(a**b, {a: base, b: exponent}) == expected


@pytest.mark.parametrize(
    "expression",
    [
        log(a - 2),
        sqrt(b),
        Pow(-8 * a, Rational(1, 3), evaluate=False),
        sc.as_written(lambda: (a - 2) / (a - 2)),
        sympy.gamma(-a),
        sympy.atanh(a),
        Inverse(X * X.T),
        X[n, 0],
        X[k - 3, 0],
        x[b],
        Sum(x[i], (i, 3, 1)),
        Piecewise((1, a < 0)),
        Derivative(Abs(a - 2), a),
        Derivative(Max(a, 2), a),
        Derivative(sqrt(a - 2), a),
        Derivative(Heaviside(a - 2), a),
        Derivative(KroneckerDelta(a, 2), a),
        Derivative(b**a, a),
    ],
    ids=str,
)
def test_certainly_undefined(expression):
    with pytest.raises(Undefined):
        value(expression)


@pytest.mark.parametrize(
    "expression",
    [
        1 / (sympy.sin(a) ** 2 + sympy.cos(a) ** 2 - 1),
        Derivative(Abs((a - 2) ** 3, evaluate=False), a),
        Derivative(Piecewise((a**2, a < 2), (4 * a - 4, True)), a),
        Integral(t, (t, 0, 1)),
        Sum(i, (i, 1, 10**12)),
        Pow(a, Pow(10, 10**9, evaluate=False), evaluate=False),
        sympy.binomial(-a, -a - 1),
    ],
    ids=range(7),
)
def test_cannot_tell(expression):
    with pytest.raises(Undecided):
        value(expression)


def test_a_kink_in_a_parameter_does_not_stop_a_derivative():
    assert value(Derivative(Abs(a - 2) * b + b, b)) == 1


def test_precision_rises_until_cancellation_is_resolved():
    assert value(exp(a) - 1 - a, {a: 2.0**-300}) == 2.0**-601


def test_a_float_is_its_decimal():
    assert value(Eq(0.1 * a, 1), {a: 10}) is True


@pytest.mark.parametrize(
    ("predicate", "matrix", "expected"),
    [
        (Q.positive_definite, [[2, 1], [1, 1]], True),
        (Q.positive_definite, [[2, 1], [0, 1]], False),
        (Q.positive_definite, [[1, 1], [1, 1]], False),
        (sc.positive_semidefinite, [[1, 1], [1, 1]], True),
        (sc.positive_semidefinite, [[0, 1], [1, 5]], False),
        (Q.orthogonal, [[0, -1], [1, 0]], True),
        (Q.diagonal, [[1, 0], [1, 1]], False),
        (Q.fullrank, [[1, 2], [2, 4]], False),
    ],
)
def test_matrix_properties(predicate, matrix, expected):
    assert value(predicate(A), {A: matrix}) is expected


def random_expression(chance, depth):
    if depth == 0:
        return chance.choice([a, b, a, Rational(chance.randint(1, 5), chance.randint(1, 3))])
    left, right = random_expression(chance, depth - 1), random_expression(chance, depth - 1)
    function = chance.choice([exp, log, sqrt, sympy.tanh, sympy.sin, sympy.atan, sympy.erf])
    return chance.choice(
        [left + right, left - 2 * right, left * right, left / right, function(left)]
    )


def test_mixed_derivatives_of_random_expressions_agree_with_sympy():
    chance, compared = Random(0), 0
    for _ in range(60):
        expression = random_expression(chance, 3)
        if expression.has(sympy.I, sympy.zoo, sympy.nan):
            continue
        try:
            found = value(Derivative(expression, a, b), {a: 0.75, b: 1.25})
        except Undefined:
            continue
        expected = expression.diff(a, b).evalf(30, subs={a: Rational(3, 4), b: Rational(5, 4)})
        assert found == pytest.approx(float(expected), rel=1e-12, abs=1e-20)
        compared += 1
    assert compared > 40
