"""Every function that a line may use. The reader, printers, prover and kernels all look here.

Formulas are plain SymPy, and are only ever applied to new symbols. The evaluator takes nothing from
them: its own rule for each function is what tests them.

>>> function_named("arctan").kind
atan
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import combinations

import sympy
from sympy import Abs, Basic, Expr, S, atan, cos, cosh, exp, floor, gamma, log, pi, sin, sinh, sqrt

from symcheck.language.tree import raw

Conditions = Callable[..., Sequence[Basic]]
MAX_FALLING = 20  # up to here a binomial coefficient is a polynomial in its upper argument


def _everywhere(*args: Expr) -> Sequence[Basic]:
    return ()


@dataclass(frozen=True)
class Function:
    """With neither `value` nor `slope` it is a primitive, which the prover has rules for."""

    kind: type[Expr]
    names: tuple[str, ...] = ()  # in LaTeX, beside its SymPy name
    array: str = ""  # in the array API standard, or after "special." in SciPy
    value: Callable[..., Expr] | None = None  # in the other functions, wherever it is defined
    slope: Callable[[Expr, Expr], Expr] | None = None  # from the argument and the value
    domain: Conditions = _everywhere
    smooth: Conditions = _everywhere  # enough for a derivative, on top of the domain
    is_smooth_elsewhere: bool = False  # so `smooth` does not follow where it has a derivative
    is_steep: bool = False  # like a root, its slope is infinite where it is not smooth
    is_step: bool = False  # it is flat wherever it is smooth
    is_notation: bool = False  # its value says it all, the domain too, and no one else need know
    printed: tuple[str, str] | None = None  # as text and LaTeX, if not as its SymPy name
    arity: int | None = 1  # None: it varies
    mistaken_for: type[Expr] | None = None  # in a slip, either way round

    @property
    def has_kinks(self) -> bool:
        """Or jumps. Beside one it may be constant."""
        return self.smooth is not _everywhere and not (self.is_steep or self.is_smooth_elsewhere)

    def slope_by(self, place: int, *args: Expr) -> Expr:
        """By one argument, a new real symbol. It is SymPy's unless the entry gives one."""
        applied = self.kind(*args)
        return self.slope(args[0], applied) if self.slope else applied.diff(args[place])


def whole(x: Expr) -> Basic:
    return raw(sympy.Contains, x, S.Integers)


def _above(bound: Expr | int, strictly: bool = True) -> Conditions:
    return lambda x: [raw(sympy.Gt if strictly else sympy.Ge, x, S(bound))]


def _between(low: int, high: int) -> Conditions:
    return lambda x: [raw(sympy.Gt, x, S(low)), raw(sympy.Lt, x, S(high))]


def _nonzero(x: Expr, *rest: Expr) -> Sequence[Basic]:
    return [raw(sympy.Ne, x, S.Zero)]


def _no_ties(*args: Expr) -> Sequence[Basic]:
    return [raw(sympy.Ne, a, b) for a, b in combinations(args, 2)]


def _fractional(x: Expr) -> Sequence[Basic]:
    return [raw(sympy.Not, whole(x))]


def _no_pole(*args: Expr) -> Sequence[Basic]:
    return [raw(sympy.Or, raw(sympy.Gt, x, S.Zero), *_fractional(x)) for x in args]


def _plus(*terms: Expr) -> Expr:
    return raw(sympy.Add, *terms)


def _binomial_smooth(n: Expr, k: Expr) -> Sequence[Basic]:
    if k.is_Integer and 0 <= k <= MAX_FALLING:
        return []
    return [raw(sympy.Gt, x, S.NegativeOne) for x in (n, k, _plus(n, raw(sympy.Mul, -S.One, k)))]


def _half(x: Expr) -> Expr:
    return raw(sympy.Mul, S.Half, x)  # SymPy would multiply it out


def _arcsine(x: Expr) -> Expr:
    return 2 * atan(x / (1 + sqrt(1 - x**2)))


def _harmonic(n: Expr) -> Expr:
    k = sympy.Dummy("k", integer=True)
    return sympy.Sum(1 / k, (k, 1, n)) if n.is_integer else sympy.polygamma(0, n + 1) + S.EulerGamma


def _command(name: str) -> tuple[str, str]:
    return name, "\\" + name


_ENTRIES = (
    Function(exp, (), "exp", printed=_command("exp")),
    Function(log, ("ln",), "log", domain=_above(0), printed=_command("log")),
    Function(Abs, ("abs",), "abs", smooth=_nonzero),
    Function(sympy.sign, ("sgn",), "sign", smooth=_nonzero, is_step=True),
    Function(sympy.Heaviside, (), "heaviside", smooth=_nonzero, is_step=True, arity=None),
    Function(
        sympy.Max,
        ("max",),
        "maximum",
        smooth=_no_ties,
        printed=_command("max"),
        mistaken_for=sympy.Min,
        arity=None,
    ),
    Function(sympy.Min, ("min",), "minimum", smooth=_no_ties, printed=_command("min"), arity=None),
    Function(
        sinh,
        (),
        "sinh",
        lambda x: _half(exp(x) - exp(-x)),
        printed=_command("sinh"),
        mistaken_for=cosh,
    ),
    Function(cosh, (), "cosh", lambda x: _half(exp(x) + exp(-x)), printed=_command("cosh")),
    Function(sympy.tanh, (), "tanh", lambda x: sinh(x) / cosh(x), printed=_command("tanh")),
    Function(sympy.asinh, ("arsinh", "arcsinh"), "asinh", lambda x: log(x + sqrt(x**2 + 1))),
    Function(
        sympy.acosh,
        ("arcosh", "arccosh"),
        "acosh",
        lambda x: log(x + sqrt(x**2 - 1)),
        domain=_above(1, strictly=False),
        smooth=_above(1),
        is_steep=True,
    ),
    Function(
        sympy.atanh,
        ("artanh", "arctanh"),
        "atanh",
        lambda x: log((1 + x) / (1 - x)) / 2,
        domain=_between(-1, 1),
    ),
    Function(sin, (), "sin", printed=_command("sin"), mistaken_for=cos),
    Function(cos, (), "cos", printed=_command("cos")),
    Function(
        sympy.tan,
        (),
        "tan",
        lambda x: sin(x) / cos(x),
        domain=lambda x: _nonzero(raw(cos, x)),
        printed=_command("tan"),
    ),
    Function(atan, ("arctan",), "atan", printed=_command("arctan")),
    Function(floor, (), "floor", smooth=_fractional, is_step=True, mistaken_for=sympy.ceiling),
    Function(
        sympy.ceiling, ("ceil",), "ceil", lambda x: -floor(-x), smooth=_fractional, is_step=True
    ),
    Function(
        gamma,
        ("Gamma",),
        "special.gamma",
        domain=_no_pole,
        mistaken_for=sympy.factorial,
        printed=("Γ", r"\Gamma"),
    ),
    Function(
        sympy.loggamma, ("lgamma",), "special.gammaln", lambda x: log(gamma(x)), domain=_above(0)
    ),
    Function(sympy.polygamma, (), "special.polygamma", domain=lambda m, x: _no_pole(x), arity=2),
    Function(
        sympy.factorial, value=lambda x: gamma(x + 1), domain=lambda x: _no_pole(_plus(x, S.One))
    ),
    Function(
        sympy.binomial,
        ("binom",),
        "special.binom",
        domain=lambda n, k: [raw(sympy.Or, whole(k), *_no_pole(_plus(n, S.One)))],
        smooth=_binomial_smooth,
        is_smooth_elsewhere=True,
        arity=2,
    ),
    Function(
        sympy.beta,
        (),
        "special.beta",
        lambda a, b: gamma(a) * gamma(b) / gamma(a + b),
        domain=lambda a, b: _no_pole(a, b, _plus(a, b)),
        printed=("B", r"\operatorname{B}"),
        arity=2,
    ),
    Function(sympy.erf, (), "special.erf", mistaken_for=sympy.erfc),
    Function(sympy.erfc, (), "special.erfc", lambda x: 1 - sympy.erf(x)),
    Function(sympy.erfinv, (), "special.erfinv", domain=_between(-1, 1)),
    Function(
        sympy.erfcinv,
        (),
        "special.erfcinv",
        lambda x: sympy.erfinv(1 - x),
        lambda x, y: -sqrt(pi) * exp(y**2) / 2,
        domain=_between(0, 2),
    ),
    Function(
        sympy.LambertW,
        ("lambertw",),
        "special.lambertw",
        slope=lambda x, y: exp(-y) / (1 + y),
        domain=_above(-exp(-1), strictly=False),
        smooth=_above(-exp(-1)),
        is_steep=True,
    ),
    Function(sympy.sech, value=lambda x: 1 / cosh(x), is_notation=True),
    Function(sympy.csch, ("cosech",), value=lambda x: 1 / sinh(x), is_notation=True),
    Function(sympy.coth, value=lambda x: cosh(x) / sinh(x), is_notation=True),
    Function(sympy.sec, value=lambda x: 1 / cos(x), is_notation=True),
    Function(sympy.csc, ("cosec",), value=lambda x: 1 / sin(x), is_notation=True),
    Function(sympy.cot, value=lambda x: cos(x) / sin(x), is_notation=True),
    Function(sympy.asin, ("arcsin",), value=_arcsine, is_notation=True),
    Function(sympy.acos, ("arccos",), value=lambda x: pi / 2 - _arcsine(x), is_notation=True),
    Function(sympy.harmonic, value=_harmonic, is_notation=True),
    Function(
        sympy.Mod, ("mod",), value=lambda a, b: a - b * floor(a / b), is_notation=True, arity=2
    ),
)

REGISTRY = {entry.kind: entry for entry in _ENTRIES}
# Those that stay in an admitted line.
FUNCTIONS: tuple[type[Expr], ...] = tuple(entry.kind for entry in _ENTRIES if not entry.is_notation)
_LETTERS = ("gamma", "beta")  # in LaTeX these are symbols
NAMES = {
    name: entry
    for entry in _ENTRIES
    for name in (entry.kind.__name__, *entry.names)
    if name not in _LETTERS
}


def function_named(name: str) -> Function | None:
    r"""The function that is written \name or \operatorname{name}. `build.apply` takes its kind."""
    return NAMES.get(name.removeprefix("\\"))
