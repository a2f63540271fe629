"""The examples fit real data."""

import runpy
from pathlib import Path

import numpy as np
import pytest
from sympy import Matrix, Rational

EXAMPLES = Path(__file__).parents[2] / "examples"


def test_longley_reaches_ten_digits():
    example = runpy.run_path(str(EXAMPLES / "longley.py"))
    assert example["correct_digits"](example["beta"]).min() >= 10
    X, Y = (Matrix(example[name]).applyfunc(lambda x: Rational(f"{x:.10g}")) for name in "XY")
    exact = np.array((X.T * X).solve(X.T * Y), dtype=float).ravel()
    assert example["correct_digits"](exact).min() > 14


def test_both_methods_reach_the_fit_of_statsmodels():
    pytest.importorskip("statsmodels")
    example = runpy.run_path(str(EXAMPLES / "logistic.py"))
    for weights in example["fits"].values():
        np.testing.assert_allclose(weights, example["fits"]["statsmodels"], rtol=1e-6)
        value = example["log_likelihood"](weights, example["X"], example["y"])
        assert value == pytest.approx(-12.889634222131415, rel=1e-12)


def test_a_network_of_kernels_learns_the_spirals(needs):
    needs("torch")
    example = runpy.run_path(str(EXAMPLES / "spirals.py"))
    assert example["accuracy"] > 0.95
