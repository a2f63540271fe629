"""Finds the text of a Jupyter notebook, with the place that each character has in its JSON."""

import json
import re
from collections.abc import Iterator
from dataclasses import replace

from symcheck.documents.sources.markdown import markdown_passages
from symcheck.documents.sources.sites import Site
from symcheck.documents.sources.tex import tex_passages
from symcheck.documents.sources.text import Anchor, Text
from symcheck.documents.sources.tokens import Formula, Passage, Prose
from symcheck.errors import InputError, Location

_STRUCTURE = re.compile(r'("[^"\\]*(?:\\.[^"\\]*)*")(\s*:)?|[\[\]{}]')
_PIECE = re.compile(r"(?:\\u[dD][89abAB]..)?\\u....|\\r\\n|\\.|[^\\]+")
_CELLS = (['"cells"', ""], ['"worksheets"', "", '"cells"', ""])  # in versions 4 and 3
_MAGIC = re.compile(r"\s*%%(latex|markdown)\b")


def notebook_passages(text: Text, site: Site) -> Iterator[Passage]:
    for number, (kind, source) in enumerate(zip(_kinds(text), _sources(text)), 1):
        if kind == "code" and (magic := _MAGIC.match(source.content)):
            kind, source = magic[1], source.part(magic.end(), len(source.content))
        passages: list[Passage] = []
        if kind == "markdown":
            passages += markdown_passages(source, site)
        elif kind == "latex":
            site.macros.start(source)
            passages += tex_passages(site.macros)
        elif kind == "heading":
            passages.append(Prose(source.content, heading=True))
        elif kind == "raw" and not site.front_matter(source):
            site.header(source)
        for passage in passages:
            yield replace(passage, cell=number) if isinstance(passage, Formula) else passage


def _kinds(text: Text) -> list[str]:
    try:
        notebook = json.loads(text.content)
        sheets = notebook.get("worksheets", [notebook])
        return [cell["cell_type"] for sheet in sheets for cell in sheet["cells"]]
    except KeyError as error:
        cause = f"it lacks the field {error}"
    except (ValueError, AttributeError, TypeError, RecursionError) as error:
        cause = str(error)
    raise InputError(f"not a Jupyter notebook: {cause}", Location(text.file))


def _sources(file: Text) -> Iterator[Text]:
    cells: list[list[re.Match[str]]] = []
    keys: list[str] = []  # the key that is open at each depth
    for found in _STRUCTURE.finditer(file.content):
        if found[0] in "[{":
            cells += [[]] * (keys in _CELLS)
            keys.append("")
        elif found[0] in "]}":
            keys.pop()
        elif found[2]:
            keys[-1] = found[1]
        elif any(keys[: len(path) + 1] == [*path, '"source"'] for path in _CELLS):
            cells[-1] += _PIECE.finditer(file.content, found.start() + 1, found.end() - 1)
    return (_decoded(pieces, file) for pieces in cells)


def _decoded(pieces: list[re.Match[str]], file: Text) -> Text:
    parts, anchors, length = [], [], 0
    for piece in pieces:
        place = file.place(*piece.span())
        anchors.append(Anchor(length, place.line, place.column))
        parts.append(json.loads(f'"{piece[0]}"').replace("\r\n", "\n"))
        length += len(parts[-1])
    return Text("".join(parts), file.file, tuple(anchors) or file.anchors[:1])
