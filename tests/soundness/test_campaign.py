"""The first steps of the long campaign, and tests that the campaign would notice a fault."""

from collections import Counter

import pytest

from symcheck.evaluator import Effort
from symcheck.language.registry import FUNCTIONS
from symcheck.prover import Proof
from symcheck.report import Verdict
from tests.soundness import trial
from tests.soundness.notation import Step
from tests.soundness.steps import TEMPLATES, Case, Truth, generate

STEPS_PER_FAMILY = 30
PROVED, CONDITIONAL = Proof(Verdict.PROVED), Proof(Verdict.CONDITIONAL)
CONTRADICTORY = Proof(Verdict.UNKNOWN, contradictory=True)


@pytest.mark.parametrize("family", TEMPLATES)
def test_no_verdict_on_a_generated_step_is_contradicted(family):
    budget = 20_000 if family == "optimisation" else 1_000  # a property gives many facts
    cases = [generate(seed, family) for seed in range(STEPS_PER_FAMILY)]
    outcomes = [trial.run(case, budget, Effort.RECHECK, patient=False) for case in cases]
    assert [(str(c.step), o.fault) for c, o in zip(cases, outcomes) if o.fault] == []
    counts = Counter((outcome.verdict, outcome.tested) for outcome in outcomes)
    assert counts["rejected", False] <= STEPS_PER_FAMILY / 4
    assert family in ("needles", "near traps") or counts["proved", True] >= STEPS_PER_FAMILY / 5


def test_a_seed_always_gives_the_same_step():
    assert [generate(seed) for seed in range(30)] == [generate(seed) for seed in range(30)]


def test_the_steps_use_every_function():
    text = " ".join(str(generate(seed).step) for seed in range(1_000))
    assert [own for own in FUNCTIONS if f"{own.__name__}(" not in text] == []


@pytest.mark.parametrize(
    ("proof", "text", "truth", "fault"),
    [
        (PROVED, "sqrt(x**2) == x", Truth.OPEN, "false proof"),
        (CONDITIONAL, "A*B == B*A", Truth.OPEN, "false proof"),
        (PROVED, "Min(n, 10**30) == n", Truth.FALSE, "false proof"),
        (PROVED, "log(x**2) == 2*log(x)", Truth.OPEN, "proved but undefined"),
        (CONTRADICTORY, "1/x == 1/x ; x**2 <= y", Truth.OPEN, "false contradiction"),
        (PROVED, "x + 1 == x", Truth.HOLDS, "false refutation"),
        (PROVED, "Integral(exp(-p*x), (x, 0, oo)) == p", Truth.OPEN, "false proof"),
        (PROVED, "0 == Integral(1/x, (x, -1, 1))", Truth.OPEN, "proved but undefined"),
        (PROVED, "Limit(exp(-y*x), x, oo) == 0", Truth.OPEN, "false proof"),
        (PROVED, "1 == Limit(sign(x), x, 0, '+-')", Truth.OPEN, "proved but undefined"),
        (PROVED, "Sum(1/i**2, (i, 1, oo)) == pi**2/8", Truth.OPEN, "false proof"),
        (PROVED, "1/(1 - p) == Sum(p**i, (i, 0, oo))", Truth.OPEN, "proved but undefined"),
        (PROVED, "Sum(1/i**2, (i, 1, oo)) == pi**2/6", Truth.OPEN, ""),
    ],
)
def test_a_prover_that_lies_is_caught(monkeypatch, proof, text, truth, fault):
    monkeypatch.setattr(trial, "prove", lambda claim, budget: proof)
    assert trial.run(Case("", Step.read(text), truth), 0, Effort.SEARCH).fault == fault


def test_a_failing_step_is_shrunk(monkeypatch):
    monkeypatch.setattr(trial, "prove", lambda claim, budget: PROVED)
    case = Case("", Step.read("sqrt((y + 3)**2)*exp(z) == (y + 3)*exp(z) ; z > 0"), Truth.OPEN)
    small = trial.shrunk(case, lambda own: trial.run(own, 0, Effort.GLANCE).fault == "false proof")
    assert len(str(small.step)) <= len("sqrt(y ** 2) == y")
    assert trial.run(small, 0, Effort.GLANCE).fault == "false proof"
