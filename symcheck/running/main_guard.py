"""Derivations under `if __name__ == "__main__"`.

That block is where a script trains, plots and writes files, so it is not run as a whole. Its
statements run for as long as they only do mathematics, and a derivation after that is reported.
"""

import ast
from collections.abc import Iterator
from dataclasses import dataclass
from types import FunctionType, ModuleType
from typing import Any

from sympy import Basic, MatrixBase

from symcheck.claim import Relation
from symcheck.language.recovery.source import definition_of, is_library, with_nested
from symcheck.python_api.derivation import Derivation

_STEPS = {"start", *(relation.value for relation in Relation)}
_BUILTINS = ("abs", "enumerate", "len", "list", "print", "range", "str", "sum", "tuple", "zip")
Namespace = dict[str, Any]


@dataclass(frozen=True)
class LeftOut:
    line: int
    cause = (
        'this derivation was not checked: code under `if __name__ == "__main__"` is run only '
        "while it does nothing but mathematics; move the derivation out of that block"
    )


def guarded(statement: ast.stmt, namespace: Namespace) -> Iterator[ast.stmt | LeftOut]:
    """What to run of the code that a statement keeps for `__main__`, each after the one before."""
    for node in ast.walk(statement):
        if not (isinstance(node, ast.If) and _tests_for_main(node.test)):
            continue
        negated = any(isinstance(part, ast.NotEq | ast.Not) for part in ast.walk(node.test))
        block = node.orelse if negated else node.body
        runs = node is statement and isinstance(node.test, ast.Compare)
        for place, inner in enumerate(block):
            first = next((s for s in block[place:] if _derives(s, block, namespace)), None)
            if first is None:
                break
            if not (runs and _only_mathematics(inner, namespace, set())):
                yield LeftOut(first.lineno)
                break
            yield inner


def _tests_for_main(test: ast.expr) -> bool:
    parts = list(ast.walk(test))
    return any(isinstance(part, ast.Name) and part.id == "__name__" for part in parts) and any(
        isinstance(part, ast.Constant) and part.value == "__main__" for part in parts
    )


def _derives(statement: ast.stmt, block: list[ast.stmt], namespace: Namespace) -> bool:
    """Whether it may make a derivation or add a step, itself or through a function."""
    nodes = list(ast.walk(statement))
    names = {node.id for node in nodes if isinstance(node, ast.Name)}
    names |= {node.attr for node in nodes if isinstance(node, ast.Attribute)}
    aliases = (node for s in block for node in ast.walk(s) if isinstance(node, ast.alias))
    if any(alias.name == Derivation.__name__ and alias.asname in names for alias in aliases):
        return True
    return _names_derive(names, namespace, set())


def _names_derive(names: set[str], namespace: Namespace, seen: set[int]) -> bool:
    values = [namespace[name] for name in names if name in namespace]
    for owner in values[:]:
        if isinstance(owner, ModuleType | type) and not _is_library(owner):
            values += [value for name, value in vars(owner).items() if name in names]
    if Derivation.__name__ in names or any(value is Derivation for value in values):
        return True
    if names & _STEPS and ("start" in names or any(isinstance(v, Derivation) for v in values)):
        return bool(names & _STEPS - {"start"})
    for value in values:
        if isinstance(value, FunctionType) and not _is_library(value) and id(value) not in seen:
            seen.add(id(value))
            used = {name for code in with_nested(value.__code__) for name in code.co_names}
            if _names_derive(used, value.__globals__, seen):
                return True
    return False


def _only_mathematics(statement: ast.AST, namespace: Namespace, seen: set[int]) -> bool:
    """Whether all that it imports and calls is SymPy's, ours, or a function that is so too."""
    for node in ast.walk(statement):
        match node:
            case ast.Import() if not all(is_library(alias.name) for alias in node.names):
                return False
            case ast.ImportFrom() if node.level or not is_library(node.module):
                return False
            case ast.Call() if not _is_mathematical(node.func, namespace, seen):
                return False
            case ast.While() | ast.With() | ast.Raise():
                return False
    return True


def _is_mathematical(callee: ast.expr, namespace: Namespace, seen: set[int]) -> bool:
    match callee:
        case ast.Attribute(attr=name) if name in (*_STEPS, "check"):
            owner = callee.value
            known = isinstance(owner, ast.Name) and owner.id in namespace
            return not known or _is_mathematical(owner, namespace, seen)
        case ast.Attribute(value=owner):
            return _is_mathematical(owner, namespace, seen)
        case ast.Call(func=maker):
            return _is_mathematical(maker, namespace, seen)
        case ast.Name(id=name) if name not in namespace:
            return name in _BUILTINS
        case ast.Name(id=name):
            value = namespace[name]
            if isinstance(value, Basic | MatrixBase) or _is_library(value):
                return True
            if not isinstance(value, FunctionType) or id(value) in seen:
                return id(value) in seen
            tree = definition_of(value)
            return tree is not None and _only_mathematics(
                tree, value.__globals__, seen | {id(value)}
            )
    return False


def _is_library(value: Any) -> bool:
    name = value.__name__ if isinstance(value, ModuleType) else getattr(value, "__module__", "")
    return is_library(name)
