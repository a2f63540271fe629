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
from symcheck.terms import term as t
from symcheck.terms.term import ZERO, Term, sub, substitute, subterms

if TYPE_CHECKING:
    from symcheck.prover.context import Context

_MAX_INSTANCES = 36
_Slot = Hashable  # a place for a subscript, such as the rows of X


@dataclass(frozen=True)
class Universal:
    variables: tuple[t.Variable, ...]
    body: Term
    source: Hashable

    @staticmethod
    def of(formula: Term, source: Hashable) -> Universal:
        variables = []
        while isinstance(formula, t.All):
            variables.append(formula.variable)
            formula = formula.body
        return Universal(tuple(variables), formula, source)

    @property
    def finite_indices(self) -> tuple[t.Index, ...]:
        """The variables, if each has a finite range; else none."""
        found = (k for k in self.variables if isinstance(k, t.Index) and k.size != t.INFINITY)
        return indices if len(indices := tuple(found)) == len(self.variables) else ()

    def matches(self, context: Context, term: Term) -> Iterator[dict[Term, Term]]:
        shared = self.body.free & term.free
        if not any(isinstance(variable, t.Var) for variable in shared):
            return
        options = [self._candidates(context, variable, term) for variable in self.variables]
        if not any(options):
            # A factor that is free of the index, such as a in a·xᵢ > 0, shows at any index.
            if any(variable in shared for variable in _scalar_factors(self.body)):
                options = [[ZERO]] * len(options)
        elif not all(options):
            options = [found or [ZERO] for found in options]
        for values in islice(product(*options), _MAX_INSTANCES):
            chosen: dict[Term, Term] = dict(zip(self.variables, values))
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
            found.update(dict.fromkeys(sorted(v for v in term.free if isinstance(v, t.Whole))))
        return list(found)


def in_range(context: Context, variable: Term, values: dict[Term, Term]) -> bool:
    if not isinstance(variable, t.Whole):
        return False
    value = values[variable]
    if not isinstance(variable, t.Index):
        return integers.is_integer(context, context.normal(value)) is True
    size = substitute(variable.size, values)
    if isinstance(value, t.Whole) and value.args == (size,):
        return True
    return integers.is_subscript(context, context.normal(value), size)


@lru_cache(maxsize=1 << 12)
def _subscripts(term: Term) -> tuple[tuple[_Slot, Term], ...]:
    found: list[tuple[_Slot, Term]] = []
    for part in subterms(term):
        if isinstance(part, t.Element):
            found += [((_family(part.symbol), k), s) for k, s in enumerate(part.subscripts)]
        elif isinstance(part, t.Entry):
            letters = part.word.letters
            found += [(_family(letters[0]), part.row), (_family(letters[-1]), part.column)]
        elif isinstance(part, t.Apply):
            found += [(t.Apply, arg) for arg in part.args if not isinstance(arg, t.Matrix)]
    return tuple(dict.fromkeys(found))


def _family(owner: Term) -> Hashable:
    match owner:
        case t.Transposed(inner) | t.Letter(inner) | t.Random(inner):
            return _family(inner)
    return owner if isinstance(owner, t.Var) else t.Matrix


@lru_cache(maxsize=1 << 10)
def _scalar_factors(body: Term) -> frozenset[Term]:
    """The variables that multiply the whole of a signed term."""
    if isinstance(body, (t.Signed, t.Mul, t.Pow)):
        return frozenset().union(*map(_scalar_factors, body.args))
    return frozenset([body] if isinstance(body, t.Var) else [])
