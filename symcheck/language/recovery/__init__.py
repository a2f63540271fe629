"""Finds what an author typed, where Python or SymPy has evaluated it before symcheck saw it."""
