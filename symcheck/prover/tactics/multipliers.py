"""Guesses which inequalities a goal needs, by a linear program at numbers for its parameters."""

from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from random import Random

from flint import fmpq

from symcheck.prover.budget import spend
from symcheck.prover.context import Context
from symcheck.prover.facts import integers, signs
from symcheck.prover.normal.polynomial import Monomial, Poly, atomic, read
from symcheck.terms import formulas as f
from symcheck.terms import term as t
from symcheck.terms.term import Number, Term, mentions

Numbers = Mapping[Monomial, fmpq]
_ROOTS = tuple(fmpq(p, q) for q in (3, 5, 7, 11) for p in range(1, 2 * q) if p != q)
_DRAWS = 300


@lru_cache(maxsize=1 << 12)
def is_parameter(atom: Term) -> bool:
    return not mentions(atom, t.Apply, t.Entry, t.Sum, t.Mean, t.Trace)


class Sample:
    """A number for each parameter. All are squares, so that their roots are rational too."""

    def __init__(self, context: Context, chance: Random) -> None:
        self.context, self.chance = context, chance
        self.values: dict[Term, fmpq] = {}

    def of(self, vector: Mapping[Monomial, Poly]) -> dict[Monomial, fmpq]:
        values = ((unknown, self.value(poly)) for unknown, poly in vector.items())
        return {unknown: value for unknown, value in values if value}

    def value(self, poly: Poly) -> fmpq:
        total = fmpq(0)
        for monomial, coefficient in poly:
            product = fmpq(coefficient.numerator, coefficient.denominator)
            for atom, exponent in monomial:
                product *= _raised(self._atom(atom), exponent)
            total += product
        return total

    def _atom(self, atom: Term) -> fmpq:
        if isinstance(atom, (t.Add, t.Abs)):
            value = self.value(read(atom if isinstance(atom, t.Add) else atom.args[0]))
            return abs(value) if isinstance(atom, t.Abs) else value
        if atom not in self.values:
            is_whole = integers.has_integer_terms(self.context, atomic(atom))
            root = fmpq(self.chance.randint(2, 4)) if is_whole else self.chance.choice(_ROOTS)
            is_negative = self.context.has_signs(atomic(atom), f.NONPOSITIVE)
            self.values[atom] = -root * root if is_negative else root * root
        return self.values[atom]


def _raised(value: fmpq, exponent: Number) -> fmpq:
    if exponent.denominator == 1:
        return value ** int(exponent) if value else value
    top, bottom = (max(abs(n).root(exponent.denominator), 1) for n in (value.p, value.q))
    return fmpq(top, bottom) ** exponent.numerator


def samples(context: Context, bounds: Sequence[Poly]) -> Iterator[Sample]:
    """Points at which the facts about parameters hold, and these are not negative."""
    stated = ((fact.poly, fact.signs) for fact in context.known.signed.values())
    wanted = [
        (poly, own) for poly, own in stated if own != f.NULL and all(map(is_parameter, poly.atoms))
    ]
    wanted += [(bound, f.NONNEGATIVE) for bound in bounds]
    sample, is_met = Sample(context, Random(0)), False
    for _ in range(_DRAWS):
        spend(len(wanted) / 4)
        values = ((poly, own, sample.value(poly)) for poly, own in wanted)
        broken = next((p for p, own, value in values if not signs.of_number(value.p) & own), None)
        if broken is None:
            yield sample
            sample, is_met = Sample(context, sample.chance), True
        elif drawn := [atom for atom in sample.values if atom.free & broken.term.free]:
            del sample.values[sample.chance.choice(drawn)]
    yield from [sample] * (not is_met)


def support(target: Numbers, columns: Sequence[Numbers]) -> list[int] | None:
    """Independent columns of which the target is a positive sum, by the simplex method."""
    live = _useful(target, columns)
    rows: dict[Monomial, dict[int, fmpq]] = {
        unknown: {-1: value} for unknown, value in target.items()
    }
    for k in live:
        for unknown, value in columns[k].items():
            rows.setdefault(unknown, {})[k] = value
    table = [
        {k: -v for k, v in row.items()} if row.get(-1, 0) < 0 else row for row in rows.values()
    ]
    basis: list[int | None] = [None] * len(table)  # None is a slack, which must go to 0
    while any(own is None and row.get(-1) for own, row in zip(basis, table)):
        gains: dict[int, fmpq] = {}
        for row in (row for own, row in zip(basis, table) if own is None):
            for k, value in row.items():
                gains[k] = gains.get(k, 0) + value
        entering = min((k for k, gain in gains.items() if k >= 0 and gain > 0), default=None)
        if entering is None:
            return None
        ratios = (
            (row.get(-1, fmpq(0)) / row[entering], -1 if own is None else own, place)
            for place, (own, row) in enumerate(zip(basis, table))
            if row.get(entering, 0) > 0
        )
        place = min(ratios)[2]
        pivot = {k: value / table[place][entering] for k, value in table[place].items()}
        for at, row in enumerate(table):
            if scale := row.get(entering):
                spend(len(pivot) / 16)
                changed = row | {k: row.get(k, 0) - scale * value for k, value in pivot.items()}
                table[at] = {k: value for k, value in changed.items() if value}
        table[place], basis[place] = pivot, entering
    return sorted(k for k, row in zip(basis, table) if k is not None and row.get(-1))


def _useful(target: Numbers, columns: Sequence[Numbers]) -> list[int]:
    """Without the columns that bring in an unknown which nothing can cancel."""
    live = list(range(len(columns)))
    while True:
        sides = {(unknown, value < 0) for k in live for unknown, value in columns[k].items()}
        sides |= {(unknown, value > 0) for unknown, value in target.items()}
        kept = [k for k in live if all((u, value > 0) in sides for u, value in columns[k].items())]
        if kept == live:
            return live
        live = kept
