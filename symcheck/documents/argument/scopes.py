"""Whether a relation is put forward as a fact, and how far it then holds.

Only what is introduced as a fact is one. An example, an event or a supposition holds for its own
sentence; a denial, or a relation with a qualifier that was not read, holds nowhere.
"""

import re
from enum import Enum, auto

from symcheck.documents.parsing import cues
from symcheck.documents.parsing.outline import Block
from symcheck.documents.parsing.statements import Statement
from symcheck.documents.parsing.syntax import items, stem_of
from symcheck.documents.semantics.facts import is_atom, is_number
from symcheck.documents.symbols.naming import DENSITIES
from symcheck.documents.symbols.prose import is_denied, is_supposed

_INTRODUCING = re.compile(
    r"\b(?:let|let's|where|with|assum\w+|suppos\w+|defin\w+|denot\w+|writ\w+|set|put|fix|take|given"
    r"|consider|choose|pick|abbreviat\w+|here|recall|start\w*|use|using|have)\b|令|设|记|定义|其中|已知",
    re.IGNORECASE,
)
_LASTING = re.compile(r"(?:[Ii]nitiali[sz]\w+(?: \w+){0,2}|subject to|s\.t\.|constraint)$")
_ANEW = re.compile(r"\b(?:[Ll]et|(?:any|arbitrary|general)(?: \w+){0,2})$")
_EVERY = re.compile(r"[\s,(]*for (?:all|each|every|any)\b", re.IGNORECASE)


class Reach(Enum):
    NOWHERE = auto()
    SENTENCE = auto()
    ONWARDS = auto()


def reach_of(block: Block, statement: Statement, below: Statement | None) -> Reach:
    if is_denied(block) or _has_unread_qualifier(block):
        return Reach.NOWHERE
    hypothesis = below and below.arrow and not below.begins_row and not statement.arrow
    if is_supposed(block) or is_qualifier(statement) or hypothesis:
        return Reach.SENTENCE
    if block.display or block.explains:
        return Reach.ONWARDS
    cue = cues.last_of(block.lead, cues.ILLUSTRATING, _INTRODUCING)
    if cue is cues.ILLUSTRATING:
        return Reach.SENTENCE
    if cue or block.theorem or _LASTING.search(block.lead):
        return Reach.ONWARDS
    # Without a cue: "the weight is w = p/q" defines, and "a rate η > 0" gives a range.
    first, last = statement.sides[0].tree, statement.sides[-1].tree
    if statement.relations[:1] == ["="]:
        lasts = is_atom(first) and not is_number(last) and last.kind not in ("name", "element")
        lasts |= first.kind == "call" and stem_of(first.text) in DENSITIES  # p(z = k) = πₖ
    else:
        lasts = (
            statement.relations[:1] in ([r"\in"], [r"\sim"]) or is_number(first) or is_number(last)
        )
    return Reach.ONWARDS if lasts else Reach.SENTENCE


def redeclared(block: Block) -> list[str]:
    """The symbols of "now let h be any function": what was said of them no longer holds."""
    if block.display or len(block.statements) != 1 or not _ANEW.search(block.lead):
        return []
    statement = block.statements[0]
    if {*statement.relations} - {r"\in"} or re.match(r"be (?:the|as)\b|denote", block.trail):
        return []
    return [stem_of(part.text) for part in items(statement.sides[0].tree) if is_atom(part)]


def is_qualifier(statement: Statement) -> bool:
    """The `x > 0` of `f(x) = … \\text{for } x > 0`."""
    return statement.lead.strip(" ,").startswith(("if", "for", "when"))


def is_qualified(block: Block) -> bool:
    """Whether words such as "for" or "if" limit a formula by the one that follows it."""
    trail = block.trail
    if re.match(r"\s*for (?:the|its|their)\b", trail):  # "write d for the degree"
        return False
    return bool(cues.QUALIFYING.match(trail) and re.match(r"[^⟦,.;]*⟦", trail.lstrip(" ,(")))


def _has_unread_qualifier(block: Block) -> bool:
    """As in "a = 0 when the gate is closed". A display still stands, as its step says."""
    trail = block.trail
    if block.display or not cues.QUALIFYING.match(trail) or _EVERY.match(trail):
        return False
    equates = any("=" in statement.relations for statement in block.statements)
    strict = re.match(r"[\s,(]*(?:if|when|unless|provided|except|only|as long)", trail)
    return equates and bool(strict) and not is_qualified(block)
