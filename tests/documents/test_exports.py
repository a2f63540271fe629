"""What symcheck exports reads back to the same steps."""

import pytest
from sympy import Sum, exp, symbols, tanh

import symcheck as s
from symcheck import Derivation, export
from symcheck.documents import check_document
from symcheck.printing import text

n, d = symbols("n d", integer=True, positive=True)
i, t, m = symbols("i", integer=True), *symbols("t m", real=True)
X, y, w = s.matrix("X", n, d), s.vector("y", n), s.vector("w", d)
z = s.random_sequence("z")
a = s.define("a", X * w)
CHAINS = [
    Derivation("Gradient")
    .start(s.grad(s.norm(a - y) ** 2, w))
    .eq(lambda: 2 * X.T * (a - y))
    .eq(lambda: X.T * (a - y)),
    Derivation("Entries")
    .start(s.entries(lambda k: tanh(s.dot(w, X[k])), n))
    .eq(s.elementwise(tanh, X * w)),
    Derivation("Sum of draws", assume=[s.independent(z)])
    .start(s.variance(Sum(z[i], (i, 1, n))))
    .eq(Sum(s.variance(z[i]), (i, 1, n))),
    Derivation("Kernel; with a --> in its name")
    .start(exp(-((t - m) ** 2)))
    .propto(exp(2 * t * m - t**2), wrt=t)
    .eq(t, given=True),
]


@pytest.mark.parametrize("suffix", [".tex", ".md"])
def test_an_export_reads_back(suffix, tmp_path):
    reports = [chain.check() for chain in CHAINS]
    (path := tmp_path / f"proofs{suffix}").write_text(export.render(reports, suffix, False))

    def summary(reports):
        steps = (step for report in reports for step in report.steps)
        return [(step.verdict, step.relation, text(step.after)) for step in steps]

    assert summary(check_document(path)) == summary(reports)
