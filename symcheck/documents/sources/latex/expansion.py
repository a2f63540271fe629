"""Replaces macros and obeys commands, within limits, until only what is typeset is left."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

from symcheck.documents.sources.access import Files
from symcheck.documents.sources.latex.meanings import Macro, Meaning, Meanings, same
from symcheck.documents.sources.latex.stream import Stream, Tokens, Unclosed, spelling
from symcheck.documents.sources.tokens import Omission, Token, Unreadable
from symcheck.errors import InputError

MAX_EXPANSION = 20_000  # tokens that one use of a macro may give, beyond its arguments
MAX_TOTAL_EXPANSION = 2_000_000  # past it, only short expansions are made
MAX_UNCLOSED = 10  # arguments that run to the end of their file
_PER_CHARACTER = 50  # of the use and its arguments, which nested macros pass on again and again
_MAX_NESTING = 40

Command = Callable[["Expander", Token], Token | None]  # it returns the token to typeset, if any
ANY_CONDITIONAL = r"\if…"


class Runaway(Unreadable):
    """A macro past the limits."""


class Expander:
    def __init__(self, commands: Mapping[str, Command], meanings: Meanings, files: Files) -> None:
        self.commands, self.meanings, self.files = commands, meanings, files
        self.streams: list[Stream] = []
        self.branches: list[bool] = []  # for each open conditional, whether it was decided
        self.in_maths = self.in_preamble = self.in_document = False
        self.has_scopes = True  # MathJax has none
        self.is_global = False  # the next definition
        self.titles: dict[str, str] = {}  # of theorem-like environments
        self.delimiters: set[str] = set()  # of parameters; they need no meaning
        self.packages: set[str] = set()
        self.stop_at: Path | None = None  # reading stops before this file,
        self.stopped: Stream | None = None  # which is then kept here
        self._grown = self._total = self._unclosed = self._nesting = 0
        self._previous = ""

    @property
    def stream(self) -> Stream:
        return self.streams[-1]

    def take(self) -> Token | Omission | None:
        """The next token to typeset. What follows a command that fails is read as plain text."""
        while self.streams and not self.stopped:
            stream = self.streams[-1]
            from_file = not stream.pending
            if not (token := stream.take()):
                self.streams.pop()
                continue
            if from_file:
                stream.use, self._grown = (token, stream.position), 0
            branches = len(self.branches)
            try:
                shown = self.step(token)
            except Unreadable as fault:
                del self.branches[branches:]
                omission = self._give_up(stream, token, fault)
                if stream.silent:
                    continue
                return omission
            if shown and not stream.silent:
                return shown
        return None

    def step(self, token: Token) -> Token | None:
        name, previous, self._previous = token.text, self._previous, token.text
        if name[0] != "\\":
            if name == "{":
                self._open_brace(token, previous)
            elif name == "}":
                self.meanings.close("{")
            return token
        meaning = self.meanings.of(name)
        if isinstance(meaning, Macro):
            if not self.can_expand(meaning):
                return token
            self.push(meaning.instance(token, self.stream))
            self._previous = ""
            return None
        if meaning != name:
            token = token._replace(text=meaning)
        command = self.commands.get(meaning)
        if not command and meaning.startswith(r"\if"):
            command = self.commands[ANY_CONDITIONAL]
        shown = command(self, token) if command else token
        self._previous = shown.text if shown else ""
        return shown

    def can_expand(self, macro: Macro) -> bool:
        """One that is made of internals that we do not have is better known by its own name."""
        return all(
            name in self.commands or name in self.delimiters or self.meanings.of(name) != name
            for name in macro.internals
        )

    def push(self, tokens: Sequence[Token]) -> None:
        self._grown += len(tokens) + 1
        self._total += len(tokens) + 1
        use, start = self.stream.use
        limit = MAX_EXPANSION if self._total < MAX_TOTAL_EXPANSION else 0
        if self._grown > limit + _PER_CHARACTER * (self.stream.position - start + len(use.text)):
            raise Runaway
        self.stream.push(tokens)

    def define(self, name: str, meaning: Meaning) -> None:
        """Where we cannot tell which of two definitions holds, neither does."""
        known = self.meanings.own.get(name)
        if known and not all(self.branches) and not same(known, meaning):
            meaning = name
        self.meanings.define(name, meaning, self.is_global or not self.has_scopes)
        self.is_global = False

    def expanded(self, tokens: Sequence[Token]) -> Tokens:
        end = Token(r"\end of expansion", self.stream.last.place)
        depth, shown = len(self.streams), []
        self.push([*tokens, end])
        with self._nested():
            while (token := self.stream.take()) is not end:
                if token:
                    shown.append(self.step(token))
                elif len(self.streams) > depth:
                    self.streams.pop()
                else:
                    raise Unclosed("a command that lacks an argument")
        return tuple(filter(None, shown))

    def expanded_token(self) -> Token:
        with self._nested():
            while not (token := self.step(self.stream.token())):
                pass
        return token

    def expanded_name(self) -> str:
        return spelling(self.expanded(self.stream.argument()))

    @contextmanager
    def _nested(self) -> Iterator[None]:
        if self._nesting > _MAX_NESTING:
            raise Runaway
        self._nesting += 1
        try:
            yield
        finally:
            self._nesting -= 1

    def _open_brace(self, token: Token, previous: str) -> None:
        """An unknown command's argument is no scope. In a package, it is skipped."""
        is_argument = previous[1:].replace("@", "").isalpha() and previous != r"\bgroup"
        is_argument |= previous in ("}", "]") and not token.spaced
        if is_argument and self.stream.silent and not self._nesting:
            self.stream.until("}")
            self._previous = "}"
        else:
            self.meanings.open("{", scopes=not is_argument)

    def _give_up(self, stream: Stream, token: Token, fault: Unreadable) -> Omission:
        use, start = stream.use
        use = use if use.text else token
        if isinstance(fault, Runaway | Unclosed):
            self._unclosed += stream.position - start > 10_000 and not stream.silent
            del self.streams[self.streams.index(stream) + 1 :]
            stream.position = start
            stream.pending.clear()
        if self._unclosed > MAX_UNCLOSED:
            raise InputError(f"too many arguments never end, as that of {use.text}", use.place)
        if isinstance(fault, Runaway):
            limit = f"{MAX_EXPANSION:,} tokens a use and {MAX_TOTAL_EXPANSION:,} in all"
            return Omission(use.place, f"{use.text}, which expands for ever or past {limit}")
        return Omission(token.place, str(fault))
