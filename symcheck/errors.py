"""The errors that symcheck raises on purpose."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Location:
    """A place in a user's file. Lines count from 1; 0 means the file as a whole."""

    file: str = ""
    line: int = 0

    def __str__(self) -> str:
        return f"{self.file}:{self.line}" if self.line else self.file


class InputError(ValueError):
    """The user's input cannot be checked as it stands."""

    def __init__(self, cause: str, location: Location | None = None) -> None:
        super().__init__(cause, location)
        self.cause = cause
        self.location = location

    def __str__(self) -> str:
        return f"{self.location}: {self.cause}" if self.location else self.cause


class ShapeError(InputError):
    """Shapes that cannot fit."""


class Unsupported(Exception):
    """Valid input that symcheck cannot handle. The step is unknown, for this reason."""


class InternalError(RuntimeError):
    """The prover and the evaluator disagree: a fault of symcheck, never a verdict."""
