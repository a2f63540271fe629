"""The folders that a document may read from, and the files that belong together."""

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from symcheck.errors import InputError, Location

MAX_BYTES = 2_000_000
LATEX = (".tex", ".ltx", ".latex")

_MAIN = re.compile(r"^[^%\n]*\\document(?:class|style)\b(?![^\n]*\{subfiles\})", re.MULTILINE)


@dataclass(frozen=True)
class Project:
    folders: tuple[Path, ...]  # with symbolic links resolved

    @classmethod
    def around(cls, path: str | Path, allowed: Iterable[str | Path] = ()) -> "Project":
        """The current folder, the folder of `path` (or `path`, if it is one), its git work tree,
        and the allowed folders."""
        folder = real(path if os.path.isdir(path) else Path(path).parent)
        trees = [up for up in (folder, *folder.parents) if os.path.exists(up / ".git")]
        return cls(tuple(dict.fromkeys(map(real, (".", folder, *trees[:1], *allowed)))))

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


def read_text(path: Path, place: Location, limit: int = MAX_BYTES) -> str:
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


def files_read(path: Path, project: Project) -> list[Path]:
    """Every file that checking `path` reads, itself first, with symbolic links resolved.

    A file that is refused gives those that were opened until then.
    """
    from symcheck.documents.sources.files import passages_of

    opened = [path]
    with suppress(InputError):
        passages_of(path, project, opened=opened)
    return list(dict.fromkeys(map(real, opened)))


def main_file_of(path: Path, project: Project) -> Path | None:
    """The main LaTeX file that inputs this one, from its folder or one above; else None."""
    if path.suffix.lower() not in LATEX or _is_main(path):
        return None
    for folder in project.upwards(path):
        for other in sorted(folder.glob("*.*")):
            is_main = other.suffix.lower() in LATEX and project.holds(other) and _is_main(other)
            if is_main and real(path) in files_read(other, project):
                return other
    return None


def _is_main(path: Path) -> bool:
    try:
        return bool(_MAIN.search(read_text(path, Location())))
    except InputError:
        return False
