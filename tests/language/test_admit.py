"""What plain SymPy builds is repaired, refused with its cause, or past a stated limit."""

import pytest
import sympy
from sympy import (
    Basic,
    BlockMatrix,
    Derivative,
    Determinant,
    I,
    Indexed,
    IndexedBase,
    Integral,
    Limit,
    MatrixSymbol,
    Max,
    Product,
    Q,
    Sum,
    Symbol,
    Trace,
    besselj,
    exp,
    sin,
    symbols,
)

from symcheck import Derivation, InputError, define, grad, matrix, positive_semidefinite, vector
from symcheck.errors import ShapeError, Unsupported
from symcheck.language.admit import MAX_DEPTH, MAX_NODES, MAX_ORDER, admit
from symcheck.language.shapes import shape_of
from symcheck.language.tree import evaluated
from symcheck.language.written import as_written

n, d = symbols("n d", integer=True, positive=True)
i = symbols("i", integer=True)
a, t = symbols("a t", real=True)
y = IndexedBase("y", real=True)
X, Y = MatrixSymbol("X", n, d), MatrixSymbol("Y", n, 1)
w, x = MatrixSymbol("w", d, 1), MatrixSymbol("x", d, 1)
r = Y - X * w


@pytest.mark.parametrize(
    ("line", "shape"),
    [
        (r.T * r, ()),
        ((w.T * x) * w, (d, 1)),
        ((w.T * w) * w, (d, 1)),
        ((X[i, :] * w) * X[i, :].T, (d, 1)),
        (Derivative(r.T * r, w), (d, 1)),
        (Derivative(Trace(X.T * X), X), (n, d)),
        (Derivative(r, w), (n, d)),
        (Derivative(r.T * r, w, w), (d, d)),
        (Sum(X[i, :], (i, 0, n - 1)), (1, d)),
    ],
)
def test_a_line_gets_its_true_shape(line, shape):
    assert shape_of(admit(line)) == shape


@pytest.mark.parametrize("line", [(w.T * x) * w, Derivative(r.T * r, w), t / a + Trace(X * X.T)])
def test_admitting_twice_changes_nothing(line):
    assert admit(admit(line)) == admit(line)


@pytest.mark.parametrize("line", [X * Y, w + Y, Derivative(r.T * r, w) + t], ids=str)
def test_shapes_that_sympy_lets_through_are_refused(line):
    with pytest.raises(ShapeError, match="d×1|n×1"):
        admit(line)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        (lambda: X * Y, "cannot multiply X, which is n×d, by Y, which is n×1"),
        (lambda: w + Y, "cannot add w, which is d×1, and Y, which is n×1"),
        (lambda: w - 1, "cannot subtract w, which is d×1, and 1, which is a scalar"),
        (lambda: w == Y, "cannot compare"),
        (lambda: w > 0, "each side of an inequality, as in"),
        (lambda: 1 / w, "a divisor must be a scalar"),
        (lambda: t**w, "an exponent must be a scalar"),
        (lambda: X**2, "a power needs a square matrix"),
        (lambda: X.I, "an inverse needs a square matrix"),
        (lambda: Trace(X), "a trace needs a square matrix"),
        (lambda: Determinant(X), "a determinant needs a square matrix"),
        (lambda: positive_semidefinite(X), "needs a square matrix"),
        (lambda: Product(w, (i, 1, n)), "a factor of a product must be a scalar"),
        (lambda: BlockMatrix([[X, w]]), "do not fit together: n×d, d×1"),
        (lambda: X[0, 0, 0], "one or two subscripts"),
    ],
)
def test_a_shape_error_names_the_shapes_and_the_line(line, message):
    with pytest.raises(ShapeError, match=message) as error:
        Derivation("Shapes").start(line)
    assert error.value.location.file == __file__


def test_a_message_keeps_a_definition_folded():
    fit = define("eta", matrix("X", n, d) * vector("w", d))
    with pytest.raises(ShapeError, match="^cannot add η, which is n×1"):
        as_written(lambda: fit + w)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("t + 1", "not a str"),
        (lambda: None, "not a NoneType"),
        (t / 0, "defined nowhere"),
        (lambda: (t > 0) * a, "an indicator is Piecewise"),
        (lambda: exp(t > 0), "not a number or a matrix"),
        (lambda: (t > 0) & a, "a is not a statement"),
        (y + 1, "y needs a subscript"),
        (lambda: Sum(y[i], i), r"\(index, first, last\)"),
        (lambda: Limit(t, t, 0, "left"), "the side of a limit"),
        (lambda: grad(t**3, t, 0), "1 or more"),
    ],
)
def test_what_is_no_mathematics_is_an_input_error(line, message):
    with pytest.raises(InputError, match=message):
        Derivation("Nonsense").start(line)


@pytest.mark.parametrize(
    ("line", "named"),
    [
        (Symbol("z", complex=True) + 1, "complex symbol z"),
        (I * t, "imaginary unit"),
        (Symbol("N", commutative=False), "noncommutative symbol N"),
        (besselj(0, t), "besselj"),
        (Integral(t, t), "without both limits"),
        (Derivative(exp(t), (t, n)), "symbolic order"),
        (lambda: grad(exp(t), t, MAX_ORDER + 1), f"above {MAX_ORDER}"),
        (lambda: grad(exp(t), t, 10**12), f"above {MAX_ORDER}"),
        (lambda: grad(X * X.T, X), "n×n matrix by a n×d"),
        (Q.prime(n), "predicate"),
    ],
)
def test_what_cannot_be_handled_is_named_and_no_error(line, named):
    first = Derivation("Beyond").start(line).first
    assert first.value is None
    assert named in first.obstacle


def nested(depth):
    line = t
    for _ in range(depth - 1):
        line = Basic.__new__(sin, line)
    return line


def test_the_limit_of_depth_is_exact():
    assert admit(nested(MAX_DEPTH)).func is sin
    for depth in (MAX_DEPTH + 1, 10_000):
        with pytest.raises(Unsupported, match=f"more than {MAX_DEPTH} deep"):
            admit(nested(depth))


def test_shared_parts_count_each_time_they_occur():
    line = t
    for _ in range(60):  # 2⁶⁰ nodes, were it written out
        line = Basic.__new__(Max, line, line)
    with pytest.raises(Unsupported, match=f"more than {MAX_NODES:,} nodes"):
        admit(line)


def test_a_line_that_grows_in_a_lambda_is_stopped():
    def doubling():
        line = t
        for _ in range(60):
            line = line * exp(line)
        return line

    assert "nodes" in Derivation("Growth").start(doubling).first.obstacle


def test_a_long_sum_is_not_deep():
    line = as_written(lambda: sum(y[k] for k in range(3 * MAX_DEPTH)))
    assert len(admit(line).atoms(Indexed)) == 3 * MAX_DEPTH


@pytest.mark.parametrize(
    "name", ["sech", "csch", "coth", "sec", "csc", "cot", "asin", "acos", "harmonic"]
)
def test_a_synonym_has_the_value_of_its_function(name):
    function, t = getattr(sympy, name), sympy.Symbol("t", real=True)
    formula = evaluated(admit(function(t)).args[0])
    assert abs(formula.subs(t, 0.3).evalf() - function(sympy.Float(0.3)).evalf()) < 1e-12
