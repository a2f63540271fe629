"""Decides how a graph is computed, in the same way for every array library."""
