import pytest

from symcheck.documents import check_document

LETTERS = {"proved": "p", "given": "g", "conditional": "c", "unknown": "?", "unread": "u"}
LETTERS |= {"suspect": "s"}


@pytest.fixture
def steps(tmp_path):
    """The steps of a document with this text."""

    def check(text, name="notes.md"):
        (path := tmp_path / name).write_bytes(text.encode())
        return [step for report in check_document(path) for step in report.steps]

    return check


@pytest.fixture
def verdicts(steps):
    """One letter a step: p, g, c, ?, u or s as above, and X for refuted."""
    return lambda *args: "".join(LETTERS.get(step.verdict, "X") for step in steps(*args))
