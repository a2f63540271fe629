"""Quick answers about formulas, which hold wherever the facts do and the formula is defined."""

from __future__ import annotations

from typing import TYPE_CHECKING

from symcheck.prover.facts.integers import is_integer
from symcheck.prover.facts.signs import of
from symcheck.terms import formulas as f
from symcheck.terms.term import Term

if TYPE_CHECKING:
    from symcheck.prover.context import Context


def decide(context: Context, formula: Term) -> bool | None:
    """True or False where quick reasoning can tell."""
    match formula.op:
        case "signed":
            possible = of(context, context.normal(formula.args[0]))
            wanted = f.allowed(formula)
            return True if f.within(possible, wanted) else None if possible & wanted else False
        case "integer":
            whole = is_integer(context, context.normal(formula.args[0]))
            return None if whole is None else whole == formula.data
        case "and" | "or":
            deciding, undecided = formula.op == "or", False
            for part in formula.args:
                if (answer := decide(context, part)) == deciding:
                    return deciding
                undecided |= answer is None
            return None if undecided else not deciding
        case "all":
            body, variable = formula.args
            if formula in context.known.formulas:
                return True
            return decide(context, body) or None if variable.op == "index" else None
        case "not":
            return False if decide(context, formula.args[0]) else None
    return None
