"""The backward pass of LayerNorm, for n tokens with d features."""

from sympy import Symbol, sqrt, symbols

from symcheck import Derivation, define, grad, tensor

n, d = symbols("n d", integer=True, positive=True)
epsilon = Symbol("epsilon", positive=True)
X, gamma, beta = tensor("X", n, d), tensor("gamma", d), tensor("beta", d)
G = tensor("G", n, d)  # the gradient by the output, which may be any array


def mean(values):
    """Over each token's features, and repeated for each of them."""
    return values.mean(-1, keepdims=True).broadcast_to(n, d)


# Forward.
C = define("C", X - mean(X))
sigma = define("sigma", (mean(C**2) + epsilon).map(sqrt))
X_hat = define("Xhat", C / sigma)
Y = define("Y", gamma.broadcast_to(n, d) * X_hat + beta.broadcast_to(n, d))
L = (G * Y).sum()

# Backward.
H = define("H", G * gamma.broadcast_to(n, d))

shift = Derivation("LayerNorm: shift").start(grad(L, beta)).eq(G.sum(0))

scale = Derivation("LayerNorm: scale").start(grad(L, gamma)).eq((G * X_hat).sum(0))

normalised = Derivation("LayerNorm: normalised inputs").start(grad(L, X_hat)).eq(H)

inputs = (
    Derivation("LayerNorm: inputs")
    .start(grad(L, X))
    .eq((H - mean(H) - X_hat * mean(H * X_hat)) / sigma, why="through the mean and the variance")
)
