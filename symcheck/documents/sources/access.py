"""The one place where a document's files are opened: inside the project, and within limits."""

import os
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from symcheck.documents.sources.project import LATEX, Project, real
from symcheck.documents.sources.text import Text
from symcheck.documents.sources.tokens import Unreadable
from symcheck.errors import InputError, Location

MAX_BYTES = 2_000_000
MAX_NOTEBOOK_BYTES = 100_000_000  # outputs make notebooks large
MAX_INPUTS = 1_000
MAX_INPUT_BYTES = 20_000_000
MAX_INPUT_DEPTH = 20

_INPUTENC = re.compile(rb"^[^%\n]*\\usepackage\s*\[(\w+)\]\s*\{inputenc\}", re.MULTILINE)
_CODECS = {name: name for name in ("latin1", "latin2", "latin5", "latin9", "cp1250", "cp1251")}
_CODECS |= {"cp1252": "cp1252", "ansinew": "cp1252", "cp850": "cp850", "applemac": "mac_roman"}


class Missing(Unreadable):
    """No such file in the project."""


@dataclass
class Files:
    project: Project
    opened: list[Path] = field(default_factory=list)
    encoding: str = "utf-8-sig"  # until a LaTeX file declares another
    _named: dict[Path, Text] = field(default_factory=dict)
    _size: int = 0

    def named(self, path: Path, content: str | None = None) -> Text:
        """The file that the user named, or its unsaved content. Raises InputError."""
        try:
            text = _as_text(self._content(path) if content is None else content, path)
        except Unreadable as fault:
            raise InputError(f"the file {fault}", Location(str(path))) from None
        self._named[real(path)] = text
        return text

    def afresh(self) -> "Files":
        """For a trial whose reads count neither as opened nor against the limits."""
        return Files(self.project, _named=self._named)

    def find(self, name: str, folders: Iterable[Path], suffixes: Sequence[str] = ("",)) -> Path:
        """Outside the project it does not even look whether the file exists."""
        paths = [folder / (name + suffix) for folder in folders for suffix in suffixes]
        held = [path for path in paths if "\0" not in name and self.project.holds(path)]
        for path in filter(os.path.isfile, held):
            short = Path(os.path.normpath(path))
            return short if real(short) == real(path) else path
        if any(path not in held for path in paths[: len(suffixes)]):
            raise Unreadable(f"{name}, which is outside the project (see --allow)")
        raise Missing(f"{name}, which was not found")

    def read(self, path: Path, trail: Sequence[str] = ()) -> Text:
        """A file that was found. `trail` names those that are being read, outermost first."""
        if real(path) in map(real, trail):
            raise Unreadable(f"{path.name} again: it is part of a cycle of inputs")
        spent = len(self.opened) >= MAX_INPUTS or self._size > MAX_INPUT_BYTES
        if spent or len(trail) > MAX_INPUT_DEPTH:
            raise Unreadable(
                f"{path.name}: inputs are past the limit of {MAX_INPUTS:,} files, "
                f"{MAX_INPUT_BYTES:,} bytes or {MAX_INPUT_DEPTH} levels"
            )
        self.opened.append(path)
        try:
            text = self._named.get(real(path)) or _as_text(self._content(path), path)
        except Unreadable as fault:
            raise Unreadable(f"{path.name}, which {fault}") from None
        self._size += len(text.content)
        return text

    def _content(self, path: Path) -> str:
        suffix = path.suffix.lower()
        limit = MAX_NOTEBOOK_BYTES if suffix == ".ipynb" else MAX_BYTES
        try:
            if path.exists() and not path.is_file():
                raise Unreadable("is not a regular file")
            if path.stat().st_size > limit:
                raise Unreadable(f"is larger than the limit of {limit:,} bytes")
            data = path.read_bytes()
            if suffix not in (*LATEX, ".sty", ".cls"):
                return data.decode("utf-8-sig")
        except OSError as error:
            raise Unreadable(f"cannot be read: {error.strerror}") from None
        except UnicodeDecodeError:
            raise Unreadable("is not UTF-8 text: save it as UTF-8") from None
        if b"inputenc" in data and (declared := _INPUTENC.search(data)):
            self.encoding = _CODECS.get(declared[1].decode(), "utf-8-sig")
        # TeX accepts any byte in a comment. In a formula, the replacement is never read.
        return data.decode(self.encoding, errors="replace")


def _as_text(content: str, path: Path) -> Text:
    if "\0" in content:
        raise Unreadable("is not UTF-8 text: save it as UTF-8")
    content = re.sub(r"\r\n?", "\n", content.removeprefix("\ufeff"))
    if path.suffix.lower() == ".rnw":
        chunk = r"(?ms)^[ \t]*<<[^\n]*>>=.*?(?:^[ \t]*@|\Z)"
        content = re.sub(chunk, lambda found: re.sub(".+", "%", found[0]), content)
    return Text.of(content, str(path))
