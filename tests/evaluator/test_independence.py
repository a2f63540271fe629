"""The evaluator is a second opinion only if it shares no code with the prover."""

import subprocess
import sys

from symcheck.evaluator import FUNCTION_RULES
from symcheck.language.registry import FUNCTIONS

PROGRAM = """
import importlib, pkgutil, sys
import symcheck.evaluator as package
for module in pkgutil.walk_packages(package.__path__, "symcheck.evaluator."):
    importlib.import_module(module.name)
print(*sorted({name.split(".")[1] for name in sys.modules if name.startswith("symcheck.")}))
"""


def test_it_loads_neither_terms_nor_the_prover():
    loaded = subprocess.check_output([sys.executable, "-c", PROGRAM], text=True).split()
    assert "evaluator" in loaded
    assert not {"terms", "prover", "checking"} & set(loaded)


def test_every_function_of_the_language_has_a_rule():
    assert set(FUNCTION_RULES) == set(FUNCTIONS)
