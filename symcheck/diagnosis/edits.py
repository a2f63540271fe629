"""Small edits of a line: the slips that people make, and so their repairs."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import combinations, product

import sympy
from sympy import Basic, Expr, MatMul, S
from sympy.core.relational import Relational
from sympy.matrices.expressions.matexpr import MatrixElement

from symcheck.derive.entries import is_negated
from symcheck.derive.summands import product_of, sum_of
from symcheck.diagnosis.scaling import SCALED, flat, scaled, takes_a_factor, with_factor
from symcheck.diagnosis.sites import Site, sites
from symcheck.diagnosis.wording import Edit
from symcheck.errors import InputError, Unsupported
from symcheck.language import build, notation
from symcheck.language.admit import admit
from symcheck.language.nodes import ONE, PLUS_MINUS
from symcheck.language.registry import REGISTRY
from symcheck.language.shapes import collapse, same_shape, same_size, shape_of
from symcheck.language.tree import (
    evaluated,
    free_symbols,
    is_variable,
    raw,
    rebuild,
    substitute,
    walk,
)
from symcheck.probability.nodes import Density, Divergence, Labelled

REVERSED = {sympy.Lt: sympy.Gt, sympy.Gt: sympy.Lt, sympy.Le: sympy.Ge, sympy.Ge: sympy.Le}
STRICTNESS = {sympy.Lt: sympy.Le, sympy.Le: sympy.Lt, sympy.Gt: sympy.Ge, sympy.Ge: sympy.Gt}
_PAIRS = (
    *((sympy.Sum, sympy.Product), (sympy.Trace, sympy.Determinant), (sympy.And, sympy.Or)),
    *((kind, entry.mistaken_for) for kind, entry in REGISTRY.items() if entry.mistaken_for),
)
_CONFUSED = dict(_PAIRS) | {b: a for a, b in _PAIRS}


Rule = Callable[[Site, Sequence[Basic]], Iterable[Edit]]


def edits(line: Basic) -> Iterator[tuple[str, Basic]]:
    """Each well-shaped line that is one small edit away, after what the slip would have been.

    >>> a, b = sympy.symbols("a b")
    >>> next(edits(a + b))[0]
    'the sign of the whole line'
    """
    line = admit(line)
    seen = {line}
    for edit in candidates(line, (*FIRST_RULES, *LATER_RULES, usual_factors)):
        with suppress(InputError, Unsupported):
            if (edited := admit(edit.line)) not in seen:
                seen.add(edited)
                yield edit.description, edited


def candidates(line: Basic, rules: Iterable[Rule], nearby: Iterable[Basic] = ()) -> Iterator[Edit]:
    """Rule by rule, the edits of a line. They may bring in the symbols of the lines nearby."""
    places, symbols = list(sites(line)), symbols_of(line, *nearby)
    for rule in rules:
        for site in places:
            for edit in rule(site, symbols):
                if edit.new != site.node and same_shape(shape_of(edit.new), shape_of(site.node)):
                    yield edit


def symbols_of(*lines: Basic) -> list[Basic]:
    found = frozenset().union(*map(free_symbols, lines)) - {PLUS_MINUS}
    return sorted(found, key=lambda symbol: (not _is_size(symbol), symbol.name))


def _is_size(symbol: Basic) -> bool:
    return bool(symbol.is_Symbol and symbol.is_integer and symbol.is_positive)


def without(node: Basic, place: int) -> Basic:
    rest = node.args[:place] + node.args[place + 1 :]
    return raw(type(node), *rest) if len(rest) > 1 else rest[0]


def _signs(site: Site, symbols: Sequence[Basic]) -> Iterator[Edit]:
    if takes_a_factor(site) and site.role != "summand":
        yield Edit(site, scaled(site.node, S.NegativeOne), "the sign of {place}")


def usual_factors(site: Site, symbols: Sequence[Basic]) -> Iterator[Edit]:
    if takes_a_factor(site):
        scalars = [s for s in symbols if s.is_Symbol and (site.role == "line" or _is_size(s))]
        for factor in (S(2), *scalars):
            yield with_factor(site, factor)
            yield with_factor(site, 1 / factor)


def _extras(site: Site, symbols: Sequence[Basic]) -> Iterator[Edit]:
    """A term, a factor or a function that should not be there."""
    node = site.node
    if isinstance(node, sympy.Add | sympy.Mul) and len(node.args) > 1:
        kind = "term" if isinstance(node, sympy.Add) else "factor"
        for place, part in enumerate(node.args):
            rest = without(node, place)
            keeps_shape = not shape_of(part) or is_square(part) and any(map(shape_of, flat(rest)))
            if kind == "term" or keeps_shape and part != -1:
                yield Edit(site, rest, f"an extra {kind} {{0}}{{within}}", (part,))
    elif isinstance(node, sympy.Function) and len(node.args) == 1:
        yield Edit(site, node.args[0], "{old} where {new} belongs")


def is_square(value: Basic) -> bool:
    shape = shape_of(value)
    return bool(shape) and same_size(*shape)


def _transposes(site: Site, symbols: Sequence[Basic]) -> Iterator[Edit]:
    node, parent = site.node, site.parent and site.parent.node
    if not is_square(node) or isinstance(node, sympy.Identity | sympy.ZeroMatrix):
        return
    for kind, name, add in (
        (sympy.Transpose, "transpose", build.transpose),
        (sympy.Inverse, "inverse", build.inverse),
    ):
        if isinstance(node, kind):
            yield Edit(site, node.arg, f"an extra {name} in {{old}}")
        elif not isinstance(parent, kind):
            yield Edit(site, add(node), f"a missing {name} on {{old}}")


def _orders(site: Site, symbols: Sequence[Basic]) -> Iterator[Edit]:
    node = site.node
    if isinstance(node, MatMul):
        scalars = [factor for factor in flat(node) if not shape_of(factor)]
        chain = [factor for factor in flat(node) if shape_of(factor)]
        for a, b in combinations(range(len(chain)), 2):
            swapped = [*chain[:a], chain[b], *chain[a + 1 : b], chain[a], *chain[b + 1 :]]
            if all(same_size(x.shape[1], y.shape[0]) for x, y in zip(swapped, swapped[1:])):
                new = raw(MatMul, *scalars, *swapped)
                yield Edit(site, new, "the order of {0} and {1}", (chain[a], chain[b]))
    elif (
        isinstance(node, sympy.Indexed)
        and len(node.args) == 3
        or (isinstance(node, MatrixElement) and is_square(node.parent))
    ):
        new = rebuild(node, (node.args[0], node.args[2], node.args[1]))
        yield Edit(site, new, "the order of the subscripts of {old}")


def _exponents(site: Site, symbols: Sequence[Basic]) -> Iterator[Edit]:
    node = site.node
    if isinstance(node, notation.SquaredNorm):
        yield Edit(site, notation.Norm(node.args[0], S(2)), "an extra square in {old}")
    elif isinstance(node, sympy.Pow) and node.exp.is_Rational:
        power = node.exp
        sizes = [power * size for size in symbols if _is_size(size)]
        for new in dict.fromkeys((power + 1, power - 1, -power, 2 * power, power / 2, *sizes)):
            if new != 0:
                changed = node.base if new == 1 else raw(sympy.Pow, node.base, new)
                yield Edit(
                    site, changed, "the exponent of {0}: {1}, not {2}", (node.base, new, power)
                )
    elif _takes_a_power(site):
        for new in (S(2), S.Half, S.NegativeOne, *filter(_is_size, symbols)):
            yield Edit(site, build.power(node, new), "a missing exponent {0} on {place}", (new,))


def _takes_a_power(site: Site) -> bool:
    node, parent = site.node, site.parent
    is_value = isinstance(node, Expr) and not shape_of(node) and not node.is_Number
    is_base = parent is not None and isinstance(parent.node, sympy.Pow)
    counts = site.role in ("subscript", "limit", "exponent")
    return is_value and not (is_base or counts or isinstance(node, sympy.IndexedBase | sympy.Mul))


def _off_by_one(site: Site, symbols: Sequence[Basic]) -> Iterator[Edit]:
    node = site.node
    if not isinstance(node, Expr) or shape_of(node) or node in (S.Infinity, S.NegativeInfinity):
        return
    counts = node.is_Integer and site.role == "term" or node.is_Symbol and node.is_integer
    if counts or site.role in ("subscript", "limit", "exponent", "argument"):
        for step in (1, -1):
            new = evaluated(node) + step if site.role != "argument" else build.plus(node, S(step))
            if new != 0 or site.role != "term":
                yield Edit(site, new, "{part} is off by one: it should be {new}")


def _complements(site: Site, symbols: Sequence[Basic]) -> Iterator[Edit]:
    """p for 1 − p, or the other way round."""
    node = site.node
    if isinstance(node, sympy.Add) and len(node.args) == 2 and node.args[0] == 1:
        yield Edit(site, scaled(node.args[1], -ONE), "{old} where {new} belongs")
    elif not node.is_Add and not node.is_integer and site.role != "line" and _is_a_factor(site):
        yield Edit(site, build.minus(S.One, node), "{old} where {new} belongs")


def _is_a_factor(site: Site) -> bool:
    is_base = site.parent and isinstance(site.parent.node, sympy.Pow) and site.role == "part"
    is_scalar = isinstance(site.node, Expr) and not shape_of(site.node)
    is_plain = is_scalar and not (site.node.is_Number or site.node.is_Pow or site.node.is_Mul)
    return bool(is_plain and (is_base or site.role == "factor"))


def _symbols(site: Site, symbols: Sequence[Basic]) -> Iterator[Edit]:
    node = site.node
    if is_variable(node) and node != PLUS_MINUS:
        for other in dict.fromkeys((*site.bound, *symbols)):
            if is_variable(other) and _kind(other) == _kind(node):
                kind = "index" if site.role == "subscript" else "symbol"
                yield Edit(site, other, f"the wrong {kind}: {{part}} should be {{new}}")
    elif (
        isinstance(node, sympy.Transpose)
        and not is_square(node)
        or isinstance(node, sympy.Identity)
    ):
        for other in filter(shape_of, symbols):
            yield Edit(site, other, "the wrong symbol: {part} should be {new}")


def _symbols_throughout(site: Site, symbols: Sequence[Basic]) -> Iterator[Edit]:
    if site.parent:
        return
    folded = symbols_of(*(node for node in walk(site.node) if isinstance(node, notation.Named)))
    own = [s for s in symbols_of(site.node) if not _is_size(s) and s not in folded]
    for old, new in product(own, symbols):
        if old != new and _kind(old) == _kind(new) and same_shape(shape_of(old), shape_of(new)):
            twins = old.name == new.name
            wording = "two different symbols are named {0}" if twins else "{0} where {1} belongs"
            yield Edit(site, substitute(site.node, {old: new}), wording, (old, new))


def _kind(variable: Basic) -> tuple[bool, bool]:
    return isinstance(variable, sympy.IndexedBase), variable.is_Symbol and bool(variable.is_integer)


def _operations(site: Site, symbols: Sequence[Basic]) -> Iterator[Edit]:
    node, wording = site.node, "{old} where {new} belongs"
    if type(node) in _CONFUSED:
        yield Edit(site, raw(_CONFUSED[type(node)], *node.args), wording)
    if (
        isinstance(node, sympy.Add)
        and not node.is_Matrix
        and site.role not in ("subscript", "limit")
    ):
        terms = sorted(node.args, key=is_negated)
        new = product_of(build.inverse(scaled(t, -ONE)) if is_negated(t) else t for t in terms)
        yield Edit(site, new, wording)
    if isinstance(node, sympy.Mul) and not node.is_Matrix and not node.args[0].is_Number:
        terms = [build.negate(f.base) if f.is_Pow and f.exp == -1 else f for f in flat(node)]
        yield Edit(site, sum_of(sorted(terms, key=is_negated)), wording)
    if isinstance(total := notation.unwrapped(node), sympy.Sum):
        body, (index, _, _) = total.args
        for other in (s for s in symbols if s.is_Symbol and s.is_integer and not _is_size(s)):
            new = collapse(substitute(body, {index: other}))
            yield Edit(site, new, "an extra sum: only the term {new} belongs")


def _relations(site: Site, symbols: Sequence[Basic]) -> Iterator[Edit]:
    if isinstance(node := site.node, Relational) and type(node) in REVERSED:
        for table, name in ((REVERSED, "direction"), (STRICTNESS, "strictness")):
            yield Edit(site, raw(table[type(node)], *node.args), f"the {name} of the inequality")


def _branches(site: Site, symbols: Sequence[Basic]) -> Iterator[Edit]:
    """What is lost in taking a root."""
    node = site.node
    whole = site.parent and site.parent.node
    is_solution = isinstance(whole, sympy.Eq) and node is whole.args[1] and takes_a_factor(site)
    if is_solution and PLUS_MINUS not in free_symbols(node):
        yield Edit(site, build.times(PLUS_MINUS, node), "a lost root: {old} should be {new}")
    is_value = site.role in (*SCALED, "factor") and isinstance(node, Expr) and not shape_of(node)
    if is_value and not node.is_Mul and not all(s.is_positive for s in free_symbols(node)):
        yield Edit(site, raw(sympy.Abs, node), "a missing absolute value on {place}")


# The likeliest first. A factor comes between the two, if it can be read off the values.
def _divergences(site: Site, symbols: Sequence[Basic]) -> Iterator[Edit]:
    if isinstance(site.node, Divergence):
        laws, *rest = site.node.args
        yield Edit(
            site, Divergence(sympy.Tuple(*laws[::-1]), *rest), "the order of the laws in {old}"
        )


def other_laws(*lines: Basic) -> Rule:
    """A law that these lines have in another place: with other conditions, or under an E."""
    every = (site.node for line in lines for site in sites(line))
    laws = list(dict.fromkeys(node for node in every if isinstance(node, Labelled | Density)))

    def rule(site: Site, symbols: Sequence[Basic]) -> Iterator[Edit]:
        visible = {*symbols, *site.bound}
        for law in laws if isinstance(site.node, Labelled | Density) else ():
            if free_symbols(law) <= visible:
                yield Edit(site, law, "the wrong law: {old} should be {new}")

    return rule


FIRST_RULES: tuple[Rule, ...] = (_divergences, _signs, _relations, _transposes, _orders)
LATER_RULES: tuple[Rule, ...] = (
    *(_extras, _exponents, _symbols, _off_by_one, _complements),
    *(_branches, _operations, _symbols_throughout),
)
