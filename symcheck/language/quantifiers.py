"""Statements about all values of some variables."""

from collections.abc import Iterator, Sequence
from functools import lru_cache

import sympy
from sympy import Basic, Dummy, Expr, Indexed, MatrixSymbol, S, Symbol, Tuple
from sympy.core.function import AppliedUndef
from sympy.core.relational import Relational

from symcheck.errors import InputError, Unsupported
from symcheck.language.nodes import PLUS_MINUS, Array, ForAll, is_random
from symcheck.language.shapes import Shape, require_statement, shape_of
from symcheck.language.tree import free_symbols, is_variable, raw, substitute, walk

_SIGNS = {"positive": sympy.Gt, "negative": sympy.Lt, "nonnegative": sympy.Ge}
_SIGNS |= {"nonpositive": sympy.Le, "nonzero": sympy.Ne}
_UNSTATED = ("even", "odd", "prime", "composite", "irrational", "noninteger", "zero")


@lru_cache(maxsize=1 << 8)
def stand_in(name: str, shape: Shape = (), integer: bool = False) -> Expr:
    """A variable that no author can write, and so is never free. It is the same at each call."""
    if shape:
        return Array(f"{name}'0", *shape)
    return Dummy(name, integer=True) if integer else Dummy(name, real=True)


def quantified(
    variables: Sequence[Basic],
    statement: Basic,
    guards: Sequence[Basic] = (),
    kind: type[ForAll] = ForAll,
) -> Basic:
    """The statement, at all values that meet the guards and the variables' own flags."""
    if not all(isinstance(v, Symbol | MatrixSymbol) and not is_random(v) for v in variables):
        raise InputError("a statement can be about all values of plain symbols only")
    parts = [require_statement(part) for part in (*guards, statement)]
    free = frozenset().union(*map(free_symbols, parts))
    shapes = (size for s in free if isinstance(s, MatrixSymbol) for size in s.shape)
    if PLUS_MINUS in free or any(free_symbols(S(size)) & {*variables} for size in shapes):
        raise Unsupported('± or the size of a matrix under "for all"')
    new: dict[Basic, Basic] = {}
    for old in variables:
        shape = shape_of(old)
        name = old.name.partition("'")[0]
        while (own := stand_in(name, shape, bool(old.is_integer))) in {*new.values()} | free - {
            old
        }:
            name += "_1"
        new[old] = own
    flags = [flag for old, own in new.items() for flag in _flags(old, own)]
    *guards, statement = (substitute(part, new) for part in parts)
    unless = (raw(sympy.Not, guard) for guard in (*flags, *guards))
    return kind(raw(sympy.Or, *unless, statement), Tuple(*new.values()))


def _flags(old: Basic, new: Basic) -> Iterator[Basic]:
    known = {} if isinstance(old, MatrixSymbol) else old.assumptions0
    if any(map(known.get, _UNSTATED)) or known.get("rational") and not known.get("integer"):
        raise Unsupported(f'"for all" over a symbol with the flags of {old}')
    if sign := next(filter(known.get, _SIGNS), ""):
        yield raw(_SIGNS[sign], new, S.Zero)


def conjuncts_of(statement: Basic) -> list[Basic]:
    if isinstance(statement, sympy.And):
        return [leaf for part in statement.args for leaf in conjuncts_of(part)]
    return [statement]


def generalised(
    statement: Basic, assumptions: Sequence[Basic], pinned: frozenset[Basic]
) -> tuple[Basic, tuple[Basic, ...]] | None:
    """A comparison that follows from the assumptions, at all its times and points; and the rest.

    An assumption about a time, such as t ≥ 1, becomes a guard. Pinned symbols keep their values.
    """
    if not isinstance(statement, Relational):
        return None
    parts = list(walk(statement))
    times = (part.indices[0] for part in parts if isinstance(part, Indexed))
    found = {s for time in times for s in free_symbols(time) if s.is_integer}
    found |= {p for c in parts if isinstance(c, AppliedUndef) for p in c.args if is_variable(p)}
    found -= pinned
    facts = [fact for whole in assumptions for fact in conjuncts_of(whole)]
    for fact in facts:
        is_range = isinstance(fact, Relational) and not fact.has(Indexed, MatrixSymbol)
        if not is_range or any(map(is_random, free_symbols(fact))):
            found -= free_symbols(fact)
    if not (
        variables := sorted(
            (v for v in found & free_symbols(statement) if not is_random(v)), key=str
        )
    ):
        return None
    guards = [fact for fact in facts if not free_symbols(fact).isdisjoint(variables)]
    return quantified(variables, statement, guards), tuple(f for f in facts if f not in guards)
