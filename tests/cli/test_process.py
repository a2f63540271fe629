"""The command as a process: its start, its end, and the edit loop."""

import json
import os
import pty
import signal
import subprocess
import sys
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest


@contextmanager
def running(*words, **streams):
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **streams}
    command = [sys.executable, "-m", "symcheck", *words]
    # A shell's background job ignores Ctrl-C, and so would its children.
    streams["preexec_fn"] = lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)
    with subprocess.Popen(command, encoding="utf-8", start_new_session=True, **streams) as process:
        try:
            yield process
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)


def test_help_does_not_import_sympy():
    command = [sys.executable, "-X", "importtime", "-m", "symcheck", "run", "--help"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "--watch" in done.stdout
    assert "argparse" in done.stderr and "sympy" not in done.stderr


@pytest.mark.parametrize(
    ("send", "number"), [(os.killpg, signal.SIGINT), (os.kill, signal.SIGTERM)]
)
def test_a_signal_leaves_no_worker_behind(write, send, number):
    write("slow.py", "import os, time; print(os.getpid(), flush=True); time.sleep(60)")
    with running("run", "slow.py") as process:
        worker = int(process.stderr.readline())
        send(process.pid, number)
        assert process.wait() == 128 + number
        assert "Traceback" not in process.stderr.read()
        with pytest.raises(ProcessLookupError):
            os.kill(worker, 0)


def test_a_closed_pipe_is_no_error(write):
    with running("run", "right.py") as process:
        process.stdout.close()
        assert process.stderr.read() == ""
        assert process.wait() == 141


def test_a_terminal_gets_a_progress_bar(write):
    screen, terminal = pty.openpty()
    environment = {**os.environ, "TERM": "xterm"}
    with running("run", "right.py", "open.py", stderr=terminal, env=environment) as process:
        assert "checking" not in process.stdout.read()
        assert "2 of 2 files" in os.read(screen, 1 << 16).decode()


def test_watch_checks_again_only_what_a_save_can_change(write):
    write("factor.py", "factor = 2")
    write("a.py", "from factor import factor; Derivation('a').start(x + x).eq(factor * x)")
    write("b.py", "import right; open('runs', 'a').write('.'); Derivation('b').start(x).le(x + 1)")
    with running("run", "--watch", "--json", "a.py", "b.py") as process:

        def verdicts():
            return [d["verdict"] for d in json.loads(process.stdout.readline())["derivations"]]

        assert verdicts() == ["proved", "proved"]
        write("draft.py", "factor = 3")
        Path("draft.py").replace("factor.py")
        assert verdicts() == ["refuted", "proved"]
        assert Path("runs").read_text() == "."
