"""`pytest --symcheck PATH`: one test for each derivation in Python files and documents.

pytest loads this in every project, so it imports nothing heavy until it is asked to collect.
"""

from collections.abc import Generator
from pathlib import Path

import pytest


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("symcheck")
    group.addoption(
        "--symcheck", action="store_true", help="also collect derivation files and documents"
    )
    group.addoption(
        "--symcheck-strict",
        action="store_true",
        help="in documents too, fail on a conditional, unknown or unread step",
    )
    group.addoption(
        "--symcheck-allow",
        action="append",
        default=[],
        metavar="FOLDER",
        help="a folder outside the project that may be read; may be repeated",
    )
    parser.addini(
        "symcheck_paths", "where to collect derivations even without --symcheck", type="paths"
    )


@pytest.hookimpl(wrapper=True)
def pytest_collect_file(
    file_path: Path, parent: pytest.Collector
) -> Generator[None, list[pytest.Collector], list[pytest.Collector]]:
    others = yield
    config = parent.config
    listed = any(map(file_path.is_relative_to, config.getini("symcheck_paths")))
    if not (listed or config.getoption("symcheck")):
        return others
    from symcheck.running.pytest_items import collectors

    return collectors(file_path, parent, others)
