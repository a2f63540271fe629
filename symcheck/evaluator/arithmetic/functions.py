"""Powers and the functions of the registry, with their domains and derivatives."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial, reduce
from itertools import combinations

import sympy
from flint import acb, arb, fmpq, fmpz

from symcheck.evaluator.arithmetic.closed_forms import logarithm, remembered
from symcheck.evaluator.arithmetic.jets import Jet, plain
from symcheck.evaluator.arithmetic.reals import (
    HALF,
    MAX_BITS,
    ONE,
    ZERO,
    Formal,
    Number,
    compare,
    enclosure,
    midpoint,
    nearest_fraction,
    sign,
    tamed,
    whole,
)
from symcheck.evaluator.errors import Undecided, Undefined

_MAX_FACTORIAL = 500
_MAX_ORDER = 40


def pi() -> Number:
    return remembered(arb.pi(), lambda: sympy.pi)


def reciprocal(x: Number) -> Number:
    return integer_power(x, -1)


def integer_power(x: Number, exponent: int) -> Number:
    if type(x) is Jet:
        if exponent == 0:
            return x.chain(integer_power(x.value, 0), ZERO)
        lower = integer_power(x.value, exponent - 1)
        return x.chain(lower * x.value, lower * exponent)
    if exponent in (0, 1):
        return x if exponent else ONE
    if isinstance(x, Formal) and (value := x.power(fmpq(exponent))) is not NotImplemented:
        return value
    if exponent < 0 and sign(x) == 0:
        raise Undefined("division by zero")
    if type(x) is fmpq and x.height_bits() * abs(exponent) <= MAX_BITS:
        return x**exponent
    if abs(exponent) >> 64:
        raise Undecided("an enormous exponent")
    ball = arb(enclosure(x))
    if ball.is_zero():
        return ZERO
    if ball.contains(0):  # flint's power of such a ball is NaN
        return arb(0, (ball.abs_upper() ** exponent).upper())
    return remembered(ball**exponent, sympy.Pow, x, fmpq(exponent))


def power(x: Number, y: Number) -> Number:
    """x > 0, or x = 0 ≤ y, or an integer y with x ≠ 0."""
    if type(y) is fmpq and y.q == 1:
        return integer_power(x, int(y.p))
    if isinstance(x, Formal) and (value := x.power(y)) is not NotImplemented:
        return value
    side = sign(x)
    if type(y) is Jet:
        if side == 0:
            raise Undecided("a derivative by the exponent of zero")
        if side < 0:
            raise _kink(y)
        return exp(y * log(x))
    if side <= 0 and (side < 0 or type(x) is Jet) and (count := whole(y)) is not None:
        return integer_power(x, count)
    if side < 0:
        raise Undefined("a fractional power of a negative number")
    if side == 0:
        if sign(y) < 0:
            raise Undefined("division by zero")
        if type(x) is Jet:
            raise _kink(x)
        return ZERO if sign(y) else ONE
    if type(x) is Jet:
        value = power(x.value, y)
        return x.chain(value, value * y * reciprocal(x.value))
    if type(x) is type(y) is fmpq and y.q <= 64:
        root = fmpq(x.p.root(int(y.q)), x.q.root(int(y.q)))
        if root ** int(y.q) == x:
            return integer_power(root, int(y.p))
    if type(x) is fmpq and x == 1:
        return ONE
    return remembered(arb(enclosure(x)) ** arb(enclosure(y)), sympy.Pow, x, y)


def _kink(x: Jet) -> Exception:
    """An argument is at a kink. If it does not pass through, the whole may yet be smooth."""
    slopes = map(enclosure, x.slopes.values())
    if any(slope > 0 or slope < 0 for slope in slopes):
        return Undefined("a derivative where a part is not smooth")
    return Undecided("a derivative where a part may not be smooth")


def _anywhere(x: Number) -> bool:
    return True


@dataclass(frozen=True)
class Analytic:
    """A function of one argument that is smooth inside its domain."""

    function: type
    ball: Callable[[arb], arb]
    slope: Callable[[Number, Number], Number]  # of the argument and the value
    domain: Callable[[Number], bool] = _anywhere
    rational: dict[int, int] = field(default_factory=dict)  # its exact values
    formula: Callable[[sympy.Expr], sympy.Expr] | None = None

    def __call__(self, x: Number) -> Number:
        if type(x) is Jet:
            value = self(x.value)
            return x.chain(value, self.slope(x.value, value))
        if isinstance(x, Formal) and (value := x.apply(self.function)) is not NotImplemented:
            return value
        if not self.domain(x):
            raise Undefined(f"{self.function.__name__} outside its domain")
        if type(x) is fmpq and x.q == 1:
            if (count := int(x.p)) in self.rational:
                return fmpq(self.rational[count])
            if self.function is sympy.gamma and count <= _MAX_FACTORIAL:
                return fmpq(fmpz.fac_ui(count - 1))
        return remembered(self.ball(arb(enclosure(x))), self.formula or self.function, x)


def _positive(x: Number) -> bool:
    return sign(x) > 0


def _inside_unit(x: Number) -> bool:
    return sign(1 - x) > 0 and sign(1 + x) > 0


def _no_pole(x: Number) -> bool:
    return bool(enclosure(x) > 0) or whole(x) is None


def _bell(x: Number) -> Number:
    return 2 * exp(-(x * x)) * power(pi(), -HALF)


exp = Analytic(sympy.exp, arb.exp, lambda x, y: y, rational={0: 1})
log = Analytic(sympy.log, arb.log, lambda x, y: reciprocal(x), _positive, {1: 0}, logarithm)
sinh: Analytic = Analytic(sympy.sinh, arb.sinh, lambda x, y: cosh(x), rational={0: 0})
cosh: Analytic = Analytic(sympy.cosh, arb.cosh, lambda x, y: sinh(x), rational={0: 1})
sin: Analytic = Analytic(sympy.sin, arb.sin, lambda x, y: cos(x), rational={0: 0})
cos: Analytic = Analytic(sympy.cos, arb.cos, lambda x, y: -sin(x), rational={0: 1})
gamma = Analytic(sympy.gamma, arb.gamma, lambda x, y: y * polygamma(ZERO, x), _no_pole)


def polygamma(order: Number, x: Number) -> Number:
    count = None if type(order) is Jet else whole(order)
    if count is None or not 0 <= count <= _MAX_ORDER:
        raise Undecided("polygamma of this order")
    if type(x) is Jet:
        return x.chain(polygamma(order, x.value), polygamma(order + 1, x.value))
    if not _no_pole(x):
        raise Undefined("polygamma at a pole")
    ball = arb(enclosure(x))
    if count and not -1000 < ball < 10**30:
        raise Undecided("polygamma far from zero")
    return acb(ball).polygamma(count).real if count else ball.digamma()


def _side(x: Number) -> int:
    """The sign of a quantity at whose zero a function has a kink or a jump."""
    side = sign(x)
    if side == 0 and type(x) is Jet:
        raise _kink(x)
    return side


def _absolute(x: Number) -> Number:
    if type(x) is arb:
        return abs(x)
    if isinstance(x, Formal) and (value := x.apply(sympy.Abs)) is not NotImplemented:
        return value
    return -x if _side(x) < 0 else x


def _heaviside(x: Number, at_zero: Number = HALF) -> Number:
    return (at_zero, ONE, ZERO)[_side(x)]


def _extreme(direction: int, *args: Number) -> Number:
    if Jet in map(type, args):
        ties = [a - b for a, b in combinations(args, 2) if compare(plain(a), plain(b)) == 0]
        if ties:
            raise _kink(ties[0]) if len(args) == 2 else Undecided("a derivative at a tie")

    def of_two(a: Number, b: Number) -> Number:
        try:
            return a if direction * compare(a, b) >= 0 else b
        except Undecided:
            return (a + b + direction * _absolute(a - b)) * HALF

    return reduce(of_two, args)


def _floor(x: Number) -> Number:
    if (count := whole(x)) is None:
        return fmpq(midpoint(x).floor())
    if type(x) is Jet:
        raise _kink(x)
    return fmpq(count)


def delta(a: Number, b: Number) -> Number:
    return ZERO if _side(a - b) else ONE


def _binomial(n: Number, k: Number) -> Number:
    count = None if type(k) is Jet else whole(k)
    if count is not None and 0 <= count <= _MAX_FACTORIAL:
        falling = reduce(lambda product, step: tamed(product * (n - step)), range(count), ONE)
        return falling * fmpq(1, fmpz.fac_ui(count))
    if all(enclosure(x) > -1 for x in (n, k, n - k)):
        return gamma(n + 1) * reciprocal(gamma(k + 1) * gamma(n - k + 1))
    if Jet in (type(n), type(k)) or not _no_pole(n + 1):
        raise Undecided("a binomial coefficient on which conventions differ")
    if not _no_pole(k + 1) or not _no_pole(n - k + 1):
        return ZERO
    return gamma(n + 1) * reciprocal(gamma(k + 1) * gamma(n - k + 1))


def closed_form_near(x: fmpq) -> Number:
    """A guess at the simple constant that x approximates."""
    ball, side = arb(x), 1 if x > 0 else -1
    inverses: tuple[tuple[arb, Callable[[fmpq], Number]], ...] = (
        (ball * ball, lambda r: side * power(r, HALF)),
        (ball / arb.pi(), lambda r: r * pi()),
        (abs(ball).log(), lambda r: side * exp(r)),
        (ball.exp(), log),
    )
    for image, inverse in inverses:
        if abs(image) < 1000 and abs(image - (r := nearest_fraction(midpoint(image), 100))) < 1e-12:
            return inverse(r)
    raise Undecided("no simple closed form")


def _nowhere(*args: Number) -> Sequence[Number]:
    return ()


def _at_zero(x: Number, *rest: Number) -> Sequence[Number]:
    return (x,)


def _at_units(x: Number) -> Sequence[Number]:
    return 1 - x, 1 + x


def _at_ties(*args: Number) -> Sequence[Number]:
    return [a - b for a, b in combinations(args[:6], 2)]


def _at_integer(x: Number) -> Sequence[Number]:
    return (x - fmpq(midpoint(x).floor()),)


@dataclass(frozen=True)
class FunctionRule:
    value: Callable[..., Number]
    edges: Callable[..., Sequence[Number]] = _nowhere  # zero at a kink, or where the domain ends


def _odd(
    function: type,
    ball: Callable[[arb], arb],
    slope: Callable[[Number, Number], Number],
    domain: Callable[[Number], bool] = _anywhere,
) -> FunctionRule:
    edges = _at_units if domain is _inside_unit else _nowhere
    return FunctionRule(Analytic(function, ball, slope, domain, {0: 0}), edges)


_erf = _odd(sympy.erf, arb.erf, lambda x, y: _bell(x))
_acosh = Analytic(
    sympy.acosh, arb.acosh, lambda x, y: power(x * x - 1, -HALF), lambda x: sign(x - 1) >= 0, {1: 0}
)
_loggamma = Analytic(
    sympy.loggamma, arb.lgamma, lambda x, y: polygamma(ZERO, x), _positive, {1: 0, 2: 0}
)

_erfcinv = Analytic(
    sympy.erfcinv,
    arb.erfcinv,
    lambda x, y: -reciprocal(_bell(y)),
    lambda x: _inside_unit(1 - x),
    {1: 0},
)
_lambert = Analytic(
    sympy.LambertW,
    arb.lambertw,
    lambda x, y: reciprocal(x + exp(y)),
    lambda x: sign(x + exp(-ONE)) >= 0,
    {0: 0},
)

FUNCTION_RULES: dict[type, FunctionRule] = {
    sympy.exp: FunctionRule(exp),
    sympy.log: FunctionRule(log, _at_zero),
    sympy.Abs: FunctionRule(_absolute, _at_zero),
    sympy.sign: FunctionRule(lambda x: fmpq(_side(x)), _at_zero),
    sympy.Heaviside: FunctionRule(_heaviside, _at_zero),
    sympy.Max: FunctionRule(partial(_extreme, 1), _at_ties),
    sympy.Min: FunctionRule(partial(_extreme, -1), _at_ties),
    sympy.sinh: FunctionRule(sinh),
    sympy.cosh: FunctionRule(cosh),
    sympy.tanh: _odd(sympy.tanh, arb.tanh, lambda x, y: integer_power(cosh(x), -2)),
    sympy.asinh: _odd(sympy.asinh, arb.asinh, lambda x, y: power(x * x + 1, -HALF)),
    sympy.acosh: FunctionRule(_acosh, lambda x: (x - 1,)),
    sympy.atanh: _odd(sympy.atanh, arb.atanh, lambda x, y: reciprocal(1 - x * x), _inside_unit),
    sympy.sin: FunctionRule(sin),
    sympy.cos: FunctionRule(cos),
    sympy.tan: FunctionRule(lambda x: sin(x) * reciprocal(cos(x))),
    sympy.atan: _odd(sympy.atan, arb.atan, lambda x, y: reciprocal(1 + x * x)),
    sympy.floor: FunctionRule(_floor, _at_integer),
    sympy.ceiling: FunctionRule(lambda x: -_floor(-x), _at_integer),
    sympy.gamma: FunctionRule(gamma, _at_zero),
    sympy.loggamma: FunctionRule(_loggamma, _at_zero),
    sympy.polygamma: FunctionRule(polygamma, lambda order, x: (x,)),
    sympy.factorial: FunctionRule(lambda x: gamma(x + 1), lambda x: (x + 1,)),
    sympy.binomial: FunctionRule(_binomial, lambda n, k: (k, n - k)),
    sympy.beta: FunctionRule(
        lambda a, b: gamma(a) * gamma(b) * reciprocal(gamma(a + b)), lambda a, b: (a, b)
    ),
    sympy.erf: _erf,
    sympy.erfcinv: FunctionRule(_erfcinv, lambda x: (x, 2 - x)),
    sympy.LambertW: FunctionRule(_lambert, lambda x: (x + exp(-ONE),)),
    sympy.erfc: FunctionRule(
        Analytic(sympy.erfc, arb.erfc, lambda x, y: -_bell(x), rational={0: 1})
    ),
    sympy.erfinv: _odd(sympy.erfinv, arb.erfinv, lambda x, y: reciprocal(_bell(y)), _inside_unit),
}
