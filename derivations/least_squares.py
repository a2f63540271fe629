"""Ridge, weighted and generalised least squares, and the hat matrix.

X holds n samples of d features, y their targets, and w the coefficients.
"""

from sympy import Identity, Q, Sum, Trace, symbols

from symcheck import Derivation, define, diag, dot, grad, hessian, matrix, norm, total, vector

n, d = symbols("n d", integer=True, positive=True)
i = symbols("i", integer=True)
X, y, w = matrix("X", n, d), vector("y", n), vector("w", d)
samples = (i, 0, n - 1)

# Ridge regression. As λ > 0, the matrix to invert is positive definite whatever X is.
lam = symbols("lambda", positive=True)
J = define("J", lambda: norm(y - X * w) ** 2 + lam * norm(w) ** 2)

ridge_gradient = (
    Derivation("Ridge: gradient")
    .start(grad(J, w))
    .eq(lambda: -2 * X.T * (y - X * w) + 2 * lam * w)
    .eq(lambda: 2 * ((X.T * X + lam * Identity(d)) * w - X.T * y), why="collect w")
)

ridge_solution = (
    Derivation("Ridge: solution", using=ridge_gradient)
    .start(lambda: grad(J, w) == 0)
    .iff(lambda: (X.T * X + lam * Identity(d)) * w == X.T * y)
    .iff(lambda: w == (X.T * X + lam * Identity(d)).I * X.T * y)
)

v = vector("v", d)

ridge_is_convex = (
    Derivation("Ridge: the objective is convex", goal=lambda: dot(v, hessian(J, w) * v) >= 0)
    .start(lambda: dot(v, hessian(J, w) * v))
    .eq(lambda: 2 * dot(v, (X.T * X + lam * Identity(d)) * v))
    .eq(lambda: 2 * norm(X * v) ** 2 + 2 * lam * norm(v) ** 2)
    .ge(0)
)

ridge_dual = (
    Derivation("Ridge: dual form")
    .start(lambda: (X.T * X + lam * Identity(d)).I * X.T * y)
    .eq(lambda: X.T * (X * X.T + lam * Identity(n)).I * y, why="push Xᵀ through the inverse")
)

# Weighted least squares: sample i counts cᵢ times.
c = vector("c", n)
C = define("C", diag(c))
J_weighted = define("J_c", lambda: Sum(c[i] * (y[i] - dot(w, X[i])) ** 2, samples))

weighted_gradient = (
    Derivation("Weighted least squares: gradient")
    .start(grad(J_weighted, w))
    .eq(lambda: -2 * total(c[i] * (y[i] - dot(w, X[i])) * X[i], samples), why="chain rule")
    .eq(lambda: -2 * X.T * C * (y - X * w))
)

weighted_solution = (
    Derivation("Weighted least squares: solution", assume=lambda: Q.invertible(X.T * C * X))
    .start(lambda: grad(J_weighted, w) == 0)
    .iff(lambda: X.T * C * X * w == X.T * C * y)
    .iff(lambda: w == (X.T * C * X).I * X.T * C * y)
)

# Generalised least squares: the noise has covariance Ω.
Omega = matrix("Omega", n, n)

generalised_solution = (
    Derivation(
        "Generalised least squares: solution",
        assume=[Q.positive_definite(Omega), Q.invertible(X.T * Omega.I * X)],
    )
    .start(lambda: grad((y - X * w).T * Omega.I * (y - X * w), w) == 0)
    .iff(lambda: -2 * X.T * Omega.I * (y - X * w) == 0, why="Ω is symmetric")
    .iff(lambda: w == (X.T * Omega.I * X).I * X.T * Omega.I * y)
)

# The hat matrix takes y to its least-squares fit.
H = define("H", lambda: X * (X.T * X).I * X.T)
independent_columns = Q.invertible(X.T * X)

hat_is_symmetric = (
    Derivation("Hat matrix: symmetric", assume=independent_columns)
    .start(lambda: H.T)
    .eq(lambda: X * (X.T * X).I.T * X.T)
    .eq(H)
)

hat_is_idempotent = (
    Derivation("Hat matrix: idempotent", assume=independent_columns, goal=lambda: H * H == H)
    .start(lambda: H * H)
    .eq(lambda: X * (X.T * X).I * (X.T * X) * (X.T * X).I * X.T)
    .eq(H)
)

hat_trace = (
    Derivation("Hat matrix: the trace counts the features", assume=independent_columns)
    .start(lambda: Trace(H))
    .eq(lambda: Trace((X.T * X).I * (X.T * X)), why="the trace is cyclic")
    .eq(d)
)

pythagoras = (
    Derivation("Hat matrix: fit and residual split the sum of squares", assume=independent_columns)
    .start(lambda: norm(H * y) ** 2 + norm(y - H * y) ** 2)
    .eq(lambda: dot(y, H * y) + dot(y, (Identity(n) - H) * y))
    .eq(lambda: norm(y) ** 2)
)
