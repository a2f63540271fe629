"""Kernels of random lines agree with the evaluator, which shares no code with them.

For a longer campaign: python tests/kernels/test_fuzz.py FIRST_SEED COUNT [torch | jax]
"""

import sys
from collections import Counter
from contextlib import suppress
from random import Random

import numpy as np
import pytest
import sympy
from sympy import IndexedBase, Rational, S, Symbol, symbols

import symcheck as sc
from symcheck.errors import Unsupported
from symcheck.evaluator import Undecided, Undefined, evaluate
from symcheck.language import build
from symcheck.language.admit import admit
from symcheck.language.nodes import Table
from symcheck.language.registry import FUNCTIONS
from symcheck.language.tree import free_symbols, raw

n, d = symbols("n d", integer=True, positive=True)
a, b, s = Symbol("a", real=True), Symbol("b", real=True), Symbol("s", positive=True)
X, A, B = sc.matrix("X", n, d), sc.matrix("A", d, d), sc.matrix("B", n, n)
w, v, y, label = sc.vector("w", d), sc.vector("v", d), sc.vector("y", n), sc.vector("label", n)
x = IndexedBase("x", shape=(n,), real=True)
ARGS = [a, b, s, X, A, B, w, v, y, label, x]
ONE = S.One
COMMON = [sympy.exp, sympy.exp, sympy.tanh, sympy.Abs, sympy.sin, sympy.cosh]
BINARY = [sympy.Max, sympy.Min, sympy.binomial, sympy.beta]


class Lines:
    """Well-shaped random lines. `indices` maps each bound index to the size it stays below."""

    def __init__(self, seed):
        self.random = Random(seed)
        self.made = 0

    def pick(self, *makers):
        return self.random.choice(makers)()

    def size(self):
        return self.random.choice([n, d])

    def index(self):
        self.made += 1
        return Symbol(f"i{self.made}", integer=True)

    def subscript(self, size, indices):
        usable = [i for i, limit in indices.items() if limit == size]
        chance = self.random.random()
        if usable and chance < 0.8:
            return self.random.choice(usable)
        samples = [i for i, limit in indices.items() if limit == n]
        if samples and size == d and chance < 0.95:
            return label[self.random.choice(samples)]
        shorter = [i + 1 for i, limit in indices.items() if limit == size - 1]
        return self.random.choice(
            [S.Zero, ONE, size - 1, *shorter * 4, *(size - 1 - i for i in usable)]
        )

    def scalar(self, depth, indices):
        def part():
            return self.scalar(depth - 1, indices)

        def matrix(rows, columns):
            return self.matrix(rows, columns, depth - 1, indices)

        def positive():
            return self.positive(depth - 1, indices)

        def element():
            rows, columns = self.size(), self.random.choice([n, d, ONE, ONE])
            places = (S.Zero if k == 1 else self.subscript(k, indices) for k in (rows, columns))
            return build.element(matrix(rows, columns), *places)

        size = self.size()
        if depth <= 0:
            numbers = [ONE, S(2), -ONE, Rational(1, 3), a, b, s, n]
            return self.pick(lambda: self.random.choice(numbers), element, element)
        return self.pick(
            *[element, lambda: build.plus(part(), part()), lambda: build.times(part(), part())] * 2,
            *[lambda: self.ranged(build.summation, self.scalar, depth, indices)] * 3,
            lambda: self.ranged(build.product, self.scalar, depth, indices),
            lambda: build.minus(self.random.choice([ONE, part()]), positive()),
            lambda: build.divide(part(), self.pick(part, positive)),
            lambda: build.power(part(), S(self.random.choice([2, 2, 3, -1, -2]))),
            lambda: build.apply(self.random.choice(COMMON), part()),
            lambda: self.any_function(part),
            *[positive, lambda: build.apply(sympy.log, positive())] * 2,
            lambda: build.apply(sympy.log, part()),
            lambda: sc.dot(matrix(size, ONE), matrix(size, ONE)),
            lambda: sc.norm(matrix(size, self.random.choice([d, ONE])), self.random.choice([1, 2])),
            lambda: build.trace(matrix(size, size)),
            lambda: build.determinant(matrix(size, size)),
            lambda: sympy.KroneckerDelta(*(self.subscript(size, indices) for _ in "ij")),
            lambda: self.cases(part),
            lambda: sc.grad(part(), self.random.choice([a, s, w[self.subscript(d, indices)]])),
            lambda: sc.at(sc.grad(part(), a), {a: part(), b: a}),
        )

    def any_function(self, part):
        function = self.random.choice(FUNCTIONS)
        if function is sympy.polygamma:
            return build.apply(function, S(self.random.randrange(3)), part())
        return build.apply(function, *(part() for _ in range(1 + (function in BINARY))))

    def cases(self, part):
        tested = part()
        pairs = [
            (build.apply(sympy.log, tested), build.relation(sympy.Gt, tested, Rational(1, 7))),
            (part(), S.true),
        ]
        return raw(
            sympy.Piecewise,
            *(raw(sympy.functions.elementary.piecewise.ExprCondPair, *p) for p in pairs),
        )

    def positive(self, depth, indices):
        def exponential():
            return build.apply(sympy.exp, self.scalar(depth - 1, indices))

        def part():
            return self.positive(depth - 1, indices)

        if depth <= 0:
            return self.pick(exponential, exponential, lambda: s, lambda: ONE)
        return self.pick(
            exponential,
            lambda: build.divide(ONE, build.plus(ONE, exponential())),
            lambda: build.plus(part(), part()),
            lambda: build.times(part(), part()),
            lambda: build.divide(part(), part()),
            lambda: build.power(part(), self.pick(lambda: S.Half, lambda: self.scalar(0, indices))),
            lambda: build.apply(
                sympy.gamma, build.plus(s, build.power(self.scalar(0, indices), S(2)))
            ),
            lambda: self.ranged(build.summation, self.positive, depth, indices),
            lambda: self.ranged(build.product, self.positive, depth, indices),
        )

    def ranged(self, make, body, depth, indices):
        i, size = self.index(), self.size()
        outer = [j for j, limit in indices.items() if limit == size]
        low, high, below = self.random.choice(
            [(S.Zero, size - 1, size)] * 5
            + [(S.Zero, size - 2, size - 1), (ONE, size - 1, size)]
            + [ends for j in outer for ends in ((S.Zero, j, size), (j + 1, size - 1, size))]
        )
        return make(body(depth - 1, indices | {i: below}), i, low, high)

    def leaf(self, rows, columns, indices):
        if (rows, columns) == (d, ONE):
            return self.pick(lambda: w, lambda: w, lambda: v, lambda: X[self.subscript(n, indices)])
        if (rows, columns) == (n, ONE):
            return self.pick(lambda: y, lambda: X * w, lambda: sc.entries(lambda i: x[i], n))
        if rows == columns and self.random.random() < 0.25:
            return sympy.Identity(rows)
        leaves = {(n, d): X, (d, d): A, (n, n): B}
        return leaves.get((rows, columns)) or build.transpose(self.leaf(columns, rows, indices))

    def matrix(self, rows, columns, depth, indices):
        def part(rows=rows, columns=columns):
            return self.matrix(rows, columns, depth - 1, indices)

        def table():
            i, j = self.index(), self.index()
            inner = indices | {k: size for k, size in ((i, rows), (j, columns)) if size != 1}
            return Table(self.scalar(depth - 1, inner), i, j, rows, columns)

        def term(depth, indices):
            return self.matrix(rows, columns, depth, indices)

        def gram():
            design = part(n, d)
            middle = self.pick(lambda: sympy.Identity(n), lambda: sc.diag(part(n, ONE)))
            square = build.times(build.times(design.T, middle), design)
            square = self.pick(lambda: square, lambda: build.plus(square, s * sympy.Identity(d)))
            solver = build.times(build.times(build.inverse(square), design.T), middle)
            return build.times(solver, part(n, columns))

        def blocks():
            whole = part()
            pieces = (
                build.subscript(whole, (ends, slice(None)))
                for ends in (slice(1, None), slice(0, 1))
            )
            rest, first = (p if p.is_Matrix else sympy.Matrix([p]) for p in pieces)
            return sympy.BlockMatrix([[rest], [first]])

        if depth <= 0:
            return admit(self.leaf(rows, columns, indices))
        inner = self.random.choice([n, d] + [ONE] * (1 not in (rows, columns)))
        makers = [
            *[lambda: build.times(part(rows, inner), part(inner, columns))] * 3,
            lambda: build.plus(part(), part()),
            lambda: build.minus(part(), part()),
            lambda: build.times(self.scalar(depth - 1, indices), part()),
            lambda: build.transpose(part(columns, rows)),
            lambda: build.hadamard(part(), part()),
            lambda: build.apply(self.random.choice(COMMON), part()),
            lambda: self.ranged(build.summation, term, depth, indices),
            table,
            lambda: part(),
        ]
        if rows != 1:
            makers += [lambda: build.times(build.inverse(part(rows, rows)), part()), blocks]
        if rows == d:
            makers += [gram]
        if rows == columns:
            makers += [lambda: sc.diag(part(rows, ONE))]
            makers += [lambda: build.power(part(), S(self.random.choice([2, 3, -1, -2])))]
        if columns == 1:
            makers += [lambda: sc.softmax(part()), lambda: sc.diag(part(rows, rows))]
        if variable := {(d, ONE): w, (n, ONE): y, (d, d): A, (n, d): X}.get((rows, columns)):
            makers += [lambda: sc.grad(self.scalar(depth - 1, indices), variable)]
        if rows != 1 and (inputs := {d: w, n: y}.get(columns)):
            makers += [lambda: sc.jacobian(part(rows, ONE), inputs)]
        return admit(self.pick(*makers))

    def line(self):
        depth = self.random.choice([2, 3, 3, 4])
        if self.random.random() < 0.7:
            return admit(self.scalar(depth, {}))
        return self.matrix(self.size(), self.random.choice([n, d, ONE, ONE]), min(depth, 3), {})


def random_point(seed):
    chance = np.random.default_rng(seed)
    sizes = {n: int(chance.choice([3, 4, 5])), d: int(chance.choice([2, 3]))}
    point = {}
    for symbol in ARGS:
        shape = [int(size.subs(sizes)) for size in getattr(symbol, "shape", ())]
        point[symbol] = chance.uniform(0.2, 1.3, shape) * chance.choice([-1, 1], shape)
    point[s], point[label] = abs(point[s]), chance.integers(0, sizes[d], (sizes[n], 1))
    return point


def exactly(line, point):
    return np.asarray(evaluate(line, point, {x: 0}), dtype=float)


def assert_close(got, line, point):
    """Within rounding, or within what moving the point by a few roundings would do."""
    wanted = exactly(line, point)
    assert np.size(got) == wanted.size
    error = np.abs(np.reshape(got, wanted.shape) - wanted).max()
    if not error <= 1e-9 * max(np.abs(wanted).max(), 1):
        chance = np.random.default_rng(0)
        moved = {
            symbol: value
            if symbol is label
            else value * (1 + 1e-13 * chance.normal(size=np.shape(value)))
            for symbol, value in point.items()
        }
        assert error <= 1e4 * np.abs(exactly(line, moved) - wanted).max(), (got, wanted)


def line_and_point(seed):
    """None if the line has no moderate value there."""
    try:
        line, point = Lines(seed).line(), random_point(seed)
        wanted = exactly(line, point)
    except (Undefined, Undecided, Unsupported, sympy.matrices.exceptions.NonInvertibleMatrixError):
        return None
    return (line, point) if np.abs(wanted).max() < 1e30 else None


def trial(seed):
    """What became of one random line."""
    if not (drawn := line_and_point(seed)):
        return "no value"
    line, point = drawn
    used = [symbol for symbol in ARGS if symbol in free_symbols(line) and symbol not in (label, x)]
    wrt = Random(seed).choice(used) if used and not line.is_Matrix else None
    k = sc.kernel(line, ARGS, wrt=wrt)
    # Two rows at a time, so that every loop runs more than once.
    k = sc.kernels.Kernel(k.source.replace("step = min(", "step = 2 or min("), k.args)
    arrays = [point[symbol] for symbol in ARGS]
    assert_close(k(*arrays), line, point)
    if wrt is not None:
        try:
            exactly(slope := sc.grad(line, wrt), point)
        except (Undefined, Undecided):
            return "value"
        assert_close(k.grad(*arrays), slope, point)
        return "gradient"
    return "value"


@pytest.mark.parametrize("first", range(0, 400, 100))
def test_kernels_of_random_lines_agree_with_the_evaluator(first):
    outcomes = Counter(map(trial, range(first, first + 100)))
    assert outcomes["value"] > 15 and outcomes["gradient"] > 30


def torch_trial(seed):
    """The passes in place, and the steps under autodiff, give the same two derivatives."""
    import torch

    if not (drawn := line_and_point(seed)) or drawn[0].has(sympy.LambertW):
        return "no value"
    line, point = drawn
    k = sc.kernel(line, ARGS, backend="torch")
    arrays = [torch.tensor(point[symbol], requires_grad=symbol is not label) for symbol in ARGS]
    found = k(*arrays)
    assert_close(found.detach().numpy(), line, point)
    if not (used := [at for at, symbol in enumerate(ARGS) if line.has(symbol) and symbol != label]):
        return "value"
    at, weights = Random(seed).choice(used), torch.cos(torch.arange(1.0, found.numel() + 1))
    weights = weights.double().reshape(found.shape)

    def objective(variable):
        return (weights * k(*arrays[:at], variable, *arrays[at + 1 :])).sum()

    def slope_of(value, variable, **options):
        value = value + 0 * variable.sum()
        return torch.autograd.grad(value, variable, **options)[0]

    def slope(variable, **options):
        return slope_of(objective(variable), variable, **options)

    start = arrays[at]
    if not torch.isfinite(first := slope(start)).all():
        return "value"
    assert sc.check_gradient(objective, slope, start).verdict != "differs"
    close = {
        "rtol": 1e-6,
        "atol": 1e-8 * (1 + max(first.abs().max().item(), found.abs().max().item())),
    }
    torch.testing.assert_close(torch.func.grad(objective)(start), first, **close)
    torch.testing.assert_close(followed := slope(start, create_graph=True), first, **close)
    second = slope_of(followed.sum(), start)
    _, by_autodiff = torch.func.jvp(torch.func.grad(objective), (start,), (torch.ones_like(start),))
    close["atol"] += 1e-8 * second.abs().max().item()
    torch.testing.assert_close(by_autodiff, second, **close)
    return "gradient"


def jax_trial(seed):
    import jax

    if not (drawn := line_and_point(seed)) or drawn[0].has(sympy.LambertW):
        return "no value"
    line, point = drawn
    k, arrays = sc.kernel(line, ARGS, backend="jax"), [point[symbol] for symbol in ARGS]
    used = [symbol for symbol in ARGS if symbol in free_symbols(line) and symbol not in (label, x)]
    with jax.enable_x64():
        if line.is_Matrix or not used:
            assert_close(np.asarray(jax.jit(k)(*arrays)), line, point)
            return "value"
        wrt = Random(seed).choice(used)
        value, slope = jax.jit(jax.value_and_grad(k, ARGS.index(wrt)))(*arrays)
    assert_close(np.asarray(value), line, point)
    with suppress(Undefined, Undecided):
        assert_close(np.asarray(slope), sc.grad(line, wrt), point)
        return "gradient"
    return "value"


def test_pytorch_kernels_of_random_lines_have_the_right_derivatives(needs):
    needs("torch")
    assert Counter(map(torch_trial, range(80)))["gradient"] > 40


def test_jax_kernels_of_random_lines_agree_with_the_evaluator(needs):
    needs("jax")
    assert Counter(map(jax_trial, range(30)))["gradient"] > 8


if __name__ == "__main__":
    start, count = map(int, sys.argv[1:3])
    trial = {"numpy": trial, "torch": torch_trial, "jax": jax_trial}[[*sys.argv[3:], "numpy"][0]]
    tally = Counter()
    for seed in range(start, start + count):
        try:
            tally[trial(seed)] += 1
        except Exception as error:
            tally["failed"] += 1
            print(seed, repr(error)[:200])
    print(dict(tally))
