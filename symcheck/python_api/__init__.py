"""Derivations in Python, and the gradients and kernels that are made from them."""
