"""A report in Jupyter, and in a console that has only text."""

from io import StringIO

from rich.console import Console

from symcheck.printing import terminal, web
from symcheck.printing.account import account
from symcheck.report import Report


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
