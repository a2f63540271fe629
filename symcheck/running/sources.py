"""Which files a run checks."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING

from symcheck.errors import Location
from symcheck.running.outcome import Problem, Status

if TYPE_CHECKING:
    from symcheck.documents.sources.project import Project

_LATEX = (".tex", ".ltx", ".latex", ".rnw")
DOCUMENTS = (".md", ".markdown", ".qmd", ".rmd", ".mdx", *_LATEX, ".ipynb", ".rst", ".txt")
SUFFIXES = (".py", *DOCUMENTS)
_NOT_THE_USERS = ("node_modules", "site-packages")


@dataclass(frozen=True)
class Source:
    path: Path
    named: bool = True  # by the user; a file found in a folder need not hold a derivation
    allowed: tuple[Path, ...] = ()  # folders that it may read, besides those around it
    parts: frozenset[Path] = frozenset()  # the only files to report, of those that it inputs
    text: str | None = field(default=None, repr=False)  # of a document that is in no file

    @classmethod
    def of_text(cls, text: str, stem: str = "text", allowed: tuple[Path, ...] = ()) -> Source:
        from symcheck.documents.checks import suffix_for

        return cls(Path(f"<{stem}>{suffix_for(text)}"), allowed=allowed, text=text)

    @property
    def real(self) -> Path:
        return Path(os.path.realpath(self.path))

    @property
    def project(self) -> Project:
        from symcheck.documents.sources.project import Project

        return Project.around(self.path, self.allowed)

    @property
    def is_latex(self) -> bool:
        return self.path.suffix.lower() in _LATEX

    @property
    def is_python(self) -> bool:
        return self.path.suffix.lower() == ".py"


def bundled_library() -> Path:
    """A wheel holds it inside the package; a checkout, beside the package."""
    package = Path(__file__).resolve().parents[1]
    inside = package / "derivations"
    return inside if inside.is_dir() else package.parent / "derivations"


def default_paths() -> list[Path]:
    own = Path("derivations")
    return [own if own.is_dir() else bundled_library()]


def find_sources(
    paths: Sequence[Path], allowed: Sequence[Path] = ()
) -> tuple[list[Source], list[Problem]]:
    """Each file once, in the order given, and a problem for each path that offers none."""
    sources: dict[Path, Source] = {}
    missing = (folder for folder in allowed if not os.path.isdir(folder))
    problems = [Problem(Location(str(folder)), "--allow takes a folder") for folder in missing]
    for path in paths:
        is_folder = os.path.isdir(path)
        found = list(_walk(path, problems)) if is_folder else [path]
        if cause := _obstacle(path, is_folder, found):
            problems.append(Problem(Location(str(path)), cause))
            continue
        for file in found:
            source = Source(file, not is_folder, (*allowed, *[path] * is_folder))
            if problem := reason_to_skip(source, path):
                problems.append(problem)
            elif source.real not in sources or source.named:
                sources[source.real] = source
    return list(sources.values()), problems


def reason_to_skip(source: Source, folder: Path) -> Problem | None:
    """Why a file that was found in a folder is not even opened."""
    if source.named:
        return None
    inside = source.real.is_relative_to(os.path.realpath(folder))
    if not inside and not replace(source, path=folder).project.holds(source.path):
        cause = "a link that leads out of the project; --allow FOLDER lets it be read"
    elif not os.path.isfile(source.path):
        cause = "not a regular file"
    else:
        return None
    return Problem(Location(str(source.path)), cause, Status.PASSED)


def _obstacle(path: Path, is_folder: bool, found: Sequence[Path]) -> str:
    if not os.path.exists(path):
        return "no such file or folder"
    if is_folder:
        return "" if found else "this folder holds no Python file and no document"
    if path.suffix.lower() not in SUFFIXES:
        return f"not a kind of file that symcheck reads ({', '.join(SUFFIXES)})"
    return ""


def _walk(root: Path, problems: list[Problem]) -> Iterator[Path]:
    def unreadable(error: OSError) -> None:
        status = Status.BAD_INPUT if Path(error.filename) == root else Status.PASSED
        problems.append(Problem(Location(error.filename), str(error.strerror).lower(), status))

    for folder, folders, files in os.walk(root, onerror=unreadable):
        folders[:] = [name for name in _visible(folders) if _is_the_users(Path(folder, name))]
        paths = (Path(folder, name) for name in _visible(files))
        yield from (path for path in paths if path.suffix.lower() in SUFFIXES)


def _visible(names: Iterable[str]) -> list[str]:
    return sorted(name for name in names if not name.startswith((".", "__")))


def _is_the_users(folder: Path) -> bool:
    return folder.name not in _NOT_THE_USERS and not os.path.exists(folder / "pyvenv.cfg")
