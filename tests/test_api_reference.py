import runpy
from pathlib import Path

DOCS = Path(__file__).parents[1] / "docs"


def test_the_reference_says_what_the_docstrings_say():
    written = runpy.run_path(str(DOCS / "write_api.py"))["page"]()
    assert (DOCS / "api.md").read_text(encoding="utf-8") == written, "run python docs/write_api.py"
