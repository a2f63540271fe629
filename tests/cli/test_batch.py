import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest

from symcheck.running import records

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="workers inherit our patches")
COMMAND = ("batch", "in.jsonl", "-o", "out.jsonl")


def write_records(count):
    """Every third is wrong."""
    texts = (f"$${k} + 1 = {k + 1 + (k % 3 == 0)}$$" for k in range(count))
    lines = (json.dumps({"id": k, "text": text}) + "\n" for k, text in enumerate(texts))
    Path("in.jsonl").write_text("".join(lines))
    return [(k, int(k % 3 == 0)) for k in range(count)]


def answers():
    return [json.loads(line) for line in Path("out.jsonl").read_text().splitlines()]


def statuses():
    return [(answer["id"], answer["status"]) for answer in answers()]


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.01)
    return found


def has_output():
    return os.path.exists("out.jsonl") and os.path.getsize("out.jsonl") > 0


def test_a_line_has_the_id_and_the_fields_of_a_run(symcheck):
    Path("in.jsonl").write_text(json.dumps({"id": "é", "text": Path("wrong.md").read_text()}))
    assert symcheck(*COMMAND).status == 0
    run = symcheck("run", "wrong.md", "--json").out.replace("wrong.md", "<text>.md")
    (answer,) = answers()
    assert answer == {"id": "é", **json.loads(run), "digest": answer["digest"]}


def test_a_bad_record_costs_only_itself(symcheck, monkeypatch):
    monkeypatch.setattr(records, "LONGEST_LINE", 9_000)
    good = b'{"id": 1, "text": "$$1 + 1 = 2$$"}'
    bad = [b"{oops", b"[1]", b'{"id": 2}', b'{"id": NaN, "text": ""}', b"\xff", b"[" * 8_000]
    bad += [b"x" * 30_000, b'{"id": 3, "text": "prose"}', b'{"id": 4, "text": "\\u0000\\ud800"}']
    bad += [rb'{"id": 5, "text": "$$\frac{x}{1} = x$$"}']
    Path("in.jsonl").write_bytes(b"\r\n".join([b"\xef\xbb\xbf" + good, b"", *bad, good]))
    assert symcheck(*COMMAND).status == 0
    assert [answer["status"] for answer in answers()] == [0, *[2] * len(bad), 0]
    assert [answer["problems"][0]["line"] for answer in answers()[1:8]] == [*range(3, 10)]


@pytest.mark.parametrize("is_deaf", [False, True])
def test_a_hanging_record_costs_only_itself(symcheck, monkeypatch, is_deaf):
    def check(source, limits, check=records.check_document):
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGPROF] * is_deaf)
        while source.text.startswith("$$2"):
            pass
        return check(source, limits)

    monkeypatch.setattr(records, "check_document", check)
    expected = write_records(5)
    symcheck(*COMMAND, "--record-limit", "1.5")
    assert statuses() == [*expected[:2], (2, 3), *expected[3:]]
    assert "time limit of 1.5 s" in answers()[2]["problems"][0]["message"]


def test_it_resumes_from_any_byte(symcheck):
    write_records(3)
    symcheck(*COMMAND)
    whole = Path("out.jsonl").read_bytes()
    end = whole.index(b"\n")
    for cut in (0, 3, end - 1, end, end + 1, end + 40, len(whole) - 1, len(whole)):
        Path("out.jsonl").write_bytes(whole[:cut])
        assert symcheck(*COMMAND).status == 0
        assert Path("out.jsonl").read_bytes() == whole


def test_it_never_spoils_a_file_that_is_not_its_own(symcheck):
    write_records(2)
    symcheck(*COMMAND)
    stale = Path("out.jsonl").read_text()
    Path("in.jsonl").write_text(Path("in.jsonl").read_text().replace("= 2", "= 1"))
    for content in (stale, "my notes", '{"id": 0}', Path("in.jsonl").read_text()):
        Path("out.jsonl").write_text(content)
        run = symcheck(*COMMAND)
        assert run.status == 2 and "out.jsonl:1" in run.err
        assert Path("out.jsonl").read_text() == content
    assert "is the input" in symcheck("batch", "in.jsonl", "-o", "./in.jsonl").err
    assert "no such file" in symcheck("batch", "none.jsonl", "-o", "new.jsonl").err


def test_after_a_kill_no_record_is_lost_or_doubled(symcheck):
    expected = write_records(120)
    with subprocess.Popen([sys.executable, "-m", "symcheck", *COMMAND, "-j", "1"]) as first:
        try:
            wait_until(has_output)
            first.send_signal(signal.SIGSTOP)
            assert "another batch" in symcheck(*COMMAND).err
            children = psutil.Process(first.pid).children()
        finally:
            first.kill()
    wait_until(lambda: not any(map(is_alive, children)))
    assert Path("out.jsonl").read_bytes().count(b"\n") < 120
    assert "from an earlier run" in symcheck(*COMMAND).out
    assert statuses() == expected


def is_alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def test_on_a_cluster_that_loses_a_worker(write):
    distributed = pytest.importorskip("distributed")
    expected = write_records(16)
    options = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
    with distributed.LocalCluster(n_workers=2, **options) as cluster:
        command = [sys.executable, "-m", "symcheck", *COMMAND]
        workers = [psutil.Process(nanny.pid) for nanny in cluster.workers.values()]
        with subprocess.Popen([*command, "--scheduler", cluster.scheduler_address]) as batch:
            try:
                wait_until(has_output)
                wait_until(lambda: next((w for w in workers if w.children()), None)).kill()
                assert batch.wait(240) == 0
            finally:
                batch.kill()
    assert statuses() == expected
