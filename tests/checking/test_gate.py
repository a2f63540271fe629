"""Only the gate issues "proved", "conditional" and "refuted", and a fault stays in its step."""

import ast
from dataclasses import replace
from pathlib import Path

import pytest
from sympy import Eq, Function, Ge, IndexedBase, Integral, Limit, Sum, exp, log, sqrt, symbols

import symcheck
from symcheck import Derivation, Verdict, diagnosis, given, plus_minus, vector
from symcheck.checking import chain, evidence, gate, step
from symcheck.claim import Claim, Relation
from symcheck.diagnosis.screen import Screen
from symcheck.errors import InternalError, Unsupported
from symcheck.report import DECIDED, Report, StepResult
from symcheck.running.outcome import run_status

PACKAGE = Path(symcheck.__file__).parent
EXEMPT = ("checking/gate.py",)
OPEN = {f"Verdict.{verdict.name}" for verdict in Verdict if verdict not in DECIDED}

t, x = symbols("t x", real=True)
n = symbols("n", integer=True, positive=True)
i = symbols("i", integer=True)
f, p = Function("f"), IndexedBase("p", real=True)


def issues(source):
    """The lines that make a seal, or give a step any verdict but a plainly open one."""
    tree = ast.parse(source)
    for node in ast.walk(tree):
        match node:
            case ast.alias(name="StepResult" | "Seal" | "Verdict", asname=str()):
                yield node.lineno
            case ast.Attribute(attr="_seal" | "_sealed") | ast.alias(name="_seal" | "_sealed"):
                yield node.lineno
            case ast.Call(func=function, args=args, keywords=keywords):
                name = ast.unparse(function).rpartition(".")[2]
                named = {keyword.arg: keyword.value for keyword in keywords}
                verdicts = [named["verdict"]] if "verdict" in named else []
                if name == "StepResult" and not verdicts:
                    verdicts = args[:1] or [node]
                is_set = "setattr" in name and "'verdict'" in map(ast.unparse, args)
                is_open = all(ast.unparse(verdict) in OPEN for verdict in verdicts)
                if name == "Seal" or "seal" in named or is_set or not is_open:
                    yield node.lineno


def test_no_other_module_issues_a_verdict():
    files = {path.relative_to(PACKAGE).as_posix(): path for path in PACKAGE.rglob("*.py")}
    found = [
        f"{name}:{line}"
        for name, path in files.items()
        if not name.startswith(EXEMPT)
        for line in issues(path.read_text(encoding="utf-8"))
    ]
    assert found == []
    assert list(issues(files["checking/gate.py"].read_text(encoding="utf-8")))


@pytest.mark.parametrize(
    "source",
    [
        "StepResult(Verdict.PROVED)",
        "report.StepResult(proof.verdict, relation)",
        "StepResult(**fields)",
        "replace(step, verdict=Verdict.REFUTED)",
        "replace(step, verdict=Verdict('conditional'))",
        "replace(step, seal=other.seal)",
        "object.__setattr__(step, 'verdict', word)",
        "gate._sealed(step, word)",
        "from symcheck.report import StepResult as Result",
    ],
)
def test_the_scan_sees_each_way_of_issuing_one(source):
    assert list(issues(source))


def every_route():
    lemma = Derivation("Lemma").start((x + 1) ** 2).ge(0)
    square = Ge((x - 1) ** 2, 0, evaluate=False)
    return [
        Derivation("Values", goal=exp(x) >= x).start(exp(x)).ge(1 + x).ge(x),
        Derivation("Missed", goal=exp(x) >= 2 + x).start(exp(x)).ge(1 + x),
        Derivation("Premise", goal=x > 0).start(x > 2).implies(x > 1),
        Derivation("Back", goal=x**2 + 1 >= 2 * x).start(x**2 + 1 >= 2 * x).iff(square),
        Derivation("Condition").start(x).eq(lambda: x**2 / x),
        Derivation("Erratum").start(2 * x).eq(x, erratum="refuted", corrected=lambda: x + x),
        Derivation("Cited", using=[lemma, given("bound", f(x) <= x)]).start(f(x)).le(x),
        Derivation("Local").start(p[i]).eq(t, given=True).eq(p[i] / 2 + t / 2),
    ]


def verdicts(derivations):
    reports = [derivation.check() for derivation in derivations]
    reports += [s.correction for report in reports for s in report.steps if s.correction]
    return [{result.verdict for result in report.results} for report in reports]


def test_with_the_gate_shut_nothing_is_decided(monkeypatch):
    assert all(found & set(DECIDED) for found in verdicts(every_route()))
    monkeypatch.setattr(gate, "_sealed", lambda result, verdict: result)
    assert not any(found & set(DECIDED) for found in verdicts(every_route()))


@pytest.mark.parametrize(
    "forge",
    [
        lambda result: StepResult(Verdict.PROVED, result.relation, result.before, result.after),
        lambda result: replace(result, verdict=Verdict.PROVED),
        lambda result: replace(result, after=t),
        lambda result: replace(result, conditions=()),
    ],
)
def test_no_report_leaves_with_a_verdict_that_the_gate_did_not_give(forge, monkeypatch):
    monkeypatch.setattr(chain, "judge", lambda claim, **_: forge(step.judge(claim)))
    with pytest.raises(InternalError):
        Derivation("Forged").start(x).eq(lambda: x**2 / x).check()


def test_a_verdict_may_be_weakened_elsewhere():
    refuted = step.judge(Claim(x, Relation.EQ, t))
    assert gate.audited(Report("Weak", (replace(refuted, verdict=Verdict.SUSPECT),)))


# Goals


@pytest.mark.parametrize(
    ("goal", "first", "last"),
    [
        (t >= 0, lambda: sqrt(t) ** 2 >= 0, lambda: t**2 >= 0),
        (t > 0, lambda: exp(log(t)) > 0, lambda: exp(t) > 0),
        (t**2 > 0, lambda: t**3 / t > 0, lambda: t**2 + 1 > 0),
    ],
)
def test_a_goal_is_judged_outside_the_domain_of_a_first_line_like_it(goal, first, last):
    result = Derivation("Domain", goal=goal).start(first).iff(last).check().goal
    assert (result.verdict, result.after) == ("refuted", goal)


def test_a_goal_is_refuted_only_where_its_premise_holds():
    def goal(statement):
        return Derivation("Weakened", goal=statement).start(t > 2).implies(t > 0).check().goal

    assert goal(t > 1).verdict == "unknown"
    assert 2 < dict(goal(t > 3).counterexample.point)[t] <= 3


def test_nor_where_a_step_taken_on_trust_fails():
    trusted = Derivation("Trust", goal=t > 4).start(t > 0).implies(t > 5, given=True).implies(t > 1)
    assert trusted.check().goal.verdict == "unknown"


# Counterexamples


@pytest.mark.parametrize(
    "call", [f(x, log(t)), f(x, x, sqrt(t)), f(x + sqrt(t)), f(x, sqrt(t) * vector("w", n))]
)
def test_a_chosen_function_keeps_the_domain_of_its_arguments(call):
    for line in (Limit(call**2 * t, x, 0), Integral(call**2 * t, (x, 0, 1))):
        assert Derivation("Domain").start(line).ge(0).check().verdict != "refuted"


def test_an_assumption_with_two_readings_is_refuted_only_in_both():
    def verdict(value, first=None):
        facts = [Eq(p[n], 1)] if first is None else [Eq(p[n], 1), Eq(p[1], first)]
        start = Derivation("Last", assume=facts).start(Sum(p[i], (i, 1, n)))
        return start.eq(value).check().verdict

    assert verdict(n) == "unknown"
    assert verdict(n + 1) == "refuted"
    assert verdict(n, first=0) == "refuted"  # it cannot be meant at every n


def test_an_edited_line_may_name_a_symbol_that_the_claim_lacks():
    screen = Screen(Claim(x, Relation.EQ, 2 * x))
    assert screen.can_see
    assert [screen.values(line) for line in (plus_minus(x), t, f(x), p[1])] == [None] * 4


# Faults


def crash(error):
    def crashing(*args, **options):
        raise error

    return crashing


@pytest.mark.parametrize("error", [KeyError("lost"), RecursionError(), ZeroDivisionError()])
@pytest.mark.parametrize("place", [(step, "prove"), (evidence, "explore"), (gate, "dissent")])
def test_a_crash_costs_its_own_step(place, error, monkeypatch):
    working = getattr(*place)

    def failing(claim, *args, **options):
        return (crash(error) if claim.after == x else working)(claim, *args, **options)

    monkeypatch.setattr(*place, failing)
    report = Derivation("Three").start(lambda: 3 * x - 2 * x).eq(x).eq(lambda: 2 * x - x).check()
    assert [(s.verdict, s.fault) for s in report.steps] == [("unknown", True), ("proved", False)]
    assert "a fault of symcheck" in report.steps[0].reason
    assert run_status([report], [], strict=False) == 4


@pytest.mark.parametrize("error", [KeyError("lost"), Unsupported("out of time")])
def test_a_crash_of_the_diagnosis_keeps_the_refutation(error, monkeypatch):
    monkeypatch.setattr(diagnosis, "find_slip", crash(error))
    (result,) = Derivation("Sign").start(x - t).eq(x + t).check().steps
    assert (result.verdict, result.slip, result.fault) == ("refuted", None, False)
    assert result.counterexample
