r"""Reads the files that a document names: \input and its kin, packages and classes."""

from contextlib import suppress
from pathlib import Path

from symcheck.documents.sources.access import Missing
from symcheck.documents.sources.latex.conditionals import choice
from symcheck.documents.sources.latex.expansion import Command, Expander
from symcheck.documents.sources.latex.meanings import Macro
from symcheck.documents.sources.latex.stream import DOCUMENT, PACKAGE, Stream, said, spelling
from symcheck.documents.sources.project import real
from symcheck.documents.sources.text import Text
from symcheck.documents.sources.tokens import PARAGRAPH, Token, Unreadable

_OURS = Path(__file__).with_name("packages")
# Their notation is built in, so a copy in the project is not read.
_BUILT_IN = {"amsmath", "amsopn", "amstext", "amssymb", "mathtools", "bm", "nicefrac", "xfrac"}
_BUILT_IN |= {"xparse", "etoolbox", "ifthen", "comment", "environ", "import", "IEEEtrantools"}
_ONLY = r"\@partlist"


def our_package(name: str) -> Stream | None:
    """What the commands of a well-known package mean, in plain LaTeX."""
    if not (name.isalpha() and len(name) < 50 and (path := _OURS / f"{name}.sty").is_file()):
        return None
    return Stream(Text.of(path.read_text(encoding="utf-8")), lexer=PACKAGE, silent=True)


def _find(tex: Expander, name: str, *suffixes: str) -> Path:
    folders = [*tex.stream.folders, Path(tex.stream.text.file).parent]
    if isinstance(listed := tex.meanings.of(r"\input@path"), Macro):
        folders += [folders[0] / part.strip("{ ") for part in spelling(listed.body).split("}")]
    return tex.files.find(name, folders, suffixes)


def _open(tex: Expander, path: Path, *folders: Path) -> Stream:
    outer = tex.stream
    text = tex.files.read(path, [stream.text.file for stream in tex.streams if stream.text.file])
    folders = (*folders, *outer.folders)
    tex.streams.append(Stream(text, lexer=outer.lexer, folders=folders, silent=outer.silent))
    if tex.stop_at == real(path):
        tex.stopped = tex.stream
    return tex.stream


def _file_name(tex: Expander) -> str:
    """In braces, or up to a space."""
    if tex.stream.sees("{"):
        return tex.expanded_name().replace('"', "").replace(r"\_", "_")
    taken = [tex.stream.token()]
    while (token := tex.stream.peek()) and not token.spaced:
        if token.text in (PARAGRAPH, "}") or token.text[0] in "\\%":
            break
        taken.append(tex.stream.token())
    return "".join(token.text for token in tex.expanded(taken)).replace('"', "")


def _input(tex: Expander, use: Token) -> None:
    tex.stream.optional()
    name, only = _file_name(tex), tex.meanings.of(_ONLY)
    if use.text == r"\include" and isinstance(only, Macro):
        listed = spelling(only.body).split(",")
        if name.removesuffix(".tex") not in (part.strip().removesuffix(".tex") for part in listed):
            return
    try:
        path = _find(tex, name, ".tex", "")
    except Missing:
        if tex.in_preamble:  # a file of the TeX system; a preamble typesets nothing
            return
        raise
    _open(tex, path, *[path.parent] * use.text.startswith(r"\subfile"))


def _import(tex: Expander, use: Token) -> None:
    tex.stream.takes("*")
    folder, name = tex.expanded_name(), tex.expanded_name()
    bases = tex.stream.folders or (Path(tex.stream.text.file).parent,)
    bases = bases if use.text.startswith(r"\sub") else bases[::-1]
    path = tex.files.find(str(Path(folder, name)), bases, (".tex", ""))
    _open(tex, path, path.parents[len(Path(name).parts) - 1] if name else path.parent)


def _exists(tex: Expander) -> bool | None:
    name = tex.expanded_name()
    try:
        return bool(_find(tex, name, ".tex", ""))
    except Missing:
        return None if name.endswith((".sty", ".cls")) else False
    except Unreadable:
        return None


def _usepackage(tex: Expander, use: Token) -> None:
    options = spelling(tex.stream.optional() or ()).replace(" ", "").split(",")
    names = [name.strip() for name in tex.expanded_name().split(",")]
    if len(names) > 1:
        uses = (rf"\usepackage[{','.join(options)}]{{{name}}}" for name in names)
        return tex.push(said("".join(uses), use))
    if names[0] in tex.packages:
        return None
    tex.packages.add(names[0])
    if names[0] in _BUILT_IN:
        return None
    if ours := our_package(names[0]):
        return tex.streams.append(ours)
    with suppress(Missing):
        stream = _open(tex, _find(tex, names[0], ".cls" if "class" in use.text.lower() else ".sty"))
        stream.lexer, stream.silent, stream.options = PACKAGE, True, tuple(options)
    return None


def _documentclass(tex: Expander, use: Token) -> None:
    if tex.in_document:  # an input that can also be typeset alone
        tex.stream.skip_past(r"\begin", "document")
        tex.stream.standalone = True
    else:
        tex.in_preamble = True
        _usepackage(tex, use)


def _process_options(tex: Expander, use: Token) -> None:
    listed = tex.stream.name().split(",") if use.text == r"\ExecuteOptions" else tex.stream.options
    tex.push([use._replace(text=rf"\ds@{option.strip()}") for option in listed])


def _endinput(tex: Expander, _: Token) -> None:
    """TeX still reads the rest of the line."""
    stream = tex.stream
    if all(tex.branches) and (end := stream.text.content.find("\n", stream.position)) >= 0:
        rest = stream.text.content[stream.position : end]
        del tex.branches[len(tex.branches) - (r"\fi" not in rest) :]
        stream.end = min(stream.end, end)


def _at_sign(tex: Expander, use: Token) -> None:
    tex.stream.lexer = PACKAGE if use.text == r"\makeatletter" or tex.stream.silent else DOCUMENT


COMMANDS: dict[str, Command] = {
    **dict.fromkeys(
        (r"\input", r"\include", r"\subfile", r"\subfileinclude", r"\includestandalone"), _input
    ),
    **{
        rf"\{sub}{name}": _import
        for sub in ("", "sub")
        for name in ("import", "inputfrom", "includefrom")
    },
    r"\IfFileExists": choice(_exists),
    **dict.fromkeys(
        (r"\usepackage", r"\RequirePackage", r"\require", r"\LoadClass", r"\LoadClassWithOptions"),
        _usepackage,
    ),
    r"\documentclass": _documentclass,
    r"\documentstyle": _documentclass,
    r"\ProcessOptions": _process_options,
    r"\ExecuteOptions": _process_options,
    r"\endinput": _endinput,
    r"\makeatletter": _at_sign,
    r"\makeatother": _at_sign,
}
