"""The printers import the language and the report, and never the other way round."""

import ast
from pathlib import Path

import symcheck

ROOT = Path(symcheck.__file__).parent


def test_neither_the_language_nor_the_report_imports_a_printer():
    files = [ROOT / "report.py", *(ROOT / "language").rglob("*.py")]
    modules = {
        node.module
        for file in files
        for node in ast.walk(ast.parse(file.read_text(encoding="utf-8")))
        if isinstance(node, ast.ImportFrom)
    }
    assert "symcheck.views" in modules
    assert [name for name in modules if name.startswith("symcheck.printing")] == []
