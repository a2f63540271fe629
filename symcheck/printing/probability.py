"""How laws, expectations and divergences are laid out."""

from collections.abc import Iterable

from sympy import Basic, Tuple
from sympy.core.symbol import Str

from symcheck.printing import boxes
from symcheck.printing.boxes import Binds, Box, Fence, Glyph, Phrase, Script, operator, row
from symcheck.printing.layout import Layout, Rule
from symcheck.printing.operators import prefixed
from symcheck.printing.spelling import spell
from symcheck.probability import nodes
from symcheck.probability.spaces import Integers, Segment

_SIGNS: dict[str, Box] = {
    ",": boxes.COMMA,
    ";": Glyph("; ", "; "),
    "|": Glyph(" | ", r" \mid "),
    "‖": Glyph(" ‖ ", r" \,\|\, "),
}
_MEAN = Glyph("E", r"\mathbb{E}")


def _listed(parts: Iterable[Box], signs: Iterable[str]) -> Box:
    first, *rest = parts
    return row(first, *(box for sign, part in zip(signs, rest) for box in (_SIGNS[sign], part)))


def _argument(layout: Layout, node: Basic) -> Box:
    """A value, the name of a variable, or both."""
    if isinstance(node, Tuple):
        return boxes.joined(boxes.EQUALS, (_argument(layout, part) for part in node))
    return spell(node.name).box if isinstance(node, Str) else layout(node).box


def _labelled(layout: Layout, node: Basic) -> Phrase:
    form, (subscripts, arguments) = node.args[1].name, node.args[2:]
    pair = "[]" if form.endswith("]") else "()"
    name, _, signs = form[:-1].rpartition(pair[0])
    head = _MEAN if name == "E" else spell(name).box
    if subscripts:
        below = boxes.joined(boxes.COMMA, map(layout.small, subscripts))
        whole = head if isinstance(head, Script) and not head.below else Script(head)
        head = Script(whole.base, below, whole.above)
    listed = _listed((_argument(layout, argument) for argument in arguments), signs)
    return Phrase(row(head, Fence(pair, listed)))


def _density(layout: Layout, node: nodes.Density) -> Phrase:
    name = node.family.names[0]
    head = Glyph("𝒩", r"\mathcal{N}") if name == "N" else operator(name.replace("chi", "Chi2"))
    parts = (layout(part).box for part in node.args[1:])
    return Phrase(row(head, Fence("()", _listed(parts, ";" + "," * len(node.args)))))


def _integrated(layout: Layout, node: nodes.Integrated) -> Phrase:
    inner = layout.binding(node.args[1])
    phrase = inner(node.args[0])
    for variable, space in reversed(node.over):
        if space.is_discrete:
            below, above = inner.small(variable), None
            if isinstance(space, Integers) and not space.is_unnamed:
                below = row(below, boxes.plain("="), layout.small(space[0]))
                above = layout.small(space[1])
            phrase = prefixed(Script(boxes.SUM, below, above), phrase, Binds.PRODUCT)
            continue
        ends = map(layout.small, space) if isinstance(space, Segment) else ()
        sign = Script(boxes.INTEGRAL, *ends) if ends else boxes.INTEGRAL
        body = phrase.at_least(Binds.QUOTIENT).box
        whole = row(sign, boxes.GAP, body, Glyph(" d", r" \, d"), inner(variable).box)
        phrase = Phrase(whole, Binds.PRODUCT, Binds.PRODUCT)
    return phrase


def _average(layout: Layout, node: Basic) -> Phrase:
    inner, (value, weight) = layout.binding(node.args[1]), node.args[0]
    return inner.call(Script(_MEAN, inner.small(weight)), [value], "[]")


def _divergence(layout: Layout, node: Basic) -> Phrase:
    inner = layout.binding(node.args[1])
    laws = _listed((inner(law).box for law in node.args[0]), "‖")
    return Phrase(row(operator("KL"), Fence("()", laws)), Binds.POWER)


def _summary(layout: Layout, node: Basic) -> Phrase:
    inner, (_, title, arguments, *weight) = layout.binding(node.args[1]), node.args[0]
    head: Box = operator(title.name)
    if weight:
        head = Script(head, inner.small(weight[0]))
    return inner.call(head, arguments, "[]" if weight else "()")


RULES: dict[type, Rule] = {
    nodes.Labelled: _labelled,
    nodes.Density: _density,
    nodes.Integrated: _integrated,
    nodes.Average: _average,
    nodes.Divergence: _divergence,
    nodes.Summary: _summary,
}
