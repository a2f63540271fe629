"""A report in Jupyter, and in a console that has only text."""

from collections.abc import Callable
from html import escape
from io import StringIO

from rich.console import Console

from symcheck.errors import InputError, Location
from symcheck.printing import terminal, web
from symcheck.printing.account import account, place
from symcheck.printing.prose import visible
from symcheck.report import Report


def bundle(check: Callable[[], Report]) -> dict[str, str]:
    """Both forms from one check. A chain that is still being written gets a line, no traceback."""
    try:
        report = check()
    except InputError as error:
        said = visible(f"{place(error.location or Location())}: {error.cause}".removeprefix(": "))
        return {"text/plain": said, "text/html": f"<pre>{escape(said)}</pre>"}
    return {"text/plain": plain(report), "text/html": html(report)}


def html(report: Report) -> str:
    """Typeset steps with their verdicts. It needs no script, and MathJax is told to keep out."""
    body = web.section(account(report, stacked=True))
    classes = "symcheck tex2jax_ignore mathjax_ignore"
    return f'<div class="{classes}"><style>{web.style()}</style>{body}</div>'


def plain(report: Report) -> str:
    """The proof table, 80 columns wide."""
    out = StringIO()
    terminal.show_report(
        report, Console(file=out, width=80, color_system=None, force_jupyter=False)
    )
    return out.getvalue().rstrip()
