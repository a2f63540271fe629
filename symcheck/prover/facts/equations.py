"""Turns assumed equations into rewrites.

Invariant: a rewrite a → v is the equation itself, solved for an atom whose coefficient is known
not to be 0. Which atom is chosen affects only what can be proved.
"""

from __future__ import annotations

from collections.abc import Iterator
from fractions import Fraction
from typing import TYPE_CHECKING

from symcheck.prover.facts import integers, signs
from symcheck.prover.facts.universals import Universal
from symcheck.prover.matrices import entries
from symcheck.prover.normal import algebra
from symcheck.prover.normal.polynomial import NIL, Factored, Poly, atomic, read
from symcheck.prover.rules import rule
from symcheck.terms import formulas as f
from symcheck.terms import term as t
from symcheck.terms.term import Term, substitute, subterms

if TYPE_CHECKING:
    from symcheck.prover.context import Context
    from symcheck.prover.facts.knowledge import SignFact

# The atoms that may be solved for, the most welcome first.
_SOLVABLE = (
    *((t.Extremum,), (t.Var, t.Random, t.Element, t.Index, t.AnyIndex, t.Point), (t.Apply,)),
    *((t.Entry, t.Sum, t.Mean, t.Trace, t.Det, t.Prod, t.Integral, t.Series), (t.Log, t.Erf)),
)
_RANK: dict[type[Term], int] = {
    kind: rank for rank, kinds in enumerate(_SOLVABLE) for kind in kinds
}


def _core(context: Context, value: Factored) -> tuple[Factored, f.Signs]:
    """The factors whose sign is open, and the sign of the rest."""
    kept, rest = [], signs.of_number(value.coefficient)
    for base, exponent in value.powers:
        own = signs.powered(signs.of_base(context, base), exponent)
        if own in (f.POSITIVE, f.NEGATIVE):
            rest = signs.multiplied(rest, own)
        else:
            kept.append((base, exponent))
    return Factored(1, tuple(kept)), rest


def consequences(context: Context, fact: SignFact) -> Iterator[tuple[Poly, f.Signs]]:
    """Plainer forms of a fact: without its factors of known sign, and without exp or log."""
    if fact.signs == f.NONZERO or len(fact.factored.powers) > 24:
        return
    core, rest = _core(context, fact.factored)
    if len(core.powers) == 1 and core.powers[0][1] in (1, -1):
        poly, allowed = read(core.powers[0][0]), signs.multiplied(rest, fact.signs)
        yield poly, allowed
        if (same := signs.equivalent(context, poly)) is not None and same:
            yield same, allowed


def learn(context: Context, fact: SignFact) -> None:
    from symcheck.prover.facts.knowledge import Fact

    known = context.known
    zeros = [
        base
        for base, exponent in fact.factored.powers
        if exponent > 0 and signs.of_base(context, base) & f.NULL
    ]
    if len(zeros) != 1:
        known.learn(Fact(f.either(*(f.signed(base, f.NULL) for base in zeros)), fact.source))
        return
    base = zeros[0].arg if isinstance(zeros[0], (t.Abs, t.Sign)) else zeros[0]
    poly = read(base)
    solution = solve(context, poly)
    if solution is None or isinstance(solution[0], (t.Log, t.Erf)):
        for other in _other_forms(context, poly, solution):
            solution = solve(context, other) or solution
    if solution:
        known.rewrites[solution[0]] = Fact(solution[1], fact.source)
        context.cache.clear()
    if isinstance(base, t.Sum) and f.within(context.signs(read(base.body)), f.NONNEGATIVE):
        known.learn(Fact(f.for_all(f.signed(base.body, f.NULL), *base.indices), fact.source))


def _other_forms(
    context: Context, poly: Poly, solution: tuple[Term, Term] | None
) -> Iterator[Poly]:
    """The equation after exp, log or a power has been applied to both sides."""
    if solution is None:
        same = signs.equivalent(context, poly)
    elif isinstance(solution[0], t.Log):
        same = context.normal(t.sub(*(t.Exp(side) for side in solution)))
    else:
        same = context.normal(t.sub(*(t.Erfinv(side) for side in solution)))
    if same:
        yield algebra.numerator(context, same)[0]


@rule("solving an assumed equation")
def solve(context: Context, poly: Poly, *needed: Term) -> tuple[Term, Term] | None:
    """c·aᵏ + r = 0 gives a = (−r/c)^(1/k), where c ≠ 0, and k = 1 or the sign of a is known.

    The atom a must mention the `needed` variables, and every outcome that the equation does.
    """
    needed += tuple(variable for variable in poly.term.free if isinstance(variable, t.Outcome))
    options = []
    for atom in poly.atoms:
        if type(atom) not in _RANK or not atom.free.issuperset(needed):
            continue
        groups = poly.collect(lambda other: other == atom)  # noqa: B023
        rest = groups.pop((), NIL)
        (((_, degree),), coefficient), *others = groups.items()
        if not others and not any(_recurs(atom, p, bool(needed)) for p in (rest, coefficient)):
            whole = integers.has_integer_terms(context, read(atom))
            rank = (
                degree != 1,
                whole,
                _RANK[type(atom)],
                coefficient.constant is None,
                not (needed and _is_entry_of_vector(atom)),  # wᵢ = Σₖ αₖ·xₖᵢ is about w
                -atom.weight,
            )
            options.append((rank, atom, degree, coefficient, rest))
    for _, atom, degree, coefficient, rest in sorted(options, key=lambda option: option[:2]):
        direction = 1 if degree == 1 else _direction(context.signs(read(atom)))
        if direction and context.has_signs(coefficient, f.NONZERO):
            value = t.div((-rest).term, coefficient.term)
            if degree != 1:
                value = t.mul(t.num(direction), t.power(t.Abs(value), 1 / Fraction(degree)))
            return atom, value
    return None


def root(context: Context, zero: Term, variable: Term) -> Term | None:
    """A guess at a value of the variable for which a normal form is 0."""
    poly = read(zero)
    for form in (poly, signs.equivalent(context, poly)):
        if form is None:
            continue
        groups = algebra.numerator(context, form)[0].by(variable)
        rest = groups.pop((), NIL)
        if len(groups) == 1 and len(monomial := next(iter(groups))) == 1:
            ((atom, degree),) = monomial
            value = t.power(t.div((-rest).term, groups[monomial].term), 1 / Fraction(degree))
            if atom == variable:
                return value
            if isinstance(atom, t.Function) and type(atom) in _UNDOING and atom.arg == variable:
                return _UNDOING[type(atom)](value)
    return None


_UNDOING = {t.Exp: t.Log, t.Log: t.Exp, t.Abs: t.Abs}


def _is_entry_of_vector(atom: Term) -> bool:
    if not isinstance(atom, t.Entry) or atom.column != t.ZERO:
        return False
    return [type(letter) for letter in atom.word.letters] == [t.Letter]


def _direction(possible: f.Signs) -> int:
    return 1 if f.within(possible, f.NONNEGATIVE) else -f.within(possible, f.NONPOSITIVE)


def _recurs(atom: Term, others: Poly, as_pattern: bool) -> bool:
    """Whether rewriting the atom to something made of the others might never end."""
    parts = [part for other in others.atoms for part in subterms(other)]
    if atom in parts or any(atom in part.free for part in parts):
        return True
    if isinstance(atom, (t.Element, t.Entry)):
        alike = (part for part in parts if isinstance(part, (t.Element, t.Entry)))
        same = [part for part in alike if part.array == atom.array]
        return bool(same) and (as_pattern or any(not p.free <= others.term.free for p in same))
    return as_pattern and any(
        type(part) is type(atom) and part.weight >= atom.weight for part in parts
    )


def learn_solved(context: Context, universal: Universal, equation: t.Solved) -> None:
    """An equation that says which element it is solved for."""
    element, value, guard = equation.subject, equation.value, equation.guard
    subscripts = (context.normal(subscript).term for subscript in element.args[1:])
    atom = t.rebuilt(element, (element.args[0], *subscripts))
    pattern = Universal(universal.variables, atom, universal.source)
    context.known.pattern_rewrites[atom, f.negation(guard)] = pattern, value
    context.cache.clear()


def learn_universal(context: Context, universal: Universal, difference: Term) -> None:
    poly = context.normal(difference)
    if poly and not entries.learn_equation(context, universal, poly):
        learn_pattern(context, universal, poly, f.FALSE)


def learn_pattern(context: Context, universal: Universal, poly: Poly, unless: Term) -> None:
    """The polynomial is 0 at all indices, but for those where `unless` holds."""
    powers = context.factored(poly).powers
    bases = [base for base, e in powers if e > 0 and signs.of_base(context, base) & f.NULL]
    variables = (variable for variable in universal.variables if variable in poly.term.free)
    if len(bases) == 1 and (solution := solve(context, read(bases[0]), *variables)):
        atom, value = solution
        pattern = Universal(universal.variables, atom, universal.source)
        context.known.pattern_rewrites[atom, unless] = pattern, value
        context.cache.clear()


def pattern_value(context: Context, atom: Term) -> Term | None:
    def look_up() -> Term | None:
        for (own, unless), (pattern, value) in list(context.known.pattern_rewrites.items()):
            for values in pattern.matches(context, atom) if type(own) is type(atom) else ():
                instance = substitute(own, values)
                fits = instance == atom or type(context)().normal(instance) == atomic(atom)
                if fits and context.decide(substitute(unless, values)) is False:
                    context.trace.used(pattern.source)
                    return substitute(value, values)
        return None

    return context.cache.answer(("pattern", atom), look_up, None)
