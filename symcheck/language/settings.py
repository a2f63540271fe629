"""The process-wide settings that a verdict depends on, and that a user's code may have changed."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

import mpmath
from sympy.core import parameters


@contextmanager
def standard_settings() -> Iterator[None]:
    """SymPy's and mpmath's defaults hold meanwhile, and the user's settings come back after."""
    with ExitStack() as stack:
        stack.enter_context(parameters.evaluate(True))
        stack.enter_context(parameters.distribute(True))
        stack.enter_context(parameters._exp_is_pow(False))
        stack.enter_context(mpmath.workprec(53))
        yield
