"""Gradients and Hessians in readable notation. This is search: the prover checks the result."""

from symcheck.derive.checked import derive_gradient, derive_hessian, gradient_of, hessian_of

__all__ = ["derive_gradient", "derive_hessian", "gradient_of", "hessian_of"]
