"""Bias and variance of estimators, from the rules of expectation alone."""

from sympy import Identity, Q, Sum, symbols

from symcheck import (
    Derivation,
    define,
    equation,
    expectation,
    independent,
    matrix,
    random,
    random_sequence,
    variance,
    vector,
)

n, d = symbols("n d", integer=True, positive=True)
i = symbols("i", integer=True)
theta, mu = symbols("theta mu", real=True)
sigma = symbols("sigma", positive=True)

# T is an estimate of θ.
T = random("T")
bias = define("b", lambda: expectation(T) - theta)

bias_and_variance = (
    Derivation(
        "Squared error is variance plus squared bias",
        goal=lambda: expectation((T - theta) ** 2) == variance(T) + bias**2,
    )
    .start(lambda: expectation((T - theta) ** 2))
    .eq(lambda: expectation((T - expectation(T) + bias) ** 2))
    .eq(lambda: variance(T) + 2 * bias * expectation(T - expectation(T)) + bias**2)
    .eq(lambda: variance(T) + bias**2, why="deviations have mean 0")
)

# T predicts a new observation θ + ε.
noise = random("epsilon")

prediction_error = (
    Derivation(
        "Prediction error is noise, variance and squared bias",
        assume=[independent(T, noise), equation(expectation(noise), 0)],
        using=bias_and_variance,
    )
    .start(lambda: expectation((theta + noise - T) ** 2))
    .eq(lambda: variance(noise) + expectation((T - theta) ** 2), why="the cross term has mean 0")
    .eq(lambda: variance(noise) + variance(T) + bias**2)
)

# Independent draws x₁ … xₙ with mean μ and variance σ².
x = random_sequence("x")
samples = (i, 1, n)
draws = [independent(x), equation(expectation(x[i]), mu), equation(variance(x[i]), sigma**2)]
x_bar = define("xbar", lambda: Sum(x[i], samples) / n)

variance_of_mean = (
    Derivation("Variance of the sample mean", assume=draws)
    .start(variance(x_bar))
    .eq(lambda: Sum(variance(x[i]), samples) / n**2, why="independence")
    .eq(lambda: sigma**2 / n)
)

bessel_correction = (
    Derivation("Why the sample variance divides by n − 1", assume=draws, using=variance_of_mean)
    .start(lambda: expectation(Sum((x[i] - x_bar) ** 2, samples)))
    .eq(lambda: expectation(Sum((x[i] - mu) ** 2, samples) - n * (x_bar - mu) ** 2))
    .eq(lambda: n * sigma**2 - n * variance(x_bar))
    .eq(lambda: (n - 1) * sigma**2)
)

# Least squares, where the targets are Xβ plus noise.
X, beta, noise = matrix("X", n, d), vector("beta", d), random("epsilon", n)
beta_hat = define("betahat", lambda: (X.T * X).I * X.T * (X * beta + noise))
linear_model = [
    Q.invertible(X.T * X),
    equation(expectation(noise), 0),
    equation(variance(noise), sigma**2 * Identity(n)),
]

least_squares_mean = (
    Derivation("Least squares is unbiased", assume=linear_model)
    .start(expectation(beta_hat))
    .eq(lambda: beta + (X.T * X).I * X.T * expectation(noise))
    .eq(beta)
)

least_squares_covariance = (
    Derivation("Covariance of the least-squares estimate", assume=linear_model)
    .start(variance(beta_hat))
    .eq(lambda: (X.T * X).I * X.T * variance(noise) * X * (X.T * X).I)
    .eq(lambda: sigma**2 * (X.T * X).I)
)
