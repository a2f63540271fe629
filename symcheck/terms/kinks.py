"""Where an argument may reach a kink and yet leave the function smooth.

|u| is smooth where u ≠ 0. That is enough, but not needed: |k·t| is smooth in t at k = 0, and |t²|
everywhere. So of a line that is defined we know only that u ≠ 0, or that u does not cross the kink.
"""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from itertools import chain
from math import inf, prod

import sympy
from sympy import Basic, S

from symcheck.errors import Unsupported
from symcheck.language import nodes
from symcheck.language.registry import REGISTRY
from symcheck.language.tree import free_symbols, substitute, walk
from symcheck.terms import formulas as f
from symcheck.terms import term as t
from symcheck.terms.differentiate import differentiate
from symcheck.terms.lower import Scope
from symcheck.terms.term import ONE, ZERO, Term

Active = frozenset[Basic]  # the symbols that some derivative around this place is taken by
AGAIN = sympy.Dummy("again")  # among them, inside a second derivative
DEPENDENT = sympy.Dummy("dependent")  # among them, where one stands for a value that may not move
_STEP = t.Var("step")
_OPAQUE = (t.Largest, t.Slope, t.Extremum, t.Limit, t.Integral, t.Series, t.Adjugate, t.Omitting)
_ROUGH = (t.Abs, t.Sign, t.Delta, t.Floor, t.If, t.Power, t.Binomial)
_KINKED = (sympy.Piecewise, *(kind for kind, entry in REGISTRY.items() if entry.has_kinks))


def is_active(node: Basic, active: Active) -> bool:
    return bool(active) and not active.isdisjoint(free_symbols(node))


def may_stay_at_kink(node: Basic, active: Active) -> bool:
    """Whether an argument may stay at the node's kink, as in max(max(x, 0), 0), which is smooth.

    The first derivative of abs, max and min is right there too. Nothing else is known to be.
    """
    inner = (part for arg in node.args for part in walk(arg))
    kinks = {part for part in inner if isinstance(part, _KINKED) and is_active(part, active)}
    if len(kinks) == 1 and isinstance(kink := kinks.copy().pop(), sympy.Abs):
        # |x| is constant nowhere; |x| + x may be.
        others = (substitute(arg, {kink: sympy.Dummy()}) for arg in node.args)
        kinks = kinks if any(is_active(arg, active) for arg in others) else set()
    if not kinks:
        return False
    if AGAIN in active or not isinstance(node, sympy.Abs | sympy.Max | sympy.Min):
        raise Unsupported("this derivative of a kink or jump inside another")
    return True


def may_not_cross(
    scope: Scope, node: Basic, active: Active, u: Term, order: int = 1, is_zero: bool = True
) -> Term:
    """A formula that holds wherever u = 0 and |u| is smooth; with order 2, wherever √u is.

    There the slopes of u up to that order are 0, and a polynomial of no higher degree in any one
    coordinate is 0 throughout. Or else the variable has dropped out of u, as from an empty sum.
    Unless `is_zero`, the kink lies at the value of u, whatever that is.
    """
    if DEPENDENT in active:
        return f.TRUE
    owners = _real_symbols(scope, node, active, u := _written_out(u))
    low = [owner for owner in owners if _degree(u, owner) <= order]
    level = ZERO if is_zero else _moved(u, low, lambda _: ZERO)
    values = (t.sub(value, level) for value in _at_some_points(u, low) if low)
    flat = _all_zero(scope, chain(values, _slopes(u, owners, order)))
    variables = [own for own in map(scope.symbol, active & free_symbols(node)) if own in owners]
    anywhere = (
        value
        for slope in _slopes(u, sorted(variables), 1)
        for value in _at_some_points(slope, [own for own in owners if _degree(slope, own) < inf])
    )
    return f.either(flat, _all_zero(scope, anywhere))


def _all_zero(scope: Scope, terms: Iterable[Term]) -> Term:
    zeros = []
    for term in terms:
        if value := _rough_value(scope, term):
            return f.FALSE
        zeros += [f.signed(term, f.NULL)] * (value is None)
    return f.both(*zeros)


def _real_symbols(scope: Scope, node: Basic, active: Active, u: Term) -> list[Term]:
    """Those that move nearby, and in which u has a slope."""
    parts = t.subterms(u)
    fixed: list[Term] = [part for part in parts if isinstance(part, (*_OPAQUE, t.Whole, t.Point))]
    fixed += [
        own for part in parts if isinstance(part, (t.Element, t.Entry)) for own in part.subscripts
    ]
    rough = [p for p in parts if isinstance(p, _ROUGH) or (isinstance(p, t.Pow) and p.exponent % 1)]
    owners = []
    for symbol in sorted(free_symbols(node), key=sympy.srepr):
        owner = scope.symbol(symbol)
        variable = owner.symbol if isinstance(owner, t.Random) else owner
        is_real = symbol in active or not (symbol.is_integer or nodes.is_random(symbol))
        holders = fixed if symbol in active else fixed + rough
        is_held = any(
            variable in part.free for part in holders if part != variable or isinstance(part, t.Var)
        )
        if is_real and variable in u.free and not is_held:
            owners.append(owner)
    return owners


def _at_some_points(u: Term, owners: list[Term]) -> Iterator[Term]:
    all_but_one = ([other for other in owners if other != owner] for owner in owners)
    for ones in (owners, [], *([owner] for owner in owners), *all_but_one):
        yield _moved(_moved(u, ones, lambda _: ONE), owners, lambda _: ZERO)
    yield _moved(u, owners, lambda c: t.add(ONE, *_subscripts(c), *_subscripts(c)[:1]))


def _slopes(u: Term, owners: list[Term], order: int) -> Iterator[Term]:
    """As each symbol is shifted, and as an array is scaled."""
    directions: tuple[Callable[[Term], Term], ...] = (
        lambda c: t.add(c, _STEP),
        lambda c: t.add(c, t.mul(c, _STEP)),
    )
    for owner in owners:
        for direction in directions[: 1 if owner in _coordinates(u, [owner]) else 2]:
            slope = _moved(u, [owner], direction)
            with suppress(Unsupported):
                for _ in range(order):
                    yield t.substitute(slope := differentiate(slope, _STEP), {_STEP: ZERO})


def _written_out(term: Term) -> Term:
    """With the entry of a table in the place of a subscript on that table."""
    for part in t.subterms(term):
        match part:
            case t.Entry(t.Word((t.Matrix() as table,)), i, j):
                return _written_out(t.replace(term, {part: t.entry_of(table, i, j)}))
    return term


def _holder(part: Term) -> Term:
    """The symbol that an element or entry belongs to; anything else as it is."""
    match part:
        case t.Entry(t.Word((t.Letter(symbol),))) | t.Element(symbol):
            return symbol
    return part


def _subscripts(coordinate: Term) -> tuple[Term, ...]:
    return coordinate.subscripts if isinstance(coordinate, (t.Element, t.Entry)) else ()


def _coordinates(u: Term, owners: list[Term]) -> list[Term]:
    found = [part for part in t.subterms(u) if _holder(part) in owners]
    arrays = {_holder(part) for part in found if _subscripts(part)}
    return [part for part in found if part not in arrays]


def _moved(u: Term, owners: list[Term], to: Callable[[Term], Term]) -> Term:
    return t.replace(u, {own: to(own) for own in _coordinates(u, owners)})


def _degree(term: Term, owner: Term) -> float:
    if _holder(term) == owner:
        return 1
    if owner not in t.subterms(term):
        return 0
    if isinstance(term, (t.Add, t.Mul)):
        degrees = [_degree(part, owner) for part in term.args]
        return max(degrees) if isinstance(term, t.Add) else sum(degrees)
    if isinstance(term, t.Pow) and isinstance(term.exponent, int) and term.exponent > 0:
        return term.exponent * _degree(term.arg, owner)
    return _degree(term.body, owner) if isinstance(term, (t.Sum, t.Mean)) else inf


def _rough_value(scope: Scope, term: Term) -> t.Number | float | None:
    """The value if it is plain to see, ±∞ where only its sign is, and else None."""
    if isinstance(term, t.Num):
        return term.value
    if isinstance(term, (t.Exp, t.Pi)):
        return inf
    if isinstance(term, t.Var):
        size = scope.names.symbols.get(term)
        return inf if size is not None and size.is_positive else None
    if not isinstance(term, (t.Add, t.Mul, t.Pow, t.Sum)):
        return None
    parts = (term.body, *(k.size for k in term.indices)) if isinstance(term, t.Sum) else term.args
    values = [_rough_value(scope, part) for part in parts]
    if isinstance(term, (t.Mul, t.Sum)) and 0 in values:
        return 0
    if len(known := [value for value in values if value is not None]) < len(values):
        return None
    if isinstance(term, t.Pow):
        if not known[0]:
            return 0 if term.exponent > 0 else None
        return -inf if known[0] < 0 and term.exponent % 2 else inf
    if any(isinstance(value, float) for value in known):
        signs = [(value > 0) - (value < 0) for value in known]
        if isinstance(term, t.Add):
            return inf * sum(set(signs)) if not {1, -1} <= set(signs) else None
        return inf * prod(signs)
    return sum(known) if isinstance(term, t.Add) else prod(known)


def passes_a_limit(node: Basic, active: Active) -> bool:
    if isinstance(node, sympy.Integral):  # its ends may move
        return is_active(node.args[0], active - {node.args[1][0]})
    return is_active(node, active) and (
        isinstance(node, sympy.Limit) or node.args[1][2] is S.Infinity
    )
