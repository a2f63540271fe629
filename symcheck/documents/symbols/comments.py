"""The clauses of `% symcheck:` comments."""

import re
from dataclasses import dataclass

from symcheck.documents.parsing.outline import Block, read
from symcheck.documents.sources.tokens import Comment, Formula, tokenize
from symcheck.documents.symbols.declarations import PROPERTIES, SIGNS
from symcheck.errors import InputError

_SWITCHES = ("given", "skip", "reset", "exact", "from 0", "from 1")
_ADJECTIVES = {*SIGNS, *PROPERTIES, "real", "integer", "random", "independent", "free", "square"}
_ADJECTIVES |= {"sequence", "function", "scalar"}
_ADJECTIVE = "|".join(sorted(_ADJECTIVES, key=len, reverse=True))
_DESCRIPTION = re.compile(
    rf"(?P<subject>.+?)\s+(?:(?:is|are)\s+)?(?=\w)(?P<words>(?:(?:{_ADJECTIVE})\b\s*)*"
    r"(?:(?:matrix|vector)\b(?P<size>.*))?)"
)
_QUALITY = re.compile(
    r"(?P<function>\S+) (?:is )?(?:(?P<plain>convex|concave)"
    r"|(?P<constant>.+)-(?P<measured>smooth|strongly convex|Lipschitz))"
)
_OPTIMUM = re.compile(r"(?P<point>.+) (?P<sense>min|max)imi[sz]es (?P<function>\S+)")


@dataclass(frozen=True)
class Clause:
    verb: str  # a switch, name, variables, assume, define, declare, quality or general
    comment: Comment
    block: Block | None = None  # its formula or subjects
    words: str = ""
    size: Block | None = None  # or the constant or point of a quality


def clause_of(comment: Comment) -> Clause:
    r"""
    >>> from symcheck.errors import Location
    >>> clause_of(Comment(r"X, Y random matrix n \times d", Location())).words
    'random matrix'
    """
    text = " ".join(comment.text.split())
    verb, _, rest = text.partition(" ")
    if text in _SWITCHES:
        return Clause(text, comment)
    if verb == "name":
        return Clause(verb, comment, words=rest)
    if general := _about_functions(rest if verb == "assume" else text, comment):
        return general
    if verb in ("assume", "define", "variables") and not _DESCRIPTION.fullmatch(rest):
        block = _formula(rest, comment)
        if verb != "variables" and not all(statement.links for statement in block.statements):
            raise _fault(comment, f"{verb} needs a relation, such as x > 0 or z = a + b")
        return Clause(verb, comment, block)
    if found := _DESCRIPTION.fullmatch(rest if verb == "assume" else text):
        size = _formula(found["size"], comment) if (found["size"] or "").strip() else None
        words = found["words"].removesuffix(found["size"] or "").strip()
        return Clause("declare", comment, _formula(found["subject"], comment), words, size)
    block = _formula(text, comment)
    if not all(statement.links for statement in block.statements):
        raise _fault(comment, "expected a clause such as `x positive`, `assume x > 0` or `skip`")
    return Clause("assume", comment, block)


def _about_functions(text: str, comment: Comment) -> Clause | None:
    """`f convex`, `f L-smooth`, `x^* minimises f`, and a relation `for all` values."""
    if found := _QUALITY.fullmatch(text):
        constant = _formula(found["constant"], comment) if found["constant"] else None
        quality = found["plain"] or found["measured"]
        return Clause("quality", comment, _formula(found["function"], comment), quality, constant)
    if found := _OPTIMUM.fullmatch(text):
        function, point = (_formula(found[part], comment) for part in ("function", "point"))
        return Clause("quality", comment, function, f"{found['sense']}imised at", point)
    relation, quantified, variables = text.partition(" for all ")
    if not quantified:
        return None
    block = _formula(rf"{relation} \quad \forall {variables}", comment)
    if not block.statements[0].links:
        raise _fault(comment, '"for all" needs a relation before it, such as f(x) > 0')
    return Clause("general", comment, block)


def _formula(latex: str, comment: Comment) -> Block:
    tokens = tokenize(latex, comment.place.file, [comment.place.line])
    block = read(Formula(tuple(tokens), comment.place, display=False))
    faults = [side.fault for statement in block.statements for side in statement.sides]
    if fault := next(filter(None, [block.fault, *faults, "nothing" * (not faults)]), ""):
        raise _fault(comment, f"cannot read {fault}")
    return block


def _fault(comment: Comment, cause: str) -> InputError:
    return InputError(f'in the declaration "{comment.text}": {cause}', comment.place)
