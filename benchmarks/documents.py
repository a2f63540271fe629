"""Verdicts and speed on real pages: python benchmarks/documents.py FOLDER [--slips N]

FOLDER holds pages/, errata/ and slips/, each with an expected.json. With --slips, N signs of proved
steps are flipped in each page, one at a time, to see how many of these slips are caught.
"""

import argparse
import json
import os
import random
import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

VERDICTS = ("proved", "given", "conditional", "unknown", "unread", "suspect", "refuted")


def timed(*arguments: str) -> tuple[str, float, float]:
    """What Python prints when given these arguments, its seconds, and its peak megabytes."""
    started = time.perf_counter()
    with subprocess.Popen([sys.executable, *arguments], stdout=subprocess.PIPE, text=True) as run:
        output = run.stdout.read()
        usage = os.wait4(run.pid, 0)[2]
    return output, time.perf_counter() - started, usage.ru_maxrss / 1024


def check(path: Path) -> tuple[list[dict], float, float]:
    output, seconds, megabytes = timed("-m", "symcheck", "run", "--json", str(path))
    chains = json.loads(output)["derivations"]
    return [step for chain in chains for step in chain["steps"]], seconds, megabytes


def refuted(steps: list[dict]) -> set[int]:
    return {step["line"] for step in steps if step["verdict"] == "refuted"}


def pages(folder: Path, slips: int) -> Iterator[tuple[str, str]]:
    expected = json.loads((folder / "expected.json").read_text())
    verdicts, flipped, alarms, runs = Counter(), Counter(), 0, []
    for page in sorted(folder.glob("*.md")):
        baseline = timed("-c", "import sympy")[1]
        steps, seconds, megabytes = check(page)
        runs.append((seconds, baseline, megabytes))
        verdicts.update(step["verdict"] for step in steps)
        known = (row["lines"] for row in expected["known_wrong"] if row["page"] == page.name)
        alarms += len(refuted(steps).difference(*known))
        flipped.update(with_signs_flipped(page, steps, slips))
    total = expected["steps"]
    seconds, baselines, megabytes = zip(*runs)
    median, baseline = statistics.median(seconds), statistics.median(baselines)
    read = verdicts.total() - verdicts["unread"]
    yield f"steps read, of {total} on {len(runs)} pages", f"{read} ({read / total:.0%})"
    yield from ((name, f"{verdicts[name]} ({verdicts[name] / total:.0%})") for name in VERDICTS)
    yield "refutations that no label explains", str(alarms)
    yield "`import sympy`", f"{baseline:.2f} s"
    yield "median page", f"{median:.2f} s ({median / baseline:.1f}×)"
    yield "slowest page", f"{max(seconds):.1f} s"
    yield "peak memory", f"{max(megabytes):.0f} MB"
    if slips:
        counts = ", ".join(f"{flipped[name]} {name}" for name in VERDICTS if flipped[name])
        yield f"{flipped.total()} flipped signs", counts


def with_signs_flipped(page: Path, steps: list[dict], count: int) -> Iterator[str]:
    """The verdict on each changed line."""
    lines, chance = page.read_text().split("\n"), random.Random(page.name)
    alone = Counter(step["line"] for step in steps)
    proved = (s["line"] for s in steps if s["verdict"] == "proved" and alone[s["line"]] == 1)
    places = [(k, sign.start()) for k in proved for sign in re.finditer(" [-+] ", lines[k - 1])]
    for number, column in chance.sample(places, min(count, len(places))):
        line = lines[number - 1]
        line = line[:column] + (" - " if line[column + 1] == "+" else " + ") + line[column + 3 :]
        with tempfile.TemporaryDirectory() as scratch:
            changed = Path(scratch, page.name)
            changed.write_text("\n".join([*lines[: number - 1], line, *lines[number:]]))
            found = (step["verdict"] for step in check(changed)[0] if step["line"] == number)
            verdict = next(found, "unread")
        if verdict == "proved":
            print(f"{page.name}:{number} is still proved: {line}", file=sys.stderr)
        yield verdict


def pairs(folder: Path, wrong: str, right: str) -> tuple[str, str]:
    rows, found, alarms = json.loads((folder / "expected.json").read_text()), 0, 0
    for row in rows:
        before, after = (check(folder / f"{row['name']}.{side}.md")[0] for side in (wrong, right))
        found += bool(refuted(before) & {*row["wrong_lines"], *row.get("also_false_lines", [])})
        alarms += len(refuted(after).difference(row.get("still_wrong_after", [])))
    return f"{folder.name} refuted at their line", f"{found} of {len(rows)}; {alarms} once fixed"


def growth() -> tuple[str, str]:
    """A page of 40 sections, and one of 400."""
    seconds = []
    with tempfile.TemporaryDirectory() as scratch:
        for count in (40, 400):
            sections = (
                f"## Part {k}\n\nLet $a_{{{k}}} > 0$ and $z = a_{{{k}}} + x$.\n\n"
                f"$$z^2 + {k} = (a_{{{k}}} + x)^2 + {k} = a_{{{k}}}^2 + 2a_{{{k}}}x + x^2 + {k}$$\n"
                for k in range(count)
            )
            (path := Path(scratch, "long.md")).write_text("\n".join(sections))
            seconds.append(check(path)[1])
    return "80 steps, and 800", f"{seconds[0]:.1f} s, {seconds[1]:.1f} s"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--slips", type=int, default=0, metavar="N")
    options = parser.parse_args()
    rows = [
        *pages(options.folder / "pages", options.slips),
        pairs(options.folder / "errata", "before", "after"),
        pairs(options.folder / "slips", "wrong", "right"),
        growth(),
    ]
    print("| measure | result |\n|---|---|")
    print("\n".join(f"| {measure} | {result} |" for measure, result in rows))


if __name__ == "__main__":
    main()
