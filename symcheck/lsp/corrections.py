"""Carries a correction over to the author's source, changing as little of it as it can.

symcheck prints the wrong line and the right one. What differs between the two is merged into the
source, as in a three-way merge. These are only proposals: `fixes` checks each edited text.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from difflib import SequenceMatcher
from itertools import accumulate, groupby

from symcheck.documents.sources.tokens import tokenize
from symcheck.lsp.messages import Change
from symcheck.lsp.units import Spellings, Unit, closing_of, keys_of, units_of

_SIGNS = ("+", "-")
_AFTER_ITS_TERM = ("^", "_", "}", ")", "]", "phrase", *_SIGNS)
_OPENERS = ("{", "(", "[", "=")
_NEAR = 6  # units
_ENDS_IN_COMMAND = re.compile(r"\\[a-zA-Z]+$")
_KEPT = re.compile(r"%|\\(?:label|tag|nonumber|notag|intertext)\b")
_SIZED = re.compile(r"\\(?:left|right)(?![a-z])")


@dataclass(frozen=True)
class _Hunk:
    start: int
    end: int
    units: Sequence[Unit]


def proposals(
    source: list[Unit], wrong: str, right: str, text: str, spellings: Spellings
) -> Iterator[tuple[Change, ...]]:
    """The smallest first. `source` are the units of the wrong line in the buffer's `text`."""
    before, after = (units_of(tokenize(_unsized(latex))) for latex in (wrong, right))
    after = _without_inner_minus(after, before)
    merges = [_carried(_difference(before, after), before, source, late) for late in (False, True)]
    tidier = [[hunk] for merge in merges[:1] for hunk in _cancelling(merge, source)]
    direct = _difference(source, after)
    singles = sorted(([hunk] for hunk in direct), key=lambda one: -len(one[0].units))[:3]
    seen = set()
    for hunks in (*tidier, *merges, *singles, direct, [_Hunk(0, len(source), after)]):
        changes = _changes(hunks, source, text, spellings)
        if changes and changes not in seen:
            seen.add(changes)
            yield changes


def _unsized(latex: str) -> str:
    return latex if r"\left." in latex else _SIZED.sub("", latex)


def _without_inner_minus(right: list[Unit], wrong: list[Unit]) -> list[Unit]:
    """An edit leaves + 2(−x) and −(−x), which people write as − 2x and + x."""
    keys = keys_of(right)
    for start in range(1, len(right) - 1) if keys.count("(") > keys_of(wrong).count("(") else ():
        end, sign = closing_of(right, start, "()"), start - 1
        while sign >= 0 and keys[sign].isalnum():
            sign -= 1
        if keys[start : start + 2] != ("(", "-") or sign < 0 or keys[sign] not in _SIGNS:
            continue
        opens = not sign or keys[sign - 1] in _OPENERS
        other = "+-"[keys[sign] == "+"]
        flipped = [] if opens and other == "+" else [Unit(other, other, spaced=True)]
        term = [*right[sign + 1 : start], *right[start + 2 : end]]
        if not _has_terms(right[start + 2 : end]) and keys[end + 1 : end + 2] != ("^",):
            return [*right[:sign], *flipped, *term, *right[end + 1 :]]
    return right


def _has_terms(units: list[Unit]) -> bool:
    depths = accumulate((unit.key in "({[") - (unit.key in ")}]") for unit in units)
    return any(unit.key in _SIGNS and not depth for unit, depth in zip(units, depths))


def _difference(old: Sequence[Unit], new: Sequence[Unit]) -> list[_Hunk]:
    matcher = SequenceMatcher(None, keys_of(old), keys_of(new), autojunk=False)
    return [_Hunk(i, j, new[k:l]) for tag, i, j, k, l in matcher.get_opcodes() if tag != "equal"]


def _carried(
    hunks: list[_Hunk], printed: list[Unit], source: list[Unit], late: bool
) -> list[_Hunk]:
    """Where the source has more than the printed line, a hunk goes early or `late`."""
    matcher = SequenceMatcher(None, keys_of(printed), keys_of(source), autojunk=False)
    twin = {i + k: j + k for i, j, size in matcher.get_matching_blocks() for k in range(size)}
    moved = []
    for hunk in hunks:
        early = max((j + 1 for i, j in twin.items() if i < hunk.start), default=0)
        latest = min((j for i, j in twin.items() if i >= hunk.end), default=len(source))
        inside = [twin[i] for i in range(hunk.start, hunk.end) if i in twin]
        if hunk.start == hunk.end:
            start = end = latest if late else early
        elif inside and not late:
            start, end = inside[0], inside[-1] + 1
        else:
            start, end = early, latest
        moved.append(_Hunk(start, end, hunk.units))
    return moved


def _cancelling(hunks: list[_Hunk], source: list[Unit]) -> Iterator[_Hunk]:
    """Rather than put a second − or 2 beside one that it cancels, take that one away."""
    for hunk in hunks[:1]:  # and a factor n may take the place of a numerator 1
        if keys_of(source[max(0, hunk.start - 1) : hunk.start + 2]) == ("{", "1", "}"):
            yield from [_Hunk(hunk.start, hunk.start + 1, hunk.units)] * (len(hunks) > 1)
    for hunk in hunks:
        keys = [key for key in keys_of(hunk.units) if key not in "()"]
        near = range(max(0, hunk.start - _NEAR), min(len(source), hunk.end + _NEAR))
        for place in sorted(near, key=lambda place: abs(place - hunk.start)):
            unit, is_added = source[place], hunk.start == hunk.end or keys != ["-"]
            if keys == ["-"] and is_added and unit.key == "+" and place > hunk.start:
                yield _Hunk(place, place + 1, [Unit("-", "-")])  # (−a + b)² is (a − b)²
                break
            if keys != [unit.key] or not is_added or hunk.start <= place < hunk.end:
                continue
            opens = not place or source[place - 1].key in _OPENERS
            if unit.key == "-":
                yield _Hunk(place, place + 1, [] if opens else [Unit("+", "+")])
            elif unit.key.isdecimal() and opens and source[place + 1 :]:
                is_alone = source[place + 1].key == "}"
                yield from [_Hunk(place, place + 1, [])] * (not is_alone)
            break


def _changes(
    hunks: list[_Hunk], source: list[Unit], text: str, spellings: Spellings
) -> tuple[Change, ...]:
    """Empty if the result would not be well formed."""
    edited, position = list[Unit](), 0
    for hunk in hunks:
        if hunk.start < position:
            return ()
        edited += [*source[position : hunk.start], *spellings.applied(hunk.units)]
        position = hunk.end
    edited += source[position:]
    if not edited or not _is_balanced(edited, source):
        return ()
    written = [unit for unit in source if not unit.is_implied]
    edited = _with_macros_opened(_with_needed_braces(edited), written, spellings)
    changes = tuple(_spliced(written, edited, text))
    return () if any(_KEPT.search(text, each.start, each.end) for each in changes) else changes


def _is_balanced(edited: list[Unit], source: list[Unit]) -> bool:
    def excess(units: list[Unit]) -> list[int]:
        keys, texts = keys_of(units), " ".join(unit.text for unit in units)
        pairs = [keys.count(a) - keys.count(b) for a, b in ("{}", "()", "[]")]
        return [*pairs, texts.count(r"\left") - texts.count(r"\right")]

    return excess(edited) == excess(source)


def _with_needed_braces(units: list[Unit]) -> list[Unit]:
    """x^2 keeps its form as x^3, and gains braces as x^{n+1}."""
    units, idle = list(units), set()
    for start, opening in enumerate(units):
        if opening.key != "{" or (end := closing_of(units, start)) == len(units):
            continue
        inner, pair = units[start + 1 : end], (opening, units[end])
        is_token = len(inner) == 1 and (inner[0].span or len(tokenize(inner[0].text)) == 1)
        is_script = start and units[start - 1].key in "^_" and not any(b.span for b in pair)
        if is_token and (all(brace.is_implied for brace in pair) or is_script):
            idle |= {start, end}
        else:
            for place in (place for place in (start, end) if units[place].is_implied):
                units[place] = Unit(units[place].key, units[place].text)
    return [unit for place, unit in enumerate(units) if place not in idle]


def _with_macros_opened(edited: list[Unit], source: list[Unit], spellings: Spellings) -> list[Unit]:
    """A macro whose own body changes is written out, with all that it holds."""
    present = set(edited)
    broken = {unit.span for unit in source if unit not in present}
    for before, new, after in zip(edited, edited[1:], edited[2:]):
        broken |= {before.span} if not new.span and before.span == after.span else set()

    def is_broken(unit: Unit) -> bool:
        own = unit.span
        return bool(own) and any(s and own and s[0] <= own[0] and own[1] <= s[1] for s in broken)

    opened: list[Unit] = []
    for is_out, run in groupby(edited, is_broken):
        units = list(run)
        opened += spellings.applied([replace(u, span=None) for u in units]) if is_out else units
    return opened


def _spliced(source: list[Unit], edited: list[Unit], text: str) -> Iterator[Change]:
    places = {unit: place for place, unit in enumerate(source)}
    last, new = -1, list[Unit]()
    for unit in (*edited, None):
        if unit and unit not in places:
            new.append(unit)
            continue
        place = places[unit] if unit else len(source)
        if gone := [each.span for each in source[last + 1 : place] if each.span]:
            yield _written(min(gone)[0], max(end for _, end in gone), new, text)
        elif new:
            at = _gap(source, place, new[0].key in _AFTER_ITS_TERM and new[-1].key not in _SIGNS)
            yield _written(at, at, new, text)
        last, new = place, []


def _gap(source: list[Unit], place: int, leans_left: bool) -> int:
    """Where to write before a unit. Beside the body of a macro, that is inside its argument."""
    left = source[place - 1].span if place else None
    right = source[place].span if place < len(source) else None
    if left and right and left[1] > right[0]:
        leans_left = left[0] > right[0]
    chosen = left[1] if left and (leans_left or not right) else right and right[0]
    return chosen or 0


def _written(start: int, end: int, units: list[Unit], text: str) -> Change:
    """With the spaces that TeX needs, and those that the author would have typed."""
    before, after = text[max(0, start - 30) : start], text[end : end + 1]
    new = ""
    for unit in units:
        is_glued = _ENDS_IN_COMMAND.search(new or before) and unit.text[:1].isalpha()
        is_term = unit.key in _SIGNS and start == end and len(units) > 1
        is_apart = unit.spaced and (new or is_term) and (new or before)[-1:] not in " ({["
        new += " " * bool(is_glued or is_apart) + unit.text
    if _ENDS_IN_COMMAND.search(before + new) and after.isalpha():
        new += " "
    elif not new and after == " " and before[-1:] in " {(":
        end += 1
    return Change(start, end, new)
