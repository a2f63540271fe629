"""Assumptions such as v[t] = b·v[t−1] + g[t] for t ≥ 1, which are met by running them.

Elements before the start are drawn, and later ones computed when they are read. That defines every
element if the rules only look back in time, and if each is defined, and within its array's range,
whenever the elements that it reads are within theirs. Intervals show the latter, by induction.
"""

from collections.abc import Iterator, Sequence, Set
from dataclasses import replace
from fractions import Fraction
from functools import reduce
from graphlib import CycleError, TopologicalSorter
from operator import add, mul

import sympy
from sympy import Basic
from sympy.core.function import AppliedUndef
from sympy.core.relational import Relational

from symcheck.evaluator.arithmetic.intervals import Interval
from symcheck.evaluator.arithmetic.ranges import Range, range_of_flags
from symcheck.evaluator.arithmetic.reals import ZERO
from symcheck.evaluator.errors import NoValue, Undecided
from symcheck.evaluator.interpreter.inventory import inventory, parts
from symcheck.evaluator.interpreter.point import Owner, Recurrence, Variable
from symcheck.evaluator.interpreter.scope import Scope
from symcheck.evaluator.sampling.quantifiers import first_integer, free_indices, shifted
from symcheck.language import nodes
from symcheck.language.notation import meaning
from symcheck.language.tree import free_symbols

_UNIT = Interval(Fraction(-1), Fraction(1))
_NONNEGATIVE = Interval(Fraction(0))
_TOTAL_FUNCTIONS = {
    **dict.fromkeys((sympy.sin, sympy.cos, sympy.tanh, sympy.erf, sympy.sign), _UNIT),
    **dict.fromkeys((sympy.exp, sympy.cosh), replace(_NONNEGATIVE, avoids_zero=True)),
    **dict.fromkeys((sympy.sinh, sympy.asinh, sympy.atan, sympy.floor, sympy.ceiling), Interval()),
}


def take_recurrences(
    facts: Sequence[Basic], variables: dict[Owner, Variable], limits: Set[Basic]
) -> list[Basic]:
    """Give arrays their recurrences, if they can all be run, and return the other facts.

    A fact whose indices are among the `limits` of sums may be about the last element only.
    """
    found: dict[Owner, Recurrence] = {}
    rest = []
    for fact in facts:
        readings = (pair for pair in _readings(fact, variables) if pair[0] not in found)
        if not {*free_indices(fact)} <= limits and (reading := next(readings, None)):
            found[reading[0]] = reading[1]
        else:
            rest.append(fact)
    quantified = (fact for fact in rest if free_indices(fact))
    if not _looks_back(found) or not all(
        _is_initial(element, found) for fact in quantified for element in _elements(fact, found)
    ):
        return list(facts)
    for base, recurrence in found.items():
        variables[base].recurrence = recurrence
        for radicand in _under_roots(recurrence.body, found):  # fewer points, but defined ones
            variables[radicand].range = variables[radicand].range.at_least(ZERO)
    return rest


def _readings(fact: Basic, variables: dict[Owner, Variable]) -> Iterator[tuple[Owner, Recurrence]]:
    """The ways in which a fact gives the elements of an array from some index on."""
    alternatives = fact.args if isinstance(fact, sympy.Or) else (fact,)
    equations = [part for part in alternatives if not _bounds_an_index(part)]
    if len(equations) != 1 or not isinstance(equation := equations[0], sympy.Eq):
        return
    indices = frozenset(free_indices(equation))
    is_single_valued = not any(
        s == nodes.PLUS_MINUS or nodes.is_random(s) for s in free_symbols(fact)
    )
    if not is_single_valued or inventory(equation).unsampled:
        return
    for element, body in (equation.args, equation.args[::-1]):
        if not isinstance(element, sympy.Indexed):
            continue
        allowed = variables[element.base].range
        uses = [use for place in element.indices if (use := shifted(place, indices))]
        is_general = len(uses) == len(element.indices) == len(indices) == len(dict(uses))
        if is_general and not allowed.is_discrete and not allowed.flags:
            for axis, (index, shift) in enumerate(uses):
                first = _first(index, variables[index].range, alternatives)
                if first is not None:
                    yield element.base, Recurrence(tuple(uses), axis, first + shift, body)


def _bounds_an_index(statement: Basic) -> bool:
    if isinstance(statement, sympy.Not | sympy.And):
        return all(map(_bounds_an_index, statement.args))
    is_order = isinstance(statement, Relational) and statement.rel_op not in ("==", "!=")
    return is_order and all(
        isinstance(owner, sympy.Symbol) for owner in inventory(statement).owners
    )


def _first(index: Basic, allowed: Range, alternatives: Sequence[Basic]) -> int | None:
    """The least value that the index's range allows, and that no alternative excuses."""
    firsts = [first_integer(allowed)]
    for excuse in alternatives:
        guards: Sequence[Basic] = ()
        if isinstance(excuse, sympy.Not):
            guards = sympy.And.make_args(excuse.args[0])
        elif isinstance(excuse, sympy.Lt | sympy.Le | sympy.Gt | sympy.Ge):
            guards = (excuse.negated,)
        for guard in guards:
            if isinstance(guard, Relational) and guard.gts == index and guard.lts.is_Integer:
                firsts.append(int(guard.lts) + (guard.rel_op in ("<", ">")))
    return max((first for first in firsts if first is not None), default=None)


def _elements(node: Basic, found: dict[Owner, Recurrence]) -> list[Basic]:
    return [part for part in parts(node) if isinstance(part, sympy.Indexed) and part.base in found]


def _is_initial(element: Basic, found: dict[Owner, Recurrence]) -> bool:
    own = found[element.base]
    if len(element.indices) != len(own.subscripts):
        return False
    time = element.indices[own.axis]
    return bool(time.is_Integer and time < own.start)


def _looks_back(found: dict[Owner, Recurrence]) -> bool:
    """Whether some element needs an earlier one, and none needs itself or a later one."""
    now: dict[Owner, list[Owner]] = {base: [] for base in found}
    is_recursive = False
    for base, recurrence in found.items():
        index, shift = recurrence.subscripts[recurrence.axis]
        for element in _elements(recurrence.body, found):
            other = found[element.base]
            if _is_initial(element, found):
                continue
            if len(element.indices) != len(other.subscripts):
                return False
            use = shifted(element.indices[other.axis], frozenset([index]))
            if use is None or use[1] > shift:
                return False
            now[base] += [element.base] * (use[1] == shift)
            is_recursive |= use[1] < shift
    try:
        TopologicalSorter(now).prepare()
    except CycleError:
        return False
    return is_recursive


def _under_roots(body: Basic, found: dict[Owner, Recurrence]) -> Iterator[Owner]:
    for part in parts(body):
        if isinstance(part, sympy.Pow) and not part.exp.is_integer:
            terms = sympy.Add.make_args(part.base)
            for factor in (factor for term in terms for factor in sympy.Mul.make_args(term)):
                if isinstance(factor, sympy.Indexed) and factor.base in found:
                    yield factor.base


def runs_for_ever(scope: Scope, about: Variable) -> bool:
    """Whether every element has a value within the array's range, at this point's parameters."""
    if (recurrence := about.recurrence) is None:
        return True
    index, shift = recurrence.subscripts[recurrence.axis]
    indices = {own: Interval() for own, _ in recurrence.subscripts}
    indices[index] = Interval(Fraction(recurrence.start - shift))
    try:
        return _bounds(scope, recurrence.body, indices).is_within(about.range)
    except (NoValue, OverflowError):
        return False


def _bounds(scope: Scope, node: Basic, indices: dict[Basic, Interval]) -> Interval:
    """Raises `NoValue` unless the node is defined at all such integer values of the indices."""

    def of(part: Basic) -> Interval:
        return _bounds(scope, part, indices)

    if node in indices:
        return indices[node]
    if free_symbols(node).isdisjoint(indices):
        if type(value := scope.value(node)) is list:
            return Interval()  # an argument of an undefined function
        return Interval.around(value)
    match node:
        case sympy.Add():
            return reduce(add, map(of, node.args))
        case sympy.Mul():
            return reduce(mul, map(of, node.args))
        case sympy.Pow():
            base, exponent = map(of, node.args)
            if base.lower < 0 and base.is_nonzero and shifted(node.exp, frozenset(indices)):
                return Interval(avoids_zero=True)
            return base**exponent
        case sympy.Indexed():
            for place in node.indices:
                _require_integer(scope, place, indices)
            return Interval.of(scope.point.about(node.base).range)
        case sympy.Sum():
            body, (index, lower, upper) = node.args
            for end in (lower, upper):
                _require_integer(scope, end, indices)
            if of(upper).lower >= of(lower).upper - 1:
                span = Interval(of(lower).lower, of(upper).upper)
                return _NONNEGATIVE * _bounds(scope, body, {**indices, index: span})
        case sympy.Abs():
            return abs(of(node.args[0]))
        case sympy.Max() | sympy.Min():
            pick, args = max if isinstance(node, sympy.Max) else min, list(map(of, node.args))
            return Interval(pick(a.lower for a in args), pick(a.upper for a in args))
        case sympy.log() if of(node.args[0]).is_positive:
            return Interval()
        case nodes.Notation():
            return of(meaning(node))
        case AppliedUndef():
            for arg in node.args:
                of(arg)
            return Interval.of(range_of_flags(node.func))
        case _ if type(node) in _TOTAL_FUNCTIONS:
            of(node.args[0])
            return _TOTAL_FUNCTIONS[type(node)]
        case nodes.At() if _is_smooth_call(node):
            of(node.args[2][0])
            return Interval()
    raise Undecided("a recurrence that may be undefined at some index")


def _is_smooth_call(node: Basic) -> bool:
    """Whether it is a derivative of an undefined function, at a value: f′(x[t])."""
    body, variables, _ = node.args
    while isinstance(body, nodes.Diff):
        body = body.args[0]
    return isinstance(body, AppliedUndef) and len(variables) == 1 and body.args == variables.args


def _require_integer(scope: Scope, node: Basic, indices: dict[Basic, Interval]) -> None:
    if not shifted(node, frozenset(indices)):
        if not free_symbols(node).isdisjoint(indices):
            raise Undecided("a subscript that may not be an integer")
        scope.integer(node, "a subscript")
