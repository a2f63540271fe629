"""Copies of Python functions that ask us before each call, and compute constants exactly.

A copy has the original's globals, closure, file and line numbers, so nothing is patched anywhere.
"""

import __future__

import ast
import dis
from collections.abc import Iterator, Mapping
from functools import lru_cache
from types import CellType, CodeType, FunctionType
from typing import Any
from weakref import WeakSet

import executing

from symcheck.language.recovery.digits import call_of, rewritten
from symcheck.language.recovery.source import Definition, definitions_by_line, with_nested

HOOKS = ("<route>", "<attribute>", "<binary>", "<is>", "<passes>", "<undecided>", "<printing>")
_PRINTERS = ("print", "warn", "debug", "info", "warning")
_LAYOUT = ("JUMP", "NOP", "PUSH_NULL", "CALL", "RESUME", "EXTENDED", "CELL", "FREE", "CLOSURE")
_copies: WeakSet[CodeType] = WeakSet()


def is_copy(function: FunctionType) -> bool:
    """Or was defined inside one."""
    return function.__code__ in _copies


def with_hooks(function: FunctionType, hooks: Mapping[str, Any]) -> FunctionType | None:
    """None if there is no source, or it has been edited since the function was compiled."""
    original = function.__code__
    tree = executing.Source.for_filename(original.co_filename, function.__globals__).tree
    if tree is None or (code := _hooked(original, tree)) is None:
        return None
    cells = dict(zip(original.co_freevars, function.__closure__ or ()))
    cells |= {name: CellType(hook) for name, hook in hooks.items()}
    closure = tuple(cells[name] for name in code.co_freevars)
    return like(function, code, function.__globals__, closure)


def like(
    function: FunctionType, code: CodeType, names: dict[str, Any], cells: tuple[CellType, ...]
) -> FunctionType:
    copy = FunctionType(code, names, function.__name__, function.__defaults__, cells)
    copy.__kwdefaults__ = function.__kwdefaults__
    return copy


@lru_cache(maxsize=1 << 10)
def _hooked(code: CodeType, tree: ast.Module) -> CodeType | None:
    for node in definitions_by_line(tree).get(code.co_firstlineno, ()):
        asserts = {
            line
            for part in ast.walk(node)
            if isinstance(part, ast.Assert)
            for line in range(part.lineno, (part.end_lineno or part.lineno) + 1)
        }
        plain = _compiled(rewritten(node, lambda part: part), code)
        ignored = (
            asserts if "@pytest_ar" in {n for c in with_nested(code) for n in c.co_names} else set()
        )
        if list(_steps(plain, ignored)) == list(_steps(code, ignored)):
            hooked = _compiled(rewritten(node, _hook), code)
            _copies.update(with_nested(hooked))
            return hooked
    return None


def _steps(code: CodeType, ignored: set[int]) -> Iterator[object]:
    """What some code does, apart from what depends on the module around it."""
    yield code.co_varnames[: code.co_argcount + code.co_kwonlyargcount]
    for step in dis.get_instructions(code):
        if step.positions and step.positions.lineno in ignored | {None}:
            continue
        if isinstance(step.argval, CodeType):
            yield from _steps(step.argval, ignored)
        elif "JUMP" in step.opname or step.opcode in dis.hasjrel:
            yield step.opname, step.positions and step.positions.lineno
        elif not any(word in step.opname for word in _LAYOUT):
            value = step.argval if isinstance(step.argval, frozenset) else repr(step.argval)
            yield step.opname.replace("METHOD", "ATTR"), value


def _compiled(node: Definition, original: CodeType) -> CodeType:
    """Inside a function that owns the hooks and the closure, and a class for private names."""
    module: Any = ast.parse("class Owner:\n def outer(): pass")
    owner, outer = module.body[0], module.body[0].body[0]
    outside = original.co_qualname.split(".")[:-1]
    classes = [a for a, b in zip(outside, [*outside[1:], ""]) if "<locals>" not in (a, b)]
    owner.name = classes[-1] if classes else "_"
    outer.args.args = [ast.arg(name) for name in (*HOOKS, *original.co_freevars)]
    if isinstance(node, ast.Lambda):
        outer.body = [ast.Expr(node)]
    else:
        is_free = node.name in original.co_freevars
        outer.body = [node] if is_free else [ast.Global([node.name]), node]
    code: CodeType = compile(
        ast.fix_missing_locations(module),
        original.co_filename,
        "exec",
        flags=original.co_flags & __future__.annotations.compiler_flag,
        dont_inherit=True,
    )
    for _ in ("class", "outer", "own"):
        code = [each for each in code.co_consts if isinstance(each, CodeType)][-1]
    return code


def _hook(node: ast.AST) -> ast.AST:
    match node:
        case ast.Call(callee):
            node.func = call_of("<route>", callee, callee)
        case ast.FunctionDef():
            node.decorator_list = [call_of("<route>", each, each) for each in node.decorator_list]
        case ast.Attribute(owner, name, ast.Load()) if not name.startswith("__"):
            return call_of("<attribute>", node, owner, ast.Constant(name))
        case ast.BinOp(left, operator, right):
            return call_of("<binary>", node, ast.Constant(type(operator).__name__), left, right)
        case ast.Compare(left, [ast.Is() | ast.IsNot() as operator], [right]):
            same = call_of("<is>", node, left, right)
            return same if isinstance(operator, ast.Is) else ast.UnaryOp(ast.Not(), same)
        case ast.Assert(test):
            node.test = _checked(test, True)
        case ast.If(test, [*before, ast.Raise()]) if all(isinstance(s, ast.Assign) for s in before):
            node.test = _checked(test, False)
        case ast.Expr(ast.Call(ast.Call(_, [callee]))) if _name(callee) in _PRINTERS:
            printing = ast.withitem(call_of("<printing>", node))
            return ast.copy_location(ast.With([printing], [node]), node)
        case ast.MatchValue():
            node.value = _dotted(node.value)
        case ast.MatchClass():
            node.cls = _dotted(node.cls)
    return node


def _dotted(node: ast.expr) -> ast.expr:
    """A pattern holds names, and no calls."""
    match node:
        case ast.Call(_, [owner, ast.Constant(str(name))]):
            return ast.copy_location(ast.Attribute(_dotted(owner), name, ast.Load()), node)
    return node


def _name(callee: ast.expr) -> str:
    callee = _dotted(callee)
    return callee.attr if isinstance(callee, ast.Attribute) else getattr(callee, "id", "")


def _checked(test: ast.expr, wanted: bool) -> ast.expr:
    """A test that raises unless it comes out as wanted."""
    match test:
        case ast.UnaryOp(ast.Not(), inner):
            test.operand = _checked(inner, not wanted)
        case ast.BoolOp(operator, [*first, last]):
            is_each = isinstance(operator, ast.And) == wanted
            test.values = [
                _checked(part, wanted)
                if is_each
                else call_of("<undecided>", part, part, ast.Constant(not wanted))
                for part in first
            ]
            test.values.append(_checked(last, wanted))
        case ast.Compare(ast.Name() | ast.Constant() as a, [low, high], [ast.Name() as b, c]):
            pairs = ast.Compare(a, [low], [b]), ast.Compare(b, [high], [c])
            return _checked(
                ast.BoolOp(ast.And(), [ast.copy_location(p, test) for p in pairs]), wanted
            )
        case _:
            return call_of("<passes>", test, test, ast.Constant(wanted))
    return test
