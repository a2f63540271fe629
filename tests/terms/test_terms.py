import pytest
from sympy import Derivative, Eq, IndexedBase, Integral, Piecewise, Sum, log, sqrt, symbols

from symcheck import evaluator, kernels
from symcheck.language.admit import admit
from symcheck.language.registry import FUNCTIONS
from symcheck.terms import term as t
from symcheck.terms.domain import requirements
from symcheck.terms.lower import Scope

n = symbols("n", integer=True, positive=True)
i, j = symbols("i j", integer=True)
x, y = symbols("x y", real=True)
a = IndexedBase("a", real=True)


def needs(line):
    return [(need.shown, need.necessary) for need in requirements(Scope(), admit(line))]


def test_the_evaluator_and_the_kernels_know_the_registry():
    tables = (evaluator.FUNCTION_RULES, kernels.FUNCTION_RULES)
    assert [set(table) for table in tables] == [set(FUNCTIONS)] * 2


def test_the_name_of_an_index_does_not_matter():
    scope = Scope()
    assert scope.value(Sum(a[i], (i, 1, n))) == scope.value(Sum(a[j], (j, 1, n)))


def test_substitution_does_not_capture():
    size, v = t.Var("n"), t.Var("v")
    k = t.Index(size, "k")
    moved = t.substitute(t.total(t.mul(k, v), k), {v: k})
    assert moved.free == {k, size}
    assert moved != t.total(t.mul(k, k), k)


def test_a_term_is_frozen_and_is_taken_apart_by_its_fields():
    term = t.power(t.Log(t.Var("x")), 2)
    match term:
        case t.Pow(t.Log(t.Var(name)), exponent):
            assert (name, exponent) == ("x", 2)
        case _:
            pytest.fail(repr(term))
    with pytest.raises(AttributeError):
        term.exponent = 3


def test_the_domain_of_a_variable_says_what_its_total_is():
    domains = t.Index(t.num(3), "k"), t.Index(t.INFINITY, "k"), t.Point(t.ZERO, t.ONE, "x"), t.NOW
    assert [type(own.total(own)) for own in domains] == [t.Sum, t.Series, t.Integral, t.Mean]


def test_needs_come_innermost_first():
    assert needs(sqrt(log(x))) == [(x > 0, True), (log(x) >= 0, True)]


def test_a_derivative_needs_more_than_its_body():
    assert needs(sqrt(x)) == [(x >= 0, True)]
    assert needs(Derivative(sqrt(x), x)) == [(x >= 0, True), (x > 0, True)]
    assert needs(Derivative(sqrt(x) * y, y)) == [(x >= 0, True)]


def test_a_branch_need_only_be_defined_where_it_is_taken():
    (need,) = requirements(Scope(), admit(Piecewise((0, Eq(y, 0)), (log(x), True))))
    assert isinstance(need.formula, t.Or)


def test_an_integrand_may_be_undefined_at_a_point():
    assert needs(Integral(log(x**2), (x, -1, 1)))[0][1] is False
