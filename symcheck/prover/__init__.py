"""Proves claims for every size. docs/architecture.md says which modules must be trusted."""

from symcheck.prover.proof import Proof, prove

__all__ = ["Proof", "prove"]
