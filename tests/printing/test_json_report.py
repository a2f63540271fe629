import json
from dataclasses import fields, replace
from pathlib import Path

from symcheck.printing.json_report import as_json
from symcheck.report import KernelCheck, StepResult


def test_a_refuted_step_is_plain_data(specimens):
    (derivation,) = json.loads(json.dumps(as_json([specimens.slip])))["derivations"]
    (step,) = derivation["steps"]
    assert (derivation["name"], derivation["file"]) == ("Derivative of the sigmoid", "notes.py")
    assert (step["verdict"], step["line"], step["after"]) == ("refuted", 11, "σ(t)(1 + σ(t))")
    assert step["counterexample"]["point"] == {"t": "0"}
    assert derivation["definitions"] == ["σ(t) = 1/(1 + exp(−t))"]


def test_every_field_of_a_step_is_there(specimens):
    renamed = {"location", "expected", "seal", "notation"}
    wanted = {field.name for field in fields(StepResult)} - renamed
    for derivation in as_json(specimens.EVERY)["derivations"]:
        assert all(wanted <= set(step) for step in derivation["steps"])


def test_the_summary_counts_errata_apart(specimens):
    summary = as_json([specimens.erratum, specimens.slip, specimens.scan])["summary"]
    assert (summary["errata"], summary["refuted"], summary["failures"]) == (1, 1, 1)
    assert summary["unchecked_files"] == ["scan.md"]


def test_an_error_that_is_not_a_number_is_null(specimens):
    step = replace(specimens.gradient.steps[0], kernel_check=KernelCheck(False, float("nan")))
    data = as_json([replace(specimens.gradient, steps=(step,))])
    assert '"agreement": null' in json.dumps(data, allow_nan=False)


def test_the_manual_lists_every_field(specimens):
    manual = (Path(__file__).parents[2] / "docs/reports.md").read_text(encoding="utf-8")
    (derivation,) = as_json([specimens.gradient])["derivations"]
    step = derivation["steps"][0]
    assert [
        key for key in (*derivation, *step, *step["kernel_check"]) if f"`{key}`" not in manual
    ] == []
