"""Closed forms of integrals. A closed form comes with a proof that the integral converges.

The integrand is a normal form that holds inside the range, except perhaps at a few points.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING

from symcheck.errors import Unsupported
from symcheck.prover.analysis import antiderivatives, limits
from symcheck.prover.analysis.standard_integrals import tabled
from symcheck.prover.budget import attempt
from symcheck.prover.facts import definedness, signs
from symcheck.prover.normal.polynomial import NIL, Poly, read, single
from symcheck.prover.rules import rule
from symcheck.terms import formulas as f
from symcheck.terms import term as t
from symcheck.terms.differentiate import differentiate
from symcheck.terms.regularity import Level, regular
from symcheck.terms.term import INFINITY, MINUS_INFINITY, ZERO, Term, substitute, subterms

if TYPE_CHECKING:
    from symcheck.prover.context import Context

_MAX_SUBSTITUTIONS = 3


class Divergent(Exception):
    """The integral has no value anywhere that the facts hold."""


def integrate(context: Context, body: Poly, x: t.Point, tries: int = 0) -> tuple[Poly, Poly]:
    """(v, r) such that the integral is v + ∫ r, and converges just if that of r does."""
    value, rest = NIL, NIL
    forward = signs.length_signs(context, x) == f.POSITIVE
    for monomial, coefficient in body.by(x).items():
        if forward and (own := tabled(context, monomial, x)) is not None:
            value += context.product(coefficient, own)
        else:
            rest += single(monomial) * coefficient
    if not rest:
        return value, NIL
    for method in (_by_antiderivative, *([_by_substitution] if forward else [])):
        with suppress(Unsupported):
            if (own := attempt(partial(method, context, rest, x, tries))) is not None:
                return value + own, NIL
    groups = rest.by(x)
    for monomial, coefficient in groups.items() if len(groups) > 1 else ():
        with suppress(Unsupported, Divergent):  # one part may diverge where the whole does not
            own = attempt(partial(_by_antiderivative, context, single(monomial), x, tries), 0.2)
            if own is not None:
                value += context.product(coefficient, own)
                rest -= single(monomial) * coefficient
    return value, rest


def holds_inside(context: Context, formula: Term) -> bool:
    from symcheck.prover.search import strategy

    return bool(attempt(lambda: strategy.proves(context, formula, 5), 0.2))


def approach(context: Context, x: t.Point, side: int, *around: Term) -> tuple[Term, Term]:
    """(X, a path in X) that tends to the lower (0) or upper (1) end of a forward range."""
    far, end = limits.far_point(context, x, *around), (x.lower, x.upper)[side]
    if isinstance(end, t.Infinity):
        return far, t.mul(t.num(end.sign), far)
    return far, t.add(end, t.div(t.num(1 - 2 * side), far))


@rule("an antiderivative", notable=True)
def _by_antiderivative(context: Context, body: Poly, x: t.Point, tries: int) -> Poly | None:
    """∫ F′ = F(b−) − F(a+), where F is smooth inside the range; it diverges if either is ±∞."""
    if (found := antiderivatives.guess(context, body, x)) is None:
        return None
    primitive = found.term
    if not context.is_zero(context.normal(differentiate(primitive, x)) - body):
        return None
    if not holds_inside(context, regular(primitive, x, Level.SMOOTH)):
        return None
    lower, upper = (_at_end(context, primitive, x, side) for side in (0, 1))
    if not isinstance(lower, Poly) or not isinstance(upper, Poly):
        raise Divergent
    return upper - lower


def _at_end(context: Context, primitive: Term, x: t.Point, side: int) -> limits.Value:
    end = (x.lower, x.upper)[side]
    if not isinstance(end, t.Infinity):
        there = substitute(regular(primitive, x, Level.CONTINUOUS), {x: end})
        if context.decide(there):
            return context.normal(substitute(primitive, {x: end}))
    if signs.length_signs(context, x) != f.POSITIVE:
        raise Unsupported("an integral whose limits may lie either way round")
    far, path = approach(context, x, side, primitive)
    return limits.limit(context, substitute(primitive, {x: path}), far)


@rule("a change of variable")
def _by_substitution(context: Context, body: Poly, x: t.Point, tries: int) -> Poly | None:
    """∫ f(x) dx = Σ ∫ f(φ(u))·|φ′(u)| du, for smooth monotone maps φ that tile the range."""
    for pieces in _substitutions(context, body, x) if tries < _MAX_SUBSTITUTIONS else ():
        total = NIL
        for ends, place in pieces:
            u = context.fresh(t.Point(*ends, None), body.term, place)
            path = substitute(place, {_U: u})
            moved = t.mul(substitute(body.term, {x: path}), t.Abs(differentiate(path, u)))
            value, rest = integrate(context, context.normal(moved), u, tries + 1)
            if rest:
                break
            total += value
        else:
            return total
    return None


_U = t.Var("u")
_LINE, _HALF_LINE, _UNIT = (MINUS_INFINITY, INFINITY), (ZERO, INFINITY), (ZERO, t.ONE)


def _substitutions(
    context: Context, body: Poly, x: t.Point
) -> Iterator[list[tuple[tuple[Term, Term], Term]]]:
    lower, upper = x.lower, x.upper
    parts = [part for part in subterms(body.term) if x in part.free]
    if x.args == _LINE:
        slopes = (read(part.arg).linear_in(x) for part in parts if isinstance(part, t.Exp))
        rates = [line[0].term for line in slopes if line and context.has_signs(line[0], f.NONZERO)]
        if rates and any(
            isinstance(p, (t.Add, t.Exp)) and any(t.mentions(a, t.Exp) for a in p.args)
            for p in parts[:-1]
        ):
            yield [(_HALF_LINE, t.div(t.Log(_U), rates[0]))]
        centre = next(
            filter(
                None, (_vertex(context, read(p), x) for p in parts[:-1] if isinstance(p, t.Add))
            ),
            ZERO,
        )
        yield [(_HALF_LINE, t.add(centre, _U)), (_HALF_LINE, t.sub(centre, _U))]
    elif lower == MINUS_INFINITY:
        yield [(_HALF_LINE, t.sub(upper, _U))]
    elif lower != ZERO:
        yield (
            [(_HALF_LINE, t.add(lower, _U))]
            if upper == INFINITY
            else [(_UNIT, t.add(lower, t.mul(t.sub(upper, lower), _U)))]
        )
    elif upper == INFINITY and t.power(t.Log(x), 2) in parts:
        yield [(_LINE, t.Exp(_U))]


def _vertex(context: Context, poly: Poly, x: Term) -> Term | None:
    groups = poly.by(x)
    a, b = (groups.get(((x, degree),), NIL) for degree in (2, 1))
    return t.div(b.term, (a * -2).term) if context.has_signs(a, f.NONZERO) else None


@rule("splitting the range at a kink")
def split_at_kink(context: Context, body: Poly, x: t.Point) -> Term | None:
    """∫ from a to b = ∫ from a to r + ∫ from r to b, where a ≤ r ≤ b."""
    kinks = (t.Abs, t.Sign, t.Delta, t.Power, t.Signed)
    for part in subterms(body.term):
        if not isinstance(part, kinks) or x not in part.arg.free or not part.free <= body.term.free:
            continue
        inner = context.normal(part.arg)
        if context.signs(inner) in signs.SETTLED:
            continue
        for base, _ in context.factored(inner).powers:
            line = read(base).linear_in(x)
            if (
                not line
                or not context.has_signs(line[0], f.NONZERO)
                or not definedness.is_defined(context, line[1])
            ):
                continue
            root = context.normal(t.div((-line[1]).term, line[0].term)).term
            gaps = [
                t.sub(*pair)
                for pair in ((root, x.lower), (x.upper, root))
                if not t.mentions(t.add(*pair), t.Infinity)
            ]
            unsure = [
                g for g in map(context.normal, gaps) if not context.has_signs(g, f.NONNEGATIVE)
            ]
            if not unsure and root not in x.args:
                halves = (
                    context.fresh(t.Point(*ends, None), body.term)
                    for ends in ((x.lower, root), (root, x.upper))
                )
                return t.add(*(t.Integral(substitute(body.term, {x: u}), u) for u in halves))
            context.trace.wanted_signs.update((gap.term, None) for gap in unsure)
    return None


@rule("convergence by comparison")
def converges(context: Context, body: Term, x: t.Point) -> bool:
    """An integrand that is continuous inside the range, and at each end continuous or small."""
    continuous = regular(body, x, Level.CONTINUOUS)
    if not holds_inside(context, continuous):
        return False
    for side, end in enumerate(x.args):
        if isinstance(end, t.Infinity) or not context.decide(substitute(continuous, {x: end})):
            if signs.length_signs(context, x) != f.POSITIVE:
                return False
            far, path = approach(context, x, side, body)
            moved = t.mul(substitute(body, {x: path}), differentiate(path, far))
            if not limits.is_integrable(context, moved, far):
                return False
    return True
