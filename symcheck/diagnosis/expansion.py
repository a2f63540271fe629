"""The terms and the quantities that a line is made of, which a wrong line may have lost."""

from collections.abc import Iterator, Sequence
from itertools import combinations_with_replacement, islice, product

import sympy
from sympy import Basic, Expr
from sympy.core.relational import Relational

from symcheck.derive.entries import chained, flipped, split
from symcheck.derive.summands import factors_of, product_of
from symcheck.diagnosis.sites import sites
from symcheck.language import build, notation
from symcheck.language.nodes import AsScalar, Diff, Expect, is_random
from symcheck.language.shapes import collapse, shape_of
from symcheck.language.tree import free_symbols

MAX_TERMS = 24


def terms_of(line: Basic) -> list[Expr]:
    """The terms of a value, or of both sides of a relation, with brackets multiplied out."""
    parts = line.args if isinstance(line, Relational) else (line,)
    found = (term for part in parts if isinstance(part, Expr) for term in _terms(part))
    return list(dict.fromkeys(islice(found, MAX_TERMS)))


def _terms(value: Expr) -> Iterator[Expr]:
    match node := notation.unwrapped(value):
        case sympy.Add():
            yield from (term for part in node.args for term in _terms(part))
        case sympy.Mul():
            yield from _products(node.args)
        case sympy.Pow(args=(base, 2 | 3)) | sympy.MatPow(args=(base, 2 | 3)):
            yield from _products([base] * int(node.exp))
        case sympy.Transpose():
            for scalars, chain in map(split, _terms(node.arg)):
                yield chained([*scalars, *flipped(chain)])
        case AsScalar():
            for scalars, chain in map(split, _terms(node.args[0])):
                yield product_of([*scalars, *([collapse(chained(chain))] if chain else [])])
        case notation.Var(args=(x,)) if not shape_of(x):
            parts = map(_randoms, _terms(x))
            for (a, first), (b, second) in combinations_with_replacement(parts, 2):
                moment = notation.Var(first) if first == second else notation.Cov(first, second)
                yield product_of([a, b, moment])
        case notation.Dot() | notation.SquaredNorm():
            yield from _terms(notation.meaning(node))
        case sympy.Trace():
            yield from map(build.trace, _terms(node.arg))
        case Expect():
            yield from map(build.expectation, _terms(node.args[0]))
        case sympy.Sum(args=(body, limits)):
            for term in _terms(body):
                yield build.summation(term, *limits) if limits[0] in free_symbols(term) else term
        case _:
            yield value


def _randoms(term: Expr) -> tuple[Expr, Expr]:
    """The constant factors of a term, and the random ones."""
    factors = factors_of(term)
    varying = [factor for factor in factors if any(map(is_random, free_symbols(factor)))]
    return product_of(f for f in factors if f not in varying), product_of(varying)


def _products(factors: Sequence[Expr]) -> Iterator[Expr]:
    for choice in product(*(list(islice(_terms(factor), MAX_TERMS)) for factor in factors)):
        parts = [split(factor) for factor in choice]
        scalars = [scalar for found, _ in parts for scalar in found]
        chain = [matrix for _, found in parts for matrix in found]
        yield chained([*scalars, *chain]) if chain else product_of(scalars)


def quantities(*lines: Basic) -> list[Expr]:
    """The scalars in the lines that mean something on their own, the simplest first."""
    found = [s for line in lines for s in free_symbols(line) if s.is_Symbol]
    found.sort(key=lambda symbol: (not symbol.is_integer, symbol.name))
    found += [size + step for size in found if size.is_integer for step in (-1, 1)]
    for site in (site for line in lines for site in reversed(list(sites(line)))):
        node = site.node
        is_value = isinstance(node, Expr) and not shape_of(node) and site.role != "line"
        is_plain = isinstance(node, sympy.Mul | sympy.IndexedBase | Diff)
        is_power = node.is_Pow and node.exp.is_Number
        if is_value and not (is_plain or is_power):
            symbols = free_symbols(node)
            found += [node] if symbols and symbols.isdisjoint(site.bound) else []
    return list(dict.fromkeys(found))[:MAX_TERMS]
