"""Activations, normalisation and attention, each by its documented formula."""

from math import inf
from typing import Any

import sympy

from symcheck.errors import ShapeError
from symcheck.tensors.tensor import same_sizes
from symcheck.tracing.rules import arithmetic as each
from symcheck.tracing.rules import shapes
from symcheck.tracing.rules.creation import full
from symcheck.tracing.rules.linear_algebra import matmul
from symcheck.tracing.rules.reductions import mean, total, variance, vector_norm
from symcheck.tracing.rules.table import SPECIAL, TORCH_LIKE, Rule, rule
from symcheck.tracing.standins import StandIn, lift, require
from symcheck.tracing.state import Kind, refuse

_TORCH = f"F {TORCH_LIKE}"
_LINEAR_FROM = 20  # PyTorch's own softplus is x from here on, which is within rounding

sigmoid: Rule = rule("sigmoid expit logistic", f"{_TORCH} {SPECIAL} nn lax")(
    lambda x: 1 / (1 + each.exp(each.negative(x)))
)
log_sigmoid: Rule = rule("logsigmoid log_sigmoid log_expit", "F nn special")(
    lambda x: -each.log1p(each.exp(each.negative(x)))
)
rule("relu", f"{_TORCH} nn")(lambda x: each.maximum(x, 0))
rule("relu6", "F nn")(lambda x: each.clip(x, 0, 6))
rule("silu swish", "F nn")(lambda x: sigmoid(x) * x)
rule("softplus", "nn special")(lambda x: each.log1p(each.exp(x)))
rule("mish", "F nn")(lambda x: each.tanh(each.log1p(each.exp(x))) * x)
rule("hardtanh", "F")(lambda x, min_val=-1, max_val=1: each.clip(x, min_val, max_val))


def _in_place(x: Any, result: StandIn, inplace: Any) -> StandIn:
    return lift(x).assign(result) if inplace else result


@rule("leaky_relu", "F nn")
def _leaky_relu(x: Any, negative_slope: Any = 0.01, inplace: Any = False) -> StandIn:
    return _in_place(x, each.where(lift(x) >= 0, x, each.multiply(negative_slope, x)), inplace)


@rule("elu", "F nn")
def _elu(x: Any, alpha: Any = 1, inplace: Any = False) -> StandIn:
    return _in_place(x, each.where(lift(x) > 0, x, (each.exp(x) - 1) * alpha), inplace)


@rule("softplus", "F")
def _softplus(x: Any, beta: Any = 1, threshold: Any = _LINEAR_FROM) -> StandIn:
    scaled = each.multiply(beta, x)
    smooth = each.divide(each.log1p(each.exp(scaled)), beta)
    return smooth if threshold >= _LINEAR_FROM else each.where(scaled > threshold, x, smooth)


@rule("gelu", "nn")
def _gelu(x: Any, approximate: Any = True) -> Any:
    x = lift(x)
    if not approximate:
        return x * each.normal_cdf(x)
    return x * (1 + each.tanh(each.sqrt(2 / StandIn(sympy.pi)) * (x + 0.044715 * x**3))) / 2


rule("gelu", "F")(lambda x, approximate="none": _gelu(x, approximate == "tanh"))


@rule("logsumexp", "special jax.special nn")
def log_sum_exp(
    x: Any, axis: Any = None, b: Any = None, keepdims: Any = False, *, where: Any = None
) -> StandIn:
    terms = each.exp(x) if b is None else each.exp(x) * b
    return each.log(total(terms, axis, keepdims, where=where))


rule("logsumexp", f"{TORCH_LIKE} torch.special")(
    lambda x, axis, keepdims=False: log_sum_exp(x, axis, keepdims=keepdims)
)


@rule("softmax", "nn")
def softmax(x: Any, axis: Any = -1, where: Any = None) -> StandIn:
    weights = each.exp(x if where is None else each.where(where, x, -inf))
    return each.divide(weights, total(weights, axis, True))


@rule("log_softmax", "nn")
def log_softmax(x: Any, axis: Any = -1, where: Any = None) -> StandIn:
    x = x if where is None else each.where(where, x, -inf)
    return each.subtract(x, log_sum_exp(x, axis, keepdims=True))


def _stated(axis: Any) -> Any:
    return refuse("softmax with no dim") if axis is None else axis


rule("softmax", "special")(lambda x, axis=None: softmax(x, axis))
rule("log_softmax", "special")(lambda x, axis=None: log_softmax(x, axis))
rule("softmax", f"{_TORCH} torch.special")(lambda x, axis=None: softmax(x, _stated(axis)))
rule("log_softmax", f"{_TORCH} torch.special")(lambda x, axis=None: log_softmax(x, _stated(axis)))


def _affine(x: StandIn, weight: Any, bias: Any) -> StandIn:
    x = x if weight is None else x * weight
    return x if bias is None else x + bias


rule("linear", "F")(
    lambda x, weight, bias=None: _affine(matmul(x, shapes.permute(weight)), None, bias)
)


def _last_axes(x: Any, normalized_shape: Any) -> range:
    sizes = shapes.sizes_from(normalized_shape)
    if not same_sizes(lift(x).sizes[-len(sizes) :], sizes):
        raise ShapeError(f"the shape {lift(x).sizes} does not end in {sizes}")
    return range(-len(sizes), 0)


def _standardised(x: Any, axes: Any, eps: Any) -> StandIn:
    return each.divide(x - mean(x, axes, True), each.sqrt(variance(x, axes, keepdims=True) + eps))


@rule("layer_norm", "F torch")
def _layer_norm(
    x: Any, normalized_shape: Any, weight: Any = None, bias: Any = None, eps: Any = 1e-5
) -> StandIn:
    return _affine(_standardised(x, _last_axes(x, normalized_shape), eps), weight, bias)


@rule("rms_norm", "F torch")
def _rms_norm(x: Any, normalized_shape: Any, weight: Any = None, eps: Any = None) -> StandIn:
    if eps is None:
        refuse("rms_norm with no eps, which then depends on the precision")
    squares = mean(each.square(x), _last_axes(x, normalized_shape), True)
    return _affine(each.divide(x, each.sqrt(squares + eps)), weight, None)


@rule("batch_norm", "F")
def _batch_norm(
    x: Any,
    running_mean: Any,
    running_var: Any,
    weight: Any = None,
    bias: Any = None,
    training: Any = False,
    momentum: Any = 0.1,
    eps: Any = 1e-5,
) -> StandIn:
    x = shapes.move_axis(x, 1, -1)
    if not training:
        x = (x - running_mean) / each.sqrt(each.add(running_var, eps))
    elif running_mean is not None or running_var is not None:
        refuse("batch_norm while it updates its running statistics")
    else:
        require(lift(shapes.shape(x)[:-1].numel()) > 1)  # type: ignore[attr-defined]
        x = _standardised(x, range(x.rank - 1), eps)
    return shapes.move_axis(_affine(x, weight, bias), -1, 1)


@rule("dropout", "F")
def _dropout(x: Any, p: Any = 0.5, training: Any = True, inplace: Any = False) -> Any:
    return refuse("dropout while training, which is random") if training and p != 0 else x


@rule("cosine_similarity", "F torch")
def _cosine_similarity(x1: Any, x2: Any, axis: Any = 1, eps: Any = 1e-8) -> StandIn:
    a, b = (
        x / each.maximum(vector_norm(x, 2, axis, True), eps)
        for x in shapes.broadcast_arrays(x1, x2)
    )
    return total(a * b, axis)


@rule("scaled_dot_product_attention", "F")
def _attention(
    query: Any,
    key: Any,
    value: Any,
    attn_mask: Any = None,
    dropout_p: Any = 0,
    is_causal: Any = False,
    *,
    scale: Any = None,
) -> StandIn:
    scores = _dropout(matmul(query, shapes.swap(key, -1, -2)), dropout_p)
    scores = scores / each.sqrt(shapes.shape(query)[-1]) if scale is None else scores * scale
    if is_causal:
        scores = each.where(shapes.lower(full(shapes.shape(scores)[-2:], True)), scores, -inf)
    if attn_mask is not None:
        is_mask = lift(attn_mask).kind is Kind.BOOL
        scores = each.where(attn_mask, scores, -inf) if is_mask else scores + attn_mask
    return matmul(softmax(scores), value)
