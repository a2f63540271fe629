"""Hands a goal to the solver, with the facts and lemmas that bear on it."""

from collections.abc import Hashable, Iterator
from functools import partial

from symcheck.prover.budget import attempt
from symcheck.prover.context import Context
from symcheck.prover.facts import definedness
from symcheck.prover.facts.knowledge import Fact
from symcheck.prover.facts.shortcuts import are_multiples
from symcheck.prover.goal import Goal, SignGoal, defined_parts
from symcheck.prover.normal.polynomial import Poly
from symcheck.prover.rules import rule
from symcheck.prover.tactics import lemmas
from symcheck.prover.tactics.smt import Problem
from symcheck.terms import formulas as f
from symcheck.terms import term as t
from symcheck.terms.term import Term

_MAX_FACTS = 30
_MAX_TERMS = 150


@rule("real arithmetic", notable=True)
def by_solver(context: Context, goal: Goal[Term]) -> bool:
    """A goal holds if z3 finds that no real values of the atoms meet the facts and fail it."""
    key = ("solver", goal.formula)
    if key not in context.goals:
        context.goals[key] = False
        context.goals[key] = _solve(context, goal)
    return context.goals[key]


def by_one_lemma(context: Context, goal: SignGoal) -> bool:
    """Spares the solver where the goal is a classic inequality as it stands."""
    if goal.allowed != f.NONNEGATIVE:
        return False
    for kind, stated in lemmas.about(context, goal.term, []):
        if any(are_multiples(context, goal.formula, lemma) for lemma in stated):
            context.trace.rules[kind] = None
            return True
    return False


def _solve(context: Context, goal: Goal[Term]) -> bool:
    term = goal.formula.arg if isinstance(goal.formula, t.Signed) else t.ZERO
    if len(context.normal(term)) > _MAX_TERMS:
        return False
    known = [leaf.formula for leaf in context.known.leaves]
    written = [formula.arg for formula in known if isinstance(formula, t.Signed)]
    near = term.free.union(*(formula.free for formula in known if formula.free & term.free))
    written = [part for part in written if part.free & near or term == t.ZERO]
    if _follows(context, goal.formula, term, [], written):
        return True
    gathered: list[t.Signed] = []
    kinds: list[str] = []
    for kind, more in lemmas.about(context, term, written):
        tries = [([kind], more), *([([*kinds, kind], gathered + more)] if gathered else [])]
        for names, own in tries:
            if attempt(partial(_follows, context, goal.formula, term, own, written)):
                context.trace.rules.update(dict.fromkeys(names))
                return True
        gathered, kinds = gathered + more, [*kinds, kind]
    return False


def _follows(
    context: Context, formula: Term, term: Term, extra: list[t.Signed], written: list[Term]
) -> bool:
    polys = [context.normal(part) for part in (term, *(lemma.arg for lemma in extra))]
    facts = _related(context, polys)
    wanted = context.normal(term)
    if (
        isinstance(formula, t.Signed)
        and not extra
        and _is_hopeless(context, wanted, formula, facts)
    ):
        return False
    problem = Problem(context)
    for known in (*extra, *(fact.formula for fact in facts)):
        problem.assume(known)
    problem.notice(term, *written)
    if not problem.shows(formula):
        return False
    for fact in facts:
        context.trace.used(fact.source)
    return True


def _is_hopeless(context: Context, poly: Poly, formula: t.Signed, facts: list[Fact]) -> bool:
    """Saves loading the solver: an identity in free atoms would have cancelled already."""
    if formula.allowed != f.NULL or t.mentions(poly.term, t.Abs, t.Sign, t.Delta, t.Floor):
        return False
    tight = (
        not isinstance(fact.formula, t.Signed) or fact.formula.allowed & f.NULL for fact in facts
    )
    return not any(tight)


def _related(context: Context, polys: list[Poly]) -> list[Fact]:
    """The facts that share an atom with these polynomials, or with such a fact."""
    waiting = dict(_readable(context))
    reached: set[Term] = set()
    found: dict[Term, Hashable] = {}
    new = {atom for poly in polys for atom in _atoms(poly.term)}
    everything = not new
    while (new or everything) and len(found) < _MAX_FACTS:
        reached |= new
        for atom in sorted(new):
            for fact in context.known.instance_signs(atom):
                waiting.setdefault(f.signed(fact.poly.term, fact.signs), fact.source)
        joining = [
            formula
            for formula in waiting
            if formula not in found and (everything or not reached.isdisjoint(_atoms(formula)))
        ]
        found.update((formula, waiting[formula]) for formula in joining[: _MAX_FACTS - len(found)])
        new, everything = {atom for formula in joining for atom in _atoms(formula)} - reached, False
    return [Fact(*pair) for pair in found.items()]


def _atoms(term: Term) -> set[Term]:
    found = set(defined_parts(term))
    return {
        part
        for part in found
        if part.free and not isinstance(part, (t.Add, t.Mul, t.Pow, t.Signed))
    }


def _readable(context: Context) -> Iterator[tuple[Term, Hashable]]:
    """Facts in normal form. A disjunction counts only if all its parts are defined."""
    for fact in list(context.known.signed.values()):
        if len(poly := context.normal(fact.poly.term)) <= _MAX_TERMS and poly.term.free:
            yield f.signed(poly.term, fact.signs), fact.source
    for clause in list(context.known.clauses.values()):
        if (normal := _in_normal_form(context, clause.formula)) is not None and isinstance(
            normal, t.Or
        ):
            yield normal, clause.source


def _in_normal_form(context: Context, formula: Term) -> Term | None:
    if isinstance(formula, t.Signed):
        poly = context.normal(formula.arg)
        return (
            f.signed(poly.term, formula.allowed) if definedness.is_defined(context, poly) else None
        )
    if not isinstance(formula, (t.And, t.Or)):
        return None
    parts = [_in_normal_form(context, part) for part in formula.args]
    readable = [part for part in parts if part is not None]
    if isinstance(formula, t.And):
        return f.both(*readable)
    return f.either(*readable) if len(readable) == len(parts) else None
