"""Which trials to run, in order. The first few suit most claims; later ones look in corners."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import count
from random import Random

from flint import fmpq

from symcheck.claim import Claim, Relation
from symcheck.evaluator.drawing import GENERIC, POSITIVE, UNIT, Pool, Style, pool, scaled, signed
from symcheck.evaluator.problem import Problem
from symcheck.evaluator.trials import Aim, Trial

SMALL = pool(0, 1, -1, 2, -2, 3)
_SPECIAL = (*pool(0, 0, 1, 1, -1), fmpq(1, 2))
_SIZES = ((3, 2, 2), (2, 3, 2), (2, 2, 3), (1, 1, 1), (2, 1, 3), (2, 2, 2), (1, 2, 1), (3, 3, 1))
_LARGE_WORK = 40_000


def ordinary() -> Iterator[Trial]:
    """Generic points, in styles that between them lie in the domain of most lines."""
    styles = (
        Style((3, 2, 2), GENERIC, outcomes=3),
        Style((2, 3, 1), POSITIVE, "definite", outcomes=2, is_iid=True),
        Style((2, 2, 2), UNIT, outcomes=4),
        Style((3, 2, 1), scaled(UNIT, fmpq(1, 4)), outcomes=2, is_iid=True),
        Style((1, 1, 1), POSITIVE, outcomes=2),
        Style((4, 2, 3), scaled(POSITIVE, 5), "definite", outcomes=3, is_iid=True),
        Style((2, 1, 1), SMALL, at_bounds=True, outcomes=2, is_iid=True),
    )
    for seed in count():
        style = styles[seed % len(styles)]
        if seed >= len(styles):
            style = replace(style, sizes=Random(seed).choice(_SIZES))
        aim = Aim.PREMISE if seed < 5 or seed % 3 == 1 else (Aim.NOTHING, Aim.DOMAIN)[seed % 3 // 2]
        yield Trial(style, aim, seed, uses_closed_forms=seed % len(styles) == 6)


def corner(claim: Claim, problem: Problem, seed: int) -> Trial:
    """A point of one of the kinds that generic ones miss."""
    chance = Random(-seed - 1)
    style = Style(
        chance.choice(_SIZES),
        chance.choice((GENERIC, POSITIVE, UNIT, SMALL)),
        chance.choice(("any", "any", "any", "definite", "singular")),
        outcomes=chance.choice((2, 2, 3, 4)),
        is_iid=chance.random() < 0.4,
        precision=512,
        work=60_000,
    )
    aims = [Aim.PREMISE, Aim.CONCLUSION] if claim.relation == Relation.IFF else [Aim.PREMISE]
    aim, turn = chance.choice(aims), seed // 10
    match seed % 10:
        case 0:
            style = replace(style, values=SMALL, at_bounds=turn % 2 == 1)
        case 1:
            values = pool(*((0,), (1,), (-1,), (0, 1), (2,))[turn]) if turn < 5 else _SPECIAL
            style = replace(style, values=values, at_bounds=turn > 5)
            return Trial(style, aim, seed, uses_closed_forms=turn < 10)
        case 2 | 7:
            return Trial(style, Aim.EDGE, seed, uses_closed_forms=turn < 5)
        case 3:
            aim = Aim.FAILURE
        case 4:
            style = replace(style, values=_near_constants(problem, chance))
        case 5:
            style = replace(style, sizes=_unusual_sizes(problem, turn, chance), work=_LARGE_WORK)
        case 6:
            scale = fmpq(10) ** (1, -1, 2, -2, 3, -3, 6, -6, 12, -12, 40, -40)[turn % 12]
            style = replace(style, values=(*scaled(style.values, scale), *GENERIC[:: 3 + turn % 5]))
        case 8:
            style = replace(
                style, precision=8192 if turn % 8 == 0 else 1024, at_bounds=turn % 2 == 1
            )
    return Trial(style, aim, seed)


def _near_constants(problem: Problem, chance: Random) -> Pool:
    if not problem.constants:
        return signed(pool(5, 10, 30, 100, 1000))
    constant = chance.choice(problem.constants)
    near = (constant, constant + 1, constant - 1, 2 * constant, constant / 2, 1 / constant)
    return (*signed(near), constant, constant, constant * constant + 1, *pool(0, 1))


def _unusual_sizes(problem: Problem, turn: int, chance: Random) -> tuple[int, ...]:
    """Empty sums, long sums, and lengths just past a constant."""
    beyond = [abs(int(c.p)) + step for c in problem.constants if c.q == 1 for step in (0, 1, 2)]
    lengths = (4, 0, 5, 7, 12, 6, 0, 25, 9, 60, 130)
    size = (
        chance.choice(beyond) if beyond and turn % 2 else lengths[turn // (1 + bool(beyond)) % 11]
    )
    sizes = [size, *(chance.randint(1, 3) for _ in problem.sizes[1:])]
    chance.shuffle(sizes)
    return tuple(sizes)
