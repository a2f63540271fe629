"""The normal form of a mean over the random symbols.

Invariant: a `mean` atom holds one monomial of random atoms, with finite sums and matrix products
moved outside it. So E[(a·X + b)²] is a²·E[X²] + 2ab·E[X] + b². Every moment is taken to exist.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from symcheck.prover.normal.polynomial import UNIT, Monomial, Poly, as_term, single, summed, times
from symcheck.prover.rules import rule
from symcheck.terms import formulas as f
from symcheck.terms import term as t
from symcheck.terms.term import INSIDE, Term, call, subterms

if TYPE_CHECKING:
    from symcheck.prover.context import Context


@rule("linearity of expectation", notable=True)
def mean(context: Context, body: Poly) -> Poly:
    """E[a·X + Y] = a·E[X] + E[Y] for a constant a, also over a finite sum; E[1] = 1."""
    groups = body.by(INSIDE).items()
    return summed(context.product(rest, _of_monomial(context, part)) for part, rest in groups)


def _of_monomial(context: Context, monomial: Monomial) -> Poly:
    if not monomial:
        return UNIT
    for atom, exponent in monomial:
        whole = t.spelled_out(atom) if t.is_product(atom) else atom
        if whole.op == "sum" and exponent > 0 and all(INSIDE not in k.free for k in whole.args[1:]):
            rest = as_term(times(monomial, ((atom, -1),)))
            names = {k: t.fresh_index(k.args[0], as_term(monomial), k) for k in whole.args[1:]}
            summand = t.mul(rest, t.substitute(whole.args[0], names))
            return context.normal(t.total(call("mean", summand, INSIDE), *names.values()))
    value = _of_independent(context, monomial)
    return context.atom(call("mean", as_term(monomial), INSIDE)) if value is None else value


def _sources(atom: Term) -> set[Term]:
    """The random symbols, and elements of random sequences, that an atom depends on."""
    if INSIDE not in atom.free:
        return set()
    if atom == INSIDE:  # an opaque atom, which may hold any random symbol
        return {atom}
    if atom.op == "random" or (atom.op == "element" and not any(map(_sources, atom.args[1:]))):
        return {atom}
    return set().union(*map(_sources, atom.args))


def _family(source: Term) -> Term:
    return next(part for part in subterms(source) if part.op == "var")


@rule("independence", notable=True)
def _of_independent(context: Context, monomial: Monomial) -> Poly | None:
    """E[f(X)·g(Y)] = E[f(X)]·E[g(Y)], where X and Y are assumed independent.

    Two elements of an independent sequence are so where their subscripts differ.
    """
    facts = [fact for fact in context.known.others.values() if fact.formula.op == "independent"]
    uses = {atom: _sources(atom) for atom, _ in monomial}
    every = set().union(*uses.values())
    for fact in facts if len(monomial) > 1 and INSIDE not in every else ():
        if not all(_family(source) in fact.formula.args for source in every):
            continue
        for seed in sorted(every):
            own = [pair for pair in monomial if seed in uses[pair[0]]]
            other = [pair for pair in monomial if pair not in own]
            left, right = (set().union(*(uses[atom] for atom, _ in side)) for side in (own, other))
            pairs = [(a, b) for a in left for b in right if _family(a) == _family(b)]
            if not other or not all(_comparable(a, b, as_term(monomial)) for a, b in pairs):
                continue
            context.trace.used(fact.source)
            result = t.mul(
                *(call("mean", single(tuple(side)).term, INSIDE) for side in (own, other))
            )
            for a, b in pairs:
                merged = t.replace(as_term(monomial), {max(a, b): min(a, b)})
                same = f.equal(a.args[1], b.args[1])
                result = f.choice(same, call("mean", merged, INSIDE), result)
            return context.normal(result)
    return None


def _comparable(a: Term, b: Term, around: Term) -> bool:
    distinct = a != b and a.op == b.op == "element" and len(a.args) == len(b.args) == 2
    return distinct and (a.free | b.free) <= around.free
