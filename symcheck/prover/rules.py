"""The register of rules. Each states its mathematics and its side condition in its docstring.

A rule returns None or False where it does not apply. A proof records the rules that did, so that
a report can name them, and one property test can cover them all.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import wraps
from inspect import unwrap
from typing import Any, TypeVar, cast

F = TypeVar("F", bound=Callable[..., Any])


@dataclass(frozen=True)
class Rule:
    name: str
    statement: str
    notable: bool  # worth naming in a report, unlike plain algebra
    is_tactic: bool
    function: Callable[..., Any]


RULES: dict[str, Rule] = {}


def rule(name: str, notable: bool = False) -> Callable[[F], F]:
    """Register a function whose first argument is the Context."""

    def register(function: F) -> F:
        RULES[name] = Rule(
            name, function.__doc__ or "", notable, ".tactics." in function.__module__, function
        )

        @wraps(function)
        def recorded(context: Any, *args: Any) -> Any:
            result = function(context, *args)
            if result is not None and result is not False:
                context.trace.rules[name] = None
            return result

        return cast(F, recorded)

    return register


def name_of(registered: Callable[..., Any]) -> str:
    return next(name for name, own in RULES.items() if own.function is unwrap(registered))
