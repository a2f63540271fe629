"""Formulas that were parsed in an earlier round, though perhaps on other lines."""

from collections.abc import Hashable
from typing import Any

from symcheck.documents.parsing.outline import Block, read
from symcheck.documents.parsing.statements import Link, Side, Statement
from symcheck.documents.sources.tokens import Formula
from symcheck.errors import Location

_COPIED = (Block, Statement, Side, Link)  # reading a page changes them


class Blocks:
    def __init__(self) -> None:
        self._older: dict[Hashable, Block] = {}
        self._newer: dict[Hashable, Block] = {}

    def read(self, formula: Formula) -> Block:
        line = formula.place.line
        tokens = (
            (text, spaced, at.file, at.line - line, at.column, at.end_line - line, at.end_column)
            for text, at, spaced in formula.tokens
        )
        key = (formula.fault, *tokens)
        block = self._newer[key] = self._newer.get(key) or self._older.get(key) or read(formula)
        copy: Block = _lowered(block, line - block.formula.place.line)
        copy.formula = formula
        return copy

    def trim(self) -> None:
        """Forgets those that were not read since the last time."""
        if self._newer:
            self._older, self._newer = self._newer, {}


def _lowered(part: Any, lines: int) -> Any:
    if (kind := type(part)) is list:
        return [_lowered(each, lines) for each in part]
    if kind in _COPIED:
        copy = object.__new__(kind)
        copy.__dict__ = {name: _lowered(each, lines) for name, each in vars(part).items()}
        return copy
    return part.lowered(lines) if lines and kind is Location else part
