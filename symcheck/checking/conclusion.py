"""What a whole chain says: its first line against its last."""

from collections.abc import Sequence

import sympy
from sympy import Basic

from symcheck.claim import COMPARISONS, Relation
from symcheck.language.tree import raw

_FAMILIES = (
    (Relation.EQ, Relation.LE, Relation.LT),
    (Relation.EQ, Relation.GE, Relation.GT),
    (Relation.IFF, Relation.IMPLIES),
)


def composed(relations: Sequence[Relation]) -> Relation | None:
    """None where they do not compose, as with ≤ and ≥, or leave a constant open."""
    for family in _FAMILIES:
        if relations and set(relations) <= set(family):
            return max(relations, key=family.index)
    return None


def statement(first: Basic, relation: Relation, last: Basic) -> Basic:
    if relation in COMPARISONS:
        return raw(COMPARISONS[relation], first, last)
    forth = raw(sympy.Or, raw(sympy.Not, first), last)
    back = raw(sympy.Or, raw(sympy.Not, last), first)
    return forth if relation == Relation.IMPLIES else raw(sympy.And, forth, back)
