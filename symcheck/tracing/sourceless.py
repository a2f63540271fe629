"""A function with no source runs as it is, on copies of its names that route their calls."""

import builtins
import dis
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from itertools import pairwise
from types import BuiltinFunctionType, CellType, FunctionType, ModuleType
from typing import Any

from symcheck.language.recovery.source import global_names, with_nested
from symcheck.tracing.rewriting import like
from symcheck.tracing.rules.table import Proxy, rule_for, unrouted
from symcheck.tracing.standins import StandIn
from symcheck.tracing.state import refuse

Route = Callable[[Any], Any]


@dataclass(frozen=True, eq=False)
class _Routed(Proxy):
    route: Route

    def __call__(self, /, *args: Any, **options: Any) -> Any:
        options = {key: unrouted(value) for key, value in options.items()}
        return self.route(self.real)(*map(unrouted, args), **options)

    def __getattr__(self, name: str) -> Any:
        return _routed(getattr(self.real, name), self.route)


def _routed(value: Any, route: Route) -> Any:
    if type(value) is StandIn:
        return value
    is_code = isinstance(value, ModuleType | FunctionType | BuiltinFunctionType)
    is_wrapper = not isinstance(value, type) and hasattr(value, "__wrapped__")
    return _Routed(value, route) if is_code or is_wrapper or rule_for(value) else value


def with_routed_names(function: FunctionType, route: Route) -> FunctionType:
    """The methods of objects are not reached: they meet stand-ins as they are."""
    code, names = function.__code__, vars(builtins) | function.__globals__
    for part in with_nested(code):
        for earlier, step in pairwise(dis.get_instructions(part)):
            is_identity = step.opname == "IS_OP" and earlier.argval is not None
            if is_identity or step.opname == "STORE_GLOBAL":
                refuse(f"`is` or `global` in {code.co_name}, whose source is missing or changed")
    names |= {name: _routed(names[name], route) for name in global_names(code) if name in names}
    importing = {"__import__": lambda *args: _Routed(__import__(*args), route)}
    names["__builtins__"] = vars(builtins) | importing
    cells = list(function.__closure__ or ())
    for place, cell in enumerate(cells):
        with suppress(ValueError):  # an empty cell
            if (routed := _routed(cell.cell_contents, route)) is not cell.cell_contents:
                cells[place] = CellType(routed)
    return like(function, code, names, tuple(cells))
