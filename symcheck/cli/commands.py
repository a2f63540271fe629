"""What each command does."""

from argparse import Namespace

from symcheck.cli.output import show, show_problems, table_for
from symcheck.cli.session import file_jobs, gather, limits_of, outcomes_of, sources_of
from symcheck.errors import Location
from symcheck.running.advice import explain_failed_check
from symcheck.running.job import FormulaJob
from symcheck.running.log_text import inert_streams
from symcheck.running.outcome import Outcome


@inert_streams()
def execute(options: Namespace) -> int:
    try:
        return int(_COMMANDS[options.command](options))
    except BrokenPipeError:
        raise
    except Exception as error:
        problem = explain_failed_check(error, Location(), limits_of(options))
        show_problems([problem])
        return int(problem.status)


def _run(options: Namespace) -> int:
    if options.watch:
        from symcheck.cli.watch import watch

        return watch(options)
    sources, problems = sources_of(options)
    jobs = file_jobs(sources, options)
    table = table_for(options)

    def lay_out(outcome: Outcome) -> None:
        """While the workers are still busy, not after the last of them."""
        if options.format != "json":
            table.prepare(outcome.reports)

    findings = gather(outcomes_of(jobs, options, on_arrival=lay_out), problems, options)
    show(findings, options, table)
    return findings.status


def _check(options: Namespace) -> int:
    job = FormulaJob(options.formula, tuple(options.assume))
    findings = gather(outcomes_of([job], options), [], options)
    show(findings, options)
    return findings.status


def _export(options: Namespace) -> int:
    from symcheck.cli.export import export

    return export(options)


def _batch(options: Namespace) -> int:
    from symcheck.cli.batch import batch

    return batch(options)


_COMMANDS = {"batch": _batch, "run": _run, "export": _export, "check": _check}
