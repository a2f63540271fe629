"""An undefined function at a point: one smooth function, whose coefficients are drawn.

It is a polynomial in the entries of its real arguments. Arguments that are always integers, as i
and j in P(i, j, θ), pick a polynomial from a table: any such table extends to a smooth function.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import reduce
from itertools import combinations_with_replacement, count
from operator import add, mul
from typing import Any

import sympy
from sympy import Basic, Expr
from sympy.core.function import AppliedUndef

from symcheck.evaluator.arithmetic import matrices
from symcheck.evaluator.arithmetic.jets import Jet
from symcheck.evaluator.arithmetic.ranges import Range, range_of_flags
from symcheck.evaluator.arithmetic.reals import ZERO, Number, tamed, whole
from symcheck.evaluator.errors import Undecided
from symcheck.evaluator.interpreter.inventory import inventory, parts
from symcheck.evaluator.interpreter.point import Key, Owner, Slot, Variable
from symcheck.evaluator.interpreter.scope import Scope, evaluates
from symcheck.language.nodes import Diff
from symcheck.language.tree import bound_by, free_symbols

_DEGREES = {1: 6, 2: 4, 3: 3}  # by the number of real entries; with more, it is 2
_TABLE_DEGREE = 3


@dataclass(frozen=True)
class Scale:
    """Owns a positive factor of a function that is never zero. Sums of its values are linear in
    these, which makes it easy to normalise."""

    function: Owner


def declare(calls: Sequence[Expr], variables: dict[Owner, Variable]) -> None:
    """Note which arguments of each function index a table, given all the calls in a claim."""
    for function in dict.fromkeys(call.func for call in calls):
        own = [call.args for call in calls if call.func == function]
        if len(set(map(len, own))) == 1:
            whole_numbers = (all(arg.is_integer for arg in column) for column in zip(*own))
            variables[function].table_axes = tuple(k for k, is_ in enumerate(whole_numbers) if is_)
        variables[Scale(function)] = Variable(Range(lower=ZERO, excluded=(ZERO,)))


def may_reach_further(fact: Basic, lines: Sequence[Basic]) -> bool:
    """Σⱼ P(i, j, θ) = 1 is met at one i and θ. Its writer may mean all, and that matters if the
    lines differentiate by one of those, or use P at other values of them."""
    used = [part for line in lines for part in parts(line)]
    moving = {symbol for part in used for symbol in bound_by(part)}
    moving.update(*(free_symbols(part.args[1]) for part in used if isinstance(part, Diff)))
    sums = (part for part in parts(fact) if isinstance(part, sympy.Sum))
    for call in (call for total in sums for call in inventory(total).calls):
        others = [part.args for part in used if part.func == call.func]
        for axis, arg in enumerate(call.args):
            fixed = free_symbols(arg) & free_symbols(fact)
            if fixed and others and (fixed & moving or any(a[axis:][:1] != (arg,) for a in others)):
                return True
    return False


@evaluates(AppliedUndef)
def _call(scope: Scope, node: Expr) -> Number:
    allowed, axes = range_of_flags(node.func), scope.point.about(node.func).table_axes
    if allowed.integer or allowed.flags or allowed.lower == allowed.upper == 0:
        raise Undecided(f"the flags of the function {node.func}")
    if axes and axes[-1] >= len(node.args):
        raise Undecided(f"{node.func} with another number of arguments")
    values = [scope.value(arg) for arg in node.args]
    row = tuple(_index(values[axis]) for axis in axes)
    reals = [x for k, value in enumerate(values) if k not in axes for x in matrices.entries(value)]
    if scope.point.about(node.func).is_quadratic:
        scope.spend(5 * len(reals))
        return tamed(_quadratic(node.func, reals, scope.point.at))
    scope.spend(4 * len(reals) ** 2 + (40 if reals else 2))
    return tamed(_value(node.func, row, reals, scope.point.at))


def _index(value: Number) -> int:
    index = None if type(value) in (Jet, list) else whole(value)
    if index is None:
        raise Undecided("a function of integers, at another value")
    return index


def _value(function: Owner, row: Key, reals: Sequence[Any], at: Callable[[Slot], Any]) -> Any:
    """Over our numbers or SymPy's. A key is (number of reals, *row, number of the coefficient)."""
    allowed, head, numbers = range_of_flags(function), (len(reals), *row), count()

    def coefficient() -> Any:
        return at((function, (*head, next(numbers))))

    if allowed.lower is None and allowed.upper is None and not allowed.excluded:
        return _polynomial(reals, bool(row), coefficient)
    if allowed.excluded and not reals:
        size = at((Scale(function), (*head, 0)))
    else:
        root = _polynomial(reals, bool(row), coefficient)
        size = root * root
        if allowed.excluded:
            size = at((Scale(function), (*head, 0))) * (size + 1)
    return size if allowed.upper is None else -size


def _quadratic(function: Owner, reals: Sequence[Any], at: Callable[[Slot], Any]) -> Any:
    """c + Σ (bᵢxᵢ + aᵢxᵢ²), whose coefficients have the keys (n,), (n, i) and (n, i, i)."""
    size = len(reals)
    terms = (
        (at((function, (size, k))) + at((function, (size, k, k))) * x) * x
        for k, x in enumerate(reals)
    )
    return reduce(add, terms, at((function, (size,))))


def _polynomial(reals: Sequence[Any], is_in_table: bool, coefficient: Callable[[], Any]) -> Any:
    degree = _DEGREES.get(len(reals), 2)
    if is_in_table:
        degree = min(degree, _TABLE_DEGREE)
    monomials = (m for k in range(degree + 1) for m in combinations_with_replacement(reals, k))
    terms = [reduce(mul, monomial, coefficient()) for monomial in monomials]
    if reals and degree == 2:  # powers of linear forms keep the Hessian from being constant
        for power in (3, 4):
            form = reduce(add, (coefficient() * x for x in reals))
            terms.append(reduce(mul, [form] * power))
    return reduce(add, terms)


def shown(
    function: Owner, about: Variable, values: dict[Slot, Basic]
) -> Iterator[tuple[Basic, Basic]]:
    """Each part of the function that was used, with a matrix's entries listed row by row."""
    heads = {
        key[:1] if about.is_quadratic else key[:-1]
        for owner, key in values
        if owner in (function, Scale(function))
    }
    for reals, *row in sorted(heads):
        names = sympy.symbols("t," if reals == 1 else f"t1:{reals + 1}")
        args = list(names)
        for axis, index in zip(about.table_axes, row):
            args.insert(axis, sympy.Integer(index))
        if about.is_quadratic:
            value = sympy.expand(_quadratic(function, names, lambda slot: values.get(slot, 0)))
        else:
            value = _value(function, tuple(row), names, lambda slot: values.get(slot, sympy.S.One))
        yield function(*args), value
