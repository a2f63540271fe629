"""Damaged pages give verdicts or a refusal, and never a traceback.

For a long run: SYMCHECK_FUZZ_PAGES=5000 pytest tests/documents/test_fuzz.py
"""

import os
import random
import re
from contextlib import suppress

import pytest

from symcheck.errors import InputError

FORMULAS = r"""
\sum_{i=1}^n (y_i - \bar{y})^2 = y^T y - n \bar y^2
\frac{\partial}{\partial w} \|Xw - y\|_2^2 = 2 X^\top (Xw - y) = 0 \implies \hat w = (X^TX)^{-1} X^T y
\mathbb{E}_{q}[\log p(x \mid z)] \ge \mathrm{Var}(X) + \langle x, y \rangle
\int_0^\infty \mathrm{Gam}(x; a, b) \, dx = \left[ -e^{-x} \right]_0^\infty = 1.0
f'(x) &= \begin{cases} x & x > 0 \\ 0 & \text{else} \end{cases} \\ &\propto \sqrt[3]{x} + \text{const}
A = \begin{pmatrix} a & b \\ c & d \end{pmatrix}^{-1}, \quad |A| = \operatorname{tr}(A I_n)
\max_{w, b} \prod_k \sigma(w \cdot \mathbf{x}^{(k)})^{t_k} = \arg\min_w \lim_{h \to 0^+} \nabla^2 L(w)
X \sim \mathcal{N}(\mu, \Sigma), \; x \in \mathbb{R}^{n \times d}, \; i = 1, \ldots, n
x_1 + \dots + x_n \overset{\eqref{a}}{=} \binom{n}{k} k! \iff x = \pm 1 \text{ or } \Delta x < 2
\begin{bmatrix} x_1 & \cdots & x_n \end{bmatrix} = \sum_{j \ne i} \delta_{ij} \frac{dy}{d\sigma^2}
""".strip().splitlines()
WORDS = [re.findall(r"\\(?:begin|end)\{\w+\}|\\[a-zA-Z]+|\\.|\S", line) for line in FORMULAS]
POOL = [word for words in WORDS for word in words]
FRAMES = [
    *("$$«»$$", "Let $«»$ be a positive matrix.", "where $«»$.", r"\begin{align}«»\end{align}"),
    *("**Theorem:** $$«»$$ **Proof:**", "an $«»$-dimensional vector $x$", "If $«»$, then"),
    *("<!-- symcheck: assume «» -->", "<!-- symcheck: exact -->$$«»$$", "$$«»$$", r"\[«»\]"),
]
BATCHES = 10
PAGES = int(os.environ.get("SYMCHECK_FUZZ_PAGES", 100))


def damaged(chance):
    words = list(chance.choice(WORDS))
    for _ in range(chance.choice((0, 1, 1, 2, 3, 6))):
        place, other = chance.randrange(len(words) + 1), chance.choice(WORDS)
        start = chance.randrange(len(other))
        new = chance.choice(([], [chance.choice(POOL)], other[start : start + 6]))
        words[place : place + chance.randint(0, 2)] = new
    return " ".join(words)


def page(seed):
    chance = random.Random(seed)
    frames = chance.choices(FRAMES, k=chance.randint(1, 3))
    return "\n".join(frame.replace("«»", damaged(chance)) for frame in frames)


@pytest.mark.parametrize("batch", range(BATCHES))
def test_no_damage_gives_a_traceback(steps, batch):
    for seed in range(batch, PAGES, BATCHES):
        text = page(seed)
        with suppress(InputError):
            for step in steps(text, "page.tex" if seed % 4 == 0 else "page.md"):
                assert 1 <= step.line <= text.count("\n") + 1, text
                assert step.verdict != "unread" or step.reason, text
