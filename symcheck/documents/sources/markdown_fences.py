"""What a fenced block of Markdown holds: maths, text, another format, a file's name, or code."""

import re
from collections.abc import Iterable

from symcheck.documents.sources.directives import CODE, equations, opening, without_options
from symcheck.documents.sources.markdown_blocks import Block
from symcheck.documents.sources.sites import Reader, Site
from symcheck.documents.sources.tex import formula_of, tex_passages
from symcheck.documents.sources.text import Text
from symcheck.documents.sources.tokens import Omission, Passage, Prose

_DIRECTIVE = re.compile(r"\{\s*([=\w:-]+).*?\}\s*(.*)|ad-(\w+)")
_MATHS = re.compile(r"(?:math|katex|\{\s*\.math)\b", re.IGNORECASE)
_CHILD = re.compile(r"""\{.*child\s*=\s*["']([^"']+)""")
_KNITR_TEXT = re.compile(r"asis|block2?|example|exercise|solution|remark|conjecture|hypothesis")


def is_knitted(text: Text) -> bool:
    return text.file.lower().endswith((".rmd", ".qmd"))


def fence_passages(block: Block, text: Text, site: Site, markdown: Reader) -> Iterable[Passage]:
    assert block.body
    body, place = block.body, text.place(block.start, block.end)
    header = _DIRECTIVE.match(block.info)
    name, argument = (header[1] or header[3], header[2] or "") if header else ("", "")
    start = text.content.find(argument, block.start)
    if _MATHS.match(block.info):
        return formula_of(body, place, True, site.macros)
    if name == "math":
        end = max(start + len(argument), text.content.rfind("\n", start, block.end))
        return equations(text.part(start, end) if argument else body, site.macros)
    if (child := _CHILD.match(block.info)) or name == "include":
        return site.included(child[1] if child else argument, place, markdown)
    if name in ("=latex", "=tex") or (name, argument) == ("raw", "latex"):
        site.macros.start(body)
        return tex_passages(site.macros)
    if name == "eval-rst":
        from symcheck.documents.sources.rst import rst_passages

        return site.nested(body, rst_passages)
    if _holds_text(name, text):
        title = text.part(start, start + len(argument))
        inside = site.nested(without_options(body)[0], markdown)
        return [*maths_in_title(title, site, markdown), opening(name), *inside]
    if not block.is_closed and "$$" in body.content:
        return [Omission(place, "what follows a code fence that is never closed")]
    return [Prose("\n\n")]


def maths_in_title(title: Text, site: Site, markdown: Reader) -> list[Passage]:
    """A title with a formula is read as a sentence too."""
    return site.nested(title, markdown) if re.search(r"\$.*\$|\\\(", title.content) else []


def _holds_text(name: str, text: Text) -> bool:
    """In knitr, a name in braces is a language unless we know better; in MyST, the reverse."""
    if is_knitted(text):
        return name == "=html" or bool(opening(name).text.strip() or _KNITR_TEXT.fullmatch(name))
    return bool(name) and not CODE.fullmatch(name)
