"""Principal components. The rows of X are centred samples, and u is a direction."""

from sympy import Sum, symbols

from symcheck import Derivation, define, dot, equation, grad, matrix, norm, vector

n, d = symbols("n d", integer=True, positive=True)
i, lam = symbols("i", integer=True), symbols("lambda", real=True)
X, u = matrix("X", n, d), vector("u", d)
samples = (i, 0, n - 1)

S = define("S", lambda: X.T * X / n)
unit_length = equation(dot(u, u), 1)

projected_variance = (
    Derivation("PCA: the variance along a direction")
    .start(lambda: Sum(dot(u, X[i]) ** 2, samples) / n)
    .eq(lambda: norm(X * u) ** 2 / n)
    .eq(lambda: dot(u, S * u))
)

stationarity = (
    Derivation("PCA: stationary directions are eigenvectors")
    .start(lambda: grad(dot(u, S * u) - lam * (dot(u, u) - 1), u) == 0)
    .iff(lambda: 2 * S * u - 2 * lam * u == 0, why="S is symmetric")
    .iff(lambda: S * u == lam * u)
)

eigenvalue_is_variance = (
    Derivation(
        "PCA: the eigenvalue is the variance", assume=[unit_length, equation(S * u, lam * u)]
    )
    .start(lambda: dot(u, S * u))
    .eq(lambda: lam * dot(u, u))
    .eq(lam)
)

reconstruction_error = (
    Derivation("PCA: least error is most variance", assume=unit_length)
    .start(lambda: Sum(norm(X[i] - dot(u, X[i]) * u) ** 2, samples) / n)
    .eq(lambda: Sum(norm(X[i]) ** 2 - dot(u, X[i]) ** 2, samples) / n, why="u has length 1")
    .eq_up_to_constant(lambda: -dot(u, S * u), wrt=u)
)
