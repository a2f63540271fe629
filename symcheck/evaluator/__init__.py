"""Computes a claim's own expressions at concrete points, in rationals and ball arithmetic.

It certifies counterexamples and re-checks proofs. It shares no code with `terms` or `prover`, so
one fault cannot fool both.

    a value:   reals, jets, closed → functions, matrices → scope, statements, extrema
    a point:   inventory, ranges, conditions → problem → drawing, roots → meeting
    a search:  examining, two_points → trials → schedule → search → shrinking, showing
"""

from symcheck.evaluator.functions import FUNCTION_RULES
from symcheck.evaluator.samples import Sample, evaluate, sample_points
from symcheck.evaluator.search import Effort, Evidence, differs, explore
from symcheck.evaluator.signals import Undecided, Undefined

__all__ = [
    "FUNCTION_RULES",
    "Effort",
    "Evidence",
    "Sample",
    "Undecided",
    "Undefined",
    "differs",
    "evaluate",
    "explore",
    "sample_points",
]
