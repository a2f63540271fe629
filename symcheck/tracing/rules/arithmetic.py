"""Operations entry by entry."""

from collections.abc import Callable
from typing import Any

import sympy
from sympy import Expr, S

from symcheck.language import build
from symcheck.language.registry import REGISTRY
from symcheck.language.tree import evaluated, is_polynomial
from symcheck.tracing import entries
from symcheck.tracing.entries import ZERO, indicator, truth
from symcheck.tracing.rules.table import ARRAYS, NUMPY_LIKE, SPECIAL, TORCH, TORCH_LIKE, Rule, rule
from symcheck.tracing.standins import StandIn, entrywise, lift, of_kind, require
from symcheck.tracing.state import Kind, current, refuse

EVERYWHERE = f"{ARRAYS} {SPECIAL} lax math"


def _are_truths(*values: Any) -> bool:
    """Arrays of them add as `or` does, and Python's own as integers."""
    arrays = [lift(value, selected=True) for value in values]
    return all(a.kind is Kind.BOOL for a in arrays) and not all(a.is_number for a in arrays)


def _counting(operation: entries.Operation, *values: Any) -> StandIn:
    kinds = (lift(value, selected=True).kind for value in values)
    return entrywise(operation, *values, kind=max(Kind.INT, *kinds))


def real(operation: entries.Operation, *values: Any) -> StandIn:
    return entrywise(operation, *values, kind=Kind.REAL)


@rule("add", f"{ARRAYS} lax")
def add(x: Any, other: Any, *, alpha: Any = None) -> StandIn:
    if _are_truths(x, other):
        return logical_or(x, other)
    return _counting(entries.plus, x, other if alpha is None else multiply(alpha, other))


@rule("subtract sub", f"{ARRAYS} lax")
def subtract(x: Any, other: Any, *, alpha: Any = None) -> StandIn:
    return _counting(entries.minus, x, other if alpha is None else multiply(alpha, other))


@rule("multiply mul", f"{ARRAYS} lax")
def multiply(x: Any, other: Any) -> StandIn:
    return logical_and(x, other) if _are_truths(x, other) else _counting(entries.times, x, other)


@rule("divide true_divide div")
def divide(x: Any, other: Any) -> StandIn:
    return real(entries.divide, x, other)


@rule("div", "lax")
def _divide_reals(x: Any, y: Any) -> StandIn:
    return divide(x, y) if lift(x).kind is Kind.REAL else refuse("lax.div of integers")


@rule("floor_divide")
def floor_divide(x: Any, other: Any) -> StandIn:
    def entry(a: Expr, b: Expr) -> Expr:
        if is_polynomial(a) and is_polynomial(b) and entries.statement(sympy.Gt, b, ZERO) is S.true:
            quotient = sympy.floor(sympy.cancel(evaluated(a) / evaluated(b)))
            if is_polynomial(quotient):
                return quotient
        return build.apply(sympy.floor, build.divide(a, b))

    return _counting(entry, x, other)


@rule("remainder mod")
def _remainder(x: Any, other: Any) -> StandIn:
    return subtract(x, multiply(other, floor_divide(x, other)))


@rule("power pow", f"{ARRAYS} lax")
def power(x: Any, exponent: Any) -> StandIn:
    def entry(a: Expr, b: Expr) -> Expr:
        return a**b if a.is_Rational and b in range(65) else build.power(a, b)

    base, exponent = lift(x, selected=True), lift(exponent, selected=True)
    if Kind.REAL in (base.kind, exponent.kind):
        return real(entry, base, exponent)
    if base.is_number and exponent.is_number and (exponent < 0).tensor.body == 1:
        return real(entry, base, exponent)
    require(exponent >= 0)  # or integers give an error, or 0
    return _counting(entry, base, exponent)


rule("integer_pow", "lax")(lambda x, y: power(x, y))
rule("float_power pow", "np jnp math")(lambda x, y: real(build.power, x, y))
rule("pow", "np jnp")(power)
negative: Rule = rule("negative neg", f"{ARRAYS} lax")(lambda x: _counting(entries.negate, x))
rule("positive")(lambda x: x if current().library is TORCH else entrywise(lambda a: a, x))
square: Rule = rule("square", f"{ARRAYS} lax")(lambda x: power(x, 2))
exp: Rule = rule("exp", EVERYWHERE)(lambda x: real(entries.exp, x))
log: Rule = rule("log", f"{ARRAYS} lax")(lambda x: real(entries.log, x))
sqrt: Rule = rule("sqrt", EVERYWHERE)(lambda x: real(lambda a: build.power(a, S.Half), x))
rule("log", "math")(lambda x, base=None: log(x) if base is None else log(x) / log(base))
rule("rsqrt", EVERYWHERE)(lambda x: 1 / sqrt(x))
rule("reciprocal", EVERYWHERE)(
    lambda x: (
        refuse("the reciprocal of integers")
        if lift(x).kind < Kind.REAL and current().library is not TORCH
        else divide(1, x)
    )
)
log1p: Rule = rule("log1p", EVERYWHERE)(lambda x: log(add(1, x)))
rule("expm1", EVERYWHERE)(lambda x: exp(x) - 1)
rule("exp2", EVERYWHERE)(lambda x: real(build.power, 2, x))
rule("log2", EVERYWHERE)(lambda x: log(x) / log(2))
rule("log10", EVERYWHERE)(lambda x: log(x) / log(10))
logaddexp: Rule = rule("logaddexp")(lambda x, other: log(exp(x) + exp(other)))
rule("hypot", f"{ARRAYS} math")(lambda x, other: sqrt(square(x) + square(other)))
rule("addcmul", TORCH_LIKE)(lambda x, a, b, *, value=1: add(x, multiply(a, b), alpha=value))
rule("addcdiv", TORCH_LIKE)(lambda x, a, b, *, value=1: add(x, divide(a, b), alpha=value))
rule("lerp", TORCH_LIKE)(lambda x, end, weight: add(x, subtract(end, x), alpha=weight))


def function(kind: type[Expr], keeps_kind: bool = False) -> Callable[[Any], StandIn]:
    apply = _counting if keeps_kind else real
    return lambda x: apply(lambda a: build.apply(kind, a), x)


_OTHER_NAMES = {
    sympy.Abs: "absolute fabs",
    sympy.sign: "sgn",
    sympy.loggamma: "lgamma",
    **{
        getattr(sympy, f"a{name}"): f"a{name} arc{name}"
        for name in ("sin", "cos", "tan", "sinh", "cosh", "tanh")
    },
}
for _kind, _entry in REGISTRY.items():
    if _entry.arity == 1 and _kind not in (sympy.exp, sympy.log, sympy.LambertW):
        _names = f"{_entry.array.removeprefix('special.')} {_OTHER_NAMES.get(_kind, '')}"
        rule(_names, f"{EVERYWHERE} F nn")(
            function(_kind, keeps_kind=_kind in (sympy.Abs, sympy.sign))
        )

absolute, sign = function(sympy.Abs, keeps_kind=True), function(sympy.sign, keeps_kind=True)
tanh, erf, log_gamma = map(function, (sympy.tanh, sympy.erf, sympy.loggamma))
rule("digamma psi", EVERYWHERE)(lambda x: real(lambda a: build.apply(sympy.polygamma, ZERO, a), x))
rule("betaln", SPECIAL)(lambda a, b: log_gamma(a) + log_gamma(b) - log_gamma(add(a, b)))
normal_cdf: Rule = rule("ndtr", SPECIAL)(lambda x: (1 + erf(x / sqrt(2))) / 2)
rule("log_ndtr", SPECIAL)(lambda x: log(normal_cdf(x)))
maximum: Rule = rule("maximum")(lambda x, other: entrywise(entries.extreme(sympy.Max), x, other))
minimum: Rule = rule("minimum")(lambda x, other: entrywise(entries.extreme(sympy.Min), x, other))
rule("max", "lax")(maximum)
rule("min", "lax")(minimum)


@rule("clip clamp")
def clip(x: Any, min: Any = None, max: Any = None, *, a_min: Any = None, a_max: Any = None) -> Any:
    for bound, limited in ((min, maximum), (a_min, maximum), (max, minimum), (a_max, minimum)):
        x = x if bound is None else limited(x, bound)
    return entrywise(lambda a: a, x)


rule("clamp_min", TORCH_LIKE)(lambda x, min: maximum(x, min))
rule("clamp_max", TORCH_LIKE)(lambda x, max: minimum(x, max))
rule("clamp", "lax")(lambda min, x, max: clip(x, min, max))


def _comparison(kind: Any) -> Callable[[Any, Any], StandIn]:
    return lambda x, other: entrywise(entries.comparison(kind), x, other, kind=Kind.BOOL)


for _names, _relation in {
    **{"less lt": sympy.Lt, "less_equal le": sympy.Le, "greater gt": sympy.Gt},
    **{"greater_equal ge": sympy.Ge, "eq": sympy.Eq, "not_equal ne": sympy.Ne},
}.items():
    rule(_names, f"{ARRAYS} lax")(_comparison(_relation))
rule("equal", NUMPY_LIKE)(_comparison(sympy.Eq))


def _logical(join: Callable[..., Any]) -> Callable[..., StandIn]:
    return lambda *values: entrywise(
        lambda *each: indicator(join(*map(truth, each))), *values, kind=Kind.BOOL
    )


logical_and: Rule = rule("logical_and")(lambda x, other: _logical(entries.conjunction)(x, other))
logical_or: Rule = rule("logical_or")(lambda x, other: _logical(entries.disjunction)(x, other))
logical_not: Rule = rule("logical_not")(lambda x: _logical(entries.denial)(x))
logical_xor: Rule = rule("logical_xor")(lambda x, other: logical_not(x) != logical_not(other))


def as_mask(value: Any) -> StandIn:
    return of_kind(value, Kind.BOOL, "a mask")


for _name, _operation in (("and", logical_and), ("or", logical_or), ("xor", logical_xor)):
    rule(f"bitwise_{_name}", f"{ARRAYS} lax")(
        lambda x, other, *, _join=_operation: _join(as_mask(x), as_mask(other))
    )


@rule("invert bitwise_not")
def _invert(x: Any) -> StandIn:
    return negative(x) - 1 if lift(x, selected=True).is_number else logical_not(as_mask(x))


is_finite: Rule = rule("isfinite", f"{ARRAYS} math")(
    lambda x: entrywise(entries.is_finite, x, kind=Kind.BOOL)
)
rule("isinf", f"{ARRAYS} math")(lambda x: logical_not(is_finite(x)))
rule("isneginf")(lambda x: lift(x) == -float("inf"))
rule("isposinf")(lambda x: lift(x) == float("inf"))
rule("isnan", f"{ARRAYS} math")(
    lambda x: entrywise(lambda a: entries.keeping(ZERO, entries.finite_part(a)), x, kind=Kind.BOOL)
)


@rule("where", "np jnp")
def where(condition: Any, x: Any, y: Any) -> StandIn:
    def entry(test: Expr, a: Expr, b: Expr) -> Expr:
        value = entries.choose(truth(test), a, b)
        if not current().is_differentiating:
            return value
        # Autodiff multiplies the slope of the other branch by 0, which keeps its NaN.
        return entries.plus(value, entries.keeping(ZERO, *map(entries.finite_part, (a, b))))

    return entrywise(entry, condition, x, y, kind=max(lift(v, selected=True).kind for v in (x, y)))


rule("where", "torch")(lambda condition, x, other: where(as_mask(condition), x, other))
rule("where", "Tensor")(lambda x, condition, other: where(as_mask(condition), x, other))
rule("select", "lax")(lambda pred, on_true, on_false: where(as_mask(pred), on_true, on_false))
rule("masked_fill", TORCH_LIKE)(lambda x, mask, value: where(as_mask(mask), stored_as(x, value), x))


rule("heaviside")(lambda x, at_zero: where(lift(x) == 0, at_zero, 1.0 * (lift(x) > 0)))


def stored_as(array: Any, value: Any) -> StandIn:
    """A value, as an array of some kind holds it."""
    stored, kind = lift(value, selected=True), lift(array).kind
    if stored.kind <= kind:
        return stored
    if kind is Kind.BOOL:
        truths: StandIn = stored != 0
        return truths
    if not stored.tensor.body.is_Integer:
        refuse("storing real numbers in an array of integers, which drops their fractions")
    return entrywise(lambda a: a, stored, kind=kind)


@rule("xlogy", f"{SPECIAL} {TORCH_LIKE}")
def xlogy(x: Any, y: Any) -> StandIn:
    return where(lift(x) == 0, real(lambda b: entries.keeping(ZERO, b), y), multiply(x, log(y)))


rule("xlog1py", SPECIAL)(lambda x, y: xlogy(x, add(1, y)))
rule("entr", SPECIAL)(lambda x: -xlogy(x, x))
rule("logit", f"{SPECIAL} {TORCH_LIKE}")(lambda x: log(x / subtract(1, x)))


@rule("rel_entr", "special jax.special")
def _relative_entropy(p: Any, q: Any) -> StandIn:
    require(lift(q) >= 0)
    return where(lift(p) == 0, 0.0, multiply(p, log(divide(p, q))))


rule("kl_div", "special jax.special")(lambda p, q: _relative_entropy(p, q) - p + q)
