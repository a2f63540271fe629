"""Boxes as MathML. latex2mathml spells each glyph; the grouping is the boxes' own."""

import re
from functools import lru_cache
from html import escape

from latex2mathml.converter import convert

from symcheck.printing import boxes, reflow
from symcheck.printing.boxes import Box, Fence, Fraction, Glyph, Grid, Infix, Root, Row, Script
from symcheck.printing.tex import is_tall

_THIN = '<mspace width="0.17em"></mspace>'
_FIXED: dict[Glyph, str] = {
    **dict.fromkeys((boxes.BESIDE, boxes.UNSPACED), ""),
    **dict.fromkeys((boxes.APART, boxes.SPACED, boxes.GAP), _THIN),
    boxes.NEGATIVE: '<mo form="prefix">−</mo>',
    boxes.SLASH: "<mi>/</mi>",
    boxes.TRANSPOSED: '<mi mathvariant="normal">⊤</mi>',
}
_NAMED_OPERATOR = re.compile(r"<mo[^>]*>([a-zA-Z]+)</mo>")
_ACCENT_IN_FONT = re.compile(r"(\\mathbf|\\boldsymbol)\{(\\[a-z]+)\{(\\?\w+)\}\}")
_SCRIPTS = {
    (True, False): ("msub", "munder"),
    (False, True): ("msup", "mover"),
    (True, True): ("msubsup", "munderover"),
}


def as_mathml(box: Box, display: bool) -> str:
    return f'<math displaystyle="{str(display).lower()}">{_markup(box, display)}</math>'


def _markup(box: Box, display: bool) -> str:
    """One element."""

    def element(tag: str, *parts: Box | None, attributes: str = "") -> str:
        inside = "".join(_markup(part, display) for part in parts if part)
        return f"<{tag}{attributes}>{inside}</{tag}>"

    match box:
        case reflow.Delimiter() if "bigg" in box.latex:
            return _delimiter(box.text, 'stretchy="true" minsize="2.4em" maxsize="2.4em"')
        case reflow.Delimiter():
            return _delimiter(box.text, 'stretchy="false"')
        case Glyph():
            return _glyph(box)
        case Row():
            return element("mrow", *box.parts)
        case Fence():
            return _fenced(box.pair, _markup(box.body, display), is_tall(box.body))
        case Script():
            tags = _SCRIPTS[bool(box.below), bool(box.above)]
            scripts = "".join(_markup(s, False) for s in (box.below, box.above) if s)
            tag = tags[display and reflow.has_limits(box)]
            return f"<{tag}>{_markup(box.base, display)}{scripts}</{tag}>"
        case Fraction(bar=True):
            return element("mfrac", box.numerator, box.denominator)
        case Fraction():
            stack = element(
                "mfrac", box.numerator, box.denominator, attributes=' linethickness="0"'
            )
            return _fenced("()", stack, True)
        case Root():
            return element("msqrt", box.body)
        case Grid():
            rows = ("".join(element("mtd", cell) for cell in cells) for cells in box.rows)
            body = "".join(f"<mtr>{cells}</mtr>" for cells in rows)
            table = f'<mtable class="{"cases" if box.cases else "entries"}">{body}</mtable>'
            return _fenced("{ " if box.cases else "[]", table, True)


def _fenced(pair: str, inside: str, tall: bool) -> str:
    left, right = (_delimiter(side, f'stretchy="{str(tall).lower()}"') for side in pair)
    return f"<mrow>{left}{inside}{right}</mrow>"


def _delimiter(character: str, attributes: str) -> str:
    return f'<mo symmetric="true" lspace="0" rspace="0" {attributes}>{character.strip()}</mo>'


@lru_cache(maxsize=1 << 12)
def _glyph(glyph: Glyph) -> str:
    if glyph in _FIXED:
        return _FIXED[glyph]
    if r"\text{" in glyph.latex:  # people's words, which the converter would not escape
        return f"<mtext>{escape(glyph.text).replace(' ', '&#160;')}</mtext>"
    if isinstance(glyph, Infix):
        return f'<mo form="infix">{escape(glyph.text.strip())}</mo>'
    latex = _ACCENT_IN_FONT.sub(r"\2{\1{\3}}", glyph.latex.strip())  # or the font is lost
    inside = re.sub(r"^<math[^>]*><mrow>|</mrow></math>$", "", convert(latex or "{}"))
    inside = _NAMED_OPERATOR.sub(r'<mi mathvariant="normal">\1</mi>', inside)
    return inside if inside.count("</") == 1 else f"<mrow>{inside}</mrow>"
