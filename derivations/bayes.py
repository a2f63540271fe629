"""Conjugate updates: likelihood times prior has the form of the prior."""

from sympy import (
    Identity,
    IndexedBase,
    Integral,
    Product,
    Sum,
    beta,
    binomial,
    exp,
    factorial,
    gamma,
    symbols,
)

from symcheck import Derivation, define, dot, matrix, norm, vector

n, d = symbols("n d", integer=True, positive=True)
i = symbols("i", integer=True)
a, b = symbols("a b", positive=True)
x = IndexedBase("x", real=True)
samples = (i, 1, n)

# k successes in n trials, and a Beta(a, b) prior on the chance θ of success.
k, theta = symbols("k", integer=True, nonnegative=True), symbols("theta", real=True)

beta_binomial = (
    Derivation("Conjugate update: beta and binomial", assume=[theta > 0, theta < 1, k <= n])
    .start(
        lambda: (
            binomial(n, k)
            * theta**k
            * (1 - theta) ** (n - k)
            * theta ** (a - 1)
            * (1 - theta) ** (b - 1)
            / beta(a, b)
        )
    )
    .propto(
        lambda: theta**k * (1 - theta) ** (n - k) * theta ** (a - 1) * (1 - theta) ** (b - 1),
        wrt=theta,
    )
    .eq(lambda: theta ** (a + k - 1) * (1 - theta) ** (b + n - k - 1), why="Beta(a + k, b + n − k)")
)

beta_mean = (
    Derivation("Mean of a beta distribution")
    .start(
        lambda: Integral(
            theta * theta ** (a - 1) * (1 - theta) ** (b - 1) / beta(a, b), (theta, 0, 1)
        )
    )
    .eq(lambda: beta(a + 1, b) / beta(a, b), why="the beta integral")
    .eq(lambda: a / (a + b))
)

# Counts x₁ … xₙ, and a Gamma(a, b) prior on their rate λ.
lam = symbols("lambda", positive=True)

gamma_poisson = (
    Derivation("Conjugate update: gamma and Poisson", assume=x[i] >= 0)
    .start(
        lambda: (
            Product(lam ** x[i] * exp(-lam) / factorial(x[i]), samples)
            * b**a
            * lam ** (a - 1)
            * exp(-b * lam)
            / gamma(a)
        )
    )
    .propto(
        lambda: lam ** Sum(x[i], samples) * exp(-n * lam) * lam ** (a - 1) * exp(-b * lam), wrt=lam
    )
    .eq(
        lambda: lam ** (a + Sum(x[i], samples) - 1) * exp(-(b + n) * lam),
        why="Gamma(a + Σxᵢ, b + n)",
    )
)

# Measurements x₁ … xₙ of μ with precision τ, and a Gaussian prior with mean m₀ and precision τ₀.
mu, m0 = symbols("mu m_0", real=True)
tau, tau0 = symbols("tau tau_0", positive=True)
tau_n = define("tau_n", lambda: tau0 + n * tau)
m_n = define("m_n", lambda: (tau0 * m0 + tau * Sum(x[i], samples)) / tau_n)

gaussian_mean = (
    Derivation("Conjugate update: the mean of a Gaussian")
    .start(lambda: exp(-tau / 2 * Sum((x[i] - mu) ** 2, samples)) * exp(-tau0 / 2 * (mu - m0) ** 2))
    .propto(lambda: exp(-tau_n / 2 * mu**2 + tau_n * m_n * mu), wrt=mu)
    .propto(lambda: exp(-tau_n / 2 * (mu - m_n) ** 2), wrt=mu, why="complete the square")
)

# Linear regression with noise of precision τ, and a prior on w of mean 0 and precision τ₀.
X, y, w = matrix("X", n, d), vector("y", n), vector("w", d)
A = define("A", lambda: tau * X.T * X + tau0 * Identity(d))
m = define("m", lambda: tau * A.I * X.T * y)

linear_regression = (
    Derivation("Conjugate update: the log-posterior of linear regression")
    .start(lambda: -tau / 2 * norm(y - X * w) ** 2 - tau0 / 2 * norm(w) ** 2)
    .eq_up_to_constant(lambda: -dot(w, A * w) / 2 + tau * dot(w, X.T * y), wrt=w)
    .eq_up_to_constant(lambda: -dot(w - m, A * (w - m)) / 2, wrt=w, why="complete the square")
)
