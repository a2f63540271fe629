"""A seeded part of benchmarks/mutation.py: the prover alone accepts no false mutant."""

import runpy
from collections import Counter
from pathlib import Path
from types import SimpleNamespace

import pytest

from symcheck import Verdict
from symcheck.prover import Proof, prove

mutation = SimpleNamespace(**runpy.run_path(Path(__file__).parents[2] / "benchmarks/mutation.py"))
BUDGET = 10_000  # most of the full budget goes on failing to prove what is false


@pytest.mark.parametrize("path", mutation.FILES, ids=lambda path: path.name)
def test_no_false_mutant_is_accepted(path):
    counts = Counter()
    for name, claim in mutation.mutants(path, per_step=1):
        counts.update(found := mutation.outcome(claim, prove(claim, budget=BUDGET)))
        assert not found["false and accepted"], name
    assert counts["shown false"]


def test_a_prover_that_accepts_everything_is_caught():
    mutants = mutation.mutants(mutation.FILES[0], per_step=1)
    credulous = Proof(Verdict.PROVED)
    assert any(mutation.outcome(claim, credulous)["false and accepted"] for _, claim in mutants)
