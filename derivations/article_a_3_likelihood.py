"""Likelihoods, after "Logistic Regression and its Maximum Likelihood Estimation" (cnblogs, 2023).

The article writes "max" before every line. Here the objectives themselves are shown equal, which
says more, and the max returns in A15. Inside its sums the article writes x where it means xᵢ.
"""

from sympy import Contains, FiniteSet, Product, Sum, exp, log, symbols

from symcheck import Derivation, argmax, argmin, define, dot, matrix, maximum, minimum, vector

n, d = symbols("n d", integer=True, positive=True)
i, b = symbols("i", integer=True), symbols("b", real=True)
X, y, w = matrix("X", n, d), vector("y", n), vector("w", d)
samples = (i, 0, n - 1)
binary_labels = Contains(y[i], FiniteSet(0, 1))

z = define("z", lambda i: dot(w, X[i]) + b)
P1 = define("P_1", lambda x: 1 / (1 + exp(-(dot(w, x) + b))))
P0 = define("P_0", lambda x: 1 - P1(x))

# The mixture form: a label's probability is a weighted sum of P₁ and P₀.
L_mix = define("L_mix", lambda: Product(y[i] * P1(X[i]) + (1 - y[i]) * P0(X[i]), samples))

mixture_likelihood = (
    Derivation("A12 Likelihood in the mixture form", assume=binary_labels)
    .start(L_mix)
    .eq(lambda: Product(y[i] * P1(X[i]) + (1 - y[i]) * P0(X[i]), samples))
    .eq(
        lambda: Product(
            y[i] * (exp(z[i]) / (1 + exp(z[i]))) + (1 - y[i]) * (1 / (1 + exp(z[i]))), samples
        )
    )
)

mixture_log_likelihood = (
    Derivation("A12 Log-likelihood in the mixture form", assume=binary_labels)
    .start(log(L_mix))
    .eq(lambda: log(Product(y[i] * P1(X[i]) + (1 - y[i]) * P0(X[i]), samples)))
    .eq(
        lambda: log(
            Product(
                y[i] * (exp(z[i]) / (1 + exp(z[i]))) + (1 - y[i]) * (1 / (1 + exp(z[i]))), samples
            )
        )
    )
    .eq(
        lambda: Sum(
            log(y[i] * (exp(z[i]) / (1 + exp(z[i]))) + (1 - y[i]) * (1 / (1 + exp(z[i])))), samples
        ),
        why="log of a product",
    )
    .eq(
        lambda: Sum(log((y[i] * exp(z[i]) + 1 - y[i]) / (1 + exp(z[i]))), samples),
        why="common denominator",
    )
    .eq(
        lambda: Sum(log(y[i] * exp(z[i]) + 1 - y[i]) - log(1 + exp(z[i])), samples),
        why="log of a quotient",
    )
)

# The article stops there, as its last line does not look like the textbook's objective.
mixture_gives_the_objective = (
    Derivation("A13 The mixture form gives the textbook's objective too", assume=binary_labels)
    .start(lambda: Sum(log(y[i] * exp(z[i]) + 1 - y[i]) - log(1 + exp(z[i])), samples))
    .eq(lambda: -Sum(-y[i] * z[i] + log(1 + exp(z[i])), samples), why="each label is 0 or 1")
)

# The power form: the label picks a factor through the exponents.
ell = define("ell", lambda: log(Product(P1(X[i]) ** y[i] * P0(X[i]) ** (1 - y[i]), samples)))

log_likelihood = (
    Derivation("A14 Log-likelihood in the power form", assume=binary_labels)
    .start(ell)
    .eq(lambda: log(Product(P1(X[i]) ** y[i] * P0(X[i]) ** (1 - y[i]), samples)))
    .eq(
        lambda: Sum(log(P1(X[i]) ** y[i] * P0(X[i]) ** (1 - y[i])), samples),
        why="log of a product",
    )
    .eq(
        lambda: Sum(y[i] * log(P1(X[i])) + (1 - y[i]) * log(P0(X[i])), samples),
        why="log of a power",
    )
    .eq(
        lambda: Sum(
            y[i] * log(exp(z[i]) / (1 + exp(z[i]))) + (1 - y[i]) * log(1 / (1 + exp(z[i]))), samples
        )
    )
    .eq(
        lambda: Sum(
            y[i] * z[i] - y[i] * log(1 + exp(z[i])) + (y[i] - 1) * log(1 + exp(z[i])), samples
        ),
        why="log of a quotient",
    )
    .eq(lambda: Sum(y[i] * z[i] - log(1 + exp(z[i])), samples))
)

max_is_min_as_printed = (
    Derivation("A15 From max to min, as printed", assume=binary_labels)
    .start(lambda: maximum(Sum(y[i] * z[i] - log(1 + exp(z[i])), samples), w, b))
    .eq(
        lambda: minimum(Sum(-y[i] * z[i] + log(1 + exp(z[i])), samples), w, b),
        why="the two values differ in sign",
        erratum="refuted",
        corrected=lambda: -minimum(Sum(-y[i] * z[i] + log(1 + exp(z[i])), samples), w, b),
    )
)

argmax_is_argmin = (
    Derivation("A15 The maximisers are the minimisers", assume=binary_labels)
    .start(lambda: argmax(Sum(y[i] * z[i] - log(1 + exp(z[i])), samples), w, b))
    .eq(lambda: argmin(Sum(-y[i] * z[i] + log(1 + exp(z[i])), samples), w, b))
)
