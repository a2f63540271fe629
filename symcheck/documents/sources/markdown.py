"""Finds the prose, formulas and comments of Markdown text, in its many dialects.

markdown-it finds the blocks. Its inline tokens have no positions, so the formulas in the running
text are found here.
"""

import html
import re
from collections.abc import Iterable, Iterator
from functools import lru_cache

from symcheck.documents.sources.directives import (
    CODE,
    labelled,
    opening,
)
from symcheck.documents.sources.headers import DEFINITION
from symcheck.documents.sources.latex.environments import DISPLAYS_AND_PARTS, code_of
from symcheck.documents.sources.markdown_blocks import Block, blocks_of
from symcheck.documents.sources.markdown_fences import fence_passages, is_knitted, maths_in_title
from symcheck.documents.sources.sites import Site
from symcheck.documents.sources.tex import formula_of, tex_passages
from symcheck.documents.sources.text import Text
from symcheck.documents.sources.tokens import Omission, Passage, Prose, directive

_BLANK = r"\n[ \t>]*\n"
_WITHIN = rf"(?:(?!{_BLANK}).)"  # any character, short of a blank line
_MARKS = re.compile(
    rf"""(?=[<$`\\{{:%\[-]) (?:
      (?P<comment><!--)
    | (?:\$|\{{math\}}|:math:)`(?P<quoted>[^`]{{1,2000}})`\$?
    | (?:\{{eq\}}|:eqref:)`(?P<reference>[^`\n]+)`
    | (?P<ticks>`++)(?:{_WITHIN}{{1,2000}}?(?<!`)(?P=ticks)(?!`))?
    | <(?P<tag>d-math|code|pre|script|style|textarea)\b(?P<attributes>[^<>]*)>
    | (?:\{{%-?|\{{\{{<(?=\s*(?:katex|highlight)))\s*
        (?P<liquid>math|m|katex|latex|comment|highlight)\b(?P<mode>[^%>]*)(?:%|>\}})\}}
    | \{{%-?\s*include(?P<relative>_relative)?\s+(?P<partial>[\w./-]+)
    | (?:\{{\{{<\s*include|--8<--)\s+"?(?P<include>[^\s">]+)"?(?:\s*>\}}\}})?
    | (?P<colons>:::++)[ ]*(?P<division>[^\n]*)
    | (?P<opener>\$\$|\\\\?[\[(])(?![ \d.-]+[a-z]{{2}}\])
    | \\\\?begin\{{(?P<environment>[a-zA-Z]+\*?)\}}
    | (?P<definition>{DEFINITION})
    | \$(?!\d[^$\n]*\s\$[^\s.,;:)])  # a price, before a formula
        (?P<dollar>(?:\\.|(?![$\\`]){_WITHIN})++)\$(?!\d)
    | ^(?P<remark>%[^\n]*)
    | \\[\\$`] )
    """,
    re.VERBOSE | re.DOTALL | re.MULTILINE,
)
_LABEL = re.compile(
    r"[ ]*\{#([\w:.-]+)[^}\n]*\}|[ ]*\(([\w:.-]+)\)[ ]*$|\s*:eqlabel:`([^`\n]+)`", re.MULTILINE
)
_MARKUP = re.compile(
    r"""\]\([^()\s]*\)|</?\w+[^<>\n]*>|\[\^[^]\s]+\]:?|[\[\]*]|^[ \t]*>[ \t>]*
    |\{[%{][^{}\n]*[%}]\}|\{[#.:][^{}\n]*\}""",
    re.VERBOSE | re.MULTILINE,
)
_ADMONITION = re.compile(r"^[ \t]*(?:!!!|\?\?\?\+?|///)(.*)\s*", re.MULTILINE)
_ENTITY = re.compile(r"&(?:lt|gt|amp|nbsp|#\d{2,5});")
_ESCAPE = re.compile(r"\\([\\_*])")
_WORD = re.compile(r"(?<![\\\w])(?:[^\W\d_]{4}|[^\W\d_]{2,} [^\W\d_]{2})|[一-龥]|^#|\$", re.M)
_SINGLE_DOLLARS = re.compile(r"(?<![$\\])\$(?![$\s])[^$\n]+(?<![\s\\])\$(?![$\d])")
_LONE_SYMBOL = re.compile(r"\w,? \$\$(?:[^$\n=<>]{1,12}|[^$\n=]{1,12}\\in\b[^$\n=]+)\$\$[,.]? \w")
_FOR_NEXT_DISPLAY = re.compile(r"\b(?:given|skip|name)\b")
_ARRAYS = re.compile(r"array|cases|[pbvBV]?matrix")


def markdown_passages(text: Text, site: Site) -> Iterator[Passage]:
    return _Page(text.part(site.front_matter(text), len(text.content)), site).passages()


@lru_cache(maxsize=1 << 12)
def _pattern(source: str) -> re.Pattern[str]:
    return re.compile(source, re.MULTILINE)


def _prose(markdown: str) -> str:
    plain = _ADMONITION.sub(lambda found: opening(found[1].partition('"')[0]).text, markdown)
    return re.sub(r"(?<!\w)@(eq-[\w-]+)", r"\\eqref{\1}", _MARKUP.sub("", plain))


class _Page:
    def __init__(self, text: Text, site: Site) -> None:
        self.text, self.content, self.site, self.macros = text, text.content, site, site.macros
        self.blocks = list(blocks_of(text))
        self.position = 0
        self.limit = -1  # the next fence, which no formula reaches past
        self.is_myst = any(block.info[:1] == "{" for block in self.blocks) and not is_knitted(text)
        self.is_kramdown = text.file.lower().endswith((".md", ".markdown")) and (
            site.is_jekyll
            or bool(_LONE_SYMBOL.search(text.content)) > bool(_SINGLE_DOLLARS.search(text.content))
        )
        self.awaits_display = False
        self._absent: set[str] = set()  # closers that the rest of the text lacks

    def passages(self) -> Iterator[Passage]:
        length = len(self.content)
        fences = (block.start for block in self.blocks if block.kind == "fence")
        for block in (*self.blocks, Block("indented", length, length)):
            while self.limit < block.start:
                self.limit = next(fences, length)
            yield from self._up_to(block.start)
            if self.position <= block.start:
                self.position = block.end
                yield from self._block(block)
        yield Prose("\n\n")

    def _up_to(self, end: int) -> Iterator[Passage]:
        while found := _MARKS.search(self.content, self.position, end):
            yield Prose(_prose(self.content[self.position : found.start()]))
            self.position = found.end()
            yield from self._marked(found)
        if self.position < end:
            yield Prose(_prose(self.content[self.position : end]))
            self.position = end

    def _marked(self, found: re.Match[str]) -> Iterable[Passage]:
        place = self.text.place(*found.span())
        if found["dollar"] or found["quoted"]:
            return self._formula(found, *found.span("dollar" if found["dollar"] else "quoted"))
        if found["opener"]:
            return self._delimited(found)
        if found["comment"] or found["remark"]:
            return self._comment(found)
        if found["environment"]:
            return self._environment(found)
        if found["tag"]:
            return self._element(found)
        if found["liquid"]:
            return self._liquid(found)
        if found["colons"]:
            return self._division(found)
        if found["reference"]:
            return [Prose(rf"\eqref{{{found['reference']}}}")]
        if found["include"]:
            return self.site.included(found["include"], place, markdown_passages)
        if found["partial"]:
            name = found["partial"] if found["relative"] else f"/_includes/{found['partial']}"
            if found["relative"] or name.endswith((".md", ".markdown", ".tex")):
                return self.site.included(name, place, markdown_passages)
            self.site.header(Text.of(found[0], self.text.file))
        elif found["definition"]:
            return self._definition(found)
        return []

    def _definition(self, found: re.Match[str]) -> Iterable[Passage]:
        if name := _pattern(r"\\input\s*\{([^{}\n]+)\}").match(self.content, found.start()):
            self.position = name.end()
            self.macros.start(self.text.part(*name.span()))
            return tex_passages(self.macros)
        self.position = self.macros.obey(self.text, found.start())
        return []

    def _closer(self, pattern: str, end: int | None = None) -> re.Match[str] | None:
        if pattern in self._absent:
            return None
        found = _pattern(pattern).search(self.content, self.position, end or len(self.content))
        self._absent |= set() if found or end else {pattern}
        return found

    def _line_before(self, position: int) -> str:
        start = max(0, position - 500)
        return self.content[start:position].rpartition("\n")[2]

    def _comment(self, found: re.Match[str]) -> Iterator[Passage]:
        if found["remark"] and not self.is_myst:
            self.position = found.start() + 1
            return
        words = found["remark"]
        if not words and (closer := self._closer("-->")):
            words, self.position = self.content[found.end() : closer.start()], closer.end()
        if comment := directive(words or "", self.text.place(found.start(), self.position)):
            self.awaits_display |= bool(_FOR_NEXT_DISPLAY.search(comment.text))
            yield comment

    def _formula(
        self, opener: re.Match[str], start: int, end: int, display: bool = False
    ) -> Iterator[Passage]:
        body, label = self._unquoted(start, end), None
        if opener[0].startswith("\\\\"):  # written for a Markdown that knows no maths
            body = body.edited(_ESCAPE, lambda escape: escape[1])
        place = self.text.place(opener.start(), self.position)
        if display:
            self.awaits_display = False
            if label := _LABEL.match(self.content, self.position):
                self.position = label.end()
        name = "".join(label.groups("")) if label else ""
        return labelled(formula_of(body, place, display, self.macros), name)

    def _unquoted(self, start: int, end: int) -> Text:
        """A formula loses as many > on each line as its first line has: any other is a sign."""
        body = self.text.part(start, end).edited(_ENTITY, lambda entity: html.unescape(entity[0]))
        if "\n" not in body.content:
            return body
        line = self.content[self.content.rfind("\n", 0, start) + 1 : start]
        depth = re.split(r"[^\s>*+.\d-]", line, maxsplit=1)[0].count(">")
        markers = _pattern(rf"(?<=\n)(?:[ \t]*>){{1,{depth or 1}}}")
        return body.edited(markers, lambda _: " ") if depth else body

    def _delimited(self, found: re.Match[str]) -> Iterable[Passage]:
        opener = found[0]
        closer = re.escape(opener.replace("[", "]").replace("(", ")"))
        either = rf"(?<!\\)(?:(?P<closer>{closer})|{re.escape(opener)}(?!\s*[\d.-]+[a-z]{{2}}))"
        ending = self._closer(r"(?P<closer>\$\$)" if opener == "$$" else either, self.limit)
        body = self.content[found.end() : ending.start()] if ending else ""
        begins_line = not self._line_before(found.start()).strip(" \t>")
        if ending and ending["closer"] and self._is_one_formula(body, ending):
            self.position = ending.end()
            if opener == r"\[" and not begins_line and re.fullmatch(r"[\w\s,.:–-]*", body):
                return [Prose(body)]  # brackets, escaped
            display = "(" not in opener and not self._is_inline(found, body)
            return self._formula(found, found.end(), ending.start(), display)
        alone = begins_line and _pattern(r"[ \t]*$|.*[=<>]").match(self.content, self.position)
        if opener != "$$" and not (alone and "[" in opener):
            return []
        blank = self._closer(_BLANK, self.limit)
        self.position = blank.start() if blank else self.limit
        return [Omission(self.text.place(*found.span()), f"a {opener} that is never closed")]

    def _is_one_formula(self, body: str, ending: re.Match[str]) -> bool:
        """Blank lines may stand in a display, unless words show that it was never closed."""
        _, *later = re.split(_BLANK, body, maxsplit=1)
        if not later:
            return True
        opens_another = _pattern(r"[ ]*[^\s.,{(<]").match(self.content, ending.end())
        if opens_another and not later[0].strip(" \t\n>"):
            return False
        return not _WORD.search(re.sub(r"(?m)\{[^{}]*\}|%.*|^[^$\n]*[=^_&][^$\n]*$", "", later[0]))

    def _is_inline(self, opener: re.Match[str], body: str) -> bool:
        """kramdown has $$ for both kinds, and tells them apart by the words on the line."""
        if opener[0] != "$$" or not self.is_kramdown or self.awaits_display or "\\\\" in body:
            return False
        after = self.content[self.position : self.position + 200].partition("\n")[0]
        around = _prose(self._line_before(opener.start())) + _prose(_LABEL.sub("", after))
        return any(map(str.isalpha, around))

    def _environment(self, found: re.Match[str]) -> Iterable[Passage]:
        name = found["environment"]
        is_array = _ARRAYS.fullmatch(name)
        if not (is_array or name.rstrip("*") in DISPLAYS_AND_PARTS or code_of(self.macros, name)):
            if self.macros.meanings.of(f"\\{name}") == r"\verbatim":
                ending = self._closer(re.escape(rf"\end{{{name}}}"))
                self.position = ending.end() if ending else self.position
            return [opening(self.macros.titles.get(name, name))]
        edges = rf"\\\\?(?:(?P<closer>end)|begin)\{{{re.escape(name)}\}}"
        if not ((ending := self._closer(edges, self.limit)) and ending["closer"]):
            return [Omission(self.text.place(*found.span()), f"a {found[0]} that is never closed")]
        self.position = ending.end()
        if not code_of(self.macros, name):
            return self._formula(found, found.start(), ending.end(), display=True)
        self.macros.start(self._unquoted(found.start(), ending.end()))
        return tex_passages(self.macros)

    def _element(self, found: re.Match[str]) -> Iterable[Passage]:
        """A tag that is only spoken of, and never closed, hides nothing."""
        in_sentence = bool(_prose(self._line_before(found.start())).strip())
        ending = self._closer(rf"(?P<closer></{found['tag']}>)|<{found['tag']}\b")
        if not (ending and ending["closer"]):
            return []
        if in_sentence and _pattern(_BLANK).search(self.content, self.position, ending.start()):
            return []
        self.position = ending.end()
        if "math/tex" in found["attributes"] or found["tag"] == "d-math":
            display = "display" in found[0] or "block" in found[0]
            return self._formula(found, found.end(), ending.start(), display)
        if found["tag"] == "script":
            self.site.header(self.text.part(found.start(), ending.end()))
        return []

    def _liquid(self, found: re.Match[str]) -> Iterable[Passage]:
        name = found["liquid"]
        ending = self._closer(rf"\{{%-?\s*e(?:nd)?{name}\s*-?%\}}|\{{\{{<\s*/{name}\s*>\}}\}}")
        if not ending and found[0].startswith("{{"):
            return []  # in some themes of Hugo, it only switches maths on
        if not ending:
            return [Omission(self.text.place(*found.span()), f"a {found[0]} that is never closed")]
        self.position = ending.end()
        if name in ("comment", "highlight"):
            return []
        display = name in ("math", "latex") or "display" in found["mode"]
        return self._formula(found, found.end(), ending.start(), display)

    def _division(self, found: re.Match[str]) -> Iterable[Passage]:
        """Between colons there is running text, except in MyST's directives for maths and code."""
        if self._line_before(found.start()).strip(" \t>"):
            self.position = found.end("colons")
            return []
        name = re.match(r"\{([\w-]+)\}", found["division"])
        is_text = not name or not (name[1] in ("math", "include") or CODE.fullmatch(name[1]))
        if not is_text and (ending := self._closer(rf"^[ \t>]*{found['colons']}+[ ]*$")):
            body, self.position = self._unquoted(found.end() + 1, ending.start()), ending.end()
            return self._block(Block("fence", found.start(), ending.end(), body, found["division"]))
        heading = _pattern(r"\s*#+ .*|(?:\n[ \t]*:[\w-]+:.*)*").match(self.content, self.position)
        passage = opening(found["division"])
        if heading and passage.text.strip():
            self.position = heading.end()  # the name of a theorem begins no section
        title = self.text.part(*found.span("division"))
        return [*maths_in_title(title, self.site, markdown_passages), passage]

    def _block(self, block: Block) -> Iterable[Passage]:
        if not block.body:
            return []
        if block.kind == "fence":
            return fence_passages(block, self.text, self.site, markdown_passages)
        title = Prose(_prose(block.body.content).strip(" #\n"), heading=True)
        return [title, *maths_in_title(block.body, self.site, markdown_passages)]
