"""What `explore` reports besides the verdict, and how a counterexample reads."""

import os
import subprocess
import sys

import pytest
from sympy import (
    Abs,
    Contains,
    Determinant,
    Eq,
    FiniteSet,
    Identity,
    ImmutableMatrix,
    IndexedBase,
    Integral,
    Inverse,
    Limit,
    Min,
    Q,
    Rational,
    Sum,
    Symbol,
    exp,
    factorial,
    log,
    oo,
    sqrt,
    symbols,
)

import symcheck as sc
from symcheck.claim import Claim, Relation
from symcheck.evaluator import at_a_glance, evaluate, explore
from symcheck.language.admit import admit

a, b, t = symbols("a b t", real=True)
n, d = symbols("n d", integer=True, positive=True)
i = Symbol("i", integer=True)
x = IndexedBase("x", real=True)
A, X, y, w = sc.matrix("A", n, n), sc.matrix("X", n, d), sc.vector("y", n), sc.vector("w", d)


def claim(before, relation, after, *assumptions):
    return Claim(admit(before), Relation(relation), admit(after), tuple(map(admit, assumptions)))


def evidence(*parts):
    return explore(claim(*parts))


def test_a_counterexample_is_small_and_lists_sizes_first():
    example = evidence(Sum(x[i] + a, (i, 1, n)), "eq", Sum(x[i], (i, 1, n)) + a).counterexample
    assert example.point[0] == (n, 2)
    assert dict(example.point[1:]) == {a: 1, x[1]: 0, x[2]: 0}
    assert (example.before, example.after) == ("2", "1")


def test_a_matrix_counterexample_names_an_entry_and_can_be_replayed():
    false = claim(A * A.T, "eq", A.T * A)
    example = explore(false).counterexample
    matrix = dict(example.point)[A]
    assert matrix.shape == (2, 2) and set(matrix) <= {0, 1, -1}
    assert example.where.startswith("entry (")
    point = {A: [[int(entry) for entry in row] for row in matrix.tolist()]}
    assert (evaluate(false.before, point) != evaluate(false.after, point)).any()


def test_a_long_sum_is_shrunk_to_the_first_length_that_fails():
    example = evidence(Sum(Min(i, 40), (i, 1, n)), "eq", n * (n + 1) / 2).counterexample
    assert example.point == ((n, 41),)


def test_a_tiny_difference_is_shown():
    example = evidence(exp(a) + Rational(1, 10**30), "eq", exp(a)).counterexample
    assert (example.before, example.after) == ("1", "that - 1e-30")


def test_an_irrational_point_is_exact():
    example = evidence(Eq(a**2, 2), "implies", a > 0).counterexample
    assert example.point == ((a, -sqrt(2)),)


def test_the_largest_log_likelihood_is_not_the_least_of_its_negative():
    z = sc.dot(w, X[i]) + b
    loglik = Sum(y[i] * z - log(1 + exp(z)), (i, 0, n - 1))
    lines = sc.maximum(loglik, w, b), "eq", sc.minimum(-loglik, w, b)
    example = evidence(*lines, Contains(y[i], FiniteSet(0, 1))).counterexample
    assert dict(example.point)[y] == ImmutableMatrix([0, 1])
    assert (example.before, example.after) == ("-1.38629", "1.38629")


@pytest.mark.parametrize(
    "objective", [t**2 - t**4 + a * t**6, t**3 - t**2, -exp(-t), Abs(t) - t**2]
)
def test_a_level_point_alone_is_no_maximum(objective):
    # None of these has its maximum at 0, where the slope vanishes or turns.
    assert evidence(sc.maximum(objective, t), "gt", 0).counterexample is None


@pytest.mark.parametrize(
    ("line", "obstacle"),
    [
        (Integral(exp(-a * t), (t, 0, oo)), "an integral"),
        (Limit((1 + a / t) ** t, t, oo), "a limit"),
        (Sum(a**i, (i, 0, oo)), "an infinite sum or product"),
        (sc.grad(Integral(a * t, (t, 0, 1)), a), "an integral"),
    ],
)
def test_samples_do_not_refute_what_they_cannot_compute(line, obstacle):
    found = evidence(line, "eq", 17)
    assert found.counterexample is None and found.obstacle == obstacle
    assert found.witness and found.assumed_defined and not found.agreeing


def test_the_rest_of_such_a_line_must_still_be_defined():
    assert not evidence(Integral(t, (t, 0, 1)) + log(-1 - a**2), "eq", 1).satisfiable


@pytest.mark.parametrize(
    "assumptions",
    [
        (b > 1, b < 0),
        (Eq(a + b, 1), Eq(2 * a + 2 * b, 3)),
        (Q.diagonal(A), A[i, Symbol("j", integer=True)] > 0, n >= 2),
        (Q.positive_definite(A), Determinant(A) < 0),
    ],
    ids=str,
)
def test_contradictory_assumptions_refute_nothing(assumptions):
    found = evidence(a, "eq", a + 1, *assumptions)
    assert found.counterexample is None and not found.satisfiable


def test_an_assumption_that_may_fail_at_unread_indices_refutes_nothing():
    found = evidence(x[1], "eq", 0, x[i] ** 2 < 100 - i)
    assert found.counterexample is None and found.assumed_defined
    assert "every index" in found.obstacle


def test_an_empty_premise_is_reported():
    found = evidence(exp(a) < -(a**2), "implies", Eq(a, 1))
    assert found.witness and not found.premise_holds


def test_the_one_point_where_the_new_line_is_undefined_is_found():
    found = evidence(a**2 + 7 * a + 49, "eq", (a**3 - 343) / (a - 7))
    assert found.undefined == ((a, 7),) and found.counterexample is None


def test_a_singular_case_of_the_new_line_is_found():
    primal = Inverse(X.T * X + a * Identity(d)) * X.T
    found = evidence(primal, "eq", X.T * Inverse(X * X.T + a * Identity(n)))
    assert dict(found.undefined)[a] == 0


def test_other_lines_of_the_chain_narrow_the_domain():
    assert at_a_glance(claim(Abs(a), "eq", -a - 1)) is False
    assert explore(Claim(Abs(a), Relation.EQ, a, defined=(log(a),))).counterexample is None


@pytest.mark.parametrize(
    "line",
    [
        factorial(factorial(n + 20)),
        exp(exp(exp(exp(a**2 + 9)))),
        Sum(Sum(Sum(x[i] * Symbol("j"), (i, 1, 9000 * n)), (Symbol("j"), 1, 9000)), (b, 1, 9000)),
        (a**2 + 2) ** (10**30),
        sc.grad(exp(a**2), (a, 20)),
        sc.norm(sc.matrix("M", 10**5, 10**5)),
    ],
    ids=range(6),
)
def test_enormous_lines_end(line):
    assert evidence(line, "eq", line).counterexample is None


def test_large_concrete_sizes_get_a_witness():
    data, weights = sc.matrix("X", 500, 20), sc.vector("w", 20)
    found = evidence(
        sc.as_written(lambda: (data.T * data).I * (data.T * data * weights)), "eq", weights
    )
    assert found.witness and found.agreeing and not found.counterexample


def test_the_result_does_not_depend_on_hashing():
    program = """
from sympy import *
from symcheck.claim import *
from symcheck.evaluator import explore
a, b, c, d = symbols("a b c d", real=True)
facts = Eq(a * b + c * d, 7), Or(a > b + c, d > 9)
print(explore(Claim(Max(a, b, c), Relation.EQ, d, facts), shrink=False).counterexample.point)
"""
    outputs = {
        subprocess.check_output(
            [sys.executable, "-c", program], env=os.environ | {"PYTHONHASHSEED": seed}
        )
        for seed in "12"
    }
    assert len(outputs) == 1
