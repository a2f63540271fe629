"""Distances, covariances and normal densities; and the methods of NumPy's ufuncs."""

from typing import Any

import sympy

from symcheck.tracing.rules import arithmetic as each
from symcheck.tracing.rules import reductions, shapes
from symcheck.tracing.rules.layers import log_sum_exp
from symcheck.tracing.rules.linear_algebra import determinant, inverse, require_definite
from symcheck.tracing.rules.table import rule
from symcheck.tracing.standins import StandIn, lift, require
from symcheck.tracing.state import refuse


def _gaps(a: Any, b: Any) -> StandIn:
    return each.subtract(shapes.expand_dims(a, -2), shapes.expand_dims(b, -3))


@rule("cdist", "distance")
def _distances(a: Any, b: Any, metric: Any = "euclidean") -> StandIn:
    if metric == "sqeuclidean":
        return reductions.total(_gaps(a, b) ** 2, -1)
    order = {"euclidean": 2, "cityblock": 1}.get(metric) or refuse(f"the metric {metric}")
    return reductions.vector_norm(_gaps(a, b), order, -1)


rule("cdist", "torch")(lambda x1, x2, p=2: reductions.vector_norm(_gaps(x1, x2), p, -1))


@rule("cov", "np jnp")
def _covariance(x: Any, *, rowvar: Any = True, bias: Any = False, ddof: Any = None) -> StandIn:
    rows = shapes.permute(x) if rowvar else lift(x)
    if rows.rank != 2:
        refuse("cov of anything but one matrix")
    centred = rows - reductions.mean(rows, 0)
    freedom = lift(shapes.shape(rows)[0]) - (int(not bias) if ddof is None else ddof)
    require(freedom >= 0)
    return shapes.squeeze(shapes.permute(centred) @ centred / freedom)


def _log_two_pi() -> StandIn:
    return each.log(2 * StandIn(sympy.pi))


@rule("norm.logpdf", "stats")
def _normal(x: Any, loc: Any = 0, scale: Any = 1) -> StandIn:
    exponent = each.negative((each.subtract(x, loc) / scale) ** 2 + _log_two_pi()) / 2
    return each.subtract(exponent, each.log(scale))


@rule("norm.cdf", "stats")
def _normal_cdf(x: Any, loc: Any = 0, scale: Any = 1) -> StandIn:
    require(lift(scale) > 0)
    return each.normal_cdf(each.subtract(x, loc) / scale)


rule("norm.pdf", "stats")(lambda x, loc=0, scale=1: each.exp(_normal(x, loc, scale)))


@rule("multivariate_normal.logpdf", "stats")
def _multivariate_normal(x: Any, mean: Any, cov: Any) -> StandIn:
    require_definite(cov)
    gap = each.subtract(x, mean)
    distance = reductions.total(gap @ inverse(cov) * gap, -1)
    return shapes.squeeze(
        -(distance + each.log(determinant(cov)) + shapes.shape(gap)[-1] * _log_two_pi()) / 2
    )


for _name, _reduce in {
    "add": reductions.total,
    "maximum": reductions.largest,
    "logaddexp": log_sum_exp,
}.items():
    rule(f"{_name}.reduce", "np")(
        lambda x, axis=0, *, keepdims=False, _by=_reduce: _by(x, axis, keepdims=keepdims)
    )
for _name, _join in {"add": each.add, "subtract": each.subtract, "multiply": each.multiply}.items():
    rule(f"{_name}.outer", "np")(
        lambda x, y, *, _by=_join: _by(lift(x)[(..., *[None] * lift(y).rank)], y)
    )
