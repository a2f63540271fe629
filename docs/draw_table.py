"""Draws docs/table.svg from a real run over part of the library: python docs/draw_table.py"""

import os
import re
from io import StringIO
from pathlib import Path

from rich.console import CONSOLE_SVG_FORMAT, Console
from rich.terminal_theme import MONOKAI

from symcheck.cli.arguments import parser
from symcheck.cli.session import file_jobs, gather, outcomes_of
from symcheck.printing import terminal

KEYWORDS = ["A1 ", "B1 ", "Poisson regression: gradient"]
# Without rich's web fonts, so that the picture fetches nothing.
TEMPLATE = re.sub(r"@font-face \{\{.*?\}\}", "", CONSOLE_SVG_FORMAT, flags=re.DOTALL).replace(
    "Fira Code, monospace", "Menlo, Consolas, DejaVu Sans Mono, monospace"
)


def main() -> None:
    os.chdir(Path(__file__).resolve().parents[1])
    options = parser().parse_args(["run", *(f"-k{keyword}" for keyword in KEYWORDS)])
    jobs, problems = file_jobs(options)
    findings = gather(outcomes_of(jobs, options), problems, options)
    if findings.status:
        raise SystemExit("the run does not pass, so docs/table.svg stays as it is")
    console = Console(file=StringIO(), width=80, record=True)
    terminal.Table(console).show(findings.reports)
    console.save_svg(
        "docs/table.svg", title="symcheck run", theme=MONOKAI, code_format=TEMPLATE, unique_id="t"
    )


if __name__ == "__main__":
    main()
