"""Latent variables: the ELBO, EM for a Gaussian mixture, and the forward algorithm."""

from sympy import IndexedBase, Sum, log, oo, symbols

from symcheck import Derivation, define, expectation, grad
from symcheck.probability import KL, Normal, continuous, discrete, entropy, integral, law

theta, phi = symbols("theta phi", real=True)
x, z = continuous("x"), continuous("z")
p = law("p", z, positive=True) * law("p", x, given=[z, theta], positive=True)
q = law("q", z, given=[x, phi], positive=True)
encoder = q(z, given=x)
ELBO = define("ELBO", expectation(log(p(x, z) / encoder), under=encoder))

evidence = (
    Derivation("The ELBO of a latent variable model")
    .start(log(p(x)))
    .eq(expectation(log(p(x, z) / p(z, given=x)), under=encoder), why="it is free of z")
    .eq(ELBO + KL(encoder, p(z, given=x)))
    .ge(ELBO, why="a divergence is not negative")
    .eq(expectation(log(p(x, z)), under=encoder) + entropy(encoder))
    .eq(expectation(log(p(x, given=z)), under=encoder) - KL(encoder, p(z)))
)

# EM for a mixture of normal laws with one variance.
n, K = symbols("n K", integer=True, positive=True)
i, j, k = symbols("i j k", integer=True)
v = symbols("v", positive=True)
mu, data = IndexedBase("mu", real=True), IndexedBase("y", real=True)
r = IndexedBase("r", positive=True)
c, y = discrete("c", K), continuous("y", over=(-oo, oo))
mixture = law("p", c, positive=True) * law("p", y, given=c, follows=Normal(mu[c], v))

e_step = (
    Derivation("EM for a Gaussian mixture: the responsibilities")
    .start(mixture(c, given=y))
    .eq(mixture(c) * Normal(mu[c], v)(y) / integral(mixture(c) * Normal(mu[c], v)(y), c))
)

Q_mu = define("Q", Sum(r[i, j] * log(Normal(mu[j], v)(data[i])), (j, 0, K - 1), (i, 1, n)))
m_step = (
    Derivation("EM for a Gaussian mixture: the means", assume=[k >= 0, k < K])
    .start(lambda: grad(Q_mu, mu[k]) == 0)
    .iff(lambda: Sum(r[i, k] * (data[i] - mu[k]), (i, 1, n)) == 0)
    .iff(lambda: mu[k] == Sum(r[i, k] * data[i], (i, 1, n)) / Sum(r[i, k], (i, 1, n)))
)

# One step of a hidden Markov model. All earlier outputs together are the variable `past`.
past, old, state, output = map(discrete, ("x_past", "z_old", "z", "x"))
hmm = (
    law("p", past, old, positive=True)
    * law("p", state, given=old, positive=True)
    * law("p", output, given=state, positive=True)
)

forward = (
    Derivation("The forward algorithm")
    .start(hmm(past, output, state))
    .eq(integral(hmm(past, output, old, state), old))
    .eq(hmm(output, given=state) * integral(hmm(state, given=old) * hmm(past, old), old))
)
