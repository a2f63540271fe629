"""Forward and backward of PyTorch and JAX kernels, beside the textbook and the native operator.

    python benchmarks/layers.py [--compile] [--jax] [--only NAME] [--rounds 15]

In float32. "Textbook" is the formula in the library's own operations, with a shift by the maximum
in a softmax, under autodiff. Every result is checked against the native one before it is timed.
"""

import argparse
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
import sympy
from sympy import exp, log, sqrt

from symcheck import kernel, tabulate, tensor

n, d, B = sympy.symbols("n d B", integer=True, positive=True)
X, gain, bias, w = tensor("X", n, d), tensor("gain", d), tensor("bias", d), tensor("w", d)
label, y = tensor("label", n, integer=True), tensor("y", n)
Q, K, V = (tensor(name, B, n, d) for name in "QKV")

centred = X - X.mean(-1, keepdims=True).broadcast_to(n, d)
deviation = ((centred**2).mean(-1, keepdims=True) + 1e-5).map(sqrt).broadcast_to(n, d)


def layer_norm(xp, X, gain, bias):
    centred = X - X.mean(-1, keepdims=True)
    return centred / xp.sqrt((centred**2).mean(-1, keepdims=True) + 1e-5) * gain + bias


def cross_entropy(xp, X, label):
    shifted = X - xp.amax(X, -1, keepdims=True)
    return (xp.log(xp.exp(shifted).sum(-1)) - shifted[xp.arange(len(X)), label]).mean()


def attention(xp, Q, K, V):
    scores = Q @ K.mT / Q.shape[-1] ** 0.5
    weights = xp.exp(scores - xp.amax(scores, -1, keepdims=True))
    return weights / weights.sum(-1, keepdims=True) @ V


def logistic(xp, w, X, y):
    z = X @ w
    return (xp.log(1 + xp.exp(z)) - y * z).mean()


@dataclass(frozen=True)
class Layer:
    line: object
    args: list
    trained: int  # how many of the first arguments get a gradient
    data: Callable  # from a function of a shape that draws normal numbers
    textbook: Callable
    in_torch: Callable  # of torch.nn.functional, and the arrays
    in_jax: Callable  # of jax.nn


LAYERS = {
    "LayerNorm 8192×768": Layer(
        centred / deviation * gain.broadcast_to(n, d) + bias.broadcast_to(n, d),
        [X, gain, bias],
        3,
        lambda normal: [normal((8192, 768)), normal(768), normal(768)],
        layer_norm,
        lambda F, X, gain, bias: F.layer_norm(X, gain.shape, gain, bias),
        lambda nn, X, gain, bias: nn.standardize(X) * gain + bias,
    ),
    "cross-entropy 8192×1000": Layer(
        tabulate(lambda i: -log(X.softmax()[i, label[i]]), n).mean(),
        [X, label],
        1,
        lambda normal: [normal((8192, 1000)), np.arange(8192) % 1000],
        cross_entropy,
        lambda F, X, label: F.cross_entropy(X, label),
        lambda nn, X, label: -nn.log_softmax(X)[np.arange(len(X)), label].mean(),
    ),
    "attention 32×512×64": Layer(
        (Q @ K.T / sqrt(d)).softmax() @ V,
        [Q, K, V],
        3,
        lambda normal: [normal((32, 512, 64)) for _ in "QKV"],
        attention,
        lambda F, *QKV: F.scaled_dot_product_attention(*(x[None] for x in QKV))[0],
        lambda nn, *QKV: nn.dot_product_attention(*(x[:, :, None] for x in QKV))[:, :, 0],
    ),
    "logistic 100,000×50": Layer(
        ((X @ w).map(lambda z: log(1 + exp(z))) - y * (X @ w)).mean(),
        [w, X, y],
        1,
        lambda normal: [normal(50) / 7, normal((100_000, 50)), np.float32(normal(100_000) > 0)],
        logistic,
        lambda F, w, X, y: F.binary_cross_entropy_with_logits(X @ w, y),
        lambda nn, w, X, y: (nn.softplus(z := X @ w) - y * z).mean(),
    ),
}


def in_torch(layer, arrays, normal, compiled):
    import torch

    given = [torch.tensor(x, requires_grad=at < layer.trained) for at, x in enumerate(arrays)]
    functions = {
        "native": partial(layer.in_torch, torch.nn.functional),
        "textbook": partial(layer.textbook, torch),
        "kernel": kernel(layer.line, layer.args, backend="torch"),
    }
    if compiled:
        for name in ("textbook", "kernel"):
            functions[f"{name}, compiled"] = torch.compile(
                functions[name], fullgraph=True, dynamic=False
            )
    seed = torch.tensor(normal(functions["native"](*given).shape))

    def passes(function):
        found = function(*given)
        return found.detach(), *torch.autograd.grad(found, given[: layer.trained], seed)

    return {name: partial(passes, function) for name, function in functions.items()}


def in_jax(layer, arrays, normal):
    import jax

    functions = {
        "native": partial(layer.in_jax, jax.nn),
        "textbook": partial(layer.textbook, jax.numpy),
        "kernel": kernel(layer.line, layer.args, backend="jax"),
    }
    given = list(map(jax.numpy.asarray, arrays))
    seed = jax.numpy.asarray(normal(functions["native"](*given).shape))

    def passes(function, seed, *given):
        data = given[layer.trained :]
        found, back = jax.vjp(lambda *own: function(*own, *data), *given[: layer.trained])
        return found, *back(seed)

    jitted = {name: jax.jit(partial(passes, function)) for name, function in functions.items()}
    return {
        name: lambda call=call: jax.block_until_ready(call(seed, *given))
        for name, call in jitted.items()
    }


def timed_rounds(calls, rounds):
    """Milliseconds of processor time. The calls take turns, so a busy spell costs them alike."""
    times = {name: [] for name in calls}
    for _ in range(rounds):
        for name, call in calls.items():
            call()
            start = time.process_time()
            call()
            times[name].append(1000 * (time.process_time() - start))
    return {name: np.array(each) for name, each in times.items()}


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--compile", action="store_true", help="with torch.compile too")
    parser.add_argument("--jax", action="store_true", help="JAX under jit, in place of PyTorch")
    parser.add_argument("--only", default="", help="the layers whose name holds this")
    parser.add_argument("--rounds", type=int, default=15)
    options = parser.parse_args()
    normal = partial(np.random.default_rng(0).standard_normal, dtype=np.float32)
    library = in_jax if options.jax else partial(in_torch, compiled=options.compile)
    for place, name in enumerate(name for name in LAYERS if options.only in name):
        calls = library(LAYERS[name], LAYERS[name].data(normal), normal)
        wanted = list(map(np.asarray, calls["native"]()))
        for call in calls.values():
            for found, right in zip(call(), wanted, strict=True):
                np.testing.assert_allclose(found, right, atol=1e-3 * np.abs(right).max())
        times = timed_rounds(calls, options.rounds)
        native = times.pop("native")
        if not place:
            titles = [f"{each} / native" for each in times]
            print(f"| | native, ms | {' | '.join(titles)} | kernel / textbook |")
            print("|---" + "|---:" * (len(times) + 2) + "|")
        ratios = [*(each / native for each in times.values()), times["kernel"] / times["textbook"]]
        cells = " | ".join(f"{np.median(ratio):.2f}" for ratio in ratios)
        print(f"| {name} | {np.median(native):.1f} | {cells} |", flush=True)


if __name__ == "__main__":
    main()
