"""What notations usually mean on a page that does not say. A proof that uses one shows it."""

from collections.abc import Iterator
from functools import cache

from symcheck.documents.parsing.outline import read
from symcheck.documents.parsing.syntax import (
    ONE,
    TWO,
    Tree,
    letter_of,
    marks_of,
    name,
    node,
    product,
)
from symcheck.documents.semantics.facts import Fact
from symcheck.documents.sources.tokens import Formula, tokenize
from symcheck.documents.symbols.naming import Naming
from symcheck.errors import Location

_NORMAL = r"\frac{1}{\sqrt{2 \pi v}} \exp[-\frac{(x-m)^2}{2 v}]"
_JOINT = r"\frac{1}{\sqrt{|2 \pi S|}} \exp[-\frac{1}{2} (x-m)^T S^{-1} (x-m)]"
_LOGISTIC = r"\frac{1}{1+\exp(-t)}"
_FUNCTIONS = {  # heads, with their arguments: (meaning, value)
    ("sigma sigmoid Sigmoid expit", "t"): ("the logistic function", _LOGISTIC),
    ("logit", "t"): ("the log-odds", r"\log\frac{t}{1-t}"),
    ("softplus", "t"): ("log(1 + eᵗ)", r"\log(1+\exp(t))"),
    ("ReLU relu", "t"): ("max(0, t)", r"\max(0, t)"),
    ("B Beta", "a,b"): ("the beta function", r"\frac{\Gamma(a) \Gamma(b)}{\Gamma(a+b)}"),
    ("Phi", "t"): ("the normal distribution function", r"\frac{1+\mathrm{erf}(t/\sqrt{2})}{2}"),
    ("N", "x;m,v"): ("the normal density, by mean and variance", _NORMAL),
    ("Gam Gamma", "x;a,b"): (
        "the gamma density, by shape and rate",
        r"\frac{b^a}{\Gamma(a)} x^{a-1} \exp[-b x]",
    ),
    ("Exp", "x;r"): ("the exponential density, by its rate", r"r \exp[-r x]"),
    ("Bet Beta", "x;a,b"): (
        "the beta density",
        r"\frac{\Gamma(a+b)}{\Gamma(a) \Gamma(b)} x^{a-1} \cdot (1-x)^{b-1}",
    ),
    ("Poiss Poisson Pois", "x;r"): ("the Poisson probability", r"\frac{r^x \exp(-r)}{x!}"),
    ("Bin Binomial", "x;n,r"): ("the binomial probability", r"\binom{n}{x} r^x \cdot (1-r)^{n-x}"),
    ("Bern Bernoulli", "x;r"): ("the Bernoulli probability", r"r^x \cdot (1-r)^{1-x}"),
}
_MOMENTS = {  # family: its parameters, mean and variance
    "N": ("m,v", "m", "v"),
    "Poiss": ("r", "r", "r"),
    "Poisson": ("r", "r", "r"),
    "Bern": ("r", "r", r"r \cdot (1-r)"),
    "Bernoulli": ("r", "r", r"r \cdot (1-r)"),
    "Bin": ("n,r", "n r", r"n r \cdot (1-r)"),
}


@cache
def _tree(latex: str) -> Tree:
    statements = read(Formula(tuple(tokenize(latex)), Location(), display=False)).statements
    return Naming(statements, {}).resolve(statements[0].sides[0].tree)


def _equation(left: Tree, right: Tree) -> Tree:
    return Tree("relation", "=", (left, right))


def _with(tree: Tree, values: dict[str, Tree]) -> Tree:
    if tree.kind == "name":
        return values.get(tree.text, tree)
    return tree._replace(parts=tuple(_with(part, values) for part in tree.parts))


def of_call(call: Tree, joint: bool) -> Iterator[Fact]:
    """`joint` says that its arguments are vectors and matrices."""
    head, _, signature = call.text.rpartition("(")
    for (heads, arguments), (meaning, latex) in _FUNCTIONS.items():
        separators = "".join(sign for sign in arguments if sign in ",;") + ")"
        if head.removesuffix(" cal") in heads.split() and signature.replace("|", ";") == separators:
            letters = arguments.replace(";", ",").split(",")
            if joint and latex == _NORMAL:
                latex, letters = _JOINT, ["x", "m", "S"]
            # Parameters get names that no page has.
            own = {letter: name(f"{letter}_0_0") for letter in letters}
            pattern = call._replace(parts=tuple(own.values()))
            value = _with(_tree(latex), own)
            yield Fact(_equation(pattern, value), f"{letter_of(head)} is {meaning}", custom=True)


def of_law(variable: Tree, law: Tree) -> Iterator[tuple[Tree, Tree]]:
    """The mean and variance of `variable ~ law`."""
    known = _MOMENTS.get(letter_of(law.text)) if law.kind == "call" else None
    if known and len(law.parts) == len(letters := known[0].split(",")):
        for kind, latex in zip(("E", "Var"), known[1:]):
            moment = Tree("moment", kind, (variable, Tree("nothing")))
            yield moment, _with(_tree(latex), dict(zip(letters, law.parts)))


def _entry(text: str) -> Tree:
    return Tree("element", text, (name("i"),))


def _total(term: Tree, count: Tree) -> Tree:
    return Tree("big", "sum", (term, _equation(name("i"), ONE), count))


def mean_of(text: str, count: Tree) -> Tree | None:
    """x̄ as the mean of x₁, …, xₙ."""
    if "bar" not in marks_of(text):
        return None
    total = _total(_entry(text.replace(" bar", "")), count)
    return _equation(name(text), node("fraction", total, count))


def sample_moment(subject: Tree, count: Tree) -> Tree | None:
    """s_x² and s_xy, with Bessel's correction."""
    square = subject.kind == "power" and subject.parts[1] == TWO
    letter, _, letters = (subject.parts[0] if square else subject).text.partition("_")
    if letter != "s" or len(letters := letters * (1 + square)) != 2 or not letters.isalpha():
        return None
    centred = [Tree("sum", "+-", (_entry(each), name(f"{each} bar"))) for each in letters]
    spread = node("fraction", _total(product(centred), count), Tree("sum", "+-", (count, ONE)))
    return _equation(subject, spread)
