"""Assumptions about elements hold at every index. This is how finitely many checks show it.

An index into a matrix has a finite range. An IndexedBase has a value at every integer, so:

- A *windowed* base repeats its edge values outside the point's window. If an index occurs only
  in subscripts such as i or i + 1, and in comparisons, every instance far from the window is the
  same as one near it.
- A relation such as x[i+1] − a·x[i] = i, checked on a stretch of indices, can be continued both
  ways if it is linear in its first and last elements and defined everywhere.

A recurrence that has a start is run instead: see `recurrences`. Any other assumption is checked
near the window only, and such a point refutes nothing.
"""

from collections.abc import Iterator, Mapping, Sequence, Set
from dataclasses import dataclass, field, replace
from itertools import product

import sympy
from flint import fmpq
from sympy import Basic, Expr
from sympy.core.relational import Relational
from sympy.matrices.expressions.matexpr import MatrixElement

from symcheck.evaluator.arithmetic.ranges import Range
from symcheck.evaluator.arithmetic.reals import midpoint, sign
from symcheck.evaluator.errors import Undecided
from symcheck.evaluator.interpreter.inventory import children, inventory, parts
from symcheck.evaluator.interpreter.scope import Scope
from symcheck.language import nodes
from symcheck.language.tree import bound_by, evaluated, free_symbols

UNEXTENDED = "an assumption that may not extend to every index"
_TOTAL = (sympy.Add, sympy.Mul, sympy.exp, sympy.sin, sympy.cos, sympy.tanh, sympy.Abs, sympy.Max)


@dataclass
class Uses:
    """Where the free indices of a statement occur."""

    in_matrices: dict[Basic, list[tuple[int, Expr]]] = field(default_factory=dict)  # shift, size
    in_bases: dict[Basic, set[tuple[Basic, int]]] = field(default_factory=dict)  # index, shift
    compared: dict[Basic, None] = field(default_factory=dict)  # what they are compared with
    elsewhere: set[Basic] = field(default_factory=set)


@dataclass(frozen=True)
class Continuation:
    base: Basic
    shifts: tuple[int, int]
    coefficients: tuple[Expr, ...]  # of the elements that it is solved for, to continue it
    start: int | None  # the least index, for one such as w[i] = 1/i that needs a bound


@dataclass(frozen=True)
class Condition:
    statement: Basic
    indices: tuple[Basic, ...] = ()
    uses: Uses = field(default_factory=Uses)
    margin: int = 0  # how far beyond the window instances can differ
    continuation: Continuation | None = None
    is_certain: bool = True
    is_lenient: bool = False  # taken at one value of a symbol, though all may be meant
    is_exchangeable: bool = False  # if random elements are alike, only the indices' order matters

    @property
    def bases(self) -> list[Basic]:
        """Those that it constrains at infinitely many indices."""
        bounded = self.uses.in_matrices
        return [
            b for b, uses in self.uses.in_bases.items() if any(i not in bounded for i, _ in uses)
        ]

    @property
    def has_shifts(self) -> bool:
        """Whether it ties neighbouring elements together."""
        return any(len({shift for _, shift in self.uses.in_bases[b]}) > 1 for b in self.bases)

    def instances(self, scope: Scope) -> Iterator[Scope]:
        if not self.indices:
            yield scope
            return
        for values in product(*(self._span(scope, index) for index in self.indices)):
            yield scope.binding(dict(zip(self.indices, values)))

    def _span(self, scope: Scope, index: Basic) -> list[fmpq]:
        is_defined = any(scope.point.variables[base].definition for base in self.uses.in_bases)
        if self.is_exchangeable and scope.point.shares_values and not is_defined:
            first, stop = 1, 1 + len(self.indices)
        elif places := self.uses.in_matrices.get(index):
            first = max(-shift for shift, _ in places)
            stop = min(scope.integer(size, "a size") - shift for shift, size in places)
        else:
            others = (other for other in self.uses.compared if other not in self.indices)
            marks = [*scope.point.window, *(int(midpoint(scope.scalar(o)).floor()) for o in others)]
            first, stop = min(marks) - self.margin, max(marks) + self.margin + 1
        if self.continuation and self.continuation.start is not None:
            first = self.continuation.start
        scope.spend(max(stop - first, 0))
        span = [fmpq(k) for k in range(first, stop)]
        if self.is_certain:
            return span
        return [k for k in span if scope.point.variables[index].range.contains(k)]

    def extends(self, scope: Scope) -> bool:
        """Once its instances hold and the lines are evaluated: can it hold at every index?"""
        if not self.continuation:
            return self.is_certain
        low, high = (
            end + shift for end, shift in zip(scope.point.window, self.continuation.shifts)
        )
        is_one_way = self.continuation.start is not None
        try:
            solvable = all(sign(scope.scalar(c)) for c in self.continuation.coefficients)
        except Undecided:
            return False
        keys = (key for owner, key in scope.point.values if owner == self.continuation.base)
        return solvable and all(
            len(key) == 1 and (is_one_way or low <= key[0]) and key[0] <= high for key in keys
        )


def free_indices(statement: Basic) -> tuple[Basic, ...]:
    found = inventory(statement)
    subscripts = (found.indices | found.matrix_indices) - found.dimensions
    free = _free_in_subscripts(statement, frozenset()) if subscripts else set()
    return tuple(owner for owner in found.owners if owner in subscripts and owner in free)


def as_free_indices(fact: Basic, computed: Set[Basic]) -> Basic:
    """A fact about all elements of sequences that are drawn, in the form that a window settles."""
    if not isinstance(fact, nodes.ForAll) or not computed.isdisjoint(free_symbols(fact)):
        return fact
    body = fact.args[0] if fact.guards else fact.statement
    indices = free_indices(body)
    if not indices or not set(indices) >= set(fact.args[1]):
        return fact
    condition = _condition(body, indices)
    shifts = condition.has_shifts and not _allows_constants(fact.statement)
    return fact if shifts or condition.uses.elsewhere else body


def _free_in_subscripts(node: Basic, bound: frozenset[Basic]) -> set[Basic]:
    found = set()
    if isinstance(node, sympy.Indexed | MatrixElement):
        free = frozenset().union(*map(free_symbols, node.args[1:])) - bound
        found = {symbol for symbol in free if isinstance(symbol, sympy.Symbol)}
    for child, hidden in _scoped_children(node):
        found |= _free_in_subscripts(child, bound | hidden)
    return found


def _scoped_children(node: Basic) -> Iterator[tuple[Basic, frozenset[Basic]]]:
    """Each child that is evaluated, with the variables that the node binds in it."""
    bound = frozenset(bound_by(node))
    if not bound:
        yield from ((child, bound) for child in children(node))
        return
    yield node.args[0], bound
    if isinstance(node, sympy.Sum | sympy.Product | sympy.Integral):
        outside = node.args[1][1:]
    else:
        outside = node.args[3:] if isinstance(node, nodes.Table) else node.args[2:3]
    yield from ((child, frozenset()) for child in outside)


def shifted(subscript: Basic, indices: frozenset[Basic]) -> tuple[Basic, int] | None:
    shift, index = (sympy.S.Zero, subscript)
    if subscript.is_Add:
        shift, index = evaluated(subscript).as_coeff_Add()
    return (index, int(shift)) if index in indices and shift.is_Integer else None


def _is_threshold(node: Basic) -> bool:
    return node.is_Rational or (isinstance(node, sympy.Symbol) and not nodes.is_random(node))


def _collect(node: Basic, indices: frozenset[Basic], uses: Uses) -> None:
    if indices.isdisjoint(free_symbols(node)):
        return
    pending = list(_scoped_children(node))
    if node in indices:
        uses.elsewhere.add(node)
    elif isinstance(node, sympy.Indexed | MatrixElement):
        pending = pending[:1]
        for axis, subscript in enumerate(node.args[1:]):
            if not (use := shifted(subscript, indices)):
                pending.append((subscript, frozenset()))
            elif isinstance(node, sympy.Indexed):
                uses.in_bases.setdefault(node.args[0], set()).add(use)
            else:
                size = sympy.S(node.args[0].shape[axis])
                uses.in_matrices.setdefault(use[0], []).append((use[1], size))
    elif isinstance(node, Relational | sympy.KroneckerDelta) and all(
        arg in indices or _is_threshold(arg) for arg in node.args
    ):
        uses.compared.update(dict.fromkeys(node.args))
        return
    for child, hidden in pending:
        _collect(child, indices - hidden, uses)


def conditions(
    statements: Sequence[Basic], ranges: Mapping[Basic, Range], limits: Set[Basic]
) -> list[Condition]:
    """Each statement at all its indices. `limits` are the symbols at which the lines' sums end."""
    found = [_without_sizes(_condition(s, free_indices(s)), limits) for s in statements]
    for place, condition in enumerate(found):
        bases = condition.bases
        is_bare = any(i not in condition.uses.in_matrices for i in condition.uses.elsewhere)
        if not is_bare and not condition.has_shifts:
            continue
        others = {base for other in found if other is not condition for base in other.bases}
        own = [base for base in bases if ranges[base] == Range() and base not in others]
        starts = dict.fromkeys((None, first_integer(ranges[condition.indices[0]])))
        ways = (_continuation(condition, base, start) for start in starts for base in own)
        if way := next(filter(None, ways), None):
            found[place] = replace(condition, continuation=way, margin=0)
        elif is_bare or not _allows_constants(condition.statement):
            if limits >= set(condition.indices):
                found[place] = Condition(condition.statement, is_lenient=True)
            else:
                found[place] = replace(condition, is_certain=False, margin=0)
    return found


def _without_sizes(condition: Condition, limits: Set[Basic]) -> Condition:
    """x[n] = 1 is about the last element, if n is a positive symbol at which sums end."""
    is_about_one = isinstance(condition.statement, sympy.Eq) and not condition.has_shifts
    sizes = {index for index in condition.indices if index in limits and index.is_nonnegative}
    if not is_about_one or not sizes or sizes & condition.uses.elsewhere:
        return condition
    others = tuple(i for i in condition.indices if i not in sizes)
    return replace(_condition(condition.statement, others), is_lenient=True)


def first_integer(allowed: Range) -> int | None:
    if allowed.lower is None:
        return None
    first = allowed.lower.ceil()
    return int(first) + (fmpq(first) in allowed.excluded)


def _allows_constants(statement: Basic) -> bool:
    return not isinstance(statement, sympy.Eq | sympy.Ne | sympy.Lt | sympy.Gt)


def _condition(statement: Basic, indices: tuple[Basic, ...]) -> Condition:
    if not indices:
        return Condition(statement)
    _collect(statement, frozenset(indices), uses := Uses())
    if any(variable in uses.compared for part in parts(statement) for variable in bound_by(part)):
        uses.elsewhere.update(indices)
        uses.compared.clear()
    margin = max((abs(shift) for found in uses.in_bases.values() for _, shift in found), default=0)
    is_random = any(map(nodes.is_random, free_symbols(statement)))
    is_one_element = len(indices) == 1 and set(inventory(statement).ends) <= {*indices}
    if uses.compared or (is_random and not is_one_element):
        # Elements beyond the window are alike but distinct: leave room for each index to differ.
        margin += len(indices) * (2 * margin + 1) + any(c not in indices for c in uses.compared)
    is_exchangeable = (
        is_random
        and {*inventory(statement).ends, *uses.compared} <= {*indices}
        and all(map(nodes.is_random, uses.in_bases))
        and not (uses.in_matrices or uses.elsewhere)
    )
    return Condition(statement, indices, uses, margin, is_exchangeable=is_exchangeable)


def _continuation(condition: Condition, base: Basic, start: int | None) -> Continuation | None:
    statement, index = condition.statement, condition.indices[0]
    if (
        len(condition.indices) > 1
        or condition.uses.compared
        or not isinstance(statement, Relational)
    ):
        return None
    if any(s == nodes.PLUS_MINUS or nodes.is_random(s) for s in free_symbols(statement)):
        return None
    if not all(_is_total(side, index, start) for side in statement.args):
        return None
    shifts = sorted(shift for _, shift in condition.uses.in_bases[base])
    if any(
        len(part.args) != 2 for part in parts(statement) if part.is_Indexed and part.base == base
    ):
        return None
    difference, unknown = evaluated(statement.args[0]) - evaluated(statement.args[1]), sympy.Dummy()
    coefficients = tuple(
        difference.xreplace({base[index + shift]: unknown}).diff(unknown)
        for shift in ((shifts[0], shifts[-1]) if start is None else shifts[-1:])
    )
    if any(free_symbols(c) & {unknown, index, base} for c in coefficients):
        return None
    return Continuation(base, (shifts[0], shifts[-1]), coefficients, start)


def _is_total(node: Basic, index: Basic, start: int | None) -> bool:
    """Defined at every index from the start, whatever values the elements take."""

    def is_positive(part: Basic) -> bool:
        if use := shifted(part, frozenset([index])):
            return start is not None and start + use[1] > 0
        return _is_threshold(part) and bool(part.is_positive)

    if node == index or index not in free_symbols(node):
        return True
    if isinstance(node, sympy.Indexed):
        return all(
            shifted(subscript, frozenset([index])) or index not in free_symbols(subscript)
            for subscript in node.args[1:]
        )
    if isinstance(node, sympy.Pow):
        if node.exp.is_Integer and node.exp >= 0:
            return _is_total(node.base, index, start)
        return is_positive(node.base) and _is_total(node.exp, index, start)
    if isinstance(node, sympy.log):
        return is_positive(node.args[0])
    return isinstance(node, _TOTAL) and all(_is_total(arg, index, start) for arg in node.args)
