"""Logistic regression by gradient descent and by BFGS, from the log-likelihood's derivation alone.

The data is Spector and Mazzeo's (1980), on whether a teaching method improved grades. Lee Spector
holds its rights, so it is loaded from statsmodels, whose own fit is the reference.
"""

import runpy
from pathlib import Path

import numpy as np
import statsmodels.api as sm
from scipy.optimize import minimize

from symcheck import kernel

LIBRARY = Path(__file__).parent.parent / "derivations"

article = runpy.run_path(str(LIBRARY / "article_b_3_likelihood.py"))
omega, args = article["omega"], [article[name] for name in ("omega", "X", "y")]
log_likelihood = kernel(article["log_likelihood"], args, wrt=omega)
gradient = kernel(article["gradient"], args)
hessian = kernel(article["curvature"], args)
loss = kernel(-article["L"], args, wrt=omega, assume=article["binary_labels"])

data = sm.datasets.spector.load_pandas()
X, y = sm.add_constant(data.exog), data.endog
start = np.zeros(X.shape[1])


def gradient_descent() -> np.ndarray:
    """On standardised columns, with the step that the curvature at 0, its largest, makes safe."""
    to_standard = np.diag([1, *1 / data.exog.std()])
    to_standard[0, 1:] = -data.exog.mean() / data.exog.std()
    standard, labels, weights = X.to_numpy() @ to_standard, y.to_numpy(), start
    step = 1 / np.linalg.norm(hessian(start, standard, labels), 2)
    while np.abs(slope := gradient(weights, standard, labels)).max() > 1e-10:
        weights = weights + step * slope
    return to_standard @ weights


fits = {
    "gradient descent": gradient_descent(),
    "BFGS": minimize(loss.value_and_grad, start, args=(X, y), jac=True, tol=1e-8).x,
    "statsmodels": sm.Logit(y, X).fit(disp=False).params.to_numpy(),
}

print(f"{'':17}", *(f"{name:>11}" for name in X), f"{'log-likelihood':>18}")
for method, weights in fits.items():
    print(
        f"{method:17}", *(f"{w:11.6f}" for w in weights), f"{log_likelihood(weights, X, y):18.12f}"
    )
