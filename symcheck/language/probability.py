"""Random symbols and their moments."""

from typing import Any

import sympy
from sympy import Expr

from symcheck.errors import InputError
from symcheck.language import build, notation
from symcheck.language.admit import admit
from symcheck.language.nodes import ONE, Independent, RandomArray, RandomScalar, is_random
from symcheck.language.shapes import require_vector, shape_of, with_shape


def random(name: str, rows: Any = None, columns: Any = 1) -> Expr:
    """A random scalar, vector or matrix. Every other symbol is constant under `expectation`.

    >>> expectation(2 * random("X"))
    Expect(2*X)
    """
    return RandomScalar(name, real=True) if rows is None else RandomArray(name, rows, columns)


def random_sequence(name: str) -> sympy.IndexedBase:
    """Random scalars x[1], x[2], …"""
    return sympy.IndexedBase(RandomScalar(name, real=True))


def expectation(value: Any) -> Expr:
    """E[value]."""
    return build.expectation(admit(value))


def covariance(x: Any, y: Any) -> Expr:
    """E[(x − E x)(y − E y)ᵀ], for scalars or column vectors."""
    x, y = admit(x), admit(y)
    return with_shape(notation.Cov(x, y), (_length(x), _length(y)))


def variance(x: Any) -> Expr:
    """The variance of a scalar, or the covariance matrix of a column vector."""
    x = admit(x)
    return with_shape(notation.Var(x), (_length(x), _length(x)))


def _length(x: Expr) -> Expr:
    return require_vector(x, "the argument of a variance") if shape_of(x) else ONE


def independent(*symbols: Any) -> Independent:
    """The assumption that these random symbols, and a sequence's elements, are independent."""
    if not symbols or not all(map(is_random, symbols)):
        raise InputError("independent() takes symbols from random() or random_sequence()")
    if len(set(symbols)) < len(symbols):
        raise InputError("independent() takes each symbol once")
    return Independent(*symbols)
