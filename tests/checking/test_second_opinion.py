"""Estimates withdraw a verdict about what no point can certify, and give none."""

import pytest
from sympy import S

from symcheck import Verdict
from symcheck.checking import evidence, gate, step
from symcheck.evaluator import Evidence, dissent
from symcheck.prover import Proof
from symcheck.prover.search.closed_forms import ClosedForm
from tests.soundness.notation import claim

# Each line with its value, and a wrong one.
VALUES = [
    ("Limit(p**(sqrt(3) - 1) - p**(2/(1 + sqrt(3))), p, oo)", "0", "-oo"),
    ("Limit((1 + x/p)**p, p, oo)", "exp(x)", "1"),
    ("Limit((1 + x/n)**n, n, oo)", "exp(x)", "exp(2*x)"),
    ("Limit(sin(x*t)/t, t, 0)", "x", "1"),
    ("Limit(log(p), p, oo)", "oo", "0"),
    ("Limit(1/log(p), p, oo)", "0", "1"),
    ("Limit(p*log(p), p, 0)", "0", "-oo"),
    ("Limit(exp(p)/p**9, p, oo)", "oo", "0"),
    ("Limit(Sum(i, (i, 1, n))/n**2, n, oo)", "S.Half", "1"),
    ("Integral(exp(-p*t), (t, 0, oo))", "1/p", "p"),
    ("Integral(exp(-(t - x)**2/p), (t, -oo, oo))", "sqrt(pi*p)", "sqrt(2*pi*p)"),
    ("Integral(exp(t), (t, -oo, x))", "exp(x)", "-exp(x)"),
    ("Integral(1/sqrt(t), (t, 0, p))", "2*sqrt(p)", "sqrt(p)"),
    ("Integral(Abs(t), (t, -p, 2*p))", "5*p**2/2", "3*p**2/2"),
    ("Integral(1/(1 + t**2), (t, oo, -oo))", "-pi", "pi"),
    ("Integral(f(t), (t, 0, x))", "-Integral(f(t), (t, x, 0))", "Integral(f(t), (t, x, 0))"),
    ("grad(Integral(exp(t**2), (t, 0, x)), x)", "exp(x**2)", "2*x*exp(x**2)"),
    ("Sum(p**i/factorial(i), (i, 0, oo))", "exp(p)", "exp(p) - 1"),
    ("Sum(1/i**2, (i, 1, oo))", "pi**2/6", "pi**2/12"),
    ("Sum((-1)**i/i, (i, 1, oo))", "-log(2)", "log(2)"),
    ("Product(1 - 1/i**2, (i, 2, oo))", "S.Half", "1"),
    ("maximum(log(t**2) - t**2 - t, t)", "maximum(log(t**2) - t**2 + t, t)", "-2"),
    ("maximum(t/(1 + t**2), t)", "S.Half", "1"),
    ("minimum((t**2 - 1)**2 + (y - t)**2, t, y)", "0", "1"),
    ("grad(norm(t*I, 1), t)", "n*sign(t)", "n**2*sign(t)"),
    ("grad(Abs(x - x + 0*y), x)", "0", "1"),
]
FALSE = [
    "grad(Abs(g[j] - g[k]), g[j])**2 == 1",
    "grad(Integral(sin(t)/t, (t, 0, x)), x) > 0 ⇒ x != 0",
    "x**2 == 1 ⇒ member(x, argmax(t/(1 + t**2), t))",
    "Limit(Abs(t)/t, t, 0, '+') == Limit(Abs(t)/t, t, 0, '+-')",
    "1 <= Integral(1/t, (t, 0, 1))",
    "1 <= Sum(1/i, (i, 1, oo))",
]
# A hasty estimate would object to these.
DECEPTIVE = [
    "Limit(p**(-S.One/1000), p, oo) == 0",
    "Limit(log(p)**40/p**(S.One/10), p, oo) == 0",
    "Limit(log(log(p)), p, oo) == oo",
    "Integral(exp(-t**2) + exp(-(t - 40)**2), (t, -oo, oo)) == 2*sqrt(pi)",
    "Integral(exp(-t**2) + exp(-(t - 4000)**2), (t, -oo, oo)) == 2*sqrt(pi)",
    "pi/2 == Integral(sin(t)/t, (t, 0, oo))",
    "100 == Integral(t**(-S(99)/100), (t, 0, 1))",
    "1000 == Sum((S(999)/1000)**i, (i, 0, oo))",
    "Sum(90**i/factorial(i), (i, 0, oo)) == exp(90)",
    "grad(Integral(Heaviside(x - t)*exp(-t**2), (t, -oo, oo)), x) == exp(-x**2)",
    "maximum(exp(-t**2) + 2*exp(-(t - 30)**2), t) >= 2",
    "maximum(x*t**4 + t**2, t) == -1/(4*x)",
    "minimum(3*Abs(t - y) + (t + y - 9)**2, t, y) == 0",
    "grad(Abs(x*y), x) == x*y**2/Abs(x*y)",
]
WITNESS = Evidence(satisfiable=True, witness=True, premise_holds=True)


@pytest.mark.parametrize("text", [f"{line} == {wrong}" for line, _, wrong in VALUES] + FALSE)
def test_a_false_proof_is_withdrawn(text):
    result = gate.settle(claim(text), Proof(Verdict.PROVED), WITNESS)
    assert (result.verdict, result.samples_agree) == ("unknown", False)


@pytest.mark.parametrize("text", [f"{line} == {right}" for line, right, _ in VALUES] + DECEPTIVE)
def test_a_true_claim_meets_no_objection(text):
    assert dissent(claim(text), must_be_defined=True) == ""


@pytest.mark.parametrize(
    "text",
    [
        "Integral(exp(-p*t), (t, 0, oo)) == 1/p",
        "Limit(sin(t)/t, t, 0) == 1",
        "Sum(1/2**i, (i, 0, oo)) == 2",
        "maximum(t/(1 + t**2), t) == S.Half",
        "Integral(1/t, (t, 0, 1)) >= 9",
        "Integral(f(t)**2, (t, 0, 1)) <= 1",
    ],
)
def test_a_refutation_by_a_wrong_closed_form_is_withdrawn(text, monkeypatch):
    monkeypatch.setattr(evidence, "closed_form", lambda *args: ClosedForm(S(7)))
    monkeypatch.setattr(step, "prove", lambda *args: Proof(Verdict.UNKNOWN))
    result = step.judge(claim(text), diagnose=False)
    assert result.verdict == "unknown"
    assert "numerically" in result.reason


def test_an_estimate_refutes_nothing():
    assert step.judge(claim("Integral(exp(t**3), (t, 0, 1)) == 1.3")).verdict != "refuted"
