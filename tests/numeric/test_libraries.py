"""The checks take PyTorch and JAX code as it is."""

import numpy as np
import pytest
from sympy import Symbol, exp, log, symbols

from symcheck import InputError, check_function, check_gradient, kernel, matrix, tensor, vector

n, d = symbols("n d", integer=True, positive=True)
z = Symbol("z", real=True)
softplus, point = log(1 + exp(z)), [0.5, -1.0, 2.0]


@pytest.fixture
def torch(needs):
    return needs("torch")


@pytest.fixture
def jax(needs):
    return needs("jax")


def product_with(torch, backward):
    class Product(torch.autograd.Function):
        @staticmethod
        def forward(ctx, a, b):
            ctx.save_for_backward(a, b)
            return a * b.exp()

        @staticmethod
        def backward(ctx, seed):
            return backward(seed, *ctx.saved_tensors)

    return Product


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("shape", [(), (3,)])
def test_the_backward_pass_of_a_custom_function_is_checked(torch, dtype, shape):
    x0 = tuple(torch.full(shape, value, dtype=getattr(torch, dtype)) for value in (0.5, -1.0))
    right = product_with(torch, lambda seed, a, b: (seed * b.exp(), seed * a * b.exp()))
    assert check_gradient(right, x0=x0) and check_gradient(right.apply, None, x0)
    negated = product_with(torch, lambda seed, a, b: (seed * b.exp(), -seed * a * b.exp()))
    assert check_gradient(negated, x0=x0).slip == "the sign of the gradient by x[1]"
    heedless = product_with(torch, lambda seed, a, b: (b.exp(), a * b.exp()))
    assert check_gradient(heedless, x0=x0).verdict == "differs"


def test_a_gradient_that_is_cut_off_differs(torch):
    assert check_gradient(lambda x: x.detach().sum(), x0=torch.tensor(point)).verdict == "differs"


def test_the_functions_get_tensors_like_x0(torch):
    def f(x):
        return torch.logsumexp(x, 0)

    def by_autograd(x):
        f(x).backward()
        return x.grad

    x0 = torch.nn.Parameter(torch.tensor(point))
    assert check_gradient(f, by_autograd, x0) and x0.grad is None
    assert check_gradient(f, lambda x: x.softmax(0), np.array(point))
    assert check_gradient(f, lambda x: x.softmax(0) / 2, x0).slip.endswith("multiplied by 2")
    with pytest.raises(InputError, match="too coarse"):
        check_gradient(f, by_autograd, x0.bfloat16())


def test_a_module_is_checked_by_its_parameters(torch):
    torch.manual_seed(0)
    model, data = torch.nn.Linear(3, 2), torch.tensor([point])
    call = torch.func.functional_call
    assert check_gradient(
        lambda own: call(model, own, data).tanh(), x0=dict(model.named_parameters())
    )


@pytest.mark.parametrize("factor", [1, 2])
def test_a_custom_rule_of_jax_is_checked(jax, factor):
    sine = jax.custom_vjp(lambda x: jax.numpy.sin(x))
    sine.defvjp(lambda x: (sine(x), x), lambda x, seed: (factor * seed * jax.numpy.cos(x),))
    for x0 in (jax.numpy.array(point), np.array(point)):
        assert bool(check_gradient(sine, x0=x0)) == (factor == 1)


def test_jax_gets_its_own_arrays_or_doubles(jax):
    def f(x):
        return (x.at[0].set(1) ** 3).sum()

    assert check_gradient(f, jax.grad(f), jax.numpy.array(point))
    found = check_gradient(jax.nn.logsumexp, lambda x: 1.000001 * jax.nn.softmax(x), point)
    assert found.verdict == "differs"


def test_numpy_code_needs_its_gradient():
    with pytest.raises(InputError, match="without grad"):
        check_gradient(lambda x: float(np.sum(x)), x0=point)
    with pytest.raises(InputError, match="x0="):
        check_gradient(np.sum, point)


def test_pytorch_code_is_compared_with_its_formula(torch):
    assert check_function(lambda z: torch.logaddexp(z, 0 * z), softplus)
    assert check_function(torch.nn.functional.softplus, softplus, [z], dtype=torch.float32)
    assert "huge" in check_function(lambda z: z.exp().log1p(), softplus).summary
    assert "sign" in check_function(lambda z: -torch.logaddexp(z, 0 * z), softplus).slip
    assert check_function(product_with(torch, None), z * exp(t := Symbol("t", real=True)), [z, t])


def test_the_named_library_decides_what_a_method_means(torch):
    def variance(x: torch.Tensor):
        return x.var()

    x = tensor("x", 3)
    unbiased = ((x - x.mean()) ** 2).sum() / 2
    assert check_function(variance, unbiased, extreme=False)
    assert check_function(lambda x: x.var(), unbiased, backend="torch", extreme=False)
    assert not check_function(lambda x: x.var(), unbiased, extreme=False)


def test_a_function_with_single_precision_weights_gets_singles(torch):
    weights, x = torch.tensor([1.0, 2.0]), vector("x", 2)
    assert check_function(lambda x: weights @ x, x[0] + 2 * x[1])


def test_labels_come_as_integers(torch):
    X, y = tensor("X", 2, 3), Symbol("y", integer=True)
    loss = X[0].logsumexp() - X[0, y]
    found = check_function(
        lambda X, y: torch.nn.functional.cross_entropy(X[0], torch.tensor(y)),
        loss,
        [X, y],
        assume=[y >= 0, y < 3],
    )
    assert found


def test_jax_code_is_compared_in_double_precision(jax):
    assert check_function(jax.nn.softplus, softplus, [z], extreme=False)
    assert not check_function(lambda z: 1.000001 * jax.nn.softplus(z), softplus)
    assert not jax.config.jax_enable_x64


@pytest.mark.parametrize("backend", ["torch", "jax"])
def test_a_kernel_is_its_formula(needs, backend):
    needs(backend)
    X, w = matrix("X", n, d), vector("w", d)
    ours = kernel(X * w, [X, w], backend=backend)
    assert check_function(ours, X * w, [X, w], sizes={n: 3, d: 2}, extreme=False)
