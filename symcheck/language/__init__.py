"""The language of lines: the SymPy nodes that symcheck reads, and ways to build them."""
