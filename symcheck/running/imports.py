"""Whether a Python file uses symcheck, judged by its syntax tree and without running it."""

import ast
import re
from collections.abc import Iterator
from pathlib import Path

_PACKAGE, _CLASS = "symcheck", "Derivation"
_UNREADABLE = (OSError, SyntaxError, ValueError, RecursionError, MemoryError)
_IMPORT_LINE = re.compile(rb"^\W*(from|import)\s+symcheck\b|\bDerivation\(", re.MULTILINE)


def uses_symcheck(path: Path) -> bool:
    """It imports symcheck, or it gets `Derivation` from a file of the user's that does.

    A script that only takes a result from such a file is not a derivation file. One that does
    not parse is judged by its text: it cannot run, and its syntax error must not go unseen.
    """
    try:
        code = path.read_bytes()
    except OSError:
        return False
    if not re.search(rb"symcheck|Derivation", code := code.replace(b"\0", b"")):
        return False
    try:
        nodes = list(_reachable(ast.parse(path.read_bytes())))
    except _UNREADABLE:
        return bool(_IMPORT_LINE.search(code))
    if any(_CLASS in _names(node) for node in nodes):
        return _leads_to_symcheck(path.absolute(), import_roots(path), set())
    return any(map(_imports_symcheck, nodes))


def import_roots(path: Path) -> tuple[Path, Path]:
    """The file's folder, and the one above its outermost package."""
    folder = root = path.absolute().parent.resolve()
    while (root / "__init__.py").is_file() and root != root.parent:
        root = root.parent
    return folder, root


def _leads_to_symcheck(path: Path, roots: tuple[Path, ...], seen: set[Path]) -> bool:
    if path in seen or not path.is_file():
        return False
    seen.add(path)
    try:
        nodes = list(_reachable(ast.parse(path.read_bytes())))
    except _UNREADABLE:
        return uses_symcheck(path)
    files = (file for node in nodes for file in _files(node, path, roots))
    return any(map(_imports_symcheck, nodes)) or any(
        _leads_to_symcheck(file, roots, seen) for file in files
    )


def _reachable(tree: ast.AST) -> Iterator[ast.AST]:
    pending = [tree]
    while pending:
        yield (node := pending.pop())
        match node:
            case ast.If(test=ast.Constant(value=False | 0)):
                pending += node.orelse
            case ast.If() if "TYPE_CHECKING" in _names(node.test):
                pending += node.orelse
            case _:
                pending += ast.iter_child_nodes(node)


def _names(node: ast.AST) -> tuple[str, ...]:
    match node:
        case ast.Name(id=name) | ast.Attribute(attr=name) | ast.alias(name=name):
            return (name,)
    return ()


def _modules(node: ast.AST) -> list[str]:
    match node:
        case ast.Import():
            return [alias.name for alias in node.names]
        case ast.ImportFrom():
            return [f"{node.module or ''}.{alias.name}".lstrip(".") for alias in node.names]
    return []


def _imports_symcheck(node: ast.AST) -> bool:
    packages = (name.partition(".")[0] for name in _modules(node))
    return _PACKAGE in packages and not getattr(node, "level", 0)


def _files(node: ast.AST, importer: Path, roots: tuple[Path, ...]) -> Iterator[Path]:
    """Those that an import may run."""
    level = getattr(node, "level", 0)
    for name in _modules(node):
        for place in importer.parents[level - 1 : level] if level else roots:
            if level:
                yield place / "__init__.py"
            for part in name.split("."):
                place /= part
                yield from (place.with_name(f"{part}.py"), place / "__init__.py")
