"""Whether an author claims a relation, or lays it down as a definition, premise or equation."""

from symcheck.documents import cues
from symcheck.documents.doubt import Standing
from symcheck.documents.facts import is_atom, is_number
from symcheck.documents.selection import Selector
from symcheck.documents.setting import Setting
from symcheck.documents.syntax import ZERO, Tree, free_names, walk

_COMPUTATIONS = ("derivative", "integral", "big", "primed")


def of_first_link(selector: Selector, continues: bool, is_solved: bool) -> Standing:
    """`continues`: the chain has more links. `is_solved`: another equation is drawn from it."""
    setting, (before, after) = selector.setting, selector.question.sides
    lead = setting.block.lead
    if is_number(before) and is_number(after):
        return Standing.PREMISE if cues.EQUATING.search(lead) else Standing.CLAIM
    if is_number(before) or after == ZERO or after.kind == "special":
        return Standing.PREMISE
    rules = selector.closure(plain=True)
    a, b = (selector.unfolded(side, rules).symbols for side in (before, after))
    written = [selector.unfolded(side, ()).symbols for side in (before, after)]
    if before.kind in ("derivative", "primed") or before.text == "lim":
        settles = is_number(after) and cues.EQUATING.search(lead)
        return Standing.CLAIM if b <= a and not settles else Standing.PREMISE
    if is_atom(before) and not (
        continues and before.kind in ("call", "moment") and _is_compound(before)
    ):
        return Standing.PREMISE
    if is_atom(after) and not continues or a != b and written[0] != written[1]:
        return Standing.PREMISE
    if cues.EQUATING.search(_clause(lead)) or is_solved:
        return Standing.LIKELY if continues and not is_solved else Standing.PREMISE
    if continues or before.kind in _COMPUTATIONS or cues.IDENTITY.search(lead):
        return Standing.CLAIM
    size = sum(1 for side in (before, after) for _ in walk(side))
    stated = all(setting.vocabulary.said(text).stated for text in a)
    if size < 9 or len(free_names(before)) < 2 and size < 14:
        return Standing.PREMISE
    return Standing.CLAIM if stated else Standing.LIKELY


def of_later_link(selector: Selector) -> Standing:
    """A chain may end by naming its value, or by giving a name a new one."""
    after = selector.question.after
    if not is_atom(after) or after.kind in ("moment", "derivative", "bars"):
        return Standing.CLAIM
    before = selector.unfolded(selector.question.before, selector.closure(plain=True))
    known = selector.unfolded(after, selector.closure(plain=True)).symbols <= before.symbols
    return Standing.CLAIM if known else Standing.PREMISE


def _clause(lead: str) -> str:
    """What follows the last "then" or "we get": the words before it are about other formulas."""
    ends = [found.end() for found in cues.CONSEQUENCE.finditer(lead) if found[0] != "such that"]
    solving = any(word in lead.lower() for word in ("set", "solv", "equat", "令"))
    return lead if solving or not ends else lead[ends[-1] :]


def _is_compound(atom: Tree) -> bool:
    return any(part.kind in ("sum", "product") for part in atom.parts)


def is_from_outside(selector: Selector) -> bool:
    """Whether a later link of a chain brings in a definition or a result that the page lacks."""
    before, after = selector.question.sides
    if is_atom(before) or is_atom(after):
        return True
    rules = selector.closure()
    a, b = (selector.unfolded(side, rules) for side in (before, after))
    calls = {text for text in a.symbols ^ b.symbols if text.endswith(")")}
    written = [selector.unfolded(side, ()).symbols for side in (before, after)]
    replaced = all(old - new and new - old for old, new in ((a.symbols, b.symbols), written))
    return bool(calls or replaced or a.wholes - b.wholes and a.symbols != b.symbols)


def restates(setting: Setting) -> bool:
    """Whether the words before a display say that it follows from the one before."""
    lead = setting.block.lead
    premise = cues.DEFINING.search(lead.replace("definition of", "")) or cues.SUPPOSING.search(lead)
    return bool(cues.CONSEQUENCE.search(lead)) and not premise
