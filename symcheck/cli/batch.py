"""`symcheck batch`. Line k of the output answers record k, so the output is its own checkpoint."""

import json
import os
import sys
from argparse import Namespace
from collections import Counter
from collections.abc import Generator, Iterator
from contextlib import closing
from pathlib import Path
from typing import IO

from symcheck.cli.progress import metered
from symcheck.errors import InputError, Location
from symcheck.printing.tally import counted
from symcheck.running.outcome import Status
from symcheck.running.processes import core_count
from symcheck.running.records import OPENING, Record, Terms, answers, records_in
from symcheck.running.watchdog import Limits

_WORDS = {
    Status.PASSED: "passed",
    Status.FAILED: "refuted",
    Status.UNSETTLED: "unsettled",
    Status.BAD_INPUT: "bad input",
    Status.FAULT: "faults of symcheck",
}
_LOGGED = 30  # seconds between two lines of progress, where there is no terminal


def batch(options: Namespace) -> int:
    try:
        with options.records.open("rb") as source, _opened(options.output, source) as target:
            total = _count(source)
            records = records_in(source, str(options.records))
            statuses = _resume(target, records, options)
            resumed = statuses.total()
            lines = _answers(records, options, total and total - resumed)
            with metered(_LOGGED) as meter, closing(lines):
                for line in lines:
                    _append(line.encode() + b"\n", target)
                    statuses[json.loads(line)["status"]] += 1
                    done = statuses.total()
                    meter.show(done, total or None, f"{done}{f' of {total}' * bool(total)} records")
    except OSError as error:
        place = Location(str(error.filename or options.output))
        raise InputError(str(error.strerror or error).lower(), place) from None
    counts = ", ".join(f"{statuses[s]} {words}" for s, words in _WORDS.items() if statuses[s])
    earlier = f" ({resumed} from an earlier run)" * bool(resumed)
    held = counted(statuses.total(), "record")
    print(f"{options.output} holds {held}{earlier}{': ' * bool(counts)}{counts}")
    return Status.PASSED


def _answers(records: Iterator[Record], options: Namespace, count: int) -> Generator[str]:
    limits = Limits(options.time_limit, options.memory_limit, options.record_limit)
    terms = Terms(limits, options.strict)
    if options.scheduler:
        from symcheck.running.cluster import answers_from

        return answers_from(options.scheduler, records, terms, count)
    return answers(records, terms, options.jobs or core_count())


def _opened(path: Path, source: IO[bytes]) -> IO[bytes]:
    """For reading and appending, and for one batch at a time."""
    place = Location(str(path))
    if path.exists() and not path.is_file():
        raise InputError("this is not a file", place)
    if path.exists() and os.path.samestat(path.stat(), os.fstat(source.fileno())):
        raise InputError("this file is the input; write to another", place)
    target = path.open("a+b")
    if sys.platform != "win32":
        import fcntl

        try:
            fcntl.lockf(target, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except (BlockingIOError, PermissionError):
            target.close()
            raise InputError("another batch is writing to this file", place) from None
    return target


def _count(source: IO[bytes]) -> int:
    """0 for a pipe, which can be read only once."""
    if not source.seekable():
        return 0
    total = sum(1 for _ in records_in(source, ""))
    source.seek(0)
    return total


def _resume(target: IO[bytes], records: Iterator[Record], options: Namespace) -> Counter[int]:
    """Passes over the records that have their lines, and mends a last line that was cut short."""
    statuses: Counter[int] = Counter()
    kept = target.seek(0)
    for number, line in enumerate(target, 1):
        try:
            answer = json.loads(line)
        except (ValueError, RecursionError):
            if not line.endswith(b"\n") and OPENING.startswith(line[: len(OPENING)]):
                target.truncate(kept)
                break
            answer = None
        record = next(records, None)
        if not (record and isinstance(answer, dict) and answer.get("digest") == record.digest):
            cause = (
                f"this line does not answer record {number} of {options.records}, so the batch "
                "cannot resume; remove the file, or write to another"
            )
            raise InputError(cause, Location(str(options.output), number))
        statuses[answer["status"]] += 1
        kept += len(line)
        if not line.endswith(b"\n"):
            _append(b"\n", target)
    return statuses


def _append(data: bytes, target: IO[bytes]) -> None:
    target.seek(0, os.SEEK_END)
    target.write(data)
    target.flush()
