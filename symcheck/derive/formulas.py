"""Replaces the derivatives in a line by formulas."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import reduce

import sympy
from sympy import Basic, Expr, Indexed, MatrixSymbol, S
from sympy.matrices.expressions.matexpr import MatrixElement

from symcheck.derive.collect import collected
from symcheck.derive.entries import entry
from symcheck.derive.facts import Facts
from symcheck.derive.matrices import formula
from symcheck.derive.rules import Differentiator
from symcheck.derive.summands import Range, Summand, axis, position
from symcheck.language import notation
from symcheck.language.nodes import ONE, AsMatrix, At, Diff, Table
from symcheck.language.shapes import collapse, shape_of
from symcheck.language.tree import evaluated, is_variable, rebuild, substitute, walk

MAX_WRITTEN_OUT = 100  # entries


def worked_out(line: Basic, assumptions: Iterable[Basic] = ()) -> Basic:
    """An admitted line with every derivative taken. Raises Unsupported where there is no rule."""
    names = {part.name for part in walk(line) if hasattr(part, "name")}
    return _Deriver(Facts.of(assumptions), "sigmoid" if "sigma" in names else "sigma").line(line)


def has_derivative(line: Basic) -> bool:
    return any(isinstance(part, Diff) for part in walk(line))


@dataclass(frozen=True)
class _Deriver:
    facts: Facts
    sigmoid: str  # a name that the line does not use

    def line(self, node: Basic) -> Basic:
        if is_variable(node) or not has_derivative(node):
            return node
        match node:
            case Diff():
                return self.derivative(*node.args)
            case notation.DiffBy() | AsMatrix(args=(Diff() | At() | notation.DiffBy(), _, _)):
                return self.line(node.args[0])
            case At(args=(body, variables, values)):
                inner = replace(self, facts=reduce(Facts.varying, variables, self.facts))
                point = dict(zip(variables, map(self.line, values)))
                return self.facts.oriented(substitute(inner.line(body), point))
            case Table(args=(_, row, column, rows, columns)):
                ranges = [Range(row, S.Zero, rows - 1), Range(column, S.Zero, columns - 1)]
            case sympy.Sum(args=(_, limits)) | sympy.Product(args=(_, limits)):
                ranges = [Range(*map(evaluated, limits))]
            case _:
                ranges = []
        return rebuild(node, map(replace(self, facts=self.facts.within(*ranges)).line, node.args))

    def derivative(self, body: Expr, variable: Expr) -> Expr:
        is_element = isinstance(variable, Indexed | MatrixElement)
        owner, *subscripts = variable.args if is_element else (variable,)
        body = replace(self, facts=self.facts.varying(owner)).line(body)
        outputs, inputs = (
            [axis(size, name) for size, name in zip(shape_of(value) or (ONE, ONE), names)]
            for value, names in ((body, "ij"), (variable, "jk"))
        )
        facts = self.facts.within(*outputs, *inputs)
        if isinstance(variable, MatrixSymbol):
            subscripts = list(map(position, inputs))
        elif isinstance(variable, MatrixElement):
            facts = facts.within(
                *map(Range, subscripts, (S.Zero,) * 2, (s - 1 for s in owner.shape))
            )
        if any(outputs) and any(inputs):
            sides = [outputs[0], inputs[0]]
        else:
            sides = outputs if any(outputs) else inputs
        by = Differentiator(owner, tuple(subscripts), self.derivative)
        terms = by(entry(body, *map(position, outputs)))
        free = [*(side.index for side in sides if side), *subscripts]
        terms = collected(terms, free, facts, self.sigmoid)
        if _reads_best_written_out(terms, sides):
            return self._written_out(terms, sides)
        return collapse(formula(terms, facts, *sides))

    def _written_out(self, terms: list[Summand], sides: list[Range | None]) -> Expr:
        def value(*place: int) -> Expr:
            point = {side.index: S(at) for side, at in zip(sides, place) if side}
            here = [term.reindexed(point) for term in terms]
            return formula(collected(here, [], self.facts, self.sigmoid), self.facts, None, None)

        rows, columns = (range(side.size if side else 1) for side in sides)
        return sympy.ImmutableMatrix([[value(i, j) for j in columns] for i in rows])


def _reads_best_written_out(terms: list[Summand], sides: list[Range | None]) -> bool:
    """Whether the result is small, and its terms single out entries by number, as w[0]² does."""
    size = sympy.prod(side.size for side in sides if side)
    deltas = (part for t in terms for f in t.factors for part in f.atoms(sympy.KroneckerDelta))
    numbered = (any(end.is_Integer for end in delta.args) for delta in deltas)
    return bool(any(sides) and size.is_Integer and size <= MAX_WRITTEN_OUT and any(numbered))
