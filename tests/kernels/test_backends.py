"""PyTorch and JAX kernels, as their users call them."""

import pickle
import runpy
import subprocess
import sys
from functools import partial
from pathlib import Path

import numpy as np
import pytest
import sympy
from sympy import Abs, Contains, FiniteSet, Max, Piecewise, Q, Sum, exp, floor, log, sqrt, symbols

from symcheck import InputError, dot, kernel, matrix, stop_gradient, tabulate, tensor, vector
from symcheck.cli.arguments import parser
from symcheck.cli.commands import execute
from symcheck.errors import Unsupported
from symcheck.kernels.autodiff_backend.syntax import SPECIAL
from symcheck.language.registry import FUNCTIONS, REGISTRY

LAYERS = runpy.run_path(str(Path(__file__).parents[2] / "benchmarks/layers.py"))["LAYERS"]
n, d = symbols("n d", integer=True, positive=True)
i, m = symbols("i m", integer=True)
z, t = symbols("z t", real=True)
X, y, w, A = matrix("X", n, d), vector("y", n), vector("w", d), matrix("A", d, d)
samples = (i, 0, n - 1)
chance = 1 / (1 + exp(-dot(w, X[i])))
logistic = -Sum(y[i] * log(chance) + (1 - y[i]) * log(1 - chance), samples)

random = np.random.default_rng(0)
X0, w0, y0 = random.normal(size=(7, 3)), random.normal(size=3), np.array([0.0, 1, 1, 0, 1, 0, 0])
close = partial(np.testing.assert_allclose, rtol=1e-10, atol=1e-300)


class Torch:
    def __init__(self, torch):
        self.array = lambda values, dtype="float64": torch.tensor(np.array(values)).to(
            getattr(torch, dtype)
        )
        self.kernel, self.traced = partial(kernel, backend="torch"), self.once
        self.vmap, self.forward, self._torch = torch.vmap, torch.func.jacfwd, torch

    def once(self, function):
        def call(x, *rest):
            found = self.vmap(lambda own: function(own, *rest))(x[None])
            return [each[0] for each in found] if isinstance(found, tuple) else found[0]

        return call

    def slopes(self, function, x, *rest):
        """By each of the library's ways."""
        leaf = x.clone().requires_grad_()
        yield self._torch.autograd.grad(function(leaf, *rest), leaf)[0]
        yield self._torch.func.grad(function)(x, *rest)
        yield self.forward(function)(x, *rest)

    def hessians(self, function, x, *rest):
        for vectorize in (False, True):
            hessian = partial(self._torch.autograd.functional.hessian, vectorize=vectorize)
            yield hessian(lambda own: function(own, *rest), x)
        yield self._torch.func.hessian(function)(x, *rest)


class Jax:
    def __init__(self, jax):
        self.array = lambda values, dtype="float64": jax.numpy.asarray(values, dtype)
        self.kernel, self.traced = partial(kernel, backend="jax"), jax.jit
        self.vmap, self._jax = jax.vmap, jax

    def slopes(self, function, *arrays):
        yield self._jax.grad(self.traced(function))(*arrays)

    def hessians(self, function, *arrays):
        yield self.traced(self._jax.hessian(function))(*arrays)


@pytest.fixture
def torch(needs):
    return needs("torch")


@pytest.fixture(params=["torch", "jax"])
def library(request, needs):
    module = needs(request.param)
    if request.param == "torch":
        yield Torch(module)
    else:
        with module.enable_x64():
            yield Jax(module)


@pytest.mark.parametrize("weights", [w0, 0 * w0], ids=["anywhere", "at 0"])
def test_the_logistic_loss_has_its_gradient_and_hessian(library, weights):
    ours, arrays = (
        library.kernel(logistic, [w, X, y], wrt=w),
        [*map(library.array, (weights, X0, y0))],
    )
    p = 1 / (1 + np.exp(-X0 @ weights))
    close(ours(*arrays), -np.log(np.where(y0, p, 1 - p)).sum())
    for slope in (*library.slopes(ours, *arrays), ours.grad(*arrays)):
        close(slope, X0.T @ (p - y0))
    for hessian in library.hessians(ours, *arrays):
        close(hessian, X0.T * (p * (1 - p)) @ X0)


@pytest.mark.parametrize("dtype", ["float16", "bfloat16", "float32", "float64"])
def test_the_type_is_the_callers_and_extreme_logits_are_right(library, dtype):
    ours, weights = library.kernel(logistic, [w, X, y], wrt=w), library.array([800.0], dtype)
    value, slope = ours.value_and_grad(weights, np.array([[1.0], [-1]]), [1, 1])
    assert value.dtype == slope.dtype == ours(weights, [[1]], [1]).dtype == weights.dtype
    assert (float(value), float(slope[0])) == (800, 1)


def test_a_tiny_loss_and_its_gradient_keep_their_digits(library):
    ours, arrays = (
        library.kernel(logistic, [w, X, y]),
        [library.array([40.0], "float32"), [[1]], [1]],
    )
    close(ours(*arrays), np.exp(-40), rtol=1e-6)
    close(next(library.slopes(lambda x: ours(x, *arrays[1:]), arrays[0])), -np.exp(-40), rtol=1e-6)


def test_the_device_is_the_callers(torch):
    weights = torch.ones(3, device="meta", requires_grad=True)
    value = kernel(logistic + log(w[0]) * sqrt(n), [w, X, y], backend="torch")
    (slope,) = torch.autograd.grad(found := value(weights, X0, y0), weights)
    assert found.is_meta and slope.is_meta


def test_leading_axes_are_batch_axes(library):
    ours, many = library.kernel(logistic, [w, X, y], wrt=w), random.normal(size=(2, 4, 3))
    wanted = [[kernel(logistic, [w, X, y])(each, X0, y0) for each in row] for row in many[:1]]
    weights, design, labels = map(library.array, (many, X0, y0))
    close(ours(weights, design, labels)[:1], wanted)
    close(library.vmap(ours, (0, None, None))(weights[0], design, labels), wanted[0])
    value, slope = ours.value_and_grad(weights[:, :1], design, library.array(np.tile(y0, (5, 1))))
    assert (value.shape, slope.shape) == ((2, 5), (2, 5, 3))
    assert ours(weights[0, :1], design, labels).shape == (1,)


def test_columns_rows_and_unit_axes_keep_their_shapes(library):
    weights, design = library.array(w0), library.array(X0)
    product = library.kernel(X * w, [w, X])
    assert (product(weights, design).shape, product(weights[:, None], design).shape) == (
        (7,),
        (7, 1),
    )
    assert library.kernel(w.T * X.T, [w, X])(weights, design).shape == (1, 7)
    thin = tensor("thin", n, 1, d)
    for make in (library.kernel, kernel):
        close(make(2 * thin, [thin])(design[:, None]), 2 * X0[:, None])


def test_a_line_of_scalars_acts_on_each_entry(library):
    ours = library.kernel(t * z**2, [z, t], wrt=z)
    value, slope = ours.value_and_grad(library.array([1.0, 3]), 2)
    assert (value.tolist(), slope.tolist()) == ([2, 18], [4, 12])
    for slope in library.slopes(lambda x: ours([1, 3], x).sum(), library.array(2.0)):
        assert slope == 10
    assert library.kernel(z - z + 2, [z])(library.array([1.0, 3])).tolist() == [2, 2]


@pytest.mark.parametrize(
    ("line", "at", "slope", "curvature"),
    [
        (Piecewise((sqrt(z), z > 0), (z**2, True)), 0, 0, 2),
        (Piecewise((z * log(z), z > 0), (3 * z, True)), -1, 3, 0),
        (Piecewise((1 / z, Abs(z) > 1), (exp(z), True)), 0, 1, 1),
        (log(1 + exp(-z)), 0, -0.5, 0.25),
        (log(1 + exp(z)), -0.0, 0.5, 0.25),
        (z - 1 / (1 + exp(z)), 0, 1.25, 0),
        (log(sympy.cosh(z)), 0, 0, 1),
        (log(sympy.cosh(z)), 900, 1, 0),
        (log(exp(z) - 1), 900, 1, 0),
        (z / (exp(z) - 1), 900, 0, 0),
        (Abs(z) + Max(z, 0), 0, 0.5, 0),
        (z**2 * stop_gradient(z), 3, 18, 6),
    ],
    ids=str,
)
def test_derivatives_are_right_where_the_code_branches(library, line, at, slope, curvature):
    ours, point = library.kernel(line, [z]), library.array(float(at))
    close([*library.slopes(ours, point)], slope, atol=1e-15)
    close([*library.hessians(ours, point)], curvature, atol=1e-15)


def test_a_weight_of_zero_hides_a_log_of_zero(library):
    ours, weights = (
        library.kernel(Sum(y[i] * log(X[i, 0]), samples), [X, y]),
        library.array([0.0, 2]),
    )
    design = library.array([[0.0], [0.5]])
    for slope in library.slopes(ours, design, weights):
        close(slope, [[0], [4]])
    for hessian in library.hessians(ours, design, weights):
        close(hessian.reshape(2, 2), [[0, 0], [0, -8]])


def test_a_masked_score_may_be_huge(library):
    scores, values = tensor("S", n, n), tensor("v", n)
    line = (scores.softmax(mask=tabulate(lambda i, j: j <= i, n, n)) @ values).sum()
    ours = library.kernel(line, [scores, values])
    arrays = library.array([[0.0, 1e4], [5, 5]], "float32"), library.array([1.0, 3], "float32")
    assert ours(*arrays) == 3
    for slope in library.slopes(ours, *arrays):
        close(slope, [[0, 0], [-0.5, 0.5]], atol=1e-7)


@pytest.mark.parametrize("function", [f for f in FUNCTIONS if f is not sympy.LambertW], ids=str)
def test_each_function_is_numpys(library, function):
    second = {sympy.polygamma: [1, z], sympy.binomial: [z, 3], sympy.beta: [z, sympy.S(7) / 4]}
    line = function(*second.get(function, [z, 1][: 1 + (function in (Max, sympy.Min))]))
    domain = REGISTRY[function].domain(*line.args)
    points = [x for x in (-2.25, -0.5, 0.25, 0.75, 4.5) if all(own.subs(z, x) for own in domain)]
    wanted = kernel(line, [z], wrt=z).value_and_grad(points)
    found = library.traced(library.kernel(line, [z], wrt=z).value_and_grad)(library.array(points))
    close(found, wanted, rtol=1e-7)


def test_the_tail_of_a_probit_is_right(library):
    line, points = log(1 + sympy.erf(z)), [-1000, -30, -4.1, -3.9, -0.6, 0, 5]
    wanted = kernel(line, [z], wrt=z).value_and_grad(points)
    close(library.kernel(line, [z], wrt=z).value_and_grad(library.array(points)), wanted)


def test_a_function_that_the_libraries_lack_is_expanded_or_refused(library, monkeypatch):
    with pytest.raises(Unsupported, match="lambertw"):
        library.kernel(sympy.LambertW(z))
    monkeypatch.delitem(SPECIAL, "special.erfcinv")
    ours = library.kernel(sympy.erfcinv(z))
    assert "erfinv(1 - z)" in ours.source
    close(ours(library.array(0.5)), 0.4769362762044699)


def test_subscripts_are_integers(library):
    ours = library.kernel(Sum(floor(i / d) * X[i, 0], samples), [X])
    assert library.traced(ours)(library.array(np.ones((99, 49)), "float32")) == 49 + 2
    labelled = library.kernel(w[y[0] - 1], [w, y])
    weights = library.array(np.arange(3000) % 7, "bfloat16")
    assert labelled(weights, np.array([2999])) == 2998 % 7
    assert labelled(weights, library.array([255], "uint8")) == 254 % 7


def test_a_size_may_be_an_argument(library):
    ours = library.kernel(Sum(z**i, (i, 0, m)), [z, m])
    assert [float(x) for x in library.slopes(partial(ours, m=3), library.array(2.0))][0] == 17


def test_least_squares_does_not_square_the_condition_number(library):
    design = np.vander(np.linspace(1, 2, 30), 7)
    for line in ((X.T * X).I * X.T * y, (X.T * X + sympy.Identity(d) / 10**30).I * X.T * y):
        found = library.kernel(line, [X, y])(library.array(design), design.sum(1))
        close(found, np.ones(7), rtol=1e-8)


@pytest.mark.parametrize(
    ("line", "args", "arrays", "message"),
    [
        (logistic, [w, X, y], (w0, X0, y0 + 1), "breaks the assumption"),
        (log(w[0] * w[1]), [w], ([1.0, -1],), "positive argument"),
        (w[y[0]], [w, y], (w0, [3.0]), "out of range"),
        (dot(w, A.I * w), [w, A], (w0, X0[:2].T @ X0[:2]), "singular"),
        (((X.T * X).I * X.T * y)[0, 0], [X, y], (X0[:, [0, 1, 0]], y0), "dependent"),
    ],
    ids=range(5),
)
def test_bad_data_raises_or_while_traced_gives_nan(library, line, args, arrays, message):
    assume = [Contains(y[i], FiniteSet(0, 1))] * (line is logistic)
    ours, arrays = library.kernel(line, args, assume=assume), [*map(library.array, arrays)]
    with pytest.raises(ValueError, match=message):
        ours(*arrays)
    assert np.isnan(np.asarray(library.traced(ours)(*arrays)))


@pytest.mark.parametrize("name", ["positive_definite", "orthogonal", "diagonal", "invertible"])
def test_properties_of_matrices_are_checked(library, name):
    ours = library.kernel(A[0, 0], [A], assume=getattr(Q, name)(A))
    assert ours(library.array(np.eye(2), "float32")) == 1
    with pytest.raises(ValueError, match="assumption"):
        ours(library.array([[1.0, -2], [-2, 4 if name == "invertible" else 1]], "float32"))


def test_bad_arguments_are_named(library):
    ours, weights = library.kernel(logistic, [w, X, y]), library.array(w0)
    for arrays, message in [
        ((weights, X0, y0[:5]), r"y must have shape \(n,\) = \(7,\), but has \(5,\)"),
        ((weights, y0, y0), "X must be a matrix"),
        ((weights, X0 * 1j, y0), "X must hold real numbers"),
        ((weights, X0, ["a"] * 7), "y must be an array of real numbers"),
        ((weights, np.ones((2, 7, 3)), np.ones((3, 7))), "batch axes do not broadcast"),
    ]:
        with pytest.raises(ValueError, match=message):
            ours(*arrays)


@pytest.mark.parametrize("name", LAYERS)
def test_a_layer_is_pytorchs_own_to_second_order(torch, name):
    layer = LAYERS[name]
    ours = kernel(layer.line, layer.args, backend="torch")
    shapes = ([{"B": 2, "n": 4, "d": 3}[size.name] for size in x.shape] for x in layer.args)
    arrays = [torch.tensor(random.uniform(size=shape), requires_grad=True) for shape in shapes]
    arrays[1:] = [torch.tensor([0, 2, 1, 2])] if "entropy" in name else arrays[1:]
    before = [x.detach().clone() for x in arrays]
    torch.testing.assert_close(ours(*arrays), layer.in_torch(torch.nn.functional, *arrays))
    assert torch.autograd.gradcheck(ours, arrays, check_forward_ad=True, check_batched_grad=True)
    assert torch.autograd.gradgradcheck(ours, arrays, check_fwd_over_rev=True)
    ours(*arrays).mul_(2).sum().backward()
    torch.testing.assert_close(arrays, before, rtol=0, atol=0)
    with torch.autocast("cpu"):
        singles = [x.float() if x.requires_grad else x for x in arrays]
        found = ours(*singles)
    found.sum().backward()
    torch.testing.assert_close(found.double(), ours(*arrays), rtol=0.05, atol=0.05)


@pytest.mark.parametrize(
    "loss",
    [
        log(1 + exp(z)) - t * z,
        t * z - log(1 + exp(z)),
        log(1 + exp(-z)) + (1 - t) * z,
        t * (3 * z - log(1 + exp(2 * z))),
        t - log(1 + exp(z)),
        (t - 1 / (1 + exp(-z))) ** 3,
        -1 / (t + log(1 + exp(-z))),
    ],
    ids=str,
)
def test_the_passes_in_place_agree_with_autograd_at_either_zero(torch, loss):
    scores = vector("s", n)
    line = Sum(loss.subs({z: scores[i], t: y[i]}), samples)
    ours = kernel(line, [scores, y], backend="torch")
    arrays = torch.tensor([[-50, -1, -0.0, 0.0, 2, 50], [0.1, 1, 0.3, 0.6, 0.2, 1]]).double()
    given = [x.clone().requires_grad_() for x in arrays]
    slopes, value = torch.func.grad_and_value(ours, (0, 1))(*arrays)
    torch.testing.assert_close(ours(*given), value)
    torch.testing.assert_close(torch.autograd.grad(ours(*given), given), slopes)


def test_a_kernel_compiles_as_one_graph(torch):
    layer = LAYERS["cross-entropy 8192×1000"]
    ours = kernel(layer.line, layer.args, backend="torch")
    compiled = torch.compile(ours, fullgraph=True, dynamic=True, backend="aot_eager")
    for rows in (7, 5):
        scores, labels = torch.tensor(X0[:rows], requires_grad=True), torch.arange(rows) % 3
        slopes = (torch.autograd.grad(each(scores, labels), scores) for each in (compiled, ours))
        torch.testing.assert_close(*slopes)
    value = compiled(scores, labels + 1)
    assert value.isnan() and torch.autograd.grad(value, scores)[0].isnan().all()


def test_names_from_the_user_stay_theirs(library):
    names = symbols("one seed torch jnp solve needs valid sizes", real=True)
    ours = library.kernel(sum(names) * w[0], [w, *names], wrt=names[0])
    assert pickle.loads(pickle.dumps(ours)).grad(library.array([2.0]), *range(8)) == 2


@pytest.mark.parametrize("backend", ["torch", "jax"])
def test_an_exported_module_needs_only_its_library(backend, needs, tmp_path):
    needs(backend)
    (tmp_path / "ridge.py").write_text(
        "from symcheck import Derivation, grad, matrix, norm, vector\n"
        'X, y, w = matrix("X", 2, 2), vector("y", 2), vector("w", 2)\n'
        'a = Derivation("Loss").start(norm(y - X * w) ** 2).eq(norm(X * w - y) ** 2)\n'
        'b = Derivation("Slope").start(grad(norm(w) ** 2, w)).eq(2 * w)\n'
    )
    command = ["export", tmp_path / "ridge.py", "-o", tmp_path / "model.py", "--backend", backend]
    assert execute(parser().parse_args(map(str, command))) == 0
    script = (
        "import sys; sys.modules['symcheck'] = sys.modules['sympy'] = None; import model;"
        "print([x.tolist() for x in model.loss_and_grad([1, 1], [[1, 0], [0, 2]], [0, 0])])"
    )
    run = subprocess.run(
        [sys.executable, "-c", script], cwd=tmp_path, capture_output=True, text=True
    )
    assert run.stdout.strip() == "[5.0, [2.0, 8.0]]", run.stderr


@pytest.mark.parametrize("backend", ["torch", "jax"])
def test_a_missing_library_says_what_to_install(backend, monkeypatch):
    monkeypatch.setitem(sys.modules, backend, None)
    with pytest.raises(ImportError, match=rf"pip install 'symcheck\[{backend}\]'"):
        kernel(z**2, backend=backend)
    with pytest.raises(InputError, match="backend must be"):
        kernel(z**2, backend=backend.upper())
