"""Undefined functions, tables in nested sums, and recurrences."""

from fractions import Fraction
from inspect import isfunction
from itertools import product
from math import inf

import pytest
from sympy import Eq, Function, Implies, IndexedBase, Sum, log, sqrt, symbols, tanh

from symcheck import at, grad, hessian, matrix, plus_minus, vector
from symcheck.claim import Claim, Relation
from symcheck.evaluator import Undecided, at_a_glance, explore
from symcheck.evaluator.arithmetic.intervals import Interval
from symcheck.language.admit import admit
from symcheck.language.written import as_written

n, m, d, t, T = symbols("n m d t T", integer=True, positive=True)
i, j, k = symbols("i j k", integer=True)
a, b, theta = symbols("a b theta", real=True)
f, P = Function("f"), Function("P", positive=True)
g, s, v, x = (IndexedBase(name, real=True) for name in "gsvx")
p = IndexedBase("p", positive=True)
w, X = vector("w", d), matrix("X", n, d)
u, z = vector("u", 4), vector("z", 4)


def claim(before, relation, after, *facts):
    before, after = (admit(as_written(x) if isfunction(x) else x) for x in (before, after))
    return Claim(before, Relation(relation), after, tuple(map(admit, facts)))


def over(body, *limits):
    return Sum(body, *((index, 1, size) for index, size in limits))


def table(body):
    return over(body, (i, n), (j, m))


momentum = Eq(v[t], b * v[t - 1] + g[t])
at_rest = Eq(v[0], 0)
guarded = Implies(i >= 1, Eq(v[i], b * v[i - 1] + g[i]))
descent = (Eq(x[t], x[t - 1] - a * g[t]), Eq(g[t], x[t - 1]))
adam = (
    *(momentum, Eq(s[t], b * s[t - 1] + g[t] ** 2), b > 0, b < 1),
    Eq(x[t], x[t - 1] - v[t] / (1 - b**t) / (sqrt(s[t]) + 1)),
)
slope = at(grad(f(a), a), {a: x[t - 1]})
normalised = Eq(over(P(i, theta), (i, n)), 1)

# Each line, what it equals, and what it does not; then the assumptions.
CASES = [
    (lambda: hessian(f(w) ** 2, w) / 2,
     lambda: f(w) * hessian(f(w), w) + grad(f(w), w) * grad(f(w), w).T,
     lambda: f(w) * hessian(f(w), w)),
    (lambda: grad(f(X) ** 2, X), lambda: 2 * f(X) * grad(f(X), X), lambda: f(X) * grad(f(X), X)),
    (hessian(f(u), u), at(hessian(f(z), z), {z: u}), hessian(f(z), z)),
    (lambda: grad(table(P(i, j, w)), w), lambda: table(P(i, j, w) * grad(log(P(i, j, w)), w)),
     lambda: table(grad(log(P(i, j, w)), w))),
    (over(P(i, theta) * (1 + a), (i, n)), 1 + a, 1 + n * a, normalised),
    (v[T], over(b ** (T - k) * g[k], (k, T)), over(b ** (k - 1) * g[k], (k, T)), momentum, at_rest),
    (v[2], b * g[1] + g[2], g[1] + b * g[2], guarded, at_rest),
    (x[T], (1 - a) ** T * x[0], (1 - a * T) * x[0], *descent),
    (x[1] - x[0], -v[1] / (1 - b) / (sqrt(s[1]) + 1), -v[1] / (sqrt(s[1]) + 1), *adam),
    (x[2], f(f(x[0])), f(x[0]), Eq(x[t], f(x[t - 1]))),
    (x[t] + slope, x[t - 1], x[0], Eq(x[t], x[t - 1] - slope)),
    (v[1, j], tanh(g[1, j]), g[1, j], Eq(v[t, j], tanh(v[t - 1, j] + g[t, j])), Eq(v[0, j], 0)),
]  # fmt: skip


@pytest.mark.parametrize("case", CASES)
def test_the_right_value_stands_and_the_wrong_one_is_refuted(case):
    line, right, wrong, *facts = case
    evidence = explore(claim(line, "eq", right, *facts))
    assert evidence.is_witnessed and evidence.agreeing and not evidence.counterexample
    assert explore(claim(line, "eq", wrong, *facts)).counterexample


def test_a_positive_function_may_be_small():
    assert explore(claim(P(i, theta), "ge", a**2 / (1 + a**2))).counterexample
    assert not explore(claim(P(i, theta), "gt", 0 * a)).counterexample


@pytest.mark.parametrize(
    "line", [grad(over(P(i, theta), (i, n)), theta), over(P(i, a), (i, n)) - 1]
)
def test_a_normalisation_may_be_meant_at_every_parameter(line):
    evidence = explore(claim(line, "eq", 0 * a, normalised))
    assert evidence.ambiguity and not evidence.counterexample


@pytest.mark.parametrize(
    ("statement", "rule"),
    [
        ((b, "ge", 0 * b), Eq(p[t], p[t - 1] + b)),  # or it leaves its range, however late
        ((b, "ge", 0 * b), Eq(x[t], x[t - 1] + sqrt(1000 + b * t))),
        ((v[1] ** 2, "eq", v[0] ** 2), Eq(v[t], plus_minus(v[t - 1]))),
    ],
)
def test_a_recurrence_must_hold_for_ever_in_a_counterexample(statement, rule):
    assert not explore(claim(*statement, rule)).counterexample


def test_a_glance_sees_a_slip_that_needs_five_sizes_above_one():
    places = symbols("i1:6", integer=True)
    limits = list(zip(places, symbols("n1:6", integer=True, positive=True)))

    def marginal(*kept):
        return over(p[places], *(limit for axis, limit in enumerate(limits) if axis not in kept))

    ratio = marginal(0, 4) * marginal() / (marginal(0) * marginal(4))
    information = over(p[places] / marginal() * log(ratio), *limits)
    assert at_a_glance(claim(information, "eq", 0 * a)) is False


@pytest.mark.parametrize("operation", ["__add__", "__mul__", "__pow__"])
def test_an_interval_holds_every_value(operation):
    values = [Fraction(k, 2) for k in (-6, -2, -1, 0, 1, 2, 4)]
    ends = [(low, high) for low in (-inf, *values) for high in (*values, inf) if low <= high]
    intervals = [Interval(*pair, avoids) for pair in ends for avoids in (False, True)]

    def inside(interval):
        within = (value for value in values if interval.lower <= value <= interval.upper)
        return [value for value in within if value or not interval.avoids_zero]

    for first, second in product(intervals, repeat=2):
        try:
            result = getattr(first, operation)(second)
        except Undecided:
            continue
        for pair in product(inside(first), inside(second)):
            value = getattr(Fraction, operation)(*pair)
            assert result.lower <= value <= result.upper and (value or not result.avoids_zero)
