"""Least squares, after "Logistic Regression and its Maximum Likelihood Estimation" (cnblogs, 2023).

X holds n samples of d features, and Y their targets.
"""

from sympy import Q, symbols

from symcheck import Derivation, define, dot, grad, matrix, minimum, norm, vector

n, d = symbols("n d", integer=True, positive=True)
X, Y, beta = matrix("X", n, d), vector("Y", n), vector("beta", d)

# The article gives the name S to the argmin, but what it differentiates is the objective.
S = define("S", lambda: norm(Y - X * beta) ** 2)
beta_star = define("beta^*", lambda: (X.T * X).I * X.T * Y)
Y_hat = define("Yhat", lambda: X * beta_star)
independent_columns = Q.invertible(X.T * X)

gradient = (
    Derivation("A1 Gradient of the squared error")
    .start(grad(S, beta))
    .eq(lambda: grad(norm(Y - X * beta) ** 2, beta))
    .eq(lambda: grad((Y - X * beta).T * (Y - X * beta), beta))
    .eq(lambda: -X.T * (Y - X * beta) + ((Y - X * beta).T * -X).T, why="product rule")
    .eq(lambda: -2 * X.T * (Y - X * beta))
)

normal_equations_as_printed = (
    Derivation("A2 Normal equations, as printed", using=gradient)
    .start(lambda: grad(S, beta) == 0)
    .iff(lambda: -2 * X.T * (Y - X * beta) == 0)
    .implies(lambda: X.T * Y == X.T * X * beta)
    .implies(
        lambda: beta == (X.T * X).I * X.T * Y,
        why="the article does not ask whether the inverse exists",
        erratum="conditional",
    )
)

normal_equations = (
    Derivation("A2 Normal equations, with independent columns", assume=independent_columns)
    .start(lambda: -2 * X.T * (Y - X * beta) == 0)
    .implies(lambda: X.T * Y == X.T * X * beta)
    .implies(lambda: beta == (X.T * X).I * X.T * Y)
)

residual = define("e", lambda: Y - X * beta_star)

no_better_fit = (
    Derivation(
        "A3 No coefficients fit better",
        assume=independent_columns,
        goal=lambda: norm(Y - X * beta) ** 2 >= norm(Y - X * beta_star) ** 2,
    )
    .start(lambda: norm(Y - X * beta) ** 2)
    .eq(lambda: norm(residual + X * (beta_star - beta)) ** 2)
    .eq(
        lambda: (
            norm(residual) ** 2
            + 2 * dot(X.T * residual, beta_star - beta)
            + norm(X * (beta_star - beta)) ** 2
        ),
        why="expand the square",
    )
    .eq(
        lambda: norm(residual) ** 2 + norm(X * (beta_star - beta)) ** 2,
        why="the residual is orthogonal to the columns",
    )
    .ge(lambda: norm(Y - X * beta_star) ** 2)
)

least_error = (
    Derivation("A3 The least squared error", assume=independent_columns, using=no_better_fit)
    .start(lambda: minimum(norm(Y - X * beta) ** 2, beta))
    .eq(lambda: norm(Y - X * beta_star) ** 2)
)

fitted_values = (
    Derivation("A4 Fitted values", assume=independent_columns)
    .start(Y_hat)
    .eq(lambda: X * beta_star)
    .eq(lambda: X * (X.T * X).I * X.T * Y)
)
