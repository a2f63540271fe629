"""Steps on which a careless rule goes wrong: each is a small statement of mathematics.

The prover is also asked alone, because the evaluator's second look could hide a false proof.
"""

import pytest
from sympy import (
    Abs,
    And,
    Contains,
    Derivative,
    Eq,
    FiniteSet,
    Function,
    Heaviside,
    Identity,
    Implies,
    IndexedBase,
    Integral,
    Interval,
    KroneckerDelta,
    Limit,
    Matrix,
    MatrixSymbol,
    Max,
    Ne,
    Not,
    Or,
    Piecewise,
    Q,
    Rational,
    Subs,
    Sum,
    Symbol,
    Trace,
    atan,
    binomial,
    det,
    exp,
    floor,
    log,
    oo,
    pi,
    sign,
    sin,
    sqrt,
    symbols,
)

from symcheck import (
    Derivation,
    InputError,
    argmax,
    argmin,
    at,
    define,
    dot,
    entries,
    grad,
    independent,
    maximum,
    member,
    plus_minus,
    random,
    random_sequence,
    variance,
    vector,
)
from symcheck import expectation as mean
from symcheck.claim import Claim, Relation
from symcheck.evaluator import Effort, explore
from symcheck.prover import prove

a, b, c, t, x, y, z = symbols("a b c t x y z", real=True)
i, j, k, l = symbols("i j k l", integer=True)
m, n = symbols("m n", integer=True, positive=True)
N, p = Symbol("N", integer=True, nonnegative=True), Symbol("p", positive=True)
size = Symbol("size")
u, w, f = IndexedBase("u"), IndexedBase("w"), Function("f")
X, Y, Z, draws = random("X"), random("Y"), random("Z"), random_sequence("draws")
A, B, v = MatrixSymbol("A", n, n), MatrixSymbol("B", n, n), vector("v", n)

HALF = Rational(1, 2)
BUDGET = 30_000
SETTLED = {"proved", "conditional"}


def step(before, relation, after, *assume):
    return getattr(Derivation("Trap", assume=assume).start(before), relation)(after)


def verdict(*case):
    return step(*case).check().steps[0].verdict


def verdict_of_prover(*case):
    chain = step(*case)
    (only,) = chain.steps
    before, after = chain.first.value, only.line.value
    if before is None or after is None:
        return "unknown"
    assumptions = tuple(line.value for line in chain.assumptions if line.value is not None)
    proof = prove(Claim(before, only.relation, after, assumptions), budget=BUDGET)
    assert not proof.contradictory
    return proof.verdict


def each(cases):
    return pytest.mark.parametrize("case", cases.values(), ids=cases)


gap, lopsided = maximum(u[i] - 2 * u[j] - x**2, x), maximum(a - 2 * b - x**2, x)
above_one = Integral(exp(t**2), (t, 0, 1))

FALSE = {
    # Derivatives
    "an integrand that depends on the variable, though not at t = 0": (
        lambda: Derivative(Integral(t * x, (t, 0, 1)), x), "eq", 0,
    ),
    "the slope of a tail probability is a density": (grad(mean(Heaviside(X - a)), a), "eq", 0),
    "however the jump is spelled": (grad(mean((X - a) / Abs(X - a)), a), "eq", 0),
    "a binomial coefficient has simple zeros": (at(grad(binomial(x, 25), x), {x: 3}), "eq", 0),
    "the fundamental theorem across a jump": (
        lambda: Integral(Derivative(atan(1 / x), x), (x, -1, 1)), "eq", pi / 2,
    ),
    # Binders
    "a substitution for an element": (lambda: Subs(u[i] ** 2, u[i], 0), "eq", u[i] ** 2),
    "a limit in an element": (lambda: Limit(u[i] ** 2, u[i], 0), "eq", u[i] ** 2),
    "a maximum is not symmetric in two indices": (
        Sum(w[i] * gap, (j, 1, n), (i, 1, n)), "eq", Sum(w[j] * gap, (i, 1, n), (j, 1, n)),
    ),
    "nor in two parameters": (at(lopsided, {a: y, b: z}), "eq", at(lopsided, {a: z, b: y})),
    "a positive symbol, summed from 0": (lambda: Sum(KroneckerDelta(m, 0), (m, 0, n)), "eq", 0),
    "and as the limit of an inner sum": (
        lambda: Sum(Sum(1, (j, 1, Max(m, 1))), (m, 0, 0)), "eq", 0,
    ),
    "an empty sum says nothing of its terms": (
        lambda: 0 * Sum(sqrt(a), (i, 1, N)) + Abs(a), "eq", a,
    ),
    # Ranges of assumptions
    "what holds below k need not hold at k": (u[k], "gt", 0, u[i] > 0, i < k),
    "nor what holds apart from k": (u[k], "eq", 0, Eq(u[i], 0), Ne(i, k)),
    "each label has its own sign": (u[1], "eq", u[2], Eq(u[i], plus_minus(1))),
    "coupled signs stay coupled beside a negation": (
        And(Eq(x, 1), Eq(z, -1), y <= 0),
        "implies",
        lambda: And(x == plus_minus(1), z == plus_minus(1), Not(y > 0)),
    ),
    # Random outcomes
    "a coin has a variance": (variance(X), "eq", 0, Contains(X, FiniteSet(0, 1))),
    "a variable that avoids an interval may have its mean there": (
        mean(X) ** 2, "ge", 1, Or(X >= 1, X <= -1),
    ),
    "disjoint supports do not make a mean 0": (mean(X) * mean(Y), "eq", 0, Eq(X * Y, 0)),
    "the best choice depends on the outcome": (
        mean(maximum(2 * x * X - x**2, x)), "le", mean(X) ** 2,
    ),
    "a mean is not its variable": (lambda: at(mean(X), {X: Y}), "eq", Y),
    "pairwise independence is not mutual": (
        mean(X * Y * Z), "eq", mean(X) * mean(Y * Z),
        independent(X, Y), independent(X, Z), independent(Y, Z),
    ),
    "a draw is not independent of itself": (
        mean(draws[i] * draws[j]), "eq", mean(draws[i]) * mean(draws[j]), independent(draws),
    ),
    # Matrices
    "0·A is symmetric": (A, "eq", A.T, Eq((c - 7) * A, (c - 7) * A.T)),
    "also where the factor is a trace": (A, "eq", A.T, Q.symmetric(Trace(B) * A)),
    "an inverse in a branch need not exist": (
        lambda: Piecewise((Trace(A.I * A), Ne(det(A), 0)), (0, True)), "eq", n,
    ),
    "symmetry does not enter a gradient": (grad(Trace(A * B), A), "eq", B, Q.symmetric(A)),
    # Conditions that guard one another
    "a tautology gives no sign": (x, "gt", 0, lambda: Implies((x > 0) & (log(x) > 0), x > 1)),
    "a guarded branch may not be taken": (
        lambda: Piecewise((1, (x > 0) & (log(x) < x)), (5, True)), "eq", 1,
    ),
    # Limits, integrals and series
    "0 to the power 0": (lambda: Limit(x**a, x, 0), "eq", 0, a >= 0),
    "a ratio whose leading terms may vanish": (
        lambda: Limit((a * x + 1) / (a * x + 2), x, oo), "eq", 1,
    ),
    "a sign that the small term decides": (lambda: Limit(sign(a + x), x, 0), "eq", sign(a)),
    "a limit of integrals": (lambda: Limit(Integral(n * t**n, (t, 0, 1)), n, oo), "eq", 0),
    "an integral may run backwards": (lambda: Integral(x**2, (x, a, b)), "ge", 0),
    "a fact about x does not enter an integral over x": (
        lambda: Integral(f(x), (x, 0, 1)), "gt", 0, f(x) > 0,
    ),
    "an endless telescope leaves its far end": (
        lambda: Sum(u[i + 1] - u[i], (i, 0, oo)), "eq", -u[0],
    ),
    "an alternating binomial sum of one term": (
        lambda: Sum(binomial(N, i) * (-1) ** i, (i, 0, N)), "eq", 0,
    ),
    # Optima
    "a flat objective has many maximisers": (argmax(-a * x**2, x), "eq", 0, a >= 0),
    "a minimum on the edge of the domain": (
        lambda: member(y, argmin(x + 0 * sqrt(x), x)), "implies", y > 0,
    ),
    "a minimum over the integers is not level": (
        lambda: member(y, argmin((x - Rational(1, 3)) ** 2 + 0 * u[x], x)), "implies", Eq(3 * y, 1),
    ),
    # Floats
    "digits lost in a difference": (lambda: (1 - 0.99999) * p, "lt", 0.00001 * p),
    "all digits lost": (lambda: (0.1 + 0.2 - 0.3) * p, "gt", 0),
}  # fmt: skip

NEEDS_MORE = {
    "a root in a set": (Eq(y**2, Abs(x)), "implies", Contains(y, FiniteSet(sqrt(x), -sqrt(x)))),
    "a root as the end of an interval": (y >= 0, "implies", Contains(y, Interval(-sqrt(x), oo))),
    "a length is not negative": (k, "eq", dot(entries(lambda _: 1, k), entries(lambda _: 1, k))),
    "nor is that of a slice": (
        lambda: Sum(v[i] ** 2, (i, 0, l - 1)) - Sum(v[i] ** 2, (i, 0, k - 1)),
        "eq",
        lambda: dot(v[k:l], v[k:l]),
        k >= 0, l >= 0, k <= n, l <= n,
    ),
    "a size is a positive integer": (Abs(x), "eq", lambda: Trace(Identity(x))),
    "a limit of a sum is an integer": (x**2, "ge", lambda: Sum(1, (i, 1, x)), x > 0),
    "a sequence may converge where its function does not": (
        lambda: Limit(sin(pi * n), n, oo), "eq", lambda: Limit(sin(pi * x), x, oo),
    ),
    "one side of a limit is not both": (
        lambda: Limit(1 / x, x, 0), "eq", lambda: Limit(1 / x, x, 0, "+-"),
    ),
    "0·∞": (0, "eq", lambda: 0 * Limit(1 / x, x, 0)),
    "0·∞ through a sum": (0, "eq", lambda: 0 * Sum(Limit(1 / x, x, 0), (i, 1, n))),
    "a principal value": (0, "eq", lambda: Integral(1 / x, (x, -1, 1))),
    "an odd integrand on the whole line": (0, "eq", lambda: Integral(x, (x, -oo, oo))),
    "a factor that may be 0 hides divergence": (
        lambda: Integral(a * f(x), (x, 0, oo)), "eq", lambda: a * Integral(f(x), (x, 0, oo)),
    ),
    "1 − 1 + 1 − …": (HALF, "eq", lambda: Sum((-1) ** i, (i, 0, oo))),
    "a maximum that is not attained": (0, "eq", lambda: maximum(-exp(x), x)),
}  # fmt: skip

TRUE = {
    "a derivative under the integral sign": (
        lambda: Derivative(Integral(t * x, (t, 0, 1)), x), "eq", HALF,
    ),
    "a derivative by an element, at a value": (
        lambda: Subs(Derivative(u[i] ** 2, u[i]), u[i], 1), "eq", 2,
    ),
    "a limit in an element": (lambda: Limit(u[i] ** 2, u[i], 0), "eq", 0),
    "a closed form keeps a limit whole": (
        lambda: Integral(Sum(t, (i, 1, size)), (t, 0, 1)), "le", size**2 / 2,
    ),
    "and a size positive": (lambda: Integral(Trace(Identity(size)) * t, (t, 0, 1)), "gt", 0),
    "the ± of an assumption is not that of a line": (
        lambda: y == Integral(a * t, (t, 0, 1)) + plus_minus(1),
        "implies",
        lambda: (y - a / 2) ** 2 == 1,
        Eq(a, plus_minus(1)),
    ),
    "a function in a set is the same function": (
        lambda: y == Integral(Derivative(f(t), t), (t, 0, 1)) + f(0),
        "implies",
        Contains(y, FiniteSet(f(1))),
    ),
    "a positive index leaves out 0": (u[1], "gt", u[0], Eq(u[0], 0), u[m] > 0),
    "a sequence need not have a real limit": (lambda: Limit(n - floor(n), n, oo), "eq", 0),
    "digits lost in a difference": (lambda: (1000.1 - 1000) * x, "eq", 0.1 * x),
    "all digits lost": (lambda: (0.1 + 0.2 - 0.3) * x, "eq", 0),
    "a sequence of integrals is not constant": (
        u[2], "lt", 1, Eq(u[m], Integral(t**m * exp(t), (t, 0, 1))),
    ),
    "a number of many digits": (lambda: 10**5000 * x, "eq", lambda: x * 10**5000),
}  # fmt: skip

VACUOUS = {
    "an integral that diverges for every function": (
        lambda: Integral(1 + f(x) ** 2, (x, 0, oo)), "gt", 0,
    ),
    "a bound by a divergent integral": (y, "gt", 0, lambda: y > Integral(exp(x**2), (x, 0, oo))),
    "a bound by a limit that does not exist": (y, "gt", 0, y > 1, lambda: Limit(sin(x), x, oo) < y),
    "a bound by a maximum that does not exist": (y, "gt", 0, y > 1, maximum(x, x) < y),
    "an endless descent": (u[1], "gt", 1, u[i] > 0, u[i + 1] < u[i] - 1),
    "a positive integral as a negative premise": (lambda: above_one < 0, "implies", y > 0),
    "a logarithm of less than 0": (lambda: log(1 - above_one), "lt", 0),
    "∞ − ∞": (lambda: Limit(1 / x, x, 0) - Limit(1 / x, x, 0), "eq", 0),
    "a sum up to an imaginary number": (lambda: Sum(1, (i, 1, Max(sqrt(-p), 1))), "eq", 2),
}  # fmt: skip


@each(FALSE)
def test_a_false_step_has_no_proof(case):
    assert verdict_of_prover(*case) not in SETTLED


@each(NEEDS_MORE)
def test_a_step_that_needs_a_condition_is_not_plainly_proved(case):
    assert verdict_of_prover(*case) != "proved"


@each(TRUE)
def test_a_true_step_is_neither_refuted_nor_rejected(case):
    assert verdict(*case) != "refuted"


@each(VACUOUS)
def test_a_step_about_no_point_gets_no_verdict(case):
    try:
        found = verdict(*case)
    except InputError:
        found = "rejected"
    assert found in ("unknown", "rejected")


def test_each_outcome_has_its_own_sign():
    claim = Claim(Eq(X**2, 1), Relation.IMPLIES, Eq(X, plus_minus(1)))
    assert explore(claim, Effort.SEARCH).counterexample is None


def test_functions_of_a_square_matrix_are_not_taken_entry_by_entry():
    root = Derivation("Root", assume=Q.positive_definite(A)).start(sqrt(A) * sqrt(A)).eq(A)
    shear = Derivation("Shear").start(exp(Matrix([[0, x], [0, 0]]))).eq(Matrix([[1, x], [0, 1]]))
    assert "refuted" not in (root.check().verdict, shear.check().verdict)


def test_a_quantity_is_not_constant_inside_a_derivative_by_its_parts():
    scaled = define("z", a * x)
    with pytest.raises(InputError, match="inside a derivative"):
        grad(grad(scaled**2, x), scaled)


@pytest.mark.parametrize("wrt", ["x", 3, Symbol("x")])
def test_a_constant_is_free_of_a_symbol_that_the_lines_have(wrt):
    with pytest.raises(InputError, match="wrt="):
        Derivation("Factor").start(exp(x)).propto(1 + x**2, wrt=wrt)


def test_a_goal_is_no_fact_in_its_own_proof():
    circular = Derivation("Circle", goal=x > 5).start(x > 5).implies(x > 0)
    assert circular.check().goal.verdict not in SETTLED


def test_nor_is_it_where_the_first_line_spells_it_differently():
    means = Derivation("Means", goal=x + y >= 2 * sqrt(x * y))  # false at x = y = −1
    means.start(lambda: x + y >= 2 * sqrt(x * y)).iff(lambda: x + y - 2 * sqrt(x * y) >= 0)
    assert means.check().goal.verdict != "proved"


def test_a_goal_does_not_borrow_the_domain_of_the_first_line():
    root = Derivation("Root", goal=Eq(Abs(x), x)).start(lambda: sqrt(x) ** 2).eq(x)
    assert root.check().goal.verdict != "proved"


def test_a_goal_takes_the_conditions_of_its_steps():
    root = Derivation("Root", goal=Eq(Abs(x), x)).start(Abs(x)).eq(lambda: sqrt(x) ** 2).eq(x)
    assert root.check().goal.verdict == "conditional"


def test_a_line_in_the_middle_does_not_make_a_symbol_whole():
    chain = Derivation("Count", assume=x > 0, goal=x**2 >= x).start(x**2)
    assert chain.ge(lambda: Sum(1, (i, 1, x))).eq(x).check().goal.verdict != "proved"


def test_a_premise_with_two_signs_does_not_make_a_goal_trivial():
    unit = Eq(x, plus_minus(1))
    chain = Derivation("Signs", goal=Implies(unit, Eq(x, 5))).start(unit).implies(Eq(x**2, 1))
    assert chain.check().goal.verdict not in SETTLED
