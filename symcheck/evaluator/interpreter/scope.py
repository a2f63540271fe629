"""Evaluates an admitted line at a point, node by node, exactly as it was written.

Each class of node has one rule, declared with `evaluates` in one of the `*_rules` modules.
"""

from collections.abc import Callable, Hashable, Iterator, Mapping
from typing import Any

from flint import arb, fmpq
from sympy import Basic

from symcheck.evaluator.arithmetic.matrices import Matrix, Value, as_matrix
from symcheck.evaluator.arithmetic.reals import Number, integer, tamed
from symcheck.evaluator.errors import Exhausted, Undecided, Undefined
from symcheck.evaluator.interpreter.point import Factor, Key, Outcome, Owner, Point, Recurrence
from symcheck.language import nodes
from symcheck.language.tree import free_symbols

_ROOMY = 4096
_LONGEST_RUN = 30  # steps of a recurrence; each nests some Python calls
_COST_OF_ROOM = 30
_NOTHING: frozenset[Basic] = frozenset()


class Scope:
    """A point, and the values of the variables that are bound at one place in a line.

    A costly node is computed once, in the outermost scope that gives it the same value.
    """

    __slots__ = ("bindings", "changed", "cost", "known", "outcome", "parent", "point", "repeated")

    def __init__(self, point: Point) -> None:
        self.point = point
        self.parent: Scope | None = None
        self.bindings: dict[Basic, Any] = {}
        self.changed = _NOTHING
        self.outcome: Outcome | None = None
        self.cost = 1  # of one operation, which grows with each derivative
        self.known: dict[int, tuple[Basic, Value]] = {}
        self.repeated: dict[Hashable, Any] = {}  # values that scopes below this one share

    def binding(self, values: Mapping[Basic, Any]) -> "Scope":
        inner = Scope(self.point)
        inner.parent, inner.changed = self, frozenset(values)
        inner.bindings = {**self.bindings, **values}
        inner.outcome, inner.cost = self.outcome, self.cost
        return inner

    def value(self, node: Basic) -> Value:
        meter = self.point.meter
        meter.used += self.cost
        if meter.used > meter.limit:
            raise Exhausted
        rule, is_costly = _RULES.get(type(node)) or _rule_for(type(node))
        if not is_costly:
            return rule(self, node)
        home = self._home(node)
        if (found := home.known.get(id(node))) is None:
            found = home.known[id(node)] = node, rule(home, node)
        return found[1]

    def _home(self, node: Basic) -> "Scope":
        home = self
        if home.parent:
            free, is_mean = free_symbols(node), type(node) is nodes.Expect
            while home.parent and (
                home.changed.isdisjoint(free)
                or (is_mean and home.outcome is not home.parent.outcome)
            ):
                home = home.parent
        return home

    def scalar(self, node: Basic) -> Number:
        value = self.value(node)
        return value[0][0] if type(value) is list else value

    def matrix(self, node: Basic) -> Matrix:
        return as_matrix(self.value(node))

    def integer(self, node: Basic, role: str) -> int:
        if node.is_Integer:
            return int(node.p)
        value = self.scalar(node)
        return int(value) if type(value) is fmpq and value.q == 1 else integer(value, role)

    def key(self, subscripts: tuple[Basic, ...]) -> Key:
        return tuple([self.integer(subscript, "a subscript") for subscript in subscripts])

    def shape(self, rows: Basic, columns: Basic) -> tuple[int, int]:
        sizes = self.integer(rows, "a size"), self.integer(columns, "a size")
        if min(sizes) < 1:
            raise Undecided("an empty matrix")
        self.reserve(sizes[0] * sizes[1])
        return sizes

    def spend(self, operations: int) -> None:
        self.point.meter.spend(operations * self.cost)

    def reserve(self, numbers: int) -> None:
        """Charge for room, so that the limit on work is also one on memory."""
        self.point.meter.spend(numbers * (self.cost + (1 if numbers <= _ROOMY else _COST_OF_ROOM)))

    def across(self, index: Basic, lower: int, upper: int) -> Iterator["Scope"]:
        """The index at each value. It gives up early if one term shows that all cost too much."""
        meter = self.point.meter
        self.reserve(upper - lower + 1)
        for k in range(lower, upper + 1):
            start = meter.used
            yield self.binding({index: fmpq(k)})
            if k == lower + 1 and (meter.used - start) * (upper - k) > meter.limit - meter.used:
                raise Exhausted

    def note_edges(self, edges: Callable[..., Any], *args: Any) -> None:
        if self.point.edges is not None:
            self.point.edges.extend(edges(*args))

    def element(self, owner: Owner, key: Key) -> Number:
        """The point's own value of a symbol or an element, whatever is bound."""
        point = self.point
        variable = point.about(owner)
        if variable.definition:
            return self._defined(variable.definition, key)
        if (
            (rule := variable.recurrence)
            and len(key) == len(rule.subscripts)
            and key[rule.axis] >= rule.start
        ):
            return self._run(owner, rule, key)
        if variable.computed and (value := variable.computed(self, key)) is not None:
            return value
        stored = point.stored_key(variable, key) if key else key
        if variable.is_windowed and stored != key:
            point.beyond.add((owner, key))
        if not variable.is_random:
            return point.at((owner, stored))
        if self.outcome is None:
            raise Undecided("a random symbol outside an expectation")
        return point.at((owner, (*stored, self.outcome.setdefault(point.factor(owner, key), 0))))

    def _run(self, owner: Owner, rule: Recurrence, key: Key) -> Number:
        root = self
        while root.parent:
            root = root.parent
        if (owner, key) not in root.repeated:
            if key[rule.axis] - rule.start > _LONGEST_RUN:
                raise Undecided("a recurrence of many steps")
            indices = {index: fmpq(k - shift) for (index, shift), k in zip(rule.subscripts, key)}
            try:
                root.repeated[owner, key] = tamed(root.binding(indices).scalar(rule.body))
            except Undefined:  # it is the assumption that fails, not the line
                raise Undecided("a recurrence that is undefined at some index") from None
            self.point.beyond.add((owner, key))
            self.point.notes[f"from {rule.start} on, {owner} follows its recurrence"] = None
        return root.repeated[owner, key]

    def once_per_index(self, node: Basic, compute: Callable[[], Value]) -> Value:
        """A marginal in nested sums is computed once for each value of the indices that it has."""
        free = free_symbols(node)
        known = {
            s: value for s, value in self.bindings.items() if s in free and type(value) is fmpq
        }
        home = self
        while home.parent and home.changed & free <= known.keys():
            home = home.parent
        if home is self or not known:
            return compute()
        name = id(node), *known, *((value.p, value.q) for value in known.values())
        if name not in home.repeated:
            home.repeated[name] = node, compute()
        return home.repeated[name][1]

    def _defined(self, definition: tuple[tuple[Basic, ...], Basic], key: Key) -> Number:
        subscripts, body = definition
        top = Scope(self.point)
        top.outcome, top.cost = self.outcome, self.cost
        value = top.binding(dict(zip(subscripts, map(fmpq, key)))).value(body)
        return value[key[0]][key[1]] if type(value) is list else value

    def outcomes(self) -> Iterator["Scope"]:
        """Each outcome of the factors that get read in it. Read them before asking for the next."""
        point = self.point
        if not point.randoms.isdisjoint(self.bindings):
            raise Undecided("a mean over a symbol that is also bound")
        path: list[tuple[Factor, int]] = []
        while True:
            yield self.in_outcome(outcome := dict(path))
            path = list(outcome.items())
            while path and path[-1][1] == point.outcomes - 1:
                path.pop()
            if not path:
                return
            path[-1] = path[-1][0], path[-1][1] + 1

    def in_outcome(self, outcome: Outcome) -> "Scope":
        inner = self.binding({})
        inner.outcome, inner.changed = outcome, self.point.randoms
        return inner

    def estimate(self, what: str, method: Callable[[], Number]) -> Number:
        """A value that samples cannot certify: an estimate if those are wanted, else unknown."""
        point = self.point
        if point.fineness and not point.assumed:
            edges, point.edges = point.edges, None
            try:
                return method()
            except Undecided:
                pass
            finally:
                point.edges = edges
        return self.unknown(what)

    def unknown(self, what: str) -> Number:
        """A value that samples cannot give. It is taken to exist."""
        self.point.assumed = self.point.assumed or what
        return arb.nan()


Rule = Callable[[Scope, Any], Value]
_RULES: dict[type, tuple[Rule, bool]] = {}
_DECLARED: dict[type, tuple[Rule, bool]] = {}


def evaluates(*kinds: type, costly: bool = False) -> Callable[[Rule], Rule]:
    """Make a function the rule for these classes and their subclasses."""

    def declare(rule: Rule) -> Rule:
        _DECLARED.update(dict.fromkeys(kinds, (rule, costly)))
        return rule

    return declare


def _rule_for(kind: type) -> tuple[Rule, bool]:
    for ancestor in kind.__mro__:
        if ancestor in _DECLARED:
            return _RULES.setdefault(kind, _DECLARED[ancestor])
    raise Undecided(f"the SymPy class {kind.__name__}")
