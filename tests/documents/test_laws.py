"""Probability in documents."""

import pytest

from tests.documents.test_mistakes import pages, version


@pytest.mark.parametrize("page", pages("laws.txt"))
def test_a_right_page_is_proved(page, verdicts):
    assert set(verdicts(version(page, 2)).lstrip("g")) == {"p"}


@pytest.mark.parametrize("page", pages("laws.txt"))
def test_a_slip_in_the_last_step_is_refuted(page, verdicts):
    assert verdicts(version(page, 1)).endswith("pX")


@pytest.mark.parametrize(
    ("setting", "step"),
    [
        ("", r"p(x) = p(y)"),
        ("", r"p(x_1) = p(x_2)"),
        ("", r"p(x_t | x_{t-1}) = p(x_{t-1} | x_t)"),
        ("", r"E[Y | X] = E[Y]"),
        ("The model is $p(y | x)$.", r"E[y | x] = E[y]"),
        ("", r"p(x | \theta) = p(x)"),
        ("", r"q(z | x) = q(z)"),
        ("", r"E_{q(z)}[f(z)] = E_{p(z)}[f(z)]"),
        ("", r"\sum_x p(y | x) = 1"),
        ("", r"\sum_{k=0}^{m} P(X = k) = 1"),
        ("", r"\int_0^1 p(x) dx = 1"),
        ("", r"\int_A p(x) dx = 1"),
        ("", r"\sum_{x \in A} p(x) = 1"),
        ("", r"\sum_x \tilde p(x) = 1"),
        ("", r"\int p(x)^2 dx \le 1"),
        ("", r"E_{z \sim q}[z_1] = z_1"),
        ("", r"\sum_{z_t} p(z_t) \sum_{s=1}^T f(z_s) = \sum_{s=1}^T f(z_s)"),
        (r"A trajectory is $\tau$.", r"E_{\tau \sim p}[r_t] = r_t"),
        (r"Let $x = z + \epsilon$.", r"E_{q(z)}[x] = x"),
        ("", r"\nabla_\theta \log p(x) = 0"),
        ("", r"\nabla_\theta E_{q_\theta(z)}[f(z)] = E_{q_\theta(z)}[\nabla_\theta f(z)]"),
        ("", r"\frac{d}{dt} P(X \le t) = 0"),
        (r"Let $X \sim N(0, 1)$ and $Y \sim N(0, 1)$.", r"E[XY] = 0"),
        (r"Let $X$ and $Y$ be independent.", r"p(x | y, z) = p(x | z)"),
        (r"Let $X$ and $Y$ be independent given $Z$.", r"p(x, y) = p(x) p(y)"),
        (r"Here $X$ and $Y$ are not independent.", r"p(x, y) = p(x) p(y)"),
        (r"If $X$ and $Y$ are independent, stop.", r"p(x, y) = p(x) p(y)"),
        (r"Let $X$ and $Y$ be independent given $Z = 1$.", r"p(x | y, z) = p(x | z)"),
        (r"Let $X$, $Y$ and $Z$ be pairwise independent.", r"p(x | y, z) = p(x)"),
        (
            r"Assume $$p(x_1, x_2 | c) = p(x_1|c) p(x_2|c).$$",
            r"p(x_1, x_3 | c) = p(x_1|c) p(x_3|c)",
        ),
        (r"Assume that the entropy has $$H(Y | X) = H(Y).$$", r"H(Z | X) = H(Z)"),
        (r"Assume a mutual information $$I(X; Y, Z) = I(X; Y).$$", r"I(X; Z) \ge I(X; Y)"),
        (r"Assume $$p(x | y) = p(x).$$", r"p(z | y) = p(z)"),
        (r"Assume $$p(x, y) = p(x) p(y).$$", r"p(x, z) = p(x) p(z)"),
        (r"Assume $$P(A | B) = P(A).$$", r"P(C | B) = P(C)"),
        (r"Assume $$P(A \cap B) = P(A) P(B).$$", r"P(A \cap C) = P(A) P(C)"),
        (r"Let $E[Y | X] = X^2$.", r"E[Y | Z] = Z^2"),
        (
            r"Let $E[\epsilon] = 0$ and $X$ be an $n \times k$ matrix.",
            r"E[X^\top \epsilon | X] = 0",
        ),
        (r"Let $x_t$ be a Markov chain.", r"p(x_t | x_{t-1}, x_{t+1}) = p(x_t | x_{t-1})"),
        (r"Let $x_t$ be a Markov chain.", r"p(x_{t+1} | x_{t-1}) = p(x_{t+1})"),
        ("The entropy is in nats.", r"H(X | Y = y) = H(X | Y)"),
    ],
)
def test_a_false_step_is_not_proved(setting, step, verdicts):
    assert verdicts(f"On probability. {setting} Hence\n$$0 + {step}$$")[-1] not in "pc"


@pytest.mark.parametrize(
    ("setting", "step"),
    [
        ("", r"\int p(x) \frac{d}{dx} \log p(x) dx = 0"),
        ("", r"\int p(x - c) dx = \int p(x) dx"),
        ("", r"\int_0^\infty p(x) dx = 1"),
        ("Let $X$ be continuous, with density $p(x)$.", r"P(X < a) = P(X \le a)"),
        (r"Let $X$ be discrete, with mean $\sum_x x p(x)$.", r"p(x) \le 1"),
        (r"Let $x$ be binary.", r"p(x = 0) + p(x = 1) = 1"),
        ("", r"P(Y = 0) + P(Y = 1) = 1"),
        ("", r"\sum_{k=1}^{m} P(X = k) = 1"),
        ("", r"p(y | x, \theta, D) = p(y | x, \theta)"),
        ("", r"p(x_1, x_2) = p(x_1) p(x_2)"),
        ("", r"E[X_1] + E[X_1 | Z] = E[X_2] + E[X_2 | Z]"),
        ("", r"\int p(x) \log N(x; 0, 1) dx \le \int p(x) \log p(x) dx"),
        ("", r"E_{q(z)}[z] = \mu"),
    ],
)
def test_a_step_that_may_rest_on_the_unsaid_is_not_refuted(setting, step, verdicts):
    assert "X" not in verdicts(f"On probability. {setting} Hence\n$$0 + {step}$$")


def test_a_missing_independence_is_named_and_its_comment_settles_the_step(steps):
    chain = r"Hence $$p(a, b | c) = p(a | b, c) p(b | c) = p(a | c) p(b | c)$$"
    last = steps(chain)[-1]
    assert last.verdict in ("suspect", "unknown") and "independence" in last.reason
    assert last.declaration == r"<!-- symcheck: assume a \perp b \mid c -->"
    assert steps(f"{last.declaration}\n\n{chain}")[-1].verdict == "proved"


def test_a_proof_says_what_it_takes_for_granted(steps):
    last = steps(r"The density $p_\theta(x)$ has $$0 + \nabla_\theta \int p_\theta(x) dx = 0$$")[-1]
    assert last.verdict == "proved" and "probabilities are positive" in last.guesses
    assert any("derivatives" in note for note in last.notes)


def test_a_variable_may_stand_for_all_of_its_members(verdicts):
    page = r"""Take the distribution $$p(x_1, \ldots, x_n) = \frac{g(x_1, \ldots, x_n)}{Z}.$$ Then
    $$0 + \sum_x q(x) \log \frac{q(x)}{g(x)} = \sum_x q(x) \log \frac{q(x)}{p(x)} - \log Z$$"""
    assert "X" not in verdicts(page)


def test_variables_that_define_each_other_cost_no_step(verdicts):
    page = r"""
    The random variable $X$ is $$X = \begin{cases} 1 & x > 0 \\ 0 & x \le 0 \end{cases}$$ So
    $$\sum_x (a x + b) P(X = x) = a \sum_x x P(X = x) + b \sum_x P(X = x)$$
    """
    assert verdicts(page.replace("    ", "")).endswith("p")


def test_algebra_is_checked_where_the_laws_make_no_model(verdicts):
    page = r"""Let $A$ be an $n \times n$ matrix, and $A \sim \mathrm{Gamma}(a, b)$. Then
    $$\log (p(A) q(y)^2) = \log p(A) + 2 \log q(y)$$"""
    assert verdicts(page.replace("    ", "")).endswith(("p", "c"))


@pytest.mark.parametrize(("value", "letters"), [("s^2 / n", "p"), ("n s^2", "?sX")])
def test_moments_in_words_are_facts_and_what_they_give_is_a_claim(value, letters, verdicts):
    page = (
        r"Let $Y_1, \dots, Y_n$ be i.i.d. with mean $m$ and variance $s^2$, and let"
        rf" $\bar Y = \frac1n \sum_{{i=1}}^n Y_i$. Also $$\operatorname{{Var}}(\bar Y) = {value}$$"
    )
    assert verdicts(page)[-1] in letters


def test_moments_in_words_belong_to_their_own_subject(verdicts):
    page = r"The error of $Y$ has mean $0$ and variance $1$. Hence $$E[Y + 1] = 1$$"
    assert "p" not in verdicts(page)
