"""LaTeX text as tokens that know their place, and the passages that a document is cut into."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from pylatexenc.latexwalker import LatexWalker, LatexWalkerEndOfStream

from symcheck.errors import Location

PARAGRAPH = "\n\n"
_DIRECTIVE = re.compile(r"\s*%*\s*symcheck\s*:(.*)", re.DOTALL | re.IGNORECASE)


class Token(NamedTuple):
    text: str  # a character, a command with its backslash, or a whole comment with its %
    place: Location
    spaced: bool = False  # white space comes before it


@dataclass(frozen=True)
class Prose:
    text: str
    heading: bool = False


@dataclass(frozen=True)
class Formula:
    tokens: tuple[Token, ...]
    place: Location
    display: bool
    cell: int = 0  # in a notebook, counted from 1
    fault: str = ""  # why it cannot be read at all


@dataclass(frozen=True)
class Comment:
    """What follows `symcheck:`."""

    text: str
    place: Location


Passage = Prose | Formula | Comment


class Unreadable(Exception):
    """Notation that we cannot read with confidence. The step is unread, for this reason."""


def directive(comment: str, place: Location) -> Comment | None:
    found = _DIRECTIVE.fullmatch(comment)
    return Comment(found[1].strip(), place) if found else None


def tokenize(text: str, file: str = "", lines: Sequence[int] | None = None) -> list[Token]:
    r"""`lines` gives the line in the file of each line of the text.

    >>> [token.text for token in tokenize(r"\alpha_1 % note")]
    ['\\alpha', '_', '1', '% note']
    """
    tokens: list[Token] = []
    for number, line in enumerate(text.split("\n")):
        place = Location(file, lines[number] if lines else number + 1)
        tokens += _line_tokens(line, place) if line.strip() else [Token(PARAGRAPH, place)]
    return tokens


def _line_tokens(line: str, place: Location) -> Iterator[Token]:
    walker, position, spaced = LatexWalker(line + " ", tolerant_parsing=True), 0, True
    while True:
        try:
            token = walker.get_token(position, environments=False)
        except LatexWalkerEndOfStream:
            return
        position = token.pos + token.len
        written = walker.s[token.pos : position]
        spaced = spaced or bool(token.pre_space)
        if token.tok == "specials":  # ligatures such as '' and -- mean nothing in maths
            yield from (Token(part, place, spaced and not i) for i, part in enumerate(written))
        else:
            yield Token(
                "\\" + token.arg if token.tok == "macro" else written.strip(), place, spaced
            )
        spaced = written[-1].isspace()


def written(tokens: Sequence[Token]) -> str:
    """The tokens as LaTeX again."""
    parts: list[str] = []
    for token in tokens:
        if not token.text.startswith("%"):
            glued = parts and parts[-1][1:].isalpha() and token.text[0].isalpha()
            parts += [" "] * bool(token.spaced or glued) + [token.text]
    return unicodedata.normalize("NFC", "".join(parts))


def group_end(tokens: Sequence[Token], start: int, pair: str = "{}") -> int:
    """The position after the argument at `start`: one token, or a bracketed group."""
    if start >= len(tokens) or tokens[start].text != pair[0]:
        return min(start + 1, len(tokens))
    depth = 0
    for position in range(start, len(tokens)):
        depth += (tokens[position].text == pair[0]) - (tokens[position].text == pair[1])
        if not depth:
            return position + 1
    raise Unreadable(f"a {pair[0]} that is never closed")


def argument(tokens: Sequence[Token], start: int, pair: str = "{}") -> tuple[list[Token], int]:
    """The argument at `start` without its brackets, and the position after it."""
    end = group_end(tokens, start, pair)
    return list(tokens[start + 1 : end - 1] if end - start > 1 else tokens[start:end]), end
