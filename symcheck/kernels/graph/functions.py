"""The functions that a kernel can call: for each its name, its derivatives and its domain."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from enum import IntEnum
from fractions import Fraction
from functools import reduce

import sympy

from symcheck.errors import Unsupported
from symcheck.kernels.graph.algebra import (
    ONE,
    ZERO,
    add,
    as_number,
    div,
    magnitude,
    mul,
    neg,
    number,
    raised,
    scale,
    split,
    sub,
)
from symcheck.kernels.graph.nodes import Op, Term, node
from symcheck.language import registry

HALF = Fraction(1, 2)


class Sign(IntEnum):
    ANY = 0
    NONNEGATIVE = 1
    POSITIVE = 2


@dataclass(frozen=True, eq=False)
class Function:
    """Applied entry by entry.

    `array` names the operation for the backends, as the array API standard or SciPy does if they
    have it.
    """

    name: str
    array: str
    slopes: Callable[..., Sequence[Term | None]] | None = None  # by each argument; None: flat
    sign: Sign = Sign.ANY
    domain: Callable[..., Term] | None = None
    needs: str = ""  # the domain, in words
    log_abs: Callable[..., Term] | None = None  # log|f|, for an f that overflows or underflows
    signum: Callable[..., Term] | None = None  # and its sign
    exact: dict[int, int] = field(default_factory=dict)  # argument → value
    meaning: Callable[..., Term] | None = None  # in other functions, for a library that lacks it

    def __call__(self, *arguments: Term) -> Term:
        if self.exact and (value := as_number(arguments[0])) in self.exact:
            return number(self.exact[int(value)])
        return node(Op.CALL, arguments, self)


@dataclass(frozen=True, eq=False)
class MatrixFunction:
    """Applied to the last two axes of its first operand."""

    name: str
    array: str


def calls(term: Term, *functions: Function) -> bool:
    return term.tensor.op is Op.CALL and term.tensor.detail in functions


def _one_minus_square(x: Term) -> Term:
    return mul(sub(ONE, x), add(ONE, x))


def _rsqrt(x: Term) -> Term:
    return raised(SQRT(x), -1)


def _bell(x: Term) -> Term:
    return scale(2, mul(EXP(neg(raised(x, 2))), _rsqrt(PI())))


def _digamma(x: Term) -> Term:
    return POLYGAMMA(ZERO, x)


def _log_binomial_slopes(n: Term, k: Term) -> list[Term]:
    rest = _digamma(add(sub(n, k), ONE))
    return [sub(_digamma(add(n, ONE)), rest), sub(rest, _digamma(add(k, ONE)))]


def _log_beta_slopes(a: Term, b: Term) -> list[Term]:
    return [sub(_digamma(x), _digamma(add(a, b))) for x in (a, b)]


def _winner(a: Term, b: Term) -> list[Term]:
    """At a tie each argument gets half."""
    return [HEAVISIDE(sub(a, b), number(HALF)), HEAVISIDE(sub(b, a), number(HALF))]


def _no_pole(x: Term) -> Term:
    return EITHER(LESS(ZERO, x), NOT(WHOLE(x)))


def _power_slopes(x: Term, y: Term) -> list[Term]:
    return [TIMES_OR_ZERO(y, POWER(x, sub(y, ONE))), TIMES_OR_ZERO(POWER(x, y), LOG(x))]


def power_domain(x: Term, y: Term) -> Term:
    at_zero = BOTH(EQUAL(x, ZERO), AT_MOST(ZERO, y))
    return EITHER(LESS(ZERO, x), EITHER(at_zero, BOTH(LESS(x, ZERO), WHOLE(y))))


def absolute(x: Term) -> Term:
    coefficient, rest = split(x)
    return scale(magnitude(coefficient), ABS(rest))


def slopes_of(term: Term) -> Sequence[Term | None]:
    function, arguments = term.detail, term.operands
    return function.slopes(*arguments) if function.slopes else [ZERO] * len(arguments)


def no_derivative(name: str) -> Unsupported:
    return Unsupported(f"this derivative of {name}")


# Constants, and conditions. A condition's entries are booleans, so it is no operand of arithmetic.
PI = Function("pi", "pi", sign=Sign.POSITIVE)
EULER_GAMMA = Function("euler_gamma", "euler_gamma", sign=Sign.POSITIVE)
INFINITY = Function("infinity", "inf", sign=Sign.POSITIVE)
UNDEFINED = Function("undefined", "nan")
TRUE = Function("true", "true")
LESS = Function("less", "less")
AT_MOST = Function("at_most", "less_equal")
EQUAL = Function("equal", "equal")
NEAR = Function("near", "near")
WHOLE = Function("whole", "is_whole")
BOTH = Function("both", "logical_and")
EITHER = Function("either", "logical_or")
NOT = Function("holds", "logical_not")
WHERE = Function("chosen", "where")  # `differentiate` knows its derivative

EXP: Function = Function(
    "exp", "exp", lambda x: [EXP(x)], Sign.POSITIVE, log_abs=lambda x: x, exact={0: 1}
)
LOG = Function("log", "log", lambda x: [raised(x, -1)], exact={1: 0})
SQRT: Function = Function(
    "root", "sqrt", lambda x: [scale(HALF, _rsqrt(x))], Sign.NONNEGATIVE, exact={0: 0, 1: 1}
)
POWER: Function = Function(
    "power",
    "pow",
    _power_slopes,
    domain=power_domain,
    needs="a positive base, or 0 to a power of at least 0, or a whole exponent",
    log_abs=lambda x, y: TIMES_OR_ZERO(y, LOG(absolute(x))),
    signum=lambda x, y: POWER(SIGN(x), y),
    exact={1: 1},
)
SIGN: Function = Function("sign", "sign", exact={-1: -1, 0: 0, 1: 1})
ABS = Function("size", "abs", lambda x: [SIGN(x)], Sign.NONNEGATIVE, exact={0: 0, 1: 1})
HEAVISIDE = Function("step", "heaviside")
MAX = Function("larger", "maximum", _winner)
MIN = Function("smaller", "minimum", lambda a, b: _winner(b, a))
SINH: Function = Function(
    "sinh",
    "sinh",
    lambda x: [COSH(x)],
    log_abs=lambda x: sub(LOG_ABS_EXPM1(scale(2, x)), add(x, LOG(number(2)))),
    signum=SIGN,
)
COSH: Function = Function(
    "cosh", "cosh", lambda x: [SINH(x)], Sign.POSITIVE, log_abs=lambda x: LOG_COSH(x)
)
TANH = Function(
    "tanh", "tanh", lambda x: [scale(4, mul(SIGMOID(scale(2, x)), SIGMOID(scale(-2, x))))]
)
SIN: Function = Function("sin", "sin", lambda x: [COS(x)])
COS: Function = Function("cos", "cos", lambda x: [neg(SIN(x))])
POLYGAMMA: Function = Function(
    "polygamma",
    "special.polygamma",
    lambda order, x: [None, POLYGAMMA(add(order, ONE), x)],
    domain=lambda order, x: BOTH(BOTH(WHOLE(order), AT_MOST(ZERO, order)), _no_pole(x)),
    needs="a whole order of at least 0, and an argument other than 0, −1, −2, …",
)
LOG_ABS_GAMMA = Function("log_gamma", "special.gammaln", lambda x: [_digamma(x)])
GAMMA_SIGN = Function("sign", "special.gammasgn")
GAMMA: Function = Function(
    "gamma",
    "special.gamma",
    lambda x: [mul(GAMMA(x), _digamma(x))],
    domain=_no_pole,
    needs="an argument other than 0, −1, −2, …",
    log_abs=LOG_ABS_GAMMA,
    signum=GAMMA_SIGN,
)
FACTORIAL: Function = Function(
    "factorial",
    "factorial",
    lambda x: [mul(FACTORIAL(x), _digamma(add(x, ONE)))],
    domain=lambda x: _no_pole(add(x, ONE)),
    needs="an argument other than −1, −2, …",
    log_abs=lambda x: LOG_ABS_GAMMA(add(x, ONE)),
    signum=lambda x: GAMMA_SIGN(add(x, ONE)),
)
LOG_ABS_BINOMIAL = Function("log_binomial", "log_abs_binomial", _log_binomial_slopes)
BINOMIAL: Function = Function(
    "binomial",
    "special.binom",
    lambda n, k: [mul(BINOMIAL(n, k), slope) for slope in _log_binomial_slopes(n, k)],
    log_abs=LOG_ABS_BINOMIAL,
    signum=lambda n, k: SIGN(BINOMIAL(n, k)),
)
LOG_ABS_BETA = Function("log_beta", "special.betaln", _log_beta_slopes)
BETA: Function = Function(
    "beta",
    "special.beta",
    lambda a, b: [mul(BETA(a, b), slope) for slope in _log_beta_slopes(a, b)],
    domain=lambda a, b: BOTH(_no_pole(a), _no_pole(b)),
    needs="arguments other than 0, −1, −2, …",
    log_abs=LOG_ABS_BETA,
    signum=lambda a, b: mul(GAMMA_SIGN(a), GAMMA_SIGN(b), GAMMA_SIGN(add(a, b))),
)
ERF = Function("erf", "special.erf", lambda x: [_bell(x)])
ERFC = Function(
    "erfc",
    "special.erfc",
    lambda x: [neg(_bell(x))],
    Sign.POSITIVE,
    log_abs=lambda x: LOG_ERFC(x),
)
ERFINV: Function = Function(
    "erfinv",
    "special.erfinv",
    lambda x: [raised(_bell(ERFINV(x)), -1)],
    domain=lambda x: LESS(ABS(x), ONE),
    needs="an argument between −1 and 1",
)

FUNCTION_RULES: dict[type, Function] = {
    sympy.exp: EXP,
    sympy.log: LOG,
    sympy.Abs: ABS,
    sympy.sign: SIGN,
    sympy.Heaviside: HEAVISIDE,
    sympy.Max: MAX,
    sympy.Min: MIN,
    sympy.sinh: SINH,
    sympy.cosh: COSH,
    sympy.tanh: TANH,
    sympy.asinh: Function("asinh", "asinh", lambda x: [_rsqrt(add(raised(x, 2), ONE))]),
    sympy.acosh: Function(
        "acosh",
        "acosh",
        lambda x: [_rsqrt(neg(_one_minus_square(x)))],
        Sign.NONNEGATIVE,
        domain=lambda x: AT_MOST(ONE, x),
        needs="an argument of at least 1",
    ),
    sympy.atanh: Function(
        "atanh",
        "atanh",
        lambda x: [raised(_one_minus_square(x), -1)],
        domain=lambda x: LESS(ABS(x), ONE),
        needs="an argument between −1 and 1",
    ),
    sympy.sin: SIN,
    sympy.cos: COS,
    sympy.tan: Function("tan", "tan", lambda x: [raised(COS(x), -2)]),
    sympy.atan: Function("atan", "atan", lambda x: [raised(add(raised(x, 2), ONE), -1)]),
    sympy.floor: Function("floor", "floor"),
    sympy.ceiling: Function("ceiling", "ceil"),
    sympy.gamma: GAMMA,
    sympy.loggamma: Function(
        "log_gamma",
        LOG_ABS_GAMMA.array,
        LOG_ABS_GAMMA.slopes,
        domain=lambda x: LESS(ZERO, x),
        needs="a positive argument",
    ),
    sympy.polygamma: POLYGAMMA,
    sympy.factorial: FACTORIAL,
    sympy.binomial: BINOMIAL,
    sympy.beta: BETA,
    sympy.erf: ERF,
    sympy.erfc: ERFC,
    sympy.erfinv: ERFINV,
}


def _formula(node: sympy.Basic, values: dict[sympy.Basic, Term]) -> Term:
    """A slope or a condition of the registry."""
    if node in values or node.is_Rational:
        return values[node] if node in values else number(Fraction(node.p, node.q))
    if node.is_Pow and node.exp.is_Integer:
        return raised(_formula(node.base, values), int(node.exp))
    joins: dict[type, Callable[..., Term]] = {
        sympy.Add: add,
        sympy.Mul: mul,
        sympy.Pow: POWER,
        type(sympy.pi): PI,
        sympy.Lt: LESS,
        sympy.Le: AT_MOST,
        sympy.Gt: lambda a, b: LESS(b, a),
        sympy.Ge: lambda a, b: AT_MOST(b, a),
        sympy.Ne: lambda a, b: NOT(EQUAL(a, b)),
    }
    join = joins.get(type(node)) or FUNCTION_RULES[type(node)]
    return join(*(_formula(arg, values) for arg in node.args))


def _from_registry(entry: registry.Function) -> Function:
    """A function of one argument that needs no rewrite for accuracy."""
    x, y = sympy.symbols("x y")
    conditions = entry.domain(x)

    def slopes(argument: Term) -> list[Term | None]:
        values = {x: argument, y: made(argument)}
        return [_formula(entry.slope(x, y), values) if entry.slope else None]

    def domain(argument: Term) -> Term:
        return reduce(BOTH, (_formula(own, {x: argument}) for own in conditions))

    def meaning(argument: Term) -> Term:
        assert entry.value
        return _formula(entry.value(x), {x: argument})

    made: Function = Function(
        entry.array.rpartition(".")[2],
        entry.array,
        slopes,
        domain=domain if conditions else None,
        needs=f"an argument x with {' and '.join(map(str, conditions))}",
        meaning=meaning if entry.value else None,
    )
    return made


REGISTERED = [registry.REGISTRY[kind] for kind in registry.FUNCTIONS if kind not in FUNCTION_RULES]
FUNCTION_RULES |= {entry.kind: _from_registry(entry) for entry in REGISTERED}

# What the rewrites for stability make. The planner takes the first two apart.
SIGMOID: Function = Function(
    "sigmoid",
    "special.expit",
    lambda x: [mul(SIGMOID(x), SIGMOID(neg(x)))],
    Sign.POSITIVE,
    log_abs=lambda x: neg(SOFTPLUS(neg(x))),
)
SOFTPLUS: Function = Function("softplus", "softplus", lambda x: [SIGMOID(x)], Sign.POSITIVE)
LOG1P = Function("log1p", "log1p", lambda x: [raised(add(ONE, x), -1)], exact={0: 0})
LOG_ABS_1P = Function("log1p", "log_abs_1p", LOG1P.slopes, exact={0: 0})
EXPM1: Function = Function(
    "expm1", "expm1", lambda x: [EXP(x)], log_abs=lambda x: LOG_ABS_EXPM1(x), signum=SIGN
)
LOG_ABS_EXPM1: Function = Function(
    "log_expm1", "log_abs_expm1", lambda x: [div(neg(ONE), EXPM1(neg(x)))]
)
LOG_COSH: Function = Function("log_cosh", "log_cosh", lambda x: [TANH(x)], Sign.NONNEGATIVE)
LOG_ERFC: Function = Function("log_erfc", "log_erfc", lambda x: [neg(ERFC_HAZARD(x))])
ERFC_HAZARD: Function = Function(
    "hazard",
    "erfc_hazard",
    lambda x: [mul(ERFC_HAZARD(x), sub(ERFC_HAZARD(x), scale(2, x)))],
    Sign.POSITIVE,
)
TIMES_OR_ZERO: Function = Function(
    "weighted",
    "times_or_zero",
    lambda weight, x: [x, weight],
    exact={0: 0},
)
DAMPED_EXPM1 = Function(  # e⁻ᵐ(eˣ − 1), where m is the shift max(x, 0)
    "expm1", "damped_expm1", lambda x, m: [EXP(sub(x, m)), None]
)
WEIGHTED_EXP: Function = Function(
    "weighted",
    "weighted_exp",
    lambda weight, x: [EXP(x), WEIGHTED_EXP(weight, x)],
    exact={0: 0},
)
SIDE = Function("side", "side")  # either sign would do
SHIFT = Function("shift", "finite_or_zero")  # any constant would do, so it has no slope

INVERSE = MatrixFunction("inverse", "inverse")
DETERMINANT = MatrixFunction("determinant", "det")
COFACTORS = MatrixFunction("cofactors", "cofactors")
LOG_ABS_DETERMINANT = MatrixFunction("log_determinant", "log_abs_det")
DETERMINANT_SIGN = MatrixFunction("sign", "det_sign")
MATRIX_POWER = MatrixFunction("power", "matrix_power")
