"""Finds the prose, formulas and comments of a LaTeX file."""

import re
from collections.abc import Sequence

from symcheck.documents.sources.tokens import (
    PARAGRAPH,
    Formula,
    Passage,
    Prose,
    Token,
    directive,
    tokenize,
    written,
)

DISPLAYS = (
    *("equation", "align", "aligned", "alignat", "flalign", "eqnarray", "gather", "gathered"),
    *("multline", "displaymath", "split", "dmath"),
)
_CLOSERS = {"$": "$", "$$": "$$", r"\(": r"\)", r"\[": r"\]"}
_HEADINGS = {r"\chapter", r"\section", r"\subsection", r"\subsubsection", r"\paragraph"}
_NOT_TYPESET = re.compile(
    r"""
    (?P<kept>\\[\\%]|%[^\n]*)
    | \\begin\{(?P<name>verbatim\*?|Verbatim|lstlisting|minted|comment|tikzpicture)\}
        .*?(?:\\end\{(?P=name)\}|\Z)
    | \\(?:verb\*?|lstinline)(?P<mark>[^\w\s{])[^\n]*?(?P=mark)
    | \\(?:url|href|lstinline)\{[^{}\n]*\}
    | ^[ ]*\\iffalse\b.*?(?:\\fi\b|\\else\b|\Z)
    | \\end\{document\}.*
    """,
    re.VERBOSE | re.DOTALL | re.MULTILINE,
)


def tex_tokens(text: str, file: str) -> list[Token]:
    """The tokens of what is typeset, and of the comments."""
    shown = _NOT_TYPESET.sub(lambda found: found["kept"] or re.sub(".", " ", found[0]), text)
    return tokenize(shown, file)


def tex_passages(tokens: Sequence[Token]) -> list[Passage]:
    passages: list[Passage] = []
    prose: list[Token] = []

    def add(*new: Passage) -> None:
        passages.extend((Prose(_plain(prose)), *new))
        prose.clear()

    position = 0
    while position < len(tokens):
        token, end = tokens[position], position + 1
        environment = _environment(tokens, position) if token.text == r"\begin" else ""
        if token.text in _CLOSERS or environment.rstrip("*") in DISPLAYS:
            formula, end = _formula(tokens, position, environment)
            add(formula)
            if tokens[end - 1].text == "$$" and token.text == "$":  # $a$$b$
                tokens = [*tokens[: end - 1], token, *tokens[end:]]
                end -= 1
        elif token.text in _HEADINGS:
            title = written(tokens[end : end + 200]).partition("{")[2].partition("}")[0]
            add(Prose(_plain(tokenize(title)).strip(), heading=True))
        elif comment := token.text.startswith("%") and directive(token.text, token.place):
            add(comment)
        else:
            prose.append(token)
        position = end
    add()
    return passages


def _plain(tokens: Sequence[Token]) -> str:
    text = re.sub(r"\\begin\s*\{(\w+)\*?\}", r"\n\n\1: ", written(tokens))
    text = re.sub(r"\\end\s*\{[\w*]+\}|\\item\b", "\n\n", text)
    return re.sub(r"\\(?!(?:eq)?ref)[a-zA-Z]+|\\\W|~", " ", text) + " "


def _environment(tokens: Sequence[Token], position: int) -> str:
    return written(tokens[position + 1 : position + 20]).partition("}")[0].strip(" {")


def _formula(tokens: Sequence[Token], start: int, environment: str) -> tuple[Formula, int]:
    """The formula that opens at `start`, and the position after it. No formula spans paragraphs."""
    opener, depth = tokens[start], 0
    display = opener.text not in ("$", r"\(")
    closers = ("$", "$$") if opener.text == "$" else (_CLOSERS.get(opener.text),)
    end = start
    for end in range(start + 1, len(tokens)):
        text = tokens[end].text
        depth += (text == "{") - (text == "}")
        if text in closers and (display or depth <= 0):
            return Formula(tuple(tokens[start + 1 : end]), opener.place, display), end + 1
        if text == r"\end" and environment and _environment(tokens, end) == environment:
            end += len(environment) + 3
            return Formula(tuple(tokens[start:end]), opener.place, display), end
        if text == PARAGRAPH and not (environment and _continues(tokens, end)):
            break
    name = rf"\begin{{{environment}}}" if environment else opener.text
    return Formula((), opener.place, display, fault=f"a {name} is never closed"), end + 1


def _continues(tokens: Sequence[Token], blank: int) -> bool:
    return blank + 1 < len(tokens) and tokens[blank + 1].text[0] in "&=\\\n"
