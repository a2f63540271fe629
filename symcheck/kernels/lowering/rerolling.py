"""At a fixed size, SymPy writes (Xw)[i] out as X[i, 0]·w[0] + X[i, 1]·w[1] + …. This undoes it."""

from collections.abc import Collection, Sequence

from sympy import Basic, Dummy, Mul, S, Sum, Tuple
from sympy.matrices.expressions.matexpr import MatrixElement

from symcheck.language.tree import raw

_SHORTEST = 4


def rerolled(terms: Sequence[Basic]) -> list[Basic]:
    """The same terms, with a Sum for each set of them that runs through a whole axis."""
    if len(terms) < _SHORTEST:
        return list(terms)
    index = Dummy("j", integer=True)
    runs: dict[tuple[Basic, Basic], dict[Basic, int]] = {}
    for place, term in enumerate(terms):
        if (found := _pattern(term, index)) is not None:
            pattern, size, subscript = found
            runs.setdefault((pattern, size), {}).setdefault(subscript, place)
    whole = {key: run for key, run in runs.items() if _is_range(run, key[1])}
    gone = {place for run in whole.values() for place in run.values()}
    sums = (raw(Sum, pattern, Tuple(index, S.Zero, size - 1)) for pattern, size in whole)
    return [*sums, *(term for place, term in enumerate(terms) if place not in gone)]


def _is_range(subscripts: Collection[Basic], size: Basic) -> bool:
    return len(subscripts) == size and all(0 <= subscript < size for subscript in subscripts)


def _pattern(term: Basic, index: Basic) -> tuple[Basic, Basic, Basic] | None:
    """The product with the index for a subscript that two elements share, its size and value."""
    factors = Mul.make_args(term)
    fixed = [
        (size, subscript)
        for factor in factors
        if isinstance(factor, MatrixElement)
        for size, subscript in zip(factor.parent.shape, factor.args[1:])
        if size.is_Integer and size >= _SHORTEST and subscript.is_Integer
    ]
    if len(shared := {pair for pair in fixed if fixed.count(pair) > 1}) != 1:
        return None
    (pair,) = shared

    def general(factor: Basic) -> Basic:
        if not isinstance(factor, MatrixElement):
            return factor
        axes = zip(factor.parent.shape, factor.args[1:])
        return raw(MatrixElement, factor.parent, *(index if a == pair else a[1] for a in axes))

    return raw(Mul, *map(general, factors)), *pair
