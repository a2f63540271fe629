"""Finds the prose, formulas and comments of Markdown text.

markdown-it says which lines are code or front matter. Its inline tokens have no positions, so the
formulas in the other lines are found here, each with its line.
"""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import cache

from markdown_it import MarkdownIt
from mdit_py_plugins.amsmath import amsmath_plugin
from mdit_py_plugins.dollarmath import dollarmath_plugin
from mdit_py_plugins.front_matter import front_matter_plugin

from symcheck.documents.sources.macros import Macros
from symcheck.documents.sources.tex import DISPLAYS
from symcheck.documents.sources.text import Text
from symcheck.documents.sources.tokens import Formula, Passage, Prose, directive, tokens_in

_WITHIN = r"(?:(?!\n[ \t]*\n).)"  # any character, short of a blank line
_PIECES = re.compile(
    rf"""
    <!--(?P<comment>.*?)(?:-->|\Z)
    | ^[ ]{{0,3}}\#{{1,6}}[ ]+(?P<heading>[^\n]*)
    | \$`(?P<quoted>[^`\n]+)`\$
    | (?P<ticks>`++){_WITHIN}{{1,2000}}?(?<!`)(?P=ticks)(?!`)
    | <(?P<tag>code|pre|script|style)\b.*?(?:</(?P=tag)>|\Z)
    | \$\$(?P<dollars>(?:{_WITHIN}|\s++(?=[\\&$=]))*?)\$\$
    | \\\[(?P<brackets>(?:(?!(?<!\\)\\\[){_WITHIN})*?)(?<!\\)\\\]
    | (?P<environment>\\begin\{{(?P<name>(?:{"|".join(DISPLAYS)})\*?)\}}
        (?:(?!\\begin\{{(?P=name)\}}).)*?\\end\{{(?P=name)\}})
    | \\\((?P<parentheses>(?:(?!\\\(){_WITHIN})*?)\\\)
    | (?P<unclosed>\$\$|^[ ]*\\\[[ ]*$|\\begin\{{(?:{"|".join(DISPLAYS)})\*?\}}){_WITHIN}*
    | \$(?P<dollar>(?:\\.|(?![$\\`]){_WITHIN})++)\$(?!\d)
    | \\[\\$`]
    """,
    re.VERBOSE | re.DOTALL | re.MULTILINE,
)
_DISPLAY = {"dollars": True, "brackets": True, "environment": True}
_DISPLAY |= {"quoted": False, "parentheses": False, "dollar": False}
_LINK_TARGET = re.compile(r"\]\([^()\s]*\)|</?\w+[^<>\n]*>|[\[\]*]")


@cache
def _parser() -> MarkdownIt:
    parser = MarkdownIt("commonmark").use(front_matter_plugin).use(amsmath_plugin)
    return parser.use(dollarmath_plugin, allow_blank_lines=False).disable("inline")


def markdown_passages(source: Text, macros: Macros) -> Iterator[Passage]:
    text = _without_code(source.content)
    source = replace(source, content=text)
    position = 0
    for found in _PIECES.finditer(text):
        yield Prose(_LINK_TARGET.sub("", text[position : found.start()]))
        position = found.end()
        place = source.place(*found.span())
        kind = next((kind for kind in _DISPLAY if found[kind] is not None), None)
        if kind:
            tokens = macros.expand(tokens_in(source, *found.span(kind)))
            yield Formula(tuple(tokens), place, _DISPLAY[kind])
        elif found["unclosed"]:
            yield Formula((), place, True, fault=f"a {found['unclosed'].strip()} is never closed")
        elif found["heading"] is not None:
            yield Prose(_LINK_TARGET.sub("", found["heading"]).strip(" #"), heading=True)
        elif comment := directive(found["comment"] or "", place):
            yield comment
    yield Prose(_LINK_TARGET.sub("", text[position:]) + "\n\n")


def _without_code(text: str) -> str:
    """The same lines, with code and front matter blank, quotes unmarked and math fences as $$."""
    lines = text.split("\n")
    for block in _parser().parse(text):
        start, end = block.map or (0, 0)
        if block.type == "fence" and block.info.strip() in ("math", "{math}") and end - start > 1:
            for fence in (start, end - 1):
                lines[fence] = "$$".ljust(len(lines[fence]))[: len(lines[fence])]
        elif block.type in ("fence", "code_block", "front_matter"):
            lines[start:end] = [" " * len(line) for line in lines[start:end]]
        elif block.type == "blockquote_open":
            lines[start:end] = [re.sub(r"^(\s*)>", r"\1 ", line) for line in lines[start:end]]
    return "\n".join(lines)
