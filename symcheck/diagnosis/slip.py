"""Finds one small edit that makes a refuted step provable."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cache, partial
from itertools import chain, islice

import sympy
from sympy import Basic, Expr

from symcheck.claim import Claim, Relation
from symcheck.derive.formulas import has_derivative, worked_out
from symcheck.diagnosis.edits import (
    FIRST_RULES,
    LATER_RULES,
    candidates,
    other_laws,
    usual_factors,
)
from symcheck.diagnosis.fitted import Fitter
from symcheck.diagnosis.omissions import inserting, restoring
from symcheck.diagnosis.screen import Screen, survives
from symcheck.diagnosis.wording import Edit
from symcheck.errors import InputError, Unsupported
from symcheck.hooks.recall import recalled
from symcheck.language import build
from symcheck.language.admit import admit
from symcheck.language.nodes import Diff
from symcheck.language.notation import unwrapped
from symcheck.language.shapes import shape_of
from symcheck.language.tree import walk
from symcheck.report import Slip

Proves = Callable[[Claim], bool]
Source = Callable[[], Basic]  # the line above, with its derivatives worked out

MAX_NODES = 600  # of a line that is worth editing
MAX_EDITS = 400
MAX_RECHECKS = 12
MAX_PROOFS = 3

_INEQUALITIES = {
    Relation.LE: (sympy.Le, Relation.GE, None),
    Relation.GE: (sympy.Ge, Relation.LE, None),
    Relation.LT: (sympy.Lt, Relation.GT, Relation.LE),
    Relation.GT: (sympy.Gt, Relation.LT, Relation.GE),
}


@recalled
def find_slip(claim: Claim, proves: Proves) -> Slip | None:
    """The likeliest edit of the new line that `proves` accepts; else the right derivative.

    >>> from symcheck.checking.step import proves
    >>> a, b = sympy.symbols("a b", real=True)
    >>> find_slip(Claim((a + b) ** 2, Relation.EQ, a**2 + b**2), proves).description
    'a missing term 2ab'
    """
    source = cache(partial(_without_derivatives, claim))  # most slips are found without it
    proposals = islice(_proposals(claim, source), MAX_RECHECKS)
    is_screened = claim.relation == Relation.EQ  # a few generic points all but settle an equation
    plausible = (pair for pair in proposals if is_screened or survives(pair[0]))
    for edited, slip in islice(plausible, MAX_PROOFS):
        if proves(edited):
            return slip()
    # An equation that has been solved as well may have gone wrong anywhere.
    keeps_a_side = claim.relation in (Relation.IMPLIES, Relation.IFF) and any(
        side in claim.after.args for side in claim.before.args
    )
    is_rewriting = claim.relation == Relation.EQ or keeps_a_side
    if is_rewriting and source() is not claim.before and proves(replace(claim, after=source())):
        return Slip(f"a mistake in taking the {_name_of_derivative(claim.before)}", source(), False)
    return None


def _without_derivatives(claim: Claim) -> Basic:
    if has_derivative(claim.before):
        with suppress(InputError, Unsupported):
            if (formula := admit(worked_out(claim.before, claim.assumptions))) != claim.before:
                return formula
    return claim.before


def _name_of_derivative(line: Basic) -> str:
    body, variable = next(node for node in walk(line) if isinstance(node, Diff)).args
    if not shape_of(variable):
        return "derivative"
    if isinstance(unwrapped(body), Diff):
        return "Hessian"
    return "Jacobian" if shape_of(body) else "gradient"


def _proposals(claim: Claim, source: Source) -> Iterator[tuple[Claim, Callable[[], Slip]]]:
    """Claims that hold at a few points. A slip is worded only once its claim is proved."""
    # An equation that holds at most points has no such points, and no edit could mend it.
    screen = Screen(claim, only_failing=claim.relation == Relation.EQ)
    if not screen.can_see:
        return
    if claim.relation in _INEQUALITIES:
        _, opposite, weaker = _INEQUALITIES[claim.relation]
        loose = _INEQUALITIES[opposite][2]
        for relation in filter(None, (weaker, opposite, loose)):
            if screen.allows(claim.after, relation):
                yield replace(claim, relation=relation), partial(_turned, claim, relation)
    if sum(1 for _ in walk(claim.after)) > MAX_NODES:
        return
    passing = _passing(screen, islice(_edits(claim, source, screen), MAX_EDITS), claim)
    if claim.relation in _INEQUALITIES:
        # Many edits loosen a bound until it holds. The one that was meant leaves it tight.
        slack = [(screen.slack(line), edit, line) for edit, line in passing]
        ranked = sorted((entry for entry in slack if entry[0] < 1), key=lambda entry: entry[0])
        passing = ((edit, line) for _, edit, line in ranked)
    for edit, line in passing:
        yield replace(claim, after=line), partial(_worded, edit, line)


def _worded(edit: Edit, line: Basic) -> Slip:
    return Slip(edit.description, line)


def _turned(claim: Claim, relation: Relation) -> Slip:
    statement = build.relation(_INEQUALITIES[relation][0], claim.before, claim.after)
    if relation == _INEQUALITIES[claim.relation][2]:
        return Slip("a strict inequality, where the two sides can be equal", statement)
    return Slip("the direction of the inequality", statement)


def _edits(claim: Claim, source: Source, screen: Screen) -> Iterator[Edit]:
    line, gap = claim.after, screen.gap(claim.after)
    fitter = Fitter(screen, line, source, gap) if gap and all(map(any, gap)) else None
    yield from candidates(line, FIRST_RULES)
    yield from (
        e
        for e in candidates(line, [other_laws(claim.before, line)], [claim.before])
        if e.line != claim.before
    )
    yield from fitter.factors() if fitter else ()
    # Copying the line above mends any step, and explains none.
    rules = (restoring(source(), line), *LATER_RULES, usual_factors)
    later = candidates(line, rules, [claim.before])
    yield from (edit for edit in later if edit.line != claim.before)
    yield from chain(fitter.other_factors(), fitter.terms()) if fitter else ()
    inserted = candidates(line, [inserting(source())], [claim.before])
    yield from (edit for edit in inserted if edit.line != claim.before)


def _says_something(screen: Screen, statement: Basic) -> bool:
    needs_premise = screen.needs_premise(statement)
    return len(set(statement.args)) > 1 if needs_premise is None else needs_premise


def _passing(screen: Screen, edits: Iterable[Edit], claim: Claim) -> Iterator[tuple[Edit, Basic]]:
    seen = {claim.after, claim.before} if claim.relation in _INEQUALITIES else {claim.after}
    for edit in edits:
        with suppress(InputError, Unsupported):
            if screen.allows(line := edit.line) and (line := admit(line)) not in seen:
                seen.add(line)
                if isinstance(line, Expr) or _says_something(screen, line):
                    yield edit, line
