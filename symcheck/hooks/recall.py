"""Answers about claims, kept from one round of an edited document to the next.

Proofs, samples and the search for a slip depend on their claim alone, and a claim holds no line
number. So a round that recalls them reads the page afresh, and gives what a fresh run gives.
"""

from collections.abc import Callable, Hashable, Iterator, Mapping
from contextlib import contextmanager
from copy import copy
from functools import wraps
from typing import Any, ParamSpec, TypeVar

from symcheck.errors import InputError

Answers = dict[Hashable, Any]
_Arguments = ParamSpec("_Arguments")
_Answer = TypeVar("_Answer")

Circumstances = Callable[[Any], Hashable]

_open: list[tuple[Mapping[Hashable, Any], Answers, Circumstances] | None] = [None]


@contextmanager
def recalling(
    known: Mapping[Hashable, Any], circumstances: Circumstances = type
) -> Iterator[Answers]:
    """Meanwhile, what is `known` is not worked out again. Gives all the answers that were needed.

    `circumstances` gives what else the answers about a claim depend on.

    >>> double = recalled(lambda number: print("working") or 2 * number)
    >>> with recalling({}) as answers:
    ...     double(2)
    working
    4
    >>> with recalling(answers):
    ...     double(2)
    4
    """
    depth, needed = len(_open), Answers()
    try:
        _open.append((known, needed, circumstances))
        yield needed
    finally:
        del _open[depth:]


def recalled(function: Callable[_Arguments, _Answer]) -> Callable[_Arguments, _Answer]:
    """Marks a costly function of a claim. All its arguments must be hashable."""

    @wraps(function)
    def answer(*args: _Arguments.args, **options: _Arguments.kwargs) -> _Answer:
        if (books := _open[-1]) is None:
            return function(*args, **options)
        known, needed, circumstances = books
        question = (function.__name__, circumstances(args[0]), args, *options.items())
        depth = len(_open)
        if question not in needed:
            try:
                _open.append(None)  # what it asks on its way is not worth keeping
                is_known = question in known
                needed[question] = known[question] if is_known else function(*args, **options)
            except InputError as error:  # as when the assumptions contradict each other
                needed[question] = copy(error)
            finally:
                del _open[depth:]
        found: _Answer = needed[question]
        if isinstance(found, InputError):
            raise copy(found)
        return found

    return answer
