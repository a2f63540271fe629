"""Cuts a .md, .tex or .ipynb file into prose, formulas and comments."""

import json
import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from symcheck.documents.macros import Macros
from symcheck.documents.markdown import markdown_passages
from symcheck.documents.tex import tex_passages, tex_tokens
from symcheck.documents.tokens import Formula, Passage, Token, written
from symcheck.errors import InputError, Location

MAX_BYTES = 2_000_000
MAX_NOTEBOOK_BYTES = 100_000_000  # outputs make notebooks large
MAX_INPUTS = 200

_JSON_STRING = re.compile(r'("[^"\\]*(?:\\.[^"\\]*)*")(\s*:)?|[\[\]{}\n]')


def passages_of(path: Path) -> list[Passage]:
    match path.suffix.lower():
        case ".tex" | ".ltx" | ".latex":
            return tex_passages(list(_with_inputs((path,), Location(str(path)), Macros(), [])))
        case ".ipynb":
            return list(_notebook_passages(path))
    return list(markdown_passages(_text(path, Location(str(path))), str(path), Macros()))


def _text(path: Path, place: Location, limit: int = MAX_BYTES) -> str:
    subject = "the file" if place.file == str(path) else str(path)
    try:
        if path.exists() and not path.is_file():
            raise InputError(f"{subject} is not a regular file", place)
        if path.stat().st_size > limit:
            raise InputError(f"{subject} is larger than the limit of {limit:,} bytes", place)
        text = path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise InputError(f"cannot read {subject}: {error.strerror}", place) from None
    except UnicodeDecodeError:
        raise InputError(f"{subject} is not UTF-8 text: save it as UTF-8", place) from None
    if "\0" in text:
        raise InputError(f"{subject} is not UTF-8 text: save it as UTF-8", place)
    return text


def _with_inputs(
    trail: tuple[Path, ...], place: Location, macros: Macros, opened: list[Path]
) -> Iterator[Token]:
    r"""The tokens of the last file in the trail, with each \input in its place."""
    path = trail[-1]
    if path.resolve() in (outer.resolve() for outer in trail[:-1]):
        raise InputError(r"an \input cycle: " + " → ".join(file.name for file in trail), place)
    opened.append(path)
    if len(opened) > MAX_INPUTS:
        raise InputError(rf"more than {MAX_INPUTS} files are read by \input", place)
    tokens = macros.expand(tex_tokens(_text(path, place), str(path)))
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
        yield from _with_inputs((*trail, target), token.place, macros, opened)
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


def _notebook_passages(path: Path) -> Iterator[Passage]:
    import nbformat

    place = Location(str(path))
    text = _text(path, place, MAX_NOTEBOOK_BYTES)
    try:
        cells = nbformat.reader.reads(text).cells
        sources = [(cell.cell_type, cell.source + "") for cell in cells]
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
    for number, ((kind, source), lines) in enumerate(zip(sources, _source_lines(text)), 1):
        if kind == "markdown":
            source = source.replace("\r\n", "\n")
            for passage in markdown_passages(source, str(path), macros, lines):
                yield replace(passage, cell=number) if isinstance(passage, Formula) else passage


def _source_lines(text: str) -> list[list[int]]:
    """For each cell, the line of the file on which each line of its source begins."""
    cells: list[list[int]] = []
    keys: list[str] = []  # the key that is open at each depth
    line, fresh = 1, True
    for found in _JSON_STRING.finditer(text):
        if found[0] in "[{":
            if keys == ['"cells"', ""]:
                cells.append([])
                fresh = True
            keys.append("")
        elif found[0] in "]}":
            keys.pop()
        elif found[2]:
            keys[-1] = found[1]
        elif found[1] and keys[:3] == ['"cells"', "", '"source"']:
            piece = json.loads(found[1])
            cells[-1] += [line] * (fresh + piece[:-1].count("\n"))
            fresh = piece.endswith("\n")
        line += found[0].count("\n")
    return [lines + lines[-1:] for lines in cells]
