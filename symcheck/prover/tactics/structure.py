"""Goals that follow from how a term is built: squares, products, and like parts."""

from collections.abc import Iterator
from functools import reduce
from itertools import combinations, islice

from symcheck.prover.context import Context
from symcheck.prover.facts import signs
from symcheck.prover.normal.polynomial import Factored, Poly, single, summed
from symcheck.prover.rules import rule
from symcheck.prover.tactics.goal import Goal, defined_parts
from symcheck.terms import formulas as f
from symcheck.terms import term as t
from symcheck.terms.term import Term

_CONGRUENT = (
    *("exp", "log", "abs", "sign", "delta", "power", "pow", "apply", "gamma", "polygamma"),
    *("sin", "cos", "atan", "erf", "erfinv", "special", "floor", "det", "prod", "mean"),
)
_MAX_PAIRS = 6


def written_signs(context: Context, term: Term) -> f.Signs:
    """The signs that show before a term is multiplied out, as in Σ(xᵢ − x̄)² ≥ 0."""
    return context.cache.answer(("written", term), lambda: _written(context, term), f.ANY)


def _written(context: Context, term: Term) -> f.Signs:
    def of(part: Term) -> f.Signs:
        return written_signs(context, part)

    match term.op:
        case "add":
            found = reduce(signs.added, map(of, term.args))
        case "mul":
            factors = _factors(context, term)
            found = reduce(signs.multiplied, (signs.powered(of(b), e) for b, e in factors))
        case "pow" if isinstance(term.number, int):
            found = signs.powered(of(term.args[0]), term.number)
        case "sum" | "series" | "integral":
            found = signs.of_total(context, of(term.args[0]), *term.args[1:])
        case "mean":
            found = signs.added(*[of(term.args[0])] * 2)
        case _:
            found = f.ANY
    return found if found in signs.SETTLED else found & context.signs(context.normal(term))


def _factors(context: Context, product: Term) -> list[tuple[Term, int]]:
    """With equal factors joined, so that rᵢ·rᵢ is seen as a square."""
    counts: dict[Term, tuple[Term, int]] = {}
    pending = list(product.args)
    for part in pending:
        if part.op == "mul":
            pending += part.args
        else:
            key = context.normal(part).term
            counts[key] = part, counts.get(key, (part, 0))[1] + 1
    return list(counts.values())


@rule("signs as written")
def by_written_signs(context: Context, goal: Goal) -> bool:
    """A square is not negative, nor is a sum, mean or product of terms that are not."""
    return goal.allowed != f.NULL and f.within(written_signs(context, goal.term), goal.allowed)


@rule("parts in separate variables")
def by_separate_parts(context: Context, goal: Goal) -> bool:
    """p + q is 0, or not negative, if p and q each are. Tried where they share no variable."""
    groups: list[tuple[frozenset[Term], Poly]] = []
    for monomial, coefficient in goal.poly if goal.allowed & f.NULL else ():
        part = single(monomial, coefficient)
        linked = [group for group in groups if group[0] & part.term.free]
        groups = [group for group in groups if not group[0] & part.term.free]
        free = part.term.free.union(*(own for own, _ in linked))
        groups.append((free, summed([part, *(own for _, own in linked)])))
    return len(groups) > 2 and goal.shows(
        *(f.signed(part.term, goal.allowed) for _, part in groups)
    )


@rule("the signs of the factors")
def by_factors(context: Context, goal: Goal) -> bool:
    """A product has the product of its factors' signs; a divisor is not 0."""
    value = context.factored(goal.poly)
    if len(value.powers) == 1 and value.powers[0][1] == 1:
        return False
    if goal.allowed == f.NULL:
        return any(goal.shows(f.signed(b, f.NULL)) for b, e in value.powers if e > 0)
    if goal.allowed == f.NONZERO:
        return bool(value.coefficient) and goal.shows(
            *(f.signed(base, f.NONZERO) for base, e in value.powers if e > 0)
        )
    found, pending = signs.of_product(context, Factored(value.coefficient)), []
    for base, exponent in value.powers:
        own = signs.powered(signs.of_base(context, base), exponent)
        if f.within(own, goal.allowed) or f.within(own, f.flipped(goal.allowed)):
            found = signs.multiplied(found, own)
        else:
            pending.append((base, exponent))
    for base, exponent in pending:
        if exponent % 2 != 1:
            if not goal.shows(f.signed(base, f.NONZERO)):
                return False
            continue
        wanted = goal.allowed if exponent > 0 else f.NONNEGATIVE
        options = [wanted, f.flipped(wanted)]
        if base == pending[-1][0]:
            options = [options[not found & f.POSITIVE]]
        if (own := next((s for s in options if goal.shows(f.signed(base, s))), 0)) == 0:
            return False
        found = signs.multiplied(found, signs.powered(own, exponent))
    return f.within(found, goal.allowed)


@rule("an increasing function of both sides")
def by_monotony(context: Context, goal: Goal) -> bool:
    """a − b has the sign of exp a − exp b, and for positive a and b of log a − log b or a² − b²."""
    same = signs.equivalent(context, goal.poly)
    if same is not None and goal.shows(f.signed(same.term, goal.allowed)):
        return True
    written = sides(goal.term)
    if not written:
        return False
    (a, b), kinds = written, {atom.op for atom in goal.poly.atoms}
    possible = (
        written_signs(context, a) | written_signs(context, b) if kinds & {"abs", "exp"} else f.ANY
    )
    changed = []
    if "abs" in kinds and f.within(possible, f.NONNEGATIVE):
        changed.append(t.sub(t.power(a, 2), t.power(b, 2)))
    if "exp" in kinds and possible == f.POSITIVE:
        changed.append(t.sub(t.call("log", a), t.call("log", b)))
    if "log" in kinds and "exp" not in (a.op, b.op) and "log" in (a.op, b.op):
        changed.append(t.sub(t.call("exp", a), t.call("exp", b)))
    return any(goal.shows(f.signed(term, goal.allowed)) for term in changed)


def sides(term: Term) -> tuple[Term, Term] | None:
    """(a, b), if the term was written a − b."""
    if term.op == "mul" and len(term.args) == 2 and t.MINUS_ONE in term.args:
        inner = sides(
            next(part for part in term.args if part != t.MINUS_ONE or term.args[0] == term.args[1])
        )
        return inner and (inner[1], inner[0])
    for a, b in (term.args, term.args[::-1]) if term.op == "add" and len(term.args) == 2 else ():
        if b.op == "num" or (b.op == "mul" and len(b.args) == 2 and t.MINUS_ONE in b.args):
            return a, t.neg(b) if b.op == "num" else max(b.args, key=lambda p: p != t.MINUS_ONE)
    return None


@rule("equal parts")
def by_equal_parts(context: Context, goal: Goal) -> bool:
    """f(a) may stand for f(b) where a = b."""
    for term in (goal.term, goal.poly.term):
        for a, b, same in islice(_like_parts(context, term), _MAX_PAIRS):
            if goal.shows(same):
                return goal.shows(f.signed(t.replace(term, {a: b}), goal.allowed))
    return False


def _like_parts(context: Context, term: Term) -> Iterator[tuple[Term, Term, Term]]:
    parts = [part for part in defined_parts(term, context) if part.op in _CONGRUENT]
    for a, b in combinations(parts, 2):
        if (a.op, a.data, len(a.args)) != (b.op, b.data, len(b.args)) or a.free != b.free:
            continue
        if not t.mentions(a, *t.BINDERS) and not context.known.has_equations:
            continue  # without a binder or an equation, the normal form would have joined them
        if context.normal(a) != context.normal(b) and (same := _same_arguments(context, a, b)):
            yield a, b, same


def _same_arguments(context: Context, a: Term, b: Term) -> Term | None:
    if a.op == "mean":
        return None
    if a.op in ("prod", "matrix"):
        pairs = zip(a.args[1:], b.args[1:])
        names = [(i, j, context.fresh(i, a, b)) for i, j in pairs]
        left = t.substitute(a.args[0], {i: k for i, _, k in names})
        right = t.substitute(b.args[0], {j: k for _, j, k in names})
        if any(context.normal(i.args[0]) != context.normal(j.args[0]) for i, j, _ in names):
            return None
        return f.for_all(f.equal(left, right), *(k for _, _, k in names))
    found = []
    for x, y in zip(a.args, b.args):
        if "matrix" not in (x.op, y.op):
            found.append(f.equal(x, y))
        elif x.op == y.op and (same := _same_arguments(context, x, y)):
            found.append(same)
        else:
            return None
    return f.both(*found)


@rule("one sign or the other")
def by_sign_or_contradiction(context: Context, goal: Goal) -> bool:
    """p ≠ 0 if p > 0, if p < 0, or if p = 0 contradicts the facts; p > 0 if p ≥ 0 and p ≠ 0."""
    if goal.allowed == f.POSITIVE and goal.shows(f.signed(goal.term, f.NONNEGATIVE)):
        return goal.shows(f.FALSE, context=context.assume(f.signed(goal.term, f.NULL)))
    if goal.allowed != f.NONZERO:
        return False
    return goal.shows(f.FALSE, context=context.assume(f.signed(goal.term, f.NULL))) or any(
        goal.shows(f.signed(goal.term, sign)) for sign in (f.POSITIVE, f.NEGATIVE)
    )


@rule("both inequalities")
def by_squeezing(context: Context, goal: Goal) -> bool:
    """p = 0 if p ≥ 0 and p ≤ 0."""
    possible = context.signs(goal.poly)
    if goal.allowed != f.NULL or possible & f.NONZERO == f.NONZERO:
        return False
    return goal.shows(f.signed(goal.term, f.flipped(possible) | f.NULL))
