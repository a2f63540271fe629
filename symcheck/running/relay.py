"""Carries what a worker prints, even from C or a child process, to our standard error."""

import os
import sys
import tempfile

from symcheck.running.log_text import inert


class Relay:
    """A file, not a pipe: printing never makes the worker wait."""

    def __init__(self) -> None:
        descriptor, self.path = tempfile.mkstemp(prefix="symcheck-")
        self._file = os.fdopen(descriptor, "rb")
        self._unfinished = b""

    def forward(self) -> None:
        """Whole lines only, since a command may arrive in pieces."""
        lines, end, self._unfinished = (self._unfinished + self._file.read()).rpartition(b"\n")
        _show(lines + end)

    def close(self) -> None:
        with self._file:
            rest = self._unfinished + self._file.read()
        os.unlink(self.path)
        _show(rest and rest.removesuffix(b"\n") + b"\n")


def print_into(path: str) -> None:
    """The worker's end."""
    descriptor = os.open(path, os.O_WRONLY | os.O_APPEND)
    os.dup2(descriptor, 1)
    os.dup2(descriptor, 2)
    sys.stdout = sys.stderr = os.fdopen(descriptor, "w", 1, "utf-8", "backslashreplace")


def _show(output: bytes) -> None:
    if output:
        print(inert(output.decode(errors="replace")), end="", file=sys.stderr, flush=True)
