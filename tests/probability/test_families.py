"""Each named distribution, in each of its parametrisations, against scipy.stats."""

import numpy as np
import pytest
from scipy import stats
from sympy import ImmutableMatrix, Rational

from symcheck import expectation, variance
from symcheck import probability as named
from symcheck.evaluator import evaluate
from symcheck.evaluator.errors import Undefined
from symcheck.probability.families import FAMILIES

R = Rational
CHANCES, COLUMN = ImmutableMatrix([R(1, 5), R(3, 10), R(1, 2)]), ImmutableMatrix([1, -2])
SPREAD = ImmutableMatrix([[2, 1], [1, 3]])
JOINT = stats.multivariate_normal([1, -2], [[2, 1], [1, 3]])
CASES = [
    (named.Normal(1, 4), stats.norm(1, 2), R(3, 10)),
    (named.Normal(1, deviation=3), stats.norm(1, 3), -1),
    (named.Normal(1, precision=4), stats.norm(1, 0.5), 2),
    (named.Normal(COLUMN, SPREAD), JOINT, [0, 1]),
    (named.Normal(COLUMN, precision=SPREAD.inv()), JOINT, [2, -1]),
    (named.LogNormal(1, R(1, 4)), stats.lognorm(0.5, scale=np.e), 3),
    (named.Bernoulli(R(1, 5)), stats.bernoulli(0.2), 0),
    (named.Bernoulli(logit=1), stats.bernoulli(1 / (1 + np.exp(-1))), 1),
    (named.Categorical(CHANCES), stats.rv_discrete(values=(range(3), [0.2, 0.3, 0.5])), 1),
    (named.Categorical(logits=COLUMN), stats.bernoulli(1 / (1 + np.exp(3))), 1),
    (named.Binomial(7, R(1, 5)), stats.binom(7, 0.2), 3),
    (named.Multinomial(6, CHANCES), stats.multinomial(6, [0.2, 0.3, 0.5]), [1, 2, 3]),
    (named.Poisson(R(5, 2)), stats.poisson(2.5), 4),
    (named.Uniform(-1, 4), stats.uniform(-1, 5), 2),
    (named.Exponential(rate=3), stats.expon(scale=1 / 3), R(1, 2)),
    (named.Exponential(scale=3), stats.expon(scale=3), 2),
    (named.Gamma(R(5, 2), rate=3), stats.gamma(2.5, scale=1 / 3), 2),
    (named.Gamma(R(5, 2), scale=3), stats.gamma(2.5, scale=3), 2),
    (named.InverseGamma(R(7, 2), 3), stats.invgamma(3.5, scale=3), 2),
    (named.ChiSquared(5), stats.chi2(5), 3),
    (named.Beta(R(5, 2), 4), stats.beta(2.5, 4), R(1, 3)),
    (named.Dirichlet(10 * CHANCES), stats.dirichlet([2, 3, 5]), [R(1, 2), R(1, 8), R(3, 8)]),
    (named.Laplace(1, 2), stats.laplace(1, 2), -2),
    (named.StudentT(5), stats.t(5), R(3, 2)),
    (named.StudentT(5, 1, 2), stats.t(5, 1, 2), -2),
]
each_case = pytest.mark.parametrize(
    ("ours", "theirs", "point"), CASES, ids=[case[0].family.title for case in CASES]
)


def value(line):
    return np.squeeze(np.array(evaluate(line, {}), dtype=float))


def attribute(law, *names):
    found = next(getattr(law, name) for name in names if hasattr(law, name))
    return found() if callable(found) else found


def test_every_family_with_a_density_is_compared():
    compared = {ours.family.title for ours, _, _ in CASES}
    assert compared == {family.title for family in FAMILIES if family.density}


@each_case
def test_the_density(ours, theirs, point):
    at = ImmutableMatrix(point) if isinstance(point, list) else point
    density = theirs.pmf if hasattr(theirs, "pmf") else theirs.pdf
    assert value(ours(at)) == pytest.approx(density(np.array(point, dtype=float)))


@each_case
def test_the_mean_and_the_variance(ours, theirs, point):
    x = ours.point()
    assert value(expectation(x, under=ours(x))) == pytest.approx(attribute(theirs, "mean"))
    assert value(variance(x, under=ours(x))) == pytest.approx(attribute(theirs, "cov", "var"))


@each_case
def test_the_support(ours, theirs, point):
    if not isinstance(point, list):
        ends = ours.family.support(*ours.parameters).args
        assert (float(min(ends)), float(max(ends))) == pytest.approx(theirs.support())


@pytest.mark.parametrize(
    "line",
    [
        named.Exponential(rate=1)(-1),
        named.Binomial(3, R(1, 2))(4),
        named.Poisson(1)(R(1, 2)),
        named.Uniform(0, 1)(2),
        named.Dirichlet(CHANCES)(2 * CHANCES),
        expectation(1, under=named.Normal(0, -1)(named.continuous("x"))),
    ],
)
def test_a_formula_is_not_used_outside_its_range(line):
    with pytest.raises(Undefined):
        evaluate(line, {})
