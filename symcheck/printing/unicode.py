"""Boxes as one line of Unicode text."""

from symcheck.printing.boxes import BESIDE, Box, Fence, Glyph, Grid, Root, Row, Script

# A raised T would read as a transpose, so the letter has no entry.
_RAISED = dict(
    zip(
        "0123456789+−()abcdefghijklmnoprstuvwxyzABDEGHIJKLMNOPRUVW⊤*′×",
        "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁽⁾ᵃᵇᶜᵈᵉᶠᵍʰⁱʲᵏˡᵐⁿᵒᵖʳˢᵗᵘᵛʷˣʸᶻᴬᴮᴰᴱᴳᴴᴵᴶᴷᴸᴹᴺᴼᴾᴿᵁⱽᵂᵀ*′ˣ",
    )
)
_LOWERED = dict(zip("0123456789+−=aehijklmnoprstuvx", "₀₁₂₃₄₅₆₇₈₉₊₋₌ₐₑₕᵢⱼₖₗₘₙₒₚᵣₛₜᵤᵥₓ"))
_SMALL = {*_RAISED.values(), *_LOWERED.values()}


def as_text(box: Box) -> str:
    match box:
        case Glyph():
            return box.text
        case Row():
            return _row(box.parts)
        case Fence():
            return box.pair[0].strip() + as_text(box.body) + box.pair[1].strip()
        case Script():
            below = _script(box.below, _LOWERED, "_", "{}") if box.below else ""
            above = _script(box.above, _RAISED, "^", "()") if box.above else ""
            return as_text(box.base) + below + above
        case Root():
            return "√" + as_text(box.body)
        case Grid(cases=True):
            return "{" + "; ".join(" ".join(map(as_text, cells)) for cells in box.rows) + "}"
        case Grid():
            return "[" + "; ".join(", ".join(map(as_text, cells)) for cells in box.rows) + "]"
    raise TypeError("a stacked fraction does not fit on one line")


def _row(parts: tuple[Box, ...]) -> str:
    """x^α y, where nothing between two factors would let the exponent run on."""
    pieces = [as_text(part) for part in parts]
    for place in range(1, len(parts)):
        last = parts[place - 1]
        while isinstance(last, Row):
            last = last.parts[-1]
        if parts[place] == BESIDE and isinstance(last, Script):
            pieces[place] = "" if pieces[place - 1][-1] in _SMALL else " "
    return "".join(pieces)


def _script(box: Box, small: dict[str, str], mark: str, pair: str) -> str:
    full = as_text(box)
    tight = full.replace(" ", "")
    if all(character in small for character in tight):
        return "".join(map(small.__getitem__, tight))
    if isinstance(box, Glyph) and (len(full) == 1 or mark == "_" and full.isalpha()):
        return mark + full
    return mark + pair[0] + full + pair[1]
