"""Cuts what LaTeX typesets into prose, formulas and comments."""

import re
from collections.abc import Sequence

from symcheck.documents.sources.latex.environments import (
    DISPLAYS,
    DISPLAYS_AND_PARTS,
    edge_of,
    spelled_out,
)
from symcheck.documents.sources.latex.meanings import HEADINGS
from symcheck.documents.sources.latex.stream import said
from symcheck.documents.sources.macros import Macros
from symcheck.documents.sources.text import Text
from symcheck.documents.sources.tokens import (
    PARAGRAPH,
    Comment,
    Formula,
    Omission,
    Passage,
    Prose,
    Token,
    Unreadable,
    directive,
    written,
)
from symcheck.errors import Location

_CLOSERS = {"$": "$", "$$": "$$", r"\(": r"\)", r"\[": r"\]"}
_BREAKS = (PARAGRAPH, r"\par", r"\item")
_REFERENCE = re.compile(r"\\(?:(?P<equation>eq)|[cC]|[aA]uto|v)?ref|\\(?P<source>cite)[a-z]*")
_UNSAID = (r"\label", r"\vspace", r"\hspace", r"\color", r"\textcolor", r"\phantom")
_BARE_MATHS = re.compile(r"=.*\^|\^.*=|&\s*=")
_ACCENTS = ("\\'", "\\`", '\\"', r"\^", r"\~", r"\-", r"\/")


def tex_passages(macros: Macros) -> list[Passage]:
    """Of all that the macros have still to read."""
    return _Cutter(macros).cut()


def formula_of(body: Text, place: Location, display: bool, macros: Macros) -> list[Passage]:
    """A formula whose ends another format has found. One that only defines macros gives nothing."""
    macros.start(body)
    macros.in_maths = True
    taken = list(iter(macros.take, None))
    macros.in_maths = False
    return _formula(taken, place, display)


def _formula(taken: Sequence[Token | Omission], place: Location, display: bool) -> list[Passage]:
    tokens = [token for token in taken if isinstance(token, Token)]
    if len(tokens) < len(taken):
        return [next(token for token in taken if isinstance(token, Omission))]
    if all(token.text in (PARAGRAPH, "{", "}") for token in tokens):
        return []
    return [Formula(tuple(spelled_out(tokens)), place, display)]


class _Cutter:
    def __init__(self, macros: Macros) -> None:
        self.tex = macros
        self.passages: list[Passage] = []
        self.prose: list[str] = []
        self.opened: tuple[Token, int] | None = None  # an environment, and where its prose begins

    def cut(self) -> list[Passage]:
        while token := self.tex.take():
            try:
                self._add(token) if isinstance(token, Omission) else self._read(token)
            except Unreadable as fault:
                self._add(Omission(token.place, str(fault) or "a heading past the limits"))
            if self.tex.streams and not self.tex.stream.silent:
                self.prose.append(self.tex.stream.words())
        self._add()
        return self.passages

    def _add(self, *passages: Passage) -> None:
        self.passages += [Prose("".join(self.prose).replace("~", " ") + " "), *passages]
        self.prose.clear()
        self.opened = None

    def _read(self, token: Token) -> None:
        text, (edge, name), stream = token.text, edge_of(token), self.tex.stream
        if text in _CLOSERS or edge == r"\begin" and name in DISPLAYS_AND_PARTS:
            is_setting, maths = self.tex.in_preamble, self._maths(token)
            self._add(*(each for each in maths if isinstance(each, Formula) or not is_setting))
        elif (edge, name) == (r"\begin", "document"):
            self.prose.clear()  # a preamble typesets nothing
            self.passages = [each for each in self.passages if isinstance(each, Comment | Omission)]
        elif edge == r"\begin":
            self.prose.append(f"\n\n{self.tex.titles.get(name, name)}: ")
            self.opened = token, len(self.prose)
        elif edge:
            self._leave()
        elif text in _BREAKS:
            self.prose.append("\n\n")
        elif text in HEADINGS:
            self._heading(token)
        elif comment := text.startswith("%") and directive(text, token.place):
            self._add(comment)
        elif text in _UNSAID:
            stream.takes("*"), stream.optional(), stream.argument()
        elif found := _REFERENCE.fullmatch(text):
            stream.takes("*"), stream.optional(), stream.optional()
            kind = "cite" if found["source"] else "eqref" if found["equation"] else "ref"
            self.prose.append(rf" \{kind}{{{stream.name()}}}")
        else:
            self.prose.append(_words([token]))

    def _leave(self) -> None:
        """TeX refuses a ^ in text, so an environment that holds one is a display."""
        begin, start = self.opened or (None, 0)
        if begin and _BARE_MATHS.search(" ".join("".join(self.prose[start:])[:2000].split())):
            del self.prose[start:]
            self._add(Omission(begin.place, f"{begin.text}, an unknown kind of display"))
        self.opened = None
        self.prose.append("\n\n")

    def _heading(self, command: Token) -> None:
        stream = self.tex.stream
        stream.takes("*"), stream.optional()
        if not stream.sees("{"):
            return
        title = stream.argument()
        shown = self.tex.expanded(title)
        plain = re.sub(r"\\label\s*\{[^{}]*\}", "", written(shown))
        plain = _words(said(plain, command))
        self._add(Prose(" ".join(plain.replace("~", " ").split()), heading=True))
        if any(token.text in _CLOSERS for token in shown):
            stream.push([*title, command._replace(text=PARAGRAPH)])

    def _maths(self, opener: Token) -> list[Passage]:
        self.tex.in_maths = True
        self.tex.meanings.open("$")
        try:
            return self._up_to_closer(opener)
        finally:
            self.tex.in_maths = False
            self.tex.meanings.close("$")

    def _up_to_closer(self, opener: Token) -> list[Passage]:
        display, environment = opener.text not in ("$", r"\("), edge_of(opener)[1]
        taken: list[Token | Omission] = [opener] if environment else []
        depth = 0
        while token := self.tex.take():
            if isinstance(token, Omission):
                taken.append(token)
                continue
            text, (edge, name) = token.text, edge_of(token)
            depth += (text == "{") - (text == "}")
            if text == "$$" and opener.text == "$" and depth <= 0:  # $a$$b$
                text = "$"
                self.tex.stream.push([token._replace(text="$")])
            # LaTeX lets \[ close with \end{equation*}, and $ with \).
            ends = (edge, name) == (r"\end", environment or "equation") and display
            ends |= text in (("$$", r"\]") if display else ("$", r"\)")) and (display or depth <= 0)
            if ends and not (environment and text == "$$"):
                taken += [token] * bool(environment and edge)
                return _formula(taken, opener.place.through(token.place), display)
            begins = edge == r"\begin" and name in (*DISPLAYS, "document")
            if text == r"\[" or text in HEADINGS or begins and (environment or not display):
                self.tex.stream.push([token])
                break
            if text == PARAGRAPH and not (display and self._goes_on(len(taken) < 2)):
                break
            taken.append(token)
        return [Omission(opener.place, f"a {opener.text} that is never closed")]

    def _goes_on(self, just_opened: bool) -> bool:
        """After a blank line, which TeX would refuse but an author easily leaves."""
        following = self.tex.stream.peek()
        return just_opened or bool(following and following.text[0] in "&=+-\\")


def _words(tokens: Sequence[Token]) -> str:
    """As plain text, without commands and braces."""
    return "".join(
        " " * token.spaced
        + (
            ""
            if token.text in ("{", "}", *_ACCENTS)
            else " "
            if token.text[0] == "\\"
            else token.text
        )
        for token in tokens
    )
