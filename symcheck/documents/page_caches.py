"""Caches that are keyed by parts of a page, such as its facts, and so keep all of it alive."""

from collections.abc import Callable
from functools import lru_cache
from typing import Any, TypeVar, cast

_Function = TypeVar("_Function", bound=Callable[..., Any])
_clearers: list[Callable[[], None]] = []


def page_cache(maxsize: int) -> Callable[[_Function], _Function]:
    """As `lru_cache`."""

    def cached(function: _Function) -> _Function:
        wrapper = lru_cache(maxsize)(function)
        _clearers.append(wrapper.cache_clear)
        return cast(_Function, wrapper)

    return cached


def forget_pages() -> None:
    """For a process that reads one page after another."""
    for clear in _clearers:
        clear()
