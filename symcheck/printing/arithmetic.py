"""Numbers, sums, products and powers: their order, signs and brackets."""

from __future__ import annotations

import math
import re
from decimal import Decimal
from typing import TYPE_CHECKING

import sympy
from sympy import Basic, Pow, S

from symcheck.language.nodes import PLUS_MINUS, AsMatrix, AsScalar, KeptAdd, KeptMatAdd
from symcheck.language.notation import Dot, Named
from symcheck.language.shapes import shape_of
from symcheck.language.tree import is_variable, raw
from symcheck.printing import boxes
from symcheck.printing.boxes import Binds, Box, Fence, Glyph, Phrase, Row, Script, plain, row

if TYPE_CHECKING:
    from symcheck.printing.layout import Layout

# A term's sign: (at the start of a line, between terms).
_SIGNS = {
    "+": (None, boxes.PLUS),
    "-": (boxes.NEGATIVE, boxes.MINUS),
    "±": (Glyph("±", r"\pm "), boxes.infix("±", r"\pm", Binds.SUM)),
    "∓": (Glyph("∓", r"\mp "), boxes.infix("∓", r"\mp", Binds.SUM)),
}
_ONE = Phrase(plain("1"))
_HALF = Phrase(Glyph("½", r"\frac{1}{2}"), Binds.POWER)
_SCALAR = ((), (1, 1))
_OPERATORS = (sympy.Sum, sympy.Product, sympy.Integral, sympy.Limit)


def bare(node: Basic) -> Basic:
    """Without the wrappers that only carry a shape."""
    while isinstance(node, AsScalar | AsMatrix):
        node = node.args[0]
    return node


def addition(layout: Layout, node: Basic) -> Phrase:
    kept = isinstance(node, KeptAdd | KeptMatAdd)
    terms = [(*_signed(layout, term), term) for term in node.args]
    if not kept:
        # 1 + eˣ, but x + 1.
        constant_first = any(isinstance(term, sympy.Function) for term in node.args)
        terms.sort(key=lambda term: (term[0] != "+", _term_order(term[2], constant_first)))
    parts: list[Box] = []
    for place, (sign, size, _) in enumerate(terms):
        if place or sign != "+":
            size = size.at_least(Binds.QUOTIENT)
            parts.append(_SIGNS[sign][place > 0] or boxes.PLUS)
        if place < len(terms) - 1:
            size = size.closed(Binds.SUM)
        parts.append(size.box)
    return Phrase(Row(tuple(parts)), Binds.SUM, size.reach)


def term(layout: Layout, node: Basic) -> Phrase:
    """A number or a product, with its sign."""
    sign, size = _signed(layout, node)
    if not (prefix := _SIGNS[sign][0]):
        return size
    size = size.at_least(Binds.QUOTIENT)
    return Phrase(row(prefix, size.box), Binds.SUM, size.reach)


def _signed(layout: Layout, node: Basic) -> tuple[str, Phrase]:
    node = bare(node)
    if node.is_Number:
        return "-" if node.is_extended_negative else "+", _number(layout, abs(node))
    if node == PLUS_MINUS:
        return "±", _ONE
    if not isinstance(node, sympy.Mul):
        return "+", layout(node)
    factors, sign = list(node.args), "+"
    if factors[0].is_Number and factors[0].is_extended_negative:
        sign, factors = (
            "-",
            factors[1:] if factors[0] is S.NegativeOne else [-factors[0], *factors[1:]],
        )
    if PLUS_MINUS in factors:
        factors.remove(PLUS_MINUS)
        sign = "±" if sign == "+" else "∓"
    if type(node) is sympy.Mul:
        return sign, _natural_product(layout, factors)
    if not factors:
        return sign, _ONE
    if sign == "-" and len(factors) == 1 and (inner := _signed(layout, factors[0]))[0] == "±":
        return "∓", inner[1]
    if sign == "+":
        sign, first = _signed(layout, factors[0])
    else:
        first = layout(factors[0])
    if len(factors) > 1 and _is_inner_product(factors[0]) and shape_of(node):
        first = first.bracketed()
    return sign, _written_product(layout, first, factors[1:])


def _number(layout: Layout, size: Basic) -> Phrase:
    if size is S.Infinity:
        return Phrase(Glyph("∞", r"\infty"))
    if size.is_Rational:
        top, bottom = (Phrase(plain(f"{Decimal(part):f}")) for part in (size.p, size.q))
        return top if size.q == 1 else quotient(layout, top, bottom)
    shortest = repr(float(size)) if size._prec <= 53 and size == float(size) else str(size)
    digits, _, exponent = shortest.partition("e")
    digits = digits.rstrip("0").rstrip(".") if "." in digits else digits
    if not exponent:
        return Phrase(plain(digits))
    scale = Script(plain("10"), above=layout(S(int(exponent))).box)
    return Phrase(row(plain(digits), boxes.TIMES, scale), Binds.QUOTIENT)


def _written_product(layout: Layout, first: Phrase, rest: list[Basic]) -> Phrase:
    factors = [first]
    for place, factor in enumerate(rest, 1):
        if isinstance(factor, Pow) and factor.exp is S.NegativeOne:
            factors = [quotient(layout, product(factors), layout(factor.base))]
        else:
            phrase = layout(factor)
            grouped = isinstance(bare(factor), sympy.Mul) and phrase.binds == Binds.PRODUCT
            grouped |= _is_inner_product(factor) and any(map(shape_of, rest[place:]))
            factors.append(phrase.bracketed() if grouped else phrase)
    return product(factors)


def _is_inner_product(node: Basic) -> bool:
    """A number that ends in a vector. Before a matrix it needs brackets: (wᵀx)w."""
    node = bare(node)
    if isinstance(node, sympy.MatMul):
        return shape_of(node) in _SCALAR
    return isinstance(node, Dot) or isinstance(node, sympy.Mul) and _is_inner_product(node.args[-1])


def _natural_product(layout: Layout, factors: list[Basic]) -> Phrase:
    above, below = [], []
    after: list[Basic] = []
    for factor in sorted(factors, key=_factor_order):
        if factor.is_Rational:
            above += [S(factor.p)] * (factor.p != 1)
            below += [S(factor.q)] * (factor.q != 1)
        elif isinstance(factor, Pow) and factor.exp.is_Rational and factor.exp.p < 0:
            below.append(factor.base if factor.exp == -1 else raw(Pow, factor.base, -factor.exp))
        else:
            (after if isinstance(factor, _OPERATORS) else above).append(factor)
    top, bottom, last = ([layout(factor) for factor in part] for part in (above, below, after))
    return product(
        [quotient(layout, product(top), product(bottom)), *last] if below else top + last
    )


def product(factors: list[Phrase]) -> Phrase:
    if len(factors) < 2:
        return factors[0] if factors else _ONE
    if factors[0].box == row(plain("1"), boxes.SLASH, plain("2")):
        factors = [_HALF, *factors[1:]]
    *leading, last = factors
    factors = [*(factor.closed(Binds.PRODUCT) for factor in leading), last.at_least(Binds.PRODUCT)]
    parts = [factors[0].box]
    for factor in factors[1:]:
        parts += [_between(parts[-1], factor), factor.box]
    return Phrase(Row(tuple(parts)), Binds.PRODUCT, factors[-1].reach)


def _between(left: Box, right: Phrase) -> Glyph:
    """2x, but x·2, RSS·x and y log(p)."""
    while isinstance(left, Row) and not _is_call(left):
        left = left.parts[-1]
    start, end = boxes.first_glyph(right.box), boxes.first_glyph(left)
    after_number = isinstance(end, Glyph) and end.text[0].isdigit()
    if isinstance(start, boxes.Fraction):
        return boxes.TIMES if after_number else boxes.BESIDE
    if end in (plain("0"), _ONE.box) and end is left and not isinstance(start, Fence):
        return boxes.TIMES
    if left == right.box and isinstance(left, Glyph) and left.text.islower():
        return boxes.TIMES
    if isinstance(start, Glyph) and start.latex[0].isdigit() or start == _HALF.box:
        return boxes.TIMES
    if _is_word(end) and not _is_call(left):
        return boxes.TIMES if isinstance(start, Fence) else boxes.APART
    if right.reach < Binds.ATOM or _is_word(start) or _is_word(end) or isinstance(end, boxes.Root):
        spaced = isinstance(start, Glyph) and start.latex.startswith((r"\mathrm", r"\text"))
        return boxes.APART if spaced else boxes.SPACED
    return boxes.BESIDE


def _is_word(box: Box) -> bool:
    return isinstance(box, Glyph) and sum(map(str.isalpha, box.text)) > 1


def _is_call(box: Box) -> bool:
    return isinstance(box, Row) and len(box.parts) == 2 and isinstance(box.parts[1], Fence)


def quotient(layout: Layout, top: Phrase, bottom: Phrase) -> Phrase:
    if layout.stacked:
        return Phrase(boxes.Fraction(top.box, bottom.box), Binds.POWER)
    parts = top.closed(Binds.PRODUCT).box, boxes.SLASH, bottom.closed(Binds.POWER).box
    return Phrase(Row(parts), Binds.QUOTIENT)


def power(layout: Layout, node: Basic) -> Phrase:
    base, exponent = node.args
    if isinstance(node, Pow) and exponent is S.NegativeOne:
        return quotient(layout, _ONE, layout(base))
    if isinstance(node, Pow) and exponent is S.Half:
        body = layout(base) if layout.stacked else layout(base).closed(Binds.ATOM)
        return Phrase(boxes.Root(body.box), Binds.POWER)
    return raised(layout(base), layout.small(exponent))


def raised(base: Phrase, exponent: Box) -> Phrase:
    box = base.closed(Binds.ATOM).box
    script = box if isinstance(box, Script) else Script(box)
    return Phrase(Script(script.base, script.below, exponent), Binds.POWER)


def _factor_order(node: Basic) -> tuple[int, str]:
    """Numbers, letters, entries, brackets, functions, then operators."""
    node = bare(node)
    if isinstance(node, Pow):
        rank, name = _factor_order(node.base)
        return rank or (0 if node.exp.is_Number else 4), name
    if node.is_Number or node.is_NumberSymbol:
        return int(not node.is_Number), ""
    if is_variable(node):
        return 1, re.sub(r"\d+", lambda number: number[0].zfill(9), node.name)  # x2 before x10
    if isinstance(node, Named):
        return 3, node.args[1].name
    if isinstance(node, sympy.Indexed | sympy.matrices.expressions.matexpr.MatrixElement):
        return 2, _factor_order(node.args[0])[1]
    return 4 if node.is_Add else 6 if isinstance(node, _OPERATORS) else 5, ""


def _term_order(node: Basic, constant_first: bool) -> tuple[float, list[tuple[str, int]]]:
    """By falling degree, then as in a dictionary: a² + 2ab + b² + a + 1."""
    node = bare(node)
    if node.is_Number or isinstance(node, sympy.Identity):
        return -math.inf if constant_first else 0, []
    powers = []
    for factor in node.args if isinstance(node, sympy.Mul) else [node]:
        whole = isinstance(factor, Pow) and factor.exp.is_Integer
        rank, name = _factor_order(factor)
        if rank:
            powers.append((name or "~", -int(factor.exp) if whole else -1 - (rank > 3)))
    return sum(exponent for _, exponent in powers), sorted(powers)
