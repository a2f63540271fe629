"""LaTeX text as tokens that know their place, and the passages that a document is cut into."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from symcheck.documents.sources.text import Text
from symcheck.errors import Location

PARAGRAPH = "\n\n"
TOKEN = r"\\[a-zA-Z]+|\\.?|%.*|\$\$|\S|\n\s*(?=\n)"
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


@dataclass(frozen=True)
class Omission:
    """A display or an input that cannot be read. It is reported as one unread step."""

    place: Location
    reason: str  # it completes "cannot read …"


Passage = Prose | Formula | Comment | Omission


class Unreadable(Exception):
    """Notation that we cannot read with confidence. The step is unread, for this reason."""


def directive(comment: str, place: Location) -> Comment | None:
    found = _DIRECTIVE.fullmatch(comment)
    return Comment(found[1].strip(), place) if found else None


def tokenize(text: str, file: str = "", lines: Sequence[int] = ()) -> list[Token]:
    r"""`lines` gives the line in the file of each line of the text; columns are then unknown.

    >>> [token.text for token in tokenize(r"\alpha_1 % note")]
    ['\\alpha', '_', '1', '% note']
    """
    source, tokens, last = Text.of(text, file), [], -1
    for found in re.finditer(TOKEN, text):
        token = token_at(source, found, found.start() > last)
        place = Location(file, lines[: token.place.line][-1]) if lines else token.place
        tokens.append(token._replace(place=place))
        last = found.end()
    return tokens


def token_at(text: Text, found: re.Match[str], spaced: bool) -> Token:
    word = found[0].strip()
    return Token("\\ " if word == "\\" else word or PARAGRAPH, text.place(*found.span()), spaced)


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
