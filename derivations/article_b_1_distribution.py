"""The logistic distribution, after "逻辑斯谛回归（logistics regression，LR）" (卡卡西~, CSDN).

F is the distribution function, with location μ and scale γ, and f is the density.
"""

from sympy import Limit, exp, oo, symbols

from symcheck import Derivation, at, define, grad

x, mu = symbols("x mu", real=True)
gamma = symbols("gamma", positive=True)

sigmoid = define("sigma", lambda x: 1 / (1 + exp(-x)))
F = define("F", lambda x: 1 / (1 + exp(-(x - mu) / gamma)))
f = define("f", lambda x: exp(-(x - mu) / gamma) / (gamma * (1 + exp(-(x - mu) / gamma)) ** 2))

sigmoid_as_printed = (
    Derivation("B1 The sigmoid, as printed")
    .start(at(F(x), {mu: 0, gamma: 1}))
    .eq(
        lambda: 1 / (1 + exp(x)),
        why="the article's exponent lacks its minus",
        erratum="refuted",
        corrected=lambda: 1 / (1 + exp(-x)),
    )
)

sigmoid_range = (
    Derivation("B2 The sigmoid runs from 0 to 1")
    .start(Limit(sigmoid(x), x, -oo))
    .eq(0)
    .lt(sigmoid(x))
    .lt(1)
    .eq(Limit(sigmoid(x), x, oo))
)

density = (
    Derivation("B3 The density is the derivative")
    .start(grad(F(x), x))
    .eq(
        lambda: exp(-(x - mu) / gamma) / (gamma * (1 + exp(-(x - mu) / gamma)) ** 2),
        why="chain rule",
    )
    .eq(f(x))
)

slope_at_centre = Derivation("B4 The slope at the centre").start(f(mu)).eq(lambda: 1 / (4 * gamma))

smaller_is_steeper = (
    Derivation("B4 A smaller scale is steeper")
    .start(grad(f(mu), gamma))
    .eq(lambda: grad(1 / (4 * gamma), gamma))
    .eq(lambda: -1 / (4 * gamma**2))
    .lt(0)
)
