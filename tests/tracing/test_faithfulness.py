"""Code that one line cannot describe is refused, and no trace says more than the code does."""

import functools
import inspect
import math
import pickle
import subprocess
import sys

import numpy as np
import pytest
from sympy import Eq, Float, IndexedBase, Rational, Sum, exp, log, pi, sqrt, symbols

from symcheck import (
    Derivation,
    InputError,
    as_tensor,
    entries,
    grad,
    kernel,
    largest,
    matrix,
    tabulate,
    tensor,
    trace,
    vector,
)
from symcheck.printing import text
from symcheck.running.transport import pack
from symcheck.tracing.constants import meant_by
from symcheck.tracing.rules import table

n, d = symbols("n d", integer=True, positive=True)
i, j = symbols("i j", integer=True)
t = symbols("t", real=True)
X, S, x, y, w = matrix("X", n, d), matrix("S", n, n), vector("x", n), vector("y", n), vector("w", d)
TOTAL = Sum(x[i], (i, 0, n - 1))
OUTSIDE = np.zeros(1)


def step(formula, line, assume=()):
    return Derivation("code", assume=assume).start(formula).eq(line).check().steps[0]


def swallowing(x):
    try:
        if len(x) > 50:  # here
            return 0.0
    except:  # noqa: E722
        pass
    return x.sum()


def looping(x):
    total = 0
    for k in range(len(x)):  # here
        total += x[k]
    return total


def matching(x):
    match len(x):
        case int():  # here
            return x.sum()
    return 0.0


def aliasing(x):
    flat = x.reshape(-1, 1)
    flat += 1
    return x.sum()  # here


def truncating(x):
    out = np.zeros(len(x), dtype=int)
    out[:] = x  # here
    return out


def accumulating(x):
    OUTSIDE.fill(x.sum())  # here
    return x


def repeating(x):
    out = np.zeros_like(x)
    out[(x > 0).astype(int) * 0] = x  # here
    return out


def reshaping(x):
    x.shape = (-1, 1)  # here
    return x


def rounding(x):
    try:
        return x.sum() + (round(len(x) / 100) > 0)  # here
    except TypeError:
        return x.sum()


def boxed(x):
    total = alias = np.array(0.0)
    alias += 1e-9 * x[0]
    return x.sum() + total  # here


class Hidden:
    def __getitem__(self, size):
        return 1.0 if isinstance(size, int) else 2.0  # here


REFUSED = [
    *(
        swallowing,
        looping,
        matching,
        aliasing,
        truncating,
        accumulating,
        repeating,
        reshaping,
        rounding,
    ),
    boxed,
    lambda x: x.sum() if len(x) < 100 else 0.0,
    lambda x: x.sum() if x[0] < 1e9 else 0.0,
    lambda x: x.sum() * isinstance(len(x), int),
    lambda x: x.sum() * (type(len(x)) is int),
    lambda x: x.sum() * (len(x) not in {77, 78}),
    lambda x: x.sum() * (x.shape != (77,)),
    lambda x: x.sum() * {77: 0}.get(len(x), 1),
    lambda x: x.sum() * (f"{len(x)}" != "77"),
    lambda x: x.sum() * len(str(x.size)),
    lambda x: x.sum() * ((len(x) == 77) is not True),
    lambda x: x.sum() * len([0] * len(x)),
    lambda x: x.sum() * (1, 1, 1, 1, 1, 2)[len(x)],
    lambda x: x.sum() * (np.random.rand() < 0.999),
    lambda x: x.sum() * bool(np.all(x < 1e9)),
    lambda x: x.sum() * (range(len(x)) != range(77)),
    lambda x: x.sum() * len(x[x > -1e9]),
    lambda x: sum(each for each in x),
    lambda x: np.sort(x),
    lambda x: x[np.argmax(x)],
    lambda x: np.round(x, 12),
    lambda x: np.where(x < 1e9, x, np.inf),
    lambda x: x.astype(np.uint8),
    lambda x: np.exp(x, where=x < 1e9),
    lambda x: np.linalg.cholesky(np.outer(x, x) + np.eye(len(x))),
]


@pytest.mark.parametrize("function", REFUSED)
def test_what_would_be_frozen_is_refused_at_its_line(function):
    lines, first = inspect.getsourcelines(function)
    marked = next((k for k, line in enumerate(lines) if line.rstrip().endswith("# here")), 0)
    with pytest.raises(InputError, match="cannot trace") as refusal:
        trace(function, x, library="numpy")
    assert (refusal.value.location.file, refusal.value.location.line) == (__file__, first + marked)


def test_a_test_of_type_is_refused_even_in_code_that_is_not_followed():
    with pytest.raises(InputError, match="type of a size"):
        trace(lambda x: x * Hidden()[len(x)], x)


def test_two_sizes_are_neither_equal_nor_unequal():
    with pytest.raises(InputError, match="branch on a size"):
        trace(lambda X: X.T if X.shape[0] == X.shape[1] else X, X)
    with pytest.raises(InputError, match="do not broadcast"):
        trace(lambda X: X - X.mean(axis=1), X)


def test_a_symbol_in_a_size_may_be_zero():
    longer = vector("a", symbols("m", integer=True, nonnegative=True) + 1)
    with pytest.raises(InputError, match="branch"):
        trace(lambda a: a if len(a) > 1 else -a, longer)


def test_a_gradient_keeps_the_nan_of_a_branch_that_is_not_taken(needs):
    jax = needs("jax")

    def hinge(t):
        return jax.numpy.where(t > -100, t + 0 * jax.numpy.sqrt(t + 100), t)

    assert step(1, trace(jax.grad(hinge), t)).verdict in ("conditional", "unknown")


def test_a_branch_that_every_size_takes_and_a_loop_of_fixed_length_are_followed():
    def code(x):
        for _ in range(x.ndim + 1):
            x = x + x if len(x) > 0 and x.shape == (x.size,) else -x
        return x

    assert step(4 * x, trace(code, x)).verdict == "proved"
    assert (
        step(vector("a", 2)[1], trace(lambda a: [2 * v for v in a][-1] / 2, vector("a", 2))).verdict
        == "proved"
    )


def rescued(x):
    try:
        np.linalg.inv(np.diag(x))
    except np.linalg.LinAlgError:
        return 0.0
    return x.sum()


def crashing(x):
    _ = 1 / (len(x) - 77)
    return x.sum()


def checked(x):
    assert len(x) < 100
    return x.sum()


@pytest.mark.parametrize(
    "function",
    [
        *(checked, rescued, crashing),
        lambda x: (x * x / x).sum(),
        lambda x: np.exp(np.log(x)).sum(),
        lambda x: (np.sqrt(x) ** 2).sum(),
        lambda x: ((x ** (1 / 3)) ** 3).sum(),
        lambda x: (x + 0 * np.log(x)).sum(),
        lambda x: x.sum() * (len(x) - 1) / (len(x) - 1),
        lambda x: x.sum() + np.exp(np.log(x[0]) - np.inf),
        lambda x: np.where(np.isnan(np.log(x)), 0, x).sum(),
        lambda x: x[:2].sum() + x[2:].sum() if len(x[:2]) == 2 else 0,
    ],
)
def test_no_side_condition_is_lost(function):
    assert step(TOTAL, trace(function, x)).verdict in ("conditional", "unknown")


def test_a_label_must_be_in_range_since_numpy_counts_a_negative_one_from_the_end():
    picked = trace(lambda w, y: np.arange(len(w))[y], w, y)
    assert step(y, picked).verdict == "conditional"
    labels = tensor("y", n, integer=True)
    picked = trace(lambda w, y: np.arange(len(w))[y], w, labels)
    assert step(labels, picked, [labels[i] >= 0, labels[i] < d]).verdict == "proved"


def test_a_view_sees_what_is_written_to_its_array_and_the_other_way_round():
    def code(X):
        row, same, copied = X[0], X, X.copy()
        same *= 2
        row += 1
        X[:, 0] -= 3
        return row, X[0] - copied[0]

    first, second = trace(code, X)
    marks = entries(lambda j: 1 - 3 * as_tensor(tabulate(lambda j: Eq(j, 0), d))[j], d)
    assert step(2 * X[0] + marks, first).verdict == step(X[0] + marks, second).verdict == "proved"


def test_squeeze_is_traced_where_it_is_proved_harmless_at_size_one():
    assert step(X * w, trace(lambda X, w: (X @ w[:, None]).squeeze(), X, w)).verdict == "proved"
    with pytest.raises(InputError, match="at n = 1 squeeze"):
        trace(lambda x: x.sum() + 1e-9 * x.squeeze().ndim, x)


def test_the_slope_of_a_maximum_is_not_zero_but_its_shift_cancels():
    assert step(grad(trace(lambda x: x.max(), x), x), 0).verdict == "refuted"
    assert step(largest(x), trace(lambda x: x.max(), x)).verdict == "proved"
    shifted = trace(lambda x: x.max() + np.log(np.exp(x - x.max()).sum()), x)
    assert step(log(Sum(exp(x[i]), (i, 0, n - 1))), shifted).verdict == "proved"


def test_a_counterexample_is_an_input_on_which_the_function_is_wrong():
    def variance(x):
        return ((x - x.mean()) ** 2).sum() / (len(x) + 1)

    found = step(Sum((x[i] - TOTAL / n) ** 2, (i, 0, n - 1)) / n, trace(variance, x))
    values = np.array(dict(found.counterexample.point)[x], float).ravel()
    assert found.verdict == "refuted"
    assert variance(values) != pytest.approx(values.var())


def test_a_refutation_that_the_function_does_not_bear_out_is_withdrawn():
    factor = [2.0]
    line = trace(lambda x: factor[0] * x.sum(), x)
    assert step(TOTAL, line).verdict == "refuted"
    factor[0] = 1.0
    assert "does not show it" in step(TOTAL, line).reason
    assert "not at hand" in step(TOTAL, pickle.loads(pack(line))).reason


def test_a_difference_below_rounding_refutes_no_code():
    assert step(exp(t), trace(lambda t: np.exp(t) * (1 + 1e-30), t)).verdict == "unknown"


def test_a_wrong_rule_is_caught_by_the_replay(monkeypatch):
    monkeypatch.setitem(table._rules, ("ndarray", "mean"), table._rules["ndarray", "sum"])
    with pytest.raises(InputError, match="the real function disagrees at n = 3"):
        trace(lambda x: x.mean(), x, library="numpy")


@pytest.mark.parametrize(
    ("digits", "constant"),
    [
        (repr(1 / 3), Rational(1, 3)),
        (repr(math.sqrt(2 * math.pi)), sqrt(2 * pi)),
        (repr(-0.5 * math.log(2 * math.pi)), -log(2 * pi) / 2),
        (repr(0.1 + 0.2), Rational(3, 10)),
        ("0.79788456", sqrt(2 / pi)),
        ("0.70710677", 0.70710677),
        ("3.14159", pi),
        ("0.66666", Rational(2, 3)),
        *(
            (digits, Rational(digits))
            for digits in ("0.7988845608", "1.702", "3.14", "0.99999", "1e-12")
        ),
    ],
)
def test_digits_stand_for_a_constant_only_if_it_rounds_to_them(digits, constant):
    assert getattr(meant := meant_by(digits), "unfolded", lambda: meant)() == (
        Rational(digits) if isinstance(constant, float) else constant
    )


def test_a_formula_may_spell_a_constant_either_way():
    line = trace(lambda t: 0.7978845608 * t, t)
    for constant in (sqrt(2 / pi), Float("0.7978845608"), Rational("0.7978845608")):
        assert step(constant * t, line).verdict == "proved"
    assert step(line, Float("0.7978845608") * t).verdict == "proved"
    twice = trace(lambda t: 0.7978845608 * t * 0.7978845608, t)
    assert "rounding" in step(Rational("0.7978845608") ** 2 * t, twice).reason
    assert step(Rational("0.7978") * t, line).verdict == "refuted"


def test_code_with_no_source_is_traced_and_refused_alike():
    names = {}
    exec(
        "import math, numpy as np\nfrom numpy import exp\n"
        "def scale(x):\n    return math.sqrt(len(x))\n"
        "def f(x):\n    return np.sum(exp(x), dtype=np.float64) / scale(x) / float(3)\n"
        "def g(x):\n    return x * isinstance(len(x), int)\n",
        names,
    )
    assert (
        step(Sum(exp(x[i]), (i, 0, n - 1)) / (3 * sqrt(n)), trace(names["f"], x)).verdict
        == "proved"
    )
    with pytest.raises(InputError, match="<string>:8"):
        trace(names["g"], x)


def test_the_code_that_runs_is_traced_and_not_a_file_that_has_changed(tmp_path):
    file, names = tmp_path / "edited.py", {}
    exec(compile("def f(x):\n    return x.sum() + 1e-9\n", file, "exec"), names)
    file.write_text("def f(x):\n    return x.sum() + 0\n")
    assert step(TOTAL, trace(names["f"], x)).verdict == "refuted"


def test_no_stand_in_stays_behind_in_an_object():
    class Layer:
        seen = 0.0

        def __call__(self, x):
            self.seen = self.seen + x.sum()
            return 2 * x

    assert step(2 * x, trace(layer := Layer(), x)).verdict == "proved"
    assert math.isfinite(layer.seen)


def test_methods_alone_are_not_taken_for_one_library_when_they_fit_two(needs):
    torch = needs("torch")
    names = {"np": np, "torch": torch}
    exec("def f(x): return x.var()\ndef g(x: torch.Tensor): return x.var()", names)
    with pytest.raises(InputError, match="pass library="):
        trace(names["f"], x)
    squares = Sum((x[i] - TOTAL / n) ** 2, (i, 0, n - 1))
    assert step(squares / (n - 1), trace(names["g"], x)).verdict == "proved"
    assert step(squares / n, trace(names["f"], x, library="numpy")).verdict == "proved"


def test_numpy_code_that_is_refused_is_not_read_as_that_of_another_library(needs):
    needs("jax")

    def aliased(x):
        alias = np.asarray(x, dtype=float)
        alias += 1e-9
        return x

    with pytest.raises(InputError, match="share its memory"):
        trace(aliased, x)


def test_the_imports_of_its_module_decide_for_code_that_names_no_library(needs):
    names = {"torch": needs("torch")}
    exec("def f(x): return x.var()\ndef g(x):\n import numpy\n return numpy.abs(x).var()", names)
    assert "n − 1" in text(trace(names["f"], x))
    assert "n − 1" not in text(trace(names["g"], x))


def test_other_arguments_masks_and_families_are_passed_as_they_are():
    A = IndexedBase("A", shape=(n, d), real=True)
    line = trace(functools.partial(np.sum, keepdims=False), A, 1)
    assert step(entries(lambda i: Sum(A[i, j], (j, 0, d - 1)), n), line).verdict == "proved"
    mask = as_tensor(y) > 0
    assert step((mask * x).sum(), trace(lambda x, m: x[m].sum(), x, mask)).verdict == "proved"


def test_a_traced_line_prints_and_compiles_like_any_other():
    line = trace(lambda X, w: np.tanh(X @ w).sum(), X, w)
    assert "tanh" in text(line)
    assert kernel(line, [X, w])(np.eye(2), np.ones(2)) == pytest.approx(2 * math.tanh(1))


def test_the_line_around_a_trace_is_kept_as_written():
    around = Derivation("around").start(TOTAL).eq(t * trace(np.sum, x) / t)
    inside = Derivation("inside").start(TOTAL).eq(lambda: t * trace(np.sum, x) / t)
    assert around.check().verdict == inside.check().verdict == "conditional"
    total = trace(np.sum, x)
    assert Derivation("named").start(TOTAL).eq(total).check().verdict == "proved"


def test_the_trace_of_a_matrix_is_still_its_trace():
    assert step(Sum(S[i, i], (i, 0, n - 1)), trace(S)).verdict == "proved"


def test_tracing_numpy_imports_no_other_library():
    code = (
        "import sys, symcheck; symcheck.trace(lambda x: x.sum(), symcheck.vector('x', 2));"
        "assert not {'torch', 'jax'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
