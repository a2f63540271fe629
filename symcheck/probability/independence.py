"""What graphs say about independence, and the sparsest graph that some statements justify."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence, Set
from functools import cache
from itertools import combinations
from typing import TypeVar

Node = TypeVar("Node", bound=Hashable)
Graph = Mapping[Node, Set[Node]]  # the parents of each node
MAX_ORDERED = 7  # variables, up to which every order is tried


def separated(graph: Graph[Node], a: Set[Node], b: Set[Node], given: Set[Node]) -> bool:
    """Whether every law with this graph has a ⊥ b | given (d-separation).

    >>> collider = {"x": set(), "y": set(), "z": {"x", "y"}}
    >>> separated(collider, {"x"}, {"y"}, set()), separated(collider, {"x"}, {"y"}, {"z"})
    (True, False)
    """
    if not {*a, *b, *given} <= graph.keys() or not a.isdisjoint(b):
        return False
    ancestors, pending = set[Node](), [*a, *b, *given]
    while pending:
        if (node := pending.pop()) not in ancestors:
            ancestors.add(node)
            pending += graph[node]
    families = [{node, *graph[node]}.difference(given) for node in ancestors]
    reached = set(a)
    while touching := [family for family in families if not reached.isdisjoint(family)]:
        families = [family for family in families if reached.isdisjoint(family)]
        reached = reached.union(*touching)
    return reached.isdisjoint(b)


def is_acyclic(graph: Graph[Node]) -> bool:
    left = set(graph)
    while roots := {node for node in left if left.isdisjoint(graph[node])}:
        left -= roots
    return not left


def needed_parents(
    node: Node, earlier: Sequence[Node], independent: Callable[[Node, Node, frozenset[Node]], bool]
) -> tuple[Node, ...]:
    """Drops one at a time. By contraction, the node is independent of all that were dropped."""
    kept = list(earlier)
    for other in (*earlier, *earlier):
        if other in kept and independent(node, other, frozenset(kept) - {other}):
            kept.remove(other)
    return tuple(kept)


def best_order(nodes: Sequence[Node], cost: Callable[[Node, frozenset[Node]], float]) -> list[Node]:
    """The order with the least total cost of each node after those before it."""

    @cache
    def best(left: frozenset[Node]) -> tuple[float, tuple[Node, ...]]:
        options = []
        for last in (node for node in reversed(nodes) if node in left):
            total, order = best(left - {last})
            options.append((total + cost(last, left - {last}), (*order, last)))
        return min(options, key=lambda option: option[0], default=(0.0, ()))

    return list(best(frozenset(nodes))[1] if len(nodes) <= MAX_ORDERED else nodes)


def statements(nodes: Iterable[Node]) -> Iterator[tuple[Node, Node, frozenset[Node]]]:
    """Each way in which two of the nodes could be independent, given some others."""
    nodes = list(nodes)
    for a, b in combinations(nodes, 2):
        others = [node for node in nodes if node not in (a, b)]
        for count in range(len(others) + 1):
            yield from ((a, b, frozenset(given)) for given in combinations(others, count))
