"""Runs a function on stand-ins, as code of one library."""

import traceback
from collections.abc import Callable
from contextlib import redirect_stdout, suppress
from dataclasses import dataclass, replace
from functools import partial, reduce
from io import StringIO
from typing import Any

from sympy import Basic, Expr, S

from symcheck.errors import Unsupported
from symcheck.language.nodes import ONE
from symcheck.numeric.libraries import Library
from symcheck.tensors.tensor import Tensor
from symcheck.tracing import entries
from symcheck.tracing.arguments import Argument, leaves, mapped, symbolic
from symcheck.tracing.routing import route
from symcheck.tracing.rules import cholesky
from symcheck.tracing.rules.table import holds_stand_in
from symcheck.tracing.standins import StandIn, lift, require, require_whole, table
from symcheck.tracing.state import ACTIVE, Kind, Run, Stop, located, refuse


@dataclass(frozen=True)
class Execution:
    function: Callable[..., Any]
    arguments: tuple[Any, ...]
    run: Run
    result: Any  # tensors, nested as the function returns them; None after a refusal

    @property
    def zero(self) -> Expr:
        """Defined where the code's own conditions hold."""
        return reduce(entries.plus, dict.fromkeys(self.run.requirements), S.Zero)

    @property
    def outputs(self) -> tuple[Tensor, ...]:
        return tuple(replace(t, body=entries.plus(t.body, self.zero)) for t in leaves(self.result))


def execute(
    function: Callable[..., Any],
    arguments: tuple[Any, ...],
    library: Library,
    ones: tuple[Basic, ...] = (),
) -> Execution:
    """It starts again whenever an array turns out to hold labels. The sizes in `ones` are 1."""
    given = symbolic(arguments)
    kinds = {each.untyped: Kind.REAL for each in given if each.untyped is not None}
    sizes = {size for each in given for size in each.axes if size.is_Symbol}
    sizes |= {s for each in given for s in each.symbols if s.is_Symbol and _is_count(s)}

    def settled(kinds: dict[Basic, Kind]) -> Execution:
        before, run = dict(kinds), Run(library, kinds, frozenset(sizes))
        result = _result(function, arguments, run, ones)
        if kinds != before:
            return settled(kinds)
        return Execution(function, arguments, run, None if run.refusal else result)

    first = settled(dict(kinds))
    # Code may check that labels are integers before it uses them.
    retyped = (settled(kinds | {symbol: Kind.INT}) for symbol in kinds if first.run.has_raised)
    return next((each for each in retyped if not each.run.refusal), first)


def _is_count(symbol: Basic) -> bool:
    return bool(symbol.is_integer and symbol.is_positive)


def _result(function: Any, arguments: tuple[Any, ...], run: Run, ones: tuple[Basic, ...]) -> Any:
    token = ACTIVE.set(run)
    try:
        with suppress(Stop), run.library.doubles(), redirect_stdout(StringIO()):
            stand_ins = mapped(partial(_stand_in, run=run, ones=ones), arguments)
            result = mapped(_output, route(function)(*stand_ins))
            run.requirements = list(map(_finished, run.requirements))
            return result if leaves(result) else refuse("a function that returns nothing")
    except Exception as error:
        run.is_printing, run.has_raised = (
            True,
            isinstance(error, TypeError | AssertionError | ValueError),
        )
        cause = error if isinstance(error, Unsupported) else f"past {type(error).__name__}: {error}"
        frames = reversed(list(traceback.walk_tb(error.__traceback__)))
        run.refusal = run.refusal or located(str(cause), frames)
    finally:
        ACTIVE.reset(token)
        for state, earlier in run.objects.values():
            for name in [name for name, value in state.items() if holds_stand_in(value)]:
                del state[name]
                state.update({name: earlier[name]} if name in earlier else {})
    return None


def _stand_in(argument: Any, run: Run, ones: tuple[Basic, ...]) -> Any:
    if not isinstance(argument, Argument):
        return argument
    value, pinned = argument.value, dict.fromkeys(ones, ONE)
    if not value.rank and value.body in pinned:
        return 1
    tensor = table([size.subs(pinned) for size in value.shape], value.entry)
    kind = run.kinds.get(argument.untyped, argument.kind)
    if kind is Kind.INT and argument.kind is Kind.REAL:
        require_whole(StandIn(tensor))
    if kind is Kind.BOOL and argument.kind is Kind.REAL:
        require((StandIn(tensor) == 0) | (StandIn(tensor) == 1))
    return StandIn(tensor, kind, is_number=not tensor.rank)


def _output(value: Any) -> Tensor:
    tensor = lift(value).tensor
    return replace(tensor, body=_finished(tensor.body))


def _finished(entry: Expr) -> Expr:
    entries.require_finite(entry)
    return cholesky.eliminated(entry)
