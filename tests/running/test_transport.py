import pickle

import pytest
import sympy as sp
from sympy import Function, IndexedBase, Limit, Piecewise, Q, Sum, Symbol, exp, log, sqrt

import symcheck as sc
from symcheck.language.admit import admit
from symcheck.language.tree import walk
from symcheck.printing import text
from symcheck.running.transport import pack

t, n, i = Symbol("t", positive=True), Symbol("n", integer=True, positive=True), Symbol("i")
f, y = Function("f", real=True), IndexedBase("y", positive=True)
p = IndexedBase(Symbol("p"), positive=True)
A, w = sc.matrix("A", n, n), sc.vector("w", n)
z = sc.define("z", lambda k: sc.dot(w, A[k]))
r, s = sc.random("r"), sc.random_sequence("s")

LINES = [
    lambda: log(exp(t)),
    lambda: t / t + sqrt(t) ** 2 - t + t,
    lambda: f(t - t) * sp.Derivative(f(t), t),
    lambda: A.I * A * w + w.T.T - 0.5 * w,
    lambda: Sum(y[i] / y[i] + p[i] + z[i], (i, 0, n - 1)),
    lambda: sc.grad(sc.norm(A * w) ** 2, w) == 0,
    lambda: (t > 0) & (t == t) | ~(t < 0),
    lambda: Piecewise((t, t > 0), (sp.Max(t, t), True)),
    lambda: Limit(t / t, t, 0) + sp.Integral(t, (t, 0, 1)),
    lambda: sc.expectation(r + s[i]) + sc.variance(r),
    lambda: sc.independent(r, s),
    lambda: sp.And(Q.invertible(A), sc.positive_semidefinite(A)),
    lambda: sp.Contains(y[i], sp.FiniteSet(0, 1)) | sp.Contains(t, sp.Interval.open(0, 1)),
    lambda: sc.member(w, sc.argmin(sc.dot(w, w), w)),
    lambda: sp.Trace(sp.Identity(n)) + sp.Determinant(A) + A[0, 0],
    lambda: sp.BlockMatrix([[A, A], [A, A]]),
    lambda: sp.ImmutableMatrix([[t, 1]]),
    lambda: sc.softmax(sc.elementwise(exp, w)),
]


@pytest.mark.parametrize("written", LINES, ids=range(len(LINES)))
def test_a_line_arrives_as_it_was_written(written):
    line = admit(sc.as_written(written))
    arrived = pickle.loads(pack(line))
    assert arrived == line
    assert text(arrived) == text(line)
    flags = [
        {(type(node), *sorted(node.assumptions0.items())) for node in walk(x)}
        for x in (line, arrived)
    ]
    assert flags[0] == flags[1]


def test_ordinary_pickling_would_lose_the_step():
    assert pickle.loads(pickle.dumps(sc.as_written(LINES[0]))) == t
