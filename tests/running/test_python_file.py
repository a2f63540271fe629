import sys
from pathlib import Path

import pytest

from symcheck.running.python_file import load
from symcheck.running.watchdog import Limits

PREAMBLE = "from sympy import *; from symcheck import Derivation; x = Symbol('x', integer=True)\n"


def chain(name, last="2 * x"):
    return f"Derivation('{name}').start(x + x).eq({last})"


@pytest.fixture
def loaded(tmp_path):
    def run(*lines, name="main.py"):
        (path := tmp_path / name).parent.mkdir(exist_ok=True)
        path.write_text(PREAMBLE + "\n".join(lines))
        made, problems = load(path, Limits())
        places = [f"{Path(p.location.file).name}:{p.location.line} {p.message}" for p in problems]
        return [derivation.name for derivation in made], places

    return run


def test_a_derivation_needs_no_name(loaded):
    assert loaded(chain("a"), f"kept = [{chain('b')}]") == (["a", "b"], [])


def test_an_imported_derivation_belongs_to_its_own_file(loaded):
    loaded(f"theirs = {chain('theirs')}", f"def make(): return {chain('made')}", name="other.py")
    assert loaded("from other import theirs, make", "make()") == (["made"], [])


def test_files_of_one_name_in_two_folders_stay_apart(loaded):
    for folder in "ab":
        loaded(f"title = '{folder}'", name=f"{folder}/common.py")
        made, _ = loaded("import common", "Derivation(common.title)", name=f"{folder}/main.py")
        assert made == [folder]
    assert "common" not in sys.modules


def test_a_file_in_a_package_may_import_relatively(loaded):
    loaded(name="book/__init__.py")
    loaded("title = 'one'", name="book/common.py")
    assert loaded("from .common import title", "Derivation(title)", name="book/a.py")[0] == ["one"]


def test_a_correction_is_not_checked_twice(loaded):
    erratum = chain("wrong", f"x, erratum='refuted', corrected={chain('right')}")
    assert loaded(erratum) == (["wrong"], [])


def test_a_broken_derivation_spares_the_others(loaded):
    made, problems = loaded(
        chain("before"),
        f"bad = {chain('bad', 'x + Identity(3)')}",
        "Derivation('leans on it', using=[bad])",
        chain("after"),
    )
    assert made == ["before", "after"]
    assert (
        len(problems) == 1
        and problems[0].startswith("main.py:3")
        and "matrix and a scalar" in problems[0]
    )


def test_any_other_error_ends_the_file(loaded):
    made, problems = loaded(chain("before"), "x = 1 // 0", chain("stale x"))
    assert made == ["before"]
    assert problems == ["main.py:3 ZeroDivisionError: integer division or modulo by zero"]


def test_an_error_in_an_import_is_shown_where_it_is(loaded):
    loaded("", "", "def (", name="other.py")
    assert loaded("import other") == ([], ["other.py:4 syntax error: invalid syntax"])


@pytest.mark.parametrize(
    ("code", "problems"), [(0, []), (5, ["main.py:3 the file stopped with sys.exit(5)"])]
)
def test_sys_exit_ends_the_file_and_nothing_else(loaded, code, problems):
    assert loaded(chain("a"), f"raise SystemExit({code})", chain("b")) == (["a"], problems)


def test_a_file_runs_once_and_leaves_the_process_as_it_was(loaded, tmp_path, capsys):
    state = Path.cwd(), sys.path[:], sys.argv[:]
    loaded("import os, sys", f"os.chdir({str(tmp_path)!r}); sys.path.append('x'); print('ran')")
    assert (Path.cwd(), sys.path, sys.argv) == state
    assert capsys.readouterr().out == "ran\n"


def test_future_imports_hold_for_the_whole_file(tmp_path):
    (path := tmp_path / "a.py").write_text("from __future__ import annotations\nx: Missing = 1")
    assert load(path, Limits()) == ([], [])
