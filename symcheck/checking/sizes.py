"""A matrix symbol brings an assumption with it: its sizes are positive integers."""

from collections.abc import Iterable

import sympy
from sympy import Basic, MatrixSymbol, S

from symcheck.language.tree import free_symbols, raw


def implied_by(lines: Iterable[Basic | None]) -> tuple[Basic, ...]:
    """Those such assumptions that the sizes' own flags do not state."""
    symbols = (symbol for line in lines if line is not None for symbol in free_symbols(line))
    sizes = {S(n) for symbol in symbols if isinstance(symbol, MatrixSymbol) for n in symbol.shape}
    loose = sorted((n for n in sizes if not (n.is_integer and n.is_positive)), key=str)
    return tuple(raw(sympy.Contains, size, S.Naturals) for size in loose)
