import numpy as np
import pytest
from sympy import Contains, Eq, FiniteSet, IndexedBase, Inverse, Q, Sum, exp, log, symbols

import symcheck as sc
from symcheck.evaluator import Undecided, evaluate, sample_points
from symcheck.language.admit import admit

n, d = symbols("n d", integer=True, positive=True)
i, z = symbols("i", integer=True), symbols("z", real=True)
p, y = IndexedBase("p", real=True), IndexedBase("y", real=True)
A, X = sc.matrix("A", n, n), sc.matrix("X", n, d)


def points(line, *assumptions, **options):
    return sample_points([admit(line)], map(admit, assumptions), **options)


def test_points_meet_the_assumptions():
    line = Sum(y[i] * log(p[i]), (i, 1, n))
    samples = points(line, Contains(y[i], FiniteSet(0, 1)), Eq(Sum(p[i], (i, 1, n)), 1))
    assert len(samples) == 3
    for sample in samples:
        chances, labels = sample.values[p], sample.values[y]
        assert sample.starts[p] == (1,) and len(chances) == sample.values[n]
        assert chances.sum() == pytest.approx(1) and set(labels) <= {0, 1}
        assert evaluate(admit(line), sample) == pytest.approx(labels @ np.log(chances))


def test_sizes_can_be_fixed():
    samples = points(X.T * Inverse(A) * X, Q.positive_definite(A), sizes={n: 7, d: 2})
    assert [sample.values[X].shape for sample in samples] == [(7, 2)] * 3
    assert all(np.linalg.eigvalsh(sample.values[A]).min() > 0 for sample in samples)


def test_values_can_be_extreme():
    assert max(abs(sample.values[z]) for sample in points(exp(z), scale=800)) > 500


def test_a_small_domain_is_found():
    assert [1000 < s.values[z] < 1001 for s in points(log(z - 1000) + log(1001 - z))] == [True] * 3


def test_the_seed_decides_the_points():
    first, again, other = ([s.values[z] for s in points(z, seed=seed)] for seed in (1, 1, 2))
    assert first == again != other


def test_impossible_assumptions_give_no_point():
    assert points(z, z**2 < -1 + exp(-(z**2)) / 2) == []


def test_an_element_outside_the_array_is_not_made_up():
    with pytest.raises(Undecided, match="no value for p"):
        evaluate(admit(p[0]), {p: [1.0, 2.0]})
    assert evaluate(admit(p[0]), {p: [1.0, 2.0]}, starts={p: (0,)}) == 1
