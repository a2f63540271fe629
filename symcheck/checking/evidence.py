"""What samples say about a claim, also where it holds an integral, series, limit or extremum.

Samples cannot give those a value. The prover must show that they exist, and gives their closed
forms. It may need more assumptions for that, which is harmless: a witness or a counterexample
under more assumptions is still one.
"""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property

import sympy
from sympy import Basic, Expr, IndexedBase, S, Symbol
from sympy.core.function import AppliedUndef

from symcheck.claim import Claim
from symcheck.evaluator import Effort, Evidence, explore
from symcheck.language import nodes, notation
from symcheck.language.tree import bound_by, free_symbols, raw, rebuild, walk
from symcheck.prover.closed import closed


def _is_analytic(node: Basic) -> bool:
    if isinstance(node, sympy.Sum | sympy.Product):
        return node.args[1][2] is S.Infinity
    return isinstance(node, sympy.Integral | sympy.Limit | nodes.Maximum | nodes.Minimum)


def _analytic_parts(line: Basic) -> list[Basic]:
    return [part for part in walk(line) if _is_analytic(part)]


class Sampling:
    """Samples one claim."""

    def __init__(self, claim: Claim, shrink: bool) -> None:
        self.claim, self.shrink = claim, shrink
        self.lines = (*claim.defined, claim.before, claim.after)
        self.analytic = [part for line in self.lines for part in _analytic_parts(line)]
        self.refuted = claim  # the form of the claim that a counterexample was found for

    def explore(self, effort: Effort) -> Evidence:
        """`assumed_defined` stays set only if nothing shows that these values ever exist."""
        found = None
        for variant in self._variants:
            evidence = explore(variant, effort, self.shrink)
            if evidence.counterexample:
                self.refuted = variant
                return evidence
            if evidence.witness and not found:
                undefined = (
                    evidence.undefined if variant.assumptions == self.claim.assumptions else None
                )
                found = replace(evidence, assumed_defined=False, undefined=undefined)
        if found and not any(isinstance(part, nodes.Extremum) for part in self.analytic):
            return found
        own = explore(self.claim, effort, self.shrink)
        if found and not own.counterexample:
            return found
        # Some choice of an undefined function makes an integral of it converge.
        doubtful = any(not part.has(AppliedUndef) for part in self.analytic)
        return replace(own, assumed_defined=own.assumed_defined and doubtful)

    @cached_property
    def _variants(self) -> list[Claim]:
        for extra in self._restrictions() if self.analytic else ():
            assumptions = (*self.claim.assumptions, *extra)
            try:
                *defined, before, after = (self._closed(line, assumptions) for line in self.lines)
            except _NotShown:
                continue
            changes = {"before": before, "after": after, "defined": tuple(defined)}
            return [replace(self.claim, assumptions=assumptions, **changes)]
        return []

    def _restrictions(self) -> Iterator[tuple[Basic, ...]]:
        yield ()
        symbols = sorted({s for part in self.analytic for s in free_symbols(part)}, key=str)
        plain = [s for s in symbols if isinstance(s, Symbol) and not nodes.is_random(s)]
        if not plain:
            return
        for low, high in ((0, None), (0, 1), (2, None), (None, 0), (-1, 0)):
            ends = ((sympy.Gt, low), (sympy.Lt, high))
            yield tuple(
                raw(relation, symbol, S(end))
                for symbol in plain
                if not symbol.is_integer and not (high == 0 and symbol.is_nonnegative)
                for relation, end in ends
                if end is not None
            )
        for values in (range(1, len(plain) + 1), range(len(plain), 0, -1)):
            yield tuple(raw(sympy.Eq, symbol, S(value)) for symbol, value in zip(plain, values))

    def _closed(self, node: Basic, assumptions: tuple[Basic, ...]) -> Basic:
        if isinstance(node, IndexedBase | nodes.ArgExtremum) or not _analytic_parts(node):
            return node
        opaque = bound_by(node) or isinstance(node, nodes.Diff | nodes.AsMatrix | nodes.Expect)
        if isinstance(node, notation.Named):
            return self._closed(node.args[0], assumptions)
        if not opaque and not isinstance(node, notation.Notation):
            return rebuild(node, (self._closed(arg, assumptions) for arg in node.args))
        if not isinstance(node, Expr) or not (result := closed(node, self.lines, assumptions)):
            raise _NotShown
        return node if result.form is None else result.form


class _NotShown(Exception):
    """It could not be shown that a value exists."""
