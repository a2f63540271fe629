"""symcheck proves each step of a derivation, or shows a counterexample.

The names in __init__.pyi load on first use, so that the command line starts without SymPy.
"""

from pkgutil import resolve_name

import lazy_loader

from symcheck.hooks.views import VIEWS

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

VIEWS.line = lambda value: resolve_name("symcheck.printing:text")(value)
VIEWS.first = lambda: resolve_name("symcheck.printing.authors:first_subscript")()
VIEWS.html = lambda report: resolve_name("symcheck.printing.notebook:html")(report)
VIEWS.plain = lambda report: resolve_name("symcheck.printing.notebook:plain")(report)
