"""Ways of writing under which a line does not mean what it says of real numbers."""

import re

from symcheck.documents.parsing import cues
from symcheck.documents.parsing.syntax import Tree, letter_of, walk
from symcheck.documents.symbols.kinds import is_capital
from symcheck.documents.verdicts.setting import Question, Setting

_OTHER_ARITHMETIC = re.compile(
    r"boolean|\bmod(?:ulo|ular)?\b|finite field|tropical|quaternion"
    r"|\bxor\b|(?:base|radix)[- ]\d|布尔"
)


def idiom_in(setting: Setting, question: Question, note: str) -> str:
    """Why a step that fails as written may be meant otherwise; empty if nothing suggests so."""
    block, vocabulary = setting.block, setting.vocabulary
    parts = [part for side in question.sides for part in walk(side)]

    names = {part.text for part in parts if part.kind == "name"}

    def is_open(part: Tree) -> bool:
        scalar = part.kind == "name" and vocabulary.kind(part.text) == "scalar"
        return scalar and not vocabulary.said(part.text).is_ranged

    signs = {
        "the text speaks of an approximation": cues.APPROXIMATING.search(
            f"{block.lead} {block.trail} {note}"
        ),
        "the text speaks of another arithmetic": _OTHER_ARITHMETIC.search(
            setting.page.words_about("", block)
        ),
        "the two may be the same problem, with different values": all(
            side.kind == "big" and side.text in ("max", "min", "sup", "inf")
            for side in question.sides
        ),
        "its constant may change from line to line": any(
            is_open(part) and part.text == "C" for part in parts
        ),
        "its bars may count the members of a set": any(
            part.text == "|" and is_open(part.parts[0]) and is_capital(part.parts[0].text)
            for part in parts
        ),
        "its angles may be in degrees": any(
            part.text in ("sin", "cos", "tan") and part.parts and _is_whole(part.parts[0], 15)
            for part in parts
        ),
        "a symbol may equal the one with its subscripts swapped": any(
            _swapped(text) in names - {text} for text in names
        ),
        "its superscripts may be labels": any(
            part.kind == "power"
            and part.parts[0].kind == "name"
            and is_capital(part.parts[0].text)
            and _is_whole(part.parts[1], 11)
            for part in parts
        ),
        "the remark beside it may limit it to one case": re.search(
            r"[<>=]|\\(?:le|ge|ne|in)\b|\b(?:for|if|when|otherwise|else)\b", note
        ),
        "a derivative by a symmetric matrix has two conventions": any(
            vocabulary.flags(text).keys() & {"symmetric", "positive definite"}
            for text in question.differentiated_by
        ),
        "it may hold a mixed number": any(map(_is_mixed_number, parts)),
        "O(…) is no function": any(
            part.kind == "call" and letter_of(part.text) in ("O", "o") for part in parts
        ),
    }
    return next((reason for reason, seen in signs.items() if seen), "")


def _swapped(text: str) -> str:
    stem, _, script = text.partition("_")
    return f"{stem}_{script[::-1]}"


def _is_whole(tree: Tree, least: int = 0) -> bool:
    return tree.kind == "number" and tree.text.isdecimal() and int(tree.text) >= least


def _is_mixed_number(tree: Tree) -> bool:
    if tree.kind != "product" or tree.text != "  " or tree.parts[1].kind != "fraction":
        return False
    return all(map(_is_whole, (tree.parts[0], *tree.parts[1].parts)))
