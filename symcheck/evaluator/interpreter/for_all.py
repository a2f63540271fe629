"""Whether a statement about all values holds at a point.

It does if its integers run over finite ranges, and the gap between its sides is a quadratic in its
real variables that has the right sign throughout. It fails if it does at one place. An undefined
function in such a statement is Σ (aᵢxᵢ² + bᵢxᵢ) + c, so its properties are bounds on coefficients.
"""

from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial, reduce
from itertools import count
from operator import mul
from random import Random

import sympy
from flint import fmpq
from sympy import Basic, Expr
from sympy.core.function import AppliedUndef
from sympy.core.relational import Relational

from symcheck.evaluator.arithmetic import matrices
from symcheck.evaluator.arithmetic.concavity import Curve
from symcheck.evaluator.arithmetic.ranges import Range, range_of_flags
from symcheck.evaluator.arithmetic.reals import HALF, ZERO, Number, compare, midpoint, sign
from symcheck.evaluator.errors import NoValue, Undecided, Undefined, Unsettled
from symcheck.evaluator.interpreter.scope import Scope
from symcheck.evaluator.interpreter.statements import SIGNS, every, truth
from symcheck.language import nodes, notation
from symcheck.language.quantifiers import conjuncts_of
from symcheck.language.shapes import shape_of
from symcheck.language.tree import free_symbols

_HORIZON = 4  # how many values of an endless range are tried
_SAMPLES = 8
_VALUES = tuple(fmpq(*pair) for pair in ((0, 1), (1, 3), (-1, 2), (1, 1), (2, 1), (-3, 1), (9, 1)))


class Unrefuted(Unsettled):
    """It holds at each of the places that were tried."""


def holds_for_all(scope: Scope, fact: Basic) -> bool:
    if isinstance(fact, nodes.FunctionProperty):
        if has_coefficients(fact):
            return _has_property(scope, fact)
        return every(partial(truth, scope, part) for part in defining_facts(fact))
    assert isinstance(fact, nodes.ForAll)
    instances, is_complete = integer_instances(scope, fact)
    if not every(partial(_for_all_reals, inner, fact) for inner in instances):
        return False
    if not is_complete:
        raise Unrefuted("a statement about every index")
    return True


def is_over_integers(fact: nodes.ForAll) -> bool:
    return all(variable.is_integer and not shape_of(variable) for variable in fact.args[1])


def integer_instances(scope: Scope, fact: nodes.ForAll) -> tuple[list[Scope], bool]:
    """Values of its integers that meet the guards about them, and whether those are all."""
    scopes, is_complete, unset = [scope], True, set(fact.args[1])
    for index in (v for v in fact.args[1] if v.is_integer and not shape_of(v)):
        spans = [(inner, *_span(inner, fact, index, unset)) for inner in scopes]
        is_complete &= all(low is not None and high is not None for _, low, high in spans)
        scopes = []
        for inner, low, high in spans:
            low = (-1 if high is None else high - _HORIZON + 1) if low is None else low
            scopes += inner.across(index, low, low + _HORIZON - 1 if high is None else high)
        unset.discard(index)
    guards = [guard for guard in fact.guards if unset.isdisjoint(free_symbols(guard))]
    return [inner for inner in scopes if all(_meets(inner, g) for g in guards)], is_complete


def _span(
    scope: Scope, fact: nodes.ForAll, index: Basic, unset: set[Basic]
) -> tuple[int | None, int | None]:
    """Ends that enclose the values which the guards allow."""
    lows, highs = [], []
    for guard in fact.guards:
        if isinstance(guard, sympy.Le | sympy.Lt | sympy.Ge | sympy.Gt):
            if guard.gts == index and unset.isdisjoint(free_symbols(guard.lts)):
                lows.append(int(midpoint(scope.scalar(guard.lts)).floor()))
            elif guard.lts == index and unset.isdisjoint(free_symbols(guard.gts)):
                highs.append(int(midpoint(scope.scalar(guard.gts)).ceil()))
    low, high = max(lows, default=None), min(highs, default=None)
    return low, high if low is None or high is None else max(high, low - 1)


def _meets(scope: Scope, guard: Basic) -> bool:
    try:
        return truth(scope, guard)
    except Undefined:
        return False


def _placed(scope: Scope, variables: list[Basic], value: Callable[[], Number]) -> Scope:
    def whole(variable: Basic) -> Number:
        if not shape_of(variable):
            return value()
        return matrices.table(*scope.shape(*variable.shape), lambda i, j: value())

    return scope.binding({variable: whole(variable) for variable in variables})


def _for_all_reals(scope: Scope, fact: nodes.ForAll) -> bool:
    variables = [v for v in fact.args[1] if shape_of(v) or not v.is_integer]
    if not variables:
        try:
            return truth(scope, fact.statement)
        except Undefined:
            return True
    is_decided = False
    with suppress(NoValue):
        places, meter = count(), scope.point.meter
        inner = _placed(scope, variables, lambda: Curve.coordinate(next(places), meter))
        size = next(places)
        if all(_is_signed(inner, part, size) for part in conjuncts_of(fact.statement)):
            return True
        is_decided = all({*variables}.isdisjoint(free_symbols(guard)) for guard in fact.guards)
    chance, is_tested = Random(0), False
    for _ in range(_SAMPLES):
        inner = _placed(scope, variables, lambda: chance.choice(_VALUES))
        with suppress(Undefined, Unsettled):
            if all(truth(inner, guard) for guard in fact.guards):
                if not truth(inner, fact.statement):
                    return False
                is_tested = True
    raise (Unrefuted if is_tested and not is_decided else Unsettled)("a statement about all values")


def _is_signed(scope: Scope, statement: Basic, coordinates: int) -> bool:
    """Whether a comparison holds at all coordinates. Undecided, unless its gap is a quadratic."""
    if not isinstance(statement, Relational) or isinstance(statement, sympy.Ne):
        raise Undecided("a statement about all values that is no comparison")
    signs = SIGNS[statement.rel_op]
    try:
        sides = [scope.value(side) for side in statement.args]
    except Undecided:
        sides = [_squared(scope, side) for side in statement.args]
    gaps = [a - b for a, b in matrices.paired(*sides)]
    if 0 not in signs and Curve in map(type, gaps):
        raise Undecided("a strict inequality about all values")
    return all(
        sign(gap) in signs
        if type(gap) is not Curve
        else all(_is_nonnegative(gap * -wrong, coordinates) for wrong in {-1, 1} - {*signs})
        for gap in gaps
    )


def _squared(scope: Scope, side: Expr) -> Number:
    """The square of a product of norms and of constants that are not negative."""
    if isinstance(side, notation.Norm) and side.args[1] == 2:
        return scope.scalar(notation.SquaredNorm(side.args[0]))
    if isinstance(side, sympy.Mul):
        return reduce(mul, (_squared(scope, factor) for factor in side.args))
    value = scope.scalar(side.args[0] if isinstance(side, sympy.Abs) else side)
    if not isinstance(side, sympy.Abs) and sign(value) < 0:
        raise Undecided("a negative side")
    return value * value


def _is_nonnegative(gap: Curve, coordinates: int) -> bool:
    """q(x) ≥ 0 for all x just if the form t²·q(x/t) is semidefinite."""
    form = matrices.table(coordinates + 1, coordinates + 1, lambda i, j: ZERO)
    for powers, coefficient in gap.quadratic_terms():
        i, j = (*powers, coordinates, coordinates)[:2]
        form[i][j] = form[j][i] = coefficient if i == j else coefficient * HALF
    return matrices.is_definite(form, strictly=False)


def has_coefficients(fact: nodes.FunctionProperty) -> bool:
    call = fact.args[2]
    return isinstance(call, AppliedUndef) and range_of_flags(call.func) == Range()


def defining_facts(fact: nodes.FunctionProperty) -> Iterator[Basic]:
    """Without those that hold only together with another property."""
    return (part for part in conjuncts_of(fact.args[0]) if not isinstance(part, sympy.Or))


def curvature_bounds(scope: Scope, fact: Basic) -> tuple[Number | None, Number | None]:
    """What a property allows of the eigenvalues of a constant Hessian."""
    match fact.args[1].name:
        case "convex" | "minimised at":
            return ZERO, None
        case "concave" | "maximised at":
            return None, ZERO
        case "strongly convex":
            return scope.scalar(fact.args[3]), None
        case "smooth":
            return -scope.scalar(fact.args[3]), scope.scalar(fact.args[3])
    return ZERO, ZERO  # Lipschitz


def _has_property(scope: Scope, fact: nodes.FunctionProperty) -> bool:
    _, name, call, *constants = fact.args
    if not scope.point.about(call.func).is_quadratic:
        raise Unsettled("a property of a function")
    size = len(list(matrices.entries(scope.value(call.args[0]))))
    scope.spend(5 * size)
    bends = [2 * scope.point.at((call.func, (size, k, k))) for k in range(size)]
    low, high = curvature_bounds(scope, fact)
    if low is not None and any(compare(bend, low) < 0 for bend in bends):
        return False
    if high is not None and any(compare(bend, high) > 0 for bend in bends):
        return False
    slopes = [scope.point.at((call.func, (size, k))) for k in range(size)]
    if name.name in nodes.FunctionProperty.AT_A_POINT:
        place = matrices.entries(scope.value(constants[0]))
        return not any(sign(a * x + b) for a, b, x in zip(bends, slopes, place))
    if any(sign(scope.scalar(constant)) <= 0 for constant in constants):
        return False
    if name.name != "Lipschitz":
        return True
    bound = scope.scalar(constants[0])
    return compare(sum((b * b for b in slopes), ZERO), bound * bound) <= 0
