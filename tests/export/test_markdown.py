from latex2mathml.converter import convert
from markdown_it import MarkdownIt

from symcheck import export
from symcheck.printing.prose import visible


def tokens(*reports):
    return MarkdownIt("commonmark").enable("strikethrough").parse(export.render(reports, ".md"))


def test_each_chain_is_a_math_block_with_its_verdicts(specimens):
    (block,) = [token for token in tokens(specimens.slip) if token.type == "fence"]
    assert block.info == "math"
    assert r"&\overset{\times}{=} \sigma(t) (1 + \sigma(t)) && \text{(1) refuted}" in block.content


def test_the_maths_keeps_to_what_github_takes(specimens):
    blocks = [token.content for token in tokens(*specimens.EVERY) if token.type == "fence"]
    assert len(blocks) >= len(specimens.EVERY)
    for block in blocks:
        assert "<mtable" in convert(block.replace("aligned", "align*"))
        assert not any(part in block for part in (r"\operatorname", r"\ifdefined", "<", "`"))


def test_words_stay_text(specimens):
    inline = [token for token in tokens(specimens.awkward) if token.type == "inline"]
    children = [child for token in inline for child in token.children]
    assert {child.type for child in children} <= {
        *("text", "code_inline", "em_open", "em_close", "strong_open", "strong_close")
    }
    assert visible(specimens.AWKWARD) in [child.content for child in children]
