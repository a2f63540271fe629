"""Finds the macros in a page's header: MathJax or KaTeX configuration, or plain definitions."""

import re
from collections.abc import Iterator, Mapping

from symcheck.documents.sources.macros import DEFINERS, Macros
from symcheck.documents.sources.text import Text

DEFINITION = rf"(?<!\\)(?:{'|'.join(map(re.escape, DEFINERS))})(?=\s*[\\{{*\[])"

_STRING = r"""(?:String\.raw`[^`]*`|`[^`]*`|"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*')"""
_GAP = r"(?:\s|//[^\n]*|/\*.*?\*/)*+"
_TABLE = re.compile(r"""[mM]acros["']?\s*[:=]\s*\{""")
_ENTRY = re.compile(
    rf"""{_GAP} ,? {_GAP} (?P<name>\w+|{_STRING}) \s*:\s*
    (?: (?P<body>{_STRING}(?:\s*\+\s*{_STRING})*) | \[(?P<list>(?:{_STRING}|[^]"'])*)\] )""",
    re.VERBOSE | re.DOTALL,
)
_PHYSICS = re.compile(r"""["'](?:\[tex\]/)?physics["']|/physics\.js""")
_HIDDEN = re.compile(r"<!--.*?-->|<script\b.*?</script>|^\s*%[^\n]*", re.DOTALL | re.MULTILINE)


def learn_header(text: Text, macros: Macros) -> None:
    """Of HTML or JavaScript, which is searched and never run."""
    content = re.sub(r"(?s)<!--.*?-->", "", text.content)
    if _PHYSICS.search(content):
        learn_latex(r"\usepackage{physics}", text.file, macros)
    for table in _TABLE.finditer(content):
        learn_table(dict(_entries(content, table.end())), text.file, macros)
    shown, position = text.edited(_HIDDEN, lambda _: " "), 0
    while found := re.compile(DEFINITION).search(shown.content, position):
        position = macros.obey(shown, found.start())


def learn_latex(latex: str, file: str, macros: Macros) -> None:
    macros.start(Text.of(latex, file))
    macros.learn()


def learn_table(table: Mapping[object, object], file: str, macros: Macros) -> None:
    """Each value is a body, or MathJax's [body, count, default], or MyST's {macro: body}."""
    for name, value in table.items():
        value = value.get("macro") if isinstance(value, dict) else value
        body, *rest = value if isinstance(value, list | tuple) and value else [value]
        if isinstance(name, str) and isinstance(body, str):
            count = rest[0] if rest else max(re.findall(r"(?<!#)#(\d)", body), default=0)
            default = "".join(f"[{each}]" for each in rest[1:2])
            name = "\\" + name.lstrip("\\")
            learn_latex(rf"\newcommand{{{name}}}[{count}]{default}{{{body}}}", file, macros)


def _entries(script: str, position: int) -> Iterator[tuple[object, object]]:
    while entry := _ENTRY.match(script, position):
        position = entry.end()
        items = list(map(_value, re.findall(rf"{_STRING}|\d+", entry["body"] or entry["list"])))
        yield _value(entry["name"]), "".join(items) if entry["body"] else items


def _value(literal: str) -> str:
    if literal.startswith("String.raw`"):
        return literal[11:-1]
    if literal[0] not in "\"'`":
        return literal
    return re.sub(r"\\(.)", lambda found: " " if found[1] in "nt" else found[1], literal[1:-1])
