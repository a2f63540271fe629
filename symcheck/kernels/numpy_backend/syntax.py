"""How NumPy writes each operation."""

from pathlib import Path

from symcheck.kernels.graph.nodes import Labels
from symcheck.kernels.writing.expressions import Code, Syntax
from symcheck.kernels.writing.modules import Runtime

RUNTIME = Runtime(Path(__file__).with_name("runtime.py"))
RESERVED = frozenset(
    [*RUNTIME.texts, "np", "special", "rows", "audited", "Callable", "Decimal", "decimal"]
    + ["KernelPlan", "PlanStep", "PlanFunction"]
)
NUMPY = Syntax(
    "np",
    {
        **{name: f"np.{name}" for name in ("pi", "euler_gamma", "inf", "nan")},
        "true": "np.True_",
        "scalar": "np.float64({0})",
        "literal": "np.array({0})",
        "position": "np.arange({0}, dtype=float)",
        "delta": "np.eye({0})",
        "permute_dims": "{0}.transpose({1})",
        "sum": "{0}.sum(axis={1})",
        "product": "{0}.prod(axis={1})",
        "largest": "{0}.max(axis={1}, initial=-np.inf)",
        "chain": "np.linalg.multi_dot({0})",
        "batched_product": "np.einsum({0}, {1}, {2}, optimize=True)",
        "pow": "np.float_power({0}, {1})",
        "factorial": "special.gamma({0} + 1)",
        "special.binom": "binomial({0}, {1})",
        "special.lambertw": "np.real(special.lambertw({0}))",
        "erfc_hazard": "2 / (np.sqrt(np.pi) * special.erfcx({0}))",
        "damped_expm1": "np.copysign(np.expm1(-np.abs({0})), {0})",
        "weighted_exp": "times_or_zero({0}, np.exp({1}))",
        "side": "np.copysign(1.0, {0})",
        "decay": "np.exp(-np.abs({0}))",
        "ramp": "np.maximum({0}, 0)",
        "step": "0.5 + np.copysign(0.5, {0})",
        "sigmoid_tail": "np.copysign({1} / (1 + {1}), {0})",
        "sigmoid_by_decay": "np.maximum({1}, {0} >= 0) / (1 + {1})",
    },
    RUNTIME.texts,
)


def contraction(bound: Labels, a: Code, b: Code, block: int | None) -> Code:
    """`block` is the label that is cut into blocks. NumPy reduces far faster if that is last."""
    if block is not None and len(a.axes) > 1 and a.axes == b.axes and {*a.axes} == {*bound}:
        return Code(f"np.vecdot({a.text}, {b.text}).sum()")
    if factors := NUMPY.matrix_factors(bound, a, b, last=block):
        left, right = factors
        if len(left.axes) == len(right.axes) == 2 and block in right.axes:
            return NUMPY.call("times", left, right, axes=(left.axes[0], right.axes[1]))
        if len(left.axes) == len(right.axes) == 1 and block is None:
            return NUMPY.call("inner_product", left, right)
    return NUMPY.contraction(bound, a, b)
