"""What one step asserts: the common input of the prover and the evaluator."""

from dataclasses import dataclass
from enum import StrEnum

from sympy import Basic, Eq, Ge, Gt, Le, Lt


class Relation(StrEnum):
    EQ = "eq"
    LE = "le"
    LT = "lt"
    GE = "ge"
    GT = "gt"
    IMPLIES = "implies"
    IFF = "iff"
    PROPORTIONAL = "propto"  # before = c · after, for some c ≠ 0 that is free of the variables
    UP_TO_CONSTANT = "eq_up_to_constant"  # before = after + c, likewise


COMPARISONS = {Relation.EQ: Eq, Relation.LE: Le, Relation.LT: Lt, Relation.GE: Ge, Relation.GT: Gt}
NO_PREMISE = Eq(0, 0, evaluate=False)  # to claim a statement outright


@dataclass(frozen=True)
class Claim:
    """Where the assumptions hold and `before` is defined: `before relation after`.

    Every expression has passed `language.admit`, and two values have the same shape.

    An assumption holds only where it is defined. One with a free index in a subscript, such as
    p[i] > 0, holds at every index (for a matrix, every index in range), even if the lines mention
    i too; one about a bare index, such as k <= n, gives its range. One about a random symbol holds
    in every outcome.
    """

    before: Basic
    relation: Relation
    after: Basic
    assumptions: tuple[Basic, ...] = ()
    defined: tuple[Basic, ...] = ()  # other lines known to be defined, such as a chain's first
    variables: tuple[Basic, ...] = ()  # what the constant of ∝ or "+ const" is free of
