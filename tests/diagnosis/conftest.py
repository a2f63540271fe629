from types import FunctionType

import pytest

from symcheck import as_written
from symcheck.claim import Claim, Relation
from symcheck.language.admit import admit


def _admitted(line):
    return admit(as_written(line) if isinstance(line, FunctionType) else line)


@pytest.fixture
def claim():
    def make(before, relation, after, *assumptions, wrt=()):
        facts = tuple(map(_admitted, assumptions))
        return Claim(_admitted(before), Relation(relation), _admitted(after), facts, (), wrt)

    return make
