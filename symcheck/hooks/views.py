"""How the lower layers show a value without importing the printers, which import them."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any


@dataclass
class Views:
    """The package's `__init__` puts the printers here."""

    line: Callable[[Any], str] = str  # as a message quotes it
    first: Callable[[], int | None] = lambda: None  # in a document, the first entry's subscript
    html: Callable[[Any], str] = str  # a report in a notebook
    plain: Callable[[Any], str] = str  # a report in a console


VIEWS = Views()
