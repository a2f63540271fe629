"""Keeps Python from rounding a line's numbers: 1/3 is a third, and 1e-17 + 1 is not 1.

Code is compiled again with each operator as a call of `arithmetic`, which no compiler folds.
"""

import ast
import dis
import math
import operator
from collections.abc import Callable, Iterable
from decimal import Decimal
from fractions import Fraction
from functools import partial, reduce
from types import CodeType
from typing import Any, TypeVar

import sympy
from sympy import Basic
from sympy.core.sympify import converter

from symcheck.errors import Unsupported
from symcheck.language import build
from symcheck.language.admit import operand
from symcheck.language.recovery.source import with_nested
from symcheck.language.tree import raw

_Node = TypeVar("_Node", bound=ast.AST)
_OPERATORS: dict[str, tuple[Callable[[Any, Any], Any], Callable[[Basic, Basic], Basic]]] = {
    "Add": (operator.add, build.plus),
    "Sub": (operator.sub, build.minus),
    "Mult": (operator.mul, build.times),
    "Div": (operator.truediv, build.divide),
    "Pow": (operator.pow, build.power),
    "FloorDiv": (operator.floordiv, lambda a, b: build.apply(sympy.floor, build.divide(a, b))),
    "Mod": (operator.mod, lambda a, b: raw(sympy.Mod, a, b)),
}
_TYPED_DIGITS = 14
_LARGEST_EXPONENT = 400
_SHORTEST_LOSS = len("1e16+1")


class Rounded(float):
    """To Python and NumPy, the float that they expect. To SymPy, the arithmetic that gave it."""

    written: Basic

    def __neg__(self) -> "Rounded":
        return _rounded(-float(self), build.negate(self.written))


converter[Rounded] = operator.attrgetter("written")


def _rounded(value: float, written: Basic) -> Rounded:
    number = Rounded(value)
    number.written = written
    return number


def looks_typed(value: float) -> bool:
    """Whether symcheck takes a float at its word, and not for any number near it."""
    return float(f"{value:.{_TYPED_DIGITS}g}") == value


def arithmetic(name: str, a: Any, b: Any) -> Any:
    python, as_written = _OPERATORS[name]
    result = python(a, b)
    if not (isinstance(result, float) and all(isinstance(side, int | float) for side in (a, b))):
        return result
    if not any(isinstance(side, Rounded) for side in (a, b)):
        floats = [side for side in (a, b) if isinstance(side, float)]
        is_rough = not looks_typed(result) and not all(map(looks_typed, floats))
        if is_rough or not all(map(math.isfinite, floats)) or _is_exact(python, a, b, result):
            return result
    return _rounded(result, as_written(operand(a), operand(b)))


def _is_exact(python: Callable[[Any, Any], Any], a: float, b: float, result: float) -> bool:
    if not math.isfinite(result) or not looks_typed(result):
        return False
    if python is operator.pow and (b != int(b) or abs(b) > _LARGEST_EXPONENT):
        return False
    return bool(python(_decimal(a), _decimal(b)) == _decimal(result))


def _decimal(number: float) -> Fraction:
    return Fraction(repr(float(number)) if isinstance(number, float) else number)


def literal(value: float, digits: str) -> Rounded:
    if abs(int(digits.lower().partition("e")[2] or 0)) > 10 * _LARGEST_EXPONENT:
        raise Unsupported("a float this large or small")
    return _rounded(value, sympy.Rational(Fraction(digits)))


def in_place(name: str, a: Any, b: Any) -> Any:
    if isinstance(a, int | float):
        return arithmetic(name, a, b)
    return getattr(operator, f"i{_OPERATORS[name][0].__name__}")(a, b)


def exact_sum(terms: Iterable[Any], /, start: Any = 0) -> Any:
    return reduce(partial(arithmetic, "Add"), terms, start)


# Under names that no author can use.
HELPERS = {"<arithmetic>": arithmetic, "<in place>": in_place, "<literal>": literal}


def call_of(helper: str, node: ast.AST, *args: ast.expr) -> ast.Call:
    """A call in the place of a node."""
    return ast.copy_location(ast.Call(ast.Name(helper, ast.Load()), list(args), []), node)


def rewritten(node: _Node, change: Callable[[ast.AST], ast.AST]) -> _Node:
    """A copy, with `change` applied from the leaves up. A long sum is too deep for recursion."""
    copies: dict[int, Any] = {}

    def copied(part: Any) -> Any:
        return list(map(copied, part)) if isinstance(part, list) else copies.get(id(part), part)

    for part in reversed(list(ast.walk(node))):
        copy = type(part)(**{name: copied(value) for name, value in ast.iter_fields(part)})
        copies[id(part)] = change(ast.copy_location(copy, part))
    result: _Node = copies[id(node)]
    for part in ast.walk(result):
        for name in part._attributes:
            if getattr(part, name, None) is None:
                setattr(part, name, int("line" in name))
    return result


def unfolded(node: _Node, lines: list[str]) -> _Node:
    """The code, to be run among `HELPERS`. `lines` is its file, if there is one."""

    def change(part: ast.AST) -> ast.AST:
        match part:
            case ast.BinOp(left, op, right) if (name := type(op).__name__) in _OPERATORS:
                return call_of("<arithmetic>", part, ast.Constant(name), left, right)
            case ast.AugAssign(ast.Name() as target, op, right) if type(op).__name__ in _OPERATORS:
                kind, left = ast.Constant(type(op).__name__), ast.Name(target.id, ast.Load())
                value = call_of("<in place>", part, kind, left, right)
                return ast.copy_location(ast.Assign([target], value), part)
            case ast.Constant(float() as value) if looks_typed(value) and lines:
                line = "".join(lines[part.lineno - 1 : part.lineno])
                typed = line.encode()[part.col_offset : part.end_col_offset]
                if _has_more_digits(typed.decode(errors="replace"), value):
                    return call_of("<literal>", part, part, ast.Constant(typed.decode()))
        return part

    return rewritten(node, change)


def _has_more_digits(typed: str, value: float) -> bool:
    try:
        return float(typed) == value and Decimal(typed) != Decimal(repr(value))
    except (ValueError, ArithmeticError):  # the text of another cell or file
        return False


def refuse_if_folded(step: dis.Instruction) -> None:
    """Without the source, only its width shows that a constant was not typed as it now reads."""
    value, place = step.argval, step.positions
    if not step.opname.endswith("_CONST") or not isinstance(value, float) or not looks_typed(value):
        return
    width = (place.end_col_offset or 0) - (place.col_offset or 0) if place else 0
    spans_lines = place is not None and place.lineno != place.end_lineno
    if spans_lines or width >= max(_SHORTEST_LOSS, len(repr(value)) + 1):
        raise Unsupported(
            f"the constant {value}, which Python may have rounded, in code that has no source "
            "file; use Rational"
        )


def refuse_folded_constants(code: CodeType) -> None:
    for part in with_nested(code):
        for step in dis.get_instructions(part):
            refuse_if_folded(step)
