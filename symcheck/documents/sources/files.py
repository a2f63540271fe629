"""Cuts a file of any format into prose, formulas and comments."""

from pathlib import Path

from symcheck.documents.sources.access import Files
from symcheck.documents.sources.chapters import setting_of
from symcheck.documents.sources.macros import Macros
from symcheck.documents.sources.project import LATEX, Project
from symcheck.documents.sources.tex import tex_passages
from symcheck.documents.sources.tokens import Passage


def passages_of(path: Path, project: Project, text: str | None = None) -> list[Passage]:
    """`text` stands for the file's content, as in an unsaved buffer. Raises InputError."""
    return read(path, Files(project), text)


def read(path: Path, files: Files, content: str | None = None) -> list[Passage]:
    """Each format's libraries are imported when it is first met."""
    text, suffix = files.named(path, content), path.suffix.lower()
    if suffix in LATEX:
        setting = setting_of(text, files)
        return [*setting.comments, *tex_passages(setting.macros)]

    from symcheck.documents.sources.sites import Site

    site = Site(path, Macros(files))
    if suffix == ".ipynb":
        from symcheck.documents.sources.notebooks import notebook_passages

        return list(notebook_passages(text, site))
    if suffix == ".rst":
        from symcheck.documents.sources.rst import rst_passages

        return list(rst_passages(text, site))

    from symcheck.documents.sources.markdown import markdown_passages

    return list(markdown_passages(text, site))
