"""Unknown functions of a vector, and what may be assumed of them at all arguments."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import sympy
from sympy import Basic, Expr, Ge, Le, S
from sympy.core.symbol import Str

from symcheck.errors import InputError
from symcheck.language import build, notation
from symcheck.language.admit import admit
from symcheck.language.build import minus, plus, relation, semidefinite, times
from symcheck.language.definitions import Definition
from symcheck.language.nodes import ONE, FunctionProperty
from symcheck.language.quantifiers import conjuncts_of, quantified, stand_in
from symcheck.language.shapes import Shape, require_scalar, shape_of, with_shape
from symcheck.language.tree import as_count, free_symbols, raw
from symcheck.language.undefined import undefined_function
from symcheck.language.written import as_written


def for_all(variables: Any, statement: Any, where: Any = True) -> Basic:
    """A statement about all values of a symbol, or of a list of them, that meet `where`.

    >>> from symcheck.printing import text
    >>> x = sympy.Symbol("x", real=True)
    >>> text(for_all(x, lambda: sympy.log(x) <= x - 1, where=x > 0))
    'log(x) ≤ x − 1 for all x with x > 0'
    """
    listed = list(variables) if isinstance(variables, list | tuple) else [variables]
    if not listed or len(set(listed)) < len(listed):
        raise InputError("name the symbols that for_all is about, each once")
    said, guard = written(statement), written(where)
    if said in (S.true, S.false) or guard is S.false:
        raise InputError("SymPy turned a part of for_all into True or False; write it as a lambda")
    return quantified(listed, said, [part for part in conjuncts_of(guard) if part is not S.true])


def written(line: Any) -> Basic:
    """A line, which may be a `lambda:`."""
    return admit(as_written(line) if callable(line) and not isinstance(line, Basic) else line)


def function(name: str, length: Any = None, value: Callable[..., Any] | None = None) -> "Function":
    """A real function of a vector of this length, or of a scalar. Without `value`, it is unknown.

    >>> from symcheck import vector
    >>> from symcheck.printing import text
    >>> f = function("f", 3)
    >>> text(f.gradient(vector("w", 3))), text(f.smooth(sympy.Symbol("L")))
    ('∇f(w)', 'f is L-smooth')
    """
    shape = () if length is None or length == 1 else (as_count(length), ONE)
    return Function(Definition(name, value) if value else Unknown(name), shape)


@dataclass(frozen=True)
class Unknown:
    name: str

    def __call__(self, point: Expr) -> Expr:
        return build.apply(undefined_function(self.name, real=True), point)


@dataclass(frozen=True)
class Function:
    """Each property holds on the whole space, and says that its constant is positive."""

    value: Callable[[Expr], Expr]
    shape: Shape

    def __call__(self, point: Any) -> Expr:
        return require_scalar(self.value(self._point(point)), "the value of a function")

    def gradient(self, point: Any) -> Expr:
        """∇f at a point."""
        return self._derivative(self._point(point), 1)

    def hessian(self, point: Any) -> Expr:
        """∇²f at a point."""
        return self._derivative(self._point(point), 2)

    def convex(self) -> Basic:
        """f lies above each of its tangents."""
        return _property(self, "convex")

    def concave(self) -> Basic:
        """f lies below each of its tangents."""
        return _property(self, "concave")

    def strongly_convex(self, modulus: Any) -> Basic:
        """f − μ/2·‖x‖² is convex."""
        return _property(self, "strongly convex", _constant(modulus))

    def smooth(self, constant: Any) -> Basic:
        """‖∇f(x) − ∇f(y)‖ ≤ L·‖x − y‖."""
        return _property(self, "smooth", _constant(constant))

    def lipschitz(self, constant: Any) -> Basic:
        """|f(x) − f(y)| ≤ G·‖x − y‖."""
        return _property(self, "Lipschitz", _constant(constant))

    def minimised_at(self, point: Any) -> Basic:
        """f(point) ≤ f(x) for every x, so that ∇f(point) = 0."""
        return _property(self, "minimised at", self._point(point))

    def maximised_at(self, point: Any) -> Basic:
        """f(point) ≥ f(x) for every x, so that ∇f(point) = 0."""
        return _property(self, "maximised at", self._point(point))

    def _point(self, point: Any) -> Expr:
        return build.fit(stand_in("x", self.shape), admit(point), "give a function")[1]

    def _derivative(self, point: Expr, order: int) -> Expr:
        variable = stand_in("v", self.shape)
        body = self(variable)
        for _ in range(order):
            body = build.derivative(body, variable)
        value = build.at(body, {variable: point})
        return with_shape(notation.Gradient(value, self(point), S(order)), shape_of(value))


def _constant(value: Any) -> Expr:
    return require_scalar(admit(value), "the constant of a property")


def inner(u: Expr, v: Expr) -> Expr:
    if not (shape := shape_of(u)):
        return times(u, v)
    return notation.Dot(u, v) if shape[1] == 1 else build.trace(times(build.transpose(u), v))


def _squared(u: Expr) -> Expr:
    return notation.SquaredNorm(u) if shape_of(u) else build.power(u, S(2))


@lru_cache(maxsize=1 << 7)
def _property(f: Function, name: str, *constants: Expr) -> Basic:
    facts = _Facts(f).of(name, *constants)
    origin = f(S.Zero)
    if any(stand_in(v, f.shape) in free_symbols(c) for c in constants for v in "xy"):
        raise InputError("the constant of a property cannot depend on the function's argument")
    return FunctionProperty(raw(sympy.And, *facts), Str(name), origin, *constants)


class _Facts:
    """What each property gives the prover: its definition, and its classic consequences."""

    def __init__(self, f: Function) -> None:
        self.f = f
        self.x, self.y = x, y = stand_in("x", f.shape), stand_in("y", f.shape)
        self.slope = f.gradient(x)
        self.above_tangent = minus(minus(f(y), f(x)), inner(self.slope, minus(y, x)))
        self.distance = _squared(minus(y, x))

    def of(self, name: str, *constants: Expr) -> list[Basic]:
        f, x, y = self.f, self.x, self.y
        if name in ("convex", "concave"):
            return self._curvature(Ge if name == "convex" else Le, S.Zero)
        (c,) = constants
        if name in FunctionProperty.AT_A_POINT:
            best = relation(Le if name == "minimised at" else Ge, f(c), f(x))
            level = relation(sympy.Eq, f.gradient(c), S.Zero)
            return [quantified([x], best), quantified([], level)]
        positive, square = relation(sympy.Gt, c, S.Zero), build.power(c, S(2))
        if name == "strongly convex":
            return [positive, f.convex(), *self._curvature(Ge, c)]
        if name == "Lipschitz":
            change = build.power(minus(f(y), f(x)), S(2))
            return [
                positive,
                quantified([x], relation(Le, _squared(self.slope), square)),
                quantified([x, y], relation(Le, change, times(square, self.distance))),
            ]
        turn, twice = _squared(minus(f.gradient(y), self.slope)), times(S(2), c)
        step = minus(x, build.divide(self.slope, c))
        descent = relation(Le, f(step), minus(f(x), build.divide(_squared(self.slope), twice)))
        cocoercive = relation(Ge, self.above_tangent, build.divide(turn, twice))
        return [
            positive,
            *self._curvature(Le, c),
            *self._curvature(Ge, build.negate(c)),
            quantified([x, y], relation(Le, turn, times(square, self.distance))),
            quantified([x], descent),
            raw(sympy.Or, raw(sympy.Not, f.convex()), quantified([x, y], cocoercive)),
        ]

    def _curvature(self, compared: type, bound: Expr) -> list[Basic]:
        """That the curvature is at least, or at most, the bound."""
        x, y, shape = self.x, self.y, self.f.shape
        parabola = times(build.divide(bound, S(2)), self.distance) if bound != 0 else S.Zero
        found = [quantified([x, y], relation(compared, self.above_tangent, parabola))]
        if not shape or shape[1] == 1:
            level = times(bound, sympy.Identity(shape[0])) if shape else bound
            gap = plus(self.f.hessian(x), build.negate(level))
            found.append(
                quantified([x], semidefinite(gap if compared is Ge else build.negate(gap)))
            )
        return found
