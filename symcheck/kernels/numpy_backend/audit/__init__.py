"""Tells at run time whether a result in floats can be trusted, and computes it again if not.

A generated module gets the text of `replay`, `floats`, `decimals` and `verdict`, less their imports
of symcheck. `steps` writes the plan that they work on.
"""
