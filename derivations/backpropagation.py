"""Backpropagation through a network of two layers, for one sample x with target y."""

from sympy import OneMatrix, symbols, tanh

from symcheck import Derivation, define, elementwise, grad, hadamard, matrix, norm, vector

d, m, k = symbols("d m k", integer=True, positive=True)
x, y = vector("x", d), vector("y", k)
W1, b1 = matrix("W_1", m, d), vector("b_1", m)
W2, b2 = matrix("W_2", k, m), vector("b_2", k)

# Forward.
a = define("a", lambda: W1 * x + b1)
h = define("h", elementwise(tanh, a))
y_hat = define("yhat", lambda: W2 * h + b2)
L = define("L", lambda: norm(y_hat - y) ** 2 / 2)

# Backward: the error at each layer.
delta2 = define("delta_2", lambda: y_hat - y)
delta1 = define("delta_1", lambda: hadamard(W2.T * delta2, OneMatrix(m, 1) - hadamard(h, h)))

output_weights = (
    Derivation("Backpropagation: output weights")
    .start(grad(L, W2))
    .eq(lambda: (y_hat - y) * h.T)
    .eq(lambda: delta2 * h.T)
)

hidden_error = (
    Derivation("Backpropagation: the error at the hidden layer")
    .start(grad(L, a))
    .eq(
        lambda: hadamard(grad(L, h), OneMatrix(m, 1) - hadamard(h, h)),
        why="the slope of tanh is 1 − tanh²",
    )
    .eq(delta1)
)

hidden_weights = (
    Derivation("Backpropagation: hidden weights")
    .start(grad(L, W1))
    .eq(lambda: grad(L, a) * x.T, why="chain rule")
    .eq(lambda: delta1 * x.T)
)

hidden_bias = Derivation("Backpropagation: hidden bias").start(grad(L, b1)).eq(delta1)
