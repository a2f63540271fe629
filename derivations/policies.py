"""Policies: REINFORCE with a baseline, and direct preference optimisation."""

from sympy import Function, exp, log, symbols

from symcheck import Derivation, define, expectation, grad
from symcheck.probability import KL, discrete, integral, law

theta, b = symbols("theta b", real=True)
beta = symbols("beta", positive=True)
r = Function("r", real=True)
y = discrete("y")
policy = law("pi", y, given=theta, positive=True)
reference = law("pi_ref", y, positive=True)
score = grad(log(policy(y)), theta)

reinforce = (
    Derivation("REINFORCE with a baseline")
    .start(grad(expectation(r(y), under=policy), theta))
    .eq(integral(r(y) * grad(policy(y), theta), y))
    .eq(expectation(r(y) * score, under=policy))
    .eq(expectation((r(y) - b) * score, under=policy), why="the score has mean 0")
)

Z = define("Z", integral(reference(y) * exp(r(y) / beta), y))
best = define("pi^*", lambda u: reference({y: u}) * exp(r(u) / beta) / Z)

objective = (
    Derivation("DPO: no policy beats the tilted reference")
    .start(expectation(r(y), under=policy) - beta * KL(policy, reference))
    .eq(beta * log(Z) - beta * expectation(log(policy(y) / best(y)), under=policy))
    .le(beta * log(Z), why="Gibbs' inequality")
)

y_w, y_l = symbols("y_w y_l", integer=True)
margin = (
    Derivation("DPO: the total cancels in a difference of rewards")
    .start(
        beta * log(best(y_w) / reference({y: y_w})) - beta * log(best(y_l) / reference({y: y_l}))
    )
    .eq(r(y_w) - r(y_l))
)
