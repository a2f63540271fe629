"""How equations, sets, properties and cases are laid out."""

import sympy
from sympy import Basic, Q, S
from sympy.assumptions import AppliedPredicate
from sympy.logic.boolalg import BooleanAtom

from symcheck.language import nodes
from symcheck.printing import boxes
from symcheck.printing.arithmetic import bare
from symcheck.printing.boxes import Binds, Fence, Glyph, Infix, Phrase, infix, row
from symcheck.printing.layout import Layout, Rule
from symcheck.printing.spelling import words

RELATIONS = {
    sympy.Eq: boxes.EQUALS,
    sympy.Ne: infix("≠", r"\ne", Binds.RELATION),
    sympy.Lt: infix("<", "<", Binds.RELATION),
    sympy.Le: infix("≤", r"\le", Binds.RELATION),
    sympy.Gt: infix(">", ">", Binds.RELATION),
    sympy.Ge: infix("≥", r"\ge", Binds.RELATION),
    sympy.Contains: boxes.IN,
}
_CONNECTIVES = {
    sympy.And: Infix(" and ", r" \text{ and } ", Binds.AND),
    sympy.Or: Infix(" or ", r" \text{ or } ", Binds.OR),
}
SETS = {
    type(S.Reals): Glyph("ℝ", r"\mathbb{R}"),
    type(S.Integers): Glyph("ℤ", r"\mathbb{Z}"),
    type(S.Naturals): Glyph("{1, 2, …}", r"\{1, 2, \dots\}"),
    type(S.Naturals0): Glyph("{0, 1, …}", r"\{0, 1, \dots\}"),
}


def _relation(layout: Layout, node: Basic) -> Phrase:
    left, right = (layout(side).at_least(Binds.SUM).box for side in node.args)
    return Phrase(row(left, RELATIONS[type(node)], right), Binds.RELATION)


def _connective(layout: Layout, node: Basic) -> Phrase:
    sign = _CONNECTIVES[type(node)]
    parts = (layout(part).at_least(Binds.RELATION).box for part in node.args)
    return Phrase(boxes.joined(sign, parts), Binds(sign.binds))


def _negation(layout: Layout, node: Basic) -> Phrase:
    return Phrase(row(words("not "), layout(node.args[0]).bracketed().box), Binds.RELATION)


def _property(layout: Layout, node: Basic) -> Phrase:
    name = node.function.name.replace("_", " ")
    said = " has full rank" if node.function == Q.fullrank else f" is {name}"
    return Phrase(row(layout.listed(node.arguments), words(said)), Binds.RELATION)


def _independent(layout: Layout, node: Basic) -> Phrase:
    parts = (
        row(words("all "), layout(part).box, Glyph("ᵢ", "_{i}"))
        if isinstance(part, sympy.IndexedBase) and isinstance(layout(part).box, Glyph)
        else layout(part).box
        for part in node.args
    )
    return Phrase(row(boxes.joined(boxes.COMMA, parts), words(" are independent")), Binds.OR)


def _for_all(layout: Layout, node: nodes.ForAll) -> Phrase:
    inner = layout.binding(node.args[1])
    guards = (inner(guard).at_least(Binds.RELATION).box for guard in node.guards)
    where = [words(" with "), boxes.joined(_CONNECTIVES[sympy.And], guards)] * bool(node.guards)
    every = [words(" for all "), inner.listed(node.args[1])] * bool(node.args[1])
    return Phrase(row(inner(node.statement).box, *every, *where), Binds.OR)


def _function_property(layout: Layout, node: Basic) -> Phrase:
    _, name, call, *constants = node.args
    values = [layout(constant).at_least(Binds.POWER).box for constant in constants]
    if name.name in nodes.FunctionProperty.AT_A_POINT:
        said = [words(f" is {name.name} "), *values]
    else:
        said = [words(" is "), *values, words("-" * len(values) + name.name)]
    return Phrase(row(layout.names.of(call).box, *said), Binds.RELATION)


def _existence(layout: Layout, node: Basic) -> Phrase:
    subject = bare(node.args[0])
    said = " exists"
    if isinstance(subject, sympy.Integral | sympy.Sum | sympy.Product):
        said = " converges"
    elif isinstance(subject, nodes.Maximum | nodes.Minimum):
        said = " is attained"
    return Phrase(row(layout(subject).box, words(said)), Binds.RELATION)


def _interval(layout: Layout, node: Basic) -> Phrase:
    pair = ("(" if node.left_open else "[") + (")" if node.right_open else "]")
    return Phrase(Fence(pair, layout.listed(node.args[:2])))


def _cases(layout: Layout, node: Basic) -> Phrase:
    rows = (
        (
            layout(value).box,
            words("otherwise") if when is S.true else row(words("if "), layout(when).box),
        )
        for value, when in (piece.args for piece in node.args)
    )
    return Phrase(boxes.Grid(tuple(rows), cases=True), Binds.QUOTIENT, Binds.SUM)


RULES: dict[type, Rule] = {
    **dict.fromkeys(RELATIONS, _relation),
    **dict.fromkeys(_CONNECTIVES, _connective),
    **dict.fromkeys(SETS, lambda layout, node: Phrase(SETS[type(node)])),
    BooleanAtom: lambda layout, node: Phrase(words("true" if node else "false")),
    sympy.Not: _negation,
    AppliedPredicate: _property,
    nodes.Independent: _independent,
    nodes.ForAll: _for_all,
    nodes.FunctionProperty: _function_property,
    nodes.Exists: _existence,
    sympy.Interval: _interval,
    sympy.FiniteSet: lambda layout, node: Phrase(Fence("{}", layout.listed(node.args))),
    sympy.Tuple: lambda layout, node: Phrase(Fence("()", layout.listed(node.args))),
    sympy.Piecewise: _cases,
}
