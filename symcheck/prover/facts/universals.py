"""Facts about every index, and the indices at which they bear on a term.

Which instances are tried is search. That each lies in its range is checked.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice, product
from typing import TYPE_CHECKING

from symcheck.prover.facts import integers
from symcheck.terms.term import ZERO, Term, sub, substitute, subterms

if TYPE_CHECKING:
    from symcheck.prover.context import Context

_MAX_INSTANCES = 36
_Slot = Hashable  # a place for a subscript, such as the rows of X


@dataclass(frozen=True)
class Universal:
    variables: tuple[Term, ...]
    body: Term
    source: Hashable

    @staticmethod
    def of(formula: Term, source: Hashable) -> Universal:
        variables = []
        while formula.op == "all":
            formula, variable = formula.args
            variables.append(variable)
        return Universal(tuple(variables), formula, source)

    def matches(self, context: Context, term: Term) -> Iterator[dict[Term, Term]]:
        shared = self.body.free & term.free
        if not any(variable.op == "var" for variable in shared):
            return
        options = [self._candidates(context, variable, term) for variable in self.variables]
        if not any(options):
            # A factor that is free of the index, such as a in a·xᵢ > 0, shows at any index.
            if any(variable in shared for variable in _scalar_factors(self.body)):
                options = [[ZERO]] * len(options)
        elif not all(options):
            options = [found or [ZERO] for found in options]
        for values in islice(product(*options), _MAX_INSTANCES):
            chosen = dict(zip(self.variables, values))
            if all(in_range(context, variable, chosen) for variable in self.variables):
                yield chosen

    def _candidates(self, context: Context, variable: Term, term: Term) -> list[Term]:
        found: dict[Term, None] = {}
        patterns = [pair for pair in _subscripts(self.body) if variable in pair[1].free]
        for slot, pattern in patterns:
            offset = sub(pattern, variable)
            if pattern != variable and variable in context.normal(offset).term.free:
                continue
            for other, subscript in _subscripts(term):
                if other == slot and subscript.free <= term.free:
                    found[context.normal(sub(subscript, offset)).term] = None
        if not patterns:
            found.update(dict.fromkeys(sorted(v for v in term.free if v.op == "index")))
        return list(found)


def in_range(context: Context, variable: Term, values: dict[Term, Term]) -> bool:
    if variable.op != "index":
        return False
    value = values[variable]
    if not variable.args:
        return integers.is_integer(context, context.normal(value)) is True
    size = substitute(variable.args[0], values)
    if value.op == "index" and value.args == (size,):
        return True
    return integers.is_subscript(context, context.normal(value), size)


@lru_cache(maxsize=1 << 12)
def _subscripts(term: Term) -> tuple[tuple[_Slot, Term], ...]:
    found: list[tuple[_Slot, Term]] = []
    for part in subterms(term):
        if part.op == "element":
            found += [((_family(part.args[0]), k), s) for k, s in enumerate(part.args[1:])]
        elif part.op == "entry":
            letters = part.args[0].args
            found += [(_family(letters[0]), part.args[1]), (_family(letters[-1]), part.args[2])]
        elif part.op == "apply":
            found += [("apply", arg) for arg in part.args if arg.op != "matrix"]
    return tuple(dict.fromkeys(found))


def _family(owner: Term) -> Hashable:
    while owner.op in ("transposed", "letter", "random"):
        owner = owner.args[0]
    return owner if owner.op == "var" else "matrix"


@lru_cache(maxsize=1 << 10)
def _scalar_factors(body: Term) -> frozenset[Term]:
    """The variables that multiply the whole of a signed term."""
    if body.op in ("signed", "mul", "pow"):
        return frozenset().union(*map(_scalar_factors, body.args))
    return frozenset([body] if body.op == "var" else [])
