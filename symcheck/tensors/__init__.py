"""Tensors of any rank, Kronecker products and sets, all written out in index notation."""
