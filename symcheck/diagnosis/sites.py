"""The places in a line at which one part can be swapped for another of its shape."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

import sympy
from sympy import Basic, Expr
from sympy.core.relational import Relational
from sympy.functions.elementary.piecewise import ExprCondPair
from sympy.matrices.expressions.matexpr import MatrixElement

from symcheck.language import nodes, notation
from symcheck.language.tree import bound_by, free_symbols, is_variable, rebuild, substitute
from symcheck.probability.nodes import Density, Labelled, Summary

_RANGED = (sympy.Sum, sympy.Product, sympy.Integral)
_FIRST_ONLY = (
    *(nodes.Table, nodes.Diff, nodes.At, nodes.Extremum, sympy.Limit, sympy.Contains),
    *(sympy.Pow, sympy.MatPow, notation.Norm, notation.OneHot),
)
_CLOSED = (notation.DiffBy, nodes.Independent, sympy.BlockMatrix, sympy.Identity, sympy.OneMatrix)


@dataclass(frozen=True)
class Site:
    node: Basic
    role: str  # line, side, term, factor, summand, argument, exponent, subscript, limit, part
    put: Callable[[Basic], Basic]  # the whole line, with something else in this place
    parent: Site | None = None
    bound: tuple[Basic, ...] = ()  # the variables that are bound here


def sites(line: Basic) -> Iterator[Site]:
    """Outer places first. A definition stays as it is; only its arguments can change."""
    level = [Site(line, "line", lambda new: new)]
    while level:
        yield from level
        level = [child for site in level for child in _children(site)]


def _children(site: Site) -> Iterator[Site]:
    for part, role, swap, binds in _parts(notation.unwrapped(site.node), site.bound):
        put = partial(_put, site, swap)
        yield Site(part, role, put, site, site.bound + binds)


def _put(site: Site, swap: Callable[[Basic], Basic], new: Basic) -> Basic:
    inner = swap(new)
    wrapped = isinstance(site.node, nodes.AsMatrix)
    return site.put(_with(site.node, 0, inner) if wrapped else inner)


def _with(node: Basic, place: int, new: Basic) -> Basic:
    return rebuild(node, (*node.args[:place], new, *node.args[place + 1 :]))


# A part, its role, how to replace it, and the variables that its parent binds in it.
_Part = tuple[Basic, str, Callable[[Basic], Basic], tuple[Basic, ...]]


def _parts(node: Basic, bound: tuple[Basic, ...]) -> Iterator[_Part]:
    def argument(place: int, role: str, binds: tuple[Basic, ...] = ()) -> _Part:
        return node.args[place], role, partial(_with, node, place), binds

    if is_variable(node) or isinstance(node, (*_CLOSED, sympy.ZeroMatrix)):
        return
    if isinstance(node, nodes.BindingNotation):
        if isinstance(node.args[0], sympy.Tuple) and not isinstance(node, Summary):
            for place, value in enumerate(node.args[0]):
                yield value, "summand", partial(_with_inner, node, 0, place), bound_by(node)
        elif not isinstance(node, Summary):
            yield argument(
                0, "summand" if isinstance(node.args[0], Expr) else "part", bound_by(node)
            )
    elif isinstance(node, Density):
        yield from (argument(place, "argument") for place in range(1, len(node.args)))
    elif isinstance(node, Labelled):
        return
    elif isinstance(node, notation.Named):
        for role, parts in zip(("subscript", "argument"), node.args[2:]):
            for part in (part for part in parts if _is_only_a_parameter(part, node, bound)):
                yield part, role, partial(_redefined, node, part), ()
    elif isinstance(node, sympy.MatrixBase):
        for place, value in enumerate(node.args[2]):
            yield value, "term", partial(_with_inner, node, 2, place), ()
    elif isinstance(node, _RANGED):
        yield argument(0, "summand", bound_by(node))
        for place in (1, 2):
            yield node.args[1][place], "limit", partial(_with_inner, node, 1, place), ()
    elif isinstance(node, sympy.Indexed | MatrixElement | notation.Row | notation.Slice):
        yield argument(0, "part")
        if not isinstance(node, notation.Slice):
            sizes = node.args[0].shape if isinstance(node, MatrixElement) else ()
            for place in range(1, len(node.args)):
                if not sizes or sizes[place - 1] != 1:
                    yield argument(place, "subscript")
    elif isinstance(node, _FIRST_ONLY):
        yield argument(0, "part", bound_by(node))
        if isinstance(node, sympy.Pow | sympy.MatPow) and node.exp != -1:
            yield argument(1, "exponent")
    elif isinstance(node, notation.Elementwise):
        yield argument(1, "argument")
        rule = node.args[0]
        yield rule.args[0], "part", partial(_with_inner, node, 0, 0), bound_by(rule)[:1]
    elif isinstance(node, Relational):  # the right side is the one that was worked out
        yield from (argument(place, _role(node, node.args[place])) for place in (1, 0))
    elif isinstance(node, sympy.AppliedPredicate):
        yield argument(1, "part")
    else:
        for place, part in enumerate(node.args):
            if part is not sympy.true:
                yield argument(place, _role(node, part))


def _role(parent: Basic, part: Basic) -> str:
    if not isinstance(part, Expr):
        return "part"
    roles = {
        Relational: "side",
        sympy.Add: "term",
        ExprCondPair: "term",
        sympy.Mul: "factor",
        sympy.KroneckerDelta: "subscript",
        sympy.Function: "argument",
    }
    return next((role for kind, role in roles.items() if isinstance(parent, kind)), "part")


def _with_inner(node: Basic, outer: int, place: int, new: Basic) -> Basic:
    return _with(node, outer, _with(node.args[outer], place, new))


def _is_only_a_parameter(argument: Basic, call: Basic, bound: tuple[Basic, ...]) -> bool:
    """With f(x) = x − μ, the body of f(μ) is μ − μ: replacing each μ there would not give f(2μ)."""
    symbols = free_symbols(argument)
    return bool(symbols) and (not symbols.isdisjoint(bound) or _count(argument, call) == 1)


def _count(part: Basic, whole: Basic) -> int:
    if whole == part:
        return 1
    inside = whole.args[:1] if isinstance(whole, notation.Named) else whole.args
    return sum(_count(part, arg) for arg in inside)


def _redefined(node: Basic, old: Basic, new: Basic) -> Basic:
    return substitute(node, {old: new})
