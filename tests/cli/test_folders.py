"""Folders and projects as people have them: checking one does no harm."""

import json
import os
from pathlib import Path

import pytest

TRUE, FALSE = "(a+b)^2 = a^2+2ab+b^2", "(a-b)^2 = a^2+2ab+b^2"
HEAD = "from sympy import *\nfrom symcheck import Derivation\nx = Symbol('x', real=True)\n"
RIGHT = "Derivation('right').start(x + x).eq(2 * x)\n"
WRONG = "Derivation('wrong').start(x).eq(x + 1)\n"
MAIN = "if __name__ == '__main__':\n"


@pytest.fixture
def folder(symcheck, tmp_path, monkeypatch):
    def make(files):
        for name, content in files.items():
            (path := tmp_path / "project" / name).parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content if isinstance(content, bytes) else content.encode())
        monkeypatch.chdir(tmp_path / "project")

    return make


def tex(body):
    return f"\\documentclass{{article}}\n\\begin{{document}}\n{body}\n\\end{{document}}\n"


def verdicts(done):
    chains = json.loads(done.out)["derivations"]
    return [step["verdict"] for chain in chains for step in chain["steps"]]


@pytest.mark.parametrize(
    ("code", "runs"),
    [
        ('"""Derivation of it: import symcheck"""', False),
        ("class Derivation: pass", False),
        ("import symcheck_tools", False),
        ("from typing import TYPE_CHECKING\nif TYPE_CHECKING:\n    import symcheck", False),
        ("from common import x  # see the Derivation there", False),
        ("import os, symcheck as s", True),
        ("from common import Derivation as D", True),
        ("from further import *\nDerivation", True),
    ],
)
def test_a_found_file_runs_only_if_it_uses_symcheck(symcheck, folder, code, runs):
    script = f"open('ran', 'w')\n{code}"
    folder({"common.py": HEAD + RIGHT, "further.py": "from common import *", "a.py": script})
    assert symcheck("run", ".").status == 0
    assert Path("ran").exists() == runs


def test_other_files_do_not_fail_a_folder(symcheck, folder):
    others = {"old.py": "print 'a'", "list.txt": "a".encode("utf-16"), "half.ipynb": "{"}
    folder({"note.md": f"$${TRUE}$$", "README.md": "$$E = mc^2$$", **others})
    os.mkfifo("pipe.txt")
    Path("gone.md").symlink_to("nowhere")
    assert symcheck("run", ".").status == 0
    Path("note.md").unlink()
    assert symcheck("run", ".").status == 3


@pytest.mark.parametrize(
    "broken", [{"a.py": HEAD + "("}, {"a.md": f"<!-- symcheck: ? -->\n\n$${TRUE}$$"}]
)
def test_a_broken_file_of_mathematics_does(symcheck, folder, broken):
    folder({"note.md": f"$${TRUE}$$", **broken})
    assert symcheck("run", ".").status == 2


def test_what_one_file_sets_reaches_no_other(symcheck, folder):
    meddling = (
        "import mpmath, os, sympy\nmpmath.mp.dps = 3\nos.environ['SET'] = sympy.SET = 'yes'\n"
        "sympy.core.parameters.global_parameters.evaluate = False\n"
    )
    noticing = (
        "import mpmath, os\nassert 'SET' not in {*dir(), *os.environ} and mpmath.mp.dps > 3\n"
    )
    folder({"a.py": HEAD + meddling + RIGHT, "b.py": HEAD + noticing + WRONG})
    assert verdicts(symcheck("run", "--json", "-j1", ".")) == ["proved", "refuted"]


@pytest.mark.parametrize(
    ("block", "status"),
    [
        (f"    {WRONG}", 1),
        (f"    y = exp(x)\n    {RIGHT}    open('ran', 'w')", 0),
        ("    make()", 1),
        ("    print(d.check())\n    open('ran', 'w')", 0),
        ("    d.eq(x)", 1),
        (f"    open('ran', 'w')\n    {RIGHT}", 2),
    ],
)
def test_only_the_mathematics_under_the_main_guard_is_run(symcheck, folder, block, status):
    folder({"a.py": f"{HEAD}d = {RIGHT}def make():\n    {WRONG}{MAIN}{block}"})
    assert symcheck("run", "a.py").status == status
    assert not Path("ran").exists()


@pytest.mark.parametrize(
    ("line", "found"),
    [
        ("lambda: missing", ["proved", "unknown", "unknown", "refuted"]),
        ("lambda: x + Identity(2)", ["proved", "unknown", "unknown", "refuted"]),
        ("Identity(2)", ["proved", "unknown", "unknown", "refuted"]),
        ("missing", ["proved", "unknown", "unknown", "unknown"]),
    ],
)
def test_an_error_in_a_line_spares_the_other_steps(symcheck, folder, line, found):
    folder({"a.py": f"{HEAD}{RIGHT.strip()}.eq({line}).eq(x).eq(x + 1)"})
    done = symcheck("run", "--json", "a.py")
    assert (verdicts(done), done.status) == (found, 2)
    assert "error: a.py:4" in done.err


def test_a_file_may_catch_its_own_errors(symcheck, folder):
    folder({"a.py": f"{HEAD}d = {RIGHT}try:\n    d.eq('x')\nexcept ValueError:\n    pass"})
    assert symcheck("run", "a.py").status == 0


@pytest.mark.parametrize(
    ("paths", "count"),
    [(".", 3), ("parts/one.tex main.tex", 3), ("parts", 2), ("parts/two.tex", 1)],
)
def test_a_project_is_checked_once_from_its_main_file(symcheck, folder, paths, count):
    step = "\\[ \\sqrt{c^2} = c \\]"
    main = tex(f"% symcheck: c positive\n\\[{TRUE}\\]\n\n\\input{{parts/one}}")
    one = f"{step.replace('c^2', 'c c')}\n\nThen\n\\input{{parts/two}}"
    folder({"main.tex": main, "parts/one.tex": one, "parts/two.tex": step})
    assert verdicts(symcheck("run", "--json", *paths.split())) == ["proved"] * count


@pytest.mark.parametrize("link", [True, False])
def test_nothing_outside_the_project_is_read_unless_allowed(symcheck, folder, link):
    folder({"a.tex": tex(f"\\[{TRUE}\\]\n\n" + "\\input{../private/b}" * (not link))})
    Path("../private").mkdir()
    Path("../private/b.tex").write_text(f"\\[{FALSE}\\]")
    if link:
        Path("b.tex").symlink_to("../private/b.tex")
    assert "refuted" not in verdicts(symcheck("run", "--json", "."))
    assert "refuted" in verdicts(symcheck("run", "--json", ".", "--allow", "../private"))


@pytest.mark.parametrize(
    "words", ["run", "run --format github", "run --json", "run -v", "export -o ../out.html"]
)
def test_no_text_becomes_a_workflow_command(symcheck, folder, words):
    loud = "import os\nprint(' ::a::')\nos.write(1, b':'); os.system('echo :b:: \"##[c]\"')\n"
    named = "Derivation('::d:: ##[e]').start(x).eq(x + 1, why='::f::')"
    folder({"::g::.md": f"# ::h::\n\n$${FALSE}$$", "a.py": HEAD + loud + named})
    done = symcheck(*words.split(), ".")
    lines = [line.strip() for line in (done.out + done.err).splitlines()]
    commands = [line for line in lines if line.startswith("::")]
    assert len(commands) == 2 * ("github" in words)
    assert all(line.startswith("::error file=") for line in commands)
    assert "##[" not in done.out + done.err and "::b::" in done.err
