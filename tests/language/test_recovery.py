"""What Python or SymPy drops from a line is put back, or the step gets no verdict."""

import os
import subprocess
import sys
from textwrap import dedent

import numpy as np
import pytest
from sympy import Rational, Symbol

from symcheck import Derivation, as_written

PREAMBLE = """\
from sympy import *
from symcheck import Derivation, as_written, define, dot, given, matrix, vector
x, n = Symbol("x", real=True), Symbol("n", integer=True, positive=True)
A, w = matrix("A", n, n), vector("w", n)
"""
ONE = "d = Derivation('d').start(1)"

# With or without a source file. Each makes a derivation d.
ANYWHERE = [
    (f"{ONE}.eq(x / x)", "conditional"),
    (f"{ONE}.eq(line=x / x)", "conditional"),
    (f"line = x / x\n{ONE}.eq(line)", "conditional"),
    (f"line = x / x\n{ONE}.eq(lambda: line)", "conditional"),
    (f"a, b = x / x, 0\nc = a + b\nc *= 1\n{ONE}.eq(c)", "conditional"),
    (f"line = x / x\nline = 1\n{ONE}.eq(line)", "proved"),
    (f"lines = [x, x / x]\n{ONE}.eq(lines[1])", "conditional"),
    (f"f = define('f', x / x)\n{ONE}.eq(f)", "conditional"),
    (f"{ONE}.eq(expand(x / x))", "unknown"),
    (f"def ratio(a):\n    top = a\n    return top / a\n{ONE}.eq(ratio(x))", "conditional"),
    (f"def ratio(a):\n    return expand(a / a)\n{ONE}.eq(ratio(x))", "unknown"),
    (f"{ONE}.eq(lambda: expand(x / x))", "unknown"),
    (f"{ONE}.eq(lambda: (x / x).expand())", "unknown"),
    (f"{ONE}\nDerivation.eq(d, x / x)", "conditional"),
    (f"eps = 1e-17\n{ONE}.lt(lambda: eps + 1)", "proved"),
    ("line = exp(log(x))\nd = Derivation('d').start(x).eq(line)", "conditional"),
    ("first = sqrt(x) ** 2\nd = Derivation('d').start(first).eq(Abs(x))", "proved"),
    ("line = A.I * A * w\nd = Derivation('d').start(w).eq(line)", "conditional"),
    ("d = Derivation('d', assume=Ne(w, 0)).start(dot(w, w)).gt(0)", "proved"),
    ("d = Derivation('d', assume=[n > 0, Eq(w, 0)]).start(dot(w, w)).eq(0)", "proved"),
    ("s = (x + 1) ** 2\nd = Derivation('d').start(s).eq(expand(s)).eq(s * 2 / 2.0)", "proved"),
    ("line = x + 1e-17 + 1\nd = Derivation('d').start(x + 1).eq(line)", "refuted"),
]
WITH_SOURCE = [
    (f"{ONE}.eq(*[x / x])", "unknown"),
    ("more = [x < 2]\nd = Derivation('d', assume=[x > 1, *more]).start(x).gt(1)", "proved"),
    (f"{ONE}.eq((r := x / x))", "unknown"),
    (f"{ONE}.eq(lambda r=x / x: r)", "conditional"),
    (f"class Lines:\n    r = x / x\n{ONE}.eq(Lines.r)", "unknown"),
    ("(d,) = [Derivation('d').start(1).eq(r) for r in [x / x]]", "conditional"),
    (
        "t = given('t', sympify(Ne(w, 0)))\nd = Derivation('d', using=t).start(dot(w, w)).gt(0)",
        "unknown",
    ),
    (f"{ONE}.lt(lambda: sum([1, 1e-17]))", "proved"),
    (f"def f(a):\n    a += 1e-17\n    return a\n{ONE}.lt(lambda: f(1))", "proved"),
    pytest.param(
        f"d = Derivation('d').start(400 * x).eq(lambda: x{' + x' * 399})", "proved", id="long"
    ),
    (
        "def make(line):\n    return Derivation('d').start(1).eq(line)\nd = make(x / x)",
        "conditional",
    ),
    (
        f"def make():\n    r = x / x\n    {ONE}.eq(lambda: r)\n    return d\nd = make()",
        "conditional",
    ),
    (f"for line in [x / x]:\n    {ONE}.eq(line)", "conditional"),
    (f"lines = {{'a': x / x}}\n{ONE}.eq(lines['a'])", "conditional"),
    (f"{ONE}.eq(sum(x**k / x for k in [1]))", "conditional"),
    (f"from beside import line\n{ONE}.eq(line)", "conditional"),
    (f"from beside import *\n{ONE}.eq(line)", "conditional"),
    (f"import beside\n{ONE}.eq(beside.line)", "conditional"),
    (f"lines = []\nlines.append(x / x)\n{ONE}.eq(lines[0])", "unknown"),
    (f"if n.is_positive:\n    line = x / x\nelse:\n    line = S.One\n{ONE}.eq(line)", "unknown"),
    (f"line = -1\nfor k in range(2):\n    line += x / x\n{ONE}.eq(line)", "unknown"),
    ("with evaluate(False):\n    line = A - A\nd = Derivation('d').start(line).eq(A)", "unknown"),
    (f"{ONE}.eq(1e-17 + 1)", "refuted"),
    (f"{ONE}.eq(lambda: 1e-17 + 1)", "refuted"),
    (f"{ONE}.eq(lambda: 1.00000000000000001)", "refuted"),
    (f"almost = 1e-17 + 1\n{ONE}.lt(almost)", "proved"),
    (f"f = define('f', lambda t: t * (1 + 1e-17))\n{ONE}.lt(f(1))", "proved"),
    (f"{ONE}.eq(lambda: 1 / 3 + 2 / 3).eq(2**0.5 / sqrt(2)).eq(-(1 / 49) * -49)", "proved"),
    ("d = Derivation('d').start(x).eq(lambda: (0.1 + 0.2) * x / 0.3)", "proved"),
]


def verdict_of(code, file):
    namespace = {"__name__": "example", "__file__": file}
    exec(compile(PREAMBLE + code, file, "exec"), namespace)
    return namespace["d"].check().verdict


@pytest.mark.parametrize(("code", "verdict"), ANYWHERE + WITH_SOURCE)
def test_in_a_file(code, verdict, tmp_path, monkeypatch):
    (tmp_path / "beside.py").write_text(PREAMBLE + "line = x / x\n")
    monkeypatch.syspath_prepend(tmp_path)
    (path := tmp_path / "main.py").write_text(PREAMBLE + code)
    try:
        assert verdict_of(code, str(path)) == verdict
    finally:
        sys.modules.pop("beside", None)


@pytest.mark.parametrize(
    ("code", "verdict"),
    [
        *ANYWHERE,
        (f"for line in [x / x]:\n    {ONE}.eq(line)", "conditional"),
        (f"{ONE}.eq(1e-17 + 1)", "unknown"),
        (f"{ONE}.eq(lambda: 1e-17 + 1)", "unknown"),
    ],
)
def test_without_a_source(code, verdict):
    assert verdict_of(code, "<string>") == verdict


def test_at_the_prompt():
    session = """
        from sympy import Symbol
        x = Symbol("x", real=True)
        early = x / x
        from symcheck import Derivation
        late, square = x / x, x * x
        print(Derivation("d").start(1).eq(x / x).check().verdict)
        print(Derivation("d").start(1).eq(late).check().verdict)
        print(Derivation("d").start(1).eq(lambda: late).check().verdict)
        print(Derivation("d").start(1).eq(early).check().verdict)
        print(Derivation("d").start(square).eq(x**2).check().verdict)
    """
    command = [sys.executable, "-i"]
    done = subprocess.run(command, input=dedent(session), capture_output=True, text=True)
    assert done.stdout.split() == [*["conditional"] * 3, "unknown", "proved"], done.stderr


def test_in_the_cells_of_a_notebook(tmp_path):
    cells = [PREAMBLE, "line = x / x", f"{ONE}.eq(line)", "print(d.check().verdict)"]
    code = (
        f"import IPython\nfor c in {cells!r}: IPython.InteractiveShell.instance().run_cell(c, True)"
    )
    options = {"env": {**os.environ, "IPYTHONDIR": str(tmp_path)}, "text": True}
    assert subprocess.check_output([sys.executable, "-c", code], **options) == "conditional\n"


def test_following_a_value_does_nothing_twice(capsys):
    x, seen, items = Symbol("x", real=True), [], iter(range(9))

    def ratio(a):
        seen.append(a)
        print("called")
        return a / a

    line = ratio(x) + next(items)
    Derivation("Once").start(ratio(x)).eq(line)
    assert (seen, next(items), capsys.readouterr().out) == ([x, x], 1, "called\n" * 2)


def test_python_and_numpy_still_get_floats():
    assert as_written(lambda: Rational(round(np.sqrt(1 / 9) * 6))) == 2


@pytest.mark.parametrize(
    "part",
    [
        *("recovery.origins.replay", "recovery.origins.bindings_in", "recovery.origins.is_changed"),
        *("recovery.origins.definition_of", "recovery.digits.unfolded", "written.definition_of"),
    ],
)
def test_a_fault_in_following_the_code_costs_no_verdict(part, tmp_path, monkeypatch):
    def broken(*args, **options):
        raise SyntaxError

    code = """
        def make(*facts):
            square = (x + 1) ** 2
            d = Derivation("d", assume=[x > 0, *facts]).start(square).eq(x**2 + 2 * x + 1)
            return d.eq(lambda k=1: square * k).gt(1)
        d = make(x < 2)
    """
    (path := tmp_path / "main.py").write_text(PREAMBLE + dedent(code))
    monkeypatch.setattr(f"symcheck.language.{part}", broken)
    assert verdict_of(dedent(code), str(path)) == "proved"
