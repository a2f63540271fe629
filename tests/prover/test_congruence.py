"""The prover compares binders by their bodies, whatever functions those hold."""

from pathlib import Path

import pytest

from symcheck.prover import prove
from tests.soundness.notation import claim

LINES = Path(__file__).with_name("congruence.txt").read_text(encoding="utf-8").splitlines()


@pytest.mark.parametrize("step", [line for line in LINES if not line.startswith("#")])
def test_it_is_proved(step):
    assert prove(claim(step)).verdict == "proved"
