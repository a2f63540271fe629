"""The rate of gradient descent, Adam's bias correction, and the dual of the SVM."""

from sympy import IndexedBase, Rational, Sum, exp, symbols

from symcheck import (
    Derivation,
    dot,
    equation,
    for_all,
    function,
    grad,
    lagrangian,
    matrix,
    norm,
    sequence,
    total,
    vector,
)
from symcheck import expectation as E

n, d, T = symbols("n d T", integer=True, positive=True)
i, j, s, t = symbols("i j s t", integer=True)
half = Rational(1, 2)

# Gradient descent on any function that is smooth and strongly convex.

L, mu, eta = symbols("L mu eta", positive=True)
f, x, best = function("f", d), sequence("x", d), vector("x^*", d)
descent = [
    f.strongly_convex(mu),
    f.smooth(L),
    f.minimised_at(best),
    for_all(t, lambda: x[t + 1] == x[t] - eta * f.gradient(x[t]), where=t >= 0),
    mu <= L,
    eta <= 1 / L,
]

one_step = (
    Derivation("Gradient descent: one step", assume=[*descent, t >= 0])
    .start(lambda: norm(x[t + 1] - best) ** 2)
    .eq(lambda: norm(x[t] - best - eta * f.gradient(x[t])) ** 2, why="the update")
    .le(
        lambda: (
            (1 - eta * mu) * norm(x[t] - best) ** 2
            - 2 * eta * (f(x[t]) - f(best))
            + eta**2 * norm(f.gradient(x[t])) ** 2
        ),
        why="strong convexity",
    )
    .le(lambda: (1 - eta * mu) * norm(x[t] - best) ** 2, why="smoothness, and η ≤ 1/L")
)

linear_rate = (
    Derivation("Gradient descent: a linear rate", assume=descent, using=one_step)
    .start(lambda: f(x[T]) - f(best))
    .le(lambda: L / 2 * norm(x[T] - best) ** 2, why="smoothness")
    .le(lambda: L / 2 * (1 - eta * mu) ** T * norm(x[0] - best) ** 2, why="T steps")
    .le(lambda: L / 2 * exp(-eta * mu * T) * norm(x[0] - best) ** 2)
)

# One coordinate of Adam's first moment. The second is the same, with the squares of the gradients.

beta, slope = symbols("beta gamma", real=True)
g, m = sequence("g", random=True), sequence("m", random=True)
averaging = [
    equation(m[0], 0),
    for_all(t, lambda: m[t] == beta * m[t - 1] + (1 - beta) * g[t], where=t >= 1),
    for_all(t, lambda: E(g[t]) == slope, where=t >= 1),
    beta > 0,
    beta < 1,
]

unrolled = (
    Derivation("Adam: the moment is a weighted sum", assume=averaging)
    .start(lambda: m[T])
    .eq(lambda: (1 - beta) * Sum(beta ** (T - s) * g[s], (s, 1, T)), why="induction")
)

unbiased = (
    Derivation("Adam: the corrected moment is unbiased", assume=averaging, using=unrolled)
    .start(lambda: E(m[T]) / (1 - beta**T))
    .eq(lambda: (1 - beta) / (1 - beta**T) * Sum(beta ** (T - s) * E(g[s]), (s, 1, T)))
    .eq(lambda: (1 - beta) / (1 - beta**T) * slope * Sum(beta ** (T - s), (s, 1, T)))
    .eq(slope, why="a geometric sum")
)

# The hard-margin SVM. The rows of X are the samples.

X, w, b = matrix("X", n, d), vector("w", d), symbols("b", real=True)
y, alpha = IndexedBase("y", real=True), IndexedBase("alpha", real=True)
samples = (i, 0, n - 1)
svm = lagrangian(
    lambda: half * norm(w) ** 2,
    (alpha[i], lambda: y[i] * (dot(w, X[i]) + b) >= 1, samples),
)
weights = total(alpha[i] * y[i] * X[i], samples)

stationarity = (
    Derivation("SVM: the weights are a sum of the samples")
    .start(lambda: grad(svm.value, w) == 0)
    .iff(lambda: w - weights == 0)
    .iff(lambda: w == weights)
)

dual = (
    Derivation("SVM: the dual objective", assume=svm.stationary(w, b))
    .start(svm.value)
    .eq(lambda: half * norm(w) ** 2 - dot(w, weights) + Sum(alpha[i], samples), why="∂L/∂b = 0")
    .eq(lambda: Sum(alpha[i], samples) - half * norm(weights) ** 2, why="∇L = 0")
    .eq(
        lambda: (
            Sum(alpha[i], samples)
            - half
            * Sum(alpha[i] * alpha[j] * y[i] * y[j] * dot(X[i], X[j]), samples, (j, 0, n - 1))
        )
    )
)
