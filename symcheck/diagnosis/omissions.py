"""Edits that bring back a term or a factor which the line above still had."""

from collections.abc import Iterator, Sequence

import sympy
from sympy import Basic, Expr
from sympy.matrices.expressions.matexpr import MatrixElement

from symcheck.derive.entries import split
from symcheck.derive.matrices import multiple
from symcheck.diagnosis.edits import Rule, is_square, without
from symcheck.diagnosis.scaling import flat, takes_a_factor, with_factor
from symcheck.diagnosis.sites import Site
from symcheck.diagnosis.wording import Edit
from symcheck.language import build
from symcheck.language.nodes import Table
from symcheck.language.shapes import same_size, shape_of
from symcheck.language.tree import (
    free_symbols,
    walk,
)

MAX_FACTORS = 8
_Summands = frozenset[tuple[Expr, ...]]  # each as its factors


def restoring(*lines: Basic) -> Rule:
    """The rule that puts a sum from the lines back where one of its terms was dropped."""
    wholes: dict[_Summands, tuple[Expr, Expr]] = {}
    for total in (node for line in lines for node in walk(line) if isinstance(node, sympy.Add)):
        for place, term in enumerate(total.args):
            wholes.setdefault(_summands(without(total, place)), (total, term))

    def rule(site: Site, symbols: Sequence[Basic]) -> Iterator[Edit]:
        found = wholes.get(_summands(site.node)) if isinstance(site.node, Expr) else None
        if found and free_symbols(found[0]) <= {*symbols, *site.bound}:
            yield Edit(site, found[0], "a dropped term {0}: {old} should be {new}", found[1:])

    return rule


def _summands(value: Expr) -> _Summands:
    terms = value.args if isinstance(value, sympy.Add) else (value,)
    return frozenset(tuple(flat(term)) for term in terms)


def inserting(source: Basic) -> Rule:
    """The rule that puts in an element from the source, or a square matrix or its inverse."""
    nodes = list(dict.fromkeys(walk(source)))
    elements = [node for node in nodes if isinstance(node, sympy.Indexed | MatrixElement)]
    squares = [n for n in nodes if is_square(n) and not isinstance(n, sympy.Identity | Table)]
    squares += [build.inverse(n) for n in squares if not isinstance(n, sympy.Inverse)]

    def rule(site: Site, symbols: Sequence[Basic]) -> Iterator[Edit]:
        if not takes_a_factor(site) or isinstance(flat(site.node)[-1], sympy.Identity):
            return
        known, shape = {*symbols, *site.bound}, shape_of(site.node)
        wording = "a missing factor {0} in {place}"
        for element in elements[:MAX_FACTORS] if site.bound else ():
            if free_symbols(element) <= known:
                yield with_factor(site, element)
        scalars, chain = split(site.node)
        for square in squares[:MAX_FACTORS] if shape else ():
            for place, size in enumerate([*(m.shape[0] for m in chain), chain[-1].shape[1]]):
                if same_size(size, square.shape[0]) and free_symbols(square) <= known:
                    new = multiple(scalars, [*chain[:place], square, *chain[place:]])
                    yield Edit(site, new, wording, (square,))

    return rule
