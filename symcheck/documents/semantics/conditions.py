"""The meaning of relations, memberships and properties."""

from __future__ import annotations

from typing import TYPE_CHECKING

import sympy
from sympy import Basic, Q, S

from symcheck.documents.parsing.cursor import LOEWNER
from symcheck.documents.parsing.ellipses import counts_by_one
from symcheck.documents.parsing.syntax import DOTS, ZERO, Tree, product
from symcheck.documents.parsing.typesetting import quoted
from symcheck.documents.sources.tokens import Unreadable
from symcheck.language import build
from symcheck.language.nodes import Independent, is_random, positive_semidefinite
from symcheck.language.shapes import collapse, shape_of
from symcheck.language.tree import raw
from symcheck.optimisation import spectra

if TYPE_CHECKING:
    from symcheck.documents.semantics.meaning import Meaning, Scope

COMPARISONS = {"=": sympy.Eq, r"\ne": sympy.Ne, "<": sympy.Lt, ">": sympy.Gt}
COMPARISONS |= {r"\le": sympy.Le, r"\ge": sympy.Ge}
SIGN_RELATIONS = {"positive": ">", "nonnegative": r"\ge", "negative": "<", "nonpositive": r"\le"}
SIGN_RELATIONS |= {"nonzero": r"\ne"}
_PROPERTIES = {
    **{"symmetric": Q.symmetric, "invertible": Q.invertible, "orthogonal": Q.orthogonal},
    **{"diagonal": Q.diagonal, "full rank": Q.fullrank, "positive definite": Q.positive_definite},
    "positive semidefinite": positive_semidefinite,
}


def having(subject: Tree, flag: str) -> Tree:
    """That something is positive, symmetric, …, as a tree."""
    if flag in SIGN_RELATIONS:
        return Tree("relation", SIGN_RELATIONS[flag], (subject, ZERO))
    if flag == "idempotent":
        return Tree("relation", "=", (product([subject, subject]), subject))
    return Tree("property", flag, (subject,))


def _relation(meaning: Meaning, tree: Tree, scope: Scope) -> Basic:
    left, right = tree.parts
    if left.kind == "relation":
        last = tree._replace(parts=(left.parts[1], right))
        return raw(sympy.And, meaning.value(left, scope), meaning.value(last, scope))
    if tree.text == r"\in" or tree.text == "=" and DOTS in right.parts and right.kind == "group":
        return _membership(meaning, meaning.value(left, scope), right, scope)
    if tree.text in LOEWNER:
        sides = tree.parts[:: 1 if "succ" in tree.text else -1]
        larger, smaller = meaning.alike(sides, scope)
        gap = larger if sides[1] == ZERO else build.minus(larger, smaller)
        return build.semidefinite(gap, strictly=not tree.text.endswith("eq"))
    if tree.text not in COMPARISONS:
        raise Unreadable(f"the relation {tree.text}")
    return build.relation(COMPARISONS[tree.text], *meaning.alike(tree.parts, scope))


def _membership(meaning: Meaning, member: Basic, space: Tree, scope: Scope) -> Basic:
    if space.kind == "big" and space.text.startswith("arg"):
        return raw(sympy.Contains, member, meaning.value(space, scope))
    if space.text == "Z bb":
        return raw(sympy.Contains, member, S.Integers)
    skips = DOTS in space.parts and not counts_by_one(space.parts)
    if space.kind != "group" or skips or shape_of(collapse(member)):
        raise Unreadable(f"the set {quoted(space)}")
    ends = [meaning.number(part, scope) for part in space.parts if part != DOTS]
    if space.text[0] == "{" and DOTS not in space.parts and set(space.text[1:]) <= {","}:
        return raw(sympy.Contains, member, sympy.FiniteSet(*ends))
    if DOTS not in space.parts and (space.text[0] not in "([" or len(ends) != 2):
        raise Unreadable(f"the set {quoted(space)}")
    closed = [space.text[0] != "(", DOTS in space.parts or space.text.endswith("]")]
    bounds = [build.relation(sympy.Ge if closed[0] else sympy.Gt, member, ends[0])]
    if space.parts[-1] != DOTS:
        bounds += [build.relation(sympy.Le if closed[1] else sympy.Lt, member, ends[-1])]
    bounds += [raw(sympy.Contains, member, S.Integers)] * (DOTS in space.parts)
    finite = [bound for bound in bounds if not bound.args[1].is_infinite] or [S.true]
    return raw(sympy.And, *finite) if finite[1:] else finite[0]


def _property(meaning: Meaning, tree: Tree, scope: Scope) -> Basic:
    parts = [
        Tree("element", part.text, (Tree("name", "i"),))
        if "sequence" in meaning.vocabulary.said(part.text).flags
        else part
        for part in tree.parts
    ]
    values = [meaning.value(part, scope) for part in parts]
    if tree.text == "independent":
        owners = [value.base if isinstance(value, sympy.Indexed) else value for value in values]
        if not all(map(is_random, owners)):
            raise Unreadable("independence of what is not a random symbol")
        return Independent(*dict.fromkeys(owners))
    if not shape_of(values[0]):
        raise Unreadable(f"a scalar that is {tree.text}")
    if tree.text == "orthonormal":
        return spectra.orthonormal(values[0])
    if tree.text in ("descending", "ascending"):
        return spectra.ordered(values[0], sympy.Ge if tree.text == "descending" else sympy.Le)
    return raw(sympy.assumptions.AppliedPredicate, _PROPERTIES[tree.text], values[0])


def _connective(meaning: Meaning, tree: Tree, scope: Scope) -> Basic:
    kind = sympy.And if tree.kind == "and" else sympy.Or
    return raw(kind, *(meaning.value(part, scope) for part in tree.parts))


READERS = {"relation": _relation, "property": _property, "and": _connective, "or": _connective}
