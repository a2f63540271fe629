"""Edits that are read off the values: the factor or the term that would close the gap."""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from itertools import combinations

import sympy
from sympy import Basic, Expr, S

from symcheck.diagnosis.expansion import quantities, terms_of
from symcheck.diagnosis.multiples import TOLERANCE, Monomials, constant
from symcheck.diagnosis.scaling import coefficient, scaled, takes_a_factor, with_factor
from symcheck.diagnosis.screen import Profile, Screen
from symcheck.diagnosis.sites import Site, sites
from symcheck.diagnosis.wording import Edit
from symcheck.language import build
from symcheck.language.nodes import KeptAdd, KeptMatAdd, KeptMul
from symcheck.language.shapes import same_shape, shape_of
from symcheck.language.tree import free_symbols, raw


class Fitter:
    """`source` gives the line above, with its derivatives worked out."""

    def __init__(
        self, screen: Screen, line: Basic, source: Callable[[], Basic], gap: Profile
    ) -> None:
        self._screen, self._line, self._source, self._gap = screen, line, source, gap
        self._doubtful: list[Edit] = []

    @cached_property
    def _monomials(self) -> Monomials:
        profiles = ((q, self._screen.values(q)) for q in quantities(self._source(), self._line))
        return Monomials((q, [entries[0] for entries in found]) for q, found in profiles if found)

    def factors(self) -> Iterator[Edit]:
        """Where the line is linear in a part, the multiple of that part that makes it right.

        The less plain ones are kept for `other_factors`.
        """
        for site in filter(takes_a_factor, sites(self._line)):
            doubled = self._screen.gap(site.put(scaled(site.node, S(2))))
            change = doubled and _ratios(self._gap, _combined(self._gap, -1, doubled))
            if not change:
                continue
            ratios = [1 + ratio for ratio in change]
            number = constant(ratios)
            if parts := (number,) if number else self._monomials.named(ratios):
                edit = with_factor(site, *parts)
                if _is_plain(site, parts):
                    yield edit
                else:
                    self._doubtful.append(edit)

    def other_factors(self) -> Iterator[Edit]:
        return iter(self._doubtful)

    def terms(self) -> Iterator[Edit]:
        """A term that was dropped, or one that stands for one or two others."""
        places = list(sites(self._line))
        site = places[1 if isinstance(self._line, sympy.Eq) else 0]  # an equation's right side
        shape = shape_of(site.node)
        pool = [term for term in terms_of(self._source()) if same_shape(shape_of(term), shape)]
        pool += [sympy.Identity(shape[0])] if shape and shape[0] == shape[1] else []
        pool += [] if shape else [S.One]
        known = [(term, found) for term in pool if (found := self._screen.effect(term))]
        for term in self._multiples(self._gap, known):
            yield Edit(site, build.plus(site.node, term), "a missing term {0}", (term,))
        for part in places:
            if part.role == "term" and part.parent is site:
                yield from self._replacements(part, known)

    def _replacements(self, part: Site, known: Sequence[tuple[Expr, Profile]]) -> Iterator[Edit]:
        if not (own := self._screen.effect(part.node)):
            return
        wanted, wording = _combined(self._gap, 1, own), "{place} should be {new}"
        for term in self._multiples(wanted, known):
            yield Edit(part, term, wording)
        for (a, first), (b, second) in combinations(known, 2):
            if (ratios := _ratios(wanted, _combined(first, 1, second))) and constant(ratios) == 1:
                yield Edit(part, raw(KeptMatAdd if shape_of(a) else KeptAdd, a, b), wording)

    def _multiples(self, wanted: Profile, known: Sequence[tuple[Expr, Profile]]) -> Iterator[Expr]:
        ratios = [(term, found) for term, values in known if (found := _ratios(wanted, values))]
        for most in (0, 1, 2):
            for term, found in ratios:
                if (most < 2 or term == 1) and (parts := self._monomials.named(found, most)):
                    yield scaled(term, raw(KeptMul, *parts))
                    return


def _is_plain(site: Site, parts: Sequence[Expr]) -> bool:
    """A number and at most a size; and a ratio such as 33/35 only where it mends a coefficient."""
    is_ratio = min(map(abs, parts[0].as_numer_denom())) > 1 and abs(coefficient(site.node)) == 1
    return len(parts) < 3 and not is_ratio and all(s.is_integer for s in free_symbols(parts[-1]))


def _combined(a: Profile, weight: float, b: Profile) -> Profile:
    return [[x + weight * y for x, y in zip(first, second)] for first, second in zip(a, b)]


def _ratios(wanted: Profile, unit: Profile) -> list[float] | None:
    """At each point, the number of units that make up what is wanted, in every entry alike."""
    ratios = []
    for target, entries in zip(wanted, unit):
        x, y = max(zip(target, entries), key=lambda pair: abs(pair[1]))
        if not y or any(abs(a - x / y * b) > TOLERANCE * abs(x) for a, b in zip(target, entries)):
            return None
        ratios.append(x / y)
    return ratios
