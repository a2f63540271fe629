"""What is recalled after an edit must be what a fresh check gives."""

import gc
import random
import re
import sys
from collections import Counter
from dataclasses import replace

import pytest

from symcheck.checking import step as checking
from symcheck.documents import check_document
from symcheck.documents.parsing.outline import Block
from symcheck.documents.semantics.facts import Fact
from symcheck.documents.symbols.vocabulary import Vocabulary
from symcheck.errors import InputError
from symcheck.lsp.notes import note_on
from symcheck.lsp.rounds import SPARE

PAPER = r"""# Sums

Let $a > 0$ and $z = a + x$. Then
$$z^2 = (a + x)^2
= a^2 + 2ax + x^2
= a(a + 2x) + x^2$$

Hence
$$z^2 - x^2 = a(a + 2x)$$

So $$\log(a^2) = 2 \log a = \log a + \log a$$

# Least squares

Let $X \in \mathbb{R}^{n \times d}$, $y \in \mathbb{R}^n$ and $w \in \mathbb{R}^d$. Define
$$J(w) = \|Xw - y\|^2.$$
Its gradient is
$$\nabla_w J(w) = 2X^\top (Xw - y)
= 2X^\top Xw - 2X^\top y$$

For real $t$, $$3t + 2 = 14 \implies 3t = 12$$
"""
INSERTS = [
    "Let $z = a - x$.",
    "Let $a < 0$.",
    "All of it is modulo 2.",
    "# More",
    "<!-- symcheck: reset -->",
    "<!-- symcheck: given -->",
    "<!-- symcheck: x positive -->",
    "$$x^\\top x = \\|x\\|^2$$",
    "So $$(a + x)^2 = a^2 + 2ax + x^2$$",
    "",
]


def edited(text, chance):
    """The slips stay few, as those take time."""
    lines, at = text.split("\n"), chance.randrange(len(text))
    breaks = [found.start() for found in re.finditer("\n\n", text)]
    signs = [found.start() for found in re.finditer(r"[-+2] ", text)]
    match chance.randrange(5):
        case 0:
            at = chance.choice(signs)
            return text[:at] + {"-": "+", "+": "-", "2": "3"}[text[at]] + text[at + 1 :]
        case 1:
            return text[:at] + text[at + 1 :]
        case 2:
            del lines[chance.randrange(len(lines))]
            return "\n".join(lines)
    at = chance.choice([0, *breaks])
    return f"{text[:at]}\n\n{chance.choice(INSERTS)}\n\n{text[at:]}"


def fresh(path, text):
    path.write_text(text, encoding="utf-8")
    return [note_on(step) for report in check_document(path) for step in report.steps]


def shown(notes):
    """Whether a comment settles a step is tried at once by `run`, and here only when asked."""
    return [replace(note, may_be_fixed=False) for note in notes]


@pytest.mark.parametrize("seed", range(3))
def test_after_random_edits_the_notes_are_those_of_a_fresh_run(seed, page):
    page, chance, text, agreeing = page(), random.Random(seed), PAPER, 0
    page.view(text)
    for number in range(12):
        text = edited(text if number % 4 else PAPER, chance)
        try:
            expected = shown(fresh(page.path, text))
        except InputError:
            with pytest.raises(InputError):
                page.view(text)
            continue
        quick = page.view(text)
        agreeing += shown(quick.notes) == expected
        assert not quick.is_final or shown(quick.notes) == expected, text
        assert shown(page.view(text, is_thorough=True).notes) == expected, text
    assert agreeing >= 9


@pytest.mark.parametrize(
    "old, new, checked",
    [
        ("# Sums", "Some words.\n\n\n# Sums", 0),
        (r"= \log a + \log a", r"= \log a + 1 \log a", 1),
        ("= 2X^\\top (Xw - y)", "= 2(X^\\top (Xw - y))", 2),
        ("J(w) = \\|Xw - y\\|^2", "J(w) = \\|y - Xw\\|^2", 2),
    ],
)
def test_an_edit_checks_only_the_steps_that_it_affects(old, new, checked, page):
    page, text = page(), PAPER.replace(old, new)
    page.view(PAPER)
    assert shown(page.view(text).notes) == shown(fresh(page.path, text))
    assert page.workspace.checked == checked


@pytest.mark.parametrize(
    "old, new, step",
    [("z = a + x", "z = a - x", "(a + x)^2"), ("$a > 0$", "$a < 0$", r"2 \log a")],
)
def test_a_proof_is_not_recalled_once_its_premise_has_changed(old, new, step, page):
    page = page()
    assert page.covered(PAPER)[step] == "proved"
    assert page.covered(PAPER.replace(old, new))[step] != "proved"


def test_a_thorough_round_asks_the_prover_nothing_again(page, monkeypatch):
    page = page()
    first = page.view(PAPER)
    monkeypatch.setattr(checking, "prove", None)
    assert page.view(PAPER, is_thorough=True).notes == first.notes


def test_half_typed_maths_is_never_a_fault(page):
    page = page("paper.tex")
    text = r"$x > 0$ \begin{align} \frac{d}{dx} \left( x^{2} \right) &= 2x \\ &\ge 0 \end{align}"
    for end in range(len(text)):
        for typed in (text[:end], text[:end] + r" \end{align}"):
            assert not [n for n in page.view(typed).notes if "fault" in n.message], typed


def test_what_is_kept_does_not_grow_with_the_edits(page):
    page = page()
    for number in range(SPARE + 30):
        page.view(f"Let $z = x + {number}$. So $$z + 1 = x + {number + 1}$$")
    (folder,) = page.workspace._folders.values()
    assert len(folder.memory.entries) <= SPARE + 1
    assert len(folder.memory.answers) <= 5 * SPARE and len(folder.notes) == 1


def test_no_earlier_page_is_kept_alive(page):
    """A cache that is keyed by a part of a page must be a `page_cache`."""

    def alive():
        gc.collect()
        return Counter(type(each) for each in gc.get_objects() if type(each) in kinds)

    page, kinds = page(), (Block, Fact, Vocabulary)
    text = (
        PAPER
        + r"""
By Bayes' rule, $$p(z | x) p(x) = p(x | z) p(z)$$ With $u = Xw$ and a loss $L$,
$$\frac{\partial L}{\partial w} = X^\top \frac{\partial L}{\partial u}$$"""
    )
    counts = [page.view(text, is_thorough=True) and alive() for _ in range(3)]
    assert counts[1] == counts[2] and counts[2][Block]


def test_no_cache_of_the_reader_is_unbounded(page):
    """But for those that die with their object, or have only a few possible arguments."""
    page().view(PAPER)
    readers = tuple(name for name in sys.modules if name.startswith("symcheck.documents"))
    values = (value for name in readers for value in vars(sys.modules[name]).values())
    caches = (each for each in values if type(each).__name__ == "_lru_cache_wrapper")
    ours = [cache for cache in caches if cache.__module__ in readers]
    growing = [c for c in ours if c.cache_info().maxsize is None and c.cache_info().currsize > 4]
    assert ours and [cache.__qualname__ for cache in growing] == []
