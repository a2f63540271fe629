"""Where SymPy changes a line without a word, the verdict is still right."""

import pickle

import pytest
from sympy import MatrixSymbol, Rational, S, Sum, exp, log, sqrt, symbols

from symcheck import Derivation, InputError, dot, nonzero

n, d = symbols("n d", integer=True, positive=True)
i, t = symbols("i", integer=True), symbols("t", real=True)
X, w = MatrixSymbol("X", n, d), MatrixSymbol("w", d, 1)


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (1, lambda: t / t),
        (t, lambda: sqrt(t) ** 2),
        (t, lambda: exp(log(t))),
        (w, lambda: (X.T * X).I * X.T * X * w),
    ],
)
def test_a_side_condition_is_not_lost(before, after):
    assert Derivation("Kept").start(before).eq(after).check().verdict == "conditional"


def test_nor_is_it_lost_without_a_lambda():
    assert Derivation("Plain").start(t).eq(exp(log(t))).check().verdict == "conditional"


def test_nothing_follows_from_a_bare_false():
    collapsed = pickle.loads(pickle.dumps(S.false))
    assert Derivation("False").start(collapsed).implies(t > 0).check().verdict == "unknown"


def test_a_nonzero_vector_has_a_spelling_that_works():
    assert Derivation("Kept", assume=nonzero(w)).start(dot(w, w)).gt(0).check().verdict == "proved"


def test_an_assumption_that_vanished_is_pointed_out():
    vanished = pickle.loads(pickle.dumps(S.true))
    (step,) = Derivation("Lost", assume=vanished).start(dot(w, w)).gt(0).check().steps
    assert step.verdict != "proved"
    assert "nonzero" in " ".join((step.reason, *step.notes))


def test_a_subscript_out_of_range_is_reported():
    chain = Derivation("Range").start(Sum(X[i, 0], (i, 1, n))).eq(Sum(X[i, 0], (i, 0, n - 1)))
    with pytest.raises(InputError, match="range"):
        chain.check()


def test_a_third_is_not_rounded():
    (step,) = Derivation("Third").start(1 / 3 * t).eq(Rational(1, 3) * t).check().steps
    assert step.verdict == "proved"
