"""Text in which every character knows its place in the user's file."""

import re
from bisect import bisect_right
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property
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
    >>> Text.of("a\nb &lt; c", "notes.md").edited(re.compile("&lt;"), lambda _: "<").place(6, 7)
    Location(file='notes.md', line=2, column=8, end_line=2, end_column=9)
    """

    content: str
    file: str
    anchors: tuple[Anchor, ...]

    @classmethod
    def of(cls, content: str, file: str = "") -> "Text":
        starts = (0, *(found.end() for found in re.finditer("\n", content)))
        return cls(content, file, tuple(Anchor(at, n, 1) for n, at in enumerate(starts, 1)))

    @cached_property
    def line_starts(self) -> list[int]:
        """The offset of each line, and one past the end."""
        return [0, *(found.end() for found in re.finditer("\n", self.content + "\n"))]

    def place(self, start: int, end: int) -> Location:
        end_line, last_column = last = self._position(max(start, end - 1))
        line, column = self._position(start) if end > start + 1 else last
        return Location(self.file, line, column, end_line, last_column + 1)

    def part(self, start: int, end: int) -> "Text":
        return self.spliced([(start, self.content[start:end])])

    def spliced(self, pieces: Iterable[tuple[int, str]]) -> "Text":
        """The pieces joined, each standing where this text has the given offset."""
        parts, anchors, length = [], [], 0
        for start, piece in pieces:
            inside = self.anchors[self._index(start) + 1 : self._index(start + len(piece) - 1) + 1]
            anchors.append(Anchor(length, *self._position(start)))
            anchors += [Anchor(at + length - start, line, column) for at, line, column in inside]
            parts.append(piece)
            length += len(piece)
        return Text("".join(parts), self.file, tuple(anchors) or self.anchors[:1])

    def edited(self, pattern: re.Pattern[str], by: Callable[[re.Match[str]], str]) -> "Text":
        pieces, position = [], 0
        for found in pattern.finditer(self.content):
            kept = self.content[position : found.start()]
            pieces += [(position, kept), (found.start(), by(found))]
            position = found.end()
        return self.spliced([*pieces, (position, self.content[position:])]) if pieces else self

    def excerpt(self, first: int, lines: Iterable[str]) -> "Text":
        """Lines that a parser cut out of this text, from about line `first`, counted from 0."""
        starts, pieces = self.line_starts, []
        for number, line in enumerate(lines, first):
            near = [n for n in (number, number - 1, number + 1) if 0 <= n < len(starts) - 1]
            words = line.strip()
            hits = (self.content.rfind(words, starts[n], starts[n + 1] - 1) for n in near)
            at = next((at for at in hits if at >= 0), starts[min(number, len(starts) - 2)])
            indent = line[: len(line) - len(line.lstrip())]
            pieces += [*((at, space) for space in indent), (at, words + "\n")]
        return self.spliced(pieces)

    @cached_property
    def _offsets(self) -> list[int]:
        return [anchor.offset for anchor in self.anchors]

    def _index(self, offset: int) -> int:
        return bisect_right(self._offsets, offset) - 1

    def _position(self, offset: int) -> tuple[int, int]:
        start, line, column = self.anchors[bisect_right(self._offsets, offset) - 1]
        return line, column + offset - start
