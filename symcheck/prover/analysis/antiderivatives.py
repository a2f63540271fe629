"""Guesses an antiderivative as a combination of terms like the integrand's.

`integrals` checks the guess by differentiating it. It relies on one thing: nothing is divided by
here unless it is known not to be 0.
"""

from __future__ import annotations

from collections.abc import Iterator
from fractions import Fraction
from itertools import islice, product
from typing import TYPE_CHECKING

from symcheck.prover.normal import algebra
from symcheck.prover.normal.polynomial import NIL, Monomial, Poly, as_term, read, single, summed
from symcheck.terms import formulas as f
from symcheck.terms import term as t
from symcheck.terms.differentiate import differentiate
from symcheck.terms.term import ONE, Term

if TYPE_CHECKING:
    from symcheck.prover.context import Context

_MAX_CANDIDATES = 60
_HALF = Fraction(1, 2)


def guess(context: Context, body: Poly, x: Term) -> Poly | None:
    proposed = (term for monomial in body.by(x) for term in _candidates(context, monomial, x))
    normal = dict.fromkeys(context.normal(term) for term in islice(proposed, 4 * _MAX_CANDIDATES))
    candidates = [poly for poly in normal if x in poly.term.free][:_MAX_CANDIDATES]
    slopes = [context.normal(differentiate(poly.term, x)) for poly in candidates]
    weights = _combination(context, slopes, body, x)
    if weights is None:
        return None
    return summed(context.product(weight, candidates[place]) for place, weight in weights.items())


def _candidates(context: Context, monomial: Monomial, x: Term) -> Iterator[Term]:
    degree = int(dict(monomial).get(x, 0))
    if any(
        abs(int(exponent)) > _MAX_CANDIDATES
        for atom, exponent in monomial
        if not isinstance(atom, t.Exp)
    ):
        yield t.mul(x, as_term(monomial))
        return
    below = [(atom, int(e)) for atom, e in monomial if isinstance(atom, t.Add)]
    logs = [(atom, int(e)) for atom, e in monomial if isinstance(atom, t.Log)]
    waves = [(atom.arg, abs(int(e))) for atom, e in monomial if isinstance(atom, (t.Sin, t.Cos))]
    core = tuple(
        p for p in monomial if p[0] != x and not isinstance(p[0], (t.Add, t.Log, t.Sin, t.Cos))
    )
    choices = [
        [t.power(x, e) for e in range(min(degree, 0), max(degree + 1, 0) + 1)],
        *([t.power(atom, k) for k in range(e, 1)] for atom, e in below),
        *([t.power(atom, k) for k in range(min(e, 0), max(e, 0) + 1)] for atom, e in logs),
        *(_waves(angle, sum(e for a, e in waves if a == angle)) for angle in dict(waves)),
    ]
    poles = [atom for atom, _ in below] + [x] * (degree < 0)
    yield from (x, t.mul(x, as_term(monomial)))
    for pole in poles:
        yield from (t.Log(pole), t.mul(t.Log(pole), as_term(tuple(logs))))
        yield from _arctangent(context, read(pole), x)
    yield from _error_function(context, core, x)
    for own in dict.fromkeys((as_term(core), ONE)) if below or not core else (as_term(core),):
        yield from (t.mul(own, *factors) for factors in product(*choices))
    for atom, _ in monomial:
        if isinstance(atom, (t.Erf, t.Atan, t.Apply)):
            yield t.mul(as_term(core), atom)
        if isinstance(atom, t.Apply) and atom.taken:
            yield t.Apply(atom.args, atom.name, atom.taken[1:], f.ANY)
        elif isinstance(atom, t.Erf):
            yield t.Exp(t.neg(t.power(atom.arg, 2)))
        elif isinstance(atom, t.Atan):
            yield t.Log(t.add(ONE, t.power(atom.arg, 2)))
        elif isinstance(atom, t.Log):
            yield from (t.Log(atom), t.mul(atom, atom.arg))
        elif isinstance(atom, t.Exp):
            yield atom


def _waves(angle: Term, degree: int) -> list[Term]:
    cosines = [t.power(t.Cos(angle), k) for k in range(degree + 1)]
    return [*cosines, *(t.mul(t.Sin(angle), cosine) for cosine in cosines[:-1])]


def _quadratic(poly: Poly, x: Term) -> tuple[Term, Term, Term] | None:
    groups = poly.by(x)
    a, b, c = (groups.pop(((x, e),) if e else (), NIL).term for e in (2, 1, 0))
    return None if groups or a == t.ZERO else (a, b, c)


def _arctangent(context: Context, pole: Poly, x: Term) -> Iterator[Term]:
    if coefficients := _quadratic(pole, x):
        a, b, c = coefficients
        gap = t.sub(t.mul(t.num(4), a, c), t.power(b, 2))
        if context.has_signs(context.normal(gap), f.POSITIVE):
            yield t.Atan(t.mul(t.add(t.mul(t.num(2), a, x), b), t.power(gap, -_HALF)))


def _error_function(context: Context, core: Monomial, x: Term) -> Iterator[Term]:
    exponent = context.normal(t.Log(as_term(tuple(p for p in core if isinstance(p[0], t.Exp)))))
    if (found := _quadratic(-exponent, x)) and context.has_signs(read(found[0]), f.POSITIVE):
        a, b, _ = found
        yield t.Erf(t.mul(t.add(x, t.div(b, t.mul(t.num(2), a))), t.power(a, _HALF)))


def _combination(
    context: Context, parts: list[Poly], target: Poly, x: Term
) -> dict[int, Poly] | None:
    """Weights, free of x, that make the target of the parts: by elimination."""
    lowest: dict[Term, t.Number] = {}
    for atom, exponent in (pair for poly in (*parts, target) for m in poly.terms for pair in m):
        if isinstance(atom, t.Add) and x in atom.free:
            lowest[atom] = max(lowest.get(atom, 0), -exponent)
    clearing = single(tuple(sorted(lowest.items())))
    rows: dict[Monomial, dict[int, Poly]] = {}
    for place, poly in enumerate((*parts, target)):
        for key, coefficient in algebra.tidy(context, poly * clearing).by(x).items():
            rows.setdefault(key, {})[place] = coefficient
    pending, solved = list(rows.values()), {}
    for place in range(len(parts)):
        options = sorted(
            (row for row in pending if place in row), key=lambda row: row[place].term.weight
        )
        pivot = next((row for row in options if context.has_signs(row[place], f.NONZERO)), None)
        if pivot is None:
            context.trace.wanted_signs.update((row[place].term, None) for row in options[:1])
            continue
        pending = [row for row in pending if row is not pivot]
        scale = context.reciprocal(pivot[place])
        solved[place] = pivot = {k: context.product(value, scale) for k, value in pivot.items()}
        for row in (*pending, *solved.values()):
            if row is not pivot and (factor := row.get(place)):
                for k, value in pivot.items():
                    row[k] = algebra.simplest(
                        context, row.get(k, NIL) - context.product(factor, value)
                    )
                    if not row[k]:
                        del row[k]
    if any(len(parts) in row for row in pending):
        return None
    return {place: row[len(parts)] for place, row in solved.items() if len(parts) in row}
