"""The shape of a line: one size for each axis, so () for a scalar. A vector is a column."""

from sympy import Basic, Expr, IndexedBase, MatrixBase, MatrixExpr, S, expand

from symcheck.errors import InputError, ShapeError
from symcheck.hooks.views import VIEWS
from symcheck.language.nodes import AsMatrix, AsScalar

Shape = tuple[Expr, ...]


def shape_of(value: Basic) -> Shape:
    return tuple(map(S, value.shape)) if isinstance(value, MatrixExpr | MatrixBase) else ()


def same_size(a: Expr, b: Expr) -> bool:
    return bool(a == b or expand(a - b) == 0)


def same_shape(a: Shape, b: Shape) -> bool:
    return len(a) == len(b) and all(map(same_size, a, b))


def describe(shape: Shape) -> str:
    if not shape:
        return "a scalar"
    return "×".join(str(size) if size.is_Atom else f"({size})" for size in shape)


def shown(value: Basic) -> str:
    """A value as a message quotes it: in the user's notation, with definitions folded."""
    return VIEWS.line(value)


def with_shape(node: Expr, shape: Shape) -> Expr:
    """A node that SymPy takes for a scalar, marked as a matrix if it is one."""
    return node if shape in ((), (1, 1)) else AsMatrix(node, *shape)


def collapse(value: Expr) -> Expr:
    """A 1×1 matrix as a scalar; anything else as it is."""
    return AsScalar(value) if shape_of(value) == (1, 1) else value


def require_value(value: Basic) -> Expr:
    if isinstance(value, IndexedBase):
        raise InputError(f"{value} needs a subscript; a whole vector is vector(...)")
    if not isinstance(value, Expr):
        raise InputError(
            f"{shown(value)} is not a number or a matrix; "
            "an indicator is Piecewise((1, condition), (0, True))"
        )
    return value


def require_statement(value: Basic) -> Basic:
    if isinstance(value, Expr):
        raise InputError(f"{shown(value)} is not a statement; bracket each side of & and |")
    return value


def require_scalar(value: Expr, role: str) -> Expr:
    value = collapse(require_value(value))
    if shape := shape_of(value):
        raise ShapeError(f"{role} must be a scalar, but {shown(value)} is {describe(shape)}")
    return value


def require_vector(value: Expr, role: str) -> Expr:
    """The length of a column vector."""
    shape = shape_of(value)
    if shape[1:] != (1,):
        raise ShapeError(f"{role} must be a column vector, but {shown(value)} is {describe(shape)}")
    return shape[0]


def require_square(value: Expr, role: str) -> None:
    shape = shape_of(value)
    if shape and not same_size(*shape):
        raise ShapeError(f"{role} needs a square matrix, but {shown(value)} is {describe(shape)}")
