"""Constructors for optimisation: unknown functions, recurrences, spectra and Lagrangians."""

from symcheck.optimisation.constraints import lagrangian
from symcheck.optimisation.functions import for_all, function
from symcheck.optimisation.sequences import sequence
from symcheck.optimisation.spectra import eigendecomposition, loewner, pseudo_inverse, svd

__all__ = [
    "eigendecomposition",
    "for_all",
    "function",
    "lagrangian",
    "loewner",
    "pseudo_inverse",
    "sequence",
    "svd",
]
