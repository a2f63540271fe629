import pytest
from sympy import Q, Sum, exp, log, symbols

from symcheck import Derivation, define, dot, export, grad, matrix, norm, vector
from symcheck.documents import check_document

n, d = symbols("n d", integer=True, positive=True)
i, t = symbols("i", integer=True), symbols("t", real=True)
X, y, w = matrix("X", n, d), vector("y", n), vector("w", d)
sigma = define("sigma", lambda u: 1 / (1 + exp(-u)))
CHAINS = [
    Derivation("Rows")
    .start(Sum((y[i] - dot(w, X[i])) ** 2, (i, 0, n - 1)))
    .eq(norm(y - X * w) ** 2),
    Derivation("Solve", assume=[Q.invertible(X.T * X)])
    .start(lambda: grad(norm(y - X * w) ** 2, w) == 0)
    .iff(lambda: X.T * X * w == X.T * y)
    .iff(lambda: w == (X.T * X).I * X.T * y),
    Derivation("Slip").start(log(sigma(t))).eq(-log(1 + exp(-t)), why="a reason").eq(t),
    Derivation("Open").start(t).eq(lambda: t * t / t),
]


def verdicts(reports):
    return [(report.name, [step.verdict for step in report.steps]) for report in reports]


@pytest.mark.parametrize("fragment", [False, True])
def test_exported_latex_reads_back_to_the_same_verdicts(fragment, tmp_path):
    reports = [chain.check() for chain in CHAINS]
    assert [report.verdict for report in reports] == ["proved", "proved", "refuted", "conditional"]
    (path := tmp_path / "proofs.tex").write_text(export.render(reports, ".tex", fragment))
    assert verdicts(check_document(path)) == verdicts(reports)
