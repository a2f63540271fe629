"""A term as a SymPy expression, for the user to read. No verdict rests on this alone."""

from collections.abc import Callable
from functools import reduce
from operator import mul

import sympy
from sympy import Basic, Dummy, Expr, Rational, S

from symcheck.errors import Unsupported
from symcheck.language import nodes
from symcheck.language.tree import raw
from symcheck.terms import formulas as f
from symcheck.terms import term as t
from symcheck.terms.lower import Names
from symcheck.terms.term import Term

_FUNCTIONS: dict[str, Callable[..., Basic]] = {
    **{name: getattr(sympy, name) for name in ("exp", "sin", "cos", "atan", "erf", "erfinv")},
    **{name: getattr(sympy, name) for name in ("sign", "gamma", "floor", "binomial")},
    **{"add": sympy.Add, "mul": sympy.Mul, "power": sympy.Pow, "and": sympy.And, "or": sympy.Or},
    **{"pi": lambda: S.Pi, "euler": lambda: S.EulerGamma, "det": sympy.Determinant},
    **{"trace": sympy.Trace, "inverse": sympy.Inverse, "transposed": sympy.Transpose},
    "word": lambda *letters: reduce(mul, letters),
    "entry": lambda word, i, j: (
        nodes.AsScalar(word) if word.shape == (1, 1) else raw(nodes.MatrixElement, word, i, j)
    ),
    "element": lambda base, *subscripts: base[subscripts],
    "delta": lambda x: sympy.KroneckerDelta(x, 0),
    "parity": lambda x: S.NegativeOne**x,
    "if": lambda test, a, b: sympy.Piecewise((a, test), (b, True)),
}
_RELATIONS = {
    **{f.NULL: sympy.Eq, f.NONZERO: sympy.Ne, f.NEGATIVE: sympy.Lt},
    **{f.NONPOSITIVE: sympy.Le, f.POSITIVE: sympy.Gt, f.NONNEGATIVE: sympy.Ge},
}


class Lifter:
    def __init__(self, names: Names, signs: Callable[[Term], f.Signs]) -> None:
        self.names, self.signs = names, signs
        self.values: dict[Term, Basic] = dict(names.symbols)
        self.depth = 0

    def __call__(self, term: Term) -> Basic:
        if term in self.values:
            return self.values[term]
        if term.op in _FUNCTIONS:
            return _FUNCTIONS[term.op](*map(self, term.args))
        match term.op:
            case "num":
                return Rational(term.number.numerator, term.number.denominator)
            case "pow":
                return self(term.args[0]) ** Rational(
                    term.number.numerator, term.number.denominator
                )
            case "infinity":
                return S.Infinity * term.number
            case "abs":
                return self._magnitude(term.args[0])
            case "log":
                return sympy.log(self._magnitude(term.args[0]))
            case "special" if isinstance(term.data, type):
                return term.data(self(term.args[0]))
            case "polygamma":
                return sympy.polygamma(term.number, self(term.args[0]))
            case "letter" if term.args[0] == t.ONES:
                return sympy.OneMatrix(self(term.args[1]), 1)
            case "letter" | "random" | "unread":
                return self(term.args[0])
            case "index" | "point":
                return self.values.setdefault(term, Dummy("ij"[len(self.values) % 2], integer=True))
            case "signed":
                return _RELATIONS[f.allowed(term)](self(term.args[0]), 0)
            case "mean":
                return nodes.Expect(self(term.args[0]))
            case "apply" if isinstance(term.data, tuple) and not term.data[1]:
                return self.names.functions[term.data[0]](*map(self, term.args))
            case "sum" | "series" | "prod" | "integral" | "matrix":
                return self._binder(term)
        raise Unsupported(f"a term of the kind '{term.op}'")

    def _magnitude(self, term: Term) -> Expr:
        signs, value = self.signs(term), self(term)
        if signs & f.POSITIVE and signs & f.NEGATIVE:
            return sympy.Abs(value)
        return -value if signs & f.NEGATIVE else value

    def _binder(self, term: Term) -> Expr:
        body, *variables = term.args
        first = int(t.mentions(body, "element"))  # so that xᵢ is not shown as xᵢ₊₁
        limits: list[tuple] = []
        for variable in variables:
            ends = [self(end) for end in variable.args]
            if variable.op == "point":
                self.values[variable] = symbol = Dummy("t", real=True)
            else:
                symbol = Dummy("ijkl"[(self.depth + len(limits)) % 4], integer=True)
                shift = first * (term.op != "matrix")
                self.values[variable], ends = symbol - shift, [shift, ends[0] - 1 + shift]
            limits.append((symbol, *ends))
        self.depth += len(limits)
        inside = self(body)
        self.depth -= len(limits)
        if term.op == "matrix":
            return _table(inside, *limits)
        kind = {"prod": sympy.Product, "integral": sympy.Integral}.get(term.op, sympy.Sum)
        return kind(inside, *limits)


def _table(entry: Expr, down: tuple, across: tuple) -> Expr:
    """A matrix expression where each term is one matrix's entry, else a table."""
    (i, _, last_row), (j, _, last_column) = down, across
    terms = []
    for part in sympy.Add.make_args(entry):
        scale, own = part.as_independent(i, j, as_Add=False)
        if isinstance(own, nodes.MatrixElement) and own.args[1:] in ((i, j), (j, i)):
            terms.append(scale * (own.parent if own.args[1] == i else own.parent.T))
        elif own in (sympy.KroneckerDelta(i - j, 0), sympy.KroneckerDelta(j - i, 0)):
            terms.append(scale * sympy.Identity(last_row + 1))
        else:
            return nodes.Table(entry, i, j, last_row + 1, last_column + 1)
    return sympy.MatAdd(*terms).doit(deep=False)
