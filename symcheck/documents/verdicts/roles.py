"""Whether an author claims a relation, or lays it down as a definition, premise or equation."""

from enum import IntEnum

from symcheck.claim import Relation
from symcheck.documents.parsing import cues
from symcheck.documents.parsing.statements import Statement
from symcheck.documents.parsing.syntax import ZERO, Tree, free_names, walk
from symcheck.documents.semantics.facts import is_atom, is_number
from symcheck.documents.symbols.prose import is_supposed
from symcheck.documents.verdicts.selection import Selector

_COMPUTATIONS = ("derivative", "integral", "big", "primed")
_SLOPES = ("derivative", "primed")


class Standing(IntEnum):
    """How surely the author claims that a step is an identity."""

    PREMISE = 0
    LIKELY = 1  # only a telling slip refutes it
    CLAIM = 2
    DECLARED = 3  # every symbol is declared free


def standing(
    selector: Selector, statement: Statement, place: int, below: Statement | None
) -> Standing:
    """Of the link at `place` in a statement, which has another `below` it."""
    question, block = selector.question, selector.setting.block
    if selector.setting.page.exact:
        return Standing.DECLARED
    vague = question.relation == Relation.PROPORTIONAL and not question.variables
    if (
        block.theorem
        and not place
        or is_supposed(block)
        or vague
        or r"\equiv" in statement.relations
    ):
        return Standing.PREMISE
    continues = len(statement.links) > 1
    if not place:
        drawn = below is not None and bool(below.links) and (below.arrow or below.begins_row)
        names = free_names(below.sides[0].tree) if below and drawn else frozenset()
        first = _of_first_link(selector, continues, bool(names & free_names(question.before)))
        return first if block.display or continues else min(first, Standing.LIKELY)
    if question.after == ZERO and place + 1 == len(statement.links):
        slope = statement.sides[0].tree.kind in _SLOPES
        if slope or below and below.arrow or cues.EQUATING.search(block.lead):
            return Standing.PREMISE
    return _of_later_link(selector)


def _of_first_link(selector: Selector, continues: bool, is_solved: bool) -> Standing:
    """`continues`: the chain has more links. `is_solved`: another equation is drawn from it."""
    setting, (before, after) = selector.setting, selector.question.sides
    lead = setting.block.lead
    if is_number(before) and is_number(after):
        return Standing.PREMISE if cues.EQUATING.search(lead) else Standing.CLAIM
    if is_number(before) or after == ZERO or after.kind == "special":
        return Standing.PREMISE
    a, b = selector.sides(selector.closure(plain=True))
    written = selector.sides(())
    if before.kind in _SLOPES or before.text == "lim":
        settles = is_number(after) and cues.EQUATING.search(lead)
        body = before.parts[0].parts[0] if before.parts[0].text == "log" else before.parts[0]
        named = body.kind in ("name", "element", "call")
        known = b <= a or not named or bool(setting.definitions(body))
        return Standing.CLAIM if known and not settles else Standing.PREMISE
    if is_atom(before) and not (continues and _is_applied(before)):
        return Standing.PREMISE
    if is_atom(after) and not continues or a != b and written[0] != written[1]:
        return Standing.PREMISE
    if cues.EQUATING.search(_clause(lead)) or is_solved:
        return Standing.LIKELY if continues and not is_solved else Standing.PREMISE
    if continues or before.kind in _COMPUTATIONS or cues.IDENTITY.search(lead):
        return Standing.CLAIM
    size = sum(1 for side in (before, after) for _ in walk(side))
    if size < (9 if len(free_names(before)) > 1 else 14):
        return Standing.PREMISE
    stated = all(setting.vocabulary.said(text).is_ranged for text in a)
    return Standing.CLAIM if stated else Standing.LIKELY


def _of_later_link(selector: Selector) -> Standing:
    """A chain may end by naming its value, or by giving a name a new one."""
    after = selector.question.after
    if not is_atom(after) or after.kind in ("moment", "derivative", "bars"):
        return Standing.CLAIM
    old, new = selector.sides(selector.closure(plain=True))
    return Standing.CLAIM if new <= old else Standing.PREMISE


def _clause(lead: str) -> str:
    """What follows the last "then" or "we get": the words before it are about other formulas."""
    ends = [found.end() for found in cues.CONSEQUENCE.finditer(lead) if found[0] != "such that"]
    solving = any(word in lead.lower() for word in ("set", "solv", "equat", "令"))
    return lead if solving or not ends else lead[ends[-1] :]


def is_slope(tree: Tree) -> bool:
    return tree.kind in _SLOPES


def _is_applied(atom: Tree) -> bool:
    """As in f(a + b) or Var(aX), which define nothing."""
    compound = any(part.kind in ("sum", "product") for part in atom.parts)
    return compound and atom.kind in ("call", "moment")


def is_from_outside(selector: Selector) -> bool:
    """Whether a link brings in a definition or a result that the page lacks."""
    old, new = selector.sides(())
    if any(map(is_atom, selector.question.sides)) and old != new:
        return True
    rules = selector.closure()
    a, b = (selector.unfolded(side, rules) for side in selector.question.sides)
    calls = any(text.endswith(")") for text in a.symbols ^ b.symbols)
    pairs = (selector.sides(rules), selector.sides(()))
    replaced = all(old - new and new - old for old, new in pairs)
    return bool(calls or replaced or a.wholes - b.wholes and a.symbols != b.symbols)
