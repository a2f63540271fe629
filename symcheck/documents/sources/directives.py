"""What the directives of MyST, reStructuredText, Quarto and bookdown have in common."""

import re
from collections.abc import Iterator
from dataclasses import replace

from symcheck.documents.sources.latex.environments import STATEMENTS
from symcheck.documents.sources.latex.stream import said
from symcheck.documents.sources.macros import Macros
from symcheck.documents.sources.tex import formula_of, tex_passages
from symcheck.documents.sources.text import Text
from symcheck.documents.sources.tokens import Formula, Passage, Prose

CODE = re.compile(
    r"""(?:source|literal)?code(?:-\w+)?|literalinclude|(?:doc)?test\w*|ipython\w*|jupyter-\w+|plot
    |mermaid|graphviz|dot|tikz|toctree|bibliography|index|highlight|comment|auto\w+
    |r|rcpp|python\d?|julia|bash|sh|sql|stan|ojs|js|css|octave""",
    re.VERBOSE | re.IGNORECASE,
)
_SHORT = dict(zip(("thm", "lem", "prp", "cor", "def"), (*STATEMENTS[:4], "definition")))
_OPTIONS = re.compile(r"\s*---\n(?s:.*?)\n\s*---\n|(?:[ \t]*:[\w-]+:(?:[ \t].*)?\n)*")
_EQUATION = re.compile(r"\S(?s:.*?)(?=(?<!\\\\)\n\s*\n\s*+(?![&=+-]|\\\\)|\s*\Z)")


def opening(directive: str) -> Prose:
    """A break in the text, which names a theorem or a proof as LaTeX's environment does."""
    words = (_SHORT.get(word, word) for word in re.findall("[a-z]+", directive.lower())[:3])
    return Prose(next((f"\n\n{word}: " for word in words if word in STATEMENTS), "\n\n"))


def without_options(body: Text) -> tuple[Text, str]:
    """The body of a directive, and the label among its options."""
    options = _OPTIONS.match(body.content)
    assert options
    label = re.search(r"(?:label|name):[ \t]*(\S+)", options[0])
    return body.part(options.end(), len(body.content)), label[1] if label else ""


def labelled(passages: list[Passage], label: str) -> Iterator[Passage]:
    for passage in passages:
        if label and isinstance(passage, Formula):
            tokens = said(rf"\label{{{label}}}", passage.tokens[0])
            passage = replace(passage, tokens=(*tokens, *passage.tokens))
        yield passage


def equations(body: Text, macros: Macros) -> Iterator[Passage]:
    """Of a math directive, in which blank lines part the equations."""
    is_raw = re.search(r"(?m)^\s*:no-?wrap:", body.content)
    body, label = without_options(body)
    if is_raw:
        macros.start(body)
        yield from tex_passages(macros)
        return
    pattern = re.compile(r"\S(?s:.*\S)?") if r"\begin" in body.content else _EQUATION
    for found in pattern.finditer(body.content):
        place = body.place(*found.span())
        yield from labelled(formula_of(body.part(*found.span()), place, True, macros), label)
        label = ""
