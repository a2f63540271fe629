"""The sigmoid, after "Logistic Regression and its Maximum Likelihood Estimation" (cnblogs, 2023).

P₁ and P₀ are the probabilities of the labels 1 and 0, given the features x.
"""

from sympy import Limit, Piecewise, Rational, exp, log, oo, symbols

from symcheck import Derivation, define, dot, grad, vector

d = symbols("d", integer=True, positive=True)
z, b, p = symbols("z b p", real=True)
w, x = vector("w", d), vector("x", d)
half = Rational(1, 2)

g = define("g", lambda z: Piecewise((0, z <= 0), (1, z > 0)))
sigma = define("sigma", lambda z: 1 / (1 + exp(-z)))

step_function = (
    Derivation("A5 The step function jumps at 0")
    .start(Limit(g(z), z, 0, "-"))
    .eq(0, why="from the left")
    .lt(1)
    .eq(Limit(g(z), z, 0, "+"), why="from the right")
)

sigmoid_range = (
    Derivation("A6 The sigmoid lies between 0 and 1")
    .start(0)
    .lt(sigma(z))
    .eq(lambda: 1 / (1 + exp(-z)))
    .lt(1)
)

sigmoid_slope = (
    Derivation("A6 The sigmoid increases")
    .start(grad(sigma(z), z))
    .eq(lambda: exp(-z) / (1 + exp(-z)) ** 2, why="chain rule")
    .gt(0)
)

y = define("y", lambda: sigma(dot(w, x) + b))

model = (
    Derivation("A7 The model's output")
    .start(y)
    .eq(lambda: sigma(dot(w, x) + b))
    .eq(lambda: 1 / (1 + exp(-(dot(w, x) + b))))
)

log_odds = (
    Derivation("A7 The log-odds are linear")
    .start(lambda: log(y / (1 - y)))
    .eq(lambda: log(exp(dot(w, x) + b)))
    .eq(lambda: dot(w, x) + b)
)

odds_near_one = Derivation("A8 Odds near 1").start(Limit(p / (1 - p), p, 1, "-")).eq(oo)
odds_near_zero = Derivation("A8 Odds near 0").start(Limit(p / (1 - p), p, 0, "+")).eq(0)

log_odds_near_one = (
    Derivation("A8 Log-odds near 1").start(Limit(log(p / (1 - p)), p, 1, "-")).eq(oo)
)
log_odds_near_zero = (
    Derivation("A8 Log-odds near 0").start(Limit(log(p / (1 - p)), p, 0, "+")).eq(-oo)
)

even_odds = (
    Derivation("A9 Even odds", assume=[p > 0, p < 1])
    .start(lambda: p == half)
    .iff(lambda: p / (1 - p) == 1)
    .iff(lambda: log(p / (1 - p)) == 0)
)

decision_rule = (
    Derivation("A9 The decision rule")
    .start(lambda: y > half)
    .iff(lambda: exp(-(dot(w, x) + b)) < 1)
    .iff(lambda: dot(w, x) + b > 0)
)

P1 = define("P_1", lambda: sigma(dot(w, x) + b))
P0 = define("P_0", lambda: 1 - P1)

probability_of_one = (
    Derivation("A10 Probability of label 1")
    .start(P1)
    .eq(lambda: 1 / (1 + exp(-(dot(w, x) + b))))
    .eq(lambda: exp(dot(w, x) + b) / (1 + exp(dot(w, x) + b)))
)

probability_of_zero = (
    Derivation("A10 Probability of label 0")
    .start(P0)
    .eq(lambda: 1 - P1)
    .eq(lambda: 1 / (1 + exp(dot(w, x) + b)))
)

# Two ways to write the probability of a label in one formula.
mixture = define("P_mix", lambda y: y * P1 + (1 - y) * P0)
power = define("P_pow", lambda y: P1**y * P0 ** (1 - y))

forms_at_one = Derivation("A11 Both forms at label 1").start(mixture(1)).eq(P1).eq(power(1))
forms_at_zero = Derivation("A11 Both forms at label 0").start(mixture(0)).eq(P0).eq(power(0))
