"""The library is fit to copy. The pytest plugin checks its verdicts."""

import ast
from itertools import pairwise

import pytest

import symcheck
from symcheck import probability
from symcheck.running.sources import bundled_library

FILES = sorted(bundled_library().glob("*.py"))


def derivations(library, path):
    values = vars(library(path.name)).values()
    return [value for value in values if isinstance(value, symcheck.Derivation)]


@pytest.mark.parametrize("path", FILES, ids=lambda path: path.name)
def test_every_step_changes_its_line(library, path):
    assert derivations(library, path)
    for derivation in derivations(library, path):
        lines = [derivation.first, *(step.line for step in derivation.steps)]
        for above, line in pairwise(lines):
            assert None not in (above.value, line.value), line.location
            assert above.value != line.value, line.location


@pytest.mark.parametrize("path", FILES, ids=lambda path: path.name)
def test_only_public_names_are_used(path):
    for node in ast.walk(ast.parse(path.read_bytes())):
        assert not isinstance(node, ast.Import)
        if isinstance(node, ast.ImportFrom) and node.module != "sympy":
            package = {"symcheck": symcheck, "symcheck.probability": probability}[node.module]
            assert {alias.name for alias in node.names} <= set(package.__all__)
        if isinstance(node, ast.Attribute):
            assert not node.attr.startswith("_")


def test_no_step_is_taken_on_trust_and_names_are_distinct(library):
    everything = [derivation for path in FILES for derivation in derivations(library, path)]
    assert len({derivation.name for derivation in everything}) == len(everything)
    assert not any(step.given for derivation in everything for step in derivation.steps)
