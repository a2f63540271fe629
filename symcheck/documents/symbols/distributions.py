"""What X ~ Gam(a, b) implies about X, a and b."""

from collections.abc import Iterator

from symcheck.documents.parsing.syntax import TWO, Tree, letter_of, name, unmarked
from symcheck.documents.symbols.declarations import Declaration, Kind, subjects_in

# For each family: what holds of the variable, then of each parameter.
_FAMILIES = {
    "N Normal Gaussian": ("", "", "spread"),
    "MN": ("matrix", "matrix", "definite", "definite"),
    "W Wishart": ("definite", "definite", "positive"),
    "Gam Gamma InvGamma Weibull": ("positive", "positive", "positive"),
    "Exp Exponential chi": ("positive", "positive"),
    "ExGaussian exGaussian": ("", "", "positive", "positive"),
    "Bet Beta": ("positive probability", "positive", "positive"),
    "Poiss Poisson Pois Poi": ("nonnegative integer", "positive"),
    "Bern Bernoulli Ber": ("nonnegative integer", "positive probability"),
    "Bin Binomial Binom": ("nonnegative integer", "positive integer", "positive probability"),
    "t": ("", "positive"),
    "NG": ("", "vector", "definite", "positive", "positive"),
    "LogNormal": ("positive", "", "positive"),
}
_BY_NAME = {family: said for names, said in _FAMILIES.items() for family in names.split()}


def implied_by(variable: Tree, law: Tree) -> Iterator[Declaration]:
    """`variable ~ law`."""
    subjects = subjects_in(variable)
    yield from (Declaration(subject, flags=frozenset({"random"})) for subject in subjects)
    logarithmic = law.kind == "function" and law.text == "log"
    law = law.parts[0] if logarithmic else law
    if law.kind != "call":
        return
    family = "LogNormal" if logarithmic else letter_of(law.text)
    for subject in subjects if len(subjects) == 1 else [Tree("nothing")]:
        yield from _parameters(family, (subject, *law.parts))
        # The density of X is written at x.
        if subject.kind == "name" and len(subject.text) == 1 and subject.text.isupper():
            lower = _parameters(family, (name(subject.text.lower()), *law.parts))
            yield from (d for d in lower if d.subject.text == subject.text.lower() and not d.kind)


def implied_by_density(call: Tree) -> Iterator[Declaration]:
    """Gam(x; a, b)."""
    if call.text.rpartition("(")[2].startswith((";", "|")):
        yield from _parameters(letter_of(call.text), call.parts)


def _parameters(family: str, trees: tuple[Tree, ...]) -> Iterator[Declaration]:
    said = _BY_NAME.get(family, ())
    if len(said) != len(trees):
        return
    trees = tuple(tree.parts[0] if tree.text == "=" else tree for tree in trees)
    source = "from its distribution"
    if said[0] not in ("matrix", "definite") and not any(map(_looks_like_matrix, trees[1:])):
        yield from (Declaration(s, Kind.SCALAR, source=source) for s in subjects_in(trees[0]))
    if said[-1] == "spread":
        spread = trees[2]
        while spread.kind == "power" and spread.parts[1] != TWO:
            spread = spread.parts[0]
        factors = spread.parts if spread.kind == "product" else (spread,)
        matrices = [factor for factor in factors if _looks_like_matrix(factor)]
        if matrices and trees[0].kind != "nothing":
            said = ("vector", "vector")
        scalars = [factor for factor in factors if factor not in matrices]
        said = (*said[:2], *["positive"] * len(scalars), *["definite"] * (len(matrices) == 1))
        trees = (*trees[:2], *scalars, *matrices)
    for tree, words in zip(trees, said):
        for subject in subjects_in(tree) if words else ():
            if words in ("vector", "matrix"):
                yield Declaration(subject, Kind(words), source=source)
            elif words == "definite" and unmarked(subject.text) != "I":
                yield Declaration(
                    subject, Kind.MATRIX, (), frozenset({"positive definite"}), source
                )
            elif words != "definite":
                yield Declaration(subject, flags=frozenset(words.split()), source=source)


def _looks_like_matrix(tree: Tree) -> bool:
    if tree.kind in ("special", "matrix"):
        return True
    return tree.kind in ("name", "element") and tree.text[0].isupper() and tree.text[0] != "N"
