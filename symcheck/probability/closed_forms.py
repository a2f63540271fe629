"""Expectations and integrals that a named law gives at once: moments, and Gaussian algebra."""

from collections.abc import Iterable, Iterator
from functools import lru_cache, reduce

import sympy
from sympy import Basic, Dummy, Expr, S
from sympy.matrices.expressions.matexpr import MatrixElement

from symcheck.language import build, nodes
from symcheck.language.notation import meaning
from symcheck.language.shapes import collapse, shape_of
from symcheck.language.tree import free_symbols, fresh_like, raw, substitute
from symcheck.probability.families import JOINT_NORMAL, NORMAL, applied
from symcheck.probability.nodes import Density, Integrated, bare, density, guarded, parts
from symcheck.probability.spaces import LINE, Segment, Space, Vectors

_NEVER = 1_000  # the degree of what is no polynomial
_LINEAR = (sympy.Transpose, sympy.Trace, nodes.AsScalar, nodes.AsMatrix, MatrixElement)
_BINDERS = (sympy.Sum, nodes.Table, nodes.At, nodes.Diff, nodes.Expect)


@lru_cache(maxsize=1 << 12)
def degree(node: Basic, x: Basic) -> int:
    """An upper bound on the degree in x; the log of a normal density has degree 2."""
    if x not in free_symbols(node):
        return 0
    if node == x:
        return 1
    inner = node.args
    if isinstance(node, nodes.Notation):
        return degree(meaning(node), x)
    if isinstance(node, sympy.Add):
        return max(degree(term, x) for term in inner)
    if isinstance(node, sympy.Mul):
        return sum(degree(factor, x) for factor in inner)
    if isinstance(node, sympy.Pow | sympy.MatPow) and node.exp.is_Integer and node.exp >= 0:
        return int(node.exp) * degree(inner[0], x)
    if isinstance(node, sympy.log):
        return _degree_of_log(inner[0], x)
    if isinstance(node, nodes.At):
        inside = (degree(inner[0], old) * degree(new, x) for old, new in zip(*inner[1:]))
        return (0 if x in inner[1] else degree(inner[0], x)) + sum(inside)
    if isinstance(node, nodes.Diff) and inner[1] == x:
        return degree(inner[0], x)
    if isinstance(node, (*_LINEAR, *_BINDERS)) and not _mention(inner[1:], x):
        return degree(inner[0], x)
    return _NEVER


def _degree_of_log(node: Basic, x: Basic) -> int:
    if x not in free_symbols(node):
        return 0
    if isinstance(node, nodes.Notation):
        return _degree_of_log(meaning(node), x)
    if isinstance(node, sympy.exp):
        return degree(node.args[0], x)
    if isinstance(node, sympy.Mul) and not shape_of(node):
        return max(_degree_of_log(factor, x) for factor in node.args)
    if isinstance(node, sympy.Pow | sympy.Product) and not _mention(node.args[1:], x):
        return _degree_of_log(node.args[0], x)
    return _NEVER


def _mention(values: Iterable[Basic], x: Basic) -> bool:
    return any(x in free_symbols(value) for value in values)


def mean(value: Expr, weight: Expr, x: Basic) -> Expr | None:
    """E f(x) = f(m) + ½·tr(V·∇²f(m)), for a polynomial of degree 2; of 3 under a normal law."""
    law = bare(weight)
    if not isinstance(law, Density) or law.point != x or _mention(law.parameters, x):
        return None
    family, order = law.family, degree(value, x)
    if family.mean is None or order > 2 + (family in (NORMAL, JOINT_NORMAL)):
        return None
    moments = (applied(formula, *law.parameters) for formula in (family.mean, family.variance))
    conditions = [*family.ranges(law.parameters), *family.has_moments(order, *law.parameters)]
    return guarded(_about_the_mean(value, x, *moments), conditions)


def _about_the_mean(value: Expr, x: Basic, centre: Expr, spread: Expr) -> Expr:
    if (order := degree(value, x)) == 0:
        return value
    if order > 1 and (shape := shape_of(value)):
        i, j = Dummy("i", integer=True), Dummy("j", integer=True)
        entry = _about_the_mean(build.element(value, i, j), x, centre, spread)
        return nodes.Table(entry, i, j, *shape)
    point = _point_like(x)
    value = substitute(value, {x: point})
    if order > 1:
        curvature = build.derivative(build.derivative(value, point), point)
        value = build.plus(value, build.times(S.Half, build.trace(build.times(spread, curvature))))
    return build.at(value, {point: centre})


def _point_like(x: Basic) -> Basic:
    """Without the flags of x: the mean of a count is no integer."""
    return fresh_like(x) if shape_of(x) else Dummy("t", real=True)


def integral(body: Expr, x: Basic, space: Space) -> Expr:
    """The sum or integral over one variable, in closed form where it is Gaussian."""
    if (
        isinstance(space, Vectors | Segment)
        and (mixed := _of_a_mixture(body, x, space)) is not None
    ):
        return mixed
    if isinstance(space, Vectors) or space == LINE:
        closed = _gaussian(body, x)
        if closed is not None:
            return closed
    if isinstance(space, Segment) and (shape := shape_of(body)):
        i, j = Dummy("i", integer=True), Dummy("j", integer=True)
        return nodes.Table(space.total(build.element(body, i, j), x), i, j, *shape)
    return space.total(body, x)


def _of_a_mixture(body: Expr, x: Basic, space: Space) -> Expr | None:
    """∫ f·Σₖ gₖ = Σₖ ∫ f·gₖ, for a finite sum of named densities."""
    factors = list(_factors(body, x))
    for place, factor in enumerate(factors):
        if type(factor) is not Integrated or shape_of(factor) or len(factor.over) != 1:
            continue
        ((index, own),) = factor.over
        is_named = any(isinstance(part, Density) and part.point == x for part in parts(factor))
        if is_named and own.is_discrete and not own.has(S.Infinity) and not _mention([own], x):
            k = Dummy(index.name, real=True)
            others = (*factors[:place], *factors[place + 1 :])
            term = reduce(build.times, others, substitute(factor.args[0], {index: k}))
            return own.total(integral(term, x, space), k)
    return None


def _factors(node: Expr, x: Basic) -> Iterator[Expr]:
    """A matrix product stays whole, but for its scalars."""
    inner = bare(node) if x in free_symbols(node) and not shape_of(node) else node
    if isinstance(inner, sympy.Mul) and not shape_of(inner):
        for factor in inner.args:
            yield from _factors(factor, x)
    elif isinstance(inner, sympy.MatMul):
        for factor in (arg for arg in inner.args if not shape_of(arg)):
            yield from _factors(factor, x)
        yield reduce(build.times, filter(shape_of, inner.args))
    else:
        yield inner


def _gaussian(body: Expr, x: Basic) -> Expr | None:
    """∫ f(x)·g(x) dx = (∫ g)·E f, for a cubic f and g the exponential of a concave quadratic."""
    factors = list(_factors(body, x))
    bells = [f for f in factors if x in free_symbols(f) and _degree_of_log(f, x) <= 2]
    constants = [f for f in factors if x not in free_symbols(f) and not shape_of(f)]
    rest = reduce(build.times, (f for f in factors if f not in bells + constants), S.One)
    if not bells or degree(rest, x) > 3:
        return None
    mass, centre, spread = _of_normals(bells, x) or _completed(reduce(build.times, bells), x)
    average = _about_the_mean(collapse(rest), x, centre, spread)
    return reduce(build.times, (*constants, mass, average))


def _of_normals(bells: list[Expr], x: Basic) -> tuple[Expr, Expr, Expr] | None:
    """N(x | a, A)·N(r(x) | 0, B), for an affine r with slope J, has mass N(r(a) | 0, B + JAJᵀ)."""
    normal = (isinstance(b, Density) and b.family in (NORMAL, JOINT_NORMAL) for b in bells)
    if len(bells) > 2 or not all(normal) or _mention((b.parameters[1] for b in bells), x):
        return None
    for prior, *others in (bells, bells[::-1]):
        ends = [prior.point, prior.parameters[0]]
        if x not in ends or _mention([centre := ends[1 - ends.index(x)]], x):
            continue
        spread = prior.parameters[1]
        unit = guarded(S.One, [need for bell in bells for need in bell.conditions])
        if not others:
            return unit, centre, spread
        (other,) = others
        residual = build.minus(other.point, other.parameters[0])
        if degree(residual, x) > 1 or bool(shape_of(residual)) != bool(shape_of(x)):
            return None
        point = _point_like(x)
        slope = build.at(build.derivative(substitute(residual, {x: point}), point), {point: centre})
        across = build.times(spread, build.transpose(slope))
        total = build.plus(other.parameters[1], build.times(slope, across))
        there, middle, miss = (substitute(v, {x: centre}) for v in (*other.args[1:3], residual))
        gain = build.times(across, build.inverse(total))
        return (
            build.times(unit, density(other.family, there, (middle, total))),
            build.minus(centre, build.times(gain, miss)),
            build.minus(spread, build.times(gain, build.transpose(across))),
        )
    return None


def _completed(bell: Expr, x: Basic) -> tuple[Expr, Expr, Expr]:
    """g(0)·exp(bᵀx − ½xᵀHx) has mass g(0)·√det(2πH⁻¹)·exp(½bᵀH⁻¹b), where H ≻ 0."""
    point, shape = _point_like(x), shape_of(x)
    origin = {point: sympy.ZeroMatrix(*shape) if shape else S.Zero}
    bell = substitute(bell, {x: point})
    slope = build.derivative(build.apply(sympy.log, bell), point)
    linear = build.at(slope, origin)
    precision = build.negate(build.at(build.derivative(slope, point), origin))
    spread = build.inverse(precision)
    centre = build.times(spread, linear)
    peak = build.apply(sympy.exp, build.times(S.Half, build.times(build.transpose(linear), centre)))
    volume = build.divide(
        build.power(2 * S.Pi, (shape[0] if shape else S.One) / 2),
        build.power(build.determinant(precision), S.Half),
    )
    concave = [raw(sympy.AppliedPredicate, sympy.Q.positive_definite, precision)] if shape else []
    mass = reduce(build.times, (build.at(bell, origin), volume, peak))
    return guarded(mass, concave), centre, spread
