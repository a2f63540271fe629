"""Checks in floats, of users' code and of proved steps. `check_gradient` loads no SymPy."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
