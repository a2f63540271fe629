"""A line as boxes: one rule for each kind of node, shared by text and LaTeX.

No rule evaluates anything, and every operand is placed through `Phrase`, which adds the brackets.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace

from sympy import Basic

from symcheck.printing.boxes import COMMA, Binds, Box, Fence, Phrase, joined, operator, row
from symcheck.printing.names import Names, is_stand_in
from symcheck.printing.spelling import words

Rule = Callable[["Layout", Basic], Phrase]


@dataclass(frozen=True)
class Layout:
    names: Names
    rules: Mapping[type, Rule]
    stacked: bool  # whether a fraction may take two lines
    bound: Mapping[Basic, Phrase] = field(default_factory=dict)

    def __call__(self, node: Basic) -> Phrase:
        for kind in type(node).__mro__:
            if kind in self.rules:
                return self.rules[kind](self, node)
        if not node.args:
            return Phrase(words(str(node)))
        return self.call(operator(type(node).__name__.replace("_", "")), node.args)

    def small(self, node: Basic) -> Box:
        """In a subscript or an exponent, where fractions lie flat."""
        return (replace(self, stacked=False) if self.stacked else self)(node).box

    def listed(self, nodes: Iterable[Basic]) -> Box:
        return joined(COMMA, (self(node).box for node in nodes))

    def call(self, name: Box, arguments: Iterable[Basic], pair: str = "()") -> Phrase:
        return Phrase(row(name, Fence(pair, self.listed(arguments))), Binds.POWER)

    def binding(self, variables: Iterable[Basic]) -> Layout:
        """The layout inside a binder, where each stand-in has a letter of its own."""
        bound = dict(self.bound)
        for variable in filter(is_stand_in, variables):
            bound[variable] = self.names.unused(variable, bound.values())
        return replace(self, bound=bound)
