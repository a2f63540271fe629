"""Statements as terms, with negation pushed to the leaves.

The parts of an `And` keep their order: a part need only be defined where those before it hold.
"""

from symcheck.errors import Unsupported
from symcheck.terms import term as t
from symcheck.terms.term import Term, sub

Signs = int  # a set of signs, as bits
NEGATIVE, NULL, POSITIVE = 1, 2, 4
NONPOSITIVE, NONZERO, NONNEGATIVE, ANY = 3, 5, 6, 7

TRUE: Term = t.And(())
FALSE: Term = t.Or(())


def within(signs: Signs, allowed: Signs) -> bool:
    return not signs & ~allowed


def flipped(signs: Signs) -> Signs:
    return (signs & NEGATIVE) << 2 | signs & NULL | (signs & POSITIVE) >> 2


def signed(term: Term, signs: Signs) -> t.Signed:
    return t.Signed(term, signs)


def equal(a: Term, b: Term) -> t.Signed:
    return signed(sub(a, b), NULL)


def less(a: Term, b: Term) -> t.Signed:
    return signed(sub(b, a), POSITIVE)


def at_most(a: Term, b: Term) -> t.Signed:
    return signed(sub(b, a), NONNEGATIVE)


def integer(term: Term, holds: bool = True) -> Term:
    return t.Integer(term, holds)


def _joined(kind: type[t.And | t.Or], parts: tuple[Term, ...], absorbing: Term) -> Term:
    flat = dict.fromkeys(
        leaf for part in parts for leaf in (part.args if isinstance(part, kind) else [part])
    )
    if absorbing in flat:
        return absorbing
    return next(iter(flat)) if len(flat) == 1 else kind(tuple(flat))


def both(*parts: Term) -> Term:
    return _joined(t.And, parts, FALSE)


def either(*parts: Term) -> Term:
    return _joined(t.Or, parts, TRUE)


def negation(formula: Term) -> Term:
    match formula:
        case t.Signed():
            return signed(formula.arg, ANY & ~formula.allowed)
        case t.Integer():
            return integer(formula.arg, not formula.holds)
        case t.And():
            return either(*map(negation, formula.args))
        case t.Or():
            return both(*map(negation, formula.args))
        case t.Not():
            return formula.arg
        case t.All() | t.Definite() | t.Every() | t.Property():
            return t.Not(formula)
    raise Unsupported(f"the negation of a statement of the kind '{formula.kind}'")


def when(guard: Term, formula: Term) -> Term:
    """guard ⇒ formula, where the formula need only be defined under the guard."""
    return either(negation(guard), both(guard, formula))


def for_all(body: Term, *indices: t.Variable) -> Term:
    for variable in reversed(indices):
        if variable in body.free:
            body = t.All(body, variable)
        elif isinstance(variable, t.Index) and variable.size != t.INFINITY and body != TRUE:
            body = when(signed(variable.size, POSITIVE), body)
    return body


def over(body: Term, *indices: t.Variable) -> Term:
    """Unlike `for_all`, this keeps unused indices: they give a matrix equation its shape."""
    for variable in reversed(indices):
        body = t.All(body, variable)
    return body


def choice(condition: Term, then: Term, otherwise: Term) -> Term:
    """Only the branch that is taken need be defined."""
    if then == otherwise or condition in (TRUE, FALSE):
        return otherwise if condition == FALSE else then
    return t.If(condition, then, otherwise)
