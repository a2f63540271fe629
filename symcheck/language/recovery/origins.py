"""Follows a value back to the expression that made it, through variables, calls and imports.

Each candidate is evaluated again twice. As Python does it, to see that it gives the very value at
hand; and as written, to see whether anything was lost. A value that lost nothing is left alone.
One that did is replaced by what was written or, if we cannot be sure what that is, is withheld.
"""

from __future__ import annotations

import ast
import builtins
import importlib.util
import inspect
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from operator import is_
from types import CodeType, FrameType, FunctionType, ModuleType
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import executing
import sympy
from sympy import Basic, MatrixBase

from symcheck.language.recovery.bindings import (
    EACH,
    END,
    Binding,
    Place,
    bindings_in,
    loop_bindings,
    start_of,
)
from symcheck.language.recovery.bytecode import listing_of
from symcheck.language.recovery.history import earlier_bindings, is_at_prompt
from symcheck.language.recovery.losses import Withheld, if_it_can, is_changed
from symcheck.language.recovery.replay import Opaque, replay
from symcheck.language.recovery.source import definition_of, is_library
from symcheck.language.tree import is_variable

_ADVICE = "write it in a lambda, or in as_written(lambda: …)"
_DEEPEST = 40  # variables, each made from the next
_CALL_GAP, _CALL_CACHES = 4, 8  # bytes by which a frame's offset may lie before or after its call
_LINES = (Basic, MatrixBase, float, bool, list, tuple, dict)


class Traced(NamedTuple):
    plain: Any
    written: Any  # the very same object, if nothing was lost


_Inputs = dict[tuple[str, FunctionType | None], Traced | None]
_evaluated: WeakKeyDictionary[ast.expr, tuple[_Inputs, Traced | None]] = WeakKeyDictionary()


@dataclass
class Scope:
    """The names of a module or of a running function, at one place in its code."""

    values: Mapping[str, Any]
    bindings: Sequence[Binding] = ()
    now: Place = END
    lines: list[str] = field(default_factory=list)
    frame: FrameType | None = None
    call: ast.Call | None = None  # the one that the frame is making
    _known: dict[tuple[str, Place], Traced] = field(default_factory=dict)
    _depth: int = 0

    def restored(self, value: Any, node: ast.expr) -> Any:
        """The value of an expression that has just been evaluated, with what it lost."""
        parts = node.elts if isinstance(node, ast.List | ast.Tuple) else None
        if parts and type(value) in (list, tuple) and len(parts) == len(value):
            return type(value)(map(self.restored, value, parts))
        with if_it_can():
            return self._among(value, [Binding("", self.now, node)])
        return value

    def require_whole(self, call: ast.Call) -> None:
        """For a call where we cannot tell which argument became what."""
        with if_it_can():
            self._refuse_lossy_parts(call, self.now)

    def traced(self, name: str) -> Traced:
        return self._value_of(name, self.now)

    def _value_of(self, name: str, place: Place) -> Traced:
        if (name, place) not in self._known:
            if self._depth > _DEEPEST:
                raise Opaque
            self._depth += 1
            try:
                self._known[name, place] = self._trace(name, place)
            finally:
                self._depth -= 1
        return self._known[name, place]

    def _trace(self, name: str, place: Place) -> Traced:
        own = [binding for binding in self.bindings if binding.name == name]
        reaching = _reaching(own, place)
        if any(place <= binding.place < self.now and not binding.is_part for binding in own):
            if not reaching or reaching[0].is_part:  # and the value that it had is gone
                raise Opaque
            return next(iter(self._candidates(reaching[0])), None) or _give_up()
        frame = self.frame
        if frame and frame.f_locals is not frame.f_globals and not _is_local(name, frame):
            if name in frame.f_code.co_freevars and name in self.values:
                return _around(frame.f_code, name, self.values[name])
            return _scope_of_module(frame.f_globals).traced(name)
        if name not in self.values:
            return _same(getattr(builtins, name)) if hasattr(builtins, name) else _give_up()
        value = self.values[name]
        if isinstance(value, ModuleType) and _is_the_authors(value):
            return Traced(value, _Members(value))
        is_function = callable(value) and not isinstance(value, Basic | type)
        if is_function or _is_a_result(value) or (isinstance(value, type) and not own):
            return _same(value)
        if not reaching:
            return Traced(value, self._from_elsewhere(name, value))
        return Traced(value, self._among(value, reaching))

    def _among(self, value: Any, bindings: list[Binding]) -> Any:
        """What was written for a value, which one of these bindings made."""
        matches: list[tuple[Binding, Traced]] = []
        others: list[tuple[Binding, Traced]] = []
        for binding in bindings:
            if binding.is_unevaluated and isinstance(value, Basic) and value.has(sympy.MatrixExpr):
                raise Withheld(f"a matrix line built under evaluate(False); {_ADVICE}")
            try:
                for found in self._candidates(binding):
                    fits = not binding.is_part and _are_equal(found.plain, value)
                    (matches if fits else others).append((binding, found))
            except Opaque:
                self._refuse_lossy_parts(binding.value, binding.place)
        for binding, found in others:
            if (binding.is_part or not matches) and is_changed(*found, for_the_worse=True):
                raise _withheld(binding.value)
        changed = [(binding, found) for binding, found in matches if found.written is not found[0]]
        if changed and any(found.written != changed[0][1].written for _, found in matches):
            raise _withheld(changed[0][0].value)
        return changed[0][1].written if changed else value

    def _candidates(self, binding: Binding) -> list[Traced]:
        if binding.module:
            module = self._module(binding.module)
            name = getattr(binding.value, "id", "")
            if module is None or not isinstance(vars(module).get(name), _LINES):
                raise Opaque
            return [_scope_of_module(vars(module)).traced(name)]
        found = [self._evaluate(binding.value, binding.place)]
        for key in binding.path:
            try:
                pairs = [list(map(_item, *each)) for each in found]
                found = [p for each in pairs for p in (each if key is EACH else [each[key]])]
            except (TypeError, IndexError):
                raise Opaque from None
        return found

    def _evaluate(self, node: ast.expr, place: Place) -> Traced:
        """Remembered while its inputs stay the same, as in a loop over a long list of lines."""

        def look_up(name: str, owner: FunctionType | None) -> Traced:
            if (name, owner) not in inputs:
                inputs[name, owner] = None
                inputs[name, owner] = seen_by(owner, name) if owner else self._value_of(name, place)
            return inputs[name, owner] or _give_up()

        inputs: _Inputs = {}
        if node in _evaluated:
            earlier, result = _evaluated[node]
            if all(old and all(map(is_, old, look_up(*key))) for key, old in earlier.items()):
                return result or _give_up()
        try:
            written = replay(node, lambda *key: look_up(*key).written, self.lines)
            result = _item(replay(node, lambda *key: look_up(*key).plain, None), written)
        except Opaque:
            result = None
        _evaluated[node] = inputs, result
        return result or _give_up()

    def _refuse_lossy_parts(self, node: ast.AST, place: Place) -> None:
        for part in ast.iter_child_nodes(node) if not isinstance(node, ast.Lambda) else ():
            try:
                if not isinstance(part, ast.expr):
                    raise Opaque
                if is_changed(*self._evaluate(part, place), for_the_worse=True):
                    raise _withheld(part)
            except Opaque:
                self._refuse_lossy_parts(part, place)

    def _from_elsewhere(self, name: str, value: Any) -> Any:
        """For a name that this code has not assigned: a parameter, or one from `import *`."""
        frame = self.frame
        if frame and frame.f_back and name in _parameters(frame.f_code):
            caller = scope_of(frame.f_back)
            node = caller.call and argument(caller.call, name, _position(name, frame))
            with suppress(Opaque):
                if node and _are_equal((found := caller._evaluate(node, caller.now)).plain, value):
                    return value if found.written is found.plain else found.written
            if node:
                caller._refuse_lossy_parts(node, caller.now)
            elif caller.call and isinstance(value, tuple | dict):  # *args or **options
                caller.require_whole(caller.call)
            return value
        for binding in self.bindings if isinstance(value, _LINES) else ():
            module = self._module(binding.module) if binding.name == "*" else None
            if module and vars(module).get(name) is value:
                return _scope_of_module(vars(module)).traced(name).written
        if frame and is_at_prompt(frame.f_code) and _may_have_lost(name, value):
            raise Withheld(f"{name}, which was made before symcheck was imported; make it again")
        return value

    def _module(self, name: str) -> ModuleType | None:
        package = (self.frame.f_globals if self.frame else self.values).get("__package__")
        with suppress(ImportError):
            module = sys.modules.get(importlib.util.resolve_name(name, package))
            return module if module and _is_the_authors(module) else None
        return None


def scope_of(frame: FrameType) -> Scope:
    """Where a frame now is."""
    with if_it_can():
        return _followed(frame)
    return Scope({**frame.f_globals, **frame.f_locals})


def _followed(frame: FrameType) -> Scope:
    code, values = frame.f_code, {**frame.f_globals, **frame.f_locals}
    if is_library(frame.f_globals.get("__name__")) and not code.co_filename.startswith("<"):
        found = executing.Source.executing(frame).node
        return Scope(values, call=found if isinstance(found, ast.Call) else None)
    is_module = code.co_name == "<module>"
    earlier = earlier_bindings(code, frame.f_globals) if is_module else []
    running = executing.Source.executing(frame)
    node: Any = running.node
    if node is None:
        listing = listing_of(code)
        offset = max((at for at in listing.calls if at <= frame.f_lasti + _CALL_GAP), default=-1)
        call = listing.calls.get(offset) if frame.f_lasti - offset <= _CALL_CACHES else None
        return Scope(values, [*earlier, *listing.bindings], (frame.f_lasti, 0), [], frame, call)
    owner = node
    while not isinstance(owner, ast.Module if is_module else ast.Module | ast.FunctionDef):
        owner = owner.parent
    own = bindings_in(owner) if is_module or getattr(owner, "name", "") == code.co_name else ()
    call = node if isinstance(node, ast.Call) else None
    bindings = sorted([*earlier, *own, *loop_bindings(node)], key=lambda binding: binding.place)
    return Scope(values, bindings, start_of(node), running.source.lines, frame, call)


def _scope_of_module(namespace: dict[str, Any]) -> Scope:
    for frame in _running():
        if frame.f_globals is namespace and frame.f_code.co_name == "<module>":
            return scope_of(frame)
    if is_library(namespace.get("__name__")) or not namespace.get("__file__"):
        return Scope(namespace)
    source = executing.Source.for_filename(namespace["__file__"], namespace)
    return Scope(namespace, bindings_in(source.tree) if source.tree else (), END, source.lines)


def _around(code: CodeType, name: str, value: Any) -> Traced:
    """A variable of the function around some code, which we can follow while that still runs."""
    for frame in _running():
        made_it = any(code is constant for constant in frame.f_code.co_consts)
        if made_it and frame.f_locals.get(name) is value:
            return scope_of(frame).traced(name)
    return _same(value)


def seen_by(function: FunctionType, name: str) -> Traced:
    """The value of a name that a function takes from outside."""
    code = function.__code__
    if name in code.co_freevars and function.__closure__:
        value = function.__closure__[code.co_freevars.index(name)].cell_contents
        return _around(code, name, value)
    return _scope_of_module(function.__globals__).traced(name)


def defaults_of(function: FunctionType) -> tuple[Any, ...] | None:
    """Its default values, as they were written."""
    values, code = function.__defaults__, function.__code__
    node = definition_of(function) if values else None
    if not values or node is None or len(node.args.defaults) != len(values):
        return values
    makers = (f for f in _running() if any(code is each for each in f.f_code.co_consts))
    scope = next(map(scope_of, makers), None) or _scope_of_module(function.__globals__)
    return tuple(map(scope.restored, values, node.args.defaults))


def argument(call: ast.Call, name: str, position: int | None) -> ast.expr | None:
    """What a call gives for one parameter."""
    if position is not None and 0 <= position < len(call.args):
        given = call.args[: position + 1]
        return None if any(isinstance(arg, ast.Starred) for arg in given) else given[-1]
    return next((keyword.value for keyword in call.keywords if keyword.arg == name), None)


class _Members:
    """A module whose variables are as they were written."""

    def __init__(self, module: ModuleType) -> None:
        self._module = module

    def __getattr__(self, name: str) -> Any:
        value = getattr(self._module, name)
        is_line = isinstance(value, _LINES)
        return _scope_of_module(vars(self._module)).traced(name).written if is_line else value


def _running() -> Iterator[FrameType]:
    frame = inspect.currentframe()
    while frame:
        yield frame
        frame = frame.f_back


def _reaching(bindings: list[Binding], place: Place) -> list[Binding]:
    """Those that may have given the name its value here, the latest first."""
    found = []
    for binding in reversed([each for each in bindings if each.place < place]):
        found.append(binding)
        if place <= binding.certain_until and not binding.is_part:
            break
    return found


def _parameters(code: CodeType) -> tuple[str, ...]:
    names, rest, options = inspect.getargs(code)
    return tuple(filter(None, (*names, rest, options)))


def _position(name: str, frame: FrameType) -> int | None:
    names = frame.f_code.co_varnames[: frame.f_code.co_argcount]
    return names.index(name) - (names[0] in ("self", "cls")) if name in names else None


def _is_local(name: str, frame: FrameType) -> bool:
    code = frame.f_code
    return code.co_name == "<module>" or name in (*code.co_varnames, *code.co_cellvars)


def _is_the_authors(module: ModuleType) -> bool:
    file = getattr(module, "__file__", None) or "site-packages"
    is_standard = module.__name__.partition(".")[0] in sys.stdlib_module_names
    return not (is_library(module.__name__) or is_standard or "site-packages" in file)


def _is_a_result(value: Any) -> bool:
    """Such as a derivation or a report, whose lines are kept already."""
    return is_library(type(value).__module__) and not isinstance(value, _LINES)


def _may_have_lost(name: str, value: Any) -> bool:
    is_expression = isinstance(value, Basic) and not is_variable(value)
    return is_expression and value is not getattr(sympy, name, None) and not callable(value)


def _same(value: Any) -> Traced:
    return Traced(value, value)


def _item(plain: Any, written: Any) -> Traced:
    return Traced(plain, written if is_changed(plain, written) else plain)


def _give_up() -> Traced:
    raise Opaque


def _are_equal(a: Any, b: Any) -> bool:
    if isinstance(a, list | tuple) and isinstance(b, list | tuple):
        return len(a) == len(b) and all(map(_are_equal, a, b))
    if isinstance(a, dict) and isinstance(b, dict):
        return _are_equal(list(a.items()), list(b.items()))
    return a is b or (type(a) is type(b) and isinstance(a, (*_LINES, int, str)) and bool(a == b))


def _withheld(node: ast.expr) -> Withheld:
    typed = ast.unparse(node)
    return Withheld(f"a line that Python or SymPy changed while it built {typed}; {_ADVICE}")
