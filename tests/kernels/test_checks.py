"""The kernel checks of a run, and the exported module."""

from dataclasses import replace

import numpy as np
import pytest
from sympy import Abs, Eq, Limit, Piecewise, Q, Rational, Sum, exp, floor, log, sin, sqrt, symbols

from symcheck import (
    Derivation,
    InputError,
    Verdict,
    at,
    dot,
    equation,
    grad,
    hessian,
    matrix,
    norm,
    random,
    variance,
    vector,
)
from symcheck.kernels.export import module_source
from symcheck.kernels.graph import functions
from symcheck.numeric import steps
from symcheck.numeric.steps import with_kernel_checks

n, d = symbols("n d", integer=True, positive=True)
i, a, b = symbols("i", integer=True), *symbols("a b", real=True)
s = symbols("s", positive=True)
X, y, w = matrix("X", n, d), vector("y", n), vector("w", d)
squares = norm(y - X * w) ** 2


def checked_as_if_proved(before, after, relation="eq", assume=()):
    """What the checks would say had the prover let this step through."""
    report = getattr(Derivation("Step", assume=assume).start(before), relation)(after).check()
    steps = tuple(replace(step, verdict=Verdict.PROVED) for step in report.steps)
    return with_kernel_checks(replace(report, steps=steps)).steps[0].kernel_check


def test_every_line_of_a_gradient_meets_finite_differences():
    chain = (
        Derivation("Gradient")
        .start(grad(Sum(exp(dot(w, X[i])), (i, 0, n - 1)), w))
        .eq(lambda: Sum(exp(dot(w, X[i])) * X[i], (i, 0, n - 1)))
        .eq(lambda: X.T * exp(X * w))
    )
    for step in with_kernel_checks(chain.check()).steps:
        check = step.kernel_check
        assert check.passed and check.agreement < 1e-14 and check.gradient_error < 1e-8
        errors = dict(check.error_by_step_size)
        assert errors[0.1] > 50 * errors[0.01] > 0


@pytest.mark.parametrize(
    ("derivative", "wrong"),
    [
        (grad(squares, w), 2 * X.T * (y - X * w)),
        (grad(squares, w), -Rational(20001, 10000) * X.T * (y - X * w)),
        (hessian(squares, w), X.T * X),
        (grad(squares, w[0]), (X.T * (y - X * w))[0, 0]),
        (grad(log(s**2), s**2), 2 / s),
        (at(grad(a**3, a), {a: 2}), 8),
    ],
    ids=range(6),
)
def test_a_wrong_gradient_fails(derivative, wrong):
    check = checked_as_if_proved(derivative, wrong)
    assert not check.passed and check.gradient_error > 1e-5


def test_a_wrong_rule_of_the_kernels_own_fails(monkeypatch):
    monkeypatch.setitem(vars(functions.SIN), "slopes", lambda x: [functions.SIN(x)])
    check = checked_as_if_proved(grad(sin(a) + b, a), grad(sin(a), a))
    assert check.agreement == 0 and not check.passed


def test_lines_that_differ_fail():
    assert not checked_as_if_proved((a + b) ** 2, a**2 + b**2).passed
    assert not checked_as_if_proved(exp(a), a, "le").passed


@pytest.mark.parametrize(
    ("before", "after", "assume"),
    [
        (lambda: (a + 10**9) ** 2 - 10**18, lambda: a**2 + 2 * 10**9 * a, ()),
        (lambda: sqrt(a**2 + 10**20) - 10**10, lambda: a**2 / (sqrt(a**2 + 10**20) + 10**10), ()),
        (lambda: floor(49 * a / 49), lambda: floor(a), ()),
        (lambda: Piecewise((1, Eq(a + b, 1)), (0, True)), lambda: 1, [Eq(a + b, 1)]),
        (lambda: Piecewise((1, Eq(sqrt(s) ** 2, s)), (0, True)), lambda: 1, ()),
        (lambda: floor(log(exp(3)) * sqrt(2) ** 2 / 2 - sin(a) ** 2 + sin(-a) ** 2), lambda: 3, ()),
        (lambda: grad(a + 10**15, a), lambda: 1, ()),
        (lambda: grad(sin(10**12 * a), a), lambda: grad(sin(10**12 * a) + 1, a), ()),
        (lambda: at(grad(Abs(a - Rational(1, 10**12)), a), {a: 0}), lambda: -1, ()),
        (lambda: grad(exp(900 * a), a), lambda: 900 * exp(900 * a), ()),
        (lambda: grad(squares, w), lambda: 0, [lambda: X.T * y == X.T * X * w]),
        (lambda: X.T * (y - X * (X.T * X).I * X.T * y), lambda: 0, [Q.invertible(X.T * X)]),
        (lambda: Sum(i, (i, 1, 10**10)), lambda: 10**10 * (10**10 + 1) // 2, ()),
    ],
)
def test_a_true_step_raises_no_alarm(before, after, assume):
    check = checked_as_if_proved(before, after, assume=assume)
    assert check is None or check.passed


def test_only_verified_steps_with_kernels_are_checked():
    chain = Derivation("Mixed").start(Limit(exp(a), a, 0)).eq(1).eq(sin(b) - sin(b) + 1).eq(2)
    assert [bool(s.kernel_check) for s in with_kernel_checks(chain.check()).steps] == [0, 1, 0]


def test_an_exception_costs_only_its_own_check(monkeypatch):
    gap = steps._Checker._gap

    def failing(self, task, point):
        return {}["oops"] if task.step.after.has(sin) else gap(self, task, point)

    monkeypatch.setattr(steps._Checker, "_gap", failing)
    chain = Derivation("Two").start(lambda: a + a).eq(2 * a).eq(lambda: 2 * a + sin(a) - sin(a))
    assert [bool(s.kernel_check) for s in with_kernel_checks(chain.check()).steps] == [1, 0]


def test_a_random_symbol_in_an_earlier_line_does_no_harm():
    noise = random("noise")
    chain = Derivation("Noise", assume=equation(variance(noise), 1)).start(variance(a * noise))
    report = with_kernel_checks(chain.eq(a**2).eq(lambda: a * a).check())
    assert report.verdict == Verdict.PROVED


def test_the_module_has_a_function_for_each_verified_chain():
    chains = [
        Derivation("Loss").start(squares).eq(dot(y - X * w, y - X * w)),
        Derivation("Loss").start(grad(squares, w)).eq(-2 * X.T * (y - X * w)),
        Derivation('import """ \\')
        .start(lambda: X.T * X * w == X.T * y)
        .implies(lambda: w == (X.T * X).I * X.T * y),
        Derivation("Slip").start((a + b) ** 2).eq(a**2 + b**2),
    ]
    module = {}
    exec(module_source([chain.check() for chain in chains]), module)
    value, slope = module["loss_and_grad"]([1], [[1], [2]], [2, 4])
    assert (value, slope.tolist()) == (5, [-10]) == (module["loss"]([1], [[1], [2]], [2, 4]), [-10])
    assert module["loss_2"](w=[1], X=[[1], [2]], y=[2, 4]).tolist() == [-10]
    np.testing.assert_allclose(module["import_"]([[1], [2]], [2, 4]), [2])
    assert "XᵀX" in module["import_"].__doc__ and "X: shape (n, d)" in module["import_"].__doc__
    assert "slip" not in module and 'a step of "Slip" is wrong' in module["__doc__"]


def test_a_bound_by_a_constant_exports_the_formula():
    chain = Derivation("Square").start(a**2 - 2 * a + 1).eq((a - 1) ** 2).ge(0)
    module = {}
    exec(module_source([chain.check()]), module)
    assert module["square"](4) == 9


def test_a_module_of_nothing_is_refused():
    with pytest.raises(InputError, match="statement"):
        module_source([Derivation("Sign").start(a > 1).implies(a > 0).check()])
