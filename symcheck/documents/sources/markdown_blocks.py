"""The blocks of Markdown that are not running text: code, fenced directives and headings."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from typing import Literal

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock
from mdit_py_plugins.amsmath import amsmath_plugin
from mdit_py_plugins.dollarmath import dollarmath_plugin

from symcheck.documents.sources.text import Text

# In some dialect, what is indented under such a line is text and not code.
_CONTAINER = re.compile(
    r"""(?:!!!|\?\?\?\+?|===[+!]?[ ]|///|:::+)[ ]*[^ :].*  # an admonition or tab
    | \[\^[^]]+\]:.* | :[\w -]+:[ ].*                  # a footnote or field
    | (?:[:~]|\(?(?:[a-z]|[ivx]+|\#|@\w*)[.)])[ ].*     # a definition, or an item of Pandoc's lists
    | <(?!pre|code|script|style|textarea)[a-zA-Z].*>\s*
    | </\w+>\s* | \{[%{].*[%}]\}\s*""",
    re.VERBOSE,
)

_ELEMENT = re.compile(r"^[ ]*<(/?)(?:div|details|center|section|blockquote|td|li)\b", re.MULTILINE)
_DISPLAY = re.compile(r"\s*(?:\$\$|\\\[|\\begin)")


@dataclass(frozen=True)
class Block:
    kind: Literal["fence", "indented", "heading"]
    start: int
    end: int
    body: Text | None = None
    info: str = ""  # what follows a fence's marker
    is_closed: bool = True


def _container(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    line = state.src[state.bMarks[start] + state.tShift[start] : state.eMarks[start]]
    if state.is_code_block(start) or not _CONTAINER.fullmatch(line):
        return False
    if silent:
        return True
    own, first = state.sCount[start], state.skipEmptyLines(start + 1)
    state.line = start + 1
    if first < end and state.sCount[first] > own:
        outer, state.blkIndent = state.blkIndent, min(state.sCount[first], own + 4)
        state.level += 1
        state.md.block.tokenize(state, first, end)
        state.blkIndent, state.level = outer, state.level - 1
    return True


@cache
def _parser(indents_code: bool) -> MarkdownIt:
    parser = MarkdownIt("commonmark").use(amsmath_plugin)
    parser.use(dollarmath_plugin, allow_blank_lines=False)
    parser.block.ruler.before("html_block", "container", _container, {"alt": ["paragraph"]})
    return parser.disable(["inline", "reference", *["code"] * (not indents_code)])


def blocks_of(text: Text) -> Iterator[Block]:
    starts = text.line_starts
    tokens = _parser(not text.file.lower().endswith((".txt", ".mdx"))).parse(text.content)
    tags = [(found.start(), not found[1]) for found in _ELEMENT.finditer(text.content)]
    for number, token in enumerate(tokens):
        first, after = token.map or (0, 0)
        start, end = starts[first], starts[after] - 1
        if token.type == "fence":
            lines = token.content.removesuffix("\n").split("\n") if token.content else []
            body, is_closed = text.excerpt(first + 1, lines), after - first > len(lines) + 1
            yield Block("fence", start, end, body, token.info.strip(), is_closed)
        elif token.type == "code_block":
            before = bisect_left(tags, (start,))
            if not (before and tags[before - 1][1] and _DISPLAY.match(token.content)):
                yield Block("indented", start, end)  # unless it is a display in an open element
        elif token.type == "heading_open":
            title = tokens[number + 1].content
            underline = text.content[starts[after - 1] : end].strip()
            # A lone = or − under a line is more likely part of a formula.
            if token.markup[0] == "#" or len(underline) > 2 and not re.search(r"\n|\$\$", title):
                yield Block("heading", start, end, text.excerpt(first, [title]))
