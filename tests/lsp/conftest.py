import math
import runpy
from pathlib import Path

import pytest

from symcheck.lsp import workspace
from symcheck.lsp.lines import Lines, changed
from symcheck.lsp.messages import Buffer, Job

Client = runpy.run_path(str(Path(__file__).with_name("client.py")))["Client"]


@pytest.fixture
def start(tmp_path):
    """Starts a real server. It must end when told to, and never print a traceback."""
    clients = []

    def started(*options, **settings):
        clients.append(Client(tmp_path, *options, **settings))
        return clients[-1]

    yield started
    assert [client.close() for client in clients] == [""] * len(clients)


@pytest.fixture(scope="module")
def editor(tmp_path_factory):
    """One server for the tests of a module."""
    client = Client(tmp_path_factory.mktemp("workspace"))
    yield client
    assert client.close() == ""


class Page:
    """One buffer, in a workspace in this process."""

    def __init__(self, path):
        self.path, self.workspace = path, workspace.Workspace()

    def job(self, text, **options):
        return Job(Buffer("uri", self.path, text), **options)

    def view(self, text, is_thorough=False):
        return self.workspace.view(self.job(text, is_thorough=is_thorough))

    def covered(self, text):
        """The state of each step, by the text that its note covers."""
        lines = Lines(text)
        return {text[slice(*lines.span(note.place))]: note.state for note in self.view(text).notes}

    def fixed(self, text):
        """The text after each fix of each step."""
        places = [note.place for note in self.view(text).notes if note.may_be_fixed]
        fixes = [
            fix for place in places for fix in self.workspace.fixes(self.job(text, place=place))
        ]
        return [changed(text, fix.changes) for fix in fixes]


@pytest.fixture
def page(tmp_path, monkeypatch):
    monkeypatch.setattr(workspace, "QUICK_ROUND", math.inf)
    return lambda name="notes.md": Page(tmp_path / name)
