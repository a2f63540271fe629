"""The `symcheck` command. SymPy is imported only once the arguments are known to need it."""

import gc
import io
import os
import signal
import sys
from collections.abc import Sequence

from symcheck.cli.arguments import parser
from symcheck.running.log_text import inert_streams


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command, and return its exit status."""
    with inert_streams():
        options = parser().parse_args(argv)
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    # One process a core does the work; threads inside NumPy would only get in its way.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        if options.command == "lsp":
            from symcheck.lsp.server import serve

            return serve(options)
        gc.disable()  # until the imports are done: they make no garbage
        from symcheck.cli.commands import execute

        status = execute(options)
        sys.stdout.flush()
        return status
    except KeyboardInterrupt:
        print("\nstopped", file=sys.stderr)
        return 128 + signal.SIGINT
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    finally:
        gc.freeze()  # so that Python exits without scanning SymPy
        gc.enable()
