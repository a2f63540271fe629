"""Which files a run checks."""

import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from symcheck.errors import Location
from symcheck.running.outcome import Problem

DOCUMENTS = (".md", ".markdown", ".qmd", ".rmd", ".mdx", ".tex", ".ltx", ".ipynb", ".txt")
SUFFIXES = (".py", *DOCUMENTS)
_NOT_THE_USERS = ("node_modules", "site-packages")


@dataclass(frozen=True)
class Source:
    path: Path
    named: bool = True  # by the user; a file found in a folder need not hold a derivation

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


def find_sources(paths: Sequence[Path]) -> tuple[list[Source], list[Problem]]:
    """Each file once, in the order given, and a problem for each path that offers none."""
    sources: dict[str, Source] = {}
    problems: list[Problem] = []
    for path in paths:
        is_folder = os.path.isdir(path)
        found = list(_walk(path, problems)) if is_folder else [path]
        if cause := _obstacle(path, is_folder, found):
            problems.append(Problem(Location(str(path)), cause))
            continue
        for file in found:
            key = os.path.realpath(file)
            if key not in sources or not is_folder:
                sources[key] = Source(file, named=not is_folder)
    return list(sources.values()), problems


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
        problems.append(Problem(Location(error.filename), str(error.strerror).lower()))

    for folder, folders, files in os.walk(root, onerror=unreadable):
        folders[:] = [name for name in _visible(folders) if _is_the_users(Path(folder, name))]
        paths = (Path(folder, name) for name in _visible(files))
        yield from (path for path in paths if path.suffix.lower() in SUFFIXES)


def _visible(names: Iterable[str]) -> list[str]:
    return sorted(name for name in names if not name.startswith((".", "__")))


def _is_the_users(folder: Path) -> bool:
    return folder.name not in _NOT_THE_USERS and not os.path.exists(folder / "pyvenv.cfg")
