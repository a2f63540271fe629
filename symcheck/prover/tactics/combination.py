"""A goal as a sum of known inequalities and of squares, with multipliers that are not negative.

Function values and inner products count as unknowns, and step sizes and the like as parameters. The
multipliers are found at numbers for the parameters, then worked out as formulas. None of that is
trusted: `by_combination` checks the signs of the multipliers and of what is left.
"""

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import combinations, islice

from flint import fmpq

from symcheck.prover.budget import spend
from symcheck.prover.context import Context
from symcheck.prover.facts import definedness
from symcheck.prover.goal import SignGoal, defined_parts
from symcheck.prover.normal.algebra import simplest
from symcheck.prover.normal.polynomial import NIL, UNIT, Monomial, Poly, single
from symcheck.prover.rules import rule
from symcheck.prover.tactics import summands
from symcheck.prover.tactics.multipliers import Sample, is_parameter, samples, support
from symcheck.prover.tactics.structure import written_signs
from symcheck.terms import formulas as f
from symcheck.terms import term as t
from symcheck.terms.term import Term

Vector = dict[Monomial, Poly]  # the coefficient of each product of unknowns
_MAX_ELIMINATIONS = 3
_MAX_TRIES = 1500
_MAX_RETRIES = 3
_SAMPLES = 10


@dataclass(frozen=True)
class Gap:
    """A term that is defined, and known not to be negative."""

    poly: Poly
    source: Hashable = None


Combination = list[tuple[Poly, Gap]]


@rule("a sum of known inequalities", notable=True)
def by_combination(context: Context, goal: SignGoal, proposals: "Proposals") -> bool:
    """p ≥ 0 if p − Σ λᵢ·gᵢ ≥ 0, where each gᵢ ≥ 0, and each λᵢ is defined and not negative."""
    for combination in proposals:
        rest = context.normal(goal.term)
        for multiplier, gap in combination:
            rest = rest - context.product(multiplier, gap.poly)
        signs = (f.signed(multiplier.term, f.NONNEGATIVE) for multiplier, _ in combination)
        divisors = (a for m, _ in combination for own in m.terms for a, e in own if e < 0)
        nonzero = [f.signed(divisor, f.NONZERO) for divisor in divisors]
        if not goal.shows(*nonzero, context=context):
            continue
        inner = context.assume(*(own for own in nonzero if not context.decide(own)))
        if all(definedness.is_defined(inner, multiplier) for multiplier, _ in combination):
            left = f.signed(simplest(context, rest).term, goal.allowed)
            if goal.shows(*signs, left, context=inner):
                for _, gap in combination:
                    context.trace.used(gap.source)
                return True
    return False


def _squares_in(context: Context, term: Term) -> Iterator[Gap]:
    """The norms that a goal writes out."""
    for part in defined_parts(term, context):
        if isinstance(part, (t.Sum, t.Mean)) and f.within(
            written_signs(context, part), f.NONNEGATIVE
        ):
            yield Gap(context.normal(part))


def _vector(poly: Poly) -> Vector:
    return poly.collect(lambda atom: not is_parameter(atom))


def _objection(points: list[Sample], combination: Combination) -> Sample | None:
    """A point at which a multiplier is negative."""
    return next((p for p in points if any(p.value(own) < 0 for own, _ in combination)), None)


def _are_parallel(a: dict[Monomial, fmpq], b: dict[Monomial, fmpq]) -> bool:
    return a.keys() == b.keys() and len({a[unknown] / b[unknown] for unknown in a}) == 1


class Proposals:
    """Combinations of these gaps, and of squares, that may give the term."""

    def __init__(self, context: Context, term: Term, known: Sequence[Gap]) -> None:
        self.context, self.poly = context, context.normal(term)
        self.target, gaps = _vector(self.poly), [*known, *_squares_in(context, term)]
        self.made: list[Combination] = []
        self.gaps = list({gap.poly: gap for gap in reversed(gaps) if gap.poly}.values())[::-1]
        self.vectors = {gap: _vector(gap.poly) for gap in self.gaps}
        self.tries = 0

    def __iter__(self) -> Iterator[Combination]:
        for combination in self._found():
            if combination not in self.made:
                self.made.append(combination)
                yield combination

    def _found(self) -> Iterator[Combination]:
        if not any(self.target):
            return
        bounds = [gap.poly for gap in self.gaps if not any(self.vectors[gap])]
        gaps = [gap for gap in self.gaps if any(self.vectors[gap])]
        columns = [*gaps, *self._plain_squares()]
        self.vectors |= {gap: _vector(gap.poly) for gap in columns}
        points = list(islice(samples(self.context, bounds), _SAMPLES))
        for gap in (gap for gap in gaps if self.vectors[gap].keys() == self.target.keys()):
            if gap.source is None and _are_parallel(
                *map(points[0].of, (self.target, self.vectors[gap]))
            ):
                yield from self._solved(points[0], [gap], list(self.target))
        sample = points[0]
        for _ in range(_MAX_RETRIES):
            target, numbers = (
                sample.of(self.target),
                [sample.of(self.vectors[gap]) for gap in columns],
            )
            if (chosen := support(target, numbers)) is None:
                break
            combination = next(self._solved(sample, [columns[k] for k in chosen], []), [])
            if not (objection := _objection(points, combination)):
                yield combination
                break
            sample = objection
        own = {gap: points[0].of(self.vectors[gap]) for gap in gaps}
        depths = range(_MAX_ELIMINATIONS + 1)
        found = (
            way for n in depths for way in self._eliminations(points[0].of(self.target), own, n)
        )
        for used, unknowns in islice(found, 2 * _MAX_RETRIES):
            for combination in self._solved(points[0], used, unknowns):
                if not _objection(
                    points, combination := self._with_squares(points[0], combination)
                ):
                    yield combination

    def _factors(self, unknown: Monomial) -> tuple[Term, Term, t.Index] | None:
        """(u, v, k), if the unknown is Σₖ u·v."""
        context = self.context
        if len(unknown) != 1 or unknown[0][1] != 1:
            return None

        def find() -> tuple[Term, Term, t.Index] | None:
            for like in summands.ranges_in(context, atom := unknown[0][0])[:1]:
                if not isinstance(like, t.Index) or like.size == t.INFINITY:
                    return None
                k = like.renamed("component")
                term = context.normal(summands.opened(context, atom, k)[0]).single
                if term and term[1] == 1 and all(e in (1, 2) and k in a.free for a, e in term[0]):
                    factors = [factor for factor, e in term[0] for _ in range(int(e))]
                    if len(factors) == 2 and definedness.is_defined(context, single(term[0])):
                        return factors[0], factors[1], k
            return None

        return context.cache.answer(("inner product", unknown), find, None)

    def _square(self, vector: Term, k: t.Index) -> Gap:
        return Gap(self.context.normal(t.total(t.power(vector, 2), k)))

    def _plain_squares(self) -> Iterator[Gap]:
        yield Gap(UNIT)
        for unknown in filter(None, self.target):
            if self.context.has_signs(single(unknown), f.NONNEGATIVE):
                yield Gap(single(unknown))
        products = filter(None, map(self._factors, self.target))
        vectors = dict.fromkeys((own, k) for u, v, k in products for own in (u, v))
        for (u, k), (v, other) in combinations(vectors, 2) if len(vectors) < 5 else ():
            if k == other:
                yield self._square(t.sub(u, v), k)

    def _eliminations(
        self, rest: dict[Monomial, fmpq], numbers: dict[Gap, dict[Monomial, fmpq]], depth: int
    ) -> Iterator[tuple[list[Gap], list[Monomial]]]:
        """Gaps that each remove one unknown, until a sum of squares is left."""
        self.tries += 1
        spend(len(rest) / 4)
        if not depth:
            if self._is_sum_of_squares(rest):
                yield [], []
            return
        stubborn = [unknown for unknown in rest if unknown and not self._factors(unknown)]
        for unknown in stubborn[:2] or [u for u in rest if u and (depth == 1 or rest[u] < 0)]:
            for gap, own in numbers.items():
                if own.get(unknown, 0) * rest[unknown] > 0 and self.tries < _MAX_TRIES:
                    ratio = rest[unknown] / own[unknown]
                    less = {u: rest.get(u, 0) - ratio * own.get(u, 0) for u in rest | own}
                    less = {u: value for u, value in less.items() if value}
                    for used, unknowns in self._eliminations(less, numbers, depth - 1):
                        yield [gap, *used], [unknown, *unknowns]

    def _is_sum_of_squares(self, rest: dict[Monomial, fmpq]) -> bool:
        form: dict[tuple[Term, Term], fmpq] = {}
        for unknown, value in rest.items():
            if unknown and (factors := self._factors(unknown)):
                u, v, _ = factors
                form[u, v] = form[v, u] = value if u == v else value / 2
            elif value < 0 or not self.context.has_signs(single(unknown), f.NONNEGATIVE):
                return False
        while form:
            u = min(form)[0]
            if (pivot := form.get((u, u), 0)) <= 0:
                return False
            row = {b: value for (a, b), value in form.items() if a == u}
            for a in row:
                for b in row:
                    form[a, b] = form.get((a, b), 0) - row[a] * row[b] / pivot
            form = {pair: value for pair, value in form.items() if value}
        return True

    def _solved(
        self, sample: Sample, gaps: list[Gap], unknowns: list[Monomial]
    ) -> Iterator[Combination]:
        """The multipliers as formulas, by elimination with pivots that the sample shows."""
        context = self.context
        unknowns = unknowns or list(dict.fromkeys(u for gap in gaps for u in self.vectors[gap]))
        sides = [*(self.vectors[gap] for gap in gaps), self.target]
        rows = [[side.get(unknown, NIL) for side in sides] for unknown in unknowns]
        solved: dict[int, list[Poly]] = {}
        while len(solved) < len(gaps):
            pivots = [
                (sum(map(bool, row[:-1])), entry.term.weight, place, k)
                for place, row in enumerate(rows)
                for k, entry in enumerate(row[:-1])
                if entry and sample.value(entry)
            ]
            if not pivots:
                return
            *_, place, k = min(pivots)
            scale = context.reciprocal(rows[place][k])
            pivot = [simplest(context, context.product(entry, scale)) for entry in rows.pop(place)]
            for row in (row for row in (*rows, *solved.values()) if row[k]):
                row[:] = [
                    simplest(context, a - context.product(row[k], b)) for a, b in zip(row, pivot)
                ]
            solved[k] = pivot
        yield [(solved[k][-1], gap) for k, gap in enumerate(gaps) if gap.poly != UNIT]

    def _with_squares(self, sample: Sample, combination: Combination) -> Combination:
        """Completes a square in one vector after another, the plainest coefficient first."""
        context, rest = self.context, self.poly
        for multiplier, gap in combination:
            rest = rest - context.product(multiplier, gap.poly)
        for _ in range(8):
            parts = ((self._factors(u), simplest(context, c)) for u, c in _vector(rest).items())
            form = {factors: scale for factors, scale in parts if factors and scale}
            pivots = [own for own in form if own[0] == own[1] and sample.value(form[own]) > 0]
            if not pivots:
                break
            u, _, k = pivot = min(pivots, key=lambda own: form[own].term.weight)
            others = [
                t.mul((scale * Fraction(1, 2)).term, b if a == u else a)
                for (a, b, _), scale in form.items()
                if a != b and u in (a, b)
            ]
            vector = t.add(t.mul(form[pivot].term, u), *others) if others else u
            if not definedness.is_defined(context, context.normal(vector)):
                break
            multiplier = context.reciprocal(form[pivot]) if others else form[pivot]
            combination = [*combination, (multiplier, square := self._square(vector, k))]
            rest = rest - context.product(multiplier, square.poly)
        return combination
