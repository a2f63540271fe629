"""Model-labelled claims that plain sampling gets wrong: each false one is refuted, no true one."""

import inspect

import pytest
from sympy import (
    Abs,
    And,
    Contains,
    Derivative,
    Determinant,
    Eq,
    FiniteSet,
    Float,
    Function,
    Heaviside,
    Identity,
    IndexedBase,
    KroneckerDelta,
    Max,
    Min,
    Ne,
    Or,
    Piecewise,
    Pow,
    Product,
    Q,
    Rational,
    S,
    Sum,
    Symbol,
    Trace,
    ZeroMatrix,
    binomial,
    ceiling,
    cosh,
    diff,
    exp,
    factorial,
    floor,
    log,
    loggamma,
    oo,
    pi,
    polygamma,
    sign,
    sin,
    sqrt,
    symbols,
    tanh,
)

from symcheck import (
    argmax,
    argmin,
    covariance,
    diag,
    dot,
    equation,
    grad,
    hessian,
    independent,
    logsumexp,
    matrix,
    maximum,
    member,
    minimum,
    nonzero,
    norm,
    plus_minus,
    positive_semidefinite,
    random,
    random_sequence,
    scalar,
    softmax,
    variance,
    vector,
)
from symcheck import expectation as E
from symcheck.claim import Claim, Relation
from symcheck.evaluator import explore
from symcheck.language.admit import admit

n, d, m = symbols("n d m", integer=True, positive=True)
count = Symbol("N", integer=True, nonnegative=True)
i, j, k = symbols("i j k", integer=True)
a, b, c, q, t, z, mu = symbols("a b c q t z mu", real=True)
alpha, beta, lam, s = symbols("alpha beta lambda s", positive=True)
x, y, w, p, r, F = (IndexedBase(name, real=True) for name in "xywprF")
X, U, Y, theta = matrix("X", n, d), matrix("U", n, d), vector("Y", n), vector("theta", d)
A, B, C = (matrix(name, n, n) for name in "ABC")
u, v = vector("u", n), vector("v", n)
I_n, I_d = Identity(n), Identity(d)
xbar = Sum(x[j], (j, 1, n)) / n

CLAIMS = {True: [], False: []}


def labelled(truth):
    def add(before, relation, after, assume=(), wrt=()):
        lines = admit(before), Relation(relation), admit(after)
        claim = Claim(*lines, tuple(map(admit, assume)), variables=tuple(wrt))
        line = inspect.currentframe().f_back.f_lineno
        CLAIMS[truth].append(pytest.param(claim, id=f"line {line}"))

    return add


true, false = labelled(True), labelled(False)


def total(term, index=i):
    return Sum(term, (index, 1, n))


def over_rows(term):
    return Sum(term, (i, 0, n - 1))


def product(term):
    return Product(term, (i, 1, n))


def sigmoid(value):
    return 1 / (1 + exp(-value))


def binary(value):
    return Contains(value, FiniteSet(0, 1))


def centred(value):
    return value - E(value)


# Maxima and minima
logit = dot(theta, X[i]) + b
loglik = over_rows(Y[i] * logit - log(1 + exp(logit)))
cross_entropy = over_rows(Y[i] * log(sigmoid(logit)) + (1 - Y[i]) * log(1 - sigmoid(logit)))
false(maximum(loglik, theta, b), "eq", minimum(-loglik, theta, b), [binary(Y[i])])
false(maximum(cross_entropy, theta, b), "eq", minimum(-cross_entropy, theta, b), [binary(Y[i])])
true(maximum(loglik, theta, b), "eq", -minimum(-loglik, theta, b), [binary(Y[i])])
true(argmax(loglik, theta, b), "eq", argmin(-loglik, theta, b), [binary(Y[i])])
rss = norm(Y - X * theta) ** 2
H = X * (X.T * X).I * X.T
true(minimum(rss, theta), "eq", Y.T * (I_n - H) * Y, [Q.invertible(X.T * X)])
false(minimum(rss, theta), "eq", Y.T * H * Y)
true(argmin(rss, theta), "eq", (X.T * X).I * X.T * Y, [Q.invertible(X.T * X)])
false(argmin(rss + lam * norm(theta) ** 2, theta), "eq", (X.T * X + 2 * lam * I_d).I * X.T * Y)
false(argmin(total((x[i] - c) ** 2), c), "eq", total(x[i]))
false(argmin(total(Abs(x[i] - c)), c), "eq", xbar)
true(minimum(Abs(a - c) + Abs(b - c), c), "eq", Abs(a - b))
false(argmax(-n * log(s) - alpha / (2 * s**2), s), "eq", alpha / n)
true(argmax(-n * log(s) - alpha / (2 * s**2), s), "eq", sqrt(alpha / n))
false(argmax(alpha * log(q) + beta * log(1 - q), q), "eq", alpha / beta)
false(maximum(alpha * t - exp(t), t), "eq", alpha * log(alpha))
true(maximum(alpha * t - exp(t), t), "eq", alpha * log(alpha) - alpha)
false(argmax(product(exp(-((x[i] - mu) ** 2) / 2)), mu), "eq", xbar / 2)
false(member(theta, argmin(rss, theta)), "implies", equation(X * theta, Y))
true(member(theta, argmin(rss, theta)), "implies", equation(X.T * X * theta, X.T * Y))
false(maximum(a * t - t**2, t) + maximum(b * t - t**2, t), "eq", maximum((a + b) * t - 2 * t**2, t))
false(argmin((t - a) ** 2, t), "eq", argmin((t - a) ** 2 + t, t))

# False at one point, far out, or by very little
false(Heaviside(a - Rational(22, 7)) + Heaviside(Rational(22, 7) - a, 1), "eq", 1)
false(sign(a * b - 17) ** 2, "eq", 1)
false(sign(a**2 - 2) ** 2, "eq", 1)
false(Piecewise((0, Eq(a + b, 1234)), (1, True)), "eq", 1)
false(KroneckerDelta(n, 37), "eq", 0)
false(Min(n, 1000), "eq", n)
false(total(Min(i, 50)), "eq", n * (n + 1) / 2)
false(total(1 / i), "le", 5)
false(2**n, "ge", n**2)
false(exp(alpha / 1000), "le", 1 + alpha**4)
false(alpha ** Rational(1, 10), "ge", log(alpha))
false((a - Rational(1234, 1000)) ** 2, "ge", Rational(1, 10**12))
false(a**2 - 2 * pi * a + pi**2, "gt", 0)
false(exp(a), "gt", 1 + a)
false(log(1 + exp(z)), "gt", log(2) + z / 2)
false(alpha * log(alpha), "gt", -Rational(36787, 100000))
false(alpha * log(alpha), "gt", -exp(-1))
false(sigmoid(z) * (1 - sigmoid(z)), "lt", Rational(1, 4))
false(exp(a) + exp(-1000), "eq", exp(a))
false(a + exp(-20000), "eq", a)
false(log(1 + exp(-exp(5) - a**2)), "eq", exp(-exp(5) - a**2))
false(floor(a) + 1, "eq", ceiling(a))
false(Abs(sin(a)), "lt", 1)
false(Sum(1 + x[i] ** 2, (i, 1, count)), "gt", 0)
false(Pow(Abs(a), Abs(b), evaluate=False) * KroneckerDelta(a, 0), "eq", 0)
false(Max(a, b, c) - Min(a, b, c), "gt", 0)
false(total((x[i] - xbar) ** 2), "gt", 0, [n >= 5])
false(
    total(x[i] * y[i]) ** 2,
    "lt",
    total(x[i] ** 2) * total(y[i] ** 2),
    [n >= 3, x[i] > 0, y[i] > 0, Ne(x[1], x[2])],
)
false(Max(total(x[i] ** 2) - 10**6, 0), "eq", 0)
false(Min(exp(a) + b**2, 10**20), "eq", exp(a) + b**2)
false(Max(q, Rational(1, 10**15)), "eq", q, [q > 0, q < 1])
false(Min(q, 1 - Rational(1, 10**15)), "eq", q, [q > 0, q < 1])
false(Abs(q * (1 - q) - Rational(1, 10**9)) + Rational(1, 10**9), "eq", q * (1 - q), [q > 0, q < 1])
false(tanh(a), "lt", 1 - Rational(1, 10**40))
false(factorial(n), "le", 10**n)
false(binomial(n, k), "le", n**2, [k >= 0, k <= n])
false(binomial(n, k), "eq", binomial(n - 1, k) + binomial(n - 1, k + 1), [k >= 1, k <= n])
false((-1) ** n * n, "eq", Sum((-1) ** i * (2 * i - 1), (i, 1, n)) + KroneckerDelta(n, 11))
false(sqrt(a * b) ** 2 + Abs(a), "eq", a * b + a, [a + b < -500])
false(log(a - 1000) + log(1001 - a), "eq", log(a))
false(product(x[i]), "ge", 0, [n >= 8])
false(total(log(x[i] - y[i])), "eq", total(x[i]), [n >= 8])

# Assumptions
false(total(p[i] * log(p[i])), "lt", 0, [p[i] > 0, Eq(total(p[i]), 1)])
false(-total(p[i] * log(p[i])), "lt", log(n), [p[i] > 0, Eq(total(p[i]), 1), n >= 3])
false(
    total(p[i] * log(p[i] / r[i])),
    "eq",
    total(r[i] * log(r[i] / p[i])),
    [p[i] > 0, r[i] > 0, Eq(total(p[i]), 1), Eq(total(r[i]), 1)],
)
false(total(x[i] ** 3), "eq", 0, [Eq(total(x[i]), 0), Eq(total(x[i] ** 2), n)])
true(total((x[i] + 1) ** 2), "eq", 2 * n, [Eq(total(x[i]), 0), Eq(total(x[i] ** 2), n)])
false(total(w[i] ** 2), "ge", total(x[i] ** 2), [Eq(total(w[i]), 0), Eq(total(w[i] * x[i]), 1)])
false(total(total(F[i, j]), j), "eq", 1, [F[i, j] >= 0, Eq(total(F[i, j], j), 1)])
true(total(total(F[i, j]), j), "eq", n, [F[i, j] >= 0, Eq(total(F[i, j], j), 1)])
false(total(total(F[i, j] * x[i] * x[j]), j), "ge", 0, [Eq(F[i, j], F[j, i])])
true(
    total(total(F[i, j] * x[i] * y[j]), j),
    "eq",
    total(total(F[i, j] * y[i] * x[j]), j),
    [Eq(F[i, j], F[j, i])],
)
false(total(log(y[i])), "eq", log(total(exp(x[i]))), [Eq(y[i], exp(x[i]))])
true(total(log(y[i])), "eq", total(x[i]), [Eq(y[i], exp(x[i]))])
false(x[n + 1], "eq", a ** (n + 1) * x[1], [Eq(x[i + 1], a * x[i])])
true(x[n + 1], "eq", a**n * x[1], [Eq(x[i + 1], a * x[i])])
false(total(x[i]), "eq", a * n**2 / 2, [Eq(x[i], a * i)])
false(x[1], "ge", xbar, [x[i] <= x[i + 1]])
true(x[1], "le", xbar, [x[i] < x[i + 1]])
false(x[n] - x[1], "ge", n - 1, [x[i] < x[i + 1]])
true(x[1], "eq", 0, [Eq(x[i], x[i + 1] * 2), x[i] <= 1, x[i] >= -1])
true(a, "le", 0, [x[i + 1] >= x[i] + a, x[i] <= 1])
true(a, "eq", 0, [a * i <= 1 + x[i] ** 2, x[i] ** 2 <= 1])
false(total(x[i]), "le", total(y[i]) - 1, [x[i] < y[i]])
false(1 - q, "eq", sigmoid(z), [Eq(q, sigmoid(z))])
false(a * exp(a), "eq", 1, [Eq(a + exp(a), b), b > 1])
false(a**2, "eq", b**2, [Eq(a**2 + b**2, 1)])
false(n * m, "eq", d, [Eq(d, n + m), n >= 5, m > n])
false(Determinant(A), "eq", 1, [Q.orthogonal(A)])
false(A * A, "eq", I_n, [Q.orthogonal(A)])
false(Trace(A), "ge", n - 2, [Q.orthogonal(A), Q.symmetric(A)])
false(U * U.T, "eq", I_n, [equation(U.T * U, I_d)])
true(norm(U * theta), "eq", norm(theta), [equation(U.T * U, I_d)])
false(A, "eq", A.T, [equation(A * A, A)])
false(Trace(A), "eq", n, [equation(A * A, A), Q.symmetric(A)])
false(Determinant(A), "gt", 0, [positive_semidefinite(A)])
false(u.T * A * u, "gt", 0, [positive_semidefinite(A), nonzero(u)])
false(u.T * A * B * u, "ge", 0, [Q.positive_definite(A), Q.positive_definite(B)])
false(A[0, n - 1], "ge", 0, [Q.positive_definite(A)])
false(A * B * C, "eq", C * B * A, [equation(A * B, B * A)])
true(A * A * B, "eq", B * A * A, [equation(A * B, B * A)])
false(u.T * A * u, "eq", lam, [equation(A * u, lam * u)])
false(
    u.T * A * A * u, "eq", lam, [equation(A * u, lam * u), equation(dot(u, u), 1), Q.symmetric(A)]
)
true(u.T * v, "eq", 0, [equation(A * u, a * u), equation(A * v, b * v), Ne(a, b), Q.symmetric(A)])
false(
    u.T * v,
    "eq",
    0,
    [
        equation(A * u, a * u),
        equation(A * v, b * v),
        Q.symmetric(A),
        n >= 2,
        nonzero(u),
        nonzero(v),
    ],
)
false(A * B, "eq", B * A, [Q.diagonal(A)])
false(A * A, "eq", ZeroMatrix(n, n), [equation(A.T, -A)])
false(X * X.T, "eq", I_n, [Q.fullrank(X), n > d])
false(Determinant(X * X.T), "gt", 0, [Q.invertible(X.T * X)])
false(Trace(A), "eq", Trace(C), [equation(A, B * C * B.T), Q.invertible(B)])
false(
    Trace(A * A),
    "eq",
    Trace(C),
    [equation(A, B * C * B.T), Q.orthogonal(B), Q.diagonal(C), Q.positive_definite(A)],
)
false(log(Determinant(A)), "lt", Trace(A) - n, [Q.positive_definite(A), n >= 3])

# Statements
false(Eq(a**3, a), "implies", Or(Eq(a, 0), Eq(a, 1)))
false(Eq(a**2, 2), "implies", Eq(a, sqrt(2)))
true(Eq(a**2, alpha), "iff", equation(a, plus_minus(sqrt(alpha))))
false(
    Eq(a * z**2 + b * z + c, 0),
    "implies",
    equation(z, (b + plus_minus(sqrt(b**2 - 4 * a * c))) / (2 * a)),
)
true(
    Eq(alpha * z**2 + b * z + c, 0),
    "implies",
    equation(z, (-b + plus_minus(sqrt(b**2 - 4 * alpha * c))) / (2 * alpha)),
)
false(Eq(sqrt(a + 2), a), "iff", Eq(a + 2, a**2))
false(Eq(sin(a), 0), "implies", Eq(a, 0))
false(Eq(a * exp(a), b * exp(b)), "implies", Eq(a, b))
false(Eq((a - 1) * (a - 2) * (a - 50), 0), "implies", a < 3)
false(Eq((a - 1) ** 2 * (a + 30) ** 2, 0), "implies", Eq(a, 1))
false(Eq(cosh(a), cosh(b)), "implies", Eq(a, b))
false(a <= b, "implies", a**2 <= b**2)
false(sigmoid(z) >= S.Half, "iff", z > 0)
false(exp(a) >= alpha, "implies", a > log(alpha))
false(log(alpha) <= b, "iff", alpha < exp(b))
false(a >= 1000, "implies", a > 1000)
false(Abs(a - b) < Rational(1, 10**6), "implies", Eq(a, b))
false(equation(A * B, ZeroMatrix(n, n)), "implies", Or(equation(A, 0), equation(B, 0)))
false(equation(A * A, I_n), "implies", Or(equation(A, I_n), equation(A, -I_n)))
false(equation(A * A, 0), "implies", equation(A, 0))
false(equation(X.T * X * theta, X.T * Y), "implies", equation(X * theta, Y))
false(equation(u.T * A * u, 0), "implies", equation(u, 0), [positive_semidefinite(A), n >= 2])
false(equation(grad(loglik, theta), 0), "implies", equation(theta, 0), [binary(Y[i])])
true(
    equation(grad(loglik, b), 0),
    "implies",
    equation(over_rows(Y[i]), over_rows(sigmoid(logit))),
    [binary(Y[i])],
)
true(Eq(total((x[i] - mu) ** 2), 0), "implies", Eq(x[1], mu))
false(Eq(total((x[i] - mu) ** 2), 0), "implies", Eq(x[1], 0), [n >= 3])
false(Q.symmetric(A * B), "implies", Q.symmetric(A))
false(Q.symmetric(A), "implies", Q.invertible(A))
false(Q.positive_definite(A + B), "implies", Q.positive_definite(A))
false(Q.orthogonal(A), "implies", Q.symmetric(A))
false(Determinant(A) > 0, "iff", Q.positive_definite(A), [Q.symmetric(A)])
false(Q.invertible(X.T * X), "iff", Q.invertible(X * X.T))
false(And(Eq(a + b, 3), Eq(a * b, 2)), "implies", Eq(a, 1))
false(
    Eq(total(y[i] / q - (1 - y[i]) / (1 - q)), 0),
    "implies",
    Eq(q, total(y[i]) / (n + 1)),
    [binary(y[i])],
)

# Floats, constants, undefined functions and derivatives
true(a / 3, "eq", (1 / 3) * a)
true(0.1 * a + 0.2 * a + b, "eq", Rational(3, 10) * a + b)
true(Eq(a, 0.333333333333333), "implies", Eq(3 * a, 1))
false(a / 3, "eq", 0.333 * a)
false(log(alpha + 1e-30), "eq", log(alpha))
false(exp(-((z - mu) ** 2) / 2), "propto", exp(-(z**2) / 2), wrt=[z])
true(exp(-((z - mu) ** 2) / 2), "propto", exp(-(z**2) / 2 + z * mu), wrt=[z])
false(
    total(-log(s) - (x[i] - mu) ** 2 / s**2),
    "eq_up_to_constant",
    -total((x[i] - mu) ** 2) / s**2,
    wrt=[mu, s],
)
true(
    total(-log(s) - (x[i] - mu) ** 2 / s**2),
    "eq_up_to_constant",
    -total((x[i] - mu) ** 2) / s**2,
    wrt=[mu],
)
false(rss, "eq_up_to_constant", theta.T * X.T * X * theta - Y.T * X * theta, wrt=[theta])
false(a * z, "propto", z, wrt=[z])
f, g = Function("f"), Function("g")
false(Derivative(f(z) * g(z), z), "eq", Derivative(f(z), z) * Derivative(g(z), z))
false(Derivative(f(z**2), z), "eq", diff(f(z**2), z) / 2)
false(f(a + b), "eq", f(a) + f(b), [Eq(f(0), 0)])
false(Derivative(f(z), (z, 5)), "eq", 0)
true(Derivative(f(a, b), a, b), "eq", Derivative(f(a, b), b, a))
false(Derivative(f(a, b), (a, 2), (b, 2)), "eq", 0)
false(hessian(logsumexp(u), u), "eq", diag(softmax(u)) + softmax(u) * softmax(u).T)
true(hessian(logsumexp(u), u), "eq", diag(softmax(u)) - softmax(u) * softmax(u).T)
false(grad(log(Determinant(A)), A), "eq", 2 * A.I - diag(diag(A.I)), [Q.positive_definite(A)])
false(grad(-log(s) - a / s**2, s**2), "eq", -1 / s**2 + a / s**4)
false(Derivative(exp(a * z), (z, 8)), "eq", a**7 * exp(a * z))
true(Derivative(loggamma(alpha), (alpha, 2)), "eq", polygamma(1, alpha))

# Random symbols
Xr, Yr, Zr = random("X"), random("Y"), random("Z")
xs = random_sequence("x")
es = random_sequence("e")
ys = random_sequence("y")
iid = [independent(xs), equation(E(xs[i]), mu), equation(variance(xs[i]), s**2)]
sample_mean = total(xs[j], j) / n
false(variance(Xr + Yr), "eq", variance(Xr) + variance(Yr))
false(variance(Xr * Yr), "eq", variance(Xr) * variance(Yr), [independent(Xr, Yr)])
true(
    variance(Xr * Yr),
    "eq",
    variance(Xr) * variance(Yr),
    [independent(Xr, Yr), equation(E(Xr), 0), equation(E(Yr), 0)],
)
false(E(Xr**2 * Yr**2), "eq", E(Xr**2) * E(Yr**2), [equation(covariance(Xr, Yr), 0)])
false(E(Xr * Yr * Zr), "eq", E(Xr) * E(Yr) * E(Zr), [independent(Xr, Yr), independent(Xr, Zr)])
false(E(total((xs[i] - sample_mean) ** 2)) / n, "eq", s**2, iid)
true(E(total((xs[i] - sample_mean) ** 2)), "eq", (n - 1) * s**2, iid)
false(variance(sample_mean), "eq", s**2 / n**2, iid)
false(variance(sample_mean), "eq", s**2 / n, iid[1:])
true(
    variance(sample_mean),
    "eq",
    s**2 / n,
    [equation(covariance(xs[i], xs[j]), s**2 * KroneckerDelta(i, j))],
)
false(
    variance(sample_mean),
    "eq",
    s**2,
    [equation(covariance(xs[i], xs[j]), s**2 * KroneckerDelta(i, j))],
)
true(c, "ge", 0, [equation(covariance(xs[i], xs[j]), c + s**2 * KroneckerDelta(i, j))])
false(E(Xr**3), "eq", 0, [equation(E(Xr), 0), equation(variance(Xr), 1)])
false(E(Xr**4), "eq", 3, [equation(E(Xr), 0), equation(variance(Xr), 1), equation(E(Xr**3), 0)])
false(variance(Xr), "eq", q**2, [binary(Xr), equation(E(Xr), q)])
true(variance(Xr), "eq", Rational(2, 9), [binary(Xr), equation(E(Xr), Rational(1, 3))])
false(E(log(Xr)), "lt", log(E(Xr)), [Xr > 0])
false(
    variance(Yr),
    "eq",
    a * variance(Xr) + variance(Zr),
    [equation(Yr, a * Xr + Zr), independent(Xr, Zr)],
)
false(
    variance(total(x[i] * ys[i])),
    "eq",
    s**2 * total(x[i]) ** 2,
    [equation(ys[i], a * x[i] + es[i]), independent(es), equation(variance(es[i]), s**2)],
)
false(
    variance(total(xs[i])),
    "eq",
    total(w[i] ** 2),
    [independent(xs), equation(variance(xs[i]), w[i]), w[i] > 0],
)
noise = random("eps", n)
G = (X.T * X).I * X.T
false(
    variance(G * noise),
    "eq",
    s**2 * X.T * X,
    [equation(E(noise), 0), equation(variance(noise), s**2 * I_n)],
)
true(
    variance(G * noise),
    "eq",
    s**2 * (X.T * X).I,
    [equation(E(noise), 0), equation(variance(noise), s**2 * I_n)],
)
false(
    E(noise.T * A * noise),
    "eq",
    u.T * A * u,
    [equation(E(noise), u), equation(variance(noise), B), Q.positive_definite(B)],
)
false(
    variance(A * noise), "eq", A.T * B * A, [equation(variance(noise), B), Q.positive_definite(B)]
)
true(
    E(noise.T * A * noise),
    "eq",
    scalar(u.T * A * u) + Trace(A * B),
    [equation(E(noise), u), equation(variance(noise), B), Q.positive_definite(B)],
)
false(Xr, "eq", E(Xr))
true(Xr >= 0, "implies", E(Xr) >= 0)
true(Eq(x[i], y[i]), "implies", Eq(total(x[i]), total(y[i])))
false(oo, "eq", a)
false(Sum(i, (i, 1, n)), "ge", oo)

# Subscripts that are sizes, and indices with a range
true(total(x[i + 1] - x[i]), "eq", 1 - x[1] + x[n + 1] - x[n], [Eq(x[n], 1)])
false(total(x[i + 1] - x[i]), "eq", 1, [Eq(x[n], 1)])
true(Sum(x[i], (i, 1, n + 1)), "eq", (n + 1) * xbar, [Eq(x[n + 1], xbar)])
true(y[n + 1] - y[n], "eq", x[n + 1] + total(x[i]) - total(x[j], j), [Eq(y[n], total(x[i]))])
true(total(i * w[i]), "eq", n, [Eq(w[i], 1 / i), i >= 1])
false(total(i * w[i]), "eq", 1, [Eq(w[i], 1 / i), i >= 1])
true(Sum(Abs(p[j]), (j, 1, m)), "eq", Sum(p[j], (j, 1, m)), [p[m] > 0])
Xv, Yv = random("Xv", n), random("Yv", n)
true(
    E(centred(Xv + Yv) * centred(Xv + Yv).T),
    "eq",
    E((centred(Xv) + centred(Yv)) * (centred(Xv) + centred(Yv)).T),
)

# Where every integer is too much to ask, an assumption holds wherever its index may be
true(Abs(x[m]) + Abs(x[0]), "eq", x[m], [Eq(x[0], 0), x[m] > 0])
false(x[m] + x[0], "eq", 1, [Eq(x[0], 0), x[m] > 0])

# Stated moments, and random matrices
S = random("S", n, n)
false(variance(Xr), "eq", 0, [binary(Xr)])
false(variance(Xr - Yr), "eq", 0, [independent(Xr, Yr), Eq(variance(Xr), 2), Eq(variance(Yr), 2)])
true(variance(G * noise), "eq", 2 * G * G.T, [equation(variance(noise), 2 * I_n)])
false(E(S.I), "eq", E(S).I, [Q.positive_definite(S), n >= 2])
true(Eq(Xr**2, 1), "implies", equation(Xr, plus_minus(1)))

# A premise that is hard to solve at any size but 1
errors = U.T * A.I * U
D = matrix("D", d, d)
true(
    equation(D.I, D.I * errors * D.I / n),
    "implies",
    equation(I_d, errors * D.I / n),
    [Q.positive_definite(A), Q.positive_definite(D)],
)

# A float may have lost digits before we see it
true(a * (1000.1 - 1000), "eq", 0.1 * a)
true(Max(a, Float(0), evaluate=False), "ge", a)


@pytest.mark.parametrize("claim", CLAIMS[False])
def test_a_false_claim_is_refuted(claim):
    assert explore(claim, shrink=False).counterexample


@pytest.mark.parametrize("claim", CLAIMS[True])
def test_a_true_claim_is_exercised_and_stands(claim):
    search = explore(claim)
    assert search.witness and search.premise_holds
    assert search.counterexample is None and search.undefined is None
