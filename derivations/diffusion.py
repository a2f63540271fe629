"""Denoising diffusion, for one coordinate.

x_0 is the clean signal, x_s the state one step before x_t, and A the product of the α's up to s.
"""

from sympy import oo, sqrt, symbols

from symcheck import Derivation, expectation, variance
from symcheck.probability import Normal, continuous, law

alpha, A = symbols("alpha A", positive=True)
x_0 = symbols("x_0", real=True)
x_s, x_t = (continuous(name, over=(-oo, oo)) for name in ("x_s", "x_t"))
schedule = [alpha < 1, A < 1]

q = law("q", x_s, given=x_0, follows=Normal(sqrt(A) * x_0, 1 - A)) * law(
    "q", x_t, given=x_s, follows=Normal(sqrt(alpha) * x_s, 1 - alpha)
)
posterior = q(x_s, given=[x_t, x_0])

marginal = (
    Derivation("Diffusion: two steps in one", assume=schedule)
    .start(q(x_t, given=x_0))
    .eq(Normal(sqrt(alpha * A) * x_0, 1 - alpha * A)(x_t))
)

posterior_mean = (
    Derivation("Diffusion: the mean of the posterior", assume=schedule)
    .start(expectation(x_s, under=posterior))
    .eq((sqrt(A) * (1 - alpha) * x_0 + sqrt(alpha) * (1 - A) * x_t) / (1 - alpha * A))
)

posterior_variance = (
    Derivation("Diffusion: the variance of the posterior", assume=schedule)
    .start(variance(x_s, under=posterior))
    .eq((1 - alpha) * (1 - A) / (1 - alpha * A))
)
