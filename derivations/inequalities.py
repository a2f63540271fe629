"""Bounds: the tangents of log and exp, Cauchy–Schwarz, Jensen, and a cited theorem."""

from sympy import IndexedBase, Sum, exp, log, symbols

from symcheck import Derivation, equation, given

n = symbols("n", integer=True, positive=True)
i = symbols("i", integer=True)
terms = (i, 1, n)

# p and q are distributions on n outcomes.
p, q, f = (IndexedBase(name, positive=True) for name in "pqf")
distributions = [equation(Sum(p[i], terms), 1), equation(Sum(q[i], terms), 1)]

gibbs = (
    Derivation(
        "Gibbs' inequality",
        assume=distributions,
        goal=lambda: Sum(p[i] * log(p[i] / q[i]), terms) >= 0,
    )
    .start(lambda: Sum(p[i] * log(p[i] / q[i]), terms))
    .eq(lambda: -Sum(p[i] * log(q[i] / p[i]), terms))
    .ge(lambda: -Sum(p[i] * (q[i] / p[i] - 1), terms), why="log u ≤ u − 1")
    .eq(0)
)

# fᵢ is the joint probability of the data and the hidden state i.
evidence_bound = (
    Derivation("The evidence lower bound", assume=equation(Sum(q[i], terms), 1))
    .start(lambda: log(Sum(f[i], terms)))
    .eq(lambda: log(Sum(q[i] * (f[i] / q[i]), terms)))
    .ge(lambda: Sum(q[i] * log(f[i] / q[i]), terms), why="Jensen's inequality")
)

x = IndexedBase("x", real=True)

mean_and_mean_square = (
    Derivation("The squared mean is at most the mean square")
    .start(lambda: (Sum(x[i], terms) / n) ** 2)
    .le(lambda: Sum(x[i] ** 2, terms) / n, why="Cauchy–Schwarz")
)

# P is the chance that the mean of n independent draws from [0, 1] is off by ε or more.
P, epsilon, delta = symbols("P epsilon delta", positive=True)
hoeffding = given("Hoeffding's inequality", lambda: P <= 2 * exp(-2 * n * epsilon**2))

sample_size = (
    Derivation(
        "Enough samples for a confidence of 1 − δ",
        assume=lambda: n >= log(2 / delta) / (2 * epsilon**2),
        using=hoeffding,
        goal=lambda: P <= delta,
    )
    .start(P)
    .le(lambda: 2 * exp(-2 * n * epsilon**2))
    .le(lambda: 2 * exp(-log(2 / delta)), why="n is large enough")
    .eq(delta)
)
