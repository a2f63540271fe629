"""Random lines, printed as text, are read by the conventions of paper and keep their value."""

import random
import re
import unicodedata

import numpy as np
import pytest
import sympy
from sympy import MatrixSymbol, Rational, S, Symbol

from symcheck.language import build
from symcheck.language.admit import admit
from symcheck.language.tree import evaluated
from symcheck.printing import text

VALUES = {
    **{"a": 0.7, "b": 1.3, "c": 2.1},
    **{"A": np.array([[1.1, 0.3], [-0.6, 0.9]]), "B": np.array([[0.4, -1.2], [0.8, 1.7]])},
}
INDEX = Symbol("k", integer=True)


def times(x, y):
    return x @ y if np.ndim(x) and np.ndim(y) else x * y


def scalar(rng, depth):
    """A line, and a function of k that gives its value."""
    if depth == 0:
        name, number = rng.choice("abc"), rng.choice([S(2), S(-3), S.Half, Rational(-2, 3)])
        leaves = [(Symbol(name, positive=True), VALUES[name]), (number, float(number))]
        line, value = rng.choice(leaves)
        return line, lambda: np.float64(value)
    (x, u), (y, v) = scalar(rng, depth - 1), scalar(rng, rng.randrange(depth))
    m, mu = square(rng, depth - 1) if rng.random() < 0.15 else (None, None)
    if m is not None:
        return build.trace(m), lambda: np.trace(mu())
    return rng.choice(
        [
            (build.plus(x, y), lambda: u() + v()),
            (build.minus(y, x), lambda: v() - u()),
            (build.times(x, y), lambda: u() * v()),
            (build.times(y, x), lambda: u() * v()),
            (build.divide(x, y), lambda: u() / v()),
            (build.divide(y, x), lambda: v() / u()),
            (build.negate(x), lambda: -u()),
            (build.power(x, S(2)), lambda: u() ** 2),
            (build.power(x, S(-1)), lambda: 1 / u()),
            (build.power(x, S.Half), lambda: u() ** 0.5),
            (build.power(x, y), lambda: u() ** v()),
            (build.apply(sympy.log, x), lambda: np.log(u())),
            (build.summation(x, INDEX, S(1), S(2)), lambda: 2 * u()),
            (build.product(x, INDEX, S(1), S(2)), lambda: u() ** 2),
        ]
    )


def square(rng, depth):
    if depth == 0:
        name = rng.choice("AB")
        return MatrixSymbol(name, 2, 2), lambda: VALUES[name]
    (x, u), (y, v) = square(rng, depth - 1), square(rng, rng.randrange(depth))
    factor, f = scalar(rng, rng.randrange(depth))
    return rng.choice(
        [
            (build.minus(y, x), lambda: v() - u()),
            (build.times(x, y), lambda: u() @ v()),
            (build.times(y, x), lambda: v() @ u()),
            (build.times(factor, x), lambda: f() * u()),
            (build.times(x, factor), lambda: f() * u()),
            (build.divide(x, factor), lambda: u() / f()),
            (build.negate(x), lambda: -u()),
            (build.transpose(x), lambda: u().T),
            (build.inverse(x), lambda: np.linalg.inv(u())),
        ]
    )


RAISED = "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁽⁾ᵃᵇᶜᵉᵍˡᵒʳᵗᴬᴮ"
FUNCTIONS = {"log": np.log, "exp": np.exp, "tr": np.trace}
TOKEN = re.compile(rf"[∑∏]ₖ₌₁²|log|exp|tr|\d+|[{RAISED}]+|\S")


class Reader:
    """A big operator takes the rest of its term. What paper leaves in doubt is refused."""

    def __init__(self, line):
        self.tokens = [*TOKEN.findall(line), "end"]

    def take(self, *wanted):
        return self.tokens.pop(0) if self.tokens[0] in wanted else None

    def whole(self):
        value = self.sum()
        assert self.tokens == ["end"]
        return value

    def sum(self):
        value = -self.term() if self.take("−") else self.term()
        while sign := self.take("+", "−"):
            value = value + self.term() * (1 if sign == "+" else -1)
        return value

    def term(self):
        value = self.power()
        while self.tokens[0] not in ("+", "−", ")", "end"):
            if self.take("/"):
                value = value / self.power()
                assert self.tokens[0] in ("+", "−", ")", "end"), "a/bc and a/b/c are in doubt"
            else:
                self.take("·")
                value = times(value, self.power())
        return value

    def power(self):
        value = self.atom()
        if self.take("ᵀ"):
            return value.T
        if self.take("^"):
            return value ** self.atom()
        if self.tokens[0][0] in RAISED:
            exponent = Reader(unicodedata.normalize("NFKC", self.tokens.pop(0))).whole()
            return (
                np.linalg.matrix_power(value, int(exponent)) if np.ndim(value) else value**exponent
            )
        return value

    def atom(self):
        token = self.tokens.pop(0)
        if token == "(":
            value = self.sum()
            assert self.take(")")
            return value
        if token[0] in "∑∏":
            return 2 * self.term() if token[0] == "∑" else self.term() ** 2
        if token == "√":
            return self.atom() ** 0.5
        if token in FUNCTIONS:
            return FUNCTIONS[token](self.atom())
        return np.float64(0.5 if token == "½" else VALUES.get(token, token))


@pytest.mark.parametrize("as_written", [True, False], ids=["as written", "as SymPy builds it"])
@pytest.mark.parametrize("kind", [scalar, square])
def test_a_printed_line_reads_back_to_its_value(kind, as_written):
    rng, compared = random.Random(7), 0
    for _ in range(400):
        line, value = kind(rng, rng.randint(1, 4))
        try:
            with np.errstate(all="raise"):
                expected = value()
        except (FloatingPointError, np.linalg.LinAlgError):
            continue
        if np.max(np.abs(expected)) > 1e6:
            continue
        line = line if as_written else evaluated(line)
        if line.has(sympy.Abs, sympy.I):
            continue
        printed = text(admit(line))
        np.testing.assert_allclose(Reader(printed).whole(), expected, 1e-7, 1e-7, err_msg=printed)
        compared += 1
    assert compared > 200
