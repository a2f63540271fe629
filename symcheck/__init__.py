"""symcheck proves each step of a derivation, or shows a counterexample.

The names in __init__.pyi load on first use, so that the command line starts without SymPy.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
