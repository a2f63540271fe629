"""Each constructor has the shape and the meaning that the manual gives it."""

import pytest
from sympy import (
    Abs,
    Determinant,
    IndexedBase,
    Matrix,
    MatrixSymbol,
    Sum,
    Trace,
    exp,
    log,
    sqrt,
    symbols,
)

from symcheck import (
    Derivation,
    InputError,
    argmin,
    at,
    covariance,
    define,
    diag,
    dot,
    elementwise,
    entries,
    equation,
    expectation,
    grad,
    hadamard,
    hessian,
    independent,
    jacobian,
    logsumexp,
    matrix,
    member,
    minimum,
    nonzero,
    norm,
    one_hot,
    plus_minus,
    positive_semidefinite,
    random,
    row,
    scalar,
    softmax,
    total,
    variance,
    vector,
)
from symcheck.language.shapes import shape_of
from symcheck.printing import text

n, d = symbols("n d", integer=True, positive=True)
i, j = symbols("i j", integer=True)
a, t = symbols("a t", real=True)
s = symbols("sigma", positive=True)
y = IndexedBase("y", real=True)
X, A, w, x = matrix("X", n, d), matrix("A", d, d), vector("w", d), vector("x", d)
v, M = vector("v", 2), matrix("M", 2, 2)


@pytest.mark.parametrize(
    ("value", "shape"),
    [
        (dot(w, x), ()),
        (norm(X), ()),
        (scalar(w.T * x), ()),
        (w[j], ()),
        (X[i], (d, 1)),
        (X[i, :], (1, d)),
        (X[:, j], (n, 1)),
        (X[1:, :-1], (n - 1, d - 1)),
        (row(MatrixSymbol("X", n, d), i), (d, 1)),
        (total(X[i] * X[i].T, (i, 0, n - 1)), (d, d)),
        (diag(w), (d, d)),
        (diag(A), (d, 1)),
        (entries(lambda i, j: i + j, n, d), (n, d)),
        (grad(Trace(X.T * X), X), (n, d)),
        (grad(Sum(y[i] ** 2, (i, 1, n)), y), (n, 1)),
        (jacobian(X * w, w), (n, d)),
        (jacobian(dot(w, x), w), (1, d)),
        (hessian(dot(w, w), w), (d, d)),
        (variance(random("z", d)), (d, d)),
        (covariance(random("z", d), random("e", n)), (d, n)),
    ],
)
def test_shapes(value, shape):
    assert shape_of(value) == shape


@pytest.mark.parametrize(
    ("value", "meaning"),
    [
        (dot(v, M * v), Sum(v[i] * M[i, j] * v[j], (i, 0, 1), (j, 0, 1))),
        (norm(v), sqrt(v[0] ** 2 + v[1] ** 2)),
        (norm(v, 1), Abs(v[0]) + Abs(v[1])),
        (norm(X) ** 2, Trace(X * X.T)),
        (M[0], Matrix([M[0, 0], M[0, 1]])),
        (M[1:, :], Matrix([[M[1, 0], M[1, 1]]])),
        (total(X[i] * X[i].T, (i, 0, n - 1)), X.T * X),
        (diag(v), Matrix([[v[0], 0], [0, v[1]]])),
        (diag(M), Matrix([M[0, 0], M[1, 1]])),
        (hadamard(w, x), diag(w) * x),
        (elementwise(exp, v), Matrix([exp(v[0]), exp(v[1])])),
        (entries(lambda i, j: X[j, i], d, n), X.T),
        (logsumexp(v), log(exp(v[0]) + exp(v[1]))),
        (softmax(v)[0], 1 / (1 + exp(v[1] - v[0]))),
        (one_hot(1, 2), Matrix([0, 1])),
        (grad(t**3, t, 2), 6 * t),
        (grad(log(s), s**2), 1 / (2 * s**2)),
        (grad(log(Determinant(A)), A.I), -A.T),
        (grad(norm(X * w) ** 2, X * w), 2 * X * w),
        (grad(Sum(y[i] ** 2, (i, 1, n)), y), entries(lambda k: 2 * y[k + 1], n)),
        (at(grad(dot(w, w), w), {w: A * x}), 2 * A * x),
        (variance(random("T")), expectation(random("T") ** 2) - expectation(random("T")) ** 2),
    ],
)
def test_meanings(value, meaning):
    assert Derivation("Meaning").start(value).eq(meaning).check().verdict == "proved"


@pytest.mark.parametrize(
    ("value", "printed"),
    [
        (equation(X * w, 0), "Xw = 0"),
        (equation(w.T * w, 1), "wᵀw = 1"),
        (nonzero(w), "w ≠ 0"),
        (equation(t, plus_minus(s)), "t = ±σ"),
        (positive_semidefinite(A), "A is positive semidefinite"),
        (member(t, argmin(t**2, t)).args[0], "t"),
        (define("beta^*", A * w), "β*"),
        (define("z", lambda k: dot(w, X[k]))[i], "zᵢ"),
        (define("pi", lambda u: exp(dot(w, u)))(X[i]), "π(xᵢ)"),
    ],
)
def test_statements_and_definitions_print_as_written(value, printed):
    assert text(value) == printed


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: dot(w, X * w), "dot product of w, which is d×1"),
        (lambda: dot(w.T, x), "column vector"),
        (lambda: scalar(w), "must be a scalar"),
        (lambda: norm(w, 3), "1 or 2"),
        (lambda: diag(X), "square"),
        (lambda: softmax(A), "column vector"),
        (lambda: hadamard(w, A), "entry by entry"),
        (lambda: hessian(w, w), "must be a scalar"),
        (lambda: grad(t), "which variable"),
        (lambda: grad(t + log(t**2), t**2), "also occur on their own"),
        (lambda: grad(t, a**2), "does not occur"),
        (lambda: grad(y[1], y), "length of y"),
        (lambda: at(t, {t: w}), "cannot replace"),
        (lambda: at(t, {t**2: 1}), "symbols and matrix symbols only"),
        (lambda: minimum(t**2), "symbols to optimise over"),
        (lambda: minimum(t**2, t, t), "each once"),
        (lambda: independent(t), "from random"),
    ],
)
def test_misuse_is_an_input_error(build, message):
    with pytest.raises(InputError, match=message):
        build()
