"""Which trials to run, in order. The first few suit most claims; later ones look in corners."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import count
from random import Random

from flint import fmpq

from symcheck.claim import Claim, Relation
from symcheck.evaluator.sampling.problem import Problem
from symcheck.evaluator.sampling.random_values import (
    GENERIC,
    POSITIVE,
    UNIT,
    Pool,
    Style,
    pool,
    scaled,
    signed,
)
from symcheck.evaluator.search.findings import BETWEEN_STATEMENTS
from symcheck.evaluator.search.trials import Aim, Trial

SMALL = pool(0, 1, -1, 2, -2, 3)
_SPECIAL = (*pool(0, 0, 1, 1, -1), fmpq(1, 2))
_SIZES = ((3, 2, 2), (2, 3, 2), (2, 2, 3), (1, 1, 1), (2, 1, 3), (2, 2, 2), (1, 2, 1), (3, 3, 1))
_LARGE_WORK = 6_000_000
_CORNER_WORK = 16_000


_ORDINARY = (
    Style((3, 2, 2), GENERIC, outcomes=2, is_iid=True),
    Style((2, 3, 1), POSITIVE, "definite", outcomes=3),
    Style((2, 2, 2), UNIT, outcomes=2, are_alike=True),
    Style((3, 2, 1), scaled(UNIT, fmpq(1, 4)), outcomes=2, is_iid=True),
    Style((1, 1, 1), POSITIVE, outcomes=4),
    Style((4, 2, 3), scaled(POSITIVE, 5), "definite", outcomes=3, is_iid=True),
    Style((2, 1, 1), SMALL, at_bounds=True, outcomes=2, is_iid=True),
)
_EXPONENTS = (1, -1, 2, -2, 3, -3, 6, -6, 12, -12, 40, -40, 300, -300)
_LENGTHS = (4, 0, 5, 7, 12, 6, 0, 25, 9, 60, 130, 10**6, 2000)


def ordinary() -> Iterator[Trial]:
    """Generic points, in styles that between them lie in the domain of most lines."""
    for seed in count():
        style = _ORDINARY[seed % len(_ORDINARY)]
        if seed >= len(_ORDINARY):
            style = replace(style, sizes=Random(seed).choice(_SIZES))
        aim = Aim.PREMISE if seed < 5 else (Aim.NOTHING, Aim.PREMISE, Aim.DOMAIN)[seed % 3]
        yield Trial(style, aim, seed, uses_closed_forms=seed % len(_ORDINARY) == 6)


def large() -> Trial:
    """For a claim whose sizes are large numbers: small integers keep it affordable."""
    return Trial(Style((1,), pool(1, 2, 3, 4, 5, 6, 7), work=_LARGE_WORK), Aim.PREMISE)


def level(seed: int) -> Trial:
    """A point with much symmetry, where an optimum tends to exist and to be rational."""
    values = pool(*((0,), (1,), (1, 2), (0, 1, -1))[seed % 4])
    sizes = ((2, 1), (1, 1), (1, 2), (4, 1))[seed // 4 % 4]
    return Trial(Style(sizes, values, is_balanced=True, optimising_work=4_000), Aim.PREMISE, seed)


def corner(claim: Claim, problem: Problem, seed: int) -> Trial:
    """A point of one of the kinds that generic ones miss."""
    chance = Random(-seed - 1)
    style = Style(
        chance.choice(_SIZES),
        chance.choice((GENERIC, GENERIC, POSITIVE, UNIT, SMALL)),
        chance.choice(("any", "any", "any", "definite", "singular")),
        outcomes=chance.choice((2, 2, 3, 4)),
        is_iid=chance.random() < 0.3,
        are_alike=chance.random() < 0.2,
        precision=512,
        work=_CORNER_WORK,
        optimising_work=8_000,
    )
    aims = [Aim.PREMISE, Aim.CONCLUSION] if claim.relation == Relation.IFF else [Aim.PREMISE]
    aim, turn, is_closed = chance.choice(aims), seed // 10, False
    match seed % 10:
        case 0:
            style = replace(style, values=SMALL, at_bounds=turn % 2 == 1)
            if turn % 3 == 2:  # empty sums; a dimension becomes 1
                style = replace(style, sizes=(0,), scalars=_SPECIAL)
        case 1:
            values = pool(*((0,), (1,), (-1,), (0, 1), (2,))[turn]) if turn < 5 else _SPECIAL
            style, is_closed = replace(style, values=values, at_bounds=turn > 5), turn < 8
        case 2 | 7:
            aim, is_closed = Aim.EDGE, turn % 4 == 1
        case 3:
            aim, is_closed = Aim.FAILURE, turn % 2 == 1
        case 4:
            style = replace(style, values=_near_constants(problem, chance))
        case 5:
            sizes = _unusual_sizes(problem, turn, chance)
            style = replace(style, sizes=sizes, scalars=_SPECIAL if 0 in sizes else ())
        case 6:
            extreme = scaled(style.values, fmpq(10) ** _EXPONENTS[turn % len(_EXPONENTS)])
            is_mixed = len(problem.variables) > 2 and chance.random() < 0.7
            style = replace(style, values=(*extreme, *style.values * is_mixed))
        case 8:
            if claim.relation not in BETWEEN_STATEMENTS:
                style, aim = replace(style, values=GENERIC), Aim.DOMAIN
            style = replace(style, precision=4096 if turn == 1 else 1024, at_bounds=turn % 2 == 0)
        case 9:
            style = replace(
                style, scalars=pool(0) if turn < 2 else _SPECIAL, sizes=_SIZES[turn % 8]
            )
    return Trial(style, aim, seed, is_closed)


def _near_constants(problem: Problem, chance: Random) -> Pool:
    if not problem.constants:
        return signed(pool(5, 10, 30, 100, 1000))
    constant = chance.choice(problem.constants)
    near = (constant, constant + 1, constant - 1, 2 * constant, constant / 2, 1 / constant)
    return (*signed(near), constant, constant, constant * constant + 1, *pool(0, 1))


def _unusual_sizes(problem: Problem, turn: int, chance: Random) -> tuple[int, ...]:
    """Empty sums, long sums, and lengths just past a constant."""
    beyond = [abs(int(c.p)) + step for c in problem.constants if c.q == 1 for step in (0, 1, 2)]
    size = (
        chance.choice(beyond)
        if beyond and turn % 2
        else _LENGTHS[turn // (1 + bool(beyond)) % len(_LENGTHS)]
    )
    sizes = [size, *(chance.randint(1, 3) for _ in problem.sizes[1:])]
    chance.shuffle(sizes)
    return tuple(sizes)
