"""Keeps users' text from being taken for a command by the CI service that reads our output.

GitHub Actions obeys a line that starts with `::`, and `##[` anywhere; Azure obeys `##vso[`.
"""

import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from typing import Any, TextIO, cast

_LEADING = re.compile(r"(?<![^\r\n])[^\S\r\n]*(?=::)")
_BRACKET = re.compile(r"(?i)(##(?:vso)?)\[")


def inert(text: str) -> str:
    r"""The text, with a backslash in each command.

    >>> print(inert("  ::error::a ##[group]"))
      \::error::a ##\[group]
    """
    return _BRACKET.sub(r"\1\\[", _LEADING.sub(r"\g<0>\\", text))


def inert_json(text: str) -> str:
    """The same JSON value. It is one line, and only its strings can hold a command."""
    return _BRACKET.sub(r"\1\\u005b", text)


class _InertStream:
    def __init__(self, stream: TextIO) -> None:
        self.unfiltered = stream

    def write(self, text: str) -> int:
        self.unfiltered.write(inert(text))
        return len(text)

    def __getattr__(self, name: str) -> Any:
        return getattr(self.unfiltered, name)


@contextmanager
def inert_streams() -> Iterator[None]:
    """Meanwhile nothing is a command, unless `print_verbatim` prints it."""
    out, err = (cast(TextIO, _InertStream(stream)) for stream in (sys.stdout, sys.stderr))
    with redirect_stdout(out), redirect_stderr(err):
        yield


def print_verbatim(line: str) -> None:
    print(line, file=getattr(sys.stdout, "unfiltered", sys.stdout))
