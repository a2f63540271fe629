"""Puts the prover and the evaluator together: a verdict for each step, a report for each chain."""
