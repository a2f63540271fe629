"""Undefined functions that are cheap to hash and compare. The evaluator does so for each value."""

import copyreg
from functools import lru_cache, partial

from sympy.core.function import UndefinedFunction


class _Undefined(UndefinedFunction):
    """SymPy works out a function's hash anew at each use, which takes microseconds."""

    digest = 0

    def __hash__(cls) -> int:
        return cls.digest or int(super().__hash__())

    def __eq__(cls, other: object) -> bool:
        if isinstance(other, _Undefined):
            return cls is other or cls.digest == other.digest and super().__eq__(other)
        return isinstance(other, UndefinedFunction) and UndefinedFunction.__eq__(other, cls)


@lru_cache(maxsize=1 << 12)
def undefined_function(name: str, **flags: object) -> UndefinedFunction:
    """Equal to `sympy.Function(name, **flags)`.

    >>> import pickle, sympy
    >>> f = undefined_function("f", real=True)
    >>> {f, pickle.loads(pickle.dumps(f))} == {sympy.Function("f", real=True)}
    True
    """
    function = _Undefined(name, **flags)
    function.digest = hash(function)
    return function


copyreg.pickle(_Undefined, lambda f: (partial(undefined_function, f.name, **f._kwargs), ()))
