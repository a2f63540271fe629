"""Sums of rational multiples of monomials, whose atoms are terms. No fact is used here.

Exponents may be negative: 1/(1 + x) is the atom 1 + x to the power −1. They may be fractions on
`exp` and `abs` atoms: e^(x/2) and √x are exp(x) and abs(x) to the power ½.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from fractions import Fraction
from functools import lru_cache
from math import gcd, lcm

import flint

from symcheck.prover.budget import spend
from symcheck.terms import term as t
from symcheck.terms.term import Number, Term, add, exact, mul, num, power

Monomial = tuple[tuple[Term, Number], ...]  # sorted by atom; no exponent is 0

_MAX_FACTORED_DEGREE = 48
_MAX_FACTORED_TERMS = 400


def times(a: Monomial, b: Monomial) -> Monomial:
    if not a or not b:
        return a or b
    powers = dict(a)
    for atom, exponent in b:
        if total := powers.get(atom, 0) + exponent:
            powers[atom] = total if type(total) is int else exact(total)
        else:
            del powers[atom]
    return tuple(sorted(powers.items()))


def raised(monomial: Monomial, exponent: Number) -> Monomial:
    return tuple((atom, exact(own * exponent)) for atom, own in monomial) if exponent else ()


def without(monomial: Monomial, *atoms: Term) -> Monomial:
    return tuple(pair for pair in monomial if pair[0] not in atoms)


def as_term(monomial: Monomial) -> Term:
    return mul(*(power(atom, exponent) for atom, exponent in monomial))


class Poly:
    """An immutable polynomial."""

    __slots__ = ("_term", "terms")

    def __init__(self, terms: dict[Monomial, Number]) -> None:
        self.terms = terms
        self._term: Term | None = None

    @property
    def term(self) -> Term:
        if self._term is None:
            spend(len(self.terms))
            parts = ((num(c), *(power(*pair) for pair in m)) for m, c in self.terms.items())
            self._term = add(*(mul(*factors) for factors in parts))
        return self._term

    @property
    def constant(self) -> Number | None:
        """The value, if it is a plain number."""
        return self.terms.get((), 0) if len(self.terms) == (() in self.terms) else None

    @property
    def offset(self) -> Number:
        return self.terms.get((), 0)

    @property
    def atoms(self) -> list[Term]:
        return sorted({atom for monomial in self.terms for atom, _ in monomial})

    @property
    def single(self) -> tuple[Monomial, Number] | None:
        return next(iter(self.terms.items())) if len(self.terms) == 1 else None

    def __iter__(self) -> Iterator[tuple[Monomial, Number]]:
        return iter(self.terms.items())

    def __bool__(self) -> bool:
        return bool(self.terms)

    def __len__(self) -> int:
        return len(self.terms)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Poly) and self.terms == other.terms

    def __hash__(self) -> int:
        return hash(self.term)

    def __repr__(self) -> str:
        return repr(self.term)

    def __add__(self, other: Poly | Number) -> Poly:
        return summed((self, other if isinstance(other, Poly) else constant(other)))

    def __neg__(self) -> Poly:
        return self * -1

    def __sub__(self, other: Poly | Number) -> Poly:
        return self + -other

    def __mul__(self, other: Poly | Number) -> Poly:
        if not isinstance(other, Poly):
            if other == 1:
                return self
            return Poly({m: exact(c * other) for m, c in self.terms.items()} if other else {})
        width = sum(len(next(iter(part.terms), ())) for part in (self, other))
        spend(len(self.terms) * len(other.terms) * (1 + width // 8))
        result: dict[Monomial, Number] = {}
        for left, a in self.terms.items():
            for right, b in other.terms.items():
                monomial = times(left, right)
                result[monomial] = result.get(monomial, 0) + a * b
        return Poly({m: c for m, c in result.items() if c})

    def collect(self, wanted: Callable[[Term], bool]) -> dict[Monomial, Poly]:
        """The coefficient of each product of wanted atoms."""
        groups: dict[Monomial, dict[Monomial, Number]] = {}
        chosen = {atom for atom in self.atoms if wanted(atom)}
        for monomial, c in self:
            key = tuple(pair for pair in monomial if pair[0] in chosen)
            groups.setdefault(key, {})[tuple(p for p in monomial if p[0] not in chosen)] = c
        return {key: Poly(terms) for key, terms in groups.items()}

    def by(self, *variables: Term) -> dict[Monomial, Poly]:
        """Split each monomial into what depends on the variables and what does not."""
        return self.collect(lambda atom: not atom.free.isdisjoint(variables))

    def linear_in(self, variable: Term) -> tuple[Poly, Poly] | None:
        """(a, b) such that this is a·variable + b."""
        groups = self.by(variable)
        slope, rest = groups.pop(((variable, 1),), NIL), groups.pop((), NIL)
        return None if groups else (slope, rest)


def constant(value: Number) -> Poly:
    return Poly({(): exact(value)} if value else {})


def single(monomial: Monomial, coefficient: Number = 1) -> Poly:
    return Poly({monomial: coefficient})


def atomic(atom: Term, exponent: Number = 1) -> Poly:
    return Poly({((atom, exact(exponent)),) if exponent else (): 1})


NIL, UNIT = constant(0), constant(1)


def summed(parts: Iterable[Poly]) -> Poly:
    result: dict[Monomial, Number] = {}
    for part in parts:
        if not result:
            result.update(part.terms)
            continue
        for monomial, c in part.terms.items():
            if total := result.get(monomial, 0) + c:
                result[monomial] = total
            else:
                del result[monomial]
    return Poly(result)


@lru_cache(maxsize=1 << 14)
def read(term: Term) -> Poly:
    """The polynomial whose `term` this is. Only for terms in normal form."""
    terms: dict[Monomial, Number] = {}
    for part in term.args if isinstance(term, t.Add) else (term,):
        factors = part.args if isinstance(part, t.Mul) else (part,)
        pairs = (
            (f.arg, f.exponent) if isinstance(f, t.Pow) else (f, 1)
            for f in factors
            if not isinstance(f, t.Num)
        )
        if coefficient := next((f.value for f in factors if isinstance(f, t.Num)), 1):
            terms[tuple(sorted(pairs))] = coefficient
    result = Poly(terms)
    result._term = term
    return result


def content(poly: Poly) -> Fraction:
    """The number to divide by for coprime integer coefficients, the leading one positive."""
    values = poly.terms.values()
    size = Fraction(gcd(*(c.numerator for c in values)), lcm(*(c.denominator for c in values)))
    return size if poly.terms[max(poly.terms)] > 0 else -size


def primitive(poly: Poly) -> Poly:
    return poly * (1 / content(poly)) if poly else poly


@dataclass(frozen=True)
class Factored:
    """coefficient · Π baseᵉ, where a base is an atom or a primitive sum without denominators."""

    coefficient: Number
    powers: Monomial = ()

    def __mul__(self, other: Factored) -> Factored:
        product = self.coefficient * other.coefficient
        return Factored(product, times(self.powers, other.powers) if product else ())

    def __pow__(self, exponent: int) -> Factored:
        size = max(abs(self.coefficient.numerator), self.coefficient.denominator).bit_length() - 1
        spend(size * abs(exponent) / 8)
        return Factored(Fraction(self.coefficient) ** exponent, raised(self.powers, exponent))


def factor(poly: Poly) -> Factored:
    """Split a polynomial whose denominators are plain atoms into irreducible factors."""
    if len(poly) <= 1:
        monomial, coefficient = poly.single or ((), 0)
        return Factored(coefficient, monomial)
    spend(3 * len(poly))
    term = poly.term
    return _factor(term)


@lru_cache(maxsize=1 << 13)
def _factor(term: Term) -> Factored:
    poly = read(term)
    atoms = poly.atoms
    rows = [[powers.get(atom, 0) for atom in atoms] for powers in map(dict, poly.terms)]
    columns = list(zip(*rows))
    lowest = [min(column) for column in columns]
    steps = [lcm(*((e - low).denominator for e in col)) for col, low in zip(columns, lowest)]
    degrees = (tuple(int((e - low) * s) for e, low, s in zip(row, lowest, steps)) for row in rows)
    coefficient, pieces = _irreducible(dict(zip(degrees, poly.terms.values())))
    powers = {atom: exact(low) for atom, low in zip(atoms, lowest) if low}
    for piece, multiplicity in pieces:
        terms = {
            tuple((a, exact(Fraction(e, s))) for a, e, s in zip(atoms, row, steps) if e): c
            for row, c in piece.items()
        }
        scale = content(Poly(terms))
        coefficient *= scale**multiplicity
        parts = ((num(c / scale), *(power(*pair) for pair in m)) for m, c in terms.items())
        powers[add(*(mul(*factors) for factors in parts))] = multiplicity
    return Factored(exact(coefficient), tuple(sorted(powers.items())))


Dense = dict[tuple[int, ...], Number]


def _irreducible(poly: Dense) -> tuple[Number, list[tuple[Dense, int]]]:
    columns = list(zip(*poly))
    # a·x + b is irreducible if a or b is one monomial: the common factors are gone already.
    linear = any(max(col) == 1 and sum(col) in (1, len(col) - 1) for col in columns)
    if linear or len(poly) > _MAX_FACTORED_TERMS or max(map(sum, poly)) > _MAX_FACTORED_DEGREE:
        return 1, [(poly, 1)]
    ring = flint.fmpq_mpoly_ctx.get(("x", len(columns)))
    whole = ring.from_dict({m: flint.fmpq(c.numerator, c.denominator) for m, c in poly.items()})
    coefficient, factors = whole.factor()

    def number(value: flint.fmpq) -> Number:
        return exact(Fraction(int(value.p), int(value.q)))

    return number(coefficient), [
        ({tuple(map(int, m)): number(c) for m, c in piece.to_dict().items()}, int(multiplicity))
        for piece, multiplicity in factors
    ]
