r"""LaTeX as the smallest pieces that an edit may change, so that two spellings can be aligned.

`\vw`, `\bm w` and `\mathbf{w}` are one unit with one key, and `x^2` has the braces of `x^{2}`.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import groupby

from symcheck.documents.parsing.spelling import spell
from symcheck.documents.sources.tokens import Token, Unreadable, group_end, tokenize, written
from symcheck.lsp.lines import Lines

_SIZES = (r"\left", r"\right", r"\big", r"\Big")
_DELIMITERS = ("(", ")", "[", "]", "|", r"\|", r"\{", r"\}", r"\l", r"\r")
_DRESSES = (r"\math", r"\bold", r"\bm", r"\vec", r"\text", r"\operatorname", r"\wide", r"\overline")
_ACCENTS = (r"\hat", r"\bar", r"\tilde", r"\dot", r"\ddot", r"\check")
_LAYOUT = ("", "&", "\\\\", r"\quad")
_ARGUMENTS = {"^": 1, "_": 1, r"\sqrt": 1, r"\frac": 2}
_SYNONYMS = {r"\top": "T", r"\intercal": "T", r"\lVert": r"\|", r"\rVert": r"\|", r"\ln": r"\log"}
_TRANSPOSE = ("^", "{", "T", "}")
Keys = tuple[str, ...]


@dataclass(frozen=True, eq=False)
class Unit:
    key: str
    text: str
    spaced: bool = False
    span: tuple[int, int] | None = None  # in the buffer; for the body of a macro, all of its use
    is_implied: bool = False  # a brace that is not written


def keys_of(units: Iterable[Unit]) -> Keys:
    return tuple(unit.key for unit in units)


def units_of(tokens: Sequence[Token], lines: Lines | None = None) -> list[Unit]:
    r"""With `lines`, the tokens are the buffer's.

    >>> keys_of(units_of(tokenize(r"\frac12 \left( \bm w^\top \right)")))
    ('\\frac', '{', '1', '}', '{', '2', '}', '(', '\\mathbf w', '^', '{', 'T', '}', ')')
    """
    units: list[Unit] = []
    position = 0
    while position < len(tokens):
        end = _end_of_unit(tokens, position)
        own, position = tokens[position:end], end
        if (key := _key(text := written(own).strip())) not in _LAYOUT:
            spans = [lines.span(token.place) for token in own] if lines else []
            span = (min(spans)[0], max(end for _, end in spans)) if spans else None
            units.append(Unit(key, text, own[0].spaced, span))
    return _braced(units)


def _end_of_unit(tokens: Sequence[Token], start: int) -> int:
    text, following = tokens[start].text, tokens[start + 1 : start + 2]
    if following and text.startswith(_SIZES) and following[0].text.startswith(_DELIMITERS):
        return start + 2
    if following and (text in _ACCENTS or text.startswith(_DRESSES) and "style" not in text):
        is_group = following[0].text == "{"
        return group_end(tokens, start + 1) if is_group else _end_of_unit(tokens, start + 1)
    return start + 1


@lru_cache(maxsize=1 << 10)
def _key(text: str) -> str:
    if text in ("{", "}"):
        return text
    try:
        words = [word.text for word in spell(tokenize(text)).words if word.text not in "{}"]
    except Unreadable:
        return text
    return " ".join(_SYNONYMS.get(word, word) for word in words)


def _braced(units: list[Unit]) -> list[Unit]:
    position = 0
    while position < len(units):
        at = position + 1
        for _ in range(_ARGUMENTS.get(units[position].key, 0)):
            if at < len(units) and units[at].key not in ("{", "["):
                inner = units[at]
                ends = [(edge, edge) for edge in inner.span] if inner.span else [None, None]
                opening, closing = (Unit(b, b, False, end, True) for b, end in zip("{}", ends))
                units[at : at + 1] = [opening, inner, closing]
            at = closing_of(units, at) + 1
        position += 1
    return units


def closing_of(units: Sequence[Unit], start: int, pair: str = "{}") -> int:
    depth = 0
    for position in range(start, len(units)):
        depth += (units[position].key == pair[0]) - (units[position].key == pair[1])
        if depth <= 0:
            return position
    return len(units)


class Spellings:
    """How the author writes each symbol, function and transpose, with their macros."""

    def __init__(self, formulas: Iterable[Sequence[Token]], lines: Lines) -> None:
        counts: dict[Keys, Counter[str]] = defaultdict(Counter)
        for tokens in formulas:
            for keys, (start, end) in _phrases(units_of(tokens, lines)):
                text = lines.text[start:end]
                if len(keys) == 1 and not text.startswith(_SIZES) or text.count("{") <= 2:
                    counts[keys][text] += not text.startswith(_SIZES)
        self._usual = {keys: (+seen).most_common(1) for keys, seen in counts.items()}
        self._longest = max(map(len, counts), default=1)

    def applied(self, units: Sequence[Unit]) -> Iterator[Unit]:
        position = 0
        while position < len(units):
            unit, length = units[position], 1
            for count in range(min(self._longest, len(units) - position), 0, -1):
                if usual := self._usual.get(keys_of(units[position : position + count])):
                    key, length = unit.key if count == 1 else "phrase", count
                    unit = replace(unit, key=key, text=usual[0][0])
                    break
            yield unit
            position += length


def _phrases(units: list[Unit]) -> Iterator[tuple[Keys, tuple[int, int]]]:
    """Each command or macro without arguments, and each transpose."""
    spans = [unit.span for unit in units if unit.span and not unit.is_implied]
    uses = Counter(spans)
    for span, run in groupby((u for u in units if not u.is_implied), lambda unit: unit.span):
        own = list(run)
        if not span or len(own) < uses[span] or any(span[0] <= s < span[1] > e for s, e in spans):
            continue
        first, last = units.index(own[0]), units.index(own[-1])
        last += last + 1 < len(units) and units[last + 1].is_implied and len(own) > 1
        keys = keys_of(units[first : last + 1])
        if (own[0].text.startswith("\\") or len(own) > 1) and keys not in (("T",), (r"\frac",)):
            yield keys, span
    for position in range(len(units)):
        if keys_of(run_ := units[position : position + 4]) == _TRANSPOSE:
            edges = [edge for unit in run_ for edge in unit.span or ()]
            if uses[run_[0].span or (0, 0)] == 1:
                yield _TRANSPOSE, (min(edges), max(edges))
