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
    pieces: Sequence[Piece[Content]], width: float, indent: float
) -> list[list[Piece[Content]]]:
    """Lines after the first are narrower by the indent. A piece that is too wide stands alone."""
    lines: list[list[Piece[Content]]] = []
    start = 0
    while start < len(pieces):
        room = width - indent * bool(lines)
        end, used, options = start + 1, pieces[start].width, []
        while end < len(pieces):
            options.append((pieces[end].cost + _EMPTY_LINE_COST * (1 - used / room) ** 2, end))
            if (used := used + pieces[end].width) > room:
                end = min(options)[1]
                break
            end += 1
        lines.append(list(pieces[start:end]))
        start = end
    return lines


_EMPTY_LINE_COST = 18
BRACKET_COST = 5
_COSTS = {**dict.fromkeys("=≠<≤>≥∈⇒⇔", 2), **dict.fromkeys("+−±∓", 1)}


def wrap(text: str, width: int, indent: int = 0) -> list[str]:
    """Prose or maths, in terminal cells.

    >>> wrap("log(1 + x) + log(1 + y) + z", 20, indent=2)
    ['log(1 + x)', '  + log(1 + y) + z']
    """
    if cell_len(text) <= width:
        return [text]
    lines = break_lines(list(_words(text, width - indent)), width, indent)
    joined = ("".join(piece.content for piece in line).strip() for line in lines)
    return [" " * indent * bool(number) + line for number, line in enumerate(joined)]


def _words(text: str, width: int) -> Iterator[Piece[str]]:
    depth, previous = 0, ""
    for word in re.findall(r" *[^ ]+?(?:(?<=\))(?=\()|(?![^ ]))", text):
        usual = 0 if previous.endswith((",", ";", ":")) else 8 if previous in _COSTS else 3
        cost = BRACKET_COST * min(depth, 4) + _COSTS.get(word.strip(), usual)
        for part in chop_cells(word, width):
            yield Piece(part, cell_len(part), cost)
        depth = max(0, depth + sum(map(word.count, "([{")) - sum(map(word.count, ")]}")))
        previous = word.strip()
