"""False alarms, missing verdicts and the smallest error caught, on generated gradients.

Run: python benchmarks/check_gradient.py [problems per family] [seed]
"""

import sys
import time
import warnings
from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
from scipy import optimize, special

from symcheck import check_gradient

Problem = tuple[Callable, Callable, np.ndarray]
Method = Callable[[Callable, Callable, np.ndarray], str]
ERRORS = [10.0**-power for power in range(1, 14)]
SCALED = 69  # problems that are also tried with each of those errors: three of each family


def least_squares(rng: np.random.Generator, spread: float = 0, dtype: type = float) -> Problem:
    scales = 10.0 ** rng.uniform(-spread, spread, 3)
    X, y = (rng.normal(size=(30, 3)) * scales).astype(dtype), rng.normal(size=30).astype(dtype)
    start = (rng.normal(size=3) / scales).astype(dtype)
    return lambda w: np.sum((X @ w - y) ** 2), lambda w: 2 * X.T @ (X @ w - y), start


def logistic(rng: np.random.Generator, size: float = 1, dtype: type = float) -> Problem:
    X, y = (size * rng.normal(size=(30, 3))).astype(dtype), rng.integers(0, 2, 30).astype(dtype)
    return (
        lambda w: np.sum(np.logaddexp(0, X @ w) - y * (X @ w)),
        lambda w: X.T @ (special.expit(X @ w) - y),
        rng.normal(size=3).astype(dtype),
    )


def network(rng: np.random.Generator, dtype: type = float) -> Problem:
    """A ReLU layer of 240 weights, so that it is checked along random directions."""
    X, v = rng.normal(size=(20, 12)).astype(dtype), rng.normal(size=20).astype(dtype)

    def outputs(w: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        hidden = np.maximum(X @ w.reshape(12, 20), 0)
        return hidden @ v, hidden > 0

    return (
        lambda w: np.sum(outputs(w)[0] ** 2) / 2,
        lambda w: (X.T @ (np.outer(outputs(w)[0], v) * outputs(w)[1])).ravel(),
        rng.normal(size=240).astype(dtype),
    )


def log_determinant(rng: np.random.Generator) -> Problem:
    u, _, vt = np.linalg.svd(rng.normal(size=(3, 3)))
    return (
        lambda a: np.linalg.slogdet(a.reshape(3, 3))[1],
        lambda a: np.linalg.inv(a.reshape(3, 3)).T.ravel(),
        (u * 10.0 ** rng.uniform(-3, 3, 3) @ vt).ravel(),
    )


def families(rng: np.random.Generator) -> Iterator[tuple[str, Problem]]:
    """One correct gradient of each kind."""
    f, grad, x = logistic(rng)
    far, scale = 10.0 ** rng.uniform(3, 12), 10.0 ** rng.uniform(-100, 100)
    noise, digits = 10.0 ** rng.uniform(-12, -4), int(rng.integers(3, 10))
    yield "least squares", least_squares(rng)
    yield "logistic", logistic(rng)
    yield "large logits", logistic(rng, size=10 ** rng.uniform(1, 3))
    yield "badly scaled", least_squares(rng, spread=8)
    yield "huge or tiny f", (lambda w: scale * f(w), lambda w: scale * grad(w), x)
    yield "huge or tiny x", (lambda w: f(w / scale), lambda w: grad(w / scale) / scale, x * scale)
    yield "large offset", (lambda w: far + f(w), grad, x)
    yield "cancelled offset", (lambda w: (far + f(w)) - far, grad, x)
    yield "far from 0", (lambda w: f(w - far), lambda w: grad(w - far), x + far)
    yield "noisy", (lambda w: f(w) + noise * rng.normal(), grad, x)
    yield "rounded", (lambda w: round(f(w), digits), grad, x)
    yield "float32", logistic(rng, dtype=np.float32)
    single, single_grad, _ = least_squares(rng, dtype=np.float32)
    yield "float32 inside", (
        lambda w: float(single(w.astype(np.float32))) + w @ w,
        lambda w: single_grad(w.astype(np.float32)) + 2 * w,
        x,
    )  # fmt: skip
    yield "near an edge", (
        lambda p: np.sum(p * np.log(p)), lambda p: np.log(p) + 1, 10.0 ** rng.uniform(-9, 0, 3)
    )  # fmt: skip
    yield "near a kink", (lambda w: np.sum(np.abs(w)), np.sign, x * 10.0 ** rng.uniform(-8, 0, 3))
    yield "oscillating", (lambda w: np.sum(np.sin(far * w)), lambda w: far * np.cos(far * w), x)
    yield "steep", (lambda w: np.sum(np.exp(w)), np.exp, rng.uniform(-600, 600) + x)
    yield "saturated", (
        lambda z: np.sum(np.logaddexp(0, -z)), lambda z: special.expit(z) - 1,
        rng.uniform(5, 45) + x,
    )  # fmt: skip
    yield "Rosenbrock", (optimize.rosen, optimize.rosen_der, 1 + x * 10.0 ** rng.uniform(-6, 1))
    yield "log-sum-exp", (special.logsumexp, special.softmax, x * 10.0 ** rng.uniform(0, 3))
    yield "log determinant", log_determinant(rng)
    yield "network", network(rng)
    yield "float32 network", network(rng, np.float32)


def central(f: Callable, grad: Callable, x: np.ndarray) -> str:
    """The step and tolerances that torch.autograd.gradcheck uses by default."""
    steps = 1e-6 * np.eye(x.size, dtype=x.dtype)
    slopes = [(f(x + step) - f(x - step)) / 2e-6 for step in steps]
    return "agrees" if np.allclose(grad(x), slopes, rtol=1e-3, atol=1e-5) else "differs"


def scipy_check(f: Callable, grad: Callable, x: np.ndarray) -> str:
    """check_grad gives a distance and no verdict; this accepts a relative distance of 1e-4."""
    distance = optimize.check_grad(f, grad, x, direction="all" if x.size < 1000 else "random")
    return "agrees" if distance <= 1e-4 * np.linalg.norm(grad(x)) else "differs"


def measure(name: str, method: Method, problems: list[tuple[str, Problem]]) -> Counter:
    """Print one row, and count the correct gradients that were not accepted, by family."""
    began = time.process_time()
    verdicts = [method(*problem) for _, problem in problems]
    milliseconds = 1e3 * (time.process_time() - began) / len(problems)
    flips, smallest = 0, []
    for place, ((_, (f, grad, x)), verdict) in enumerate(zip(problems, verdicts)):

        def wrong_by(error: float) -> str:
            return method(f, lambda w: grad(w) * (1 + error), x)  # noqa: B023

        flips += wrong_by(-2) == "agrees" and np.any(grad(x) != 0)
        if verdict == "agrees" and place < SCALED:
            missed = next((at for at, e in enumerate(ERRORS) if wrong_by(e) != "differs"), None)
            smallest.append([1.0, *ERRORS][-1 if missed is None else missed])
    counts = Counter(verdicts)
    print(
        f"| {name} | {counts['differs']} | {counts['inconclusive']} | {flips} "
        f"| {np.median(smallest):.0e} | {milliseconds:.1f} |"
    )
    return Counter(
        f"{kind} ({got})" for (kind, _), got in zip(problems, verdicts) if got != "agrees"
    )


def at_scale(size: int = 10**6) -> None:
    """One component of a large gradient is wrong by 1%."""
    x, centre = np.random.default_rng(0).normal(size=(2, size))
    print(f"\n| {size:,} parameters | correct | one component 1% off | seconds each |")
    print("|---|---|---|---|")
    for name, method in (("check_gradient", guarded), ("scipy check_grad", scipy_check)):
        verdicts, seconds = [], []
        for factor in (1, np.where(np.arange(size) == size // 3, 1.01, 1)):
            began = time.process_time()
            verdicts.append(method(partial(_bowl, centre), partial(_slope, centre, factor), x))
            seconds.append(f"{time.process_time() - began:.2f}")
        print(f"| {name} | {' | '.join(verdicts)} | {', '.join(seconds)} |")


def _bowl(centre: np.ndarray, x: np.ndarray) -> float:
    return np.sum((x - centre) ** 2)


def _slope(centre: np.ndarray, factor: np.ndarray, x: np.ndarray) -> np.ndarray:
    return 2 * (x - centre) * factor


def guarded(f: Callable, grad: Callable, x: np.ndarray) -> str:
    return check_gradient(f, grad, x).verdict


def main(count: int = 30, seed: int = 0) -> None:
    warnings.simplefilter("ignore")
    rng = np.random.default_rng(seed)
    problems = [problem for _ in range(count) for problem in families(rng)]
    print(
        f"| {len(problems)} correct gradients | false alarms | no verdict | sign flips accepted "
        "| median smallest error caught | ms each |\n|---|---|---|---|---|---|"
    )
    missed = measure("check_gradient", guarded, problems)
    measure("scipy check_grad", scipy_check, problems)
    measure("central differences", central, problems)
    print("\nNot accepted by check_gradient:", ", ".join(f"{n} {k}" for k, n in missed.items()))
    at_scale()


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
