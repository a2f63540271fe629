"""Tactics: each reduces a goal to others that imply it. `prover.search` decides which to try."""
