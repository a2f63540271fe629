"""Whether a normal form has a value wherever the facts hold, so that it may be moved or used."""

from __future__ import annotations

from typing import TYPE_CHECKING

from symcheck.prover.facts.integers import has_integer_terms, is_integer, is_subscript
from symcheck.prover.facts.signs import of_base
from symcheck.prover.normal.polynomial import (
    NIL,
    Poly,
    read,
    single,
)
from symcheck.terms import formulas as f
from symcheck.terms import term as t
from symcheck.terms.formulas import NONNEGATIVE, NONZERO, NULL, POSITIVE, Signs
from symcheck.terms.term import Term, call, substitute

if TYPE_CHECKING:
    from symcheck.prover.context import Context


def is_defined(context: Context, poly: Poly) -> bool:
    """Whether the facts show that every atom of a normal form has a value."""
    return all(
        _atom_is_defined(context, atom) and (exponent > 0 or not of_base(context, atom) & NULL)
        for monomial in poly.terms
        for atom, exponent in monomial
    )


def _atom_is_defined(context: Context, atom: Term) -> bool:
    def inner_has(signs: Signs, shift: Poly = NIL) -> bool:
        return context.has_signs(read(atom.args[0]) + shift, signs)

    def parts_defined(parts: tuple[Term, ...]) -> bool:
        return all(is_defined(context, read(part)) for part in parts)

    match atom.op:
        case "var" | "index" | "point" | "random" | "pi" | "euler":
            return True
        case "add":
            return is_defined(context, read(atom))
        case "exp" | "abs" | "sign" | "delta" | "sin" | "cos" | "atan" | "erf" | "floor" | "apply":
            return parts_defined(atom.args)
        case "log":
            return parts_defined(atom.args) and inner_has(NONZERO)
        case "gamma" | "polygamma":
            return parts_defined(atom.args) and inner_has(POSITIVE)
        case "parity":
            return is_integer(context, read(atom.args[0])) is True
        case "power":
            exponent = read(atom.args[1])
            fits = inner_has(NONNEGATIVE) or is_integer(context, exponent) is True
            return parts_defined(atom.args) and fits and context.has_signs(exponent, NONNEGATIVE)
        case "element":
            return all(has_integer_terms(context, read(subscript)) for subscript in atom.args[1:])
        case "sum" | "prod" | "mean":
            sizes = (context.normal(i.args[0]) for i in atom.args[1:] if i.args)
            return parts_defined(atom.args[:1]) and all(
                context.has_signs(s, NONNEGATIVE) for s in sizes
            )
        case "entry":
            letters = atom.args[0].args
            shape = t.dimensions(letters[0])[0], t.dimensions(letters[-1])[1]
            inside = all(is_subscript(context, read(s), n) for s, n in zip(atom.args[1:], shape))
            return inside and _atom_is_defined(context, atom.args[0])
        case "word" | "trace" | "det" | "transposed":
            return all(_atom_is_defined(context, part) for part in atom.args)
        case "letter":
            return True
        case "matrix":
            return parts_defined(atom.args[:1])
        case "inverse":
            determinant = context.normal(call("det", *atom.args))
            return _atom_is_defined(context, atom.args[0]) and context.has_signs(
                determinant, NONZERO
            )
    return False


def is_defined_at(context: Context, poly: Poly, k: Term, place: Term) -> bool:
    """Atom by atom, because at the new place one atom might cancel another's pole."""
    atoms = (single((pair,)).term for monomial in poly.terms for pair in monomial)
    moved = (substitute(atom, {k: place}) for atom in atoms if k in atom.free)
    return all(_is_defined(context, atom) for atom in moved)


def _is_defined(context: Context, term: Term) -> bool:
    """Every subterm is tested on its own, before a product can hide it."""
    has_pole = term.op == "log" or (term.op == "pow" and term.number < 0)
    if has_pole and not context.has_signs(context.normal(term.args[0]), f.NONZERO):
        return False
    if term.op in ("add", "mul", "pow", "exp", "abs", "sign", "delta", "log", "mean"):
        return all(_is_defined(context, arg) for arg in term.args if arg.op != "outcome")
    if term.op == "sum":
        sizes = (context.normal(j.args[0]) for j in term.args[1:])
        valid = all(context.has_signs(size, f.NONNEGATIVE) for size in sizes)
        return valid and _is_defined(context, term.args[0])
    if term.op in ("entry", "element", "gamma", "polygamma", "parity", "power", "apply"):
        own = term.args[:1] if term.op in ("entry", "element") else ()
        parts = term.args[len(own) :]
        if any(part.op == "matrix" or not _is_defined(context, part) for part in parts):
            return False
        atom = t.rebuilt(term, (*own, *(context.normal(part).term for part in parts)))
        return is_defined(context, read(atom))
    return not term.args or term.op in (*t.VARIABLES, "random")
