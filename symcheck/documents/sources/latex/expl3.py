"""The functions of expl3 that notation is built with: definitions, token lists and their tests."""

from symcheck.documents.sources.latex.conditionals import Test, choice
from symcheck.documents.sources.latex.expansion import Command, Expander
from symcheck.documents.sources.latex.meanings import Macro, Parameter
from symcheck.documents.sources.latex.stream import EXPL3, PACKAGE, Stream, Tokens, said
from symcheck.documents.sources.tokens import Token


def _value(tex: Expander, kind: str) -> Tokens:
    """An argument, by its letter in the function's signature."""
    given = tex.stream.argument()
    variable = tex.meanings.of(given[0].text) if given and kind in "NV" else None
    return variable.body if isinstance(variable, Macro) else given


def _text(tex: Expander, kind: str) -> str:
    return "".join(f"\0{token.text}\0" for token in _value(tex, kind))


def _tests(kind: str) -> dict[str, Test]:
    return {
        f"tl_if_empty:{kind}": lambda tex: not _value(tex, kind),
        f"tl_if_blank:{kind}": lambda tex: not _value(tex, kind),
        f"tl_if_eq:{kind}n": lambda tex: _text(tex, kind) == _text(tex, "n"),
        f"str_if_eq:{kind}n": lambda tex: _text(tex, kind) == _text(tex, "n"),
        f"tl_if_in:{kind}n": lambda tex: _text(tex, kind).find(_text(tex, "n")) >= 0,
    }


def _map_inline(tex: Expander, use: Token) -> None:
    items = _value(tex, use.text[-2])
    function, mapped = Macro(tex.stream.argument(), (Parameter(),)), []
    stream = Stream.of(items)
    while stream.pending:
        mapped += function.instance(use, stream)
    tex.push(mapped)


def _use(tex: Expander, use: Token) -> None:
    tex.push([*said(r"\csname", use), *tex.stream.argument(), *said(r"\endcsname", use)])


def _syntax(tex: Expander, use: Token) -> None:
    tex.stream.lexer = EXPL3 if use.text.endswith("On") else PACKAGE


def _as(latex: str) -> Command:
    return lambda tex, use: tex.push(said(latex, use))


COMMANDS: dict[str, Command] = {
    r"\ExplSyntaxOn": _syntax,
    r"\ExplSyntaxOff": _syntax,
    **{
        rf"\cs_{verb}{protected}{short}:Npn": _as(r"\gdef")
        for verb in ("new", "set", "gset")
        for protected in ("", "_protected")
        for short in ("", "_nopar")
    },
    **{rf"\tl_{verb}:Nn": _as(r"\gdef") for verb in ("set", "gset", "const")},
    **{rf"\tl_map_inline:{kind}n": _map_inline for kind in "nN"},
    r"\use:c": _use,
    r"\cs_to_str:N": lambda tex, use: tex.push(said(tex.stream.name().lstrip("\\"), use)),
    **{
        f"\\{name}{branches}": choice(test, branches)
        for kind in "nNV"
        for name, test in _tests(kind).items()
        for branches in ("TF", "T", "F")
    },
}
