import pytest

from symcheck.printing.json_report import as_json
from symcheck.printing.tally import tally
from symcheck.printing.terminal import explain
from symcheck.report import Report, StepResult, Verdict
from symcheck.running.outcome import run_status


def report(*steps, from_document):
    return Report("Steps", (StepResult(Verdict.PROVED), *steps), from_document=from_document)


@pytest.mark.parametrize(
    ("verdicts", "status"),
    [(["unknown"], 0), (["suspect"], 3), (["suspect", "refuted"], 1)],
)
def test_a_suspect_step_keeps_a_document_from_passing(verdicts, status):
    page = report(*(StepResult(Verdict(word)) for word in verdicts), from_document=True)
    assert run_status([page], [], strict=False) == status


def test_a_suspect_step_is_named_and_counted():
    page = report(StepResult(Verdict.UNKNOWN), StepResult(Verdict.SUSPECT), from_document=True)
    assert page.verdict == "suspect"
    assert as_json([page])["summary"]["suspect"] == 1
    assert tally([page]).outcome == [("1 step is suspect.", Verdict.SUSPECT)]
    assert "is suspect" in explain(page, page.steps[-1])


@pytest.mark.parametrize(
    ("from_document", "strict", "status"), [(False, False, 4), (True, False, 0), (True, True, 3)]
)
def test_a_fault_in_a_step_has_its_own_status_only_in_python(from_document, strict, status):
    faulty = report(StepResult(Verdict.UNKNOWN, fault=True), from_document=from_document)
    assert run_status([faulty], [], strict) == status
