"""The report that the author of a document reads."""

import io
import json
import sys
from pathlib import Path

import pytest

from symcheck import InputError, check_text
from symcheck.documents.verdicts.checker import Checker

NOTES = r"""Let $a \in \mathbb{R}$, and define
$$z := a + 1.$$

$$(a + 1)^2 = a^2 + 2a + 1 = a^2 + 2a + 2$$

$$a + a = \mystery{a}$$

$$2a = \mystery[1]{a} + 1$$

$$a + 3a = 4\mystery$$
"""


@pytest.fixture
def notes(write):
    Path("notes.md").write_text(NOTES)


def test_counts_come_first_then_findings_then_each_cause_once(symcheck, notes):
    run = symcheck("run", "notes.md")
    assert run.status == 1
    assert run.out.startswith("2 claims were checked, and 3 were not.")
    assert run.out.index("notes.md:4") < run.out.index("Not checked")
    (line,) = (line for line in run.out.splitlines() if "mystery" in line)
    assert line.strip() == r"3  cannot read the command \mystery (lines 6, 8, 10)"
    assert "✓" not in run.out and "1 definition" in run.out


def test_verbose_gives_every_step(symcheck, notes):
    out = symcheck("run", "notes.md", "--verbose").out
    assert (out.count("✓ proved"), out.count("? unread"), out.count("· given")) == (1, 3, 1)
    assert "definition: taken on trust" in out


@pytest.mark.parametrize("name", ["out.html", "out.tex", "out.md"])
def test_every_format_says_the_same(symcheck, notes, name):
    symcheck("export", "notes.md", "-o", name)
    text = Path(name).read_text()
    for said in ("2 claims were checked, and 3 were not", "Not checked", "definition: taken on"):
        assert said in text


def test_json_has_kinds_causes_and_the_extent_of_each_line(symcheck, notes):
    whole = json.loads(symcheck("run", "notes.md", "--json").out)
    steps = [step for chain in whole["derivations"] for step in chain["steps"]]
    assert [step["premise"] for step in steps] == ["definition", *[None] * 5]
    cause = {"obstacle": "notation", "subject": r"the command \mystery"}
    assert whole["summary"]["causes"] == [{**cause, "count": 3}] and steps[-1]["cause"] == cause
    assert (whole["summary"]["checked"], whole["summary"]["unchecked"]) == (2, 3)
    for step in steps:
        line = NOTES.splitlines()[step["line"] - 1]
        assert line[step["column"] - 1 : step["end_column"] - 1] == step["source"]


def test_a_line_ends_before_its_label_and_may_span_rows():
    rows = r"a + a &= \left(a \right. \\", r" &\left. + a\right) \label{x}"
    text = "\n".join([r"\begin{align}", *rows, r"\end{align}"])
    place = check_text(text, ".tex")[0].steps[0].location
    assert (place.line, place.column, place.end_line, place.end_column) == (2, 10, 3, 20)


def test_a_long_document_prints_findings_as_they_come(symcheck, notes, monkeypatch):
    assert not symcheck("run", "notes.md").err
    monkeypatch.setattr("symcheck.cli.session._LONG", 3)
    assert symcheck("run", "notes.md").err.startswith('notes.md:4  step 2 of "line 4" is refuted')


@pytest.mark.parametrize(
    ("text", "status"),
    [
        (NOTES.encode(), 1),
        (b"\xef\xbb\xbf% symcheck: a positive\r\n\\[ \\sqrt{a^2} = a \\]\r\n", 0),
        (b"", 2),
        (b"\xff\xfe$\x00", 2),
    ],
)
def test_standard_input(symcheck, monkeypatch, text, status):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(text)))
    run = symcheck("run", "-", "right.md", "--strict")
    assert run.status == status
    assert ("<stdin>.md:4" in run.out) == (status == 1)


def test_a_text_reads_no_file_unless_it_is_allowed_to(write):
    Path("part.tex").write_text(r"\[ 1 + 1 = 2 \]")
    text = "\\begin{document}\\input{part}\\end{document}"
    assert [report.verdict for report in check_text(text)] == ["unread"]
    assert [report.verdict for report in check_text(text, allow=["."])] == ["proved"]


def test_a_text_may_name_its_format_and_has_a_limit():
    assert check_text(".. math:: 1 + 1 = 2\n", ".rst")[0].verdict == "proved"
    assert check_text("No mathematics.") == []
    with pytest.raises(InputError, match="limit"):
        check_text("a" * 2_000_001)


def test_a_chapter_needs_only_the_earlier_claims_that_it_uses(symcheck, monkeypatch):
    def outcome(self, outcome=Checker.outcome):
        with open("log", "a") as log:
            print(self.step.after.source, file=log)
        return outcome(self)

    def steps_of_chapter(path):
        chains = json.loads(symcheck("run", path, "--json").out)["derivations"]
        return [chain["steps"] for chain in chains if chain["file"] == "two.tex"]

    Path("main.tex").write_text(r"\begin{document}\input{one}\input{two}\end{document}")
    Path("one.tex").write_text(
        r"Let $a, b \in \mathbb{R}$. \[ b + b = 2b \] Define \[ z := (a + 1)^2 = a^2 - 2a + 1. \]"
    )
    Path("two.tex").write_text(r"Hence \[ z - 1 = a^2 - 2a. \]")
    whole = steps_of_chapter("main.tex")
    monkeypatch.setattr(Checker, "outcome", outcome)
    assert steps_of_chapter("two.tex") == whole and whole[0][0]["verdict"] == "unknown"
    checked = Path("log").read_text().splitlines()
    assert "a^2 - 2a + 1" in checked and "2b" not in checked
