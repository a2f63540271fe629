"""Steps that must never be proved, and steps whose size must not hold the prover up."""

import pytest

from symcheck.prover import prove
from tests.soundness.notation import claim
from tests.soundness.steps import TRAPS, Truth
from tests.soundness.trial import verdict_of

ALLOWED = {Truth.FALSE: ("unknown",), Truth.PARTIAL: ("unknown", "conditional")}


@pytest.mark.parametrize("group", TRAPS)
def test_no_trap_is_proved(group):
    wrong = [
        text
        for truth, text in TRAPS[group]
        if verdict_of(prove(claim(text), budget=1_000)) not in ALLOWED[truth]
    ]
    assert wrong == []


@pytest.mark.parametrize(
    "text",
    [
        "x*e == 0 ⇒ e == 0 ; Piecewise((Determinant(I/x), y > 0), (1, True)) >= 0",
        "x*e == 0 ⇒ e == 0 ; Sum(Determinant(I/x), (i, 1, r)) >= 0",
    ],
)
def test_a_long_search_takes_no_matrix_from_a_place_that_is_not_reached(text):
    assert verdict_of(prove(claim(text), budget=30_000)) == "unknown"


@pytest.mark.parametrize(
    "text",
    [
        "factorial(10**9) == x",
        "binomial(10**9, 10**8) > x",
        "floor(exp(10**9)) == x",
        "Sum(log(i), (i, 1, 10**12)) == x",
        "Integral(x**(10**9)*exp(-x), (x, 0, oo)) == y",
        "Integral(x**(10**6)*exp(x), (x, 0, 1)) == y",
        "Sum(b[j]*Sum(a[i, j], (i, 1, n))**(10**7), (j, 1, n)) == x",
        "Trace((A**60*B)**60) == 1",
        "grad(Determinant(A + x*B), (x, 8)) == y",
        "(x + 1)**(10**9) == x",
        "S(2)**(S(10)**12) == x",
        "log(x**(10**7) - 1) == y",
    ],
)
def test_a_huge_step_ends_as_unknown(text):
    assert verdict_of(prove(claim(text), budget=2_000)) == "unknown"
