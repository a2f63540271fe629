"""The s_λ that is defined for each λ, and then taken at the optimum as s_λ*, is a function."""

from collections.abc import Sequence

from symcheck.documents.parsing.statements import Statement
from symcheck.documents.parsing.syntax import Tree, node, unmarked, walk
from symcheck.documents.symbols.naming import spelling_of


class Parametrised:
    """Reads the trees before `naming`."""

    def __init__(self, statements: Sequence[Statement]) -> None:
        defined = {
            first.parts
            for first, *rest in ([side.tree for side in each.sides] for each in statements)
            if first.kind == "sub" and rest and {part.kind for part in first.parts} == {"name"}
            if first.parts[1] in walk(rest[0]) and len(first.parts[1].text) > 1
        }
        parts = (part for each in statements for side in each.sides for part in walk(side.tree))
        self._pairs = {
            _unmarked(part)
            for part in parts
            if part.kind == "sub" and part.parts not in defined and _unmarked(part) in defined
        }
        self.functions = {base.text for base, _ in self._pairs}

    def respelled(self, tree: Tree) -> Tree:
        if not self._pairs:
            return tree
        if tree.kind == "sub" and _unmarked(tree) in self._pairs:
            return node("apply", tree.parts[0], Tree("group", "(", tree.parts[1:]))
        return tree._replace(parts=tuple(map(self.respelled, tree.parts)))


def _unmarked(scripted: Tree) -> tuple[Tree, ...]:
    base, script = scripted.parts
    plain = script.kind in ("name", "sub") and not scripted.text
    return base, Tree("name", unmarked(spelling_of(script))) if plain else Tree("nothing")
