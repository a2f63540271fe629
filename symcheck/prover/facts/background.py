"""The facts that a proof starts from."""

from contextlib import suppress

import sympy
from sympy import Basic, S

from symcheck.errors import Unsupported
from symcheck.language import nodes
from symcheck.language.tree import free_symbols, raw, substitute
from symcheck.prover.facts.knowledge import Fact
from symcheck.terms import formulas as f
from symcheck.terms import term as t
from symcheck.terms.premises import Premises
from symcheck.terms.term import Term


def everywhere(statement: Term) -> Term:
    """What is assumed of a random symbol holds in every outcome."""
    return f.both(statement, t.substitute(statement, {t.NOW: t.INSIDE}))


def background(premises: Premises) -> list[Fact]:
    """The facts that flags and assumptions give."""
    facts = [Fact(everywhere(known)) for known in premises.of_symbols()]
    for assumption in premises.assumptions:
        with suppress(Unsupported):
            facts.append(Fact(everywhere(premises.assumed(assumption)), assumption))
    return [fact for fact in facts if fact.formula != f.TRUE]


def with_signs_chosen(statement: Basic) -> Basic:
    """A statement with ±, as one for + or one for −. Each side of an implication has its own."""
    if isinstance(statement, sympy.Expr) or nodes.PLUS_MINUS not in free_symbols(statement):
        return statement
    if any(negation.has(nodes.PLUS_MINUS) for negation in statement.atoms(sympy.Not)):
        return raw(type(statement), *map(with_signs_chosen, statement.args))
    options = (substitute(statement, {nodes.PLUS_MINUS: S(sign)}) for sign in (1, -1))
    return raw(sympy.Or, *options)
