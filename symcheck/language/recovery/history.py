"""The inputs of an interactive session so far."""

import ast
import inspect
import sys
from collections.abc import Mapping
from dataclasses import replace
from functools import lru_cache
from types import CodeType
from typing import Any

from symcheck.language.recovery.bindings import END, Binding, bindings_in
from symcheck.language.recovery.bytecode import listing_of

_PROMPTS = ("<stdin", "<console>", "<python-input")
_typed: list[CodeType] = []


def is_at_prompt(code: CodeType) -> bool:
    return bool(_typed) and code.co_filename.startswith(_PROMPTS)


def earlier_bindings(code: CodeType | None, namespace: Mapping[str, Any]) -> list[Binding]:
    """Those of the inputs before the running one, at places before any of its own."""
    if isinstance(cells := namespace.get("_ih"), list):  # IPython's record
        inputs = [_in_cell(cell) for cell in cells[: -1 if code else None]]
    elif _typed and (code is None or is_at_prompt(code)):
        inputs = [tuple(listing_of(each).bindings) for each in _typed if each is not code]
    else:
        return []
    found = [binding for bindings in inputs for binding in bindings]
    return [
        replace(b, place=(-1, k + 1), certain_until=END if b.certain_until == END else (-1, k + 1))
        for k, b in enumerate(found)
    ]


@lru_cache(maxsize=1 << 10)
def _in_cell(text: str) -> tuple[Binding, ...]:
    try:
        return bindings_in(ast.parse(text))
    except (SyntaxError, ValueError):
        return ()


def _note(event: str, args: tuple[Any, ...]) -> None:
    if event == "exec" and getattr(args[0], "co_filename", "").startswith(_PROMPTS):
        _typed.append(args[0])


def _start_recording() -> None:
    """Python's own prompt keeps no record of its inputs, so we do, from our import on."""
    frame = inspect.currentframe()
    while frame:
        _note("exec", (frame.f_code,))
        frame = frame.f_back
    if _typed or sys.flags.interactive:
        sys.addaudithook(_note)


_start_recording()
