"""`symcheck export`: the whole file is written, or nothing is touched."""

import os
import shutil
import sys
import tempfile
from argparse import Namespace
from collections.abc import Iterable
from pathlib import Path

from symcheck.cli.output import show_problems, show_shortfalls
from symcheck.cli.session import file_jobs, gather, outcomes_of, sources_of
from symcheck.errors import InputError, Location
from symcheck.report import Report

SUFFIXES = (".tex", ".html", ".md", ".py")


def export(options: Namespace) -> int:
    target: Path = options.output
    sources, problems = sources_of(options)
    jobs = file_jobs(sources, options)
    _require_writable(target, options)
    _require_no_input(target, (source.path for source in sources))
    outcomes = outcomes_of(jobs, options, traced=True)
    _require_no_input(target, (path for outcome in outcomes for path in outcome.reads))
    findings = gather(outcomes, problems, options)
    show_problems(findings.problems)
    if any(problem.is_error for problem in findings.problems):
        print(f"{target} was not written", file=sys.stderr)
        return findings.status
    _replace(target, _render(findings.reports, target.suffix.lower(), options))
    show_shortfalls(findings.reports, options.strict)
    count = len(findings.reports)
    print(f"wrote {target} from {count} derivation{'s' * (count != 1)}")
    return findings.status


def _render(reports: list[Report], suffix: str, options: Namespace) -> str:
    if suffix == ".py":
        from symcheck.kernels.export import module_source

        return module_source(reports, options.backend or "numpy")
    from symcheck.export import render

    return render(reports, suffix, fragment=options.fragment)


def _require_writable(target: Path, options: Namespace) -> None:
    suffix = target.suffix.lower()
    obstacles = {
        f"the name must end in one of {', '.join(SUFFIXES)}": suffix not in SUFFIXES,
        "a Python module cannot be a --fragment": options.fragment and suffix == ".py",
        "only a Python module has a --backend": options.backend and suffix != ".py",
        f"there is no folder {target.parent}": not target.parent.is_dir(),
        "this is not a file": target.exists() and not target.is_file(),
        "this file is read-only": target.exists() and not os.access(target, os.W_OK),
    }
    for cause, applies in obstacles.items():
        if applies:
            raise InputError(cause, Location(str(target)))


def _require_no_input(target: Path, inputs: Iterable[Path]) -> None:
    if target.exists() and any(os.path.exists(path) and target.samefile(path) for path in inputs):
        cause = "this file is one of the inputs, and would be overwritten; export to another"
        raise InputError(cause, Location(str(target)))


def _replace(target: Path, text: str) -> None:
    real = target.resolve()
    try:
        with tempfile.TemporaryDirectory(prefix=".symcheck-", dir=real.parent) as folder:
            draft = Path(folder, real.name)
            draft.write_text(text, encoding="utf-8", newline="\n")
            if real.exists():
                shutil.copymode(real, draft)
            draft.replace(real)
    except OSError as error:
        raise InputError(f"cannot be written: {error.strerror}", Location(str(target))) from None
