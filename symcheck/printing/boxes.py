"""The pieces of a typeset line, and when a piece needs brackets."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from enum import IntEnum


@dataclass(frozen=True, slots=True)
class Glyph:
    text: str
    latex: str


@dataclass(frozen=True, slots=True)
class Infix(Glyph):
    """A sign between two operands. A long line may break at it, the sooner the looser it binds."""

    binds: int


@dataclass(frozen=True, slots=True)
class Row:
    parts: tuple[Box, ...]


@dataclass(frozen=True, slots=True)
class Fence:
    pair: str  # two characters, such as "()" or "‖‖"; a space stands for no delimiter
    body: Box


@dataclass(frozen=True, slots=True)
class Script:
    base: Box
    below: Box | None = None
    above: Box | None = None


@dataclass(frozen=True, slots=True)
class Fraction:
    numerator: Box
    denominator: Box
    bar: bool = True  # without it, a binomial coefficient


@dataclass(frozen=True, slots=True)
class Root:
    body: Box


@dataclass(frozen=True, slots=True)
class Grid:
    rows: tuple[tuple[Box, ...], ...]
    cases: bool = False


Box = Glyph | Row | Fence | Script | Fraction | Root | Grid


class Binds(IntEnum):
    """How tightly a phrase holds together."""

    OR = 0
    AND = 1
    RELATION = 2
    SUM = 3
    QUOTIENT = 4  # a/b on one line, and a ⊙ b
    PRODUCT = 5
    POWER = 6  # takes no further superscript
    ATOM = 7


@dataclass(frozen=True, slots=True)
class Phrase:
    """A box, and what its neighbours must know about it.

    `reach` is the loosest thing on its right that it would swallow: a further factor for ∑ x, a
    further term for max x, nothing for most.
    """

    box: Box
    binds: Binds = Binds.ATOM
    reach: Binds = Binds.ATOM

    def at_least(self, level: Binds) -> Phrase:
        """As the last operand of an operator of that level."""
        return self if self.binds >= level else self.bracketed()

    def closed(self, level: Binds) -> Phrase:
        """As an operand that has more to its right."""
        return (
            self
            if self.binds >= level and self.reach > min(level, Binds.POWER)
            else self.bracketed()
        )

    def bracketed(self) -> Phrase:
        return Phrase(Fence("()", self.box))


def row(*parts: Box) -> Row:
    return Row(parts)


def joined(sign: Box, parts: Iterable[Box]) -> Box:
    pieces = [piece for part in parts for piece in (sign, part)][1:]
    return pieces[0] if len(pieces) == 1 else Row(tuple(pieces))


def plain(characters: str) -> Glyph:
    """Characters that LaTeX spells as they are."""
    return Glyph(characters, characters)


def operator(name: str) -> Glyph:
    return Glyph(name, rf"\operatorname{{{name}}}")


def infix(text: str, latex: str, binds: Binds) -> Infix:
    return Infix(f" {text} ", f" {latex} ", binds)


def first_glyph(box: Box) -> Box:
    """What a box begins with."""
    while isinstance(box, Row | Script):
        box = box.parts[0] if isinstance(box, Row) else box.base
    return box


def children(box: Box) -> tuple[Box, ...]:
    match box:
        case Row():
            return box.parts
        case Fence() | Root():
            return (box.body,)
        case Script():
            return tuple(filter(None, (box.base, box.below, box.above)))
        case Fraction():
            return box.numerator, box.denominator
        case Grid():
            return tuple(cell for cells in box.rows for cell in cells)
    return ()


PLUS, MINUS = infix("+", "+", Binds.SUM), infix("−", "-", Binds.SUM)
EQUALS = infix("=", "=", Binds.RELATION)
NEGATIVE = Glyph("−", "-")
COMMA = Infix(", ", ", ", Binds.OR)
SLASH = Infix("/", " / ", Binds.QUOTIENT)
BESIDE = Infix("", " ", Binds.PRODUCT)
APART = Infix(" ", r" \, ", Binds.PRODUCT)
TIMES = Infix("·", r" \cdot ", Binds.PRODUCT)
GAP = Glyph(" ", " ")
TRANSPOSED = Glyph("⊤", r"\top")
SUM, PRODUCT, INTEGRAL = Glyph("∑", r"\sum"), Glyph("∏", r"\prod"), Glyph("∫", r"\int")
SPACED = Infix(" ", " ", Binds.PRODUCT)  # LaTeX spaces its own operators
UNSPACED = Glyph("", "")
IN = infix("∈", r"\in", Binds.RELATION)
BY = Glyph("×", r"\times ")
