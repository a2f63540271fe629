import pytest
from sympy import Identity, IndexedBase, Q, Rational, Sum, Trace, symbols

from symcheck import (
    Derivation,
    dot,
    eigendecomposition,
    equation,
    for_all,
    function,
    lagrangian,
    loewner,
    matrix,
    norm,
    pseudo_inverse,
    sequence,
    svd,
    total,
    vector,
)
from symcheck.errors import InputError

n, d, T = symbols("n d T", integer=True, positive=True)
i, t = symbols("i t", integer=True)
L, rho = symbols("L rho", positive=True)
f, x, y, a = function("f", d), vector("x", d), vector("y", d), sequence("a")
A, X = matrix("A", d, d), matrix("X", n, d)


def verdict(before, relation, after, assume=(), using=()):
    chain = Derivation("step", assume=assume, using=using).start(before)
    return getattr(chain, relation)(after).check().verdict


def test_monotone_gradients_need_convexity():
    turn = dot(f.gradient(x) - f.gradient(y), x - y)
    assert verdict(turn, "ge", 0, f.convex()) == "proved"
    assert verdict(turn, "ge", 0, f.smooth(L)) == "refuted"


def test_an_update_is_used_only_in_its_range():
    update = for_all(t, lambda: a[t] == rho * a[t - 1], where=t >= 2)
    assert verdict(a[3], "eq", rho**2 * a[1], update) == "proved"
    assert verdict(a[2], "eq", rho**2 * a[0], update) == "refuted"


@pytest.mark.parametrize(("start", "proved"), [(0, True), (1, False)])
def test_a_lemma_holds_at_each_time_of_its_range(start, proved):
    update = for_all(t, lambda: a[t + 1] == rho * a[t] - a[t] ** 2, where=t >= start)
    lemma = Derivation("one step", assume=[update, t >= start]).start(a[t + 1]).le(rho * a[t])
    assert (verdict(a[T], "le", rho**T * a[0], update, lemma) == "proved") == proved


def test_roots_and_orders():
    facts = [*eigendecomposition(A).facts, Q.positive_definite(A)]
    root = A ** Rational(1, 2)
    assert verdict(lambda: root * root, "eq", A, facts) == "proved"
    assert verdict(Trace(root), "eq", Trace(A) ** Rational(1, 2), facts) == "refuted"
    larger = A + rho * Identity(d)
    assert verdict(equation(A, A), "implies", loewner(A, larger), facts) == "proved"
    assert verdict(equation(A, A), "implies", loewner(larger, A), facts) == "refuted"


def test_the_pseudo_inverse_is_a_left_inverse_only_at_full_rank():
    product = pseudo_inverse(X) * X
    assert verdict(product, "eq", Identity(d), svd(X).facts) == "proved"
    assert verdict(product, "eq", Identity(d)) == "refuted"


def test_a_vector_that_equals_a_sum_is_replaced_by_it():
    c = IndexedBase("c", real=True)
    mixture = total(c[i] * X[i], (i, 0, n - 1))
    expanded = Sum(c[i] * dot(x, X[i]), (i, 0, n - 1))
    assert verdict(norm(x) ** 2, "eq", expanded, equation(x - mixture, 0)) == "proved"


def test_complementary_slackness():
    u, mu = symbols("u mu", real=True)
    conditions = lagrangian(u**2, (mu, u >= 1)).kkt(u)
    assert verdict(mu, "eq", 2, conditions) == "proved"
    assert verdict(mu, "eq", -2, conditions) != "proved"


@pytest.mark.parametrize(
    "call",
    [
        lambda: f(A),
        lambda: f.smooth(x),
        lambda: for_all([], L > 1),
        lambda: for_all(x + y, L > 1),
        lambda: eigendecomposition(X),
        lambda: svd(L),
        lambda: loewner(X, X),
        lambda: lagrangian(norm(x), (L, norm(x) < 1)),
        lambda: lagrangian(norm(x), L),
        lambda: lagrangian(norm(x)).stationary(),
    ],
)
def test_bad_input_is_an_error(call):
    with pytest.raises(InputError):
        call()
