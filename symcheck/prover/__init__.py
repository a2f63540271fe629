"""Proves claims for every size. docs/architecture.md says how."""

from symcheck.prover.proof import Proof, prove

__all__ = ["Proof", "prove"]
