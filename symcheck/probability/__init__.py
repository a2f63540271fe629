"""Laws, expectations and named distributions, as definitions over the core language."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
