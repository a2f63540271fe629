"""What checking found: plain data, which every output format reads."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from typing import TYPE_CHECKING, Any

from symcheck.errors import Location
from symcheck.hooks.views import VIEWS

if TYPE_CHECKING:
    from sympy import Basic

    from symcheck.claim import Relation


class Verdict(StrEnum):
    """From the strongest to the weakest."""

    PROVED = "proved"
    GIVEN = "given"
    CONDITIONAL = "conditional"
    UNREAD = "unread"
    UNKNOWN = "unknown"
    SUSPECT = "suspect"  # documents: false in the best reading, but it may rest on something unsaid
    REFUTED = "refuted"


SETTLED = (Verdict.PROVED, Verdict.CONDITIONAL)
DECIDED = (*SETTLED, Verdict.REFUTED)  # only `checking.gate` issues these
FINDINGS = (Verdict.SUSPECT, Verdict.REFUTED)  # always shown, and never a clean exit


class Premise(StrEnum):
    """Why a step of a document is given: the author puts it forward without deriving it."""

    DEFINITION = "definition"
    ASSUMPTION = "assumption"
    CITED = "cited result"
    APPROXIMATION = "approximation"
    EQUATION = "equation to solve"


class Obstacle(StrEnum):
    """Why a claim of a document was not checked."""

    NOTATION = "notation"
    SHAPES = "shapes"
    UNSUPPORTED = "unsupported"
    UNSAID = "unsaid"
    NO_PROOF = "no proof"
    EARLIER_STEP = "earlier step"
    LIMIT = "limit"
    FAULT = "fault"


@dataclass(frozen=True)
class Cause:
    """Steps with equal causes are reported together."""

    obstacle: Obstacle
    subject: str = ""  # such as the command that could not be read


@dataclass(frozen=True)
class Notation:
    """How a document writes what the lines of a step hold. See `printing.authors`."""

    shift: int = 0  # by which the lines' subscripts, and the values of their indices, are lower
    first: int = 0  # the subscript of a vector's first entry
    indices: frozenset[str] = frozenset()
    quotations: Mapping[str, Any] = field(default_factory=dict, hash=False)  # by our names


@dataclass(frozen=True)
class Counterexample:
    """A certified point at which a step fails."""

    point: tuple[tuple[Basic, Basic], ...]  # (symbol or element, exact value), sizes first
    before: str  # the value of the line above, as plain text
    after: str
    where: str = ""  # such as "entry (0, 1)", or the outcomes' probabilities


@dataclass(frozen=True)
class Slip:
    """One small edit that makes a refuted step provable."""

    description: str
    corrected: Basic
    is_local: bool = True  # else the whole line had to be worked out anew


@dataclass(frozen=True)
class KernelCheck:
    """What running a step's kernels showed."""

    passed: bool
    agreement: float | None = None  # relative difference between the two lines' kernels
    gradient_error: float | None = None  # relative error against finite differences
    error_by_step_size: tuple[tuple[float, float], ...] = ()
    note: str = ""


@dataclass(frozen=True)
class Seal:
    """What `checking.gate` decided, and about which lines."""

    verdict: Verdict
    relation: Relation | None
    before: Basic | None
    after: Basic | None
    variables: tuple[Basic, ...]
    conditions: tuple[Basic, ...]


@dataclass(frozen=True)
class StepResult:
    verdict: Verdict
    relation: Relation | None = None
    before: Basic | None = None  # None where a line could not be read or admitted
    after: Basic | None = None
    variables: tuple[Basic, ...] = ()  # of ∝ and "+ const"
    location: Location = Location()
    why: str = ""  # the author's prose

    facts: tuple[Basic | str, ...] = ()  # assumptions and named rules that the proof used
    leans_on: tuple[str, ...] = ()  # the givens among them
    conditions: tuple[Basic, ...] = ()  # conditional: what to assume
    counterexample: Counterexample | None = None
    slip: Slip | None = None
    missing_assumption: Basic | None = None  # refuted, but proved once this is assumed
    reason: str = ""  # why unknown or unread, or refuted without a point
    fault: bool = False  # unknown, because symcheck itself failed on this step
    leftover: Basic | None = None  # unknown: the difference, after both sides cancel
    samples_agree: bool | None = None
    notes: tuple[str, ...] = ()
    kernel_check: KernelCheck | None = None

    expected: Verdict | None = None  # a declared erratum
    correction: Report | None = None

    premise: Premise | None = None  # documents: the kind of a given step
    source: str = ""  # documents: the LaTeX of the new line
    guesses: tuple[str, ...] = ()  # documents: readings that the verdict depends on
    declaration: str = ""  # documents: a comment that would settle the step
    cause: Cause | None = None  # documents: why it is unknown or unread
    notation: Notation | None = None  # documents

    seal: Seal | None = field(default=None, repr=False, compare=False)

    @property
    def line(self) -> int:
        return self.location.line

    @property
    def erratum_holds(self) -> bool:
        """Declared as an erratum, with its declared verdict and a proved correction, if any."""
        corrected = self.correction is None or self.correction.verdict == Verdict.PROVED
        return self.verdict == self.expected and corrected


@dataclass(frozen=True)
class Report:
    """One checked chain."""

    name: str
    steps: tuple[StepResult, ...]
    location: Location = Location()
    assumptions: tuple[Basic, ...] = ()
    cited: tuple[tuple[str, Basic], ...] = ()  # theorems taken as given: (name, statement)
    goal: StepResult | None = None  # whether the chain reaches the goal that it states
    conclusion: Basic | None = None  # first line against last, if the relations compose
    from_document: bool = False

    @property
    def results(self) -> tuple[StepResult, ...]:
        """The steps, and the goal if there is one."""
        return (*self.steps, self.goal) if self.goal else self.steps

    @property
    def verdict(self) -> Verdict:
        """The weakest verdict."""
        verdicts = (step.verdict for step in self.results)
        return max(verdicts, key=list(Verdict).index, default=Verdict.UNKNOWN)

    @property
    def conditions(self) -> tuple[Basic, ...]:
        """What must also be assumed, for every conditional step to be proved."""
        return tuple(dict.fromkeys(c for step in self.results for c in step.conditions))

    def _repr_html_(self) -> str:
        return VIEWS.html(self)

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        printer.text(VIEWS.plain(self))
