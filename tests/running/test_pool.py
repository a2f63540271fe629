import multiprocessing
import os
import signal
import sys
from pathlib import Path

import pytest

from symcheck.checking import step
from symcheck.running import pool, processes
from symcheck.running.job import FileJob
from symcheck.running.sources import Source
from symcheck.running.watchdog import Limits

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="workers inherit our patches")

CHAINS = """\
from sympy import symbols
from symcheck import Derivation
x, trap = symbols("x trap", real=True)
Derivation("a").start(x + x).eq(2 * x).eq(2 * x + trap - trap).eq(x * 2)
Derivation("b").start(x + x).eq(3 * x)
"""


class Hasty(Limits):
    file_seconds = 0.3
    idle_seconds = 0.5


def outcome_of(code, folder, limits):
    (path := folder / "a.py").write_text(code)
    (outcome,) = pool.run_jobs([FileJob(Source(path))], limits, 2, traced=True)
    assert not multiprocessing.active_children()
    return outcome


def busy():
    while True:
        pass


def deaf_to_signals():
    signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGPROF])
    busy()


@pytest.mark.parametrize(
    ("trap", "reason"),
    [
        (busy, "time limit of 1 s"),
        (deaf_to_signals, "time limit of 1 s"),
        (lambda: bytearray(3 << 30), "memory limit of 2048 MB"),
        (lambda: os.kill(os.getpid(), signal.SIGKILL), "crashed"),
    ],
    ids=["slow", "deaf", "greedy", "crashing"],
)
def test_only_the_step_past_a_limit_is_unknown(trap, reason, tmp_path, monkeypatch):
    def prove(claim, *args, prove=step.prove, **options):
        if "trap" in map(str, claim.after.free_symbols):
            trap()
        return prove(claim, *args, **options)

    monkeypatch.setattr(step, "prove", prove)
    first, second = outcome_of(CHAINS, tmp_path, Limits(seconds=1)).reports
    assert [result.verdict for result in first.steps] == ["proved", "unknown", "proved"]
    assert reason in first.steps[1].reason
    assert second.verdict == "refuted"


@pytest.mark.parametrize(
    ("code", "line", "cause"),
    [
        ("\nwhile True: pass", 2, "loop for ever"),
        ("import signal; signal.signal(signal.SIGPROF, signal.SIG_IGN)\nwhile 1: pass", 0, "loop"),
        ("import time; time.sleep(60)", 0, "what does it wait for"),
        ("\nbytearray(3 << 30)", 2, "memory limit"),
        ("import os; os._exit(0)", 0, "ended its process"),
    ],
)
def test_a_runaway_file_is_stopped(code, line, cause, tmp_path):
    (problem,) = outcome_of(code, tmp_path, Hasty()).problems
    assert problem.location.line == line
    assert cause in problem.message


def test_each_python_file_has_a_process_of_its_own(tmp_path):
    for name in "abcd":
        (tmp_path / f"{name}.py").write_text("import os\nraise ValueError(os.getpid())")
    jobs = [FileJob(Source(path)) for path in tmp_path.glob("*.py")]
    outcomes = list(pool.run_jobs(jobs, Limits(), 2))
    assert {outcome.path for outcome in outcomes} == {job.path for job in jobs}
    assert len({outcome.problems[0].message for outcome in outcomes}) == 4


def test_a_file_that_is_kept_from_the_processor_is_not_stopped(tmp_path):
    pause = "import os; os.system(f'kill -STOP {os.getpid()}; sleep 1.5; kill -CONT {os.getpid()}')"
    outcome = outcome_of(f"{pause}\n{CHAINS}", tmp_path, Hasty())
    assert len(outcome.reports) == 2 and not outcome.problems


def test_an_outcome_names_what_the_file_imported(tmp_path):
    (tmp_path / "other.py").touch()
    assert Path(tmp_path / "other.py") in outcome_of("import other", tmp_path, Limits()).reads


def test_workers_need_no_fork(tmp_path, monkeypatch):
    for module in (pool, processes):
        monkeypatch.setattr(module, "CONTEXT", multiprocessing.get_context("spawn"))
    reports = outcome_of(CHAINS, tmp_path, Limits()).reports
    assert [report.verdict for report in reports] == ["proved", "refuted"]
