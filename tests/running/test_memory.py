import pytest

from symcheck.checking import step
from symcheck.running import job
from symcheck.running.pool import run_jobs
from symcheck.running.sources import Source
from symcheck.running.watchdog import Limits

CODE = """\
from sympy import *
from symcheck import *
x, n = Symbol("x", positive=True), Symbol("n", integer=True, positive=True)
u, y, f = vector("u", n), IndexedBase("y", positive=True), Function("f")
twice = define("g", lambda t: 2 * t)
root = Derivation("root").start(sqrt(x**2) + Abs(y[1])).eq(x + y[1])
Derivation("table", using=[root]).start(entries(lambda k: twice(u[k]), n)).eq(2 * u)
Derivation("slip").start(f(x) + x).eq(f(x), erratum="refuted", corrected=x + f(x))
"""


@pytest.fixture
def save(tmp_path, monkeypatch):
    """Save a file, and get the names that were checked afresh, and all the reports."""
    memory, checked = {}, []

    def check(chain, limits):
        checked.append(chain.name)
        return chain.check()

    def run(code):
        checked.clear()
        (path := tmp_path / f"{len(code)}{len(memory)}.py").write_text(code)
        outcome = job.FileJob(Source(path), memory=dict(memory)).run(Limits())
        assert outcome.problems == ()
        memory.update(outcome.memory)
        return checked, outcome.reports

    monkeypatch.setattr(job, "check_derivation", check)
    assert run(CODE)[0] == ["root", "table", "slip"]
    return run


def test_derivations_that_only_moved_keep_their_reports_at_their_new_lines(save):
    checked, reports = save("\n\n" + CODE)
    assert checked == []
    assert [(report.verdict, report.steps[0].line) for report in reports] == [
        ("proved", 8),
        ("proved", 9),
        ("refuted", 10),
    ]
    assert reports[2].steps[0].correction.steps[0].line == 10


@pytest.mark.parametrize(
    ("old", "new", "changed"),
    [
        ("2 * t)", "3 * t)", ["table"]),
        ('"x", positive', '"x", real', ["root", "table", "slip"]),
        ('"y", positive', '"y", real', ["root", "table"]),
        ('Function("f")', 'Function("f", real=True)', ["slip"]),
        (".eq(2 * u)", ".eq(2 * u, given=True)", ["table"]),
        ("corrected=x +", "corrected=-x +", ["slip"]),
    ],
)
def test_a_change_to_anything_that_a_derivation_rests_on_checks_it_again(save, old, new, changed):
    assert save(CODE.replace(old, new))[0] == changed


def test_a_saved_document_has_only_its_changed_claims_proved_again(tmp_path, monkeypatch):
    def round_(text, memory):
        (path := tmp_path / "notes.md").write_text(text)
        return next(run_jobs([job.FileJob(Source(path), memory=memory)], Limits(), 1))

    def prove(claim, *args, real=step.prove, **options):
        assert claim.after.has(7), "proved twice"
        return real(claim, *args, **options)

    text = "For real $a$, $$(a + 1)^2 = a^2 + 2a + 1 = a(a + 2) - 1$$\n"
    edited = f"# Squares\n\n{text}\nSo $$7(b + 1) = 7b + 7$$\n"
    first, fresh = round_(text, {}), round_(edited, None)
    monkeypatch.setattr(step, "prove", prove)
    assert round_(edited, first.memory).reports == fresh.reports
    assert [s.verdict for r in fresh.reports for s in r.steps] == ["proved", "refuted", "proved"]
