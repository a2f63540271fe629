"""What a step may use, and what it may not."""

import pytest


def test_a_proof_names_the_given_that_it_leans_on(steps):
    given, proved = steps("$$z = a + b$$\n\n$$z^2 - a^2 = 2ab + b^2$$")
    assert (given.verdict, proved.verdict, proved.leans_on) == ("given", "proved", ("line 1",))


def test_a_proof_leans_on_the_givens_behind_the_facts_it_uses(steps):
    found = steps("$$u = 2a$$\n\n$$v = u + a = 3a$$\n\n$$v + u = 5a$$")
    assert found[-1].leans_on == ("line 1", "line 3")


def test_a_later_where_defines(verdicts):
    assert verdicts(r"$$\tau x^2 + \tau = \frac{x^2+1}{s}$$ where $\tau = 1/s$.") == "p"


def test_a_cited_equation_is_used(steps):
    text = r"$$f = a b \label{one}$$ $$f + 1 \overset{\eqref{one}}{=} ab + 1$$"
    assert steps(text)[1].facts == ("line 1",)


def test_a_repeated_premise_is_not_proved_by_itself(verdicts):
    assert verdicts("$$E = m c^3$$\n\n$$E = m c^3$$\n\n$$m c^3 = E$$") == "ggg"


@pytest.mark.parametrize(
    "statement",
    [
        "**Theorem:** Let $x$ be real. Then $$S = 2x.$$\n\n**Proof:** Clearly",
        "**Lemma 2.** $$S = 2x$$\n\n*Proof.*",
        "We show that $$S = 2x.$$ Indeed",
        r"\begin{theorem} $$S = 2x$$ \end{theorem} \begin{proof}",
    ],
)
def test_a_statement_is_no_fact_in_its_own_proof(verdicts, statement):
    name = "a.tex" if "begin" in statement else "a.md"
    assert verdicts(statement + " $$S + x = 3x.$$", name)[1] == "?"


def test_a_theorem_is_proved_by_its_proof(verdicts):
    text = "**Theorem:** Let $S = (x+1)^2 - 1$. Then $$S = x(x+2).$$\n\n**Proof:** $$S = x^2 + 2x$$"
    assert verdicts(text) == "pp"


def test_an_unproved_step_is_no_fact(verdicts):
    assert verdicts("$$T = (a+b)^2 = a^2 + b^2$$\n\nHere $$T - a^2 = b^2$$") in ("gXg", "gX?")


def test_a_new_value_withdraws_the_old_one(verdicts):
    text = "$$k = 2a$$\n\nNow let $$k = 3a$$\n\n$$k + a = 3a$$\n\n$$k + a = 4a$$"
    assert verdicts(text)[2] != "p" and verdicts(text)[3] == "p"


def test_a_supposition_ends_with_its_sentence(verdicts):
    assert verdicts("If $a = 1$, then $$a x + x = 2x.$$ In general $$a y + y = 2y.$$") == "p?"


def test_contradictory_facts_prove_nothing(verdicts):
    assert "p" not in verdicts("Let $x > 2$ and $x < 1$. $$|x| + x = 2x = 3x$$")


def test_a_fact_about_a_variable_stays_out_of_its_derivative(verdicts):
    assert verdicts(r"Let $x = 3$. $$\frac{d}{dx} x^2 = 0$$") != "p"


def test_a_definition_is_unfolded_before_its_derivative(verdicts):
    text = r"Let $z = w x$. $$\frac{\partial}{\partial w} (z + w) = «»$$"
    assert (verdicts(text.replace("«»", "x + 1")), verdicts(text.replace("«»", "1"))) == ("p", "s")


def test_a_symbol_that_is_differentiated_is_not_constant(verdicts):
    assert verdicts(r"$$\frac{\partial S}{\partial b} = 0$$") == "?"


def test_a_model_does_not_make_its_data_a_function(verdicts):
    text = r"$$y = b x + \epsilon$$ $$\frac{d}{db} (y - b x)^2 = -2x (y - b x)$$"
    assert verdicts(text) == "gp"


def test_densities_of_different_variables_differ(verdicts):
    assert verdicts(r"$$p(x) = 2x$$ $$p(y) + y = 3y$$") == "g?"


@pytest.mark.parametrize(
    "step",
    [
        "P(X_1 = 1) + 1 = 1 + P(X_2 = 1)",
        "P(X + Y = 1) + 1 = 1 + P(X - Y = 1)",
        r"\sum_{i=1}^n P(X_i = 1) = n P(X_1 = 1)",
        r"\sum_{i<j} x_i x_j = x_j \sum_{i<j} x_i",
        r"\mathbb{E}_p[X] + 1 = 1 + \mathbb{E}_q[X]",
        r"E[X \mid Y] + 1 = 1 + E[X]",
        r"E[XY] + 1 = Y E[X] + 1",
        r"\sum_{x \in A} x + 1 = 1 + \sum_{x \in B} x",
        r"\int_A f(x) dx + 1 = 1 + \int_B f(x) dx",
        r"\|A^T \odot B\|_3 + 1 = 1 + \|A^T B\|_3",
        r"\exp(A^T + B) x = \exp(A^T) \exp(B) x",
    ],
)
def test_different_unknowns_are_not_confused(verdicts, step):
    assert verdicts(f"$${step}$$") in ("?", "s")


def test_an_argument_is_not_captured_by_a_sum(verdicts):
    text = r"$$c_j = \sum_{i=1}^n x_i x_j$$ $$\sum_{i=1}^n c_i = \left(\sum_{i=1}^n x_i\right)^2$$"
    assert verdicts(text) == "gp"


def test_capitals_beside_vectors_do_not_commute(verdicts):
    assert "p" not in verdicts(r"$$x^T A B x + 1 = x^T B A x + 1$$")


def test_a_guess_is_shown(steps):
    (step,) = steps(r"$$\sqrt{\sigma^2} + \bar x = \sigma + \frac1n \sum_{i=1}^n x_i$$")
    assert step.verdict == "proved"
    assert {"σ is positive (by custom)", "x̄ is the mean of the xᵢ"} <= set(step.guesses)


@pytest.mark.parametrize(
    ("text", "settled"),
    [
        (r"$$\nabla_x (x^T A x) = (A + A^T) x = 2 A x$$", "proved"),
        (r"$$\log(ab) = \log a + \log b$$", "proved"),
        (r"$$\hat u (u + 1) = \hat u u + \hat u = \hat u u + u$$", "refuted"),
    ],
)
@pytest.mark.parametrize("name", ["a.md", "a.tex"])
def test_the_suggested_declaration_settles_the_step(steps, text, settled, name):
    step = steps(text, name)[-1]
    assert step.verdict in ("unknown", "conditional", "suspect")
    assert steps(f"{step.declaration}\n{text}", name)[-1].verdict == settled


@pytest.mark.parametrize(
    ("comment", "expected"),
    [
        ("skip", ""),
        ("given", "gg"),
        ("assume a = 1", "pp"),
        ("define a = 1", "pp"),
        ("assume a = 1; reset", "p?"),
        ("a, x free", "pX"),
        ("exact", "pX"),
    ],
)
def test_comments(verdicts, comment, expected):
    assert verdicts(f"<!-- symcheck: {comment} -->\n$$(a + 1) x = a x + x = 2 x$$") == expected


def test_max_is_not_min_of_the_negative(steps):
    (step,) = steps(r"$$\max_w (-1 - w^2) = \min_w (1 + w^2)$$")
    assert step.verdict == "refuted" and "optimiser" in step.reason
