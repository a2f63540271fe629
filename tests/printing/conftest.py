import runpy
from pathlib import Path
from types import SimpleNamespace

import pytest


@pytest.fixture(scope="session")
def specimens():
    return SimpleNamespace(**runpy.run_path(Path(__file__).parents[1] / "printing/specimens.py"))
