"""A test that needs a missing library is skipped, except in CI, where it fails."""

import importlib
import os

import pytest


@pytest.fixture(scope="session")
def needs():
    return importlib.import_module if os.environ.get("CI") else pytest.importorskip
