"""Where a body of code gives values to its names."""

import ast
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

Place = tuple[int, int]  # line and column, or any pair that grows as the code goes on
END = (1 << 60, 0)
EACH = None  # in a path: any item, as in a loop
UNKNOWN = ast.Name("<unknown>", ast.Load())
_OWN_SCOPE = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef, ast.Lambda)
_PUTTING = ("append", "extend", "insert", "update")


@dataclass(frozen=True, eq=False)
class Binding:
    name: str  # "*" for all that a module has
    place: Place
    value: ast.expr = UNKNOWN
    path: tuple[int | None, ...] = ()  # the subscripts that lead from the value to the name
    certain_until: Place = END  # the end of its block
    module: str = ""  # an import, of the name in `value`
    is_part: bool = False  # the value goes inside, as in lines.append(…) or lines[0] = …
    is_unevaluated: bool = False  # under `with evaluate(False)`


def start_of(node: ast.expr | ast.stmt) -> Place:
    return node.lineno, node.col_offset


def _end_of(node: ast.expr | ast.stmt) -> Place:
    return node.end_lineno or 0, node.end_col_offset or 0


@lru_cache(maxsize=1 << 9)
def bindings_in(owner: ast.Module | ast.FunctionDef) -> tuple[Binding, ...]:
    found = _in_block(owner.body, END, unevaluated=False)
    return tuple(sorted(found, key=lambda binding: binding.place))


def loop_bindings(node: Any) -> Iterator[Binding]:
    """Those of the comprehensions around a node, as if made just before it."""
    line, column = start_of(node)
    while node := getattr(node, "parent", None):
        for loop in getattr(node, "generators", ()):
            yield from _of_target(loop.target, loop.iter, (EACH,), (line, column - 1))


def _in_block(block: list[ast.stmt], end: Place, unevaluated: bool) -> Iterator[Binding]:
    for statement in block:
        for binding in _of_statement(statement):
            yield replace(binding, certain_until=end, is_unevaluated=unevaluated)
        if isinstance(statement, _OWN_SCOPE):
            continue
        managers = [ast.unparse(item.context_expr) for item in getattr(statement, "items", ())]
        inside = unevaluated or any(each.endswith("evaluate(False)") for each in managers)
        clauses = (*getattr(statement, "handlers", ()), *getattr(statement, "cases", ()))
        blocks = [getattr(statement, name, None) for name in ("body", "orelse", "finalbody")]
        for inner in filter(None, [*blocks, *(clause.body for clause in clauses)]):
            yield from _in_block(inner, end if managers else _end_of(inner[-1]), inside)


def _of_statement(statement: ast.stmt) -> Iterator[Binding]:
    place = _end_of(statement)
    match statement:
        case ast.Assign(targets, value):
            for target in targets:
                yield from _of_target(target, value, (), place)
        case ast.AnnAssign(target, _, ast.expr() as value):
            yield from _of_target(target, value, (), place)
        case ast.AugAssign(ast.Name(name) as target, op, value):
            whole = ast.BinOp(ast.copy_location(ast.Name(name, ast.Load()), target), op, value)
            yield Binding(name, place, ast.copy_location(whole, statement))
        case ast.AugAssign(target, _, value):
            yield from _of_target(target, value, (), place)
        case ast.For(target, items):
            yield from _of_target(target, items, (EACH,), _end_of(items))
        case ast.Expr(ast.Call(ast.Attribute(_, method) as callee, args)) if method in _PUTTING:
            for value in args:
                yield from _of_target(callee, value, (), place)
        case ast.ClassDef(name, body=body):
            for member in _in_block(body, END, unevaluated=False):
                yield replace(member, name=name, place=place, is_part=True)
        case ast.ImportFrom(module, names, level):
            for alias in names:
                imported, source = ast.Name(alias.name, ast.Load()), "." * level + (module or "")
                yield Binding(alias.asname or alias.name, place, imported, module=source)
    for node in ast.walk(statement) if not hasattr(statement, "body") else ():
        if isinstance(node, ast.NamedExpr):
            yield Binding(node.target.id, _end_of(node), node.value)


def _of_target(
    target: ast.expr, value: ast.expr, path: tuple[int | None, ...], place: Place
) -> Iterator[Binding]:
    match target:
        case ast.Name(name):
            yield Binding(name, place, value, path)
        case ast.Tuple(parts) | ast.List(parts):
            items = value.elts if isinstance(value, ast.Tuple | ast.List) and not path else []
            for number, part in enumerate(parts):
                if len(items) == len(parts):
                    yield from _of_target(part, items[number], (), place)
                else:
                    yield from _of_target(part, value, (*path, number), place)
        case ast.Subscript(owner) | ast.Attribute(owner) | ast.Starred(owner):
            yield from (replace(b, is_part=True) for b in _of_target(owner, value, (), place))
