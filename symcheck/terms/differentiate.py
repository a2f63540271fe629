"""Derivatives of terms, valid wherever every subterm is smooth.

Entries are independent: ∂Aᵢⱼ/∂Aₖₗ = δ(i − k)·δ(j − l), whatever is assumed of A.
"""

from collections.abc import Callable
from fractions import Fraction

from symcheck.errors import Unsupported
from symcheck.terms import functions
from symcheck.terms.formulas import ANY, NONZERO, POSITIVE, choice, either, signed
from symcheck.terms.term import (
    ONE,
    PI,
    VARIABLES,
    ZERO,
    Term,
    add,
    call,
    dimensions,
    div,
    entry,
    entry_of,
    fresh_index,
    is_product,
    mul,
    neg,
    num,
    power,
    spelled_out,
    sub,
    substitute,
    subterms,
    total,
)

_MAX_WEIGHT = 300_000
_JUMPS_AND_POLES = (
    "sign",
    "delta",
    "floor",
    "if",
    "inverse",
    "gamma",
    "polygamma",
    "erfinv",
    "special",
)
_ERF_SLOPE = mul(num(2), power(PI, Fraction(-1, 2)))

# The slope of each function of one argument, from the call f(x) and from x.
DERIVATIVES: dict[str, Callable[[Term, Term], Term]] = {
    "exp": lambda f, x: f,
    "log": lambda f, x: power(x, -1),
    "pow": lambda f, x: mul(num(f.number), power(x, f.number - 1)),
    "abs": lambda f, x: call("sign", x),
    **dict.fromkeys(("sign", "delta", "floor"), lambda f, x: ZERO),
    "sin": lambda f, x: call("cos", x),
    "cos": lambda f, x: neg(call("sin", x)),
    "atan": lambda f, x: power(add(ONE, power(x, 2)), -1),
    "gamma": lambda f, x: mul(f, Term("polygamma", (x,), 0)),
    "polygamma": lambda f, x: Term("polygamma", (x,), f.number + 1),
    "special": lambda f, x: functions.slope(f),
    "erf": lambda f, x: mul(_ERF_SLOPE, call("exp", neg(power(x, 2)))),
    "erfinv": lambda f, x: div(call("exp", power(f, 2)), _ERF_SLOPE),
}


def differentiate(term: Term, by: Term) -> Term:
    """By a variable, an element, or an entry of a matrix symbol."""
    return _Derivative(by)(term)


def _may_jump(term: Term, together: set[Term]) -> bool:
    """At a place that depends on all these variables. A pole counts, since x/|x| is a jump."""

    def is_positive(part: Term) -> bool:
        if part.op == "add":
            rest = [arg for arg in part.args if arg.op != "pow" or arg.number % 2]
            return bool(rest) and all(map(is_positive, rest))
        if part.op in ("mul", "sum"):
            return all(map(is_positive, part.args[:1] if part.op == "sum" else part.args))
        if part.op == "apply":
            return isinstance(part.data, tuple) and part.data[2] == POSITIVE
        return part.op in ("exp", "pi") or (part.op == "num" and part.number > 0)

    def may_vanish(part: Term) -> bool:
        if part.op in ("mul", "pow"):
            return any(map(may_vanish, part.args))
        return together <= part.free and not is_positive(part)

    if term.op in ("log", "power") or term.op == "pow" and term.number < 0:
        return may_vanish(term.args[0])
    return term.op in _JUMPS_AND_POLES and together <= term.args[0].free


def _beside_plain_logs(term: Term) -> set[Term]:
    """All parts but the logs of smooth terms that are only added and multiplied.

    Such a log may be unbounded, but nothing turns its pole into a jump.
    """
    if term.op in ("add", "mul", "sum"):
        return set().union(*map(_beside_plain_logs, term.args))
    parts = set(subterms(term))
    is_smooth = not any(p.op in ("abs", "power") or p.op == "pow" and p.number % 1 for p in parts)
    return parts - {term} if term.op == "log" and is_smooth else parts


def _owner(by: Term) -> Term:
    return by if by.op in VARIABLES else _owner(by.args[0])


class _Derivative:
    def __init__(self, by: Term) -> None:
        self.by, self.owner = by, _owner(by)
        self.done: dict[Term, Term] = {}

    def __call__(self, term: Term) -> Term:
        if self.owner not in term.free:
            return ZERO
        if term not in self.done:
            self.done[term] = self._of(term)
            if self.done[term].weight > _MAX_WEIGHT:
                raise Unsupported(f"a derivative of more than {_MAX_WEIGHT:,} nodes")
        return self.done[term]

    def _of(self, term: Term) -> Term:
        args = term.args
        if term == self.by:
            return ONE
        if term.op in DERIVATIVES:
            return mul(DERIVATIVES[term.op](term, args[0]), self(args[0]))
        if is_product(term):
            return self(spelled_out(term))
        match term.op:
            case "add":
                return add(*map(self, args))
            case "mul":
                return add(*(mul(self(f), *args[:k], *args[k + 1 :]) for k, f in enumerate(args)))
            case "power":
                return self._power(term)
            case "if":
                return choice(args[0], self(args[1]), self(args[2]))
            case "element" | "entry" | "adjugate" if all(
                self.owner not in s.free for s in args[1:]
            ):
                return self._subscripted(term)
            case "det":
                a, b = self._indices(args[0])
                cofactor = call("adjugate", args[0], b, a)
                return total(mul(cofactor, self(entry_of(args[0], a, b))), a, b)
            case "sum" | "prod" if all(self.owner not in i.free for i in args[1:]):
                return self._ranged(term)
            case "mean" if not any(variable.op == "outcome" for variable in self.by.free):
                return self._mean(term)
            case "omitting":
                return self._omitting(term)
            case "apply":
                return self._applied(term)
            case "integral":
                return self._integral(term)
            case "binomial" | "slope":
                return self._opaque(term)
        raise Unsupported(f"a derivative through a term of the kind '{term.op}'")

    def _power(self, term: Term) -> Term:
        x, y = term.args
        lowered = mul(y, call("power", x, sub(y, ONE)))
        along_base = choice(either(signed(x, POSITIVE), signed(y, NONZERO)), lowered, ZERO)
        return add(mul(along_base, self(x)), mul(term, call("log", x), self(y)))

    def _indices(self, table: Term, *around: Term) -> tuple[Term, Term]:
        size = dimensions(table)[0]
        a = fresh_index(size, table, self.by, *around)
        return a, fresh_index(size, a)

    def _subscripted(self, term: Term) -> Term:
        owner, *subscripts = term.args
        if term.op == "adjugate":
            det = call("det", owner)
            regular = mul(det, entry(call("inverse", owner), *subscripts))
            return choice(signed(det, NONZERO), self(regular), self._opaque(term))
        if (term.op, owner, len(term.args)) == (self.by.op, *self.by.args[:1], len(self.by.args)):
            return mul(*(call("delta", sub(a, b)) for a, b in zip(subscripts, self.by.args[1:])))
        letter = owner.args[0] if term.op == "entry" and len(owner.args) == 1 else owner
        if letter.op == "transposed":
            return self(entry(letter.args[0], *reversed(subscripts)))
        if letter.op == "matrix":
            return self(entry_of(letter, *subscripts))
        if letter.op != "inverse":
            raise Unsupported("a derivative by a symbol that is used in two ways")
        a, b = self._indices(letter.args[0], term)
        inner = mul(entry(letter, subscripts[0], a), self(entry_of(letter.args[0], a, b)))
        return neg(total(mul(total(inner, a), entry(letter, b, subscripts[1])), b))

    def _ranged(self, term: Term) -> Term:
        names = {old: fresh_index(old.args[0], term, self.by, old) for old in term.args[1:]}
        body = substitute(term.args[0], names)
        if term.op == "sum":
            return total(self(body), *names.values())
        (i,) = names.values()
        return total(mul(self(body), call("omitting", term, i)), i)

    def _opaque(self, term: Term) -> Term:
        """This derivative as a nameless function of its variables, which may then be replaced."""
        return Term(
            "slope", tuple(sorted(term.free | self.by.free)), int(call("by", term, self.by))
        )

    def _mean(self, term: Term) -> Term:
        """A jump that moves with the variable adds a density, which no outcome shows."""
        body, outcome = term.args
        if any(_may_jump(part, {self.owner, outcome}) for part in _beside_plain_logs(body)):
            raise Unsupported("a derivative of the mean of a function with a jump")
        return call("mean", self(body), outcome)

    def _omitting(self, term: Term) -> Term:
        product, place = term.args
        factor = substitute(product.args[0], {product.args[1]: place})
        return choice(signed(factor, NONZERO), self(div(product, factor)), self._opaque(term))

    def _applied(self, term: Term) -> Term:
        assert isinstance(term.data, tuple)
        name, taken, _ = term.data
        slopes = []
        for place, arg in enumerate(term.args):
            if arg.op == "matrix" and self.owner in arg.free:
                raise Unsupported("a derivative of an undefined function of a matrix")
            partial = Term("apply", term.args, (name, tuple(sorted((*taken, place))), ANY))
            slopes.append(mul(partial, self(arg)))
        return add(*slopes)

    def _integral(self, term: Term) -> Term:
        """The fundamental theorem; `domain` asks that the integrand be smooth at moving ends."""
        body, x = term.args
        if self.owner in substitute(body, {x: Term("var")}).free:
            raise Unsupported("a derivative under the integral sign")
        at_lower, at_upper = (
            mul(substitute(body, {x: end}), self(end)) if self.owner in end.free else ZERO
            for end in x.args
        )
        return sub(at_upper, at_lower)
