import runpy
from functools import cache
from types import SimpleNamespace

import pytest

from symcheck.running.sources import bundled_library


@pytest.fixture(scope="session")
def library():
    """The names that a file of the library defines."""
    return cache(lambda name: SimpleNamespace(**runpy.run_path(bundled_library() / name)))
