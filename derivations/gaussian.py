"""The Gaussian: maximum likelihood in one and many dimensions, and the KL divergence."""

from sympy import (
    Determinant,
    IndexedBase,
    Integral,
    Product,
    Q,
    Sum,
    Trace,
    exp,
    log,
    oo,
    pi,
    sqrt,
    symbols,
)

from symcheck import (
    Derivation,
    define,
    dot,
    expectation,
    grad,
    matrix,
    random,
    total,
    variance,
    vector,
)

n, d = symbols("n d", integer=True, positive=True)
i = symbols("i", integer=True)

# One dimension, with data x₁ … xₙ.
x = IndexedBase("x", real=True)
mu, t = symbols("mu t", real=True)
sigma = symbols("sigma", positive=True)
samples = (i, 1, n)

N = define("N", lambda t, mean, var: exp(-((t - mean) ** 2) / (2 * var)) / sqrt(2 * pi * var))
ell = define("ell", lambda: log(Product(N(x[i], mu, sigma**2), samples)))

log_likelihood = (
    Derivation("Gaussian: log-likelihood")
    .start(ell)
    .eq(lambda: Sum(log(N(x[i], mu, sigma**2)), samples), why="log of a product")
    .eq(lambda: -n / 2 * log(2 * pi * sigma**2) - Sum((x[i] - mu) ** 2, samples) / (2 * sigma**2))
)

mean_estimate = (
    Derivation("Gaussian MLE: mean")
    .start(lambda: grad(ell, mu) == 0)
    .iff(lambda: Sum(x[i] - mu, samples) / sigma**2 == 0)
    .iff(lambda: mu == Sum(x[i], samples) / n)
)

variance_estimate = (
    Derivation("Gaussian MLE: variance")
    .start(lambda: grad(ell, sigma**2) == 0)
    .iff(lambda: -n / (2 * sigma**2) + Sum((x[i] - mu) ** 2, samples) / (2 * sigma**4) == 0)
    .iff(lambda: sigma**2 == Sum((x[i] - mu) ** 2, samples) / n)
)

# The divergence from p = N(μ, σ²) to q = N(m, s²).
m, s = symbols("m", real=True), symbols("s", positive=True)
p = define("p", lambda t: exp(-((t - mu) ** 2) / (2 * sigma**2)) / sqrt(2 * pi * sigma**2))
q = define("q", lambda t: exp(-((t - m) ** 2) / (2 * s**2)) / sqrt(2 * pi * s**2))

divergence = (
    Derivation("KL divergence of two Gaussians")
    .start(lambda: Integral(p(t) * log(p(t) / q(t)), (t, -oo, oo)))
    .eq(
        lambda: Integral(
            p(t) * (log(s / sigma) - (t - mu) ** 2 / (2 * sigma**2) + (t - m) ** 2 / (2 * s**2)),
            (t, -oo, oo),
        )
    )
    .eq(
        lambda: log(s / sigma) + (sigma**2 + (mu - m) ** 2 - s**2) / (2 * s**2),
        why="the first two moments of p",
    )
    .ge(0, why="log u ≤ u − 1")
)

# Many dimensions. The rows of X are the data, and Σ is their covariance.
X, mu, Sigma = matrix("X", n, d), vector("mu", d), matrix("Sigma", d, d)
samples = (i, 0, n - 1)

log_density = define(
    "f",
    lambda x, mean, cov: (
        -(d * log(2 * pi) + log(Determinant(cov)) + dot(x - mean, cov.I * (x - mean))) / 2
    ),
)
ell = define("ell", lambda: Sum(log_density(X[i], mu, Sigma), samples))
scatter = define("S", lambda: total((X[i] - mu) * (X[i] - mu).T, samples))

mean_vector_estimate = (
    Derivation("Multivariate Gaussian MLE: mean", assume=Q.positive_definite(Sigma))
    .start(lambda: grad(ell, mu) == 0)
    .iff(lambda: Sigma.I * total(X[i] - mu, samples) == 0)
    .iff(lambda: mu == total(X[i], samples) / n)
)

trace_form = (
    Derivation("Multivariate Gaussian: the trace trick", assume=Q.positive_definite(Sigma))
    .start(ell)
    .eq(lambda: -(n * d * log(2 * pi) + n * log(Determinant(Sigma)) + Trace(Sigma.I * scatter)) / 2)
)

covariance_estimate = (
    Derivation("Multivariate Gaussian MLE: covariance", assume=Q.positive_definite(Sigma))
    .start(lambda: grad(ell, Sigma.I) == 0)
    .iff(lambda: n / 2 * Sigma - scatter / 2 == 0, why="differentiate by the precision")
    .iff(lambda: Sigma == scatter / n)
)

# The divergence from N(μ, Σ) to N(m, V) needs only the mean and covariance of z.
z, m, V = random("z", d), vector("m", d), matrix("V", d, d)

multivariate_divergence = (
    Derivation(
        "KL divergence of two multivariate Gaussians",
        assume=[
            Q.positive_definite(Sigma),
            Q.positive_definite(V),
            lambda: expectation(z) == mu,
            lambda: variance(z) == Sigma,
        ],
    )
    .start(lambda: expectation(log_density(z, mu, Sigma) - log_density(z, m, V)))
    .eq(
        lambda: (
            (
                log(Determinant(V) / Determinant(Sigma))
                - expectation(dot(z - mu, Sigma.I * (z - mu)))
                + expectation(dot(z - m, V.I * (z - m)))
            )
            / 2
        )
    )
    .eq(
        lambda: (
            (
                log(Determinant(V) / Determinant(Sigma))
                - d
                + Trace(V.I * Sigma)
                + dot(mu - m, V.I * (mu - m))
            )
            / 2
        ),
        why="mean of a quadratic form",
    )
)
