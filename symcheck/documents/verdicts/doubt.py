"""Decides whether a counterexample shows a mistake, or only something the page leaves unsaid.

A step is refuted only if it fails at a generic point that meets the page's definitions and facts,
and under every other reasonable reading. Where its symbols may be tied in a way that we cannot
see, one more sign is needed: a slip of sign, number or exponent whose repair gives a proof.
"""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

import sympy
from sympy import Basic
from sympy.core.function import AppliedUndef

from symcheck.checking.step import judge
from symcheck.claim import Claim, Relation
from symcheck.documents.parsing.spelling import latex_of
from symcheck.documents.semantics.facts import Fact
from symcheck.documents.verdicts.alternatives import tacit_assumptions
from symcheck.documents.verdicts.idioms import idiom_in
from symcheck.documents.verdicts.proving import Found, Search, fails, other_choices
from symcheck.documents.verdicts.roles import Standing
from symcheck.documents.verdicts.setting import FAULTS, Choice, Posed, Question
from symcheck.documents.verdicts.ties import Ties
from symcheck.evaluator import Effort, explore
from symcheck.language import build, tree
from symcheck.language.nodes import Diff, Expect
from symcheck.language.notation import Cov, Dot
from symcheck.language.shapes import shape_of
from symcheck.printing import latex
from symcheck.printing import text as printed
from symcheck.report import Verdict
from symcheck.step_limits import guard

Readings = Iterable[tuple[Question, str]]  # each with what sets it apart

_TELLING_SLIP = re.compile(
    r"the sign of|the direction of|the coefficient of|.*\bexponent\b|an extra square"
    r"|(?:a missing|an extra) factor [-−\d/½]+ "
)
_UNSAID = "it fails as it stands, but may rest on something unsaid"


@dataclass(frozen=True)
class Doubt:
    reason: str
    clause: str = ""  # that would settle it


class Trial:
    def __init__(self, search: Search, standing: Standing, note: str = "") -> None:
        """`note` is what the author wrote beside the step."""
        self.setting, self.question = search.setting, search.question
        self.selector, self.standing, self.note = search.selector, standing, note
        self._untested: Doubt | None = None  # an assumption for which no point was found

    def verdict(self, readings: Readings) -> Found | Doubt | None:
        """The refutation; or why there is none, if samples disagree."""
        if self.standing == Standing.PREMISE:
            return None
        try:
            posed = self._posed()
            if self.standing == Standing.DECLARED and not posed.meaning.opaque:
                return Found(judge(posed.claim), posed, self.question)
            if (claim := _without_unknowns(posed.claim)) is None:
                return Doubt("it depends on a function or range that the page does not define")
            ties = Ties(self.selector, posed := replace(posed, claim=claim))
            with guard():
                if not _fails(claim):
                    if not self._all_is_said(ties):
                        return None
                elif reason := ties.strong(self.standing >= Standing.CLAIM):
                    return Doubt(reason, ties.freeing())
                elif doubt := self._objection(ties, readings):
                    return doubt
            return self._refutation(ties)
        except FAULTS:
            return None

    def _posed(self) -> Posed:
        """With each definition unfolded that can be unfolded everywhere in the step."""
        rules = () if self.setting.page.exact else self.selector.closure(plain=True)
        while True:
            posed = self.setting.pose(self.question, Choice(rules))
            left = {symbol.name for symbol in posed.symbols}
            kept = tuple(rule for rule in rules if latex_of(rule.pattern.text) not in left)
            if kept == rules:
                return posed
            rules = kept

    def _all_is_said(self, ties: Ties) -> bool:
        """A step that fails only at some points needs every symbol's range to be stated."""
        stated = self.standing >= Standing.CLAIM and ties.all_ranged
        if not stated or not self.question.is_about_values or ties.rivals():
            return False
        idiom = idiom_in(self.setting, self.question, self.note)
        return not (idiom or ties.weak(self.note) or ties.strong(is_claim=True))

    def _refutation(self, ties: Ties) -> Found | Doubt | None:
        result = judge(ties.posed.claim)
        if result.verdict != Verdict.REFUTED:
            return None
        if result.missing_assumption is not None and not self.question.is_about_values:
            return Doubt(_UNSAID, f"assume {latex(result.missing_assumption)}")
        premise = "it may be a premise, or an equation to solve"
        caution = premise if self.standing == Standing.LIKELY else ties.weak(self.note)
        telling = result.slip and _TELLING_SLIP.match(result.slip.description)
        if caution and not telling and not ties.is_copying_slip():
            return Doubt(caution, ties.freeing())
        if self._untested and not telling:
            return self._untested
        if not telling and not ties.is_unconstrained and (clause := _lost_part(ties.posed.claim)):
            return Doubt(_UNSAID, clause)
        return Found(result, ties.posed, self.question, bool(telling))

    def _objection(self, ties: Ties, readings: Readings) -> Doubt | None:
        """A reasonable reading under which the step is not seen to fail."""
        setting, question, posed, choice = (
            self.setting,
            self.question,
            ties.posed,
            ties.posed.choice,
        )
        if idiom := idiom_in(setting, question, self.note):
            return Doubt(idiom, ties.freeing())
        if _may_be_rounded(posed):
            return Doubt("its decimals may be rounded")
        if choice.rules and self._may_hold(question, Choice()):
            return Doubt("no proof was found")
        for other, difference in readings:
            if self._may_hold(other, choice):
                return Doubt(f"it depends on {difference}: add brackets")
        for other_choice in other_choices(setting, question, choice):
            if self._may_hold(question, other_choice):
                return Doubt(f"it may hold if {other_choice.guess}")
        for base in (2, 10):
            if not _fails(_with_logarithms_to(base, posed.claim)):
                return Doubt(f"its logarithms may be to base {base}")
        for claim, doubt in self._with_more_assumed(ties):
            evidence = explore(claim, Effort.GLANCE, shrink=False) if claim else None
            if claim and evidence and evidence.agreeing:  # one point may agree by chance
                evidence = explore(claim, Effort.RECHECK, shrink=False)
            if evidence and evidence.counterexample:
                continue
            if evidence and evidence.agreeing and evidence.premise_holds:
                return doubt
            if not claim or not _only_bounds(claim.assumptions[len(posed.claim.assumptions) :]):
                self._untested = self._untested or doubt
        return None

    def _with_more_assumed(self, ties: Ties) -> Iterator[tuple[Claim | None, Doubt]]:
        """The step under each thing that it may rest on; None where that cannot be read."""
        posed = ties.posed
        rivals = [fact for fact in ties.rivals() if not self._is_implied(fact, posed.choice)]
        for facts in [(fact,) for fact in rivals] + [tuple(rivals[:3])] * (len(rivals) > 1):
            rules = [rule for f in facts for rule in f.rules[:1] if rule.pattern.kind == "name"]
            rest = tuple(fact for fact in facts if all(rule.fact is not fact for rule in rules))
            choice = Choice((*rules, *posed.choice.rules), rest)
            try:
                claim = self.setting.pose(self.question, choice).claim
            except FAULTS:
                claim = None
            yield claim, Doubt(f"it may follow from {facts[0].source}", ties.freeing())
        for added, clause in tacit_assumptions(self.setting, posed):
            claim = replace(posed.claim, assumptions=posed.claim.assumptions + added)
            yield claim, Doubt(_UNSAID, clause)

    def _is_implied(self, fact: Fact, choice: Choice) -> bool:
        """Whether the definitions in use already make an equation true."""
        if fact.statement.text != "=" or not choice.rules:
            return False
        left, right = fact.statement.parts
        return bool(Search(self.setting, Question(left, Relation.EQ, right)).attempt(choice))

    def _may_hold(self, question: Question, choice: Choice) -> bool:
        try:
            return not _fails(self.setting.pose(question, choice).claim)
        except FAULTS:
            return False


def _fails(claim: Claim) -> bool:
    """An equation gets a second point, since the first may agree by chance."""
    if fails(claim) or claim.relation != Relation.EQ:
        return fails(claim)
    return explore(claim, Effort.RECHECK, shrink=False).counterexample is not None


def _only_bounds(added: tuple[Basic, ...]) -> bool:
    """No point within (0, 1) means that the step is not meant there."""
    return any(isinstance(each, sympy.Lt) for each in added)


def _lost_part(claim: Claim) -> str:
    """That a sum or a product of vectors is 0 or 1, if the step does no more than say so."""
    kept = {*tree.walk(claim.after), claim.before}
    wholes = (sympy.Sum, sympy.MatMul, sympy.Trace, sympy.Determinant, Dot, Expect, Cov)
    lost = [p for p in tree.walk(claim.before) if isinstance(p, wholes) and p not in kept]
    for part in lost[:12]:
        shape = shape_of(part)
        values = [sympy.ZeroMatrix(*shape)] if shape else [sympy.S.Zero, sympy.S.One]
        values += [sympy.Identity(shape[0])] if shape and shape[0] == shape[1] else []
        for value in values:
            simpler = replace(claim, before=tree.rename(claim.before, {part: value}))
            with guard():
                evidence = explore(simpler, Effort.RECHECK, shrink=False)
            if evidence.agreeing and not evidence.counterexample:
                return f"assume {latex(part)} = {latex(value)}"
    return ""


def _with_logarithms_to(base: int, claim: Claim) -> Claim:
    def rebased(line: Basic) -> Basic:
        if not line.has(sympy.log):
            return line
        inner = tree.rebuild(line, map(rebased, line.args))
        return build.divide(inner, sympy.log(base)) if isinstance(line, sympy.log) else inner

    if any(line.has(sympy.exp, Diff, sympy.Integral) for line in (claim.before, claim.after)):
        return claim
    return replace(claim, before=rebased(claim.before), after=rebased(claim.after))


def _may_be_rounded(posed: Posed) -> bool:
    lines = posed.claim.before, posed.claim.after
    if not any(line.has(sympy.Float) for line in lines):
        return False
    try:
        a, b = (float(tree.evaluated(line)) for line in lines)
    except (TypeError, ValueError, OverflowError):
        return True
    return abs(a - b) <= 0.1 * max(abs(a), abs(b)) or max(abs(a), abs(b)) < 0.01


def _without_unknowns(claim: Claim) -> Claim | None:
    """With a symbol for each value of an unknown function; None if it takes a continuum."""
    lines = claim.before, claim.after
    parts = [part for line in lines for part in tree.walk(line)]
    integrals = [p for p in parts if isinstance(p, sympy.Integral) and "min(" in str(p.args[1])]
    inside = {part for integral in integrals for part in tree.walk(integral)}
    calls = [part for part in parts if isinstance(part, AppliedUndef) and part not in inside]
    if not calls and not integrals:
        return claim
    variables = [variable for part in parts for variable in tree.bound_by(part)]
    variables += [part.args[1] for part in parts if isinstance(part, Diff)]
    moving = {s for v in variables for s in tree.free_symbols(v) if s == v or not s.is_integer}
    symbols = {}
    for part in (*calls, *integrals):
        indices = sorted(tree.free_symbols(part) & moving, key=str)
        if len(indices) > 1 or indices and not indices[0].is_integer:
            return None
        title = printed(tree.rename(part, dict.fromkeys(indices, sympy.Symbol("k"))))
        label = sympy.Symbol(title, real=True, positive=part.is_positive or None)
        family = sympy.IndexedBase(label, **label.assumptions0)
        symbols[part] = family[indices[0]] if indices else label
    before, after, *assumptions = (tree.rename(x, symbols) for x in (*lines, *claim.assumptions))
    return Claim(before, claim.relation, after, tuple(assumptions), (), claim.variables)
