import os
import runpy
import shutil
from pathlib import Path
from types import SimpleNamespace

import pytest


@pytest.fixture(scope="session")
def specimens():
    return SimpleNamespace(**runpy.run_path(Path(__file__).parents[1] / "printing/specimens.py"))


@pytest.fixture(scope="session")
def program():
    def find(name):
        if not (path := shutil.which(name)) and not os.environ.get("CI"):
            pytest.skip(f"{name} is not installed")
        assert path, f"CI needs {name}"
        return path

    return find
