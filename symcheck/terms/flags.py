"""What the flags of a SymPy symbol say: Symbol("n", integer=True, positive=True)."""

from fractions import Fraction

from sympy import Basic, Indexed, IndexedBase, MatrixSymbol

from symcheck.language.notation import walk_binders
from symcheck.terms import formulas as f
from symcheck.terms import term as t
from symcheck.terms.term import ONE, Term, mul, num, sub

_HALF = num(Fraction(1, 2))


def signs_of(value: Basic) -> f.Signs:
    possible = {f.NEGATIVE: value.is_negative, f.NULL: value.is_zero, f.POSITIVE: value.is_positive}
    return sum(sign for sign, answer in possible.items() if answer is not False)


def flagged(symbol: Basic, value: Term) -> Term:
    """The formula that a scalar with this symbol's flags satisfies."""
    found: list[Term] = [] if (signs := signs_of(symbol)) == f.ANY else [f.signed(value, signs)]
    if symbol.is_integer is not None:
        found.append(f.integer(value, symbol.is_integer))
    if symbol.is_even or symbol.is_odd:
        found.append(f.integer(mul(_HALF, value if symbol.is_even else sub(value, ONE))))
    return f.both(*found)


def flags(symbol: Basic, value: Term, *lines: Basic) -> Term:
    """Also for an IndexedBase, with as many subscripts as it has in these lines."""
    if isinstance(symbol, MatrixSymbol):
        return f.TRUE
    if not isinstance(symbol, IndexedBase):
        return flagged(symbol, value)
    elements = (part for line in lines for part in walk_binders(line) if isinstance(part, Indexed))
    found = []
    for rank, element in sorted({e.rank: e for e in elements if e.base == symbol}.items()):
        indices = [t.AnyIndex(f"any{place}") for place in range(rank)]
        found.append(f.for_all(flagged(element, t.Element(value, tuple(indices))), *indices))
    return f.both(*found)
