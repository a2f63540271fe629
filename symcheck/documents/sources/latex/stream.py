"""The tokens of one file, cut as they are asked for, and those that macros put before them."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path

from symcheck.documents.sources.text import Text
from symcheck.documents.sources.tokens import (
    PARAGRAPH,
    TOKEN,
    Token,
    Unreadable,
    directive,
    token_at,
    tokenize,
    written,
)
from symcheck.errors import Location

Tokens = tuple[Token, ...]

_VERBATIM = r"""(?P<verbatim>
    \\(?:verb\*?|Verb|lstinline(?:\[[^]\n]*\])?|mint(?:inline)?(?:\[[^]\n]*\])?\{\w+\})
        (?:\{(?:[^{}\n]|\{[^{}\n]*\})*\}|(?P<mark>[^a-zA-Z\s{}@\\])[^\n]*?(?P=mark))
    | \\(?:url|href|nolinkurl)\{[^{}\n]*\})"""


def _lexer(letters: str) -> re.Pattern[str]:
    return re.compile(f"{_VERBATIM}|{TOKEN.replace('a-zA-Z', letters)}", re.VERBOSE)


DOCUMENT, PACKAGE, EXPL3 = _lexer("a-zA-Z"), _lexer("a-zA-Z@"), _lexer("a-zA-Z@_:")
WORDS = re.compile(r"[^\\$%{}]*[^\\$%{}\s]")
_OPENERS = {"]": "[", ")": "(", ">": "<"}


class Unclosed(Unreadable):
    """Something that took more than its share of the file."""


@dataclass(eq=False)
class Stream:
    text: Text
    position: int = 0
    lexer: re.Pattern[str] = DOCUMENT
    folders: tuple[Path, ...] = ()  # where its inputs are looked for
    silent: bool = False  # a package, which typesets nothing
    standalone: bool = False  # an input with a document environment of its own
    options: tuple[str, ...] = ()
    pending: list[Token] = field(default_factory=list)  # the next one last

    def __post_init__(self) -> None:
        self.end = len(self.text.content)
        self.last = Token("", Location())
        self.use = self.last, self.position  # the latest command of the file, and where it ends

    @classmethod
    def of(cls, tokens: Iterable[Token]) -> "Stream":
        return cls(Text.of(""), pending=list(tokens)[::-1])

    def push(self, tokens: Sequence[Token]) -> None:
        self.pending += reversed(tokens)

    def take(self) -> Token | None:
        token = self.pending.pop() if self.pending else self._cut()
        self.last = token or self.last
        return token

    def peek(self) -> Token | None:
        if self.pending:
            return self.pending[-1]
        position, token = self.position, self._cut()
        self.position = position
        return token

    def sees(self, text: str) -> bool:
        token = self.peek()
        return token is not None and token.text == text

    def takes(self, text: str) -> bool:
        return self.sees(text) and bool(self.take())

    def words(self, run: re.Pattern[str] = WORDS) -> str:
        """A run of plain text, at once: most of a document is prose."""
        found = not self.pending and run.match(self.text.content, self.position, self.end)
        if not found:
            return ""
        self.position = found.end()
        return found[0]

    def token(self) -> Token:
        while token := self.take():
            if not token.text.startswith("%") and token.text != PARAGRAPH:
                return token
        raise Unclosed("a command that lacks an argument")

    def until(self, *closer: str) -> Tokens:
        """Up to the closer outside braces, which is dropped."""
        taken: list[Token] = []
        depth = 0
        while token := self.take():
            taken.append(token)
            ends = token.text == closer[-1] and depth <= 0
            if ends and tuple(each.text for each in taken[-len(closer) :]) == closer:
                return tuple(taken[: -len(closer)])
            depth += (token.text == "{") - (token.text == "}")
        raise Unclosed(f"an argument that lacks its {''.join(closer)}")

    def balanced(self, closer: str) -> Tokens:
        """As `until`, where brackets nest too."""
        taken = self.until(closer)
        while (texts := [token.text for token in taken]).count(
            _OPENERS.get(closer, "")
        ) > texts.count(closer):
            taken = (*taken, self.last, *self.until(closer))
        return taken

    def argument(self) -> Tokens:
        token = self.token()
        if token.text == "}":
            raise Unclosed("a command that lacks an argument")
        return self.until("}") if token.text == "{" else (token,)

    def optional(self) -> Tokens | None:
        return self.until("]") if self.takes("[") else None

    def name(self) -> str:
        return spelling(self.argument())

    def skip_past(self, edge: str, environment: str) -> None:
        r"""Drops everything through \begin or \end of the environment, as verbatim text."""
        while self.pending:
            if self.pending.pop().text == edge and self.sees("{") and self.name() == environment:
                return
        pattern = re.compile(rf"{re.escape(edge)}\s*\{{{re.escape(environment)}\}}")
        if not (found := pattern.search(self.text.content, self.position, self.end)):
            raise Unreadable(f"an environment {environment} that is never closed")
        self.position = found.end()

    def _cut(self) -> Token | None:
        start = self.position
        while found := self.lexer.search(self.text.content, self.position, self.end):
            self.position = found.end()
            if found["verbatim"] or found[0][0] == "%" and not directive(found[0], Location()):
                continue
            return token_at(self.text, found, found.start() > start or not start)
        return None


def spelling(tokens: Sequence[Token]) -> str:
    return written(tokens).strip()


def said(latex: str, use: Token) -> Tokens:
    """LaTeX of our own, in the place of a command."""
    return tuple(
        Token(token.text, use.place, token.spaced if number else use.spaced)
        for number, token in enumerate(_tokens_of(latex))
    )


_tokens_of = lru_cache(maxsize=1 << 8)(tokenize)
