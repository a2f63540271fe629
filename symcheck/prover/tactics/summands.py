"""A goal about sums, means or integrals, from the same goal about one term of them."""

from collections.abc import Iterator
from itertools import permutations

from symcheck.prover.context import Context
from symcheck.prover.facts import signs
from symcheck.prover.facts.knowledge import Fact
from symcheck.prover.normal import algebra
from symcheck.prover.rules import rule
from symcheck.prover.tactics.goal import Goal
from symcheck.terms import formulas as f
from symcheck.terms import term as t
from symcheck.terms.term import INSIDE, ZERO, Term, substitute

TOTALS = ("sum", "series", "integral", "mean")
_MAX_RANGES = 4


def ranges_in(context: Context, term: Term) -> list[Term]:
    """One nameless variable for each range that the term sums over, outermost."""
    if term.op in ("add", "mul") or (term.op == "pow" and _is_repeated(term)):
        return list(dict.fromkeys(r for part in term.args for r in ranges_in(context, part)))
    found = (_range_of(context, k) for total in _as_totals(term) for k in total.args[1:])
    return list(dict.fromkeys(found))


def _is_repeated(power: Term) -> bool:
    return isinstance(power.number, int) and power.number > 0


def _as_totals(term: Term) -> Iterator[Term]:
    if term.op in TOTALS:
        yield term
    elif t.is_product(term):
        count = len(term.args[0].args) - (term.op == "entry")
        # The middle first: that is where HᵀH is a sum of squares.
        for junction in sorted(range(count), key=lambda place: abs(2 * place + 1 - count)):
            yield t.spelled_out(term, junction)


def _range_of(context: Context, variable: Term) -> Term:
    ends = (end if end.op == "infinity" else context.normal(end).term for end in variable.args)
    return Term(variable.op, tuple(ends))


def opened(context: Context, term: Term, k: Term) -> tuple[Term, Term]:
    """(g, r) such that the term is r plus the total of g over the range of k."""
    if term.op == "add":
        inside, outside = zip(*(opened(context, part, k) for part in term.args))
        return t.add(*inside), t.add(*outside)
    if term.op == "mul" or (term.op == "pow" and _is_repeated(term)):
        factors = term.args
        if term.op == "pow":
            factors = (term.args[0], t.power(term.args[0], term.number - 1))
        options = [(place, opened(context, part, k)) for place, part in enumerate(factors)]
        for place, (inner, outer) in sorted(options, key=lambda option: option[1][1] != ZERO):
            if inner != ZERO:
                others = factors[:place] + factors[place + 1 :]
                return t.mul(inner, *others), t.mul(outer, *others)
    for total in _as_totals(term):
        body, *variables = total.args
        for own in variables:
            if _range_of(context, own) == Term(k.op, k.args):
                others = tuple(other for other in variables if other != own)
                return substitute(t.total(body, *others), {own: k}), ZERO
    return ZERO, term


def at_any(context: Context, like: Term, *around: Term) -> tuple[Context, Term]:
    """An arbitrary member of a range. What holds in every outcome holds in an arbitrary one."""
    k = context.fresh(like, *around)
    if k.op != "outcome":
        return context.extended(*_existing_at(context, k)), k
    general = (fact for fact in context.facts if INSIDE in fact.formula.free)
    copies = (Fact(substitute(fact.formula, {INSIDE: k}), fact.source) for fact in general)
    return context.extended(*copies), k


def _existing_at(context: Context, k: Term) -> Iterator[Fact]:
    """A maximum or integral that exists throughout a range does so at k. No subscript shows it."""
    for leaf in context.known.leaves if k.op == "index" else ():
        if leaf.formula.op == "all" and leaf.formula.args[0].op in ("attained", "exists"):
            body, own = leaf.formula.args
            if own.op == "index" and _range_of(context, own) == _range_of(context, k):
                yield Fact(substitute(body, {own: k}), leaf.source)


def measure(context: Context, k: Term) -> Term | None:
    """The total of 1 over a range, if that is a number other than 0."""
    if k.op == "outcome":
        return t.ONE
    if any(end.op == "infinity" for end in k.args):
        return None
    size = t.sub(*reversed(k.args)) if k.op == "point" else k.args[0]
    return size if context.has_signs(context.normal(size), f.POSITIVE) else None


def total_over(body: Term, k: Term) -> Term:
    if k.op == "outcome":
        return t.call("mean", substitute(body, {k: INSIDE}), INSIDE)
    endless = k.op == "index" and k.args[0] == t.INFINITY
    return t.call("integral" if k.op == "point" else "series" if endless else "sum", body, k)


@rule("term by term")
def by_summand(context: Context, goal: Goal) -> bool:
    """r + Σₖ g(k) has a sign if every r/n + g(k) has it, or if r and every g(k) have.

    r may also be shared out in proportion to the terms of an assumed total.
    """
    if goal.allowed == f.NONZERO:
        return False
    top, below = algebra.numerator(context, goal.poly)
    forms = [goal.term, goal.poly.term, *([top.term] if below and goal.allowed == f.NULL else [])]
    for term in dict.fromkeys(forms):
        for like in ranges_in(context, term)[:_MAX_RANGES]:
            inner, k = at_any(context, like, term)
            each, rest = opened(context, term, k)
            for summand, remainder in _ways(context, each, rest, k, goal.allowed):
                if goal.shows(remainder) and goal.shows(summand, context=inner):
                    return True
    return False


def _ways(
    context: Context, each: Term, rest: Term, k: Term, allowed: f.Signs
) -> Iterator[tuple[Term, Term]]:
    def keeps(wanted: f.Signs) -> bool:
        return k.op == "outcome" or f.within(signs.of_total(context, wanted, k), wanted)

    if context.is_zero(context.normal(rest)):
        if keeps(allowed):
            yield f.signed(each, allowed), f.TRUE
        return
    if size := measure(context, k):
        yield f.signed(t.add(each, t.div(rest, size)), allowed), f.TRUE
    for atom, known in list(context.known.rewrites.items()) if keeps(allowed) else ():
        weight, others = opened(context, atom, k)  # an assumed total, such as Σp = 1
        if others == ZERO and context.has_signs(context.normal(atom), f.NONZERO):
            yield f.signed(t.add(each, t.mul(rest, t.div(weight, known.formula))), allowed), f.TRUE
    if keeps(allowed | f.NULL):
        yield f.signed(each, allowed | f.NULL), f.signed(rest, allowed)


@rule("factor by factor")
def by_factor(context: Context, goal: Goal) -> bool:
    """c·Π f = c·Π g over one range, if every f(k) = g(k)."""
    groups = goal.poly.collect(lambda atom: atom.op == "prod")
    if goal.allowed != f.NULL or len(groups) != 2 or not all(groups):
        return False
    (first, a), (second, b) = groups.items()
    if len(ranges := {_range_of(context, atom.args[1]) for atom, _ in first + second}) != 1:
        return False
    k = context.fresh(ranges.pop(), goal.term)
    left, right = (
        t.mul(*(t.power(substitute(atom.args[0], {atom.args[1]: k}), e) for atom, e in side))
        for side in (first, second)
    )
    return goal.shows(f.signed((a + b).term, f.NULL), f.equal(left, right))


@rule("splitting the range of a product")
def by_splitting_products(context: Context, goal: Goal) -> bool:
    """Π_{k<m+r} f(k) = Π_{k<m} f(k) · Π_{k<r} f(k + m), where m ≥ 0 and r ≥ 0."""
    products = [atom for atom in goal.poly.atoms if atom.op == "prod"]
    for whole, tail in permutations(products, 2):
        (body, i), (own, k) = whole.args, tail.args
        m = context.normal(t.sub(i.args[0], k.args[0]))
        if m and context.has_signs(m, f.NONNEGATIVE):
            moved = substitute(body, {i: t.add(k, m.term)})
            if context.is_zero(context.normal(t.sub(moved, own))):
                j = t.fresh_index(m.term, whole)
                split = t.mul(t.call("prod", substitute(body, {i: j}), j), tail)
                return goal.shows(f.signed(t.replace(goal.poly.term, {whole: split}), goal.allowed))
    return False
