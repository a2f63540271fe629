"""Python's own functions, where a size or a value reaches them."""

import builtins
from collections.abc import Callable
from functools import reduce
from typing import Any

import numpy as np
import sympy

from symcheck.tracing.rules import arithmetic as each
from symcheck.tracing.rules import creation, shapes
from symcheck.tracing.rules.table import example_of, holds_stand_in, rule
from symcheck.tracing.standins import Range, StandIn, entrywise, lift
from symcheck.tracing.state import Kind, refuse


def _only_for_stand_ins(name: str) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    def enter(compute: Callable[..., Any]) -> Callable[..., Any]:
        def either(*args: Any, **options: Any) -> Any:
            if args and any(type(arg) in (StandIn, Range) for arg in args):
                return compute(*args, **options)
            return getattr(builtins, name)(*args, **options)

        rule(name, "python")(either)
        return compute

    return enter


@rule("item", "ndarray Tensor")
def number(x: Any, kind: type | None = None) -> StandIn:
    x = creation.copy(shapes.reshape(x, ()), kind)
    return StandIn(x.tensor, x.kind, is_number=True)


@_only_for_stand_ins("len")
def _length(x: Any) -> Any:
    if not lift(x).rank:
        raise TypeError("a scalar has no length")
    return shapes.shape(x)[0]


@_only_for_stand_ins("range")
def _range(*args: Any) -> Any:
    if all(lift(arg).tensor.body.is_Integer for arg in args):
        return range(*args)
    return Range(creation.arange(*args))


@_only_for_stand_ins("type")
def _type(x: Any) -> type:
    if type(x) is not StandIn or not x.rank and not (x.is_number and x.kind is Kind.REAL):
        refuse("the type of a size or a number")
    return type(example_of(x)) if x.rank else float


@_only_for_stand_ins("sum")
def _sum(items: Any, start: Any = 0) -> Any:
    is_array = type(items) is StandIn and items.rank
    return each.add(start, items.sum(0)) if is_array else builtins.sum(items, start)


def _extreme(name: str, between: Callable[[Any, Any], StandIn]) -> None:
    def compute(*args: Any, **options: Any) -> Any:
        if len(args) == 1 and type(args[0]) is StandIn and args[0].rank == 1 and not options:
            args[0].lock()
            return getattr(args[0], name)().lock()
        items = args if len(args) > 1 else list(args[0])
        if (
            options
            or not holds_stand_in(items)
            or any(isinstance(x, list | tuple) or lift(x).rank for x in items)
        ):
            return getattr(builtins, name)(items, **options)
        # Python gives one of the items itself, so none may change in place from here on.
        return reduce(between, [lift(item).lock() for item in items]).lock()

    rule(name, "python")(compute)


def _integer(kind: type[sympy.Expr]) -> Callable[[Any], Any]:
    return lambda x: entrywise(lambda a: a, each.function(kind)(number(x)), kind=Kind.INT)


_extreme("max", each.maximum)
_extreme("min", each.minimum)
_only_for_stand_ins("float")(lambda x: number(x, float))
_only_for_stand_ins("int")(lambda x: number(x, int))
_only_for_stand_ins("list")(lambda x: x if isinstance(x, Range) else list(x))
_only_for_stand_ins("callable")(lambda x: False)
_only_for_stand_ins("id")(
    lambda x: id(x) if lift(x).rank else refuse("the id of a size or a number")
)
rule("isinstance", "python")(lambda x, kinds: creation.is_instance(x, kinds))
rule("floor", "math")(_integer(sympy.floor))
rule("ceil", "math")(_integer(sympy.ceiling))
for _name in ("eval", "exec"):
    rule(_name, "python")(lambda *args, **options: refuse("code that is made from text"))


@rule("errstate", "np")
def _error_state(**handling: Any) -> Any:
    if not set(handling.values()) <= {"ignore", "warn"}:
        refuse("errstate that raises, which makes a branch of every operation")
    return np.errstate(**handling)
