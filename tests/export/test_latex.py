import re
import subprocess
from dataclasses import replace

import pytest
from sympy import Symbol

from symcheck import InputError, export
from symcheck.printing import latex
from symcheck.printing.prose import MATHS, tex_prose
from symcheck.report import Verdict

ARTICLE = r"\documentclass{article}\usepackage{amsmath, amssymb, graphicx}\begin{document}"


@pytest.fixture
def compile_tex(program, tmp_path):
    def run(source):
        if r"\documentclass" not in source:
            source = f"{ARTICLE}\n{source}\n\\end{{document}}\n"
        (tmp_path / "proofs.tex").write_text(source, encoding="utf-8")
        command = [program("pdflatex"), "-halt-on-error", "-interaction=nonstopmode", "proofs.tex"]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, timeout=100)
        log = (tmp_path / "proofs.log").read_text(errors="replace")
        assert done.returncode == 0, log[-1500:]
        assert re.findall(r"Overfull \\hbox.*|Missing character.*", log) == []
        command = [program("pdftotext"), "proofs.pdf", "-"]
        return " ".join(subprocess.check_output(command, cwd=tmp_path, encoding="utf-8").split())

    return run


@pytest.mark.parametrize("fragment", [False, True])
def test_every_kind_of_step_compiles_within_the_margin(specimens, compile_tex, fragment):
    printed = compile_tex(export.render(specimens.EVERY, ".tex", fragment))
    for words in ("product rule", "holds if", "likely slip", "corrected", r"50% & \input{x}"):
        assert words in printed


def test_any_character_compiles_in_prose_and_in_a_name(compile_tex):
    codes = [*range(0x250), *range(0x2B0, 0x400, 3), *range(0x2000, 0x2300, 5), 0xD800, 0x1F600]
    characters = [*map(chr, codes), *MATHS, "损", "，", "𝐱", "x\u0302\u0302"]
    names = [shape.format(c) for c in characters for shape in ("{}", "x_{}", "f({})", "a{}b")]
    parts = [*(f"${latex(Symbol(name) ** 2)}$" for name in names), *map(tex_prose, characters)]
    assert "U+635F" in compile_tex("\\raggedright\n" + "\n".join(parts))


@pytest.mark.parametrize("verdict", [v for v in Verdict if v != Verdict.PROVED])
def test_an_unproved_step_never_looks_verified(specimens, verdict):
    step = replace(specimens.gradient.steps[1], verdict=verdict)
    source = export.render([replace(specimens.gradient, steps=(step,))], ".tex", fragment=True)
    assert r"&\overset{" in source and rf"\textbf{{{verdict}}}" in source
    assert "&=" not in source and "proved" not in source


def test_a_line_keeps_its_symbols_and_order(specimens):
    row = r"&= -X^{\top} (Y - X \beta) + ((Y - X \beta)^{\top} (-X))^{\top} \tag*"
    assert row in export.render([specimens.gradient], ".tex")


def test_a_row_that_multiplies_the_one_above_says_so(specimens):
    assert r"&\qquad {} \cdot (1 - x_{" in export.render([specimens.long], ".tex")


def test_an_unknown_suffix_is_refused():
    with pytest.raises(InputError, match=r'"\.pdf": use \.tex, \.md, \.html'):
        export.render([], ".pdf")
