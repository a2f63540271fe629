"""What is known before a step is looked at: flags, the kinds of symbols, and assumptions.

p[i] > 0 becomes All(Element(p, i) > 0, i). Where a reading is in doubt the weaker one is taken:
with i ≠ j assumed, an assumption about x[i] and x[j] holds only where i ≠ j.
"""

from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache

import sympy
from sympy import Basic, Expr, Indexed, IndexedBase, MatrixSymbol, Symbol
from sympy.matrices.expressions.matexpr import MatrixElement

from symcheck.language import nodes, notation
from symcheck.language.quantifiers import conjuncts_of
from symcheck.language.tree import bound_by, free_symbols
from symcheck.terms import formulas as f
from symcheck.terms import term as t
from symcheck.terms.domain import as_guard, asserted, requirements
from symcheck.terms.flags import flagged, flags
from symcheck.terms.lower import Scope
from symcheck.terms.term import Term


class Premises:
    """Reads the symbols of some lines, which are all the lines of one claim."""

    def __init__(self, scope: Scope, lines: Sequence[Basic], assumptions: Sequence[Basic]) -> None:
        self.scope, self.lines, self.assumptions = scope, (*lines, *assumptions), assumptions
        self.symbols = sorted(set().union(*map(free_symbols, self.lines)), key=str)
        parts = {part for line in self.lines for part, _ in _with_free_symbols(line)}
        self.sizes = {size for part in parts for size in _sizes(part)}
        self.declared = {size for s in self.symbols for size in _sizes(s)}
        self.counts = {s for size in self.sizes for s in free_symbols(size)}
        for line in lines:
            for part, free in _with_free_symbols(line):
                self.counts.update(*(free_symbols(end) & free for end in _ends(part)))

    def of_symbols(self) -> Iterator[Term]:
        """Flags; and the sizes of a matrix symbol are positive integers."""
        for symbol in self.symbols:
            if symbol == nodes.PLUS_MINUS:
                value = self.scope.symbol(symbol)
                yield f.either(f.equal(value, t.ONE), f.equal(value, t.MINUS_ONE))
            else:
                yield flags(symbol, self.scope.symbol(symbol), *self.lines)
        for size in sorted(self.declared, key=str):
            if not size.is_Number:
                yield f.both(f.integer(value := self.scope.size(size)), f.less(t.ZERO, value))

    def indices(self, statement: Basic) -> list[Symbol]:
        """The symbols that an assumption holds at every value of."""
        return [symbol for symbol in _in_subscripts(statement) if symbol not in self.counts]

    def _limits_among(self, statement: Basic) -> set[Symbol]:
        """Subscripts that are sizes or end a sum. They keep their value, in range or not."""
        return self.counts.intersection(_in_subscripts(statement))

    def assumed(self, statement: Basic) -> Term:
        """The formula of an assumption, at the outcome NOW."""
        if isinstance(statement, sympy.And):
            return f.both(*map(self.assumed, statement.args))
        if not (indices := self.indices(statement)) and not self._limits_among(statement):
            return asserted(self.scope, statement)
        variables = {symbol: self._variable(symbol, statement) for symbol in indices}
        inner = self.scope.binding(dict(variables))
        return f.for_all(
            f.when(
                as_guard(inner, f.both(*self._guards(statement, inner))), asserted(inner, statement)
            ),
            *variables.values(),
        )

    def _variable(self, symbol: Symbol, statement: Basic) -> t.Whole:
        name = self.scope.names.of((statement, symbol), "i")
        for part, free in _with_free_symbols(statement):
            if isinstance(part, MatrixElement) and symbol in free:
                for place, size in zip(part.args[1:], part.parent.shape):
                    if place == symbol and free_symbols(sympy.S(size)) <= free:
                        return t.Index(self.scope.size(size), name)
        return t.AnyIndex(name)

    def _guards(self, statement: Basic, inner: Scope) -> Iterator[Term]:
        """The indices at which an assumption about elements is meant."""
        indices = set(inner.bound)
        for symbol, variable in inner.bound.items():
            # A matrix subscript runs over the whole matrix, even if its symbol is "positive".
            if not variable.args or _occurs_bare(symbol, statement):
                guard = flagged(symbol, variable)
                parts = guard.args if isinstance(guard, t.And) else (guard,)
                yield from (part for part in parts if part != f.integer(variable))
        for other in (part for whole in self.assumptions for part in conjuncts_of(whole)):
            if other != statement and (free_symbols(other) & indices).difference(
                self.indices(other)
            ):
                yield asserted(inner, other)
        ranging = indices | self._limits_among(statement)
        for need in requirements(inner, statement):
            if need.necessary and free_symbols(need.shown) <= indices | self.counts:
                yield from [need.formula] if free_symbols(need.shown) & ranging else ()


def holds_throughout(statement: Basic) -> bool:
    """Whether an assumption may be read at every index, or in every outcome."""
    return bool(_in_subscripts(statement)) or any(map(nodes.is_random, free_symbols(statement)))


def _in_subscripts(statement: Basic) -> list[Symbol]:
    found = {
        symbol: None
        for part, free in _with_free_symbols(statement)
        for place in _subscripts(part)
        for symbol in sorted(free_symbols(place) & free, key=str)
    }
    return [s for s in found if isinstance(s, Symbol) and not nodes.is_random(s)]


@lru_cache(maxsize=256)
def _with_free_symbols(line: Basic) -> list[tuple[Basic, frozenset[Basic]]]:
    """Each subexpression, with the line's free symbols that no binder around it hides."""
    pending = [(line, free_symbols(line))]
    seen: dict[tuple[Basic, frozenset[Basic]], None] = {}
    while pending:
        if (pair := pending.pop()) not in seen:
            part, free = pair
            seen[pair] = None
            if not isinstance(part, MatrixSymbol | IndexedBase):
                inside = free.difference(bound_by(part))
                pending += [(arg, free if k else inside) for k, arg in enumerate(part.args)]
    return list(seen)


def _sizes(node: Basic) -> Iterable[Expr]:
    typed = MatrixSymbol | sympy.Identity | sympy.ZeroMatrix | sympy.OneMatrix
    return map(sympy.S, node.shape) if isinstance(node, typed) else ()


def _ends(node: Basic) -> Iterable[Basic]:
    return node.args[1][1:] if isinstance(node, sympy.Sum | sympy.Product) else ()


def _subscripts(node: Basic) -> Iterable[Basic]:
    return node.args[1:] if isinstance(node, Indexed | MatrixElement | notation.Row) else ()


def _occurs_bare(symbol: Basic, node: Basic) -> bool:
    if isinstance(node, Indexed):
        return False
    if isinstance(node, MatrixElement | notation.Row | notation.Named):
        return _occurs_bare(symbol, node.args[0])
    return node == symbol or any(_occurs_bare(symbol, arg) for arg in node.args)
