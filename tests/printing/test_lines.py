import pytest
import sympy
from sympy import (
    Abs,
    BlockMatrix,
    Contains,
    Eq,
    FiniteSet,
    Function,
    Identity,
    IndexedBase,
    Integral,
    Interval,
    KroneckerDelta,
    Limit,
    Matrix,
    OneMatrix,
    Piecewise,
    Product,
    Q,
    Rational,
    Sum,
    Symbol,
    UnevaluatedExpr,
    binomial,
    exp,
    factorial,
    log,
    oo,
    pi,
    sqrt,
    symbols,
)  # fmt: skip

import symcheck as sc
from symcheck.language import nodes, notation
from symcheck.language.admit import admit
from symcheck.language.registry import FUNCTIONS
from symcheck.printing import Printer, latex, legend, text
from symcheck.printing.printer import RULES
from symcheck.printing.unicode import as_text

n, d = symbols("n d", integer=True, positive=True)
i, j = symbols("i j", integer=True)
a, b, c, t = symbols("a b c t", real=True)
s = Symbol("sigma", positive=True)
X, A, Y, w = sc.matrix("X", n, d), sc.matrix("A", d, d), sc.vector("Y", n), sc.vector("w", d)
y, f, R = IndexedBase("y"), Function("f"), sc.random("R")
z = sc.define("z", lambda k: sc.dot(w, X[k]) + b)
g = sc.define("g", lambda u: 1 / (1 + exp(-u)))

WRITTEN = [
    (lambda: a - (b - c), "a − (b − c)", "a - (b - c)"),
    (lambda: -(a + b), "−(a + b)", "-(a + b)"),
    (lambda: a - -b, "a − (−b)", "a - (-b)"),
    (lambda: -b + a + a, "−b + a + a", "-b + a + a"),
    (lambda: b * a * 2, "ba·2", r"b a \cdot 2"),
    (lambda: a * (b * c), "a(bc)", "a (b c)"),
    (lambda: t / t, "t/t", r"\frac{t}{t}"),
    (lambda: a / (b * c), "a/(bc)", r"\frac{a}{b c}"),
    (lambda: a / b * c, "(a/b)c", r"\frac{a}{b} c"),
    (lambda: 2 * (1 / a), "2/a", r"\frac{2}{a}"),
    (lambda: (-a) ** 2, "(−a)²", "(-a)^{2}"),
    (lambda: (a**b) ** c, "(aᵇ)ᶜ", "(a^{b})^{c}"),
    (lambda: sqrt(a) ** 2, "(√a)²", r"(\sqrt{a})^{2}"),
    (lambda: log(exp(t)), "log(exp(t))", r"\log(e^{t})"),
    (lambda: log(t) ** 2, "(log(t))²", r"(\log(t))^{2}"),
    (lambda: a ** y[i] * (1 - a), "a^(yᵢ) (1 − a)", "a^{y_{i}} (1 - a)"),
    (lambda: Sum(y[i], (i, 1, n)) * a, "(∑ᵢ₌₁ⁿ yᵢ)a", r"\left(\sum_{i=1}^{n} y_{i}\right) a"),
    (lambda: Sum(y[i] + a, (i, 1, n)), "∑ᵢ₌₁ⁿ (yᵢ + a)", r"\sum_{i=1}^{n} (y_{i} + a)"),
    (lambda: X.T * (Y - X * w), "Xᵀ(Y − Xw)", r"X^{\top} (Y - X w)"),
    (lambda: (Y.T * -X).T, "(Yᵀ(−X))ᵀ", r"(Y^{\top} (-X))^{\top}"),
    (lambda: A.I.T, "(A⁻¹)ᵀ", r"(A^{-1})^{\top}"),
    (lambda: sc.norm(w) ** 2 + z[i], "‖w‖² + zᵢ", r"\lVert w\rVert ^{2} + z_{i}"),
    (lambda: sc.dot(w, w) * w, "(wᵀw)w", r"(w^{\top} w) w"),
    (lambda: (w.T * w) * w, "(wᵀw)w", r"(w^{\top} w) w"),
    (lambda: a * sc.dot(w, w) * w, "(awᵀw)w", r"(a w^{\top} w) w"),
    (lambda: a * sc.dot(w, w), "awᵀw", r"a w^{\top} w"),
    (lambda: 1 * a + 0 * b, "1·a + 0·b", r"1 \cdot a + 0 \cdot b"),
    (lambda: a - sc.plus_minus(b), "a ∓ b", r"a \mp b"),
]
BUILT = [
    (-UnevaluatedExpr(a + b), "−(a + b)"),
    (1 - a, "1 − a"),
    (-X * w + Y, "Y − Xw"),
    (sympy.expand((a + b + 1) ** 2), "a² + 2ab + b² + 2a + 2b + 1"),
    (1 / (1 + exp(-t)), "1/(1 + exp(−t))"),
    (-Sum(y[i], (i, 1, n)) / (2 * n), "−(1/(2n)) ∑ᵢ₌₁ⁿ yᵢ"),
    (Product(y[i], (i, 1, n)) ** 2, "(∏ᵢ₌₁ⁿ yᵢ)²"),
    (0.1 * a, "0.1a"),
    (sympy.Float(1 / 3), "0.3333333333333333"),
    (a + 2.5e-30, "a + 2.5·10⁻³⁰"),
    (a ** Rational(1, 3), "a^(1/3)"),
    (a ** Symbol("T"), "a^T"),
    (sc.grad(sc.norm(Y - X * w) ** 2, w), "∂/∂w ‖Y − Xw‖²"),
    (sc.hessian(sc.dot(w, w), w), "∂²/∂w∂wᵀ (wᵀw)"),
    (sc.grad(log(s**2), s**2), "∂/∂(σ²) log(σ²)"),
    (sc.grad(f(s), s, s), "∂²f(σ)/∂σ²"),
    (sc.at(sc.grad(t**2, t), {t: a}), "(∂/∂t t²)|ₜ₌ₐ"),
    (Limit(1 / t, t, 0), "lim_{t→0⁺} 1/t"),
    (Limit(t, t, a + b, "-"), "lim_{t→(a + b)⁻} t"),
    (Integral(t + a, (t, 0, oo)), "∫₀^∞ (a + t) dt"),
    (sc.as_written(lambda: sc.maximum(-(t**2), t) + t), "(maxₜ (−t²)) + t"),
    (sc.member(w, sc.argmin(sc.norm(w), w)), "w ∈ argmin_w ‖w‖"),
    (X[i], "xᵢ"),
    (X[i, j] + w[j] * X[i + 1, 0], "X_{i + 1,0} wⱼ + Xᵢⱼ"),
    (X[i, :], "X_{i,:}"),
    (A[1, 10], "A_{1,10}"),
    (sc.norm(A) + sc.norm(w, 1), "‖A‖_F + ‖w‖₁"),
    (sc.hadamard(w, A * w), "w ⊙ (Aw)"),
    (sc.elementwise(g, X * w), "g(Xw)"),
    (sc.elementwise(exp, A), "exp∘(A)"),
    (sc.elementwise(lambda u: u * (1 - u), w), "(t ↦ t(1 − t))∘(w)"),
    (sc.entries(lambda k: w[k] * y[i], d), "[wⱼyᵢ]ⱼ₌₀ᵈ⁻¹"),
    (sc.diag(sc.softmax(w)), "diag(softmax(w))"),
    (sc.softmax(w).T, "softmax(w)ᵀ"),
    (sc.elementwise(Abs, w), "|w|"),
    (sc.one_hot(i, n), "onehotₙ(i)"),
    (OneMatrix(n, 1), "𝟏ₙ"),
    (sympy.Trace(Identity(n) + X * X.T), "tr(XXᵀ + Iₙ)"),
    (BlockMatrix([[A, w]]), "[A, w]"),
    (Matrix([[a, 1], [2, b]]), "[a, 1; 2, b]"),
    (sc.expectation(R) ** 2 - sc.variance(R), "(E[R])² − Var(R)"),
    (binomial(n, i) * KroneckerDelta(i, j), "binom(n, i) δᵢⱼ"),
    (factorial(n + 1) * Abs(a), "|a|(n + 1)!"),
    (Piecewise((1, t > 0), (0, True)), "{1 if t > 0; 0 otherwise}"),
    (Q.invertible(X.T * X), "XᵀX is invertible"),
    (Contains(y[i], FiniteSet(0, 1)), "yᵢ ∈ {0, 1}"),
    (Contains(t, Interval.Lopen(0, 1), evaluate=False), "t ∈ (0, 1]"),
    ((Eq(a, 0) | Eq(b, 0)) & (c > 0), "c > 0 and (a = 0 or b = 0)"),
]
NAMES = [
    ("beta^*", "β*", r"\beta^{*}"),
    ("xbar", "x\u0304", r"\bar{x}"),
    ("yhat", "\u0177", r"\hat{y}"),
    ("beta_hat_1", "β\u0302₁", r"\hat{\beta}_{1}"),
    (r"\hat{\beta}_0", "β\u0302₀", r"\hat{\beta}_{0}"),
    ("sigma^2", "σ²", r"\sigma^{2}"),
    ("lambda", "λ", r"\lambda"),
    ("x1", "x₁", "x_{1}"),
    ("x₁₂", "x₁₂", "x_{12}"),
    ("pₓ(0)", "pₓ(0)", "p_{x}(0)"),
    ("W^{(1)}", "W⁽¹⁾", "W^{(1)}"),
    ("RSS", "RSS", r"\mathrm{RSS}"),
    ("w_new", "w_new", r"w_{\mathrm{new}}"),
    ("P(y=1|x)", "P(y=1|x)", r"P(y=1 \mid x)"),
    ("log-odds", "log-odds", r"\text{log-odds}"),
    ("a+b", "‘a+b’", r"\text{{`}a+b'}"),
    ("2", "‘2’", r"\text{{`}2'}"),
]


@pytest.mark.parametrize(("line", "as_unicode", "as_tex"), WRITTEN, ids=[row[1] for row in WRITTEN])
def test_a_written_line_keeps_its_order_and_brackets(line, as_unicode, as_tex):
    kept = admit(sc.as_written(line))
    assert (text(kept), latex(kept)) == (as_unicode, as_tex)


@pytest.mark.parametrize(("line", "expected"), BUILT, ids=[row[1] for row in BUILT])
def test_a_line_reads_as_on_paper(line, expected):
    assert text(admit(line)) == expected


@pytest.mark.parametrize(("name", "as_unicode", "as_tex"), NAMES)
def test_a_name_is_spelt_as_it_is_meant(name, as_unicode, as_tex):
    assert (text(Symbol(name)), latex(Symbol(name))) == (as_unicode, as_tex)


def test_every_node_of_the_language_has_a_rule():
    ours = [kind for module in (nodes, notation) for kind in vars(module).values()]
    classes = [k for k in ours if isinstance(k, type) and issubclass(k, nodes.Node)]
    leaves = [kind for kind in classes if not kind.__subclasses__()]
    assert len(leaves) > 20
    assert [kind for kind in (*leaves, *FUNCTIONS) if kind not in RULES] == []


def test_a_condition_says_what_must_exist():
    subjects = Integral(f(t), (t, 0, oo)), sc.maximum(f(t), t), Limit(f(t), t, oo)
    said = [text(nodes.Exists(admit(subject))) for subject in subjects]
    assert said == ["∫₀^∞ f(t) dt converges", "maxₜ f(t) is attained", "lim_{t→∞} f(t) exists"]


def test_a_name_with_a_superscript_is_bracketed_under_another():
    assert text(Symbol("sigma^2") ** 2) == "(σ²)²"


def test_a_number_of_any_length_prints():
    assert text(sympy.Integer(10) ** 5000) == "1" + "0" * 5000


@pytest.mark.parametrize(
    ("one", "other"),
    [
        (a, Symbol("a", positive=True)),
        (a, sympy.Dummy("a")),
        (s, Symbol("σ")),
        (s**2, Symbol("sigma^2")),
        (pi, Symbol("pi")),
        (sympy.E, Symbol("e")),
        (y[1], Symbol("y_1")),
        (Symbol("x1"), Symbol("x₁")),
        (w[0], IndexedBase("w")[0]),
        (X[i], IndexedBase("x")[i]),
        (Identity(n), Symbol("I_n")),
        (KroneckerDelta(i, j), sc.matrix("delta", n, n)[i, j]),
        (sc.define("q", a), sc.define("q", b)),
        (sc.define("a", b), a),
        (z[i], sc.define("z", lambda k: y[k])[i]),
        (f(a), sc.define("f", lambda u: u)(a)),
    ],
    ids=str,
)
def test_two_things_never_print_alike(one, other):
    one, other = admit(one), admit(other)
    printer = Printer([one, other])
    assert printer.text(one) != printer.text(other)
    assert printer.latex(one) != printer.latex(other)


def where(*lines):
    printer = Printer(lines)
    return [as_text(legend.definition(printer.flat, d)) for d in legend.definitions(printer.names)]


def test_a_definition_is_listed_once_for_all_its_uses():
    assert where(g(z[i]), g(-z[j]), g(0)) == ["g(t) = 1/(1 + exp(−t))", "zᵢ = wᵀxᵢ + b"]


def test_a_definition_used_only_at_a_number_is_listed_there():
    assert where(g(2)) == ["g(2) = 1/(1 + exp(−2))"]


def test_a_definition_that_mentions_its_argument_twice_over_is_not_generalised_wrongly():
    scaled = sc.define("h", lambda u: u * a)
    assert where(scaled(a), scaled(b)) == ["h(a) = a·a", "h(b) = ba"]
