"""Random lines, typeset as different authors would, read back to the same value."""

import random
from fractions import Fraction

import pytest
import sympy

from symcheck.documents import check_formula
from symcheck.evaluator import Undecided, Undefined, evaluate
from symcheck.language.tree import free_symbols

POINT = {"a": Fraction(7, 5), "b": Fraction(3, 7), "p": Fraction(2, 9), r"\lambda": Fraction(11, 4)}
SUM, PRODUCT, POWER, ATOM = range(4)  # how tightly a piece of LaTeX binds


class Author:
    """Writes a random line, and works out its value with SymPy on the way."""

    def __init__(self, seed):
        self.chance = chance = random.Random(seed)
        self.brackets = chance.choice(
            [("(", ")"), (r"\left(", r"\right)"), (r"\bigl(", r"\bigr)"), (r"\left[", r"\right]")]
        )
        self.times = chance.choice([" ", " ", r"\,", r" \cdot ", r" \times "])
        self.fraction = chance.choice([r"\frac", r"\dfrac", r"\tfrac", "over", "slash"])
        self.spares_braces = chance.random() < 0.5

    def line(self, depth):
        if not depth:
            return self.leaf()
        kinds = (self.sum, self.product, self.product, self.quotient, self.root, self.root)
        return self.chance.choice((*kinds, self.power, self.function, self.bars))(depth - 1)

    def leaf(self):
        if self.chance.random() < 0.25:
            number = self.chance.randint(1, 9)
            return str(number), sympy.S(number), ATOM
        letter = self.chance.choice(list(POINT))
        return letter + " " * (len(letter) > 1), sympy.S(POINT[letter]), ATOM

    def closed(self, piece, level):
        text, _, binds = piece
        return text if binds >= level else text.join(self.brackets)

    def argument(self, text):
        return " " + text if self.spares_braces and len(text.strip()) == 1 else f"{{{text}}}"

    def sum(self, depth):
        a, b, sign = self.line(depth), self.line(depth), self.chance.choice("+-")
        value = a[1] + b[1] if sign == "+" else a[1] - b[1]
        return f"{a[0]} {sign} {self.closed(b, PRODUCT)}", value, SUM

    def product(self, depth):
        a, b = self.line(self.chance.randint(0, depth)), self.line(depth)
        left, right = self.closed(a, PRODUCT), self.closed(b, POWER)
        numeric = right[0].isdigit() or right.startswith((r"\frac", r"\dfrac", r"\tfrac", "{"))
        times = r" \cdot " if numeric and r"\c" not in self.times else self.times
        return left + times + right, a[1] * b[1], PRODUCT

    def quotient(self, depth):
        a, b = self.line(depth), self.line(depth)
        if self.fraction == "slash":
            return f"{self.closed(a, PRODUCT)} / {self.closed(b, ATOM)}", a[1] / b[1], SUM
        if self.fraction == "over":
            return rf"{{{a[0]} \over {b[0]}}}", a[1] / b[1], POWER
        return self.fraction + self.argument(a[0]) + self.argument(b[0]), a[1] / b[1], POWER

    def root(self, depth):
        text, value, _ = self.line(depth)
        if self.chance.random() < 0.3:
            return rf"\sqrt[3]{{{text}}}", value ** sympy.Rational(1, 3), POWER
        return r"\sqrt" + self.argument(text), sympy.sqrt(value), POWER

    def power(self, depth):
        base, exponent = self.line(depth), self.chance.choice([2, 3, -1, -2])
        text = f"{self.closed(base, ATOM)}^{self.argument(str(exponent))}"
        return text, base[1] ** exponent, POWER

    def function(self, depth):
        text, value, _ = self.line(depth)
        command, function = self.chance.choice(
            [(r"\sin", sympy.sin), (r"\tanh", sympy.tanh), (r"\operatorname{sech}", sympy.sech)]
        )
        return command + text.join(self.brackets), function(value), POWER

    def bars(self, depth):
        text, value, _ = self.line(depth)
        return rf"\left| {text} \right|", abs(value), ATOM


@pytest.mark.parametrize("batch", range(4))
def test_a_line_reads_back_to_its_value(batch):
    compared = 0
    for seed in range(batch, 400, 4):
        text, value, _ = Author(seed).line(3)
        if not value.is_real:
            continue
        (step,) = check_formula(f"x = {text}", ["given", r"a, b, p, \lambda real"]).steps
        symbols = {symbol: sympy.S(POINT[symbol.name]) for symbol in free_symbols(step.after)}
        try:
            read = evaluate(step.after, symbols)
        except (Undefined, Undecided):
            continue
        assert read == pytest.approx(float(value), rel=1e-9, abs=1e-12), text
        compared += 1
    assert compared > 40
