import pytest

from symcheck.errors import InternalError, Location
from symcheck.running.advice import explain_failed_check
from symcheck.running.outcome import Status
from symcheck.running.python_file import load
from symcheck.running.watchdog import Limits

PREAMBLE = """\
import math
from sympy import *
n, i, b = symbols("n i b", integer=True)
X, w = MatrixSymbol("X", n, n), MatrixSymbol("w", n, 1)
f, outer = Trace(w.T * w), Sum(X[i, :].T * X[i, :], (i, 0, n - 1))
"""


@pytest.mark.parametrize(
    ("line", "advice"),
    [
        ("w.T * w + b", "dot(u, v)"),
        ("log(b) - w.T * w", "lambda:"),
        ("1 / (w.T * w)", "scalar(...)"),
        ("w.T * w >= 0", "norm(v)"),
        ("Derivative(f, w) + 2 * w", "grad(f, w)"),
        ("Derivative(f, w).T", "grad(f, w)"),
        ("X * Derivative(f, w)", "grad(f, w)"),
        ("outer.T", "total(...)"),
        ("outer + X", "total(...)"),
        ("outer * w", "total(...)"),
        ("X[i]", "row(X, i)"),
        ("Derivative(log(b), b**2)", "define(...)"),
        ("Subs(Derivative(f, w), w, X * w)", "at(...)"),
        ("diag(w)", "symcheck's diag"),
        ("Q.positive_semidefinite(X)", "positive_semidefinite(A)"),
        ("argmin(f, w)", "from symcheck import argmin"),
        ("max(b, n)", "Max"),
        ("math.log(b)", "from sympy"),
        ("b ^ 2", "**"),
        ("b[i]", "IndexedBase"),
        ("b(n + 1)", "needs its *"),
        ("sum(b for _ in range(n))", "total(term"),
        ("{}['key']", "KeyError: 'key'"),
    ],
)
def test_a_line_that_sympy_cannot_build_gets_advice(line, advice, tmp_path):
    (path := tmp_path / "lines.py").write_text(PREAMBLE + line)
    _, (problem,) = load(path, Limits())
    assert problem.location == Location(str(path), 6)
    assert advice in problem.message


def test_an_internal_error_is_our_fault():
    with pytest.raises(InternalError) as caught:
        raise InternalError("they disagree")
    problem = explain_failed_check(caught.value, Location("a.py", 3), Limits())
    assert problem.status == Status.FAULT
    assert str(problem).startswith("a.py:3: a fault of symcheck")
