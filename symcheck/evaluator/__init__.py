"""Computes a claim's own expressions at concrete points, in rationals and ball arithmetic.

It certifies counterexamples and re-checks proofs. It shares no code with `terms` or `prover`, so
one fault cannot fool both.

Only the first two rows below, with `conditions`, `problem` and Krawczyk's test in `roots`, decide
whether a counterexample is right. The rest proposes points, which are then checked.

    numbers:   reals, jets, closed, functions, matrices, curvature
    values:    scope, the *_rules, statements, extrema, examining, two_points
    points:    inventory, ranges, conditions, problem, structure, drawing, roots, meeting
    search:    trials, schedule, search, shrinking, showing, samples
"""

from symcheck.evaluator import binder_rules, matrix_rules, scalar_rules  # noqa: F401 (they declare)
from symcheck.evaluator.functions import FUNCTION_RULES
from symcheck.evaluator.problem import LastIndex
from symcheck.evaluator.samples import Sample, evaluate, sample_points
from symcheck.evaluator.search import Effort, Evidence, differs, explore
from symcheck.evaluator.second_opinion import dissent, dissent_at
from symcheck.evaluator.signals import Undecided, Undefined

__all__ = [
    "FUNCTION_RULES",
    "Effort",
    "Evidence",
    "LastIndex",
    "Sample",
    "Undecided",
    "Undefined",
    "differs",
    "dissent",
    "dissent_at",
    "evaluate",
    "explore",
    "sample_points",
]
