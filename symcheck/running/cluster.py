"""A batch on a Dask cluster.

Dask runs tasks in threads, where no time limit can be enforced. So each task starts this module as
a process, which checks a group of records as a batch on one core does.
"""

import os
import pickle
import subprocess
import sys
from collections import deque
from collections.abc import Generator, Iterable
from typing import Any

from symcheck.errors import InputError
from symcheck.running.processes import settle_in
from symcheck.running.records import Record, Terms, answers, grouped

_GROUP_RECORDS, _GROUP_BYTES = 250, 100_000  # enough work to pay for the start of a process
_AHEAD = 4  # groups a thread


def answers_from(
    address: str, records: Iterable[Record], terms: Terms, count: int
) -> Generator[str]:
    """A line for each record, in their order. `count` is their number, or 0 if it is not known."""
    try:
        from distributed import Client
    except ImportError:
        raise InputError("--scheduler needs Dask: install symcheck[cluster]") from None
    try:
        client = Client(address, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"no Dask scheduler answers at {address}: {error}") from None
    with client:
        ahead = _window(client)
        most = min(_GROUP_RECORDS, count // ahead + 1) if count else _GROUP_RECORDS
        pending: deque[Any] = deque()
        for group in grouped(records, most, _GROUP_BYTES):
            pending.append(client.submit(_in_a_process, pickle.dumps((group, terms)), retries=2))
            while len(pending) >= _window(client):
                yield from _result(pending.popleft())
        while pending:
            yield from _result(pending.popleft())


def _window(client: Any) -> int:
    """Asked each time, since workers come and go."""
    return _AHEAD * max(sum(client.nthreads().values()), 1)


def _result(future: Any) -> list[str]:
    try:
        return list(future.result())
    except Exception as error:
        cause = f"the cluster failed ({type(error).__name__}: {error}); the same command resumes"
        raise InputError(cause) from None


def _in_a_process(work: bytes) -> list[str]:
    environment = {"OPENBLAS_NUM_THREADS": "1", **os.environ}
    command = [sys.executable, "-P", "-m", "symcheck.running.cluster"]
    done = subprocess.run(command, input=work, capture_output=True, env=environment)
    if done.returncode:
        last = done.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        raise RuntimeError(f"a check ended with status {done.returncode}: {last}")
    return done.stdout.decode().splitlines()


def _main() -> None:
    group, terms = pickle.load(sys.stdin.buffer)
    settle_in(terms.limits)
    for line in answers(group, terms, cores=1):
        print(line)


if __name__ == "__main__":
    _main()
