"""One entry gives a function to the prover, the printers, derived gradients and kernels."""

import numpy as np
import pytest
import sympy
from scipy import special
from sympy import LambertW, erfc, erfcinv, exp

import symcheck as sc
from symcheck.errors import Unsupported
from symcheck.language.admit import admit
from symcheck.language.registry import NAMES, REGISTRY, function_named
from symcheck.printing import latex

x = sympy.Symbol("x", real=True)


def verdict(before, after, *assumptions):
    return sc.Derivation("step", assume=list(assumptions)).start(before).eq(after).check().verdict


def test_a_function_is_found_by_any_of_its_names():
    assert function_named(r"\arctanh") is function_named("artanh") is REGISTRY[sympy.atanh]
    assert [function_named(name) for name in (r"\gamma", r"\beta", "foo")] == [None] * 3
    assert all(NAMES[name] is entry for entry in REGISTRY.values() for name in entry.names)


def test_a_function_with_a_formula_is_proved_by_it():
    assert verdict(lambda: erfc(erfcinv(x)), x) == "proved"
    assert verdict(x, lambda: erfc(erfcinv(x))) == "conditional"
    assert verdict(lambda: erfcinv(2 - x), lambda: erfcinv(x)) == "refuted"


def test_a_function_with_a_slope_is_differentiated_by_it():
    w = LambertW(x)
    assert verdict(sc.grad(w, x), exp(-w) / (1 + w), w > -1) == "proved"
    assert verdict(sc.grad(w, x), exp(w) / (1 + w)) == "refuted"
    assert latex(w) == r"\operatorname{LambertW}(x)"


def test_another_branch_is_not_taken_for_the_principal_one():
    with pytest.raises(Unsupported):
        admit(LambertW(x, -1))


@pytest.mark.parametrize(
    ("function", "reference"),
    [(erfcinv, special.erfcinv), (LambertW, lambda value: special.lambertw(value).real)],
)
def test_it_has_a_kernel_with_a_gradient_and_a_domain(function, reference):
    run = sc.kernel(function(x), [x], wrt=x)
    value, slope = run.value_and_grad(0.3)
    assert value == pytest.approx(reference(0.3))
    assert slope == pytest.approx((reference(0.3 + 1e-6) - reference(0.3 - 1e-6)) / 2e-6)
    assert np.isclose(sc.kernel(function(x), [x])(1e-30), reference(1e-30), atol=0)
    with pytest.raises(ValueError, match="needs an argument"):
        run(-1.0)


@pytest.mark.parametrize(
    "entry", [entry for entry in REGISTRY.values() if entry.array], ids=lambda entry: entry.array
)
def test_the_array_function_is_the_same_function(entry):
    point = (1.25 if entry.kind is sympy.acosh else 0.75,) if entry.arity == 1 else (2, 0.75)
    library, _, name = entry.array.rpartition(".")
    found = getattr(special if library else np, name)(*point)
    assert found == pytest.approx(float(entry.kind(*point).rewrite(erfcinv, sympy.erfinv)))
