"""The macros of one document, and all the commands that are obeyed in it."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path

from symcheck.documents.sources.access import Files
from symcheck.documents.sources.latex import conditionals, definitions, environments, expl3, inputs
from symcheck.documents.sources.latex.environments import spelled_out
from symcheck.documents.sources.latex.expansion import Command, Expander
from symcheck.documents.sources.latex.meanings import Meaning, Meanings
from symcheck.documents.sources.latex.stream import Stream, said
from symcheck.documents.sources.project import Project
from symcheck.documents.sources.text import Text
from symcheck.documents.sources.tokens import Omission, Token, Unreadable
from symcheck.errors import InputError

DEFINERS = (*definitions.DEFINERS, *environments.DEFINERS, r"\usepackage", r"\require", r"\input")
_MAX_DEFINITION = 2_000  # characters, of one that stands in running text


def _box(tex: Expander, use: Token) -> Token | None:
    r"""`\mbox{\boldmath$x$}` is the old way to write a bold symbol."""
    if not tex.stream.sees("{"):
        return use
    inside = tex.stream.argument()
    texts = [token.text for token in inside]
    if texts[:2] == [r"\boldmath", "$"] and texts[-1] == "$" and texts.count("$") == 2:
        symbol = [token for token in inside[2:-1] if not token.text.endswith("style")]
        tex.push([*said(r"\ensuremath{\boldsymbol{", use), *symbol, *said("}}", use)])
        return None
    last = tex.stream.last._replace(spaced=False)
    tex.push([use._replace(text="{", spaced=False), *inside, last])
    return use


_COMMANDS: dict[str, Command] = {
    **definitions.COMMANDS,
    **conditionals.COMMANDS,
    **environments.COMMANDS,
    **inputs.COMMANDS,
    **expl3.COMMANDS,
    **dict.fromkeys((r"\mbox", r"\hbox", r"\text"), _box),
}


@cache
def _common() -> dict[str, Meaning]:
    tex = Expander(_COMMANDS, Meanings(), Files(Project(())))
    tex.streams += filter(None, [inputs.our_package("common")])
    tex.take()
    return tex.meanings.own


class Macros(Expander):
    r"""
    >>> from symcheck.documents.sources.tokens import tokenize, written
    >>> written(list(Macros().expand(tokenize(r"\newcommand{\sq}[1]{#1^2}\sq{x}")))).strip()
    'x^2'
    """

    def __init__(self, files: Files | None = None) -> None:
        super().__init__(_COMMANDS, Meanings(_common()), files or Files(Project(())))

    def start(self, text: Text, position: int = 0) -> Stream:
        self.streams = [Stream(text, position, folders=(Path(text.file).parent,))]
        self.branches = []
        return self.stream

    def expand(self, tokens: Iterable[Token]) -> Iterator[Token]:
        """A formula on its own. Raises InputError."""
        self.streams, self.in_maths = [Stream.of(tokens)], True
        while token := self.take():
            if isinstance(token, Omission):
                raise InputError(f"cannot read {token.reason}", token.place)
            yield from spelled_out([token])

    def obey(self, text: Text, position: int) -> int:
        """Obeys the one definition at the position, in text that is not TeX. Returns its end."""
        stream = self.start(text, position)
        stream.end = min(stream.end, position + _MAX_DEFINITION)
        definer = stream.token()
        end = stream.position
        with suppress(Unreadable):
            self.step(definer)
            end = stream.end = stream.position
            self.learn()
        return end

    def learn(self) -> None:
        """Reads on to the end, for the definitions alone."""
        while self.take():
            self.stream.words()
