"""Each text has its slip marked «wrong¦right». The first fix must give just the right text."""

import re

import pytest

from symcheck.lsp import fixes
from symcheck.lsp.messages import Change

MACROS = r"""\newcommand{\vw}{\mathbf{w}}\newcommand{\vy}{\bm{y}}\newcommand{\T}{^\top}
\newcommand{\norm}[1]{\left\lVert #1 \right\rVert}\newcommand{\sq}[1]{(#1)^2}
\newcommand{\half}{\frac{1}{2}}\newcommand{\reg}{\lambda}
Let $X \in \mathbb{R}^{n \times d}$, $\vy \in \mathbb{R}^n$, $\vw \in \mathbb{R}^d$ and $\reg > 0$.
"""
SLIPS = [
    r"Expanding, $$(x+y)^3 = x^3+«2¦3»x^2y+3xy^2+y^3.$$",
    r"For real $a, b$: $$(a-b)^2 + 4ab = a^2 + 2ab + b^2 = \left(a «-¦+» b\right)^2$$",
    r"$$\frac{1}{2} + \frac{1}{3} = \frac{3}{6} + \frac{2}{6} = \frac{5}{«12¦6»}$$",
    r"For real $r$: $$(1-r) \sum_{k=0}^n r^k = 1 - r^«n¦{n + 1}»$$",
    r"For real $a, b$: $$a^2 + b^2 = (a-b)^2 + 2ab «\leq¦\geq» 2ab$$",
    r"For real $a, b$: $$(a+b)(a−b) = a² − ab + ab − b² = a² «+¦-» b²$$",
    r"$$(y - Xb)'(y - Xb) = y'y - y'Xb - b'X'y + b'X'Xb = y'y - «¦2»b'X'y + b'X'Xb$$",
    r"Let $A \in \mathbb{R}^{n \times n}$, $x, y \in \mathbb{R}^n$."
    r" $$\nabla_x (y^T A x) = A«¦^T» y$$",
    "For real $a, b$:\r\n$$\r\n(a+b)^2 = a^2 \\\\\r\n «-¦+» 2ab + b^2\r\n$$\r\n",
]
WITH_MACROS = [
    r"\[ \nabla_{\vw} \left( \norm{X\vw - \vy}^2 + \reg\norm{\vw}^2 \right)"
    r" = 2X\T(X\vw - \vy) + «¦2»\reg\vw \]",
    r"\[ \vw\T X\T X\vw - 2\vy\T X\vw + \vy\T\vy = (X\vw - \vy)\T(X\vw - \vy)"
    r" = \norm{X\vw «+¦-» \vy}^2 \]",
    r"\[ \nabla_{\vw} \half \norm{X\vw - \vy}^2 = X\T(X\vw - \vy) = X\T X\vw - X\T \vy"
    r" + 0 = X\T X\vw «+¦-» X\T\vy \]",
    r"\[ \norm{X\vw - \vy}^2 = (X\vw - \vy)\T(X\vw - \vy)"
    r" = \vw\T X\T X\vw - 2\vy\T X\vw«¦ + \vy\T \vy» \]",
    r"For real $a$, \[ (a+1)^3 = (a+1)(a+1)(a+1) = «\sq{a+1}¦(a+1)^3» \]",
]


def sides(text):
    return [re.sub("«(.*?)¦(.*?)»", rf"\{side}", text, flags=re.DOTALL) for side in (1, 2)]


@pytest.mark.parametrize("text", SLIPS)
def test_a_correction_changes_only_the_slip(text, page):
    wrong, right = sides(text)
    assert page().fixed(wrong)[:1] == [right]


@pytest.mark.parametrize("text", WITH_MACROS)
def test_a_correction_keeps_and_uses_the_authors_macros(text, page):
    wrong, right = sides(MACROS + text)
    assert page("paper.tex").fixed(wrong)[:1] == [right]


def test_a_proposal_that_is_not_proved_is_not_offered(page, monkeypatch):
    wrong = sides(SLIPS[0])[0]
    at = wrong.index("2x^2y")
    edits = [(Change(at, at + 1, text),) for text in ("4", "{", "3x^2y+3xy^2+y^3 = 2", "$$ $$")]
    monkeypatch.setattr(fixes, "proposals", lambda *_: edits)
    assert page().fixed(wrong) == []


CONDITIONAL = r"\frac{d}{dx} (x^2 + x) = 2x + 1 = \frac{2x^2 + x}{x}"


@pytest.mark.parametrize(
    "name, text",
    [
        ("a.tex", "Then\r\n«¦  % symcheck: assume x \\ne 0\r\n»  \\[ F \\]\r\n"),
        ("a.md", "Then\n\n«¦<!-- symcheck: assume x \\ne 0 -->\n»$$ F $$\n"),
        ("a.md", "> Then\n«¦> <!-- symcheck: assume x \\ne 0 -->\n»> $$ F $$\n"),
        ("a.qmd", "Then «¦<!-- symcheck: assume x \\ne 0 --> »$$ F $$ holds.\n"),
    ],
)
def test_a_comment_settles_a_conditional_step(name, text, page):
    open_, settled = sides(text.replace("F", CONDITIONAL))
    assert page(name).fixed(open_) == [settled]
    assert set(page(name).covered(settled).values()) == {"proved"}
