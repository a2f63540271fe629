"""The whole `symcheck run` beside `python -c "import sympy"`: time, memory, and the edit loop.

Usage: python benchmarks/run_library.py [REPEATS]    (Linux, for the memory figures)
"""

import compileall
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from statistics import median

import psutil

import symcheck
from symcheck.running.sources import bundled_library

LIBRARY = bundled_library()
ARTICLES = sorted(LIBRARY.glob("article_*.py"))
NAME = re.compile(r'Derivation\(\s*"')
SYMCHECK = [sys.executable, "-m", "symcheck"]
COMMANDS = {
    '`python -c "import sympy"`': [sys.executable, "-c", "import sympy"],
    "`symcheck --help`": [*SYMCHECK, "--help"],
    "`symcheck run`, the two articles": [*SYMCHECK, "run", *ARTICLES],
    "`symcheck run`, the whole library": [*SYMCHECK, "run", LIBRARY],
}


def seconds(command: list) -> tuple[float, float]:
    """Elapsed time, and processor time with the workers'."""
    before, started = os.times(), time.perf_counter()
    subprocess.run(command, stdout=subprocess.DEVNULL, check=True)
    elapsed, after = time.perf_counter() - started, os.times()
    return elapsed, sum(after[2:4]) - sum(before[2:4])


def peak_megabytes(command: list) -> float:
    """All processes together, with each shared page counted once."""
    process, peak = psutil.Popen(command, stdout=subprocess.DEVNULL), 0
    while process.poll() is None:
        try:
            family = [process, *process.children(recursive=True)]
            peak = max(peak, sum(member.memory_full_info().pss for member in family))
        except psutil.NoSuchProcess:
            pass
        time.sleep(0.01)
    return peak / 2**20


def edits(folder: Path) -> Iterator[tuple[Path, str]]:
    """Renames each derivation in turn, so that it has to be checked again."""
    for path in sorted(folder.glob("*.py")):
        text = path.read_text(encoding="utf-8")
        for count in range(1, len(NAME.findall(text)) + 1):
            yield path, NAME.sub(r"\g<0>edited ", text, count=count)


def watch_latencies() -> list[float]:
    """From each edit, with the whole library watched, to the end of the answer."""
    with tempfile.TemporaryDirectory() as folder:
        shutil.copytree(LIBRARY, folder, dirs_exist_ok=True)
        command, waits = [*SYMCHECK, "run", "--watch", folder], []
        with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE) as watch:
            rounds = (line for line in watch.stderr if b"Watching" in line)
            next(rounds)
            for path, text in edits(Path(folder)):
                started, draft = time.perf_counter(), Path(folder, ".draft")
                draft.write_text(text, encoding="utf-8")
                draft.replace(path)
                next(rounds)
                waits.append(time.perf_counter() - started)
            watch.terminate()
    return waits


def step_count(command: list) -> int:
    found = json.loads(subprocess.run([*command, "--json"], capture_output=True).stdout)
    return sum(len(derivation["steps"]) for derivation in found["derivations"])


def main(repeats: int) -> None:
    compileall.compile_dir(Path(symcheck.__file__).parent, quiet=1)  # as pip did for SymPy
    rounds = [[seconds(command) for command in COMMANDS.values()] for _ in range(repeats)]
    medians = [tuple(map(median, zip(*times))) for times in zip(*rounds)]
    print("| command | steps | seconds | × import | CPU seconds | peak MB |")
    print("|---|--:|--:|--:|--:|--:|")
    for (name, command), (elapsed, cpu) in zip(COMMANDS.items(), medians):
        steps = step_count(command) if "run" in command else ""
        ratio, peak = elapsed / medians[0][0], peak_megabytes(command)
        print(f"| {name} | {steps} | {elapsed:.2f} | {ratio:.1f} | {cpu:.2f} | {peak:.0f} |")
    waits = watch_latencies()
    for name, wait in (("median", median(waits)), ("slowest", max(waits))):
        print(f"| `--watch`, {name} of {len(waits)} edits | | {wait:.2f} | | | |")


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 5)
