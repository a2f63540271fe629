"""What notation means, through `check_formula`."""

import pytest

from symcheck.documents import check_formula
from symcheck.errors import InputError

SQUARE = r"A, B matrix n \times n"
IDENTITIES = [
    (r"\frac12 x^23 = \frac{3x^2}{2}",),
    (r"\ln 2 + x = x + \ln(2)",),
    (r"x \cdot -2 = -2x",),
    (r"\sum_{i=1}^n a_i + b = b + \sum_{j=1}^n a_j",),
    (r"\sum_{i=1}^n a_i + b_i = \sum_{i=1}^n b_i + \sum_{i=1}^n a_i",),
    (r"\sum_{k \in \{1, 2\}} k x = 3x",),
    (r"\sum_{i,j=1}^n a_i a_j = \Big(\sum\limits_{i=1}^n a_i\Big)^2",),
    (r"\lambda(\lambda - t)^2 = (\lambda - t)^2 \lambda",),
    (r"\sin^2 x + \cos^2 x = 1",),
    (r"\sqrt[3]{x^3} = x", "x positive"),
    (r"{n \choose 1} = {2n \over 2}", "n positive integer"),
    (r"\mathbb{I}(x > 0) + [x \le 0] = 1",),
    (r"\begin{bmatrix} x_1 & \cdots & x_n \end{bmatrix} x = x_1^2 + \dots + x_n^2", "x vector n"),
    (
        r"\begin{pmatrix} A_{11} & \cdots & A_{1n} \\ \vdots & \ddots & \vdots \\"
        r" A_{n1} & \cdots & A_{nn} \end{pmatrix} = A",
        SQUARE,
    ),
    (r"\frac{\partial}{\partial w_k} \sum_{j=1}^d w_j^2 = 2 w_k",),
    (r"\log_2 8 = 3",),
    (r"\binom{n}{2} = \frac{n(n-1)}{2}", "n positive integer"),
    (r"\Gamma(x+1) = x \Gamma(x)", "x > 0"),
    (r"\lim_{x \to \infty} \frac{1}{1+e^{-x}} = 1",),
    (r"\left[ x^2 \right]_{x=1}^{3} = 8",),
    (r"\left. \frac{d}{dx} x^2 \right|_{x=3} = 6",),
    (r"\frac{\partial^2}{\partial x^2} x^3 = 6x",),
    (r"\frac{d}{d\sigma^2} \log \sigma^2 = \frac{1}{\sigma^2}", r"\sigma positive"),
    (r"|x| = \begin{cases} x & \text{if } x \ge 0 \\ -x & \text{otherwise} \end{cases}",),
    (r"\begin{vmatrix} a & b \\ c & d \end{vmatrix} = ad - bc",),
    (r"|AB| = |A| \, |B|", SQUARE),
    (r"\mathrm{Tr}(AB) = \operatorname{tr}(BA)", SQUARE),
    (r"(A + I)(A - I) = A^2 - I", SQUARE),
    (r"||x||^2 = \sum_{i=1}^n x_i^2", "x vector n"),
    (r"\langle x, y \rangle = y^\top x", "x, y vector n"),
    (r"\mathbb{E}[(X - \mathbb{E}[X])^2] = \mathbb{V}[X]",),
    (r"y^2 = y", r"y \in \{0, 1\}"),
    (r"x^2 = 4 \iff x = 2 \text{ or } x = -2",),
    (r"x^2 = a \implies x = \pm\sqrt{a}",),
    (r"\underbrace{a + b}_{c} + {\color{red} b} = a + 2b \quad (\text{collect})",),
]


@pytest.mark.parametrize("case", IDENTITIES, ids=lambda case: case[0])
def test_an_identity_is_proved(case):
    assert check_formula(case[0], case[1:]).verdict == "proved"


@pytest.mark.parametrize(
    "case",
    [
        (r"\sqrt{x^2} = x",),
        (r"\sqrt{\sigma^2} = \sigma",),
        (r"AB = BA", SQUARE),
        (r"\sum_{i=1}^n x_i = n x_1",),
        (r"x^2 = 4 \implies x = 2",),
        (r"x^2 \le x",),
        (r"X y = y", r"X matrix n \times d", "y vector n"),
    ],
    ids=lambda case: case[0],
)
def test_every_symbol_is_free(case):
    assert check_formula(case[0], case[1:]).verdict == "refuted"


def test_undeclared_shapes_are_the_most_general():
    (step,) = check_formula(r"(X^\top W X)^{-1} X^\top W X \beta = \beta").steps
    assert step.verdict == "proved" and step.after.shape[0] != 1


@pytest.mark.parametrize("latex", ["x + 1", "x**2 == x*x", r"x = \frac{1}", ""])
def test_what_is_no_step_is_bad_input(latex):
    with pytest.raises(InputError):
        check_formula(latex)
