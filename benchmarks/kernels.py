"""Loss and gradient of regressions, beside NumPy by hand, scikit-learn, JAX and lambdify.

    python benchmarks/kernels.py [--rows 100000] [--features 50] [--classes 10]

Every peer's result is checked against the kernel's before it is timed. The kernels validate their
input on each call; the peers do not.
"""

import argparse
import os
import time
import timeit
import tracemalloc
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import jax
import jax.numpy as jnp
import numpy as np
import sympy
from scipy.stats import bootstrap
from sklearn._loss import loss as losses
from sklearn.linear_model._linear_loss import LinearModelLoss
from sympy import Sum, exp, log

from symcheck import kernel
from symcheck.kernels import Kernel

jax.config.update("jax_enable_x64", True)

CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
clock = time.perf_counter if CORES > 1 else time.process_time  # which other jobs do not disturb

n, d, K = sympy.symbols("n d K", integer=True, positive=True)
i, j, k, c = sympy.symbols("i j k c", integer=True)
X, y, w = (sympy.MatrixSymbol(*each) for each in (("X", n, d), ("y", n, 1), ("w", d, 1)))
Y, W = sympy.MatrixSymbol("Y", n, K), sympy.MatrixSymbol("W", K, d)
samples, features = (i, 0, n - 1), (j, 0, d - 1)
z = Sum(X[i, j] * w[j, 0], features)


def score(label):
    return Sum(X[i, j] * W[label, j], features)


def least_squares_by_hand(w, X, y):
    residual = X @ w - y
    return residual @ residual, 2 * (residual @ X)


def logistic_by_hand(w, X, y):
    z = X @ w
    decay = np.exp(-np.abs(z))
    loss = np.maximum(z, 0).sum() + np.log1p(decay).sum() - y @ z
    return loss, (np.maximum(decay, z >= 0) / (1 + decay) - y) @ X


def poisson_by_hand(w, X, y):
    z = X @ w
    rate = np.exp(z)
    return rate.sum() - y @ z, (rate - y) @ X


def softmax_by_hand(W, X, Y):
    z = W @ X.T
    z -= z.max(axis=0)
    loss = -np.einsum("ik,ki->", Y, z)
    weights = np.exp(z, out=z)
    totals = weights.sum(axis=0)
    weights /= totals
    weights -= Y.T
    return loss + np.log(totals).sum(), weights @ X


def labelled_softmax_by_hand(W, X, y):
    z = W @ X.T
    z -= z.max(axis=0)
    chosen = y, np.arange(len(y))
    loss = -z[chosen].sum()
    weights = np.exp(z, out=z)
    totals = weights.sum(axis=0)
    weights /= totals
    weights[chosen] -= 1
    return loss + np.log(totals).sum(), weights @ X


@np.errstate()
def in_blocks(by_hand, size, w, X, y):
    np.setbufsize(512)  # as the kernels do
    parts = [by_hand(w, X[at : at + size], y[at : at + size]) for at in range(0, len(X), size)]
    return tuple(map(sum, zip(*parts)))


@dataclass(frozen=True)
class Model:
    name: str
    formula: sympy.Expr
    args: tuple
    by_hand: Callable
    in_jax: Callable
    in_sklearn: Callable
    targets: Callable  # from a generator, and the scores
    sklearn_factor: int = 1


MODELS = [
    Model(
        "least squares",
        (y - X * w).T * (y - X * w),
        (w, X, y),
        least_squares_by_hand,
        lambda w, X, y: jnp.sum((X @ w - y) ** 2),
        losses.HalfSquaredError,
        lambda chance, z: chance.normal(z),
        sklearn_factor=2,
    ),
    Model(
        "logistic",
        Sum(log(1 + exp(z)) - y[i, 0] * z, samples),
        (w, X, y),
        logistic_by_hand,
        lambda w, X, y: jnp.sum(jax.nn.softplus(z := X @ w) - y * z),
        losses.HalfBinomialLoss,
        lambda chance, z: (chance.logistic(z) > 0).astype(float),
    ),
    Model(
        "Poisson",
        Sum(exp(z) - y[i, 0] * z, samples),
        (w, X, y),
        poisson_by_hand,
        lambda w, X, y: jnp.sum(jnp.exp(z := X @ w) - y * z),
        losses.HalfPoissonLoss,
        lambda chance, z: chance.poisson(np.exp(z)).astype(float),
    ),
    Model(
        "softmax, one-hot",
        -Sum(
            Y[i, k] * log(exp(score(k)) / Sum(exp(score(c)), (c, 0, K - 1))), (k, 0, K - 1), samples
        ),
        (W, X, Y),
        softmax_by_hand,
        lambda W, X, Y: -jnp.sum(Y * jax.nn.log_softmax(X @ W.T)),
        losses.HalfMultinomialLoss,
        lambda chance, z: np.eye(z.shape[1])[chance.gumbel(z).argmax(axis=1)],
    ),
    Model(
        "softmax, labels",
        Sum(log(Sum(exp(score(c)), (c, 0, K - 1))) - score(y[i, 0]), samples),
        (W, X, y),
        labelled_softmax_by_hand,
        lambda W, X, y: -jnp.take_along_axis(jax.nn.log_softmax(X @ W.T), y[:, None], 1).sum(),
        losses.HalfMultinomialLoss,
        lambda chance, z: chance.gumbel(z).argmax(axis=1),
    ),
]


def data_for(model, rows, options):
    chance = np.random.default_rng(0)
    shape = (options.classes, options.features) if model.args[0] is W else options.features
    design = chance.normal(size=(rows, options.features))
    weights = chance.normal(size=shape) / np.sqrt(options.features)
    return weights, design, model.targets(chance, design @ weights.T)


def peers(model, weights, design, targets):
    jitted = jax.jit(jax.value_and_grad(model.in_jax))
    on_device = [jnp.asarray(array) for array in (weights, design, targets)]
    labels = (targets.argmax(axis=1) if targets.ndim == 2 else targets).astype(float)
    classes = {"n_classes": len(weights)} if weights.ndim == 2 else {}
    mean_loss = LinearModelLoss(model.in_sklearn(**classes), fit_intercept=False)
    factor = model.sklearn_factor * len(design)
    arrays = weights, design, targets
    return {
        "JAX": lambda: jax.block_until_ready(jitted(*on_device)),
        "plain": partial(model.by_hand, *arrays),
        **{size: partial(in_blocks, model.by_hand, size, *arrays) for size in BLOCKS},
        "scikit-learn": lambda: [
            factor * part
            for part in mean_loss.loss_gradient(weights, design, labels, n_threads=CORES)
        ],
    }


BLOCKS = (2048, 4096, 16384)


def timed_rounds(calls, rounds):
    """Milliseconds in each round. The calls take turns, so a busy spell costs them alike."""
    times = {name: [] for name in calls}
    for _ in range(rounds):
        for name, call in calls.items():
            time.sleep(0.15)  # the threads of the previous library spin for a while
            call()
            each = timeit.repeat(call, timer=clock, repeat=5, number=1)
            times[name].append(1000 * np.median(each))
    return {name: np.array(each) for name, each in times.items()}


def milliseconds(call, rounds):
    return np.median(timed_rounds({"": call}, rounds)[""])


def ratio(ours, theirs):
    """The median over the rounds, and its 95% confidence interval."""
    low, high = bootstrap([ours / theirs], np.median, method="percentile").confidence_interval
    return f"{np.median(ours / theirs):.2f} ({low:.2f}–{high:.2f})"


def lambdify_milliseconds(model, weights, design, targets):
    """The loss alone. Sums become Python loops, so a thousandth of the rows is timed."""
    rows = max(len(design) // 1000, 1) if model.formula.has(Sum) else len(design)
    function = sympy.lambdify([*model.args, n, d, K], model.formula)
    arrays = weights.reshape(len(weights), -1), design[:rows], targets[:rows].reshape(rows, -1)
    call = partial(function, *arrays, rows, design.shape[1], len(weights))
    return milliseconds(call, 1) * len(design) / rows


def peak_bytes(call):
    tracemalloc.start()
    call()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def audit_costs(model, options):
    """Milliseconds of processor time with the audit and without, at three sizes of the data."""
    ours = kernel(model.formula, model.args, wrt=model.args[0])
    bare = Kernel(ours.source + "audited = lambda run, plan, given, **_: run(*given)", ours.args)
    for rows in (30, 1500, options.rows):
        arrays = data_for(model, rows, options)
        calls = [partial(each.value_and_grad, *arrays) for each in (ours, bare)]
        rounds = [
            [timeit.timeit(c, timer=time.process_time, number=1) for c in calls] for _ in range(99)
        ]
        yield "{:.2f} / {:.2f}".format(*1000 * np.median(rounds, axis=0))


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    for name, default in {"rows": 100_000, "features": 50, "classes": 10, "rounds": 7}.items():
        parser.add_argument(f"--{name}", type=int, default=default)
    parser.add_argument("--audit", action="store_true", help="measure only what the audit costs")
    options = parser.parse_args()
    if options.audit:
        header = f"| with / without the audit | n = 30 | n = 1,500 | n = {options.rows:,} |"
        show(header, [[model.name, *audit_costs(model, options)] for model in MODELS])
        return
    speed, growth = [], []
    for model in MODELS:
        ours = kernel(model.formula, model.args, wrt=model.args[0]).value_and_grad
        arrays = data_for(model, options.rows, options)
        calls = {"kernel": partial(ours, *arrays), **peers(model, *arrays)}
        for call in calls.values():
            for theirs, wanted in zip(call(), ours(*arrays)):
                np.testing.assert_allclose(theirs, wanted, rtol=1e-9, atol=1e-7)
        times = timed_rounds(calls, options.rounds)
        ms = {name: np.median(each) for name, each in times.items()}
        blocked = min(ms[size] for size in BLOCKS)
        figures = [ms["kernel"], ms["plain"], blocked, ms["scikit-learn"], ms["JAX"]]
        best = min(("plain", *BLOCKS), key=ms.get)
        ratios = [ratio(times["kernel"], times[peer]) for peer in (best, "JAX")]
        slow = f"{lambdify_milliseconds(model, *arrays):,.0f}"
        speed.append([model.name, *(f"{each:.1f}" for each in figures), slow, *ratios])

        large = data_for(model, 10 * options.rows, options)
        long = milliseconds(partial(ours, *large), 5)
        shares = [peak_bytes(partial(ours, *each)) / each[1].nbytes for each in (arrays, large)]
        growth.append(
            [model.name, f"{long:.1f}", f"{long / ms['kernel']:.1f}", *map("{:.1%}".format, shares)]
        )
    sizes = f"n = {options.rows:,}, d = {options.features}, {options.classes} classes"
    print(f"{sizes}; median ms on {CORES} core{'s' * (CORES > 1)}\n")
    peers_named = "NumPy | NumPy in blocks | scikit-learn | JAX | lambdify (loss only)"
    show(
        f"| loss and gradient | kernel | {peers_named} | kernel / best NumPy | kernel / JAX |",
        speed,
    )
    show("| kernel | ms at 10 n | times the ms at n | peak memory / X at n | at 10 n |", growth)


def show(header, rows):
    print(header)
    print("|---" + "|---:" * (len(rows[0]) - 1) + "|")
    print(*(f"| {' | '.join(row)} |" for row in rows), sep="\n", end="\n\n")


if __name__ == "__main__":
    main()
