"""Kernels save work and memory, and that changes no result."""

import subprocess
import sys
import tracemalloc
from random import Random

import numpy as np
import pytest
from scipy import special
from sympy import (
    BlockMatrix,
    Determinant,
    Identity,
    KroneckerDelta,
    Max,
    Sum,
    Trace,
    cos,
    exp,
    log,
    sin,
    symbols,
)

from symcheck import diag, dot, hessian, kernel, logsumexp, matrix, softmax, vector
from symcheck.kernels.numpy_backend.in_place import Scratch

n, d, K = symbols("n d K", integer=True, positive=True)
i, j, k = symbols("i j k", integer=True)
X, y, w = matrix("X", n, d), vector("y", n), vector("w", d)
Y, W = matrix("Y", n, K), matrix("W", K, d)
samples = (i, 0, n - 1)
logistic = Sum(log(1 + exp(dot(w, X[i]))) - y[i] * dot(w, X[i]), samples)
hat = X * (X.T * X).I * X.T

chance = np.random.default_rng(0)
close = np.testing.assert_allclose


def value_and_grad_code(ours):
    return ours.source.split("def value_and_grad")[1].split("def value_arguments")[0]


def peak_bytes(call, *arrays):
    tracemalloc.start()
    result = call(*arrays)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return result, peak


@pytest.mark.parametrize(
    ("line", "by_hand"),
    [
        (lambda: hat * y, lambda X, y: X @ np.linalg.lstsq(X, y)[0]),
        (lambda: (Identity(n) - hat) ** 2 * y, lambda X, y: y - X @ np.linalg.lstsq(X, y)[0]),
        (lambda: y.T * (Identity(n) - hat) * y, lambda X, y: np.linalg.lstsq(X, y)[1]),
        (lambda: Trace((Identity(n) - hat) * (Identity(n) - hat)), lambda X, y: len(X) - 3),
        (lambda: diag(hat), lambda X, y: np.sum(np.linalg.qr(X)[0] ** 2, axis=1)),
        (lambda: hat[0, 0], lambda X, y: np.sum(np.linalg.qr(X)[0][0] ** 2)),
        (lambda: X.T * diag(y) * X, lambda X, y: X.T * y @ X),
        (lambda: X.T * (diag(y) + Identity(n)).I * y, lambda X, y: X.T @ (y / (y + 1))),
        (lambda: X.T * (diag(y) - y * y.T) * X, lambda X, y: X.T * y @ X - np.outer(y @ X, y @ X)),
        (lambda: X * X.T * X * X.T * y, lambda X, y: X @ (X.T @ X) @ (y @ X)),
        (lambda: X * X.T * X, lambda X, y: X @ (X.T @ X)),
        (lambda: log(Determinant(diag(y))), lambda X, y: np.log(y).sum()),
        (
            lambda: hessian(logsumexp(y), y) * y,
            lambda X, y: (p := np.exp(y) / np.exp(y).sum()) * (y - p @ y),
        ),
        (lambda: Sum(Sum(y[j], (j, 0, i)) ** 2, samples), lambda X, y: np.sum(np.cumsum(y) ** 2)),
    ],
)
def test_no_square_matrix_of_the_samples_is_built(line, by_hand):
    design, targets = chance.normal(size=(3000, 3)), 1 + chance.random(3000)
    found, peak = peak_bytes(kernel(line, [X, y]), design, targets)
    close(found, by_hand(design, targets), rtol=1e-8, atol=1e-11)
    assert peak < 3000**2 / 4


def score(label):
    return Sum(X[i, j] * W[label, j], (j, 0, d - 1))


classes = (k, 0, K - 1)
log_total = log(Sum(exp(score(k)), classes))
SOFTMAX_LOSSES = {
    "one-hot": -Sum(Y[i, k] * log(softmax(W * X[i])[k]), classes, samples),
    "an entry of softmax": -Sum(log(softmax(W * X[i])[y[i]]), samples),
    "a row of W": Sum(log_total - score(y[i]), samples),
    "a delta": -Sum(KroneckerDelta(y[i], k) * log(softmax(W * X[i])[k]), classes, samples),
}


@pytest.mark.parametrize("kind", [np.float64, np.float32, np.int64])
def test_memory_stays_under_a_quarter_of_the_data(kind):
    design, labels = chance.normal(size=(100_000, 50)).astype(kind), np.arange(100_000) % 2
    weights, one_hot = chance.normal(size=(10, 50)) / 7, np.eye(10, dtype=bool)[labels]
    calls = [
        (kernel(logistic, [w, X, y], wrt=w).value_and_grad, weights[0], labels),
        (kernel(hessian(logistic, w), [w, X, y]), weights[0], labels),
        (kernel(SOFTMAX_LOSSES["one-hot"], [W, X, Y], wrt=W).value_and_grad, weights, one_hot),
    ]
    found, peaks = zip(*(peak_bytes(call, at, design, targets) for call, at, targets in calls))
    close(found[0][1], design.T @ (special.expit(design @ weights[0]) - labels))
    close(found[2][1], (special.softmax(design @ weights.T, axis=1) - one_hot).T @ design)
    assert max(peaks) < design.nbytes / 4


@pytest.mark.parametrize("form", SOFTMAX_LOSSES)
def test_softmax_takes_two_products_however_the_label_is_written(form):
    design, labels = chance.normal(size=(9000, 3)), chance.integers(0, 4, 9000)
    weights, one_hot = chance.normal(size=(4, 3)), np.eye(4)[labels]
    target, given = (Y, one_hot) if form == "one-hot" else (y, labels)
    ours = kernel(SOFTMAX_LOSSES[form], [W, X, target], wrt=W)
    value, slope = ours.value_and_grad(weights, design, given)
    logs = special.log_softmax(design @ weights.T, axis=1)
    close(value, -np.sum(one_hot * logs))
    close(slope, (np.exp(logs) - one_hot).T @ design)
    code = value_and_grad_code(ours)
    assert (code.count("times("), code.count("X_rows")) == (2, 3)


def test_a_shared_product_is_looked_up_on_a_diagonal_too():
    gram, design = X * X.T, chance.normal(size=(4, 3))
    rolled = BlockMatrix([[gram[1:, :]], [gram[0, :]]])
    close(kernel(Trace(rolled), [X])(design), np.trace(np.roll(design @ design.T, -1, axis=0)))


def test_one_entry_of_each_row_is_read_without_a_square_matrix():
    chances, labels = 1 + chance.random((9000, 3)), chance.integers(0, 3, 9000)
    ours = kernel(Sum(log(Y[i, y[i]]), samples), [Y, y], wrt=Y)
    (value, slope), peak = peak_bytes(ours.value_and_grad, chances, labels)
    close(value, np.log(chances[range(9000), labels]).sum())
    close(slope, np.eye(3)[labels] / chances)
    assert peak < 20 * chances.nbytes


def test_memory_is_linear_where_groups_grow_with_the_samples():
    rows, effect = 600_000, vector("effect", K)
    design, groups = np.ones((rows, 20)), np.arange(rows) // 3
    ours = kernel(Sum((dot(w, X[i]) - effect[y[i]]) ** 2, samples), [effect, w, X, y], wrt=effect)
    arrays = np.ones(rows // 3), np.zeros(20), design, groups
    (_, slope), peak = peak_bytes(ours.value_and_grad, *arrays)
    close(slope, 6)
    assert peak < design.nbytes / 4


def random_entry(random):
    """Entry (i, k) of a matrix whose parts are used several times, and the same in NumPy."""
    weights, design, targets = (chance.normal(size=shape) for shape in ((2, 3), (5, 3), (5, 2)))
    targets = np.asfortranarray(targets)  # so that a block of it, transposed, is no copy
    parts = [(score(k), design @ weights.T), (Y[i, k], targets)]
    for _ in range(5):
        (p, p0), (q, q0) = random.choices(parts[-4:], k=2)
        total, total0 = Sum(exp(sin(q)), classes), np.exp(np.sin(q0)).sum(axis=1, keepdims=True)
        made = [
            *[(p + q / total, p0 + q0 / total0), (p * sin(q), p0 * np.sin(q0))],
            *[(cos(p) - q, np.cos(p0) - q0), (p - total, p0 - total0), (p / total, p0 / total0)],
            *[(p * total, p0 * total0), (Max(p, q), np.maximum(p0, q0))],
        ]
        parts.append(random.choice(made))
    entry, entries = map(sum, zip(*random.sample(parts, 3)))
    return entry, entries, (weights, design, targets)


def test_working_in_place_changes_no_result_and_no_input(monkeypatch):
    overwritten = 0
    for seed in range(25):
        entry, entries, arrays = random_entry(Random(seed))
        for array in arrays:
            array.flags.writeable = False
        line = Sum(sin(entry), classes, samples)
        ours = kernel(line, [W, X, Y], wrt=W)
        with monkeypatch.context() as patch:
            patch.setattr(Scratch, "spare", lambda self, step: [])
            plain = kernel(line, [W, X, Y], wrt=W)
        overwritten += ours.source != plain.source
        close(ours(*arrays), np.sin(entries).sum())
        for found, wanted in zip(ours.value_and_grad(*arrays), plain.value_and_grad(*arrays)):
            close(found, wanted, atol=1e-12)
    assert overwritten > 15


def test_numpy_keeps_its_settings():
    before = np.getbufsize(), np.geterr()
    kernel(logistic, [w, X, y])([1], [[2]], [1])
    assert (np.getbufsize(), np.geterr()) == before


def test_threads_change_no_digit_and_pass_errors_on(monkeypatch):
    ours = kernel(Sum(log(dot(w, X[i])), samples), [w, X], wrt=w)
    design, found = 1 + chance.random((200_000, 3)), []
    for threads in "12":
        monkeypatch.setenv("OMP_NUM_THREADS", threads)
        value, slope = ours.value_and_grad([1, 2, 3], design)
        found.append([value, *slope])
    assert found[0] == found[1]
    close(value, np.log(design @ [1, 2, 3]).sum())
    design[-9000] = -1
    with pytest.raises(ValueError, match="positive argument"):
        ours([1, 2, 3], design)


def test_a_kernel_serves_several_threads_and_a_forked_process(tmp_path):
    (tmp_path / "model.py").write_text(kernel(logistic, [w, X, y]).source, encoding="utf-8")
    script = """if True:
        import atexit, multiprocessing, numpy as np
        from concurrent.futures import ThreadPoolExecutor
        from model import value
        def loss(_):
            return value([0], np.ones((200_000, 1)), np.ones(200_000))
        with ThreadPoolExecutor(3) as threads:
            print(*threads.map(loss, range(6)))
        with multiprocessing.get_context("fork").Pool(1) as processes:
            print(*processes.map(loss, range(2)))
        atexit.register(lambda: print(loss(0)))
    """
    printed = subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, timeout=60)
    close([*map(float, printed.split())], [200_000 * np.log(2)] * 9)


def test_value_and_gradient_share_their_work():
    both = value_and_grad_code(kernel(logistic, [w, X, y], wrt=w))
    assert (both.count("np.exp("), both.count(" @ "), both.count("over_blocks")) == (1, 2, 1)
