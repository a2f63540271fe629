"""How fast the language server answers an edit: python benchmarks/editing.py [SUFFIX...]

It generates a document, opens it in a real `symcheck lsp`, and makes random edits. An
edit is answered when the diagnostics of its version arrive. `import sympy` is timed in between.
"""

import argparse
import random
import re
import runpy
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil

Client = runpy.run_path(str(Path(__file__).parents[1] / "tests/lsp/client.py"))["Client"]
PARAGRAPHS = (
    (
        r"Let $a_{K} > 0$ and $z = a_{K} + x$. Then",
        r"z^2 + K &= (a_{K} + x)^2 + K",
        r"&= a_{K}^2 + 2a_{K}x + x^2 + K",
        r"&= a_{K}(a_{K} + 2x) + x^2 + K",
    ),
    (
        r"For $X \in \mathbb{R}^{n \times d}$, $y \in \mathbb{R}^n$ and $w \in \mathbb{R}^d$,",
        r"\nabla_w (\|Xw - y\|^2 + K \|w\|^2) &= 2X^\top (Xw - y) + 2 \cdot K w",
        r"&= 2X^\top Xw - 2X^\top y + 2 \cdot K w",
        r"&= 2(X^\top X + K I) w - 2 X^\top y",
    ),
    (
        r"For real $t$, the slope is",
        r"\frac{d}{dt} \log(1 + e^{Kt}) &= \frac{K e^{Kt}}{1 + e^{Kt}}",
        r"&= \frac{K}{1 + e^{-Kt}}",
        r"&= K - \frac{K}{1 + e^{Kt}}",
    ),
)


def document(suffix: str, steps: int) -> str:
    """Each section has ten displays of three steps."""
    is_latex, parts = suffix == ".tex", []
    for number in range(steps // 3):
        lead, *rows = (row.replace("K", str(number + 2)) for row in PARAGRAPHS[number % 3])
        if number % 10 == 0:
            parts.append(rf"\section{{Part {number}}}" if is_latex else f"## Part {number}")
        body = " \\\\\n".join(rows)
        display = f"\\begin{{align}}\n{body}\n\\end{{align}}"
        parts.append(f"{lead}\n{display if is_latex else f'$${chr(10)}{display}{chr(10)}$$'}")
    return "\n\n".join(parts) + "\n"


def edited(text: str, chance: random.Random, serial: int) -> str:
    """A slip, another right line, a line that is half typed, or a new paragraph of prose."""
    rows = list(re.finditer(r"&= (.*?)(?= \\\\|$)", text, re.MULTILINE))
    start, end = (row := chance.choice(rows)).span(1)
    match serial % 4:
        case 0:
            new = re.sub(r" [-+] ", lambda sign: f" {'+-'[sign[0] == ' + ']} ", row[1], count=1)
        case 1:
            new = rf"\frac{{{serial + 1}}}{{{serial + 1}}} \left( {row[1]} \right)"
        case 2:
            new = row[1][: chance.randrange(1, len(row[1]))]
        case _:
            start = end = text.rfind("\n\n", 0, start)
            new = f"\n\nThis is remark {serial}."
    return text[:start] + new + text[end:]


def import_time() -> float:
    started = time.perf_counter()
    subprocess.run([sys.executable, "-c", "import sympy"], check=True)
    return time.perf_counter() - started


def megabytes(client) -> float:
    server = psutil.Process(client.process.pid)
    return sum(each.memory_info().rss for each in (server, *server.children(True))) / 2**20


def measure(folder: Path, suffix: str, steps: int, edits: int) -> dict[str, str]:
    client, name, text = Client(folder), f"long{suffix}", document(suffix, steps)
    chance, started = random.Random(0), time.perf_counter()
    client.write(name, text)
    assert client.counts(name) == {"proved": steps // 3 * 3}, client.counts(name)
    opening = time.perf_counter() - started
    answers, confirmations, imports, sizes, changed = [], [], [], [], 0
    for serial in range(edits):
        new = edited(text, chance, serial)  # each edit also takes the last one back
        started = time.perf_counter()
        client.write(name, new)
        first = client.diagnostics(name, final=False)
        answers.append(time.perf_counter() - started)
        sizes.append(megabytes(client))
        if serial % (edits // 10 | 1) == 0:  # odd, so that it meets each kind of edit
            changed += client.diagnostics(name) != first
            confirmations.append(time.perf_counter() - started)
            imports.append(import_time())
    assert not client.close()
    median, baseline = statistics.median(answers), statistics.median(imports)
    return {
        "`import sympy`": f"{baseline:.2f} s",
        "median edit": f"{median:.2f} s ({median / baseline:.2f}×)",
        "nine edits in ten take at most": f"{statistics.quantiles(answers, n=10)[-1]:.2f} s",
        "until the thorough round ends": f"{statistics.median(confirmations):.1f} s",
        "answers that it changed": f"{changed} of {len(confirmations)}",
        "starting, and checking all of it": f"{opening:.1f} s",
        "memory after each quarter of the edits": ", ".join(
            f"{sizes[quarter * edits // 4 - 1]:.0f}" for quarter in range(1, 5)
        )
        + " MB",
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=300)
    parser.add_argument("--edits", type=int, default=40)
    parser.add_argument("suffixes", nargs="*", default=[".tex", ".md"])
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        columns = [
            measure(Path(folder), suffix, options.steps, options.edits)
            for suffix in options.suffixes
        ]
    print(
        f"| {options.edits} edits | {' | '.join(options.suffixes)} |\n|---|" + "---|" * len(columns)
    )
    for row in columns[0]:
        print(f"| {row} | {' | '.join(column[row] for column in columns)} |")


if __name__ == "__main__":
    main()
