"""Least squares on Longley's data, from the derivation of the normal equations alone.

The data is notorious: its columns are nearly dependent, and forming XᵀX loses half the digits.
"""

import runpy
from pathlib import Path

import numpy as np

from symcheck import kernel

HERE = Path(__file__).parent

# From NIST's Statistical Reference Datasets.
CERTIFIED = {
    "intercept": -3482258.63459582,
    "GNP deflator": 15.0618722713733,
    "GNP": -0.0358191792925910,
    "unemployed": -2.02022980381683,
    "armed forces": -1.03322686717359,
    "population": -0.0511041056535807,
    "year": 1829.15146461355,
}

article = runpy.run_path(str(HERE.parent / "derivations" / "article_a_1_least_squares.py"))
fit = kernel(article["normal_equations"], args=[article["X"], article["Y"]])

table = np.loadtxt(HERE / "longley.csv", delimiter=",")
X, Y = np.column_stack([np.ones(len(table)), table[:, 1:]]), table[:, 0]


def correct_digits(coefficients: np.ndarray) -> np.ndarray:
    errors = np.abs(coefficients / list(CERTIFIED.values()) - 1)
    return -np.log10(np.maximum(errors, 1e-15))


beta = fit(X, Y)
as_written = np.linalg.inv(X.T @ X) @ X.T @ Y

print(f"{'':14}{'kernel':>22}{'correct digits':>16}{'with inv(XᵀX)':>15}")
for row in zip(CERTIFIED, beta, correct_digits(beta), correct_digits(as_written)):
    print("{:14}{:22.15g}{:16.1f}{:15.1f}".format(*row))
