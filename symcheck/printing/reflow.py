"""A formula as pieces that are each whole, so that a line may end after any of them."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from symcheck.printing import boxes
from symcheck.printing.boxes import (
    Binds,
    Box,
    Fence,
    Fraction,
    Glyph,
    Grid,
    Infix,
    Root,
    Row,
    Script,
)
from symcheck.printing.breaking import BRACKET_COST, Piece, break_lines
from symcheck.printing.tex import DELIMITERS, LARGE, is_tall

# Widths in em, of Computer Modern, rounded up.
_WIDTHS = {
    **dict.fromkeys("0123456789/*", 0.5),
    **dict.fromkeys("ijlt()[]|,.:;!′", 0.38),
    **dict.fromkeys("mw+−=<→∘×±∓⊤", 0.86),
    **dict.fromkeys("MW∞", 1.09),
    " ": 0.3,
}
_SCRIPT = 0.82
INDENT = 2.3  # of a row that continues another, with its sign
_BREAK_COSTS = {Binds.OR: 0, Binds.AND: 0, Binds.RELATION: 0, Binds.SUM: 1, Binds.QUOTIENT: 3}
_BREAK_COSTS[Binds.PRODUCT] = 6
_NEVER = float("inf")
_UNSIGNED = (boxes.BESIDE, boxes.APART, boxes.SPACED)
_UNDER = ("∑", "∏", "lim", "max", "min", "argmax", "argmin")


class Delimiter(Glyph):
    """One half of a fence that may span rows."""


def has_limits(box: Script) -> bool:
    """Whether, in a display, its scripts stand under and over it."""
    return (
        isinstance(box.base, Glyph) and box.base.text in _UNDER and "mathrm" not in box.base.latex
    )


def width(box: Box) -> float:
    """An estimate that errs on the wide side."""
    match box:
        case Infix() if box.binds == Binds.PRODUCT:
            return {boxes.TIMES: 0.73, boxes.BESIDE: 0.05}.get(box, 0.2)
        case Infix() if len(box.text) == 3:
            return 1.34 if box.binds == Binds.RELATION else 1.23
        case Delimiter():
            return 0.8
        case Glyph() if box in LARGE:
            return 1.6
        case Glyph():
            upright = len(box.text) > 2
            return sum(_character_width(character, upright) for character in box.text)
        case Fence():
            return width(box.body) + (1.9 if is_tall(box.body) else 0.9)
        case Script():
            widest = _SCRIPT * max(width(script) for script in (box.below, box.above) if script)
            base = width(box.base)
            return max(base, widest + 0.17) if has_limits(box) else base + widest + 0.05
        case Fraction():
            return max(width(box.numerator), width(box.denominator)) + (0.25 if box.bar else 1.5)
        case Root():
            return width(box.body) + 1
        case Grid():
            return 0.8 + sum(1 + max(map(width, column)) for column in zip(*box.rows))
    return sum(map(width, box.parts))


def _character_width(character: str, upright: bool) -> float:
    if character in _WIDTHS:
        return _WIDTHS[character]
    if "\u0300" <= character <= "\u036f":
        return 0
    if upright and not character.isascii() or "\u2e80" <= character <= "\uffff":
        return 4.6  # pdflatex may have to show its code
    return 0.88 if character.isupper() else 0.53 if upright else 0.6


def lines(box: Box, room: float, rigid: float) -> list[Row]:
    """The formula in parts of about `room` em. Only beyond `rigid` does a fraction lie flat."""
    if width(box) <= room:
        return [boxes.row(box)]
    groups: list[tuple[float, list[Box]]] = []
    for cost, part in _parts(box, _Room(0.8 * (room - INDENT), rigid - INDENT)):
        if groups and cost == _NEVER:
            groups[-1][1].append(part)
        else:
            groups.append((cost, [part]))
    pieces = [Piece(parts, sum(map(width, parts)), cost) for cost, parts in groups]
    broken = break_lines(pieces, room, room - INDENT - width(boxes.TIMES))
    return [boxes.row(*(part for piece in line for part in piece.content)) for line in broken]


def rows(box: Box, room: float) -> list[Row]:
    """For a page of fixed width. A row that multiplies the one above says so."""
    return [
        boxes.row(boxes.TIMES, *line.parts[1:]) if line.parts[0] in _UNSIGNED else line
        for line in lines(box, room, room)
    ]


@dataclass(frozen=True)
class _Room:
    fence: float  # the widest brackets that stay whole
    fraction: float
    depth: int = 0


def _parts(box: Box, room: _Room) -> Iterator[tuple[float, Box]]:
    """Each with the cost of a break before it."""
    match box:
        case Row():
            yield from _row(box, room)
        case Fence() if width(box) > room.fence:
            yield from _opened(box, room)
        case Script(base=Fence() as base) if width(box) > room.fence:
            *inside, (_, closing) = _opened(base, room)
            yield from (*inside, (_NEVER, replace(box, base=closing)))
        case Fraction(bar=True) if width(box) > room.fraction:
            halves = (Fence("()", half) for half in (box.numerator, box.denominator))
            yield from _opened(Fence("()", boxes.joined(boxes.SLASH, halves)), room)
        case Root() if width(box) > room.fraction:
            yield from _parts(Script(Fence("()", box.body), above=boxes.plain("1/2")), room)
        case _:
            yield _NEVER, box


def _row(box: Row, room: _Room) -> Iterator[tuple[float, Box]]:
    cost, nesting = _NEVER, BRACKET_COST * min(room.depth, 4)
    for part in box.parts:
        (_, first), *rest = _parts(part, room)
        if isinstance(part, Infix) and part != boxes.COMMA:
            cost = nesting + _BREAK_COSTS[Binds(part.binds)]
        yield from ((cost, first), *rest)
        # A comma ends its line; every other sign begins the next.
        cost = nesting if part == boxes.COMMA else _NEVER


def _opened(box: Fence, room: _Room) -> Iterator[tuple[float, Box]]:
    size = r"\bigg" if is_tall(box.body) else r"\big"
    left, right = DELIMITERS[box.pair]
    # Each bracket takes room from what it holds, but small things always stay whole.
    inner = _Room(max(room.fence - 1, 8), max(room.fraction - 1, 8), room.depth + 1)
    yield _NEVER, Delimiter(box.pair[0], f"{size}l{left}")
    yield from _parts(box.body, inner)
    yield _NEVER, Delimiter(box.pair[1], f"{size}r{right}")
