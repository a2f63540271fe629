import os
import runpy
from pathlib import Path

import pytest


@pytest.fixture
def old():
    def keep(name):
        Path(name).write_text("old")
        return Path(name)

    return keep


@pytest.mark.parametrize(
    ("words", "present"),
    [(["a.tex"], r"\begin{document}"), (["a.html"], "<math"), (["a.md"], "Square")],
)
def test_the_suffix_chooses_the_format(symcheck, words, present):
    assert symcheck("export", "right.py", "-o", *words).status == 0
    assert present in Path(words[0]).read_text()


def test_a_fragment_has_no_preamble(symcheck):
    symcheck("export", "right.py", "-o", "a.tex", "--fragment")
    text = Path("a.tex").read_text()
    assert r"\begin{align" in text and r"\documentclass" not in text


def test_a_module_computes_the_line(symcheck):
    assert symcheck("export", "right.py", "-o", "model.py").status == 0
    assert runpy.run_path("model.py")["square"](3.0) == 16


def test_a_refuted_step_is_written_and_reported(symcheck):
    done = symcheck("export", "wrong.py", "-o", "a.tex")
    assert done.status == 1 and "wrong.py:4" in done.err
    assert "refuted" in Path("a.tex").read_text()


def test_bad_input_leaves_the_file_as_it_was(symcheck, old):
    target = old("a.tex")
    assert symcheck("export", "right.py", "gone.py", "-o", "a.tex").status == 2
    assert target.read_text() == "old"


def test_a_failure_while_writing_leaves_the_file_as_it_was(symcheck, old, monkeypatch):
    target, files = old("a.tex"), sorted(os.listdir())
    monkeypatch.setattr("symcheck.export.render", lambda *args, **options: "\udc80")
    assert symcheck("export", "right.py", "-o", "a.tex").status == 4
    assert (target.read_text(), sorted(os.listdir())) == ("old", files)


@pytest.mark.parametrize(
    ("source", "target"),
    [
        ("right.py", "./right.py"),
        (".", "right.md"),
        ("right.py", "link.py"),
        ("importer.py", "right.py"),
        ("paper.tex", "part.tex"),
    ],
)
def test_an_input_is_never_overwritten(symcheck, write, source, target):
    Path("link.py").symlink_to("right.py")
    write("importer.py", "import right; Derivation('a').start(x + x).eq(2 * x)")
    Path("paper.tex").write_text(r"\input{part}")
    Path("part.tex").write_text(r"\[ a + a = 2a \]")
    before = Path(target).read_text()
    done = symcheck("export", source, "-o", target)
    assert done.status == 2 and "one of the inputs" in done.err
    assert Path(target).read_text() == before


def test_a_link_and_its_files_permissions_are_kept(symcheck, old):
    old("real.tex").chmod(0o640)
    Path("a.tex").symlink_to("real.tex")
    symcheck("export", "right.py", "-o", "a.tex")
    assert Path("a.tex").is_symlink() and "Square" in Path("real.tex").read_text()
    assert Path("real.tex").stat().st_mode & 0o777 == 0o640


@pytest.mark.parametrize(("target", "cause"), [("a.pdf", "must end in"), ("b/a.md", "no folder")])
def test_an_impossible_target_is_refused(symcheck, target, cause):
    done = symcheck("export", "right.py", "-o", target)
    assert done.status == 2 and cause in done.err
