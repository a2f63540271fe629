"""Finds the prose, formulas and comments of reStructuredText.

docutils finds the blocks. None of its directives or roles is run: each directive is only recorded.
"""

import re
from collections.abc import Iterable, Iterator
from types import SimpleNamespace
from typing import Any

from docutils import frontend, nodes, utils
from docutils.parsers import rst
from docutils.parsers.rst import directives

from symcheck.documents.sources.directives import CODE, equations, opening, without_options
from symcheck.documents.sources.sites import Site
from symcheck.documents.sources.tex import formula_of, tex_passages
from symcheck.documents.sources.text import Text
from symcheck.documents.sources.tokens import Omission, Passage, Prose, directive
from symcheck.errors import InputError, Location

_INLINE = re.compile(
    r"``.+?``|(?::(?P<before>[\w:-]{1,40}):)?`(?P<body>[^`]+)`(?P<after>:[\w-]+:|_+)?", re.DOTALL
)


class _Recorded(nodes.Element):
    pass


class _Recorder(rst.Directive):
    """With no arguments and no options, all that follows the name is its content."""

    has_content = True

    def run(self) -> list[nodes.Node]:
        node = _Recorded("\n".join(self.content), name=self.name.lower())
        node.line = self.content_offset + 1
        node["is_argument"] = bool(self.block_text.partition("\n")[0].partition("::")[2].strip())
        return [node]


def _parse(text: Text) -> nodes.document:
    settings = frontend.get_default_settings(rst.Parser)
    settings.report_level = settings.halt_level = 5
    settings.file_insertion_enabled = settings.raw_enabled = False
    settings.line_length_limit = len(text.content)
    document = utils.new_document(text.file, settings)
    plain: Any = SimpleNamespace(
        init_customizations=lambda _: None,
        parse=lambda words, *_: ([nodes.Text(words)], []),
        adjust_uri=str,
    )
    # docutils has one registry for the process, and Sphinx too replaces this lookup.
    registry: Any = directives
    lookup, registry.directive = registry.directive, lambda *_: (_Recorder, [])
    try:
        rst.Parser(inliner=plain).parse(re.sub(r"[^\S\n\t]", " ", text.content), document)
    except RecursionError:
        raise InputError("its blocks are nested too deeply", Location(text.file)) from None
    finally:
        registry.directive = lookup
    return document


def rst_passages(text: Text, site: Site) -> Iterator[Passage]:
    cursor = 0  # docutils gives no line for some nodes, and these follow the one before
    for node in _parse(text).findall(nodes.Element):
        if not isinstance(node, nodes.TextElement | _Recorded) or not node.rawsource.strip():
            continue
        is_fault = isinstance(node.parent, nodes.system_message)
        if is_fault and not isinstance(node, nodes.literal_block):
            continue
        lines = node.rawsource.split("\n")
        cursor = _line_of(node, lines, text, cursor)
        body = text.excerpt(cursor, lines)
        place = body.place(0, len(body.content))
        if isinstance(node, _Recorded):
            yield from _directive(node, body, site)
        elif isinstance(node, nodes.comment):
            yield from filter(None, [directive(node.rawsource, place)])
        elif is_fault and re.search(r":math:|math::", node.rawsource):
            yield Omission(place, "a block that is not valid reStructuredText")
        elif isinstance(node, nodes.title):
            yield Prose(re.sub(r":\w+:|[`*]", "", node.rawsource), heading=True)
            yield from _inline(body, site) if ":math:" in node.rawsource else ()
        elif not isinstance(node, nodes.FixedTextElement | nodes.Invisible):
            yield from _inline(body, site)


def _line_of(node: nodes.Element, lines: list[str], text: Text, cursor: int) -> int:
    """Counted from 0."""
    if node.line and isinstance(node, nodes.paragraph | _Recorded):
        return node.line - 1
    at = text.content.find(lines[0].strip(), text.line_starts[cursor])
    return cursor + text.content.count("\n", text.line_starts[cursor], max(at, 0))


def _directive(node: _Recorded, body: Text, site: Site) -> Iterable[Passage]:
    name = node["name"]
    argument = body.content.partition("\n")[0].strip() if node["is_argument"] else ""
    rest = body.part(body.line_starts[1], len(body.content)) if argument else body
    if name == "math":
        return equations(body, site.macros)
    if name == "include" and not re.search(r":literal:|:code:|^<", body.content):
        return site.included(argument, body.place(0, len(argument)), rst_passages)
    if name == "default-role":
        site.role_is_maths = argument == "math"
    elif name == "raw" and argument == "latex":
        site.macros.start(rest)
        return tex_passages(site.macros)
    elif name == "raw":
        site.header(rest)
    elif name != "include" and not CODE.fullmatch(name):
        title = body.part(0, body.line_starts[1]) if argument else None
        lead = opening(name)
        said = _inline(title, site) if title and not lead.text.strip() else ()
        return [lead, *said, *site.nested(without_options(rest)[0], rst_passages)]
    return []


def _inline(text: Text, site: Site) -> Iterator[Passage]:
    position = 0
    for found in _INLINE.finditer(text.content):
        yield Prose(text.content[position : found.start()].replace("*", ""))
        position = found.end()
        role = found["before"] or (found["after"] or "").strip(":")
        if found["body"] and (role == "math" or not role and site.role_is_maths):
            body, place = text.part(*found.span("body")), text.place(*found.span())
            yield from formula_of(body, place, False, site.macros)
        elif found["body"]:
            yield Prose(rf"\eqref{{{found['body']}}}" if role == "eq" else found["body"])
    yield Prose(text.content[position:].replace("*", "") + "\n")
