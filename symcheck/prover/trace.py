"""What one proof has used, and what stood in its way, across all its contexts."""

from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from symcheck.terms.term import Term


@dataclass
class Trace:
    rules: dict[str, None] = field(default_factory=dict)
    sources: dict[Hashable, None] = field(default_factory=dict)
    behind: dict[Hashable, dict[Hashable, None]] = field(default_factory=dict)
    obstacle: str = ""
    wanted_signs: dict[Term, None] = field(default_factory=dict)  # they would have helped

    def used(self, source: Hashable) -> None:
        if source is not None:
            self.sources[source] = None

    @contextmanager
    def reading(self, source: Hashable) -> Iterator[None]:
        """What is used to read a fact counts only if that fact is used."""
        outer, self.sources = self.sources, self.behind.setdefault(source, {})
        try:
            yield
        finally:
            self.sources = outer

    def all_sources(self) -> set[Hashable]:
        found = [None, *self.sources]
        for source in found:
            found += [other for other in self.behind.get(source, ()) if other not in found]
        return set(found)
