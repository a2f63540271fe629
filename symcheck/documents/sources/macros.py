r"""Expands \newcommand, \def and \DeclareMathOperator, as text and within limits."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from symcheck.documents.sources.tokens import Token, Unreadable, tokenize, written
from symcheck.errors import InputError

MAX_EXPANSION = 20_000  # tokens that one use of a macro may give
MAX_TOTAL_EXPANSION = 2_000_000

_COMMANDS = {r"\newcommand", r"\renewcommand", r"\providecommand", r"\DeclareRobustCommand"}
_DEFINERS = {*_COMMANDS, r"\def", r"\gdef", r"\let", r"\DeclareMathOperator"}
_DEFINERS |= {r"\DeclarePairedDelimiter", r"\newenvironment", r"\renewenvironment"}


@dataclass(frozen=True)
class _Macro:
    body: tuple[Token, ...]
    arity: int = 0
    default: tuple[Token, ...] | None = None  # of an optional first argument
    starred: bool = False  # it may be followed by a *
    final: bool = False  # \let copies a meaning, which is not expanded again


class _Stream:
    """Tokens still to be read, the next one last."""

    def __init__(self, tokens: Iterable[Token]) -> None:
        self.pending = list(tokens)[::-1]

    def takes(self, text: str) -> bool:
        found = bool(self.pending) and self.pending[-1].text == text
        if found:
            self.pending.pop()
        return found

    def until(self, closer: str) -> tuple[Token, ...]:
        taken: list[Token] = []
        depth = 0
        while self.pending:
            token = self.pending.pop()
            if token.text == closer and not depth:
                return tuple(taken)
            depth += (token.text == "{") - (token.text == "}")
            taken.append(token)
        raise Unreadable(f"an argument that lacks its {closer}")

    def argument(self) -> tuple[Token, ...]:
        while self.pending and self.pending[-1].text.startswith("%"):
            self.pending.pop()
        if not self.pending:
            raise Unreadable("a missing argument")
        return self.until("}") if self.takes("{") else (self.pending.pop(),)

    def optional(self) -> tuple[Token, ...] | None:
        return self.until("]") if self.takes("[") else None


class Macros:
    r"""The macros of one document.

    >>> written(list(Macros().expand(tokenize(r"\newcommand{\sq}[1]{#1^2}\sq{x}")))).strip()
    'x^2'
    """

    def __init__(self) -> None:
        self._known: dict[str, _Macro] = {}
        self._total = 0

    def expand(self, tokens: Iterable[Token]) -> Iterator[Token]:
        """Lazily, so that a file read meanwhile can define macros for the rest."""
        stream = _Stream(tokens)
        unread, grown = len(stream.pending), 0
        while stream.pending:
            if len(stream.pending) <= unread:
                unread, grown = len(stream.pending) - 1, 0
            token = stream.pending.pop()
            macro = self._known.get(token.text)
            if not macro and token.text not in _DEFINERS:
                yield token
                continue
            try:
                if not macro:
                    self._define(token.text, stream)
                    continue
                body = _instance(macro, token, stream)
            except Unreadable as fault:
                raise InputError(f"{token.text} has {fault}", token.place) from None
            unread = min(unread, len(stream.pending))
            grown, self._total = grown + len(body) + 1, self._total + len(body) + 1
            if grown > MAX_EXPANSION or self._total > MAX_TOTAL_EXPANSION:
                raise InputError(
                    f"the macro {token.text} expands for ever, or past the limit of "
                    f"{MAX_EXPANSION:,} tokens a use and {MAX_TOTAL_EXPANSION:,} in all",
                    token.place,
                )
            if macro.final:
                yield from body
            else:
                stream.pending += reversed(body)

    def _define(self, definer: str, stream: _Stream) -> None:
        stream.takes("*")
        name = written(stream.argument()).strip()
        if definer == r"\let":
            stream.takes("=")
            body = stream.argument()
            macro = self._known.get(written(body).strip(), _Macro(body, final=True))
        elif definer == r"\DeclareMathOperator":
            macro = _Macro((*tokenize(r"\operatorname{"), *stream.argument(), *tokenize("}")))
        elif definer == r"\DeclarePairedDelimiter":
            opener, closer = written(stream.argument()), written(stream.argument())
            macro = _Macro(tuple(tokenize(rf"\left{opener} #1 \right{closer}")), 1, starred=True)
        elif definer in (r"\def", r"\gdef"):
            arity = sum(token.text == "#" for token in stream.until("{"))
            macro = _Macro(stream.until("}"), arity)
        else:
            count, default = written(stream.optional() or ()).strip(), stream.optional()
            macro = _Macro(stream.argument(), int(count[0]) if count.isdecimal() else 0, default)
            if definer not in _COMMANDS:
                stream.argument()
                return
        if name.startswith("\\") and (definer != r"\providecommand" or name not in self._known):
            self._known[name] = macro


def _instance(macro: _Macro, use: Token, stream: _Stream) -> list[Token]:
    if macro.starred:
        stream.takes("*")
        stream.optional()
    arguments = []
    if macro.default is not None:
        given = stream.optional()
        arguments.append(macro.default if given is None else given)
    arguments += [stream.argument() for _ in range(macro.arity - len(arguments))]
    by_number = {str(number): tokens for number, tokens in enumerate(arguments, 1)}
    body: list[Token] = []
    for token in macro.body:
        if body and body[-1].text == "#" and token.text in by_number:
            body[-1:] = by_number[token.text]
        else:
            body.append(token._replace(place=use.place))
        if len(body) > MAX_EXPANSION:
            break
    return [body[0]._replace(spaced=use.spaced), *body[1:]] if body else []
