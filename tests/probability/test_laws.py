"""Laws in Python: what is proved, what is refuted, and what must be neither."""

import pickle

import numpy as np
import pytest
from sympy import Abs, Determinant, Eq, Function, Q, Trace, exp, log, oo, sqrt, symbols

from symcheck import Derivation, InputError, expectation, grad, kernel, matrix, variance, vector
from symcheck.printing import latex, text
from symcheck.probability import (
    KL,
    Bernoulli,
    Normal,
    Poisson,
    StudentT,
    continuous,
    cross_entropy,
    discrete,
    entropy,
    indicator,
    integral,
    law,
    mutual_information,
)

theta, m, t = symbols("theta m t", real=True)
u, v = symbols("u v", positive=True)
d = symbols("d", integer=True, positive=True)
a, b, A, B = vector("a", d), vector("b", d), matrix("A", d, d), matrix("B", d, d)
DEFINITE = [Q.positive_definite(A), Q.positive_definite(B)]
f = Function("f", real=True)
both_kinds = pytest.mark.parametrize("kind", [discrete, continuous])


def step(before, relation, after, assume=()):
    return getattr(Derivation("", assume=assume).start(before), relation)(after).check().steps[0]


def verdict(*args, **options):
    return str(step(*args, **options).verdict)


@both_kinds
def test_marginals_and_conditionals_come_from_one_joint_law(kind):
    x, z = kind("x"), kind("z")
    p = law("p", x, z, positive=True)
    assert verdict(p(z, given=x), "eq", p(x, given=z) * p(z) / p(x)) == "proved"
    assert verdict(integral(p(x, given=z) * p(z), z), "eq", p(x)) == "proved"
    assert verdict(p(z, given=x), "eq", p(x, given=z)) == "refuted"
    assert verdict(p(x), "eq", p(z)) == "refuted"


@both_kinds
def test_factors_imply_their_independences_and_no_others(kind):
    x, y, z = map(kind, "xyz")
    first, second = law("p", x, positive=True), law("p", z, given=x, positive=True)
    chain = law("p", y, given=z, positive=True) * first * second
    assert verdict(chain(y, given=[x, z]), "eq", chain(y, given=z)) == "proved"
    assert verdict(chain(x, y), "eq", chain(x) * chain(y)) == "refuted"
    collider = first * law("p", y, positive=True) * law("p", z, given=[x, y], positive=True)
    assert verdict(collider(x, given=y), "eq", collider(x)) == "proved"
    assert verdict(collider(x, given=[y, z]), "eq", collider(x, given=z)) == "refuted"


@both_kinds
def test_information_is_not_negative(kind):
    x, y, z = map(kind, "xyz")
    p, q = (law(name, x, y, z, positive=True) for name in "pq")
    assert verdict(KL(q(x), p(x)), "ge", 0) == "proved"
    assert verdict(cross_entropy(q(x), p(x)), "ge", entropy(q(x))) == "proved"
    assert verdict(mutual_information(p, x, y, given=z), "ge", 0) == "proved"


def test_a_derivative_through_a_law_has_its_score_term():
    z, g = continuous("z"), Function("g", real=True)
    q = law("q", z, given=theta, positive=True)
    slope, direct = grad(expectation(g(z, theta), under=q), theta), grad(g(z, theta), theta)
    whole = step(slope, "eq", expectation(direct + g(z, theta) * grad(log(q(z)), theta), under=q))
    assert whole.verdict == "proved"
    assert any("derivatives are taken to pass" in note for note in whole.notes)
    assert verdict(slope, "eq", expectation(direct, under=q)) == "refuted"


def test_only_a_discrete_law_is_at_most_one():
    k, x = discrete("k"), continuous("x")
    assert verdict(law("p", k, positive=True)(k), "le", 1) == "proved"
    assert verdict(law("p", x, positive=True)(x), "le", 1) == "refuted"


def test_a_law_with_zeros_is_no_proposal():
    z = discrete("z")
    p, q = law("p", z), law("q", z)
    assert verdict(integral(q(z), z), "eq", 1) == "proved"
    assert verdict(expectation(p(z) / q(z), under=q), "eq", 1) in ("unknown", "refuted")
    assert verdict(1, "eq", lambda: q(z) / q(z)) == "conditional"


def test_what_holds_of_finitely_many_points_only_is_not_proved():
    x, y = continuous("x"), continuous("y")
    p = law("p", x, positive=True)
    moving = grad(expectation(indicator(x < theta), under=p), theta)
    assert verdict(moving, "eq", 0) == "unknown"
    assert verdict(grad(expectation(Abs(x - theta), under=p), theta, 2), "eq", 0) == "unknown"
    twice = expectation(expectation(indicator(Eq(x, y)), under=p), under=law("q", y, positive=True))
    assert verdict(twice, "gt", 0) == "unknown"


def test_what_holds_of_densities_only_is_not_refuted():
    x = continuous("x")
    p = law("p", x, positive=True)
    assert verdict(expectation(grad(log(p(x)), x), under=p), "eq", 0) == "unknown"
    assert verdict(integral(f(x + 1), x), "eq", integral(f(x), x)) == "unknown"
    assert verdict(integral(Normal(0, 1)(x), x), "eq", 1) == "unknown"
    assert verdict(expectation(x**2, under=p), "eq", expectation(x, under=p) ** 2) == "refuted"


def test_a_counterexample_is_a_table_that_adds_up():
    z = discrete("z")
    p, q = (law(name, z, positive=True) for name in "pq")
    result = step(expectation(log(q(z) / p(z)), under=q), "eq", KL(p, q))
    table = {text(name): value for name, value in result.counterexample.point}
    for head in "pq":
        assert sum(value for name, value in table.items() if name.startswith(f"{head}(z = ")) == 1
    assert result.slip.description.startswith("the order of the laws")
    assert pickle.loads(pickle.dumps(result)).before == result.before


def test_gaussian_algebra():
    w = continuous("w", d, over=(-oo, oo))
    product = integral(Normal(a, A)(w) * Normal(B * w, B)(b), w)
    assert verdict(product, "eq", Normal(B * a, B + B * A * B)(b), DEFINITE) == "proved"
    assert verdict(product, "eq", Normal(B * a, B + A)(b), DEFINITE) == "refuted"
    assert verdict(variance(B * w, under=Normal(a, A)(w)), "eq", B * A * B.T, DEFINITE) == "proved"

    def closed():
        volumes = log(Determinant(B) / Determinant(A))
        return (volumes - d + Trace(B.I * A) + (a - b).T * B.I * (a - b)) / 2

    assert verdict(KL(Normal(a, A), Normal(b, B)), "eq", closed, DEFINITE) == "proved"


def test_other_named_laws():
    assert verdict(KL(Poisson(u), Poisson(v)), "eq", u * log(u / v) + v - u) == "proved"
    moments = expectation(exp(m * t), under=Normal(0, v)(t))
    assert verdict(moments, "eq", exp(v * m**2 / 2)) == "proved"
    assert verdict(0, "eq", expectation(t, under=StudentT(v)(t))) == "conditional"
    assert verdict(u, "eq", expectation(t, under=Bernoulli(u)(t))) == "conditional"


def test_a_closed_form_has_a_kernel():
    divergence = kernel(KL(Normal(m, v), Normal(0, 1)), [m, v])
    assert divergence(0.5, 2.0) == pytest.approx((2.0 + 0.25 - 1 - np.log(2.0)) / 2)


def test_lines_print_as_they_are_written():
    x, z = continuous("x"), discrete("z")
    p = law("p", x, z, positive=True)
    assert text(KL(p(z, given=x), p(z))) == "KL(p(z | x) ‖ p(z))"
    assert text(expectation(f(z), under=p(z))) == "E_{p(z)}[f(z)]"
    assert text(p({z: 1}, given=x)) == "p(z = 1 | x)"
    assert r"\mathcal{N}" in latex(Normal(m, sqrt(v))(t))


x_, z_ = continuous("x"), discrete("z")


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: law("p", t), "not from discrete"),
        (lambda: law("p", x_)(z_), "no law of z"),
        (lambda: law("p", x_, z_)(x_, given=x_), "both sides"),
        (lambda: law("p", x_, given=z_) * law("p", z_, given=x_), "circle"),
        (lambda: law("p", x_) * law("p", x_), "same variable"),
        (lambda: law("p", x_, follows=Normal(0, 1)), "support"),
        (lambda: KL(law("p", x_), law("q", z_)), "different variables"),
        (lambda: expectation(t, under=Normal(t, 1)(t)), "itself"),
        (lambda: expectation(t, under=Normal(0, 1)), "say which symbol"),
        (lambda: Normal(0, 1, deviation=1), "one of"),
        (lambda: Normal(a, 1), "takes"),
        (lambda: discrete("z", 0), "positive integer"),
    ],
)
def test_a_mistake_in_writing_is_named(make, message):
    with pytest.raises(InputError, match=message):
        make()
