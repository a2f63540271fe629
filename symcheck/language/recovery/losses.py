"""Whether evaluating a line has changed what it says, and not only how it reads."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from typing import Any

import sympy
from sympy import Basic, Float, Rational
from sympy.core.function import AppliedUndef
from sympy.logic.boolalg import BooleanAtom
from sympy.matrices.expressions.matexpr import MatrixElement

from symcheck.errors import InputError, Unsupported
from symcheck.language import nodes
from symcheck.language.admit import operand
from symcheck.language.recovery.digits import looks_typed
from symcheck.language.shapes import shape_of, shown
from symcheck.language.tree import evaluated, rename, walk

_DEFINED_EVERYWHERE = (
    *(sympy.exp, sympy.Abs, sympy.sign, sympy.Heaviside, sympy.floor, sympy.ceiling, sympy.erf),
    *(sympy.erfc, sympy.sin, sympy.cos, sympy.atan, sympy.sinh, sympy.cosh, sympy.tanh),
    *(sympy.asinh, sympy.KroneckerDelta, sympy.Piecewise, AppliedUndef),
)
_SAME_ZEROS = (sympy.Pow, sympy.MatPow, sympy.Transpose)  # as their first argument
_MAY_NOT_EXIST = (
    *(sympy.Sum, sympy.Product, sympy.Integral, sympy.Limit, MatrixElement),
    *(nodes.Diff, nodes.Extremum),
)


def is_changed(plain: Any, written: Any, *, for_the_worse: bool = False) -> bool:
    """Whether `plain` has lost a side condition, an equation or digits that `written` has.

    A float that shows its rounding stands for any number near it, so it misleads nobody, and
    does not count `for_the_worse`.

    >>> from symcheck import as_written
    >>> t = sympy.Symbol("t", real=True)
    >>> is_changed(t / t, as_written(lambda: t / t)), is_changed(t + t, as_written(lambda: t + t))
    (True, False)
    """
    if plain is written:
        return False
    if isinstance(plain, dict) and isinstance(written, dict):
        plain, written = list(plain.values()), list(written.values())
    if isinstance(plain, list | tuple) and isinstance(written, list | tuple):
        return any(is_changed(*pair, for_the_worse=for_the_worse) for pair in zip(plain, written))
    try:
        return _differs(operand(plain), operand(written), for_the_worse)
    except (InputError, Unsupported, TypeError, ValueError):  # it is no line
        return False


@lru_cache(maxsize=1 << 12, typed=True)
def _differs(plain: Basic, written: Basic, for_the_worse: bool) -> bool:
    plain, written = _without_dummies(plain), _without_dummies(written)
    if set(_needs(written)) - set(_needs(plain)):
        return True
    is_rough = not all(looks_typed(float(number)) for number in plain.atoms(Float))
    return not (for_the_worse and is_rough) and _digits_differ(plain, written)


def _without_dummies(line: Basic) -> Basic:
    """A constructor makes new stand-ins each time it runs; these are known by their names."""
    dummies = (part for part in walk(line) if isinstance(part, sympy.Dummy))
    return rename(line, {own: sympy.Symbol(f"_{own.name}", **own.assumptions0) for own in dummies})


class Withheld(Unsupported):
    """Something was lost from a line, and cannot be put back."""


@contextmanager
def if_it_can() -> Iterator[None]:
    """Code that we fail to follow is taken as Python ran it. A loss that was seen still counts."""
    try:
        yield
    except (Unsupported, MemoryError):
        raise
    except Exception:
        return


def require_lossless(written: Any, taker: Any) -> None:
    """For a value that is about to be evaluated, because other code is to take it."""
    for part in written if isinstance(written, list | tuple) else (written,):
        if isinstance(part, list | tuple):
            require_lossless(part, taker)
        elif isinstance(part, Basic) and _would_lose(part):
            name = getattr(taker, "__name__", "other code")
            raise Withheld(f"{shown(part)} inside {name}(…), where SymPy would change its meaning")


def _would_lose(written: Basic) -> bool:
    try:
        return is_changed(evaluated(written), written, for_the_worse=True)
    except (TypeError, ValueError):  # SymPy cannot build it, and says so when it is asked to
        return False


def _digits_differ(plain: Basic, written: Basic) -> bool:
    floats = plain.atoms(Float) | written.atoms(Float)
    if not floats:
        return False
    exact = {number: Rational(repr(float(number))) for number in floats}
    return bool(evaluated(rename(plain, exact)) != evaluated(rename(written, exact)))


def _needs(line: Basic) -> Iterator[tuple[object, ...]]:
    """A key for each thing that must hold for the line to be defined, and for its equations."""
    for node in walk(line):
        match node:
            case sympy.Inverse() | sympy.MatPow() if not evaluated(node.exp).is_nonnegative:
                yield from (("invertible", part) for part in _factors(evaluated(node.base)))
            case sympy.Pow():
                yield from _needs_of_power(evaluated(node.base), evaluated(node.exp))
            case sympy.log() if not evaluated(node.args[0]).is_positive:
                yield "positive", evaluated(node.args[0])
            case sympy.log():
                pass
            case sympy.Eq() | sympy.Ne():
                if shape_of(node.lhs) or not isinstance(evaluated(node), BooleanAtom):
                    yield ("equation",)
            case sympy.Function() if not isinstance(node, _DEFINED_EVERYWHERE):
                if not evaluated(node).is_number:
                    yield type(node), *map(evaluated, node.args)
            case _ if isinstance(node, _MAY_NOT_EXIST):
                yield (type(node),)


def _needs_of_power(base: Basic, exponent: Basic) -> Iterator[tuple[object, ...]]:
    if not exponent.is_integer and not base.is_nonnegative:
        yield "nonnegative", base
    if not exponent.is_nonnegative:
        parts = (part for part in _factors(base) if not isinstance(part, sympy.exp))
        yield from (("nonzero", part) for part in parts if part.is_zero is not False)


def _factors(product: Basic) -> list[Basic]:
    parts = product.args if isinstance(product, sympy.Mul | sympy.MatMul) else (product,)
    bases = (part.args[0] if isinstance(part, _SAME_ZEROS) else part for part in parts)
    return [base for base in bases if not base.is_number or base.is_zero]
