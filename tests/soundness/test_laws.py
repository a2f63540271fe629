"""Random steps about random graphical models, against tables that NumPy sums out.

For a longer campaign: LAW_SEEDS=200 pytest tests/soundness/test_laws.py
"""

import os
from functools import reduce
from operator import mul
from random import Random

import numpy as np
import pytest

from symcheck import Derivation
from symcheck.documents import check_document
from symcheck.probability import continuous, discrete, integral, law

LETTERS = "abcd"
SEEDS = range(int(os.environ.get("LAW_SEEDS", "4")))


def some(random, letters, chance=0.5):
    return "".join(letter for letter in letters if random.random() < chance)


def random_graph(random):
    order = random.sample(LETTERS, len(LETTERS))
    return {letter: some(random, order[:place]) for place, letter in enumerate(order)}


def random_step(random):
    """Two sides, each the letters that are summed and the (targets, given) that are multiplied."""
    a, b, *rest = random.sample(LETTERS, len(LETTERS))
    given = some(random, rest)

    def loosely(letters):
        return some(random, letters, 0.8)

    return random.choice(
        [
            (("", [(a, b + given)]), ("", [(a, given)])),
            (("", [(a + b, given)]), ("", [(a, loosely(b + given)), (b, loosely(given))])),
            (("", [(a, given)]), (b, [(a, b + loosely(given)), (b, loosely(given))])),
            (("", [(a, b + given), (b, given)]), ("", [(b, loosely(a + given)), (a, given)])),
        ]
    )


def is_true(graph, step, seed):
    generator, joint = np.random.default_rng(seed), np.ones([3] * len(LETTERS))
    for letter, parents in graph.items():
        table = generator.random([3 if own in letter + parents else 1 for own in LETTERS]) + 0.1
        joint = joint * table / table.sum(LETTERS.index(letter), keepdims=True)

    def summed(table, letters):
        return table.sum(tuple(map(LETTERS.index, letters)), keepdims=True)

    def chance(targets, given):
        both = summed(joint, set(LETTERS) - {*targets, *given})
        return both / summed(both, targets)

    return np.allclose(*(summed(reduce(mul, (chance(*f) for f in fs)), over) for over, fs in step))


def written(over, factors):
    calls = (f"p({', '.join(t)}{' | ' * bool(g)}{', '.join(g)})" for t, g in factors)
    return rf"\sum_{over} " * bool(over) + " ".join(calls)


@pytest.mark.parametrize("seed", SEEDS)
def test_in_python(seed):
    random = Random(seed)
    graph, variables = random_graph(random), {}
    for letter in LETTERS:
        variables[letter] = random.choice([discrete, continuous])(letter)

    def listed(letters):
        return [variables[letter] for letter in letters]

    p = reduce(
        mul, (law("p", *listed(v), given=listed(g), positive=True) for v, g in graph.items())
    )
    for step in (random_step(random) for _ in range(3)):
        before, after = (
            integral(reduce(mul, (p(*listed(t), given=listed(g)) for t, g in fs)), *listed(over))
            for over, fs in step
        )
        verdict = Derivation("").start(before).eq(after).check().verdict
        assert verdict == ("proved" if is_true(graph, step, seed) else "refuted"), (graph, step)


@pytest.mark.parametrize("seed", SEEDS)
def test_in_a_document(seed, tmp_path):
    random = Random(-1 - seed)
    graph, path = random_graph(random), tmp_path / "notes.md"
    model = f"Assume that\n$$p(a, b, c, d) = {written('', graph.items())}.$$\n"
    for step in (random_step(random) for _ in range(3)):
        path.write_text(f"{model}Hence\n$${written(*step[0])} = {written(*step[1])}.$$\n")
        verdict = check_document(path)[-1].steps[-1].verdict
        wrong = ("refuted", "suspect") if is_true(graph, step, seed) else ("proved", "conditional")
        assert verdict not in wrong, path.read_text()
