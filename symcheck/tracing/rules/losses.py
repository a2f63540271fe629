"""The losses that PyTorch computes natively, each by its documented formula."""

from typing import Any

from symcheck.tracing.rules import arithmetic as each
from symcheck.tracing.rules import shapes
from symcheck.tracing.rules.indexing import get_item, take_along
from symcheck.tracing.rules.layers import log_sigmoid, log_softmax
from symcheck.tracing.rules.reductions import mean, total
from symcheck.tracing.rules.table import rule
from symcheck.tracing.standins import StandIn, lift, of_kind, require
from symcheck.tracing.state import Kind, refuse

_IGNORED = -100


def _reduced(losses: StandIn, reduction: Any, weight: Any = None) -> StandIn:
    losses = losses if weight is None else losses * weight
    if reduction not in ("none", "sum", "mean"):
        refuse(f"the reduction {reduction}")
    return losses if reduction == "none" else total(losses) if reduction == "sum" else mean(losses)


@rule("mse_loss", "F")
def _squared_error(x: Any, target: Any, *, reduction: Any = "mean") -> StandIn:
    return _reduced(each.square(each.subtract(x, target)), reduction)


@rule("l1_loss", "F")
def _absolute_error(x: Any, target: Any, *, reduction: Any = "mean") -> StandIn:
    return _reduced(abs(each.subtract(x, target)), reduction)


@rule("huber_loss", "F")
def _huber(x: Any, target: Any, reduction: Any = "mean", delta: Any = 1) -> StandIn:
    require(lift(delta) > 0)
    gap = abs(each.subtract(x, target))
    return _reduced(
        each.where(gap < delta, gap**2 / 2, (gap - each.divide(delta, 2)) * delta), reduction
    )


@rule("smooth_l1_loss", "F")
def _smooth_l1(x: Any, target: Any, *, reduction: Any = "mean", beta: Any = 1) -> StandIn:
    return each.divide(_huber(x, target, reduction, beta), beta)


@rule("binary_cross_entropy", "F")
def _binary(x: Any, target: Any, weight: Any = None, *, reduction: Any = "mean") -> StandIn:
    require((lift(target) >= 0) & (lift(target) <= 1))
    losses = -(each.log(x) * target + each.log(1 - lift(x)) * (1 - lift(target)))
    return _reduced(losses, reduction, weight)


@rule("binary_cross_entropy_with_logits", "F")
def _binary_with_logits(
    x: Any, target: Any, weight: Any = None, *, reduction: Any = "mean", pos_weight: Any = None
) -> StandIn:
    positive = log_sigmoid(x) * target * (1 if pos_weight is None else pos_weight)
    return _reduced(-(positive + log_sigmoid(-lift(x)) * (1 - lift(target))), reduction, weight)


@rule("kl_div", "F")
def _divergence(
    x: Any, target: Any, *, reduction: Any = "mean", log_target: Any = False
) -> StandIn:
    target = lift(target)
    losses = (
        each.exp(target) * (target - x) if log_target else each.xlogy(target, target) - target * x
    )
    if reduction == "batchmean":
        return each.divide(total(losses), shapes.shape(x)[0])
    return _reduced(losses, reduction)


def _classes_last(x: Any) -> StandIn:
    return shapes.move_axis(x, min(1, lift(x).rank - 1), -1)


def _by_label(
    scores: StandIn, target: Any, weight: Any, ignore_index: Any, reduction: Any, smoothing: Any
) -> StandIn:
    """With the default `ignore_index`, every label is taken to be a class."""
    target = of_kind(target, Kind.INT, "labels")
    is_default = isinstance(ignore_index, int) and ignore_index == _IGNORED
    counts = lift(True) if is_default else target != ignore_index
    target = each.where(counts, target, 0)
    scores = scores if weight is None else scores * weight
    losses = -take_along(scores, target[..., None], -1)[..., 0]
    if not isinstance(smoothing, int | float) or smoothing:
        require((lift(smoothing) >= 0) & (lift(smoothing) <= 1))
        losses = losses * each.subtract(1, smoothing) - mean(scores, -1) * smoothing
    losses = each.where(counts, losses, 0)
    if reduction != "mean" or is_default and weight is None:
        return _reduced(losses, reduction)
    return each.divide(
        total(losses),
        total(each.where(counts, 1 if weight is None else get_item(weight, target), 0)),
    )


@rule("nll_loss", "F")
def _negative_log_likelihood(
    x: Any,
    target: Any,
    weight: Any = None,
    *,
    ignore_index: Any = _IGNORED,
    reduction: Any = "mean",
) -> StandIn:
    return _by_label(_classes_last(x), target, weight, ignore_index, reduction, 0)


@rule("cross_entropy", "F")
def _cross_entropy(
    x: Any,
    target: Any,
    weight: Any = None,
    *,
    ignore_index: Any = _IGNORED,
    reduction: Any = "mean",
    label_smoothing: Any = 0,
) -> StandIn:
    scores = log_softmax(_classes_last(x))
    if lift(target).rank < scores.rank:
        return _by_label(scores, target, weight, ignore_index, reduction, label_smoothing)
    require((lift(label_smoothing) >= 0) & (lift(label_smoothing) <= 1))
    smoothed = _classes_last(target) * each.subtract(1, label_smoothing)
    smoothed = smoothed + each.divide(label_smoothing, shapes.shape(scores)[-1])
    return _reduced(-total(smoothed * scores * (1 if weight is None else weight), -1), reduction)
