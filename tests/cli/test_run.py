import json
from pathlib import Path

import pytest

from symcheck import Derivation
from symcheck.errors import InternalError


def names(done):
    return [derivation["name"] for derivation in json.loads(done.out)["derivations"]]


@pytest.mark.parametrize(
    ("paths", "status"),
    [
        ("right.py right.md", 0),
        ("right.py open.py", 3),
        ("open.py wrong.py", 1),
        ("wrong.md", 1),
        ("wrong.py missing.py", 2),
    ],
)
def test_the_status_is_the_first_that_applies(symcheck, paths, status):
    assert symcheck("run", *paths.split()).status == status


@pytest.mark.parametrize(
    ("chain", "status"),
    [
        ("Derivation('a').start(x + x).eq(x, erratum='refuted', corrected=2 * x)", 0),
        ("Derivation('a').start(x + x).eq(x, erratum='refuted', corrected=3 * x)", 1),
        ("Derivation('a').start(x + x).eq(2 * x, erratum='refuted')", 1),
        ("Derivation('a').start(x + x).eq(x, erratum='conditional')", 1),
    ],
)
def test_an_erratum_must_get_its_verdict(symcheck, write, chain, status):
    write("a.py", chain)
    assert symcheck("run", "a.py").status == status


def test_a_goal_that_is_missed_fails(symcheck, write):
    write("a.py", "Derivation('a', goal=Eq(x**2, 3 * x)).start(x + x).eq(2 * x)")
    assert symcheck("run", "a.py").status in (1, 3)


def test_json_gives_the_line_where_the_expression_begins(symcheck):
    (derivation,) = json.loads(symcheck("run", "--json", "wrong.py").out)["derivations"]
    assert (derivation["name"], derivation["file"]) == ("Slip", "wrong.py")
    assert [(step["verdict"], step["line"]) for step in derivation["steps"]] == [("refuted", 4)]


def test_what_a_file_prints_stays_out_of_the_json(symcheck, write):
    write("loud.py", "import os, right; print('one'); os.system('echo two'); Derivation")
    done = symcheck("run", "--json", "loud.py", "right.py")
    assert names(done) == ["Square"]
    assert "one" in done.err and "two" in done.err


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("\nx = (", "bad.py:3: syntax error"),
        ("\nraise ValueError('boom')", "bad.py:3: ValueError: boom"),
        ("\nDerivation('a').start(MatrixSymbol('A', 2, 3)).eq(Identity(2)).check()", "bad.py:3"),
        ("\nDerivation('a', assume=[x > 0, x < 0]).start(x).eq(x + 1)", "bad.py:3"),
        ("\nDerivation('a').start('x + x')", "bad.py:3: expected a SymPy expression"),
        ("\nDerivation('a').start(x)", "bad.py:3"),
        ("\nDerivation('a').start(x).equals(x)", "bad.py:3: a step is .eq, .le"),
        ("\nDerivation('a').start(x).eq(x, wy='')", "bad.py:3: a step takes why="),
        ("", "bad.py: no derivation"),
    ],
)
def test_bad_input_gets_one_message_and_spares_other_files(symcheck, write, code, message):
    write("bad.py", code)
    done = symcheck("run", "--json", "bad.py", "right.py")
    assert (done.status, names(done)) == (2, ["Square"])
    assert done.err.startswith(f"error: {message}") and done.err.count("\n") == 1
    assert json.loads(done.out)["problems"][0]["file"] == "bad.py"


def test_a_table_beside_an_error_does_not_end_in_success(symcheck):
    done = symcheck("run", "right.py", "gone.py")
    assert done.out.endswith("Not everything was checked: 1 error.\n") and "Every" not in done.out


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "latin-1"])
def test_a_file_is_read_as_python_reads_it_or_the_cause_is_named(symcheck, encoding):
    code = Path("right.py").read_text().replace("Square", "Carré")
    Path("a.py").write_text(code, encoding=encoding, newline="\r\n")
    done = symcheck("run", "a.py")
    assert "Carré" in done.out if encoding == "utf-8-sig" else "as UTF-8" in done.err


def test_a_folder_may_hold_other_files_and_they_are_not_run(symcheck):
    Path("script.py").write_text("open('ran', 'w')")
    Path("README.md").write_text("No mathematics.")
    done = symcheck("run", ".", "-k", "right")
    assert done.status == 0 and "skipped: script.py" in done.err
    assert not Path("ran").exists()


def test_keywords_select_by_name_or_file(symcheck):
    files = ("right.py", "wrong.py", "open.py")
    assert names(symcheck("run", "--json", *files, "-k", "SQU", "-k", "open.py")) == [
        "Square",
        "Open",
    ]
    assert symcheck("run", *files, "-k", "nothing").status == 2


@pytest.mark.parametrize(
    "text", ["", "Only prose.", "$$y := a + b$$", "$$\\oint_C = \\heartsuit$$"]
)
def test_a_document_with_nothing_checked_is_no_pass(symcheck, text):
    Path("a.md").write_text(text)
    assert symcheck("run", "a.md", "right.py").status in (2, 3)


def test_an_open_step_in_a_document_fails_only_when_strict(symcheck):
    Path("a.md").write_text(Path("right.md").read_text() + "\n$$a + a = \\heartsuit^{\\oint}$$\n")
    assert [symcheck("run", "a.md", *flag).status for flag in ([], ["--strict"])] == [0, 3]


def test_our_own_fault_is_no_verdict(symcheck, monkeypatch):
    def check(derivation):
        raise InternalError("the prover and the evaluator disagree")

    monkeypatch.setattr(Derivation, "check", check)
    done = symcheck("run", "--json", "right.py")
    assert (done.status, names(done)) == (4, [])
    assert "right.py:2: a fault of symcheck" in done.err


def test_github_annotations_point_at_file_and_line(symcheck):
    Path("wrong.py").rename("a,b.py")
    done = symcheck("run", "--format", "github", "a,b.py", "open.py", "right.py", "gone.md")
    missing, wrong, unsettled = (line for line in done.out.splitlines() if line.startswith("::"))
    assert missing == "::error file=gone.md,title=symcheck::no such file or folder"
    assert wrong.startswith('::error file=a%2Cb.py,line=4,title=step 1 of "Slip" is refuted::')
    assert "%0A" in wrong
    assert unsettled.startswith("::warning file=open.py,line=2,")


@pytest.mark.parametrize(
    ("words", "status"),
    [
        (["(a+b)^2 = a^2 + 2ab + b^2"], 0),
        (["(a+b)^2 = a^2 + b^2"], 1),
        ([r"\sqrt{x^2} = x"], 1),
        ([r"\sqrt{x^2} = x", "--assume", "x > 0"], 0),
        (["a + b"], 2),
    ],
)
def test_check_settles_one_step(symcheck, words, status):
    assert symcheck("check", *words).status == status


def test_a_fault_in_a_kernel_check_leaves_the_verdicts(symcheck, monkeypatch):
    monkeypatch.setattr("symcheck.numeric.steps.with_kernel_checks", lambda report: {}[0])
    done = symcheck("run", "--json", "right.py")
    assert (done.status, names(done)) == (4, ["Square"])
