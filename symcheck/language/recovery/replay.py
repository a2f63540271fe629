"""Evaluates an author's code a second time, but only the parts that do nothing except build."""

import ast
import builtins
from collections.abc import Callable, Iterator, Mapping
from types import FunctionType
from typing import Any

import sympy

from symcheck.language.recovery import digits
from symcheck.language.recovery.bytecode import Refused, decompiled
from symcheck.language.recovery.losses import Withheld, require_lossless
from symcheck.language.recovery.source import compiled, definition_of, global_names, is_library
from symcheck.language.written import only_builds, unwrap, wrap

# The value of a name, as a function sees it or, given None, as the expression does.
Names = Callable[[str, FunctionType | None], Any]

_HARMLESS = (
    *(ast.BinOp, ast.UnaryOp, ast.Compare, ast.BoolOp, ast.IfExp, ast.Call, ast.keyword),
    *(ast.Name, ast.Attribute, ast.Subscript, ast.Slice, ast.Constant, ast.Starred),
    *(ast.Tuple, ast.List, ast.Dict, ast.ListComp, ast.GeneratorExp, ast.comprehension),
    *(ast.operator, ast.unaryop, ast.cmpop, ast.boolop, ast.expr_context),
    *(ast.Assign, ast.AugAssign, ast.AnnAssign, ast.Return, ast.If, ast.For, ast.Pass),
    *(ast.Expr, ast.Assert, ast.Raise, ast.JoinedStr, ast.FormattedValue),
)
_PURE = (abs, dict, enumerate, len, list, range, sum, tuple, zip, sympy.symbols)
_PURE_METHODS = ("transpose", "inv", "inverse", "det", "trace", "items", "keys", "values")


class Opaque(Exception):
    """The code cannot be evaluated again, or not without doing something twice."""


def replay(node: ast.expr, names: Names, lines: list[str] | None) -> Any:
    """Its value as Python makes it or, given the `lines` of its file, as it was written."""
    run = _Run(names, lines)
    _require_harmless([node])
    try:
        code = compile(ast.Expression(run.prepared(node)), "<line>", "eval")
        return unwrap(eval(code, run.namespace(global_names(code), None)))
    except Withheld:
        raise
    except Exception as error:
        raise Opaque from error


def _require_harmless(code: list[ast.expr] | list[ast.stmt]) -> None:
    for node in (node for part in code for node in ast.walk(part)):
        if isinstance(node, Refused):
            raise Withheld(node.id)
        stores = isinstance(node, ast.Attribute | ast.Subscript) and type(node.ctx) is not ast.Load
        if stores or not isinstance(node, _HARMLESS):
            raise Opaque


class _Run:
    def __init__(self, names: Names, lines: list[str] | None) -> None:
        self.names, self.lines = names, lines

    def prepared(self, node: Any) -> Any:
        """Each call asks us first, and a statement that is there for its effect is left out."""

        def change(part: ast.AST) -> ast.AST:
            match part:
                case ast.Expr() | ast.Assert():
                    return ast.copy_location(ast.Pass(), part)
                case ast.AugAssign(ast.Name(name) as target, op, value):  # never in place
                    whole = ast.BinOp(ast.Name(name, ast.Load()), op, value)
                    return ast.copy_location(ast.Assign([target], whole), part)
                case ast.GeneratorExp(item, loops):
                    return ast.copy_location(ast.ListComp(item, loops), part)
                case ast.Call(ast.Attribute(owner, name), [], []) if name in _PURE_METHODS:
                    return digits.call_of("<method>", part, owner, ast.Constant(name))
                case ast.Call(callee, args, keywords):
                    call = digits.call_of("<call>", part, callee, *args)
                    call.keywords = keywords
                    return call
                case ast.Name(name, context):
                    return ast.copy_location(ast.Name(name, context), part)
            return part

        node = digits.rewritten(node, change)
        return node if self.lines is None else digits.unfolded(node, self.lines)

    def namespace(self, used: tuple[str, ...], owner: FunctionType | None) -> dict[str, Any]:
        found: dict[str, Any] = {**digits.HELPERS, "<call>": self._call, "<method>": self._method}
        for name in used:
            if name not in found:
                value = self.names(name, owner)
                if isinstance(value, Iterator):  # reading it again would use it up
                    raise Opaque
                is_plain = self.lines is None or value is getattr(builtins, name, None)
                found[name] = value if is_plain else wrap(value)
        return found

    def _method(self, owner: Any, name: str) -> Any:
        if not isinstance(unwrap(owner), sympy.Basic | sympy.MatrixBase | dict):
            raise Opaque
        result = getattr(owner, name)()
        return list(result) if isinstance(unwrap(owner), Mapping) else result

    def _call(self, callee: Any, /, *args: Any, **options: Any) -> Any:
        function = unwrap(callee)
        if any(map(_is_the_authors, unwrap([*args, *options.values()]))):
            raise Opaque
        if _is_the_authors(function):
            return self._copy_of(function)(*args, **options)
        if not (only_builds(function) or any(function is pure for pure in _PURE)):
            if self.lines is not None:
                require_lossless(unwrap(args), function)
            raise Opaque
        is_endless = any(isinstance(arg, sympy.MatrixExpr) for arg in unwrap(args))
        if is_endless and function in (enumerate, list, sum, tuple, zip):
            raise Opaque  # a loop over a matrix of symbolic size never ends
        if function is sum and self.lines is not None:
            return digits.exact_sum(*args, **options)
        result = callee(*args, **options)
        return list(result) if isinstance(result, Iterator) else result

    def _copy_of(self, function: FunctionType) -> FunctionType:
        if (node := definition_of(function) or decompiled(function.__code__)) is None:
            raise Opaque
        _require_harmless([node.body] if isinstance(node, ast.Lambda) else node.body)
        code = compiled(self.prepared(node))
        kept: Callable[[Any], Any] = (lambda value: value) if self.lines is None else wrap
        namespace = self.namespace(global_names(code), function)
        copy = FunctionType(code, namespace, argdefs=kept(function.__defaults__))
        copy.__kwdefaults__ = {k: kept(v) for k, v in (function.__kwdefaults__ or {}).items()}
        return copy


def _is_the_authors(value: Any) -> bool:
    return isinstance(value, FunctionType) and not is_library(value.__module__)
