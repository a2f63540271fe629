"""Runs the examples of the README and of each page of the manual, top to bottom.

A page gets one namespace, and a temporary folder that holds derivations/ and examples/.

- A `python` block is run; if it holds `>>>`, or is a `pycon` block, as a doctest.
- A block with `title="notes.md"` after its language, or a `python` block that opens with
  `# ridge.py`, is also saved under that name.
- In an `sh`, `bash` or `console` block, each `symcheck …` command must end with status 0, or with
  the one that a comment `# exit 1` gives. One with `--watch`, or with an input that the page has
  not saved, is only parsed.
"""

import doctest
import re
import shlex
import shutil
from pathlib import Path

import pytest
from markdown_it import MarkdownIt

from symcheck.cli.arguments import parser
from symcheck.cli.commands import execute

ROOT = Path(__file__).parents[1]
PAGES = [*ROOT.glob("README.md"), *sorted(ROOT.glob("docs/*.md"))]
COMMAND = re.compile(
    r"(?:^\$? *|&& *)(?:\S*/)?symcheck ((?:run|export|check|batch) ?.*)", re.MULTILINE
)


def run_python(code, path, namespace):
    if re.search(r"^>>> ", code, re.MULTILINE):
        example = doctest.DocTestParser().get_doctest(code, namespace, path.name, None, 0)
        assert not doctest.DocTestRunner().run(example, clear_globs=False).failed
        namespace.update(example.globs)
    else:
        path.write_text(code, encoding="utf-8")  # symcheck reads a line from its source
        exec(compile(code, str(path), "exec"), namespace)


def run_command(line):
    words = shlex.split(line, comments=True)
    words = words[: min([words.index(end) for end in ("|", ">", "&&") if end in words] or [None])]
    options = parser().parse_args(words)
    if "--watch" in words or not all(path.exists() for path in getattr(options, "paths", [])):
        return
    expected = re.search(r"#.*\bexit (\d)", line)
    assert execute(options) == int(expected[1] if expected else 0), line


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_examples_run(page, tmp_path, monkeypatch, needs):
    for library in {*re.findall(r"(?m)^(?:>>> )?import (torch|jax)\b", page.read_text("utf-8"))}:
        needs(library)
    for folder in ("derivations", "examples"):
        shutil.copytree(ROOT / folder, tmp_path / folder)
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    namespace = {"__name__": "example"}
    for block in MarkdownIt().parse(page.read_text(encoding="utf-8")):
        if block.type != "fence":
            continue
        language, code = block.info.partition(" ")[0], block.content
        title = re.search(r'title="(.+?)"', block.info) or re.match(r"# (\w+\.py)\n", code)
        path = tmp_path / (title[1] if title else f".line_{block.map[0] + 1}.py")
        if language in ("python", "pycon"):
            run_python(code, path, namespace)
        elif title:
            path.write_text(code, encoding="utf-8")
        elif language in ("sh", "bash", "console"):
            for line in COMMAND.findall(code.replace("\\\n", " ")):
                run_command(line)
