"""What a chain concludes, and what it may lean on."""

import pytest
from sympy import (
    Abs,
    Eq,
    Function,
    Ge,
    IndexedBase,
    Integral,
    Le,
    Limit,
    Lt,
    S,
    Sum,
    Symbol,
    Trace,
    besselj,
    exp,
    log,
    sqrt,
    symbols,
)

from symcheck import Derivation, InputError, expectation, given, matrix, random, vector

x, y = symbols("x y", real=True)
n, d = symbols("n d", integer=True, positive=True)
i, k = symbols("i k", integer=True)
a, b = IndexedBase("a", real=True), IndexedBase("b", real=True)
f = Function("f")


def verdicts(report):
    return [step.verdict for step in report.steps]


def test_a_chain_takes_its_weakest_verdict_and_all_its_conditions():
    report = Derivation("Logs").start(log(x * y)).eq(log(x) + log(y)).eq(log(y * x**2 / x)).check()
    assert verdicts(report) == ["conditional", "proved"]
    assert (report.verdict, report.conditions) == ("conditional", (x > 0,))


def test_every_step_may_assume_that_the_first_line_is_defined():
    chain = Derivation("Root").start(lambda: sqrt(x) ** 2).eq(x).eq(Abs(x))
    assert verdicts(chain.check()) == ["proved", "proved"]


def test_relations_compose():
    assert isinstance(Derivation("≤").start(x).le(x + 1).eq(1 + x).check().conclusion, Le)
    assert isinstance(Derivation("<").start(x).le(x + 1).lt(x + 2).check().conclusion, Lt)
    assert isinstance(Derivation("≥").start(x**2).ge(0).check().conclusion, Ge)


def test_a_chain_that_goes_up_and_down_concludes_nothing():
    report = Derivation("Zigzag", goal=x <= x - 1).start(x).le(x + 1).ge(x - 1).check()
    assert verdicts(report) == ["proved", "proved"]
    assert (report.conclusion, report.goal.verdict) == (None, "unknown")


def test_a_goal_that_the_chain_misses_is_not_proved():
    chain = Derivation("Weak", goal=exp(x) >= 2 + x).start(exp(x)).ge(1 + x)
    assert chain.check().goal.verdict == "refuted"


def test_a_goal_may_be_reached_backwards():
    chain = Derivation("Back", goal=x**2 + 1 >= 2 * x).start(x**2 + 1 >= 2 * x)
    assert chain.iff(lambda: (x - 1) ** 2 >= 0).check().goal.verdict == "proved"


def test_a_proof_says_which_given_it_leans_on():
    bound = given("a bound", f(x) <= x)
    first, second = Derivation("Cited", using=bound).start(f(x)).le(x).lt(x + 1).check().steps
    assert (first.verdict, first.leans_on) == ("proved", ("a bound",))
    assert (second.verdict, second.leans_on) == ("proved", ())


def test_a_given_is_inherited_through_an_earlier_derivation():
    earlier = Derivation("Earlier", using=given("a bound", f(x) <= x)).start(f(x)).le(x)
    (step,) = Derivation("Later", using=earlier).start(f(x)).lt(x + 1).check().steps
    assert (step.verdict, step.leans_on) == ("proved", ("a bound",))


def test_a_step_taken_on_trust_is_a_fact_for_the_next():
    report = Derivation("Trust").start(f(x)).eq(y, "by definition", given=True).le(f(x)).check()
    assert verdicts(report) == ["given", "proved"]
    assert report.steps[1].leans_on == ("by definition",)


@pytest.mark.parametrize(
    ("inner", "named", "elsewhere"),
    [(a[k], b[k], a[0]), (random("U"), random("V"), expectation(random("U")))],
)
def test_a_step_taken_on_trust_speaks_of_its_own_index_and_outcome(inner, named, elsewhere):
    def last_step(line):
        chain = Derivation("Trust").start(log(inner)).eq(named, given=True)
        return chain.lt(line).check().steps[1]

    assert last_step(named + elsewhere).verdict == "unknown"
    assert last_step(log(inner) - 1).verdict == "refuted"
    here = last_step(log(inner) + 1)
    assert (here.verdict, here.leans_on) == ("proved", ("step 1",))


def test_trust_is_kept_where_two_derivations_share_a_name():
    area = Integral(exp(x**2), (x, 0, 1))
    trusted = Derivation("Same").start(area).gt(1.46, given=True)
    other = Derivation("Same").start((y + 1) ** 2).ge(0)
    (step,) = Derivation("Both", using=[trusted, other]).start(area).gt(1.45).check().steps
    assert (step.verdict, step.leans_on) == ("proved", ("Same",))


def test_a_size_that_only_a_middle_line_declares_stays_an_assumption():
    m = Symbol("m", integer=True)
    M = matrix("M", m, m)

    def chain(assume):
        start = Derivation("Size", goal=m >= 1, assume=assume).start(m)
        return start.ge(lambda: 1 + 0 * Trace(M)).eq(1)

    assert [chain(own).check().goal.verdict for own in ([], [m > 0])] == ["unknown", "proved"]
    later = Derivation("Later", using=chain([])).start(Integral(exp(x**2), (x, 0, m))).gt(0)
    assert later.check().verdict == "unknown"


def test_a_limit_that_is_defined_nowhere_is_not_proved():
    chain = Derivation("Half").start(Limit(Sum(1, (i, 1, k)), k, S.Half)).eq(S.Half)
    assert chain.check().verdict == "unknown"


def test_a_function_may_take_a_number_and_a_vector():
    area, other = Integral(f(x), (x, 0, 1)), f(vector("e", n))
    assert Derivation("Both").start(area + other).eq(other + 2 * area).check().verdict == "unknown"


def test_an_unproved_derivation_is_no_fact():
    wrong = Derivation("Wrong").start(Abs(x)).eq(x)
    (step,) = Derivation("Again", using=wrong).start(Abs(x)).le(x).check().steps
    assert step.verdict == "refuted"
    assert "not used" in step.notes[0]


def test_an_earlier_result_holds_only_under_its_own_assumptions():
    earlier = Derivation("Positive", assume=x > 0).start(Abs(x)).eq(x)
    assert Derivation("Any", using=earlier).start(Abs(x)).le(x).check().verdict == "refuted"


def test_an_erratum_holds_only_with_its_verdict_and_a_proved_correction():
    def square(line, corrected):
        chain = Derivation("Square").start((x + 1) ** 2)
        return chain.eq(line, erratum="refuted", corrected=corrected).check().steps[0]

    right, wrong = x**2 + 2 * x + 1, x**2 + 1
    assert square(wrong, right).erratum_holds
    assert not square(right, right).erratum_holds
    assert not square(wrong, wrong).erratum_holds


@pytest.mark.parametrize(
    ("chain", "cause"),
    [
        (lambda: Derivation("A", assume=[x > 1, x < 0]).start(x).eq(y), "contradict"),
        (lambda: Derivation("A", assume=x < 0).start(log(x)).eq(y), "defined at no point"),
        (lambda: Derivation("A").start(lambda: exp(x) == x).implies(y > 0), "no point satisfies"),
        (lambda: Derivation("A").start(matrix("X", n, d)).eq(matrix("Y", d, n)), "n×d"),
        (lambda: Derivation("A").start(x).implies(x > 0), "joins statements"),
        (lambda: Derivation("A").start(x > 0).eq(y > 0), "joins values"),
        (lambda: Derivation("A", assume=x).start(x).eq(y), "must be a statement"),
        (lambda: Derivation("A").start(x), "no step"),
    ],
)
def test_bad_input_names_its_place_and_cause(chain, cause):
    with pytest.raises(InputError, match=cause) as caught:
        chain().check()
    assert caught.value.location.file == __file__


@pytest.mark.parametrize(
    ("line", "name"), [(besselj(0, x), "besselj"), (Symbol("z", complex=True), "complex")]
)
def test_what_cannot_be_handled_is_named(line, name):
    (step,) = Derivation("Foreign").start(x).eq(line).check().steps
    assert step.verdict == "unknown"
    assert name in step.reason


def test_namesakes_are_pointed_out():
    (step,) = Derivation("Twins").start(x).eq(Symbol("x", positive=True)).check().steps
    assert step.verdict == "refuted"
    assert "named x" in step.notes[0]


def test_a_statement_chain_reaches_its_goal_from_its_first_line():
    goal = Derivation("Solve", goal=Eq(x, y / 2)).start(Eq(2 * x, y)).iff(Eq(y / 2, x)).check().goal
    assert goal.verdict == "proved"
    assert "first line" in goal.reason
