"""Records a second, and memory, as a batch grows: python benchmarks/batch.py [COUNT...]

Each record is one step of algebra, and every tenth is wrong. The peer is one `symcheck run -`.
"""

import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from documents import timed


def text_of(k: int) -> str:
    square = k * k + (k % 10 == 0)
    return f"Let $a \\in \\mathbb{{R}}$. Then $$(a + {k})^2 = a^2 + {2 * k}a + {square}.$$"


def batch(count: int) -> str:
    with tempfile.TemporaryDirectory() as scratch:
        source, target = Path(scratch, "in.jsonl"), Path(scratch, "out.jsonl")
        records = ({"id": k, "text": text_of(k)} for k in range(1, count + 1))
        source.write_text("".join(json.dumps(record) + "\n" for record in records))
        run = timed("-m", "symcheck", "batch", str(source), "-o", str(target))
        with target.open() as lines:
            statuses = [json.loads(line)["status"] for line in lines]
    if statuses != [int(k % 10 == 0) for k in range(1, count + 1)]:
        raise SystemExit("a record is missing, or has the wrong status")
    rates = f"{count / run.seconds:.0f} | {1000 * run.cpu_seconds / count:.0f}"
    return f"| `batch`, {count:,} records | {rates} | {run.megabytes:.0f} |"


def main() -> None:
    print("| command | records a second | CPU ms a record | peak MB |\n|---|--:|--:|--:|")
    started = time.perf_counter()
    command = [sys.executable, "-m", "symcheck", "run", "-", "--json"]
    subprocess.run(command, input=text_of(1).encode(), capture_output=True, check=True)
    print(f"| `run -`, once for each record | {1 / (time.perf_counter() - started):.1f} | | |")
    for count in map(int, sys.argv[1:] or (1_000, 10_000)):
        print(batch(count), flush=True)


if __name__ == "__main__":
    main()
