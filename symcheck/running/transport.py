"""Pickles reports without letting SymPy evaluate them: log(exp(z)) must not come back as z."""

import io
import pickle
from functools import partial
from typing import Any

from sympy import Basic, IndexedBase

from symcheck.language.tree import is_variable, raw


class Verbatim(pickle.Pickler):
    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, IndexedBase):  # its own pickle drops its flags
            return partial(IndexedBase, **value.assumptions0), value.args
        if isinstance(value, Basic) and value.args and not is_variable(value):
            return raw, (type(value), *value.args)
        return NotImplemented


def pack(value: object) -> bytes:
    """Bytes that `pickle.loads` turns into the same trees.

    >>> from sympy import Symbol, exp, log
    >>> pickle.loads(pack(log(exp(Symbol("z", real=True)), evaluate=False)))
    log(exp(z))
    """
    buffer = io.BytesIO()
    Verbatim(buffer, pickle.HIGHEST_PROTOCOL).dump(value)
    return buffer.getvalue()
