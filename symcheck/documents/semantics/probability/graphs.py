"""The independences that a page states, as graphs over its variables unrolled in time."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

from symcheck.documents.page_caches import page_cache
from symcheck.documents.parsing.syntax import NOTHING, Tree, binding, free_names, is_span
from symcheck.documents.parsing.typesetting import quoted
from symcheck.documents.semantics.facts import Fact
from symcheck.documents.semantics.probability.keys import FAR_APART, Cell, Key, Times
from symcheck.documents.sources.tokens import Unreadable
from symcheck.documents.symbols.laws import PageLaws
from symcheck.documents.symbols.slots import (
    Slot,
    Written,
    drawn_in,
    is_parameter,
    is_variable,
    label_in,
    letter_in,
    slot_of,
)
from symcheck.probability.independence import is_acyclic, separated

Cells = frozenset[Cell]
Graph = dict[Cell, set[Cell]]
Clock = dict[str, int]  # the indices that have a value of their own
_MARKOV = re.compile(
    r"markov (?:chain|model|process|property|assumption)|markovian|\bhmm|state.space"
)
_ELLIPTIC = re.compile(r"independen[^.]*\b(?:so (?:is|are)|likewise|the same (?:holds|is|goes))")
_BY_NOTATION = "a law does not depend on a parameter that it is written without"


def _unrollings(page: PageLaws) -> tuple[Times, Times]:
    """A long one, and a short one."""
    return FAR_APART.beside(page.ends), Times(3, 5).beside(page.ends)


class Independences:
    """Of one law. A statement counts if it holds both for long blocks and for short ones."""

    def __init__(self, page: PageLaws, head: str, facts: Sequence[Fact]) -> None:
        self._page, self._head = page, head
        self._times = _unrollings(page)
        self.facts = [f for f in facts if not f.claimed and _graphs(page, head, f, self._times[0])]
        is_spelled_out = any(map(_is_of_the_order, self.facts))
        self._conventions = {
            reason: times
            for reason, times in _conventional(page, head).items()
            if not is_spelled_out or reason == _BY_NOTATION
        }

    @property
    def are_stated(self) -> bool:
        return bool(self.facts or any(text != _BY_NOTATION for text in self._conventions))

    @property
    def are_complete(self) -> bool:
        """Whether the page states some, and none in words that were not read."""
        return self.are_stated and not self._page.says(_ELLIPTIC)

    def source(self, a: Key, b: Key, given: frozenset[Key]) -> Fact | str | None:
        """The fact, or the convention, by which a ⊥ b | given."""
        sources: list[Fact | str] = [*self.facts, *self._conventions]
        for source in sources:
            if all(self._says(source, times, a, b, given) for times in self._times):
                return source
        return None

    def _says(
        self, source: Fact | str, times: Times, a: Key, b: Key, given: frozenset[Key]
    ) -> bool:
        if isinstance(source, Fact):
            graphs = _graphs(self._page, self._head, source, times)
        else:
            graphs = self._conventions[source][times]
        known = frozenset().union(*(key.cells(times) for key in given))
        left, right = a.cells(times), b.cells(times)
        if a.first is not None and b.first is not None and left & right and not a.is_block:
            right = frozenset((family, (time or 0) + 1) for family, time in right)  # xᵢ and xⱼ
            if not isinstance(source, str) or "identically" not in source:
                return False
        return any(separated(graph, left - known, right - known, known) for graph in graphs)


def _is_of_the_order(fact: Fact) -> bool:
    """Whether it says how a sequence depends on its own past, and so overrules a convention."""
    if fact.statement.text != r"\perp":
        return True
    left, right = ({*map(letter_in, drawn_in(side)[0])} for side in fact.statement.parts)
    return bool(left & right)


def _number(tree: Tree, times: Times, clock: Clock) -> int:
    if tree.kind == "number" and tree.text.isdecimal():
        return int(tree.text)
    if tree.kind == "name":
        return clock.get(tree.text, times.of_name(tree.text))
    if tree.kind == "sum" and {*tree.text} <= {*"+-"}:
        terms = (_number(part, times, clock) for part in tree.parts)
        return sum(term if sign == "+" else -term for sign, term in zip(tree.text, terms))
    raise Unreadable(f"the subscript {quoted(tree)}")


def _cells(page: PageLaws, slots: Sequence[Slot], times: Times, clock: Clock) -> list[Cell]:
    found: list[Cell] = []
    for variable in (page.atom(slot.variable) for slot in slots):
        if not is_variable(variable) or variable.parts[1:]:
            raise Unreadable(f"{quoted(variable)} as a random variable")
        letter, own = letter_in(variable), label_in(variable)
        if not variable.parts:
            counts = own[1:].isdecimal() and letter in page.sequences
            found.append((letter, int(own[1:])) if counts else (letter + own, None))
            continue
        ends = variable.parts[0].parts if is_span(variable) else variable.parts * 2
        first, last = (_number(end, times, clock) for end in ends)
        if last - first > 100:
            raise Unreadable("a block that is too long to unroll")
        found += [(letter + own, time) for time in range(first, last + 1)]
    return found


def _add(graph: Graph, targets: Sequence[Cell], parents: Sequence[Cell]) -> None:
    """A factor. Its own variables may depend on each other in any way."""
    for place, cell in enumerate(targets):
        if cell in graph:
            raise Unreadable("a variable with two laws")
        graph[cell] = {*parents, *targets[:place]}


def _apart(left: Sequence[Cell], right: Sequence[Cell], given: Sequence[Cell]) -> Graph:
    graph: Graph = {}
    for targets, parents in ((given, ()), (left, given), (right, given)):
        _add(graph, targets, parents)
    return graph


@page_cache(maxsize=1 << 10)
def _graphs(page: PageLaws, head: str, fact: Fact, times: Times) -> list[Graph]:
    """What holds at t is taken to hold beside t too."""
    statement = fact.statement
    scripts = {text for text in free_names(statement) if text in ("t", "k", "i")}
    found = []
    for step in (0, -1, 1) if scripts else (0,):
        clock = dict.fromkeys(scripts, times.middle + step)
        try:
            found += list(_stated(page, head, statement, times, clock))
        except Unreadable:
            continue
    return found


def _stated(
    page: PageLaws, head: str, statement: Tree, times: Times, clock: Clock
) -> Iterator[Graph]:
    def cells(trees: Sequence[Tree]) -> list[Cell]:
        written = page.settled(Written(head, tuple(slot_of(tree) for tree in trees)))
        return _cells(page, written.targets, times, clock)

    if statement.text == "independent" and head in page.true_heads:
        listed = cells(statement.parts)
        yield {cell: set() for cell in listed}
    elif statement.text == r"\perp" and head in page.true_heads:
        left, (right, given) = drawn_in(statement.parts[0])[0], drawn_in(statement.parts[1])
        if all(part.kind != "relation" for part in given):  # given Z = 1 is less than given Z
            yield _apart(cells(left), cells(right), cells(given))
    elif statement.text == "=" and (whole := page.written(statement.parts[0])):
        is_general = all(map(page.is_general, whole.slots))
        if whole.head == head and is_general:
            yield _factorised(page, whole, statement.parts[1], times, clock)


def _factorised(page: PageLaws, whole: Written, value: Tree, times: Times, clock: Clock) -> Graph:
    targets, given = (_cells(page, side, times, clock) for side in (whole.targets, whole.given))
    graph: Graph = {}
    _add(graph, given, ())
    for factor, own in _factors(value, times, clock):
        written = page.written(factor)
        if not written or written.head.rstrip("→") != whole.head:
            raise Unreadable("a factor that is no part of the law")
        written = page.unsettled(factor) if written.head.endswith("→") else written
        if not all(map(page.is_general, written.slots)):
            raise Unreadable("a factor at one value")
        _add(graph, *(_cells(page, side, times, own) for side in (written.targets, written.given)))
    outside = set().union(*graph.values()) - graph.keys()
    if graph.keys() != {*targets, *given} or any(
        len(family) == 1 and time is None for family, time in outside
    ):
        raise Unreadable("factors that are not those of the whole")
    _add(graph, sorted(outside, key=str), ())  # parameters, and the x₀ before x₁
    if not is_acyclic(graph):
        raise Unreadable("factors that are conditional on each other")
    return graph


def _factors(tree: Tree, times: Times, clock: Clock) -> Iterator[tuple[Tree, Clock]]:
    if tree.kind == "product":
        for part in tree.parts:
            yield from _factors(part, times, clock)
    elif tree.kind == "big" and tree.text == "prod" and len(indices := binding(tree)) == 1:
        body, below, above = tree.parts
        first = _number(below.parts[1], times, clock) if below.text == "=" else 1
        last = times.end if above == NOTHING else _number(above, times, clock)
        for time in range(first, min(last, first + 100) + 1):
            yield from _factors(body, times, clock | {indices[0].text: time})
    else:
        yield tree, clock


@page_cache(maxsize=64)
def _conventional(page: PageLaws, head: str) -> dict[str, dict[Times, list[Graph]]]:
    """What the page says in words, or by the way in which it writes its laws."""
    laws = [written for written in page.every if written.head == head]
    found = {
        _BY_NOTATION: _without_parameters,
        **({"the sequence is a Markov chain": _markov} if _MARKOV.search(page.text) else {}),
        **({"the sample is independent and identically distributed": _iid} if page.is_iid else {}),
    }
    times = _unrollings(page)
    graphs = {text: {t: list(make(page, laws, t)) for t in times} for text, make in found.items()}
    return {text: each for text, each in graphs.items() if each[times[0]]}


def _without_parameters(page: PageLaws, laws: list[Written], times: Times) -> Iterator[Graph]:
    """p(z) beside p_θ(x | z), unless the page also has p_θ(z)."""
    parameters = {s.letter for w in laws for s in w.given if s.letter not in page.targets}
    sides = [({s.variable for s in w.targets}, {s.letter for s in w.given}) for w in laws]
    for written, (targets, given) in zip(laws, sides):
        for letter in sorted(parameters - given):
            is_prior = all(is_parameter(slot.letter) for slot in written.targets)
            if (targets, given | {letter}) in sides or not (is_parameter(letter) or is_prior):
                continue
            try:
                own, known = (_cells(page, s, times, {}) for s in (written.targets, written.given))
                others = [
                    (o, None)
                    for o in sorted(parameters - given - {letter})
                    if is_prior or is_parameter(o)
                ]
                yield _apart(own, [(letter, None), *others], known)
            except Unreadable:
                continue


def _static(page: PageLaws, laws: list[Written]) -> list[Cell]:
    slots = (s for w in laws for s in w.slots if s.variable.kind == "name")
    families = {s.letter + label_in(s.variable) for s in slots if s.letter not in page.sequences}
    return [(family, None) for family in sorted(families)]


def _markov(page: PageLaws, laws: list[Written], times: Times) -> Iterator[Graph]:
    """Each hidden state follows the one before, and each other sequence is emitted from it."""
    letters = {s.letter for w in laws for s in w.slots if s.letter in page.sequences}
    pairs = [
        (w.targets[0].letter, elements[0].letter)
        for w in laws
        if len(w.targets) == len(elements := [s for s in w.given if s.letter in letters]) == 1
        if not is_span(w.targets[0].variable) and not is_span(elements[0].variable)
    ]
    states = letters if len(letters) == 1 else {a for a, b in pairs if a == b}
    if len(states) != 1 or re.search(r"non-?markov|second.order|higher.order|decision", page.text):
        return
    (state,), static = states, _static(page, laws)
    if len(letters) > 2 or any((other, state) not in pairs for other in letters - states):
        return
    graph: Graph = {}
    _add(graph, static, ())
    for time in range(times.end + 3):
        graph[state, time] = {*static, *[(state, time - 1)] * bool(time)}
        graph |= {(other, time): {*static, (state, time)} for other in letters - states}
    yield graph


def _iid(page: PageLaws, laws: list[Written], times: Times) -> Iterator[Graph]:
    letters = sorted({s.letter for w in laws for s in w.slots if s.letter in page.sequences})
    graph: Graph = {}
    _add(graph, static := _static(page, laws), ())
    for time in range(times.end + 3):
        _add(graph, [(letter, time) for letter in letters], static)
    wholes = {letter for letter, _ in static} & {*letters, "d", "d cal"}
    yield from [graph] * bool(letters and not wholes and not _MARKOV.search(page.text))
