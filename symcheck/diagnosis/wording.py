"""An edit of a line, and how to tell its author what the slip was."""

from dataclasses import dataclass
from functools import cached_property

from sympy import Basic, Product, Sum

from symcheck.diagnosis.sites import Site
from symcheck.language.notation import unwrapped
from symcheck.printing import text


@dataclass(frozen=True)
class Edit:
    """`new` in the place of `site`. The wording is filled in only when it is asked for."""

    site: Site
    new: Basic
    wording: str  # may hold {old}, {new}, {place}, {part}, {within}, and {0}, {1}, …
    parts: tuple[Basic, ...] = ()

    @cached_property
    def line(self) -> Basic:
        return self.site.put(self.new)

    @property
    def description(self) -> str:
        site, parts = self.site, map(text, self.parts)
        old, new = (text(part, _is_subscript(site)) for part in (site.node, self.new))
        within = f" in {old}" if site.parent and site.role != "side" else ""
        place = _place(site)
        part = place if site.parent else old  # "n should be d", not "the whole line should be d"
        return self.wording.format(*parts, old=old, new=new, place=place, part=part, within=within)


def _is_subscript(site: Site) -> bool:
    """Or an end of a sum, which a document's author counts in the same way."""
    ranged = site.parent and isinstance(unwrapped(site.parent.node), Sum | Product)
    return site.role == "subscript" or site.role == "limit" and bool(ranged)


def _place(site: Site) -> str:
    if not site.parent:
        return "the whole line"
    old, around = text(site.node, _is_subscript(site)), site.parent
    if site.role == "side":
        return f"the {'left' if site.node is around.node.args[0] else 'right'} side"
    if site.role == "argument" and (len(around.node.args) == 1 or around.node.is_Matrix):
        return f"the argument of {text(around.node)}"
    if site.role == "summand" and isinstance(unwrapped(around.node), Sum):
        return f"each term of {text(around.node)}"
    if site.role == "term" and not around.parent:
        return f"the term {old}"
    while around.parent and text(around.node) in (old, f"−{old}", f"1/{old}"):
        around = around.parent
    kind = f"the {site.role} " if site.role in ("term", "exponent", "subscript", "limit") else ""
    return f"{kind}{old} in {text(around.node)}"
