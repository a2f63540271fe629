"""Writes docs/api.md from the docstrings of the public names: python docs/write_api.py"""

import inspect
import re
from collections import defaultdict
from dataclasses import fields, is_dataclass
from enum import Enum
from importlib import import_module
from pathlib import Path

PAGE = Path(__file__).with_name("api.md")
MODULES = ("symcheck", "symcheck.probability")
# The heading for each part of the source. Of two that fit a name, the longer one holds.
SECTIONS = {
    "Derivations": (
        "python_api.derivation",
        "report",
        "errors",
        "language.written",
        "language.definitions",
    ),
    "Vectors and matrices": ("language",),
    "Calculus": ("language.calculus", "python_api.gradients"),
    "Tensors and sets": ("tensors",),
    "Optimisation": ("optimisation",),
    "Probability": ("probability", "language.probability"),
    "Code": ("python_api.compiling", "numeric", "tracing"),
    "Documents": ("documents",),
}
OPENING = """# API reference

A name is imported from `symcheck`, unless it begins with `probability.`.
The [manual](../README.md#manual) has examples, and so does `help(name)`.
`python docs/write_api.py` writes this page from the docstrings.
"""


def section_of(thing):
    source = thing.__module__.removeprefix("symcheck.")
    fitting = [(p, h) for h, parts in SECTIONS.items() for p in parts if source.startswith(p)]
    return max(fitting, key=lambda pair: len(pair[0]))[1]


def signature(thing):
    """Without types, which are mostly `Any`: a line is whatever SymPy can build."""
    if not inspect.isfunction(thing.__init__ if inspect.isclass(thing) else thing):
        return ""
    if inspect.isclass(thing) and thing.__name__ not in ("Derivation", "InputError"):
        return ""  # users get these from other calls
    parameters = inspect.signature(thing).parameters.values()
    bare = [p.replace(annotation=p.empty) for p in parameters if p.name != "self"]
    return str(inspect.Signature(bare))


def description(thing):
    """The docstring up to its examples, with Markdown's marks outside code kept as text."""
    if not thing.__doc__:
        raise ValueError(f"{thing} needs a docstring")
    prose = inspect.cleandoc(thing.__doc__).partition(">>>")[0].strip()
    return re.sub(r"(`[^`]*`)|[*_<\\]", lambda found: found[1] or "\\" + found[0], prose)


def members(kind):
    """A method with no docstring only serves an interface inside the package."""
    if issubclass(kind, Enum):
        yield ", ".join(f"`{member.name}`" for member in kind)
    elif is_dataclass(kind):
        yield "- " + ", ".join(f"`.{field.name}`" for field in fields(kind))
    for name, member in vars(kind).items():
        is_method = inspect.isfunction(member)
        if name[0] != "_" and (is_method or isinstance(member, property)) and member.__doc__:
            said = " ".join(description(member).split())
            yield f"- `.{name}{signature(member) if is_method else ''}` {said}"


def page():
    entries, seen = defaultdict(list), []
    for module in map(import_module, MODULES):
        for name in sorted(module.__all__, key=str.lower):
            thing = getattr(module, name)
            if any(thing is other for other in seen):
                continue
            seen.append(thing)
            title = f"{module.__name__}.{name}".removeprefix("symcheck.") + signature(thing)
            listed = "\n".join(members(thing)) if inspect.isclass(thing) else ""
            parts = (f"### `{title}`", description(thing), listed)
            entries[section_of(thing)].append("\n\n".join(filter(None, parts)))
    sections = ("\n\n".join([f"## {heading}", *entries[heading]]) for heading in SECTIONS)
    return "\n".join([OPENING, "\n\n".join(sections), ""])


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
