import subprocess
import sys

import pytest

FILES = {
    "maths/base.py": "from sympy import Symbol\nx = Symbol('x', real=True)\n",
    "maths/algebra.py": (
        "from base import x\nfrom symcheck import Derivation\nopen('runs', 'a').write('.')\n"
        "Derivation('Square').start((x + 1) ** 2).eq(x**2 + 2 * x + 1)\n"
        "Derivation('Slip').start((x + 1) ** 2).eq(x**2 + 1)\n"
    ),
    "maths/notes.md": "$$(a + 1)^2 = a^2 + 2a + 1$$\n",
    "maths/README.md": "No mathematics.\n",
    "drafts/broken.py": "import symcheck\n\nraise ValueError('boom')\n",
    "test_own.py": "import sys\n\ndef test_own():\n    assert 'sympy' not in sys.modules\n",
}


@pytest.fixture
def run_pytest(tmp_path):
    for name, text in FILES.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)

    def run(*words):
        command = [sys.executable, "-m", "pytest", "-q", "--color=no", *words]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, encoding="utf-8").stdout

    return run


def test_a_project_that_has_not_asked_gets_nothing(run_pytest):
    assert "\n1 passed in" in run_pytest()


def test_each_derivation_is_a_test_that_fails_with_its_counterexample(run_pytest):
    out = run_pytest("--symcheck", "maths", "drafts", "-n", "2")
    assert "\n2 failed, 2 passed in" in out
    assert 'algebra.py:5  step 1 of "Slip" is refuted' in out and "at x = " in out
    assert "broken.py:3: ValueError: boom" in out


def test_a_named_file_runs_once_and_keywords_select(run_pytest, tmp_path):
    assert "1 passed, 1 deselected" in run_pytest("--symcheck", "maths/algebra.py", "-k", "Square")
    assert (tmp_path / "runs").read_text() == "."


def test_a_project_can_ask_in_its_configuration(run_pytest, tmp_path):
    (tmp_path / "pytest.ini").write_text("[pytest]\nsymcheck_paths = maths\n")
    assert "\n4 tests collected" in run_pytest("--collect-only")


def test_files_are_kept_apart_and_a_project_is_collected_once(run_pytest, tmp_path):
    files = {
        "a.py": "import symcheck, sympy\nsympy.Symbol = None\n",
        "own.py": "import symcheck\nclass Own(symcheck.Derivation): pass\nOwn('a').start(1).le(2)",
        "fit.py": "'A Derivation'\nopen('runs', 'w')\n",
        "z.py": "from sympy import Symbol\nfrom symcheck import Derivation\nx = Symbol('x')\n"
        "Derivation('::stop::').start(x).eq(x + 1)\nprint('::stop::')",
        "main.tex": "\\documentclass{article}\\begin{document}\\input{body}\\end{document}",
        "body.tex": "\\[(a + 1)^2 = a^2 + 2a + 1\\]",
    }
    (tmp_path / "book").mkdir()
    for name, text in files.items():
        (tmp_path / "book" / name).write_text(text)
    out = run_pytest("--symcheck", "book")
    assert "\n1 failed, 2 passed in" in out and "is refuted" in out
    assert not any(line.lstrip().startswith("::") for line in out.splitlines())
    assert not (tmp_path / "runs").exists()
