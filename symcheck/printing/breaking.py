"""Where a long line breaks: at the loosest sign that leaves the line reasonably full."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

from rich.cells import cell_len, chop_cells

Content = TypeVar("Content")


@dataclass(frozen=True)
class Piece(Generic[Content]):
    content: Content
    width: float
    cost: float  # of a break before it


def break_lines(
    pieces: Sequence[Piece[Content]], first: float, later: float
) -> list[list[Piece[Content]]]:
    """The cheapest lines of these widths. A piece that is too wide stands alone."""
    count = len(pieces)
    best = {count: (0.0, count)}  # where a line starts: (the cost from there on, where it ends)
    for start in reversed(range(count)):
        room, used = later if start else first, 0.0
        options: list[tuple[float, int]] = []
        for end in range(start + 1, count + 1):
            if (used := used + pieces[end - 1].width) > room and options:
                break
            gap = _EMPTY_LINE_COST * max(1 - used / room, 0) ** 2
            cost = pieces[end].cost + _LINE_COST + gap if end < count else 0
            options.append((cost + best[end][0], end))
        best[start] = min(options, key=lambda option: (option[0], -option[1]))
    lines, start = [], 0
    while start < count:
        lines.append(list(pieces[start : (start := best[start][1])]))
    return lines


_EMPTY_LINE_COST = 10
_LINE_COST = 4
BRACKET_COST = 5
_COSTS = {**dict.fromkeys("=≠<≤>≥∈⇒⇔", 2), **dict.fromkeys("+−±∓", 1)}
_COSTS_AFTER = {";": 0, ":": 1, ",": 2.5, "/": 4}
# Up to a space, or to where two brackets meet.
_WORD = re.compile(r" *[^ ]+?(?:(?<=\))(?=\()|(?<=\)/)(?=\()|(?![^ ]))")


def wrap(text: str, width: int, indent: int = 0, later: int | None = None) -> list[str]:
    """Prose or maths, in terminal cells. Lines after the first may have their own width.

    >>> wrap("log(1 + x) + log(1 + y) + z", 20, indent=2)
    ['log(1 + x)', '  + log(1 + y) + z']
    """
    if cell_len(text) <= width:
        return [text]
    room = (later or width) - indent
    lines = break_lines(list(_words(text, min(width, room))), width, room)
    joined = ("".join(piece.content for piece in line).strip() for line in lines)
    return [" " * indent * bool(number) + line for number, line in enumerate(joined)]


def _words(text: str, width: int) -> Iterator[Piece[str]]:
    depth, previous = 0, ""
    for word in _WORD.findall(text):
        binds_on = previous in _COSTS or previous.startswith(("∑", "∏", "∫"))
        usual = _COSTS_AFTER.get(previous[-1:], 9 if binds_on else 3)
        cost = BRACKET_COST * min(depth, 4) + _COSTS.get(word.strip(), usual)
        for part in chop_cells(word, width):
            yield Piece(part, cell_len(part), cost)
        depth = max(0, depth + sum(map(word.count, "([{")) - sum(map(word.count, ")]}")))
        previous = word.strip()
