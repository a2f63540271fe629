"""What the server and its worker say to each other. None of it needs SymPy."""

from dataclasses import dataclass, field
from pathlib import Path

from symcheck.errors import Location


@dataclass(frozen=True)
class Buffer:
    """One version of a file that is open in the editor."""

    uri: str
    path: Path
    text: str
    version: int | None = None
    folders: tuple[Path, ...] = ()  # that it may read, besides those around it

    @property
    def is_python(self) -> bool:
        return self.path.suffix.lower() == ".py"


@dataclass(frozen=True)
class Job:
    buffer: Buffer
    others: tuple[Buffer, ...] = ()  # that are open
    is_thorough: bool = False
    place: Location | None = None  # of the step to be fixed; else the buffer is to be checked
    lost: dict[bytes, str] = field(default_factory=dict)  # steps that ended a worker, and how
    slow: frozenset[bytes] = frozenset()  # steps that would not stop for an edit


@dataclass(frozen=True)
class Note:
    """What the editor shows at one step, or at something that kept steps from being checked."""

    place: Location
    state: str  # a verdict, or one of the two below
    message: str
    plain: str = ""  # on hover
    markdown: str = ""
    may_be_fixed: bool = False


ERROR, WAITING = "error", "waiting"


@dataclass(frozen=True)
class View:
    notes: tuple[Note, ...] = ()
    reads: frozenset[Path] = frozenset()  # the other files that it depends on
    is_whole: bool = True  # else the round ran out of time
    is_final: bool = True  # else a thorough round may still change it


@dataclass(frozen=True)
class Change:
    """New text for a stretch of a buffer. Offsets are in characters."""

    start: int
    end: int
    text: str


@dataclass(frozen=True)
class Fix:
    title: str
    changes: tuple[Change, ...]
    is_correction: bool
