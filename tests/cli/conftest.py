from pathlib import Path
from types import SimpleNamespace

import pytest

from symcheck.cli.arguments import parser
from symcheck.cli.commands import execute

PREAMBLE = "from sympy import *; from symcheck import Derivation; x = Symbol('x', real=True)\n"
FILES = {
    "right.py": PREAMBLE + "Derivation('Square').start((x + 1) ** 2).eq(x**2 + 2 * x + 1)\n",
    "wrong.py": PREAMBLE + "(Derivation('Slip').start((x + 1) ** 2)\n  .eq(\n    x**2 + 1))\n",
    "open.py": PREAMBLE + "Derivation('Open').start(x).eq(lambda: x * x / x)\n",
    "right.md": "Let $a \\in \\mathbb{R}$.\n\n$$(a + 1)^2 = a^2 + 2a + 1$$\n",
    "wrong.md": "Let $a \\in \\mathbb{R}$.\n\n$$(a + 1)^2 = a^2 + 2a + 1 = a^2 + 2a + 2$$\n",
}


@pytest.fixture
def write(tmp_path, monkeypatch):
    """Work in a folder that holds FILES, and write more Python files there."""
    monkeypatch.chdir(tmp_path)
    for name, text in FILES.items():
        Path(name).write_text(text)
    return lambda name, code: Path(name).write_text(PREAMBLE + code)


@pytest.fixture
def symcheck(write, capfd):
    def run(*words):
        status = execute(parser().parse_args(words))
        out, err = capfd.readouterr()
        assert "Traceback" not in err
        return SimpleNamespace(status=status, out=out, err=err)

    return run
