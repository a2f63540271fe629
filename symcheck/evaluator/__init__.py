"""Computes a claim's own expressions at concrete points, in rationals and ball arithmetic.

It certifies counterexamples and re-checks proofs. It shares no code with `terms` or `prover`, so
one fault cannot fool both.

    arithmetic     rationals, balls, jets and small matrices
    interpreter    the value of a line at a point
    sampling       points that satisfy the assumptions
    search         trials at many points, shrinking, and the second opinion

A counterexample is right if `arithmetic` and `interpreter` are, with the reading of assumptions in
`sampling` and the comparison of lines in `search.findings` and `search.up_to_constant`. The rest
proposes points, which are then checked.
"""

from symcheck.evaluator.arithmetic.functions import FUNCTION_RULES
from symcheck.evaluator.errors import Undecided, Undefined
from symcheck.evaluator.interpreter import binder_rules, matrix_rules, scalar_rules  # noqa: F401
from symcheck.evaluator.sampling.problem import LastIndex
from symcheck.evaluator.search.counterexamples import Effort, Evidence, at_a_glance, explore
from symcheck.evaluator.search.numpy_samples import Sample, evaluate, sample_points
from symcheck.evaluator.search.second_opinion import dissent, dissent_at

__all__ = [
    "FUNCTION_RULES",
    "Effort",
    "Evidence",
    "LastIndex",
    "Sample",
    "Undecided",
    "Undefined",
    "at_a_glance",
    "dissent",
    "dissent_at",
    "evaluate",
    "explore",
    "sample_points",
]
