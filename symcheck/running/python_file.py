"""Runs a Python file, and keeps the derivations that it makes."""

import ast
import builtins
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from types import ModuleType
from typing import Any

from symcheck.checking.lines import Line, Step
from symcheck.claim import Relation
from symcheck.errors import InternalError, Location
from symcheck.python_api.derivation import Derivation, recording
from symcheck.running.advice import explain, explain_failed_check
from symcheck.running.imports import import_roots
from symcheck.running.main_guard import LeftOut, guarded
from symcheck.running.outcome import Problem
from symcheck.running.watchdog import Limits, Overdue, one_allowance


def load(path: Path, limits: Limits) -> tuple[list[Derivation], list[Problem]]:
    """The file's own derivations, and what went wrong in it.

    An error inside a step's line costs that line. Any other ends the file, as in Python, unless
    it is in a statement that only builds a derivation: then the others are still made.
    """
    try:
        tree = ast.parse(path.read_bytes(), str(path))
        flags = compile(tree, str(path), "exec").co_flags
    except (OSError, SyntaxError, ValueError, RecursionError, MemoryError) as error:
        return [], [explain(error, path, limits)]
    problems: list[Problem] = []
    broken: set[str] = set()

    def note(error: BaseException, line: int) -> None:
        if isinstance(error, InternalError):
            problems.append(explain_failed_check(error, Location(str(path), line), limits))
        elif not (isinstance(error, NameError) and error.name in broken):
            problems.append(explain(error, path, limits))

    with _as_module(path) as namespace, recording(note) as made, one_allowance():
        _forget_imported(namespace, made)
        for statement in _statements(tree, namespace):
            if isinstance(statement, LeftOut):
                where = Location(str(path), statement.line)
                problems.append(Problem(where, statement.cause))
                continue
            count = len(made)
            try:
                exec(compile(ast.Module([statement], []), str(path), "exec", flags), namespace)
            except KeyboardInterrupt:
                raise
            except BaseException as error:
                if isinstance(error, SystemExit) and not error.code:
                    break
                if len(made) > count and not _cut_short(made[-1], statement, error):
                    del made[-1]
                note(error, statement.lineno)
                if isinstance(error, Overdue | SystemExit) or not _only_derives(statement):
                    break
                for name in _assigned(statement):
                    broken.add(name)
                    namespace.pop(name, None)
        return list(filter(has_a_step_left, _own(made, namespace))), problems


def _statements(tree: ast.Module, namespace: dict[str, Any]) -> Iterator[ast.stmt | LeftOut]:
    for statement in tree.body:
        yield statement
        yield from guarded(statement, namespace)


def _cut_short(derivation: Derivation, statement: ast.stmt, error: BaseException) -> bool:
    """Keep the steps of a chain that were built before an error, and mark the rest as unknown."""
    steps = {relation.value for relation in Relation}
    calls = [
        node
        for node in ast.walk(statement)
        if isinstance(node, ast.Attribute) and node.attr in steps
    ][::-1]
    if not _only_derives(statement) or not 0 < len(derivation.steps) < len(calls):
        return False
    for call in calls[len(derivation.steps) :]:
        where = Location(derivation.location.file, call.end_lineno or 0)
        line = Line(None, where, f"a line that was not built, after a {type(error).__name__}")
        derivation.steps += (Step(Relation(call.attr), line),)
    return True


def has_a_step_left(derivation: Derivation) -> bool:
    """False if errors, which are reported, have left no step that can be checked."""
    lines = [derivation.first, *(step.line for step in derivation.steps)]
    failed = [line is not None and line.failed for line in lines]
    return not any(failed) or not all(map(max, failed, failed[1:]))


def _only_derives(statement: ast.stmt) -> bool:
    """Whether it is `Derivation(...).start(...)...`, perhaps given a name."""
    node = statement.value if isinstance(statement, ast.Assign | ast.AnnAssign | ast.Expr) else None
    while isinstance(node, ast.Call):
        if getattr(node.func, "id", getattr(node.func, "attr", None)) == Derivation.__name__:
            return True
        node = getattr(node.func, "value", None)
    return False


def _assigned(statement: ast.stmt) -> list[str]:
    names = (node for node in ast.walk(statement) if isinstance(node, ast.Name))
    return [name.id for name in names if isinstance(name.ctx, ast.Store)]


def _own(made: list[Derivation], namespace: dict[str, Any]) -> list[Derivation]:
    """Without those that have no name and are only a correction, or symcheck's scratch work."""
    named = {id(value) for value in namespace.values()}
    corrections = {id(step.correction) for derivation in made for step in derivation.steps}
    return [
        derivation
        for derivation in made
        if id(derivation) in named or not (id(derivation) in corrections or _is_scratch(derivation))
    ]


def _is_scratch(derivation: Derivation) -> bool:
    package, file = Path(__file__).parents[1], Path(derivation.location.file)
    return file.is_relative_to(package) and not file.is_relative_to(package / "derivations")


def _forget_imported(namespace: dict[str, Any], made: list[Derivation]) -> None:
    """What an import makes belongs to the imported file."""

    def import_and_forget(*args: Any, **options: Any) -> ModuleType:
        count = len(made)
        try:
            return builtins.__import__(*args, **options)
        finally:
            del made[count:]

    namespace["__builtins__"] = {**vars(builtins), "__import__": import_and_forget}


@contextmanager
def _as_module(path: Path) -> Iterator[dict[str, Any]]:
    """A namespace that can import the files beside it. The next file sees none of them."""
    folder, root = import_roots(path)
    module = ModuleType("__derivations__")
    module.__file__ = str(folder / path.name)
    module.__package__ = ".".join(folder.relative_to(root).parts)
    known, here = set(sys.modules), os.getcwd()
    saved = sys.path[:], sys.argv, sys.dont_write_bytecode
    sys.modules[module.__name__] = module
    sys.path[:0] = [str(folder), str(root)]
    # Cached bytecode is dated to the second, so it can hide an edit.
    sys.argv, sys.dont_write_bytecode = [str(path)], True
    try:
        yield vars(module)
    finally:
        os.chdir(here)
        added = {os.path.abspath(entry) for entry in sys.path if entry not in saved[0]}
        homes = {folder, root, *map(Path, added)}
        imported = [name for name in set(sys.modules) - known if _comes_from(homes, name)]
        for name in (module.__name__, *imported):
            del sys.modules[name]
        sys.path[:], sys.argv, sys.dont_write_bytecode = saved


def _comes_from(homes: set[Path], name: str) -> bool:
    top = name.partition(".")[0]
    spec = getattr(sys.modules.get(top), "__spec__", None)
    if spec is None or top == "symcheck":
        return False
    places = spec.submodule_search_locations or [spec.origin or ""]
    return any(Path(place).parent in homes for place in places)
