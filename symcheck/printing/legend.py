"""What the names in a derivation stand for: its symbols' ranges, and its folded definitions."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from sympy import Basic, Dummy, IndexedBase, MatrixSymbol, Tuple

from symcheck.language.nodes import is_random
from symcheck.language.notation import Named
from symcheck.language.shapes import shape_of
from symcheck.language.tree import fresh_like, is_variable, raw, substitute, walk
from symcheck.printing import boxes
from symcheck.printing.boxes import Binds, Box, Glyph, Script, row
from symcheck.printing.layout import Layout
from symcheck.printing.names import Names, same_body

# Within a group, the first flag that holds implies those after it.
_FLAGS = (
    ("positive", "negative", "zero", "nonnegative", "nonpositive", "nonzero"),
    ("prime", "composite"),
    ("even", "odd"),
    ("integer", "noninteger", "rational", "irrational"),
)
_REALS = Glyph("ℝ", r"\mathbb{R}")


def flags(variable: Basic) -> list[str]:
    """Such as ["positive", "integer"]. They are assumptions, so every report shows them."""
    known = variable.assumptions0
    found = [next(filter(known.get, group), "") for group in _FLAGS]
    return [*filter(None, found), *["random"] * is_random(variable)]


def ranges(layout: Layout, variables: Iterable[Basic]) -> list[tuple[str | Box, ...]]:
    """Such as "X ∈ ℝⁿˣᵈ" and "n, d positive integers". Plain real numbers go without saying."""
    groups = defaultdict(list)
    for variable in variables:
        groups[shape_of(variable), " ".join(flags(variable))].append(variable)
    found: list[tuple[str | Box, ...]] = []
    for (shape, said), members in sorted(groups.items(), key=lambda group: not group[0][0]):
        names = boxes.joined(boxes.COMMA, (_any_entry(layout, member) for member in members))
        if shape:
            sizes = shape[:1] if shape[1] == 1 else shape
            parts = (layout(size).closed(Binds.POWER).box for size in sizes)
            space = Script(_REALS, above=boxes.joined(boxes.BY, parts))
            names = row(names, boxes.IN, space)
        if shape or said:
            plural = "s" * (said.endswith("integer") and len(members) > 1)
            found.append((names, f" {said}{plural}") if said else (names,))
    return found


def _any_entry(layout: Layout, variable: Basic) -> Box:
    name = layout(variable).box
    if isinstance(variable, IndexedBase) and isinstance(name, Glyph):
        return Script(name, boxes.plain("i"))
    return name


def definitions(names: Names) -> list[Basic]:
    """Enough definitions to unfold every name: σ(t) stands for σ(z) and σ(−z)."""
    listed: list[Basic] = []
    for use in sorted(names.definitions, key=lambda use: not _is_general(use)):
        if not any(_covers(names, general, use) for general in listed):
            listed.append(_generalised(names, use))
    order = [use.args[1] for use in names.definitions]
    return sorted(listed, key=lambda use: order.index(use.args[1]))


def definition(layout: Layout, named: Basic) -> Box:
    inner = layout.binding(_parameters(named))
    return row(inner(named).box, boxes.EQUALS, inner(named.args[0]).box)


def _parameters(named: Basic) -> tuple[Basic, ...]:
    return (*named.args[2], *named.args[3])


def _is_general(named: Basic) -> bool:
    parameters = _parameters(named)
    return all(map(is_variable, parameters)) and len(set(parameters)) == len(parameters)


def _covers(names: Names, general: Basic, use: Basic) -> bool:
    if names.of(general) is not names.of(use) or not _is_general(general):
        return False
    values = dict(zip(_parameters(general), _parameters(use)))
    fits = all(shape_of(old) == shape_of(new) for old, new in values.items())
    return fits and same_body(substitute(general.args[0], values), use.args[0])


def _generalised(names: Names, use: Basic) -> Basic:
    """σ(t) from σ(wᵀx), where putting the argument back gives the same body."""
    if _is_general(use) or any(parameter.is_Number for parameter in _parameters(use)):
        return use
    new = {old: _stand_in(old, old in use.args[2]) for old in _parameters(use)}
    slots = (Tuple(*map(new.get, part)) for part in use.args[2:])
    general = raw(Named, substitute(use.args[0], new), use.args[1], *slots)
    known = all(part in names.definitions for part in _constants(general.args[0]))
    return general if known and _covers(names, general, use) else use


def _stand_in(argument: Basic, subscript: bool) -> Basic:
    if shape := shape_of(argument):
        return fresh_like(MatrixSymbol("v" if shape[1] == 1 else "M", *shape))
    return Dummy("i", integer=True) if subscript else Dummy("t", real=True)


def _constants(body: Basic) -> Iterator[Basic]:
    return (part for part in walk(body) if isinstance(part, Named) and not _parameters(part))
