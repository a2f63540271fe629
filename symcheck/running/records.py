"""The records of a batch: a line of JSON in, a line of JSON out."""

import hashlib
import json
import re
from collections.abc import Generator, Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from itertools import tee
from typing import IO, Any

from symcheck.errors import Location
from symcheck.hooks.step_limits import OverLimit
from symcheck.running.forks import in_forks
from symcheck.running.job import DOCUMENT_MODULES, check_document
from symcheck.running.outcome import Findings, Problem, Status, run_status
from symcheck.running.processes import preload
from symcheck.running.sources import Source
from symcheck.running.watchdog import Limits

LONGEST_LINE = 16_000_000  # bytes
OPENING = b'{"id": '  # of every line that we write
_RUN_RECORDS, _RUN_BYTES = 32, 8_000
# JSON reads the \f of \frac and the \b of \beta as control characters.
_LOST_BACKSLASH = re.compile(r"[\f\x08][a-z]+|\r(?:ho|ight)|\t(?:heta|imes|ext\{)")


@dataclass(frozen=True)
class Record:
    line: bytes
    place: Location

    @property
    def digest(self) -> str:
        """By which a batch that resumes knows its own output."""
        return hashlib.sha256(self.line).hexdigest()[:16]

    def fields(self) -> tuple[Any, str | Problem]:
        """Its id, and its text or why it has none."""
        if len(self.line) > LONGEST_LINE:
            cause = f"the line is longer than the limit of {LONGEST_LINE:,} bytes"
            return None, Problem(self.place, cause)
        try:
            found = json.loads(self.line.decode("utf-8-sig"))
            label = found.get("id") if isinstance(found, dict) else None
            json.dumps(label, allow_nan=False)
        except (ValueError, RecursionError) as error:
            return None, Problem(self.place, f"the line is not JSON in UTF-8: {error}")
        if label is None or not isinstance(found.get("text"), str):
            return label, Problem(
                self.place, 'a record needs an "id", and a "text" that is a string'
            )
        if lost := _LOST_BACKSLASH.search(found["text"]):
            command = json.dumps(lost[0])[1:-1]
            return label, Problem(self.place, f"in JSON, {command} must be written \\{command}")
        return label, found["text"]


@dataclass(frozen=True)
class Terms:
    """What every record of a batch is checked under."""

    limits: Limits
    strict: bool = False


def records_in(file: IO[bytes], name: str) -> Iterator[Record]:
    """One for each line that is not blank. The rest of a line that is too long is not kept."""
    lines = iter(partial(file.readline, LONGEST_LINE + 1), b"")
    for number, line in enumerate(lines, 1):
        is_cut = len(line) > LONGEST_LINE and not line.endswith(b"\n")
        if is_cut:
            next((rest for rest in lines if rest.endswith(b"\n")), None)
        if content := line if is_cut else line.strip():
            yield Record(content, Location(name, number))


def answers(records: Iterable[Record], terms: Terms, cores: int) -> Generator[str]:
    """A line for each record, in their order."""
    preload(DOCUMENT_MODULES)
    sent, awaited = tee(records)
    runs = ([partial(_answer, r, terms) for r in run] for run in grouped(sent, _RUN_RECORDS))
    with closing(in_forks(runs, terms.limits, lambda: cores)) as results:
        for result in results:
            record = next(awaited)
            if isinstance(result, OverLimit):
                problem = Problem(record.place, str(result), Status.UNSETTLED)
                result = _line(record, record.fields()[0], Findings([], [problem], problem.status))
            yield result


def grouped(records: Iterable[Record], most: int, size: int = _RUN_BYTES) -> Iterator[list[Record]]:
    group: list[Record] = []
    for record in records:
        group.append(record)
        if len(group) >= most or sum(len(each.line) for each in group) >= size:
            yield group
            group = []
    if group:
        yield group


def _answer(record: Record, terms: Terms) -> str:
    label, text = record.fields()
    if isinstance(text, Problem):
        return _line(record, label, Findings([], [text], text.status))
    outcome = check_document(Source.of_text(text), terms.limits)
    reports, problems = list(outcome.reports), list(outcome.problems)
    status = run_status(reports, problems, terms.strict)
    return _line(record, label, Findings(reports, problems, status))


def _line(record: Record, label: Any, findings: Findings) -> str:
    return json.dumps({"id": label, **findings.as_json(), "digest": record.digest})
