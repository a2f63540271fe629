"""Text in which every character knows its place in the user's file."""

import re
from bisect import bisect_right
from dataclasses import dataclass
from typing import NamedTuple

from symcheck.errors import Location


class Anchor(NamedTuple):
    """Where a character stands. Those after it follow on its line, up to the next anchor."""

    offset: int
    line: int
    column: int


@dataclass(frozen=True)
class Text:
    r"""
    >>> Text.of("a\nb + c", "notes.md").place(4, 5)
    Location(file='notes.md', line=2, column=3, end_line=2, end_column=4)
    """

    content: str
    file: str
    anchors: tuple[Anchor, ...]

    @classmethod
    def of(cls, content: str, file: str = "") -> "Text":
        starts = (0, *(found.end() for found in re.finditer("\n", content)))
        return cls(content, file, tuple(Anchor(at, n, 1) for n, at in enumerate(starts, 1)))

    def place(self, start: int, end: int) -> Location:
        return Location(self.file, *self._position(start), *self._position(end))

    def _position(self, offset: int) -> tuple[int, int]:
        start, line, column = self.anchors[bisect_right(self.anchors, (offset + 1,)) - 1]
        return line, column + offset - start
