"""The backward pass of attention, for a batch of b sequences with h heads and n positions."""

from sympy import sqrt, symbols

from symcheck import Derivation, define, einsum, grad, tensor

b, h, n, d = symbols("b h n d", integer=True, positive=True)
Q, K, V = (tensor(name, b, h, n, d) for name in "QKV")
G = tensor("G", b, h, n, d)  # the gradient by the output, which may be any array

# Forward.
S = define("S", Q @ K.T / sqrt(d))
P = define("P", S.softmax(-1))
Y = define("Y", P @ V)
L = (G * Y).sum()

# Backward.
dP = define("dP", G @ V.T)
D = define("D", (G * Y).sum(-1, keepdims=True).broadcast_to(b, h, n, n))
dS = define("dS", P * (dP - D))

values = Derivation("Attention: values").start(grad(L, V)).eq(P.T @ G)

scores = (
    Derivation("Attention: scores")
    .start(grad(L, S))
    .eq(
        P * (dP - (P * dP).sum(-1, keepdims=True).broadcast_to(b, h, n, n)),
        why="the Jacobian of the softmax",
    )
    .eq(dS, why="a row's correction needs only the output, as in FlashAttention")
)

queries = Derivation("Attention: queries").start(grad(L, Q)).eq(dS @ K / sqrt(d))

keys = (
    Derivation("Attention: keys").start(grad(L, K)).eq(einsum("bhij,bhik->bhjk", dS, Q) / sqrt(d))
)

largest = S.max(-1, keepdims=True).broadcast_to(b, h, n, n)
stable = (
    Derivation("Attention: the largest score may be subtracted")
    .start((S - largest).softmax(-1))
    .eq(P)
)
