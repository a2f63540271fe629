"""Gradients and Hessians in readable notation. This is search: the prover checks the result."""
