"""Fitting the model, after "逻辑斯谛回归（logistics regression，LR）" (卡卡西~, CSDN).

π(x) is the probability of class 1. The article counts samples from 1; rows count from 0.
"""

from sympy import Contains, FiniteSet, Product, Rational, Sum, exp, log, symbols

from symcheck import (
    Derivation,
    at,
    define,
    diag,
    dot,
    entries,
    grad,
    hessian,
    matrix,
    total,
    vector,
)

N, n = symbols("N n", integer=True, positive=True)
i, p = symbols("i", integer=True), symbols("p", real=True)
omega = vector("omega", n)

pi = define("pi", lambda x: exp(dot(omega, x)) / (1 + exp(dot(omega, x))))

# Ten samples: seven of class 0, which has probability p, and three of class 1.
ten_samples = (
    Derivation("B7 Likelihood of ten samples")
    .start(lambda: Product(p, (i, 1, 7)) * Product(1 - p, (i, 8, 10)))
    .eq(lambda: p**7 * (1 - p) ** 3)
)

most_likely_share = (
    Derivation("B7 Its derivative vanishes at 7/10")
    .start(lambda: at(grad(p**7 * (1 - p) ** 3, p), {p: Rational(7, 10)}))
    .eq(lambda: at(p**6 * (1 - p) ** 2 * (7 - 10 * p), {p: Rational(7, 10)}), why="product rule")
    .eq(0)
)

# Two samples: the first of class 0, the second of class 1.
X, y = matrix("X", 2, n), vector("y", 2)

two_samples = (
    Derivation("B8 Likelihood of two samples", assume=[lambda: y[0] == 0, lambda: y[1] == 1])
    .start(lambda: Product(pi(X[i]) ** y[i] * (1 - pi(X[i])) ** (1 - y[i]), (i, 0, 1)))
    .eq(
        lambda: (
            pi(X[0]) ** y[0]
            * (1 - pi(X[0])) ** (1 - y[0])
            * pi(X[1]) ** y[1]
            * (1 - pi(X[1])) ** (1 - y[1])
        )
    )
    .eq(lambda: pi(X[0]) ** 0 * (1 - pi(X[0])) ** 1 * pi(X[1]) ** 1 * (1 - pi(X[1])) ** 0)
    .eq(lambda: (1 - pi(X[0])) * pi(X[1]))
)

# N samples.
X, y = matrix("X", N, n), vector("y", N)
samples = (i, 0, N - 1)
binary_labels = Contains(y[i], FiniteSet(0, 1))
L = define("L", lambda: log(Product(pi(X[i]) ** y[i] * (1 - pi(X[i])) ** (1 - y[i]), samples)))

log_likelihood = (
    Derivation("B9 Log-likelihood", assume=binary_labels)
    .start(L)
    .eq(
        lambda: Sum(log(pi(X[i]) ** y[i]) + log((1 - pi(X[i])) ** (1 - y[i])), samples),
        why="log of a product",
    )
    .eq(
        lambda: Sum(y[i] * log(pi(X[i])) + (1 - y[i]) * log(1 - pi(X[i])), samples),
        why="log of a power",
    )
    .eq(lambda: Sum(y[i] * log(pi(X[i])) - y[i] * log(1 - pi(X[i])) + log(1 - pi(X[i])), samples))
    .eq(lambda: Sum(y[i] * (log(pi(X[i])) - log(1 - pi(X[i]))) + log(1 - pi(X[i])), samples))
    .eq(lambda: Sum(y[i] * log(pi(X[i]) / (1 - pi(X[i]))) + log(1 - pi(X[i])), samples))
    .eq(
        lambda: Sum(
            y[i]
            * log(
                (exp(dot(omega, X[i])) / (1 + exp(dot(omega, X[i]))))
                / (1 / (1 + exp(dot(omega, X[i]))))
            )
            + log(1 / (1 + exp(dot(omega, X[i])))),
            samples,
        ),
        why="definition of π",
    )
    .eq(lambda: Sum(y[i] * dot(omega, X[i]) - log(1 + exp(dot(omega, X[i]))), samples))
)

# The article leaves the rest to gradient descent or a quasi-Newton method. They need these.
p = define("p", entries(lambda i: pi(X[i]), N))
W = define("W", diag(entries(lambda i: pi(X[i]) * (1 - pi(X[i])), N)))

gradient = (
    Derivation("B10 Gradient of the log-likelihood", assume=binary_labels)
    .start(grad(L, omega))
    .eq(lambda: grad(Sum(y[i] * dot(omega, X[i]) - log(1 + exp(dot(omega, X[i]))), samples), omega))
    .eq(lambda: total((y[i] - pi(X[i])) * X[i], samples), why="chain rule")
    .eq(lambda: X.T * (y - p))
)

curvature = (
    Derivation("B10 Hessian of the log-likelihood", assume=binary_labels)
    .start(hessian(L, omega))
    .eq(lambda: -total(pi(X[i]) * (1 - pi(X[i])) * X[i] * X[i].T, samples))
    .eq(lambda: -X.T * W * X)
)
