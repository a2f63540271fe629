"""A real server, over standard input and output."""

import psutil
import pytest

RIGHT = "For real $a, b$:\n$$(a + b)^2 = a^2 + 2ab + b^2$$\n"
WRONG = RIGHT.replace("+ 2ab", "- 2ab")
DERIVATION = """from pathlib import Path
from sympy import symbols
from symcheck import Derivation

Path(__file__).with_name("ran").touch()
a = symbols("a", real=True)
square = Derivation("Square").start(lambda: (a + 1) ** 2)
square.eq(lambda: a**2 + 1)
"""


def underlined(editor, name):
    return [(editor.covered(name, each), each["code"]) for each in editor.diagnostics(name)]


def test_a_slip_is_underlined_explained_and_fixed(editor):
    editor.write("unsaved.md", WRONG)
    (slip,) = editor.diagnostics("unsaved.md")
    assert (editor.covered("unsaved.md", slip), slip["severity"]) == ("a^2 - 2ab + b^2", 1)
    hover = editor.hover("unsaved.md", slip["range"]["start"])
    assert "**refuted**" in hover and "(a + b)²\n= a² − 2ab + b²" in hover and "at a = " in hover
    assert editor.hover("unsaved.md", {"line": 0, "character": 1}) is None
    assert editor.fixes("unsaved.md", slip) == {"Change to a^2 + 2ab + b^2": RIGHT}
    editor.write("unsaved.md", RIGHT)
    assert "**proved**" in editor.hover("unsaved.md", slip["range"]["start"])
    assert editor.diagnostics("unsaved.md") == []


@pytest.mark.parametrize(
    "name, text, wrong",
    [
        ("wide.md", "😀 é 𝛼: for real $a$, 😀 $$(a+1)^2 = F.$$", "a^2 - 2a + 1"),
        ("mark.tex", "\ufeffFor real $a$, \\[(a+1)^2 = F\\]", "a^2 - 2a + 1"),
        (
            "crlf.tex",
            "\f\u2028So\r\n\\[(a+1)^2 =\r\n F \\label{x}\\]",
            "a^2\r\n - 2a + 1",
        ),
        ("quote.qmd", "For real $a$,\n\n> $$\n> (a+1)^2 = F\n> $$ {#eq-a}\n", "a^2\n> - 2a + 1"),
        ("macro.tex", "\\def\\sq#1{#1^2}For real $a$, \\[(a+1)^2 = F\\]", "1 - 2a + \\sq{a}"),
        ("untitled:Untitled-1", "For real $a$, $$(a+1)^2 = F$$", "a^2 - 2a + 1"),
        ("untitled:Untitled-2.tex", "For real $a$, $$(a+1)^2 = F$$", "a^2 - 2a + 1"),
    ],
)
def test_the_wrong_expression_itself_is_covered(name, text, wrong, editor):
    editor.write(name, text.replace(" F", " " + wrong), language="markdown")
    assert underlined(editor, name) == [(wrong, "refuted")]
    fixed = editor.fixes(name, editor.diagnostics(name)[0])
    assert text.replace(" F", " " + wrong.replace("-", "+")) in fixed.values()


def test_a_chapter_has_the_macros_and_facts_of_its_project_even_unsaved(editor):
    main = "\\documentclass{book}\\input{defs}\\begin{document}Let $z = a + 1$.\\input{ch/one}\n"
    (editor.folder / "main.tex").write_text(main + "\\end{document}")
    (editor.folder / "defs.tex").write_text(r"\newcommand{\pow}[1]{#1^2}")
    (editor.folder / "ch").mkdir()
    (editor.folder / "ch/one.tex").write_text("")
    editor.write("ch/one.tex", r"For real $a$, \[ \pow{z} = \pow{(a+1)} = a^2 + 2a + 1 \]")
    assert editor.counts("ch/one.tex") == {"proved": 2}
    editor.write("defs.tex", r"\newcommand{\pow}[1]{#1^3}")
    editor.until(lambda message: message["params"].get("diagnostics"))
    assert underlined(editor, "ch/one.tex") == [("a^2 + 2a + 1", "refuted")]


def test_a_bad_comment_says_that_nothing_was_checked(editor):
    editor.write("comment.tex", "\n  % symcheck: assume x >\n" + WRONG)
    (problem,) = editor.diagnostics("comment.tex")
    assert problem["message"].startswith("nothing was checked: in the declaration")
    assert problem["range"]["start"] == {"line": 1, "character": 2}


def test_a_burst_of_edits_is_answered_for_its_last_version(editor):
    for end in range(1, len(WRONG) + 1):
        editor.write("burst.md", WRONG[:end])
    answers, last = [], editor.versions["burst.md"]
    editor.until(lambda m: answers.append(m) or m["params"]["version"] == last)
    assert underlined(editor, "burst.md") == [("a^2 - 2ab + b^2", "refuted")]
    assert len(answers) < len(WRONG)


def test_closing_a_buffer_takes_its_diagnostics_away(editor):
    editor.write("closed.md", WRONG)
    assert editor.diagnostics("closed.md")
    editor.notify("textDocument/didClose", textDocument={"uri": editor.uri("closed.md")})
    assert editor.until(lambda m: "diagnostics" in m["params"])["params"]["diagnostics"] == []


def test_no_code_is_run_whatever_the_workspace_holds_or_the_client_says(start, tmp_path):
    trap = "open(__file__ + '.ran', 'w').close()\n"
    for name in ("sympy.py", "multiprocessing.py", "sitecustomize.py"):
        (tmp_path / name).write_text(trap)
    (tmp_path / "square.py").write_text(DERIVATION)
    editor = start(initializationOptions={"python": True})
    editor.notify("workspace/didChangeConfiguration", settings={"symcheck": {"python": True}})
    editor.write("square.py", DERIVATION, language="python")
    editor.notify("textDocument/didSave", textDocument={"uri": editor.uri("square.py")})
    editor.write("chunk.qmd", f"```{{python}}\nopen('ran', 'w')\n```\n\n{WRONG}")
    assert editor.counts("chunk.qmd") == {"refuted": 1}
    assert editor.hover("square.py", {"line": 7, "character": 3}) is None
    assert list(tmp_path.glob("*ran")) == []


def test_python_is_checked_if_the_command_line_says_so(start, tmp_path):
    (tmp_path / "square.py").write_text(DERIVATION)
    editor = start("--python")
    editor.write("square.py", DERIVATION, language="python")
    assert underlined(editor, "square.py") == [("square.eq(lambda: a**2 + 1)", "refuted")]


# A server whose prover meets trouble at the numbers 71, 72 and 73. Its worker imports this too.
TROUBLED = """
import os, signal
from symcheck.checking import step
from symcheck.cli import main

def prove(claim, *args, real=step.prove, **options):
    if claim.after.has(72):
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGPROF, signal.SIGVTALRM])
    if claim.after.has(73):
        os._exit(1)
    while claim.after.has(71, 72):
        open("hanging", "w").close()
    return real(claim, *args, **options)

step.prove = prove
if __name__ == "__main__":
    raise SystemExit(main())
"""


def troubled(number):
    return f"So $$(c + {number}) c = c^2 + {number} c$$\n\n{WRONG}"


@pytest.fixture
def start_troubled(start, tmp_path):
    (tmp_path / "troubled.py").write_text(TROUBLED)
    return lambda *options: start(*options, program=["troubled.py"])


def test_a_step_that_hangs_or_crashes_costs_only_itself(start_troubled):
    editor = start_troubled("--time-limit", "2")
    for number, cause in ((71, "time limit"), (72, "time limit"), (73, "crashed")):
        editor.write("notes.md", troubled(number))
        lost, slip = editor.diagnostics("notes.md")
        assert (lost["code"], slip["code"]) == ("unknown", "refuted") and cause in lost["message"]


def test_edits_are_answered_while_a_step_hangs(start_troubled, tmp_path):
    editor = start_troubled("--time-limit", "1000")
    for number in (71, 72):
        editor.write("notes.md", troubled(number))
        if number == 71:
            assert len(editor.diagnostics("notes.md", final=False)) == 2
        (tmp_path / "hanging").unlink(missing_ok=True)
        while not (tmp_path / "hanging").exists():
            assert editor.hover("other.md", {"line": 0, "character": 0}) is None
        editor.write("notes.md", "\n" + troubled(number).replace("- 2ab", "+ 2ab"))
        assert [d["code"] for d in editor.diagnostics("notes.md", final=False)] == ["waiting"]


@pytest.mark.parametrize("is_signalled", [False, True])
def test_no_process_outlives_an_editor_that_has_gone(is_signalled, start):
    editor = start()
    editor.write("notes.md", WRONG)
    editor.diagnostics("notes.md")
    server = psutil.Process(editor.process.pid)
    family = server.children(recursive=True)
    editor.process.terminate() if is_signalled else editor.process.stdin.close()
    editor.process.wait(60)
    editor.close = lambda: ""
    left = psutil.wait_procs(family, timeout=5)[1]
    assert family and all(each.status() == psutil.STATUS_ZOMBIE for each in left)
