"""Notations: nodes that print in their own way, each defined by plainer nodes."""

from collections.abc import Iterator
from functools import lru_cache

import sympy
from sympy import Dummy, Expr, KroneckerDelta, S, Tuple

from symcheck.language import build
from symcheck.language.nodes import ONE, AsMatrix, BindingNotation, Notation, Table, Transparent
from symcheck.language.shapes import collapse, shape_of, with_shape
from symcheck.language.tree import raw, substitute, walk


class Named(Notation):
    """Named(body, label, subscripts, arguments): a definition, folded in print."""


class Dot(Notation):
    """Dot(u, v) = uᵀv."""


class SquaredNorm(Notation):
    """SquaredNorm(M): the sum of the squared entries. Unlike the norm, it is smooth at 0."""


class Norm(Notation):
    """Norm(M, order): the 1-norm, or the Euclidean (Frobenius) norm, of the entries."""

    def _eval_power(self, exponent: Expr) -> Expr | None:
        return SquaredNorm(self.args[0]) if exponent == 2 == self.args[1] else None


class Row(Notation):
    """Row(M, i): row i, as a column vector."""


class Slice(Notation):
    """Slice(M, first row, row after the last, first column, column after the last)."""


class Diag(Notation):
    """Diag(v): the diagonal matrix with the column v on its diagonal."""


class Diagonal(Notation):
    """Diagonal(M): the diagonal of a square matrix, as a column."""


class Hadamard(Notation):
    """Hadamard(A, B): the product entry by entry."""


class Elementwise(Notation):
    """Elementwise(Table(f(t), t, _, 1, 1), M): f applied to each entry. The Table binds t."""


class LogSumExp(Notation):
    """LogSumExp(v) = log Σ exp(vᵢ)."""


class Softmax(Notation):
    """Softmax(v): the column exp(vᵢ) / Σ exp(vⱼ)."""


class OneHot(Notation):
    """OneHot(k, n): the column of length n with a 1 at k, counted from 0."""


class Cov(Notation):
    """Cov(X, Y) = E[(X − E X)(Y − E Y)ᵀ]."""


class Var(Notation):
    """Var(X) = Cov(X, X)."""


class DiffBy(Notation):
    """DiffBy(meaning, body, quantity): a derivative by σ², Σ⁻¹, Wx or a whole IndexedBase."""


class Gradient(Transparent):
    """Gradient(meaning, f(p), order): ∇f(p), or for the order 2, ∇²f(p)."""


@lru_cache(maxsize=1 << 12)
def meaning(node: Notation) -> Expr:
    """What a notation stands for; a 1×1 value comes as a scalar."""
    return collapse(_unfold(node))


def _unfold(node: Notation) -> Expr:
    i, j = Dummy("i", integer=True), Dummy("j", integer=True)
    first = node.args[0]
    rows, columns = shape_of(first) or (ONE, ONE)
    entry = build.element

    def over_entries(term: Expr) -> Expr:
        inner = term if columns == 1 else build.summation(term, j, S.Zero, columns - 1)
        return build.summation(inner, i, S.Zero, rows - 1)

    here = entry(first, i, S.Zero if columns == 1 else j) if shape_of(first) else first
    match node:
        case Named() | DiffBy():
            return first
        case Dot():
            return build.times(build.transpose(first), node.args[1])
        case SquaredNorm():
            gram = build.times(build.transpose(first), first)
            return gram if columns == 1 else build.trace(gram)
        case Norm() if node.args[1] == 1:
            return over_entries(build.apply(sympy.Abs, here))
        case Norm():
            return build.power(SquaredNorm(first), S.Half)
        case Row():
            return Table(entry(first, node.args[1], i), i, j, columns, ONE)
        case Slice():
            top, bottom, left, right = node.args[1:]
            return Table(entry(first, top + i, left + j), i, j, bottom - top, right - left)
        case Diag():
            return Table(build.times(KroneckerDelta(i, j), here), i, j, rows, rows)
        case Diagonal():
            return Table(entry(first, i, i), i, j, rows, ONE)
        case Hadamard():
            product = build.times(entry(first, i, j), entry(node.args[1], i, j))
            return Table(product, i, j, rows, columns)
        case Elementwise():
            matrix = node.args[1]
            value = substitute(first.args[0], {first.args[1]: entry(matrix, i, j)})
            return Table(value, i, j, *matrix.shape)
        case LogSumExp():
            return build.apply(sympy.log, over_entries(build.apply(sympy.exp, here)))
        case Softmax():
            weight = build.apply(sympy.exp, here)
            return Table(build.divide(weight, over_entries(weight)), i, j, rows, ONE)
        case OneHot():
            return Table(raw(KroneckerDelta, i, first), i, j, node.args[1], ONE)
        case Cov() | Var():
            x, y = (build.minus(arg, build.expectation(arg)) for arg in (first, node.args[-1]))
            return build.expectation(build.times(x, build.transpose(y)))
    return node.unfolded()


def walk_binders(line: Expr) -> Iterator[Expr]:
    """As `walk`, and also through the sums and integrals that binding notations stand for."""
    seen, pending = set(), [line]
    while pending:
        for part in walk(pending.pop()):
            if part not in seen:
                seen.add(part)
                yield part
                pending += [meaning(part)] if isinstance(part, BindingNotation) else []


def unwrapped(value: Expr) -> Expr:
    """The node inside an AsMatrix."""
    return value.args[0] if isinstance(value, AsMatrix) else value


def named(
    label: str, body: Expr, subscripts: tuple[Expr, ...] = (), arguments: tuple[Expr, ...] = ()
) -> Expr:
    """The body under a name, which prints as z, zᵢ or π(x)."""
    body = collapse(body)
    node = Named(body, sympy.core.symbol.Str(label), Tuple(*subscripts), Tuple(*arguments))
    return with_shape(node, shape_of(body))
