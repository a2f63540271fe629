"""Right pages whose equations are no identities. None may be refuted."""

import re

import pytest

PAGES = {
    "equation to solve": r"Solve $$x^2 + 3x = 2x + 6.$$",
    "curve": r"The folium is the curve $$x^3 + y^3 = 3xy.$$",
    "system": r"\begin{align} x + y &= 3 \\ x - y &= 3 \\ 2x &= 6 \end{align}",
    "system in a": r"\begin{align} ax + by &= a \\ bx - ay &= b \end{align}",
    "commuting": r"Two matrices commute if $$AB = BA.$$ A normal matrix has $$A^TA = AA^T.$$",
    "eigenvector": r"$$v^T A v = v^T \lambda v = \lambda v^T v = \lambda$$",
    "update": r"$$\theta = \theta - \eta \nabla J(\theta)$$ $$x = x + 1$$ $$w := w - \alpha (w - 1) = w$$",
    "symmetric": r"$$\nabla_x (x^T A x) = (A + A^T) x = 2 A x$$",
    "covariance": r"""Let $C \in \mathbb{R}^{d \times d}$ be the covariance, and $u, v \in \mathbb{R}^d$.
        $$(u+v)^T C (u+v) = u^TCu + u^TCv + v^TCu + v^TCv = u^TCu + 2u^TCv + v^TCv$$""",
    "projection": r"$$\|Py\|^2 = y^T P^T P y = y^T P y$$",
    "rotation": r"For a rotation $R$, $$\|Rx\|^2 + x^TRx = x^T R^T R x + x^TRx = x^T x + x^TRx$$",
    "orthonormal columns": r"$$\|x - UU^Tx\|^2 = x^Tx - 2x^TUU^Tx + x^TUU^TUU^Tx = x^Tx - x^TUU^Tx$$",
    "probabilities": r"$$\sum_{i=1}^n p_i (x_i + c) = \sum_{i=1}^n p_i x_i + c \sum_{i=1}^n p_i = \sum_{i=1}^n p_i x_i + c$$",
    "binary": r"For class labels, $$\sum_i (y_i - q)^2 = \sum_i (y_i^2 - 2 y_i q + q^2) = \sum_i (y_i - 2 y_i q + q^2)$$",
    "plus or minus one": r"In an SVM, $$y_i (y_i - b) = y_i^2 - y_i b = 1 - y_i b$$",
    "independent": r"$$\mathrm{Var}(X+Y) = E[(X+Y)^2] - E[X+Y]^2 = \mathrm{Var}(X) + \mathrm{Var}(Y)$$",
    "zero mean": r"$$E[(f + \epsilon)^2] = f^2 + 2f E[\epsilon] + E[\epsilon^2] = f^2 + E[\epsilon^2]$$",
    "fourth moment": r"For a Gaussian, $$E[X^4] + E[X^2]^2 = 3E[X^2]^2 + E[X^2]^2 = 4 E[X^2]^2$$",
    "residuals": r"$$\|y\|^2 = (\hat y + e)^T(\hat y + e) = \hat y^T \hat y + e^T e$$",
    "normal equations": r"$$(y - X\hat\beta)^T(y - X\hat\beta) = y^Ty - 2\hat\beta^TX^Ty + \hat\beta^TX^TX\hat\beta = y^Ty - \hat\beta^TX^Ty$$",
    "root": r"$$\sqrt{4 s^2 t^2} = \sqrt{(2st)^2} = 2st$$",
    "unit interval": r"$$p^3 = p \cdot p^2 \le p^2 \le p$$",
    "rounded": r"$$\frac{1}{2}\log\frac{9}{8} = 0.0589$$ $$\frac{x}{3} + x = \frac{4x}{3} = 1.33x$$",
    "bits": r"$$H = -\frac12 \log \frac12 - \frac12 \log \frac12 = \log 2 = 1$$",
    "percent": r"$$r = \frac{1}{4} = 25\%$$",
    "modulo": r"Modulo 5, $$3 \cdot 4 = 12 = 2$$ $$3 + 4 \equiv 2 \pmod 5$$",
    "at a point": r"At $x = 1$, $$f = x^2 + x = 2x^3 = 2$$",
    "set to zero": r"$$\frac{d}{dx}(x^2 - 2ax) = 2x - 2a = 0 \implies x = a$$",
    "stationary": r"At the optimum $$\frac{\partial L}{\partial w} = w^3 - a w = a w - a w^2$$",
    "bayes": r"$$p(x, y) = p(x \mid y) p(y) = p(y \mid x) p(x)$$",
    "linear map": r"$$f(ax + by) = a f(x) + b f(y) = f(ax) + f(by)$$",
    "functional equation": r"$$g(x) g(y) + g(x) = g(x) (g(y) + 1) = g(x + y) + g(x)$$",
    "taylor": r"To first order, $$(1+h)^3 = 1 + 3h + 3h^2 + h^3 = 1 + 3h$$",
    "big O": r"$$(n+1)^2 = n^2 + 2n + 1 = n^2 + O(n) = O(n^2)$$",
    "imaginary unit": r"$$(a + ib)(a - ib) = a^2 - i^2 b^2 = a^2 + b^2$$ $$e^{i\pi} + 1 = -1 + 1 = 0$$",
    "imaginary square": r"$$(1 + i)^2 = 1 + 2i + i^2 = 2i$$",
    "row gradient": r"""Let $a, x \in \mathbb{R}^n$ and $A \in \mathbb{R}^{n \times n}$.
        $$\frac{\partial}{\partial x} (a^T A x) = a^T A$$ $$\frac{\partial}{\partial A} (a^T A x) = x a^T$$""",
    "symmetric gradient": r"""Let $S$ be a symmetric $n \times n$ matrix.
        $$\frac{\partial}{\partial S} \log\det S = 2 S^{-1} - S^{-1} \odot I$$""",
    "broadcast": r"Let $X \in \mathbb{R}^{n \times d}$, $w \in \mathbb{R}^d$, $b \in \mathbb{R}$. $$X(w + w) = 2Xw + b - b$$",
    "entrywise product": r"""Let $u, v \in \mathbb{R}^n$. Entry by entry, $$(u + v) \odot v = u v + v v$$""",
    "redefinition": r"Take $$L = \sum_{i=1}^n (y_i - m)^2.$$ For convenience we use $$L = \frac12 \sum_{i=1}^n (y_i - m)^2.$$",
    "same optimiser": r"$$\arg\max_w \prod_{i=1}^n e^{-(y_i - w)^2} = \arg\min_w \sum_{i=1}^n (y_i - w)^2$$",
    "dropped scale": r"$$\min_w \frac{1}{2} (w - a)^2 + \frac12 w^2 = \min_w (w - a)^2 + w^2$$",
    "slash": r"$$\frac{x^2}{2\sigma^2} = x^2 / 2\sigma^2 = \frac{1}{2} x^2/\sigma^2$$",
    "log reach": r"$$\log 2 \pi x = \log 2\pi + \log x = \log 2 \cdot 1 + \log \pi x$$",
    "changed index": r"$$\sum_{k=1}^n a_k = \sum_{k=0}^{n} a_k = \sum_{k=0}^{n} 1 \cdot a_k$$ as $a_0 = 0$.",
    "recurrence": r"$$F_{n+2} - F_n = F_{n+1} + F_n - F_n = F_n + F_{n-1}$$",
    "markov": r"$$x_{t+1} - x_t = x_t - x_{t-1} = x_{t-1} - x_{t-2}$$",
    "einstein": r"$$\delta_{ij} x_j = x_i = \delta_{ik} \delta_{kj} x_j$$ $$\delta_{ii} = 1 + 1 + 1 = 3$$",
    "units": r"$$d = 2\,\mathrm{km} = 2000\,\mathrm{m}$$ $$t = 2 h = 120 m$$",
    "mixed number": r"$$1 + \frac{3}{2} = \frac{5}{2} = 2\frac{1}{2}$$",
    "degrees": r"$$\sin 30 = \frac12 = \cos 60$$",
    "boolean": r"In Boolean algebra $$a + ab = a(1 + b) = a$$ $$1 + 1 = 1$$",
    "sets": r"$$|A + B| = |A| + |B| - |AB| = |A| + |B - A|$$",
    "operators": r"$$[A, B] x = ABx - BAx = (AB - BA) x$$ $$(A+B)^2 = A^2 + AB + BA + B^2 = A^2 + 2AB + B^2$$",
    "differentials": r"$$d(xy) = x\,dy + y\,dx$$ $$d(x^2) = 2x\,dx$$",
    "implicit": r"On the circle, $$\frac{d}{dx}(x^2 + y^2) = 2x + 2y \frac{dy}{dx} = 0$$",
    "time": r"$$\frac{d}{dt}\left(\frac12 m v^2 + t\right) = m v \dot v + 1$$",
    "constraint earlier": r"Suppose $a + b = 1$. Much later. $$a^2 - b^2 + ab = (a-b)(a+b) + ab = a - b + ab$$",
    "constraint later": r"$$a^2 - b^2 + ab = (a-b)(a+b) + ab = a - b + ab.$$ The last step uses $a + b = 1$.",
    "complement": r"$$pq + p^2 + q = p(q + p) + q = p + q$$",
    "golden ratio": r"The golden ratio satisfies $$\phi^3 = \phi \cdot \phi^2 = \phi^2 + \phi$$",
    "one root": r"$$x^2 = a^2 \implies x = a$$ $$x y = x z \implies y = z$$",
    "remark": r"""\begin{align} (s+t)^2 &= s^2 + 2st + t^2 \\ &= s^2 + t^2 && \text{orthogonality} \end{align}""",
    "group sizes": r"$$\sum_{i=1}^k \sum_{j=1}^{n_i} m = \sum_{i=1}^k n_i m = n m$$",
    "blocks": r"$$a^T S_{12} b + b^T S_{21} a + a^T S_{21} b = 2 a^T S_{12} b + a^T S_{21} b = c$$",
    "symmetric weights": r"$$\sum_{i,j=1}^n a_i c_{ij} = \sum_{j,i=1}^n a_i c_{ij} = \sum_{i,j=1}^n a_j c_{ij}$$",
    "a term that is zero": r"""$$\sum_{j=1}^m (y_{ij} - \bar y_i + d)^2
        = \sum_{j=1}^m (y_{ij} - \bar y_i)^2 + m d^2 + 2d \sum_{j=1}^m (y_{ij} - \bar y_i)
        = \sum_{j=1}^m (y_{ij} - \bar y_i)^2 + m d^2 + d \sum_{j=1}^m (y_{ij} - \bar y_i)$$""",
    "a set with members": r"""Let $S = \{1, 2\}$ and $f(x) = x^2$.
        $$T = \sum_{x \in S} f(x) = 5$$ $$U = \sum_{x \in R} f(x) = 7$$""",
    "a model outside a derivative": r"""$$y = b x + \epsilon$$
        $$\frac{d}{db} (y - b x)^2 = 2 \hat c - 2 \hat c - 2x (y - b x) = 2 b x^2 - 2 x y$$""",
    "new constant": r"$$\frac{1}{2} (x^2 + C) = \frac{x^2}{2} + \frac{C}{2} = \frac{x^2}{2} + C$$",
    "absorbed": r"$$C (x + 1) + C x \le 2C(x + 1) = C (x+1)$$ with a constant that changes from line to line.",
}


@pytest.mark.parametrize("name", PAGES)
def test_a_right_page_is_not_refuted(name, verdicts):
    found = verdicts(re.sub(r"\n +", "\n", PAGES[name]))
    assert found and "X" not in found
