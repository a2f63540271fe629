"""The identities behind the rewrites, each from the textbook's form to the one that is computed.

They are derivations like any other: `symcheck run` on this file proves them.
"""

import sympy
from sympy import (
    Abs,
    Determinant,
    Identity,
    IndexedBase,
    Max,
    Piecewise,
    Product,
    Q,
    Sum,
    cosh,
    erf,
    erfc,
    exp,
    factorial,
    gamma,
    log,
    loggamma,
    sign,
    sinh,
    sqrt,
    symbols,
    tanh,
)

from symcheck import Derivation, define, diag, entries, equation, matrix, vector

n, d = symbols("n d", integer=True, positive=True)
i = symbols("i", integer=True)
u, v, m, c, e = symbols("u v m c e", real=True)
p, q = symbols("p q", positive=True)
a, x = IndexedBase("a", real=True), IndexedBase("x", real=True)
terms = (i, 1, n)
y, r = vector("y", n), vector("r", d)
A, R, U = matrix("A", d, d), matrix("R", d, d), matrix("U", n, d)

sigma = define("sigma", lambda t: 1 / (1 + exp(-t)))
softplus = define("softplus", lambda t: log(1 + exp(t)))


def identity(name: str, written: object, computed: object, assume: object = ()) -> Derivation:
    return Derivation(name, assume=assume).start(written).eq(computed)


IDENTITIES = [
    # Sigmoid and softplus.
    identity("softplus", lambda: softplus(u), lambda: Max(u, 0) + log(1 + exp(-Abs(u)))),
    identity("sigmoid, u ≥ 0", lambda: sigma(u), lambda: 1 - exp(-u) / (1 + exp(-u)), u >= 0),
    identity("sigmoid, u ≤ 0", lambda: sigma(u), lambda: exp(u) / (1 + exp(u)), u <= 0),
    identity("complement of a sigmoid", lambda: 1 - sigma(u), lambda: sigma(-u)),
    identity("exponential times sigmoid", lambda: exp(u) * sigma(-u), lambda: sigma(u)),
    identity(
        "constant beside a sigmoid",
        lambda: c + e * sigma(u),
        lambda: (c + e) * sigma(u) + c * sigma(-u),
    ),
    identity("log of a sigmoid", lambda: log(sigma(u)), lambda: -softplus(-u)),
    identity(
        "two exponentials",
        lambda: p * exp(u) + q * exp(v),
        lambda: p * exp(u) / sigma(u - v - log(q / p)),
    ),
    identity("complement of tanh", lambda: 1 - tanh(u), lambda: 2 * sigma(-2 * u)),
    identity("slope of tanh", lambda: 1 - tanh(u) ** 2, lambda: 4 * sigma(2 * u) * sigma(-2 * u)),
    identity("complement of erf", lambda: 1 - erf(u), lambda: erfc(u)),
    identity("between upper tails", lambda: erf(u) - erf(v), lambda: erfc(v) - erfc(u)),
    identity("between lower tails", lambda: erf(u) - erf(v), lambda: erfc(-u) - erfc(-v)),
    # Exponentials. The shift m is the largest exponent whose weight is not 0.
    identity("product of exponentials", lambda: exp(u) * exp(v), lambda: exp(u + v)),
    identity("long product", lambda: Product(exp(a[i]), terms), lambda: exp(Sum(a[i], terms))),
    identity("power", lambda: p**u, lambda: exp(u * log(p))),
    identity(
        "log-sum-exp",
        lambda: Sum(x[i] * exp(a[i]), terms),
        lambda: exp(m) * Sum(x[i] * exp(a[i] - m), terms),
    ),
    identity(
        "mixture",
        lambda: c * exp(u) + e * exp(v),
        lambda: exp(m) * (c * exp(u - m) + e * exp(v - m)),
    ),
    identity("expm1", lambda: exp(v) - exp(u), lambda: exp(u) * (exp(v - u) - 1)),
    identity("log of expm1", lambda: log(exp(p) - 1), lambda: p + log(1 - exp(-p))),
    identity("log of sinh", lambda: log(sinh(p)), lambda: log(exp(2 * p) - 1) - p - log(2)),
    identity("log of cosh, far", lambda: log(cosh(u)), lambda: u - log(2) + softplus(-2 * u)),
    identity("log of cosh, near", lambda: log(cosh(u)), lambda: log(1 + 2 * sinh(u / 2) ** 2)),
    # Logarithms. A kernel checks the sign of the whole argument, and then drops the signs.
    identity("log of a product", lambda: log(u * v), lambda: log(Abs(u)) + log(Abs(v))),
    identity(
        "log of a long product",
        lambda: log(Product(x[i], terms)),
        lambda: Sum(log(x[i]), terms),
        x[i] > 0,
    ),
    identity(
        "log of a long product, any signs",
        lambda: log(Product(x[i], terms)),
        lambda: Sum(log(Abs(x[i])), terms),
    ),
    identity("log of an exponential", lambda: log(exp(u)), lambda: u),
    identity("log of a power", lambda: log(p**u), lambda: u * log(p)),
    identity("log of a root", lambda: log(sqrt(u)), lambda: log(u) / 2),
    identity("sign and size", lambda: u, lambda: sign(u) * exp(log(Abs(u))), sympy.Ne(u, 0)),
    identity("log of gamma", lambda: log(gamma(p)), lambda: loggamma(p)),
    identity("log of a factorial", lambda: log(factorial(p)), lambda: loggamma(p + 1)),
    identity(
        "log of beta",
        lambda: log(sympy.beta(p, q)),
        lambda: loggamma(p) + loggamma(q) - loggamma(p + q),
    ),
    identity(
        "binomial by beta",
        lambda: sympy.binomial(p + q, p),
        lambda: 1 / ((p + q + 1) * sympy.beta(q + 1, p + 1)),
    ),
    identity(
        "x log y at x = 0",
        lambda: u * log(p),
        lambda: Piecewise((0, sympy.Eq(u, 0)), (u * log(p), True)),
    ),
    # Matrices.
    identity("slogdet", lambda: log(Determinant(A)), lambda: log(Abs(Determinant(A)))),
    identity("inverse of a multiple", lambda: (c * A).I, lambda: A.I / c),
    identity(
        "inverse of a diagonal",
        lambda: diag(r).I,
        lambda: diag(entries(lambda k: 1 / r[k], d)),
        sympy.Ne(r[i], 0),
    ),
    identity(
        "determinant of a diagonal",
        lambda: Determinant(diag(r)),
        lambda: Product(r[i], (i, 0, d - 1)),
    ),
    identity(
        "weights and ridge as more rows",
        lambda: U.T * diag(entries(lambda k: y[k] ** 2, n)) * U + p * Identity(d),
        lambda: (
            (diag(y) * U).T * (diag(y) * U) + (sqrt(p) * Identity(d)).T * (sqrt(p) * Identity(d))
        ),
    ),
    identity("solve", lambda: A.I * r, lambda: vector("s", d), [equation(A * vector("s", d), r)]),
    identity(
        "least squares by QR",
        lambda: ((U * R).T * (U * R)).I * (U * R).T * y,
        lambda: R.I * U.T * y,
        [equation(U.T * U, Identity(d)), Q.invertible(R)],
    ),
]
