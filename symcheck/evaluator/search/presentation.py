"""Turns a finding into plain data for the reader."""

from collections.abc import Iterator, Sequence
from itertools import product

import sympy
from flint import arb, ctx, fmpq
from sympy import Basic

from symcheck.claim import Claim
from symcheck.evaluator.arithmetic import matrices
from symcheck.evaluator.arithmetic.closed_forms import Closed
from symcheck.evaluator.arithmetic.matrices import Value
from symcheck.evaluator.arithmetic.reals import Number, enclosure, to_sympy
from symcheck.evaluator.errors import NoValue
from symcheck.evaluator.interpreter import undefined_functions
from symcheck.evaluator.interpreter.point import WEIGHT, Key, Outcome, Owner, Point
from symcheck.evaluator.interpreter.statements import related
from symcheck.evaluator.search.findings import SIGNS_OF, Finding
from symcheck.hooks.views import VIEWS
from symcheck.report import Counterexample

Settings = tuple[tuple[Basic, Basic], ...]
_DIGITS = 6
_MAX_ENTRIES = 9


def counterexample(claim: Claim, finding: Finding) -> Counterexample:
    point = finding.sampler.point
    with ctx.workprec(finding.sampler.style.precision):
        before, after, notes = _lines(claim, finding)
        shown = settings(point, finding.sampler.problem.sizes)
        if finding.second:
            other = settings(finding.second.sampler.point)
            moved = ", ".join(_plain(*pair) for pair in other if pair not in shown)
            there = _lines(claim, finding.second)
            notes.append(f"at {moved} they are {there[0]} and {there[1]}, so no constant fits both")
    notes += [*_about_chance(point, finding.outcome), *point.notes]
    if any(type(value) is arb for value in point.values.values()):
        notes.append("decimals stand for the exact solution of the equations")
    return Counterexample(shown, before, after, "; ".join(notes))


def _plain(name: Basic, value: Basic) -> str:
    shown = name if VIEWS.first() is None else VIEWS.line(name)
    return f"{shown} = {value.tolist() if value.is_Matrix else value}"


def _lines(claim: Claim, finding: Finding) -> tuple[str, str, list[str]]:
    if isinstance(finding.before, bool):
        return str(finding.before).lower(), str(finding.after).lower(), []
    before, after = finding.before[0][1][0], finding.after[0][1][0]
    pairs = list(matrices.paired(before, after))
    if len(pairs) == 1:
        return *_apart(*pairs[0]), []
    place = next((k for k, pair in enumerate(pairs) if _fails(claim, *pair)), None)
    if place is None or finding.sampler.point.notes:
        return _matrix_text(before), _matrix_text(after), []
    row, column = (k + (VIEWS.first() or 0) for k in divmod(place, len(before[0])))
    where = f"entry {row}" if len(before[0]) == 1 else f"entry ({row}, {column})"
    return *_apart(*pairs[place]), [where]


def _fails(claim: Claim, a: Number, b: Number) -> bool:
    try:
        return claim.relation in SIGNS_OF and not related(a, b, SIGNS_OF[claim.relation])
    except NoValue:
        return False


def _matrix_text(value: Value) -> str:
    listed = [number_text(entry) for entry in matrices.entries(value)]
    return f"[{', '.join(listed[:_MAX_ENTRIES])}{', …' * (len(listed) > _MAX_ENTRIES)}]"


def _apart(a: Number, b: Number) -> tuple[str, str]:
    """With enough digits to differ; if that takes too many, as a value and a correction."""
    for digits in (_DIGITS, 12):
        if (texts := (number_text(a, digits), number_text(b, digits)))[0] != texts[1]:
            return texts
    first = number_text(a)
    if float in (type(a), type(b)) or not ((gap := enclosure(b - a)) > 0 or gap < 0):
        return first, first
    return first, f"that {'+' if gap > 0 else '-'} {number_text(abs(gap), 3)}"


def number_text(number: Number, digits: int = _DIGITS) -> str:
    """A short fraction, or else a decimal.

    >>> number_text(fmpq(-3, 4)), number_text(arb(2).log()), number_text(fmpq(1, 10**30))
    ('-3/4', '0.693147', '1e-30')
    """
    if type(number) is float:
        return "∞" if number > 0 else "-∞"
    number = enclosure(number)
    if type(number) is fmpq and number.height_bits() <= (40 if number.q == 1 else 12):
        return str(number)
    ball = arb(number)
    if ball.contains(0):
        return "0"
    mantissa, _, exponent = ball.mid().str(digits, radius=False).partition("e")
    if "." in mantissa:
        mantissa = mantissa.rstrip("0").rstrip(".")
    return f"{mantissa}e{exponent}" if exponent else mantissa


def _exact(value: Number) -> Basic:
    if type(value) is Closed:
        return value.formula
    return (
        to_sympy(value)
        if type(value) is fmpq
        else sympy.Float(value.mid().str(15, radius=False), 8)
    )


def settings(point: Point, sizes: Sequence[Owner] = ()) -> Settings:
    """Every value of the point, sizes first."""
    stored: dict[Owner, dict[Key, Basic]] = {}
    for (owner, key), value in point.values.items():
        if isinstance(owner, undefined_functions.Scale):
            stored.setdefault(owner.function, {})
        else:
            stored.setdefault(owner, {})[key] = _exact(value)
    stored.pop(WEIGHT, None)
    about, first_seen = point.variables, [*sizes, *point.variables].index
    owners = sorted(
        stored, key=lambda o: (not about[o].is_size, not about[o].is_index, first_seen(o))
    )
    return tuple(pair for owner in owners for pair in _of_owner(point, owner, stored[owner]))


def _of_owner(
    point: Point, owner: Owner, values: dict[Key, Basic]
) -> Iterator[tuple[Basic, Basic]]:
    about = point.variables[owner]
    if not isinstance(owner, Basic):
        every = {slot: _exact(value) for slot, value in point.values.items()}
        yield from undefined_functions.shown(owner, about, every)
        return
    suffixes = [(k,) for k in range(point.outcomes)] if about.is_random else [()]

    def whole(key: Key, suffix: Key) -> Basic:
        if not isinstance(owner, sympy.MatrixSymbol) or (
            about.is_random and point.shares_values and not about.properties
        ):
            return values.get((*key, *suffix), sympy.S.Zero)
        rows, columns = point.shapes[owner]
        keys = (point.stored_key(about, place) for place in product(range(rows), range(columns)))
        listed = [values.get((*place, *suffix), sympy.S.Zero) for place in keys]
        return sympy.ImmutableMatrix(rows, columns, listed)

    if isinstance(owner, sympy.MatrixSymbol) and owner not in point.shapes:
        return
    is_family = isinstance(owner, sympy.IndexedBase)
    for key in sorted({k[: len(k) - about.is_random] for k in values}) if is_family else [()]:
        name = owner[key or sympy.Symbol("i")] if is_family else owner
        outcomes = [whole(key, suffix) for suffix in suffixes]
        yield name, sympy.Tuple(*outcomes) if about.is_random else outcomes[0]


def _about_chance(point: Point, outcome: Outcome | None) -> Iterator[str]:
    drawn = {owner for owner, _ in point.values if point.variables[owner].is_random}
    if not drawn:
        return
    weights = [point.values.get((WEIGHT, (k,)), fmpq(1)) for k in range(point.outcomes)]
    chances = ", ".join(number_text(weight / sum(weights[1:], weights[0])) for weight in weights)
    about = [point.variables[owner] for owner in drawn]
    if point.is_iid:
        how = ", each symbol and element independently"
    elif point.shares_values and not any(v.has_independent_elements for v in about):
        how = ", all elements of a symbol being equal"
    elif len({v.group for v in about}) > 1 or any(v.has_independent_elements for v in about):
        how = ", independently where that is assumed"
    else:
        how = ", together" if len(drawn) > 1 else ""
    yield f"random values are taken with probabilities {chances}{how}"
    if outcome and len(set(outcome.values())) == 1 and any(outcome.values()):
        yield f"in outcome {next(iter(outcome.values())) + 1}"
    elif outcome and any(outcome.values()):
        yield f"in outcomes {', '.join(str(k + 1) for k in outcome.values())}"
