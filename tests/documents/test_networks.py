"""Backward passes, differentials and sets: each page is proved, and no slip in it is."""

import pytest

RNN = r"""$$a_t = W h_{t-1} + U x_t, \quad h_t = \tanh(a_t), \quad o_t = V h_t$$
The loss $L$ depends on every output $o_t \in \mathbb{R}^m$, and $h_t \in \mathbb{R}^n$. Then """
SQUARE = r"Let $A, B, X \in \mathbb{R}^{n \times n}$. "
BY = r"\frac{{\partial L}}{{\partial {}}}".format

# The page's premises, a claim, and a slip in the claim.
PAGES = {
    "skip connection": (
        r"Let $W, V \in \mathbb{R}^{n \times n}$, $x \in \mathbb{R}^n$, $h = Wx$ and $y = h + Vh$.",
        rf"{BY('h')} = {BY('y')} + V^T {BY('y')}",
        ("+ V^T", "+ V"),
    ),
    "layers": (
        r"Each $w^l$ is a matrix. Let $z^l = w^l a^{l-1} + b^l$ and $a^l = \sigma(z^l)$."
        r" Define $\delta^l = \partial C / \partial z^l$.",
        r"\delta^l = ((w^{l+1})^T \delta^{l+1}) \odot \sigma'(z^l)",
        (r"\sigma'", r"\sigma"),
    ),
    "through time": (
        RNN,
        rf"{BY('h_t')} = W^T {BY('a_{t+1}')} + V^T {BY('o_t')}",
        ("W^T", "W"),
    ),
    "shared weights": (
        RNN + rf"$${BY('V')} = \sum_{{t=1}}^T {BY('o_t')} h_t^T$$",
        rf"{BY('W')} = \sum_{{t=1}}^T {BY('a_t')} h_{{t-1}}^T",
        ("h_{t-1}", "h_t"),
    ),
    "one cell": (
        r"Let $g = \tanh(W h_{t-1})$ and $h_t = u \odot g + h_{t-1}$, for a vector $u$.",
        rf"{BY('g')} = u \odot {BY('h_t')}",
        (r"u \odot", r"u \odot u \odot"),
    ),
    "softmax of rows": (
        r"Let $S \in \mathbb{R}^{n \times m}$, $P = \mathrm{softmax}(S)$"
        r" and $dP = \partial L/\partial P$.",
        r"dS_{ij} = P_{ij} (dP_{ij} - \sum_k P_{ik} dP_{ik})",
        ("} - ", "} + "),
    ),
    "centring": (
        r"$$\mu = \frac1n \sum_{j=1}^n x_j, \quad y_i = x_i - \mu$$",
        rf"{BY('x_i')} = {BY('y_i')} - \frac1n \sum_{{j=1}}^n {BY('y_j')}",
        (r"- \frac1n", "-"),
    ),
    "convolution": (
        r"Let $y[n] = \sum_{k=0}^{K-1} w[k] x[n+k]$ and $g[n] = \partial L / \partial y[n]$."
        + rf" $${BY('w[k]')} = \sum_{{n=0}}^{{N-1}} g[n] x[n+k]$$",
        rf"{BY('x[m]')} = \sum_{{k=0}}^{{K-1}} w[k] g[m-k]",
        ("m-k", "m+k"),
    ),
    "stop-gradient": (
        r"Let $y = x \cdot \operatorname{sg}(x)$.",
        r"\frac{\partial y}{\partial x} = x",
        ("= x", "= 2x"),
    ),
    "differential": (
        SQUARE + "Take differentials.",
        "d(X^{-1}) = -X^{-1} (dX) X^{-1}",
        ("(dX) X^{-1}", "X^{-1} (dX)"),
    ),
    "vec": (
        SQUARE,
        r"\frac{\partial \operatorname{vec}(AXB)}{\partial \operatorname{vec}(X)} = B^T \otimes A",
        ("B^T", "B"),
    ),
    "partition": (
        r"The indices are split into clusters $C_1, \dots, C_K$. So",
        r"\sum_{k=1}^K \sum_{i \in C_k} 2 x_i = 2 \sum_{i=1}^n x_i",
        ("= 2", "= 4"),
    ),
    "initialisation": (
        r"The entries of $q, k \in \mathbb{R}^d$ are independent"
        r" with mean $0$ and variance $1$. So",
        r"\mathrm{Var}[q^T k] = d",
        ("= d", "= 2d"),
    ),
    "random weights": (
        r"Let $y = Wx$, for $W \in \mathbb{R}^{m \times n}$. The entries of $W$ are i.i.d. with"
        r" mean zero and variance $\sigma^2$, and $x \in \mathbb{R}^n$ is a fixed vector. Then",
        r"\mathbb{E}\|y\|^2 = m \sigma^2 \|x\|^2",
        ("= m", "= 2m"),
    ),
    "divergence": (
        r"Let $p_k = e^{z_k} / \sum_j e^{z_j}$ and $q_k = e^{v_k} / \sum_j e^{v_j}$,"
        r" and $L = \mathrm{KL}(q \| p)$.",
        rf"{BY('z_i')} = p_i - q_i",
        ("p_i - q_i", "q_i - p_i"),
    ),
}


@pytest.mark.parametrize("case", PAGES)
def test_a_claim_is_proved_and_its_slip_is_found(verdicts, case):
    premises, claim, slip = PAGES[case]
    assert verdicts(f"{premises}\n$${claim}$$")[-1] == "p"
    assert verdicts(f"{premises}\n$${claim.replace(*slip)}$$")[-1] in "Xs"


# Each claim is false on some page that says no more than this.
OPEN = {
    "a second use": rf"Let $y = Wx$ and $u = Vx$. $${BY('x')} = W^T {BY('y')}$$",
    "no path": rf"Let $y = Wx$ and $u = Vz$. $${BY('x')} = W^T {BY('y')}$$ $${BY('z')} = 0$$",
    "hidden dependence": rf"Let $y = ax$, where $a = a(x)$. $${BY('x')} = a {BY('y')}$$",
    "curvature": rf"Let $y = x^2$. $$\frac{{\partial^2 L}}{{\partial x^2}} = 2 {BY('y')}$$",
    "overlap": r"For sets $A, B$: $$\sum_{i \in A \cup B} x_i ="
    r" \sum_{i \in A} x_i + \sum_{i \in B} x_i$$",
    "no cover": r"Let $C_1, \dots, C_K$ be disjoint."
    r" $$\sum_{k=1}^K \sum_{i \in C_k} x_i = \sum_{i=1}^n x_i$$",
    "one member": r"Taking $z = x_j$ gives $$\sum_{i=1}^n (x_i - x_j)^2 = 0$$",
    "a fixed vector": r"For a fixed $a \in \mathbb{R}^d$, the entries of $q \in \mathbb{R}^d$ are"
    r" independent with mean $0$ and variance $1$. Thus $$\mathrm{Var}[a^T q] = d$$",
    "unequal means": r"The $x_j$ are independent with mean $\mu_j$ and variance $1$."
    r" Thus $$\mathrm{E}[\sum_{i=1}^n x_i] = n \mu_j$$",
}


@pytest.mark.parametrize("case", OPEN)
def test_what_the_page_leaves_open_is_not_proved(verdicts, case):
    assert verdicts(OPEN[case])[-1] not in "pc"


def test_a_mean_with_no_formula_is_no_ground_for_a_refutation(verdicts):
    claim = rf"{BY('x_i')} = {BY('y_i')} - \frac1n \sum_{{j=1}}^n {BY('y_j')}"
    assert verdicts(rf"Let $y_i = x_i - \mu$. $${claim}$$")[-1] == "?"


def test_a_gradient_of_the_wrong_shape_is_refuted(verdicts):
    shapes = r"Let $H \in \mathbb{R}^{n \times d}$, $W \in \mathbb{R}^{d \times m}$ and $Z = HW$."
    assert verdicts(rf"{shapes} $${BY('H')} = {BY('Z')} H^T$$")[-1] == "X"


def test_an_undefined_greek_function_is_no_ground_for_a_refutation(verdicts):
    assert verdicts(r"Let $g(x) = x^3$. So $$\frac{d}{dx} g(x) = x \chi(x)$$")[-1] in "?s"


def test_a_later_gradient_is_not_drawn_from_an_earlier_one_set_to_zero(verdicts):
    rows = rf"{BY('u')} &= 2 {BY('y')} \\ {BY('x')} &= 5 {BY('y')}"
    page = rf"Let $u = x^2$ and $y = 2u$. Setting out: \begin{{align}} {rows} \end{{align}}"
    assert verdicts(page)[-1] != "p"
