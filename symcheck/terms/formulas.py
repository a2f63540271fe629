"""Statements as terms, with negation pushed to the leaves.

signed(t)   the sign of t lies in a set, so a ≤ b is signed(b − a) with {0, +}
integer(t)  t is an integer, or with data False is not
definite(M) M is symmetric and positive definite, or with data False semidefinite
alike(a, b) two limits are equal, and diverges(a) that one is infinite, with the sign in its data
exists(t)   an integral, series or limit has a value; `optima.attained` is that for an extremum

The parts of an `and` keep their order: a part need only be defined where those before it hold.
"""

from symcheck.errors import Unsupported
from symcheck.terms.term import INFINITY, Term, sub

Signs = int  # a set of signs, as bits
NEGATIVE, NULL, POSITIVE = 1, 2, 4
NONPOSITIVE, NONZERO, NONNEGATIVE, ANY = 3, 5, 6, 7

TRUE, FALSE = Term("and"), Term("or")


def within(signs: Signs, allowed: Signs) -> bool:
    return not signs & ~allowed


def flipped(signs: Signs) -> Signs:
    return (signs & NEGATIVE) << 2 | signs & NULL | (signs & POSITIVE) >> 2


def signed(term: Term, signs: Signs) -> Term:
    return Term("signed", (term,), signs)


def allowed(formula: Term) -> Signs:
    """The signs that a `signed` formula allows."""
    return int(formula.number)


def equal(a: Term, b: Term) -> Term:
    return signed(sub(a, b), NULL)


def less(a: Term, b: Term) -> Term:
    return signed(sub(b, a), POSITIVE)


def at_most(a: Term, b: Term) -> Term:
    return signed(sub(b, a), NONNEGATIVE)


def integer(term: Term, holds: bool = True) -> Term:
    return Term("integer", (term,), holds)


def mark(name: str) -> Term:
    """A fact that says nothing. The search uses it to do a thing only once."""
    return Term("mark", (), name)


def _joined(op: str, parts: tuple[Term, ...], absorbing: Term) -> Term:
    flat = dict.fromkeys(
        leaf for part in parts for leaf in (part.args if part.op == op else [part])
    )
    if absorbing in flat:
        return absorbing
    return next(iter(flat)) if len(flat) == 1 else Term(op, tuple(flat))


def both(*parts: Term) -> Term:
    return _joined("and", parts, FALSE)


def either(*parts: Term) -> Term:
    return _joined("or", parts, TRUE)


def negation(formula: Term) -> Term:
    match formula.op:
        case "signed":
            return signed(formula.args[0], ANY & ~allowed(formula))
        case "integer":
            return integer(formula.args[0], not formula.data)
        case "and":
            return either(*map(negation, formula.args))
        case "or":
            return both(*map(negation, formula.args))
        case "not":
            return formula.args[0]
        case "all" | "definite":
            return Term("not", (formula,))
    raise Unsupported(f"the negation of a statement of the kind '{formula.op}'")


def when(guard: Term, formula: Term) -> Term:
    """guard ⇒ formula, where the formula need only be defined under the guard."""
    return either(negation(guard), both(guard, formula))


def for_all(body: Term, *indices: Term) -> Term:
    for variable in reversed(indices):
        if variable in body.free:
            body = Term("all", (body, variable))
        elif variable.op == "index" and variable.args not in ((), (INFINITY,)) and body != TRUE:
            body = when(signed(variable.args[0], POSITIVE), body)
    return body


def over(body: Term, *indices: Term) -> Term:
    """Unlike `for_all`, this keeps unused indices: they give a matrix equation its shape."""
    for variable in reversed(indices):
        body = Term("all", (body, variable))
    return body


def choice(condition: Term, then: Term, otherwise: Term) -> Term:
    """Only the branch that is taken need be defined."""
    if then == otherwise or condition in (TRUE, FALSE):
        return otherwise if condition == FALSE else then
    return Term("if", (condition, then, otherwise))
