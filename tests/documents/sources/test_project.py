"""Which files belong together, and which may be read."""

from pathlib import Path

import pytest

from symcheck.documents.sources.files import passages_of
from symcheck.documents.sources.project import Project, files_read, main_file_of
from symcheck.documents.sources.tokens import Formula


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.tex", r"\input{../secret.txt}"),
        ("a.tex", r"\import{../}{secret.txt}"),
        ("a.tex", r"\input{link.txt}"),
        ("a.md", "```{include} ../secret.txt\n```"),
        ("a.md", '--8<-- "link.txt"'),
        ("a.qmd", "{{< include ../secret.txt >}}"),
        ("a.rst", ".. include:: ../secret.txt"),
    ],
)
def test_a_file_outside_the_project_is_read_only_if_allowed(maths, tmp_path, name, text):
    (tmp_path / "secret.txt").write_text("$x$" if name != "a.rst" else ":math:`x`")
    Path("link.txt").symlink_to(tmp_path / "secret.txt")
    (omission,) = maths({name: text})
    assert "outside the project" in omission
    assert maths({name: text}, allow=[tmp_path]) == ["x"]


def test_no_macro_comes_from_outside_the_project(maths, tmp_path):
    (tmp_path / "m.sty").write_text(r"\def\x{1}")
    (tmp_path / "main.tex").write_text(r"\documentclass{a}\def\x{1}\input{project/a}")
    assert maths({"a.tex": r"\usepackage{../m}$\x$"})[-1] == r"\x"
    assert maths({"a.md": "---\ninclude-in-header: ../m.sty\n---\n$\\x$"}) == [r"\x"]


def test_the_project_reaches_to_the_git_work_tree(tmp_path):
    (tmp_path / "tree/.git").mkdir(parents=True)
    project = Project.around(tmp_path / "tree/notes/a.md")
    assert project.holds(tmp_path / "tree/b.md") and not project.holds(tmp_path / "tree/../b.md")


def test_a_chapter_has_a_main_file_and_inputs_of_its_own(passages):
    main = r"\documentclass{book}\usepackage{own}\begin{document}\input{parts/one}"
    files = {"main.tex": main, "own.sty": "", "parts/one.tex": r"\input{parts/two}"}
    passages(files | {"parts/two.tex": "", "parts/stray.tex": ""})
    project = Project.around(".")
    mains = [main_file_of(Path(f"{n}.tex"), project) for n in ("parts/two", "parts/stray", "main")]
    assert mains == [Path("main.tex"), None, None]
    read = [[file.stem for file in files_read(Path(name), project)] for name in files]
    assert (read[0], read[2]) == (["main", "own", "one", "two"], ["one", "two"])


def test_an_unsaved_chapter_is_read_in_place_of_the_saved_one(passages):
    passages({"one.tex": "$saved$", "main.tex": r"\documentclass{a}\def\x{1}\input{one}"})
    found = passages_of(Path("one.tex"), Project.around("."), text="\r\n$\\x$")
    (formula,) = (each for each in found if isinstance(each, Formula))
    assert [(token.text, token.place.line) for token in formula.tokens] == [("1", 2)]
