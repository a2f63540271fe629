"""Keeps a line as its author wrote it.

The line's code runs on stand-ins whose operators call `build`, so SymPy never gets to turn t/t
into 1, reorder terms, or refuse wᵀx + b.
"""

from __future__ import annotations

import ast
import operator
from collections.abc import Callable, Iterator, Mapping
from functools import lru_cache, partial, reduce
from types import CellType, CodeType, FunctionType, MethodType
from typing import TYPE_CHECKING, Any

import executing
import sympy
from sympy import Basic, S
from sympy.core.function import UndefinedFunction
from sympy.core.relational import Relational
from sympy.functions.elementary.piecewise import ExprCondPair
from sympy.logic.boolalg import Boolean, BooleanAtom

from symcheck.errors import InputError, Unsupported
from symcheck.language import build
from symcheck.language.admit import admit, as_sympy, operand
from symcheck.language.calculus import grad
from symcheck.language.nodes import Composite
from symcheck.language.recovery import digits
from symcheck.language.recovery.bytecode import decompiled_lambda
from symcheck.language.recovery.losses import if_it_can, require_lossless
from symcheck.language.recovery.source import Definition, compiled, definition_of, global_names
from symcheck.language.registry import FUNCTIONS, REGISTRY
from symcheck.language.shapes import collapse, same_size, shape_of, shown
from symcheck.language.tree import evaluated, raw, substitute, tidied

if TYPE_CHECKING:
    from symcheck.language.recovery.origins import Scope, Traced


def as_written(line: Callable[..., Any], *args: Any) -> Any:
    """Run a function, keeping what it builds exactly as written.

    >>> from sympy import Symbol, exp, log
    >>> t = Symbol("t", real=True)
    >>> as_written(lambda: log(exp(t)))
    log(exp(t))
    """
    return unwrap(_Written(line)(*map(wrap, args)))


def admit_written(line: Any) -> Basic:
    """A line that may come as a `lambda:`."""
    return admit(as_written(line) if isinstance(line, FunctionType) else line)


def reread(source: ast.expr, scope: Scope) -> Any | None:
    """An argument that Python has already evaluated, built again as written.

    None unless it calls only constructors.
    """
    try:
        for node in ast.walk(source):
            if not isinstance(node, _HARMLESS) or not getattr(node, "id", "_").isidentifier():
                return None
            if isinstance(node, ast.Call) and not only_builds(_look_up(node.func, scope.values)):
                return None
        code = None
        with if_it_can():
            code = compile(ast.Expression(digits.unfolded(source, scope.lines)), "<line>", "eval")
        return code and unwrap(eval(code, _stand_ins(code, scope.values, scope.traced)))
    except (TypeError, AttributeError, NameError):
        return None  # code that needs real SymPy objects, not stand-ins


_HARMLESS = (
    *(ast.BinOp, ast.UnaryOp, ast.Compare, ast.Call, ast.Name, ast.Attribute, ast.Subscript),
    *(ast.Constant, ast.Tuple, ast.List, ast.Slice, ast.keyword),
    *(ast.operator, ast.unaryop, ast.cmpop, ast.Load),
)


def _look_up(name: ast.expr, namespace: Mapping[str, Any]) -> Any:
    if isinstance(name, ast.Attribute):
        return getattr(_look_up(name.value, namespace), name.attr, None)
    return namespace.get(name.id) if isinstance(name, ast.Name) else None


def _package(function: Any) -> str:
    return (getattr(function, "__module__", None) or "").partition(".")[0]


def only_builds(function: Any) -> bool:
    if isinstance(function, type):
        return issubclass(function, Basic) and not issubclass(function, sympy.Dummy)
    known = any(function is each for each in (S, *_UNARY))
    return known or isinstance(function, sympy.Predicate | sympy.Lambda) or _is_ours(function)


_OUR_PACKAGES = (
    "symcheck.language",
    "symcheck.optimisation",
    "symcheck.probability",
    "symcheck.tensors",
    "symcheck.tracing",
)


def _is_ours(function: Any) -> bool:
    """A lambda is always the author's, even in one of our doctests."""
    named = getattr(function, "__name__", "") != "<lambda>"
    return named and (getattr(function, "__module__", None) or "").startswith(_OUR_PACKAGES)


def wrap(value: Any) -> Any:
    if value is None or isinstance(value, int | float | str | _Written):
        return value
    if type(value) in (tuple, list):
        return type(value)(map(wrap, value))
    return _WrittenTensor(value) if isinstance(value, Composite) else _Written(value)


def unwrap(value: Any, finish: Callable[[Any], Any] = lambda value: value) -> Any:
    if isinstance(value, _Written):
        return finish(value.kept)
    if type(value) in (tuple, list):
        return type(value)(unwrap(item, finish) for item in value)
    if isinstance(value, dict):
        return {unwrap(key, finish): unwrap(item, finish) for key, item in value.items()}
    if isinstance(value, slice):
        return slice(*unwrap((value.start, value.stop, value.step), finish))
    return value


def _stand_ins(
    code: CodeType, values: Mapping[str, Any], traced: Callable[[str], Traced]
) -> dict[str, Any]:
    """For the globals of some code. A variable that lost something on its way gets it back."""
    names: dict[str, Any] = {**digits.HELPERS, "sum": digits.exact_sum}
    for name in global_names(code):
        if name in values:
            names[name] = wrap(_written_for(name, values[name], traced))
    return names


def _written_for(name: str, value: Any, traced: Callable[[str], Traced]) -> Any:
    with if_it_can():
        return traced(name).written
    return value


@lru_cache(maxsize=1 << 10)
def _unfolded(node: Definition, file: str) -> CodeType:
    return compiled(digits.unfolded(node, executing.Source.for_filename(file).lines), file)


def _on_stand_ins(function: FunctionType) -> FunctionType:
    from symcheck.language.recovery.origins import defaults_of, seen_by

    code = function.__code__
    if "<arithmetic>" in function.__globals__:  # made by code that runs on stand-ins already
        names, cells, defaults = function.__globals__, function.__closure__, function.__defaults__
    else:
        with if_it_can():
            if node := definition_of(function):
                code = _unfolded(node, code.co_filename)
            else:
                digits.refuse_folded_constants(code)
                if node := decompiled_lambda(code):
                    code = compiled(digits.unfolded(node, []))
        outside = zip(function.__code__.co_freevars, function.__closure__ or ())
        values = function.__globals__ | {name: cell.cell_contents for name, cell in outside}
        traced, defaults = partial(seen_by, function), function.__defaults__
        names = _stand_ins(code, values, traced)
        cells = tuple(CellType(_written_for(n, values[n], traced)) for n in code.co_freevars)
        with if_it_can():
            defaults = defaults_of(function)
    closure = tuple(CellType(wrap(cell.cell_contents)) for cell in cells or ())
    copy = FunctionType(code, names, argdefs=wrap(defaults), closure=closure)
    copy.__kwdefaults__ = {k: wrap(v) for k, v in (function.__kwdefaults__ or {}).items()}
    return copy


def _operator(make: Callable[..., Basic], reflected: bool = False) -> Callable[..., Any]:
    def method(*sides: Any) -> Any:
        values = [operand(unwrap(side)) for side in sides]
        return _Written(make(*(values[::-1] if reflected else values)))

    return method


def _comparison(kind: type) -> Callable[..., Any]:
    return _operator(lambda a, b: build.relation(kind, a, b))


class _Written:
    """A stand-in for any value that a line mentions."""

    def __init__(self, kept: Any) -> None:
        self.kept = kept

    __add__, __radd__ = _operator(build.plus), _operator(build.plus, True)
    __sub__, __rsub__ = _operator(build.minus), _operator(build.minus, True)
    __mul__, __rmul__ = _operator(build.times), _operator(build.times, True)
    __matmul__, __rmatmul__ = __mul__, __rmul__
    __truediv__, __rtruediv__ = _operator(build.divide), _operator(build.divide, True)
    __pow__, __rpow__ = _operator(build.power), _operator(build.power, True)
    __neg__, __pos__ = _operator(build.negate), _operator(lambda a: a)
    __abs__ = _operator(lambda a: build.apply(sympy.Abs, a))
    __lt__, __le__ = _comparison(sympy.Lt), _comparison(sympy.Le)
    __gt__, __ge__ = _comparison(sympy.Gt), _comparison(sympy.Ge)
    __eq__, __ne__ = _comparison(sympy.Eq), _comparison(sympy.Ne)
    __floordiv__ = _operator(lambda a, b: build.apply(sympy.floor, build.divide(a, b)))
    __mod__ = _operator(lambda a, b: raw(sympy.Mod, a, b))
    __and__ = _operator(lambda a, b: raw(sympy.And, a, b))
    __or__ = _operator(lambda a, b: raw(sympy.Or, a, b))
    __invert__ = _operator(lambda a: raw(sympy.Not, a))

    def __hash__(self) -> int:
        return hash(self.kept)

    def __bool__(self) -> bool:
        """Python asks this for `and`, `or`, `if`, `in` and a < b < c, and drops a part."""
        truth = self.kept
        if isinstance(truth, sympy.Eq | sympy.Ne) and truth.lhs == truth.rhs:
            return isinstance(truth, sympy.Eq)
        if not isinstance(truth, Relational) or not shape_of(truth.lhs):  # SymPy misjudges those
            truth = evaluated(truth)
        if isinstance(truth, Boolean) and not isinstance(truth, BooleanAtom | sympy.Symbol):
            raise InputError(
                f"Python cannot decide whether {shown(self.kept)}: join statements as "
                "(a < b) & (b < c), or with |, and write cases with Piecewise"
            )
        return bool(truth)

    def __index__(self) -> int:
        return operator.index(evaluated(self.kept))

    def __iter__(self) -> Iterator[Any]:
        return map(wrap, self.kept)

    def __getattr__(self, name: str) -> Any:
        if isinstance(self.kept, sympy.Expr | sympy.MatrixBase) and name in _POSTFIX:
            result = _Written(_POSTFIX[name](operand(self.kept)))
            return result if name in ("T", "I") else lambda: result
        if name == "applyfunc":
            return lambda rule: _Written(
                build.elementwise(
                    lambda t: operand(as_written(unwrap(rule), t)), operand(self.kept)
                )
            )
        if name.startswith("_"):
            raise AttributeError(name)  # or SymPy would take a stand-in for one of its own
        member = getattr(evaluated(self.kept), name)
        if isinstance(member, MethodType):
            require_lossless(self.kept, member)
        return wrap(member)

    def __getitem__(self, key: Any) -> Any:
        key = unwrap(key, tidied)
        if isinstance(self.kept, sympy.MatrixExpr) and not isinstance(self.kept, sympy.MatrixBase):
            return _Written(build.subscript(operand(self.kept), key))
        return wrap(self.kept[key])

    def __call__(self, *args: Any, **options: Any) -> Any:
        function = self.kept
        if _is_ours(function):
            return wrap(function(*unwrap(args), **unwrap(options)))
        if isinstance(function, FunctionType) and _package(function) != "sympy":
            return wrap(_on_stand_ins(function)(*args, **options))
        if len(args) == 1 and isinstance(args[0], _WrittenTensor) and _is_entrywise(function):
            return wrap(args[0].kept.map(function))
        if function is sympy.Lambda:
            return _Written(function(*unwrap(args)))
        kept = (
            None if set(options) - {"evaluate", "dir"} else _call(function, unwrap(args), options)
        )
        if kept is None:
            require_lossless(unwrap(args), function)
            return wrap(function(*unwrap(args, evaluated), **unwrap(options, evaluated)))
        return _Written(operand(kept))


def _is_entrywise(function: Any) -> bool:
    return function is sympy.sqrt or isinstance(function, sympy.FunctionClass)


def _own_operator(name: str) -> Callable[..., Any]:
    return lambda tensor, *others: wrap(getattr(tensor.kept, f"__{name}__")(*unwrap(others)))


class _WrittenTensor(_Written):
    """A tensor has operators of its own, which keep its entries as written."""

    __add__, __radd__, __sub__, __rsub__ = map(_own_operator, ("add", "radd", "sub", "rsub"))
    __mul__, __rmul__, __pow__, __rpow__ = map(_own_operator, ("mul", "rmul", "pow", "rpow"))
    __truediv__, __rtruediv__ = map(_own_operator, ("truediv", "rtruediv"))
    __matmul__, __rmatmul__, __neg__ = map(_own_operator, ("matmul", "rmatmul", "neg"))
    __abs__, __lt__, __le__, __gt__, __ge__ = map(_own_operator, ("abs", "lt", "le", "gt", "ge"))


_POSTFIX: dict[str, Callable[[Basic], Basic]] = {
    **dict.fromkeys(("T", "transpose"), build.transpose),
    **dict.fromkeys(("I", "inv", "inverse"), build.inverse),
    "det": build.determinant,
    "trace": build.trace,
}
_UNARY: dict[Any, Callable[[Basic], Basic]] = {
    **dict.fromkeys((sympy.Transpose, sympy.transpose), build.transpose),
    **dict.fromkeys((sympy.Trace, sympy.trace), build.trace),
    **dict.fromkeys((sympy.Determinant, sympy.det), build.determinant),
    sympy.Inverse: build.inverse,
    sympy.digamma: lambda a: build.apply(sympy.polygamma, S.Zero, a),
    sympy.trigamma: lambda a: build.apply(sympy.polygamma, S.One, a),
    sympy.sqrt: lambda a: build.elementwise(lambda t: build.power(t, S.Half), a),
}


# To SymPy these are functions of the whole matrix.
_OF_SQUARE_MATRICES = (
    sympy.sqrt,
    sympy.exp,
    sympy.log,
    sympy.sin,
    sympy.cos,
    sympy.sinh,
    sympy.cosh,
)


def _call(function: Any, args: tuple[Any, ...], options: dict[str, Any]) -> Basic | None:
    """A SymPy constructor, unevaluated. None where SymPy's own call will do."""
    if isinstance(function, sympy.Predicate):
        return raw(sympy.AppliedPredicate, function, *map(as_sympy, args))
    if isinstance(function, sympy.Lambda) and len(args) == len(function.variables):
        return substitute(operand(function.expr), dict(zip(function.variables, map(operand, args))))
    if type(function) is not FunctionType and not issubclass(type(function), type):
        return None
    if function in _OF_SQUARE_MATRICES and len(args) == 1:
        rows, columns = shape_of(collapse(operand(args[0]))) or (S.One, S.Zero)
        if same_size(rows, columns):
            name = function.__name__
            raise Unsupported(
                f"{name} of a square matrix; for each entry, write elementwise({name}, M)"
            )
    is_notation = function in REGISTRY and REGISTRY[function].is_notation
    if is_notation or (function is sympy.KroneckerDelta and len(args) == 2):
        return raw(function, *map(operand, args))
    if function in _UNARY and len(args) == 1:
        return _UNARY[function](operand(args[0]))
    if function in FUNCTIONS or isinstance(function, UndefinedFunction):
        return build.apply(function, *map(operand, args))
    if function in (sympy.Sum, sympy.Product, sympy.Integral):
        limits = (
            sympy.Tuple(*a) if isinstance(a, tuple | list) else sympy.Tuple(a) for a in args[1:]
        )
        return raw(function, operand(args[0]), *limits)
    if function is sympy.Limit:
        side = args[3] if len(args) > 3 else options.get("dir", "+")
        return build.limit(operand(args[0]), args[1], operand(args[2]), str(side))
    if function is sympy.Derivative:
        return grad(*args)
    if function is sympy.Subs:
        variables, values = (a if isinstance(a, tuple | list) else [a] for a in args[1:])
        return build.at(operand(args[0]), dict(zip(variables, map(operand, values), strict=True)))
    if function in (sympy.Matrix, sympy.ImmutableMatrix):
        return function(*args)
    if function is sympy.BlockMatrix and all(isinstance(row, list) for row in args[0]):
        return build.blocks([[operand(block) for block in row] for row in args[0]])
    if function is sympy.Piecewise:
        pieces = (raw(ExprCondPair, operand(value), as_sympy(when)) for value, when in args)
        return raw(function, *pieces)
    if function in (sympy.And, sympy.Or, sympy.Not, sympy.Implies, sympy.Contains):
        return raw(function, *(collapse(as_sympy(arg)) for arg in args))
    if function is sympy.Pow:
        return build.power(*map(operand, args))
    if function in (sympy.MatAdd, sympy.MatMul, sympy.Add, sympy.Mul):
        join = build.plus if issubclass(function, sympy.Add) else build.times
        return reduce(join, map(operand, args))
    if isinstance(function, type) and issubclass(function, Relational) and len(args) == 2:
        return build.relation(function, *map(operand, args))
    return None
