"""Reports as one HTML page, with no script and nothing to fetch."""

from collections.abc import Sequence
from html import escape
from importlib.resources import files

from symcheck.export.figures import figures
from symcheck.printing import web
from symcheck.printing.account import Account, account, alerts
from symcheck.printing.tally import badge, tally
from symcheck.printing.unchecked import short_account
from symcheck.report import Report

_TITLE = "Derivations checked by symcheck"
_POLICY = "default-src 'none'; style-src 'unsafe-inline'; img-src data:"


def render(reports: Sequence[Report], fragment: bool) -> str:
    accounts = [account(report, stacked=True) for report in reports]
    style = web.style() + files(__package__).joinpath("page.css").read_text(encoding="utf-8")
    sections = "\n".join(
        web.section(whole, figures, f"derivation-{number}")
        for number, whole in enumerate(accounts, 1)
    )
    if fragment:
        return f'<div class="symcheck"><style>{style}</style>\n{sections}\n</div>\n'
    return f"""<!doctype html>
<html lang="en" class="symcheck-page">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="{_POLICY}">
<link rel="icon" href="data:,">
<title>{_TITLE}</title>
<style>{style}</style>
</head>
<body><main class="symcheck">
<h1>{_TITLE}</h1>
{_summary(reports)}
{_contents(accounts) if len(accounts) > 1 else ""}
{sections}
</main></body>
</html>
"""


def _summary(reports: Sequence[Report]) -> str:
    total = tally(reports)
    outcome = "".join(f"<p>{web.verdict_label(*said)}</p>" for said in total.outcome)
    details = " ".join(f"{escape(detail)}." for detail in total.details)
    counts = f'<p>{total.sentence} {details}</p><p class="quiet">{total.key}</p>'
    coverage = "".join(f"<p><strong>{said}</strong></p>" for said in total.coverage)
    return f'<div class="summary">{coverage}{outcome}{_attention(reports)}{counts}</div>'


def _attention(reports: Sequence[Report]) -> str:
    """Of documents: a link to each finding, then what was not checked."""
    findings = "".join(
        f'<li><a href="#derivation-{number}">{escape(line)}</a></li>'
        for number, report in enumerate(reports, 1)
        for line in alerts([report])
    )
    gaps = "".join(f"<li>{count}: {escape(said)}</li>" for count, said in short_account(reports))
    return f"<ul>{findings}</ul>" * bool(findings) + f"<p>Not checked:</p><ul>{gaps}</ul>" * bool(
        gaps
    )


def _contents(accounts: list[Account]) -> str:
    items = "".join(
        f'<li><a href="#derivation-{number}">{escape(whole.title)}</a>'
        f"{web.verdict_label(*badge(whole.report))}</li>"
        for number, whole in enumerate(accounts, 1)
    )
    state = " open" * (len(accounts) <= 12)
    return f"<nav><details{state}><summary>Contents</summary><ol>{items}</ol></details></nav>"
