"""The named distributions in Python. Call one for its density: Normal(mu, v)(x)."""

from dataclasses import dataclass
from typing import Any

from sympy import Dummy, Expr

from symcheck.errors import InputError
from symcheck.language.admit import admit
from symcheck.language.nodes import Array
from symcheck.language.shapes import shape_of
from symcheck.language.tree import fresh_like
from symcheck.probability import nodes
from symcheck.probability.families import BY_TITLE, JOINT_NORMAL, NORMAL, Family, check_shapes


@dataclass(frozen=True)
class Distribution:
    family: Family
    parameters: tuple[Expr, ...]

    def __post_init__(self) -> None:
        check_shapes(self.family, None, self.parameters)

    def __call__(self, point: Any) -> nodes.Density:
        return nodes.density(self.family, admit(point), self.parameters)

    def point(self) -> Expr:
        """A new symbol that could have this law."""
        if "vector" in self.family.variable:
            length = next(filter(None, map(shape_of, self.parameters)))[0]
            return fresh_like(Array("x", length, 1))
        is_count = self.family.support(*self.parameters).is_discrete
        return Dummy("k", integer=True) if is_count else Dummy("x", real=True)


def _made(title: str, *leading: Any, **last: Any) -> Distribution:
    """`last` holds the ways to give the last parameter, of which one must be taken."""
    family, values = BY_TITLE[title], [admit(value) for value in leading]
    taken = {keyword: admit(value) for keyword, value in last.items() if value is not None}
    if last and len(taken) != 1:
        raise InputError(f"the {title} distribution takes one of {', '.join(last)}")
    for keyword, value in taken.items():
        spelling = next((own for own in family.spellings if own.keyword == keyword), None)
        if not spelling and keyword not in family.parameters:
            raise InputError(f"the {title} distribution has no {keyword}")
        values.append(spelling.to_standard(value) if spelling else value)
    return Distribution(family, tuple(values))


def Normal(
    mean: Any, variance: Any = None, *, deviation: Any = None, precision: Any = None
) -> Distribution:
    """Of a scalar, or of a column, whose variance is a matrix.

    >>> from sympy import symbols
    >>> from symcheck import Derivation, expectation
    >>> x, m, v = *symbols("x m", real=True), symbols("v", positive=True)
    >>> second = Derivation("Second moment").start(expectation(x**2, under=Normal(m, v)(x)))
    >>> print(second.eq(m**2 + v).check().verdict)
    proved
    """
    family = JOINT_NORMAL if shape_of(admit(mean)) else NORMAL
    return _made(family.title, mean, variance=variance, deviation=deviation, precision=precision)


def LogNormal(mean: Any, variance: Any) -> Distribution:
    """The law of exp(x), where x is normal with this mean and variance."""
    return _made("log-normal", mean, variance)


def Bernoulli(probability: Any = None, *, logit: Any = None) -> Distribution:
    """Over 0 and 1. Give the probability of 1, or its logit."""
    return _made("Bernoulli", probability=probability, logit=logit)


def Categorical(probabilities: Any = None, *, logits: Any = None) -> Distribution:
    """Over 0, …, n − 1, for a column of length n."""
    return _made("categorical", probabilities=probabilities, logits=logits)


def Binomial(trials: Any, probability: Any) -> Distribution:
    """The number of successes in independent trials."""
    return _made("binomial", trials, probability)


def Multinomial(trials: Any, probabilities: Any) -> Distribution:
    """The column of counts of each outcome in independent trials."""
    return _made("multinomial", trials, probabilities)


def Poisson(rate: Any) -> Distribution:
    """Over 0, 1, 2, …, with the rate as its mean."""
    return _made("Poisson", rate)


def Uniform(lower: Any, upper: Any) -> Distribution:
    """Over the interval between two numbers."""
    return _made("uniform", lower, upper)


def Exponential(*, rate: Any = None, scale: Any = None) -> Distribution:
    """Give the rate, or the scale 1/rate, which is the mean."""
    return _made("exponential", rate=rate, scale=scale)


def Gamma(shape: Any, *, rate: Any = None, scale: Any = None) -> Distribution:
    """Give the rate, or the scale 1/rate. The mean is shape/rate."""
    return _made("gamma", shape, rate=rate, scale=scale)


def InverseGamma(shape: Any, scale: Any) -> Distribution:
    """The law of 1/x, where x is gamma with this shape, and with `scale` as its rate."""
    return _made("inverse gamma", shape, scale)


def ChiSquared(degrees_of_freedom: Any) -> Distribution:
    """The law of a sum of that many squares of independent standard normals."""
    return _made("chi-squared", degrees_of_freedom)


def Beta(a: Any, b: Any) -> Distribution:
    """Over (0, 1), with a density proportional to xᵃ⁻¹(1 − x)ᵇ⁻¹."""
    return _made("beta", a, b)


def Dirichlet(concentrations: Any) -> Distribution:
    """Over columns of probabilities, as long as the column of concentrations."""
    return _made("Dirichlet", concentrations)


def Laplace(location: Any, scale: Any) -> Distribution:
    """With the density exp(−|x − location|/scale) / (2·scale)."""
    return _made("Laplace", location, scale)


def StudentT(degrees_of_freedom: Any, location: Any = 0, scale: Any = 1) -> Distribution:
    """The law of location + scale·t, where t is a standard Student's t."""
    if (location, scale) == (0, 1):
        return _made("Student's t", degrees_of_freedom)
    return _made("shifted and scaled t", degrees_of_freedom, location, scale)
