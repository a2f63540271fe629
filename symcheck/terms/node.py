"""What every kind of term shares: it is frozen, made once, and as cheap to compare as an int.

A kind is a subclass whose annotations are its fields, as in a dataclass. Those that hold terms
come first, and are also its `args`.
"""

from __future__ import annotations

from collections.abc import Hashable
from fractions import Fraction
from hashlib import blake2b
from typing import Any, ClassVar, NoReturn, Self, dataclass_transform
from zlib import crc32

from symcheck.errors import Unsupported

_MAX_BITS = 14_000
_MAX_REMEMBERED = 60_000
_NOTHING: frozenset[Term] = frozenset()
_kinds = {"Term"}
_made: dict[tuple[type, tuple[Any, ...]], Any] = {}


@dataclass_transform(frozen_default=True, eq_default=False)
class Term(int):
    """A term is its own 128-bit digest.

    Above the digest stands an outline that ignores the names of indices. Terms therefore sort
    alike whatever their indices are called, and alike in every run.
    """

    args: tuple[Term, ...]  # for code that treats every kind alike
    data: tuple[Hashable, ...]  # the other fields
    free: frozenset[Term]
    height: int  # of nested binders
    weight: int  # nodes

    kind: ClassVar[str]  # in the digest and in messages
    is_variable: ClassVar[bool] = False
    is_binder: ClassVar[bool] = False
    is_unordered: ClassVar[bool] = False  # its outline ignores the order of its args
    _fields: ClassVar[tuple[str, ...]] = ()
    _single: ClassVar[int] = 0  # how many fields hold one term each
    _is_variadic: ClassVar[bool] = False  # the next one holds a tuple of them
    _types: ClassVar[dict[str, str]] = {}

    def __init_subclass__(cls) -> None:
        _kinds.add(cls.__name__)
        bases = (base._types for base in reversed(cls.__bases__) if issubclass(base, Term))
        cls._types = {name: own for types in bases for name, own in types.items()}
        cls._types |= cls.__dict__.get("__annotations__", None) or cls.__annotations__
        cls._fields = tuple(cls._types)
        type.__setattr__(cls, "__match_args__", cls._fields)
        cls._single = sum(own in _kinds for own in cls._types.values())
        cls._is_variadic = any(f"tuple[{own}, ...]" in cls._types.values() for own in _kinds)
        cls.kind = cls.__dict__.get("kind", cls.__name__.lower())

    def __new__(cls, *fields: Any) -> Self:
        made: Self | None = _made.get((cls, fields))
        if made is not None:
            return made
        args, data = fields[: cls._single], fields[cls._single + cls._is_variadic :]
        if cls._is_variadic:
            args += fields[cls._single]
        label = data[0] if len(data) == 1 else data or None
        if isinstance(label, int | Fraction) and _bits(label) > _MAX_BITS:
            raise Unsupported(f"a number of more than {_MAX_BITS} bits")
        head = f"{cls.kind} {label}".encode()
        digest = blake2b(head + b"".join([arg.to_bytes(21) for arg in args]), digest_size=16)
        outlines = [arg >> 128 for arg in args]
        if cls.is_unordered:
            outlines.sort()
        outline = hash((0 if cls.kind == "index" else crc32(head), *outlines)) & 0xFFFFFFFFFF
        term = int.__new__(cls, outline << 128 | int.from_bytes(digest.digest()))
        free, height, weight = _NOTHING, 0, 1
        for arg in args:
            if not arg.free <= free:
                free = free | arg.free if free else arg.free
            height, weight = max(height, arg.height), weight + arg.weight
        if cls.is_binder:
            free, height = free.difference(args[1:]), height + 1
        elif cls.is_variable:
            free = free | {term}
        own = zip(cls._fields, fields, strict=True)
        vars(term).update(own, args=args, data=data, free=free, height=height, weight=weight)
        if len(_made) > _MAX_REMEMBERED:
            _made.clear()
        _made[cls, fields] = term
        return term

    def with_args(self, args: tuple[Term, ...]) -> Self:
        """The same kind of node on other terms, which must be of the kinds that its fields hold."""
        cls = type(self)
        if cls._is_variadic:
            return cls(*args[: cls._single], args[cls._single :], *self.data)
        return cls(*args, *self.data)

    def __setattr__(self, name: str, value: object) -> NoReturn:
        raise AttributeError("a term is frozen")

    def __repr__(self) -> str:
        parts = self.data if self.is_variable else (*self.args, *self.data)
        return f"{type(self).__name__}({', '.join(map(repr, parts))})"


def _bits(value: int | Fraction) -> int:
    return max(value.numerator.bit_length(), value.denominator.bit_length())
