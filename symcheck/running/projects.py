"""Joins the files of a LaTeX project, so that it is checked once, from its main file."""

import os
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TypeVar

from symcheck.running.sources import Source
from symcheck.running.watchdog import Limits, Overdue, Watchdog, watched

_Found = TypeVar("_Found")


def by_main_file(sources: Sequence[Source], limits: Limits) -> list[Source]:
    """A file that another reads is left to it. A part whose main file is not among the sources
    is read through that file too, and only the part is reported."""
    documents = [source for source in sources if not source.is_python and source.text is None]
    if not any(source.is_latex for source in documents):
        return list(sources)
    reads = {s: _files_read(s, limits) if len(documents) > 1 else {s.real} for s in documents}
    readers: dict[Path, Path] = {}  # a file → the one that it is checked from
    kept: dict[Path, Source] = {}
    for source in sorted(documents, key=lambda source: -len(reads[source])):
        if source.real not in readers:
            whole = through_main_file(source, limits)
            if earlier := kept.get(whole.real):
                whole = replace(earlier, parts=earlier.parts and earlier.parts | whole.parts)
            kept[whole.real] = whole
            readers |= dict.fromkeys(reads[source] - set(readers), whole.real)
    joined = (kept[readers[source.real]] if source in reads else source for source in sources)
    return list(dict.fromkeys(joined))


def through_main_file(source: Source, limits: Limits) -> Source:
    if not source.is_latex:
        return source
    from symcheck.documents.sources.project import main_file_of

    main = _attempt(lambda: main_file_of(source.path, source.project), limits)
    if main is None:
        return source
    whole = replace(source, path=main)
    return replace(whole, parts=frozenset(_files_read(source, limits)))


def _files_read(source: Source, limits: Limits) -> set[Path]:
    from symcheck.documents.sources.project import files_read

    if not source.is_latex:
        return {source.real}
    found = _attempt(lambda: files_read(source.path, source.project), limits)
    return {source.real, *map(Path, map(os.path.realpath, found or ()))}


def _attempt(read: Callable[[], _Found], limits: Limits) -> _Found | None:
    """A file that fails here fails again in its worker, which says why."""
    try:
        with watched(Watchdog(limits)):
            return read()
    except (Exception, Overdue):
        return None
