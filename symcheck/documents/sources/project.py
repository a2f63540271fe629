"""The folders that a document may read from, and the files that belong together."""

import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from symcheck.errors import InputError

LATEX = (".tex", ".ltx", ".latex", ".rnw")


@dataclass(frozen=True)
class Project:
    folders: tuple[Path, ...]  # with symbolic links resolved

    @classmethod
    def around(
        cls, path: str | Path, allowed: Iterable[str | Path] = (), current: str | Path = "."
    ) -> "Project":
        """The current folder, the folder of `path` (or `path`, if it is one), its git work tree,
        and the allowed folders."""
        folder = real(path if os.path.isdir(path) else Path(path).parent)
        trees = [up for up in (folder, *folder.parents) if os.path.exists(up / ".git")]
        return cls(tuple(dict.fromkeys(map(real, (current, folder, *trees[:1], *allowed)))))

    def holds(self, path: str | Path) -> bool:
        return any(map(real(path).is_relative_to, self.folders))

    def upwards(self, path: Path) -> Iterator[Path]:
        """The folder of a file, then those above it that the project holds."""
        folder = path.parent
        while self.holds(folder):
            yield folder
            if real(folder) == real(folder / ".."):
                return
            folder = Path(os.path.normpath(folder / ".."))


def real(path: str | Path) -> Path:
    return Path(os.path.realpath(path))


def files_read(path: Path, project: Project) -> list[Path]:
    """The file and all that it pulls in, with symbolic links resolved.

    For a chapter, that leaves out its main file and the preamble.
    """
    from symcheck.documents.sources.access import Files
    from symcheck.documents.sources.files import read

    files = Files(project)
    with suppress(InputError):
        read(path, files)
    return list(dict.fromkeys(map(real, (path, *files.opened))))


def main_file_of(path: Path, project: Project) -> Path | None:
    """The main LaTeX file that inputs this one, from its folder or one above; else None."""
    from symcheck.documents.sources.access import Files
    from symcheck.documents.sources.chapters import setting_of

    if path.suffix.lower() not in LATEX:
        return None
    files = Files(project)
    try:
        return setting_of(files.named(path), files).main
    except InputError:
        return None
