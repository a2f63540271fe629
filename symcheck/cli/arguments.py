"""The command line's grammar and help."""

from argparse import (
    SUPPRESS,
    Action,
    ArgumentParser,
    ArgumentTypeError,
    RawDescriptionHelpFormatter,
)
from collections.abc import Callable
from pathlib import Path
from typing import Any

from symcheck.kernels.extras import BACKENDS
from symcheck.running.watchdog import Limits

_EXAMPLES = r"""examples:
  symcheck run                         check ./derivations, or the bundled library
  symcheck run ridge.py notes.md       check your own files
  symcheck batch answers.jsonl -o verdicts.jsonl
  symcheck export ridge.py -o ridge.tex
  symcheck check '\log(ab) = \log a + \log b' --assume 'a > 0' --assume 'b > 0'

A .py file is code, and is run. A document is data, and never is."""

_STATUSES = """exit status, the first that applies:
  2  bad usage or input
  1  a step is refuted, a kernel check fails, or an erratum misses its verdict
  4  a fault of symcheck
  3  a step is suspect, conditional or unknown, or nothing in a document was checked
  0  everything passed"""


class _Version(Action):
    """Looked up only when asked for, since that takes as long as the rest of --help."""

    def __call__(self, parser: ArgumentParser, *_: Any, **__: Any) -> None:
        from importlib.metadata import version

        print(f"symcheck {version('symcheck')}")
        parser.exit()


def parser() -> ArgumentParser:
    top = ArgumentParser(
        prog="symcheck",
        description="Proves each step of a derivation, or shows a counterexample.",
        epilog=_EXAMPLES,
        formatter_class=RawDescriptionHelpFormatter,
    )
    top.add_argument("--version", action=_Version, nargs=0, help="show the version and exit")
    commands = top.add_subparsers(dest="command", required=True, title="commands")

    def command(name: str, summary: str) -> ArgumentParser:
        return commands.add_parser(
            name,
            help=summary,
            description=f"{summary[0].upper()}{summary[1:]}.",
            epilog=_STATUSES,
            formatter_class=RawDescriptionHelpFormatter,
        )

    run = command("run", "check the derivations in Python files and documents")
    _add_inputs(run)
    run.add_argument("--watch", action="store_true", help="check again after every save")
    _add_output(run)

    export = command("export", "write checked derivations as LaTeX, HTML, Markdown or Python")
    _add_inputs(export)
    export.add_argument(
        "-o", "--output", type=Path, required=True, metavar="FILE", help=".tex, .html, .md or .py"
    )
    export.add_argument(
        "--fragment", action="store_true", help="only the body, to include in your own document"
    )
    export.add_argument(
        "--backend",
        choices=BACKENDS,
        help="the array library of a .py module (default: numpy)",
    )

    check = command("check", "settle one step or chain typed in LaTeX")
    check.add_argument("formula", help="such as '(a+b)^2 = a^2 + 2ab + b^2'")
    check.add_argument(
        "-a",
        "--assume",
        action="append",
        default=[],
        metavar="FACT",
        help=r"such as 'x > 0' or 'A \in \mathbb{R}^{n \times n}'; may be repeated",
    )
    check.set_defaults(strict=True, jobs=1)
    _add_output(check)

    batch = command("batch", "check each record of a JSON Lines file, and resume where it stopped")
    batch.epilog = (
        "Each line of OUT has its own status. The batch ends with 0 if every record has a line."
    )
    batch.add_argument("records", type=Path, metavar="IN", help='a {"id", "text"} on each line')
    batch.add_argument("-o", "--output", type=Path, required=True, metavar="OUT")
    batch.add_argument(
        "--record-limit",
        type=_positive(float),
        default=60,
        metavar="SECONDS",
        help="processor time for all of one record (default: %(default)s)",
    )
    batch.add_argument(
        "--scheduler", metavar="ADDRESS", help="run on this Dask cluster, not on this machine"
    )
    _add_effort(batch)

    lsp = command("lsp", "underline slips in an editor, as a language server")
    lsp.epilog = None
    lsp.add_argument(
        "--python",
        action="store_true",
        help="also RUN each Python file that imports symcheck, when it is opened or saved",
    )
    lsp.add_argument("--stdio", action="store_true", help=SUPPRESS)  # some editors always pass it
    _add_allow(lsp)

    for each in (run, export, check, batch, lsp):
        _add_limits(each)
    return top


def _add_inputs(command: ArgumentParser) -> None:
    command.add_argument(
        "paths",
        nargs="*",
        type=Path,
        metavar="PATH",
        help="files, folders, or - for standard input (default: ./derivations, or the library)",
    )
    command.add_argument(
        "-k",
        action="append",
        default=[],
        dest="keywords",
        metavar="TEXT",
        help="only derivations with this in their name or their file's; may be repeated",
    )
    _add_allow(command)
    _add_effort(command)


def _add_allow(command: ArgumentParser) -> None:
    command.add_argument(
        "--allow",
        action="append",
        default=[],
        type=Path,
        metavar="FOLDER",
        help="a folder outside the project that may be read; may be repeated",
    )


def _add_effort(command: ArgumentParser) -> None:
    command.add_argument(
        "--strict",
        action="store_true",
        help="in documents too, fail on a conditional, unknown or unread step",
    )
    command.add_argument(
        "-j", "--jobs", type=_positive(int), metavar="N", help="processes (default: one a core)"
    )


def _add_output(command: ArgumentParser) -> None:
    command.add_argument(
        "--format",
        choices=("table", "json", "github"),
        default="table",
        help="github adds annotations for GitHub Actions to the table",
    )
    command.add_argument(
        "--json", action="store_const", const="json", dest="format", help="as --format json"
    )
    command.add_argument(
        "-v", "--verbose", action="store_true", help="show every step of a document, as it was read"
    )
    command.add_argument(
        "-q", "--quiet", action="store_true", help="only what needs attention, and the summary"
    )


def _add_limits(command: ArgumentParser) -> None:
    command.add_argument(
        "--time-limit",
        type=_positive(float),
        default=Limits.seconds,
        metavar="SECONDS",
        help="a step that takes more processor time is unknown (default: %(default)s)",
    )
    command.add_argument(
        "--memory-limit",
        type=_positive(int),
        default=Limits.megabytes,
        metavar="MB",
        help="for each process, on Linux (default: %(default)s)",
    )


def _positive(kind: type) -> Callable[[str], Any]:
    def number(text: str) -> Any:
        if not 0 < (value := kind(text)) <= 10**6:
            raise ArgumentTypeError(f"{text} is not above 0 and at most 1000000")
        return value

    return number
