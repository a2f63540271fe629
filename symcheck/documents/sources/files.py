"""Cuts a .md, .tex or .ipynb file into prose, formulas and comments."""

import json
import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from symcheck.documents.sources.macros import Macros
from symcheck.documents.sources.markdown import markdown_passages
from symcheck.documents.sources.project import LATEX, MAX_BYTES, Project, read_text, real
from symcheck.documents.sources.tex import tex_passages, tex_tokens
from symcheck.documents.sources.text import Anchor, Text
from symcheck.documents.sources.tokens import Formula, Passage, Token, written
from symcheck.errors import InputError, Location

MAX_NOTEBOOK_BYTES = 100_000_000  # outputs make notebooks large
MAX_INPUTS = 200

_JSON_STRING = re.compile(r'("[^"\\]*(?:\\.[^"\\]*)*")(\s*:)?|[\[\]{}]')
_JSON_PIECE = re.compile(r"(?:\\u[dD][89abAB]..)?\\u....|\\.|[^\\]+")


def passages_of(
    path: Path, project: Project, text: str | None = None, opened: list[Path] | None = None
) -> list[Passage]:
    """`text` stands for the file's content, as in an unsaved buffer. `opened` collects files."""
    suffix = path.suffix.lower()
    if text is None:
        limit = MAX_NOTEBOOK_BYTES if suffix == ".ipynb" else MAX_BYTES
        text = read_text(path, Location(str(path)), limit)
    text = re.sub(r"\r\n?", "\n", text.removeprefix("\ufeff"))
    if suffix in LATEX:
        opened = [] if opened is None else opened
        return tex_passages(list(_with_inputs((path,), text, project, Macros(), opened)))
    if suffix == ".ipynb":
        return list(_notebook_passages(path, text))
    return list(markdown_passages(Text.of(text, str(path)), Macros()))


def _with_inputs(
    trail: tuple[Path, ...], text: str, project: Project, macros: Macros, opened: list[Path]
) -> Iterator[Token]:
    r"""The tokens of the last file in the trail, with each \input in its place."""
    path = trail[-1]
    tokens = macros.expand(tex_tokens(text, str(path)))
    for token in tokens:
        if token.text not in (r"\input", r"\include", r"\subfile"):
            yield token
            continue
        name, rest = _file_name(tokens)
        candidates = [
            folder / (name + suffix)
            for folder in (trail[0].parent, path.parent)
            for suffix in (".tex", "")
        ]
        target = next(filter(Path.is_file, candidates), None)
        if target is None:
            raise InputError(f"cannot find {name}, which {token.text} names", token.place)
        place = token.place
        if not project.holds(target):
            raise InputError(f"{name} is outside the project", place)
        if real(target) in map(real, trail):
            cycle = " → ".join(file.name for file in (*trail, target))
            raise InputError(rf"an \input cycle: {cycle}", place)
        opened.append(target)
        if len(opened) > MAX_INPUTS:
            raise InputError(rf"more than {MAX_INPUTS} files are read by \input", place)
        yield from _with_inputs((*trail, target), read_text(target, place), project, macros, opened)
        yield from rest


def _file_name(tokens: Iterator[Token]) -> tuple[str, list[Token]]:
    """A name in braces or up to a space, and any token that was read past it."""
    taken: list[Token] = []
    for token in tokens:
        if taken and taken[0].text != "{" and token.spaced:
            return written(taken).strip(), [token]
        taken.append(token)
        if token.text == "}" or len(taken) > 200:
            break
    return written(taken).strip(" {}"), []


def _notebook_passages(path: Path, text: str) -> Iterator[Passage]:
    import nbformat

    place = Location(str(path))
    try:
        cells = nbformat.reader.reads(text).cells
        sources = [cell.cell_type for cell in cells]
    except (
        ValueError,
        AttributeError,
        TypeError,
        RecursionError,
        nbformat.ValidationError,
    ) as error:
        cause = error.__cause__ or error
        raise InputError(f"not a Jupyter notebook of version 4: {cause}", place) from None
    macros = Macros()
    for number, (kind, source) in enumerate(zip(sources, _sources(Text.of(text, str(path)))), 1):
        if kind == "markdown":
            for passage in markdown_passages(source, macros):
                yield replace(passage, cell=number) if isinstance(passage, Formula) else passage


def _sources(file: Text) -> list[Text]:
    """The source of each cell, with the place that each character has in the JSON."""
    cells: list[list[re.Match[str]]] = []
    keys: list[str] = []  # the key that is open at each depth
    for found in _JSON_STRING.finditer(file.content):
        if found[0] in "[{":
            if keys == ['"cells"', ""]:
                cells.append([])
            keys.append("")
        elif found[0] in "]}":
            keys.pop()
        elif found[2]:
            keys[-1] = found[1]
        elif found[1] and keys[:3] == ['"cells"', "", '"source"']:
            cells[-1] += _JSON_PIECE.finditer(file.content, found.start() + 1, found.end() - 1)
    return [_decoded(pieces, file) for pieces in cells]


def _decoded(pieces: list[re.Match[str]], file: Text) -> Text:
    parts, anchors, length = [], [], 0
    for piece in pieces:
        place = file.place(*piece.span())
        anchors.append(Anchor(length, place.line, place.column))
        parts.append(json.loads(f'"{piece[0]}"').replace("\r", " "))
        length += len(parts[-1])
    return Text("".join(parts), file.file, tuple(anchors) or (Anchor(0, 0, 0),))
