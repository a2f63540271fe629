"""A seeded part of benchmarks/mutation.py: the prover alone accepts no false mutant."""

import runpy
from collections import Counter
from pathlib import Path
from random import Random
from types import SimpleNamespace

import pytest

from symcheck import Verdict
from symcheck.prover import Proof, prove

mutation = SimpleNamespace(**runpy.run_path(Path(__file__).parents[2] / "benchmarks/mutation.py"))


@pytest.mark.parametrize("path", mutation.FILES, ids=lambda path: path.name)
def test_no_false_mutant_is_accepted(path):
    counts, chosen = Counter(), Random(path.name).sample(mutation.steps(path), 3)
    for name, claim, budget in mutation.mutants(chosen, per_step=2):
        counts.update(found := mutation.outcome(claim, prove(claim, budget=budget)))
        assert not found["false and accepted"], name
    assert counts["shown false"]


def test_a_prover_that_accepts_everything_is_caught():
    mutants = mutation.mutants(mutation.steps(mutation.FILES[0]), per_step=1)
    credulous = Proof(Verdict.PROVED)
    assert any(mutation.outcome(claim, credulous)["false and accepted"] for _, claim, _ in mutants)
