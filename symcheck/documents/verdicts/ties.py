"""Signs that the symbols of a failing step are tied to each other in a way that we cannot see."""

import re
from collections.abc import Iterator
from functools import cached_property
from itertools import islice

import sympy
from sympy import Basic

from symcheck.claim import Claim, Relation
from symcheck.documents.parsing import cues
from symcheck.documents.parsing.spelling import GREEK, latex_of
from symcheck.documents.parsing.syntax import free_names, letter_of, marks_of, stem_of, walk
from symcheck.documents.semantics.facts import Fact
from symcheck.documents.symbols.kinds import is_capital
from symcheck.documents.symbols.randomness import has_moments
from symcheck.documents.symbols.vocabulary import shown
from symcheck.documents.verdicts.selection import Selector
from symcheck.documents.verdicts.setting import Posed
from symcheck.evaluator import Effort, explore
from symcheck.language import build, tree
from symcheck.language.nodes import Expect
from symcheck.language.notation import Cov, Var
from symcheck.printing import text as printed

_RIVAL_FACTS = 8
_CONSTRAINTS = re.compile(
    r"ortho|perpendicular|sums? to|add up|constrain|feasib|unit|normali[sz]|probabilit|one-hot"
    r"|eigen|optim|residual|cent(?:e?r)ed|正交|约束"
)
_LAWS = re.compile(
    r"distribut|gauss|normal|bernoulli|binomial|poisson|uniform|exponential|indicator|binary"
    r"|independen|uncorrelat|i\.?i\.?d|zero|unit|cent(?:e?r)ed|standard|white|unbiased|noise|error"
    r"|symmetric|constant|[一-鿿]"
)


class Ties:
    def __init__(self, selector: Selector, posed: Posed) -> None:
        self.selector, self.posed, self.question = selector, posed, selector.question
        self.setting, self.vocabulary = selector.setting, selector.setting.vocabulary
        self.lines = posed.claim.before, posed.claim.after
        parts = (part for side in self.question.sides for part in walk(side))
        self._names = {part.text for part in parts if part.kind == "name"}

    def strong(self, is_claim: bool) -> str:
        """A symbol that comes or goes has been given a value, unless the page leaves it free."""
        if self._shifts_subscripts():
            return "it may rest on a recurrence"
        if means := [key for key in self._undefined if "bar" in marks_of(key)]:
            return f"the page does not define {', '.join(map(shown, means))}"
        lonely = sorted(self._lonely(), key=str)
        equates = cues.EQUATING.search(self.setting.block.lead) or self.lines[1].is_Number
        free = is_claim and self.is_unconstrained and not equates and not self.posed.meaning.used
        if not lonely or free or self.is_copying_slip():
            return ""
        texts = (text if len(text) < 25 else "an unknown quantity" for text in map(printed, lonely))
        return f"{', '.join(dict.fromkeys(texts))}, on one side only, may be tied to the rest"

    def weak(self, note: str) -> str:
        """One that a telling slip outweighs."""
        block, keys = self.setting.block, self.posed.meaning.keys
        if undefined := self._undefined:
            return f"the page does not define {', '.join(map(shown, undefined))}"
        means = [
            {part for part in tree.walk(line) if isinstance(part, Expect | Var | Cov)}
            for line in self.lines
        ]
        if means[0] != means[1] and not self._has_any_distribution():
            return "it may rest on the distribution of its random symbols"
        if cues.REASONING.search(f"{block.lead} {block.trail}") or re.search(r"\w{3}", note):
            return "the text gives a reason that could not be read"
        if self.posed.meaning.opaque and any(line.has(sympy.Sum) for line in self.lines):
            return "it sums a function that the page does not define"
        capitals = {letter_of(key) for key in keys if is_capital(key) and "[" not in key}
        if any("[" in key and key[0].islower() and key[0].upper() in capitals for key in keys):
            return "its vectors may be the columns of its matrix"
        return ""

    @property
    def all_ranged(self) -> bool:
        """Whether the page says what each symbol ranges over."""
        vocabulary, setting = self.vocabulary, self.setting
        bounds = (fact.statement for fact in setting.facts() if fact.statement.text != "=")
        bounded = {min(names) for names in map(setting.names_of, bounds) if len(names) == 1}

        def is_ranged(key: str) -> bool:
            said = (vocabulary.said(key), vocabulary.said(stem_of(key)))
            stated = stem_of(key) in bounded or any(each.is_ranged for each in said)
            return stated and not any("random" in each.flags for each in said)

        keys = self.posed.meaning.keys - vocabulary.indices - vocabulary.size_names
        return not self.posed.meaning.opaque and all(map(is_ranged, keys))

    @property
    def is_unconstrained(self) -> bool:
        """Whether each symbol has a range, and no word near it speaks of a constraint."""
        page, block = self.setting.page, self.setting.block
        texts = (page.words_about(stem_of(key), block) for key in self.posed.meaning.keys)
        return self.all_ranged and not any(map(_CONSTRAINTS.search, texts))

    def rivals(self) -> list[Fact]:
        """The page's premises about the step's symbols alone, even those that have expired."""
        selector, setting, rules = self.selector, self.setting, self.posed.choice.rules
        symbols = selector.symbols(()) | selector.symbols(rules)
        used, holding = {rule.fact for rule in rules}, set(setting.facts())
        chains = {fact.chain for fact in used} - {None}
        averages = has_moments(*self.question.sides, *(rule.value for rule in rules))

        def is_rival(fact: Fact) -> bool:
            statement = fact.statement
            assumed = statement.text != "=" and fact in holding
            if fact.proof is not None or fact in used or fact.chain in chains or assumed:
                return False
            if has_moments(statement) and not averages:
                return False
            if own := selector.unfolded(statement, ()).symbols:
                return own <= symbols or selector.unfolded(statement, rules).symbols <= symbols
            return setting.names_of(statement) <= self._names

        facts = (*setting.afterthoughts(), *reversed(setting.known.facts[-200:]))
        return list(islice(filter(is_rival, facts), _RIVAL_FACTS))

    def is_copying_slip(self) -> bool:
        """One term written twice, in place of two that differ only in their numbers."""
        terms = self.question.after.parts if self.question.after.kind == "sum" else ()
        if not any(term.parts and terms.count(term) == 2 for term in terms):
            return False
        old, new = map(tree.free_symbols, self.lines)
        kept = set(map(_unnumbered, new))
        return new < old and all(_unnumbered(symbol) in kept for symbol in old - new)

    def freeing(self) -> str:
        """The clause that denies every tie."""
        keys = self.posed.meaning.keys - self.vocabulary.indices - self.vocabulary.size_names
        names = dict.fromkeys(latex_of(stem_of(key)) for key in sorted(keys) if key[-1] != ")")
        return f"{', '.join(names)} free" if names and not self.posed.meaning.opaque else ""

    def _has_any_distribution(self) -> bool:
        """Whether the page calls the symbols random, and says no more of them."""
        page, drawn = self.setting.page, self.vocabulary.random & self.posed.meaning.keys
        stated = all(self.vocabulary.said(key).stated for key in drawn)
        laws = (s for b in page.blocks.values() for s in b.statements if r"\sim" in s.relations)
        return bool(drawn) and stated and not any(laws) and not _LAWS.search(page.text)

    @cached_property
    def _undefined(self) -> list[str]:
        """The derived names that have no definition, and that the error depends on."""
        before, after = self.lines
        gap = build.minus(before, after) if self.question.relation == Relation.EQ else None
        return [
            key
            for key in filter(self._is_derived, sorted(self.posed.meaning.keys))
            for symbol in self.posed.symbols
            if symbol.name == latex_of(stem_of(key))
            and (gap is None or not self._cancels(symbol, gap))
        ]

    def _is_derived(self, key: str) -> bool:
        """Whether a name suggests a value that is computed from others, such as β̂ or RSS."""
        stem, letter = stem_of(key), letter_of(key)
        if "free" in self.vocabulary.said(stem).flags or key.endswith(")"):
            return False
        marked = {"hat", "bar", "tilde", "dot", "Delta"} & {*marks_of(key)}
        word = len(letter) > 1 and letter not in GREEK
        return bool(marked or word or re.search(r"'|[_^].*\D", stem))

    def _lonely(self) -> Iterator[Basic]:
        """The symbols that one side truly depends on, and the other lacks."""
        vocabulary, posed = self.vocabulary, self.posed
        before, after = self.selector.sides(())
        sized = len(self._names & vocabulary.size_names) > 1
        if before == after and not posed.meaning.opaque and not sized:
            return
        own = {latex_of(stem_of(key)) for key in (*posed.meaning.keys, *vocabulary.size_names)}
        own |= {size.name for size in vocabulary.unnamed_sizes}
        sizes = {symbol for symbol in posed.symbols if symbol.is_integer and symbol.is_positive}
        for line, other in (self.lines, self.lines[::-1]):
            for symbol in tree.free_symbols(line) - tree.free_symbols(other):
                if symbol.name not in own or symbol in sizes and len(sizes) > 1:
                    yield symbol
                elif symbol not in sizes and symbol.name not in vocabulary.indices:
                    yield from [symbol] * (not self._cancels(symbol, line))

    def _cancels(self, symbol: Basic, line: Basic) -> bool:
        value = build.minus(*line.args) if isinstance(line, sympy.Eq) else line
        if not isinstance(value, sympy.Expr):
            return False
        moved = tree.rename(value, {symbol: tree.fresh_like(symbol)})
        same = Claim(value, Relation.EQ, moved, self.posed.claim.assumptions)
        evidence = explore(same, Effort.RECHECK, shrink=False)
        return evidence.agreeing > 0 and not evidence.counterexample

    def _shifts_subscripts(self) -> bool:
        """As from xₜ₊₁ to xₜ and xₜ₋₁, where no sum runs over t."""
        before, after = self.question.sides
        a, b = ({part for part in walk(side) if part.kind == "element"} for side in (before, after))
        scripts = (script for element in a | b for script in element.parts)
        free = free_names(before) | free_names(after)
        shifted = any(script.kind == "sum" and free_names(script) <= free for script in scripts)
        return a != b and shifted and not any(part.kind == "big" for part in walk(before))


def _unnumbered(symbol: Basic) -> str:
    return re.sub(r"[\d₀-₉]+", "", symbol.name)
