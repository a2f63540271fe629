"""Each page is refuted with its slip, and proved without it. «wrong¦right» marks the slip."""

import re

import pytest

PAGES = {
    "square": r"For real $a, b$: $$(a-b)^2 + 4ab = a^2 - 2ab + b^2 + 4ab = (a «-¦+» b)^2$$",
    "single identity": r"Expanding, $$(x+y)^3 = x^3 + «2¦3»x^2y + 3xy^2 + y^3.$$",
    "single derivative": r"$$\frac{d}{dx} \log(1+e^x) = \frac{«1¦e^x»}{1+e^x}$$",
    "inline": r"So $(u+v)^2 - (u-v)^2 = 2uv + 2uv = «2¦4»uv$.",
    "arithmetic": r"$$\frac{1}{2} + \frac{1}{3} = \frac{3}{6} + \frac{2}{6} = \frac{5}{«12¦6»}$$",
    "sigmoid": r"""Let $\sigma(z) = 1/(1+e^{-z})$. Then
        $$\sigma'(z) = \frac{e^{-z}}{(1+e^{-z})^2} = \sigma(z)(1 «+¦-» \sigma(z)).$$""",
    "ridge": r"""Let $X \in \mathbb{R}^{n \times d}$, $y \in \mathbb{R}^n$ and $\lambda > 0$. The cost is
        $$J(w) = \|Xw - y\|^2 + \lambda \|w\|^2.$$ Its gradient is
        $$\nabla_w J(w) = 2X^\top (Xw - y) + «¦2»\lambda w.$$""",
    "undeclared matrices": r"""$$(y - Xb)^T (y - Xb) = y^T y - y^T X b - b^T X^T y + b^T X^T X b
        = y^T y «+¦-» 2 b^T X^T y + b^T X^T X b$$""",
    "primes as transposes": r"""$$(y - Xb)'(y - Xb) = y'y - y'Xb - b'X'y + b'X'Xb
        = y'y - «¦2»b'X'y + b'X'Xb$$""",
    "transposed product": r"""Let $A$ and $B$ be $n \times n$ matrices and $x \in \mathbb{R}^n$.
        $$\|ABx\|^2 = (ABx)^T ABx = x^T «A^T B^T¦B^T A^T» A B x$$""",
    "inverse of a product": r"""Let $A, B \in \mathbb{R}^{n \times n}$ be invertible.
        $$A (AB)^{-1} B = A «A^{-1} B^{-1}¦B^{-1} A^{-1}» B = A «A^{-1} B^{-1}¦B^{-1} A^{-1}» B I$$""",
    "superscript samples": r"""With $h_\theta(x) = \theta^T x$, the cost is
        $$J(\theta) = \frac{1}{2m} \sum_{i=1}^m (h_\theta(x^{(i)}) - y^{(i)})^2$$ and so
        $$\nabla_\theta J(\theta) = \frac{1}{«2¦»m} \sum_{i=1}^m (\theta^T x^{(i)} - y^{(i)}) x^{(i)}$$""",
    "logistic loss": r"""Let $p_i = \frac{1}{1+\exp(-w^\top x_i)}$, with $x_i \in \mathbb{R}^d$.
        $$\sum_{i=1}^N y_i \log p_i + (1-y_i) \log(1-p_i)
        = \sum_{i=1}^N y_i \log\frac{p_i}{1-p_i} + \log(1-p_i)
        = \sum_{i=1}^N y_i w^\top x_i - \log(1 + e^{«-¦»w^\top x_i})$$""",
    "softmax": r"""$$\log \frac{e^{z_k}}{\sum_{j=1}^K e^{z_j}} = \log e^{z_k} - \log \sum_{j=1}^K e^{z_j}
        = z_k - «\sum_{j=1}^K z_j¦\log \sum_{j=1}^K \exp(z_j)»$$""",
    "poisson": r"""$$\ell(\lambda) = \log \prod_{i=1}^n \frac{\lambda^{k_i} e^{-\lambda}}{k_i!}
        = \sum_{i=1}^n (k_i \log \lambda - \lambda - \log k_i!)
        = \log\lambda \sum_{i=1}^n k_i - «¦n»\lambda - \sum_{i=1}^n \log k_i!$$ for a rate $\lambda > 0$.""",
    "gaussian": r"""$$\log \left( \frac{1}{\sqrt{2\pi\sigma^2}} e^{-\frac{(x-\mu)^2}{2\sigma^2}} \right)
        = -\frac12 \log(2\pi\sigma^2) - \frac{(x-\mu)^2}{2\sigma^2}
        = -\frac12 \log 2\pi - «\frac12¦» \log\sigma - \frac{(x-\mu)^2}{2\sigma^2}$$""",
    "variance": r"""For a random variable $X$ and constants $a, b$,
        $$\mathrm{Var}(aX+b) = E[(aX - aE[X])^2] = «a¦a^2» \mathrm{Var}(X).$$""",
    "mean": r"""With $\bar x = \frac1n \sum_{i=1}^n x_i$,
        $$\sum_{i=1}^n (x_i - \bar x)^2 = \sum_{i=1}^n x_i^2 - 2 \bar x \sum_{i=1}^n x_i + n \bar x^2
        = \sum_{i=1}^n x_i^2 - «¦n» \bar x^2$$""",
    "later where": r"""$$\frac{(x-\mu)^2}{2\sigma^2} + 1 = \frac{x^2 - 2x\mu + \mu^2}{2\sigma^2} + 1
        = \frac{\tau«^2¦»}{2} (x-\mu)^2 + 1$$ where $\tau = 1/\sigma^2$.""",
    "arrow": r"$$3x + 2a = 5a - x \implies 4x = 3a \implies x = \frac{«4¦3»a}{«3¦4»}$$",
    "stack": r"""\begin{align} 2(x + a) &= 6b \\ x + a &= 3b \\ x &= 3b «+¦-» a \end{align}""",
    "integral": r"$$\int_0^1 (x^2 + x) \, dx = \frac{1}{3} + \frac{1}{2} = \frac{«2¦5»}{«5¦6»}$$",
    "antiderivative": r"$$\int x e^{2x} \, dx = \frac{x e^{2x}}{2} - \frac{e^{2x}}{«2¦4»} + C$$",
    "geometric": r"""For $0 < r < 1$,
        $$(1-r) \sum_{k=0}^{n} r^k = \sum_{k=0}^n r^k - \sum_{k=0}^n r^{k+1} = 1 - r^{n«¦+1»}$$""",
    "dots": r"$$1 + 2 + \dots + n = \sum_{k=1}^n k = \frac{n(n«-¦+»1)}{2}$$",
    "inequality": r"Let $a, b$ be real. $$a^2 + b^2 = (a-b)^2 + 2ab «\le¦\ge» 2ab$$",
    "chain rule": r"""Let $z = wx + b$ and $L = (z - t)^2$. Then
        $$\frac{\partial L}{\partial w} = \frac{\partial L}{\partial z} \frac{\partial z}{\partial w}
        = 2 (z - t) «w¦x»$$""",
    "trace": r"""Let $A \in \mathbb{R}^{m \times n}$ and $W \in \mathbb{R}^{m \times n}$.
        $$\nabla_W \|W - A\|_F^2 = \nabla_W \operatorname{tr}(W^T W - 2 A^T W) = 2W - «¦2»A$$""",
    "proportional": r"""$$p(\theta \mid k) \propto \theta^k (1-\theta)^{n-k} \theta^{a-1} (1-\theta)^{b-1}
        \propto \theta^{k+a-1} (1-\theta)^{n«+¦-»k+b-1}$$ where $0 < \theta < 1$.""",
    "up to a constant": r"""$$\log p(\mu \mid x) = -\frac{(x-\mu)^2}{2} - \frac{\mu^2}{2} + \text{const}
        = -\mu^2 + «2¦» x \mu + \text{const}$$""",
    "shapes": r"""Let $X \in \mathbb{R}^{n \times d}$, $w \in \mathbb{R}^d$ and $y \in \mathbb{R}^n$.
        $$X^T(Xw - y) = X^T X w - «X¦X^T» y$$""",
    "kl": r"""$$\mathrm{KL} = \log\frac{\sigma_2}{\sigma_1} + \frac{\sigma_1^2 + (\mu_1-\mu_2)^2}{2\sigma_2^2} - \frac12
        = \frac12 \left( \log\frac{\sigma_2«¦^2»}{\sigma_1«¦^2»} + \frac{\sigma_1^2}{\sigma_2^2}
        + \frac{(\mu_1-\mu_2)^2}{\sigma_2^2} - 1 \right)$$""",
    "chinese": r"设 $a$ 和 $b$ 为实数，则 $$（a+b）（a−b） = a² − ab + ab − b² = a² «+¦−» b²。$$",
    "tanh": r"""$$\tanh(x) = \frac{e^x - e^{-x}}{e^x + e^{-x}} = \frac{1 - e^{-2x}}{1 + e^{-2x}}
        = 2\sigma(«¦2»x) - 1,$$ where $\sigma(t) = 1/(1+\exp(-t))$.""",
    "dot product": r"""$$\|\mathbf{u} - \mathbf{v}\|^2 = (\mathbf{u} - \mathbf{v}) \cdot (\mathbf{u} - \mathbf{v})
        = \|\mathbf{u}\|^2 - 2 \mathbf{u} \cdot \mathbf{v} «-¦+» \|\mathbf{v}\|^2$$""",
    "log det": r"""Let $S$ be a positive definite $d \times d$ matrix and $c > 0$.
        $$\log \det(c S) = \log(c^d \det S) = «¦d» \log c + \log \det S$$""",
}


def version(page, side):
    return re.sub("«(.*?)¦(.*?)»", lambda found: found[side], re.sub(r"\n +", "\n", page))


@pytest.mark.parametrize("name", PAGES)
def test_the_slip_is_refuted(name, verdicts):
    assert "X" in verdicts(version(PAGES[name], 1))


@pytest.mark.parametrize("name", PAGES)
def test_the_correction_is_proved(name, verdicts):
    assert re.fullmatch("g*p+", verdicts(version(PAGES[name], 2)))
