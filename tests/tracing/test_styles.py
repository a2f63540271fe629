"""Losses, layers and backward passes as people write them, each proved equal to its formula."""

import functools
import math
from math import sqrt as root

import numpy as np
import pytest
import sympy
from scipy.linalg import cho_solve
from scipy.special import expit, gammaln, logsumexp
from sympy import (
    Abs,
    Determinant,
    Identity,
    Piecewise,
    Q,
    Rational,
    Sum,
    exp,
    log,
    loggamma,
    pi,
    sqrt,
    symbols,
    tanh,
)

import symcheck as s
from symcheck import Derivation, as_tensor, dot, entries, grad, matrix, norm, trace, vector

n, d, k, h, m = symbols("n d k h m", integer=True, positive=True)
i, j, c = symbols("i j c", integer=True)
eps, lam = symbols("eps lam", positive=True)
X, G, Z, W = matrix("X", n, d), matrix("G", n, d), matrix("Z", n, k), matrix("W", d, k)
y, w, v, b = vector("y", n), vector("w", d), vector("v", d), vector("b", k)
K, V, S = matrix("K", n, d), matrix("V", n, k), matrix("S", d, d)
ROWS, COLUMNS, CLASSES = (i, 0, n - 1), (j, 0, d - 1), (c, 0, k - 1)

CROSS_ENTROPY = Sum(s.logsumexp(Z[i]) - Z[i, y[i]], ROWS) / n
LOGISTIC = Sum(log(1 + exp(dot(X[i], w))) - y[i] * dot(X[i], w), ROWS) / n
SCORES = as_tensor(X * K.T) / sqrt(d)
CAUSAL = SCORES.softmax(mask=s.tabulate(lambda i, j: j <= i, n, n)) @ V


def layer_norm(axis=1):
    x = as_tensor(X)
    centred = x - x.mean(axis, True).broadcast_to(n, d)
    spread = ((centred**2).mean(axis, True) + eps).map(sqrt).broadcast_to(n, d)
    return centred / spread * as_tensor(w).broadcast_to(n, d) + as_tensor(v).broadcast_to(n, d)


def through(upstream, output):
    return (as_tensor(upstream) * as_tensor(output)).sum()


def prove(formula, line, assume=()):
    (step,) = Derivation("code", assume=assume).start(formula).eq(line).check().steps
    assert step.verdict == "proved", (step.reason, step.conditions, step.counterexample)


def prove_each(formulas, lines):
    for formula, line in zip(formulas, lines, strict=True):
        prove(formula, line)


@pytest.fixture
def torch(needs):
    return needs("torch")


@pytest.fixture
def F(needs):
    return needs("torch.nn.functional")


@pytest.fixture
def jax(needs):
    return needs("jax")


@pytest.fixture
def jnp(needs):
    return needs("jax.numpy")


class TestNumpy:
    def test_softmax_loss_with_updates_in_place(self):
        def softmax_loss(scores, labels):
            shifted = scores - np.max(scores, axis=1, keepdims=True)
            probs = np.exp(shifted)
            probs /= np.sum(probs, axis=1, keepdims=True)
            N = scores.shape[0]
            loss = -np.sum(np.log(probs[range(N), labels])) / N
            dx = probs.copy()
            dx[np.arange(N), labels] -= 1
            dx /= N
            return loss, dx

        prove_each((CROSS_ENTROPY, grad(CROSS_ENTROPY, Z)), trace(softmax_loss, Z, y))

    def test_logistic_regression_for_minimize(self):
        def objective(w, X, y, alpha):
            z = X.dot(w)
            loss = np.mean(np.logaddexp(0, z) - y * z) + 0.5 * alpha * w @ w
            return float(loss), X.T.dot(expit(z) - y) / len(y) + alpha * w

        loss = LOGISTIC + lam * dot(w, w) / 2
        prove_each((loss, grad(loss, w)), trace(objective, w, X, y, lam))

    def test_a_batch_norm_layer_with_a_cache(self):
        class BatchNorm:
            def forward(self, x, gamma, beta, eps):
                self.std = np.sqrt(x.var(axis=0) + eps)
                self.xhat, self.gamma = (x - x.mean(axis=0)) / self.std, gamma
                return gamma * self.xhat + beta

            def backward(self, dout):
                N, _ = dout.shape
                dxhat = dout * self.gamma
                inner = N * dxhat - dxhat.sum(0) - self.xhat * (dxhat * self.xhat).sum(0)
                return 1.0 / N / self.std * inner, (dout * self.xhat).sum(0), dout.sum(0)

        def both(dout, *inputs):
            layer = BatchNorm()
            layer.forward(*inputs)
            return layer.backward(dout)

        loss = through(G, layer_norm(axis=0))
        prove_each([grad(loss, by) for by in (X, w, v)], trace(both, G, X, w, v, eps))

    def test_a_gaussian_density_by_a_solve(self):
        def logpdf(x, mean, cov):
            diff = x - mean
            _, logdet = np.linalg.slogdet(cov)
            return -0.5 * (len(x) * np.log(2 * np.pi) + logdet + diff @ np.linalg.solve(cov, diff))

        density = -(d * log(2 * pi) + log(Determinant(S)) + dot(w - v, S.I * (w - v))) / 2
        prove(density, trace(logpdf, w, v, S), Q.positive_definite(S))

    def test_ridge_in_closed_form(self):
        def ridge(X, y, lam):
            n, d = X.shape
            return np.linalg.solve(X.T @ X + lam * np.eye(d), X.T @ y)

        prove((X.T * X + lam * Identity(d)).I * X.T * y, trace(ridge, X, y, lam))

    def test_causal_attention_with_a_shift(self):
        def attention(q, k, v):
            scores = q @ k.T / root(q.shape[-1])
            scores = scores + np.triu(np.full(scores.shape, -np.inf), k=1)
            e = np.exp(scores - scores.max(-1, keepdims=True))
            return e / e.sum(-1, keepdims=True) @ v

        prove(CAUSAL, trace(attention, X, K, V))

    def test_a_sigmoid_in_two_halves(self):
        def sigmoid(x):
            out = np.empty_like(x)
            positive = x >= 0
            out[positive] = 1 / (1 + np.exp(-x[positive]))
            e = np.exp(x[~positive])
            out[~positive] = e / (1 + e)
            return out

        prove(entries(lambda j: 1 / (1 + exp(-w[j])), d), trace(sigmoid, w))

    def test_the_slope_of_gelu_with_typed_constants(self):
        def slope(x):
            t = np.tanh(0.7978845608 * (x + 0.044715 * x**3))
            return 0.5 * (1 + t) + 0.5 * x * (1 - t * t) * 0.7978845608 * (1 + 3 * 0.044715 * x**2)

        gelu = w[j] * (1 + tanh(sqrt(2 / pi) * (w[j] + Rational(44715, 10**6) * w[j] ** 3))) / 2
        prove(grad(Sum(gelu, COLUMNS), w), trace(slope, w))

    def test_a_two_layer_network_in_a_dict(self):
        def backward(params, X, T):
            hidden = np.tanh(X @ params["W1"] + params["b1"])
            delta = (hidden @ params["w2"] - T) / T.size
            back = np.outer(delta, params["w2"]) * (1 - hidden**2)
            return {"W1": X.T @ back, "b1": back.sum(axis=0), "w2": hidden.T @ delta}

        u = vector("u", k)
        loss = Sum((Sum(u[c] * tanh((X * W)[i, c] + b[c]), CLASSES) - y[i]) ** 2, ROWS) / (2 * n)
        lines = trace(backward, {"W1": W, "b1": b, "w2": u}, X, y)
        prove_each([grad(loss, by) for by in (W, b, u)], (lines["W1"], lines["b1"], lines["w2"]))

    def test_the_backward_pass_of_an_embedding(self):
        def backward(dout, tokens, table):
            slope = np.zeros_like(table)
            np.add.at(slope, tokens, dout)
            return slope

        prove(grad(Sum(W[y[i], c] * Z[i, c], ROWS, CLASSES), W), trace(backward, Z, y, W))

    def test_a_poisson_likelihood_with_checks(self):
        def nll(w, X, y):
            assert X.shape == (len(y), len(w)), "shapes"
            if np.any(y < 0):
                raise ValueError(f"negative counts in {y}")
            eta = np.einsum("ij,j->i", X, w)
            print(f"largest rate {np.exp(eta).max():.3f}")
            return (np.exp(eta) - y * eta + gammaln(y + 1)).sum()

        loss = Sum(exp(dot(X[i], w)) - y[i] * dot(X[i], w) + loggamma(y[i] + 1), ROWS)
        prove(loss, trace(nll, w, X, y), y[i] >= 0)

    def test_responsibilities_from_expanded_distances(self):
        def responsibilities(X, centres):
            squares = (
                (X**2).sum(1)[:, np.newaxis]
                - 2 * X @ centres
                + np.linalg.norm(centres, axis=0) ** 2
            )
            return np.exp(-squares / 2 - logsumexp(-squares / 2, axis=1, keepdims=True))

        closeness = s.tabulate(lambda i, c: -Sum((X[i, j] - W[j, c]) ** 2, COLUMNS) / 2, n, k)
        prove(closeness.softmax(), trace(responsibilities, X, W))

    def test_a_gaussian_process_by_cholesky(self):
        def evidence(K, y, noise):
            L = np.linalg.cholesky(K + noise * np.eye(len(y)))
            fit = y @ cho_solve((L, True), y) / 2
            return -fit - np.log(np.diag(L)).sum() - len(y) / 2 * np.log(2 * np.pi)

        C = S + lam * Identity(d)
        formula = -(dot(w, C.I * w) + log(Determinant(C)) + d * log(2 * pi)) / 2
        prove(formula, trace(evidence, S, w, lam), Q.positive_definite(S))

    def test_a_gradient_that_is_gathered_in_slices(self):
        def slope(x):
            g, steps = np.zeros_like(x), x[1:] - x[:-1]
            g[1:] += 2 * steps
            g[:-1] -= 2 * steps
            return g

        prove(grad(Sum((y[i + 1] - y[i]) ** 2, (i, 0, n - 2)), y), trace(slope, y))


class TestTorch:
    def test_cross_entropy_by_gather(self, torch):
        def loss(logits, target):
            logp = logits - logits.logsumexp(dim=-1, keepdim=True)
            return -logp.gather(1, target.long().unsqueeze(1)).squeeze(1).mean()

        prove(CROSS_ENTROPY, trace(loss, Z, y))

    def test_its_backward_pass_by_one_hot(self, torch, F):
        @torch.no_grad()
        def backward(logits, target):
            p = F.softmax(logits, dim=1)
            return (p - F.one_hot(target, logits.size(1)).to(p.dtype)) / logits.size(0)

        prove(grad(CROSS_ENTROPY, Z), trace(backward, Z, y))

    def test_label_smoothing_by_scatter(self, torch):
        def loss(logits, target, smoothing=0.1):
            classes = logits.size(-1)
            with torch.no_grad():
                true = torch.full_like(logits, smoothing / classes)
                true.scatter_(1, target.data.unsqueeze(1), 1 - smoothing + smoothing / classes)
            return torch.mean(torch.sum(-true * logits.log_softmax(dim=-1), dim=-1))

        uniform = Sum(s.logsumexp(Z[i]) - Z[i, c], ROWS, CLASSES) / (n * k)
        prove(CROSS_ENTROPY * 9 / 10 + uniform / 10, trace(loss, Z, y))

    def test_layer_norm_as_a_custom_function(self, torch):
        class LayerNorm(torch.autograd.Function):
            @staticmethod
            def forward(ctx, x, weight, bias, eps):
                rstd = torch.rsqrt(x.var(-1, unbiased=False, keepdim=True) + eps)
                xhat = (x - x.mean(-1, keepdim=True)) * rstd
                ctx.save_for_backward(xhat, weight, rstd)
                return xhat * weight + bias

            @staticmethod
            def backward(ctx, dy):
                xhat, weight, rstd = ctx.saved_tensors
                g = dy * weight
                dx = g - g.mean(-1, keepdim=True) - xhat * (g * xhat).mean(-1, keepdim=True)
                return dx.mul_(rstd), (dy * xhat).sum(0), dy.sum(0), None

        def backward(dy, *inputs):
            *arrays, eps = inputs
            arrays = [each.requires_grad_() for each in arrays]
            return torch.autograd.grad(LayerNorm.apply(*arrays, eps), arrays, dy)

        prove(layer_norm(), trace(LayerNorm.apply, X, w, v, eps))
        loss = through(G, layer_norm())
        prove_each([grad(loss, by) for by in (X, w, v)], trace(backward, G, X, w, v, eps))

    def test_a_module_with_a_causal_mask(self, torch, F):
        class Attention(torch.nn.Module):
            def __init__(self):
                super().__init__()
                self.drop = torch.nn.Dropout(0.1)

            def forward(self, q, k, v):
                T = q.size(-2)
                att = (q @ k.transpose(-2, -1)) * (1.0 / math.sqrt(k.size(-1)))
                att = att.masked_fill(torch.tril(torch.ones(T, T)) == 0, float("-inf"))
                return self.drop(F.softmax(att, dim=-1)) @ v

        line = trace(Attention().eval(), X, K, V)
        prove(CAUSAL, line)

        def over_the_past(row, values):
            return Sum(exp(dot(X[row], K[i]) / sqrt(d)) * values, (i, 0, row))

        prove(entries(lambda a, c: over_the_past(a, V[i, c]) / over_the_past(a, 1), n, k), line)

    def test_the_backward_pass_of_attention(self, torch):
        def backward(q, k, v, do):
            scale = q.shape[-1] ** -0.5
            p = torch.softmax(torch.einsum("id,jd->ij", q, k) * scale, -1)
            dp = do @ v.T
            ds = p * (dp - (dp * p).sum(-1, keepdim=True)) * scale
            return ds @ k, ds.T @ q, p.T @ do

        loss = through(Z, SCORES.softmax() @ V)
        prove_each([grad(loss, by) for by in (X, K, V)], trace(backward, X, K, V, Z))

    def test_heads_that_are_split_and_merged(self, torch):
        def attend(x, heads):
            B, T, C = x.shape
            q = x.view(B, T, heads, C // heads).transpose(1, 2)
            att = (q @ q.transpose(-1, -2) / math.sqrt(C // heads)).softmax(-1)
            return (att @ q).transpose(1, 2).contiguous().view(B, T, C)

        x = s.tensor("x", m, n, h * d)
        q = x.reshape(m, n, h, d)
        weights = (s.einsum("bihd,bjhd->bhij", q, q) / sqrt(d)).softmax()
        prove(s.einsum("bhij,bjhd->bihd", weights, q).reshape(m, n, h * d), trace(attend, x, h))

    def test_a_stable_binary_loss(self, torch):
        def loss(w, X, y):
            z = X.mv(w)
            return (z.clamp(min=0) - z * y + torch.log1p(torch.exp(-z.abs()))).mean()

        prove(LOGISTIC, trace(loss, w, X, y))

    def test_the_divergence_of_a_variational_autoencoder(self, torch):
        def divergence(mu: torch.Tensor, logvar: torch.Tensor) -> torch.Tensor:
            return -0.5 * torch.sum(1 + logvar - mu.pow(2) - logvar.exp()) / len(mu)

        each = (X[i, j] ** 2 + exp(G[i, j]) - 1 - G[i, j]) / 2
        prove(Sum(each, ROWS, COLUMNS) / n, trace(divergence, X, G))

    def test_a_contrastive_loss(self, torch, F):
        def info_nce(a, b, temperature):
            logits = a @ b.t() / temperature
            labels = torch.arange(len(a), device=a.device)
            return (F.cross_entropy(logits, labels) + F.cross_entropy(logits.T, labels)) / 2

        L = X * K.T / lam
        both = s.logsumexp(s.row(L, i)) + s.logsumexp(s.row(L.T, i)) - 2 * dot(X[i], K[i]) / lam
        prove(Sum(both, ROWS) / (2 * n), trace(info_nce, X, K, lam))

    def test_a_focal_loss(self, torch, F):
        def focal(inputs, targets, gamma=2):
            ce = F.cross_entropy(inputs, targets, reduction="none")
            return ((1 - torch.exp(-ce)) ** gamma * ce).sum()

        p = exp(Z[i, y[i]]) / Sum(exp(Z[i, c]), CLASSES)
        prove(Sum(-((1 - p) ** 2) * log(p), ROWS), trace(focal, Z, y))

    def test_rms_norm_in_single_precision(self, torch):
        def rms_norm(x, weight, eps):
            kind = x.dtype
            x = x.to(torch.float32)
            x = x * torch.rsqrt(x.pow(2).mean(-1, keepdim=True) + eps)
            return weight * x.to(kind)

        formula = entries(lambda i, j: w[j] * X[i, j] / sqrt(dot(X[i], X[i]) / d + eps), n, d)
        prove(formula, trace(rms_norm, X, w, eps))

    def test_a_vector_that_serves_as_a_mask(self, torch):
        keep = vector("keep", n)
        line = trace(lambda x, keep: x.masked_fill(~keep, -torch.inf).softmax(0), y, keep)
        formula = entries(lambda a: keep[a] * exp(y[a]) / Sum(keep[i] * exp(y[i]), ROWS), n)
        prove(formula, line, sympy.Contains(keep[i], sympy.FiniteSet(0, 1)))


class TestJax:
    def test_cross_entropy_under_jit(self, jax, jnp):
        @jax.jit
        def loss(logits, labels):
            picked = jnp.take_along_axis(jax.nn.log_softmax(logits), labels[..., None], axis=-1)
            return -picked.mean()

        prove(CROSS_ENTROPY, trace(loss, Z, y))

    def test_its_backward_pass_by_at(self, jax, jnp):
        def backward(logits, labels):
            rows = jnp.arange(labels.shape[0])
            return jax.nn.softmax(logits).at[rows, labels].add(-1.0) / labels.size

        prove(grad(CROSS_ENTROPY, Z), trace(backward, Z, y))

    def test_one_example_under_vmap(self, jax, jnp):
        def one(w, x, y):
            return jax.nn.softplus(jnp.vdot(w, x)) - y * jnp.vdot(w, x)

        def loss(w, X, y):
            return jnp.mean(jax.vmap(one, in_axes=(None, 0, 0))(w, X, y))

        prove(LOGISTIC, trace(loss, w, X, y))
        prove(grad(LOGISTIC, w), trace(lambda *args: jax.grad(loss)(*args), w, X, y))

    def test_a_function_that_is_already_transformed(self, jax, jnp):
        def loss(w, X, y):
            return jnp.sum((X @ w - y) ** 2)

        prove(2 * X.T * (X * w - y), trace(jax.jit(jax.grad(loss)), w, X, y))
        prove(X * w, trace(jax.vmap(jnp.dot, (0, None)), X, w))

    def test_layer_norm_by_moments(self, jax, jnp):
        @functools.partial(jax.jit, static_argnames="axis")
        def normalise(x, scale, offset, eps, axis=-1):
            mean = jnp.mean(x, axis, keepdims=True)
            variance = jnp.mean(jax.lax.square(x), axis, keepdims=True) - jax.lax.square(mean)
            return (x - mean) * jax.lax.rsqrt(variance + eps) * scale + offset

        prove(layer_norm(), trace(normalise, X, w, v, eps))

    def test_causal_attention_by_where(self, jax, jnp):
        def attention(q, k, v):
            logits = jnp.einsum("...qd,...kd->...qk", q, k) / jnp.sqrt(q.shape[-1]).astype(q.dtype)
            at = jnp.arange(q.shape[0])
            logits = jnp.where(at[:, None] >= at[None, :], logits, -jnp.inf)
            e = jnp.exp(logits - jax.lax.stop_gradient(logits.max(axis=-1, keepdims=True)))
            return jnp.matmul(e / e.sum(axis=-1, keepdims=True), v, precision="highest")

        prove(CAUSAL, trace(attention, X, K, V))

    def test_a_network_as_a_list_of_layers(self, jax, jnp):
        def predict(params, x):
            *hidden, (last, _) = params
            for weight, bias in hidden:
                x = jnp.tanh(jnp.dot(x, weight) + bias)
            return x @ last

        u = vector("u", k)
        formula = entries(lambda i: Sum(tanh((X * W)[i, c] + b[c]) * u[c], CLASSES), n)
        prove(formula, trace(predict, [(W, b), (u, None)], X))

    def test_the_rules_of_a_custom_derivative(self, jax, jnp):
        @jax.custom_vjp
        def unit(x):
            return x / jnp.linalg.norm(x)

        def forward(x):
            return unit(x), (unit(x), jnp.linalg.norm(x))

        def backward(saved, g):
            u, length = saved
            return ((g - u * jnp.dot(u, g)) / length,)

        unit.defvjp(forward, backward)
        prove_each(
            [grad(dot(v, w) / norm(w), w)], trace(lambda x, g: backward(forward(x)[1], g), w, v)
        )

    def test_a_huber_loss(self, jnp):
        def huber(r, delta):
            quadratic = jnp.minimum(jnp.abs(r), delta)
            return jnp.sum(0.5 * quadratic**2 + delta * (jnp.abs(r) - quadratic))

        each = Piecewise((y[i] ** 2 / 2, Abs(y[i]) <= lam), (lam * (Abs(y[i]) - lam / 2), True))
        prove(Sum(each, ROWS), trace(huber, y, lam))

    def test_a_masked_mean(self, jax, jnp):
        def loss(logits, labels, mask):
            targets = jax.nn.one_hot(labels, logits.shape[-1], dtype=logits.dtype)
            each = -jnp.sum(targets * jax.nn.log_softmax(logits, axis=-1), axis=-1)
            return jnp.sum(each * mask) / jnp.sum(mask)

        mask = vector("mask", n)
        total = Sum(mask[i] * (s.logsumexp(Z[i]) - Z[i, y[i]]), ROWS)
        prove(total / Sum(mask[i], ROWS), trace(loss, Z, y, mask))

    def test_the_divergence_of_two_gaussians(self, jnp):
        def divergence(m0, S0, m1, S1):
            precision, gap = jnp.linalg.inv(S1), m1 - m0
            ratio = jnp.linalg.slogdet(S1)[1] - jnp.linalg.slogdet(S0)[1]
            return 0.5 * (jnp.trace(precision @ S0) + gap.T @ precision @ gap - m0.shape[0] + ratio)

        P = matrix("P", d, d)
        ratio = log(Determinant(P) / Determinant(S))
        formula = (sympy.Trace(P.I * S) + dot(v - w, P.I * (v - w)) - d + ratio) / 2
        prove(formula, trace(divergence, w, S, v, P), [Q.positive_definite(A) for A in (S, P)])

    def test_a_kernel_matrix_by_nested_vmap(self, jax, jnp):
        def gram(xs, length):
            rbf = lambda a, b: jnp.exp(-jnp.sum((a - b) ** 2) / (2 * length**2))  # noqa: E731
            return jax.vmap(lambda a: jax.vmap(lambda b: rbf(a, b))(xs))(xs)

        formula = entries(lambda a, b: exp(-(norm(X[a] - X[b]) ** 2) / (2 * lam**2)), n, n)
        prove(formula, trace(gram, X, lam))
