import pytest

from symcheck.documents.sources.files import passages_of
from symcheck.documents.sources.project import Project
from symcheck.documents.sources.tokens import Formula, Omission


@pytest.fixture
def passages(tmp_path, monkeypatch):
    """Of the first of these files, which are written into the current folder."""
    (project := tmp_path / "project").mkdir()
    monkeypatch.chdir(project)

    def read(files, allow=()):
        for name, content in files.items():
            (project / name).parent.mkdir(parents=True, exist_ok=True)
            (project / name).write_bytes(content if type(content) is bytes else content.encode())
        path = type(project)(next(iter(files)))
        return passages_of(path, Project.around(path, allow))

    return read


@pytest.fixture
def maths(passages):
    """Each formula without its spaces, and each omission as "!" and its reason."""

    def read(files, allow=()):
        return [
            f"!{each.reason}"
            if isinstance(each, Omission)
            else "".join(token.text.strip() for token in each.tokens)
            for each in passages(files, allow)
            if isinstance(each, Formula | Omission)
        ]

    return read
