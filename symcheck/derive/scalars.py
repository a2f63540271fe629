"""Finds a short form for a sum of products of scalars.

SymPy does the algebra on stand-ins, so it never sees, or rewrites, a node of a line. Among the
forms tried (as written, factored, with a definition folded again) the shortest wins:
y·e⁻ᶻ/(1 + e⁻ᶻ) − (1 − y)/(1 + e⁻ᶻ) comes out as y − σ(z).
"""

from collections.abc import Iterable, Iterator, Sequence

import sympy
from sympy import Expr, Pow, Rational, S, Symbol
from sympy.matrices.expressions.matexpr import MatrixElement

from symcheck.derive.entries import entry
from symcheck.derive.summands import Summand, factors_of, product_of, sum_of
from symcheck.language import build
from symcheck.language.nodes import ONE
from symcheck.language.notation import named, unwrapped
from symcheck.language.tree import raw

MAX_FACTORED = 400  # monomials, once multiplied out


class Simplifier:
    def __init__(self, sigmoid: str) -> None:
        self._sigmoid = sigmoid
        self._stand_ins: dict[object, Symbol] = {}
        self._written: dict[Symbol, Expr] = {}  # how the author wrote each stand-in
        self._brackets: dict[Symbol, Expr] = {}  # the sum that a stand-in holds together
        self._exponents: dict[Symbol, Expr] = {}  # u, for the stand-in of exp(u)

    def added(self, terms: Sequence[Summand]) -> list[tuple[Expr, ...]]:
        """The sum of the terms' products, as the factors of each term that remains."""
        names = list(dict.fromkeys(name for term in terms for name in reversed(term.names)))
        total = sympy.Add(*(self._lift(product_of(term.factors)) for term in terms))
        parts = sympy.Add.make_args(total)
        best = sympy.Add(*(self._shortest(part, names) for part in parts))
        if len(parts) > 1:
            forms = (self._shortest(form, names) for form in dict.fromkeys((best, total)))
            best = min(forms, key=self._length)
        return [self._factors(part) for part in self._in_order(best) if part != 0]

    def _stand_in(self, key: object, written: Expr | None = None) -> Symbol:
        symbol = self._stand_ins.setdefault(key, Symbol(f"a{len(self._stand_ins):05}"))
        if written is not None:
            self._written.setdefault(symbol, written)
        return symbol

    def _lift(self, value: Expr) -> Expr:
        match value:
            case Rational():
                return value
            case sympy.Float() if (decimal := Rational(repr(float(value)))).q <= 10**6:
                return decimal
            case sympy.Mul():
                return sympy.Mul(*map(self._lift, value.args))
            case sympy.Add():
                total = sympy.Add(*map(self._lift, value.args))
                return self._bracket(total, value if len(total.args) >= len(value.args) else None)
            case Pow() if (exponent := self._lift(value.exp)).is_Rational and abs(exponent) < 100:
                base = self._lift(value.base)
                if exponent.is_Integer or not base.is_Number or base > 0:
                    return base**exponent
            case sympy.exp():
                exponent = self._lift(value.args[0])
                sign = -1 if exponent.could_extract_minus_sign() else 1
                symbol = self._stand_in((sympy.exp, sign * exponent))
                self._exponents[symbol] = sign * exponent
                return symbol**sign
        return self._stand_in(value, value)

    def _bracket(self, total: Expr, written: Expr | None = None) -> Expr:
        """One stand-in for a sum and its negative, which SymPy cannot multiply out."""
        if not total.is_Add:
            return total
        if all(part.could_extract_minus_sign() for part in total.args):
            return -self._bracket(-total)
        if -total in self._stand_ins:
            return -self._stand_ins[-total]
        symbol = self._stand_in(total, written)
        self._brackets[symbol] = total
        return symbol

    def _closed(self, value: Expr) -> Expr:
        """With each sum inside a product in its bracket."""

        def inner(part: Expr) -> Expr:
            return self._bracket(self._closed(part))

        if value.is_Add:
            return sympy.Add(*map(self._closed, value.args))
        return value.func(*map(inner, value.args)) if value.args else value

    def _open(self, value: Expr) -> Expr:
        inner = value.free_symbols & self._brackets.keys()
        return value.xreplace({symbol: self._open(self._brackets[symbol]) for symbol in inner})

    def _length(self, value: Expr) -> float:
        if value in self._brackets:
            return self._length(self._brackets[value])
        if value.is_Atom:
            return 1.5 if value in self._exponents else 0.5 if value.is_Number else 1
        return sum(self._length(part) for part in value.args if not (value.is_Mul and part == -1))

    def _shortest(self, value: Expr, names: Sequence[Expr]) -> Expr:
        best = min(value, self._closed(sympy.factor_terms(value)), key=self._length)
        whole = self._open(value)
        if _monomials(whole) > MAX_FACTORED:
            return best
        if whole != value:
            best = min(best, self._closed(sympy.factor(whole)), key=self._length)
        for name in names:
            whole, best = self._folded(whole, best, self._solutions(name, whole))
        for symbol in sorted(whole.free_symbols & self._exponents.keys(), key=str):
            if any(p.exp < 0 and p.base.is_Add and p.base.has(symbol) for p in whole.atoms(Pow)):
                whole, best = self._folded(whole, best, self._sigmoids(symbol))
        return best

    def _folded(
        self, whole: Expr, best: Expr, options: Iterable[dict[Symbol, Expr]]
    ) -> tuple[Expr, Expr]:
        """Take the substitution that shortens the whole most, if any leaves it no longer."""
        forms = [sympy.factor(whole.xreplace(option)) for option in options]
        whole = min([*forms, whole], key=self._length)
        return whole, min(self._closed(whole), best, key=self._length) if forms else best

    def _solutions(self, name: Expr, whole: Expr) -> Iterator[dict[Symbol, Expr]]:
        """Each part of a definition in terms of its name: s = 1/(1 + E) gives E = (1 − s)/s."""
        if isinstance(name, MatrixElement):
            body = entry(unwrapped(name.args[0]).args[0], *name.args[1:])
        else:
            body = name.args[0]
        symbol, meaning = self._lift(name), self._open(self._lift(body))
        if _monomials(meaning) > MAX_FACTORED:
            return
        top, bottom = meaning.as_numer_denom()
        equation = sympy.expand(top - symbol * bottom)
        for part in sorted(meaning.free_symbols & whole.free_symbols, key=str):
            slope = equation.diff(part)
            # Dividing by anything but the name might divide by 0.
            if slope != 0 and slope.free_symbols <= {symbol} and not self._is_plain(part):
                yield {part: -equation.xreplace({part: S.Zero}) / slope}

    def _is_plain(self, symbol: Symbol) -> bool:
        written = self._written.get(symbol)
        owner = written.parent if isinstance(written, MatrixElement) else written
        return isinstance(owner, Symbol | sympy.Indexed | sympy.MatrixSymbol)

    def _sigmoids(self, symbol: Symbol) -> Iterator[dict[Symbol, Expr]]:
        """exp(u) in terms of σ(u), and of σ(−u)."""
        for sign in (1, -1):
            argument = self._lower(sign * self._exponents[symbol])
            decay = build.apply(sympy.exp, build.negate(argument))
            body = build.divide(ONE, build.plus(ONE, decay))
            s = self._lift(named(self._sigmoid, body, arguments=(argument,)))
            yield {symbol: (s / (1 - s)) ** sign}

    def _in_order(self, total: Expr) -> list[Expr]:
        def first_seen(part: Expr) -> list[str]:
            return sorted(map(str, part.free_symbols))

        return sorted(sympy.Add.make_args(total), key=first_seen)

    def _lower(self, value: Expr) -> Expr:
        parts = sorted(self._in_order(value), key=lambda part: part.could_extract_minus_sign())
        return sum_of(fraction(self._factors(part)) for part in parts)

    def _factors(self, value: Expr) -> tuple[Expr, ...]:
        """The coefficient, then symbols, then the rest in the order in which they were met."""
        coefficient, parts = value.as_coeff_mul()
        factors = []
        for part in sorted(parts, key=str):
            base, exponent = part.as_base_exp()
            if base in self._exponents:
                power = self._lower(abs(exponent) * self._exponents[base])
                above = exponent > 0
                factors.append(build.apply(sympy.exp, power if above else build.negate(power)))
                continue
            if base in self._brackets and base not in self._written:
                base = self._brackets[base]
                if exponent.is_Integer and _reads_backwards(base, coefficient):
                    base, coefficient = -base, coefficient * (-1) ** exponent
            lowered = base if base.is_Number else self._written.get(base)
            lowered = self._lower(base) if lowered is None else lowered
            factors.append(lowered if exponent == 1 else raw(Pow, lowered, exponent))
        return (coefficient, *sorted(factors, key=lambda factor: not factor.is_Symbol))


def _reads_backwards(total: Expr, coefficient: Expr) -> bool:
    """1 − s reads better than s − 1, and a·(s − y) than −a·(y − s)."""
    if not any(part.could_extract_minus_sign() for part in total.args):
        return False
    constant = total.as_coeff_Add()[0]
    return bool(constant < 0 if constant else coefficient < 0)


def _monomials(value: Expr) -> int:
    """A bound on the work of multiplying out over one denominator."""
    if value.is_Pow:
        return _monomials(value.base) ** min(abs(value.exp.p), 4)
    counts = [_monomials(part) for part in value.args]
    return sum(counts) if value.is_Add else sympy.prod(counts)


def fraction(factors: Iterable[Expr]) -> Expr:
    """A product as it is printed: its sign, then a numerator over one denominator."""
    parts = [part for factor in factors for part in factors_of(factor)]
    number = sympy.Mul(*(part for part in parts if part.is_Rational))
    above, below = [S(abs(number.p))], [S(number.q)]
    for part in parts:
        if isinstance(part, Pow) and part.exp.is_Rational and part.exp < 0:
            below.append(part.base if part.exp == -1 else raw(Pow, part.base, -part.exp))
        elif not part.is_Rational:
            above.append(part)
    top, bottom = product_of(above), product_of(below)
    value = top if bottom is S.One else build.divide(top, bottom)
    return build.negate(value) if number < 0 else value
