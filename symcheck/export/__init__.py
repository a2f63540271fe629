"""Reports as documents to share: LaTeX, Markdown and HTML."""

from collections.abc import Sequence
from importlib import import_module

from symcheck.errors import InputError
from symcheck.report import Report

FORMATS = {".tex": "latex", ".md": "markdown", ".html": "page"}  # suffix: module


def render(reports: Sequence[Report], suffix: str, fragment: bool = False) -> str:
    r"""The text of a file with that suffix; a fragment is for pasting into a document of one's own.

    >>> print(render([], ".tex").splitlines()[0])
    \documentclass[fleqn]{article}
    """
    if suffix.lower() not in FORMATS:
        raise InputError(f'cannot export to "{suffix}": use {", ".join(FORMATS)}')
    text: str = import_module(f"{__name__}.{FORMATS[suffix.lower()]}").render(reports, fragment)
    return text
