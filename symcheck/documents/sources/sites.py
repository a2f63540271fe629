"""The site that a page belongs to: Quarto, R Markdown, Jekyll, Hugo, MkDocs, Sphinx or MyST.

Its configuration is searched for macros, and never run. What cannot be read there is passed over:
a formula that needs it is then unread, by the name of the macro.
"""

import ast
import os
import re
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from symcheck.documents.sources.headers import learn_header, learn_latex, learn_table
from symcheck.documents.sources.macros import Macros
from symcheck.documents.sources.tex import tex_passages
from symcheck.documents.sources.text import Text
from symcheck.documents.sources.tokens import Omission, Passage, Unreadable
from symcheck.errors import Location

MAX_DEPTH = 20  # of directives and included files

_SITES = ["_quarto.yml", "_quarto.yaml", "_config.yml", "_site.yml", "_bookdown.yml", "_output.yml"]
_SITES += ["myst.yml", "mkdocs.yml", "conf.py"]
_ROOTS = [*_SITES, "hugo.toml", "_layouts"]
_CONFIGURATION = [*_SITES, "_metadata.yml", "_metadata.yaml"]
_PARTIALS = ("_includes", "layouts/partials", "layouts/_partials")
_LATEX_KEYS = {"header-includes", "preamble", "extra_dependencies"}
_FILE_KEYS = {"include-in-header", "include-before-body", "in_header", "before_body"}
_FILE_KEYS |= {"metadata-files", "extra_javascript", "extends"}
_TABLE_KEYS = {"macros", "Macros", "math", "katex_macros"}
_WORTH_PARSING = re.compile("|".join(_LATEX_KEYS | _FILE_KEYS | _TABLE_KEYS))
_FRONT_MATTER = re.compile(
    r"""\s*(?: ---[ \t]*\n (?=(?:\s*\#.*\n)*\s*["']?[\w-]+["']?[ ]?:|---)
        (?P<yaml>(?:(?!\$\$|\\\[).*\n)*?)
        ^(?:---|\.\.\.) | \+\+\+[ \t]*\n (?=\s*\w+\s*=) (?s:.*?) ^\+\+\+ ) [ \t]*$""",
    re.VERBOSE | re.MULTILINE,
)
_LAYOUT = re.compile(r"""^layout:\s*["']?([\w./-]+)""", re.MULTILINE)
_PULLED_IN = re.compile(
    r"""\{%-?\s*include\s+(?P<partial>[\w./-]+)
    | src=[^>]*?(?P<script>[\w./-]*(?i:math|tex|macro)[\w./-]*\.js)""",
    re.VERBOSE,
)

Reader = Callable[[Text, "Site"], Iterable[Passage]]


class Site:
    def __init__(self, page: Path, macros: Macros) -> None:
        self.macros, self.files = macros, macros.files
        macros.has_scopes = False
        self.trail = [str(page)]  # the files and directives that are being read
        self.role_is_maths = False  # reStructuredText's default role
        self._seen: set[Path] = set()
        folders = list(self.files.project.upwards(page)) or [page.parent]
        roots = (f for f in folders if any(os.path.exists(f / name) for name in _ROOTS))
        self.root = next(roots, folders[0])
        self.is_jekyll = os.path.isdir(self.root / "_layouts") or (
            os.path.isfile(self.root / "_config.yml") and not os.path.exists(self.root / "_toc.yml")
        )
        for folder in folders[folders.index(self.root) :: -1]:
            for name in _CONFIGURATION:
                self._learn_from(name, [folder])
        self._learn_from_theme()
        if os.path.isfile(self.root / "_bookdown.yml") and page.name != "index.Rmd":
            self._learn_from("index.Rmd", [self.root])

    def front_matter(self, text: Text) -> int:
        """Learns from it, and returns where it ends."""
        if not (found := _FRONT_MATTER.match(text.content)):
            return 0
        if layout := _LAYOUT.search(found["yaml"] or ""):
            self.is_jekyll = True
            self._learn_from(f"_layouts/{layout[1].removesuffix('.html')}.html", [self.root])
        self._learn_yaml(found["yaml"] or "", text.file)
        return found.end()

    def header(self, text: Text) -> None:
        learn_header(text, self.macros)
        for found in _PULLED_IN.finditer(re.sub(r"(?s)<!--.*?-->", "", text.content)):
            name = f"_includes/{found['partial']}" if found["partial"] else found["script"]
            self._learn_from(name.lstrip("/"), [self.root, Path(text.file).parent])

    def nested(self, text: Text, reader: Reader) -> list[Passage]:
        if len(self.trail) > MAX_DEPTH:
            return [Omission(text.place(0, 1), f"nesting past the limit of {MAX_DEPTH} levels")]
        self.trail.append(text.file)
        try:
            return list(reader(text, self))
        finally:
            self.trail.pop()

    def included(self, name: str, place: Location, reader: Reader) -> list[Passage]:
        """A name that begins with / counts from the root of the site."""
        folders = [Path(place.file).parent, Path(self.trail[0]).parent, self.root]
        try:
            path = self.files.find(name.lstrip("/"), folders[2 * name.startswith("/") :])
            text = self.files.read(path, self.trail)
        except Unreadable as fault:
            return [Omission(place, str(fault))]
        if path.suffix in (".tex", ".sty"):
            self.macros.start(text)
            return tex_passages(self.macros)
        return self.nested(text, reader)

    def _learn_from_theme(self) -> None:
        """The layouts of a theme are not in the project, but the parts that it overrides are."""
        for folder in filter(self.files.project.holds, (self.root / name for name in _PARTIALS)):
            for path in sorted(folder.glob("*.html")):
                if re.search(r"(?i)math|tex\b|macro|head", path.stem):
                    self._learn_from(path.name, [folder])
        self._learn_from("_layouts/default.html", [self.root])

    def _learn_from(self, name: str, folders: Sequence[Path]) -> None:
        with suppress(Unreadable):
            if (path := self.files.find(name, folders)) in self._seen:
                return
            self._seen.add(path)
            text = self.files.read(path)
            if path.suffix in (".yml", ".yaml"):
                self._learn_yaml(text.content, text.file)
            elif path.suffix == ".py":
                self._learn_python(text)
            elif path.suffix in (".tex", ".sty"):
                self.macros.start(text)
                self.macros.learn()
            else:
                self.front_matter(text)
                self.header(text)

    def _learn_yaml(self, content: str, file: str) -> None:
        if not _WORTH_PARSING.search(content):
            return
        import yaml

        with suppress(yaml.YAMLError, RecursionError):
            # BaseLoader builds strings, lists and dictionaries, whatever the tags say.
            self._learn_settings(yaml.load(content, yaml.BaseLoader), file)

    def _learn_python(self, text: Text) -> None:
        """The literals of Sphinx's conf.py."""
        with (
            suppress(SyntaxError, ValueError, RecursionError, MemoryError),
            warnings.catch_warnings(),
        ):
            warnings.simplefilter("ignore")
            for node in ast.walk(ast.parse(text.content)):
                if isinstance(node, ast.Assign) and ast.unparse(node) == "default_role = 'math'":
                    self.role_is_maths = True
                elif isinstance(node, ast.Dict):
                    with suppress(ValueError, TypeError):
                        self._learn_settings(ast.literal_eval(node), text.file)
                elif isinstance(node, ast.Constant) and isinstance(node.value, str):
                    learn_header(Text.of(node.value, text.file), self.macros)

    def _learn_settings(self, settings: object, file: str) -> None:
        folders = [Path(file).parent, self.root, self.root / "docs"]
        for keys, value in _branches(settings, (), set()):
            if isinstance(value, dict) and _TABLE_KEYS.intersection(keys[-1:]):
                learn_table(value, file, self.macros)
            elif not isinstance(value, str):
                continue
            elif "extra_dependencies" in keys:
                learn_latex(rf"\usepackage{{{value}}}", file, self.macros)
            elif _LATEX_KEYS.intersection(keys) or _FILE_KEYS.intersection(keys) and "text" in keys:
                self.header(Text.of(value, file))
            elif _FILE_KEYS.intersection(keys):
                self._learn_from(value, folders)


def _branches(
    value: object, keys: tuple[object, ...], seen: set[int]
) -> Iterator[tuple[tuple[object, ...], object]]:
    """Each value with the keys that lead to it. What aliases share is visited once."""
    if isinstance(value, dict | list) and id(value) in seen:
        return
    seen.add(id(value))
    yield keys, value
    if isinstance(value, dict):
        for key, inner in value.items():
            yield from _branches(inner, (*keys, key), seen)
    elif isinstance(value, list):
        for inner in value:
            yield from _branches(inner, keys, seen)
