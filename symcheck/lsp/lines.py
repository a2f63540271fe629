"""Between the reader's places, offsets in a buffer, and the editor's positions."""

import re
from bisect import bisect_right
from collections.abc import Iterable

from symcheck.errors import Location
from symcheck.lsp.messages import Change

_BREAK = re.compile(r"\r\n?|\n")  # not `splitlines`, which also breaks at a form feed
_UNITS = {"utf-8": ("utf-8", 1), "utf-16": ("utf-16-le", 2), "utf-32": ("utf-32-le", 4)}


class Lines:
    r"""
    >>> lines = Lines("a\r\n𝛼 = b")
    >>> lines.span(Location("", 2, 5, 2, 6)), lines.position(7), lines.offset(1, 5)
    ((7, 8), (1, 5), 7)
    """

    def __init__(self, text: str, encoding: str = "utf-16") -> None:
        self.text, (self._codec, self._width) = text, _UNITS[encoding]
        breaks = list(_BREAK.finditer(text))
        self._starts = [0, *(found.end() for found in breaks)]
        self._ends = [*(found.start() for found in breaks), len(text)]
        self.ending = breaks[0][0] if breaks else "\n"

    def bounds(self, line: int) -> tuple[int, int]:
        """Of a line of the reader, which counts from 1 and never sees a byte order mark."""
        row = min(max(line, 1), len(self._starts)) - 1
        return self._starts[row] + (not row and self.text[:1] == "\ufeff"), self._ends[row]

    def span(self, place: Location) -> tuple[int, int]:
        """A place without a column is its line, less the indentation."""
        start, end = self.bounds(place.line)
        if not place.column:
            return end - len(self.text[start:end].lstrip()), end
        last, limit = self.bounds(place.end_line)
        first = min(start + place.column - 1, end)
        return first, max(first, min(last + place.end_column - 1, limit))

    def position(self, offset: int) -> tuple[int, int]:
        row = bisect_right(self._starts, offset) - 1
        return row, self._units(self.text[self._starts[row] : offset])

    def offset(self, row: int, units: int) -> int:
        if row >= len(self._starts):
            return len(self.text)
        start, end = self._starts[row], self._ends[row]
        ends = range(start + 1, end + 1)
        return start + bisect_right(ends, units, key=lambda at: self._units(self.text[start:at]))

    def _units(self, text: str) -> int:
        return len(text.encode(self._codec, "surrogatepass")) // self._width


def changed(text: str, changes: Iterable[Change]) -> str:
    for change in sorted(changes, key=lambda change: -change.start):
        text = text[: change.start] + change.text + text[change.end :]
    return text
