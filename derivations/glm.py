"""Poisson and softmax regression. The rows of X are the samples' features."""

from sympy import OneMatrix, Product, Sum, exp, factorial, log, symbols

from symcheck import (
    Derivation,
    define,
    diag,
    dot,
    elementwise,
    equation,
    grad,
    hessian,
    jacobian,
    logsumexp,
    matrix,
    softmax,
    total,
    vector,
)

n, d, K = symbols("n d K", integer=True, positive=True)
i, k = symbols("i k", integer=True)
X = matrix("X", n, d)
samples = (i, 0, n - 1)

# Poisson regression: the count yᵢ has mean λᵢ.
y, w = vector("y", n), vector("w", d)
rate = define("lambda", lambda i: exp(dot(w, X[i])))
ell = define("ell", lambda: Sum(y[i] * dot(w, X[i]) - rate[i], samples))
rates = define("lambda", elementwise(exp, X * w))

poisson_log_likelihood = (
    Derivation("Poisson regression: log-likelihood", assume=y[i] >= 0)
    .start(lambda: log(Product(rate[i] ** y[i] * exp(-rate[i]) / factorial(y[i]), samples)))
    .eq(lambda: Sum(y[i] * log(rate[i]) - rate[i] - log(factorial(y[i])), samples))
    .eq_up_to_constant(lambda: Sum(y[i] * dot(w, X[i]) - rate[i], samples), wrt=w)
)

poisson_gradient = (
    Derivation("Poisson regression: gradient")
    .start(grad(ell, w))
    .eq(lambda: total((y[i] - rate[i]) * X[i], samples), why="chain rule")
    .eq(lambda: X.T * (y - rates))
)

poisson_hessian = (
    Derivation("Poisson regression: Hessian")
    .start(hessian(ell, w))
    .eq(lambda: -total(rate[i] * X[i] * X[i].T, samples))
    .eq(lambda: -X.T * diag(rates) * X)
)

# The softmax turns K scores z into probabilities.
z, c = vector("z", K), symbols("c", real=True)

shifted_scores = (
    Derivation("Softmax: a common shift changes nothing")
    .start(lambda: softmax(z + c * OneMatrix(K, 1)))
    .eq(softmax(z))
)

logsumexp_gradient = (
    Derivation("Softmax: the gradient of log-sum-exp").start(grad(logsumexp(z), z)).eq(softmax(z))
)

softmax_jacobian = (
    Derivation("Softmax: Jacobian")
    .start(jacobian(softmax(z), z))
    .eq(lambda: diag(softmax(z)) - softmax(z) * softmax(z).T, why="quotient rule")
)

# Softmax regression: row i of Y holds the class probabilities of sample i, such as a one-hot label.
W, Y = matrix("W", K, d), matrix("Y", n, K)
p = define("p", lambda i: softmax(W * X[i]))
loss = define("L", lambda: -Sum(Sum(Y[i, k] * log(p[i][k]), (k, 0, K - 1)), samples))
rows_sum_to_one = equation(Sum(Y[i, k], (k, 0, K - 1)), 1)

cross_entropy = (
    Derivation("Softmax regression: cross-entropy", assume=rows_sum_to_one)
    .start(loss)
    .eq(lambda: Sum(logsumexp(W * X[i]) - dot(Y[i], W * X[i]), samples))
)

softmax_gradient = (
    Derivation("Softmax regression: gradient", assume=rows_sum_to_one)
    .start(grad(loss, W))
    .eq(lambda: grad(Sum(logsumexp(W * X[i]) - dot(Y[i], W * X[i]), samples), W))
    .eq(lambda: total((p[i] - Y[i]) * X[i].T, samples), why="chain rule")
)
