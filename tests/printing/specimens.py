"""Reports built by hand, so that every field is shown whatever the prover can do."""

from dataclasses import replace
from inspect import isfunction
from math import prod

from sympy import (
    Contains,
    FiniteSet,
    IndexedBase,
    Matrix,
    Q,
    S,
    Sum,
    Symbol,
    exp,
    log,
    sqrt,
    symbols,
)

from symcheck import as_written, define, dot, grad, matrix, norm, vector
from symcheck.claim import Relation
from symcheck.errors import Location
from symcheck.language.admit import admit
from symcheck.report import Counterexample, KernelCheck, Report, Slip, StepResult, Verdict

n, d = symbols("n d", integer=True, positive=True)
i = Symbol("i", integer=True)
a, b, t = symbols("a b t", real=True)
X, Y, beta, y = matrix("X", n, d), vector("Y", n), vector("beta", d), IndexedBase("y")
z = define("z", lambda k: dot(beta, X[k]) + b)
sigma = define("sigma", lambda u: 1 / (1 + exp(-u)))
AWKWARD = (
    "50% & \\input{x} $5 _a^b ~ #1 <script>alert(1)</script> [bold]x[/] `c` 损失 é \x1b[2J\n.{"
)


def line(value):
    return admit(as_written(value) if isfunction(value) else value)


def step(relation, value, verdict, **fields):
    return StepResult(Verdict(verdict), Relation(relation), after=line(value), **fields)


def chain(name, first, *steps, file="notes.py", **fields):
    above = [line(first), *(step.after for step in steps)]
    results = (
        replace(step, before=above[k], location=Location(file, 11 + k))
        for k, step in enumerate(steps)
    )
    return Report(name, tuple(results), Location(file, 10), **fields)


errors = tuple((10.0**-k, 10.0 ** (-2 * k) + 10.0 ** (k - 16)) for k in range(1, 11))
gradient = chain(
    "OLS gradient",
    grad(norm(Y - X * beta) ** 2, beta),
    step(
        "eq",
        lambda: -X.T * (Y - X * beta) + ((Y - X * beta).T * -X).T,
        "proved",
        why="product rule",
        kernel_check=KernelCheck(True, 1e-16, 3e-11, errors),
    ),
    step("eq", lambda: -2 * X.T * (Y - X * beta), "proved"),
)
normal = chain(
    "Normal equations",
    lambda: X.T * X * beta == X.T * Y,
    step(
        "implies",
        lambda: beta == (X.T * X).I * X.T * Y,
        "conditional",
        conditions=(line(Q.invertible(X.T * X)),),
    ),
)
labels = line(Contains(y[i], FiniteSet(0, 1)))
likelihood = chain(
    "Log-likelihood",
    lambda: Sum(log(y[i] * sigma(z[i]) + (1 - y[i]) * sigma(-z[i])), (i, 0, n - 1)),
    step(
        "eq",
        lambda: Sum(
            y[i] * log(exp(z[i]) / (1 + exp(z[i])))
            + (1 - y[i]) * log(1 / (1 + exp(z[i])))
            + y[i] * z[i]
            - y[i] * z[i],
            (i, 0, n - 1),
        ),
        "proved",
        facts=(labels, "log of a product"),
    ),
    step(
        "eq",
        lambda: Sum(y[i] * z[i] - log(1 + exp(z[i])), (i, 0, n - 1)),
        "given",
        why="by the book",
    ),
    step("le", S.Zero, "proved", leans_on=("Gibbs",)),
    assumptions=(labels,),
    cited=(("Gibbs", line(log(t) <= t - 1)),),
)
slip = chain(
    "Derivative of the sigmoid",
    grad(sigma(t), t),
    step(
        "eq",
        lambda: sigma(t) * (1 + sigma(t)),
        "refuted",
        counterexample=Counterexample(((t, S.Zero),), "1/4", "3/4"),
        slip=Slip("the sign of σ(t)", line(lambda: sigma(t) * (1 - sigma(t)))),
    ),
)
erratum = chain(
    "A known mistake",
    lambda: sqrt(a**2),
    step(
        "eq",
        a,
        "refuted",
        counterexample=Counterexample(((a, S(-1)),), "1", "−1"),
        missing_assumption=line(a >= 0),
        expected=Verdict.REFUTED,
        correction=chain("corrected", lambda: sqrt(a**2), step("eq", abs(a), "proved")),
    ),
)
reached = StepResult(
    Verdict.UNKNOWN, Relation.IMPLIES, None, line(a >= b), reason="the chain ends elsewhere"
)
page = chain(
    "Posterior",
    lambda: exp(-((t - a) ** 2) / 2),
    step(
        "propto",
        lambda: exp(a * t - t**2 / 2),
        "proved",
        variables=(t,),
        guesses=("a is a scalar",),
        source=r"\exp(at - t^2/2)",
    ),
    step(
        "eq_up_to_constant",
        lambda: a * t - b,
        "unknown",
        variables=(t,),
        reason="the sides differ",
        leftover=line(b - 1),
        samples_agree=True,
        declaration="% symcheck: b free",
    ),
    step("eq", lambda: -b + a * t, "proved", notes=("b has no definition",)),
    file="notes.md",
    from_document=True,
    goal=reached,
)
unread = StepResult(
    Verdict.UNREAD,
    Relation.EQ,
    location=Location("scan.md", 3),
    source=r"\oint_\gamma \omega",
    reason=r"\oint",
)
scan = Report("Scan", (unread,), Location("scan.md", 2), from_document=True)
name = Symbol(AWKWARD)
awkward = chain(
    AWKWARD,
    name + define(AWKWARD, a),
    step(
        "eq",
        name,
        "unknown",
        why=AWKWARD,
        reason=AWKWARD,
        notes=(AWKWARD, "x" * 200),
        facts=(AWKWARD,),
        leans_on=(AWKWARD,),
        guesses=(AWKWARD,),
        declaration=AWKWARD,
        source=AWKWARD,
        slip=Slip(AWKWARD, a),
        counterexample=Counterexample(((name, S.One),), AWKWARD, AWKWARD, AWKWARD),
    ),
    file=AWKWARD,
    cited=((AWKWARD, line(a > 0)),),
)
terms = symbols("x1:31", real=True)
wide = sum(k * term**2 for k, term in enumerate(terms, 1))
long = chain(
    "Long lines",
    wide,
    step(
        "eq",
        lambda: log(1 + sqrt(wide) / (1 + wide)) ** 2,
        "unknown",
        why="because " * 30,
        leftover=wide,
    ),
    step("eq", line(a**wide), "unknown"),
    step("eq", line(Matrix([terms[:28]]) * Matrix(terms[:28])), "unknown"),
    step("eq", lambda: norm(Matrix([terms])), "unknown"),
    step("eq", prod(1 - term for term in terms), "unknown"),
)
wrong_kernel = replace(
    gradient,
    name="A kernel that disagrees",
    steps=(
        replace(
            gradient.steps[0], kernel_check=KernelCheck(False, 0.0, 0.5, ((1e-3, 0.5), (1e-6, 0.5)))
        ),
    ),
)
EVERY = [gradient, normal, likelihood, slip, erratum, page, scan, awkward, long, wrong_kernel]
