"""How PyTorch and JAX write each operation. The forms have the right derivatives of any order.

`one` is the number 1 as an array, of the type and on the device that the kernel computes with.
"""

from dataclasses import dataclass, replace
from functools import cache
from math import pi, sqrt
from pathlib import Path

from symcheck.errors import Unsupported
from symcheck.kernels.graph.algebra import Number
from symcheck.kernels.graph.nodes import Labels
from symcheck.kernels.writing.expressions import Code, Syntax
from symcheck.kernels.writing.modules import Runtime

# SciPy's functions that both libraries have, then those that are made from them.
_NATIVE = ("gammaln", "erf", "erfc", "erfinv", "expit")
SPECIAL = {
    **{f"special.{name}": f"special.{name}({{0}})" for name in _NATIVE},
    "special.polygamma": "polygamma({0}, {1})",
    "special.gamma": "gamma_of({0})",
    "special.gammasgn": "gamma_sign({0})",
    "special.binom": "binomial({0}, {1})",
    "special.beta": "beta_of({0}, {1})",
    "special.betaln": "log_abs_beta({0}, {1})",
    "special.erfcinv": f"special.ndtri({{0}} / 2) / -{sqrt(2)}",
}
_TEMPLATES = {
    **SPECIAL,
    "pi": f"one * {pi}",
    "euler_gamma": "one * 0.5772156649015329",
    "inf": "one * xp.inf",
    "nan": "one * xp.nan",
    "true": "one > 0",
    "scalar": "one * {0}",
    "as_real": "one * {0}",
    "literal": "converted({0}, one.dtype, one)",
    "position": "positions({0}, one)",
    "delta": "identity({0}, one)",
    "floor_divide": "{0} // {1}",
    "logical_not": "{0} ^ True",
    "sum": "{0}.sum(axis={1})",
    "product": "product_over({0}, {1})",
    "largest": "largest_over({0}, {1})",
    "det": "determinant({0})",
    "chain": "xp.linalg.multi_dot({0})",
    "batched_product": "xp.einsum({0}, {1}, {2})",
    "factorial": "gamma_of({0} + 1)",
    "heaviside": "xp.where({0} == 0, {1}, one * ({0} > 0))",
    "side": "xp.where({0} < 0, -one, one)",
    "ramp": "xp.where({0} < 0, 0, {0})",
    "ramp_down": "xp.where({0} < 0, -{0}, 0)",
    "step": "one * ({0} >= 0)",
    "step_down": "one * ({0} < 0)",
}
# The same values where no derivative is taken. PyTorch's `where` is slow on mixed signs.
_UNSEEN = {
    "decay": "{0}.copysign(-1).exp_()",
    "ramp": "{0}.relu()",
    "ramp_down": "{0}.neg().relu_()",
    "step": "one.copysign({0}).relu_()",
    "step_down": "one.copysign({0}).neg_().relu_()",
    "sigmoid_tail": "{0}.copysign(-1).sigmoid_().copysign_({0})",
}


def is_lacking(operation: str) -> bool:
    return operation.startswith("special.") and operation not in SPECIAL


class _Syntax(Syntax):
    def number(self, value: Number) -> str:
        """A whole number leaves an array of integers as it is."""
        is_small_integer = value.denominator == 1 and -(2**31) < value < 2**31
        return str(value) if is_small_integer else super().number(value)

    def template(self, operation: str, count: int) -> str:
        if is_lacking(operation):
            raise Unsupported(f"{operation.partition('.')[2]}, which PyTorch and JAX lack")
        return super().template(operation, count)

    def contraction(self, bound: Labels, a: Code, b: Code) -> Code:
        """As a stack of 1×1 matrix products, this would take up to fifteen times as long."""
        if {*a.axes} != {*b.axes}:
            return super().contraction(bound, a, b)
        return self.reduction("sum", self.product((1, 1), (a, b), a.axes), bound)


def makes_an_array(operation: str) -> bool:
    """Whether its form in `unseen_by_autograd` is known to give new floats."""
    return operation in _UNSEEN


def unseen_by_autograd(syntax: Syntax) -> Syntax:
    return replace(syntax, templates={**syntax.templates, **_UNSEEN})


@dataclass(frozen=True)
class Library:
    title: str
    imports: str
    syntax: Syntax
    runtime: Runtime


@cache
def library_named(name: str) -> Library:
    folder = Path(__file__).with_name("runtime")
    runtime = Runtime(folder / "shared.py", folder / f"for_{name}.py")
    if name == "torch":
        imports = "import torch\nfrom torch import Tensor as Array\nfrom torch import special"
        own = {"permute_dims": "{0}.permute({1})"}
        return Library(
            "PyTorch", imports, _Syntax("torch", _TEMPLATES | own, runtime.texts), runtime
        )
    imports = (
        "import jax\nimport jax.numpy as jnp\nfrom jax import Array\nfrom jax.scipy import special"
    )
    own = {"abs": "{0} * xp.sign({0})"}  # its own has the slope 1 at 0
    return Library("JAX", imports, _Syntax("jnp", _TEMPLATES | own, runtime.texts), runtime)
