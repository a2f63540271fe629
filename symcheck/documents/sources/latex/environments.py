r"""Obeys \begin and \end. An environment that is typeset as it stands gives one token for each."""

from collections.abc import Iterable, Iterator
from itertools import chain

from symcheck.documents.sources.latex.definitions import counted_parameters, specified_parameters
from symcheck.documents.sources.latex.expansion import Command, Expander
from symcheck.documents.sources.latex.meanings import Macro, Parameter
from symcheck.documents.sources.latex.stream import Stream, Tokens, said, spelling
from symcheck.documents.sources.tokens import Token

DISPLAYS = ("equation", "align", "alignat", "flalign", "eqnarray", "gather", "multline")
DISPLAYS_AND_PARTS = (*DISPLAYS, "displaymath", "dmath", "aligned", "gathered", "split")
STATEMENTS = ("theorem", "lemma", "proposition", "corollary", "claim", "definition", "proof")

_HIDDEN = r"\verbatim"  # the meaning of an environment whose body is not typeset as text
_HIDING = {_HIDDEN, r"\comment", r"\lstlisting", r"\VerbatimEnvironment", r"\Verbatim", r"\setbox"}
_AT_BEGIN = r"\@begindocumenthook"


def edge_of(token: Token) -> tuple[str, str]:
    r"""Such as ("\begin", "align"), without any star; else two empty strings."""
    edge, brace, name = token.text.partition("{")
    return (edge, name.rstrip("*}")) if brace and edge in (r"\begin", r"\end") else ("", "")


def spelled_out(tokens: Iterable[Token]) -> Iterator[Token]:
    """With each edge of an environment as the tokens that its author typed."""
    for token in tokens:
        yield from said(token.text, token) if len(token.text) > 5 and "{" in token.text else [token]


def _defined_as(tex: Expander, name: str) -> str:
    """A starred environment with no definition of its own is the plain one, without numbers."""
    return name if isinstance(tex.meanings.of("\\" + name), Macro) else name.rstrip("*")


def code_of(tex: Expander, name: str) -> Macro | None:
    """What an environment begins with, if the document or a package defines it."""
    name = _defined_as(tex, name)
    begin, end = tex.meanings.of("\\" + name), tex.meanings.of(r"\end" + name)
    if name.rstrip("*") in (*DISPLAYS_AND_PARTS, *STATEMENTS) or name in tex.titles:
        return None
    if isinstance(begin, Macro) and isinstance(end, Macro):
        return begin if tex.can_expand(begin) and tex.can_expand(end) else None
    return None


def _edge(tex: Expander, use: Token, name: str) -> Token:
    place = use.place.through(tex.stream.last.place)
    return Token(f"{use.text}{{{name}}}", place, use.spaced)


def _name(tex: Expander) -> str:
    r"""After \let\eq\equation, `eq` is `equation`."""
    name = tex.expanded_name()
    meaning = tex.meanings.of("\\" + name)
    return meaning[1:] if isinstance(meaning, str) and meaning[1:] in DISPLAYS else name


def _begin(tex: Expander, use: Token) -> Token | None:
    name = _name(tex)
    if name == "document":
        tex.in_preamble, tex.in_document = False, True
        tex.streams.append(Stream.of([use._replace(text=_AT_BEGIN)]))
        tex.stream.silent = True
        return _edge(tex, use, name)
    if tex.meanings.of("\\" + name.rstrip("*")) == _HIDDEN:
        tex.stream.skip_past(r"\end", name)
        return None
    tex.meanings.open(name)
    if code := code_of(tex, name):
        tex.push(code.instance(use, tex.stream))
        return None
    return _edge(tex, use, name)


def _end(tex: Expander, use: Token) -> Token | None:
    name = _name(tex)
    if name == "document" and all(tex.branches):
        for stream in tex.streams[-1 if tex.stream.standalone else 0 :]:
            stream.end = stream.position
            stream.pending.clear()
    elif code_of(tex, name):
        code = use._replace(text=r"\end" + _defined_as(tex, name))
        tex.push([code, *said(rf"\closeenvironment{{{name}}}", use)])
        return None
    tex.meanings.close(name)
    return _edge(tex, use, name)


def _bare_edge(tex: Expander, use: Token) -> Token:
    r"""\equation and \endequation, as one environment calls another."""
    edge = r"\end" if use.text.startswith(r"\end") else r"\begin"
    name = use.text.removeprefix(r"\end").lstrip("\\")
    return use._replace(text=f"{edge}{{{name}}}")


def _define(
    tex: Expander, name: str, parameters: tuple[Parameter, ...], begin: Tokens, end: Tokens
) -> None:
    opened = spelling(begin)
    hides = any(token.text in _HIDING for token in begin) and (
        r"\setbox" not in opened or [token.text for token in end] == [r"\egroup"]
    )
    tex.define("\\" + name, _HIDDEN if hides else Macro(begin, parameters))
    tex.define(r"\end" + name, Macro(end))


def _newenvironment(tex: Expander, _: Token) -> None:
    tex.stream.takes("*")
    name, parameters = tex.stream.name(), counted_parameters(tex.stream)
    _define(tex, name, parameters, tex.stream.argument(), tex.stream.argument())


def _document_environment(tex: Expander, use: Token) -> None:
    """Its end can use the arguments too, so its beginning defines that."""
    name = tex.stream.name()
    parameters = tuple(specified_parameters(tex.stream.argument(), name))
    begin, end = tex.stream.argument(), tex.stream.argument()
    setting = (*said(r"\def", use), use._replace(text=r"\end" + name), *said("{", use))
    _define(tex, name, parameters, (*setting, *end, *said("}", use), *begin), ())


def _environ(tex: Expander, use: Token) -> None:
    name = tex.stream.name()
    parameters = (*counted_parameters(tex.stream), Parameter("body", (name,)))
    body = said(f"#{len(parameters)}", use)
    code = [body if token.text == r"\BODY" else (token,) for token in tex.stream.argument()]
    begin = tuple(chain(*code)) or said(_HIDDEN, use)
    _define(tex, name, parameters, begin, tex.stream.optional() or ())


def _newtheorem(tex: Expander, _: Token) -> None:
    tex.stream.takes("*")
    name, _counter, title = tex.stream.name(), tex.stream.optional(), tex.expanded_name()
    tex.stream.optional()
    words = "".join(filter(str.isalpha, title.rpartition("\\")[2].rpartition(" ")[2]))
    is_plain = title.rstrip(":.").replace(" ", "").isalpha()
    tex.titles[name] = words if is_plain and name not in STATEMENTS else name


DEFINERS: dict[str, Command] = {
    r"\newenvironment": _newenvironment,
    r"\renewenvironment": _newenvironment,
    **{
        rf"\{verb}DocumentEnvironment": _document_environment
        for verb in ("New", "Renew", "Provide", "Declare")
    },
    r"\NewEnviron": _environ,
    r"\RenewEnviron": _environ,
    r"\newtheorem": _newtheorem,
}
COMMANDS: dict[str, Command] = {
    **DEFINERS,
    r"\begin": _begin,
    r"\end": _end,
    r"\closeenvironment": lambda tex, _: tex.meanings.close(tex.stream.name()),
    **{
        rf"\{edge}{name}{star}": _bare_edge
        for edge in ("", "end")
        for name in (*DISPLAYS, "displaymath", "proof")
        for star in ("", "*")
    },
}
