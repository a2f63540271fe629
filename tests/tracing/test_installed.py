"""Losses and layers of real libraries are proved from their installed source, against the formulas
in their documentation. With one operator of that source changed, each is refuted."""

import ast
import inspect
import textwrap
from collections.abc import Callable
from dataclasses import dataclass
from operator import attrgetter
from types import CodeType
from typing import Any

import pytest
from sympy import Abs, Piecewise, Rational, Sum, cosh, exp, log, pi, sqrt, symbols, tanh

import symcheck as s
from symcheck import Derivation, as_tensor, dot, entries, grad, matrix, tensor, trace, vector
from symcheck.tracing.rules.table import rule_for

n, d, h = symbols("n d h", integer=True, positive=True)
i, j = symbols("i j", integer=True)
scale, other_scale = symbols("sigma tau", positive=True)
X, G, S = matrix("X", n, d), matrix("G", n, d), matrix("S", n, n)
x, y, z = (vector(name, n) for name in "xyz")
q, k = tensor("q", n, h, d), tensor("k", n, h, d)
ROWS, COLUMNS = (i, 0, n - 1), (j, 0, d - 1)
SOFTMAX = as_tensor(X).softmax()


def each(formula):
    return entries(lambda i: formula(x[i], y[i]), n)


def sigmoid(t):
    return 1 / (1 + exp(-t))


def normal(t, mean, spread):
    return log(exp(-((t - mean) ** 2) / (2 * spread**2)) / (spread * sqrt(2 * pi)))


def huber(a, b):
    return Piecewise(
        ((a - b) ** 2 / 2, Abs(a - b) <= scale), (scale * (Abs(a - b) - scale / 2), True)
    )


def gelu_slope(gelu):
    return grad(Sum(y[i] * gelu(x[i]), ROWS), x)


def changed_in_place(function, *args):
    function(*args)
    return args[-1]


@dataclass
class Case:
    name: str  # module:function
    symbols: tuple
    formula: Any
    bug: str  # the first operator of this kind becomes an addition, and an addition a subtraction
    call: Callable = lambda module, function, *args: function(*args)
    assume: Any = ()


CASES = [
    Case("optax:l2_loss", (x, y), each(lambda a, b: (a - b) ** 2 / 2), "Mult"),
    Case(
        "optax:huber_loss",
        (x, y, scale),
        each(huber),
        "Add",
        lambda _, f, a, b, c: f(a, b, delta=c),
    ),
    Case("optax:log_cosh", (x, y), each(lambda a, b: log(cosh(a - b))), "Sub"),
    Case(
        "optax:sigmoid_binary_cross_entropy",
        (x, y),
        each(lambda a, b: -b * log(sigmoid(a)) - (1 - b) * log(1 - sigmoid(a))),
        "Sub",
    ),
    Case("optax:softmax_cross_entropy", (X, G), -(as_tensor(G) * SOFTMAX.map(log)).sum(1), "Mult"),
    Case(
        "optax:softmax_cross_entropy_with_integer_labels",
        (X, y),
        entries(lambda i: s.logsumexp(X[i]) - X[i, y[i]], n),
        "Sub",
    ),
    Case("optax:smooth_labels", (X, scale), (1 - scale) * as_tensor(X) + scale / d, "Div"),
    Case(
        "flax.linen:dot_product_attention_weights",
        (q, k),
        (s.einsum("ihd,jhd->hij", q, k) / sqrt(d)).softmax(),
        "Div",
    ),
    Case(
        "jax.scipy.stats:norm.logpdf", (x, y, scale), each(lambda a, b: normal(a, b, scale)), "Mult"
    ),
    Case(
        "torch.nn.functional:gaussian_nll_loss",
        (x, y, z),
        -Sum(normal(y[i], x[i], sqrt(z[i])), ROWS) / n,
        "Div",
        lambda _, f, *args: f(*args, full=True),
        z[i] >= Rational(1, 10**6),
    ),
    Case(
        "torch.distributions:Normal.log_prob",
        (x, y, z),
        entries(lambda i: normal(x[i], y[i], z[i]), n),
        "Sub",
        lambda module, _, value, *parameters: module.Normal(*parameters).log_prob(value),
    ),
    Case(
        "torch.distributions:kl._kl_normal_normal",
        (x, y, scale, other_scale),
        each(
            lambda a, b: (
                log(other_scale / scale)
                + (scale**2 + (a - b) ** 2) / (2 * other_scale**2)
                - Rational(1, 2)
            )
        ),
        "Sub",
        lambda module, _, a, b, c, e: module.kl_divergence(
            module.Normal(a, c + 0 * a), module.Normal(b, e + 0 * b)
        ),
    ),
    Case(
        "torch._decomp.decompositions:_softmax_backward_data",
        (G, X),
        grad((as_tensor(G) * SOFTMAX).sum(), X),
        "Sub",
        lambda _, f, g, scores: f(g, scores.softmax(1), 1, g.dtype),
    ),
    Case(
        "torch._decomp.decompositions:gelu_backward",
        (y, x),
        gelu_slope(
            lambda t: t * (1 + tanh(sqrt(2 / pi) * (t + Rational(44715, 10**6) * t**3))) / 2
        ),
        "Sub",
        lambda _, f, *args: f(*args, "tanh"),
    ),
    Case("scipy.spatial.distance:mahalanobis", (x, y, S), sqrt(dot(x - y, S * (x - y))), "Sub"),
    Case(
        "sklearn.neural_network._base:squared_loss",
        (X, G),
        Sum((X[i, j] - G[i, j]) ** 2, ROWS, COLUMNS) / (2 * n * d),
        "Sub",
    ),
    Case(
        "sklearn.neural_network._base:inplace_softmax",
        (X,),
        SOFTMAX,
        "Div",
        lambda _, *args: changed_in_place(*args),
    ),
    Case("sklearn.utils.extmath:softmax", (X,), SOFTMAX, "Div"),
]


def plant(function, bug, file, monkeypatch):
    """Give the installed function the code of a copy with one operator changed."""
    inner = inspect.unwrap(function)
    tree = ast.parse(textwrap.dedent(inspect.getsource(inner)))
    operations = (node for node in ast.walk(tree) if isinstance(node, ast.BinOp | ast.AugAssign))
    victim = next(node for node in operations if type(node.op).__name__ == bug)
    victim.op = ast.Sub() if bug == "Add" else ast.Add()
    file.write_text(ast.unparse(tree), encoding="utf-8")
    constants = compile(file.read_text("utf-8"), file, "exec").co_consts
    monkeypatch.setattr(inner, "__code__", [c for c in constants if isinstance(c, CodeType)][-1])


@pytest.mark.parametrize("case", CASES, ids=attrgetter("name"))
def test_installed_code_is_proved_and_a_bug_in_it_is_refuted(case, needs, tmp_path, monkeypatch):
    path, _, name = case.name.partition(":")
    module = needs(path)
    function = attrgetter(name)(module)
    library = {"optax": "jax", "flax": "jax", "jax": "jax", "torch": "torch"}.get(
        path.split(".")[0], "numpy"
    )
    assert rule_for(function) is None  # so its source is what gets traced

    def verdict():
        line = trace(
            lambda *args: case.call(module, function, *args), *case.symbols, library=library
        )
        (step,) = Derivation(name, assume=case.assume).start(case.formula).eq(line).check().steps
        return step.verdict, step.reason, step.conditions

    assert verdict() == ("proved", "", ())
    plant(function, case.bug, tmp_path / "planted.py", monkeypatch)
    assert verdict() == ("refuted", "", ())
