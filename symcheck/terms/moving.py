"""Which parts of a line move with a derivative's variable, and where they may stand still."""

import sympy
from sympy import Basic, S

from symcheck.errors import Unsupported
from symcheck.language import nodes
from symcheck.language.admit import admit
from symcheck.language.notation import meaning
from symcheck.language.tree import bound_by, free_symbols, raw, substitute, tidied, walk

Moving = frozenset[Basic]  # the symbols that some derivative around this place is taken by
AGAIN = sympy.Dummy("again")  # among them, inside a second derivative
FLEETING = sympy.Dummy("fleeting")  # among them, where one stands for a value that may not move
_KINKED = (
    *(sympy.Abs, sympy.Max, sympy.Min, sympy.sign, sympy.Heaviside, sympy.floor, sympy.ceiling),
    sympy.Piecewise,
)


def moves(node: Basic, moving: Moving) -> bool:
    return bool(moving) and not moving.isdisjoint(free_symbols(node))


def may_rest(node: Basic, moving: Moving) -> bool:
    """Whether an argument may stay at the node's kink, as in max(max(x, 0), 0), which is smooth.

    The first derivative of abs, max and min is right there too. Nothing else is known to be.
    """
    inner = (part for arg in node.args for part in walk(arg))
    kinks = {part for part in inner if isinstance(part, _KINKED) and moves(part, moving)}
    if len(kinks) == 1 and isinstance(kink := kinks.copy().pop(), sympy.Abs):
        # |x| is constant nowhere; |x| + x may be.
        others = (substitute(arg, {kink: sympy.Dummy()}) for arg in node.args)
        kinks = kinks if any(moves(arg, moving) for arg in others) else set()
    if not kinks:
        return False
    if AGAIN in moving or not isinstance(node, sympy.Abs | sympy.Max | sympy.Min):
        raise Unsupported("this derivative of a kink or jump inside another")
    return True


def ways_out(node: Basic, moving: Moving) -> list[Basic]:
    """Where the variable may drop out, as from an empty sum or ∂x/∂x. True stands for anywhere."""
    ways: list[Basic] = [S.true] * (FLEETING in moving)
    sizes = {S(n) for s in free_symbols(node) if isinstance(s, sympy.MatrixSymbol) for n in s.shape}
    parts = [part for part in walk(node) if moves(part, moving)]
    for part in parts:
        counts = []
        if isinstance(part, nodes.Notation):
            parts += [own for own in walk(meaning(part)) if moves(own, moving) and own not in parts]
        elif isinstance(part, nodes.Diff):
            ways.append(S.true)
        elif isinstance(part, nodes.Table):
            counts = [tidied(S(size)) for size in part.shape]
        elif isinstance(part, sympy.Sum | sympy.Product) and part.args[1][2] is not S.Infinity:
            counts = [tidied(part.args[1][2]) - tidied(part.args[1][1]) + 1]
        for count in (own for own in counts if not own.is_positive and own not in sizes):
            is_outer = free_symbols(count) <= free_symbols(node) - _bound_in(node)
            ways.append(raw(sympy.Le, admit(count), S.Zero) if is_outer else S.true)
    return list(dict.fromkeys(ways))


def _bound_in(node: Basic) -> set[Basic]:
    return {symbol for part in walk(node) for symbol in bound_by(part)}


def passes_a_limit(node: Basic, moving: Moving) -> bool:
    if isinstance(node, sympy.Integral):  # its ends may move
        return moves(node.args[0], moving - {node.args[1][0]})
    return moves(node, moving) and (isinstance(node, sympy.Limit) or node.args[1][2] is S.Infinity)
