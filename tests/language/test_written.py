"""A line stays as its author wrote it, and Python cannot drop a part of it."""

import pytest
from sympy import (
    BlockMatrix,
    Contains,
    Derivative,
    Eq,
    Function,
    Implies,
    Integral,
    Interval,
    Lambda,
    Limit,
    Matrix,
    Max,
    Ne,
    Piecewise,
    Pow,
    Q,
    Subs,
    Sum,
    ZeroMatrix,
    digamma,
    exp,
    log,
    sqrt,
    symbols,
)

from symcheck import Derivation, InputError, as_written, at, matrix, vector
from symcheck.printing import text

n, d = symbols("n d", integer=True, positive=True)
i, j = symbols("i j", integer=True)
a, b, t = symbols("a b t", real=True)
X, Y, w, x = matrix("X", n, d), vector("Y", n), vector("w", d), vector("x", d)
r = Y - X * w


def first(line):
    return Derivation("Line").start(line).first.value


@pytest.mark.parametrize(
    ("line", "printed"),
    [
        (lambda: t / t, "t/t"),
        (lambda: sqrt(t) ** 2, "(√t)²"),
        (lambda: exp(log(t)), "exp(log(t))"),
        (lambda: log(exp(t)), "log(exp(t))"),
        (lambda: 0 * log(t), "0·log(t)"),
        (lambda: b + a - b, "b + a − b"),
        (lambda: 2 * (a + b), "2(a + b)"),
        (lambda: (X.T * X).I * X.T * X * w, "(XᵀX)⁻¹XᵀXw"),
        (lambda: -X.T * r + (r.T * -X).T, "−Xᵀ(Y − Xw) + ((Y − Xw)ᵀ(−X))ᵀ"),
    ],
)
def test_nothing_is_cancelled_or_reordered(line, printed):
    assert text(first(line)) == printed


@pytest.mark.parametrize(
    "line",
    [
        lambda: Sum(t / t, (i, 1, n)),
        lambda: Integral(t / t, (t, 0, 1)),
        lambda: Limit(t / t, t, 0),
        lambda: Derivative(t / t, t),
        lambda: Subs(t / t, t, a),
        lambda: at(t / t, {t: a, b: 1}),
        lambda: Max(t / t, a),
        lambda: digamma(t / t),
        lambda: Function("f")(t / t),
        lambda: Lambda(a, a / a)(t),
        lambda: Piecewise((t / t, a > 0), (0, True)),
        lambda: Matrix([t / t, a]),
        lambda: BlockMatrix([[w], [t / t]]),
        lambda: w.applyfunc(lambda u: u * (t / t)),
        lambda: Q.positive(t / t),
        lambda: Implies(t / t > 0, a > 0),
        lambda: Contains(t / t, Interval(0, 1)),
    ],
)
def test_a_division_survives_inside_every_constructor(line):
    assert any(power.base == t and power.exp == -1 for power in first(line).atoms(Pow))


def test_the_authors_own_functions_are_kept_too():
    def ratio(top, bottom=t):
        return top / bottom

    assert text(first(lambda: ratio(t))) == "t/t"


def test_a_plain_argument_is_read_again_from_its_source():
    chain = Derivation("Plain").start(exp(log(t)) / t).eq(t / t)
    assert text(chain.first.value) == "exp(log(t))/t"
    assert text(chain.steps[0].line.value) == "t/t"


def test_reading_again_never_runs_the_authors_code_twice():
    calls = []

    def counted():
        calls.append(1)
        return t

    Derivation("Once").start(counted() + 1)
    assert len(calls) == 1


def test_a_line_is_located_where_its_expression_begins():
    chain = Derivation("Where").start(
        # a comment between the call and its line
        lambda: t + 1,
    )
    assert chain.first.location.line == chain.location.line + 2


@pytest.mark.parametrize(
    ("line", "printed"),
    [
        (lambda: X.T * r == 0, "Xᵀ(Y − Xw) = 0"),
        (lambda: Eq(X.T * r, 0), "Xᵀ(Y − Xw) = 0"),
        (lambda: Eq(w.T * w, 1), "wᵀw = 1"),
        (lambda: Ne(w, 0), "w ≠ 0"),
        (lambda: w.T * w >= 0, "wᵀw ≥ 0"),
        (lambda: n > 0, "n > 0"),
        (lambda: (t > 0) & (t < 1), "t > 0 and t < 1"),
        (lambda: (t == 0) | (t == 1), "t = 0 or t = 1"),
    ],
)
def test_a_statement_never_becomes_true_or_false(line, printed):
    assert text(first(line)) == printed


def test_a_gradient_or_a_sum_of_vectors_can_be_equated():
    for line in (
        lambda: Eq(Derivative(r.T * r, w), ZeroMatrix(d, 1)),
        lambda: Eq(w, Sum(X[i], (i, 0, n - 1)) / n),
    ):
        assert [side.shape for side in first(line).args] == [(d, 1), (d, 1)]


def test_a_double_equals_is_a_condition():
    assert first(lambda: Piecewise((a, i == j), (b, True))).args[0].cond == Eq(i, j)


@pytest.mark.parametrize(
    "line",
    [
        lambda: t == 0 or t == 1,
        lambda: w == 0 or t > 0,
        lambda: t > 0 and t < 1,
        lambda: a == b == t,
        lambda: 0 < t < 1,
        lambda: not t > 0,
        lambda: t in (0, 1),
        lambda: a if i == j else b,
        lambda: max(t, 0),
    ],
)
def test_python_may_not_decide_a_symbolic_condition(line):
    with pytest.raises(InputError, match="Python cannot decide") as error:
        first(line)
    assert error.value.location.file == __file__


def test_python_may_decide_what_is_certain():
    assert as_written(lambda: a if n > 0 else b) == a


@pytest.mark.parametrize(
    ("line", "shape"),
    [
        (lambda: w.T * x + b, None),
        (lambda: log(t) - r.T * r, None),
        (lambda: 1 / (w.T * w), None),
        (lambda: Y[i, 0] - X[i, :] * w, None),
        (lambda: (w.T * x) * w, (d, 1)),
        (lambda: Derivative(r.T * r, w) + 2 * t * w, (d, 1)),
        (lambda: Derivative(r.T * r, w).T, (1, d)),
        (lambda: X * Derivative(r.T * r, w), (n, 1)),
        (lambda: Sum(X[i] * X[i].T, (i, 0, n - 1)).T * X.T, (d, n)),
        (lambda: exp(X * w), (n, 1)),
        (lambda: BlockMatrix([[w], [1]]), (d + 1, 1)),
        (lambda: Matrix([[a, b], [b, t]]).I, (2, 2)),
    ],
)
def test_lines_that_sympy_cannot_build(line, shape):
    assert getattr(first(line), "shape", None) == shape
