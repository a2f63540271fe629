"""Checks a whole document, or one formula."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from symcheck.documents.parsing.outline import parts_of
from symcheck.documents.sources.files import passages_of
from symcheck.documents.sources.macros import Macros
from symcheck.documents.sources.project import Project
from symcheck.documents.sources.tokens import Comment, Formula, Passage, Prose, tokenize
from symcheck.documents.symbols.page import Page
from symcheck.documents.verdicts.document import Document
from symcheck.errors import InputError, Location
from symcheck.report import Report, Verdict

_BARE_LATEX = re.compile(r"\\(?:frac|sum|prod|int|sqrt|partial|cdot|mathbf)\b|[_^]\{")


def check_document(path: str | Path, allow: Sequence[str | Path] = ()) -> list[Report]:
    """One report for each formula that holds a step. Raises InputError for a file it refuses.

    `allow` names folders outside the project that the document may read from.
    """
    passages = passages_of(Path(path), Project.around(path, allow))
    formulas = sum(isinstance(passage, Formula) for passage in passages)
    bare = sum(len(_BARE_LATEX.findall(p.text)) for p in passages if isinstance(p, Prose))
    if bare > 4 * formulas + 2 and not any(isinstance(p, Comment) for p in passages):
        raise InputError(
            "nothing was checked: the text holds LaTeX with no maths delimiters around it; "
            r"put each formula between $…$, $$…$$ or \[…\]",
            Location(str(path)),
        )
    return _reports(passages)


def check_formula(latex: str, assume: Sequence[str] = ()) -> Report:
    r"""Checks a step or chain whose symbols are all free. `assume` holds clauses of a comment.

    >>> print(check_formula(r"\log(ab) = \log a + \log b", ["a, b > 0"]).verdict)
    proved
    >>> print(check_formula(r"(a + b)^2 = a^2 + b^2").verdict)
    refuted
    """
    if "**" in latex or "==" in latex:
        raise InputError("the formula must be LaTeX, not Python: write a^2 for a**2, and = for ==")
    place = Location()
    tokens = Macros().expand(tokenize(re.sub(r"^\s*\\\[|\\\]\s*$|\$", " ", latex)))
    formula = Formula(tuple(token._replace(place=place) for token in tokens), place, display=True)
    comments = [Comment(clause, place) for clause in ("exact", *assume)]
    reports = _reports([*comments, formula])
    if not reports:
        raise InputError("no step to check: write a relation, such as '(a+b)^2 = a^2 + 2ab + b^2'")
    steps = reports[0].steps
    if unread := next((step for step in steps if step.verdict == Verdict.UNREAD), None):
        raise InputError(unread.reason)
    return replace(reports[0], name="Formula", from_document=False)


def _reports(passages: Sequence[Passage]) -> list[Report]:
    return [report for part in parts_of(passages) for report in Document(Page(part)).reports()]
