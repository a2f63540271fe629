"""Finds the main file of a LaTeX chapter, and the macros that hold where the chapter begins."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from symcheck.documents.sources.access import Files
from symcheck.documents.sources.latex.environments import DISPLAYS
from symcheck.documents.sources.latex.stream import WORDS
from symcheck.documents.sources.macros import Macros
from symcheck.documents.sources.project import LATEX, real
from symcheck.documents.sources.text import Text
from symcheck.documents.sources.tokens import Comment, Omission, Unreadable, directive

_MAIN = re.compile(r"^[^%\n]*\\(?:document(?:class|style)\b|begin\s*\{document\})", re.MULTILINE)
_ROOT = re.compile(
    r"%\s*!\s*TeX\s+root\s*=[ \t]*([^\n]*\S)|\\documentclass\s*\[([^]\n]+)\]\s*\{subfiles\}",
    re.IGNORECASE,
)

# What a formula defines ends with it, so the chapters before this one are read without theirs.
_LASTING = r"\\(?:input|include|subfile|(?:sub)?import|gdef|global|if|else|fi)"
_INSIDE = rf"(?:(?!{_LASTING})(?:\\.|[^\\$%\n]|\n(?!\s*\n)))"
_PASSED_OVER = re.compile(
    rf"""(?: [^\\$%{{}}]+ | (\$\$?){_INSIDE}++\1 | \\\[{_INSIDE}*?\\\]
    | \\begin(\{{(?:{"|".join(DISPLAYS)})\*?\}}){_INSIDE}*?\\end\2 )+""",
    re.VERBOSE,
)


@dataclass(frozen=True)
class Setting:
    macros: Macros  # about to read the file
    comments: tuple[Comment, ...] = ()  # of the main file's preamble
    main: Path | None = None  # that inputs the file


def setting_of(chapter: Text, files: Files) -> Setting:
    """A main file that only mentions the chapter, as in a comment, still lends its preamble."""
    path, lender = Path(chapter.file), None
    for main, is_declared in _main_files(chapter, files):
        trial = _read_up_to(main, path, files.afresh())
        if trial.main:
            return _adopted(trial, files)
        if is_declared or re.search(rf"[{{/ ]{re.escape(path.stem)}(\.\w+)?\}}", main.content):
            lender = lender or main
    setting = _read_up_to(lender, None, files.afresh()) if lender else Setting(Macros(files))
    setting.macros.start(chapter).folders += (Path(lender.file).parent,) if lender else ()
    return _adopted(setting, files) if lender else setting


def _adopted(setting: Setting, files: Files) -> Setting:
    files.encoding = setting.macros.files.encoding
    setting.macros.files = files
    return setting


def _is_main(text: Text) -> bool:
    is_subfile = any(root[2] for root in _ROOT.finditer(text.content))
    return not is_subfile and bool(_MAIN.search(text.content))


def _main_files(chapter: Text, files: Files) -> Iterator[tuple[Text, bool]]:
    """The candidates, each with whether the chapter names it."""
    path = Path(chapter.file)
    if _is_main(chapter):
        return
    if root := _ROOT.search(chapter.content):
        with suppress(Unreadable):
            named = files.find(root[1] or root[2], [path.parent], (".tex", ""))
            if real(named) != real(path):
                yield files.afresh().read(named), True
    for folder in files.project.upwards(path):
        for other in sorted(folder.glob("*.*")):
            if other.suffix.lower() in LATEX and files.project.holds(other):
                with suppress(Unreadable):
                    if _is_main(text := files.afresh().read(other)):
                        yield text, False


def _read_up_to(main: Text, chapter: Path | None, files: Files) -> Setting:
    """Up to where the chapter is input or, without one, to the end of the preamble."""
    macros, comments, in_dollars = Macros(files), [], False
    macros.start(files.read(Path(main.file)))
    macros.stop_at = real(chapter) if chapter else None
    while token := macros.take():
        if isinstance(token, Omission):
            continue
        if not macros.in_document and (comment := directive(token.text, token.place)):
            comments.append(comment)
        if not chapter and macros.in_document:
            macros.streams[0].end = macros.streams[0].position
        in_dollars ^= token.text in ("$", "$$")
        macros.stream.words(_PASSED_OVER if macros.in_document and not in_dollars else WORDS)
    if not macros.stopped:
        return Setting(macros, tuple(comments))
    macros.streams, macros.branches = [macros.stopped], []
    macros.stop_at = macros.stopped = None
    return Setting(macros, tuple(comments), Path(main.file))
