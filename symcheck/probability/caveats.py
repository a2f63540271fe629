"""What a claim about laws takes for granted, and when a finite counterexample says nothing."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

import sympy
from sympy import Basic, S
from sympy.core.function import AppliedUndef
from sympy.core.relational import Relational

from symcheck.claim import Claim
from symcheck.language import build
from symcheck.language.nodes import Diff, Notation
from symcheck.language.notation import Named, meaning
from symcheck.language.tree import free_symbols
from symcheck.probability.models import point_of
from symcheck.probability.nodes import Average, Divergence, Integrated, Summary, may_vanish, parts
from symcheck.probability.spaces import Space, Weighted
from symcheck.probability.variables import Ranging


def _lines(claim: Claim) -> tuple[Basic, ...]:
    return (*claim.defined, claim.before, claim.after, *claim.assumptions)


def _every_part(lines: Iterable[Basic]) -> list[Basic]:
    return [part for line in lines for part in parts(line)]


def with_background(claim: Claim) -> Claim:
    """A variable lies in its space, and a law with zeros is not 0 everywhere."""
    free = frozenset().union(*map(free_symbols, _lines(claim)))
    ranging = sorted((symbol for symbol in free if isinstance(symbol, Ranging)), key=str)
    known = [need for symbol in ranging for need in symbol.space.holding(symbol)]
    for part in _every_part(_lines(claim)):
        total = part.base if isinstance(part, sympy.Pow) and part.exp == -1 else None
        if _is_whole_total(total) and may_vanish(total) and free_symbols(total) <= free:
            known.append(build.relation(sympy.Gt, total, S.Zero))
    added = tuple(fact for fact in dict.fromkeys(known) if fact not in claim.assumptions)
    return replace(claim, assumptions=(*claim.assumptions, *added)) if added else claim


def _is_whole_total(node: Basic | None) -> bool:
    bound: list[Basic] = []
    while type(node) is Integrated:
        bound, node = [*bound, *node.args[1]], node.args[0]
    return bool(bound) and len(point_of(node)) == len(bound)


def notes(claim: Claim) -> Iterator[str]:
    """What a proof over a space with an unknown measure assumes."""
    every = _every_part((claim.before, claim.after))
    if not any(map(_has_unknown_measure, every)):
        return
    yield "the sums and integrals are taken to converge absolutely"
    slopes = (part for part in every if isinstance(part, Diff))
    if any(any(map(_has_unknown_measure, parts(slope))) for slope in slopes):
        yield "derivatives are taken to pass under them, on a support that does not move"


def _has_unknown_measure(part: Basic) -> bool:
    spaces = part.args[2] if isinstance(part, Integrated) else ()
    return any(isinstance(space, Weighted) or space.is_unnamed for space in spaces)


def objection(claim: Claim) -> str:
    """Why a counterexample with finitely many members may not carry over to densities.

    It does if a variable's values only tell its members apart, since each member then widens into
    an interval. It also does if every integrand is linear in the density, since each member then
    narrows to a peak. Else the step may rest on the measure, as integration by parts does.
    """
    every = _every_part(_lines(claim))
    integrals = [part for part in every if isinstance(part, Integrated)]
    uses: dict[Basic, list[tuple[Integrated, Basic]]] = {}
    for node in (node for node in integrals if not isinstance(node, Summary)):
        for variable, space in node.over:
            uses.setdefault(space, []).append((node, variable))
    densities = [space for space in uses if isinstance(space, Weighted) and not space.is_discrete]
    for space in densities:
        numeric = any(_is_numeric(node.args[0], x) for node, x in uses[space])
        jumps = any(
            isinstance(p, Relational) and x in free_symbols(p)
            for n, x in uses[space]
            for p in parts(n)
        )
        if jumps or numeric and any(_order(node, x) != 1 for node, x in uses[space]):
            return _ON_THE_MEASURE
    ordinary = [part for part in every if isinstance(part, sympy.Integral)]
    ordinary += [n for n in integrals if any(map(_is_ordinary, n.args[2]))]
    for node in ordinary if densities else ():
        if any(map(point_of, parts(node))):
            return _ON_THE_MEASURE
    return ""


def _is_ordinary(space: Space) -> bool:
    return not (space.is_discrete or isinstance(space, Weighted))


_ON_THE_MEASURE = (
    "it fails for a law on finitely many points, but may hold for densities: "
    "give the variable its range, or the law its name"
)


def _is_numeric(body: Basic, x: Basic) -> bool:
    """Whether x is anything but a whole argument of unknown functions."""
    if body == x:
        return True
    if x not in free_symbols(body):
        return False
    inner = body.args[:1] if isinstance(body, Named) else body.args
    return any(_is_numeric(a, x) for a in inner if a != x or not isinstance(body, AppliedUndef))


def _order(node: Integrated, x: Basic) -> int | None:
    if isinstance(node, Average | Divergence):
        return _homogeneity(node.integrand, x)
    return _homogeneity(node.args[0], x)


def _homogeneity(body: Basic, x: Basic) -> int | None:
    """The power of c by which the body grows if every density of x does so by c, at that point."""
    if x not in free_symbols(body):
        return 0
    if point := point_of(body):
        return int(x in point)
    if isinstance(body, Integrated) and not isinstance(body, Summary):
        return _order(body, x)
    if isinstance(body, Notation):
        return _homogeneity(meaning(body), x)
    if isinstance(body, Diff) and body.args[1] == x:
        return None
    orders = [_homogeneity(arg, x) for arg in body.args]
    known = [order for order in orders if order is not None]
    if len(known) < len(orders):
        return None
    if isinstance(body, sympy.Mul):
        return sum(known)
    if isinstance(body, sympy.Pow) and body.exp.is_Integer:
        return known[0] * int(body.exp)
    if isinstance(body, sympy.Add):
        return known[0] if len(set(known)) == 1 else None
    if isinstance(body, Diff | sympy.Sum | sympy.MatrixExpr):
        return known[0] if known else 0
    return None if any(known) else 0
