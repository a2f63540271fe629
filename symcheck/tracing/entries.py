"""Arithmetic on single entries: with no side condition lost, and with the infinities of masks.

A truth value is 1 or 0. An infinity stays at the top of an entry, or of one of its cases, until
something such as exp makes it finite. One that gets any deeper makes the line untraceable.
"""

from collections.abc import Callable
from functools import reduce, wraps
from math import isinf, isnan
from typing import Any

import sympy
from sympy import Basic, Dummy, Expr, S
from sympy.core.relational import Relational
from sympy.functions.elementary.piecewise import ExprCondPair
from sympy.matrices.expressions.matexpr import MatrixElement

from symcheck.language import arrays, build, nudging
from symcheck.language.admit import operand
from symcheck.language.arrays import Indicator
from symcheck.language.nodes import ONE, KeptMul, Node
from symcheck.language.recovery.digits import Rounded
from symcheck.language.registry import REGISTRY
from symcheck.language.traced import as_typed
from symcheck.language.tree import evaluated, is_polynomial, raw, tidied, walk
from symcheck.tracing.constants import meant_by
from symcheck.tracing.state import Kind, current, refuse

ZERO = S.Zero
_SIMPLE = (sympy.Add, sympy.Mul, sympy.Pow, sympy.floor, sympy.ceiling, sympy.Min, sympy.Max)
_NEXT = {sympy.Ge: 1, sympy.Lt: 1, sympy.Le: -1, sympy.Gt: -1}
_TIGHTER = {sympy.Ge: sympy.Gt, sympy.Lt: sympy.Le, sympy.Le: sympy.Lt, sympy.Gt: sympy.Ge}
ELEMENTS = (sympy.Indexed, MatrixElement)
Operation = Callable[..., Expr]


class Infinite(Node):
    """Infinite(sign, rest): ±∞ wherever the rest, which is 0, is defined."""


def number(value: Any) -> Expr:
    """Of a Python or NumPy number."""
    if isinstance(value, Rounded):
        return value.written
    if (
        isinstance(value, int)
        or getattr(value, "dtype", None) is not None
        and value.dtype.kind in "biu"
    ):
        return S(int(value))
    if isnan(value):
        return guarded(ZERO, S.false)
    if isinf(value):
        return Infinite(S(1 if value > 0 else -1), ZERO)
    return operand(meant_by(str(value)))


def guarded(value: Expr, condition: Basic) -> Expr:
    """The value, defined only where the condition holds."""
    return (
        value if condition is S.true else raw(sympy.Piecewise, raw(ExprCondPair, value, condition))
    )


def is_simple(entry: Basic) -> bool:
    """Made of numbers and plain symbols alone, as a size is. SymPy can be asked about it."""
    return all(part.is_Atom or isinstance(part, _SIMPLE) for part in walk(entry))


def _may_be_undefined(entry: Basic) -> bool:
    def has_domain(part: Basic) -> bool:
        if isinstance(part, sympy.Pow):
            is_whole = part.exp.is_Integer and part.exp >= 0
            return not (is_whole or is_simple(part.base) and evaluated(part.base).is_positive)
        if isinstance(part, sympy.Piecewise):
            return part.args[-1].args[1] is not S.true
        if (function := REGISTRY.get(type(part))) is not None:
            return bool(function.domain(*part.args))
        return isinstance(part, sympy.Inverse | Infinite)

    return any(map(has_domain, walk(entry)))


def keeping(value: Expr, *dropped: Expr) -> Expr:
    """The value, defined only where the entries are that it no longer mentions."""
    rests = [each.args[1] if isinstance(each, Infinite) else each for each in dropped]
    zeros = [build.times(ZERO, rest) for rest in rests if _may_be_undefined(rest)]
    if isinstance(value, Infinite):
        return Infinite(value.args[0], reduce(build.plus, zeros, value.args[1]))
    return reduce(build.plus, zeros, value)


def truth(entry: Expr) -> Basic:
    return entry.args[0] if isinstance(entry, Indicator) else statement(sympy.Ne, entry, ZERO)


def indicator(holds: Basic) -> Expr:
    if isinstance(holds, sympy.Ne) and holds.rhs is ZERO and _is_mark(holds.lhs):
        return holds.lhs
    return ONE if holds is S.true else ZERO if holds is S.false else Indicator(holds)


def _is_mark(entry: Expr) -> bool:
    """An entry of an argument that serves as a mask, and so is required to be 0 or 1."""
    return isinstance(entry, ELEMENTS) and current().kinds.get(entry.args[0]) is Kind.BOOL


def denial(holds: Basic) -> Basic:
    if holds in (S.true, S.false):
        return ~holds
    if isinstance(holds, Relational):
        return raw(type(holds.negated), *holds.args)
    return holds.args[0] if isinstance(holds, sympy.Not) else raw(sympy.Not, holds)


def conjunction(*parts: Basic) -> Basic:
    left = tuple(dict.fromkeys(part for part in parts if part is not S.true))
    if S.false in left:
        return S.false
    return raw(sympy.And, *left) if left[1:] else left[0] if left else S.true


def disjunction(*parts: Basic) -> Basic:
    left = tuple(dict.fromkeys(part for part in parts if part is not S.false))
    if S.true in left:
        return S.true
    return raw(sympy.Or, *left) if left[1:] else left[0] if left else S.false


def statement(kind: type[Relational], a: Expr, b: Expr) -> Basic:
    """A comparison; true or false if it is so at all sizes, whatever the arrays hold."""
    if isinstance(a, Indicator) and b.is_Rational:
        if (outcome := kind(ONE, b)) is kind(ZERO, b):
            return raw(kind, a, b) if _may_be_undefined(a) else outcome
        return a.args[0] if outcome else denial(a.args[0])
    if is_simple(a) and is_simple(b) and not _may_be_undefined(sympy.Tuple(a, b)):
        sizes = {n: Dummy(integer=True, nonnegative=True) + 1 for n in current().sizes}
        gap = evaluated(build.minus(a, b)).xreplace(sizes)
        if not gap.has(sympy.Float) and (outcome := kind(gap.expand(), 0)) in (S.true, S.false):
            return outcome
        if gap.is_integer and is_polynomial(b) and tidied(b).as_coeff_Add()[0] == _NEXT.get(kind):
            kind, b = _TIGHTER[kind], tidied(b - _NEXT[kind])  # j ≥ i + 1 is j > i
    return build.relation(kind, a, b)


def cases(entry: Expr) -> tuple[Basic, Expr, Expr] | None:
    if not isinstance(entry, sympy.Piecewise) or len(entry.args) != 2:
        return None
    (then, holds), (otherwise, last) = (piece.args for piece in entry.args)
    return (holds, then, otherwise) if last is S.true else None


def infinities(entry: Expr) -> set[Expr]:
    """The signs of the infinite values that an entry takes."""
    if split := cases(entry):
        return infinities(split[1]) | infinities(split[2])
    return {entry.args[0]} if isinstance(entry, Infinite) else set()


def _given(holds: Basic, entry: Expr) -> Expr:
    if (split := cases(entry)) and split[0] in (holds, denial(holds)):
        return split[1 if split[0] == holds else 2]
    if type(entry) is KeptMul and len(entry.args) == 2 and entry.args[0] == indicator(holds):
        return entry.args[1]
    return entry


def choose(holds: Basic, then: Expr, otherwise: Expr, guards_subscripts: bool = False) -> Expr:
    """Only the entry that is taken need be defined, since code discards the other's NaN."""
    if holds in (S.true, S.false):
        return then if holds is S.true else otherwise
    then, otherwise = _given(holds, then), _given(denial(holds), otherwise)
    for value, other, when in ((then, otherwise, holds), (otherwise, then, denial(holds))):
        if other is ZERO and not guards_subscripts and not _may_be_undefined(value):
            return times(indicator(when), value)
    return arrays.either(holds, then, otherwise)


def _extended(limit: Callable[..., Expr | None]) -> Callable[[Operation], Operation]:
    """An operation that also takes infinite entries. `limit` gives None where it has no value."""

    def extend(finite: Operation) -> Operation:
        @wraps(finite)
        def operation(*args: Expr) -> Expr:
            for place, arg in enumerate(args):
                if (split := cases(arg)) and infinities(arg):
                    each = (operation(*args[:place], v, *args[place + 1 :]) for v in split[1:])
                    return choose(split[0], *each)
            value = limit(*args) if any(map(_sign, args)) else None
            return finite(*args) if value is None else keeping(value, *args)

        return operation

    return extend


def _sign(entry: Expr) -> int:
    """Of an infinity; 0 for a finite entry."""
    return int(entry.args[0]) if isinstance(entry, Infinite) else 0


def _infinity(sign: int) -> Expr | None:
    return Infinite(sympy.sign(sign), ZERO) if sign else None


def _known_sign(entry: Expr) -> int:
    entry = as_typed(entry)
    if not is_simple(entry):
        return _sign(entry)
    return 1 if evaluated(entry).is_positive else -1 if evaluated(entry).is_negative else 0


def _folded(make: Operation) -> Operation:
    def operation(*args: Expr) -> Expr:
        made = make(*args)
        return evaluated(made) if all(arg.is_Rational for arg in args) else made

    return operation


plus = _extended(lambda a, b: _infinity(_sign(a) + _sign(b)))(
    _folded(lambda a, b: b if a is ZERO else a if b is ZERO else build.plus(a, b))
)
negate = _extended(lambda a: _infinity(-_sign(a)))(build.negate)
times = _extended(lambda a, b: _infinity(_known_sign(a) * _known_sign(b)))(
    _folded(lambda a, b: b if a is ONE else a if b is ONE else build.times(a, b))
)
exp = _extended(lambda a: _infinity(1) if _sign(a) > 0 else ZERO)(
    lambda a: build.apply(sympy.exp, a)
)
log = _extended(lambda a: _infinity(max(_sign(a), 0)))(lambda a: build.apply(sympy.log, a))
is_finite = _extended(lambda a: ZERO)(lambda a: keeping(ONE, a))
finite_part = _extended(lambda a: ZERO)(lambda a: a)
frozen = _extended(lambda a: a)(lambda a: a if a.is_Number else nudging.frozen(a))


def minus(a: Expr, b: Expr) -> Expr:
    return plus(a, negate(b))


@_extended(
    lambda a, b: (
        _infinity(_sign(a) * _known_sign(b)) if not _sign(b) else None if _sign(a) else ZERO
    )
)
def divide(a: Expr, b: Expr) -> Expr:
    return (
        a / b
        if a.is_Rational and b.is_Rational and b != 0
        else a
        if b is ONE
        else build.divide(a, b)
    )


def extreme(kind: type[Expr]) -> Operation:
    """Max or Min of two entries."""

    def limit(a: Expr, b: Expr) -> Expr:
        return (max if kind is sympy.Max else min)(a, b, key=_sign)

    def finite(a: Expr, b: Expr) -> Expr:
        for holds, larger, smaller in ((sympy.Ge, a, b), (sympy.Le, b, a)):
            if is_simple(a) and is_simple(b) and statement(holds, a, b) is S.true:
                return larger if kind is sympy.Max else smaller
        return build.apply(kind, a, b)

    return _extended(limit)(finite)


def comparison(kind: type[Relational]) -> Operation:
    limit = _extended(lambda a, b: indicator(kind(_sign(a), _sign(b))))
    return limit(lambda a, b: indicator(statement(kind, a, b)))


def require_finite(entry: Expr) -> None:
    if any(isinstance(part, Infinite) for part in walk(entry)):
        refuse("an infinity that reaches the result, or meets 0 or another infinity")
