"""Probability in Python, as a paper writes it: p(x, given=z), KL(q, p), Normal(mu, S)."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import sympy
from sympy import Basic, Expr, S, Symbol
from sympy.core.symbol import Str
from sympy.functions.elementary.piecewise import ExprCondPair

from symcheck.errors import InputError
from symcheck.language import build
from symcheck.language import probability as random_symbols
from symcheck.language.admit import admit
from symcheck.language.shapes import require_statement, shown
from symcheck.language.tree import free_symbols, raw, substitute
from symcheck.probability import nodes, spaces
from symcheck.probability.distributions import Distribution
from symcheck.probability.models import Factor, Model, Variable, unspecified
from symcheck.probability.variables import (
    EuclideanVector,
    Ranging,
    WeightedVector,
    counting,
    space_of,
)

Over = list[tuple[Basic, spaces.Space]]


def discrete(name: str, size: Any = None) -> Symbol:
    """A variable with the values 0, …, size − 1. With no size, they are 1, …, N for any N."""
    if size is None:
        return Ranging(name, spaces.labels(name))
    count = admit(size)
    if not (count.is_integer and count.is_positive or count is S.Infinity):
        raise InputError(f"the size of {name} must be a positive integer, not {shown(count)}")
    return Ranging(name, counting(count))


def continuous(name: str, length: Any = None, over: tuple[Any, Any] | None = None) -> Expr:
    """A real variable, or a column of them, that has a density.

    With `over=(lower, upper)` its integrals are the ordinary ones over that interval. Without,
    nothing is known of its range or measure.
    """
    segment = None if over is None else spaces.Segment(*map(admit, over))
    if length is None:
        return Ranging(name, segment or spaces.weighted(name, Symbol(name, real=True)))
    if segment not in (None, spaces.LINE):
        raise InputError("a column ranges over=(-oo, oo), or over nothing that is stated")
    return (EuclideanVector if segment else WeightedVector)(name, length, 1)


def _listed(items: Any) -> list[Any]:
    return list(items) if isinstance(items, list | tuple) else [items]


def _variable(symbol: Any) -> Variable:
    if not isinstance(symbol, Symbol | sympy.MatrixSymbol):
        raise InputError(f"a law is of symbols, not of {symbol}; for a value write {{x: value}}")
    return Variable(symbol.name, symbol, space_of(symbol) or spaces.Vectors())


def _settings(items: Any) -> dict[Variable, Expr]:
    """x stands for itself, and {x: value} for x at that value."""
    found: dict[Variable, Expr] = {}
    for item in _listed(items):
        for symbol, value in item.items() if isinstance(item, Mapping) else [(item, item)]:
            if (variable := _variable(symbol)) in found:
                raise InputError(f"{symbol} is named twice")
            found[variable] = build.fit(symbol, admit(value), "give a value to")[1]
    return found


@dataclass(frozen=True)
class Law:
    """A joint law. Call it for any marginal or conditional: p(x), p(x, given=z), p({x: 0})."""

    name: str
    model: Model

    def __call__(self, *variables: Any, given: Any = ()) -> Expr:
        targets, fixed = _settings(variables), _settings(given)
        own = self.model.variables
        parameters = {v: v.like for f in self.model.factors for v in f.parents if v not in own}
        if not targets or targets.keys() & fixed.keys():
            raise InputError(f"{self.name}(…) needs a variable, and none on both sides of the bar")
        for variable in (*targets, *fixed):
            if variable not in own and (variable in targets or variable not in parameters):
                raise InputError(f"{self.name} is no law of {variable.name}")
        value = self.model.conditional(targets, parameters | fixed)
        pairs = [*targets.items(), *fixed.items()]
        inside = [n for v, at in pairs if at != v.like and v in own for n in v.space.holding(at)]
        written = [at if at == v.like else sympy.Tuple(Str(v.name), at) for v, at in pairs]
        signs = "," * (len(targets) - 1) + "|" * bool(fixed) + "," * (len(fixed) - 1)
        return nodes.labelled(f"{self.name}({signs})", nodes.guarded(value, inside), written)

    def __mul__(self, other: Law) -> Law:
        """The joint law that has these factors, and so their independences."""
        if not isinstance(other, Law):
            raise InputError(f"{self.name} is a law; a value of it is {self.name}(x)")
        pending, ordered = [*self.model.factors, *other.model.factors], list[Factor]()
        if set(self.model.variables) & set(other.model.variables):
            raise InputError("two factors are laws of the same variable")
        while pending:
            waiting = {variable for factor in pending for variable in factor.variables}
            ready = next((f for f in pending if waiting.isdisjoint(f.parents)), None)
            if ready is None:
                raise InputError("these factors are conditional on each other in a circle")
            pending.remove(ready)
            ordered.append(ready)
        return Law(self.name, Model(tuple(ordered)))


def law(
    name: str, *variables: Any, given: Any = (), positive: bool = False, follows: Any = None
) -> Law:
    """Any law of these variables, for each value of the variables and parameters in `given`.

    It may have zeros unless it is `positive`. With `follows`, it is that named distribution.

    >>> from symcheck import Derivation
    >>> x, z = continuous("x"), discrete("z")
    >>> p = law("p", x, z, positive=True)
    >>> bayes = Derivation("Bayes").start(p(z, given=x)).eq(p(x, given=z) * p(z) / p(x))
    >>> print(bayes.check().verdict)
    proved
    """
    own, parents = ([*map(_variable, _listed(side))] for side in (variables, given))
    if not own or len({*own, *parents}) < len(own) + len(parents):
        raise InputError("a law needs a variable, and takes each symbol once")
    _spaces_of(variables)
    if follows is None:
        return Law(name, Model((unspecified(name, own, parents, positive=positive),)))
    if not isinstance(follows, Distribution) or own[1:]:
        raise InputError("follows= takes a named distribution, of one variable")
    formula = follows(own[0].like)
    others = (s for s in free_symbols(formula) if space_of(s) and _variable(s) not in own + parents)
    if stray := next(others, None):
        raise InputError(f"the law of {own[0].name} depends on {stray}: list it in given=")
    _require_support(own[0].like, formula)

    def weight(values: Mapping[Variable, Expr]) -> Expr:
        return substitute(formula, {v.like: values[v] for v in own + parents})

    return Law(name, Model((Factor(tuple(own), tuple(parents), weight, is_normalised=True),)))


def _require_support(symbol: Basic, formula: nodes.Density) -> None:
    if space_of(symbol) != formula.family.support(*formula.parameters):
        raise InputError(
            f"{symbol} does not range over the support of {shown(formula)}: "
            "give discrete() its size, or continuous() its over="
        )


def _spaces_of(variables: Any) -> Over:
    over = []
    for variable in variables:
        if not isinstance(variable, Basic) or (space := space_of(variable)) is None:
            raise InputError(f"{variable} is not from discrete() or continuous()")
        over.append((variable, space))
    return over


def integral(body: Any, *variables: Any) -> Expr:
    """The sum or integral over all values of these variables."""
    return nodes.integrated(admit(body), _spaces_of(variables))


def _of_density(weight: Any) -> tuple[Expr, Over]:
    """A density with the variables that it is a law of."""
    if isinstance(weight, Law):
        weight = weight(*(variable.like for variable in weight.model.variables))
    if isinstance(weight, Distribution):
        raise InputError("say which symbol has this law, as in Normal(0, 1)(x)")
    weight = admit(weight)
    if isinstance(weight, nodes.Density) and isinstance(weight.point, Symbol | sympy.MatrixSymbol):
        if weight.point in frozenset().union(*map(free_symbols, weight.parameters)):
            raise InputError(f"the law of {weight.point} depends on {weight.point} itself")
        return weight, [(weight.point, weight.family.support(*weight.parameters))]
    if isinstance(weight, nodes.Labelled) and weight.args[1].name.endswith(")"):
        signs = weight.args[1].name.rpartition("(")[2].partition("|")[0]
        own, fixed = weight.args[3][: signs.count(",") + 1], weight.args[3][signs.count(",") + 1 :]
        if all(map(space_of, own)) and all(free_symbols(at).isdisjoint(own) for at in fixed):
            return weight, _spaces_of(own)
    raise InputError(f"{shown(weight)} is no law of a variable, as p(z, given=x) is")


def expectation(value: Any, under: Any = None) -> Expr:
    """E[value]: under a law such as q(z, given=x), or else over all symbols from `random`."""
    if under is None:
        return random_symbols.expectation(value)
    return nodes.average(admit(value), *_of_density(under))


def covariance(x: Any, y: Any, under: Any = None) -> Expr:
    """E[(x − E x)(y − E y)ᵀ], for scalars or column vectors."""
    if under is None:
        return random_symbols.covariance(x, y)
    return _second_moment("Cov", [admit(x), admit(y)], under)


def variance(x: Any, under: Any = None) -> Expr:
    """The variance of a scalar, or the covariance matrix of a column vector."""
    return random_symbols.variance(x) if under is None else _second_moment("Var", [admit(x)], under)


def _second_moment(title: str, values: list[Expr], under: Any) -> Expr:
    weight, over = _of_density(under)
    value = nodes.covariance(values[0], values[-1], lambda body: nodes.average(body, weight, over))
    return nodes.summary(title, value, values, weight, over)


def _common(first: Any, second: Any) -> tuple[Expr, Expr, Over]:
    if isinstance(first, Distribution) and isinstance(second, Distribution):
        point = first.point()
        first, second = first(point), second(point)
    (q, over), (p, other) = _of_density(first), _of_density(second)
    if {variable for variable, _ in over} != {variable for variable, _ in other}:
        raise InputError(f"{shown(q)} and {shown(p)} are laws of different variables")
    return q, p, over


def KL(q: Any, p: Any) -> Expr:
    """KL(q ‖ p) = E_q[log(q/p)], of two laws of the same variables."""
    return nodes.divergence(*_common(q, p))


def cross_entropy(q: Any, p: Any) -> Expr:
    """−E_q[log p]."""
    weight, other, over = _common(q, p)
    return nodes.summary("H", _surprise(other, weight, over), [weight, other], None, over)


def entropy(q: Any) -> Expr:
    """−E_q[log q]. Of p(x, given=z) it is a function of z."""
    weight, over = _of_density(q(q.point()) if isinstance(q, Distribution) else q)
    return nodes.summary("H", _surprise(weight, weight, over), [weight], None, over)


def _surprise(of: Expr, weight: Expr, over: Over) -> Expr:
    return build.negate(nodes.average(build.apply(sympy.log, of), weight, over))


def mutual_information(p: Law, x: Any, y: Any, given: Any = ()) -> Expr:
    """I(x; y | given) under the joint law p. Each may be a variable or a list of them."""
    xs, ys, fixed = map(_listed, (x, y, given))
    if not isinstance(p, Law):
        raise InputError("mutual_information takes a law, then its variables")
    apart = build.times(p(*xs, given=fixed), p(*ys, given=fixed))
    ratio = build.apply(sympy.log, build.divide(p(*xs, *ys, given=fixed), apart))
    value = expectation(ratio, under=p(*xs, *ys, *fixed))
    signs = ";".join("," * (len(side) - 1) for side in (xs, ys))
    signs += "|" * bool(fixed) + "," * (len(fixed) - 1)
    return nodes.labelled(f"I({signs})", value, (Str(v.name) for v in (*xs, *ys, *fixed)))


def indicator(condition: Any) -> Expr:
    """1 where a statement holds, and else 0. Its expectation is the statement's probability."""
    holds = raw(ExprCondPair, S.One, require_statement(admit(condition)))
    return raw(sympy.Piecewise, holds, raw(ExprCondPair, S.Zero, S.true))
