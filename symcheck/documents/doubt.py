"""Decides whether a counterexample shows a mistake, or only something the page leaves unsaid.

A step is refuted only if it fails at a generic point that meets the page's definitions and facts,
and under every other reasonable reading. Where its symbols may be related in a way that we cannot
see, one more sign is needed: a slip of sign, number or exponent whose repair gives a proof.
"""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from enum import IntEnum
from itertools import islice

import sympy
from sympy import Basic
from sympy.core.function import AppliedUndef

from symcheck.checking.step import judge
from symcheck.claim import Claim, Relation
from symcheck.documents import cues
from symcheck.documents.alternatives import tacit_assumptions
from symcheck.documents.facts import Fact, Rule
from symcheck.documents.idioms import idiom_in
from symcheck.documents.kinds import is_capital
from symcheck.documents.proving import Found, Search, fails, other_choices
from symcheck.documents.randomness import has_moments
from symcheck.documents.setting import FAULTS, Choice, Posed, Question
from symcheck.documents.spelling import GREEK, latex_of
from symcheck.documents.syntax import free_names, letter_of, marks_of, stem_of, walk
from symcheck.documents.vocabulary import shown
from symcheck.evaluator import Effort, explore
from symcheck.language import build, tree
from symcheck.language.nodes import Diff, Expect
from symcheck.language.notation import Cov, Var
from symcheck.printing import latex
from symcheck.printing import text as printed
from symcheck.report import Verdict
from symcheck.running.watchdog import guard

_TELLING_SLIPS = re.compile(
    r"the sign of|the coefficient of|.*\bexponent\b|a missing factor [-−\d]"
)
_TELLING_SLIPS = re.compile(_TELLING_SLIPS.pattern + r"|an extra factor [-−\d/]+ |an extra square")
_RIVAL_FACTS = 8


class Standing(IntEnum):
    """How surely the author claims that a step is an identity."""

    PREMISE = 0
    LIKELY = 1  # only a telling slip refutes it
    CLAIM = 2
    DECLARED = 3  # every symbol is declared free


@dataclass(frozen=True)
class Doubt:
    reason: str
    clause: str = ""  # that would settle it


class Trial:
    def __init__(self, search: Search, standing: Standing, note: str = "") -> None:
        self.search, self.setting, self.question = search, search.setting, search.question
        self.selector, self.vocabulary = search.selector, search.setting.vocabulary
        self.standing, self.note = standing, note
        self.rules: tuple[Rule, ...] = ()

    def verdict(self, readings: Iterable[tuple[Question, str]]) -> Found | Doubt | None:
        """The refutation, or why there is none although samples disagree."""
        if self.standing == Standing.PREMISE:
            return None
        try:
            posed = self._posed()
            claim = _without_unknowns(posed.claim) if posed.meaning.opaque else posed.claim
            if claim is None:
                return Doubt("it depends on a function or range that the page does not define")
            posed = replace(posed, claim=claim)
            if self.standing == Standing.DECLARED and not posed.meaning.opaque:
                return self._judged(posed, None)
            with guard():
                generic = fails(claim)
                untied = self._untied(posed) if generic else None
                doubt = untied or generic and self._objection(posed, readings)
            if not generic:
                return self._if_declared(posed)
            return doubt or self._judged(posed, self._caution(posed))
        except FAULTS:
            return None

    def _posed(self) -> Posed:
        """With each definition unfolded that can be unfolded everywhere in the step."""
        rules = () if self.setting.page.exact else self.selector.closure(plain=True)
        while True:
            posed = self.setting.pose(self.question, Choice(rules))
            left = {stem_of(key) for key in posed.meaning.keys}
            kept = tuple(r for r in rules if r.pattern.kind == "call" or r.pattern.text not in left)
            if kept == rules:
                self.rules = rules
                return posed
            rules = kept

    def _if_declared(self, posed: Posed) -> Found | Doubt | None:
        """A step that fails only at some points needs every symbol's range to be stated."""
        keys = [key for key in posed.meaning.keys if key not in self.vocabulary.indices]
        if self.standing < Standing.CLAIM or posed.meaning.opaque or self._untied(posed):
            return None
        if not all(map(self._is_stated, keys)) or self._caution(posed) or self._rivals():
            return None
        if self.question.is_about_values and not idiom_in(self.setting, self.question, self.note):
            return self._judged(posed, None)
        return None

    def _judged(self, posed: Posed, caution: Doubt | None) -> Found | Doubt | None:
        result = judge(posed.claim)
        if result.verdict != Verdict.REFUTED:
            return (
                Found(result, posed, self.question) if self.standing == Standing.DECLARED else None
            )
        if result.missing_assumption is not None and not self.question.is_about_values:
            if self.standing != Standing.DECLARED:
                clause = f"assume {latex(result.missing_assumption)}"
                return Doubt("it fails as it stands, but may rest on something unsaid", clause)
        telling = result.slip and _TELLING_SLIPS.match(result.slip.description)
        if caution and not telling and not self._is_copying_slip(posed):
            return caution
        return Found(result, posed, self.question)

    def _objection(self, posed: Posed, readings: Iterable[tuple[Question, str]]) -> Doubt | None:
        """A reasonable reading under which the step is not seen to fail."""
        setting, question, choice = self.setting, self.question, posed.choice
        if idiom := idiom_in(setting, question, self.note):
            return Doubt(idiom, self._freeing(posed))
        if any(
            part.is_Float
            for line in (posed.claim.before, posed.claim.after)
            for part in tree.walk(line)
        ):
            if posed.symbols or _agree_roughly(posed.claim):
                return Doubt("its decimals may be rounded")
        if choice.rules and self._may_hold(question, Choice()):
            return Doubt("no proof was found")
        for other, difference in readings:
            if self._may_hold(other, choice):
                return Doubt(f"it depends on {difference}: add brackets")
        for other_choice in other_choices(setting, question, choice):
            if self._may_hold(question, other_choice):
                return Doubt(f"it may hold if {other_choice.guess}")
        rivals = [fact for fact in self._rivals() if not self._is_implied(fact, choice)]
        for facts in [(fact,) for fact in rivals] + [tuple(rivals[:3])] * (len(rivals) > 1):
            if self._may_hold(question, replace(choice, assumed=facts), unreadable=True):
                return Doubt(f"it may follow from {facts[0].source}", self._freeing(posed))
        for base in (2, 10):
            rebased = _with_logarithms_to(base, posed.claim)
            if rebased != posed.claim and not fails(rebased):
                return Doubt(f"its logarithms may be to base {base}")
        for assumptions, clause in tacit_assumptions(setting, posed):
            claim = replace(posed.claim, assumptions=posed.claim.assumptions + assumptions)
            if _may_rescue(claim, assumptions):
                return Doubt("it fails as it stands, but may rest on something unsaid", clause)
        return None

    def _is_implied(self, fact: Fact, choice: Choice) -> bool:
        """Whether the definitions in use already make an equation true."""
        if fact.statement.text != "=" or not choice.rules:
            return False
        left, right = fact.statement.parts
        return bool(Search(self.setting, Question(left, Relation.EQ, right)).attempt(choice))

    def _may_hold(self, question: Question, choice: Choice, unreadable: bool = False) -> bool:
        try:
            claim = self.setting.pose(question, choice).claim
        except FAULTS:
            return unreadable
        return not fails(claim)

    def _rivals(self) -> list[Fact]:
        """The page's premises about the step's symbols alone, even those that have expired."""
        selector, rules = self.selector, self.rules
        symbols = selector.symbols(()) | selector.symbols(rules)
        used = {rule.fact for rule in rules}
        averages = has_moments(*self.question.sides, *(rule.value for rule in rules))
        holding = set(self.setting.facts())
        chains = {fact.chain for fact in used}

        def is_rival(fact: Fact) -> bool:
            if fact.proof is not None or fact in used or fact.chain in chains and fact.chain:
                return False
            if has_moments(fact.statement) and not averages:
                return False
            if fact.statement.text != "=" and fact in holding:
                return False  # it is among the claim's assumptions
            own = selector.unfolded(fact.statement, ()).symbols
            unfolded = selector.unfolded(fact.statement, rules).symbols
            names = self.setting.names_of(fact.statement)
            if not own:
                return names <= _names(self.question)
            return own <= symbols or unfolded <= symbols

        facts = (*self.setting.afterthoughts(), *reversed(self.setting.known.facts[-200:]))
        return list(islice(filter(is_rival, facts), _RIVAL_FACTS))

    def _is_stated(self, key: str) -> bool:
        """Whether the page says what a symbol ranges over."""
        said = (self.vocabulary.said(key), self.vocabulary.said(stem_of(key)))
        if any("random" in each.flags for each in said):
            return False
        ranged = any(
            self.setting.names_of(fact.statement) == {stem_of(key)} and fact.statement.text != "="
            for fact in self.setting.facts()
        )
        return ranged or key in self.vocabulary.size_names or any(each.is_ranged for each in said)

    def _is_derived(self, key: str) -> bool:
        """Whether a name suggests a value that is computed from others, such as β̂ or RSS."""
        if "free" in self.vocabulary.said(stem_of(key)).flags or key.endswith(")"):
            return False
        letter, script = letter_of(key), re.split("[_^]", stem_of(key) + "_", maxsplit=1)[1][:-1]
        marked = {"hat", "bar", "tilde"} & {*marks_of(key)} or "*" in key or "'" in key
        return bool(
            marked or len(letter) > 1 and letter not in GREEK or script and not script.isdecimal()
        )

    def _untied(self, posed: Posed) -> Doubt | None:
        """A symbol that comes or goes has been given a value, unless the page leaves it free."""
        if _shifts_subscripts(self.question):
            return Doubt("it may rest on a recurrence", self._freeing(posed))
        lonely = sorted(self._lonely(posed), key=str)
        stated = {latex_of(stem_of(key)) for key in posed.meaning.keys if self._is_stated(key)}
        equates = cues.EQUATING.search(self.setting.block.lead) or posed.claim.after.is_Number
        unstated = {symbol.name for symbol in posed.symbols if not symbol.is_integer} - stated
        loose = equates or self.standing == Standing.LIKELY or unstated or posed.meaning.used
        if not lonely or not loose or self._is_copying_slip(posed):
            return None
        texts = (text if len(text) < 25 else "an unknown quantity" for text in map(printed, lonely))
        names = ", ".join(dict.fromkeys(texts))
        return Doubt(f"{names}, on one side only, may be tied to the rest", self._freeing(posed))

    def _caution(self, posed: Posed) -> Doubt | None:
        """A reason to think that the step's symbols are related in a way that we cannot see."""
        freeing, block = self._freeing(posed), self.setting.block
        if self.standing == Standing.LIKELY:
            return Doubt("it may be a premise, or an equation to solve", freeing)
        derived = [key for key in sorted(posed.meaning.keys) if self._is_derived(key)]
        titles = {symbol.name for symbol in posed.symbols}
        if derived := [key for key in derived if latex_of(stem_of(key)) in titles]:
            return Doubt(f"the page does not define {', '.join(map(shown, derived))}", freeing)
        means = [_means(line) for line in (posed.claim.before, posed.claim.after)]
        if means[0] != means[1]:
            return Doubt("it may rest on the distribution of its random symbols")
        if cues.REASONING.search(f"{block.lead} {block.trail}") or re.search("[a-z]{3}", self.note):
            return Doubt("the text gives a reason that could not be read", freeing)
        if self._mixes_rows_and_matrix(posed):
            return Doubt("its vectors may be the columns of its matrix")
        return None

    def _mixes_rows_and_matrix(self, posed: Posed) -> bool:
        keys = posed.meaning.keys
        capitals = {letter_of(key) for key in keys if is_capital(key) and "[" not in key}
        return any(
            "[" in key and not is_capital(key) and key[0].upper() in capitals for key in keys
        )

    def _lonely(self, posed: Posed) -> Iterator[Basic]:
        """The symbols that one side truly depends on, and the other lacks."""
        written = [self.selector.unfolded(side, ()).symbols for side in self.question.sides]
        sized = len(_names(self.question) & self.vocabulary.size_names) > 1
        if written[0] == written[1] and not posed.meaning.opaque and not sized:
            return
        lines = posed.claim.before, posed.claim.after
        own = {latex_of(stem_of(key)) for key in (*posed.meaning.keys, *self.vocabulary.size_names)}
        own |= {size.name for size in self.vocabulary.unnamed_sizes}
        sizes = {symbol for symbol in posed.symbols if symbol.is_integer and symbol.is_positive}
        for line, other in (lines, lines[::-1]):
            for symbol in tree.free_symbols(line) - tree.free_symbols(other):
                if (
                    symbol.name in self.vocabulary.indices
                    or sizes == {symbol}
                    and symbol.name in own
                ):
                    continue
                if symbol in sizes or symbol.name not in own:
                    yield symbol
                    continue
                value = build.minus(*line.args) if isinstance(line, sympy.Eq) else line
                moved = tree.rename(value, {symbol: tree.fresh_like(symbol)})
                same = Claim(value, Relation.EQ, moved, posed.claim.assumptions)
                if not isinstance(value, sympy.Expr) or not _agrees(same):
                    yield symbol

    def _is_copying_slip(self, posed: Posed) -> bool:
        """One term written twice, in place of two that differ only in their labels."""
        after = self.question.after
        terms = after.parts if after.kind == "sum" else ()
        twice = any(term.parts and terms.count(term) == 2 for term in terms)
        if not twice or not self.question.is_about_values:
            return False
        lost = tree.free_symbols(posed.claim.before) - tree.free_symbols(posed.claim.after)
        kept = {_unlabelled(symbol) for symbol in tree.free_symbols(posed.claim.after)}
        new = tree.free_symbols(posed.claim.after) - tree.free_symbols(posed.claim.before)
        return bool(lost) and not new and all(_unlabelled(symbol) in kept for symbol in lost)

    def _freeing(self, posed: Posed) -> str:
        keys = (key for key in sorted(posed.meaning.keys) if not key.endswith(")"))
        fixed = self.vocabulary.indices | self.vocabulary.size_names
        names = dict.fromkeys(latex_of(stem_of(key)) for key in keys if key not in fixed)
        return f"{', '.join(names)} free" if names and not posed.meaning.opaque else ""


def _names(question: Question) -> set[str]:
    return {part.text for side in question.sides for part in walk(side) if part.kind == "name"}


def _shifts_subscripts(question: Question) -> bool:
    """As from xₜ₊₁ to xₜ and xₜ₋₁, where no sum runs over t."""
    free = free_names(question.before) | free_names(question.after)
    sides = (walk(side) for side in question.sides)
    a, b = ({p for p in parts if p.kind == "element" and free_names(p) <= free} for parts in sides)
    shifted = any(script.kind == "sum" for element in a | b for script in element.parts)
    return a != b and shifted and not any(p.kind == "big" for p in walk(question.before))


def _unlabelled(symbol: Basic) -> str:
    return re.sub(r"[\d₀-₉]+", "", symbol.name)


def _means(line: Basic) -> set[Basic]:
    return {part for part in tree.walk(line) if isinstance(part, Expect | Var | Cov)}


def _agrees(claim: Claim) -> bool:
    evidence = explore(claim, Effort.RECHECK, shrink=False)
    return evidence.agreeing > 0 and not evidence.counterexample


def _may_rescue(claim: Claim, added: tuple[Basic, ...]) -> bool:
    """Whether a claim stops failing once more is assumed, and not for want of any point at all."""
    evidence = explore(claim, Effort.GLANCE, shrink=False)
    if evidence.counterexample:
        return False
    bounds = any(isinstance(each, sympy.Lt) for each in added)
    bounds |= all(isinstance(each, sympy.Gt) for each in added) and not evidence.witness
    return evidence.witness and evidence.premise_holds or not bounds


def _with_logarithms_to(base: int, claim: Claim) -> Claim:
    def rebased(line: Basic) -> Basic:
        if not line.has(sympy.log):
            return line
        inner = tree.rebuild(line, map(rebased, line.args))
        return build.divide(inner, sympy.log(base)) if isinstance(line, sympy.log) else inner

    natural = any(line.has(sympy.exp, Diff, sympy.Integral) for line in (claim.before, claim.after))
    return (
        claim
        if natural
        else replace(claim, before=rebased(claim.before), after=rebased(claim.after))
    )


def _agree_roughly(claim: Claim) -> bool:
    try:
        a, b = (float(tree.evaluated(line)) for line in (claim.before, claim.after))
    except (TypeError, ValueError, OverflowError):
        return True
    return abs(a - b) <= 0.1 * max(abs(a), abs(b)) or max(abs(a), abs(b)) < 0.01


def _without_unknowns(claim: Claim) -> Claim | None:
    """With a symbol for each value of an unknown function; None if its argument varies."""
    lines = [claim.before, claim.after]
    values = {}
    for part in (part for line in lines for part in tree.walk(line)):
        ranged = isinstance(part, sympy.Integral) and "min(" in str(part.args[1][1])
        if ranged or isinstance(part, AppliedUndef):
            values[part] = part
    if not values:
        return claim
    varying = set()
    for part in (part for line in lines for part in tree.walk(line)):
        own = (*tree.bound_by(part), *(part.args[1:2] if isinstance(part, Diff) else ()))
        varying |= {symbol for variable in own for symbol in tree.free_symbols(variable)}
    replacements = {}
    for part in values:
        if any(not s.is_integer or not s.is_positive for s in tree.free_symbols(part) & varying):
            if not isinstance(part, sympy.Integral):
                if any(part in tree.walk(o) for o in values if isinstance(o, sympy.Integral)):
                    continue
                return None
        flags = {"positive": True} if part.is_positive else {"real": True}
        replacements[part] = sympy.Symbol(printed(part), **flags)
    before, after = (tree.rename(line, replacements) for line in lines)
    assumptions = tuple(tree.rename(line, replacements) for line in claim.assumptions)
    return replace(claim, before=before, after=after, assumptions=assumptions, defined=())
