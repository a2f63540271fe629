"""The assumptions that authors forget to state, for the symbols of one claim.

A ladder lists things to assume of one symbol, from the weakest to the strongest. A family holds
ladders whose strongest rungs can be assumed together, so that one test can rule them all out.
"""

from collections.abc import Iterator
from functools import cached_property
from itertools import combinations, islice

import sympy
from sympy import Basic, Dummy, Eq, Expr, Ge, Gt, Le, Ne, Q, S, Symbol, symbols
from sympy.assumptions import AppliedPredicate
from sympy.matrices.expressions.matexpr import MatrixElement

from symcheck.claim import Claim, Relation
from symcheck.diagnosis.edits import symbols_of
from symcheck.diagnosis.sites import Site, sites
from symcheck.language import build, notation
from symcheck.language.nodes import Diff, Independent, is_random, positive_semidefinite
from symcheck.language.shapes import same_shape, same_size, shape_of
from symcheck.language.tree import free_symbols, raw, walk

Ladder = tuple[Basic, ...]
Family = list[Ladder]

MAX_SIDES = 4
_INEQUALITIES = (Relation.LE, Relation.LT, Relation.GE, Relation.GT)
_ORDERINGS = (sympy.Le, sympy.Lt, Ge, Gt)
_ENTRY_BY_ENTRY = (
    *(MatrixElement, sympy.OneMatrix, notation.Norm),
    *(notation.Elementwise, notation.Hadamard, notation.Diag),
)
# Any symbol can be made to fit some equation: only its name says that the author meant it to.
_LABELS = ("y", "t", "label")
_WEIGHTS = ("p", "q", "r", "w", "y", "t", "pi", "alpha", "gamma", "theta", "phi", "lambda")


class Hypotheses:
    def __init__(self, claim: Claim) -> None:
        self._claim = claim
        self._nodes = [node for line in (claim.before, claim.after) for node in walk(line)]
        self._symbols = symbols_of(claim.before, claim.after)
        self._matrices = [s for s in self._symbols if shape_of(s) and s.shape[1] != 1]
        self._squares = [matrix for matrix in self._matrices if same_size(*matrix.shape)]
        self._columns = [s for s in self._symbols if shape_of(s) and s.shape[1] == 1]
        self._assumed = symbols_of(*claim.assumptions)

    def regularity(self) -> Iterator[Family]:
        """Signs, ranges and ranks: these can also mend a step that fails only at odd points."""
        yield [*self._signs, *self._definiteness(), *self._ranges()]
        yield from ([ladder] for ladder in islice(self._sides(), MAX_SIDES))
        if self._claim.relation in _INEQUALITIES or isinstance(self._claim.after, _ORDERINGS):
            values = self._values.values()
            yield [_fractional(value) for value in values]
            yield [(raw(Ge, value, S.One), raw(Gt, value, S.One)) for value in values]
        yield [(raw(Ne, a, b),) for a, b in combinations(self._indices, 2)]

    def structure(self) -> Iterator[Family]:
        """Equations and labels, the likeliest first."""
        totals = self._totals()
        weights = {s for s in totals if s.name.lower() in _WEIGHTS or s in self._assumed}
        if ones := [(build.relation(Eq, totals[s], S.One),) for s in totals if s in weights]:
            yield [*ones, *self._signs]
        for classes, counts in ((sympy.FiniteSet(0, 1), True), (sympy.FiniteSet(-1, 1), False)):
            yield [(raw(sympy.Contains, label, classes),) for label in self._labels(counts)]
        units = self._columns if isinstance(self._claim.before, Expr) else []
        yield [(_orthonormal(matrix),) for matrix in (*self._matrices, *units)]
        yield from self._random()
        yield [(build.relation(Eq, totals[s], S.Zero),) for s in totals if s not in weights]
        pairs = combinations(self._squares, 2)
        yield [(_commute(a, b),) for a, b in pairs if same_shape(a.shape, b.shape)]
        sides = {m.shape for m in self._matrices if all(size.is_Symbol for size in m.shape)}
        yield from ([(raw(Eq, *shape),)] for shape in sorted(sides, key=str) if len(set(shape)) > 1)

    @cached_property
    def _signs(self) -> list[Ladder]:
        return [_sign(value) for value in self._values.values() if not value.is_positive]

    @cached_property
    def _values(self) -> dict[Basic, Expr]:
        """Each real scalar, and a typical element of each column and sequence."""
        names = [*symbols("i j k l", integer=True), *symbols("i j", cls=Dummy, integer=True)]
        facts = self._claim.assumptions
        ranged = symbols_of(*(f for f in facts if all(s.is_Symbol for s in free_symbols(f))))
        i, j, *_ = (name for name in names if name not in ranged)
        values = {s: s for s in self._symbols if s.is_Symbol and not s.is_integer}
        if any(isinstance(node, _ENTRY_BY_ENTRY) for node in self._nodes):
            values |= {column: build.element(column, i, S.Zero) for column in self._columns}
        for node in self._nodes:
            if isinstance(node, sympy.Indexed) and node.base in self._symbols and node.rank < 3:
                values[node.base] = node.base[(i, j)[: node.rank]]
        # One more fact about a label would leave it a single value.
        labels = symbols_of(*(fact for fact in facts if fact.has(sympy.FiniteSet)))
        return {s: value for s, value in values.items() if not is_random(s) and s not in labels}

    @cached_property
    def _indices(self) -> list[Basic]:
        kinds = sympy.Indexed | sympy.KroneckerDelta | MatrixElement
        inside = {part for node in self._nodes if isinstance(node, kinds) for part in node.args}
        return [symbol for symbol in self._symbols if symbol.is_Symbol and symbol in inside]

    @cached_property
    def _limits(self) -> list[tuple[Basic, sympy.Tuple]]:
        """The body and limits of each sum whose range is the same throughout."""
        sums = (node.args for node in self._nodes if isinstance(node, sympy.Sum | sympy.Product))
        return [
            (b, over) for b, over in sums if free_symbols(over[1] + over[2]) <= {*self._symbols}
        ]

    def _definiteness(self) -> Iterator[Ladder]:
        kinds = (Q.symmetric, Q.invertible, positive_semidefinite, Q.positive_definite)
        for matrix in self._squares:
            ladder = (raw(AppliedPredicate, kind, matrix) for kind in kinds)
            if new := tuple(fact for fact in ladder if fact not in self._claim.assumptions):
                yield new
        if isinstance(self._claim.before, Eq):  # only a statement can cancel a tall matrix
            for matrix in (matrix for matrix in self._matrices if matrix not in self._squares):
                yield (raw(AppliedPredicate, Q.invertible, _gram(matrix)),)

    def _ranges(self) -> Iterator[Ladder]:
        for index in self._indices:
            ends = {tuple(over[1:]) for _, over in self._limits if index not in free_symbols(over)}
            if len(ends) == 1:
                ((lower, upper),) = ends
                yield from ((raw(Ge, index, lower),), (raw(Le, index, upper),))

    def _totals(self) -> dict[Basic, Expr]:
        """The sum of each sequence or column that is summed over."""
        found = {}
        for body, (index, lower, upper) in self._limits:
            for node in walk(body):
                if node.args[1:] in ((index,), (index, 0)) and node.args[0] in self._values:
                    found[node.args[0]] = build.summation(node, index, lower, upper)
        return found

    def _labels(self, counts: bool) -> Iterator[Expr]:
        """What may stand for a class. Any sequence may hold `counts` of successes."""
        varied = [free_symbols(node.args[1]) for node in self._nodes if isinstance(node, Diff)]
        for symbol, value in self._values.items():
            is_other_t = symbol.name == "t" and symbol in self._assumed  # a time or an exposure
            is_label = symbol.name.lower() in _LABELS and not is_other_t
            is_data = is_label or counts and isinstance(symbol, sympy.IndexedBase)
            if is_data and not value.is_positive and not any(symbol in found for found in varied):
                yield value

    def _random(self) -> Iterator[Family]:
        randoms = [symbol for symbol in self._symbols if is_random(symbol)]
        i = Symbol("i", integer=True)
        outcomes = [s[i] if isinstance(s, sympy.IndexedBase) else s for s in randoms]
        family = [(build.relation(Eq, build.expectation(value), S.Zero),) for value in outcomes]
        if len(randoms) > 1 or outcomes != randoms:
            yield [(Independent(*randoms),)]
            family.append((Independent(*randoms),))
        yield family

    def _sides(self) -> Iterator[Ladder]:
        """On which side of a kink or a zero the author took a quantity to lie."""
        for site in sites(self._claim.before):
            node = site.node
            if not isinstance(node, Expr) or shape_of(node) or site.bound:
                continue
            if isinstance(node, sympy.Max | sympy.Min) and len(node.args) == 2:
                a, b = sorted(node.args, key=lambda arg: arg.is_Number)
                yield from ((raw(kind, a, b),) for kind in (Ge, Le))
            elif isinstance(node, sympy.Add | sympy.Sum | notation.Dot):
                is_factor = site.role == "factor" and not isinstance(self._claim.before, Expr)
                if is_factor or _loses_its_sign(site):
                    yield _sign(node)


def _loses_its_sign(site: Site) -> bool:
    """Whether the site stands in |·|, or in the square under a root."""
    if not site.parent or isinstance(site.parent.node, sympy.Abs):
        return site.parent is not None
    outer = site.parent.parent
    is_root = outer is not None and outer.node.is_Pow and not outer.node.exp.is_Integer
    return bool(is_root and site.parent.node.is_Pow)


def _sign(value: Expr) -> Ladder:
    return tuple(raw(kind, value, S.Zero) for kind in (Ne, Ge, Gt))


def _fractional(value: Expr) -> Ladder:
    above, below = raw(Le, S.Zero, value), raw(Le, value, S.One)
    inside = raw(sympy.And, raw(sympy.Lt, S.Zero, value), raw(sympy.Lt, value, S.One))
    return below, raw(sympy.Lt, value, S.One), raw(sympy.And, above, below), inside


def _gram(matrix: Expr) -> Expr:
    return build.times(build.transpose(matrix), matrix)


def _orthonormal(matrix: Expr) -> Basic:
    if same_size(*matrix.shape):
        return raw(AppliedPredicate, Q.orthogonal, matrix)
    columns = matrix.shape[1]
    return build.relation(Eq, _gram(matrix), S.One if columns == 1 else sympy.Identity(columns))


def _commute(a: Expr, b: Expr) -> Basic:
    return build.relation(Eq, build.times(a, b), build.times(b, a))
