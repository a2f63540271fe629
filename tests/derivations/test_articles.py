"""Each claim of the two articles has its verdict, step by step."""

import numpy as np
import pytest
from scipy.optimize import minimize

from symcheck import Derivation, kernel
from symcheck.printing import text
from symcheck.running.sources import bundled_library

# A word for each derivation, and in it a letter for each step: proved, conditional or refuted.
CLAIMS = {
    "A1": "pppp",
    "A2": "ppc pp",
    "A3": "pppp p",
    "A4": "pp",
    "A5": "ppp",
    "A6": "ppp pp",
    "A7": "pp pp",
    "A8": "p p p p",
    "A9": "pp pp",
    "A10": "pp pp",
    "A11": "pp pp",
    "A12": "pp ppppp",
    "A13": "p",
    "A14": "pppppp",
    "A15": "r p",
    "B1": "r",
    "B2": "pppp",
    "B3": "pp",
    "B4": "p ppp",
    "B5": "pp pp",
    "B6": "pp pp",
    "B7": "p pp",
    "B8": "ppp",
    "B9": "ppppppp",
    "B10": "ppp pp",
}
VERDICTS = {"p": "proved", "c": "conditional", "r": "refuted"}


@pytest.fixture(scope="module")
def by_claim(library):
    found = {}
    for path in bundled_library().glob("article_*.py"):
        for value in vars(library(path.name)).values():
            if isinstance(value, Derivation):
                found.setdefault(value.name.split()[0], []).append(value)
    return found


def test_the_table_holds_every_claim(by_claim):
    assert set(by_claim) == set(CLAIMS)


@pytest.mark.parametrize("claim", CLAIMS)
def test_verdicts(claim, by_claim):
    reports = [derivation.check() for derivation in by_claim[claim]]
    expected = [[VERDICTS[letter] for letter in word] for word in CLAIMS[claim].split()]
    assert [[step.verdict for step in report.steps] for report in reports] == expected
    for step in (step for report in reports for step in report.results):
        assert step.verdict == "proved" or step.erratum_holds
        if step.verdict == "refuted":
            assert step.counterexample.point
            assert step.correction.verdict == "proved"


def test_the_normal_equations_need_an_inverse(by_claim):
    assert list(map(text, by_claim["A2"][0].check().conditions)) == ["XᵀX is invertible"]


def test_gradient_ascent_and_bfgs_reach_the_same_fit(library):
    article = library("article_b_3_likelihood.py")
    likelihood = kernel(article.L, args=[article.omega, article.X, article.y], wrt=article.omega)
    generator = np.random.default_rng(0)
    X = generator.normal(size=(200, 3))
    y = (generator.logistic(size=200) < X @ [1.0, -2.0, 0.5]).astype(float)

    def loss(omega):
        value, slope = likelihood.value_and_grad(omega, X, y)
        return -value, -slope

    climbed = np.zeros(3)
    for _ in range(500):
        climbed -= 4 / np.linalg.norm(X, 2) ** 2 * loss(climbed)[1]
    fitted = minimize(loss, np.zeros(3), jac=True, method="BFGS").x

    np.testing.assert_allclose(climbed, fitted, atol=1e-5)
    np.testing.assert_allclose(X.T @ (y - 1 / (1 + np.exp(-X @ climbed))), 0, atol=1e-8)
