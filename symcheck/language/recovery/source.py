"""The syntax tree of a function."""

import ast
import dis
from collections.abc import Iterator
from functools import lru_cache
from types import CodeType, FunctionType

import executing

Definition = ast.Lambda | ast.FunctionDef
_LIBRARIES = ("sympy", "symcheck")


def is_library(module: str | None) -> bool:
    return (module or "").partition(".")[0] in _LIBRARIES


def definition_of(function: FunctionType) -> Definition | None:
    """None if there is no source, or it has been edited since the function was compiled."""
    code = function.__code__
    source = executing.Source.for_filename(code.co_filename, function.__globals__)
    return _find(code, source.tree) if source.tree else None


@lru_cache(maxsize=1 << 10)
def _find(code: CodeType, tree: ast.Module) -> Definition | None:
    fitting = [
        node
        for node in definitions_by_line(tree).get(code.co_firstlineno, ())
        if _spans(node, code)
    ]
    node = max(fitting, key=lambda node: node.col_offset, default=None)  # the innermost
    try:
        return node if node and _contents(compiled(node)) == _contents(code) else None
    except SyntaxError:  # as for `nonlocal`, which needs the function around it
        return None


@lru_cache(maxsize=1 << 6)
def definitions_by_line(tree: ast.Module) -> dict[int, list[Definition]]:
    found: dict[int, list[Definition]] = {}
    for node in ast.walk(tree):
        if isinstance(node, Definition):
            first = [*getattr(node, "decorator_list", ()), node][0]
            found.setdefault(first.lineno, []).append(node)
    return found


def _spans(node: Definition, code: CodeType) -> bool:
    if not isinstance(node, ast.Lambda):
        return node.name == code.co_name
    body = node.body
    start, end = (body.lineno, body.col_offset), (body.end_lineno, body.end_col_offset)
    places = (step.positions for step in dis.get_instructions(code) if "LOAD" in step.opname)
    return all(start <= (p.lineno, p.col_offset) < end for p in places if p and p.end_col_offset)


def compiled(node: Definition, file: str = "<line>") -> CodeType:
    """The function's code, with the names around it as globals."""
    statement = ast.copy_location(ast.Expr(node), node) if isinstance(node, ast.Lambda) else node
    module = compile(ast.Module([statement], []), file, "exec", dont_inherit=True)
    return [each for each in module.co_consts if isinstance(each, CodeType)][-1]


def with_nested(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from with_nested(constant)


def _contents(code: CodeType) -> set[object]:
    parts = list(with_nested(code))
    numbers = {c for part in parts for c in part.co_consts if isinstance(c, int | float)}
    return numbers.union(*((*p.co_names, *p.co_freevars, *p.co_varnames) for p in parts))


@lru_cache(maxsize=1 << 10)
def global_names(code: CodeType) -> tuple[str, ...]:
    steps = (step for part in with_nested(code) for step in dis.get_instructions(part))
    return tuple(dict.fromkeys(s.argval for s in steps if s.opname in ("LOAD_GLOBAL", "LOAD_NAME")))
