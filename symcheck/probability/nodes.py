"""The notations of probability. Each means a plain line, which is all that gets checked."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence

import sympy
from sympy import Basic, Expr, S, Tuple
from sympy.core.symbol import Str
from sympy.functions.elementary.piecewise import ExprCondPair

from symcheck.errors import Unsupported
from symcheck.language import build
from symcheck.language.nodes import BindingNotation, Notation
from symcheck.language.notation import Named, meaning, unwrapped
from symcheck.language.shapes import collapse, require_scalar, require_vector, shape_of, with_shape
from symcheck.language.tree import free_symbols, is_variable, raw
from symcheck.probability.families import BY_TITLE, Family, applied, check_shapes
from symcheck.probability.spaces import Space, Weighted

_JUMPS = (sympy.sign, sympy.Heaviside, sympy.floor, sympy.ceiling, sympy.KroneckerDelta)
_KINKS = (*_JUMPS, sympy.Abs, sympy.Max, sympy.Min)


class Labelled(Named):
    """Labelled(value, form, subscripts, arguments): prints as p(x | z), H(X) or Var[Y | X].

    The form is the head, then its brackets with the signs between the arguments: `p(,|)`.
    """


class Density(Notation):
    """Density(family, point, *parameters): defined where the point lies in the support."""

    @property
    def family(self) -> Family:
        return BY_TITLE[self.args[0].name]

    @property
    def point(self) -> Expr:
        return self.args[1]

    @property
    def parameters(self) -> tuple[Expr, ...]:
        return tuple(self.args[2:])

    @property
    def conditions(self) -> list[Basic]:
        family = self.family
        return [*family.ranges(self.parameters), *family.holding(self.point, self.parameters)]

    def unfolded(self) -> Expr:
        return guarded(applied(self.family.density, *self.args[1:]), self.conditions)


class Integrated(BindingNotation):
    """Integrated(body, variables, spaces): the sum or integral over each variable's space."""

    @property
    def integrand(self) -> Expr:
        return self.args[0]

    @property
    def over(self) -> list[tuple[Basic, Space]]:
        return list(zip(self.args[1], self.args[2]))

    def unfolded(self) -> Expr:
        from symcheck.probability.closed_forms import integral

        value = self.integrand
        self._refuse_a_diagonal()
        for variable, space in reversed(self.over):
            value = integral(value, variable, space)
        return value

    def _continuous(self) -> set[Basic]:
        weighted = (pair for pair in self.over if isinstance(pair[1], Weighted))
        return {variable for variable, space in weighted if not space.is_discrete}

    def _refuse_a_diagonal(self) -> None:
        """∬ 1[x = y] is 0, but not for any finite set of members."""
        own = self._continuous()
        if not own:
            return
        inner = (part for part in parts(self.integrand) if isinstance(part, Integrated))
        every = own.union(*(part._continuous() for part in inner))
        for part in written_parts(self.integrand):
            is_test = isinstance(part, (*_JUMPS, sympy.core.relational.Relational))
            exact = isinstance(part, sympy.Eq | sympy.Ne | sympy.KroneckerDelta)
            if is_test and len(found := free_symbols(part) & every) > (not exact) and found & own:
                raise Unsupported("a test that may hold on a set of measure zero")

    def refuse_derivative(self, moving: frozenset[Basic]) -> None:
        """A jump that moves with a parameter adds a term, which no single member shows."""
        own = self._continuous()
        for part in written_parts(self.integrand) if own else ():
            if isinstance(part, sympy.Pow) and not part.exp.is_Integer:
                part = part.base if not isinstance(part.base, Labelled | sympy.exp) else S.One
            elif not isinstance(part, (*_KINKS, sympy.core.relational.Relational)):
                continue
            if free_symbols(part) & own and free_symbols(part) & moving:
                raise Unsupported("a derivative of an integral whose integrand may jump")


class Average(Integrated):
    """Average((value, density), variables, spaces): the expectation under that density."""

    @property
    def integrand(self) -> Expr:
        value, density = self.args[0]
        return _weighing(density, value)

    def unfolded(self) -> Expr:
        from symcheck.probability.closed_forms import mean

        (value, weight), (first, *others) = self.args[:2]
        closed = None if others else mean(value, weight, first)
        return super().unfolded() if closed is None else closed


class Divergence(Integrated):
    """Divergence((q, p), variables, spaces) = E_q[log(q/p)]."""

    @property
    def integrand(self) -> Expr:
        return self._average().integrand

    def unfolded(self) -> Expr:
        return self._average()

    def _average(self) -> Average:
        q, p = self.args[0]
        return Average(Tuple(build.apply(sympy.log, build.divide(q, p)), q), *self.args[1:])


class Summary(Integrated):
    """Summary((value, title, arguments[, density]), variables, spaces): H(q), or Var_q[f].

    The value is free of the variables; they are bound for what is printed.
    """

    @property
    def integrand(self) -> Expr:
        return S.Zero

    def unfolded(self) -> Expr:
        return self.args[0][0]


def labelled(
    form: str, value: Expr, arguments: Iterable[Basic], subscripts: tuple[Basic, ...] = ()
) -> Expr:
    value = collapse(value)
    node = Labelled(value, Str(form), Tuple(*subscripts), Tuple(*arguments))
    return with_shape(node, shape_of(value))


def density(family: Family, point: Expr, parameters: Sequence[Expr]) -> Density:
    point, *parameters = map(collapse, (point, *parameters))
    check_shapes(family, point, parameters)
    return Density(Str(family.title), point, *parameters)


def integrated(body: Expr, over: Sequence[tuple[Basic, Space]]) -> Expr:
    body = collapse(body)
    return with_shape(Integrated(body, *_columns(over)), shape_of(body)) if over else body


def average(value: Expr, weight: Expr, over: Sequence[tuple[Basic, Space]]) -> Expr:
    value, weight = collapse(value), require_scalar(weight, "a density")
    return with_shape(Average(Tuple(value, weight), *_columns(over)), shape_of(value))


def divergence(q: Expr, p: Expr, over: Sequence[tuple[Basic, Space]]) -> Expr:
    return Divergence(Tuple(*(require_scalar(law, "a density") for law in (q, p))), *_columns(over))


def summary(
    title: str,
    value: Expr,
    arguments: Iterable[Basic],
    weight: Expr | None,
    over: Sequence[tuple[Basic, Space]],
) -> Expr:
    value, below = collapse(value), [] if weight is None else [weight]
    node = Summary(Tuple(value, Str(title), Tuple(*arguments), *below), *_columns(over))
    return with_shape(node, shape_of(value))


def covariance(x: Expr, y: Expr, mean: Callable[[Expr], Expr]) -> Expr:
    """E[xyᵀ] − E[x]E[y]ᵀ."""
    for value in filter(shape_of, (x, y)):
        require_vector(value, "the argument of a variance")
    together = mean(build.times(x, build.transpose(y)))
    return build.minus(together, build.times(mean(x), build.transpose(mean(y))))


def _columns(over: Sequence[tuple[Basic, Space]]) -> tuple[Tuple, Tuple]:
    return Tuple(*(variable for variable, _ in over)), Tuple(*(space for _, space in over))


def guarded(value: Expr, conditions: Iterable[Basic]) -> Expr:
    """The value, defined only where the conditions hold."""
    for condition in conditions:
        unit = raw(sympy.Piecewise, raw(ExprCondPair, S.One, condition))
        value = build.times(unit, value)
    return value


def bare(node: Expr) -> Expr:
    """What a name or label stands for."""
    while isinstance(node := unwrapped(node), Named):
        node = node.args[0]
    return node


def _weighing(weight: Expr, value: Expr) -> Expr:
    """Where a law is 0 its outcome does not count, whether or not the value is defined there."""
    product = build.times(weight, value)
    if not may_vanish(weight) or shape_of(value) or not any(map(_is_partial, parts(value))):
        return product
    occurs = build.relation(sympy.Gt, weight, S.Zero)
    pieces = raw(ExprCondPair, product, occurs), raw(ExprCondPair, S.Zero, S.true)
    return raw(sympy.Piecewise, *pieces)


def may_vanish(weight: Expr) -> bool:
    """Whether a density is built from a law that is allowed zeros."""
    calls = (part for part in parts(weight) if isinstance(part, sympy.core.function.AppliedUndef))
    return any(call.is_nonnegative and not call.is_positive for call in calls)


def _is_partial(part: Basic) -> bool:
    total = (sympy.exp, sympy.Abs, sympy.core.function.AppliedUndef)
    if isinstance(part, sympy.Pow):
        return not (part.exp.is_Integer and part.exp >= 0)
    return isinstance(part, sympy.Function) and not isinstance(part, total)


def parts(line: Basic) -> Iterator[Basic]:
    """Each distinct part once, but not what is only there to be printed."""
    seen, pending = set(), [line]
    while pending:
        if (part := pending.pop()) not in seen:
            seen.add(part)
            yield part
            if not is_variable(part):
                pending += part.args[:1] if isinstance(part, Named) else part.args


def written_parts(line: Basic) -> Iterator[Basic]:
    """As `parts`, with what other notations hide, such as the |x| of a Laplace density."""
    for part in parts(line):
        yield part
        if isinstance(part, Notation) and not isinstance(part, Named | Integrated):
            yield from parts(meaning(part))
