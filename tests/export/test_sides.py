import math

import pytest
from sympy import Function, Sum, Symbol, log, symbols

from symcheck import Derivation, export, matrix
from symcheck.export.sides import sides

x, a = symbols("x a", real=True)
n, i = Symbol("n", integer=True, positive=True), Symbol("i", integer=True)


def curves(before, after, assume=()):
    report = Derivation("a", assume=assume).start(before).eq(after).check()
    assert report.verdict == "refuted"
    return sides(report.steps[0], report.assumptions)


def test_the_curves_are_the_two_lines_with_other_symbols_held():
    found = curves((x + a) ** 2, x**2 + a**2)
    ((_, held),) = found.held
    assert [y for _, y in found.before] == pytest.approx([(t + held) ** 2 for t, _ in found.before])
    assert [y for _, y in found.after] == pytest.approx([t**2 + held**2 for t, _ in found.after])


def test_nothing_is_drawn_where_a_line_is_undefined_or_an_assumption_fails():
    found = curves(log(x), x, assume=[x < 2])
    drawn = [t for t, y in found.before if math.isfinite(y)]
    assert 0 < min(drawn) < 0.1 and 1.9 < max(drawn) < 2


def test_a_count_is_plotted_at_whole_numbers():
    found = curves(Sum(i, (i, 1, n)), n * (n - 1) / 2)
    assert found.before[:3] == [(1, 1), (2, 3), (3, 6)]


def test_matrices_and_undefined_functions_get_no_plot():
    A, f = matrix("A", n, n), Function("f")
    assert curves(A, A.T) is None and curves(f(x + 1), f(x) + 1) is None


def test_values_beyond_floating_point_still_give_a_page():
    report = Derivation("a").start(x + 10**400).eq(x).eq(x + 10**30).eq(x + 10**30 + 1).check()
    assert export.render([report], ".html").count("step refuted") == 3
