"""Only what is introduced as a fact is one, and only as far as it reaches."""

import pytest

STEP = "\n\nNow $$(u - v)^2 + 3 = 3 + 0 \\cdot u$$"


@pytest.mark.parametrize(
    "text",
    [
        "Let $u = v$.",
        "Throughout we assume that $u = v$.",
        "Suppose that $$u = v.$$",
        "It is not hard to see, with $u = v$, what happens.",
    ],
)
def test_what_is_introduced_is_a_fact(verdicts, text):
    assert verdicts(text + STEP)[-1] == "p"


@pytest.mark.parametrize(
    "text",
    [
        "We never have $u = v$.",
        "It isn't true that $u = v$.",
        "One might be tempted to write $$u = v.$$",
        "The statement $u = v$ is false.",
        "We test whether $u = v$.",
        "Count the pairs for which $u = v$.",
        "Ties, such as $u = v$, are rare.",
        "The probability that $u = v$ is small.",
        "If $u = v$, we stop.",
        "We set $u = v$ whenever the gate is closed.",
        "Let $u = v$ if $t > 3$.",
        "Let $u = v$. Then stop.\n\nNow let $u$ be an arbitrary number.",
        "Solve $$u - v = 0.$$\n\n# Another problem\n",
    ],
)
def test_what_is_only_talked_about_is_none(verdicts, text):
    assert verdicts(text + STEP)[-1] != "p"


def test_a_supposed_property_ends_with_its_sentence(verdicts):
    step = r"$$\mathrm{Var}(S + T) = \mathrm{Var}(S) + \mathrm{Var}(T).$$"
    lead = "If $S$ and $T$ are independent random variables, then"
    assert verdicts(f"{lead} {step}") == "p"
    assert verdicts(f"{lead} all is well.\n\nIn general, {step}") != "p"


def test_a_theorem_keeps_its_hypotheses(verdicts):
    first = "**Lemma 1.** Let $A$ be a symmetric $n \\times n$ matrix. Then all is well.\n\n"
    assert verdicts(first + "*Proof.* $$A + A^T = 2A$$") == "p"
    assert verdicts(first + "**Lemma 2.** So is this.\n\n*Proof.* $$A + A^T = 2A$$") != "p"


def test_a_qualified_fact_holds_only_at_its_own_subscript(verdicts):
    fact = "Let $w_j = 0$ for $j > r$.\n\n"
    assert verdicts(fact + r"Then $$\sum_{j=1}^r w_j = 2 \sum_{j=1}^r w_j$$") != "p"


def test_a_letter_may_change_its_shape_with_the_section(verdicts):
    first = r"Let $z \in \mathbb{R}^m$, let $B$ be an $m \times m$ matrix, and put $t = Bz$."
    second = r"Take $t = c z + 1$ for numbers. Then $$(t - 1)^2 = c^2 z^2.$$"
    assert verdicts(f"# Many\n\n{first}\n\n# One\n\n{second}") == "p"


@pytest.mark.parametrize(
    "step",
    [
        r"(A \oplus B)(C \oplus D) = (C \oplus D)(A \oplus B)",
        r"\mathrm{proj}(A) \mathrm{proj}(B) = \mathrm{proj}(B) \mathrm{proj}(A)",
        r"\operatorname{proj}(A) B = B \operatorname{proj}(A)",
        r"\operatorname{tr}(A \oplus B) + 1 = 1 + A \oplus B",
    ],
)
def test_what_is_not_understood_commutes_with_nothing(verdicts, step):
    assert "p" not in verdicts(rf"Let $A, B, C, D \in \mathbb{{R}}^{{m \times m}}$. $${step}$$")


def test_an_unknown_operator_is_no_factor(verdicts):
    assert (
        verdicts(r"$$\operatorname{foo} x + \operatorname{foo} y = \operatorname{foo}(x + y)$$")
        == "?"
    )


def test_a_script_after_braces_belongs_to_the_last_letter(verdicts):
    lead = r"Let $\mathbf{P}, \mathbf{Q} \in \mathbb{R}^{m \times m}$. "
    assert verdicts(lead + r"$$\mathbf{PQ}^T = (\mathbf{Q} \mathbf{P}^T)^T$$") == "p"
